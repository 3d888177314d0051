/* ISO 8601 dates, times and zones, in their basic and extended forms. A date that does not exist, or a
 * fraction finer than a nanosecond, is refused. */
#include "value/temporal/duration.h"
#include "value/temporal/moment.h"
#include "value/temporal/scanner.h"

enum {
    YEAR_DIGITS = 4,
    LONG_YEAR_DIGITS = 9,
    ORDINAL_DIGITS = 3,
    FRACTION_DIGITS = 9,
    HOURS_PER_DAY = 24,
    DATE_LENGTH = 10,
    TIME_LENGTH = 8
};

typedef struct reading {
    gv_scanner text;
    gv_moment moment;
    gv_scanner zone_name; /* Its `next` is NULL if there is none. */
} reading;

static bool calendar_date(int64_t year, int64_t month, int64_t day, int64_t *days) {
    if (month < 1 || month > GV_MONTHS_PER_YEAR || day < 1 || day > gv_days_in_month(year, (int)month)) {
        return false;
    }
    *days = gv_days_from_civil(year, (int)month, (int)day);
    return true;
}

/* The number after a week or a quarter; 1 if there is none. */
static bool read_day_within(gv_scanner *text, bool extended, size_t most_digits, int64_t *day) {
    *day = 1;
    bool present = extended ? gv_scanner_accept(text, '-') : gv_scanner_digits_ahead(text) > 0;
    return !present || (gv_scanner_short_number(text, most_digits, day) && *day >= 1);
}

static bool read_week_date(gv_scanner *text, int64_t year, bool extended, int64_t *days) {
    int64_t week = 0;
    int64_t day = 0;
    if (!gv_scanner_number(text, 2, &week) || !read_day_within(text, extended, 1, &day)) {
        return false;
    }
    *days = gv_week_year_start(year) + (week - 1) * GV_DAYS_PER_WEEK + day - 1;
    return day <= GV_DAYS_PER_WEEK && gv_week_year(*days) == year;
}

static bool read_quarter_date(gv_scanner *text, int64_t year, bool extended, int64_t *days) {
    int64_t quarter = 0;
    int64_t day = 0;
    int64_t first = 0;
    if (!gv_scanner_number(text, 1, &quarter) || !read_day_within(text, extended, 2, &day) ||
        !calendar_date(year, (quarter - 1) * GV_MONTHS_PER_QUARTER + 1, 1, &first)) {
        return false;
    }
    *days = first + day - 1;
    return *days < gv_add_months(first, GV_MONTHS_PER_QUARTER);
}

static bool read_date(gv_scanner *text, int64_t *days) {
    const char *start = text->next;
    int sign = gv_scanner_sign(text);
    int64_t year = 0;
    if (text->next == start ? !gv_scanner_number(text, YEAR_DIGITS, &year)
                            : !gv_scanner_short_number(text, LONG_YEAR_DIGITS, &year)) {
        return false;
    }
    year *= sign;
    bool extended = gv_scanner_accept(text, '-');
    if (gv_scanner_accept(text, 'W')) {
        return read_week_date(text, year, extended, days);
    }
    if (gv_scanner_accept(text, 'Q')) {
        return read_quarter_date(text, year, extended, days);
    }
    size_t digits = gv_scanner_digits_ahead(text);
    int64_t month = 1;
    int64_t day = 1;
    if (digits == ORDINAL_DIGITS && gv_scanner_number(text, digits, &day)) {
        *days = gv_days_from_civil(year, 1, 1) + day - 1;
        return gv_civil_from_days(*days).year == year;
    }
    bool valid = extended ? gv_scanner_short_number(text, 2, &month) && read_day_within(text, true, 2, &day)
                          : digits == 0 || (gv_scanner_number(text, 2, &month) &&
                                            (digits == 2 || gv_scanner_number(text, 2, &day)));
    return valid && calendar_date(year, month, day, days);
}

/* hh, hhmm or hhmmss, with colons or without. Says how many of the three were there. */
static int read_clock(gv_scanner *text, int64_t *seconds) {
    int64_t parts[3] = {0};
    if (!gv_scanner_number(text, 2, &parts[0]) && !gv_scanner_number(text, 1, &parts[0])) {
        return 0;
    }
    bool extended = gv_scanner_peek(text) == ':';
    int count = 1;
    for (; count < 3 && (extended ? gv_scanner_accept(text, ':') : gv_scanner_digits_ahead(text) > 0);
         count++) {
        if (!gv_scanner_number(text, 2, &parts[count]) || parts[count] >= GV_SECONDS_PER_MINUTE) {
            return 0;
        }
    }
    *seconds = parts[0] * GV_SECONDS_PER_HOUR + parts[1] * GV_SECONDS_PER_MINUTE + parts[2];
    return parts[0] < HOURS_PER_DAY ? count : 0;
}

static bool read_offset(gv_scanner *text, int32_t *offset) {
    *offset = 0;
    if (gv_scanner_accept(text, 'Z') || gv_scanner_accept(text, 'z')) {
        return true;
    }
    const char *start = text->next;
    int sign = gv_scanner_sign(text);
    int64_t seconds = 0;
    if (text->next == start || read_clock(text, &seconds) == 0 || seconds > GV_OFFSET_LIMIT) {
        return false;
    }
    *offset = (int32_t)(sign * seconds);
    return true;
}

