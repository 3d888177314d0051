/* Results as Arrow arrays. Rows are cut into chunks, and each column of each chunk is one task. */
#include "format/arrow/export.h"

#include <errno.h>

#include "base/pool.h"
#include "format/arrow/builder.h"
#include "format/scalar.h"
#include "format/settle.h"

enum {
    CHUNK_ROWS = 1 << 18,
    CHUNK_SHRINK = 8,
    /* With this many rows, a chunk ends where its memory does, so that it can be shared. */
    LEAST_SHARED_ROWS = 1 << 12,
    /* Fewer values than this are converted sooner than a thread wakes. */
    PARALLEL_VALUES = 1 << 16,
};

/* A run of rows that starts `skip` rows into a batch. */
typedef struct chunk {
    const gv_batch *batch;
    uint32_t skip;
    size_t rows;
} chunk;

/* Takes the chunk's next rows, up to `most` and within one batch, as a view of one column. */
static uint32_t take_rows(chunk *rest, uint32_t column, uint32_t most, gv_vector *vector) {
    if (rest->rows == 0) {
        return 0;
    }
    while (rest->skip == rest->batch->count) {
        rest->batch++;
        rest->skip = 0;
    }
    uint32_t count = (uint32_t)GV_MIN(GV_MIN(most, rest->rows), rest->batch->count - rest->skip);
    if (vector) {
        *vector = gv_vector_from(&rest->batch->columns[column], rest->skip);
    }
    rest->skip += count;
    rest->rows -= count;
    return count;
}

typedef struct conversion {
    const gv_schema *schema;
    const gv_batch *batches;
    const gv_arrow_owner *owner;
    const chunk *chunks;
    struct ArrowArray *arrays;
} conversion;

/* A range of bytes, or two NULLs. */
typedef struct extent {
    const char *start;
    const char *end;
} extent;

static bool has_arrow_numbers(const gv_type *type) {
    return type->id == GV_TYPE_INT64 || type->id == GV_TYPE_UINT64 || type->id == GV_TYPE_FLOAT64 ||
           (type->id == GV_TYPE_TIMESTAMP && type->scale % GV_MILLISECONDS == 0);
}

/* The bytes of a batch's column that have just the form that Arrow wants, from some row on. */
static extent shareable_extent(const conversion *job, const gv_batch *batch, uint32_t column, uint32_t skip) {
    const gv_vector *vector = &batch->columns[column];
    const gv_arrow_owner *owner = job->owner;
    if (!owner || !gv_type_equal(vector->type, job->schema->items[column].type)) {
        return (extent){0};
    }
    if (has_arrow_numbers(vector->type)) {
        return (extent){(const char *)(vector->integers + skip),
                        (const char *)(vector->integers + batch->count)};
    }
    gv_arrow_text text = vector->type->id == GV_TYPE_STRING && owner->text_of
                             ? owner->text_of(owner->state, (size_t)(batch - job->batches), column)
                             : (gv_arrow_text){0};
    return text.start ? (extent){text.start + gv_strings_size(vector->strings, skip), text.start + text.size}
                      : (extent){0};
}

static bool follows_in_memory(const conversion *job, const gv_batch *batch, uint32_t column) {
    return shareable_extent(job, batch - 1, column, 0).end == shareable_extent(job, batch, column, 0).start;
}

/* Where the chunk's part of a column starts, if it can be shared whole. */
static const void *shareable_start(const conversion *job, chunk whole, uint32_t column) {
    if (whole.rows == 0) {
        return NULL;
    }
    const gv_batch *batch = whole.batch;
    for (size_t rows = batch->count - whole.skip; rows < whole.rows; rows += batch->count) {
        if (!follows_in_memory(job, ++batch, column)) {
            return NULL;
        }
    }
    return shareable_extent(job, whole.batch, column, whole.skip).start;
}

/* Takes the next chunk, of at most `most` rows, from the start of `rest`. */
static chunk cut_chunk(const conversion *job, chunk *rest, size_t most) {
    if (rest->skip == rest->batch->count) {
        *rest = (chunk){rest->batch + 1, 0, rest->rows};
    }
    chunk cut = {rest->batch, rest->skip};
    for (bool goes_on = true; goes_on && cut.rows < most && rest->rows > 0;) {
        cut.rows += take_rows(rest, 0, (uint32_t)(most - cut.rows), NULL);
        for (uint32_t i = 0; cut.rows >= LEAST_SHARED_ROWS && rest->rows > 0 && i < job->schema->count; i++) {
            goes_on &= rest->skip < rest->batch->count || follows_in_memory(job, rest->batch + 1, i);
        }
    }
    return cut;
}

/* A guess, from the first rows, that saves most of the growing. */
static size_t expected_text(chunk rest, uint32_t column) {
    size_t rows = rest.rows;
    gv_vector vector;
    uint32_t count = take_rows(&rest, column, GV_BATCH_ROWS, &vector);
    if (count < GV_BATCH_ROWS / CHUNK_SHRINK || gv_type_layout(vector.type) != GV_LAYOUT_STRING) {
        return 0;
    }
    return GV_MIN(gv_strings_size(vector.strings, count) / count + 1, GV_PADDING * 4) * rows;
}

