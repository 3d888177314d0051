/* Opening an export. All options are checked before any row is computed, and nothing appears at the location
 * before the finish. */
#include "base/suggest.h"
#include "format/export/export.h"
#include "format/names.h"
#include "format/registry.h"
#include "format/settle.h"
#include "format/text/sink.h"

typedef struct export_sink {
    gv_sink sink;
    gv_arena arena;
    gv_export export;
    gv_output *output; /* NULL for a folder. */
    gv_sink *inner;
} export_sink;

static gv_status count_only(gv_output *output, gv_context *context, const void *data, size_t size) {
    (void)context;
    (void)data;
    output->size += size;
    return GV_OK;
}

gv_output gv_counting_output(const char *name) {
    static const gv_output_class class = {.write = count_only};
    return (gv_output){.class = &class, .name = name};
}

gv_status gv_export_open_format(const gv_export *export, gv_context *context, gv_output *output,
                                const gv_schema *schema, gv_sink **sink) {
    gv_options own = {.items = gv_new_array(context->memory, gv_option, export->options.count),
                      .count = export->options.count};
    GV_NEED(own.items);
    memcpy(own.items, export->options.items, own.count * sizeof(gv_option));
    gv_status status = export->format->open_sink(export->format, context, output, &own, schema, sink);
    gv_free(own.items);
    return status;
}

static gv_status keep_options(gv_arena *arena, const gv_options *options, gv_options *copy) {
    copy->count = options ? options->count : 0;
    GV_NEED(copy->items = gv_arena_zeros(arena, gv_option, copy->count));
    for (uint32_t i = 0; i < copy->count; i++) {
        gv_option option = options->items[i];
        const char **values = gv_arena_array(arena, const char *, option.value_count);
        GV_NEED(values && (option.name = gv_arena_text(arena, option.name, strlen(option.name))));
        for (uint32_t j = 0; j < option.value_count; j++) {
            GV_NEED(values[j] = gv_arena_text(arena, option.values[j], strlen(option.values[j])));
        }
        option.values = values;
        copy->items[i] = option;
    }
    return GV_OK;
}

static gv_status fail_unknown_column(gv_context *context, const gv_option *option, const gv_schema *schema,
                                     const char *name) {
    gv_suggestion near = {.wanted = name};
    GV_EACH (column, *schema) {
        gv_suggestion_offer(&near, column->name);
    }
    return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                      "partition_by must name distinct columns of the query, and '%s' is not one%s%s", name,
                      near.best ? ". The nearest is " : "", near.best ? near.best : "");
}

static gv_status take_partitions(export_sink *self, gv_context *context, gv_options *options) {
    gv_export *export = &self->export;
    const gv_schema *schema = export->schema;
    const gv_option *option = gv_options_take(options, "partition_by");
    bool *is_key = gv_arena_zeros(&self->arena, bool, schema->count);
    GV_NEED(is_key && (export->file_columns = gv_arena_array(&self->arena, uint32_t, schema->count)));
    for (uint32_t i = 0; option && i < option->value_count; i++) {
        uint32_t column = gv_schema_match(schema, option->values[i]);
        if (column == GV_NO_COLUMN || is_key[column]) {
            return fail_unknown_column(context, option, schema, option->values[i]);
        }
        is_key[column] = true;
        GV_TRY(gv_push(&self->arena, &export->partition_columns, column));
    }
    for (uint32_t i = 0; i < schema->count; i++) {
        export->file_columns[export->file_schema.count] = i;
        GV_TRY(is_key[i] ? GV_OK : gv_push(&self->arena, &export->file_schema, schema->items[i]));
    }
    if (option && export->file_schema.count == 0) {
        return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "partition_by leaves no column for the files. Return at least one more");
    }
    return GV_OK;
}

