/* A field of an imported Arrow schema: how its arrays are laid out, and the vectors that they become. */
#pragma once

#include "format/arrow/types.h"

typedef enum gv_arrow_layout {
    GV_ARROW_NULL,
    GV_ARROW_BOOLEAN,
    GV_ARROW_PRIMITIVE,
    GV_ARROW_DECIMAL,
    GV_ARROW_INTERVAL,
    GV_ARROW_FIXED_BINARY,
    GV_ARROW_BINARY,
    GV_ARROW_BINARY_VIEW,
    GV_ARROW_LIST,
    GV_ARROW_LIST_VIEW,
    GV_ARROW_FIXED_LIST,
    GV_ARROW_STRUCT,
    GV_ARROW_SPARSE_UNION,
    GV_ARROW_DENSE_UNION,
    GV_ARROW_RUN_ENDS,
    GV_ARROW_DICTIONARY,
} gv_arrow_layout;

enum {
    GV_ARROW_UNION_CODES = 128
};

typedef struct gv_arrow_field {
    gv_arrow_layout layout;
    const gv_type *type; /* Of its vectors. */
    const gv_type
        *stored;    /* Of a primitive's numbers or a dictionary's codes, or a struct before it is unpacked. */
    uint32_t width; /* Bytes in a value or an offset; items in a fixed list. */
    unsigned shift; /* A decimal's negative scale. */
    gv_zone zone;
    const int8_t *union_children;    /* By type code; -1 for none. */
    struct gv_arrow_field *children; /* A dictionary's one child is its values. */
    uint32_t child_count;
} gv_arrow_field;

/* The field borrows only from `arena`. */
gv_status gv_arrow_field_parse(gv_context *context, gv_arena *arena, const struct ArrowSchema *schema,
                               gv_arrow_field *field);

/* Fails unless the array, and all below it, has the buffers and children that the field says. */
gv_status gv_arrow_field_check(gv_context *context, const gv_arrow_field *field,
                               const struct ArrowArray *array);

/* Some rows of an array: those in `list`, where -1 gives a null, or else a run from `start`. */
typedef struct gv_arrow_rows {
    int64_t start;
    const int64_t *list;
    uint32_t count;
} gv_arrow_rows;

/* The vector borrows from the array and the arena. */
gv_status gv_arrow_field_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                              const struct ArrowArray *array, gv_arrow_rows rows, gv_vector *vector);

/* For a dictionary of strings that is worth keeping, its entries; otherwise NULL. */
gv_status gv_arrow_dictionary_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                                   const struct ArrowArray *array, const gv_dictionary **dictionary);
/* gv_arrow_field_read for an array that has such a dictionary. */
gv_status gv_arrow_codes_read(gv_context *context, gv_arena *arena, const gv_arrow_field *field,
                              const struct ArrowArray *array, const gv_dictionary *dictionary,
                              gv_arrow_rows rows, gv_vector *vector);
