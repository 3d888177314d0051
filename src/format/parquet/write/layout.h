/* How a settled schema is laid out in a file. Everything is optional but a map's keys, and lists and maps
 * have the standard three levels. */
#pragma once

#include "format/parquet/schema.h"

typedef struct gv_leaf_layout {
    gv_parquet_leaf leaf;
    const char *column;
    gv_thrift_bytes path; /* The items of a Thrift list of names. */
    uint32_t path_length;
} gv_leaf_layout;

typedef struct gv_file_layout {
    const gv_schema *schema;
    GV_ARRAY(gv_leaf_layout) leaves;
    gv_thrift_bytes elements; /* The items of the footer's list of schema elements. */
    uint32_t element_count;
} gv_file_layout;

/* The layout borrows from the arena and the schema. */
gv_status gv_file_layout_make(gv_context *context, gv_arena *arena, const gv_schema *schema,
                              gv_file_layout *layout);

/* The digits of a second that are written for a time or a timestamp. */
unsigned gv_parquet_time_scale(const gv_type *type);
