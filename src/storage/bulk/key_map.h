/* From the keys of a node table to its rows, for the length of one load. For few look-ups, or when memory is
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

/* rows[i] is the row of keys[i], or GV_NO_ROW. For at most GV_BATCH_ROWS keys, which are of the key column's
 * type or, if that is an integer type, of any. Thread-safe. */
gv_status gv_key_map_find(const gv_key_map *map, gv_context *context, gv_arena *arena, const gv_vector *keys,
                          uint32_t count, uint32_t *rows);
