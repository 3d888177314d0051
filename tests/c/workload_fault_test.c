/* Each step of a workload through the public interface, with a refused allocation, a failed call, a full disk
 * or a power cut at points all along its course. A step gives its right answer, or an error and no change;
 * nothing leaks; and the database goes on. */
#include <setjmp.h>
#include <stdarg.h>

#include "api/database.h"
#include "archive/mount/registry.h"
#include "base/faults.h"
#include "failing_system.h"
#include "long_tests.h"
#include "simulated_folder.h"
#include "temporary_folder.h"

#include <cmocka.h>

enum {
    MOST_STEPS = 256,
    SCRIPT_CAPACITY = 1 << 16,
    MOST_VIEWS = 6,
    DESCRIPTORS_WATCHED = 256,
};

typedef enum fault {
    ONE_REFUSAL,
    LASTING_REFUSAL,
    FAILED_SYSTEM_CALL,
    FULL_DISK,
    FAILED_CALL, /* These two are on the simulated disk. */
    POWER_CUT,
} fault;

typedef struct workload {
    const char *script;
    gravel_database_options options;
    const char *database; /* Its folder; NULL for the simulated disk. */
    uint32_t points_per_step;
    const char *views[MOST_VIEWS]; /* Queries whose answers stand for the database's contents. */
} workload;

static const workload every_feature = {
    .script = "tests/c/workload.cypher",
    .options = {.threads = 1},
    .points_per_step = 12,
    .views = {"MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN id(a), r, id(b)",
              "CALL show_tables() RETURN *", "SHOW INDEXES", "SHOW CONSTRAINTS"},
};

static const workload spilling = {
    .script = "tests/c/spilling.cypher",
    .options = {.threads = 2, .memory_limit = 24 * GV_MIB},
    .database = "./database",
    .points_per_step = 4,
    .views = {"MATCH (n) RETURN count(n), sum(n.v)",
              "MATCH (a)-[r]->(b) RETURN count(r), sum(r.v), sum(b.v)"},
};

/* What a step does when nothing fails. Answers and states are hashes. */
typedef struct step {
    const char *text;
    uint64_t answer;
    uint64_t before;
    uint64_t after;
    uint64_t allocations;
    uint64_t system_calls;
    uint64_t calls;
} step;

typedef struct rig {
    disk *drive;
    gravel_database *database;
    unsigned descriptors; /* Open before the database was. */
} rig;

static const workload *work;
static step steps[MOST_STEPS];
static size_t step_count;
static const char *folder;
static uint64_t names_hash;

static void assert_no_error(gravel_error *error, const char *text) {
    if (error) {
        fail_msg("%s\n%s", text, error->message);
    }
}

static uint64_t hash_rows(gravel_database *database, const gravel_result *result) {
    gravel_arena *arena = gravel_arena_create(database);
    uint64_t sum = gravel_result_warning(result, 0) != NULL;
    for (uint64_t row = 0; row < gravel_result_row_count(result); row++) {
        uint64_t hash = 1;
        for (size_t column = 0; column < gravel_result_column_count(result); column++) {
            gravel_value value = gravel_result_value(result, row, column);
            size_t length;
            const char *text = gravel_value_format(arena, &value, &length);
            hash = gv_hash_combine(hash, gv_hash_bytes(text, length));
        }
        sum += gv_hash_word(hash);
    }
    gravel_arena_free(arena);
    return sum;
}

/* Runs statements on a connection of their own, up to the first error. The result is the last one's. */
static gravel_error *run(gravel_database *database, const char *script, gravel_result **result) {
    gravel_connection *connection = NULL;
    gravel_error *error = gravel_connection_open(database, &connection);
    for (size_t length; !error && (length = gravel_statement_length(script, strlen(script))) > 0;
         script += length) {
        char *statement = strndup(script, length);
        error = gravel_execute(connection, statement, NULL, NULL);
        free(statement);
    }
    error = error ? error : gravel_execute(connection, script, NULL, result);
    gravel_connection_free(connection);
    return error;
}

static uint64_t answer_to(gravel_database *database, const char *script) {
    gravel_result *result = NULL;
    assert_no_error(run(database, script, &result), script);
    uint64_t hash = hash_rows(database, result);
    gravel_result_free(result);
    return hash;
}

