/* A streamed query runs on a thread and a connection of its own, and waits whenever its reader has yet to
 * take the last array. Other statements run to their end, and their result is then read out the same way. */
#include <errno.h>

#include "api/arrow_sink.h"
#include "api/error.h"
#include "api/execution.h"
#include "api/value.h"
#include "format/arrow/export.h"
#include "format/settle.h"

struct gravel_stream {
    gravel_connection *parent;
    uint64_t parent_interrupts; /* When the stream was opened. */
    gravel_execute_options reader;
    gv_arena arena;                /* The producer's alone while it runs. */
    struct ArrowArrayStream whole; /* If the statement was not streamed. */
    gravel_error *arrow_error;     /* The last one reported through Arrow's interface. */

    gravel_connection *connection;
    const char *query;
    gravel_execute_options options;
    pthread_t producer;
    bool started;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    gv_schema schema;
    bool has_schema;
    struct ArrowArray ready;
    bool ended;
    gravel_error *error;
};

static bool parent_was_interrupted(void *state, const gravel_progress *progress) {
    (void)progress;
    const gravel_stream *stream = state;
    return stream->parent->interrupts != stream->parent_interrupts;
}

static gv_status offer_array(void *state, gv_context *context, struct ArrowArray *array) {
    gravel_stream *stream = state;
    while (array->release) {
        GV_TRY(gv_check_interrupt(context));
        pthread_mutex_lock(&stream->lock);
        if (stream->ready.release) {
            gv_condition_wait_briefly(&stream->changed, &stream->lock);
        } else {
            stream->ready = *array;
            array->release = NULL;
            pthread_cond_broadcast(&stream->changed);
        }
        pthread_mutex_unlock(&stream->lock);
    }
    return GV_OK;
}

static gv_status open_settled(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink) {
    gravel_stream *stream = state;
    gv_schema kept;
    GV_TRY(gv_schema_keep(&stream->arena, schema, &kept));
    pthread_mutex_lock(&stream->lock);
    stream->schema = kept;
    stream->has_schema = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    return gv_arrow_sink_open(context, schema, (gv_arrow_consumer){.take = offer_array, .state = stream},
                              sink);
}

static gv_status open_sink(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink) {
    return gv_settling_sink_open(context, schema, open_settled, state, sink);
}

