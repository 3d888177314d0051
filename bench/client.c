/* Times a statement through the C API, for the benchmark's `c` rows.
 *
 * Usage: client DATABASE THREADS ROUNDS STATEMENT [PARAMETER INTEGER...]
 *
 * A round runs the statement once for each integer, or just once, and reads every value of every result. The
 * output is the seconds of the fastest round and then each result as JSON, with a form feed before it. */
#include <gravel.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    DATABASE = 1,
    THREADS,
    ROUNDS,
    STATEMENT,
    PARAMETER,
    FIRST_KEY,
    DECIMAL = 10
};

typedef struct calls {
    gravel_connection *connection;
    const char *statement;
    const char *parameter; /* Or NULL. */
    char **keys;
    int count;
} calls;

static void check(gravel_error *error) {
    if (error) {
        fprintf(stderr, "%s: %s\n", error->kind, error->message);
        exit(EXIT_FAILURE);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static gravel_result *call(const calls *work, int index) {
    gravel_parameter key = {work->parameter};
    gravel_execute_options options = {&key, work->parameter != NULL};
    if (work->parameter) {
        key.value = gravel_integer(strtoll(work->keys[index], NULL, DECIMAL));
    }
    gravel_result *result;
    check(gravel_execute(work->connection, work->statement, &options, &result));
    return result;
}

static void consume(const gravel_result *result) {
    for (uint64_t row = 0; row < gravel_result_row_count(result); row++) {
        for (size_t column = 0; column < gravel_result_column_count(result); column++) {
            volatile gravel_value value = gravel_result_value(result, row, column);
            (void)value;
        }
    }
}

static double time_round(const calls *work) {
    double start = now();
    for (int i = 0; i < work->count; i++) {
        gravel_result *result = call(work, i);
        consume(result);
        gravel_result_free(result);
    }
    return now() - start;
}

static void print_results(const calls *work) {
    for (int i = 0; i < work->count; i++) {
        gravel_result *result = call(work, i);
        putchar('\f');
        check(gravel_result_write(result, "jsonl", stdout));
        gravel_result_free(result);
    }
}

int main(int count, char **arguments) {
    if (count <= STATEMENT) {
        fputs("Usage: client DATABASE THREADS ROUNDS STATEMENT [PARAMETER INTEGER...]\n", stderr);
        return EXIT_FAILURE;
    }
    gravel_database_options options = {.read_only = true,
                                       .threads = (unsigned)strtoul(arguments[THREADS], NULL, DECIMAL)};
    gravel_database *database;
    check(gravel_database_open(arguments[DATABASE], &options, &database));
    calls work = {.statement = arguments[STATEMENT], .count = 1};
    if (count > FIRST_KEY) {
        work = (calls){NULL, work.statement, arguments[PARAMETER], arguments + FIRST_KEY, count - FIRST_KEY};
    }
    check(gravel_connection_open(database, &work.connection));
    double least = INFINITY;
    for (long rounds = strtol(arguments[ROUNDS], NULL, DECIMAL); rounds > 0; rounds--) {
        double seconds = time_round(&work);
        least = seconds < least ? seconds : least;
    }
    printf("%.9f", least);
    print_results(&work);
    gravel_connection_free(work.connection);
    gravel_database_free(database);
    return EXIT_SUCCESS;
}
