/* From fields to vectors, a column at a time. Each common type has a quick loop for plainly written values;
 * any other field goes through the general cast. */
#include "format/csv/lanes.h"
#include "format/csv/source.h"
#include "format/json/value.h"
#include "format/text/dates.h"
#include "value/cast.h"
#include "value/text.h"

/* What the quick loops need, copied so that it stays in registers. */
typedef struct target {
    gv_type type;
    void *data;
    char quote;
} target;

/* Stores a field that is not empty, or returns false. */
typedef bool (*quick_reader)(gv_csv_field field, const target *into, uint32_t row);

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

static gv_status fail_spelling(gv_context *context, gv_csv_cell cell, gv_guess guess, gv_guess column) {
    gv_buffer advice = gv_buffer_make(context->memory);
    gv_spelling_advise(&advice, cell.text, cell.length);
    gv_error_set(context, GV_NO_POSITION, GV_DATA_ERROR, "AmbiguousValue", "'%.*s' %s. %s", (int)cell.length,
                 cell.text,
                 (guess & GV_GUESS_CALENDAR) && (guess & GV_GUESS_TEXT)
                     ? "has no century, or does not match the date format"
                 : column & GV_GUESS_BOTH_WAYS
                     ? "is not spelled as other values of the column are, or as the options say"
                     : "can be read in two ways",
                 gv_buffer_text(&advice));
    gv_buffer_free(&advice);
    return GV_FAILED;
}

/* Gives a number or a date its standard spelling, which may borrow from `room`. */
static gv_status respell(const gv_csv_dialect *dialect, gv_context *context, gv_guess column,
                         gv_respelled *room, gv_csv_cell *cell) {
    gv_csv_cell written = *cell;
    gv_guess way = gv_guess_way(column);
    gv_guess guess = gv_csv_respell(dialect, way, room, cell);
    bool is_refused_date = (guess & GV_GUESS_CALENDAR) && (guess & GV_GUESS_TEXT);
    bool is_clear = !(guess & GV_GUESS_ANY_WAY) || (guess & way) || (way && (guess & GV_GUESS_EITHER_WAY));
    return !((guess | column) & GV_GUESS_LOCAL) || (is_clear && !is_refused_date)
               ? GV_OK
               : fail_spelling(context, written, guess, column);
}

