/* Rows as CSV. A null is an empty field; text is quoted whenever it could be read back as anything else. */
#include "format/text/sink.h"
#include <ctype.h>

#include "format/csv/csv.h"
#include "format/csv/quoting.h"
#include "format/json/value.h"

#include "format/text/lanes.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

typedef enum quoting {
    IF_NEEDED,
    IF_MISREAD,
    ALWAYS
} quoting;

typedef struct writer {
    gv_lanes delimiters; /* The dialect's byte in every lane, or a line end if it has none. */
    gv_lanes quotes;
    gv_lanes escapes;
    gv_csv_dialect dialect;
    gv_string null_text;
    bool numbers_are_plain; /* No byte of a number or a date needs quotes. */
    const gv_schema *schema;
} writer;

GV_INLINE gv_lanes find_special(const writer *self, gv_lanes bytes) {
    return (gv_lanes)((bytes == '\n') | (bytes == '\r') | (bytes == self->delimiters) |
                      (bytes == self->quotes) | (bytes == self->escapes));
}

GV_INLINE gv_lanes copy_lanes(const writer *self, char *target, const char *text) {
    gv_lanes bytes = gv_lanes_load(text);
    memcpy(target, &bytes, sizeof bytes);
    return find_special(self, bytes);
}

/* Copies a string to where GV_PADDING more bytes may be written, and says whether it needs quotes. */
GV_INLINE bool copy_and_check(const writer *self, char *target, const gv_string *string) {
    const gv_lanes numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t length = string->length;
    gv_lanes found;
    if (length <= GV_STRING_INLINE) {
        gv_lanes bytes = (gv_lanes)(gv_lane_words){string->words[0] >> 32 | string->words[1] << 32,
                                                   string->words[1] >> 32};
        memcpy(target, &bytes, sizeof bytes);
        found = find_special(self, bytes) & (gv_lanes)(numbers < (uint8_t)length);
    } else if (length < sizeof(gv_lanes)) {
        uint64_t head;
        uint64_t tail;
        memcpy(&head, string->pointer, sizeof head);
        memcpy(&tail, string->pointer + length - sizeof tail, sizeof tail);
        memcpy(target, &head, sizeof head);
        memcpy(target + length - sizeof tail, &tail, sizeof tail);
        found = find_special(self, (gv_lanes)(gv_lane_words){head, tail});
    } else {
        const char *text = string->pointer;
        size_t last = length - sizeof(gv_lanes);
        found = copy_lanes(self, target + last, text + last);
        /* Two at a time, overlapping if need be, since the loop's end is hard to predict. */
        for (size_t i = 0; i < last; i += 2 * sizeof(gv_lanes)) {
            size_t second = GV_MIN(i + sizeof(gv_lanes), last);
            found |=
                copy_lanes(self, target + i, text + i) | copy_lanes(self, target + second, text + second);
        }
    }
    return ((gv_lane_words)found)[0] | ((gv_lane_words)found)[1];
}

static void write_quoted(const writer *self, const char *text, size_t length, gv_buffer *out) {
    const gv_csv_dialect *dialect = &self->dialect;
    char *next = gv_buffer_reserve(out, 2 * length + 2);
    if (!next) {
        return;
    }
    *next++ = dialect->quote;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == dialect->quote || (dialect->escape && text[i] == dialect->escape)) {
            *next++ = dialect->escape ? dialect->escape : dialect->quote;
        }
        *next++ = text[i];
    }
    *next++ = dialect->quote;
    out->size = (size_t)(next - out->data);
}

GV_INLINE gv_status write_field(const writer *self, gv_context *context, const gv_string *string,
                                quoting when, gv_buffer *out) {
    size_t length = string->length;
    char *copy = gv_buffer_reserve(out, length + GV_PADDING);
    GV_NEED(copy);
    bool needs_quotes = copy_and_check(self, copy, string);
    if (self->dialect.quote &&
        (needs_quotes || when == ALWAYS ||
         (when == IF_MISREAD && gv_csv_could_be_misread(&self->dialect, copy, length)))) {
        write_quoted(self, gv_string_data(string), length, out);
    } else if (needs_quotes) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "A value holds the delimiter or a line end, so it cannot be written without quoting");
    } else {
        out->size += length;
    }
    return GV_OK;
}

static gv_status write_value(const writer *self, gv_context *context, const gv_value *value, gv_buffer *spare,
                             gv_buffer *out) {
    if (value->kind == GV_STRING) {
        return write_field(self, context, &value->string, IF_MISREAD, out);
    }
    if (self->numbers_are_plain && value->kind != GV_BYTES && value->kind < GV_LIST) {
        gv_json_format_bare(out, value);
        return GV_OK;
    }
    spare->size = 0;
    gv_json_format_bare(spare, value);
    const char *text = gv_buffer_text(spare);
    GV_TRY(gv_buffer_status(spare));
    if (spare->size > UINT32_MAX) {
        return gv_fail(context, GV_LIMIT_ERROR, "ValueTooLarge", "A value's text is longer than 4 GiB");
    }
    gv_string field = gv_string_view(text, spare->size);
    return write_field(self, context, &field, spare->size == 0 ? ALWAYS : IF_NEEDED, out);
}

