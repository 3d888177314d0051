/* A source of batches: a file, many files or a stream. Its rows come in numbered parts that can be read at
 * the same time; their order is that of the parts. */
#pragma once

#include "io/file.h"
#include "value/vector.h"

/* Takes a batch that is valid only during the call. GV_STOP ends the read. */
typedef gv_status (*gv_emit)(gv_context *context, void *state, const gv_batch *batch);

/* Emits rows that have no columns. */
static inline gv_status gv_emit_count(gv_context *context, uint64_t count, gv_emit emit, void *state) {
    for (uint64_t done = 0; done < count; done += GV_BATCH_ROWS) {
        GV_TRY(emit(context, state, &(gv_batch){.count = (uint32_t)GV_MIN(count - done, GV_BATCH_ROWS)}));
    }
    return GV_OK;
}

/* What a reader wants. It outlives the reads. */
typedef struct gv_request {
    const uint32_t
        *columns; /* Distinct indexes in the schema, in the order that batches have them. May be none. */
    uint32_t column_count;
    const gv_bound *bounds; /* On schema columns. Rows that fail one may be left out. */
    uint32_t bound_count;
    uint64_t row_limit; /* A hint: about how many rows will be read before a stop; 0 for all. */
    /* If set, a row that cannot be read goes here, with the context's error saying why, and the read goes on.
     */
    gv_status (*reject)(gv_context *context, void *state, const char *row_text, size_t length);
    void *reject_state;
} gv_request;

/* A `reject` that drops the row. */
gv_status gv_ignore_reject(gv_context *context, void *state, const char *row_text, size_t length);

#define GV_UNKNOWN_PARTS SIZE_MAX
#define GV_UNKNOWN_ROWS UINT64_MAX

enum {
    GV_SOURCE_WARNING_LIMIT = 8
};

typedef struct gv_source {
    const struct gv_source_class *class;
    gv_schema schema;  /* A batch's vectors have exactly these types; under ANY, any type. */
    bool has_names;    /* False if the names were made up, as for a file with no header. */
    uint64_t rows;     /* An estimate; 0 if there is none. */
    uint64_t version;  /* Differs once the data has changed. */
    size_t part_count; /* Set by `start`. */
    /* Optional. For each column that is read from text, its gv_guess, or 0. Before `start`, such a column may
     * be given a wider guess, and that guess's type unless it is declared, so that many files agree. */
    uint32_t *guesses;
    /* Optional. For each column, NULL or the warning that is due if it then stays text. */
    const char *const *text_warnings;
    /* What the user should know about how it is read, for the result's warnings. Set once it is open. */
    GV_ARRAY(const char *) warnings;
} gv_source;

typedef struct gv_source_class {
    gv_status (*start)(gv_source *source, gv_context *context, const gv_request *request);
    /* Emits one part, of some tens of thousands of rows or more. Parts are begun in ascending order, on any
     * threads. Returns GV_STOP if `emit` did, or if the part is past the end. */
    gv_status (*read)(gv_source *source, gv_context *context, size_t part, gv_emit emit, void *state);
    /* For an error message: writes "people.csv, line 7" for a part's `row`th emitted row. May be slow. */
    void (*locate)(gv_source *source, gv_context *context, size_t part, uint64_t row, gv_buffer *place);
    void (*close)(gv_source *source);
    /* Optional. After `start`, the rows that a part emits if none is rejected or left out by a bound, or
     * GV_UNKNOWN_ROWS. It lets a load put the rows of all parts in place at once. */
    uint64_t (*count_rows)(const gv_source *source, size_t part);
    /* Optional. After `start`, begins to fetch the first parts of a remote file, and says how many bytes. */
    uint64_t (*prefetch)(gv_source *source);
} gv_source_class;

static inline uint64_t gv_source_count_rows(const gv_source *source, size_t part) {
    return source->class->count_rows ? source->class->count_rows(source, part) : GV_UNKNOWN_ROWS;
}

/* Formats that a program has registered by name, beside the built-in ones. */
typedef struct gv_formats gv_formats;

/* What a program has added to the built-in ways of reaching data. Either may be NULL. */
typedef struct gv_plugins {
    const gv_schemes *schemes;
    const gv_formats *formats;
} gv_plugins;

/* Opens the files that paths, URLs, globs and folders name as one source. It takes the options that it knows.
 * `expected`, if given, has the types that the reader will cast to, so that text is parsed as those and not
 * guessed at: by name, or by position for a source that shares no name with it. */
gv_status gv_source_open(gv_context *context, const gv_plugins *plugins, const char *const *locations,
                         size_t location_count, gv_options *options, const gv_schema *expected,
                         gv_source **source);

/* Adds a warning, unless there are enough. A NULL one is an allocation that was refused. */
static inline gv_status gv_source_warn(gv_source *source, gv_arena *arena, const char *warning) {
    GV_NEED(warning);
    return source->warnings.count < GV_SOURCE_WARNING_LIMIT ? gv_push(arena, &source->warnings, warning)
                                                            : GV_OK;
}

static inline void gv_source_close(gv_source *source) {
    if (source) {
        source->class->close(source);
    }
}
