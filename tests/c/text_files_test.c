/* The CSV and JSON readers and writers below the query engine: every instruction set gives the same rows, the
 * quick parsers agree with the general ones, and a refused allocation leaks nothing and leaves nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpu.h"
#include "format/csv/lanes.h"
#include "format/sink.h"
#include "format/text/dates.h"
#include "temporary_folder.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

#include <cmocka.h>

static gv_context context;

static size_t random_below(size_t limit) {
    static uint64_t counter;
    return (gv_hash_word(++counter) >> 20) % limit;
}

static void write_file(const char *path, const char *text, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, size, file), size);
    fclose(file);
}

static gv_status scan_all(gv_source *source, gv_request request, gv_emit emit, void *state) {
    uint32_t columns[4096];
    assert_true(source->schema.count <= GV_COUNT_OF(columns));
    for (uint32_t i = 0; i < source->schema.count; i++) {
        columns[request.column_count++] = i;
    }
    request.columns = columns;
    GV_TRY(source->class->start(source, &context, &request));
    for (size_t part = 0; part < source->part_count; part++) {
        GV_TRY(source->class->read(source, &context, part, emit, state));
    }
    return GV_OK;
}

static gv_status print_rows(gv_context *unused, void *state, const gv_batch *batch) {
    (void)unused;
    for (uint32_t row = 0; row < batch->count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            gv_value value = gv_vector_get(&batch->columns[i], row);
            gv_value_format_literal(state, &value);
            gv_buffer_append_byte(state, i + 1 < batch->column_count ? ' ' : '\n');
        }
    }
    return GV_OK;
}

static gv_status print_reject(gv_context *failed, void *state, const char *row_text, size_t length) {
    gv_buffer_printf(state, "%s: ", failed->error.message);
    gv_buffer_append(state, row_text, length);
    return GV_OK;
}

/* The rows and rejects of a file, or its error. */
static gv_buffer describe(const char *path, gv_options *options) {
    gv_buffer text = gv_buffer_make(context.memory);
    gv_source *source = NULL;
    if (gv_source_open(&context, NULL, &path, 1, options, NULL, &source) == GV_OK) {
        assert_int_equal(
            scan_all(source, (gv_request){.reject = print_reject, .reject_state = &text}, print_rows, &text),
            GV_OK);
    } else {
        gv_buffer_append_text(&text, context.error.message);
    }
    gv_source_close(source);
    /* A guessed type holds every value. */
    if (strstr(gv_buffer_text(&text), "cannot convert")) {
        fail_msg("%s", text.data);
    }
    return text;
}

static void write_random_file(const char *path, const char *const *pieces, size_t piece_count) {
    gv_buffer text = gv_buffer_make(context.memory);
    size_t variety = 4 + random_below(piece_count - 3);
    for (size_t count = random_below(random_below(10) ? 60 : 1500); count > 0; count--) {
        gv_buffer_append_text(&text, pieces[random_below(variety)]);
    }
    write_file(path, gv_buffer_text(&text), text.size);
    gv_buffer_free(&text);
}

static void any_text_reads_alike_on_every_instruction_set(void **state) {
    (void)state;
    static const char *const pieces[] = {",",         "\n", "12", ",7",   "-",  ".5", "e",    "\"",
                                         "\r\n",      " ",  "0",  "true", "\r", "é",  "\"\"", "2024-02-29",
                                         " 10:00:00", "Z",  "#",  "\\",   ";",  "\t", "\xff"};
    static const char *const names[] = {"null_padding", "trim", "header", "skip_empty_rows", "auto_detect"};
    gv_simd best = gv_simd_level();
    for (int round = 0; round < 1500; round++) {
        write_random_file("any.csv", pieces, GV_COUNT_OF(pieces));
        const char *value = random_below(2) ? "true" : "false";
        gv_options options = {.items = &(gv_option){names[random_below(GV_COUNT_OF(names))], &value, 1},
                              .count = 1};
        gv_buffer expected = describe("any.csv", &options);
        for (gv_simd level = GV_SIMD_NONE; level < best; level++) {
            gv_simd_limit(level);
            gv_buffer found = describe("any.csv", &options);
            gv_simd_limit(best);
            assert_int_equal(found.size, expected.size);
            assert_memory_equal(gv_buffer_text(&found), gv_buffer_text(&expected), found.size);
            gv_buffer_free(&found);
        }
        gv_buffer_free(&expected);
    }
}

static void any_json_is_read_or_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {"{\"a\":1}\n", "{\"b\":[1,2.5]}",
                                         "\n",          ",",
                                         "[",           "]",
                                         "{",           "}",
                                         "\"a\":",      "1",
                                         "\"",          "null",
                                         "-",           "\\",
                                         " ",           "e9",
                                         "\r",          "99999999999999999999",
                                         "\xff"};
    for (int round = 0; round < 3000; round++) {
        const char *path = round % 2 ? "any.json" : "any.jsonl";
        write_random_file(path, pieces, GV_COUNT_OF(pieces));
        gv_buffer text = describe(path, NULL);
        gv_buffer_free(&text);
    }
}

