/* The public interface, as a C program uses it, and with every allocation refused in turn. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "api/database.h"
#include "gravel.h"

#include <cmocka.h>

typedef struct session {
    gravel_database *database;
    gravel_connection *connection;
} session;

static void check(gravel_error *error) {
    if (error) {
        fail_msg("%s: %s", error->kind, error->message);
    }
}

static void check_fails(gravel_error *error, const char *detail) {
    assert_string_equal(error ? error->detail : "no error", detail);
    gravel_error_free(error);
}

static session open_session(void) {
    session opened;
    check(gravel_database_open(NULL, &(gravel_database_options){.threads = 2}, &opened.database));
    check(gravel_connection_open(opened.database, &opened.connection));
    return opened;
}

static void close_session(session closed) {
    gravel_database_free(closed.database);
    gravel_connection_free(closed.connection);
}

static gravel_error *execute_with(session open, const char *query, gravel_value value,
                                  gravel_result **result) {
    gravel_parameter parameter = {"x", value};
    return gravel_execute(open.connection, query, &(gravel_execute_options){&parameter, 1}, result);
}

static void results_are_read_by_value_row_and_column_after_the_close(void **state) {
    (void)state;
    session open = open_session();
    gravel_result *result;
    check(execute_with(open, "UNWIND range(0, $x) AS i RETURN i, {half: i / 2.0} AS map",
                       gravel_integer(4999), &result));
    close_session(open);

    assert_int_equal(gravel_result_row_count(result), 5000);
    assert_string_equal(gravel_result_column_name(result, 1), "map");
    gravel_value values[16];
    assert_true(gravel_result_row(result, 4001, values));
    assert_true(gravel_value_float(gravel_value_item(&values[1], 0)) == 2000.5);
    assert_false(gravel_result_row(result, 5000, values));
    assert_int_equal(gravel_result_column(result, 0, 2040, 16, values), 16);
    assert_int_equal(gravel_value_integer(&values[15]), 2055);
    assert_int_equal(gravel_result_column(result, 0, 4990, 16, values), 10);
    values[0] = gravel_result_value(result, 0, 2);
    assert_int_equal(gravel_value_kind(&values[0]), GRAVEL_NULL);

    struct ArrowArrayStream stream;
    struct ArrowArray array;
    check(gravel_result_to_arrow(result, &stream));
    gravel_result_free(result);
    assert_int_equal(stream.get_next(&stream, &array), 0);
    stream.release(&stream);
    assert_int_equal(((const int64_t *)array.children[0]->buffers[1])[123], 123);
    array.release(&array);
}

static void values_that_break_the_rules_are_refused(void **state) {
    (void)state;
    session open = open_session();
    check_fails(execute_with(open, "RETURN $x", gravel_string("\xFF", 1), NULL), "InvalidUtf8");
    gravel_map_entry entries[] = {gravel_entry("a", 1, gravel_null()), gravel_entry("a", 1, gravel_null())};
    check_fails(execute_with(open, "RETURN $x", gravel_map(entries, 2), NULL), "DuplicateKey");
    gravel_value endless = gravel_list(&endless, 1);
    check_fails(execute_with(open, "RETURN $x", endless, NULL), "TooDeep");
    check_fails(execute_with(open, "RETURN $x", gravel_list(&endless, SIZE_MAX), NULL), "TooLong");
    gravel_arena *arena = gravel_arena_create(open.database);
    check_fails(gravel_value_from_temporal(arena, GRAVEL_DATE, &(gravel_temporal){2023, 2, 29}, &endless),
                "InvalidValue");
    close_session(open);
    gravel_arena_free(arena);
}

static void a_stream_feeds_a_copy_and_can_be_dropped_unread(void **state) {
    (void)state;
    session open = open_session();
    const char *query = "UNWIND range(1, 200000) AS id RETURN id";
    gravel_stream *stream;
    check(gravel_stream_open(open.connection, query, NULL, &stream));
    gravel_stream_free(stream);

    struct ArrowArrayStream rows;
    gravel_result *result;
    check(gravel_stream_open(open.connection, query, NULL, &stream));
    gravel_stream_to_arrow(stream, &rows);
    gravel_parameter parameter = {.name = "rows", .stream = &rows};
    check(gravel_execute(open.connection, "COPY T FROM $rows", &(gravel_execute_options){&parameter, 1},
                         &result));
    gravel_value inserted = gravel_result_value(result, 0, 0);
    assert_int_equal(gravel_value_integer(&inserted), 200000);
    assert_null(rows.release);
    gravel_result_free(result);
    close_session(open);
}

static gravel_error *repeat_twice(void *state, const gravel_value *arguments, size_t count,
                                  gravel_rows *rows) {
    (void)state;
    for (int i = 0; i < 2 && gravel_rows_add(rows, arguments, count); i++) {
    }
    return NULL;
}

static void count_release(void *state) {
    ++*(int *)state;
}

static void an_extension_is_released_once(void **state) {
    (void)state;
    session open = open_session();
    int releases = 0;
    gravel_procedure procedure = {"twice(", repeat_twice, count_release, &releases};
    check_fails(gravel_register_procedure(open.database, &procedure), "InvalidSignature");
    procedure.signature = "twice(x :: ANY) :: (y :: ANY)";
    check(gravel_register_procedure(open.database, &procedure));
    assert_int_equal(releases, 1);
    check(gravel_database_close(open.database));
    check_fails(gravel_register_procedure(open.database, &procedure), "DatabaseClosed");
    close_session(open);
    assert_int_equal(releases, 3);
}

static gravel_error *drain(session open, const char *query, int64_t *rows) {
    gravel_parameter parameter = {"x", gravel_string("a parameter of some length", 26)};
    gravel_stream *stream = NULL;
    gravel_error *error =
        gravel_stream_open(open.connection, query, &(gravel_execute_options){&parameter, 1}, &stream);
    struct ArrowArray array;
    *rows = 0;
    while (!error && !(error = gravel_stream_next(stream, &array)) && array.release) {
        *rows += array.length;
        array.release(&array);
    }
    gravel_stream_free(stream);
    return error;
}

static void any_allocation_may_be_refused(void **state) {
    (void)state;
    static const struct {
        const char *query;
        int64_t rows;
    } cases[] = {
        {"UNWIND [1, 'a', $x] AS v CALL twice(v) YIELD y RETURN y", 6},
        {"UNWIND range(1, 3) AS i CREATE p = (:A {i: i})-[:T {x: $x}]->() RETURN p", 3},
        {"COPY B FROM (UNWIND range(1, 3) AS id RETURN id, $x AS text)", 1},
        {"SHOW PROCEDURES YIELD name WHERE name = 'twice'", 1},
    };
    gravel_procedure procedure = {"twice(x :: ANY) :: (y :: ANY)", repeat_twice};
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        /* Some refusals only cost a cache, so one success is not yet the end. */
        for (int64_t successes = 0, passes = 0; passes < 20; successes++) {
            session open = open_session();
            check(gravel_register_procedure(open.database, &procedure));
            gv_memory_fail_after(open.database->memory, successes);
            int64_t rows;
            gravel_error *error = drain(open, cases[i].query, &rows);
            passes = error ? 0 : passes + 1;
            if (error) {
                check_fails(error, "OutOfMemory");
            } else {
                assert_int_equal(rows, cases[i].rows);
            }
            gv_memory_fail_after(open.database->memory, -1);
            check(gravel_check(open.connection, NULL));
            close_session(open);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_read_by_value_row_and_column_after_the_close),
        cmocka_unit_test(values_that_break_the_rules_are_refused),
        cmocka_unit_test(a_stream_feeds_a_copy_and_can_be_dropped_unread),
        cmocka_unit_test(an_extension_is_released_once),
        cmocka_unit_test(any_allocation_may_be_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
