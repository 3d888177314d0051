/* Opening and closing connections, and taking turns on them. */
#include "api/connection.h"

#include <time.h>

#include "api/error.h"
#include "api/mount.h"
#include "api/transaction.h"
#include "api/value.h"
#include "base/cpu.h"
#include "value/temporal/calendar.h"

#define LONGEST_TIMEOUT 1e9

enum {
    WAIT_NANOSECONDS = 50 * 1000 * 1000
};

static _Thread_local const gv_control *calling_back_for;

void gv_connection_retain(gravel_connection *connection) {
    connection->references++;
}

void gv_connection_release(gravel_connection *connection) {
    if (--connection->references == 0) {
        gv_database_release(connection->database);
        gv_free(connection);
    }
}

gravel_error *gravel_connection_open(gravel_database *database, gravel_connection **connection) {
    gravel_connection *opened = gv_new(database->memory, gravel_connection);
    gravel_error *error = opened ? gv_database_lock(database) : gv_error_no_memory();
    if (error) {
        gv_free(opened);
        return error;
    }
    gv_database_retain(database);
    *opened = (gravel_connection){
        .references = 1,
        .database = database,
        .next = database->connections,
        .link = &database->connections,
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .settings = {.scratch_folder = gv_store_scratch_folder(database->store),
                     .state = &opened->run_state,
                     .optimize = true},
        .run_state = gv_arena_make(database->memory),
        .scratch = gv_arena_make(database->memory),
        .control = {.poll_state = opened},
        .context = {.memory = database->memory, .pool = database->pool, .control = &opened->control}};
    if (opened->next) {
        opened->next->link = &opened->next;
    }
    database->connections = opened;
    pthread_mutex_unlock(&database->lock);
    *connection = opened;
    return NULL;
}

void gravel_connection_interrupt(gravel_connection *connection) {
    connection->interrupts++;
    connection->control.interrupted = true;
}

void gv_connection_condemn(gravel_connection *connection) {
    connection->closed = true;
    gravel_connection_interrupt(connection);
}

bool gv_connection_is_calling_back(const gravel_connection *connection) {
    return pthread_equal(connection->runner, pthread_self()) || calling_back_for == &connection->control;
}

const gv_control *gv_connection_mark_callback(const gv_control *control) {
    const gv_control *previous = calling_back_for;
    calling_back_for = control;
    return previous;
}

gravel_error *gv_error_reentered(void) {
    return gv_error_usage(
        "ConnectionBusy",
        "A callback cannot use or close the connection whose statement called it. Use another");
}

static void unlist(gravel_connection *connection) {
    pthread_mutex_lock(&connection->database->lock);
    if (connection->link) {
        *connection->link = connection->next;
        if (connection->next) {
            connection->next->link = connection->link;
        }
        connection->link = NULL;
    }
    pthread_mutex_unlock(&connection->database->lock);
}

gravel_error *gravel_connection_close(gravel_connection *connection) {
    if (gv_database_is_inherited(connection->database)) {
        return NULL;
    }
    if (gv_connection_is_calling_back(connection)) {
        return gv_error_reentered();
    }
    gv_connection_condemn(connection);
    pthread_mutex_lock(&connection->turn);
    gv_transaction_abandon(connection);
    gv_plan_cache_clear(&connection->plans);
    gv_key_map_shelf_clear(&connection->key_maps);
    gv_arena_free(&connection->scratch);
    gv_arena_free(&connection->run_state);
    pthread_mutex_unlock(&connection->turn);
    unlist(connection);
    return NULL;
}

void gravel_connection_free(gravel_connection *connection) {
    if (connection) {
        gravel_error_free(gravel_connection_close(connection));
        gv_connection_release(connection);
    }
}

bool gravel_connection_is_open(const gravel_connection *connection) {
    return !connection->closed && !gv_database_is_inherited(connection->database);
}

bool gravel_connection_in_transaction(const gravel_connection *connection) {
    return connection->state != GV_AUTOCOMMIT;
}

int64_t gv_deadline_after(double timeout) {
    bool finite = timeout > 0 && timeout < LONGEST_TIMEOUT;
    return finite ? gv_clock_now() + (int64_t)(timeout * GV_NANOS_PER_SECOND) : 0;
}

static bool report_progress(void *state) {
    gravel_connection *connection = state;
    gravel_progress progress = {connection->control.rows_done, connection->control.rows_total};
    return connection->options->watch(connection->options->watch_state, &progress);
}