static int hash_name(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)place;
    if (work->database && strcmp(path, work->database) == 0) {
        return FTW_SKIP_SUBTREE;
    }
    /* A failed backup leaves a folder that counts as empty, as that of a database that was never made does.
     */
    bool counts = strcmp(path, "./backup") != 0 && strcmp(path, "./backup/" GV_LOCK_NAME) != 0;
    /* Threads may cut a file into other pieces each time. */
    uint64_t size = type == FTW_F && work->options.threads == 1 ? status->st_size : 0;
    names_hash += counts ? gv_hash_combine(gv_hash_bytes(path, strlen(path)), size) : 0;
    return FTW_CONTINUE;
}

/* The graph, its schema, and the names and sizes of the files that the workload has written. */
static uint64_t state_of(const rig *test) {
    names_hash = 0;
    assert_int_equal(nftw(".", hash_name, OPEN_FOLDERS, FTW_PHYS | FTW_ACTIONRETVAL), 0);
    uint64_t hash = names_hash;
    for (const char *const *view = work->views; *view; view++) {
        hash = gv_hash_combine(hash, answer_to(test->database, *view));
    }
    return hash;
}

static void open_store(rig *test) {
    gravel_database *database = test->database;
    gv_context context = {.memory = database->memory};
    gv_mounts_destroy(database->mounts);
    assert_int_equal(gv_store_open_in(&context, &test->drive->folder, false, &database->store), GV_OK);
    database->mounts = gv_mounts_create(database->memory, database->store, gv_database_plugins(database));
}

static bool may_write(const step *taken) {
    return taken->before != taken->after || taken->calls > 0;
}

static unsigned count_descriptors(void) {
    unsigned count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS_WATCHED; descriptor++) {
        count += fcntl(descriptor, F_GETFD) >= 0;
    }
    return count;
}

/* The database as it is before a step. */
static rig start(size_t next_step) {
    assert_int_equal(empty_folder(folder), 0);
    rig test = {disk_create(), .descriptors = count_descriptors()};
    test.drive->folder.path = folder; /* For scratch files. */
    assert_null(gravel_database_open(work->database, &work->options, &test.database));
    if (!work->database) {
        gv_store_close(test.database->store);
        open_store(&test);
    }
    for (size_t i = 0; i < next_step; i++) {
        assert_no_error(may_write(&steps[i]) ? run(test.database, steps[i].text, NULL) : NULL, steps[i].text);
    }
    return test;
}

static void finish(rig *test, const char *text) {
    gv_memory *memory = test->database->memory;
    gv_context context = {.memory = memory};
    assert_int_equal(gv_store_check(test->database->store, &context), GV_OK);
    size_t used = gv_memory_used(memory);
    void *keeps_the_budget = gv_allocate(memory, 0);
    size_t own = gv_memory_used(memory) - used;
    gravel_database_free(test->database);
    if (gv_memory_used(memory) != own) {
        fail_msg("%zu bytes leaked by %s", gv_memory_used(memory) - own, text);
    }
    gv_free(keeps_the_budget);
    if (count_descriptors() != test->descriptors) {
        fail_msg("A file was left open by %s", text);
    }
    disk_destroy(test->drive);
}

static void read_steps(void) {
    static char script[SCRIPT_CAPACITY];
    memset(script, 0, sizeof script);
    step_count = 0;
    FILE *file = fopen(work->script, "re");
    assert_non_null(file);
    assert_in_range(fread(script, 1, sizeof script, file), 1, sizeof script - 1);
    fclose(file);
    for (char *end = script; (end = strchr(end, '\n')); end++) {
        *end = end[1] == ' ' ? ' ' : '\n';
    }
    char *rest = script;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!gravel_statement_is_empty(line, strlen(line))) {
            steps[step_count++].text = line;
        }
    }
}

static int rehearse(void **state) {
    read_steps();
    assert_int_equal(enter_temporary_folder(state), 0);
    folder = *state;
    rig test = start(0);
    gv_memory *memory = test.database->memory;
    for (step *next = steps; next < steps + step_count; next++) {
        gravel_result *result = NULL;
        next->before = next == steps ? state_of(&test) : next[-1].after;
        uint64_t calls = test.drive->calls;
        failing_system.calls = 0;
        failing_system.scratch_files = 0;
        gv_memory_fail_after(memory, INT64_MAX);
        assert_no_error(run(test.database, next->text, &result), next->text);
        next->allocations = INT64_MAX - gv_memory_successes_left(memory);
        gv_memory_fail_after(memory, -1);
        next->calls = test.drive->calls - calls;
        next->system_calls = failing_system.calls;
        if (strstr(next->text, "/* spills */") && failing_system.scratch_files == 0) {
            fail_msg("This step no longer spills: %s", next->text);
        }
        next->answer = hash_rows(test.database, result);
        gravel_result_free(result);
        next->after = state_of(&test);
    }
    finish(&test, "the workload");
    return 0;
}

