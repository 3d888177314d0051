/* A number for each node, 0 until it is set. It is an array cut into pages that are made when first touched,
 * so it costs what a hash table would for a few nodes and what an array would for all. */
#pragma once

#include "value/value.h"

enum {
    GV_NODE_PAGE_SHIFT = 10,
    GV_NODE_PAGE_ROWS = 1 << GV_NODE_PAGE_SHIFT
};

typedef struct gv_node_pages {
    uint32_t **pages;
    uint32_t count;
} gv_node_pages;

/* Start with just the arena, which must outlast it. */
typedef struct gv_node_map {
    gv_arena *arena;
    gv_node_pages *tables;
    uint32_t table_count;
} gv_node_map;

uint32_t *gv_node_map_add_page(gv_node_map *map, gv_node node);

/* NULL if the node's page has not been made. */
static inline uint32_t *gv_node_map_find(const gv_node_map *map, gv_node node) {
    uint32_t table = gv_node_table_id(node);
    uint32_t page = gv_node_row(node) >> GV_NODE_PAGE_SHIFT;
    uint32_t *entries =
        table < map->table_count && page < map->tables[table].count ? map->tables[table].pages[page] : NULL;
    return entries ? &entries[gv_node_row(node) % GV_NODE_PAGE_ROWS] : NULL;
}

/* One table's part, until the map grows. */
static inline gv_node_pages gv_node_map_table(const gv_node_map *map, uint32_t table) {
    return table < map->table_count ? map->tables[table] : (gv_node_pages){0};
}

static inline uint32_t gv_node_pages_get(const gv_node_pages *table, uint32_t row) {
    const uint32_t *page =
        row >> GV_NODE_PAGE_SHIFT < table->count ? table->pages[row >> GV_NODE_PAGE_SHIFT] : NULL;
    return page ? page[row % GV_NODE_PAGE_ROWS] : 0;
}

static inline uint32_t gv_node_map_get(const gv_node_map *map, gv_node node) {
    gv_node_pages table = gv_node_map_table(map, gv_node_table_id(node));
    return gv_node_pages_get(&table, gv_node_row(node));
}

/* NULL if memory is refused. */
static inline uint32_t *gv_node_map_entry(gv_node_map *map, gv_node node) {
    uint32_t *entry = gv_node_map_find(map, node);
    return GV_LIKELY(entry != NULL) ? entry : gv_node_map_add_page(map, node);
}
