/* Cypher's text for temporal values: ISO 8601, without seconds or fractions that are zero. */
#include "value/temporal/duration.h"
#include "value/temporal/moment.h"
#include "value/text.h"

enum {
    FRACTION_DIGITS = 9,
    NANOS_PER_MILLISECOND = 1000000,
    NANOS_PER_MICROSECOND = 1000,
    YEAR_DIGITS = 4,
    LAST_PLAIN_YEAR = 9999
};

#define TEN_PAIRS(tens)                                                                                      \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"

GV_INLINE char *put_digits(char *text, uint32_t number, int count) {
    static const char pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
        TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");
    for (int left = count; left >= 2; left -= 2) {
        memcpy(text + left - 2, pairs + 2 * (number % 100), 2);
        number /= 100;
    }
    if (count % 2) {
        *text = (char)('0' + number);
    }
    return text + count;
}

static char *put_pair(char *text, char separator, uint32_t number) {
    *text = separator;
    return put_digits(text + 1, number, 2);
}

GV_INLINE char *put_date(char *text, int64_t days) {
    gv_civil_date date = gv_civil_from_days(days);
    int64_t year = date.year < 0 ? -date.year : date.year;
    if (date.year < 0 || year > LAST_PLAIN_YEAR) {
        *text++ = date.year < 0 ? '-' : '+';
    }
    text = year > LAST_PLAIN_YEAR ? text + gv_format_integer(text, year)
                                  : put_digits(text, (uint32_t)year, YEAR_DIGITS);
    return put_pair(put_pair(text, '-', (uint32_t)date.month), '-', (uint32_t)date.day);
}

/* Three, six or nine digits, or none for zero. */
GV_INLINE char *put_clock_fraction(char *text, uint32_t nanos) {
    *text = '.';
    if (nanos % NANOS_PER_MILLISECOND == 0) {
        return nanos == 0 ? text : put_digits(text + 1, nanos / NANOS_PER_MILLISECOND, 3);
    }
    return nanos % NANOS_PER_MICROSECOND == 0 ? put_digits(text + 1, nanos / NANOS_PER_MICROSECOND, 6)
                                              : put_digits(text + 1, nanos, FRACTION_DIGITS);
}

/* Without zeros at the end. */
static char *put_fraction(char *text, uint32_t nanos) {
    char *end = put_clock_fraction(text, nanos);
    while (end > text && end[-1] == '0') {
        end--;
    }
    return end;
}

GV_INLINE char *put_time(char *text, uint32_t seconds, uint32_t fraction, bool in_full) {
    text = put_digits(text, seconds / GV_SECONDS_PER_HOUR, 2);
    text = put_pair(text, ':', seconds % GV_SECONDS_PER_HOUR / GV_SECONDS_PER_MINUTE);
    if (seconds % GV_SECONDS_PER_MINUTE == 0 && fraction == 0 && !in_full) {
        return text;
    }
    return put_clock_fraction(put_pair(text, ':', seconds % GV_SECONDS_PER_MINUTE), fraction);
}

size_t gv_format_offset(char *text, int32_t offset) {
    if (offset == 0) {
        *text = 'Z';
        return 1;
    }
    uint32_t seconds = (uint32_t)(offset < 0 ? -offset : offset);
    char *end = put_pair(text, offset < 0 ? '-' : '+', seconds / GV_SECONDS_PER_HOUR);
    end = put_pair(end, ':', seconds % GV_SECONDS_PER_HOUR / GV_SECONDS_PER_MINUTE);
    if (seconds % GV_SECONDS_PER_MINUTE != 0) {
        end = put_pair(end, ':', seconds % GV_SECONDS_PER_MINUTE);
    }
    return (size_t)(end - text);
}

static char *put_moment(char *text, const gv_moment *moment, bool in_full) {
    if (moment->has_date) {
        text = put_date(text, moment->days);
    }
    if (moment->has_date && moment->has_time) {
        *text++ = 'T';
    }
    if (moment->has_time) {
        text = put_time(text, (uint32_t)(moment->nanos / GV_NANOS_PER_SECOND),
                        (uint32_t)(moment->nanos % GV_NANOS_PER_SECOND), in_full);
    }
    if (moment->has_zone) {
        text += gv_format_offset(text, moment->offset);
    }
    const char *name = moment->has_zone ? gv_zone_name(moment->zone) : NULL;
    if (name) {
        *text++ = '[';
        text = stpcpy(text, name);
        *text++ = ']';
    }
    return text;
}

static char *put_amount(char *text, int64_t amount, char letter) {
    if (amount != 0) {
        text += gv_format_integer(text, amount);
        *text++ = letter;
    }
    return text;
}

static char *put_duration(char *text, const gv_duration *duration) {
    *text++ = 'P';
    text = put_amount(text, duration->months / GV_MONTHS_PER_YEAR, 'Y');
    text = put_amount(text, duration->months % GV_MONTHS_PER_YEAR, 'M');
    text = put_amount(text, duration->days, 'D');
    gv_int128 nanos = gv_duration_nanos(duration);
    if (nanos == 0 && (duration->months != 0 || duration->days != 0)) {
        return text;
    }
    int64_t seconds = (int64_t)(nanos / GV_NANOS_PER_SECOND);
    int64_t rest = (int64_t)(nanos % (GV_SECONDS_PER_MINUTE * GV_NANOS_PER_SECOND));
    *text++ = 'T';
    text = put_amount(text, seconds / GV_SECONDS_PER_HOUR, 'H');
    text = put_amount(text, seconds % GV_SECONDS_PER_HOUR / GV_SECONDS_PER_MINUTE, 'M');
    if (rest == 0 && nanos != 0) {
        return text;
    }
    if (rest < 0) {
        *text++ = '-';
        rest = -rest;
    }
    text += gv_format_integer(text, rest / GV_NANOS_PER_SECOND);
    text = put_fraction(text, (uint32_t)(rest % GV_NANOS_PER_SECOND));
    *text++ = 'S';
    return text;
}

static size_t format_value(char *text, const gv_value *value, bool in_full) {
    if (value->kind == GV_DURATION) {
        return (size_t)(put_duration(text, value->duration) - text);
    }
    if (value->kind == GV_LOCAL_DATETIME) {
        int64_t days = gv_floor_divide(value->datetime.seconds, GV_SECONDS_PER_DAY);
        char *end = put_date(text, days);
        *end = 'T';
        return (size_t)(put_time(end + 1, (uint32_t)(value->datetime.seconds - days * GV_SECONDS_PER_DAY),
                                 (uint32_t)value->datetime.nanos, in_full) -
                        text);
    }
    gv_moment moment = gv_moment_of(value);
    return (size_t)(put_moment(text, &moment, in_full) - text);
}

size_t gv_format_temporal(char *text, const gv_value *value) {
    return format_value(text, value, false);
}

size_t gv_format_temporal_in_full(char *text, const gv_value *value) {
    return format_value(text, value, true);
}

void gv_temporal_format(gv_buffer *text, const gv_value *value) {
    char *room = gv_buffer_reserve(text, GV_TEMPORAL_TEXT_SIZE);
    if (room) {
        text->size += gv_format_temporal(room, value);
    }
}
