/* From fields to vectors, a column at a time. Each common type has a quick loop for plainly written values;
 * any other field goes through the general cast. */
#include "format/csv/source.h"
#include "format/json/value.h"
#include "value/cast.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

/* Stores a field that is not empty, or returns false. */
typedef bool (*quick_reader)(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                             uint32_t row);

typedef struct conversion {
    const gv_csv_source *source;
    gv_context *context;
    gv_arena *arena;
    const gv_csv_cursor *cursor;
    uint32_t column;
    uint8_t *bad;
    gv_vector *vector;
} conversion;

static gv_status split_array(gv_arena *arena, const gv_csv_cell *cell, char delimiter, gv_value *list) {
    GV_ARRAY(gv_value) items = {0};
    const char *end = cell->text + cell->length;
    for (const char *next = cell->text; next <= end && cell->length > 0;) {
        const char *after = memchr(next, delimiter, (size_t)(end - next));
        after = after ? after : end;
        GV_TRY(gv_push(arena, &items, gv_text(gv_string_view(next, (size_t)(after - next)))));
        next = after + 1;
    }
    *list = gv_list_value(items.items, items.count);
    return GV_OK;
}

/* Nested values are written as JSON. The cast reads Cypher's and Kuzu's spellings. */
static gv_status read_nested(gv_context *context, gv_arena *arena, const gv_csv_cell *cell,
                             const gv_type *type, gv_value *value) {
    if (cell->text[0] != '[' && cell->text[0] != '{') {
        return type->id == GV_TYPE_LIST ? split_array(arena, cell, ',', value) : GV_OK;
    }
    gv_value parsed;
    gv_status status = gv_json_parse(context, arena, cell->text, cell->length, &parsed);
    if (status == GV_OK) {
        *value = parsed;
    }
    return status == GV_FAILED ? GV_OK : status;
}

gv_status gv_csv_convert_field(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                               uint32_t column, gv_csv_field field, gv_value *value) {
    const gv_csv_dialect *dialect = &self->settings.dialect;
    const gv_type *type = self->source.schema.items[column].type;
    bool is_nested = type->id >= GV_TYPE_LIST;
    gv_csv_cell cell;
    GV_TRY(gv_csv_read_cell(dialect, arena, field.text, field.length, &cell));
    if (!is_nested && gv_type_layout(type) != GV_LAYOUT_STRING) {
        GV_TRY(gv_csv_standardize(dialect, arena, &cell));
    }
    gv_value text = gv_text(gv_string_view(cell.text, cell.length));
    if (!cell.is_null && self->columns[column].array_delimiter) {
        GV_TRY(split_array(arena, &cell, self->columns[column].array_delimiter, &text));
    } else if (cell.is_null || (is_nested && cell.length == 0)) {
        *value = gv_null();
        return GV_OK;
    } else if (is_nested) {
        GV_TRY(read_nested(context, arena, &cell, type, &text));
    }
    return gv_value_cast(context, arena, &text, type, value);
}

static gv_status store_null(const conversion *job, uint32_t row) {
    size_t width = gv_layout_width(gv_type_layout(job->vector->type));
    if (!job->vector->nulls) {
        GV_TRY(gv_vector_allow_nulls(job->arena, job->vector, job->cursor->row_count));
    }
    job->vector->nulls[row] = 1;
    memset(job->vector->bytes + row * width, 0, width);
    return GV_OK;
}

static gv_status convert_slowly(const conversion *job, gv_csv_field field, uint32_t row) {
    gv_value value = gv_null();
    gv_status status =
        field.length == 0 && !job->cursor->dialect->null_texts
            ? GV_OK
            : gv_csv_convert_field(job->source, job->context, job->arena, job->column, field, &value);
    if (status == GV_OK && value.kind != GV_NULL && gv_vector_put(job->vector, row, &value)) {
        return GV_OK;
    }
    job->bad[row] |= status != GV_OK || value.kind != GV_NULL;
    return status == GV_NO_MEMORY ? status : store_null(job, row);
}