static gv_status choose_format(export_sink *self, gv_context *context, const gv_formats *formats,
                               gv_options *options, bool is_folder) {
    gv_export *export = &self->export;
    const char *name = NULL;
    GV_TRY(gv_options_text(context, options, "format", &name));
    GV_TRY(name ? GV_OK : gv_format_for_path(context, formats, export->location, &export->format));
    if (!export->format && !name && !is_folder) {
        return gv_fail(
            context, GV_ARGUMENT_ERROR, "UnknownFormat",
            "The file's name does not say which format to write. End it in .parquet, .csv, .tsv, .json "
            "or .jsonl, or set the option format");
    }
    GV_TRY(export->format ? GV_OK
                          : gv_format_named(context, formats, name ? name : "parquet", &export->format));
    const gv_format *format = export->format;
    if (!format->open_sink) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "UnknownFormat", "The format %s cannot be written",
                       format->name);
    }
    gv_codec codec = gv_codec_for_path(export->location);
    if (!format->is_text && codec != GV_CODEC_NONE) {
        return gv_fail(
            context, GV_ARGUMENT_ERROR, "InvalidOption",
            "A %s file is not compressed whole. Drop the last suffix and set the option compression",
            format->name);
    }
    GV_TRY(format->is_text ? gv_options_text_codec(context, options, export->location, &codec) : GV_OK);
    export->suffix = gv_arena_printf(&self->arena, "%s%s", format->suffixes[0] ? format->suffixes[0] : "",
                                     codec == GV_CODEC_GZIP   ? ".gz"
                                     : codec == GV_CODEC_ZSTD ? ".zst"
                                                              : "");
    return export->suffix ? GV_OK : GV_NO_MEMORY;
}

/* The format takes its options from a sink that is never written to. */
static gv_status take_format_options(const gv_export *export, gv_context *context, gv_options *options) {
    static const gv_schema no_columns;
    gv_output nowhere = gv_counting_output(export->suffix);
    gv_sink *trial = NULL;
    GV_TRY(export->format->open_sink(export->format, context, &nowhere, options, &no_columns, &trial));
    gv_sink_close(trial);
    return GV_OK;
}

static gv_status open_in_file(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink) {
    export_sink *self = state;
    return gv_export_open_format(&self->export, context, self->output, schema, sink);
}

static gv_status open_target(export_sink *self, gv_context *context, const gv_plugins *plugins,
                             gv_options *options) {
    gv_export *export = &self->export;
    GV_TRY(gv_file_system_for(context, plugins ? plugins->schemes : NULL, export->location, options,
                              &export->system));
    GV_TRY(gv_options_size(context, options, "file_size", &export->file_size));
    GV_TRY(gv_options_boolean(context, options, "overwrite", &export->overwrites));
    GV_TRY(take_partitions(self, context, options));
    size_t length = strlen(export->location);
    bool is_folder = export->file_size > 0 || export->partition_columns.count > 0 ||
                     (length > 0 && export->location[length - 1] == '/');
    GV_TRY(choose_format(self, context, plugins ? plugins->formats : NULL, options, is_folder));
    GV_TRY(take_format_options(export, context, options));
    GV_TRY(keep_options(&self->arena, options, &export->options));
    if (is_folder) {
        return gv_folder_sink_open(export, context, &self->inner);
    }
    GV_TRY(export->system->class->create(export->system, context, export->location, &self->output));
    return export->format->needs_types
               ? gv_settling_sink_open(context, export->schema, open_in_file, self, &self->inner)
               : open_in_file(context, self, export->schema, &self->inner);
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    gv_sink *inner = ((export_sink *)sink)->inner;
    return inner->class->write(inner, context, part, batch);
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t part) {
    gv_sink *inner = ((export_sink *)sink)->inner;
    return inner->class->end_part(inner, context, part);
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    export_sink *self = (export_sink *)sink;
    GV_TRY(self->inner->class->finish(self->inner, context));
    return self->output ? self->output->class->commit(self->output, context) : GV_OK;
}

static void close_sink(gv_sink *sink) {
    export_sink *self = (export_sink *)sink;
    gv_sink_close(self->inner);
    gv_output_close(self->output);
    gv_file_system_close(self->export.system);
    gv_arena_free(&self->arena);
    gv_free(self);
}

gv_status gv_sink_open(gv_context *context, const gv_plugins *plugins, const char *location,
                       gv_options *options, const gv_schema *schema, gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    export_sink *self = gv_new(context->memory, export_sink);
    GV_NEED(self);
    self->sink.class = &class;
    self->arena = gv_arena_make(context->memory);
    self->export.schema = schema;
    self->export.location = gv_arena_text(&self->arena, location, strlen(location));
    gv_status status = self->export.location ? open_target(self, context, plugins, options) : GV_NO_MEMORY;
    if (status != GV_OK) {
        close_sink(&self->sink);
        return status;
    }
    *sink = &self->sink;
    return GV_OK;
}
