/* Rows on their way between the stages of a query, as a table of parcels: a bucket, and a serialised batch of
 * rows whose keys belong to it. Whoever moves the table need know nothing of the values. */
#pragma once

#include "format/sink.h"

/* The table of parcels. */
const gv_schema *gv_exchange_schema(void);

/* A sink that writes parcels to `parcels`, and finishes but does not close that. The keys are the first
 * columns. It lives in `arena` and needs no closing. */
gv_status gv_exchange_sink_open(gv_arena *arena, uint32_t key_count, uint32_t bucket_count, gv_sink *parcels,
                                gv_sink **sink);

/* The rows in a table of parcels, always with all their columns. It lives in `arena` and needs no closing. */
gv_status gv_exchange_source_open(gv_context *context, gv_arena *arena, const gv_schema *schema,
                                  gv_source *parcels, gv_source **source);
