/* Adding durations to temporal values, and measuring between them. Months and days move the calendar and
 * leave the wall clock; seconds move the instant. */
#include "value/temporal/duration.h"
#include "value/temporal/moment.h"

enum {
    /* More than any month has days, so that a month and its day pack into one ordered number. */
    DAY_SLOTS = 32
};

static bool is_moment(const gv_value *value) {
    return value->kind >= GV_DATE && value->kind <= GV_DATETIME;
}

static bool within(gv_int128 amount, int64_t limit) {
    return amount >= -limit && amount <= limit;
}

static gv_status shift(gv_context *context, const gv_value *value, const gv_duration *by, int sign,
                       gv_value *result) {
    gv_moment moment = gv_moment_of(value);
    gv_int128 nanos = sign * gv_duration_nanos(by);
    if (!moment.has_date) {
        moment.nanos =
            gv_floor_remainder(moment.nanos + (int64_t)(nanos % GV_NANOS_PER_DAY), GV_NANOS_PER_DAY);
        return gv_moment_finish(context, &moment, value->kind, result);
    }
    const int64_t span = GV_LAST_DAY - GV_FIRST_DAY;
    if (!within(by->months, span) || !within(by->days, span) || !within(nanos / GV_NANOS_PER_DAY, span)) {
        return gv_fail_date_range(context);
    }
    if (by->months != 0) {
        moment.days = gv_add_months(moment.days, sign * by->months);
    }
    moment.days += sign * by->days;
    if (moment.has_time) {
        nanos += moment.nanos % GV_NANOS_PER_SECOND;
        int64_t fraction = gv_floor_remainder((int64_t)(nanos % GV_NANOS_PER_SECOND), GV_NANOS_PER_SECOND);
        int64_t seconds = (int64_t)((nanos - fraction) / GV_NANOS_PER_SECOND);
        moment = gv_moment_at(gv_moment_instant(&moment) + seconds, fraction, moment.zone);
    } else {
        moment.days += (int64_t)(nanos / GV_NANOS_PER_DAY);
    }
    return gv_moment_finish(context, &moment, value->kind, result);
}

static gv_status combine(gv_context *context, gv_arena *arena, const gv_value *a, const gv_value *b, int sign,
                         gv_value *result) {
    if (b->kind == GV_DURATION && a->kind == GV_DURATION) {
        const gv_duration *first = a->duration;
        const gv_duration *second = b->duration;
        return gv_duration_make(context, arena, first->months + (gv_int128)sign * second->months,
                                first->days + (gv_int128)sign * second->days,
                                gv_duration_nanos(first) + sign * gv_duration_nanos(second), result);
    }
    if (b->kind == GV_DURATION && is_moment(a)) {
        return shift(context, a, b->duration, sign, result);
    }
    if (a->kind == GV_DURATION && is_moment(b) && sign > 0) {
        return shift(context, b, a->duration, sign, result);
    }
    return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "Cannot compute %s %c %s. Use %s",
                   gv_kind_name(a->kind), sign > 0 ? '+' : '-', gv_kind_name(b->kind),
                   sign < 0 && is_moment(a) && is_moment(b) ? "duration.between(from, to)"
                                                            : "a duration, such as duration({days: 1})");
}

gv_status gv_temporal_add(gv_context *context, gv_arena *arena, const gv_value *a, const gv_value *b,
                          gv_value *result) {
    return combine(context, arena, a, b, 1, result);
}

gv_status gv_temporal_subtract(gv_context *context, gv_arena *arena, const gv_value *a, const gv_value *b,
                               gv_value *result) {
    return combine(context, arena, a, b, -1, result);
}

static void borrow_parts(gv_moment *moment, const gv_moment *other) {
    if (!moment->has_date) {
        moment->days = other->days;
    }
    if (!moment->has_zone) {
        moment->zone = other->zone;
        moment->offset = GV_NO_OFFSET;
    }
}

/* The last day on which `from`'s time of day has been reached on the way to `to`. */
static int64_t last_whole_day(const gv_moment *from, const gv_moment *to) {
    if (to->days > from->days && to->nanos < from->nanos) {
        return to->days - 1;
    }
    return to->days < from->days && to->nanos > from->nanos ? to->days + 1 : to->days;
}

static int64_t month_and_day(int64_t days) {
    gv_civil_date date = gv_civil_from_days(days);
    return (date.year * GV_MONTHS_PER_YEAR + date.month) * DAY_SLOTS + date.day;
}

static gv_int128 instant_nanos(const gv_moment *moment) {
    return (gv_int128)gv_moment_instant(moment) * GV_NANOS_PER_SECOND + moment->nanos % GV_NANOS_PER_SECOND;
}

gv_status gv_duration_between(gv_context *context, gv_arena *arena, const gv_value *from, const gv_value *to,
                              gv_duration_measure measure, gv_value *result) {
    gv_moment start = gv_moment_of(from);
    gv_moment end = gv_moment_of(to);
    bool has_dates = start.has_date && end.has_date;
    borrow_parts(&start, &end);
    borrow_parts(&end, &start);
    end = gv_moment_in_zone(&end, start.zone);

    int64_t months = 0;
    int64_t days = 0;
    if (has_dates && (measure == GV_IN_ALL_UNITS || measure == GV_IN_MONTHS)) {
        months = (month_and_day(last_whole_day(&start, &end)) - month_and_day(start.days)) / DAY_SLOTS;
        start.days = gv_add_months(start.days, months);
    }
    if (has_dates && (measure == GV_IN_ALL_UNITS || measure == GV_IN_DAYS)) {
        days = last_whole_day(&start, &end) - start.days;
        start.days += days;
    }
    bool wants_seconds = measure == GV_IN_ALL_UNITS || measure == GV_IN_SECONDS;
    gv_int128 nanos = wants_seconds ? instant_nanos(&end) - instant_nanos(&start) : 0;
    return gv_duration_make(context, arena, months, days, nanos, result);
}