static gravel_error *wait_for_turn(gravel_connection *connection, const gravel_execute_options *options,
                                   int64_t deadline) {
    if (gv_connection_is_calling_back(connection)) {
        return gv_error_reentered();
    }
    gv_control control = {.deadline = deadline};
    gv_context context = {.memory = connection->database->memory, .control = &control};
    while (gv_check_interrupt(&context) == GV_OK) {
        int64_t until = gv_clock_now() + WAIT_NANOSECONDS;
        struct timespec when = {until / GV_NANOS_PER_SECOND, until % GV_NANOS_PER_SECOND};
        if (pthread_mutex_clocklock(&connection->turn, CLOCK_MONOTONIC, &when) == 0) {
            return NULL;
        }
        control.interrupted = options->watch && options->watch(options->watch_state, &(gravel_progress){0});
    }
    return gv_error_export(&context, GV_FAILED, NULL, false);
}

gravel_error *gv_connection_take_turn(gravel_connection *connection, const gravel_execute_options *options) {
    if (gv_database_is_inherited(connection->database)) {
        return gv_error_inherited();
    }
    int64_t deadline = gv_deadline_after(options->timeout);
    if (pthread_mutex_trylock(&connection->turn) != 0) {
        gravel_error *error = wait_for_turn(connection, options, deadline);
        if (error) {
            return error;
        }
    }
    gv_control *control = &connection->control;
    /* Cleared before `closed` is read, so that a close at this moment is seen one way or the other. */
    if (control->interrupted) {
        control->interrupted = false;
    }
    if (connection->closed) {
        pthread_mutex_unlock(&connection->turn);
        return gv_error_usage("ConnectionClosed", "The connection, or its database, is closed");
    }
    atomic_store_explicit(&connection->runner, pthread_self(), memory_order_relaxed);
    atomic_store_explicit(&control->rows_done, 0, memory_order_relaxed);
    atomic_store_explicit(&control->rows_total, 0, memory_order_relaxed);
    control->deadline = deadline;
    control->poll = options->watch ? report_progress : NULL;
    control->next_poll = 0;
    connection->options = options;
    return NULL;
}

void gv_connection_end_turn(gravel_connection *connection) {
    gv_arena_recycle(&connection->scratch);
    gv_arena_recycle(&connection->run_state);
    atomic_store_explicit(&connection->runner, 0, memory_order_relaxed);
    pthread_mutex_unlock(&connection->turn);
}

static gv_status configure(gravel_connection *connection, gv_options *options) {
    gv_context *context = &connection->context;
    bool optimize = connection->settings.optimize;
    bool simd = gv_simd_level() != GV_SIMD_NONE;
    bool parallel = context->pool != NULL;
    uint64_t rows = connection->settings.batch_rows > 0 ? connection->settings.batch_rows : GV_BATCH_ROWS;
    GV_TRY(gv_options_boolean(context, options, "optimizer", &optimize));
    GV_TRY(gv_options_boolean(context, options, "parallel", &parallel));
    uint64_t distortion = connection->settings.distortion;
    GV_TRY(gv_options_count(context, options, "batch_rows", &rows));
    GV_TRY(gv_options_count(context, options, "distortion", &distortion));
    GV_TRY(gv_options_boolean(context, options, "simd", &simd));
    GV_TRY(gv_options_check_all_taken(context, options));
    if (rows < 1 || rows > GV_BATCH_ROWS) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "Option 'batch_rows' must be from 1 to %d", GV_BATCH_ROWS);
    }
    connection->settings.optimize = optimize;
    connection->settings.distortion = (uint32_t)distortion;
    connection->settings.batch_rows = rows < GV_BATCH_ROWS ? (uint32_t)rows : 0;
    context->pool = parallel ? connection->database->pool : NULL;
    if (simd != (gv_simd_level() != GV_SIMD_NONE)) {
        gv_simd_limit(simd ? GV_SIMD_AVX512 : GV_SIMD_NONE);
    }
    gv_plan_cache_clear(&connection->plans);
    return GV_OK;
}

gravel_error *gravel_connection_configure(gravel_connection *connection, const char *name,
                                          const char *value) {
    gravel_execute_options defaults = {0};
    gravel_error *error = gv_connection_take_turn(connection, &defaults);
    if (!error) {
        gv_option option = {.name = name, .values = &value, .value_count = 1};
        gv_status status = configure(connection, &(gv_options){.items = &option, .count = 1});
        error = gv_error_export(&connection->context, status, NULL, false);
        gv_connection_end_turn(connection);
    }
    return error;
}

gravel_error *gravel_check(gravel_connection *connection, const gravel_execute_options *options) {
    gravel_execute_options defaults = {0};
    gravel_error *error = gv_connection_take_turn(connection, options ? options : &defaults);
    if (!error) {
        gv_status status = gv_database_check(connection->database, &connection->context);
        error = gv_error_export(&connection->context, status, NULL, false);
        gv_connection_end_turn(connection);
    }
    return error;
}
