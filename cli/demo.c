/* `gravel demo`: the whole pipeline on sample files that it makes first. */
#include "session.h"

static const struct {
    const char *title; /* NULL continues the step before. */
    const char *statement;
} steps[] = {
    {"Make two sample Parquet files: 100,000 people, and a million links between them",
     "COPY (UNWIND range(0, 99999) AS id\n"
     "      RETURN id, 'Person ' + toString(id) AS name, 18 + id * 7 % 61 AS age,\n"
     "             ['Lagos', 'Lima', 'Oslo', 'Pune', 'Seoul'][id * id % 13 % 5] AS city)\n"
     "TO 'people.parquet'"},
    {NULL, "COPY (UNWIND range(0, 99999) AS id UNWIND range(1, 10) AS k\n"
           "      RETURN id AS source, (id + k * k + (k / 9) * (id * id % 9973)) % 100000 AS target,\n"
           "             date('2020-01-01') + duration({days: (id + k * 97) % 2000}) AS since)\n"
           "TO 'knows.parquet'"},
    {"Look inside a file without importing it", "LOAD FROM 'people.parquet' RETURN * LIMIT 3"},
    {"Load both. No schema is needed", "COPY Person FROM 'people.parquet'"},
    {NULL, "COPY KNOWS FROM 'knows.parquet' (from = 'Person', to = 'Person')"},
    {"Ask where one person's friends of friends live",
     "MATCH (:Person {id: 42})-[:KNOWS]->()-[:KNOWS]->(other:Person)\n"
     "RETURN other.city AS city, count(DISTINCT other) AS people ORDER BY people DESC, city"},
    {"Count the triangles in the whole graph",
     "MATCH (a:Person)-[:KNOWS]->(b)-[:KNOWS]->(c), (a)-[:KNOWS]->(c) RETURN count(*) AS triangles"},
    {"Find a shortest path",
     "MATCH path = shortestPath((:Person {id: 42})-[:KNOWS*]->(:Person {id: 77777}))\n"
     "RETURN [person IN nodes(path) | person.id] AS route"},
    {"Export a query's rows to Parquet, and read them back",
     "COPY (MATCH (a:Person)-[k:KNOWS]->(b:Person) WHERE a.age < 25\n"
     "      RETURN a.name AS name, b.name AS friend, k.since AS since)\n"
     "TO 'young.parquet'"},
    {NULL, "LOAD FROM 'young.parquet' RETURN count(*) AS links, min(since) AS earliest"},
};

bool shell_demo(shell_session *session) {
    session->chatty = true;
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++) {
        if (steps[i].title) {
            printf("\n// %s\n", steps[i].title);
        }
        printf("%s;\n", steps[i].statement);
        fflush(stdout);
        if (!shell_run_statement(session, steps[i].statement)) {
            return false;
        }
    }
    return true;
}
