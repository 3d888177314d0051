/* Nested values as Arrow and Parquet hold them: a vector for each field, one level at a time. Splitting packs
 * carriers and joining unpacks them, so the formats need know nothing of those. */
#pragma once

#include "value/vector.h"

typedef struct gv_nested {
    /* For a list or a map, where each row's items start in the children, and where the last row's end. */
    const uint32_t *offsets;
    gv_vector *children; /* One for each of the type's fields. */
    uint32_t child_rows;
} gv_nested;

static inline bool gv_type_is_nested(const gv_type *type) {
    return type->id == GV_TYPE_LIST || type->id == GV_TYPE_STRUCT || type->id == GV_TYPE_MAP;
}

/* Takes apart a vector of a settled, nested type. A null struct has null fields, and a null list of fixed
 * length that many null items. */
gv_status gv_nested_split(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                          gv_nested *nested);

/* Puts together values of a nested type, or the values that it carries. The result has the type that
 * gv_carried_type gives, and borrows from the children, from `nulls` (which may be NULL) and from `type`. */
gv_status gv_nested_join(gv_context *context, gv_arena *arena, const gv_type *type, const gv_nested *nested,
                         uint8_t *nulls, uint32_t count, gv_vector *result);

/* Fails for a struct, read from outside, in which two fields have one name. */
gv_status gv_nested_check_names(gv_context *context, gv_arena *arena, const gv_type *type);

/* Whether no two strings are equal, as map keys and the entries of a gv_dictionary must be. Leaves nothing in
 * the arena. */
gv_status gv_strings_are_distinct(gv_arena *arena, const gv_string *strings, uint32_t count, bool *distinct);
