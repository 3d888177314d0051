/* Rows as JSON objects, one a line, bare or within an array. */
#include "format/text/sink.h"

#include "format/json/json.h"
#include "format/json/value.h"

typedef struct writer {
    const char *row_start;
    const char *row_end;
    gv_string *keys; /* Each as it is written, with the comma before it and the colon after. */
} writer;

static gv_status encode(const void *state, gv_context *context, const gv_batch *batch, gv_buffer *text) {
    (void)context;
    const writer *self = state;
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_buffer_append_text(text, self->row_start);
        for (uint32_t i = 0; i < batch->column_count; i++) {
            gv_value value = gv_vector_get(&batch->columns[i], row);
            gv_buffer_append(text, gv_string_data(&self->keys[i]), self->keys[i].length);
            gv_json_format(text, &value);
        }
        gv_buffer_append_text(text, self->row_end);
    }
    return GV_OK;
}

static gv_status open_array(const void *state, gv_context *context, const gv_batch *first, gv_buffer *text) {
    (void)state;
    (void)context;
    (void)first;
    gv_buffer_append_byte(text, '[');
    return GV_OK;
}

static gv_status prepare_keys(gv_arena *arena, const gv_schema *schema, writer *self) {
    gv_status status = GV_OK;
    gv_buffer key = gv_buffer_make(arena->memory);
    GV_NEED_DONE(self->keys = gv_arena_array(arena, gv_string, schema->count));
    for (uint32_t i = 0; i < schema->count; i++) {
        key.size = 0;
        gv_buffer_append(&key, ",", i > 0);
        gv_json_format_string(&key, schema->items[i].name, strlen(schema->items[i].name));
        gv_buffer_append_byte(&key, ':');
        GV_TRY_DONE(gv_buffer_status(&key));
        self->keys[i] = gv_string_view(key.data, key.size);
        GV_TRY_DONE(gv_string_keep(arena, &self->keys[i]));
    }
done:
    gv_buffer_free(&key);
    return status;
}

static gv_status open_sink(const gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink) {
    gv_status status = GV_OK;
    bool is_array = format == &gv_json_array_format;
    gv_text_encoder encoder = {.encode = encode,
                               .encode_header = is_array ? open_array : NULL,
                               .separator = is_array ? "," : "",
                               .footer = is_array ? "\n]\n" : "",
                               .empty_footer = is_array ? "]\n" : "",
                               .arena = gv_arena_make(context->memory)};
    writer *self = gv_arena_new(&encoder.arena, writer);
    GV_NEED_DONE(encoder.state = self);
    self->row_start = is_array ? ",\n{" : "{";
    self->row_end = is_array ? "}" : "}\n";

    GV_TRY_DONE(prepare_keys(&encoder.arena, schema, self));
    status = gv_text_sink_open(context, output, options, &encoder, sink);
done:
    gv_arena_free(&encoder.arena);
    return status;
}

const gv_format gv_json_array_format = {.name = "json",
                                        .suffixes = (const char *const[]){".json", NULL},
                                        .open_source = gv_json_open_source,
                                        .open_sink = open_sink,
                                        .is_text = true};

const gv_format gv_json_lines_format = {.name = "jsonl",
                                        .suffixes = (const char *const[]){".jsonl", ".ndjson", NULL},
                                        .open_source = gv_json_open_source,
                                        .open_sink = open_sink,
                                        .is_text = true};
