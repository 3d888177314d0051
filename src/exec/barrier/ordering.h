/* Sorting rows by their keys, stably. Each key is turned into 64-bit codes that radix passes sort; rows that
 * tie go on to more of the same key, or to the next. Keys that have no codes are compared as values. */
#pragma once

#include "value/vector.h"

typedef struct gv_ordering {
    const gv_vector *keys;
    const bool *descending;
    uint32_t count;
} gv_ordering;

enum {
    GV_SORT_BYTES_PER_ROW = 32 /* That sorting needs for itself. */
};

static inline bool gv_has_codes(const gv_type *type) {
    return gv_type_layout(type) <= GV_LAYOUT_STRING;
}

/* The bits in which a word of this type differs from its code. */
static inline uint64_t gv_order_flip(const gv_type *type, bool descending) {
    return (descending ? UINT64_MAX : 0) ^ (type->id == GV_TYPE_UINT64 ? 0 : (uint64_t)1 << 63);
}

/* A code for each of some rows of a key that has them. A row that comes before another never has a greater
 * code. */
void gv_order_codes(const gv_vector *key, bool descending, uint32_t first, uint32_t count, uint64_t *codes);

/* Whether all the rows that have this code are equal. */
bool gv_order_code_is_whole(const gv_type *type, bool descending, uint64_t code);

/* Negative, zero or positive, in ascending order, for two vectors of one type. */
int gv_order_key(const gv_vector *a, uint32_t a_row, const gv_vector *b, uint32_t b_row);

/* The same in the whole ordering, between a row of other keys and one of its own. */
int gv_order_against(const gv_ordering *ordering, const gv_vector *keys, uint32_t row, uint32_t own_row);

/* Lists rows in the order of their first columns and then, `by_last`, of the last. */
gv_status gv_order_batch(gv_arena *arena, const gv_batch *rows, uint32_t key_count, const bool *descending,
                         bool by_last, uint32_t **ordered);
