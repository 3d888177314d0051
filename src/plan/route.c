/* Resolving labels and types against a catalog. */
#include "plan/route.h"

#include <stdlib.h>

bool gv_names_contain(const gv_names *names, const char *name) {
    GV_EACH (item, *names) {
        if (strcmp(*item, name) == 0) {
            return true;
        }
    }
    return false;
}

bool gv_selector_allows(const gv_selector *selector, const gv_node_table *table) {
    if (!table) {
        return false;
    }
    if (selector->tables) {
        return gv_bit_test(selector->tables, table->id);
    }
    GV_EACH (label, selector->labels) {
        if (!gv_node_table_label(table, *label)) {
            return false;
        }
    }
    return true;
}

static int compare_routes(const void *left, const void *right) {
    const gv_route *a = left;
    const gv_route *b = right;
    if (a->from != b->from) {
        return a->from < b->from ? -1 : 1;
    }
    if (a->table != b->table) {
        return a->table < b->table ? -1 : 1;
    }
    return (int)a->direction - (int)b->direction;
}

static gv_status add_route(gv_arena *arena, const gv_catalog *catalog, const gv_leg *leg,
                           const gv_rel_table *table, gv_direction direction, gv_routes *routes) {
    gv_route route = {table->id, direction, table->ends[direction], table->ends[!direction]};
    route.skips_loops = leg->arrow == GV_ARROW_EITHER && direction == GV_BACKWARD && table->may_have_loops &&
                        route.from == route.to;
    if (!gv_selector_allows(&leg->near, catalog->nodes.items[route.from]) ||
        !gv_selector_allows(&leg->far, catalog->nodes.items[route.to])) {
        return GV_OK;
    }
    return gv_push(arena, routes, route);
}

gv_status gv_leg_resolve(gv_arena *arena, const gv_catalog *catalog, const gv_leg *leg, gv_routes *routes) {
    *routes = (gv_routes){0};
    GV_EACH (entry, catalog->rels) {
        const gv_rel_table *table = *entry;
        if (!table || (leg->types.count > 0 && !gv_names_contain(&leg->types, table->type))) {
            continue;
        }
        if (leg->arrow != GV_ARROW_LEFT) {
            GV_TRY(add_route(arena, catalog, leg, table, GV_FORWARD, routes));
        }
        if (leg->arrow != GV_ARROW_RIGHT) {
            GV_TRY(add_route(arena, catalog, leg, table, GV_BACKWARD, routes));
        }
    }
    if (routes->count > 1) {
        qsort(routes->items, routes->count, sizeof(gv_route), compare_routes);
    }
    return GV_OK;
}

gv_leg gv_leg_reverse(const gv_leg *leg, gv_slot from) {
    static const gv_arrow opposite[] = {[GV_ARROW_RIGHT] = GV_ARROW_LEFT,
                                        [GV_ARROW_LEFT] = GV_ARROW_RIGHT,
                                        [GV_ARROW_EITHER] = GV_ARROW_EITHER};
    return (gv_leg){from, leg->types, opposite[leg->arrow], leg->far, leg->near, leg->negated};
}
