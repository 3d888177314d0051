/* Rows pass through a batch at a time, into all the files of a chunk at once. */
#include "archive/write/stacks.h"

#include "archive/write/chunks.h"
#include "value/cast.h"

static bool is_in_stack(const gv_series *series, uint64_t stack) {
    return stack % GV_STACKS_IN_TABLE == (series->kind == GV_SERIES_OFFSETS) * 2U + series->direction;
}

const gv_series *gv_stack_series(const gv_blueprint *blueprint, uint64_t stack) {
    if (stack / GV_STACKS_IN_TABLE < blueprint->tables.count) {
        GV_EACH (series, blueprint->tables.items[stack / GV_STACKS_IN_TABLE].series) {
            if (is_in_stack(series, stack)) {
                return series;
            }
        }
    }
    return NULL;
}

static gv_status refuse_stack(gv_context *context, uint64_t stack) {
    return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption", "The archive has no stack %llu",
                   (unsigned long long)stack);
}

/* Reads all columns of a source that starts with `numbers` columns of integers. */
static gv_status read_all(gv_context *context, gv_arena *arena, gv_source *source, uint32_t numbers,
                          gv_emit emit, void *state) {
    for (uint32_t i = 0; i < numbers; i++) {
        if (i >= source->schema.count || !gv_type_is_integer(source->schema.items[i].type)) {
            return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType",
                           "The input of this step must start with %u columns of integers", numbers);
        }
    }
    uint32_t *columns = gv_arena_array(arena, uint32_t, source->schema.count);
    gv_request *request = gv_arena_copy(arena, &(gv_request){columns, source->schema.count}, sizeof *request);
    GV_NEED(columns && request);
    for (uint32_t i = 0; i < source->schema.count; i++) {
        columns[i] = i;
    }
    gv_status status = source->class->start(source, context, request);
    for (size_t part = 0; status == GV_OK && part < source->part_count; part++) {
        status = source->class->read(source, context, part, emit, state);
    }
    return status == GV_STOP ? GV_OK : status;
}

typedef struct open_file {
    const gv_series *series;
    gv_sink *sink;
} open_file;

typedef struct stack_writer {
    const gv_drawn_table *table;
    const gv_schema *schema;
    uint32_t numbers;
    GV_ARRAY(open_file) files;
    gv_arena arena; /* For one batch. */
} stack_writer;

/* A property may be missing, since the tables of one relationship type can share their columns. */
static gv_status fill_column(stack_writer *self, gv_context *context, const gv_batch *rows,
                             const gv_drawn_column *column, gv_vector *vector) {
    uint32_t index = column->content == GV_HOLDS_TARGET;
    if (column->content == GV_HOLDS_PROPERTY) {
        index = self->numbers;
        while (index < rows->column_count && strcmp(self->schema->items[index].name, column->origin) != 0) {
            index++;
        }
    }
    if (index == rows->column_count) {
        return gv_vector_of_nulls(&self->arena, column->type, rows->count, vector);
    }
    *vector = rows->columns[index];
    gv_status status = column->type->id == GV_TYPE_ANY
                           ? GV_OK
                           : gv_vector_cast(context, &self->arena, vector, rows->count, column->type, vector,
                                            &(uint32_t){0});
    if (status == GV_FAILED) {
        gv_error_prefix(context, "In the column %s.%s, ", self->table->name, column->name);
    }
    return status;
}

static gv_status write_rows(gv_context *context, void *state, const gv_batch *rows) {
    stack_writer *self = state;
    gv_arena_reset(&self->arena);
    GV_EACH (file, self->files) {
        const gv_drawn_columns *columns = &file->series->columns;
        gv_batch batch = {gv_arena_array(&self->arena, gv_vector, columns->count), columns->count,
                          rows->count};
        GV_NEED(batch.columns);
        for (uint32_t i = 0; i < columns->count; i++) {
            GV_TRY(fill_column(self, context, rows, &columns->items[i], &batch.columns[i]));
        }
        GV_TRY(file->sink->class->write(file->sink, context, 0, &batch));
    }
    return GV_OK;
}

gv_status gv_stack_write(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                         uint64_t stack, const gv_written_chunk *chunk, gv_source *rows) {
    const gv_series *first = gv_stack_series(blueprint, stack);
    if (!first) {
        return refuse_stack(context, stack);
    }
    stack_writer self = {&blueprint->tables.items[stack / GV_STACKS_IN_TABLE], &rows->schema,
                         gv_series_is_of_edges(first) ? 2 : 1, .arena = gv_arena_make(context->memory)};
    gv_status status = GV_OK;
    GV_EACH (series, self.table->series) {
        if (is_in_stack(series, stack)) {
            GV_TRY_DONE(gv_push(blueprint->arena, &self.files, (open_file){series}));
            gv_sink **sink = &self.files.items[self.files.count - 1].sink;
            GV_TRY_DONE(gv_chunk_sink_open(context, blueprint, target, series, chunk, sink));
        }
    }
    GV_TRY_DONE(read_all(context, blueprint->arena, rows, self.numbers, write_rows, &self));
    GV_EACH (file, self.files) {
        GV_TRY_DONE(file->sink->class->end_part(file->sink, context, 0));
        GV_TRY_DONE(file->sink->class->finish(file->sink, context));
    }
done:
    GV_EACH (file, self.files) {
        gv_sink_close(file->sink);
    }
    gv_arena_free(&self.arena);
    return status;
}

enum {
    STACK,
    PART,
    NUMBER,
    ROWS,
    CHUNK_COLUMNS
};

static gv_status add_chunk(gv_context *context, gv_blueprint *blueprint, uint64_t stack,
                           gv_written_chunk chunk) {
    if (!gv_stack_series(blueprint, stack)) {
        return refuse_stack(context, stack);
    }
    gv_drawn_table *table = &blueprint->tables.items[stack / GV_STACKS_IN_TABLE];
    bool is_counted = false;
    bool has_passed = false;
    GV_EACH (series, table->series) {
        GV_TRY(is_in_stack(series, stack) ? gv_push(blueprint->arena, &series->chunks, chunk) : GV_OK);
        /* Each direction has all the edges, so only the first is counted. */
        is_counted |= !has_passed && series->kind != GV_SERIES_OFFSETS && is_in_stack(series, stack);
        has_passed |= series->kind != GV_SERIES_OFFSETS;
    }
    table->count += is_counted ? chunk.rows : 0;
    return GV_OK;
}

static gv_status add_chunks(gv_context *context, void *blueprint, const gv_batch *batch) {
    const gv_vector *columns = batch->columns;
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_written_chunk chunk = {(uint32_t)columns[PART].integers[row],
                                  (uint32_t)columns[NUMBER].integers[row],
                                  (uint64_t)columns[ROWS].integers[row]};
        GV_TRY(add_chunk(context, blueprint, (uint64_t)columns[STACK].integers[row], chunk));
    }
    return GV_OK;
}

gv_status gv_stacks_gather(gv_context *context, gv_blueprint *blueprint, gv_source *chunks) {
    return read_all(context, blueprint->arena, chunks, CHUNK_COLUMNS, add_chunks, blueprint);
}
