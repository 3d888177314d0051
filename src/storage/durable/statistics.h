/* The catalog's estimates, worked out at a checkpoint from the summaries of segments, without reading any. */
#pragma once

#include "storage/version/transaction.h"

/* `listing` is all that one strip of a writable table holds, and NULL if that is nothing. */
gv_status gv_statistics_refresh(gv_graph *graph, gv_table *table, uint32_t strip, const gv_listing *listing);
