/* A Parquet file as a source. A part is a row group, or a share of a large one. How a file is cut depends
 * only on the file and the request, never on the number of threads. */
#include "format/parquet/parquet.h"
#include "format/parquet/read/prune.h"
#include "format/parquet/reader.h"

enum {
    /* A share repeats the decoding of a dictionary and of part of a page, so shares are large and few. */
    LEAST_SHARE_ROWS = 1 << 18,
    SHARES_IN_FILE = 32,
    SPARING_ROW_LIMIT = 1 << 16,
    PREFETCH_PARTS = 64,
    PREFETCH_SIZE = 64 * GV_MIB,
};

typedef struct part {
    uint32_t group;
    gv_row_range rows;
} part;

typedef struct parquet_source {
    gv_source base;
    gv_parquet_file *file;
    const gv_request *request;
    GV_ARRAY(part) parts;
    atomic_size_t prefetched; /* The parts before this have been asked for. */
} parquet_source;

/* Without an offset index, finding a page in a remote file means fetching all those before it. */
static bool can_share(const parquet_source *source, const gv_parquet_group *group) {
    GV_EACH (chunk, group->chunks) {
        if (source->file->file->remote && chunk->offset_index.size == 0) {
            return false;
        }
    }
    return true;
}

static gv_status start(gv_source *base, gv_context *context, const gv_request *request) {
    parquet_source *source = (parquet_source *)base;
    gv_parquet_file *file = source->file;
    uint64_t share_rows = GV_MAX(LEAST_SHARE_ROWS, file->rows / SHARES_IN_FILE);
    source->request = request;
    source->parts.count = 0;
    source->prefetched = 0;
    for (uint32_t i = 0; i < file->groups.count; i++) {
        const gv_parquet_group *group = &file->groups.items[i];
        if (!gv_parquet_group_may_hold(file, context, group, request->bounds, request->bound_count)) {
            continue;
        }
        uint64_t shares = can_share(source, group) ? GV_MAX(group->rows / share_rows, 1) : 1;
        uint64_t step = gv_divide_up(group->rows, shares);
        for (uint64_t row = 0; row < group->rows; row += step) {
            GV_TRY(gv_push(&file->arena, &source->parts, (part){i, {row, GV_MIN(row + step, group->rows)}}));
        }
    }
    base->part_count = source->parts.count;
    return GV_OK;
}

static gv_status find_ranges(const parquet_source *source, gv_context *context, gv_arena *arena,
                             const part *wanted, gv_row_ranges *ranges) {
    const gv_request *request = source->request;
    *ranges = (gv_row_ranges){0};
    GV_TRY(gv_push(arena, ranges, wanted->rows));
    for (uint32_t i = 0; i < request->bound_count; i++) {
        gv_status status =
            gv_parquet_narrow(source->file, context, arena, &source->file->groups.items[wanted->group],
                              &request->bounds[i], ranges);
        if (status == GV_FAILED && context->error.kind == GV_DATA_ERROR) {
            gv_error_prefix(context, "%s: ", source->file->file->name);
        }
        GV_TRY(status);
    }
    return GV_OK;
}

static gv_status read_range(gv_parquet_reader *reader, gv_context *context, gv_row_range range, gv_emit emit,
                            void *state) {
    GV_TRY(gv_parquet_reader_seek(reader, context, range.start, range.end));
    gv_batch batch;
    for (uint64_t row = range.start; row < range.end; row += batch.count) {
        GV_TRY(gv_check_interrupt(context));
        GV_TRY(gv_parquet_reader_next(reader, context, &batch));
        GV_TRY(emit(context, state, &batch));
    }
    return GV_OK;
}

/* Whether every page of the part's group will be read, once it is. */
static bool is_read_whole(const parquet_source *source, const part *wanted) {
    const gv_parquet_group *group = &source->file->groups.items[wanted->group];
    for (uint32_t i = 0; i < source->request->bound_count; i++) {
        uint32_t leaf = gv_parquet_column(source->file, source->request->bounds[i].column)->first_leaf;
        if (group->chunks.items[leaf].column_index.size > 0 || group->chunks.items[leaf].bloom_filter != 0) {
            return false;
        }
    }
    return wanted->rows.end - wanted->rows.start == group->rows;
}

/* Gives the size of the part's wanted chunks and, with `ask`, asks for each run of neighbours. */
static uint64_t prefetch_part(const parquet_source *source, const part *wanted, bool ask) {
    const gv_parquet_group *group = &source->file->groups.items[wanted->group];
    gv_parquet_span run = {0};
    uint64_t size = 0;
    for (uint32_t i = 0; i < source->request->column_count; i++) {
        const gv_parquet_node *column = gv_parquet_column(source->file, source->request->columns[i]);
        for (uint32_t leaf = column->first_leaf; leaf < column->first_leaf + column->leaf_count; leaf++) {
            const gv_parquet_chunk *chunk = &group->chunks.items[leaf];
            size += chunk->pages.size;
            if (!ask || chunk->obstacle) {
                continue;
            }
            if (chunk->pages.offset != run.offset + run.size) {
                gv_parquet_prefetch(source->file, run);
                run = (gv_parquet_span){chunk->pages.offset};
            }
            run.size += chunk->pages.size;
        }
    }
    gv_parquet_prefetch(source->file, run);
    return size;
}

