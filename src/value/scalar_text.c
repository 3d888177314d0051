/* Numbers, booleans and UUIDs to and from text. Parsing is strict: no white space and nothing left over. */
#include <math.h>
#include <strings.h>

#include "value/number.h"
#include "value/shims.h"
#include "value/text.h"

/* Floats between these are written without an exponent. */
#define LEAST_PLAIN_FLOAT 1e-5
#define PLAIN_FLOAT_LIMIT 1e16

enum {
    EXPONENT_LIMIT = 1000,
    SHORT_TEXT = 32 /* Not worth a call, if it is ASCII. */
};

size_t gv_format_integer(char *text, int64_t integer) {
    return (size_t)(gv_digits_of_integer(text, text + GV_NUMBER_TEXT_SIZE, integer) - text);
}

size_t gv_format_float(char *text, double real) {
    if (!isfinite(real)) {
        return (size_t)(stpcpy(text, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity") - text);
    }
    bool scientific = real != 0 && (fabs(real) < LEAST_PLAIN_FLOAT || fabs(real) >= PLAIN_FLOAT_LIMIT);
    char *end = gv_digits_of_float(text, text + GV_NUMBER_TEXT_SIZE, real, scientific);
    if (scientific) {
        char *plus = memchr(text, '+', (size_t)(end - text));
        if (plus) {
            memmove(plus, plus + 1, (size_t)(--end - plus));
        }
    } else if (real == (double)(int64_t)real) {
        end = stpcpy(end, ".0");
    }
    return (size_t)(end - text);
}

size_t gv_format_decimal(char *text, gv_int128 digits, unsigned scale) {
    char room[GV_NUMBER_TEXT_SIZE];
    char *start = room + sizeof room;
    gv_uint128 rest = digits < 0 ? -(gv_uint128)digits : (gv_uint128)digits;
    for (unsigned written = 0; rest > 0 || written <= scale; written++) {
        if (written == scale && scale > 0) {
            *--start = '.';
        }
        gv_uint128 quotient = rest <= UINT64_MAX ? (uint64_t)rest / 10 : rest / 10;
        *--start = (char)('0' + (rest - quotient * 10));
        rest = quotient;
    }
    if (digits < 0) {
        *--start = '-';
    }
    size_t length = (size_t)(room + sizeof room - start);
    memcpy(text, start, length);
    return length;
}

size_t gv_format_number(char *text, const gv_value *number) {
    return number->kind == GV_INTEGER ? gv_format_integer(text, number->integer)
           : number->kind == GV_FLOAT ? gv_format_float(text, number->real)
                                      : gv_format_decimal(text, gv_decimal_digits(number), number->scale);
}

static size_t sign_length(const char *text, size_t length) {
    return length > 0 && (text[0] == '-' || text[0] == '+');
}

bool gv_parse_integer(const char *text, size_t length, int64_t *integer) {
    size_t first = sign_length(text, length);
    if (first == length) {
        return false;
    }
    uint64_t magnitude = 0;
    for (size_t i = first; i < length; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';
        if (digit > 9 || magnitude > INT64_MAX / 10) {
            return false;
        }
        magnitude = magnitude * 10 + digit;
    }
    bool negative = text[0] == '-';
    if (magnitude > (uint64_t)INT64_MAX + negative) {
        return false;
    }
    *integer = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool gv_parse_float(const char *text, size_t length, double *real) {
    if (length == 0) {
        return false;
    }
    const char *end = text + length;
    bool plus = length > 1 && text[0] == '+' && text[1] != '-';
    if (gv_digits_to_float(text + plus, end, real) != end) {
        return false;
    }
    /* Digits that come out as infinity have overflowed. */
    return !isinf(*real) || end[-1] > '9';
}

/* Reads digits and a point. Zeros after the point are kept while there is room for them. */
static bool parse_mantissa(const char *text, size_t length, gv_int128 *digits, int64_t *scale) {
    const gv_int128 full = gv_power_of_ten(GV_DECIMAL_DIGITS - 1);
    bool after_point = false;
    for (size_t i = 0; i < length; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';
        if (text[i] == '.' && !after_point) {
            after_point = true;
        } else if (digit <= 9 && *digits < full) {
            *digits = *digits * 10 + digit;
            *scale += after_point;
        } else if (digit != 0 || !after_point) {
            return false;
        }
    }
    return length > (size_t)after_point;
}

bool gv_parse_decimal(const char *text, size_t length, gv_value *decimal) {
    size_t first = sign_length(text, length);
    size_t end = first;
    while (end < length && (text[end] | 0x20) != 'e') {
        end++;
    }
    gv_int128 digits = 0;
    int64_t scale = 0;
    int64_t exponent = 0;
    if (!parse_mantissa(text + first, end - first, &digits, &scale) ||
        (end < length && !gv_parse_integer(text + end + 1, length - end - 1, &exponent)) ||
        gv_magnitude(exponent) > EXPONENT_LIMIT) {
        return false;
    }
    for (scale -= exponent; scale < 0 && digits < gv_power_of_ten(GV_DECIMAL_DIGITS - 1); scale++) {
        digits *= 10;
    }
    for (; scale > GV_DECIMAL_DIGITS && digits % 10 == 0; scale--) {
        digits /= 10;
    }
    if (scale < 0 || scale > GV_DECIMAL_DIGITS) {
        return false;
    }
    *decimal = gv_decimal(text[0] == '-' ? -digits : digits, (uint8_t)scale);
    return true;
}

bool gv_parse_number(const char *text, size_t length, gv_value *number) {
    *number = gv_integer(0);
    if (gv_parse_integer(text, length, &number->integer) || gv_parse_decimal(text, length, number)) {
        return true;
    }
    *number = gv_float(0);
    return gv_parse_float(text, length, &number->real);
}

bool gv_parse_boolean(const char *text, size_t length, bool *boolean) {
    *boolean = length == strlen("true");
    const char *word = *boolean ? "true" : "false";
    return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

bool gv_parse_uuid(const char *text, size_t length, gv_value *uuid) {
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    gv_value parsed = {.kind = GV_UUID};
    bool dashed = length == strlen(shape);
    if (!dashed && length != 2 * sizeof parsed.uuid) {
        return false;
    }
    size_t filled = 0;
    for (size_t i = 0; i < length; i++) {
        int digit = gv_hex_digit(text[i]);
        if (dashed && shape[i] == '-' ? text[i] != '-' : digit < 0) {
            return false;
        }
        if (digit >= 0) {
            parsed.uuid[filled / 2] = (uint8_t)(parsed.uuid[filled / 2] << 4 | digit);
            filled++;
        }
    }
    *uuid = parsed;
    return true;
}

bool gv_is_utf8(const char *text, size_t length) {
    size_t ascii = 0;
    while (length < SHORT_TEXT && ascii < length && (signed char)text[ascii] >= 0) {
        ascii++;
    }
    return ascii == length || gv_validate_utf8(text, length);
}

void gv_text_strip(const char **text, size_t *length) {
    while (*length > 0 && gv_is_ascii_space((*text)[*length - 1])) {
        --*length;
    }
    while (*length > 0 && gv_is_ascii_space(**text)) {
        ++*text;
        --*length;
    }
}
