/* The stream is cut into parts as they are asked for, under a lock: a large array gives many parts and many
 * small arrays give one. Decoding happens outside the lock, and an array is released with its last piece. */
#include "format/arrow/import.h"

#include <pthread.h>

#include "format/arrow/field.h"

enum {
    PART_ROWS = 1 << 16,
    /* A stream may make its arrays on demand, and they may be large in bytes, so few are held at once. */
    PART_PIECES = 32,
};

typedef struct held_array {
    struct ArrowArray array;
    atomic_uint users;
    gv_arena arena;
    const gv_dictionary **dictionaries; /* For each requested column. */
} held_array;

typedef struct piece {
    struct piece *next;
    held_array *held;
    int64_t start;
    int64_t rows;
} piece;

typedef struct part {
    uint64_t first_row;
    piece *pieces; /* NULL once a reader has taken them. */
} part;

typedef struct arrow_source {
    gv_source base;
    const char *name;
    gv_arrow_field *fields;
    const gv_request *request;
    pthread_mutex_t lock; /* Over everything below. */
    gv_arena arena;
    struct ArrowArrayStream stream;
    bool ended;
    /* One worker may fail while cutting another's part, which must not then look like the end. */
    gv_status failure;
    gv_error error;
    held_array *current;
    int64_t current_used;
    uint64_t rows_cut;
    GV_ARRAY(part) parts;
} arrow_source;

static void drop_array(held_array *held) {
    if (held && atomic_fetch_sub(&held->users, 1) == 1) {
        if (held->array.release) {
            held->array.release(&held->array);
        }
        gv_arena_free(&held->arena);
        gv_free(held);
    }
}

static void drop_pieces(piece *first) {
    while (first) {
        piece *next = first->next;
        drop_array(first->held);
        gv_free(first);
        first = next;
    }
}

static gv_status stream_failed(arrow_source *source, gv_context *context, int code) {
    const char *reason = source->stream.get_last_error(&source->stream);
    return gv_fail(context, GV_DATA_ERROR, "StreamFailed", "%s: %s", source->name,
                   reason ? reason : strerror(code));
}

static gv_status name_column(const arrow_source *source, gv_context *context, const char *column,
                             gv_status status) {
    if (status == GV_FAILED) {
        gv_error_prefix(context, "%s, column `%s`: ", source->name, column);
    }
    return status;
}

static gv_status prepare_array(arrow_source *source, gv_context *context, held_array *held) {
    const gv_request *request = source->request;
    const struct ArrowArray *array = &held->array;
    if (array->n_children != source->base.schema.count || array->length < 0 || array->offset < 0 ||
        array->null_count > 0) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidArrowArray",
                       "%s: a batch has null rows, or does not match the stream's schema", source->name);
    }
    held->dictionaries = gv_arena_zeros(&held->arena, const gv_dictionary *, request->column_count);
    GV_NEED(held->dictionaries);
    for (uint32_t i = 0; i < request->column_count; i++) {
        uint32_t column = request->columns[i];
        gv_status status = gv_arrow_field_check(context, &source->fields[column], array->children[column]);
        if (status == GV_OK) {
            status = gv_arrow_dictionary_read(context, &held->arena, &source->fields[column],
                                              array->children[column], &held->dictionaries[i]);
        }
        GV_TRY(name_column(source, context, source->base.schema.items[column].name, status));
    }
    return GV_OK;
}

/* After a failure the stream counts as ended: whoever met the failure reports it. */
static gv_status pull_array(arrow_source *source, gv_context *context) {
    drop_array(source->current);
    source->ended = true;
    source->current_used = 0;
    source->current = gv_new(context->memory, held_array);
    held_array *held = source->current;
    GV_NEED(held);
    held->users = 1;
    held->arena = gv_arena_make(context->memory);
    GV_TRY(gv_check_interrupt(context));
    int code = source->stream.get_next(&source->stream, &held->array);
    if (code != 0) {
        held->array.release = NULL;
        return stream_failed(source, context, code);
    }
    if (held->array.release) {
        GV_TRY(prepare_array(source, context, held));
        source->ended = false;
    }
    return GV_OK;
}

