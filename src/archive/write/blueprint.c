/* The options of an export, and the steps that go to its format's own code. */
#include <strings.h>

#include "archive/write/style.h"
#include "format/registry.h"

const char *const gv_ordering_names[] = {"ordered_by_source", "ordered_by_dest", "unordered_by_source",
                                         "unordered_by_dest", NULL};
const char *const gv_archive_format_names[] = {"parquet", "graphar", "icebug", "graph-std", NULL};

static const gv_style *const styles[] = {&gv_lossless_style, &gv_graphar_style, &gv_csr_style, &gv_csr_style};

enum {
    ORDERING_COUNT = GV_COUNT_OF(gv_ordering_names) - 1,
    CSR_ORDERING_COUNT = 2,
};

static gv_status take_orderings(gv_context *context, gv_options *options, gv_write_settings *settings) {
    const gv_option *option = gv_options_take(options, "orderings");
    bool is_graphar = settings->format == GV_ARCHIVE_GRAPHAR;
    unsigned choices = is_graphar ? ORDERING_COUNT : CSR_ORDERING_COUNT;
    if (!option) {
        return GV_OK;
    }
    settings->orderings = 0;
    for (uint32_t i = 0; i < option->value_count; i++) {
        unsigned choice = 0;
        while (choice < choices && strcasecmp(option->values[i], gv_ordering_names[choice]) != 0) {
            choice++;
        }
        settings->orderings |= 1U << choice;
    }
    if (settings->orderings == 0 || settings->orderings >> choices) {
        return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "The option orderings lists one or more of ordered_by_source%s",
                          is_graphar ? ", ordered_by_dest, unordered_by_source and unordered_by_dest"
                                     : " and ordered_by_dest");
    }
    return GV_OK;
}

static gv_status take_positive(gv_context *context, gv_options *options, const char *name, bool is_size,
                               uint64_t *value) {
    const gv_option *option = gv_options_take(options, name);
    GV_TRY((is_size ? gv_options_size : gv_options_count)(context, options, name, value));
    if (option && (*value == 0 || (!is_size && *value > INT32_MAX))) {
        return gv_fail_at(context, option->position, GV_ARGUMENT_ERROR, "InvalidOption",
                          "The option %s must be at least 1%s", name, is_size ? "" : ", and below 2^31");
    }
    return GV_OK;
}

static gv_status take_graphar_options(gv_context *context, gv_options *options, gv_write_settings *settings) {
    static const char *const file_types[] = {"parquet", "csv", "json", "orc", NULL};
    int file_type = 0;
    GV_TRY(gv_options_choice(context, options, "file_type", file_types, &file_type));
    settings->file_type = file_types[file_type];
    GV_TRY(gv_options_text(context, options, "name", &settings->name));
    GV_TRY(take_positive(context, options, "vertex_chunk_size", false, &settings->chunk_rows[0]));
    GV_TRY(take_positive(context, options, "edge_chunk_size", false, &settings->chunk_rows[1]));
    settings->property_groups = gv_options_take(options, "property_groups");
    return GV_OK;
}

/* GraphAr's readers expect text chunks to be plain. */
static gv_status take_compression(gv_blueprint *blueprint, gv_context *context, gv_options *options) {
    const gv_format *format;
    GV_TRY(gv_format_named(context, blueprint->formats, blueprint->settings.file_type, &format));
    return format->is_text
               ? GV_OK
               : gv_options_text(context, options, "compression", &blueprint->settings.compression);
}

gv_status gv_blueprint_start(gv_context *context, gv_arena *arena, const gv_formats *formats,
                             gv_options *options, gv_blueprint *blueprint) {
    static const char *const policies[] = {"error", "convert", NULL};
    *blueprint = (gv_blueprint){arena, formats, {.name = "graph", .file_type = "parquet", .orderings = 1}};
    gv_write_settings *settings = &blueprint->settings;
    int format = GV_ARCHIVE_PARQUET;
    int policy = 0;
    GV_TRY(gv_options_choice(context, options, "format", gv_archive_format_names, &format));
    GV_TRY(gv_options_choice(context, options, "unsupported", policies, &policy));
    settings->format = format;
    settings->converts = policy;
    GV_TRY(take_positive(context, options, "shard_size", true, &settings->shard_size));
    GV_TRY(format <= GV_ARCHIVE_GRAPHAR ? take_orderings(context, options, settings) : GV_OK);
    GV_TRY(format == GV_ARCHIVE_GRAPHAR ? take_graphar_options(context, options, settings) : GV_OK);
    GV_TRY(format == GV_ARCHIVE_ICEBUG ? gv_options_text(context, options, "storage", &settings->storage)
                                       : GV_OK);
    return take_compression(blueprint, context, options);
}

gv_status gv_blueprint_draw(gv_blueprint *blueprint, gv_context *context) {
    return styles[blueprint->settings.format]->draw(blueprint, context);
}

gv_status gv_blueprint_describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    return styles[blueprint->settings.format]->describe(blueprint, context, target);
}

const char *gv_chunk_path(const gv_blueprint *blueprint, gv_arena *arena, const gv_series *series,
                          const gv_written_chunk *chunk) {
    if (blueprint->settings.format != GV_ARCHIVE_GRAPHAR) {
        return series->is_sharded ? gv_arena_printf(arena, "%s_part_%u.parquet", series->stem, chunk->number)
                                  : gv_arena_printf(arena, "%s.parquet", series->stem);
    }
    return gv_series_is_of_edges(series)
               ? gv_arena_printf(arena, "%spart%u/chunk%u", series->stem, chunk->part, chunk->number)
               : gv_arena_printf(arena, "%schunk%u", series->stem, chunk->part);
}
