/* The five kinds other than a duration, taken apart into what a wall clock and a calendar show. Parsing,
 * construction, truncation and arithmetic all work on this one form. */
#pragma once

#include "value/temporal/temporal.h"

typedef struct gv_moment {
    bool has_date;
    bool has_time;
    bool has_zone;
    int64_t days;
    int64_t nanos; /* Since midnight. */
    gv_zone zone;
    int32_t offset; /* Picks between two instants that a named zone shows alike; may be GV_NO_OFFSET. */
} gv_moment;

#define gv_temporal_fail(context, ...)                                                                       \
    gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue", __VA_ARGS__)

static inline bool gv_kind_has_date(gv_kind kind) {
    return kind == GV_DATE || kind == GV_LOCAL_DATETIME || kind == GV_DATETIME;
}

static inline bool gv_kind_has_time(gv_kind kind) {
    return kind >= GV_LOCAL_TIME && kind <= GV_DATETIME;
}

static inline bool gv_kind_has_zone(gv_kind kind) {
    return kind == GV_TIME || kind == GV_DATETIME;
}

static inline int64_t gv_moment_local_seconds(const gv_moment *moment) {
    return moment->days * GV_SECONDS_PER_DAY + moment->nanos / GV_NANOS_PER_SECOND;
}

/* Seconds since 1970 in UTC; on the local clock if there is no zone. */
static inline int64_t gv_moment_instant(const gv_moment *moment) {
    return gv_zone_instant(moment->zone, gv_moment_local_seconds(moment), moment->offset);
}

gv_moment gv_moment_of(const gv_value *value);
/* What the zone's clocks show at an instant. */
gv_moment gv_moment_at(int64_t utc_seconds, int64_t nanos, gv_zone zone);
/* The same instant in another zone. */
gv_moment gv_moment_in_zone(const gv_moment *moment, gv_zone zone);

/* Keeps the parts that `kind` has. The days must be within the limits. */
gv_value gv_moment_value(const gv_moment *moment, gv_kind kind);
/* The same, but checks the limits. */
gv_status gv_moment_finish(gv_context *context, const gv_moment *moment, gv_kind kind, gv_value *result);
gv_status gv_fail_date_range(gv_context *context);

/* Whether a user's key or unit is `name`, ignoring case. */
bool gv_temporal_name_is(const char *text, size_t length, const char *name);
/* How much of a user's text to show in a message. */
int gv_quoted_length(const char *text, size_t length);
/* "Z" or "+01:00". */
size_t gv_format_offset(char *text, int32_t offset);
