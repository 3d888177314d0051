/* Rows sent to partitions and read back a partition at a time, in the order of the parts that they came in.
 * A row is a pair (see sort.h), whose high number chooses the partition, and some columns. Workers share
 * nothing while they add, and what does not fit in memory is spilled. */
#pragma once

#include "base/pool.h"
#include "value/vector.h"

typedef struct gv_shuffle gv_shuffle;

typedef struct gv_shuffle_shape {
    const char *scratch_folder;
    unsigned shift; /* A pair's partition is its high number shifted by this. */
    uint32_t partition_count;
    const gv_type *const *types; /* They outlive the shuffle. */
    uint32_t column_count;
} gv_shuffle_shape;

/* Partitions of whole groups, for high numbers that are rows below `row_limit`. */
gv_shuffle_shape gv_shuffle_by_rows(const char *scratch_folder, uint32_t row_limit);

gv_status gv_shuffle_create(gv_context *context, const gv_shuffle_shape *shape, gv_shuffle **shuffle);
/* `shuffle` may be NULL. */
void gv_shuffle_free(gv_shuffle *shuffle);
const gv_shuffle_shape *gv_shuffle_shape_of(const gv_shuffle *shuffle);

/* Adds pairs[i] with row rows[i] of the columns, or with row i if `rows` is NULL. Workers of the creator's
 * pool may call this at once. A part is added by one worker, unless the order does not matter. */
gv_status gv_shuffle_add(gv_shuffle *shuffle, gv_context *context, size_t part, const uint64_t *pairs,
                         const gv_vector *columns, const uint32_t *rows, uint32_t count);

/* Makes what was added known to the functions below, which are thread-safe. */
gv_status gv_shuffle_flush(gv_shuffle *shuffle, gv_context *context);

uint64_t gv_shuffle_total(const gv_shuffle *shuffle);
uint64_t gv_shuffle_count(const gv_shuffle *shuffle, uint32_t partition);
/* The bytes of a partition. */
uint64_t gv_shuffle_size(const gv_shuffle *shuffle, uint32_t partition);

/* The pairs of `span` partitions. */
gv_status gv_shuffle_read_pairs(gv_shuffle *shuffle, gv_context *context, gv_arena *arena, uint32_t partition,
                                uint32_t span, uint64_t **pairs, uint32_t *count);
/* A partition's pairs as lists: for each of its 2^shift high numbers, the low numbers that came with it, in
 * order. It takes no memory but the result's. */
gv_status gv_shuffle_read_lists(gv_shuffle *shuffle, gv_context *context, gv_arena *arena, uint32_t partition,
                                uint32_t **offsets, uint32_t **lows);
/* `count` columns from `first` on, in the order of the pairs. They borrow from the arena and the shuffle. */
gv_status gv_shuffle_read_columns(gv_shuffle *shuffle, gv_context *context, gv_arena *arena,
                                  uint32_t partition, uint32_t first, uint32_t count, gv_vector *columns);
