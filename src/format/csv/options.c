/* The CSV options, under the names that NeuG and Kuzu give them. */
#include "format/csv/csv.h"
#include "format/csv/dialect.h"
#include "format/text/window.h"

const gv_format gv_csv_format = {.name = "csv",
                                 .suffixes = (const char *const[]){".csv", NULL},
                                 .open_source = gv_csv_open_source,
                                 .open_sink = gv_csv_open_sink,
                                 .is_text = true};

const gv_format gv_tsv_format = {.name = "tsv",
                                 .suffixes = (const char *const[]){".tsv", ".tab", NULL},
                                 .open_source = gv_csv_open_source,
                                 .open_sink = gv_csv_open_sink,
                                 .is_text = true};

/* Clears `*unknown`, if given, when the option is there. Empty text gives NUL. */
static gv_status take_character(gv_context *context, gv_options *options, const char *name, char *character,
                                bool *unknown) {
    const char *text = NULL;
    GV_TRY(gv_options_text(context, options, name, &text));
    if (!text) {
        return GV_OK;
    }
    text = strcmp(text, "\\t") == 0 ? "\t" : text;
    if (strlen(text) > 1 || gv_is_line_end(text[0])) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "The option %s must be one ASCII character, other than a line end", name);
    }
    *character = text[0];
    if (unknown) {
        *unknown = false;
    }
    return GV_OK;
}

/* `name=false` says that the file has no such character. */
static gv_status take_switch(gv_context *context, gv_options *options, const char *name, char *character,
                             bool *unknown) {
    bool enabled = true;
    GV_TRY(gv_options_boolean(context, options, name, &enabled));
    if (!enabled) {
        *character = '\0';
        *unknown = false;
    }
    return GV_OK;
}

static gv_status take_null_texts(gv_arena *arena, gv_options *options, gv_csv_dialect *dialect) {
    const gv_option *option = gv_options_take(options, "null_strings");
    if (!option) {
        return GV_OK;
    }
    gv_string *texts = gv_arena_array(arena, gv_string, option->value_count);
    GV_NEED(texts);
    for (uint32_t i = 0; i < option->value_count; i++) {
        texts[i] = gv_string_of(option->values[i]);
        GV_TRY(gv_string_keep(arena, &texts[i]));
    }
    dialect->null_texts = texts;
    dialect->null_text_count = option->value_count;
    return GV_OK;
}

gv_status gv_csv_take_options(gv_context *context, gv_arena *arena, gv_options *options, char delimiter,
                              gv_csv_settings *settings) {
    *settings = (gv_csv_settings){.dialect = {.delimiter = delimiter, .quote = '"'},
                                  .unknown = {true, true, true, true, true, true},
                                  .has_header = true};
    gv_csv_dialect *dialect = &settings->dialect;
    gv_csv_unknowns *unknown = &settings->unknown;
    uint64_t batch_size = 0;
    GV_TRY(take_character(context, options, "delim", &dialect->delimiter, &unknown->delimiter));
    GV_TRY(take_character(context, options, "delimiter", &dialect->delimiter, &unknown->delimiter));
    GV_TRY(take_character(context, options, "quote", &dialect->quote, &unknown->quote));
    GV_TRY(take_character(context, options, "escape", &dialect->escape, &unknown->escape));
    GV_TRY(take_switch(context, options, "quoting", &dialect->quote, &unknown->quote));
    GV_TRY(take_switch(context, options, "escaping", &dialect->escape, &unknown->escape));
    unknown->header = !gv_options_take(options, "header");
    GV_TRY(gv_options_boolean(context, options, "header", &settings->has_header));
    GV_TRY(gv_options_size(context, options, "batch_size", &batch_size));
    GV_TRY(take_null_texts(arena, options, dialect));
    if (dialect->escape == dialect->quote) {
        dialect->escape = '\0';
    }
    if (!dialect->delimiter || dialect->delimiter == dialect->quote ||
        dialect->delimiter == dialect->escape) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "The delimiter must be one character, other than the quote and the escape");
    }
    return GV_OK;
}

static gv_status take_date_formats(gv_context *context, gv_arena *arena, gv_options *options,
                                   gv_csv_dialect *dialect) {
    static const char *const names[] = {"date_format", "timestamp_format"};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        const char *format = NULL;
        GV_TRY(gv_options_text(context, options, names[i], &format));
        if (format && (strstr(format, "%z") || strstr(format, "%Z"))) {
            return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                           "The option %s cannot read a time zone", names[i]);
        }
        if (format) {
            GV_NEED(dialect->date_formats[i] = gv_arena_text(arena, format, strlen(format)));
        }
    }
    return GV_OK;
}

/* Other products' tuning options, which change no result here. */
static gv_status take_tuning(gv_context *context, gv_options *options) {
    bool flag = false;
    uint64_t count = 0;
    GV_TRY(gv_options_boolean(context, options, "parallel", &flag));
    GV_TRY(gv_options_boolean(context, options, "batch_read", &flag));
    GV_TRY(gv_options_boolean(context, options, "list_unbraced", &flag));
    return gv_options_count(context, options, "sample_size", &count);
}

gv_status gv_csv_take_reading_options(gv_context *context, gv_arena *arena, gv_options *options,
                                      gv_csv_settings *settings) {
    gv_csv_dialect *dialect = &settings->dialect;
    settings->typed_header = true;
    settings->array_delimiter = ';';
    settings->unknown.skip = !gv_options_take(options, "skip");
    GV_TRY(gv_options_count(context, options, "skip", &settings->skipped_lines));
    settings->inferred_columns = gv_options_take(options, "infer_columns");
    settings->names = gv_options_take(options, "names");
    if (settings->names && settings->unknown.header) {
        settings->unknown.header = false;
        settings->has_header = false;
    }
    GV_TRY(gv_options_count(context, options, "preview", &settings->preview_rows));
    GV_TRY(take_character(context, options, "comment", &dialect->comment, &settings->unknown.comment));
    static const char *const points[] = {".", ",", NULL};
    int point = -1;
    GV_TRY(gv_options_choice(context, options, "decimal_separator", points, &point));
    dialect->decimal_point = point < 0 ? '\0' : *points[point];
    GV_TRY(take_character(context, options, "array_delimiter", &settings->array_delimiter, NULL));
    GV_TRY(gv_options_boolean(context, options, "trim", &dialect->trims));
    GV_TRY(gv_options_boolean(context, options, "typed_header", &settings->typed_header));
    GV_TRY(gv_options_boolean(context, options, "all_text", &settings->all_text));
    GV_TRY(gv_options_boolean(context, options, "null_padding", &settings->pads_rows));
    GV_TRY(gv_options_row_limit(context, options, &dialect->row_limit));
    GV_TRY(take_date_formats(context, arena, options, dialect));
    dialect->skips_spaces = dialect->trims;
    if (gv_options_take(options, "skip_empty_rows")) {
        bool skips = false;
        GV_TRY(gv_options_boolean(context, options, "skip_empty_rows", &skips));
        dialect->empty_rows = skips ? GV_CSV_SKIP_ALL_EMPTY : GV_CSV_KEEP_EMPTY;
    }
    bool detects = true;
    GV_TRY(gv_options_boolean(context, options, "auto_detect", &detects));
    if (!detects) {
        settings->unknown = (gv_csv_unknowns){0};
    }
    return take_tuning(context, options);
}
