/* Guessing a column's type from its text. A type is chosen only if it holds every value exactly, so 00815,
 * +4930123 and twenty-digit ids stay text. So does a column of local spellings that could be read in two
 * ways. */
#pragma once

#include "format/text/digits.h"
#include "value/type.h"

enum {
    /* Programs print doubles with up to this many digits. */
    GV_PRINTED_DIGITS = 17,
    /* A long number with so few places is more likely an exact amount than a printed double. */
    GV_AMOUNT_PLACES = 6
};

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
    GV_GUESS_FAR_YEAR = 1 << 14, /* Out of reach of 64 bits of nanoseconds. */

    /* Evidence on spelling: see format/text/spelling.h. */
    GV_GUESS_LOCAL = 1 << 15,      /* Not in the standard spelling. */
    GV_GUESS_FIRST_WAY = 1 << 16,  /* Reads only with a decimal point, or with the month first. */
    GV_GUESS_SECOND_WAY = 1 << 17, /* Only with a decimal comma, or with the day first. */
    GV_GUESS_EITHER_WAY = 1 << 18, /* In both, with different results. */
    GV_GUESS_SURE = 1 << 19,       /* No identifier, version or list looks like it. */
    GV_GUESS_LIKELY = 1 << 20,     /* As 12,5 is: sure, if the file's separator suggests decimal commas. */
    GV_GUESS_DECLARED = 1 << 21,   /* The column's type is given, and only its spelling is sought. */

    GV_GUESS_NUMBER = GV_GUESS_INTEGER | GV_GUESS_WIDE_INTEGER | GV_GUESS_FLOAT,
    GV_GUESS_CALENDAR =
        GV_GUESS_DATE | GV_GUESS_LOCAL_DATETIME | GV_GUESS_UTC_DATETIME | GV_GUESS_ZONED_DATETIME,
    GV_GUESS_BOTH_WAYS = GV_GUESS_FIRST_WAY | GV_GUESS_SECOND_WAY,
    GV_GUESS_ANY_WAY = GV_GUESS_BOTH_WAYS | GV_GUESS_EITHER_WAY,
    GV_GUESS_SPELLING = GV_GUESS_LOCAL | GV_GUESS_ANY_WAY | GV_GUESS_SURE | GV_GUESS_LIKELY
};

/* The text is not empty, and sixteen bytes past it are readable. */
gv_guess gv_guess_text(const char *text, size_t length);
const gv_type *gv_guess_type(gv_guess guess);
/* The mark of the values that keep a column from being read as numbers or dates; 0 if there are none. */
gv_guess gv_guess_obstacle(gv_guess column);

/* The one way in which a column can be read, or 0. */
static inline gv_guess gv_guess_way(gv_guess column) {
    return (column & GV_GUESS_BOTH_WAYS) == GV_GUESS_BOTH_WAYS ? 0 : column & GV_GUESS_BOTH_WAYS;
}

/* Whether a plain number, such as 1.234, would also be one if its point set off thousands. */
GV_INLINE bool gv_point_may_group(const char *text, size_t length) {
    size_t negative = text[0] == '-';
    return length - negative - strlen("1.234") <= 2 && text[length - strlen(".234")] == '.' &&
           text[negative] != '0';
}

static inline bool gv_is_wide_integer(int64_t integer) {
    const int64_t exact_limit = INT64_C(1) << 53;
    return integer < -exact_limit || integer > exact_limit;
}

/* Exactly "true" or "false", in any case. */
bool gv_read_boolean(const char *text, size_t length, bool *boolean);
