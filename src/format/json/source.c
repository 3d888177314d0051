/* A JSON file as a source. Opening it parses every row once, in parallel, so that the schema has every key
 * and types that hold every value. A row that is no object goes in a column called `value`. */
#include "base/pool.h"
#include "format/json/json.h"
#include "format/json/records.h"

#include "format/names.h"
#include "format/text/guess.h"
#include "value/cast.h"

#define BATCH_BYTES (4 * GV_MIB)
#define INTEGER_AND_FLOAT (GV_KINDS(GV_INTEGER) | GV_KINDS(GV_FLOAT))

/* A column, and what it has held. */
typedef struct shape {
    gv_string key;
    gv_kinds kinds;
    gv_kinds item_kinds;
    bool has_wide_integer;
} shape;

typedef struct finding {
    gv_arena arena;
    gv_name_table names;
    GV_ARRAY(shape) shapes;
    uint64_t line_count;
} finding;

typedef struct json_source {
    gv_source source;
    gv_json_layout layout;
    finding all; /* Its arena holds all that the source has. */
    finding *findings;
    const gv_request *request;
} json_source;

/* The rows of one part, each with the column of each of its keys. */
typedef struct walk {
    gv_json_records records;
    gv_json_parser parser;
    gv_arena arena;
    gv_arena lasting;
    gv_map_entry spare; /* For a row that is no object. */
    gv_map row;
    GV_ARRAY(uint32_t) columns;
} walk;

static void begin_walk(walk *self, gv_context *context, const gv_json_layout *layout, size_t part) {
    *self = (walk){.records = gv_json_records_make(layout, &layout->parts.items[part]),
                   .parser = {context, &self->arena, &self->lasting},
                   .arena = gv_arena_make(context->memory),
                   .lasting = gv_arena_make(context->memory),
                   .spare.key = gv_string_of("value")};
}

static void end_walk(walk *self) {
    gv_arena_free(&self->arena);
    gv_arena_free(&self->lasting);
    gv_window_free(&self->records.window);
}

/* Rows mostly have the same keys in the same order, so the column after the last one is tried first. */
GV_INLINE uint32_t find_column(const finding *found, const gv_string *key, uint32_t likely) {
    return likely < found->shapes.count && gv_string_equal(key, &found->shapes.items[likely].key)
               ? likely
               : gv_name_table_find(&found->names, gv_string_data(key), key->length);
}

/* Keys whose columns are known and in order cannot repeat. */
static gv_status next_row(walk *self, const finding *found) {
    gv_value *value = &self->spare.value;
    GV_TRY(gv_json_records_next(&self->records, &self->parser, value));
    self->row = value->kind == GV_MAP ? value->map : (gv_map){&self->spare, value->kind != GV_NULL};
    GV_NEED(gv_reserve(&self->lasting, &self->columns, self->row.count));
    bool is_in_order = true;
    for (uint32_t i = 0, likely = 0; i < self->row.count; i++) {
        uint32_t column = find_column(found, &self->row.entries[i].key, likely);
        is_in_order &= column >= likely && column != GV_NO_COLUMN;
        self->columns.items[i] = column;
        likely = column + 1;
    }
    return is_in_order ? GV_OK : gv_json_check_keys(self->parser.context, &self->arena, &self->row);
}

static bool is_bad_row(const walk *self, gv_status status) {
    return status == GV_FAILED && self->records.length > 0;
}

static gv_status add_column(finding *found, gv_context *context, const gv_string *key, uint32_t *column) {
    if (found->shapes.count == GV_TEXT_COLUMN_LIMIT || memchr(gv_string_data(key), '\0', key->length)) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyColumns",
                       "Rows may have up to %d different keys, none with a NUL in it", GV_TEXT_COLUMN_LIMIT);
    }
    *column = found->shapes.count;
    GV_TRY(gv_name_table_add(&found->names, &found->arena, gv_string_data(key), key->length, NULL));
    return gv_push(&found->arena, &found->shapes,
                   (shape){gv_string_of(found->names.schema.items[*column].name)});
}

static bool is_wide_integer(const gv_value *value) {
    return value->kind == GV_INTEGER && gv_is_wide_integer(value->integer);
}

static void note_value(shape *known, const gv_value *value) {
    known->kinds |= GV_KINDS(value->kind);
    known->has_wide_integer |= is_wide_integer(value);
    for (uint32_t i = 0; value->kind == GV_LIST && i < value->list.count; i++) {
        known->item_kinds |= GV_KINDS(value->list.items[i].kind);
        known->has_wide_integer |= is_wide_integer(&value->list.items[i]);
    }
}

/* Rows that do not parse are left for the read to report. */
static gv_status survey_rows(finding *found, gv_context *context, walk *rows, gv_json_part *part) {
    for (;;) {
        gv_arena_reset(&rows->arena);
        gv_status status = next_row(rows, found);
        if (is_bad_row(rows, status)) {
            part->has_flaws = true;
            continue;
        }
        GV_TRY(status);
        for (uint32_t i = 0; i < rows->row.count; i++) {
            uint32_t column = rows->columns.items[i];
            GV_TRY(column == GV_NO_COLUMN ? add_column(found, context, &rows->row.entries[i].key, &column)
                                          : GV_OK);
            note_value(&found->shapes.items[column], &rows->row.entries[i].value);
        }
        part->row_count++;
    }
}

