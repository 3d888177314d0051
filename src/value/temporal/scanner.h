/* A position in a short text, for the parsers of dates, durations and zone rules. */
#pragma once

#include "value/temporal/calendar.h"

typedef struct gv_scanner {
    const char *next;
    const char *end;
} gv_scanner;

static inline bool gv_scanner_done(const gv_scanner *scanner) {
    return scanner->next == scanner->end;
}

/* NUL at the end. */
static inline char gv_scanner_peek(const gv_scanner *scanner) {
    return gv_scanner_done(scanner) ? '\0' : *scanner->next;
}

static inline bool gv_scanner_accept(gv_scanner *scanner, char expected) {
    bool found = gv_scanner_peek(scanner) == expected;
    scanner->next += found;
    return found;
}

/* -1 after a minus; 1 after a plus, or with no sign. */
static inline int gv_scanner_sign(gv_scanner *scanner) {
    if (gv_scanner_accept(scanner, '-')) {
        return -1;
    }
    gv_scanner_accept(scanner, '+');
    return 1;
}

static inline size_t gv_scanner_digits_ahead(const gv_scanner *scanner) {
    const char *after = scanner->next;
    while (after != scanner->end && (unsigned)(*after - '0') <= 9) {
        after++;
    }
    return (size_t)(after - scanner->next);
}

/* Takes exactly `count` digits, from 1 to 18. */
static inline bool gv_scanner_number(gv_scanner *scanner, size_t count, int64_t *number) {
    if (count == 0 || count > 18 || count > (size_t)(scanner->end - scanner->next)) {
        return false;
    }
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned digit = (unsigned)(scanner->next[i] - '0');
        if (digit > 9) {
            return false;
        }
        sum = sum * 10 + digit;
    }
    scanner->next += count;
    *number = sum;
    return true;
}

/* Takes all the digits ahead, if there are at most `most`. */
static inline bool gv_scanner_short_number(gv_scanner *scanner, size_t most, int64_t *number) {
    size_t count = gv_scanner_digits_ahead(scanner);
    return count <= most && gv_scanner_number(scanner, count, number);
}

/* Takes a point and its digits, if they are there, as a count of 10^-`places`. Refuses finer ones. */
static inline bool gv_scanner_fraction(gv_scanner *scanner, size_t places, int64_t *fraction) {
    *fraction = 0;
    if (!gv_scanner_accept(scanner, '.') && !gv_scanner_accept(scanner, ',')) {
        return true;
    }
    size_t count = gv_scanner_digits_ahead(scanner);
    if (!gv_scanner_number(scanner, GV_MIN(count, places), fraction)) {
        return false;
    }
    for (; count > places; count--) {
        if (!gv_scanner_accept(scanner, '0')) {
            return false;
        }
    }
    for (; count < places; count++) {
        *fraction *= 10;
    }
    return true;
}
