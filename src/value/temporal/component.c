/* The named components of temporal values, such as `d.year` and `d.minutesOfHour`. */
#include "base/suggest.h"
#include "value/temporal/construct.h"
#include "value/temporal/duration.h"
#include "value/temporal/moment.h"

#define MICRO INT64_C(1000)
#define MILLI INT64_C(1000000)
#define SECOND GV_NANOS_PER_SECOND
#define MINUTE (GV_SECONDS_PER_MINUTE * SECOND)
#define HOUR (GV_SECONDS_PER_HOUR * SECOND)

/* What a component is counted from, in groups by the part of a value that they need. */
typedef enum quantity {
    YEAR,
    QUARTER,
    MONTH,
    DAY,
    WEEK,
    WEEK_YEAR,
    DAY_OF_WEEK,
    DAY_OF_QUARTER,
    DAY_OF_YEAR,
    NANOS_OF_DAY,
    OFFSET_SECONDS,
    OFFSET_TEXT,
    ZONE_TEXT,
    EPOCH_MILLIS,
    EPOCH_SECONDS,
    DURATION_MONTHS,
    DURATION_DAYS,
    DURATION_SECONDS,
    DURATION_MILLIS,
    DURATION_MICROS,
    DURATION_NANOS,
    DURATION_FRACTION
} quantity;

/* The component is `quantity % whole / unit`; a zero leaves either step out. */
typedef struct component {
    const char *name;
    quantity quantity;
    int64_t unit;
    int64_t whole;
} component;

static const component components[] = {
    {"year", YEAR},
    {"month", MONTH},
    {"day", DAY},
    {"quarter", QUARTER},
    {"week", WEEK},
    {"weekYear", WEEK_YEAR},
    {"dayOfWeek", DAY_OF_WEEK},
    {"weekDay", DAY_OF_WEEK},
    {"dayOfQuarter", DAY_OF_QUARTER},
    {"quarterDay", DAY_OF_QUARTER},
    {"ordinalDay", DAY_OF_YEAR},
    {"hour", NANOS_OF_DAY, HOUR},
    {"minute", NANOS_OF_DAY, MINUTE, HOUR},
    {"second", NANOS_OF_DAY, SECOND, MINUTE},
    {"millisecond", NANOS_OF_DAY, MILLI, SECOND},
    {"microsecond", NANOS_OF_DAY, MICRO, SECOND},
    {"nanosecond", NANOS_OF_DAY, 1, SECOND},
    {"timezone", ZONE_TEXT},
    {"offset", OFFSET_TEXT},
    {"offsetMinutes", OFFSET_SECONDS, GV_SECONDS_PER_MINUTE},
    {"offsetSeconds", OFFSET_SECONDS},
    {"epochSeconds", EPOCH_SECONDS},
    {"epochMillis", EPOCH_MILLIS},
    {"years", DURATION_MONTHS, GV_MONTHS_PER_YEAR},
    {"quarters", DURATION_MONTHS, GV_MONTHS_PER_QUARTER},
    {"months", DURATION_MONTHS},
    {"weeks", DURATION_DAYS, GV_DAYS_PER_WEEK},
    {"days", DURATION_DAYS},
    {"hours", DURATION_SECONDS, GV_SECONDS_PER_HOUR},
    {"minutes", DURATION_SECONDS, GV_SECONDS_PER_MINUTE},
    {"seconds", DURATION_SECONDS},
    {"milliseconds", DURATION_MILLIS},
    {"microseconds", DURATION_MICROS},
    {"nanoseconds", DURATION_NANOS},
    {"quartersOfYear", DURATION_MONTHS, GV_MONTHS_PER_QUARTER, GV_MONTHS_PER_YEAR},
    {"monthsOfQuarter", DURATION_MONTHS, 1, GV_MONTHS_PER_QUARTER},
    {"monthsOfYear", DURATION_MONTHS, 1, GV_MONTHS_PER_YEAR},
    {"daysOfWeek", DURATION_DAYS, 1, GV_DAYS_PER_WEEK},
    {"minutesOfHour", DURATION_SECONDS, GV_SECONDS_PER_MINUTE, GV_SECONDS_PER_HOUR},
    {"secondsOfMinute", DURATION_SECONDS, 1, GV_SECONDS_PER_MINUTE},
    {"millisecondsOfSecond", DURATION_FRACTION, MILLI},
    {"microsecondsOfSecond", DURATION_FRACTION, MICRO},
    {"nanosecondsOfSecond", DURATION_FRACTION},
};

static bool kind_has(gv_kind kind, quantity wanted) {
    return wanted <= DAY_OF_YEAR     ? gv_kind_has_date(kind)
           : wanted == NANOS_OF_DAY  ? gv_kind_has_time(kind)
           : wanted <= ZONE_TEXT     ? gv_kind_has_zone(kind)
           : wanted <= EPOCH_SECONDS ? kind == GV_DATETIME
                                     : kind == GV_DURATION;
}