static void arm(rig *test, fault kind, uint64_t point) {
    if (kind == ONE_REFUSAL) {
        gv_memory_fail_after(test->database->memory, (int64_t)point);
    } else if (kind == LASTING_REFUSAL) {
        gv_memory_fail_from(test->database->memory, (int64_t)point);
    } else if (kind <= FULL_DISK) {
        failing_system.fail_at = failing_system.calls + point + 1;
        failing_system.disk_is_full = kind == FULL_DISK;
    } else {
        test->drive->fail_from = test->drive->calls + point;
        test->drive->fail_to = kind == POWER_CUT ? UINT64_MAX : test->drive->fail_from + 1;
    }
}

static void recover(rig *test, fault kind, uint64_t point, bool in_doubt) {
    gv_memory_fail_after(test->database->memory, -1);
    test->drive->fail_to = 0;
    failing_system.fail_at = 0;
    if (kind == POWER_CUT) {
        uint64_t random = gv_hash_word(point + test->drive->calls);
        disk_abandon(test->drive, &test->database->store);
        disk_lose_power(test->drive, &random);
        open_store(test);
    } else if (in_doubt) {
        answer_to(test->database, "CHECKPOINT");
    }
}

/* Says whether the step has yet to be applied. */
static bool try_step(rig *test, const step *tried, fault kind, uint64_t point) {
    gravel_result *result = NULL;
    arm(test, kind, point);
    gravel_error *error = run(test->database, tried->text, &result);
    recover(test, kind, point, error && strcmp(error->detail, "CommitInDoubt") == 0);
    bool is_right = error ? strcmp(error->kind, kind <= LASTING_REFUSAL ? "MemoryError" : "IOError") == 0
                          : hash_rows(test->database, result) == tried->answer;
    uint64_t state = may_write(tried) ? state_of(test) : tried->before;
    bool is_whole = error ? state == tried->before || (kind == POWER_CUT && state == tried->after)
                          : state == tried->after;
    if (!is_right || !is_whole) {
        fail_msg("A wrong %s after fault %d at %llu of %s\n%s", is_right ? "state" : "answer", kind,
                 (unsigned long long)point, tried->text, error ? error->message : "It succeeded.");
    }
    bool is_pending = !may_write(tried) || (error && state == tried->before && kind <= FULL_DISK);
    gravel_error_free(error);
    gravel_result_free(result);
    return is_pending;
}

static uint64_t extent_of(const step *tried, fault kind) {
    return kind <= LASTING_REFUSAL ? tried->allocations
           : kind <= FULL_DISK     ? tried->system_calls
                                   : tried->calls;
}

/* `rarity` divides the workload's points for each step. */
static void sweep(fault kind, uint32_t rarity) {
    uint64_t points_per_step = lengthened(work->points_per_step / rarity);
    uint64_t tries = 0;
    uint64_t possible = 0;
    rig test = start(0);
    for (size_t index = 0; index < step_count; index++) {
        const step *tried = &steps[index];
        uint64_t extent = extent_of(tried, kind);
        uint64_t count = GV_MIN(extent, points_per_step);
        for (uint64_t i = 0; i < count; i++) {
            uint64_t point = i * extent / count + gv_hash_word(++tries * (kind + 1)) % (extent / count);
            /* Each failed attempt may use up one of the simulated disk's names. */
            if (!try_step(&test, tried, kind, point) || test.drive->names[DISK_NAMES / 2].text[0]) {
                finish(&test, tried->text);
                test = start(index);
            }
        }
        assert_int_equal(answer_to(test.database, tried->text), tried->answer);
        possible += extent;
    }
    finish(&test, "a step of the workload");
    print_message("%llu of %llu points in %zu steps\n", (unsigned long long)tries,
                  (unsigned long long)possible, step_count);
}

static void one_refused_allocation_changes_nothing(void **state) {
    (void)state;
    sweep(ONE_REFUSAL, 1);
}

