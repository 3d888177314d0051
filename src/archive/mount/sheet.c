/* A Parquet file keeps its footer once it has been opened. Only so many local files stay open as well; the
 * others are opened again for each read. */
#include "archive/mount/sheet.h"

#include "format/names.h"
#include "format/parquet/reader.h"
#include "format/registry.h"
#include "value/cast.h"

enum {
    OPEN_FILE_LIMIT = 64,
    MILLISECOND_SCALE = 3,
};

typedef struct chunk_file {
    gv_file base; /* What the Parquet reader is given. */
    gv_archive_cache *cache;
    const gv_chunk *chunk;
    gv_file *held;
    gv_parquet_file *parquet;
    uint32_t columns[]; /* The file's index for each of the sheet's. */
} chunk_file;

static const char *stored_name(const gv_archive_column *column) {
    return column->stored_name ? column->stored_name : column->name;
}

const gv_chunk *gv_sheet_chunk_at(const gv_sheet *sheet, uint64_t row) {
    uint32_t low = 0;
    for (uint32_t high = sheet->chunks.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(sheet->chunks.items[middle].first_row <= row ? &low : &high) = middle;
    }
    return &sheet->chunks.items[low];
}

static gv_status read_ranges(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    const chunk_file *self = (const chunk_file *)file;
    gv_file *opened = self->held;
    GV_TRY(opened ? GV_OK : gv_archive_root_file(self->cache->root, context, self->chunk->path, &opened));
    gv_status status = opened->class->read(opened, context, ranges, count);
    gv_file_close(self->held ? NULL : opened);
    return status;
}

static void prefetch(gv_file *file, const gv_range *ranges, size_t count) {
    gv_file *held = ((const chunk_file *)file)->held;
    if (held && held->class->prefetch) {
        held->class->prefetch(held, ranges, count);
    }
}

static void close_chunk(chunk_file *file) {
    if (file) {
        gv_parquet_close(file->parquet);
        gv_file_close(file->held);
        gv_free((char *)file->base.name);
        gv_free(file);
    }
}

static gv_status check_rows(const gv_open_sheet *open, gv_context *context, const gv_chunk *chunk,
                            uint64_t rows) {
    if (rows == chunk->rows || (rows > chunk->rows && chunk->may_be_padded)) {
        return GV_OK;
    }
    return gv_archive_invalid(open->cache->root, context, chunk->path, "it has %llu rows instead of %llu",
                              (unsigned long long)rows, (unsigned long long)chunk->rows);
}

static gv_status lacks_column(const gv_open_sheet *open, gv_context *context, const gv_chunk *chunk,
                              uint32_t column) {
    return gv_archive_invalid(open->cache->root, context, chunk->path, "it lacks the column `%s`",
                              stored_name(&open->sheet->columns.items[column]));
}

static gv_status is_misplaced(const gv_open_sheet *open, gv_context *context, const gv_chunk *chunk) {
    return gv_archive_invalid(open->cache->root, context, chunk->path, "its `%s` does not start at %llu",
                              open->sheet->row_numbers, (unsigned long long)chunk->first_row);
}

static uint32_t find_column(const gv_parquet_file *parquet, const char *name) {
    for (uint32_t i = 0; name && i < parquet->schema.root.children.count; i++) {
        if (strcmp(gv_parquet_column(parquet, i)->name, name) == 0) {
            return i;
        }
    }
    return GV_NO_COLUMN;
}

static gv_status read_footer(const gv_open_sheet *open, gv_context *context, chunk_file *file) {
    static const gv_file_class class = {.read = read_ranges, .prefetch = prefetch};
    GV_TRY(gv_archive_root_file(open->cache->root, context, file->chunk->path, &file->held));
    file->base = *file->held;
    file->base.class = &class;
    GV_NEED(file->base.name = gv_duplicate_text(context->memory, file->held->name));
    /* Of a remote file the reader would take a long tail, to save requests for pages that a look-up, which
     * opens every chunk for its statistics, never reads. */
    file->base.remote = false;
    GV_TRY(gv_parquet_open(context, &file->base, &file->parquet));
    file->base.remote = file->held->remote;
    const gv_parquet_file *parquet = file->parquet;
    GV_TRY(check_rows(open, context, file->chunk, parquet->rows));
    for (uint32_t i = 0; i < open->sheet->columns.count; i++) {
        file->columns[i] = find_column(parquet, stored_name(&open->sheet->columns.items[i]));
        GV_TRY(file->columns[i] == GV_NO_COLUMN ? lacks_column(open, context, file->chunk, i) : GV_OK);
    }
    gv_bound start = {find_column(parquet, open->sheet->row_numbers), GV_EQUAL,
                      gv_integer((int64_t)file->chunk->first_row)};
    if (start.column != GV_NO_COLUMN && parquet->rows > 0 &&
        !gv_parquet_group_may_hold(parquet, context, parquet->groups.items, &start, 1)) {
        return is_misplaced(open, context, file->chunk);
    }
    if (!file->base.remote && open->cache->open_files++ >= OPEN_FILE_LIMIT) {
        gv_file_close(file->held);
        file->held = NULL;
    }
    return GV_OK;
}

