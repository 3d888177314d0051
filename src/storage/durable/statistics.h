/* The catalog's estimates, worked out at a checkpoint from the summaries of segments, without reading any. */
#pragma once

#include "storage/version/transaction.h"

/* Sets a column's count of distinct values and its bounds, which borrow from its segments. */
void gv_statistics_of_column(gv_column *column,
                             const gv_segment *(*segment_at)(const void *state, uint32_t index),
                             const void *state, uint32_t count);

/* `listing` is all that one strip of a writable table holds, and NULL if that is nothing. */
gv_status gv_statistics_refresh(gv_graph *graph, gv_table *table, uint32_t strip, const gv_listing *listing);
