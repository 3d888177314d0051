/* Rows as CSV. A null is an empty field; text is quoted whenever it could be read back as anything else. */
#include "format/text/sink.h"
#include "format/csv/csv.h"
#include "format/csv/dialect.h"
#include "format/json/value.h"
#include "format/text/guess.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

typedef struct writer {
    gv_csv_dialect dialect;
    gv_string null_text;
    bool is_special[UINT8_MAX + 1]; /* Bytes that need quotes around them. */
    bool may_start_value[UINT8_MAX + 1];
    bool numbers_are_plain; /* No byte of a number or a date is special. */
} writer;

static bool has_special(const writer *self, const char *text, size_t length) {
    bool found = false;
    for (size_t i = 0; i < length; i++) {
        found |= self->is_special[(uint8_t)text[i]];
    }
    return found;
}

static bool would_be_misread(const writer *self, const gv_string *string) {
    const char *text = gv_string_data(string);
    size_t length = string->length;
    if (length == 0 || text[length - 1] == ' ' || gv_string_equal(string, &self->null_text)) {
        return true;
    }
    if (!self->may_start_value[(uint8_t)text[0]]) {
        return false;
    }
    if (strchr(" #%`\xef", text[0])) {
        return true;
    }
    char padded[GV_TEMPORAL_TEXT_SIZE + GV_PADDING];
    if (length >= GV_TEMPORAL_TEXT_SIZE) {
        return false;
    }
    memcpy(padded, text, length);
    memset(padded + length, 0, 2 * GV_WORD_DIGITS);
    return gv_guess_text(padded, length) != GV_GUESS_TEXT;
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

static gv_status write_field(const writer *self, gv_context *context, const char *text, size_t length,
                             bool prefers_quotes, gv_buffer *out) {
    bool needs_quotes = has_special(self, text, length);
    if (self->dialect.quote && (needs_quotes || prefers_quotes)) {
        write_quoted(self, text, length, out);
    } else if (needs_quotes) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "A value holds the delimiter or a line end, so it cannot be written without quoting");
    } else {
        gv_buffer_append(out, text, length);
    }
    return GV_OK;
}

static gv_status write_string(const writer *self, gv_context *context, const gv_string *string,
                              gv_buffer *out) {
    return write_field(self, context, gv_string_data(string), string->length, would_be_misread(self, string),
                       out);
}

static gv_status write_value(const writer *self, gv_context *context, const gv_value *value, gv_buffer *spare,
                             gv_buffer *out) {
    if (value->kind == GV_STRING) {
        return write_string(self, context, &value->string, out);
    }
    if (self->numbers_are_plain && value->kind != GV_BYTES && value->kind < GV_LIST) {
        gv_json_format_bare(out, value);
        return GV_OK;
    }
    spare->size = 0;
    gv_json_format_bare(spare, value);
    GV_TRY(gv_buffer_status(spare));
    return write_field(self, context, spare->data, spare->size, spare->size == 0, out);
}

static gv_status write_row(const writer *self, gv_context *context, const gv_batch *batch, uint32_t row,
                           gv_buffer *spare, gv_buffer *out) {
    for (const gv_vector *vector = batch->columns; vector != batch->columns + batch->column_count; vector++) {
        char *room = gv_buffer_reserve(out, GV_NUMBER_TEXT_SIZE + 1);
        GV_NEED(room);
        if (gv_vector_is_null(vector, row)) {
            gv_buffer_append(out, gv_string_data(&self->null_text), self->null_text.length);
        } else if (gv_type_is_integer(vector->type) && self->numbers_are_plain) {
            out->size += gv_format_integer(room, vector->integers[row]);
        } else if (vector->type->id == GV_TYPE_STRING) {
            GV_TRY(write_string(self, context, &vector->strings[row], out));
        } else {
            gv_value value = gv_vector_get(vector, row);
            GV_TRY(write_value(self, context, &value, spare, out));
        }
        gv_buffer_append_byte(
            out, vector + 1 == batch->columns + batch->column_count ? '\n' : self->dialect.delimiter);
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

static void mark_bytes(bool *table, const char *bytes) {
    for (; *bytes; bytes++) {
        table[(uint8_t)*bytes] = true;
    }
}

static void prepare(writer *self, const gv_csv_dialect *dialect) {
    static const char in_numbers[] = "0123456789+-.:/_[]";
    self->dialect = *dialect;
    self->null_text = dialect->null_text_count > 0 ? dialect->null_texts[0] : gv_string_of("");
    mark_bytes(self->is_special,
               (const char[]){'\n', '\r', dialect->delimiter, dialect->quote, dialect->escape, 0});
    mark_bytes(self->may_start_value, "0123456789-.tTfFnNiI #%`\xef");
    self->numbers_are_plain = !has_special(self, in_numbers, strlen(in_numbers));
    for (int letter = 'a'; letter <= 'z'; letter++) {
        self->numbers_are_plain &= !self->is_special[letter] && !self->is_special[letter - 'a' + 'A'];
    }
}

/* A name that holds another common separator is quoted too, so that the header shows which one is meant. */
static gv_status write_header(const writer *self, gv_context *context, const gv_schema *schema,
                              gv_buffer *out) {
    for (uint32_t i = 0; i < schema->count; i++) {
        const char *name = schema->items[i].name;
        gv_string string = gv_string_of(name);
        GV_TRY(write_field(self, context, name, string.length,
                           would_be_misread(self, &string) || strpbrk(name, ",;|\t"), out));
        gv_buffer_append_byte(out, i + 1 == schema->count ? '\n' : self->dialect.delimiter);
    }
    return GV_OK;
}

gv_status gv_csv_open_sink(const gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink) {
    gv_status status = GV_OK;
    gv_csv_settings settings;
    gv_text_encoder encoder = {.encode = encode,
                               .header = gv_buffer_make(context->memory),
                               .separator = "",
                               .footer = "",
                               .arena = gv_arena_make(context->memory)};
    GV_NEED_DONE(encoder.state = gv_arena_new(&encoder.arena, writer));
    GV_TRY_DONE(gv_csv_take_options(context, &encoder.arena, options, format == &gv_tsv_format ? '\t' : ',',
                                    &settings));
    prepare(encoder.state, &settings.dialect);
    GV_TRY_DONE(settings.has_header ? write_header(encoder.state, context, schema, &encoder.header) : GV_OK);
    status = gv_text_sink_open(context, output, options, &encoder, sink);
done:
    gv_text_encoder_free(&encoder);
    return status;
}
