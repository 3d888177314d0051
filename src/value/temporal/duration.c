/* Durations from amounts of units: in a map, in text, or scaled by a number. */
#include "value/temporal/duration.h"

#include <math.h>

#include "value/temporal/moment.h"
#include "value/temporal/scanner.h"

/* Amounts count 10^-18 of their unit. */
#define ONE ((gv_int128)INT64_C(1000000000000000000))
#define ONE_NANO ((gv_int128)GV_NANOS_PER_SECOND)
/* In such seconds, more than a repeating fraction of a month loses, and far less than a nanosecond. */
#define SLACK ((gv_int128)10000000)

enum {
    PLACES = 18,
    FLOAT_DIGITS = 15
};

typedef enum group {
    MONTHS,
    DAYS,
    SECONDS,
    GROUP_COUNT
} group;

typedef struct amounts {
    gv_int128 of[GROUP_COUNT];
    bool overflowed;
} amounts;

typedef struct ratio {
    gv_int128 numerator;
    gv_int128 denominator;
} ratio;

typedef struct unit {
    const char *names[6]; /* The first is a map's key. */
    char letter;          /* In ISO 8601. */
    group group;
    int32_t multiple;
    int32_t divisor;
} unit;

static const unit units[] = {
    {{"millennia", "millennium", "millenniums"}, 0, MONTHS, 12000, 1},
    {{"centuries", "century"}, 0, MONTHS, 1200, 1},
    {{"decades", "decade"}, 0, MONTHS, 120, 1},
    {{"years", "year", "yrs", "yr", "y"}, 'Y', MONTHS, GV_MONTHS_PER_YEAR, 1},
    {{"quarters", "quarter"}, 0, MONTHS, GV_MONTHS_PER_QUARTER, 1},
    {{"months", "month", "mons", "mon"}, 'M', MONTHS, 1, 1},
    {{"weeks", "week", "w"}, 'W', DAYS, GV_DAYS_PER_WEEK, 1},
    {{"days", "day", "d"}, 'D', DAYS, 1, 1},
    {{"hours", "hour", "hrs", "hr", "h"}, 'H', SECONDS, GV_SECONDS_PER_HOUR, 1},
    {{"minutes", "minute", "mins", "min", "m"}, 'M', SECONDS, GV_SECONDS_PER_MINUTE, 1},
    {{"seconds", "second", "secs", "sec", "s"}, 'S', SECONDS, 1, 1},
    {{"milliseconds", "millisecond", "msecs", "msec", "ms"}, 0, SECONDS, 1, 1000},
    {{"microseconds", "microsecond", "usecs", "usec", "us"}, 0, SECONDS, 1, 1000000},
    {{"nanoseconds", "nanosecond", "ns"}, 0, SECONDS, 1, 1000000000},
};

static gv_status fail_overflow(gv_context *context) {
    return gv_fail(context, GV_ARITHMETIC_ERROR, "IntegerOverflow",
                   "The duration is too long: its months, days and seconds must each fit in 64 bits");
}

static bool fits(gv_int128 amount) {
    return amount >= INT64_MIN && amount <= INT64_MAX;
}

gv_status gv_duration_make(gv_context *context, gv_arena *arena, gv_int128 months, gv_int128 days,
                           gv_int128 nanos, gv_value *result) {
    gv_int128 seconds = nanos / GV_NANOS_PER_SECOND - (nanos % GV_NANOS_PER_SECOND < 0);
    if (!fits(months) || !fits(days) || !fits(seconds)) {
        return fail_overflow(context);
    }
    gv_duration *duration = gv_arena_new(arena, gv_duration);
    GV_NEED(duration);
    duration->months = (int64_t)months;
    duration->days = (int64_t)days;
    duration->seconds = (int64_t)seconds;
    duration->nanos = (int32_t)(nanos - seconds * GV_NANOS_PER_SECOND);
    *result = (gv_value){.kind = GV_DURATION, .duration = duration};
    return GV_OK;
}

static void add_scaled(amounts *sum, group to, gv_int128 amount, ratio by) {
    gv_int128 whole = 0;
    gv_int128 rest = 0;
    sum->overflowed |= __builtin_mul_overflow(amount / by.denominator, by.numerator, &whole) ||
                       __builtin_mul_overflow(amount % by.denominator, by.numerator, &rest) ||
                       __builtin_add_overflow(whole, rest / by.denominator, &whole) ||
                       __builtin_add_overflow(sum->of[to], whole, &sum->of[to]) || !fits(sum->of[to] / ONE);
}

static void add_units(amounts *sum, const unit *of, gv_int128 amount) {
    add_scaled(sum, of->group, amount, (ratio){of->multiple, of->divisor});
}

static gv_int128 without_slack(gv_int128 seconds) {
    return (seconds + (seconds < 0 ? -SLACK : SLACK) / 2) / SLACK * SLACK;
}

