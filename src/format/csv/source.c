/* The second pass: each part's rows as batches. Bad rows are reported in the file's order. */
#include "format/csv/source.h"

#include "format/csv/csv.h"

typedef struct reader {
    const gv_csv_source *source;
    const gv_request *request;
    gv_context *context;
    gv_csv_cursor *cursor;
    gv_arena arena;
    uint32_t *kept; /* The cursor's row for each row of the batch; NULL if they are the same. */
} reader;

static const char *column_at(const gv_csv_source *self, uint32_t field) {
    for (uint32_t i = 0; i < self->source.schema.count; i++) {
        if (self->columns[i].field == field) {
            return self->source.schema.items[i].name;
        }
    }
    return NULL;
}

/* Adds the place to the context's error, then fails with it or rejects the row. */
static gv_status report(const reader *self, gv_csv_field row, const char *column) {
    gv_error_prefix(self->context, "%s, line %llu%s%s%s: ", self->source->file->name,
                    (unsigned long long)gv_csv_cursor_line(self->cursor, row.text),
                    column ? ", column '" : "", column ? column : "", column ? "'" : "");
    const gv_request *request = self->request;
    return request->reject ? request->reject(self->context, request->reject_state, row.text, row.length)
                           : GV_FAILED;
}

static gv_status report_flaw(const reader *self) {
    const gv_csv_cursor *cursor = self->cursor;
    const gv_csv_dialect *dialect = cursor->dialect;
    const char *column = column_at(self->source, cursor->bad_field);
    if (cursor->flaw == GV_CSV_BAD_QUOTES) {
        gv_error_set(
            self->context, GV_NO_POSITION, GV_DATA_ERROR, "BadQuotes",
            "A quote is not closed, or text follows it. Double a quote inside quotes, or describe the "
            "file with the options quote and escape");
    } else if (cursor->flaw == GV_CSV_NOT_UTF8) {
        gv_error_set(self->context, GV_NO_POSITION, GV_DATA_ERROR, "InvalidEncoding",
                     "The text is not UTF-8. Name the file's encoding, as in encoding='windows-1252'");
    } else {
        const char delimiter[] = {dialect->delimiter, '\0'};
        gv_error_set(
            self->context, GV_NO_POSITION, GV_DATA_ERROR, "WrongFieldCount",
            "Expected %u field%s separated by '%s', but found %u. %s", dialect->width,
            dialect->width == 1 ? "" : "s", dialect->delimiter == '\t' ? "\\t" : delimiter, cursor->bad_field,
            column ? "null_padding=true fills short rows with nulls"
                   : "Put quotes around text that holds the separator, or set the option delim or skip");
    }
    return report(self, cursor->bad_row, column);
}

/* Converts the row again, a field at a time, to learn what was wrong with it. */
static gv_status report_bad_value(reader *self, uint32_t row) {
    const gv_csv_source *source = self->source;
    for (uint32_t i = 0; i < self->request->column_count; i++) {
        uint32_t column = self->request->columns[i];
        gv_csv_field field = gv_csv_cursor_field(self->cursor, row, source->columns[column].field);
        gv_value value;
        gv_status status = gv_csv_convert_field(source, self->context, &self->arena, column, field, &value);
        if (status == GV_FAILED) {
            return report(self, gv_csv_cursor_row(self->cursor, row),
                          source->source.schema.items[column].name);
        }
        GV_TRY(status);
    }
    gv_error_set(self->context, GV_NO_POSITION, GV_DATA_ERROR, "BadRow", "A value does not fit its column");
    return report(self, gv_csv_cursor_row(self->cursor, row), NULL);
}

static gv_status drop_bad_rows(reader *self, const uint8_t *bad, gv_batch *batch) {
    GV_NEED(self->kept = gv_arena_array(&self->arena, uint32_t, batch->count));
    batch->count = 0;
    for (uint32_t row = 0; row < self->cursor->row_count; row++) {
        if (bad[row]) {
            GV_TRY(report_bad_value(self, row));
        } else {
            self->kept[batch->count++] = row;
        }
    }
    for (uint32_t i = 0; i < batch->column_count; i++) {
        gv_vector all = batch->columns[i];
        GV_TRY(gv_vector_gather(&self->arena, &all, self->kept, batch->count, &batch->columns[i]));
    }
    return GV_OK;
}

static gv_status emit_rows(reader *self, gv_emit emit, void *state) {
    gv_batch batch = {.column_count = self->request->column_count, .count = self->cursor->row_count};
    batch.columns = gv_arena_array(&self->arena, gv_vector, batch.column_count);
    uint8_t *bad = gv_arena_zeroed(&self->arena, batch.count);
    GV_NEED(batch.columns && bad);
    for (uint32_t i = 0; i < batch.column_count; i++) {
        GV_TRY(gv_csv_convert(self->source, self->context, &self->arena, self->cursor,
                              self->request->columns[i], bad, &batch.columns[i]));
    }
    self->kept = NULL;
    if (memchr(bad, 1, batch.count)) {
        GV_TRY(drop_bad_rows(self, bad, &batch));
    }
    return batch.count > 0 ? emit(self->context, state, &batch) : GV_OK;
}

