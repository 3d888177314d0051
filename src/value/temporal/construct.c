/* A map's fields are laid over a base: another temporal value, a truncated one, or nothing. With no base,
 * each field needs the coarser ones before it, so that none is guessed. */
#include "value/temporal/construct.h"

#include "base/suggest.h"

#define MICRO INT64_C(1000)
#define MILLI INT64_C(1000000)
#define MINUTE_NANOS (GV_SECONDS_PER_MINUTE * GV_NANOS_PER_SECOND)
#define HOUR_NANOS (GV_SECONDS_PER_HOUR * GV_NANOS_PER_SECOND)

typedef enum field {
    YEAR,
    MONTH,
    DAY,
    WEEK,
    DAY_OF_WEEK,
    QUARTER,
    DAY_OF_QUARTER,
    ORDINAL_DAY,
    DATE,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    NANOSECOND,
    TIME,
    DATETIME,
    TIMEZONE,
    EPOCH_SECONDS,
    EPOCH_MILLIS,
    FIELD_COUNT
} field;

#define HAS_DATE (GV_KINDS(GV_DATE) | HAS_BOTH)
#define HAS_TIME (GV_KINDS(GV_LOCAL_TIME) | GV_KINDS(GV_TIME) | HAS_BOTH)
#define HAS_BOTH (GV_KINDS(GV_LOCAL_DATETIME) | GV_KINDS(GV_DATETIME))
#define WHOLE GV_KINDS(GV_INTEGER)

static const struct {
    const char *name;
    gv_kinds builds;
    gv_kinds takes;
    field needs; /* Itself, if it needs no other. */
    int64_t least;
    int64_t most;
} field_rules[FIELD_COUNT] = {
    {"year", HAS_DATE, WHOLE, YEAR, -GV_YEAR_LIMIT, GV_YEAR_LIMIT},
    {"month", HAS_DATE, WHOLE, YEAR, 1, 12},
    {"day", HAS_DATE, WHOLE, MONTH, 1, 31},
    {"week", HAS_DATE, WHOLE, YEAR, 1, 53},
    {"dayOfWeek", HAS_DATE, WHOLE, WEEK, 1, 7},
    {"quarter", HAS_DATE, WHOLE, YEAR, 1, 4},
    {"dayOfQuarter", HAS_DATE, WHOLE, QUARTER, 1, 92},
    {"ordinalDay", HAS_DATE, WHOLE, YEAR, 1, 366},
    {"date", HAS_DATE, HAS_DATE, DATE},
    {"hour", HAS_TIME, WHOLE, HOUR, 0, 23},
    {"minute", HAS_TIME, WHOLE, HOUR, 0, 59},
    {"second", HAS_TIME, WHOLE, MINUTE, 0, 59},
    {"millisecond", HAS_TIME, WHOLE, SECOND, 0, 999},
    {"microsecond", HAS_TIME, WHOLE, SECOND, 0, 999999},
    {"nanosecond", HAS_TIME, WHOLE, SECOND, 0, 999999999},
    {"time", HAS_TIME, HAS_TIME, TIME},
    {"datetime", GV_KINDS(GV_DATE) | HAS_TIME, HAS_BOTH, DATETIME},
    {"timezone", GV_KINDS(GV_DATE) | HAS_TIME, GV_KINDS(GV_STRING), TIMEZONE},
    {"epochSeconds", GV_KINDS(GV_DATETIME), WHOLE, EPOCH_SECONDS, INT64_MIN, INT64_MAX},
    {"epochMillis", GV_KINDS(GV_DATETIME), WHOLE, EPOCH_MILLIS, INT64_MIN, INT64_MAX},
};

typedef struct fields {
    const gv_value *given[FIELD_COUNT];
    gv_zone zone;
} fields;

static int64_t number_or(const fields *set, field which, int64_t otherwise) {
    return set->given[which] ? set->given[which]->integer : otherwise;
}

