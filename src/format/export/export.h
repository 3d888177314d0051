/* Where an export goes and in what format, and the two sinks that put it there. */
#pragma once

#include "format/format.h"

typedef struct gv_export {
    gv_file_system *system;
    const char *location;
    const gv_format *format;
    gv_options options; /* A copy that outlives the statement's. */
    const gv_schema *schema;

    /* For a folder. */
    const char *suffix;
    GV_ARRAY(uint32_t) partition_columns;
    gv_schema file_schema;  /* The other columns, */
    uint32_t *file_columns; /* and where they are in `schema`. */
    uint64_t file_size;     /* 0 for no limit. */
    bool overwrites;
} gv_export;

/* Opens the format's sink, on any thread. */
gv_status gv_export_open_format(const gv_export *export, gv_context *context, gv_output *output,
                                const gv_schema *schema, gv_sink **sink);
/* An output that only counts its bytes. It needs no closing. */
gv_output gv_counting_output(const char *name);

/* A sink for `export->schema` whose finish writes the folder. `export` outlives it. */
gv_status gv_folder_sink_open(const gv_export *export, gv_context *context, gv_sink **sink);
