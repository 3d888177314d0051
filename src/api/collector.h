/* The sinks that take a query's rows for the caller. */
#pragma once

#include "api/result.h"
#include "format/sink.h"

/* Keeps the rows in `result`, in the order of their parts. The sink itself lives in `arena`. */
gv_status gv_collector_open(gv_context *context, gv_arena *arena, const gv_schema *schema,
                            gravel_result *result, gv_sink **sink);

/* Keeps nothing, and needs no closing. */
gv_sink *gv_discarding_sink(void);

/* A copy, types and all, that borrows only from `arena`. */
gv_status gv_batch_keep(gv_arena *arena, const gv_batch *batch, gv_batch *kept);