static gv_status open_chunk(void *owner, gv_context *context, uint32_t index, uint32_t end) {
    (void)end;
    gv_open_sheet *open = owner;
    chunk_file *file =
        gv_allocate_zeroed(context->memory, sizeof *file + open->sheet->columns.count * sizeof(uint32_t));
    GV_NEED(file);
    file->cache = open->cache;
    file->chunk = &open->sheet->chunks.items[index];
    gv_status status = read_footer(open, context, file);
    if (status == GV_OK) {
        gv_lazy_put(&open->files, index, file);
    } else {
        close_chunk(file);
    }
    return status;
}

gv_status gv_open_sheet_init(gv_open_sheet *open, gv_archive_cache *cache, const gv_sheet *sheet) {
    static const gv_lazy_class class = {open_chunk};
    *open = (gv_open_sheet){cache, sheet, sheet->file_type && strcmp(sheet->file_type, "parquet") == 0};
    return gv_lazy_init(&open->files, cache, &class, open, open->is_parquet ? sheet->chunks.count : 0);
}

void gv_open_sheet_close(gv_open_sheet *open) {
    for (uint32_t i = 0; i < open->files.count; i++) {
        close_chunk((chunk_file *)gv_lazy_peek(&open->files, i));
    }
}

/* One read of one chunk. Rows count from the chunk's first. */
typedef struct reading {
    gv_open_sheet *open;
    const gv_chunk *chunk;
    uint32_t column;
    gv_row_range rows;
    gv_rows_taker take;
    void *state;
    gv_arena arena;
    uint64_t seen; /* In a file that is read whole. */
    bool lacks_column;
    bool has_row_numbers;
} reading;

static bool are_all_signed(const gv_vector *values, uint32_t count) {
    int64_t bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        bits |= values->integers[i];
    }
    return bits >= 0;
}

/* A descriptor's date is days, and its timestamp milliseconds, since 1970 in no zone. So a file may have them
 * as plain integers, or mark them as UTC. */
static gv_type stored_meaning(const gv_vector *values, uint32_t count, const gv_type *wanted) {
    gv_type type = *values->type;
    bool is_integer = gv_type_is_integer(&type);
    if ((wanted->id == GV_TYPE_DATE && is_integer) ||
        (wanted->id == GV_TYPE_INT64 &&
         (is_integer || (type.id == GV_TYPE_UINT64 && are_all_signed(values, count))))) {
        return *wanted;
    }
    if (wanted->id == GV_TYPE_TIMESTAMP && (is_integer || type.id == GV_TYPE_TIMESTAMP)) {
        return (gv_type){GV_TYPE_TIMESTAMP, .scale = is_integer ? MILLISECOND_SCALE : type.scale,
                         .utc = wanted->utc};
    }
    return type;
}

static gv_status deliver(reading *self, gv_context *context, gv_vector values, uint64_t row, uint32_t count) {
    const gv_archive_column *column = &self->open->sheet->columns.items[self->column];
    gv_type meant = stored_meaning(&values, count, column->type);
    uint32_t bad_row = 0;
    gv_status status = GV_OK;
    gv_arena_reset(&self->arena);
    values.type = &meant;
    if (column->type->id == GV_TYPE_ANY) {
        status = gv_vector_widen(context, &self->arena, &values, count, column->type, &values);
    } else if (!gv_type_equal(&meant, column->type)) {
        status = gv_vector_cast(context, &self->arena, &values, count, column->type, &values, &bad_row);
    }
    if (status == GV_FAILED) {
        gv_error cause = context->error;
        return gv_archive_invalid(self->open->cache->root, context, self->chunk->path,
                                  "row %llu, column `%s`: %s", (unsigned long long)(row + bad_row) + 1,
                                  column->name, cause.message);
    }
    GV_TRY(status);
    values.type = column->type;
    return self->take(context, self->state, &values, count);
}

