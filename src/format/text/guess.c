/* What one piece of text looks like, and the type for a column of such pieces. */
#include "format/text/guess.h"

#include <math.h>
#include <strings.h>

#include "format/text/dates.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

#define NANOSECOND_REACH (INT64_MAX / GV_NANOS_PER_SECOND - 1)

enum {

    NANOS_PER_MICRO = 1000
};

bool gv_read_boolean(const char *text, size_t length, bool *boolean) {
    const uint64_t lower = GV_EVERY_BYTE(' ');
    uint64_t word;
    uint64_t wanted = 0;
    memcpy(&word, text, sizeof word);
    *boolean = length == strlen("true");
    memcpy(&wanted, *boolean ? "true\0" : "false", strlen("false"));
    return (*boolean || length == strlen("false")) &&
           ((word | lower) ^ wanted) << (8 * (sizeof word - length)) == 0;
}

static gv_guess guess_integer(const char *text, size_t length) {
    int64_t integer;
    if (!gv_parse_integer(text, length, &integer)) {
        return GV_GUESS_TEXT;
    }
    return gv_is_wide_integer(integer) ? GV_GUESS_WIDE_INTEGER : GV_GUESS_INTEGER;
}

static bool double_keeps_amount(const char *text, size_t length, size_t places) {
    double real = 0;
    gv_value amount;
    return gv_parse_float(text, length, &real) && gv_parse_decimal(text, length, &amount) &&
           fabsl((long double)real * (long double)gv_powers_of_ten[places] -
                 (long double)gv_decimal_digits(&amount) * powl(10, (long double)places - amount.scale)) <=
               0.5L;
}

/* For digits with a point, no sign and no exponent. */
static gv_guess guess_long_fraction(const char *text, size_t length, size_t places) {
    while (places > 0 && text[length - 1] == '0') {
        length--;
        places--;
    }
    size_t leading = 0;
    while (leading < length && (text[leading] == '0' || text[leading] == '.')) {
        leading++;
    }
    size_t digits = length - leading - (leading < length - places);
    bool exact = leading < GV_NUMBER_TEXT_SIZE &&
                 (digits <= GV_SAFE_DIGITS ||
                  (digits <= GV_PRINTED_DIGITS &&
                   (places > GV_AMOUNT_PLACES || double_keeps_amount(text, length - (places == 0), places))));
    return exact ? GV_GUESS_FLOAT : GV_GUESS_TEXT;
}

/* An exponent says that the writer meant a float, but it must not overflow or vanish. */
static gv_guess guess_with_exponent(const char *text, size_t length, size_t mantissa_length) {
    double real;
    if (!gv_parse_float(text, length, &real) || !isfinite(real)) {
        return GV_GUESS_TEXT;
    }
    return real != 0 || strspn(text, "0.") >= mantissa_length ? GV_GUESS_FLOAT : GV_GUESS_TEXT;
}

static gv_guess guess_temporal(const char *text, size_t length) {
    int64_t days;
    if (length == GV_PLAIN_DATE_LENGTH && gv_read_plain_date(text, &days)) {
        return GV_GUESS_DATE;
    }
    gv_value value;
    if (!gv_temporal_recognize(text, length, &value)) {
        return GV_GUESS_TEXT;
    }
    if (value.kind < GV_LOCAL_DATETIME) {
        return value.kind == GV_DATE   ? GV_GUESS_DATE
               : value.kind == GV_TIME ? GV_GUESS_TIME
                                       : GV_GUESS_LOCAL_TIME;
    }
    gv_guess guess = value.kind == GV_LOCAL_DATETIME ? GV_GUESS_LOCAL_DATETIME
                     : value.datetime.zone == 0      ? GV_GUESS_UTC_DATETIME
                                                     : GV_GUESS_ZONED_DATETIME;
    guess |= value.datetime.nanos % NANOS_PER_MICRO != 0 ? GV_GUESS_NANOSECONDS : 0;
    bool is_near = value.datetime.seconds >= -NANOSECOND_REACH && value.datetime.seconds <= NANOSECOND_REACH;
    return is_near ? guess : guess | GV_GUESS_FAR_YEAR;
}

static gv_guess guess_word(const char *text, size_t length) {
    bool boolean;
    double real;
    if (gv_read_boolean(text, length, &boolean)) {
        return GV_GUESS_BOOLEAN;
    }
    char first = (char)(text[text[0] == '-'] | ' ');
    return (first == 'n' || first == 'i') && gv_parse_float(text, length, &real) ? GV_GUESS_NOT_FINITE
                                                                                 : GV_GUESS_TEXT;
}

