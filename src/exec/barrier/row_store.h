/* Rows that many workers add at once, each to its own pile, and that are read in the order of their parts. */
#pragma once

#include "exec/barrier/spill.h"

/* The rows of one part. */
typedef struct gv_stretch {
    size_t part;
    uint32_t sequence;   /* Among those of its lane. */
    const gv_pile *pile; /* NULL once it is spilled; it is then one batch. */
    gv_spilled spilled;
    uint32_t first;
    uint32_t count;
    uint64_t position; /* Of its first row among all, once the store is ordered. */
} gv_stretch;

typedef GV_ARRAY(gv_stretch) gv_stretches;

typedef struct gv_row_lane {
    gv_pile pile;
    gv_stretches stretches;
    gv_stretches spilled;
    size_t part;
    uint64_t part_rows;
    gv_arena arena;
    char apart[64]; /* So that workers share no cache line. */
} gv_row_lane;

/* All zeros may be freed. */
typedef struct gv_row_store {
    const gv_type *const *types;
    gv_row_lane *lanes;
    uint32_t lane_count;
    gv_stretches ordered;
    uint64_t count;
    gv_pile flat;
} gv_row_store;

gv_status gv_row_store_init(gv_row_store *store, gv_memory *memory, const gv_type *const *types,
                            uint32_t column_count, uint32_t lanes);
void gv_row_store_free(gv_row_store *store);

/* Adds the first `count` rows to the calling worker's lane. */
gv_status gv_row_store_add(gv_row_store *store, gv_context *context, size_t part, const gv_batch *batch,
                           uint32_t count);
/* Moves that lane's rows to disk. The store can then not be flattened. */
gv_status gv_row_store_spill(gv_row_store *store, gv_run *run, gv_context *context);

/* After the last addition: sets `ordered` and `count`. */
gv_status gv_row_store_order(gv_row_store *store);
/* After that: all the rows, in order, as columns that last as long as the store. */
gv_status gv_row_store_flatten(gv_row_store *store, gv_context *context, gv_batch *rows);