static gv_status file_of(gv_open_sheet *open, gv_context *context, const gv_chunk *chunk,
                         const chunk_file **file) {
    uint32_t index = (uint32_t)(chunk - open->sheet->chunks.items);
    GV_TRY(gv_lazy_need(&open->files, context, index));
    *file = gv_lazy_peek(&open->files, index);
    return GV_OK;
}

/* The part of `rows` that is among the `count` from `first`, counted from there. It may be empty. */
static gv_row_range overlap(gv_row_range rows, uint64_t first, uint64_t count) {
    uint64_t start = GV_MIN(GV_MAX(rows.start, first) - first, count);
    return (gv_row_range){start, GV_MAX(start, GV_MIN(GV_MAX(rows.end, first) - first, count))};
}

static gv_status read_row_group(reading *self, gv_context *context, const chunk_file *file, uint32_t index) {
    const gv_parquet_group *group = &file->parquet->groups.items[index];
    gv_row_range rows = overlap(self->rows, group->first_row, group->rows);
    if (rows.start == rows.end) {
        return GV_OK;
    }
    gv_parquet_reader *reader;
    gv_status status;
    GV_TRY(gv_parquet_reader_open(context, file->parquet, index, &file->columns[self->column], 1, false,
                                  &reader));
    GV_TRY_DONE(gv_parquet_reader_seek(reader, context, rows.start, rows.end));
    gv_batch batch;
    for (uint64_t row = rows.start; row < rows.end; row += batch.count) {
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(gv_parquet_reader_next(reader, context, &batch));
        GV_TRY_DONE(deliver(self, context, batch.columns[0], group->first_row + row, batch.count));
    }
done:
    gv_parquet_reader_close(reader);
    return status;
}

static gv_status read_parquet(reading *self, gv_context *context) {
    const chunk_file *file;
    GV_TRY(file_of(self->open, context, self->chunk, &file));
    for (uint32_t group = 0; group < file->parquet->groups.count; group++) {
        GV_TRY(read_row_group(self, context, file, group));
    }
    return GV_OK;
}

static gv_status take_batch(gv_context *context, void *state, const gv_batch *batch) {
    reading *self = state;
    uint64_t first = self->seen;
    self->seen += batch->count;
    if (self->has_row_numbers && first == 0 && batch->count > 0) {
        gv_value number = gv_vector_get(&batch->columns[batch->column_count - 1], 0);
        if (number.kind == GV_INTEGER && (uint64_t)number.integer != self->chunk->first_row) {
            return is_misplaced(self->open, context, self->chunk);
        }
    }
    gv_row_range rows = overlap(self->rows, first, batch->count);
    uint32_t count = (uint32_t)(rows.end - rows.start);
    if (count == 0) {
        return GV_OK;
    }
    if (!self->lacks_column) {
        return deliver(self, context, gv_vector_from(batch->columns, (uint32_t)rows.start),
                       first + rows.start, count);
    }
    gv_vector nulls;
    gv_arena_reset(&self->arena);
    GV_TRY(
        gv_vector_of_nulls(&self->arena, self->open->sheet->columns.items[self->column].type, count, &nulls));
    return self->take(context, self->state, &nulls, count);
}

/* In JSON, a column of nothing but nulls may be left out. */
static gv_status read_source(reading *self, gv_context *context, gv_source *source) {
    const gv_sheet *sheet = self->open->sheet;
    uint32_t columns[] = {gv_schema_match(&source->schema, stored_name(&sheet->columns.items[self->column])),
                          sheet->row_numbers ? gv_schema_match(&source->schema, sheet->row_numbers)
                                             : GV_NO_COLUMN};
    self->lacks_column = columns[0] == GV_NO_COLUMN;
    self->has_row_numbers = columns[1] != GV_NO_COLUMN && columns[1] != columns[0];
    if (self->lacks_column && strcmp(sheet->file_type, "json") != 0) {
        return lacks_column(self->open, context, self->chunk, self->column);
    }
    gv_request request = {columns + self->lacks_column, !self->lacks_column + self->has_row_numbers};
    gv_status status = source->class->start(source, context, &request);
    for (size_t part = 0; status == GV_OK && part < source->part_count; part++) {
        status = source->class->read(source, context, part, take_batch, self);
    }
    GV_TRY(status == GV_STOP ? GV_OK : status);
    return check_rows(self->open, context, self->chunk, self->seen);
}