gv_status gv_csv_convert_field(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                               uint32_t column, gv_csv_field field, gv_value *value) {
    const gv_csv_dialect *dialect = &self->settings.dialect;
    const gv_type *type = self->source.schema.items[column].type;
    bool is_nested = type->id >= GV_TYPE_LIST;
    gv_respelled room;
    gv_csv_cell cell;
    GV_TRY(gv_csv_read_cell(dialect, arena, field.text, field.length, &cell));
    if (!is_nested && gv_type_layout(type) != GV_LAYOUT_STRING) {
        GV_TRY(gv_csv_standardize(dialect, arena, &cell));
        GV_TRY(self->guesses[column] && !cell.is_null
                   ? respell(dialect, context, self->guesses[column], &room, &cell)
                   : GV_OK);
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

/* A number or a date in quotes gets a second quick try without them. */
GV_INLINE gv_status convert_rows(const conversion *job, quick_reader read) {
    const gv_csv_cursor *cursor = job->cursor;
    const char *text = cursor->window.text;
    const uint32_t *ends = cursor->index.ends + job->source->columns[job->column].field;
    const uint32_t count = cursor->row_count;
    const target into = {*job->vector->type, job->vector->data, cursor->dialect->quote};
    const bool strips_quotes = into.quote && !cursor->index.has_bad_quotes && into.type.id != GV_TYPE_STRING;
    for (uint32_t row = 0; row < count; row++) {
        gv_csv_field field = gv_csv_field_after(text, ends + cursor->rows[row]);
        if (GV_LIKELY(field.length > 0 && read(field, &into, row))) {
            continue;
        }
        if (field.length > 2 && strips_quotes && field.text[0] == into.quote &&
            read((gv_csv_field){field.text + 1, field.length - 2}, &into, row)) {
            continue;
        }
        GV_TRY(convert_slowly(job, field, row));
    }
    return GV_OK;
}

GV_INLINE bool read_integer(gv_csv_field field, const target *into, uint32_t row) {
    int64_t *integer = (int64_t *)into->data + row;
    return GV_LIKELY(gv_csv_read_integer(field, integer)) ||
           gv_parse_integer(field.text, field.length, integer);
}

GV_INLINE bool read_narrow_integer(gv_csv_field field, const target *into, uint32_t row) {
    if (!read_integer(field, into, row)) {
        return false;
    }
    int64_t integer = ((int64_t *)into->data)[row];
    if (into->type.id == GV_TYPE_INT32) {
        return integer == (int32_t)integer;
    }
    gv_value value = gv_integer(integer);
    return gv_type_holds(&(gv_type){.id = into->type.id}, &value);
}

GV_INLINE bool read_float(gv_csv_field field, const target *into, uint32_t row) {
    double *real = (double *)into->data + row;
    return GV_LIKELY(gv_csv_read_float(field, real)) || gv_parse_float(field.text, field.length, real);
}

GV_INLINE bool read_boolean(gv_csv_field field, const target *into, uint32_t row) {
    return gv_read_boolean(field.text, field.length, (bool *)into->data + row);
}

GV_INLINE bool read_date(gv_csv_field field, const target *into, uint32_t row) {
    return field.length == GV_PLAIN_DATE_LENGTH &&
           gv_read_plain_date(field.text, (int64_t *)into->data + row);
}

GV_INLINE bool read_timestamp(gv_csv_field field, const target *into, uint32_t row) {
    gv_plain_timestamp found;
    int64_t *ticks = (int64_t *)into->data + row;
    return gv_read_plain_timestamp(field.text, field.length, &found) && found.places <= into->type.scale &&
           !__builtin_mul_overflow(found.seconds, gv_powers_of_ten[into->type.scale], ticks) &&
           !__builtin_add_overflow(*ticks, found.fraction * gv_powers_of_ten[into->type.scale - found.places],
                                   ticks);
}

GV_INLINE bool read_string(gv_csv_field field, const target *into, uint32_t row) {
    ((gv_string *)into->data)[row] = gv_csv_field_view(field);
    return field.text[0] != into->quote;
}

/* With no escapes or bad quotes about, a field that starts with a quote also ends with one. */
GV_INLINE bool read_simple_string(gv_csv_field field, const target *into, uint32_t row) {
    size_t quotes = field.text[0] == into->quote;
    ((gv_string *)into->data)[row] =
        gv_csv_field_view((gv_csv_field){field.text + quotes, field.length - 2 * quotes});
    return true;
}

GV_INLINE bool read_nothing(gv_csv_field field, const target *into, uint32_t row) {
    (void)field;
    (void)into;
    (void)row;
    return false;
}

gv_status gv_csv_convert(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                         const gv_csv_cursor *cursor, uint32_t column, uint8_t *bad, gv_vector *vector) {
    const gv_csv_dialect *dialect = cursor->dialect;
    const gv_type *type = self->source.schema.items[column].type;
    conversion job = {self, context, arena, cursor, column, bad, vector};
    GV_TRY(gv_vector_allocate(arena, type, cursor->row_count, vector));
    bool is_simple = dialect->quote && !cursor->index.has_escapes && !cursor->index.has_bad_quotes;
    bool is_plain = gv_csv_is_standard(dialect) && !(type->id == GV_TYPE_STRING && dialect->skips_spaces);
    gv_guess guess = self->guesses[column];
    if (type->id == GV_TYPE_FLOAT64 && (guess & GV_GUESS_LOCAL) &&
        gv_guess_way(guess) != GV_GUESS_FIRST_WAY) {
        is_plain = false;
    }
    switch (is_plain ? type->id : GV_TYPE_ANY) {
    case GV_TYPE_STRING:
        return is_simple ? convert_rows(&job, read_simple_string) : convert_rows(&job, read_string);
    case GV_TYPE_INT64:
        return convert_rows(&job, read_integer);
    case GV_TYPE_FLOAT64:
        return convert_rows(&job, read_float);
    case GV_TYPE_BOOLEAN:
        return convert_rows(&job, read_boolean);
    case GV_TYPE_DATE:
        return convert_rows(&job, read_date);
    case GV_TYPE_TIMESTAMP:
        return convert_rows(&job, read_timestamp);
    default:
        return is_plain && type->id <= GV_TYPE_UINT64 ? convert_rows(&job, read_narrow_integer)
                                                      : convert_rows(&job, read_nothing);
    }
}
