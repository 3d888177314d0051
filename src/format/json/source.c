/* A JSON file as a source. Opening it parses every row once, in parallel, so that the schema has every key
 * and types that hold every value. A row that is no object goes in a column called `value`. */
#include "base/pool.h"
#include "format/json/json.h"
#include "format/json/records.h"
#include "format/json/value.h"
#include "format/names.h"
#include "format/text/guess.h"
#include "value/cast.h"

#define BATCH_BYTES (4 * GV_MIB)
#define INTEGER_AND_FLOAT (GV_KINDS(GV_INTEGER) | GV_KINDS(GV_FLOAT))

/* What a column has held. */
typedef struct shape {
    gv_kinds kinds;
    gv_kinds item_kinds;
    bool has_wide_integer;
} shape;

typedef struct finding {
    gv_arena arena;
    gv_name_table names;
    GV_ARRAY(shape) shapes;
    uint64_t row_count;
    uint64_t line_count;
} finding;

typedef struct json_source {
    gv_source source;
    gv_json_layout layout;
    finding all; /* Its arena holds all that the source has. */
    finding *findings;
    const gv_request *request;
} json_source;

/* `spare` is room for the entry of a row that is no object. */
static gv_status parse_row(gv_context *context, gv_arena *arena, const gv_json_records *records,
                           gv_map_entry *spare, gv_map *row) {
    GV_TRY(gv_json_parse(context, arena, records->window.text, records->length, &spare->value));
    spare->key = gv_string_of("value");
    *row = spare->value.kind == GV_MAP ? spare->value.map : (gv_map){spare, spare->value.kind != GV_NULL};
    return GV_OK;
}

/* Rows mostly have the same keys in the same order, so the column after the last one is tried first. */
static uint32_t find_column(const gv_name_table *names, const gv_string *key, uint32_t likely) {
    const char *name = likely < names->schema.count ? names->schema.items[likely].name : NULL;
    if (name && strnlen(name, key->length + 1) == key->length &&
        memcmp(name, gv_string_data(key), key->length) == 0) {
        return likely;
    }
    return gv_name_table_find(names, gv_string_data(key), key->length);
}

static gv_status note_column(finding *found, gv_context *context, const gv_string *key, shape seen,
                             uint32_t *column) {
    *column = find_column(&found->names, key, *column + 1);
    if (*column == GV_NO_COLUMN) {
        if (found->shapes.count == GV_TEXT_COLUMN_LIMIT || memchr(gv_string_data(key), '\0', key->length)) {
            return gv_fail(context, GV_LIMIT_ERROR, "TooManyColumns",
                           "Rows may have up to %d different keys, none with a NUL in it",
                           GV_TEXT_COLUMN_LIMIT);
        }
        *column = found->shapes.count;
        GV_TRY(gv_name_table_add(&found->names, &found->arena, gv_string_data(key), key->length, NULL));
        GV_TRY(gv_push(&found->arena, &found->shapes, seen));
    }
    shape *known = &found->shapes.items[*column];
    known->kinds |= seen.kinds;
    known->item_kinds |= seen.item_kinds;
    known->has_wide_integer |= seen.has_wide_integer;
    return GV_OK;
}

static bool is_wide_integer(const gv_value *value) {
    return value->kind == GV_INTEGER && gv_is_wide_integer(value->integer);
}

static shape shape_of(const gv_value *value) {
    shape seen = {.kinds = GV_KINDS(value->kind), .has_wide_integer = is_wide_integer(value)};
    for (uint32_t i = 0; value->kind == GV_LIST && i < value->list.count; i++) {
        seen.item_kinds |= GV_KINDS(value->list.items[i].kind);
        seen.has_wide_integer |= is_wide_integer(&value->list.items[i]);
    }
    return seen;
}

/* Rows that do not parse are left for the read to report. */
static gv_status survey_rows(finding *found, gv_context *context, gv_json_records *records, gv_arena *arena) {
    for (;;) {
        gv_map_entry spare;
        gv_map row;
        GV_TRY(gv_json_records_next(records, context));
        gv_arena_reset(arena);
        gv_status status = parse_row(context, arena, records, &spare, &row);
        GV_TRY(status == GV_FAILED ? GV_OK : status);
        uint32_t column = GV_NO_COLUMN;
        for (uint32_t i = 0; status == GV_OK && i < row.count; i++) {
            GV_TRY(
                note_column(found, context, &row.entries[i].key, shape_of(&row.entries[i].value), &column));
        }
        found->row_count += status == GV_OK;
    }
}

