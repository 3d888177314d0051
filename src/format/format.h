/* A file format: a source over one file and a sink into one. Names, globs, folders, partitions and
 * compression by suffix are handled above it, once for all formats. */
#pragma once

#include "format/sink.h"

typedef struct gv_format {
    const char *name;
    const char *const *suffixes; /* Ended by NULL. */
    /* Takes the options that it knows. The source borrows `file`. `expected` is as for gv_source_open. */
    gv_status (*open_source)(const struct gv_format *format, gv_context *context, gv_file *file,
                             gv_options *options, const gv_schema *expected, gv_source **source);
    /* The sink borrows `output`, and the caller commits it after the sink's finish. */
    gv_status (*open_sink)(const struct gv_format *format, gv_context *context, gv_output *output,
                           gv_options *options, const gv_schema *schema, gv_sink **sink);
    /* The sink needs to know every type in advance, so it is never given ANY: see format/settle.h. */
    bool needs_types;
    /* Its files may be compressed whole, or be in another encoding than UTF-8. */
    bool is_text;
} gv_format;
