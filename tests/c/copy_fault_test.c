/* Bulk loads with allocations refused all along their course: each applies whole or not at all, and leaks
 * nothing. */
#include <setjmp.h>
#include <stdarg.h>

#include "api/database.h"
#include "base/faults.h"
#include "gravel.h"

#include <cmocka.h>

enum {
    STRIDE = 3, /* Between the allocations that are refused. */
    PASSES = 10,
};

static const char *const preparation[] = {
    "COPY N FROM (UNWIND range(0, 1199) AS i RETURN 'the node numbered ' + i AS id, 1 AS v)",
    "COPY E FROM (MATCH (n:N) RETURN n.id AS a, n.id AS b, 1 AS v) (from='N', to='N')",
};

/* Every node and relationship has a `v`, and these say what those sum to afterwards. */
static const struct {
    const char *query;
    int64_t sum;
} loads[] = {
    {"COPY M FROM (UNWIND range(1, 1100) AS i RETURN i * i AS id, [i] AS list, 1 AS v)", 3500},
    {"COPY N FROM (UNWIND range(0, 2999) AS i RETURN 'the node numbered ' + i % 2400 AS id, 2 AS v) "
     "(on_conflict='update')",
     6000},
    {"COPY E FROM (UNWIND range(0, 2399) AS i RETURN 'the node numbered ' + i % 1200 AS a, 'the node "
     "numbered ' + "
     "i AS b, 2 AS v, 'a text of some length' AS text) (on_conflict='replace', key='v', "
     "missing_nodes='create')",
     7200},
};

static int64_t sum_of(gravel_connection *connection, const char *query) {
    gravel_result *result;
    gravel_value sum;
    assert_null(gravel_execute(connection, query, NULL, &result));
    assert_int_equal(gravel_result_column(result, 0, 0, 1, &sum), 1);
    gravel_result_free(result);
    return gravel_value_integer(&sum);
}

/* Says whether the load succeeded. */
static bool try_load(size_t index, int64_t successes) {
    gravel_database *database;
    gravel_connection *connection;
    assert_null(gravel_database_open(NULL, &(gravel_database_options){.threads = 2}, &database));
    assert_null(gravel_connection_open(database, &connection));
    for (size_t i = 0; i < GV_COUNT_OF(preparation); i++) {
        assert_int_equal(sum_of(connection, preparation[i]), 1200);
    }
    gv_memory_fail_after(database->memory, successes);
    gravel_error *error = gravel_execute(connection, loads[index].query, NULL, NULL);
    gv_memory_fail_after(database->memory, -1);
    bool succeeded = !error;
    assert_string_equal(error ? error->detail : "OutOfMemory", "OutOfMemory");
    gravel_error_free(error);
    assert_int_equal(sum_of(connection, "MATCH (n) RETURN sum(n.v)") +
                         sum_of(connection, "MATCH ()-[e]->() RETURN sum(e.v)"),
                     succeeded ? loads[index].sum : 2400);
    assert_null(gravel_check(connection, NULL));
    gravel_connection_free(connection);
    gravel_database_free(database);
    return succeeded;
}

/* Under the address sanitizer every allocation from an arena counts too, and there are some for each row. */
static int64_t next_point(int64_t successes) {
    return successes + STRIDE + (GV_WATCHED ? successes / 16 : 0);
}

static void a_load_that_is_refused_memory_changes_nothing(void **state) {
    (void)state;
    for (size_t index = 0; index < GV_COUNT_OF(loads); index++) {
        for (int64_t successes = 0, passes = 0; passes < PASSES; successes = next_point(successes)) {
            passes = try_load(index, successes) ? passes + 1 : 0;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_load_that_is_refused_memory_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
