/* Algorithms and pictures with each allocation refused in turn: they fail cleanly or give the right answer.
 */
#include <setjmp.h>
#include <stdarg.h>

#include "api/database.h"
#include "gravel.h"

#include <cmocka.h>

enum {
    PASSES = 5, /* In a row, after which no allocation is left to refuse. */
};

/* A thousand triangles, of which the first 800 have a second label. */
static const char *const preparation[] = {
    "COPY N FROM (UNWIND range(0, 2999) AS id RETURN id)",
    "COPY E FROM (UNWIND range(0, 2999) AS i RETURN i, i / 3 * 3 + (i + 1) % 3, 2 AS w) (from='N', to='N')",
    "MATCH (n) WHERE n.id < 2400 SET n:Low",
};

static const struct {
    const char *query;
    int64_t answer;
} calls[] = {
    {"CALL page_rank({weight: 'w'}) RETURN toInteger(round(sum(rank) * 100))", 100},
    {"CALL wcc({labels: 'Low'}) RETURN max(component)", 799},
    {"CALL scc() RETURN max(component)", 999},
    {"MATCH (:N {id: 0})-->(b) CALL bfs({source: b}) RETURN sum(distance)", 3},
    {"CALL sssp({source: '7', weight: 'w', directed: false}) RETURN toInteger(sum(distance))", 4},
    {"CALL lcc() RETURN sum(triangles)", 3000},
    {"CALL kcore({labels: 'Low'}) RETURN sum(core)", 4800},
    {"CALL cdlp() RETURN max(community)", 999},
    {"CALL louvain({weight: 'w'}) RETURN max(community)", 999},
};

typedef struct fixture {
    gravel_database *database;
    gravel_connection *connection;
} fixture;

static int open_graph(void **state) {
    static fixture graph;
    assert_null(gravel_database_open(NULL, &(gravel_database_options){.threads = 2}, &graph.database));
    assert_null(gravel_connection_open(graph.database, &graph.connection));
    for (size_t i = 0; i < GV_COUNT_OF(preparation); i++) {
        assert_null(gravel_execute(graph.connection, preparation[i], NULL, NULL));
    }
    *state = &graph;
    return 0;
}

static int close_graph(void **state) {
    const fixture *graph = *state;
    gravel_connection_free(graph->connection);
    gravel_database_free(graph->database);
    return 0;
}

static bool succeeded(const fixture *graph, gravel_error *error) {
    gv_memory_fail_after(graph->database->memory, -1);
    bool is_success = !error;
    assert_string_equal(error ? error->detail : "OutOfMemory", "OutOfMemory");
    gravel_error_free(error);
    return is_success;
}

static void algorithms_survive_refusals(void **state) {
    const fixture *graph = *state;
    for (size_t i = 0; i < GV_COUNT_OF(calls); i++) {
        for (int64_t successes = 0, passes = 0; passes < PASSES; successes++) {
            gravel_result *result = NULL;
            gv_memory_fail_after(graph->database->memory, successes);
            bool ran = succeeded(graph, gravel_execute(graph->connection, calls[i].query, NULL, &result));
            passes = ran ? passes + 1 : 0;
            if (ran) {
                gravel_value answer = gravel_result_value(result, 0, 0);
                assert_int_equal(gravel_value_integer(&answer), calls[i].answer);
                gravel_result_free(result);
            }
        }
    }
}

static void pictures_survive_refusals(void **state) {
    const fixture *graph = *state;
    gravel_result *paths;
    assert_null(gravel_execute(graph->connection, "MATCH p = ()-->() RETURN p LIMIT 99", NULL, &paths));
    gravel_arena *arena = gravel_arena_create(graph->database);
    const char *whole;
    assert_null(gravel_result_draw(paths, GRAVEL_DRAWING_LIMIT, arena, &whole));
    for (int64_t successes = 0, passes = 0; passes < PASSES; successes++) {
        const char *page;
        gv_memory_fail_after(graph->database->memory, successes);
        bool drawn = succeeded(graph, gravel_result_draw(paths, GRAVEL_DRAWING_LIMIT, arena, &page));
        passes = drawn ? passes + 1 : 0;
        assert_string_equal(drawn ? page : whole, whole);
    }
    gravel_arena_free(arena);
    gravel_result_free(paths);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(algorithms_survive_refusals),
                                       cmocka_unit_test(pictures_survive_refusals)};
    return cmocka_run_group_tests(tests, open_graph, close_graph);
}
