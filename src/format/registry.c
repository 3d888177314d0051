/* Added formats form a list that only grows at its head, so that look-ups need no lock. */
#include "format/registry.h"

#include <strings.h>

#include "format/csv/csv.h"
#include "format/json/json.h"
#include "format/parquet/parquet.h"

enum {
    PROBE_SIZE = 256
};

typedef struct format_link {
    const gv_format *format;
    struct format_link *next;
} format_link;

struct gv_formats {
    gv_memory *memory;
    format_link *_Atomic newest;
};

static const gv_format *const built_in[] = {&gv_parquet_format, &gv_csv_format, &gv_tsv_format,
                                            &gv_json_array_format, &gv_json_lines_format};

/* Formats that are known by sight, though only the Python package reads the last two. */
static const struct {
    const char *name;
    const char *magic;
    const char *const *suffixes;
} signatures[] = {{"parquet", "PAR1", (const char *const[]){NULL}},
                  {"parquet", "PARE", (const char *const[]){NULL}},
                  {"orc", "ORC", (const char *const[]){".orc", NULL}},
                  {"arrow", "ARROW1", (const char *const[]){".arrow", ".arrows", ".feather", ".ipc", NULL}}};

static const struct {
    const char *alias;
    const char *name;
} aliases[] = {{"ndjson", "jsonl"},
               {"array", "json"},
               {"unstructured", "jsonl"},
               {"feather", "arrow"},
               {"ipc", "arrow"}};

gv_formats *gv_formats_create(gv_memory *memory) {
    gv_formats *formats = gv_new(memory, gv_formats);
    if (formats) {
        formats->memory = memory;
    }
    return formats;
}

void gv_formats_destroy(gv_formats *formats) {
    for (format_link *link = formats ? formats->newest : NULL; link;) {
        format_link *next = link->next;
        gv_free(link);
        link = next;
    }
    gv_free(formats);
}

gv_status gv_formats_add(gv_formats *formats, const gv_format *format) {
    format_link *link = gv_new(formats->memory, format_link);
    GV_NEED(link);
    link->format = format;
    while (!atomic_compare_exchange_weak(&formats->newest, &link->next, link)) {
    }
    return GV_OK;
}

/* The newest first; NULL past the last. */
static const gv_format *format_at(const gv_formats *formats, size_t index) {
    for (const format_link *link = formats ? formats->newest : NULL; link; link = link->next) {
        if (index-- == 0) {
            return link->format;
        }
    }
    return index < GV_COUNT_OF(built_in) ? built_in[index] : NULL;
}

static const gv_format *find_named(const gv_formats *formats, const char *name) {
    const gv_format *format;
    for (size_t i = 0; (format = format_at(formats, i)) && strcasecmp(format->name, name) != 0; i++) {
    }
    return format;
}

gv_status gv_format_named(gv_context *context, const gv_formats *formats, const char *name,
                          const gv_format **format) {
    for (size_t i = 0; i < GV_COUNT_OF(aliases) && !find_named(formats, name); i++) {
        name = strcasecmp(name, aliases[i].alias) == 0 ? aliases[i].name : name;
    }
    if ((*format = find_named(formats, name))) {
        return GV_OK;
    }
    for (size_t i = 0; i < GV_COUNT_OF(signatures); i++) {
        if (strcasecmp(name, signatures[i].name) == 0) {
            return gv_fail(context, GV_ARGUMENT_ERROR, "UnknownFormat",
                           "The format %s comes with the Python package: pip install 'gravel[arrow]'",
                           signatures[i].name);
        }
    }
    gv_buffer known = gv_buffer_make(context->memory);
    for (size_t i = 0; format_at(formats, i); i++) {
        gv_buffer_printf(&known, i > 0 ? ", %s" : "%s", format_at(formats, i)->name);
    }
    gv_status status = gv_fail(context, GV_ARGUMENT_ERROR, "UnknownFormat", "The format must be one of %s",
                               gv_buffer_text(&known));
    gv_buffer_free(&known);
    return status;
}

/* A web address's name ends at its query. */
static size_t name_length(const char *path) {
    bool is_web = strncasecmp(path, "http://", strlen("http://")) == 0 ||
                  strncasecmp(path, "https://", strlen("https://")) == 0;
    return is_web ? strcspn(path, "?#") : strlen(path);
}

static bool has_suffix(const char *path, size_t length, const char *const *suffixes) {
    for (; *suffixes; suffixes++) {
        size_t size = strlen(*suffixes);
        if (length >= size && strncasecmp(path + length - size, *suffixes, size) == 0) {
            return true;
        }
    }
    return false;
}

gv_codec gv_codec_for_path(const char *path) {
    size_t length = name_length(path);
    return has_suffix(path, length, (const char *const[]){".gz", ".gzip", NULL})    ? GV_CODEC_GZIP
           : has_suffix(path, length, (const char *const[]){".zst", ".zstd", NULL}) ? GV_CODEC_ZSTD
                                                                                    : GV_CODEC_NONE;
}

gv_status gv_format_for_path(gv_context *context, const gv_formats *formats, const char *path,
                             const gv_format **format) {
    size_t length = name_length(path);
    if (gv_codec_for_path(path) != GV_CODEC_NONE) {
        length = (size_t)((const char *)memrchr(path, '.', length) - path);
    }
    for (size_t i = 0; (*format = format_at(formats, i)); i++) {
        if (has_suffix(path, length, (*format)->suffixes)) {
            return GV_OK;
        }
    }
    for (size_t i = 0; i < GV_COUNT_OF(signatures); i++) {
        if (has_suffix(path, length, signatures[i].suffixes)) {
            return gv_format_named(context, formats, signatures[i].name, format);
        }
    }
    return GV_OK;
}

gv_status gv_format_for_content(gv_context *context, const gv_formats *formats, gv_file *file,
                                const gv_format **format) {
    char start[PROBE_SIZE + 1] = {0};
    size_t size = GV_MIN(file->size, PROBE_SIZE);
    GV_TRY(size > 0 ? gv_file_read(file, context, 0, size, start) : GV_OK);
    bool is_binary = strlen(start) < size;
    for (size_t i = 0; i < GV_COUNT_OF(signatures) && is_binary; i++) {
        if (strncmp(start, signatures[i].magic, strlen(signatures[i].magic)) == 0) {
            return gv_format_named(context, formats, signatures[i].name, format);
        }
    }
    if (is_binary) {
        return gv_fail(
            context, GV_DATA_ERROR, "UnknownFormat",
            "%s is not in a format that is known by its name or its content. Set the option format%s",
            file->name,
            strncmp(start, "PK", 2) == 0 ? ", or save the workbook or unzip the archive as CSV" : "");
    }
    const char *first = start + strspn(start, "\xef\xbb\xbf \t\r\n");
    const char *second = *first == '[' ? first + 1 + strspn(first + 1, " \t\r\n") : first;
    *format = find_named(formats, *second == '{' || *second == ']' ? "json" : "csv");
    return GV_OK;
}