static gv_status survey_part(gv_context *context, void *state, size_t index) {
    json_source *self = state;
    gv_json_records records = gv_json_records_make(&self->layout, &self->layout.parts.items[index]);
    gv_arena arena = gv_arena_make(context->memory);
    finding found = self->findings[index];
    records.line = 0;
    gv_status status = survey_rows(&found, context, &records, &arena);
    found.line_count = records.line;
    self->findings[index] = found;
    gv_arena_free(&arena);
    gv_window_free(&records.window);
    if (status == GV_FAILED && context->error.kind == GV_LIMIT_ERROR) {
        gv_error_prefix(context, "%s, byte %llu: ", self->layout.file->name,
                        (unsigned long long)records.window.offset + 1);
    }
    return status == GV_STOP ? GV_OK : status;
}

/* Programs write 1.0 as 1, so integers among floats are floats, if that changes none of them. */
static const gv_type *type_of_kinds(gv_kinds kinds, bool has_wide_integer) {
    kinds &= ~GV_KINDS(GV_NULL);
    if (kinds == INTEGER_AND_FLOAT && !has_wide_integer) {
        return gv_type_plain(GV_TYPE_FLOAT64);
    }
    return kinds == 0 ? gv_type_plain(GV_TYPE_NULL) : gv_type_for_kinds(kinds);
}

static gv_status merge_findings(json_source *self, gv_context *context) {
    for (uint32_t part = 0; part < self->layout.parts.count; part++) {
        const finding *found = &self->findings[part];
        uint32_t column = GV_NO_COLUMN;
        for (uint32_t i = 0; i < found->shapes.count; i++) {
            gv_string key = gv_string_of(found->names.schema.items[i].name);
            GV_TRY(note_column(&self->all, context, &key, found->shapes.items[i], &column));
        }
        self->source.rows += found->row_count;
        if (part + 1 < self->layout.parts.count) {
            self->layout.parts.items[part + 1].line = self->layout.parts.items[part].line + found->line_count;
        }
    }
    for (uint32_t i = 0; i < self->all.shapes.count; i++) {
        const shape *seen = &self->all.shapes.items[i];
        const gv_type *type = type_of_kinds(seen->kinds, seen->has_wide_integer);
        if (type->id == GV_TYPE_LIST) {
            GV_NEED(type = gv_type_list_of(&self->all.arena,
                                           type_of_kinds(seen->item_kinds, seen->has_wide_integer)));
        }
        self->all.names.schema.items[i].type = type;
    }
    self->source.schema = self->all.names.schema;
    return GV_OK;
}

static gv_status survey(json_source *self, gv_context *context) {
    uint32_t count = self->layout.parts.count;
    GV_NEED(self->findings = gv_arena_zeros(&self->all.arena, finding, count));
    for (uint32_t i = 0; i < count; i++) {
        self->findings[i].arena = gv_arena_make(context->memory);
    }
    gv_status status = gv_parallel_for(context, count, survey_part, self);
    status = status == GV_OK ? merge_findings(self, context) : status;
    for (uint32_t i = 0; i < count; i++) {
        gv_arena_free(&self->findings[i].arena);
    }
    return status;
}

typedef struct reader {
    const json_source *source;
    const gv_request *request;
    gv_json_records records;
    gv_arena arena;
    gv_batch batch;
    uint32_t *places; /* For each column of the schema, its place in the batch or GV_NO_COLUMN. */
    uint64_t lines[GV_BATCH_ROWS];
} reader;

static gv_status begin_batch(reader *self) {
    const gv_schema *schema = &self->source->source.schema;
    gv_arena_reset(&self->arena);
    self->batch = (gv_batch){.column_count = self->request->column_count};
    self->batch.columns = gv_arena_array(&self->arena, gv_vector, self->batch.column_count);
    self->places = gv_arena_array(&self->arena, uint32_t, schema->count);
    GV_NEED(self->batch.columns && self->places);
    memset(self->places, UINT8_MAX, schema->count * sizeof(uint32_t));
    for (uint32_t i = 0; i < self->batch.column_count; i++) {
        uint32_t column = self->request->columns[i];
        self->places[column] = i;
        GV_TRY(gv_vector_of_nulls(&self->arena, schema->items[column].type, GV_BATCH_ROWS,
                                  &self->batch.columns[i]));
    }
    return GV_OK;
}

static gv_status store_row(reader *self, gv_context *context, const gv_map *row) {
    uint32_t column = GV_NO_COLUMN;
    for (uint32_t i = 0; i < row->count; i++) {
        gv_value value = row->entries[i].value;
        column = find_column(&self->source->all.names, &row->entries[i].key, column + 1);
        if (column == GV_NO_COLUMN || self->places[column] == GV_NO_COLUMN || value.kind == GV_NULL) {
            continue;
        }
        gv_vector *vector = &self->batch.columns[self->places[column]];
        if (!gv_vector_put(vector, self->batch.count, &value)) {
            GV_TRY(gv_value_cast(context, &self->arena, &value, vector->type, &value));
            gv_vector_put(vector, self->batch.count, &value);
        }
        vector->nulls[self->batch.count] = 0;
    }
    self->lines[self->batch.count++] = self->records.line;
    return GV_OK;
}

