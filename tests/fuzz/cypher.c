/* Cypher, from the lexer through execution, on a small graph. */
#include <stdlib.h>
#include <strings.h>

#include "api/database.h"
#include "fuzz.h"

static const char *const preparation[] = {
    "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING, age INT32, tags STRING[])",
    "UNWIND range(0, 5) AS i CREATE (:P {id: i, name: 'the person numbered ' + i, age: i % 3, tags: ['a']})",
    "MATCH (a:P), (b:P) WHERE b.id = (a.id + 1) % 6 OR b.id = a.id * 2 CREATE (a)-[:K {w: a.id + 1}]->(b)",
    "CHECKPOINT",
    "CREATE (a:A:B {x: 1, name: 'a'})-[:R {x: 2.5}]->(:A {x: 'text'})<-[:T]-(:M {k: [1]}), (a)-[:R]->(a)",
};

static bool is_harmless_option(const char *name) {
    static const char *const harmless[] = {"from",        "to",  "labels",       "missing_nodes",
                                           "on_conflict", "key", "ignore_errors"};
    for (size_t i = 0; i < GV_COUNT_OF(harmless); i++) {
        if (strcasecmp(name, harmless[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A statement that might name a path or a URL is only parsed. A LOAD clause can be anywhere in the tree, so
 * the word itself rules a statement out. */
static bool may_run(gv_memory *memory, const char *text, bool *writes) {
    gv_context context = {.memory = memory};
    gv_arena arena = gv_arena_make(memory);
    gv_statement *statement;
    bool allowed = gv_parse(&context, &arena, text, strlen(text), &statement) == GV_OK &&
                   statement->kind < GV_STATEMENT_BACKUP && !statement->location.where &&
                   !strcasestr(text, "load");
    for (uint32_t i = 0; allowed && i < statement->location.options.count; i++) {
        allowed = is_harmless_option(statement->location.options.items[i].name);
    }
    *writes = allowed && statement->writes;
    gv_arena_free(&arena);
    return allowed;
}

void fuzz_cypher(const uint8_t *data, size_t size) {
    static gravel_database *database;
    database = database ? database : fuzz_prepare(fuzz_open(), preparation, GV_COUNT_OF(preparation));
    char *text = strndup((const char *)data, size);
    gravel_statement_length(text, strlen(text));
    gravel_statement_is_secret(text, strlen(text));
    bool writes;
    if (may_run(database->memory, text, &writes) && fuzz_run(database, text) && writes) {
        gravel_connection *connection;
        fuzz_require(gravel_connection_open(database, &connection));
        gravel_error *error = gravel_check(connection, NULL);
        fuzz_require(error && strcmp(error->kind, "MemoryError") == 0 ? NULL : error);
        gravel_error_free(error);
        gravel_connection_free(connection);
        gravel_database_free(database);
        database = NULL;
    }
    free(text);
}