static gv_status read_rows(reader *self, const gv_csv_part *part, gv_emit emit, void *state) {
    gv_status status = GV_OK;
    gv_window window = gv_window_make(self->source->file, part->start, part->end, part->end);
    self->arena = gv_arena_make(self->context->memory);
    self->cursor =
        gv_csv_cursor_create(self->context->memory, &self->source->settings.dialect, window, part->line);
    GV_NEED_DONE(self->cursor);
    while ((status = gv_csv_cursor_next(self->cursor, self->context)) == GV_OK) {
        gv_arena_reset(&self->arena);
        GV_TRY_DONE(emit_rows(self, emit, state));
        GV_TRY_DONE(self->cursor->flaw == GV_CSV_SOUND ? GV_OK : report_flaw(self));
    }
    status = status == GV_STOP ? GV_OK : status;
done:
    gv_csv_cursor_destroy(self->cursor);
    gv_arena_free(&self->arena);
    return status;
}

static gv_status read_part(gv_source *source, gv_context *context, size_t number, gv_emit emit, void *state) {
    const gv_csv_source *self = (gv_csv_source *)source;
    if (number >= self->parts.count) {
        return GV_STOP;
    }
    const gv_csv_part *part = &self->parts.items[number];
    if (self->request->column_count == 0 && !part->has_flaws && !self->request->reject) {
        return gv_emit_count(context, part->row_count, emit, state);
    }
    return read_rows(&(reader){.source = self, .request = self->request, .context = context}, part, emit,
                     state);
}

typedef struct search {
    reader reader;
    uint64_t rows_before;
    uint64_t line;
} search;

static gv_status find_row(gv_context *context, void *state, const gv_batch *batch) {
    (void)context;
    search *self = state;
    if (self->rows_before >= batch->count) {
        self->rows_before -= batch->count;
        return GV_OK;
    }
    uint32_t row = self->reader.kept ? self->reader.kept[self->rows_before] : (uint32_t)self->rows_before;
    self->line = gv_csv_cursor_line(self->reader.cursor, gv_csv_cursor_row(self->reader.cursor, row).text);
    return GV_STOP;
}

static void locate(gv_source *source, gv_context *context, size_t part, uint64_t row, gv_buffer *place) {
    const gv_csv_source *self = (gv_csv_source *)source;
    gv_context quiet = *context;
    gv_request request = *self->request;
    request.reject = gv_ignore_reject;
    search found = {.reader = {.source = self, .request = &request, .context = &quiet}, .rows_before = row};
    gv_buffer_append_text(place, self->file->name);
    if (part < self->parts.count &&
        read_rows(&found.reader, &self->parts.items[part], find_row, &found) == GV_STOP) {
        gv_buffer_printf(place, ", line %llu", (unsigned long long)found.line);
    }
}

static gv_status start(gv_source *source, gv_context *context, const gv_request *request) {
    (void)context;
    gv_csv_source *self = (gv_csv_source *)source;
    self->request = request;
    source->part_count = self->parts.count;
    return GV_OK;
}

static uint64_t count_rows(const gv_source *source, size_t index) {
    const gv_csv_part *part = &((const gv_csv_source *)source)->parts.items[index];
    return part->has_flaws ? GV_UNKNOWN_ROWS : part->row_count;
}

static void close_source(gv_source *source) {
    gv_arena_free(&((gv_csv_source *)source)->arena);
    gv_free(source);
}

gv_status gv_csv_open_source(const gv_format *format, gv_context *context, gv_file *file, gv_options *options,
                             const gv_schema *expected, gv_source **source) {
    static const gv_source_class class = {start, read_part, locate, close_source, count_rows};
    gv_status status = GV_OK;
    gv_csv_source *self = gv_new(context->memory, gv_csv_source);
    GV_NEED(self);
    self->source = (gv_source){.class = &class, .version = file->version};
    self->arena = gv_arena_make(context->memory);
    self->file = file;
    char delimiter = format == &gv_tsv_format ? '\t' : ',';
    GV_TRY_DONE(gv_csv_take_options(context, &self->arena, options, delimiter, &self->settings));
    GV_TRY_DONE(gv_csv_take_reading_options(context, &self->arena, options, &self->settings));
    GV_TRY_DONE(gv_csv_sniff(self, context, expected));
    GV_TRY_DONE(gv_csv_survey(self, context));
    GV_TRY_DONE(gv_csv_advise(self, context));
    *source = &self->source;
done:
    if (status != GV_OK) {
        close_source(&self->source);
    }
    return status;
}
