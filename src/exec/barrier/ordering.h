/* Sorting rows by their keys, stably. Each key is turned into 64-bit codes that radix passes sort; rows that
 * tie go on to more of the same key, or to the next. Keys that have no codes are compared as values. */
#pragma once

#include "value/vector.h"

typedef struct gv_ordering {
    const gv_vector *keys;
    const bool *descending;
    uint32_t count;
} gv_ordering;

typedef struct gv_sort_entry {
    uint64_t code;
    uint32_t row;
} gv_sort_entry;

static inline bool gv_has_codes(const gv_type *type) {
    return gv_type_layout(type) <= GV_LAYOUT_STRING;
}

/* A code for each of some rows of a key that has them. A row that comes before another never has a greater
 * code. */
void gv_order_codes(const gv_vector *key, bool descending, uint32_t first, uint32_t count, uint64_t *codes);

/* Negative, zero or positive, in ascending order, for two vectors of one type. */
int gv_order_key(const gv_vector *a, uint32_t a_row, const gv_vector *b, uint32_t b_row);

/* Only the entries' rows need be set. `spare` has as much room. */
void gv_order_rows(const gv_ordering *ordering, gv_sort_entry *entries, gv_sort_entry *spare, size_t count);
