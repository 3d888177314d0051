/* The rows of a batch, a part at a time. A part is the rows with one key, such as their table, in their
 * order. */
#pragma once

#include "value/vector.h"

typedef struct gv_parts {
    uint64_t key;
    uint32_t count;
    uint32_t *rows; /* NULL if the part is the whole batch. */

    uint64_t *keys;
    uint32_t *left;
    uint32_t left_count;
    uint32_t total;
} gv_parts;

/* The caller then fills `keys`. */
gv_status gv_parts_open(gv_arena *arena, uint32_t count, gv_parts *parts);
bool gv_parts_next(gv_parts *parts);
/* The part's items of an array, or of a vector. NULL if refused memory. */
const void *gv_parts_items(const gv_parts *parts, gv_arena *arena, const void *items, size_t item_size);
gv_status gv_parts_vector(const gv_parts *parts, gv_arena *arena, const gv_vector *vector, gv_vector *result);

static inline uint32_t gv_parts_row(const gv_parts *parts, uint32_t index) {
    return parts->rows ? parts->rows[index] : index;
}