static gv_status write_row(const writer *self, gv_context *context, const gv_batch *batch, uint32_t row,
                           gv_buffer *spare, gv_buffer *out) {
    for (const gv_vector *vector = batch->columns; vector != batch->columns + batch->column_count; vector++) {
        char *room = gv_buffer_reserve(out, GV_NUMBER_TEXT_SIZE + GV_TEMPORAL_TEXT_SIZE);
        GV_NEED(room);
        *room++ = vector == batch->columns ? '\n' : self->dialect.delimiter;
        out->size++;
        if (gv_vector_is_null(vector, row)) {
            gv_buffer_append(out, gv_string_data(&self->null_text), self->null_text.length);
        } else if (gv_type_is_integer(vector->type) && self->numbers_are_plain) {
            out->size += gv_format_integer(room, vector->integers[row]);
        } else if (vector->type->id == GV_TYPE_FLOAT64 && self->numbers_are_plain) {
            out->size += gv_format_float(room, vector->reals[row]);
        } else if (vector->type->id == GV_TYPE_STRING) {
            GV_TRY(write_field(self, context, &vector->strings[row], IF_MISREAD, out));
        } else if (vector->type->id == GV_TYPE_TIMESTAMP && self->numbers_are_plain) {
            gv_value value = gv_type_decode(vector->type, vector->integers[row]);
            out->size += gv_format_temporal_in_full(room, &value);
        } else {
            gv_value value = gv_vector_get(vector, row);
            GV_TRY(write_value(self, context, &value, spare, out));
        }
    }
    return GV_OK;
}

static gv_status encode(const void *state, gv_context *context, const gv_batch *batch, gv_buffer *text) {
    gv_status status = GV_OK;
    gv_buffer spare = gv_buffer_make(context->memory);
    for (uint32_t row = 0; row < batch->count && status == GV_OK; row++) {
        status = write_row(state, context, batch, row, &spare, text);
    }
    gv_buffer_free(&spare);
    return status;
}

/* Readers take bare separators at the end of a file for a spreadsheet's padding, but not if the file stops
 * right after them. So a last row of nulls has no line end. */
static bool ends_with_empty_row(const void *state, const char *text, size_t size) {
    size_t start = size;
    while (text[start - 1] == ((const writer *)state)->dialect.delimiter) {
        start--;
    }
    return start < size && text[start - 1] == '\n';
}

static bool is_never_in_number(char byte) {
    return byte == '\0' || (!isalnum((unsigned char)byte) && !strchr("+-.:/_[]", byte));
}

static void prepare(writer *self, const gv_csv_dialect *dialect, const gv_schema *schema) {
    self->schema = schema;
    self->dialect = *dialect;
    self->dialect.width = schema->count;
    self->delimiters = (gv_lanes){0} + (uint8_t)dialect->delimiter;
    self->quotes = (gv_lanes){0} + (uint8_t)(dialect->quote ? dialect->quote : '\n');
    self->escapes = (gv_lanes){0} + (uint8_t)(dialect->escape ? dialect->escape : '\n');
    self->null_text = dialect->null_text_count > 0 ? dialect->null_texts[0] : gv_string_of("");
    self->numbers_are_plain = is_never_in_number(dialect->delimiter) && is_never_in_number(dialect->quote);
}

/* Whether the first rows leave it open that a column's only quotes will be forced ones. */
static bool may_pass_for_typed(const writer *self, const gv_batch *first, uint32_t column) {
    for (uint32_t row = 0; row < first->count; row++) {
        gv_value value = gv_vector_get(&first->columns[column], row);
        if (value.kind != GV_NULL && (value.kind != GV_STRING || value.string.length > 0)) {
            return value.kind == GV_STRING &&
                   gv_csv_forces_quotes(&self->dialect, gv_string_data(&value.string), value.string.length);
        }
    }
    return first->count > 0 && (gv_type_kinds(self->schema->items[column].type) & GV_KINDS(GV_STRING));
}

/* A name that holds another common separator is quoted too, so that the header shows which one is meant. */
static gv_status write_header(const void *state, gv_context *context, const gv_batch *first, gv_buffer *out) {
    const writer *self = state;
    const gv_schema *schema = self->schema;
    for (uint32_t i = 0; i < schema->count; i++) {
        const char *name = schema->items[i].name;
        gv_string field = gv_string_of(name);
        bool is_quoted = strpbrk(name, GV_CSV_SEPARATORS) || may_pass_for_typed(self, first, i);
        GV_TRY(write_field(self, context, &field, is_quoted ? ALWAYS : IF_MISREAD, out));
        gv_buffer_append_byte(out, i + 1 == schema->count ? '\n' : self->dialect.delimiter);
    }
    return GV_OK;
}

gv_status gv_csv_open_sink(const gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink) {
    gv_status status = GV_OK;
    gv_csv_settings settings;
    gv_text_encoder encoder = {.encode = encode,

                               .separator = "\n",
                               .footer = "\n",
                               .empty_footer = "",
                               .omits_footer = ends_with_empty_row,
                               .arena = gv_arena_make(context->memory)};
    GV_NEED_DONE(encoder.state = gv_arena_new(&encoder.arena, writer));
    GV_TRY_DONE(gv_csv_take_options(context, &encoder.arena, options, format == &gv_tsv_format ? '\t' : ',',
                                    &settings));
    prepare(encoder.state, &settings.dialect, schema);
    encoder.encode_header = settings.has_header ? write_header : NULL;
    status = gv_text_sink_open(context, output, options, &encoder, sink);
done:
    gv_arena_free(&encoder.arena);
    return status;
}
