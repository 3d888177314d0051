/* The rows of a join's inner side, laid out so that those with equal keys are one run, in the order in which
 * they came. Many rows are indexed by partition, each of which is built by one thread within its cache. */
#pragma once

#include "exec/barrier/keys.h"

/* Each slot has the high half of a key's hash, over the first row of its run plus one. */
typedef struct gv_join_slots {
    uint64_t *slots;
    uint64_t mask;
} gv_join_slots;

/* All zeros may be freed. */
typedef struct gv_join_index {
    gv_batch rows; /* The keys, then what the step binds. */
    uint32_t key_count;
    /* For the first row of each run, where its matches end. A null key has none, and nor does the row after
     * the last. */
    uint32_t *ends;
    atomic_bool has_repeats; /* Some key has several matches. */
    uint32_t partition_mask;
    gv_join_slots partitions[GV_PARTITIONS];
    gv_pile ordered;
} gv_join_index;

/* With no keys, all the rows are one run. The index borrows what the rows point to and, without keys, their
 * columns. */
gv_status gv_join_index_build(gv_join_index *index, gv_context *context, const gv_batch *rows,
                              const gv_type *const *types, uint32_t key_count);
void gv_join_index_free(gv_join_index *index);

/* The first row of the run for each of up to a batch of keys, or the row after the last. */
void gv_join_index_find(const gv_join_index *index, const gv_vector *keys, uint32_t count, uint32_t *firsts);
