/* Between values and moments, and the order of values. */
#include "value/temporal/moment.h"

#include <strings.h>

#include "value/temporal/duration.h"
#include "value/text.h"

enum {
    QUOTED_LIMIT = 100
};

gv_moment gv_moment_at(int64_t utc_seconds, int64_t nanos, gv_zone zone) {
    int32_t offset = zone < GV_NAMED_ZONE ? zone : gv_zone_offset(zone, utc_seconds);
    int64_t local = utc_seconds + offset;
    return (gv_moment){.has_date = true,
                       .has_time = true,
                       .has_zone = true,
                       .days = gv_floor_divide(local, GV_SECONDS_PER_DAY),
                       .nanos = gv_floor_remainder(local, GV_SECONDS_PER_DAY) * GV_NANOS_PER_SECOND + nanos,
                       .zone = zone,
                       .offset = offset};
}

gv_moment gv_moment_in_zone(const gv_moment *moment, gv_zone zone) {
    return gv_moment_at(gv_moment_instant(moment), moment->nanos % GV_NANOS_PER_SECOND, zone);
}

gv_moment gv_moment_of(const gv_value *value) {
    gv_moment moment;
    if (value->kind == GV_DATE) {
        moment = (gv_moment){.has_date = true, .days = value->days};
    } else if (value->kind == GV_LOCAL_TIME || value->kind == GV_TIME) {
        moment = (gv_moment){.has_time = true,
                             .nanos = value->time.nanos,
                             .zone = value->time.zone,
                             .offset = value->time.zone};
    } else {
        moment = gv_moment_at(value->datetime.seconds, value->datetime.nanos, value->datetime.zone);
    }
    moment.has_zone = gv_kind_has_zone(value->kind);
    return moment;
}

gv_value gv_moment_value(const gv_moment *moment, gv_kind kind) {
    gv_value value = gv_null();
    value.kind = (uint8_t)kind;
    memset(value.decimal, 0, sizeof value.decimal);
    if (kind == GV_DATE) {
        value.days = moment->days;
    } else if (!gv_kind_has_date(kind)) {
        value.time.nanos = moment->nanos;
        value.time.zone = kind == GV_TIME ? gv_zone_offset(moment->zone, gv_moment_instant(moment)) : 0;
    } else {
        value.datetime.seconds =
            kind == GV_DATETIME ? gv_moment_instant(moment) : gv_moment_local_seconds(moment);
        value.datetime.nanos = (int32_t)(moment->nanos % GV_NANOS_PER_SECOND);
        value.datetime.zone = kind == GV_DATETIME ? moment->zone : 0;
    }
    return value;
}

gv_status gv_fail_date_range(gv_context *context) {
    return gv_fail(context, GV_ARITHMETIC_ERROR, "NumberOutOfRange",
                   "The date is outside the years -999999999 to +999999999");
}

gv_status gv_moment_finish(gv_context *context, const gv_moment *moment, gv_kind kind, gv_value *result) {
    if (moment->days < GV_FIRST_DAY || moment->days > GV_LAST_DAY) {
        return gv_fail_date_range(context);
    }
    *result = gv_moment_value(moment, kind);
    return GV_OK;
}

bool gv_temporal_name_is(const char *text, size_t length, const char *name) {
    return length > 0 && (text[0] | ' ') == name[0] && strlen(name) == length &&
           strncasecmp(text, name, length) == 0;
}

int gv_quoted_length(const char *text, size_t length) {
    size_t shown = GV_MIN(length, QUOTED_LIMIT);
    while (shown > 0 && shown < length && gv_is_utf8_continuation(text[shown])) {
        shown--;
    }
    return (int)shown;
}

static int order_of(gv_int128 a, gv_int128 b) {
    return (a > b) - (a < b);
}

static int order_durations(const gv_duration *a, const gv_duration *b) {
    int order = order_of(gv_duration_mean_nanos(a), gv_duration_mean_nanos(b));
    order = order != 0 ? order : order_of(a->months, b->months);
    return order != 0 ? order : order_of(a->days, b->days);
}

static int order_datetimes(const gv_datetime *a, const gv_datetime *b) {
    int order = a->seconds != b->seconds ? order_of(a->seconds, b->seconds) : order_of(a->nanos, b->nanos);
    if (order != 0 || a->zone == b->zone) {
        return order;
    }
    order = order_of(gv_zone_offset(a->zone, a->seconds), gv_zone_offset(b->zone, b->seconds));
    const char *a_name = gv_zone_name(a->zone);
    const char *b_name = gv_zone_name(b->zone);
    return order != 0 ? order : strcmp(a_name ? a_name : "", b_name ? b_name : "");
}

static int order_times(const gv_time *a, const gv_time *b) {
    int order = order_of(a->nanos - a->zone * GV_NANOS_PER_SECOND, b->nanos - b->zone * GV_NANOS_PER_SECOND);
    return order != 0 ? order : order_of(a->zone, b->zone);
}

int gv_temporal_order(const gv_value *a, const gv_value *b) {
    switch (a->kind) {
    case GV_DATE:
        return order_of(a->days, b->days);
    case GV_LOCAL_TIME:
    case GV_TIME:
        return order_times(&a->time, &b->time);
    case GV_DURATION:
        return order_durations(a->duration, b->duration);
    default:
        return order_datetimes(&a->datetime, &b->datetime);
    }
}