static gv_status read_whole(reading *self, gv_context *context) {
    const gv_sheet *sheet = self->open->sheet;
    const gv_archive_column *column = &sheet->columns.items[self->column];
    gv_archive_root *root = self->open->cache->root;
    gv_option dialect[] = {{"header", (const char *[]){"true"}, 1},
                           {"delim", (const char *[]){","}, 1},
                           {"skip", (const char *[]){"0"}, 1}};
    gv_options options = {dialect, strcmp(sheet->file_type, "csv") == 0 ? GV_COUNT_OF(dialect) : 0};
    /* A date or a timestamp may be written as text or as a number, which is left to the file to show. */
    bool is_temporal = column->type->id == GV_TYPE_DATE || column->type->id == GV_TYPE_TIMESTAMP;
    gv_schema expected = {&(gv_field){stored_name(column), column->type}, 1};
    const gv_format *format;
    gv_file *file;
    gv_source *source = NULL;
    gv_status status;
    GV_TRY(gv_format_named(context, gv_archive_root_plugins(root)->formats, sheet->file_type, &format));
    GV_TRY(gv_archive_root_file(root, context, self->chunk->path, &file));
    GV_TRY_DONE(
        format->open_source(format, context, file, &options, is_temporal ? NULL : &expected, &source));
    status = read_source(self, context, source);
done:
    gv_source_close(source);
    gv_file_close(file);
    return status;
}

gv_status gv_sheet_read(gv_open_sheet *open, gv_context *context, uint32_t column, gv_row_range rows,
                        gv_rows_taker take, void *state) {
    while (rows.start < rows.end) {
        const gv_chunk *chunk = gv_sheet_chunk_at(open->sheet, rows.start);
        reading self = {open,
                        chunk,
                        column,
                        overlap(rows, chunk->first_row, chunk->rows),
                        take,
                        state,
                        gv_arena_make(context->memory)};
        gv_status status = (open->is_parquet ? read_parquet : read_whole)(&self, context);
        gv_arena_free(&self.arena);
        GV_TRY(status);
        rows.start = chunk->first_row + chunk->rows;
    }
    return GV_OK;
}

static gv_status narrow_chunk(const chunk_file *file, gv_context *context, gv_arena *arena,
                              const gv_bound *bound, gv_row_range rows, bool finely, gv_row_ranges *ranges) {
    GV_EACH (group, file->parquet->groups) {
        uint64_t first = file->chunk->first_row + group->first_row;
        gv_row_range own = overlap(rows, first, group->rows);
        if (own.start == own.end ||
            (bound && !gv_parquet_group_may_hold(file->parquet, context, group, bound, 1))) {
            continue;
        }
        gv_row_ranges kept = {0};
        GV_TRY(gv_push(arena, &kept, own));
        GV_TRY(bound && finely ? gv_parquet_narrow(file->parquet, context, arena, group, bound, &kept)
                               : GV_OK);
        GV_EACH (range, kept) {
            GV_TRY(gv_push(arena, ranges, (gv_row_range){first + range->start, first + range->end}));
        }
    }
    return GV_OK;
}

gv_status gv_sheet_narrow(gv_open_sheet *open, gv_context *context, gv_arena *arena, const gv_bound *bound,
                          gv_row_range rows, bool finely, gv_row_ranges *ranges) {
    if (!open->is_parquet) {
        return gv_push(arena, ranges, rows);
    }
    const gv_type *type = open->sheet->columns.items[bound->column].type;
    const gv_chunk *first = gv_sheet_chunk_at(open->sheet, rows.start);
    const gv_chunk *last = gv_sheet_chunk_at(open->sheet, rows.end - 1);
    if (!gv_lazy_peek(&open->files, (uint32_t)(last - open->sheet->chunks.items))) {
        gv_archive_root_expect(open->cache->root, context, first, (size_t)(last - first) + 1);
    }
    while (rows.start < rows.end) {
        const chunk_file *file;
        GV_TRY(file_of(open, context, gv_sheet_chunk_at(open->sheet, rows.start), &file));
        gv_bound in_file = {file->columns[bound->column], bound->comparison, bound->value};
        const gv_type *stored = gv_parquet_column(file->parquet, in_file.column)->type;
        bool compares_alike =
            gv_type_equal(stored, type) || (gv_type_is_integer(stored) && gv_type_is_integer(type));
        GV_TRY(narrow_chunk(file, context, arena, compares_alike ? &in_file : NULL, rows, finely, ranges));
        rows.start = file->chunk->first_row + file->chunk->rows;
    }
    return GV_OK;
}
