/* The rows of vectors as keys. */
#pragma once

#include "value/vector.h"

/* By equivalence, for two vectors of one layout. */
static inline bool gv_key_equal(const gv_vector *a, uint32_t a_row, const gv_vector *b, uint32_t b_row) {
    if (gv_vector_is_null(a, a_row) != gv_vector_is_null(b, b_row)) {
        return false;
    }
    switch (gv_type_layout(a->type)) {
    case GV_LAYOUT_BYTE:
        return a->bytes[a_row] == b->bytes[b_row];
    case GV_LAYOUT_INTEGER:
        return a->integers[a_row] == b->integers[b_row];
    case GV_LAYOUT_FLOAT:
        return a->reals[a_row] == b->reals[b_row] ||
               (__builtin_isnan(a->reals[a_row]) && __builtin_isnan(b->reals[b_row]));
    case GV_LAYOUT_STRING:
        return gv_string_equal(&a->strings[a_row], &b->strings[b_row]);
    case GV_LAYOUT_REL:
        return gv_rel_equal(&a->rels[a_row], &b->rels[b_row]);
    default:
        return gv_value_equivalent(&a->values[a_row], &b->values[b_row]);
    }
}
