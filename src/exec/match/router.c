/* Keeps a router in step with the graph. */
#include "exec/match/router.h"

#include "base/cpu.h"

enum {
    MOST_CACHED_NODES = 1 << 20
};

static gv_status lay_out_ways(gv_router *router, gv_worker *worker, const gv_catalog *catalog) {
    gv_routes routes = router->leg->routes;
    if (catalog->version != worker->run->blueprint->catalog_version) {
        GV_TRY(gv_leg_resolve(&worker->state, catalog, router->leg, &routes));
    }
    router->way_count = routes.count;
    router->ways = gv_arena_zeros(&worker->state, gv_way, GV_MAX(routes.count, 1));
    router->first_way = gv_arena_array(&worker->state, uint32_t, catalog->nodes.count + 1);
    GV_NEED(router->ways && router->first_way);
    router->most_lists = 1;
    uint32_t next = 0;
    for (uint32_t table = 0; table <= catalog->nodes.count; table++) {
        router->first_way[table] = next;
        uint32_t lists = 0;
        for (; next < routes.count && routes.items[next].from == table; next++) {
            router->ways[next].route = routes.items[next];
            router->ways[next].is_large = catalog->nodes.items[table]->row_limit > MOST_CACHED_NODES;
            lists += 1 + routes.items[next].skips_loops;
        }
        router->most_lists = GV_MAX(router->most_lists, lists);
    }
    router->catalog_version = catalog->version;
    return GV_OK;
}

gv_status gv_router_resolve(gv_router *router, gv_worker *worker) {
    gv_run *run = worker->run;
    if (router->ways && router->writes == run->writes) {
        return GV_OK;
    }
    router->writes = run->writes;
    router->has_adjacency = false;
    const gv_catalog *catalog = gv_graph_catalog(run->graph);
    return router->ways && router->catalog_version == catalog->version
               ? GV_OK
               : lay_out_ways(router, worker, catalog);
}

gv_status gv_router_refresh(gv_router *router, gv_worker *worker) {
    GV_TRY(gv_router_resolve(router, worker));
    for (uint32_t i = 0; i < router->way_count && !router->has_adjacency; i++) {
        gv_way *way = &router->ways[i];
        GV_TRY(gv_graph_adjacency(worker->run->graph, worker->context, way->route.table, way->route.direction,
                                  &way->adjacency));
    }
    router->has_adjacency = true;
    return GV_OK;
}

/* An empty list may still be read from, and has a way, if not its own. */
static gv_neighbours no_neighbours(const gv_router *router) {
    static const uint32_t none[GV_PADDING];
    return (gv_neighbours){{none}, router->ways};
}

/* Loops that a route skips are cut out of its list, which makes two of it. */
static inline gv_status find_lists(const gv_router *router, gv_context *context, gv_node node,
                                   gv_neighbours *lists) {
    uint32_t table = gv_node_table_id(node);
    uint32_t row = gv_node_row(node);
    const gv_neighbours *end = lists + router->most_lists;
    for (uint32_t i = router->first_way[table]; i < router->first_way[table + 1]; i++) {
        const gv_way *way = &router->ways[i];
        lists->way = way;
        GV_TRY(gv_adjacency_edges(&way->adjacency, context, row, &lists->edges));
        __builtin_prefetch(lists->edges.neighbours);
        if (GV_UNLIKELY(way->route.skips_loops)) {
            gv_edges loops = gv_edges_to(&lists->edges, row);
            uint32_t before = (uint32_t)(loops.neighbours - lists->edges.neighbours);
            lists[1] =
                (gv_neighbours){gv_edges_slice(&lists->edges, before + loops.count, lists->edges.count), way};
            lists++->edges.count = before;
        }
        lists++;
    }
    while (lists < end) {
        *lists++ = no_neighbours(router);
    }
    return GV_OK;
}

/* Starts fetching where the lists of scattered nodes begin. */
GV_INLINE void prefetch_rows(const gv_way *way, const gv_node *nodes, uint32_t count) {
    if ((uint64_t)(nodes[count - 1] - nodes[0]) < GV_GROUP_ROWS) {
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = gv_node_table_id(nodes[i]) == way->route.from ? gv_node_row(nodes[i]) : 0;
        const gv_edge_group *group =
            atomic_load_explicit(&way->adjacency.groups[row >> GV_GROUP_SHIFT], memory_order_acquire);
        if (group) {
            __builtin_prefetch((group->offsets ? group->offsets : group->neighbours) + row % GV_GROUP_ROWS);
        }
    }
}

static gv_status gather_one_way(const gv_router *router, gv_context *context, const gv_node *nodes,
                                uint32_t count, gv_neighbours *lists) {
    const gv_way *way = router->ways;
    const gv_adjacency adjacency = way->adjacency;
    uint32_t table = way->route.from;
    for (uint32_t i = 0; i < count; i++) {
        if (GV_UNLIKELY(gv_node_table_id(nodes[i]) != table)) {
            lists[i] = no_neighbours(router);
            continue;
        }
        lists[i].way = way;
        GV_TRY(gv_adjacency_edges(&adjacency, context, gv_node_row(nodes[i]), &lists[i].edges));
        __builtin_prefetch(lists[i].edges.neighbours);
    }
    return GV_OK;
}

gv_status gv_router_gather(const gv_router *router, gv_context *context, const gv_node *nodes, uint32_t count,
                           gv_neighbours *lists) {
    for (const gv_way *way = router->ways; way < router->ways + router->way_count; way++) {
        if (way->is_large) {
            prefetch_rows(way, nodes, count);
        }
    }
    if (router->way_count == 1 && router->most_lists == 1) {
        return gather_one_way(router, context, nodes, count, lists);
    }
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(find_lists(router, context, nodes[i], lists + (size_t)i * router->most_lists));
    }
    return GV_OK;
}

bool gv_router_is_single(const gv_router *router, const gv_worker *worker) {
    const gv_route *route = &router->ways[0].route;
    const gv_catalog *catalog = gv_graph_catalog(worker->run->graph);
    return router->way_count == 1 &&
           catalog->rels.items[route->table]->degrees[route->direction].greatest <= 1;
}

gv_status gv_router_follow(const gv_router *router, gv_context *context, const gv_node *nodes, uint32_t count,
                           gv_node *neighbours) {
    const gv_way way = router->ways[0];
    for (uint32_t i = 0; i < count; i++) {
        if (way.is_large && i % GV_NODES_AT_ONCE == 0) {
            prefetch_rows(&way, nodes + i, GV_MIN(count - i, GV_NODES_AT_ONCE));
        }
        gv_edges edges = {&(uint32_t){0}};
        GV_TRY(gv_node_table_id(nodes[i]) == way.route.from
                   ? gv_adjacency_edges(&way.adjacency, context, gv_node_row(nodes[i]), &edges)
                   : GV_OK);
        neighbours[i] = gv_node_make(way.route.to, edges.neighbours[0]) | -(gv_node)(edges.count == 0);
    }
    return GV_OK;
}

gv_status gv_router_lists(const gv_router *router, gv_context *context, gv_node node, gv_neighbours *lists,
                          uint32_t *count) {
    GV_TRY(find_lists(router, context, node, lists));
    *count = 0;
    for (uint32_t i = 0; i < router->most_lists; i++) {
        if (lists[i].edges.count > 0 && (*count)++ < i) {
            lists[*count - 1] = lists[i];
        }
    }
    return GV_OK;
}