static void cleaning_up_needs_no_memory(void **state) {
    (void)state;
    sweep(LASTING_REFUSAL, 4);
}

static void a_failed_system_call_changes_nothing(void **state) {
    (void)state;
    sweep(FAILED_SYSTEM_CALL, 1);
}

static void cleaning_up_needs_no_disk_space(void **state) {
    (void)state;
    sweep(FULL_DISK, 4);
}

static void a_failed_call_changes_nothing(void **state) {
    (void)state;
    sweep(FAILED_CALL, 12);
}

static void a_power_cut_leaves_a_step_whole_or_absent(void **state) {
    (void)state;
    sweep(POWER_CUT, 6);
}

/* Says whether all of it could be read. */
static bool drain(struct ArrowArrayStream *stream) {
    struct ArrowSchema schema;
    struct ArrowArray array;
    int code = stream->get_schema(stream, &schema);
    if (code == 0) {
        schema.release(&schema);
    }
    while (code == 0 && (code = stream->get_next(stream, &array)) == 0 && array.release) {
        array.release(&array);
    }
    stream->release(stream);
    return code == 0;
}

static bool deliver_every_way(gravel_connection *connection, FILE *file) {
    static const char query[] = "MATCH p = (a:A)-[r]-() RETURN p, a, r, a.x, [a.y], {k: $text}";
    static const char text[] = "a parameter of some length";
    gravel_parameter parameter = {"text", gravel_string(text, strlen(text))};
    gravel_execute_options options = {&parameter, 1};
    gravel_result *result = NULL;
    gravel_stream *stream;
    struct ArrowArrayStream arrow;
    gravel_parameter rows = {"rows", .stream = &arrow};
    gravel_error *error = gravel_execute(connection, query, &options, &result);
    error = error ? error : gravel_result_write(result, "csv", file);
    error = error ? error : gravel_result_write(result, "json", file);
    error = error ? error : gravel_result_to_arrow(result, &arrow);
    error = error ? error
                  : gravel_execute(connection, "LOAD FROM $rows RETURN *",
                                   &(gravel_execute_options){&rows, 1}, NULL);
    error = error ? error : gravel_stream_open(connection, query, &options, &stream);
    gravel_result_free(result);
    if (error) {
        gravel_error_free(error);
        return false;
    }
    gravel_stream_to_arrow(stream, &arrow);
    return drain(&arrow);
}

static void results_and_streams_survive_refusals(void **state) {
    (void)state;
    rig test = start(step_count);
    gv_memory *memory = test.database->memory;
    FILE *file = tmpfile();
    uint32_t stride = lengthened(1) > 1 ? 1 : 7;
    for (int64_t point = 0, left = -1; left < 0; point += stride) {
        gravel_connection *connection;
        assert_null(gravel_connection_open(test.database, &connection));
        gv_memory_fail_after(memory, point);
        bool delivered = deliver_every_way(connection, file);
        left = gv_memory_successes_left(memory);
        gv_memory_fail_after(memory, -1);
        assert_true(delivered || left < 0);
        gravel_connection_free(connection);
    }
    fclose(file);
    finish(&test, "results and streams");
}

/* The arguments may name the tests to run, and then a script to run them on. */
int main(int count, char **arguments) {
    const struct CMUnitTest on_any_disk[] = {
        cmocka_unit_test(one_refused_allocation_changes_nothing),
        cmocka_unit_test(cleaning_up_needs_no_memory),
        cmocka_unit_test(a_failed_system_call_changes_nothing),
        cmocka_unit_test(cleaning_up_needs_no_disk_space),
    };
    const struct CMUnitTest on_the_simulated_disk[] = {
        cmocka_unit_test(a_failed_call_changes_nothing),
        cmocka_unit_test(a_power_cut_leaves_a_step_whole_or_absent),
        cmocka_unit_test(results_and_streams_survive_refusals),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    const char *chosen = count > 2 ? arguments[2] : "";
    int failures = 0;
    work = &every_feature;
    if (strstr(work->script, chosen)) {
        failures += cmocka_run_group_tests(on_any_disk, rehearse, leave_temporary_folder);
        failures += cmocka_run_group_tests(on_the_simulated_disk, rehearse, leave_temporary_folder);
    }
    work = &spilling;
    if (strstr(work->script, chosen)) {
        failures += cmocka_run_group_tests(on_any_disk, rehearse, leave_temporary_folder);
    }
    return failures;
}
