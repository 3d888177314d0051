/* The rows that come first in some order, among all that one worker is given. Those that cannot beat the best
 * so far are dropped without being copied. */
#pragma once

#include "exec/barrier/pile.h"

/* Start with all but `is_full`. */
typedef struct gv_best_rows {
    gv_pile pile; /* The keys come first. The last column is the row's part, which settles ties. */
    uint32_t key_count;
    const bool *descending;
    uint32_t wanted;
    bool is_full;   /* Its first rows are the best so far, in order. */
    char apart[64]; /* So that workers share no cache line. */
} gv_best_rows;

/* The pile then has the best rows, perhaps with others, and in no order. */
gv_status gv_best_rows_add(gv_best_rows *best, gv_context *context, gv_arena *scratch, size_t part,
                           const gv_batch *batch);