static gv_status fail_unknown_field(const gv_call *call, gv_kind kind, const gv_string *key) {
    gv_suggestion near = {.wanted = gv_arena_text(call->arena, gv_string_data(key), key->length)};
    GV_NEED(near.wanted);
    for (field i = 0; i < FIELD_COUNT; i++) {
        if (field_rules[i].builds & GV_KINDS(kind)) {
            gv_suggestion_offer(&near, field_rules[i].name);
        }
    }
    return gv_temporal_fail(call->context, "A %s has no field '%s'%s%s", gv_kind_name(kind), near.wanted,
                            near.best ? ". The nearest is " : "", near.best ? near.best : "");
}

static gv_status read_field(const gv_call *call, gv_kind kind, const gv_map_entry *entry, fields *set) {
    field i = 0;
    while (i < FIELD_COUNT &&
           !gv_temporal_name_is(gv_string_data(&entry->key), entry->key.length, field_rules[i].name)) {
        i++;
    }
    if (i == FIELD_COUNT || !(field_rules[i].builds & GV_KINDS(kind))) {
        return fail_unknown_field(call, kind, &entry->key);
    }
    const gv_value *value = &entry->value;
    if (!(field_rules[i].takes & GV_KINDS(value->kind))) {
        return gv_fail(call->context, GV_TYPE_ERROR, "InvalidArgumentType", "A %s's %s cannot be of type %s",
                       gv_kind_name(kind), field_rules[i].name, gv_kind_name(value->kind));
    }
    if (value->kind == GV_INTEGER &&
        (value->integer < field_rules[i].least || value->integer > field_rules[i].most)) {
        return gv_temporal_fail(call->context, "The %s must be from %lld to %lld, not %lld",
                                field_rules[i].name, (long long)field_rules[i].least,
                                (long long)field_rules[i].most, (long long)value->integer);
    }
    set->given[i] = value;
    if (i == TIMEZONE) {
        return gv_zone_parse(call->context, gv_string_data(&value->string), value->string.length, &set->zone);
    }
    return GV_OK;
}

static gv_status read_fields(const gv_call *call, gv_kind kind, const gv_map *map, fields *set) {
    *set = (fields){0};
    for (uint32_t i = 0; i < map->count; i++) {
        GV_TRY(read_field(call, kind, &map->entries[i], set));
    }
    return GV_OK;
}

static gv_status check_no_gaps(gv_context *context, const fields *set, field first, field last) {
    for (field i = first; i <= last; i++) {
        if (set->given[i] && !set->given[field_rules[i].needs]) {
            return gv_temporal_fail(context, "The %s cannot be given without the %s", field_rules[i].name,
                                    field_rules[field_rules[i].needs].name);
        }
    }
    return GV_OK;
}

/* Sets `*days` to the `which` field's place in a period that runs from `first` to just before `after`. */
static gv_status place_in_period(gv_context *context, const fields *set, field which, int64_t first,
                                 int64_t after, int64_t *days) {
    if (!set->given[which]) {
        return GV_OK;
    }
    *days = first + set->given[which]->integer - 1;
    if (*days >= after) {
        return gv_temporal_fail(context, "The %s must be from 1 to %d on that date, not %d",
                                field_rules[which].name, (int)(after - first),
                                (int)set->given[which]->integer);
    }
    return GV_OK;
}

static gv_status set_week_date(gv_context *context, const fields *set, gv_moment *moment) {
    int64_t base_year = gv_week_year(moment->days);
    int64_t passed = moment->has_date ? moment->days - gv_week_year_start(base_year) : 0;
    int64_t year = number_or(set, YEAR, base_year);
    int64_t week = number_or(set, WEEK, passed / GV_DAYS_PER_WEEK + 1);
    int64_t day = number_or(set, DAY_OF_WEEK, passed % GV_DAYS_PER_WEEK + 1);
    moment->days = gv_week_year_start(year) + (week - 1) * GV_DAYS_PER_WEEK + day - 1;
    if (gv_week_year(moment->days) != year) {
        return gv_temporal_fail(context, "The year %lld has only 52 weeks", (long long)year);
    }
    return GV_OK;
}