/* Keeps the network busy with the parts that follow, while this one is decoded. */
static uint64_t prefetch_from(parquet_source *source, size_t index) {
    size_t end = GV_MIN(source->parts.count, index + PREFETCH_PARTS);
    uint64_t size = 0;
    for (; index < end && size < PREFETCH_SIZE; index++) {
        const part *next = &source->parts.items[index];
        bool is_new = atomic_compare_exchange_strong(&source->prefetched, &(size_t){index}, index + 1);
        size += prefetch_part(source, next, is_new && is_read_whole(source, next));
    }
    return size;
}

static uint64_t prefetch(gv_source *base) {
    return prefetch_from((parquet_source *)base, 0);
}

static gv_status read_part(gv_source *base, gv_context *context, size_t index, gv_emit emit, void *state) {
    parquet_source *source = (parquet_source *)base;
    const gv_request *request = source->request;
    if (index >= source->parts.count) {
        return GV_STOP;
    }
    const part *wanted = &source->parts.items[index];
    bool sparing = request->row_limit > 0 && request->row_limit <= SPARING_ROW_LIMIT;
    if (source->file->file->remote && request->row_limit == 0) {
        prefetch_from(source, index);
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_parquet_reader *reader = NULL;
    gv_row_ranges ranges;
    gv_status status;
    GV_TRY_DONE(find_ranges(source, context, &arena, wanted, &ranges));
    GV_TRY_DONE(gv_parquet_reader_open(context, source->file, wanted->group, request->columns,
                                       request->column_count, sparing, &reader));
    GV_EACH (range, ranges) {
        GV_TRY_DONE(read_range(reader, context, *range, emit, state));
    }
done:
    gv_parquet_reader_close(reader);
    gv_arena_free(&arena);
    return status;
}

static void locate(gv_source *base, gv_context *context, size_t index, uint64_t row, gv_buffer *place) {
    const parquet_source *source = (parquet_source *)base;
    gv_context own = *context; /* The error that is being placed must survive. */
    gv_arena arena = gv_arena_make(context->memory);
    gv_row_ranges ranges;
    gv_buffer_append_text(place, source->file->file->name);
    if (index < source->parts.count &&
        find_ranges(source, &own, &arena, &source->parts.items[index], &ranges) == GV_OK) {
        uint64_t first_row = source->file->groups.items[source->parts.items[index].group].first_row;
        GV_EACH (range, ranges) {
            if (row < range->end - range->start) {
                gv_buffer_printf(place, ", row %llu",
                                 (unsigned long long)(first_row + range->start + row) + 1);
                break;
            }
            row -= range->end - range->start;
        }
    }
    gv_arena_free(&arena);
}

static uint64_t count_rows(const gv_source *source, size_t index) {
    const gv_row_range *rows = &((const parquet_source *)source)->parts.items[index].rows;
    return rows->end - rows->start;
}

static void close_source(gv_source *base) {
    gv_parquet_close(((parquet_source *)base)->file);
    gv_free(base);
}

/* NeuG's tuning options are accepted, so that its scripts run. This reader decides those matters itself. */
static gv_status take_tuning_options(gv_context *context, gv_options *options) {
    static const char *const switches[] = {"buffered_stream", "enable_io_coalescing", "pre_buffer"};
    for (size_t i = 0; i < GV_COUNT_OF(switches); i++) {
        GV_TRY(gv_options_boolean(context, options, switches[i], &(bool){false}));
    }
    return gv_options_count(context, options, "parquet_batch_rows", &(uint64_t){0});
}

gv_status gv_parquet_source_open(const gv_format *format, gv_context *context, gv_file *file,
                                 gv_options *options, const gv_schema *expected, gv_source **source) {
    static const gv_source_class class = {start, read_part, locate, close_source, count_rows, prefetch};
    (void)format;
    (void)expected;
    GV_TRY(take_tuning_options(context, options));
    parquet_source *made = gv_new(context->memory, parquet_source);
    GV_NEED(made);
    gv_status status;
    GV_TRY_DONE(gv_parquet_open(context, file, &made->file));
    made->base = (gv_source){&class, .has_names = true, .rows = made->file->rows, .version = file->version};
    GV_EACH (column, made->file->schema.root.children) {
        GV_TRY_DONE(gv_push(&made->file->arena, &made->base.schema, (gv_field){column->name, column->type}));
    }
    *source = &made->base;
done:
    if (status != GV_OK) {
        close_source(&made->base);
    }
    return status;
}
