/* A file format that a program registers. It reads and writes Arrow, and the engine does the rest. */
#include "api/arrow_sink.h"
#include "api/database.h"
#include "api/error.h"
#include "format/arrow/export.h"
#include "format/arrow/import.h"
#include "format/registry.h"

typedef struct plugin_format {
    gv_format format;
    gravel_format given;
    gv_names options;
} plugin_format;

struct gravel_file {
    gv_memory *memory;
    const gravel_format *given;
    gv_file *input;
    struct ArrowArrayStream stream; /* What the format made of the input. */
    gv_output *output;
    void *writer;
    const char *values[]; /* Of the format's options. */
};

uint64_t gravel_file_size(const gravel_file *file) {
    return file->input ? file->input->size : file->output->size;
}

gravel_error *gravel_file_read(gravel_file *file, uint64_t offset, size_t size, void *into) {
    if (!file->input) {
        return gv_error_usage("WrongDirection", "This file is being written, and cannot be read");
    }
    gv_context context = {.memory = file->memory};
    return gv_error_export(&context, gv_file_read(file->input, &context, offset, size, into), NULL, false);
}

gravel_error *gravel_file_append(gravel_file *file, const void *data, size_t size) {
    if (!file->output) {
        return gv_error_usage("WrongDirection", "This file is being read, and cannot be written");
    }
    gv_context context = {.memory = file->memory};
    return gv_error_export(&context, file->output->class->write(file->output, &context, data, size), NULL,
                           false);
}

static gv_status new_file(const gv_format *format, gv_context *context, gv_options *options, bool supported,
                          gravel_file **file) {
    const plugin_format *self = (const plugin_format *)format;
    if (!supported) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "UnsupportedFormat", "The format '%s' can only be %s",
                       format->name, self->given.read ? "read" : "written");
    }
    *file = gv_allocate_zeroed(context->memory, sizeof **file + self->options.count * sizeof(char *));
    GV_NEED(*file);
    (*file)->memory = context->memory;
    (*file)->given = &self->given;
    gv_status status = GV_OK;
    for (uint32_t i = 0; status == GV_OK && i < self->options.count; i++) {
        status = gv_options_text(context, options, self->options.items[i], &(*file)->values[i]);
    }
    if (status != GV_OK) {
        gv_free(*file);
    }
    return status;
}

/* These four pass the format's stream on, so that the file is freed with it. */
static struct ArrowArrayStream *inner(struct ArrowArrayStream *stream) {
    return &((gravel_file *)stream->private_data)->stream;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    return inner(stream)->get_schema(inner(stream), schema);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    return inner(stream)->get_next(inner(stream), array);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return inner(stream)->get_last_error(inner(stream));
}

static void release_stream(struct ArrowArrayStream *stream) {
    inner(stream)->release(inner(stream));
    gv_free(stream->private_data);
    stream->release = NULL;
}

static gv_status open_source(const gv_format *format, gv_context *context, gv_file *input,
                             gv_options *options, const gv_schema *expected, gv_source **source) {
    (void)expected;
    const gravel_format *given = &((const plugin_format *)format)->given;
    gravel_file *file;
    GV_TRY(new_file(format, context, options, given->read != NULL, &file));
    file->input = input;
    gravel_error *error = given->read(given->state, file, file->values, &file->stream);
    if (error) {
        gv_free(file);
        return gv_error_import(context, error, GV_DATA_ERROR, input->name);
    }
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, file};
    GV_TRY(gv_arrow_source_open(context, &stream, input->name, source));
    (*source)->version = input->version;
    return GV_OK;
}

static gv_status write_array(void *state, gv_context *context, struct ArrowArray *array) {
    gravel_file *file = state;
    return gv_error_import(context, file->given->write(file->writer, array), GV_IO_ERROR, file->output->name);
}

static gv_status finish_writer(void *state, gv_context *context) {
    gravel_file *file = state;
    return gv_error_import(context, file->given->finish(file->writer), GV_IO_ERROR, file->output->name);
}

static void close_writer(void *state) {
    gravel_file *file = state;
    if (file->output) {
        file->given->close_writer(file->writer);
    }
    gv_free(file);
}

static gv_status open_writer(gravel_file *file, gv_context *context, const gv_schema *schema) {
    struct ArrowSchema exported;
    GV_TRY(gv_arrow_export_schema(context, schema, &exported));
    gravel_error *error =
        file->given->open_writer(file->given->state, file, file->values, &exported, &file->writer);
    if (exported.release) {
        exported.release(&exported);
    }
    return gv_error_import(context, error, GV_IO_ERROR, file->output->name);
}

/* With an empty schema, the sink is opened only for its options to be taken. */
static gv_status open_sink(const gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink) {
    gravel_file *file;
    GV_TRY(new_file(format, context, options, ((const plugin_format *)format)->given.open_writer != NULL,
                    &file));
    file->output = schema->count > 0 ? output : NULL;
    gv_status status = file->output ? open_writer(file, context, schema) : GV_OK;
    if (status != GV_OK) {
        gv_free(file);
        return status;
    }
    gv_arrow_consumer consumer = {write_array, finish_writer, close_writer, file};
    return gv_arrow_sink_open(context, schema, consumer, sink);
}

static gv_status keep_names(gv_arena *arena, const char *const *names, gv_names *kept) {
    for (; names && *names; names++) {
        const char *copy = gv_arena_text(arena, *names, strlen(*names));
        GV_NEED(copy);
        GV_TRY(gv_push(arena, kept, copy));
    }
    return GV_OK;
}

static gv_status install(gv_context *context, gravel_database *database, gv_extension *extension,
                         const void *description) {
    (void)context;
    const gravel_format *given = description;
    gv_arena *arena = &extension->arena;
    plugin_format *self = gv_arena_new(arena, plugin_format);
    const char *name = gv_arena_text(arena, given->name, strlen(given->name));
    GV_NEED(self && name);
    gv_names suffixes = {0};
    GV_TRY(keep_names(arena, given->suffixes, &suffixes));
    GV_TRY(gv_push(arena, &suffixes, NULL));
    GV_TRY(keep_names(arena, given->options, &self->options));
    self->given = *given;
    self->format = (gv_format){name, suffixes.items, open_source, open_sink, .needs_types = true};
    return gv_formats_add(database->formats, &self->format);
}

gravel_error *gravel_register_format(gravel_database *database, const gravel_format *format) {
    return gv_database_extend(database, install, format, format->release, format->state);
}
