/* Settling: giving values that have no fixed type, or a type that Arrow and Parquet lack, one that those
 * have.
 *
 * The type comes from a survey of the values. One kind gives that kind's type and maps give structs. What
 * has no such type goes in a carrier: a struct whose field names start with `$`, such as {$integer, $string}
 * for mixed kinds or {$months, $days, $seconds, $nanoseconds} for durations. The names are the only mark, so
 * a carrier survives any format or library that keeps structs, and readers restore the values from it. */
#pragma once

#include "format/sink.h"

/* False if the type is, or holds, one that only a survey can settle. */
bool gv_type_is_settled(const gv_type *type);
bool gv_schema_is_settled(const gv_schema *schema);

/* What the values of some columns have been. One thread at a time. */
typedef struct gv_survey gv_survey;

/* `schema` outlives it. NULL if refused memory. */
gv_survey *gv_survey_create(gv_memory *memory, const gv_schema *schema);
void gv_survey_destroy(gv_survey *survey);
/* Parts come in ascending order. Their numbers give a struct's fields the order in which they first appear,
 * however the parts were shared among surveys. */
gv_status gv_survey_add(gv_survey *survey, gv_context *context, size_t part, const gv_batch *batch);
/* Adds what `other`, a survey of the same schema, has seen. */
gv_status gv_survey_merge(gv_survey *survey, const gv_survey *other);

/* The settled schema, which borrows only from `arena`. `for_arrow` allows two types that Arrow has and files
 * lack: a DURATION of nothing but seconds, and a DATETIME in the one zone that its one field is named for.
 * Each has a `scale`, as a timestamp does. */
gv_status gv_survey_settle(gv_survey *survey, gv_arena *arena, bool for_arrow, gv_schema *settled);

/* For files that must give back just what was there: under ANY, a key that some maps lack does not become a
 * null, and decimals keep their own scales. */
gv_status gv_survey_settle_exactly(gv_survey *survey, gv_arena *arena, gv_schema *settled);

/* Surveyed values in the layout of their settled type. Values of a nested type or a carrier stay as they are
 * until they are split: see format/settle/nested.h. */
gv_status gv_vector_settle(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                           const gv_type *settled, gv_vector *result);

/* Opens the sink that settled rows go to. `schema` outlives that sink. */
typedef gv_status (*gv_sink_opener)(gv_context *context, void *state, const gv_schema *schema,
                                    gv_sink **sink);

/* A sink for any schema in front of one that needs a settled schema. If `schema` is settled, this is just
 * `open`. Otherwise it holds the rows, in a scratch file once memory is short; its finish calls `open`,
 * replays the parts in parallel and finishes that sink. `schema` and `state` outlive it. */
gv_status gv_settling_sink_open(gv_context *context, const gv_schema *schema, gv_sink_opener open,
                                void *state, gv_sink **sink);
/* The same, with gv_survey_settle_exactly. */
gv_status gv_exact_sink_open(gv_context *context, const gv_schema *schema, gv_sink_opener open, void *state,
                             gv_sink **sink);
