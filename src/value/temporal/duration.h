/* Building durations. Amounts are exact to 18 decimal places; a fraction of a month or a day passes down to
 * the smaller units, as Cypher defines. */
#pragma once

#include "value/temporal/temporal.h"

static inline gv_int128 gv_duration_nanos(const gv_duration *duration) {
    return (gv_int128)duration->seconds * GV_NANOS_PER_SECOND + duration->nanos;
}

static inline gv_int128 gv_duration_mean_nanos(const gv_duration *duration) {
    gv_int128 seconds =
        (gv_int128)duration->months * GV_SECONDS_PER_MONTH + (gv_int128)duration->days * GV_SECONDS_PER_DAY;
    return seconds * GV_NANOS_PER_SECOND + gv_duration_nanos(duration);
}

/* Fails if a part does not fit. */
gv_status gv_duration_make(gv_context *context, gv_arena *arena, gv_int128 months, gv_int128 days,
                           gv_int128 nanos, gv_value *result);
gv_status gv_duration_from_map(gv_context *context, gv_arena *arena, const gv_map *map, gv_value *result);
gv_status gv_duration_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                            gv_value *result);

typedef enum gv_duration_measure {
    GV_IN_ALL_UNITS,
    GV_IN_MONTHS,
    GV_IN_DAYS,
    GV_IN_SECONDS
} gv_duration_measure;

/* Either value borrows from the other the date or zone that it lacks. */
gv_status gv_duration_between(gv_context *context, gv_arena *arena, const gv_value *from, const gv_value *to,
                              gv_duration_measure measure, gv_value *result);