static gv_status set_date(gv_context *context, const fields *set, gv_moment *moment) {
    const gv_value *const *given = set->given;
    bool by_week = given[WEEK] || given[DAY_OF_WEEK];
    bool by_quarter = given[QUARTER] || given[DAY_OF_QUARTER];
    if (by_week + by_quarter + (given[MONTH] || given[DAY]) + (given[ORDINAL_DAY] != NULL) > 1) {
        return gv_temporal_fail(context, "Give a date by only one of month, week, quarter and ordinalDay");
    }
    if (!moment->has_date) {
        GV_TRY(check_no_gaps(context, set, YEAR, ORDINAL_DAY));
        if (!given[YEAR]) {
            return gv_temporal_fail(context, "A date needs its year, or a 'date' to take it from");
        }
    }
    if (by_week) {
        return set_week_date(context, set, moment);
    }
    gv_civil_date base = gv_civil_from_days(moment->days);
    int64_t year = number_or(set, YEAR, base.year);
    int64_t base_quarter = (base.month - 1) / GV_MONTHS_PER_QUARTER + 1;
    int64_t quarter = number_or(set, QUARTER, base_quarter);
    int month = (int)number_or(set, MONTH, base.month + (quarter - base_quarter) * GV_MONTHS_PER_QUARTER);
    moment->days = gv_add_months(moment->days, (year - base.year) * GV_MONTHS_PER_YEAR + month - base.month);

    field which = by_quarter ? DAY_OF_QUARTER : given[ORDINAL_DAY] ? ORDINAL_DAY : DAY;
    int months = by_quarter ? GV_MONTHS_PER_QUARTER : given[ORDINAL_DAY] ? GV_MONTHS_PER_YEAR : 1;
    int64_t first = gv_days_from_civil(year, month - (month - 1) % months, 1);
    return place_in_period(context, set, which, first, gv_add_months(first, months), &moment->days);
}

/* With `adds_fraction`, the given parts of a second go after those that the moment has. */
static gv_status set_time(gv_context *context, const fields *set, bool adds_fraction, gv_moment *moment) {
    if (!moment->has_time) {
        GV_TRY(check_no_gaps(context, set, HOUR, NANOSECOND));
    }
    int64_t fraction = moment->nanos % GV_NANOS_PER_SECOND;
    if (set->given[MILLISECOND] || set->given[MICROSECOND] || set->given[NANOSECOND]) {
        int64_t micros = number_or(set, MICROSECOND, 0) * MICRO;
        int64_t nanos = number_or(set, NANOSECOND, 0);
        fraction = (adds_fraction ? fraction : 0) + number_or(set, MILLISECOND, 0) * MILLI + micros + nanos;
        if (fraction >= GV_NANOS_PER_SECOND || (set->given[MILLISECOND] && micros + nanos >= MILLI) ||
            (set->given[MICROSECOND] && nanos >= MICRO)) {
            return gv_temporal_fail(context, "Each part of a second must be smaller than the unit before it");
        }
    }
    moment->nanos =
        number_or(set, HOUR, moment->nanos / HOUR_NANOS) * HOUR_NANOS +
        number_or(set, MINUTE, moment->nanos % HOUR_NANOS / MINUTE_NANOS) * MINUTE_NANOS +
        number_or(set, SECOND, moment->nanos % MINUTE_NANOS / GV_NANOS_PER_SECOND) * GV_NANOS_PER_SECOND +
        fraction;
    return GV_OK;
}

gv_moment gv_moment_now(int64_t nanos, gv_zone zone) {
    return gv_moment_at(gv_floor_divide(nanos, GV_NANOS_PER_SECOND),
                        gv_floor_remainder(nanos, GV_NANOS_PER_SECOND), zone);
}

gv_status gv_moment_from_epoch(gv_context *context, gv_int128 nanos, gv_zone zone, gv_moment *moment) {
    if (nanos / GV_NANOS_PER_DAY < GV_FIRST_DAY || nanos / GV_NANOS_PER_DAY > GV_LAST_DAY) {
        return gv_fail_date_range(context);
    }
    int64_t fraction = gv_floor_remainder((int64_t)(nanos % GV_NANOS_PER_SECOND), GV_NANOS_PER_SECOND);
    *moment = gv_moment_at((int64_t)((nanos - fraction) / GV_NANOS_PER_SECOND), fraction, zone);
    return GV_OK;
}

