/* The calendar, zones and temporal text, checked against the C library and against their own inverses. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "value/temporal/temporal.h"

#include <cmocka.h>

static gv_context context;
static gv_arena arena;

static uint64_t next_random(void) {
    static uint64_t counter;
    return gv_hash_word(++counter);
}

static gv_value parse(gv_kind kind, const char *text) {
    gv_value value;
    if (gv_temporal_parse(&context, &arena, kind, text, strlen(text), &value) != GV_OK) {
        fail_msg("%s", context.error.message);
    }
    return value;
}

static const char *text_of(gv_value value) {
    static char text[GV_TEMPORAL_TEXT_SIZE + 1];
    text[gv_format_temporal(text, &value)] = '\0';
    return text;
}

static void assert_refused(gv_kind kind, const char *text, const char *reason) {
    gv_value value;
    assert_int_equal(gv_temporal_parse(&context, &arena, kind, text, strlen(text), &value), GV_FAILED);
    assert_non_null(strstr(context.error.message, reason));
}

static void calendar_agrees_with_the_c_library(void **state) {
    (void)state;
    assert_int_equal(gv_days_from_civil(-GV_YEAR_LIMIT, 1, 1), GV_FIRST_DAY);
    assert_int_equal(gv_days_from_civil(GV_YEAR_LIMIT, 12, 31), GV_LAST_DAY);
    for (int i = 0; i < 100000; i++) {
        int64_t days = (int64_t)(next_random() % 4000000) - 2000000;
        struct tm expected;
        gmtime_r(&(time_t){days * GV_SECONDS_PER_DAY}, &expected);
        gv_civil_date date = gv_civil_from_days(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(gv_day_of_week(days) % 7, expected.tm_wday);
        assert_int_equal(gv_days_from_civil(date.year, date.month, date.day), days);
    }
}

static void zones_agree_with_the_c_library(void **state) {
    (void)state;
    static const char *const names[] = {"Europe/Stockholm", "Europe/Dublin",  "America/Santiago",
                                        "America/Nuuk",     "Asia/Jerusalem", "Australia/Lord_Howe",
                                        "Pacific/Apia",     "Asia/Kolkata"};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        gv_zone zone;
        assert_int_equal(gv_zone_find(&context, names[i], strlen(names[i]), &zone), GV_OK);
        setenv("TZ", names[i], 1);
        tzset();
        for (int j = 0; j < 20000; j++) {
            time_t instant = (time_t)(next_random() % 12000000000) - 4000000000;
            struct tm expected;
            localtime_r(&instant, &expected);
            int32_t offset = gv_zone_offset(zone, instant);
            assert_int_equal(offset, expected.tm_gmtoff);
            assert_int_equal(gv_zone_instant(zone, instant + offset, offset), instant);
        }
    }
}

static void zone_names_stay_in_their_folder(void **state) {
    (void)state;
    static const char *const names[] = {
        "../zoneinfo/UTC", "/usr/share/zoneinfo/UTC", "Europe//Paris", "Europe", "leapseconds", ""};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        gv_zone zone;
        assert_int_equal(gv_zone_find(&context, names[i], strlen(names[i]), &zone), GV_FAILED);
    }
}

static void skipped_and_repeated_hours_are_resolved(void **state) {
    (void)state;
    assert_string_equal(text_of(parse(GV_DATETIME, "2017-03-26T02:30[Europe/Stockholm]")),
                        "2017-03-26T03:30+02:00[Europe/Stockholm]");
    assert_string_equal(text_of(parse(GV_DATETIME, "2017-10-29T02:30[Europe/Stockholm]")),
                        "2017-10-29T02:30+02:00[Europe/Stockholm]");
    gv_value start = parse(GV_DATETIME, "2017-10-28T12:00[Europe/Stockholm]");
    gv_value day = parse(GV_DURATION, "P1D");
    gv_value hours = parse(GV_DURATION, "PT24H");
    gv_value sum;
    assert_int_equal(gv_temporal_add(&context, &arena, &start, &day, &sum), GV_OK);
    assert_string_equal(text_of(sum), "2017-10-29T12:00+01:00[Europe/Stockholm]");
    assert_int_equal(gv_temporal_add(&context, &arena, &start, &hours, &sum), GV_OK);
    assert_string_equal(text_of(sum), "2017-10-29T11:00+01:00[Europe/Stockholm]");
}

static void text_reads_back_as_the_same_value(void **state) {
    (void)state;
    gv_zone named;
    assert_int_equal(gv_zone_find(&context, "America/New_York", strlen("America/New_York"), &named), GV_OK);
    for (int i = 0; i < 20000; i++) {
        int64_t amount = (int64_t)next_random() >> (next_random() % 64);
        int32_t nanos = i % 3 == 0 ? 0 : (int32_t)(next_random() % GV_NANOS_PER_SECOND);
        gv_zone offset = (gv_zone)(next_random() % (2 * GV_OFFSET_LIMIT)) - GV_OFFSET_LIMIT;
        gv_duration duration = {amount, (int64_t)next_random() >> 40, (int64_t)next_random() >> (i % 64),
                                nanos};
        const gv_value values[] = {
            {.kind = GV_DATE, .days = amount % GV_LAST_DAY},
            {.kind = GV_TIME, .time = {gv_floor_remainder(amount, GV_NANOS_PER_DAY), offset}},
            {.kind = GV_LOCAL_DATETIME, .datetime = {amount / 1000, nanos}},
            {.kind = GV_DATETIME, .datetime = {amount / 1000, nanos, i % 2 ? named : offset}},
            {.kind = GV_DURATION, .duration = &duration}};
        for (size_t j = 0; j < GV_COUNT_OF(values); j++) {
            gv_value again = parse(values[j].kind, text_of(values[j]));
            assert_int_equal(gv_temporal_order(&values[j], &again), 0);
        }
        gv_arena_reset(&arena);
    }
}

static void text_that_would_lose_something_is_refused(void **state) {
    (void)state;
    assert_refused(GV_DATE, "2023-02-29", "not a valid one");
    assert_refused(GV_DATE, "2023-W53", "not a valid one");
    assert_refused(GV_DATE, "2023-01-01T10:00", "time would be lost");
    assert_refused(GV_LOCAL_DATETIME, "2023-01-01 10:00Z", "zone would be lost");
    assert_refused(GV_LOCAL_TIME, "10:00:00.1234567891", "not a valid one");
    assert_refused(GV_DATETIME, "2023-01-01T10:00+05:00[Europe/Paris]", "another offset");
    assert_refused(GV_DURATION, "P9223372036854775807Y", "too long");
    assert_refused(GV_DURATION, "1 fortnight", "as a DURATION");
}

static void durations_scale_exactly(void **state) {
    (void)state;
    assert_string_equal(text_of(parse(GV_DURATION, "1 year 2 days 03:04:05.5")), "P1Y2DT3H4M5.5S");
    gv_value day = parse(GV_DURATION, "1 day");
    gv_value second = parse(GV_DURATION, "PT1S");
    gv_value three = gv_integer(3);
    gv_value tenths = gv_float(0.3);
    gv_value result;
    assert_int_equal(gv_duration_divide(&context, &arena, day.duration, &three, &result), GV_OK);
    assert_string_equal(text_of(result), "PT8H");
    assert_int_equal(gv_duration_multiply(&context, &arena, second.duration, &tenths, &result), GV_OK);
    assert_string_equal(text_of(result), "PT0.3S");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calendar_agrees_with_the_c_library),
                                       cmocka_unit_test(zones_agree_with_the_c_library),
                                       cmocka_unit_test(zone_names_stay_in_their_folder),
                                       cmocka_unit_test(skipped_and_repeated_hours_are_resolved),
                                       cmocka_unit_test(text_reads_back_as_the_same_value),
                                       cmocka_unit_test(text_that_would_lose_something_is_refused),
                                       cmocka_unit_test(durations_scale_exactly)};
    context.memory = gv_memory_create(0);
    arena = gv_arena_make(context.memory);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gv_arena_free(&arena);
    gv_memory_release(context.memory);
    return failures;
}
