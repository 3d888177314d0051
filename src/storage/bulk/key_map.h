/* From the keys of a node table to its rows, for the length of a load. For few look-ups, or when memory is
 * short, it is the table's own index. For many it is built from the key column: a subtraction if the keys are
 * consecutive, an array if they are dense, and otherwise a hash table. */
#pragma once

#include "storage/graph.h"

typedef struct gv_key_map gv_key_map;

/* The table has a key, and is not written to while the map is in use. Uses the pool. */
gv_status gv_key_map_create(gv_graph *graph, gv_context *context, uint32_t table, uint64_t expected_lookups,
                            gv_key_map **map);
/* `map` may be NULL. */
void gv_key_map_free(gv_key_map *map);

enum {
    GV_SHELVED_KEY_MAPS = 4
};

/* Built maps that wait for the next load, the newest first. It starts as zeros. */
typedef struct gv_key_map_shelf {
    gv_key_map *maps[GV_SHELVED_KEY_MAPS];
} gv_key_map_shelf;

/* Takes the table's map off the shelf if no node has changed since it was built, or else creates one. */
gv_status gv_key_map_take(gv_key_map_shelf *shelf, gv_graph *graph, gv_context *context, uint32_t table,
                          uint64_t expected_lookups, gv_key_map **map);
/* Shelves the map, or frees it if it is not worth its memory. `map` may be NULL. */
void gv_key_map_shelve(gv_key_map_shelf *shelf, gv_memory *memory, gv_key_map *map);
void gv_key_map_shelf_clear(gv_key_map_shelf *shelf);

/* rows[i] is the row of keys[i], or GV_NO_ROW. For at most GV_BATCH_ROWS keys, which are of the key column's
 * type or, if that is an integer type, of any. Thread-safe. */
gv_status gv_key_map_find(const gv_key_map *map, gv_context *context, gv_arena *arena, const gv_vector *keys,
                          uint32_t count, uint32_t *rows);