static gv_status cut_part(arrow_source *source, gv_context *context) {
    GV_TRY(gv_push(&source->arena, &source->parts, (part){source->rows_cut}));
    piece **link = &source->parts.items[source->parts.count - 1].pieces;
    uint64_t limit = source->request->row_limit;
    int64_t rows = 0;
    for (unsigned pieces = 0; !source->ended && rows < PART_ROWS && pieces < PART_PIECES;) {
        if (!source->current || source->current_used == source->current->array.length) {
            if (rows > 0 && limit > 0 && source->rows_cut >= limit) {
                break;
            }
            GV_TRY(pull_array(source, context));
            continue;
        }
        piece *cut = gv_new(context->memory, piece);
        GV_NEED(cut);
        *cut = (piece){NULL, source->current, source->current_used,
                       GV_MIN(PART_ROWS, source->current->array.length - source->current_used)};
        atomic_fetch_add(&cut->held->users, 1);
        *link = cut;
        link = &cut->next;
        source->current_used += cut->rows;
        source->rows_cut += (uint64_t)cut->rows;
        rows += cut->rows;
        pieces++;
    }
    return GV_OK;
}

static gv_status take_part(arrow_source *source, gv_context *context, size_t index, part *taken) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&source->lock);
    while (source->failure == GV_OK && source->parts.count <= index && !source->ended) {
        source->failure = cut_part(source, context);
        if (source->failure == GV_FAILED) {
            source->error = context->error;
        }
    }
    if (source->failure == GV_FAILED) {
        context->error = source->error;
    }
    GV_TRY_DONE(source->failure);
    GV_TRY_DONE(index < source->parts.count && source->parts.items[index].pieces ? GV_OK : GV_STOP);
    *taken = source->parts.items[index];
    source->parts.items[index].pieces = NULL;
done:
    pthread_mutex_unlock(&source->lock);
    return status;
}

static gv_status read_column(const arrow_source *source, gv_context *context, gv_arena *arena,
                             const held_array *held, uint32_t index, gv_arrow_rows rows, gv_vector *vector) {
    uint32_t column = source->request->columns[index];
    const gv_arrow_field *field = &source->fields[column];
    const struct ArrowArray *array = held->array.children[column];
    const gv_dictionary *dictionary = held->dictionaries[index];
    return dictionary ? gv_arrow_codes_read(context, arena, field, array, dictionary, rows, vector)
                      : gv_arrow_field_read(context, arena, field, array, rows, vector);
}

static gv_status read_batch(const arrow_source *source, gv_context *context, gv_arena *arena,
                            const held_array *held, gv_arrow_rows rows, uint64_t first_row, gv_batch *batch) {
    uint32_t width = source->request->column_count;
    *batch = (gv_batch){gv_arena_array(arena, gv_vector, width), width, rows.count};
    GV_NEED(batch->columns);
    for (uint32_t i = 0; i < width; i++) {
        gv_status status = read_column(source, context, arena, held, i, rows, &batch->columns[i]);
        /* Reading again, a row at a time, finds the one at fault. */
        for (uint32_t row = 0; status == GV_FAILED && row < rows.count; row++) {
            gv_arrow_rows one = {rows.start + row, NULL, 1};
            if (read_column(source, context, arena, held, i, one, &batch->columns[i]) == GV_FAILED) {
                gv_error_prefix(context, "%s, row %llu, column `%s`: ", source->name,
                                (unsigned long long)first_row + row + 1,
                                source->base.schema.items[source->request->columns[i]].name);
                break;
            }
        }
        GV_TRY(status);
    }
    return GV_OK;
}