static bool read_zone(reading *read) {
    gv_scanner *text = &read->text;
    read->moment.has_zone = true;
    gv_scanner_accept(text, ' ');
    if (text->end - text->next == 3 && memcmp(text->next, "UTC", 3) == 0) {
        text->next = text->end;
        return true;
    }
    if (gv_scanner_peek(text) != '[') {
        if (!read_offset(text, &read->moment.offset)) {
            return false;
        }
        read->moment.zone = read->moment.offset;
    }
    if (gv_scanner_accept(text, '[')) {
        read->zone_name = (gv_scanner){text->next, text->end - 1};
        text->next = text->end;
        return text->end[-1] == ']';
    }
    return true;
}

static bool read_time(reading *read) {
    int64_t seconds = 0;
    int64_t fraction = 0;
    int parts = read_clock(&read->text, &seconds);
    if (parts == 0 || (parts == 3 && !gv_scanner_fraction(&read->text, FRACTION_DIGITS, &fraction))) {
        return false;
    }
    read->moment.has_time = true;
    read->moment.nanos = seconds * GV_NANOS_PER_SECOND + fraction;
    return gv_scanner_done(&read->text) || (read_zone(read) && gv_scanner_done(&read->text));
}

static bool read_moment(const char *text, size_t length, bool has_date, reading *read) {
    *read =
        (reading){.text = {text, text + length}, .moment = {.has_date = has_date, .offset = GV_NO_OFFSET}};
    if (!has_date) {
        gv_scanner_accept(&read->text, 'T');
        return read_time(read) && !read->zone_name.next;
    }
    if (!read_date(&read->text, &read->moment.days) || read->moment.days > GV_LAST_DAY) {
        return false;
    }
    return gv_scanner_done(&read->text) ||
           ((gv_scanner_accept(&read->text, 'T') || gv_scanner_accept(&read->text, ' ')) && read_time(read));
}

static size_t zone_name_length(const reading *read) {
    return (size_t)(read->zone_name.end - read->zone_name.next);
}

static bool offset_suits_zone(const gv_moment *moment) {
    return moment->offset == GV_NO_OFFSET ||
           gv_zone_offset(moment->zone, gv_moment_local_seconds(moment) - moment->offset) == moment->offset;
}

static const char *example_of(gv_kind kind) {
    static const char *const examples[] = {[GV_DATE] = "2015-07-21",
                                           [GV_LOCAL_TIME] = "21:40:32.142",
                                           [GV_TIME] = "21:40:32.142+01:00",
                                           [GV_LOCAL_DATETIME] = "2015-07-21T21:40:32.142",
                                           [GV_DATETIME] = "2015-07-21T21:40:32.142+01:00"};
    return examples[kind];
}

gv_status gv_temporal_parse(gv_context *context, gv_arena *arena, gv_kind kind, const char *text,
                            size_t length, gv_value *result) {
    if (kind == GV_DURATION) {
        return gv_duration_parse(context, arena, text, length, result);
    }
    reading read;
    const char *reason = NULL;
    if (!read_moment(text, length, gv_kind_has_date(kind), &read)) {
        reason = "it is not a valid one in ISO 8601";
    } else if (read.moment.has_time && !gv_kind_has_time(kind)) {
        reason = "its time would be lost";
    } else if (read.moment.has_zone && !gv_kind_has_zone(kind)) {
        reason = "its zone would be lost";
    } else if (read.zone_name.next) {
        GV_TRY(gv_zone_find(context, read.zone_name.next, zone_name_length(&read), &read.moment.zone));
        reason = offset_suits_zone(&read.moment) ? NULL : "the zone has another offset at that time";
    }
    if (reason) {
        return gv_temporal_fail(context, "Cannot read '%.*s' as a %s: %s. Write it like '%s'",
                                gv_quoted_length(text, length), text, gv_kind_name(kind), reason,
                                example_of(kind));
    }
    return gv_moment_finish(context, &read.moment, kind, result);
}

bool gv_temporal_recognize(const char *text, size_t length, gv_value *result) {
    bool has_date = length >= DATE_LENGTH && text[4] == '-' && text[7] == '-' && text[0] >= '0' &&
                    text[5] <= '9' && text[9] >= '0' &&
                    (length == DATE_LENGTH || (length > DATE_LENGTH + 3 && text[DATE_LENGTH + 3] == ':'));
    if (!has_date && (length < TIME_LENGTH || text[2] != ':' || text[5] != ':')) {
        return false;
    }
    reading read;
    if (!read_moment(text, length, has_date, &read)) {
        return false;
    }
    if (read.zone_name.next &&
        (gv_zone_look_up(read.zone_name.next, zone_name_length(&read), &read.moment.zone) != GV_OK ||
         !offset_suits_zone(&read.moment))) {
        return false;
    }
    gv_kind timed = read.moment.has_zone ? (has_date ? GV_DATETIME : GV_TIME)
                                         : (has_date ? GV_LOCAL_DATETIME : GV_LOCAL_TIME);
    *result = gv_moment_value(&read.moment, read.moment.has_time ? timed : GV_DATE);
    return true;
}

gv_status gv_zone_parse(gv_context *context, const char *text, size_t length, gv_zone *zone) {
    gv_scanner offset = {text, text + length};
    if (read_offset(&offset, zone) && gv_scanner_done(&offset)) {
        return GV_OK;
    }
    return gv_zone_find(context, text, length, zone);
}