static gv_status survey_part(gv_context *context, void *state, size_t index) {
    json_source *self = state;
    finding found = self->findings[index];
    gv_json_part part = self->layout.parts.items[index];
    walk rows;
    begin_walk(&rows, context, &self->layout, index);
    rows.records.line = 0;
    rows.parser.skims = true;
    gv_status status = survey_rows(&found, context, &rows, &part);
    found.line_count = rows.records.line;
    self->findings[index] = found;
    self->layout.parts.items[index] = part;
    if (status == GV_FAILED && context->error.kind == GV_LIMIT_ERROR) {
        gv_error_prefix(context, "%s, byte %llu: ", self->layout.file->name,
                        (unsigned long long)rows.records.window.offset + 1);
    }
    end_walk(&rows);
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
        GV_EACH (seen, found->shapes) {
            column = find_column(&self->all, &seen->key, column + 1);
            GV_TRY(column == GV_NO_COLUMN ? add_column(&self->all, context, &seen->key, &column) : GV_OK);
            shape *known = &self->all.shapes.items[column];
            known->kinds |= seen->kinds;
            known->item_kinds |= seen->item_kinds;
            known->has_wide_integer |= seen->has_wide_integer;
        }
        self->source.rows += self->layout.parts.items[part].row_count;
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
    walk rows;
    gv_batch batch;
    uint32_t capacity;
    uint32_t *places; /* For each column of the schema, its place in the batch or GV_NO_COLUMN. */
    uint64_t lines[GV_BATCH_ROWS];
} reader;

static gv_status begin_batch(reader *self) {
    gv_arena *arena = &self->rows.arena;
    gv_arena_reset(arena);
    self->batch = (gv_batch){.column_count = self->request->column_count};
    GV_NEED(self->batch.columns = gv_arena_array(arena, gv_vector, self->batch.column_count));
    for (uint32_t i = 0; i < self->batch.column_count; i++) {
        const gv_type *type = self->source->source.schema.items[self->request->columns[i]].type;
        GV_TRY(gv_vector_of_nulls(arena, type, self->capacity, &self->batch.columns[i]));
    }
    return GV_OK;
}

static gv_status store_value(reader *self, gv_context *context, const gv_value *value, gv_vector *vector) {
    uint32_t row = self->batch.count;
    if (value->kind == GV_STRING && vector->type->id == GV_TYPE_STRING) {
        vector->strings[row].words[0] = value->string.words[0];
        vector->strings[row].words[1] = value->string.words[1];
    } else if (value->kind == GV_INTEGER && vector->type->id == GV_TYPE_INT64) {
        vector->integers[row] = value->integer;
    } else if (value->kind == GV_FLOAT && vector->type->id == GV_TYPE_FLOAT64) {
        vector->reals[row] = value->real;
    } else if (!gv_vector_put(vector, row, value)) {
        gv_value cast;
        GV_TRY(gv_value_cast(context, &self->rows.arena, value, vector->type, &cast));
        gv_vector_put(vector, row, &cast);
    }
    vector->nulls[row] = 0;
    return GV_OK;
}

static gv_status store_row(reader *self, gv_context *context) {
    for (uint32_t i = 0; i < self->rows.row.count; i++) {
        const gv_value *value = &self->rows.row.entries[i].value;
        uint32_t column = self->rows.columns.items[i];
        if (column != GV_NO_COLUMN && self->places[column] != GV_NO_COLUMN && value->kind != GV_NULL) {
            GV_TRY(store_value(self, context, value, &self->batch.columns[self->places[column]]));
        }
    }
    self->lines[self->batch.count++] = self->rows.records.line;
    return GV_OK;
}

/* GV_STOP if the part has ended. */
static gv_status fill_batch(reader *self, gv_context *context) {
    const gv_request *request = self->request;
    const gv_json_records *records = &self->rows.records;
    GV_TRY(begin_batch(self));
    for (size_t bytes = 0; self->batch.count < self->capacity && bytes < BATCH_BYTES;
         bytes += records->length) {
        gv_status status = next_row(&self->rows, &self->source->all);
        if (is_bad_row(&self->rows, status)) {
            gv_json_records_blame(records, context);
            GV_TRY(request->reject ? request->reject(context, request->reject_state, records->window.text,
                                                     records->length)
                                   : status);
        } else {
            GV_TRY(status == GV_OK ? store_row(self, context) : status);
        }
    }
    return GV_OK;
}

static gv_status read_rows(reader *self, gv_context *context, size_t part, gv_emit emit, void *state) {
    gv_status status = GV_OK;
    const gv_request *request = self->request;
    uint32_t column_count = self->source->source.schema.count;
    uint64_t fitting = BATCH_BYTES / sizeof(gv_value) / GV_MAX(request->column_count, 1);
    self->capacity = (uint32_t)GV_MIN(GV_MIN(fitting, GV_BATCH_ROWS),
                                      self->source->layout.parts.items[part].row_count + 1);
    begin_walk(&self->rows, context, &self->source->layout, part);
    GV_NEED_DONE(self->places = gv_arena_array(&self->rows.lasting, uint32_t, column_count));
    memset(self->places, UINT8_MAX, column_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < request->column_count; i++) {
        self->places[request->columns[i]] = i;
    }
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
    end_walk(&self->rows);
    return status;
}

static uint64_t count_rows(const gv_source *source, size_t index) {
    const gv_json_part *part = &((const json_source *)source)->layout.parts.items[index];
    return part->has_flaws ? GV_UNKNOWN_ROWS : part->row_count;
}

static gv_status read_part(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state) {
    const json_source *self = (json_source *)source;
    if (part >= self->layout.parts.count) {
        return GV_STOP;
    }
    if (self->request->column_count == 0 && count_rows(source, part) != GV_UNKNOWN_ROWS) {
        return gv_emit_count(context, count_rows(source, part), emit, state);
    }
    return read_rows(&(reader){.source = self, .request = self->request}, context, part, emit, state);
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
    static const gv_source_class class = {start, read_part, locate, close_source, count_rows};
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
