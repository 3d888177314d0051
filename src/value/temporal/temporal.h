/* Cypher's six temporal kinds: their text, order, arithmetic and components. Dates follow the proleptic
 * Gregorian calendar, in years up to 999,999,999 either side of year 0. Nothing here rounds or wraps. */
#pragma once

#include "value/function/function.h"
#include "value/temporal/calendar.h"
#include "value/temporal/zone.h"

#define GV_TEMPORAL_KINDS                                                                                    \
    (GV_KINDS(GV_DATE) | GV_KINDS(GV_LOCAL_TIME) | GV_KINDS(GV_TIME) | GV_KINDS(GV_LOCAL_DATETIME) |         \
     GV_KINDS(GV_DATETIME) | GV_KINDS(GV_DURATION))

enum {
    GV_TEMPORAL_TEXT_SIZE = 160
};

/* Cypher's text, which gv_temporal_parse reads back. Writes at most GV_TEMPORAL_TEXT_SIZE bytes, with no NUL,
 * and returns how many. */
size_t gv_format_temporal(char *text, const gv_value *value);
/* The same, but a time always has its seconds, as other programs expect in files. */
size_t gv_format_temporal_in_full(char *text, const gv_value *value);
void gv_temporal_format(gv_buffer *text, const gv_value *value);

/* Reads the whole text as ISO 8601, with a space or T before the time. A datetime may lack its time, and a
 * zoned kind its zone, which is then UTC. A date with a time, or a local kind with a zone, is refused. A
 * duration may also be in words, as "1 day 2 hours". Only a duration uses `arena`. A failure is
 * GV_ARGUMENT_ERROR. */
gv_status gv_temporal_parse(gv_context *context, gv_arena *arena, gv_kind kind, const char *text,
                            size_t length, gv_value *result);

/* For guessing at text in files: reads only the unmistakable YYYY-MM-DD and hh:mm:ss forms, as whichever of
 * the five kinds other than a duration the text spells. Quick, and leaves no error. */
bool gv_temporal_recognize(const char *text, size_t length, gv_value *result);

/* The total order of two values of one kind; 0 only if they are equal. Zoned values go by instant, then by
 * offset, then by zone name. Durations go by mean length; Cypher's `<` does not apply to them. */
int gv_temporal_order(const gv_value *a, const gv_value *b);

/* `+` and `-`: a temporal value and a duration (for `+`, either way round). Other pairs are GV_TYPE_ERROR. */
gv_status gv_temporal_add(gv_context *context, gv_arena *arena, const gv_value *a, const gv_value *b,
                          gv_value *result);
gv_status gv_temporal_subtract(gv_context *context, gv_arena *arena, const gv_value *a, const gv_value *b,
                               gv_value *result);
/* `*` and `/` by an integer, float or decimal. Unary minus is multiplication by -1. */
gv_status gv_duration_multiply(gv_context *context, gv_arena *arena, const gv_duration *duration,
                               const gv_value *factor, gv_value *result);
gv_status gv_duration_divide(gv_context *context, gv_arena *arena, const gv_duration *duration,
                             const gv_value *divisor, gv_value *result);

/* `value.key`, such as `year`, `timezone` or `minutesOfHour`. */
gv_status gv_temporal_component(gv_context *context, gv_arena *arena, const gv_value *value,
                                const gv_string *key, gv_value *result);

/* date(), datetime.truncate(), duration.between() and the rest, for the registry. */
extern const gv_function gv_temporal_functions[];
extern const size_t gv_temporal_function_count;
