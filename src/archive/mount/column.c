/* Once its blocks are in the cache, a read costs what a native one does: it is the same segment code. */
#include "archive/mount/column.h"

#include "base/cpu.h"
#include "base/pool.h"
#include "storage/durable/statistics.h"

enum {
    READ_AHEAD = 16,
    LONGEST_STRIDE = 16 * GV_GROUP_ROWS,
    STRIDE_BYTES_PER_VALUE = 4096, /* Leaves room for long text, for many workers, and for all else. */
};

uint32_t gv_stride_for(const gv_context *context, uint32_t columns) {
    uint64_t rows = gv_memory_limit(context->memory) / STRIDE_BYTES_PER_VALUE / GV_MAX(columns, 1);
    return (uint32_t)GV_MIN(gv_divide_up(rows + 1, GV_GROUP_ROWS) * GV_GROUP_ROWS, LONGEST_STRIDE);
}

void gv_lazy_column_blame(const gv_lazy_column *column, gv_context *context, uint64_t row,
                          const char *fault) {
    const gv_chunk *chunk = gv_sheet_chunk_at(column->sheet->sheet, row);
    gv_archive_blame(column->sheet->cache->root, context, chunk->path, "row %llu: `%s` %s",
                     (unsigned long long)(row - chunk->first_row) + 1, column->name, fault);
}

/* A vector that is filled from its start. */
typedef struct collector {
    gv_arena *arena;
    gv_vector values;
    uint32_t count;
    uint32_t capacity;
    bool borrows; /* What it is given outlives it. */
} collector;

static gv_status collector_start(collector *self, gv_arena *arena, const gv_type *type, uint32_t capacity) {
    *self = (collector){arena, .capacity = capacity};
    return gv_vector_allocate(arena, type, capacity, &self->values);
}

static gv_status collect(gv_context *context, void *state, const gv_vector *values, uint32_t count) {
    collector *self = state;
    gv_layout layout = gv_type_layout(self->values.type);
    gv_vector kept;
    GV_TRY(gv_vector_widen(context, self->arena, values, count, self->values.type, &kept));
    if (layout >= GV_LAYOUT_STRING && !self->borrows) {
        GV_TRY(gv_vector_copy(self->arena, &(gv_vector){kept.type, {kept.data}, kept.nulls}, count, &kept));
    }
    memcpy(self->values.bytes + self->count * gv_layout_width(layout), kept.data,
           count * gv_layout_width(layout));
    if (kept.nulls && memchr(kept.nulls, 1, count)) {
        GV_TRY(gv_vector_allow_nulls(self->arena, &self->values, self->capacity));
        memcpy(self->values.nulls + self->count, kept.nulls, count);
    }
    self->count += count;
    return GV_OK;
}

static gv_status count_rows(gv_context *context, gv_row_range rows, gv_rows_taker take, void *state) {
    int64_t numbers[GV_BATCH_ROWS];
    for (uint64_t first = rows.start; first < rows.end; first += GV_BATCH_ROWS) {
        for (uint32_t i = 0; i < GV_BATCH_ROWS; i++) {
            numbers[i] = (int64_t)(first + i);
        }
        GV_TRY(take(context, state, &(gv_vector){gv_type_plain(GV_TYPE_INT64), {numbers}},
                    (uint32_t)GV_MIN(rows.end - first, GV_BATCH_ROWS)));
    }
    return GV_OK;
}

static gv_status read_files(gv_lazy_column *column, gv_context *context, gv_row_range rows,
                            gv_rows_taker take, void *state) {
    return column->sheet->sheet->file_type
               ? gv_sheet_read(column->sheet, context, column->index, rows, take, state)
               : count_rows(context, rows, take, state);
}

static gv_row_range rows_of(const gv_lazy_column *column, uint32_t first, uint32_t end) {
    return (gv_row_range){(uint64_t)first << GV_GROUP_SHIFT,
                          GV_MIN((uint64_t)end << GV_GROUP_SHIFT, column->rows)};
}

typedef struct filling {
    gv_lazy_column *column;
    uint32_t block;
    gv_segment *segment; /* Where that block goes. */
    gv_arena arena;
    collector rows;
    const gv_segment *example; /* An earlier one, whose text is probably alike. */
} filling;

static gv_status finish_block(filling *self, gv_context *context) {
    gv_data_file *file;
    GV_TRY(gv_archive_cache_file(self->column->blocks.cache, context, self->rows.count * sizeof(uint64_t),
                                 &file));
    GV_TRY(gv_segment_write_like(context, &self->arena, file, &self->rows.values, self->rows.count,
                                 self->example, self->segment));
    self->example = gv_segment_is_example(self->segment) ? self->segment : self->example;
    self->segment++;
    self->block++;
    gv_arena_reset(&self->arena);
    self->rows = (collector){0};
    return GV_OK;
}

