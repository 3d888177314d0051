/* Growing a node map. */
#include "exec/match/node_map.h"

/* A zeroed array with room for `index`, that starts with the `*count` items of the old one. */
static void *extend(gv_arena *arena, void *items, uint32_t *count, uint32_t index, size_t size) {
    if (index < *count) {
        return items;
    }
    uint32_t extended = (uint32_t)gv_power_of_two(GV_MAX(index + 1, 16));
    void *larger = gv_arena_zeroed(arena, extended * size);
    if (larger && *count > 0) {
        memcpy(larger, items, *count * size);
    }
    *count = larger ? extended : *count;
    return larger;
}

uint32_t *gv_node_map_add_page(gv_node_map *map, gv_node node) {
    uint32_t page = gv_node_row(node) >> GV_NODE_PAGE_SHIFT;
    gv_node_pages *tables =
        extend(map->arena, map->tables, &map->table_count, gv_node_table_id(node), sizeof *tables);
    if (!tables) {
        return NULL;
    }
    map->tables = tables;
    gv_node_pages *table = &tables[gv_node_table_id(node)];
    uint32_t **pages = extend(map->arena, table->pages, &table->count, page, sizeof *pages);
    if (!pages) {
        return NULL;
    }
    table->pages = pages;
    pages[page] = gv_arena_zeros(map->arena, uint32_t, GV_NODE_PAGE_ROWS);
    return gv_node_map_find(map, node);
}
