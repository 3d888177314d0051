/* Batches out, as Arrow C data. What is exported stands alone: it may be released on any thread, in any order
 * and after its database is closed. */
#pragma once

#include "format/arrow/abi.h"
#include "value/vector.h"

/* The bytes of a vector's strings, short ones too, end to end. `start` is NULL if they do not lie so. */
typedef struct gv_arrow_text {
    const char *start;
    size_t size;
} gv_arrow_text;

/* Keeps the memory of batches alive, so that arrays may point into it. The calls are thread-safe. */
typedef struct gv_arrow_owner {
    void (*retain)(void *state);
    void (*release)(void *state);
    void *state;
    gv_arrow_text (*text_of)(void *state, size_t batch, uint32_t column); /* May be NULL. */
} gv_arrow_owner;

/* A struct with a child for each column. `schema` is settled: see format/settle.h. */
gv_status gv_arrow_export_schema(gv_context *context, const gv_schema *schema, struct ArrowSchema *result);

/* Joins batches, which may have any number of rows, into one struct array of a settled schema. Their values
 * are settled on the way. `owner` may be NULL, and then everything is copied; otherwise 64-bit numbers and
 * text that lie end to end in memory are shared. */
gv_status gv_arrow_export_array(gv_context *context, const gv_schema *schema, const gv_batch *batches,
                                size_t batch_count, const gv_arrow_owner *owner, struct ArrowArray *result);

/* A whole result of any schema: settles its types, and converts it to large arrays in parallel before
 * returning. */
gv_status gv_arrow_export_stream(gv_context *context, const gv_schema *schema, const gv_batch *batches,
                                 size_t batch_count, const gv_arrow_owner *owner,
                                 struct ArrowArrayStream *result);
