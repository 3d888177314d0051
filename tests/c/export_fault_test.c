/* EXPORT DATABASE, and the import of a zip, with every allocation refused in turn. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/database.h"
#include "archive/bundle/bundle.h"
#include "gravel.h"

#include <cmocka.h>

static const char *const GRAPH[] = {
    "CREATE NODE TABLE P(id INT64 PRIMARY KEY, n INT8 DEFAULT 1, s STRUCT(a INT64, b STRING))",
    "CREATE (a:P:Q {id: 1, s: {a: 1}})-[:k {w: 1}]->(:P {id: 2})-[:k {w: 'x'}]->(a), (:P {id: 3})",
    "MATCH (p:P {id: 3}) DELETE p",
    "CREATE INDEX FOR (p:P) ON (p.n)",
};

static bool succeeds(gravel_connection *connection, const char *statement) {
    gravel_error *error = gravel_execute(connection, statement, NULL, NULL);
    bool succeeded = error == NULL;
    if (error && strcmp(error->kind, "MemoryError") != 0) {
        fail_msg("%s: %s", statement, error->message);
    }
    gravel_error_free(error);
    return succeeded;
}

/* Until it succeeds, nothing is at `target`. */
static void sweep(const char *statement, const char *target, size_t setup_count) {
    gravel_database *database;
    gravel_connection *connection;
    assert_null(gravel_database_open(NULL, &(gravel_database_options){.threads = 1}, &database));
    assert_null(gravel_connection_open(database, &connection));
    for (size_t i = 0; i < setup_count; i++) {
        assert_true(succeeds(connection, GRAPH[i]));
    }
    for (int64_t successes = 0;; successes++) {
        gv_memory_fail_after(database->memory, successes);
        bool succeeded = succeeds(connection, statement);
        gv_memory_fail_after(database->memory, -1);
        assert_int_equal(access(target, F_OK) == 0, succeeded && setup_count > 0);
        if (succeeded) {
            break;
        }
    }
    gravel_connection_free(connection);
    gravel_database_free(database);
}

static void exports_leave_nothing_without_memory(void **state) {
    (void)state;
    char folder[] = P_tmpdir "/gravel-export-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    sweep("EXPORT DATABASE 'a.zip' (shard_size='1MB')", "a.zip", GV_COUNT_OF(GRAPH));
    sweep("EXPORT DATABASE 'b' (format='graphar', unsupported='convert')", "b", GV_COUNT_OF(GRAPH));
    sweep("EXPORT DATABASE 'c' (format='graph-std', unsupported='convert')", "c", GV_COUNT_OF(GRAPH));
    sweep("IMPORT DATABASE 'a.zip'", "none", 0);
    gv_unpacked_remove(&(gv_unpacked){folder});
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(exports_leave_nothing_without_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
