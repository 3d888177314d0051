/* libFuzzer's entry point. GRAVEL_FUZZ_TARGET chooses the target. */
#include <stdlib.h>

#include "fuzz.h"

#define TIMEOUT 0.25

enum {
    MOST_ROWS_READ = 2000
};

static const struct {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
} targets[] = {
    {"cypher", fuzz_cypher},     {"parquet", fuzz_parquet}, {"csv", fuzz_csv},
    {"json", fuzz_json},         {"small", fuzz_small},     {"log", fuzz_log},
    {"manifest", fuzz_manifest}, {"archive", fuzz_archive},
};

void fuzz_require(gravel_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
}

gravel_database *fuzz_open(void) {
    gravel_database *database;
    gravel_database_options options = {.threads = 1, .memory_limit = FUZZ_MEMORY_LIMIT};
    fuzz_require(gravel_database_open(NULL, &options, &database));
    return database;
}

static void read_values(gravel_database *database, const gravel_result *result) {
    gravel_arena *arena = gravel_arena_create(database);
    for (uint64_t row = 0; arena && row < GV_MIN(gravel_result_row_count(result), MOST_ROWS_READ); row++) {
        for (size_t column = 0; column < gravel_result_column_count(result); column++) {
            gravel_value value = gravel_result_value(result, row, column);
            size_t length;
            gravel_value_format(arena, &value, &length);
            gravel_arena_reset(arena);
        }
    }
    gravel_arena_free(arena);
}

gravel_database *fuzz_prepare(gravel_database *database, const char *const *statements, size_t count) {
    gravel_connection *connection;
    fuzz_require(gravel_connection_open(database, &connection));
    for (size_t i = 0; i < count; i++) {
        fuzz_require(gravel_execute(connection, statements[i], NULL, NULL));
    }
    gravel_connection_free(connection);
    return database;
}

static bool execute(gravel_database *database, gravel_connection *connection, const char *statement) {
    gravel_result *result;
    gravel_error *error =
        gravel_execute(connection, statement, &(gravel_execute_options){.timeout = TIMEOUT}, &result);
    if (error) {
        gravel_error_free(error);
        return false;
    }
    read_values(database, result);
    gravel_result_free(result);
    return true;
}

bool fuzz_run(gravel_database *database, const char *statement) {
    gravel_connection *connection;
    fuzz_require(gravel_connection_open(database, &connection));
    bool succeeded = execute(database, connection, statement);
    gravel_connection_free(connection);
    return succeeded;
}

void fuzz_write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("GRAVEL_FUZZ_TARGET");
    for (size_t i = 0; name && i < GV_COUNT_OF(targets); i++) {
        if (strcmp(name, targets[i].name) == 0) {
            targets[i].run(data, size);
            return 0;
        }
    }
    fputs("GRAVEL_FUZZ_TARGET names no target. Run python -m tests.fuzz.\n", stderr);
    abort();
}
