/* Parallel queries, exports and backups beside a writer that loads, updates and makes checkpoints. Every
 * answer comes from one whole commit. It is meant for ThreadSanitizer too. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "base/basics.h"
#include "gravel.h"
#include "long_tests.h"
#include "temporary_folder.h"

#include <cmocka.h>

enum {
    READERS = 2,
    QUERY_SIZE = 1024,
    MOST_ROUNDS = 20,
};

/* Every commit keeps the sum of `v` at 0, over nodes and over relationships. $n counts the rounds. */
static const char *const writes[] = {
    "COPY N FROM (UNWIND range(0, 19999) AS i RETURN $n * 20000 + i AS id, i % 2 * 2 - 1 AS v, "
    "'a text of some length ' + i % 5000 AS s)",
    "COPY E FROM (MATCH (a:N) WHERE a.id >= $n * 20000 UNWIND [1, -1] AS v "
    "RETURN a.id AS a, a.id / 3 AS b, v) (from='N', to='N')",
    "MATCH (a:N) WHERE a.id % 1000 < 2 SET a.v = -a.v",
    "MATCH (a:N {id: 10 + $n})-[e:E]->() DELETE e",
    "MATCH (a:N {id: 1}), (b:N {id: 2}) CREATE (a)-[:E {v: 3}]->(b), (a)-[:E {v: -3}]->(b)",
    "CHECKPOINT",
};

/* Each gives 0. */
static const char *const reads[] = {
    "MATCH (a:N) RETURN sum(a.v)",
    "MATCH (a:N)<-[e:E]-() RETURN sum(e.v * a.v)",
    "MATCH (a:N) WITH a.s AS s, sum(a.v) AS v, count(DISTINCT a.id) AS c RETURN sum(v)",
    "MATCH (a:N) WITH a.s AS s, a.v AS v ORDER BY s, a.id SKIP 0 RETURN sum(v)",
    "MATCH (a:N), (b:N) WHERE a.id + 1 = b.id + 1 RETURN sum(b.v)",
    "MATCH (a:N)-[e:E]->(b)-[:E]->(c) WHERE b <> c AND a <> b RETURN sum(e.v)",
    "MATCH (a:N) WHERE a.s =~ 'a.*' AND EXISTS { (a)-[:E*0..1]->() } RETURN sum(a.v)",
    "CALL wcc() YIELD node RETURN sum(node.v)",
};

typedef struct scene {
    gravel_database *database;
    const char *folder;
    atomic_bool ended;
    atomic_uint turns;
} scene;

/* cmocka's assertions are for one thread. */
static int64_t run(gravel_connection *connection, const char *query, int64_t round) {
    gravel_parameter parameter = {"n", gravel_integer(round)};
    gravel_result *result;
    gravel_error *error =
        gravel_execute(connection, query, &(gravel_execute_options){&parameter, 1}, &result);
    if (error) {
        fprintf(stderr, "%s\n%s\n", query, error->message);
        abort();
    }
    gravel_value value = gravel_result_value(result, 0, 0);
    gravel_result_free(result);
    return gravel_value_integer(&value);
}

static int64_t sum_through_file(const scene *shared, gravel_connection *connection, unsigned turn) {
    static const char *const suffixes[] = {"parquet", "csv", "jsonl"};
    char query[QUERY_SIZE];
    const char *suffix = suffixes[turn % GV_COUNT_OF(suffixes)];
    snprintf(query, sizeof query, "BACKUP TO '%s/backup-%u'", shared->folder, turn);
    run(connection, query, 0);
    snprintf(query, sizeof query, "COPY (MATCH (a:N) RETURN a.v AS v, a.s AS s) TO '%s/%u.%s'",
             shared->folder, turn, suffix);
    run(connection, query, 0);
    snprintf(query, sizeof query, "LOAD FROM '%s/%u.%s' RETURN sum(v)", shared->folder, turn, suffix);
    return run(connection, query, 0);
}

/* Returns what gave a wrong answer, or NULL. */
static void *read_on(void *state) {
    scene *shared = state;
    gravel_connection *connection = NULL;
    const char *wrong = gravel_connection_open(shared->database, &connection) ? "connecting" : NULL;
    for (size_t count = 0; !wrong && (!shared->ended || count < 2 * GV_COUNT_OF(reads)); count++) {
        unsigned turn = shared->turns++;
        unsigned index = turn % (GV_COUNT_OF(reads) + 2);
        if (index >= GV_COUNT_OF(reads)) {
            wrong = sum_through_file(shared, connection, turn) == 0 ? NULL : "a file";
        } else {
            wrong = run(connection, reads[index], 0) == 0 ? NULL : reads[index];
        }
    }
    gravel_connection_free(connection);
    return (void *)wrong;
}

static void write_round(gravel_connection *connection, uint32_t round) {
    for (size_t i = 0; i < GV_COUNT_OF(writes); i++) {
        run(connection, writes[i], round);
    }
}

static void readers_beside_a_writer_see_whole_commits(void **state) {
    scene shared = {.folder = *state};
    gravel_connection *connection;
    pthread_t readers[READERS];
    assert_null(
        gravel_database_open(shared.folder, &(gravel_database_options){.threads = 3}, &shared.database));
    assert_null(gravel_connection_open(shared.database, &connection));
    write_round(connection, 0);
    for (size_t i = 0; i < READERS; i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, read_on, &shared), 0);
    }
    for (uint32_t round = 1; round <= GV_MIN(lengthened(2), MOST_ROUNDS); round++) {
        write_round(connection, round);
    }
    shared.ended = true;
    for (size_t i = 0; i < READERS; i++) {
        void *wrong;
        pthread_join(readers[i], &wrong);
        assert_string_equal(wrong ? wrong : "", "");
    }
    assert_null(gravel_check(connection, NULL));
    gravel_connection_free(connection);
    gravel_database_free(shared.database);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(readers_beside_a_writer_see_whole_commits)};
    return cmocka_run_group_tests(tests, make_temporary_folder, remove_temporary_folder);
}
