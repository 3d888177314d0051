/* Divides the rows of a store into ranges of their keys, each small enough to be sorted in the cache. The
 * rows are not copied: each span of them is rearranged where it lies, so that a range is one slice of every
 * span. */
#pragma once

#include "exec/barrier/row_store.h"

enum {
    GV_MOST_RANGES = 256
};

typedef struct gv_range_span {
    gv_batch rows;
    uint32_t starts[GV_MOST_RANGES + 1];
} gv_range_span;

typedef struct gv_ranges {
    uint32_t count;
    uint64_t starts[GV_MOST_RANGES + 1]; /* Among all the rows, in order. */
    GV_ARRAY(gv_range_span) spans;
} gv_ranges;

/* How many ranges so many rows need. */
uint32_t gv_ranges_for(uint64_t rows);

/* For an ordered store that needs several, of which nothing is spilled, and whose first columns are the keys.
 */
gv_status gv_ranges_create(gv_context *context, gv_arena *arena, const gv_row_store *store,
                           uint32_t key_count, const bool *descending, gv_ranges **created);

/* Appends a range's rows to a pile. Those that tie are in the order in which they came. */
gv_status gv_ranges_read(const gv_ranges *ranges, gv_context *context, gv_arena *scratch, uint32_t range,
                         gv_pile *pile);
