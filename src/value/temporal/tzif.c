/* Reads TZif files in place. Parsing checks every count and index, so that look-ups need not. */
#include "value/temporal/tzif.h"

#include <endian.h>

#include "value/temporal/scanner.h"

enum {
    HEADER_SIZE = 44,
    COUNTS_OFFSET = 20,
    TYPE_SIZE = 6,
    DEFAULT_CHANGE_SECONDS = 2 * GV_SECONDS_PER_HOUR,
    FIRST_OF_MARCH = 60
};

/* The header's counts, in order. */
enum {
    UNIVERSAL_FLAGS,
    STANDARD_FLAGS,
    LEAP_SECONDS,
    CHANGES,
    TYPES,
    NAME_BYTES
};

static uint32_t load32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

static int64_t change_instant(const gv_tzif *history, size_t index) {
    uint64_t word;
    memcpy(&word, history->instants + index * sizeof word, sizeof word);
    return (int64_t)be64toh(word);
}

static int32_t type_offset(const gv_tzif *history, size_t type) {
    return (int32_t)load32(history->types + type * TYPE_SIZE);
}

static uint64_t header_count(const uint8_t *header, size_t which) {
    return load32(header + COUNTS_OFFSET + which * sizeof(uint32_t));
}

static uint64_t block_size(const uint8_t *header, size_t instant_size) {
    return HEADER_SIZE + header_count(header, CHANGES) * (instant_size + 1) +
           header_count(header, TYPES) * TYPE_SIZE + header_count(header, NAME_BYTES) +
           header_count(header, LEAP_SECONDS) * (instant_size + sizeof(uint32_t)) +
           header_count(header, STANDARD_FLAGS) + header_count(header, UNIVERSAL_FLAGS);
}

static bool skip_abbreviation(gv_scanner *text) {
    const char *start = text->next;
    if (gv_scanner_accept(text, '<')) {
        while (!gv_scanner_done(text) && gv_scanner_peek(text) != '>') {
            text->next++;
        }
        return gv_scanner_accept(text, '>');
    }
    while ((unsigned)((gv_scanner_peek(text) | ' ') - 'a') <= 'z' - 'a') {
        text->next++;
    }
    return text->next != start;
}

static bool read_seconds(gv_scanner *text, int64_t *seconds) {
    int sign = gv_scanner_sign(text);
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    bool valid = gv_scanner_short_number(text, 3, &hour) &&
                 (!gv_scanner_accept(text, ':') || gv_scanner_short_number(text, 2, &minute)) &&
                 (!gv_scanner_accept(text, ':') || gv_scanner_short_number(text, 2, &second));
    *seconds = sign * (hour * GV_SECONDS_PER_HOUR + minute * GV_SECONDS_PER_MINUTE + second);
    return valid;
}

/* Rules count their offsets westwards. */
static bool read_offset(gv_scanner *text, int64_t *offset) {
    bool valid = read_seconds(text, offset);
    *offset = -*offset;
    return valid;
}

static bool read_change(gv_scanner *text, gv_yearly_change *change) {
    if (!gv_scanner_accept(text, ',')) {
        return false;
    }
    if (gv_scanner_accept(text, 'M')) {
        change->form = 'M';
        if (!gv_scanner_short_number(text, 2, &change->month) || change->month < 1 ||
            change->month > GV_MONTHS_PER_YEAR || !gv_scanner_accept(text, '.') ||
            !gv_scanner_number(text, 1, &change->week) || !gv_scanner_accept(text, '.')) {
            return false;
        }
    } else if (gv_scanner_accept(text, 'J')) {
        change->form = 'J';
    }
    change->local_seconds = DEFAULT_CHANGE_SECONDS;
    return gv_scanner_short_number(text, 3, &change->day) &&
           (!gv_scanner_accept(text, '/') || read_seconds(text, &change->local_seconds));
}

