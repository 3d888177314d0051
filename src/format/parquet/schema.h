/* A file's schema: the tree of its columns, with the legacy layouts of lists and maps made regular, and the
 * leaves in which the values are. */
#pragma once

#include "format/parquet/spec.h"
#include "format/parquet/thrift.h"

enum {
    GV_PARQUET_DEPTH_LIMIT = GV_NESTING_LIMIT - 1 /* Levels fit in a byte. */
};

typedef struct gv_parquet_leaf {
    gv_parquet_physical physical;
    uint32_t width; /* The bytes of a plain value; 0 for a byte array. */
    const gv_type *type;
    uint8_t definition; /* The greatest levels. */
    uint8_t repetition;
    bool is_ordered;    /* Its statistics follow the order of its type. */
    uint8_t tick_scale; /* For a duration that is an integer: the digits of a second. */
} gv_parquet_leaf;

/* The layout of its values before their logical type is applied. */
static inline gv_layout gv_parquet_raw_layout(const gv_parquet_leaf *leaf) {
    static const gv_layout layouts[] = {GV_LAYOUT_BYTE,   GV_LAYOUT_INTEGER, GV_LAYOUT_INTEGER,
                                        GV_LAYOUT_STRING, GV_LAYOUT_FLOAT,   GV_LAYOUT_FLOAT,
                                        GV_LAYOUT_STRING, GV_LAYOUT_STRING};
    return layouts[leaf->physical];
}

/* A leaf's levels describe every node above it. A node has a slot, null or not, for each entry with a
 * repetition level of at most `slot_repetition` and a definition level of at least `slot_definition`. */
typedef struct gv_parquet_node {
    const char *name;
    const gv_type *type;   /* Of its vectors. */
    const gv_type *stored; /* The same, before a carrier is unpacked. */
    uint8_t slot_definition;
    uint8_t slot_repetition;
    uint8_t definition; /* From which a slot is not null. */
    uint32_t first_leaf;
    uint32_t leaf_count;
    GV_ARRAY(struct gv_parquet_node) children; /* One for each field of `stored`. */
} gv_parquet_node;

typedef struct gv_parquet_schema {
    gv_parquet_node root; /* Its children are the columns. */
    GV_ARRAY(gv_parquet_leaf) leaves;
} gv_parquet_schema;

/* Reads the footer's list of schema elements. */
gv_status gv_parquet_schema_read(gv_context *context, gv_arena *arena, gv_thrift *thrift,
                                 gv_parquet_schema *schema);

/* The error for anything that breaks the format. `what` completes "the file is damaged: ". */
gv_status gv_parquet_damaged(gv_context *context, const char *what);