/* With no escapes or bad quotes about, a field that starts with a quote also ends with one. */
GV_INLINE gv_status convert_rows(const conversion *job, quick_reader read) {
    const gv_csv_cursor *cursor = job->cursor;
    const gv_csv_dialect *dialect = cursor->dialect;
    const char *text = cursor->window.text;
    const uint32_t *ends = cursor->index.ends + job->source->columns[job->column].field;
    const uint32_t count = cursor->row_count;
    const bool strips_quotes = dialect->quote && !cursor->index.has_bad_quotes;
    gv_vector vector = *job->vector;
    for (uint32_t row = 0; row < count; row++) {
        gv_csv_field field = gv_csv_field_after(text, ends + cursor->rows[row]);
        if (GV_LIKELY(field.length > 0 && read(dialect, field, &vector, row))) {
            continue;
        }
        if (field.length > 2 && strips_quotes && field.text[0] == dialect->quote &&
            vector.type->id != GV_TYPE_STRING &&
            read(dialect, (gv_csv_field){field.text + 1, field.length - 2}, &vector, row)) {
            continue;
        }
        GV_TRY(convert_slowly(job, field, row));
    }
    return GV_OK;
}

GV_INLINE bool read_integer(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                            uint32_t row) {
    (void)dialect;
    return gv_read_digits(field.text, field.length, &vector->integers[row]) ||
           gv_read_plain_integer(field.text, field.length, &vector->integers[row]) ||
           gv_parse_integer(field.text, field.length, &vector->integers[row]);
}

GV_INLINE bool read_narrow_integer(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                                   uint32_t row) {
    if (!read_integer(dialect, field, vector, row)) {
        return false;
    }
    gv_value value = gv_integer(vector->integers[row]);
    return (uint64_t)value.integer <= INT8_MAX ||
           (vector->type->id == GV_TYPE_INT32 && value.integer == (int32_t)value.integer) ||
           gv_vector_put(vector, row, &value);
}

GV_INLINE bool read_float(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                          uint32_t row) {
    (void)dialect;
    return gv_read_plain_float(field.text, field.length, &vector->reals[row]) ||
           (gv_parse_float(field.text, field.length, &vector->reals[row]) &&
            __builtin_isnormal(vector->reals[row]));
}

GV_INLINE bool read_boolean(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                            uint32_t row) {
    (void)dialect;
    bool boolean = false;
    bool valid = gv_read_boolean(field.text, field.length, &boolean);
    vector->bytes[row] = boolean;
    return valid;
}

GV_INLINE bool read_temporal(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                             uint32_t row) {
    (void)dialect;
    gv_value value;
    return gv_temporal_recognize(field.text, field.length, &value) && gv_vector_put(vector, row, &value);
}

GV_INLINE bool read_string(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                           uint32_t row) {
    vector->strings[row] = gv_string_view_padded(field.text, field.length);
    return field.text[0] != dialect->quote;
}

/* For rows with no escapes and no bad quotes. */
GV_INLINE bool read_simple_string(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                                  uint32_t row) {
    size_t quotes = field.text[0] == dialect->quote;
    vector->strings[row] = gv_string_view_padded(field.text + quotes, field.length - 2 * quotes);
    return true;
}

GV_INLINE bool read_nothing(const gv_csv_dialect *dialect, gv_csv_field field, gv_vector *vector,
                            uint32_t row) {
    (void)dialect;
    (void)field;
    (void)vector;
    (void)row;
    return false;
}

gv_status gv_csv_convert(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                         const gv_csv_cursor *cursor, uint32_t column, uint8_t *bad, gv_vector *vector) {
    const gv_csv_dialect *dialect = cursor->dialect;
    const gv_type *type = self->source.schema.items[column].type;
    conversion job = {self, context, arena, cursor, column, bad, vector};
    GV_TRY(gv_vector_allocate(arena, type, cursor->row_count, vector));
    gv_kinds kinds = gv_csv_is_standard(dialect) ? gv_type_kinds(type) : 0;
    if (kinds == GV_KINDS(GV_STRING) && !dialect->skips_spaces) {
        bool is_simple = dialect->quote && !cursor->index.has_escapes && !cursor->index.has_bad_quotes;
        return is_simple ? convert_rows(&job, read_simple_string) : convert_rows(&job, read_string);
    }
    if (kinds & GV_KINDS(GV_INTEGER)) {
        return type->id == GV_TYPE_INT64 ? convert_rows(&job, read_integer)
                                         : convert_rows(&job, read_narrow_integer);
    }
    if (kinds && type->id == GV_TYPE_FLOAT64) {
        return convert_rows(&job, read_float);
    }
    if (kinds == GV_KINDS(GV_BOOLEAN)) {
        return convert_rows(&job, read_boolean);
    }
    return kinds & GV_TEMPORAL_KINDS ? convert_rows(&job, read_temporal) : convert_rows(&job, read_nothing);
}