static gv_status read_part(gv_source *base, gv_context *context, size_t index, gv_emit emit, void *state) {
    arrow_source *source = (arrow_source *)base;
    gv_arena arena = gv_arena_make(context->memory);
    part taken = {0};
    gv_status status;
    GV_TRY_DONE(take_part(source, context, index, &taken));
    uint64_t row = taken.first_row;
    for (const piece *next = taken.pieces; next; next = next->next) {
        for (int64_t used = 0; used < next->rows; used += GV_BATCH_ROWS) {
            gv_arrow_rows rows = {next->held->array.offset + next->start + used, NULL,
                                  (uint32_t)GV_MIN(GV_BATCH_ROWS, next->rows - used)};
            gv_batch batch;
            gv_arena_reset(&arena);
            GV_TRY_DONE(gv_check_interrupt(context));
            GV_TRY_DONE(read_batch(source, context, &arena, next->held, rows, row, &batch));
            GV_TRY_DONE(emit(context, state, &batch));
            row += rows.count;
        }
    }
done:
    drop_pieces(taken.pieces);
    gv_arena_free(&arena);
    return status;
}

static gv_status start(gv_source *base, gv_context *context, const gv_request *request) {
    arrow_source *source = (arrow_source *)base;
    if (source->parts.count > 0) {
        return gv_fail(context, GV_USAGE_ERROR, "StreamConsumed", "%s is a stream, and can be read only once",
                       source->name);
    }
    source->request = request;
    base->part_count = GV_UNKNOWN_PARTS;
    return GV_OK;
}

static void locate(gv_source *base, gv_context *context, size_t index, uint64_t row, gv_buffer *place) {
    arrow_source *source = (arrow_source *)base;
    (void)context;
    pthread_mutex_lock(&source->lock);
    row += index < source->parts.count ? source->parts.items[index].first_row : 0;
    pthread_mutex_unlock(&source->lock);
    gv_buffer_printf(place, "%s, row %llu", source->name, (unsigned long long)row + 1);
}

static void close_source(gv_source *base) {
    arrow_source *source = (arrow_source *)base;
    GV_EACH (left, source->parts) {
        drop_pieces(left->pieces);
    }
    drop_array(source->current);
    source->stream.release(&source->stream);
    gv_arena_free(&source->arena);
    pthread_mutex_destroy(&source->lock);
    gv_free(source);
}

static gv_status read_schema(arrow_source *source, gv_context *context, const struct ArrowSchema *schema) {
    if (strcmp(schema->format, "+s") != 0) {
        return gv_fail(context, GV_DATA_ERROR, "UnsupportedType",
                       "%s is a single column; make it a table or a data frame", source->name);
    }
    source->fields = gv_arena_array(&source->arena, gv_arrow_field, (size_t)schema->n_children);
    GV_NEED(source->fields);
    for (int64_t i = 0; i < schema->n_children; i++) {
        const struct ArrowSchema *child = schema->children[i];
        const char *name = gv_arena_printf(&source->arena, "%s", child->name ? child->name : "");
        GV_NEED(name);
        GV_TRY(name_column(source, context, name,
                           gv_arrow_field_parse(context, &source->arena, child, &source->fields[i])));
        GV_TRY(gv_push(&source->arena, &source->base.schema, (gv_field){name, source->fields[i].type}));
    }
    return GV_OK;
}

gv_status gv_arrow_source_open(gv_context *context, struct ArrowArrayStream *stream, const char *name,
                               gv_source **source) {
    static const gv_source_class class = {start, read_part, locate, close_source};
    if (!stream->release) {
        return gv_fail(context, GV_USAGE_ERROR, "StreamConsumed", "%s is a stream that was already read",
                       name);
    }
    arrow_source *made = gv_new(context->memory, arrow_source);
    if (!made) {
        stream->release(stream);
        return GV_NO_MEMORY;
    }
    *made = (arrow_source){.base = {&class, .has_names = true},
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .arena = gv_arena_make(context->memory),
                           .stream = *stream};
    stream->release = NULL;
    struct ArrowSchema schema = {0};
    gv_status status;
    made->name = gv_arena_text(&made->arena, name, strlen(name));
    GV_NEED_DONE(made->name);
    int code = made->stream.get_schema(&made->stream, &schema);
    GV_TRY_DONE(code == 0 ? read_schema(made, context, &schema) : stream_failed(made, context, code));
    *source = &made->base;
done:
    if (schema.release) {
        schema.release(&schema);
    }
    if (status != GV_OK) {
        close_source(&made->base);
    }
    return status;
}