static gv_status find_base(gv_context *context, const fields *set, gv_moment *base) {
    const gv_value *const *given = set->given;
    if ((given[DATE] || given[TIME]) + !!given[DATETIME] + !!given[EPOCH_SECONDS] + !!given[EPOCH_MILLIS] >
        1) {
        return gv_temporal_fail(context,
                                "Give only one of datetime, epochSeconds, epochMillis, and date with time");
    }
    if (given[EPOCH_SECONDS] || given[EPOCH_MILLIS]) {
        gv_int128 nanos = (gv_int128)number_or(set, EPOCH_SECONDS, 0) * GV_NANOS_PER_SECOND +
                          (gv_int128)number_or(set, EPOCH_MILLIS, 0) * MILLI;
        return gv_moment_from_epoch(context, nanos, set->zone, base);
    }
    *base = (gv_moment){.offset = GV_NO_OFFSET};
    if (given[DATETIME]) {
        *base = gv_moment_of(given[DATETIME]);
    }
    if (given[TIME]) {
        *base = gv_moment_of(given[TIME]);
        base->has_date = false;
    }
    if (given[DATE]) {
        base->days = gv_moment_of(given[DATE]).days;
        base->has_date = true;
    }
    return GV_OK;
}

/* A time has no date by which to tell a named zone's offset, so it takes today's. */
static gv_zone zone_for(const gv_call *call, gv_kind kind, gv_zone zone) {
    return gv_kind_has_date(kind) ? zone : gv_moment_now(call->now, zone).offset;
}

static gv_status set_fields(gv_context *context, gv_kind kind, const fields *set, bool adds_fraction,
                            gv_moment *moment) {
    if (gv_kind_has_date(kind)) {
        moment->days = moment->has_date ? moment->days : 0;
        GV_TRY(set_date(context, set, moment));
    } else if (!moment->has_time && !set->given[HOUR]) {
        return gv_temporal_fail(context, "A time needs its hour, or a 'time' to take it from");
    }
    return set_time(context, set, adds_fraction, moment);
}

static gv_status check_zone_is_kept(gv_context *context, gv_kind kind, const fields *set) {
    if (set->given[TIMEZONE] && !gv_kind_has_zone(kind)) {
        return gv_temporal_fail(context, "A %s has no time zone. Use datetime() or time()",
                                gv_kind_name(kind));
    }
    return GV_OK;
}

gv_status gv_temporal_from_map(const gv_call *call, gv_kind kind, const gv_map *map, gv_value *result) {
    fields set;
    GV_TRY(read_fields(call, kind, map, &set));
    if (map->count == 1 && set.given[TIMEZONE]) {
        gv_moment now = gv_moment_now(call->now, set.zone);
        return gv_moment_finish(call->context, &now, kind, result);
    }
    gv_moment moment;
    GV_TRY(check_zone_is_kept(call->context, kind, &set));
    GV_TRY(find_base(call->context, &set, &moment));
    GV_TRY(set_fields(call->context, kind, &set, set.given[EPOCH_MILLIS] != NULL, &moment));
    if (set.given[TIMEZONE] && moment.has_zone) {
        moment = gv_moment_in_zone(&moment, zone_for(call, kind, set.zone));
    } else if (set.given[TIMEZONE]) {
        moment.zone = zone_for(call, kind, set.zone);
        moment.offset = GV_NO_OFFSET;
    }
    return gv_moment_finish(call->context, &moment, kind, result);
}

static gv_status fail_lacks(gv_context *context, const gv_value *value, const char *part) {
    return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "A %s has no %s to take",
                   gv_kind_name(value->kind), part);
}

gv_status gv_temporal_select(gv_context *context, gv_kind kind, const gv_value *value, gv_value *result) {
    gv_moment moment = gv_moment_of(value);
    if (gv_kind_has_date(kind) ? !moment.has_date : !moment.has_time) {
        return fail_lacks(context, value, moment.has_date ? "time" : "date");
    }
    return gv_moment_finish(context, &moment, kind, result);
}