gv_guess gv_guess_text(const char *text, size_t length) {
    bool negative = text[0] == '-';
    const char *number = text + negative;
    size_t size = length - negative;
    size_t whole = gv_count_digits(number, size);
    if (size == 0 || (whole == 0 && number[0] != '.')) {
        return guess_word(text, length);
    }
    if (whole < size && (number[whole] == '-' || number[whole] == ':')) {
        return guess_temporal(text, length);
    }
    if (whole > 1 && number[0] == '0') {
        return GV_GUESS_TEXT;
    }
    if (whole == size) {
        return negative && number[0] == '0' ? GV_GUESS_FLOAT
               : whole <= GV_SAFE_DIGITS    ? GV_GUESS_INTEGER
                                            : guess_integer(text, length);
    }
    size_t places = number[whole] == '.' ? gv_count_digits(number + whole + 1, size - whole - 1) : 0;
    size_t mantissa = places > 0 ? whole + 1 + places : whole;
    gv_guess guess = GV_GUESS_FLOAT;
    if (mantissa < size) {
        guess = (number[mantissa] | ' ') == 'e' ? guess_with_exponent(number, size, mantissa) : GV_GUESS_TEXT;
    } else if (whole + places > GV_SAFE_DIGITS) {
        guess = guess_long_fraction(number, size, places);
    }
    if (guess == GV_GUESS_TEXT || places == 0) {
        return guess;
    }
    return guess |
           (mantissa == size && gv_point_may_group(text, length) ? GV_GUESS_EITHER_WAY
                                                                 : GV_GUESS_FIRST_WAY | GV_GUESS_SURE);
}

gv_guess gv_guess_obstacle(gv_guess column) {
    if (!(column & GV_GUESS_LOCAL) || (column & GV_GUESS_TEXT)) {
        return column & GV_GUESS_TEXT;
    }
    if ((column & GV_GUESS_ANY_WAY) && !gv_guess_way(column)) {
        return column & GV_GUESS_BOTH_WAYS ? GV_GUESS_SECOND_WAY : GV_GUESS_EITHER_WAY;
    }
    return column & GV_GUESS_SURE ? 0 : GV_GUESS_LOCAL;
}

static bool is_only(gv_guess guess, gv_guess allowed) {
    return (guess & ~allowed) == 0;
}

static const gv_type *timestamp_type(gv_guess guess, bool utc) {
    static const gv_type types[2][2] = {
        {{.id = GV_TYPE_TIMESTAMP, .scale = 6}, {.id = GV_TYPE_TIMESTAMP, .scale = 6, .utc = true}},
        {{.id = GV_TYPE_TIMESTAMP, .scale = 9}, {.id = GV_TYPE_TIMESTAMP, .scale = 9, .utc = true}}};
    bool has_nanoseconds = guess & GV_GUESS_NANOSECONDS;
    if ((guess & GV_GUESS_ZONED_DATETIME) || (has_nanoseconds && (guess & GV_GUESS_FAR_YEAR))) {
        return gv_type_plain(utc ? GV_TYPE_DATETIME : GV_TYPE_LOCAL_DATETIME);
    }
    return &types[has_nanoseconds][utc];
}

const gv_type *gv_guess_type(gv_guess guess) {
    static const gv_type local_time = {.id = GV_TYPE_LOCAL_TIME, .scale = 9};
    const gv_guess details = GV_GUESS_NANOSECONDS | GV_GUESS_FAR_YEAR;
    guess =
        gv_guess_obstacle(guess) ? GV_GUESS_TEXT : guess & ~(gv_guess)(GV_GUESS_NOTHING | GV_GUESS_SPELLING);
    switch (guess) {
    case 0:
    case GV_GUESS_NOT_FINITE:
        return gv_type_plain(GV_TYPE_STRING);
    case GV_GUESS_BOOLEAN:
        return gv_type_plain(GV_TYPE_BOOLEAN);
    case GV_GUESS_DATE:
        return gv_type_plain(GV_TYPE_DATE);
    case GV_GUESS_LOCAL_TIME:
        return &local_time;
    case GV_GUESS_TIME:
        return gv_type_plain(GV_TYPE_TIME);
    default:
        break;
    }
    if (is_only(guess, GV_GUESS_INTEGER | GV_GUESS_WIDE_INTEGER)) {
        return gv_type_plain(GV_TYPE_INT64);
    }
    if (is_only(guess, GV_GUESS_INTEGER | GV_GUESS_FLOAT | GV_GUESS_NOT_FINITE)) {
        return gv_type_plain(GV_TYPE_FLOAT64);
    }
    if (is_only(guess, GV_GUESS_LOCAL_DATETIME | details)) {
        return timestamp_type(guess, false);
    }
    if (is_only(guess, GV_GUESS_UTC_DATETIME | GV_GUESS_ZONED_DATETIME | details)) {
        return timestamp_type(guess, true);
    }
    return gv_type_plain(GV_TYPE_STRING);
}