/* GV_STOP if the part has ended. */
static gv_status fill_batch(reader *self, gv_context *context) {
    GV_TRY(begin_batch(self));
    for (size_t bytes = 0; self->batch.count < GV_BATCH_ROWS && bytes < BATCH_BYTES;
         bytes += self->records.length) {
        gv_map_entry spare;
        gv_map row;
        GV_TRY(gv_json_records_next(&self->records, context));
        gv_status status = parse_row(context, &self->arena, &self->records, &spare, &row);
        if (status == GV_FAILED) {
            gv_json_records_blame(&self->records, context);
            const gv_request *request = self->request;
            GV_TRY(request->reject ? request->reject(context, request->reject_state,
                                                     self->records.window.text, self->records.length)
                                   : status);
        } else {
            GV_TRY(status == GV_OK ? store_row(self, context, &row) : status);
        }
    }
    return GV_OK;
}

static gv_status read_rows(reader *self, gv_context *context, size_t part, gv_emit emit, void *state) {
    gv_status status = GV_OK;
    const gv_json_layout *layout = &self->source->layout;
    self->records = gv_json_records_make(layout, &layout->parts.items[part]);
    self->arena = gv_arena_make(context->memory);
    for (gv_status filled = GV_OK; filled == GV_OK;) {
        filled = fill_batch(self, context);
        GV_TRY_DONE(filled == GV_STOP ? GV_OK : filled);
        for (uint32_t i = 0; i < self->batch.column_count; i++) {
            gv_vector *vector = &self->batch.columns[i];
            vector->nulls = memchr(vector->nulls, 1, self->batch.count) ? vector->nulls : NULL;
        }
        GV_TRY_DONE(self->batch.count > 0 ? emit(context, state, &self->batch) : GV_OK);
    }
done:
    gv_arena_free(&self->arena);
    gv_window_free(&self->records.window);
    return status;
}

static gv_status read_part(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state) {
    const json_source *self = (json_source *)source;
    reader rows = {.source = self, .request = self->request};
    return part < self->layout.parts.count ? read_rows(&rows, context, part, emit, state) : GV_STOP;
}

static gv_status pass_rows(gv_context *context, void *state, const gv_batch *batch) {
    (void)context;
    uint64_t *rows_before = state;
    if (*rows_before < batch->count) {
        return GV_STOP;
    }
    *rows_before -= batch->count;
    return GV_OK;
}

static void locate(gv_source *source, gv_context *context, size_t part, uint64_t row, gv_buffer *place) {
    const json_source *self = (json_source *)source;
    gv_context quiet = *context;
    reader rows = {.source = self, .request = &(gv_request){.reject = gv_ignore_reject}};
    gv_buffer_append_text(place, self->layout.file->name);
    if (part < self->layout.parts.count && read_rows(&rows, &quiet, part, pass_rows, &row) == GV_STOP) {
        gv_buffer_printf(place, ", line %llu", (unsigned long long)rows.lines[row]);
    }
}

static gv_status start(gv_source *source, gv_context *context, const gv_request *request) {
    (void)context;
    json_source *self = (json_source *)source;
    self->request = request;
    source->part_count = self->layout.parts.count;
    return GV_OK;
}

static void close_source(gv_source *source) {
    gv_arena_free(&((json_source *)source)->all.arena);
    gv_free(source);
}

/* With no good row there are no columns, and an error about those would hide the cause. */
static gv_status check_some_row_parses(const json_source *self, gv_context *context) {
    reader rows = {.source = self, .request = &(gv_request){0}};
    uint64_t none = 0;
    return self->source.rows == 0 && self->layout.parts.count > 0
               ? read_rows(&rows, context, 0, pass_rows, &none)
               : GV_OK;
}

gv_status gv_json_open_source(const gv_format *format, gv_context *context, gv_file *file,
                              gv_options *options, const gv_schema *expected, gv_source **source) {
    static const gv_source_class class = {start, read_part, locate, close_source};
    (void)expected;
    gv_status status = GV_OK;
    uint64_t sample_size = 0;
    json_source *self = gv_new(context->memory, json_source);
    GV_NEED(self);
    self->source = (gv_source){.class = &class, .has_names = true, .version = file->version};
    self->all.arena = gv_arena_make(context->memory);
    self->layout.file = file;
    GV_TRY_DONE(gv_options_count(context, options, "sample_size", &sample_size));
    GV_TRY_DONE(gv_options_row_limit(context, options, &self->layout.row_limit));
    GV_TRY_DONE(gv_json_lay_out(&self->layout, context, &self->all.arena, format == &gv_json_lines_format));
    GV_TRY_DONE(survey(self, context));
    GV_TRY_DONE(check_some_row_parses(self, context));
    *source = &self->source;
done:
    if (status != GV_OK) {
        close_source(&self->source);
    }
    return status;
}
