/* Each part takes one pass over the rows that are left, which suits batches that span few tables. */
#include "storage/change/parts.h"

gv_status gv_parts_open(gv_arena *arena, uint32_t count, gv_parts *parts) {
    uint64_t *keys = gv_arena_array(arena, uint64_t, (size_t)count * 2);
    GV_NEED(keys);
    *parts =
        (gv_parts){.keys = keys, .left = (uint32_t *)(keys + count), .left_count = count, .total = count};
    return GV_OK;
}

static bool is_uniform(const gv_parts *parts) {
    uint64_t differences = 0;
    for (uint32_t i = 0; i < parts->total; i++) {
        differences |= parts->keys[i] ^ parts->keys[0];
    }
    return differences == 0;
}

bool gv_parts_next(gv_parts *parts) {
    if (parts->left_count == 0) {
        return false;
    }
    if (!parts->rows) {
        if (is_uniform(parts)) {
            parts->key = parts->keys[0];
            parts->count = parts->total;
            parts->left_count = 0;
            return true;
        }
        parts->rows = parts->left + parts->total;
        for (uint32_t i = 0; i < parts->total; i++) {
            parts->left[i] = i;
        }
    }
    parts->key = parts->keys[parts->left[0]];
    parts->count = 0;
    for (uint32_t i = 0; i < parts->left_count; i++) {
        uint32_t row = parts->left[i];
        if (parts->keys[row] == parts->key) {
            parts->rows[parts->count++] = row;
        } else {
            parts->left[i - parts->count] = row;
        }
    }
    parts->left_count -= parts->count;
    return true;
}

const void *gv_parts_items(const gv_parts *parts, gv_arena *arena, const void *items, size_t item_size) {
    if (!parts->rows) {
        return items;
    }
    char *picked = gv_arena_allocate(arena, parts->count * item_size);
    for (uint32_t i = 0; picked && i < parts->count; i++) {
        memcpy(picked + i * item_size, (const char *)items + parts->rows[i] * item_size, item_size);
    }
    return picked;
}

gv_status gv_parts_vector(const gv_parts *parts, gv_arena *arena, const gv_vector *vector,
                          gv_vector *result) {
    *result = *vector;
    return parts->rows ? gv_vector_gather(arena, vector, parts->rows, parts->count, result) : GV_OK;
}
