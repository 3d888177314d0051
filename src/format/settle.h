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
gv_status gv_survey_add(gv_survey *survey, gv_context *context, const gv_batch *batch);
/* Adds what `other`, a survey of the same schema, has seen. */
gv_status gv_survey_merge(gv_survey *survey, const gv_survey *other);

/* The settled schema, which borrows only from `arena`. `for_arrow` allows two types that Arrow has and files
 * lack: a DURATION of nothing but seconds, and a DATETIME in the one zone that its one field is named for.
 * Each has a `scale`, as a timestamp does. */
gv_status gv_survey_settle(const gv_survey *survey, gv_arena *arena, bool for_arrow, gv_schema *settled);

/* Surveyed values in their settled type. Costs nothing if they are in it already. */
gv_status gv_vector_settle(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                           const gv_type *settled, gv_vector *result);

/* For readers. The type of the values that a stored type stands for: `stored` itself if it holds no
 * carrier. NULL if refused memory. */
const gv_type *gv_type_restore(gv_arena *arena, const gv_type *stored);
/* The values that a vector of a stored type stands for, in the type that gv_type_restore gave for it. */
gv_status gv_vector_restore(gv_context *context, gv_arena *arena, const gv_type *restored, uint32_t count,
                            gv_vector *vector);

/* Opens the sink that settled rows go to. `schema` outlives that sink. */
typedef gv_status (*gv_sink_opener)(gv_context *context, void *state, const gv_schema *schema,
                                    gv_sink **sink);

/* A sink for any schema in front of one that needs a settled schema. If `schema` is settled, this is just
 * `open`. Otherwise it holds the rows, in a scratch file once memory is short; its finish calls `open`,
 * replays the parts in parallel and finishes that sink. `schema` and `state` outlive it. */
gv_status gv_settling_sink_open(gv_context *context, const gv_schema *schema, gv_sink_opener open,
                                void *state, gv_sink **sink);