static void *produce(void *state) {
    gravel_stream *stream = state;
    gv_execution execution = {.connection = stream->connection, .open_sink = open_sink, .sink_state = stream};
    gravel_error *error = gv_execute(&execution, stream->query, &stream->options, NULL);
    pthread_mutex_lock(&stream->lock);
    stream->error = error;
    stream->ended = true;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

/* Takes over the parameter's stream, if it has one. */
static gv_status keep_parameter(gv_context *context, gv_arena *arena, gravel_parameter *parameter) {
    parameter->name = gv_arena_text(arena, parameter->name, strlen(parameter->name));
    GV_NEED(parameter->name);
    struct ArrowArrayStream *given = parameter->stream;
    if (given) {
        parameter->stream = gv_arena_copy(arena, given, sizeof *given);
        GV_NEED(parameter->stream);
        given->release = NULL;
        return GV_OK;
    }
    GV_TRY(gv_parameter_admit(context, parameter));
    return gv_value_keep(arena, (gv_value *)&parameter->value);
}

static gv_status start_producer(gravel_stream *stream, gv_context *context, const char *query) {
    const gravel_execute_options *given = &stream->reader;
    gravel_parameter *parameters =
        gv_arena_copy(&stream->arena, given->parameters, given->parameter_count * sizeof *parameters);
    stream->query = gv_arena_text(&stream->arena, query, strlen(query));
    GV_NEED(parameters && stream->query);
    stream->options = (gravel_execute_options){.parameters = parameters,
                                               .timeout = given->timeout,
                                               .watch = parent_was_interrupted,
                                               .watch_state = stream};
    if (given->task) {
        GV_NEED(stream->options.task = gv_arena_copy(&stream->arena, given->task, sizeof *given->task));
    }
    for (; stream->options.parameter_count < given->parameter_count; stream->options.parameter_count++) {
        GV_TRY(keep_parameter(context, &stream->arena, &parameters[stream->options.parameter_count]));
    }
    stream->connection->settings = stream->parent->settings;
    stream->connection->settings.state = &stream->connection->run_state;
    stream->started = gv_thread_start(&stream->producer, produce, stream);
    return stream->started ? GV_OK : GV_NO_MEMORY;
}

/* Called and returns with the lock held. */
static void wait_for_producer(gravel_stream *stream, bool for_array) {
    while (!stream->ended && !(for_array ? stream->ready.release != NULL : stream->has_schema)) {
        gv_condition_wait_briefly(&stream->changed, &stream->lock);
        pthread_mutex_unlock(&stream->lock);
        const gv_control *control = &stream->connection->control;
        gravel_progress progress = {control->rows_done, control->rows_total};
        if (stream->reader.watch && stream->reader.watch(stream->reader.watch_state, &progress)) {
            gv_connection_condemn(stream->connection);
        }
        pthread_mutex_lock(&stream->lock);
    }
}

static gravel_error *open_streamed(gravel_stream *stream, const char *query) {
    gravel_database *database = stream->parent->database;
    gravel_error *error = gravel_connection_open(database, &stream->connection);
    if (error) {
        return error;
    }
    gv_context context = {.memory = database->memory};
    error = gv_error_export(&context, start_producer(stream, &context, query), NULL, true);
    if (error) {
        return error;
    }
    pthread_mutex_lock(&stream->lock);
    wait_for_producer(stream, false);
    error = stream->has_schema ? NULL : gv_error_copy(stream->error);
    pthread_mutex_unlock(&stream->lock);
    return error;
}

static gravel_error *open_whole(gravel_stream *stream, const char *query) {
    gravel_result *result = NULL;
    gravel_error *error = gravel_execute(stream->parent, query, &stream->reader, &result);
    if (!error) {
        error = gravel_result_to_arrow(result, &stream->whole);
    }
    gravel_result_free(result);
    return error;
}

static bool can_stream(gravel_stream *stream, const char *query) {
    gv_context context = {.memory = stream->arena.memory};
    gv_statement *statement;
    bool can = gravel_connection_is_open(stream->parent) && stream->parent->state == GV_AUTOCOMMIT &&
               gv_parse(&context, &stream->arena, query, strlen(query), &statement) == GV_OK &&
               statement->kind == GV_STATEMENT_QUERY && statement->mode == GV_RUN && !statement->writes;
    gv_arena_reset(&stream->arena);
    return can;
}

gravel_error *gravel_stream_open(gravel_connection *connection, const char *query,
                                 const gravel_execute_options *options, gravel_stream **stream) {
    gravel_execute_options given = options ? *options : (gravel_execute_options){0};
    gv_memory *memory = connection->database->memory;
    gravel_stream *opened = gv_new(memory, gravel_stream);
    gravel_error *error = gv_error_no_memory();
    if (opened) {
        gv_connection_retain(connection);
        *opened = (gravel_stream){.parent = connection,
                                  .parent_interrupts = connection->interrupts,
                                  .reader = given,
                                  .arena = gv_arena_make(memory),
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
        error = can_stream(opened, query) ? open_streamed(opened, query) : open_whole(opened, query);
    }
    gv_release_streams(&given);
    if (error) {
        gravel_stream_free(opened);
        return error;
    }
    *stream = opened;
    return NULL;
}

gravel_error *gravel_stream_schema(gravel_stream *stream, struct ArrowSchema *schema) {
    if (stream->whole.release) {
        return stream->whole.get_schema(&stream->whole, schema) == 0 ? NULL : gv_error_no_memory();
    }
    gv_context context = {.memory = stream->parent->database->memory};
    return gv_error_export(&context, gv_arrow_export_schema(&context, &stream->schema, schema), NULL, false);
}

gravel_error *gravel_stream_next(gravel_stream *stream, struct ArrowArray *array) {
    if (stream->whole.release) {
        return stream->whole.get_next(&stream->whole, array) == 0 ? NULL : gv_error_no_memory();
    }
    if (gv_database_is_inherited(stream->parent->database)) {
        return gv_error_inherited();
    }
    if (parent_was_interrupted(stream, NULL)) {
        stream->connection->control.interrupted = true;
    }
    pthread_mutex_lock(&stream->lock);
    wait_for_producer(stream, true);
    gravel_error *error = stream->error && !stream->ready.release ? gv_error_copy(stream->error) : NULL;
    *array = stream->ready;
    stream->ready.release = NULL;
    pthread_cond_broadcast(&stream->changed);
    pthread_mutex_unlock(&stream->lock);
    return error;
}

void gravel_stream_free(gravel_stream *stream) {
    /* In a forked child, the producer's share of the stream was left in an unknown state. */
    if (!stream || (stream->started && gv_database_is_inherited(stream->parent->database))) {
        return;
    }
    if (stream->started) {
        gv_connection_condemn(stream->connection);
        pthread_cond_broadcast(&stream->changed);
        pthread_join(stream->producer, NULL);
    }
    gv_release_streams(&stream->options);
    if (stream->ready.release) {
        stream->ready.release(&stream->ready);
    }
    if (stream->whole.release) {
        stream->whole.release(&stream->whole);
    }
    gravel_error_free(stream->error);
    gravel_error_free(stream->arrow_error);
    gravel_connection_free(stream->connection);
    gv_connection_release(stream->parent);
    gv_arena_free(&stream->arena);
    gv_free(stream);
}

static int report_to_arrow(gravel_stream *stream, gravel_error *error) {
    gravel_error_free(stream->arrow_error);
    stream->arrow_error = error;
    return error ? EIO : 0;
}

static int get_schema(struct ArrowArrayStream *arrow, struct ArrowSchema *schema) {
    return report_to_arrow(arrow->private_data, gravel_stream_schema(arrow->private_data, schema));
}

static int get_next(struct ArrowArrayStream *arrow, struct ArrowArray *array) {
    return report_to_arrow(arrow->private_data, gravel_stream_next(arrow->private_data, array));
}

static const char *get_last_error(struct ArrowArrayStream *arrow) {
    const gravel_stream *stream = arrow->private_data;
    return stream->arrow_error ? stream->arrow_error->message : NULL;
}

static void release_stream(struct ArrowArrayStream *arrow) {
    gravel_stream_free(arrow->private_data);
    arrow->release = NULL;
}

void gravel_stream_to_arrow(gravel_stream *stream, struct ArrowArrayStream *arrow) {
    /* Whoever watched cannot know how long the stream now lives, or on which threads. */
    stream->reader.watch = NULL;
    *arrow = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, stream};
}
