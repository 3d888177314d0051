/* A consumer of batches: a result, an export or a bulk load. Rows arrive in numbered parts, many at a time;
 * their order is that of the parts. */
#pragma once

#include "format/source.h"

typedef struct gv_sink {
    const struct gv_sink_class *class;
} gv_sink;

typedef struct gv_sink_class {
    /* The batch is valid only during the call. Its vectors have the types of the schema that the sink was
     * made for; under ANY, any type. One worker writes a whole part and ends it before it writes another.
     * Parts are begun in ascending order and may be of any size, so a sink never waits for a later one. */
    gv_status (*write)(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch);
    /* Called once for every part from 0 to the last, empty ones too, unless the statement fails. */
    gv_status (*end_part)(gv_sink *sink, gv_context *context, size_t part);
    /* Called once, after all parts, with the pool at hand. */
    gv_status (*finish)(gv_sink *sink, gv_context *context);
    /* Without a finish, leaves nothing behind. */
    void (*close)(gv_sink *sink);
} gv_sink_class;

/* A sink that writes a file or a folder, in the format that the name or the options give. It takes the
 * options that it knows. `schema` outlives it. */
gv_status gv_sink_open(gv_context *context, const gv_plugins *plugins, const char *location,
                       gv_options *options, const gv_schema *schema, gv_sink **sink);

/* The `end_part` of a sink that has no use for parts. */
static inline gv_status gv_sink_ignore_end(gv_sink *sink, gv_context *context, size_t part) {
    (void)sink;
    (void)context;
    (void)part;
    return GV_OK;
}

static inline void gv_sink_close(gv_sink *sink) {
    if (sink) {
        sink->class->close(sink);
    }
}