static int64_t date_quantity(int64_t days, quantity wanted) {
    gv_civil_date date = gv_civil_from_days(days);
    int quarters_passed = (date.month - 1) / GV_MONTHS_PER_QUARTER;
    switch (wanted) {
    case YEAR:
        return date.year;
    case QUARTER:
        return quarters_passed + 1;
    case MONTH:
        return date.month;
    case DAY:
        return date.day;
    case WEEK:
        return (days - gv_week_year_start(gv_week_year(days))) / GV_DAYS_PER_WEEK + 1;
    case WEEK_YEAR:
        return gv_week_year(days);
    case DAY_OF_WEEK:
        return gv_day_of_week(days);
    case DAY_OF_QUARTER:
        return days - gv_days_from_civil(date.year, quarters_passed * GV_MONTHS_PER_QUARTER + 1, 1) + 1;
    default:
        return days - gv_days_from_civil(date.year, 1, 1) + 1;
    }
}

static gv_int128 quantity_of(const gv_value *value, quantity wanted) {
    switch (wanted) {
    case NANOS_OF_DAY:
        return gv_moment_of(value).nanos;
    case OFFSET_SECONDS:
        return gv_moment_of(value).offset;
    case EPOCH_MILLIS:
        return (gv_int128)value->datetime.seconds * (SECOND / MILLI) + value->datetime.nanos / MILLI;
    case EPOCH_SECONDS:
        return value->datetime.seconds;
    case DURATION_MONTHS:
        return value->duration->months;
    case DURATION_DAYS:
        return value->duration->days;
    case DURATION_SECONDS:
        return value->duration->seconds;
    case DURATION_MILLIS:
        return (gv_int128)value->duration->seconds * (SECOND / MILLI) + value->duration->nanos / MILLI;
    case DURATION_MICROS:
        return (gv_int128)value->duration->seconds * (SECOND / MICRO) + value->duration->nanos / MICRO;
    case DURATION_NANOS:
        return gv_duration_nanos(value->duration);
    case DURATION_FRACTION:
        return value->duration->nanos;
    default:
        return date_quantity(gv_moment_of(value).days, wanted);
    }
}

static gv_status read_component(gv_context *context, gv_arena *arena, const gv_value *value,
                                const component *wanted, gv_value *result) {
    if (wanted->quantity == ZONE_TEXT || wanted->quantity == OFFSET_TEXT) {
        gv_moment moment = gv_moment_of(value);
        const char *name = wanted->quantity == ZONE_TEXT ? gv_zone_name(moment.zone) : NULL;
        char offset[GV_ZONE_NAME_SIZE];
        *result = gv_text(name ? gv_string_of(name)
                               : gv_string_view(offset, gv_format_offset(offset, moment.offset)));
        return gv_string_keep(arena, &result->string);
    }
    gv_int128 amount = quantity_of(value, wanted->quantity);
    if (amount < INT64_MIN || amount > INT64_MAX) {
        return gv_fail(context, GV_ARITHMETIC_ERROR, "IntegerOverflow",
                       "This %s's %s do not fit in an integer", gv_kind_name(value->kind), wanted->name);
    }
    int64_t part = wanted->whole ? (int64_t)amount % wanted->whole : (int64_t)amount;
    *result = gv_integer(wanted->unit ? part / wanted->unit : part);
    return GV_OK;
}

bool gv_clock_component(const gv_string *key, bool has_zone, int64_t *unit, int64_t *whole) {
    for (const component *entry = components; entry != components + GV_COUNT_OF(components); entry++) {
        if (gv_temporal_name_is(gv_string_data(key), key->length, entry->name)) {
            bool is_epoch = entry->quantity == EPOCH_MILLIS || entry->quantity == EPOCH_SECONDS;
            *unit = !is_epoch ? entry->unit : entry->quantity == EPOCH_MILLIS ? MILLI : SECOND;
            *whole = is_epoch || entry->whole ? entry->whole : GV_NANOS_PER_DAY;
            return is_epoch ? has_zone : entry->quantity == NANOS_OF_DAY;
        }
    }
    return false;
}

gv_status gv_temporal_component(gv_context *context, gv_arena *arena, const gv_value *value,
                                const gv_string *key, gv_value *result) {
    const component *end = components + GV_COUNT_OF(components);
    for (const component *entry = components; entry != end; entry++) {
        if (gv_temporal_name_is(gv_string_data(key), key->length, entry->name) &&
            kind_has(value->kind, entry->quantity)) {
            return read_component(context, arena, value, entry, result);
        }
    }
    gv_suggestion near = {.wanted = gv_arena_text(arena, gv_string_data(key), key->length)};
    GV_NEED(near.wanted);
    for (const component *entry = components; entry != end; entry++) {
        if (kind_has(value->kind, entry->quantity)) {
            gv_suggestion_offer(&near, entry->name);
        }
    }
    return gv_temporal_fail(context, "A %s has no component '%s'%s%s", gv_kind_name(value->kind), near.wanted,
                            near.best ? ". The nearest is " : "", near.best ? near.best : "");
}