typedef struct truncation {
    const char *name;
    int64_t months;
    int64_t nanos;
    int64_t (*first_day)(int64_t days);
} truncation;

static int64_t start_of_week(int64_t days) {
    return days - gv_day_of_week(days) + 1;
}

static int64_t start_of_week_year(int64_t days) {
    return gv_week_year_start(gv_week_year(days));
}

static const truncation truncations[] = {
    {"millennium", .months = 12000},
    {"century", .months = 1200},
    {"decade", .months = 120},
    {"year", .months = GV_MONTHS_PER_YEAR},
    {"weekYear", .first_day = start_of_week_year},
    {"quarter", .months = GV_MONTHS_PER_QUARTER},
    {"month", .months = 1},
    {"week", .first_day = start_of_week},
    {"day", .nanos = GV_NANOS_PER_DAY},
    {"hour", .nanos = HOUR_NANOS},
    {"minute", .nanos = MINUTE_NANOS},
    {"second", .nanos = GV_NANOS_PER_SECOND},
    {"millisecond", .nanos = MILLI},
    {"microsecond", .nanos = MICRO},
};

static void truncate_moment(const truncation *to, gv_moment *moment) {
    moment->has_time = true;
    moment->nanos = to->nanos ? moment->nanos - moment->nanos % to->nanos : 0;
    if (to->first_day) {
        moment->days = to->first_day(moment->days);
    } else if (to->months) {
        gv_civil_date date = gv_civil_from_days(moment->days);
        int64_t surplus = gv_floor_remainder(date.year * GV_MONTHS_PER_YEAR + date.month - 1, to->months);
        moment->days = gv_add_months(moment->days - date.day + 1, -surplus);
    }
}

static const truncation *truncation_named(const gv_string *unit) {
    for (const truncation *to = truncations; to != truncations + GV_COUNT_OF(truncations); to++) {
        if (gv_temporal_name_is(gv_string_data(unit), unit->length, to->name)) {
            return to;
        }
    }
    return NULL;
}

int64_t gv_truncation_nanos(const gv_string *unit) {
    const truncation *to = truncation_named(unit);
    return to ? to->nanos : 0;
}

gv_status gv_temporal_truncate(const gv_call *call, gv_kind kind, const gv_string *unit,
                               const gv_value *value, const gv_map *map, gv_value *result) {
    const truncation *to = truncation_named(unit);
    if (!to) {
        return gv_temporal_fail(call->context,
                                "Cannot truncate to '%.*s'. Use millennium, century, decade, year, weekYear, "
                                "quarter, month, week, day, hour, minute, second, millisecond or microsecond",
                                gv_quoted_length(gv_string_data(unit), unit->length), gv_string_data(unit));
    }
    if (to->nanos == 0 ? !gv_kind_has_date(kind) : to->nanos < GV_NANOS_PER_DAY && kind == GV_DATE) {
        return gv_temporal_fail(call->context, "A %s cannot be truncated to a %s", gv_kind_name(kind),
                                to->name);
    }
    gv_moment moment = gv_moment_of(value);
    if (gv_kind_has_date(kind) ? !moment.has_date : !moment.has_time) {
        return fail_lacks(call->context, value, moment.has_date ? "time" : "date");
    }
    fields set;
    GV_TRY(read_fields(call, kind, map, &set));
    GV_TRY(check_zone_is_kept(call->context, kind, &set));
    if (set.given[DATE] || set.given[TIME] || set.given[DATETIME] || set.given[EPOCH_SECONDS] ||
        set.given[EPOCH_MILLIS]) {
        return gv_temporal_fail(call->context,
                                "After truncating, only single fields such as 'day' can be set");
    }
    if (!gv_kind_has_date(kind)) {
        moment.zone = moment.offset;
    }
    truncate_moment(to, &moment);
    GV_TRY(set_fields(call->context, kind, &set, true, &moment));
    if (set.given[TIMEZONE]) {
        moment.zone = zone_for(call, kind, set.zone);
    }
    return gv_moment_finish(call->context, &moment, kind, result);
}