static gv_status take_for_blocks(gv_context *context, void *state, const gv_vector *values, uint32_t count) {
    filling *self = state;
    for (uint32_t done = 0; done < count;) {
        if (self->rows.capacity == 0) {
            gv_row_range rows = rows_of(self->column, self->block, self->block + 1);
            GV_TRY(collector_start(&self->rows, &self->arena, self->column->type,
                                   (uint32_t)(rows.end - rows.start)));
        }
        uint32_t span = GV_MIN(count - done, self->rows.capacity - self->rows.count);
        gv_vector rest = gv_vector_from(values, done);
        GV_TRY(collect(context, &self->rows, &rest, span));
        GV_TRY(self->rows.count == self->rows.capacity ? finish_block(self, context) : GV_OK);
        done += span;
    }
    return GV_OK;
}

static const gv_segment *block_at(const void *blocks, uint32_t index) {
    return gv_lazy_peek(blocks, index);
}

/* A file that is read whole shows only at its end that it had the right number of rows, so no block is
 * published before then. */
static gv_status fill_blocks(void *owner, gv_context *context, uint32_t first, uint32_t end) {
    gv_lazy_column *column = owner;
    gv_segment *segments = gv_archive_cache_allocate(column->blocks.cache, end - first, sizeof *segments);
    GV_NEED(segments);
    filling self = {column, first, segments, gv_arena_make(context->memory)};
    gv_status status = read_files(column, context, rows_of(column, first, end), take_for_blocks, &self);
    gv_arena_free(&self.arena);
    for (uint32_t block = first; status == GV_OK && block < end; block++) {
        gv_lazy_put(&column->blocks, block, &segments[block - first]);
        if (++column->blocks_made == column->blocks.count) {
            gv_statistics_of_column(&column->estimates, block_at, &column->blocks, column->blocks.count);
            *column->published = &column->estimates;
        }
    }
    return status;
}

static void widen_to_files(const void *owner, uint32_t *first, uint32_t *end) {
    const gv_lazy_column *column = owner;
    const gv_sheet *sheet = column->sheet->sheet;
    if (!column->sheet->is_parquet && sheet->file_type) {
        gv_row_range rows = rows_of(column, *first, *end);
        const gv_chunk *last = gv_sheet_chunk_at(sheet, rows.end - 1);
        uint32_t whole_from =
            (uint32_t)gv_divide_up(gv_sheet_chunk_at(sheet, rows.start)->first_row, GV_GROUP_ROWS);
        *first = GV_MIN(*first, whole_from);
        uint64_t past = last->first_row + last->rows;
        *end = past == column->rows ? column->blocks.count : GV_MAX(*end, (uint32_t)(past >> GV_GROUP_SHIFT));
    }
}

gv_status gv_lazy_columns_init(gv_lazy_columns *columns, gv_archive_cache *cache, const gv_sheet *sheets,
                               uint32_t sheet_count, uint64_t rows) {
    static const gv_lazy_class class = {fill_blocks, widen_to_files, READ_AHEAD};
    size_t total = 0;
    for (uint32_t i = 0; i < sheet_count; i++) {
        total += sheets[i].columns.count;
    }
    GV_NEED(columns->sheets = gv_archive_cache_allocate(cache, sheet_count, sizeof *columns->sheets));
    GV_NEED(columns->items = gv_archive_cache_allocate(cache, total, sizeof *columns->items));
    GV_NEED(columns->estimates = gv_archive_cache_allocate(cache, total, sizeof *columns->estimates));
    for (const gv_sheet *sheet = sheets; columns->sheet_count < sheet_count; sheet++) {
        gv_open_sheet *open = &columns->sheets[columns->sheet_count++];
        GV_TRY(gv_open_sheet_init(open, cache, sheet));
        for (uint32_t i = 0; i < sheet->columns.count; i++) {
            gv_lazy_column *column = &columns->items[columns->count++];
            *column = (gv_lazy_column){open, i, sheet->columns.items[i].name, sheet->columns.items[i].type,
                                       sheet->file_type ? gv_sheet_rows(sheet) : rows};
            column->published = &columns->estimates[column - columns->items];
            GV_TRY(gv_lazy_init(&column->blocks, cache, &class, column,
                                gv_divide_up(column->rows, GV_GROUP_ROWS)));
        }
    }
    return GV_OK;
}

void gv_lazy_columns_close(gv_lazy_columns *columns) {
    for (uint32_t i = 0; i < columns->sheet_count; i++) {
        gv_open_sheet_close(&columns->sheets[i]);
    }
}