static void check_quick_numbers(gv_csv_field field) {
    int64_t integer = 0;
    int64_t expected_integer = 0;
    double real = 0;
    double expected_real = 0;
    bool is_integer = gv_parse_integer(field.text, field.length, &expected_integer);
    bool is_float = gv_parse_float(field.text, field.length, &expected_real);
    if (gv_csv_read_integer(field, &integer) || gv_read_plain_integer(field.text, field.length, &integer)) {
        assert_true(is_integer && integer == expected_integer);
    }
    if (gv_csv_read_float(field, &real) || gv_read_plain_float(field.text, field.length, &real)) {
        assert_true(is_float);
        assert_memory_equal(&real, &expected_real, sizeof real);
    }
    gv_string view = gv_csv_field_view(field);
    gv_string expected_view = gv_string_view(field.text, field.length);
    assert_memory_equal(&view, &expected_view, sizeof view);
}

static void quick_parsers_agree_with_the_general_ones(void **state) {
    (void)state;
    static const char bytes[] = "01234567890123456789012345678901234567890123456789..-+:/ TZ\xb0";
    static const char *const timestamps[] = {"2024-02-29 23:59:59", "1900-02-28T00:00:00.123456789Z",
                                             "0001-12-31 12:30:00.5+00:00"};
    char buffer[3 * GV_PADDING];
    char *text = buffer + GV_PADDING;
    for (int round = 0; round < 200000; round++) {
        for (size_t i = 0; i < sizeof buffer; i++) {
            buffer[i] =
                i >= GV_PADDING - 2 && i < GV_PADDING + 24 ? bytes[random_below(sizeof bytes - 1)] : '7';
        }
        check_quick_numbers((gv_csv_field){text, 1 + random_below(20)});

        size_t length = strlen(timestamps[round % 3]);
        memcpy(text, timestamps[round % 3], length);
        text[random_below(length)] = bytes[random_below(sizeof bytes - 1)];
        text[random_below(length)] = bytes[random_below(sizeof bytes - 1)];
        gv_plain_timestamp quick;
        gv_value expected;
        if (gv_read_plain_timestamp(text, length, &quick)) {
            assert_true(gv_temporal_recognize(text, length, &expected));
            assert_int_equal(expected.kind, quick.utc ? GV_DATETIME : GV_LOCAL_DATETIME);
            assert_int_equal(quick.seconds, expected.datetime.seconds);
            assert_int_equal(quick.fraction * gv_powers_of_ten[9 - quick.places], expected.datetime.nanos);
        }
    }
}

static gv_status pass_on(gv_context *own, void *state, const gv_batch *batch) {
    gv_sink *sink = state;
    return sink->class->write(sink, own, 0, batch);
}

static gv_status convert(const char *from, const char *to, gv_options *options) {
    gv_status status = GV_OK;
    gv_source *source = NULL;
    gv_sink *sink = NULL;
    GV_TRY_DONE(gv_source_open(&context, NULL, &from, 1, NULL, NULL, &source));
    GV_TRY_DONE(gv_sink_open(&context, NULL, to, options, &source->schema, &sink));
    GV_TRY_DONE(scan_all(source, (gv_request){0}, pass_on, sink));
    GV_TRY_DONE(sink->class->end_part(sink, &context, 0));
    status = sink->class->finish(sink, &context);
done:
    gv_sink_close(sink);
    gv_source_close(source);
    return status;
}

static void sweep(const char *from, const char *to, gv_options *options) {
    size_t used = gv_memory_used(context.memory);
    for (int64_t successes = 0;; successes++) {
        gv_memory_fail_after(context.memory, successes);
        gv_status status = convert(from, to, options);
        gv_memory_fail_after(context.memory, -1);
        assert_int_equal(gv_memory_used(context.memory), used);
        if (status == GV_OK) {
            return;
        }
        assert_int_equal(status, GV_NO_MEMORY);
        assert_int_equal(access(to, F_OK), -1);
    }
}

static void refused_allocations_leave_nothing(void **state) {
    (void)state;
    static const char rows[] = "name,day\n\"a \"\"long\"\" enough name\",1\n,1\nb,2\n";
    gv_option items[] = {{"partition_by", (const char *[]){"day"}, 1},
                         {"format", (const char *[]){"csv"}, 1}};
    write_file("rows.csv", rows, strlen(rows));
    sweep("rows.csv", "rows.json.gz", NULL);
    sweep("rows.json.gz", "folder", &(gv_options){.items = items, .count = GV_COUNT_OF(items)});
    sweep("folder", "rows.tsv", NULL);
    gv_buffer text = describe("rows.tsv", NULL);
    assert_string_equal(gv_buffer_text(&text), "'a \"long\" enough name' 1\nnull 1\n'b' 2\n");
    gv_buffer_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_text_reads_alike_on_every_instruction_set),
                                       cmocka_unit_test(any_json_is_read_or_refused),
                                       cmocka_unit_test(quick_parsers_agree_with_the_general_ones),
                                       cmocka_unit_test(refused_allocations_leave_nothing)};
    context.memory = gv_memory_create(0);
    int failures = cmocka_run_group_tests(tests, enter_temporary_folder, leave_temporary_folder);
    gv_memory_release(context.memory);
    return failures;
}