/* The footer is a POSIX TZ string between newlines, such as "CET-1CEST,M3.5.0,M10.5.0/3". */
static bool read_footer(gv_scanner *text, gv_tzif *history) {
    if (!gv_scanner_accept(text, '\n')) {
        return false;
    }
    if (gv_scanner_accept(text, '\n')) {
        return true;
    }
    history->has_rule = true;
    if (!skip_abbreviation(text) || !read_offset(text, &history->standard_offset)) {
        return false;
    }
    if (gv_scanner_accept(text, '\n')) {
        return true;
    }
    history->has_summer = true;
    history->summer_offset = history->standard_offset + GV_SECONDS_PER_HOUR;
    return skip_abbreviation(text) &&
           (gv_scanner_peek(text) == ',' || read_offset(text, &history->summer_offset)) &&
           read_change(text, &history->summer_start) && read_change(text, &history->summer_end);
}

bool gv_tzif_parse(const uint8_t *bytes, size_t size, gv_tzif *history) {
    if (size < HEADER_SIZE || memcmp(bytes, "TZif", 4) != 0 || bytes[4] < '2') {
        return false;
    }
    uint64_t old_block = block_size(bytes, sizeof(uint32_t));
    if (old_block > size - HEADER_SIZE) {
        return false;
    }
    const uint8_t *header = bytes + old_block;
    uint64_t block = block_size(header, sizeof(uint64_t));
    uint64_t type_count = header_count(header, TYPES);
    if (block > size - old_block || type_count == 0) {
        return false;
    }
    *history = (gv_tzif){.change_count = (uint32_t)header_count(header, CHANGES)};
    history->instants = header + HEADER_SIZE;
    history->type_indexes = history->instants + history->change_count * sizeof(uint64_t);
    history->types = history->type_indexes + history->change_count;
    for (uint32_t i = 0; i < history->change_count; i++) {
        if (history->type_indexes[i] >= type_count) {
            return false;
        }
    }
    gv_scanner footer = {(const char *)header + block, (const char *)bytes + size};
    return read_footer(&footer, history);
}

static int64_t change_day(const gv_yearly_change *change, int64_t year) {
    if (change->form == 'M') {
        int64_t first = gv_days_from_civil(year, (int)change->month, 1);
        int64_t day = gv_floor_remainder(change->day - gv_day_of_week(first), GV_DAYS_PER_WEEK) +
                      (change->week - 1) * GV_DAYS_PER_WEEK;
        return first + (day < gv_days_in_month(year, (int)change->month) ? day : day - GV_DAYS_PER_WEEK);
    }
    if (change->form == 'J' && change->day >= FIRST_OF_MARCH) {
        return gv_days_from_civil(year, 3, 1) + change->day - FIRST_OF_MARCH;
    }
    return gv_days_from_civil(year, 1, 1) + change->day - (change->form == 'J');
}

static int32_t rule_offset(const gv_tzif *history, int64_t utc_seconds) {
    if (!history->has_summer) {
        return (int32_t)history->standard_offset;
    }
    int64_t day = gv_floor_divide(utc_seconds + history->standard_offset, GV_SECONDS_PER_DAY);
    int64_t year = gv_civil_from_days(day).year;
    int64_t start = change_day(&history->summer_start, year) * GV_SECONDS_PER_DAY +
                    history->summer_start.local_seconds - history->standard_offset;
    int64_t end = change_day(&history->summer_end, year) * GV_SECONDS_PER_DAY +
                  history->summer_end.local_seconds - history->summer_offset;
    bool summer =
        start < end ? utc_seconds >= start && utc_seconds < end : utc_seconds >= start || utc_seconds < end;
    return (int32_t)(summer ? history->summer_offset : history->standard_offset);
}

int32_t gv_tzif_offset(const gv_tzif *history, int64_t utc_seconds) {
    size_t passed = 0;
    size_t limit = history->change_count;
    while (passed < limit) {
        size_t middle = (passed + limit) / 2;
        if (change_instant(history, middle) <= utc_seconds) {
            passed = middle + 1;
        } else {
            limit = middle;
        }
    }
    if (passed == history->change_count && history->has_rule) {
        return rule_offset(history, utc_seconds);
    }
    return type_offset(history, passed == 0 ? 0 : history->type_indexes[passed - 1]);
}