static inline gv_status segment_at(gv_lazy_column *column, gv_context *context, uint64_t row,
                                   const gv_segment **segment) {
    uint32_t block = (uint32_t)(row >> GV_GROUP_SHIFT);
    *segment = gv_lazy_peek(&column->blocks, block);
    if (GV_UNLIKELY(!*segment)) {
        GV_TRY(gv_lazy_fill(&column->blocks, context, block));
        *segment = gv_lazy_peek(&column->blocks, block);
    }
    return GV_OK;
}

static gv_status read_in_block(gv_lazy_column *column, gv_context *context, gv_arena *arena, uint64_t first,
                               uint32_t count, gv_vector *result) {
    const gv_segment *segment;
    GV_TRY(segment_at(column, context, first, &segment));
    return gv_segment_read(segment, context, arena, column->type, first % GV_GROUP_ROWS, count, result);
}

enum {
    HAS_GAPS = 1,
    SPANS_BLOCKS = 2
};

/* Writes the rows' places in their blocks, and returns which of those two hold. */
GV_INLINE unsigned place_loop(const uint64_t *rows, size_t count, uint32_t *places) {
    uint64_t gaps = 0;
    uint64_t differences = 0;
    uint64_t expected = rows[0];
    for (size_t i = 0; i < count; i++) {
        places[i] = rows[i] % GV_GROUP_ROWS;
        gaps |= rows[i] ^ expected++;
        differences |= rows[i] ^ rows[0];
    }
    return (gaps ? HAS_GAPS : 0) | (differences >= GV_GROUP_ROWS ? SPANS_BLOCKS : 0);
}
GV_VECTORIZED(unsigned, place_rows, (const uint64_t *rows, size_t count, uint32_t *places),
              (rows, count, places), place_loop)

gv_status gv_lazy_column_gather(gv_lazy_column *column, gv_context *context, gv_arena *arena,
                                const uint64_t *rows, uint64_t mask, uint32_t count, gv_vector *result) {
    if (count == 0) {
        return gv_vector_allocate(arena, column->type, 0, result);
    }
    uint32_t *places = gv_arena_array(arena, uint32_t, count);
    GV_NEED(places);
    unsigned shape = place_rows(rows, count, places);
    if (shape == 0) {
        return read_in_block(column, context, arena, rows[0] & mask, count, result);
    }
    if (!(shape & SPANS_BLOCKS)) {
        const gv_segment *segment;
        GV_TRY(segment_at(column, context, rows[0] & mask, &segment));
        return gv_segment_gather(segment, context, arena, column->type, places, count, result);
    }
    const gv_segment **segments = gv_arena_array(arena, const gv_segment *, count);
    GV_NEED(segments);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(segment_at(column, context, rows[i] & mask, &segments[i]));
    }
    return gv_segments_gather(segments, context, arena, column->type, places, count, result);
}

gv_status gv_lazy_column_read(gv_lazy_column *column, gv_context *context, gv_arena *arena, uint64_t first,
                              uint32_t count, gv_vector *result) {
    if (count > 0 && first % GV_GROUP_ROWS + count <= GV_GROUP_ROWS) {
        return read_in_block(column, context, arena, first, count, result);
    }
    collector all;
    GV_TRY(collector_start(&all, arena, column->type, count));
    all.borrows = true;
    while (all.count < count) {
        uint64_t next = first + all.count;
        uint32_t span = (uint32_t)GV_MIN(count - all.count, GV_GROUP_ROWS - next % GV_GROUP_ROWS);
        gv_vector piece;
        GV_TRY(read_in_block(column, context, arena, next, span, &piece));
        GV_TRY(collect(context, &all, &piece, span));
    }
    *result = all.values;
    return GV_OK;
}

gv_status gv_lazy_column_fetch(gv_lazy_column *column, gv_context *context, gv_arena *arena, uint64_t first,
                               uint32_t count, gv_vector *result) {
    if (!column->sheet->is_parquet) {
        return gv_lazy_column_read(column, context, arena, first, count, result);
    }
    collector all;
    GV_TRY(collector_start(&all, arena, column->type, count));
    GV_TRY(read_files(column, context, (gv_row_range){first, first + count}, collect, &all));
    *result = all.values;
    return GV_OK;
}

gv_status gv_lazy_column_may_match(gv_lazy_column *column, gv_context *context, uint32_t block,
                                   const gv_bound *bound, bool *may_match) {
    const gv_segment *segment = gv_lazy_peek(&column->blocks, block);
    if (segment) {
        *may_match = gv_segment_may_match(segment, bound);
        return GV_OK;
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_row_ranges ranges = {0};
    gv_status status = gv_sheet_narrow(column->sheet, context, &arena,
                                       &(gv_bound){column->index, bound->comparison, bound->value},
                                       rows_of(column, block, block + 1), false, &ranges);
    *may_match = ranges.count > 0;
    gv_arena_free(&arena);
    return status;
}