static gv_status finish(gv_context *context, gv_arena *arena, const amounts *sum, gv_value *result) {
    if (sum->overflowed) {
        return fail_overflow(context);
    }
    const gv_int128 one_day = GV_SECONDS_PER_DAY * ONE;
    gv_int128 spill = sum->of[MONTHS] % ONE * GV_SECONDS_PER_MONTH + sum->of[DAYS] % ONE * GV_SECONDS_PER_DAY;
    gv_int128 days = sum->of[DAYS] / ONE + without_slack(spill) / one_day;
    spill -= without_slack(spill) / one_day * one_day;
    if (without_slack(spill) != 0 && days != 0 && (days < 0) != (spill < 0)) {
        int direction = days < 0 ? -1 : 1;
        days -= direction;
        spill += direction * one_day;
    }
    gv_int128 nanos = without_slack(sum->of[SECONDS] + spill) / ONE_NANO;
    return gv_duration_make(context, arena, sum->of[MONTHS] / ONE, days, nanos, result);
}

/* A float stands for the short decimal that was written, so that 0.3 seconds is not 299,999,999 nanoseconds.
 */
static gv_int128 float_amount(double real) {
    int64_t whole = (int64_t)real;
    int64_t step = 1;
    for (double size = fabs(real) * pow(10, PLACES - FLOAT_DIGITS); size >= 1 && step < ONE; size /= 10) {
        step *= 10;
    }
    return whole * ONE + (gv_int128)llround((real - (double)whole) * (double)(int64_t)(ONE / step)) * step;
}

static gv_status number_amount(gv_context *context, const gv_value *number, gv_int128 *amount) {
    if (number->kind == GV_INTEGER) {
        *amount = number->integer * ONE;
    } else if (number->kind == GV_FLOAT) {
        if (!(fabs(number->real) < (double)INT64_MAX)) {
            return fail_overflow(context);
        }
        *amount = float_amount(number->real);
    } else {
        *amount = gv_decimal_digits(number);
        for (unsigned scale = number->scale; scale > PLACES; scale--) {
            *amount /= 10;
        }
        for (unsigned scale = number->scale; scale < PLACES; scale++) {
            if (__builtin_mul_overflow(*amount, 10, amount)) {
                return fail_overflow(context);
            }
        }
    }
    return GV_OK;
}

static gv_status scale_by(gv_context *context, gv_arena *arena, const gv_duration *duration,
                          const gv_value *number, bool divide, gv_value *result) {
    ratio by = {.denominator = ONE};
    GV_TRY(number_amount(context, number, &by.numerator));
    while (by.denominator > 1 && by.numerator % 10 == 0) {
        by.numerator /= 10;
        by.denominator /= 10;
    }
    if (divide) {
        if (by.numerator == 0) {
            return gv_fail(context, GV_ARITHMETIC_ERROR, "DivisionByZero",
                           "Cannot divide a duration by zero");
        }
        by = (ratio){by.denominator, by.numerator};
    }
    amounts sum = {0};
    add_scaled(&sum, MONTHS, duration->months * ONE, by);
    add_scaled(&sum, DAYS, duration->days * ONE, by);
    add_scaled(&sum, SECONDS, gv_duration_nanos(duration) * ONE_NANO, by);
    return finish(context, arena, &sum, result);
}

gv_status gv_duration_multiply(gv_context *context, gv_arena *arena, const gv_duration *duration,
                               const gv_value *factor, gv_value *result) {
    return scale_by(context, arena, duration, factor, false, result);
}

gv_status gv_duration_divide(gv_context *context, gv_arena *arena, const gv_duration *duration,
                             const gv_value *divisor, gv_value *result) {
    return scale_by(context, arena, duration, divisor, true, result);
}

static const unit *unit_named(const char *name, size_t length, size_t spellings) {
    for (size_t i = 0; i < GV_COUNT_OF(units); i++) {
        for (size_t j = 0; j < spellings && units[i].names[j]; j++) {
            if (gv_temporal_name_is(name, length, units[i].names[j])) {
                return &units[i];
            }
        }
    }
    return NULL;
}

gv_status gv_duration_from_map(gv_context *context, gv_arena *arena, const gv_map *map, gv_value *result) {
    amounts sum = {0};
    for (const gv_map_entry *entry = map->entries; entry != map->entries + map->count; entry++) {
        const char *key = gv_string_data(&entry->key);
        const unit *of = unit_named(key, entry->key.length, 1);
        if (!of) {
            return gv_temporal_fail(
                context,
                "A duration has no unit '%.*s'. Use years, quarters, months, weeks, days, "
                "hours, minutes, seconds, milliseconds, microseconds or nanoseconds",
                gv_quoted_length(key, entry->key.length), key);
        }
        if (!(GV_KINDS(entry->value.kind) & GV_NUMBER_KINDS)) {
            return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType",
                           "A duration's %s must be a number, not %s", of->names[0],
                           gv_kind_name(entry->value.kind));
        }
        gv_int128 amount = 0;
        GV_TRY(number_amount(context, &entry->value, &amount));
        add_units(&sum, of, amount);
    }
    return finish(context, arena, &sum, result);
}

