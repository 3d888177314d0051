/* Guessing a column's type from its text. A type is chosen only if it holds every value exactly, so 00815,
 * +4930123, twenty-digit ids and 01/02/2024 all stay text. */
#pragma once

#include "format/text/digits.h"
#include "value/type.h"

/* The union of what each value looked like. */
typedef uint32_t gv_guess;

enum {
    GV_GUESS_NOTHING = 1 << 0, /* Only nulls so far. */
    GV_GUESS_TEXT = 1 << 1,
    GV_GUESS_BOOLEAN = 1 << 2,
    GV_GUESS_INTEGER = 1 << 3,
    GV_GUESS_WIDE_INTEGER = 1 << 4, /* A double would round it. */
    GV_GUESS_FLOAT = 1 << 5,
    GV_GUESS_NOT_FINITE = 1 << 6, /* "NaN" or "Infinity": a float only among other numbers. */
    GV_GUESS_DATE = 1 << 7,
    GV_GUESS_LOCAL_TIME = 1 << 8,
    GV_GUESS_TIME = 1 << 9,
    GV_GUESS_LOCAL_DATETIME = 1 << 10,
    GV_GUESS_UTC_DATETIME = 1 << 11,
    GV_GUESS_ZONED_DATETIME = 1 << 12,
    GV_GUESS_NANOSECONDS = 1 << 13,
    GV_GUESS_FAR_YEAR = 1 << 14 /* Out of reach of 64 bits of nanoseconds. */
};

/* The text is not empty, and sixteen bytes past it are readable. */
gv_guess gv_guess_text(const char *text, size_t length);
const gv_type *gv_guess_type(gv_guess guess);

static inline bool gv_is_wide_integer(int64_t integer) {
    const int64_t exact_limit = INT64_C(1) << 53;
    return integer < -exact_limit || integer > exact_limit;
}

/* The commonest case, without a call. */
GV_INLINE bool gv_is_short_integer(const char *text, size_t length) {
    int64_t number;
    return length <= GV_SAFE_DIGITS &&
           gv_read_digits(text, length, &number) & ((text[0] != '0') | (length == 1));
}

/* Exactly "true" or "false", in any case. */
bool gv_read_boolean(const char *text, size_t length, bool *boolean);
