/* Keeps a router in step with the graph. */
#include "exec/match/router.h"

static gv_status lay_out_ways(gv_router *router, gv_worker *worker, const gv_catalog *catalog) {
    gv_routes routes = router->leg->routes;
    if (catalog->version != worker->run->blueprint->catalog_version) {
        GV_TRY(gv_leg_resolve(&worker->state, catalog, router->leg, &routes));
    }
    router->way_count = routes.count;
    router->ways = gv_arena_array(&worker->state, gv_way, routes.count);
    router->first_way = gv_arena_array(&worker->state, uint32_t, catalog->nodes.count + 1);
    GV_NEED(router->ways && router->first_way);
    router->most_lists = 1;
    uint32_t next = 0;
    for (uint32_t table = 0; table <= catalog->nodes.count; table++) {
        router->first_way[table] = next;
        uint32_t lists = 0;
        for (; next < routes.count && routes.items[next].from == table; next++) {
            router->ways[next].route = routes.items[next];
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

bool gv_router_is_scattered(const gv_router *router, const gv_worker *worker, const gv_node *nodes,
                            uint32_t count) {
    enum {
        CACHED_EDGES = 1 << 17,
        NEAR = 16,
        SAMPLES = 8
    };
    uint64_t edges = 0;
    for (uint32_t i = 0; i < router->way_count; i++) {
        edges += gv_graph_catalog(worker->run->graph)->rels.items[router->ways[i].route.table]->count;
    }
    bool is_scattered = false;
    for (uint32_t row = 1; row < count && edges > CACHED_EDGES; row += count / SAMPLES + 1) {
        is_scattered |= (uint64_t)(nodes[row] - nodes[row - 1]) > NEAR * NEAR;
    }
    return is_scattered;
}