static bool read_amount(gv_scanner *text, gv_int128 *amount) {
    int sign = gv_scanner_sign(text);
    size_t count = gv_scanner_digits_ahead(text);
    if (count == 0 || count > PLACES + 1) {
        return false;
    }
    gv_int128 whole = 0;
    for (; count > 0; count--) {
        whole = whole * 10 + (*text->next++ - '0');
    }
    int64_t fraction = 0;
    bool valid = gv_scanner_fraction(text, PLACES, &fraction);
    *amount = sign * (whole * ONE + fraction);
    return valid;
}

/* The ":mm:ss.fff" after an amount of hours. */
static bool read_clock(gv_scanner *text, gv_int128 hours, int sign, amounts *sum) {
    int64_t minutes = 0;
    int64_t seconds = 0;
    int64_t fraction = 0;
    if (!gv_scanner_accept(text, ':') || !gv_scanner_number(text, 2, &minutes) ||
        (gv_scanner_accept(text, ':') &&
         (!gv_scanner_number(text, 2, &seconds) || !gv_scanner_fraction(text, PLACES, &fraction)))) {
        return false;
    }
    add_scaled(sum, SECONDS, hours, (ratio){GV_SECONDS_PER_HOUR, 1});
    add_scaled(sum, SECONDS, (minutes * GV_SECONDS_PER_MINUTE + seconds) * ONE + fraction, (ratio){sign, 1});
    return true;
}

/* "2012-02-02T14:37:21.545", after the P. */
static bool read_like_datetime(gv_scanner text, int sign, amounts *sum) {
    int64_t years = 0;
    int64_t months = 0;
    int64_t days = 0;
    int64_t hours = 0;
    if (!gv_scanner_number(&text, 4, &years) || !gv_scanner_accept(&text, '-') ||
        !gv_scanner_number(&text, 2, &months) || !gv_scanner_accept(&text, '-') ||
        !gv_scanner_number(&text, 2, &days)) {
        return false;
    }
    sum->of[MONTHS] = sign * (years * GV_MONTHS_PER_YEAR + months) * ONE;
    sum->of[DAYS] = sign * days * ONE;
    if (gv_scanner_accept(&text, 'T') &&
        (!gv_scanner_number(&text, 2, &hours) || !read_clock(&text, sign * hours * ONE, sign, sum))) {
        return false;
    }
    return gv_scanner_done(&text);
}

static bool accept_letter(gv_scanner *text, char capital) {
    return gv_scanner_accept(text, capital) || gv_scanner_accept(text, (char)(capital | ' '));
}

/* "1Y2M3DT4H", after the P. Units come in order, each at most once. */
static bool read_designated(gv_scanner text, int sign, amounts *sum) {
    const unit *next = units;
    bool in_time = false;
    do {
        in_time = in_time || accept_letter(&text, 'T');
        gv_int128 amount = 0;
        if (!read_amount(&text, &amount)) {
            return false;
        }
        while (next != units + GV_COUNT_OF(units) &&
               !(next->letter && (next->group == SECONDS) == in_time && accept_letter(&text, next->letter))) {
            next++;
        }
        if (next == units + GV_COUNT_OF(units)) {
            return false;
        }
        add_units(sum, next++, sign * amount);
    } while (!gv_scanner_done(&text));
    return true;
}

static void skip_gaps(gv_scanner *text) {
    while (gv_scanner_accept(text, ' ') || gv_scanner_accept(text, ',')) {
    }
}

/* "1 year 2 days 03:04:05". */
static bool read_words(gv_scanner text, amounts *sum) {
    skip_gaps(&text);
    do {
        int sign = gv_scanner_peek(&text) == '-' ? -1 : 1;
        gv_int128 amount = 0;
        if (!read_amount(&text, &amount)) {
            return false;
        }
        if (gv_scanner_peek(&text) == ':') {
            return read_clock(&text, amount, sign, sum) && gv_scanner_done(&text);
        }
        skip_gaps(&text);
        const char *word = text.next;
        while (gv_scanner_peek(&text) >= 'A') {
            text.next++;
        }
        const unit *of = unit_named(word, (size_t)(text.next - word), GV_COUNT_OF(units[0].names));
        if (!of) {
            return false;
        }
        add_units(sum, of, amount);
        skip_gaps(&text);
    } while (!gv_scanner_done(&text));
    return true;
}

gv_status gv_duration_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                            gv_value *result) {
    gv_scanner whole = {text, text + length};
    gv_scanner rest = whole;
    amounts sum = {0};
    int sign = gv_scanner_sign(&rest);
    bool valid = accept_letter(&rest, 'P')
                     ? read_like_datetime(rest, sign, &sum) || read_designated(rest, sign, &sum)
                     : read_words(whole, &sum);
    if (!valid) {
        return gv_temporal_fail(context,
                                "Cannot read '%.*s' as a DURATION. Write it like 'P1DT2H' or '1 day 2 hours'",
                                gv_quoted_length(text, length), text);
    }
    return finish(context, arena, &sum, result);
}