static gv_status convert_column(gv_context *context, void *state, size_t index) {
    const conversion *job = state;
    uint32_t column = (uint32_t)(index % job->schema->count);
    chunk rest = job->chunks[index / job->schema->count];
    struct ArrowArray *array = job->arrays[index / job->schema->count].children[column];
    const gv_field *field = &job->schema->items[column];
    const void *shared = shareable_start(job, rest, column);
    bool is_text = field->type->id == GV_TYPE_STRING;
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status;
    GV_TRY_DONE(
        gv_arrow_array_begin(context->memory, field->type, shared && !is_text ? 0 : rest.rows, array));
    if (shared) {
        gv_arrow_array_share(array, shared, job->owner);
    } else if (is_text) {
        GV_TRY_DONE(gv_arrow_array_reserve_text(array, expected_text(rest, column)));
    }
    gv_vector vector;
    for (uint32_t count; (count = take_rows(&rest, column, GV_BATCH_ROWS, &vector)) > 0;) {
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_vector_settle(context, &arena, &vector, count, field->type, &vector));
        GV_TRY_DONE(gv_arrow_array_append(context, &arena, array, &vector, count));
    }
    gv_arrow_array_end(array);
done:
    if (status == GV_FAILED) {
        gv_error_prefix(context, "Column `%s`: ", field->name);
    }
    gv_arena_free(&arena);
    return status;
}

static void release_arrays(struct ArrowArray *arrays, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (arrays[i].release) {
            arrays[i].release(&arrays[i]);
        }
    }
}

/* `job->arrays` starts as zeros, and after a failure is all released. */
static gv_status convert_chunks(gv_context *context, conversion *job, size_t count) {
    gv_status status = GV_OK;
    for (size_t i = 0; i < count; i++) {
        GV_TRY_DONE(gv_arrow_array_of_columns(context->memory, job->schema->count, job->chunks[i].rows,
                                              &job->arrays[i]));
    }
    bool is_large = count > 1 || (count == 1 && job->chunks->rows * job->schema->count >= PARALLEL_VALUES);
    status = gv_parallel_for_if(is_large, context, count * job->schema->count, convert_column, job);
done:
    if (status != GV_OK) {
        release_arrays(job->arrays, count);
    }
    return status;
}

static chunk all_rows(const gv_batch *batches, size_t batch_count) {
    chunk all = {.batch = batches};
    for (size_t i = 0; i < batch_count; i++) {
        all.rows += batches[i].count;
    }
    return all;
}

gv_status gv_arrow_export_array(gv_context *context, const gv_schema *schema, const gv_batch *batches,
                                size_t batch_count, const gv_arrow_owner *owner, struct ArrowArray *result) {
    chunk all = all_rows(batches, batch_count);
    *result = (struct ArrowArray){0};
    return convert_chunks(context, &(conversion){schema, batches, owner, &all, result}, 1);
}

typedef struct stream_state {
    gv_arena arena;
    gv_schema schema;
    struct ArrowArray *arrays;
    size_t array_count;
    size_t next;
} stream_state;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    stream_state *state = stream->private_data;
    gv_context context = {.memory = state->arena.memory};
    return gv_arrow_export_schema(&context, &state->schema, schema) == GV_OK ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    stream_state *state = stream->private_data;
    *array = state->next < state->array_count ? state->arrays[state->next++] : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream_state *state = stream->private_data;
    if (state->arrays) {
        release_arrays(state->arrays + state->next, state->array_count - state->next);
    }
    gv_arena_free(&state->arena);
    gv_free(state);
    stream->release = NULL;
}

static gv_status settle_schema(gv_context *context, stream_state *state, const gv_schema *schema,
                               const gv_batch *batches, size_t batch_count) {
    gv_survey *survey = gv_survey_create(context->memory, schema);
    GV_NEED(survey);
    gv_status status;
    for (size_t i = 0; i < batch_count; i++) {
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(gv_survey_add(survey, context, i, &batches[i]));
    }
    status = gv_survey_settle(survey, &state->arena, true, &state->schema);
done:
    gv_survey_destroy(survey);
    return status;
}

static gv_status convert_all(gv_context *context, stream_state *state, chunk rest, size_t chunk_rows,
                             const gv_arrow_owner *owner) {
    conversion job = {&state->schema, rest.batch, owner};
    GV_ARRAY(chunk) chunks = {0};
    while (rest.rows > 0) {
        chunk cut = cut_chunk(&job, &rest, chunk_rows);
        GV_TRY(gv_push(&state->arena, &chunks, cut));
    }
    job.chunks = chunks.items;
    job.arrays = gv_arena_zeros(&state->arena, struct ArrowArray, chunks.count);
    GV_NEED(job.arrays);
    GV_TRY(convert_chunks(context, &job, chunks.count));
    state->arrays = job.arrays;
    state->array_count = chunks.count;
    return GV_OK;
}

gv_status gv_arrow_export_stream(gv_context *context, const gv_schema *schema, const gv_batch *batches,
                                 size_t batch_count, const gv_arrow_owner *owner,
                                 struct ArrowArrayStream *result) {
    stream_state *state = gv_new(context->memory, stream_state);
    GV_NEED(state);
    state->arena = gv_arena_make(context->memory);
    *result = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, state};
    gv_status status;
    GV_TRY_DONE(settle_schema(context, state, schema, batches, batch_count));
    /* Rows so large that a chunk overflows Arrow's offsets are rare enough to be found by trying. */
    for (size_t chunk_rows = CHUNK_ROWS; chunk_rows > 0; chunk_rows /= CHUNK_SHRINK) {
        status = convert_all(context, state, all_rows(batches, batch_count), chunk_rows, owner);
        if (status != GV_FAILED || strcmp(context->error.detail, "ArrayTooLarge") != 0) {
            break;
        }
    }
done:
    if (status != GV_OK) {
        release_stream(result);
    }
    return status;
}
