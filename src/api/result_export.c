/* A whole result on its way to Arrow, or to a file in some format. */
#include "api/error.h"
#include "api/result.h"
#include "format/arrow/export.h"
#include "format/registry.h"
#include "format/settle.h"
#include "io/system.h"

enum {
    PIECES_IN_A_PART = 16
};

static void retain_result(void *state) {
    ((gravel_result *)state)->references++;
}

static void release_result(void *state) {
    gravel_result_free(state);
}

static gv_arrow_text text_of_piece(void *state, size_t piece, uint32_t column) {
    const gv_arrow_text *texts = ((const gravel_result *)state)->pieces.items[piece].texts;
    return texts ? texts[column] : (gv_arrow_text){0};
}

static gv_context context_for(const gravel_result *result) {
    return (gv_context){.memory = result->database->memory, .pool = result->database->pool};
}

gravel_error *gravel_result_to_arrow(gravel_result *result, struct ArrowArrayStream *stream) {
    gv_context context = context_for(result);
    gv_batch *batches = gv_new_array(context.memory, gv_batch, result->pieces.count);
    gv_status status = GV_NO_MEMORY;
    if (batches) {
        for (uint32_t i = 0; i < result->pieces.count; i++) {
            batches[i] = result->pieces.items[i].batch;
        }
        gv_arrow_owner owner = {retain_result, release_result, result, text_of_piece};
        status =
            gv_arrow_export_stream(&context, &result->schema, batches, result->pieces.count, &owner, stream);
    }
    gv_free(batches);
    return gv_error_export(&context, status, NULL, false);
}

typedef struct writing {
    gv_output output;
    FILE *file;
    const gravel_result *result;
    const gv_format *format;
    gv_sink *sink;
} writing;

static gv_status write_to_file(gv_output *output, gv_context *context, const void *data, size_t size) {
    output->size += size;
    bool written = fwrite(data, 1, size, ((writing *)output)->file) == size;
    return written ? GV_OK : gv_system_fail(context, "write", output->name);
}

static gv_status open_format(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink) {
    writing *self = state;
    return self->format->open_sink(self->format, context, &self->output, NULL, schema, sink);
}

static gv_status write_part(gv_context *context, void *state, size_t part) {
    writing *self = state;
    const gv_pieces *pieces = &self->result->pieces;
    for (size_t i = part * PIECES_IN_A_PART; i < GV_MIN((part + 1) * PIECES_IN_A_PART, pieces->count); i++) {
        GV_TRY(self->sink->class->write(self->sink, context, part, &pieces->items[i].batch));
    }
    return self->sink->class->end_part(self->sink, context, part);
}

static gv_status write_result(writing *self, gv_context *context, const char *format) {
    const gravel_result *result = self->result;
    GV_TRY(gv_format_named(context, NULL, format, &self->format));
    GV_TRY(self->format->needs_types
               ? gv_settling_sink_open(context, &result->schema, open_format, self, &self->sink)
               : open_format(context, self, &result->schema, &self->sink));
    GV_TRY(gv_parallel_for(context, gv_divide_up(result->pieces.count, PIECES_IN_A_PART), write_part, self));
    GV_TRY(self->sink->class->finish(self->sink, context));
    return fflush(self->file) == 0 ? GV_OK : gv_system_fail(context, "write", self->output.name);
}

gravel_error *gravel_result_write(gravel_result *result, const char *format, FILE *file) {
    static const gv_output_class class = {.write = write_to_file};
    gv_context context = context_for(result);
    writing self = {.output = {&class, "the output"}, .file = file, .result = result};
    gv_status status = write_result(&self, &context, format);
    gv_sink_close(self.sink);
    return gv_error_export(&context, status, NULL, false);
}
