/* Dates and timestamps in their commonest spellings, read eight bytes at a time. Like the digit readers,
 * these are quick paths: what they refuse goes to the general parser. Sixteen bytes past any text are
 * readable. */
#pragma once

#include "format/text/digits.h"
#include "value/temporal/calendar.h"

enum {
    GV_PLAIN_DATE_LENGTH = 10,    /* 2024-01-31 */
    GV_PLAIN_SECONDS_LENGTH = 19, /* 2024-01-31 12:00:00 */
    GV_NANOSECOND_DIGITS = 9
};

typedef struct gv_plain_timestamp {
    int64_t seconds;
    int64_t fraction; /* Of a second, in `places` digits. */
    size_t places;
    bool utc;
} gv_plain_timestamp;

/* Matches eight bytes against a pattern in which 0 is any digit. Each byte of `*pairs` is then the number
 * that it and the next byte spell. */
GV_INLINE bool gv_match_digits(const char *text, const char *pattern, uint64_t *pairs) {
    uint64_t marks = gv_digit_word(pattern);
    uint64_t word = gv_digit_word(text) ^ marks;
    uint64_t at_marks = (gv_word_non_digits(marks) >> 7) * UINT8_MAX;
    *pairs = word * 10 + (word >> 8);
    return !(gv_word_non_digits(word) | (word & at_marks));
}

GV_INLINE unsigned gv_pair_at(uint64_t pairs, unsigned position) {
    return (uint8_t)(pairs >> (8 * position));
}

/* From the first ten bytes. */
GV_INLINE bool gv_read_plain_date(const char *text, int64_t *days) {
    uint64_t start;
    uint64_t end;
    if (!gv_match_digits(text, "0000-00-", &start) || !gv_match_digits(text + 2, "00-00-00", &end)) {
        return false;
    }
    unsigned year = gv_pair_at(start, 0) * 100 + gv_pair_at(start, 2);
    unsigned month = gv_pair_at(start, 5);
    unsigned day = gv_pair_at(end, 6);
    if (month - 1 >= GV_MONTHS_PER_YEAR || year == 0) {
        return false;
    }
    *days = gv_days_from_recent_civil(year, month, day);
    return day - 1 < gv_month_lengths[month - 1] ||
           (month == 2 && day != 0 && day == (unsigned)gv_days_in_month(year, 2));
}

/* Of Z, +00 or +00:00; else 0. */
GV_INLINE size_t gv_utc_suffix_length(const char *end) {
    uint64_t last = gv_digit_word(end - GV_WORD_DIGITS);
    return end[-1] == 'Z'                                  ? strlen("Z")
           : last >> 40 == gv_digit_word("     +00") >> 40 ? strlen("+00")
           : last >> 16 == gv_digit_word("  +00:00") >> 16 ? strlen("+00:00")
                                                           : 0;
}

/* With up to nine places, and in UTC or with no zone. */
GV_INLINE bool gv_read_plain_timestamp(const char *text, size_t length, gv_plain_timestamp *result) {
    int64_t days;
    uint64_t clock;
    if (length < GV_PLAIN_SECONDS_LENGTH || !gv_read_plain_date(text, &days) ||
        !gv_match_digits(text + GV_PLAIN_DATE_LENGTH + 1, "00:00:00", &clock)) {
        return false;
    }
    unsigned hour = gv_pair_at(clock, 0);
    unsigned minute = gv_pair_at(clock, 3);
    unsigned second = gv_pair_at(clock, 6);
    size_t zone = gv_utc_suffix_length(text + length);
    size_t fraction = length - zone - GV_PLAIN_SECONDS_LENGTH;
    *result = (gv_plain_timestamp){.seconds = days * GV_SECONDS_PER_DAY + hour * GV_SECONDS_PER_HOUR +
                                              minute * GV_SECONDS_PER_MINUTE + second,
                                   .utc = zone > 0};
    if (fraction > 0) {
        result->places = fraction - 1;
        if (text[GV_PLAIN_SECONDS_LENGTH] != '.' || result->places > GV_NANOSECOND_DIGITS ||
            !gv_read_digits(text + GV_PLAIN_SECONDS_LENGTH + 1, result->places, &result->fraction)) {
            return false;
        }
    }
    return (text[GV_PLAIN_DATE_LENGTH] == 'T' || text[GV_PLAIN_DATE_LENGTH] == ' ') & (hour < 24) &
           (minute < GV_SECONDS_PER_MINUTE) & (second < GV_SECONDS_PER_MINUTE);
}
