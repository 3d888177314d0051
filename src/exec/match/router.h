/* Follows a leg: from a node to the sorted lists of its neighbours, one for each route that leaves the node's
 * table. */
#pragma once

#include "exec/operator/operator.h"
#include "storage/search.h"
#include "value/number.h"

#define GV_NO_NODE ((gv_node)-1)

typedef struct gv_way {
    gv_route route;
    gv_adjacency adjacency;
    bool is_large; /* Its nodes are too many for the processor's cache. */
} gv_way;

typedef struct gv_router {
    const gv_leg *leg;
    gv_way *ways; /* NULL until the first refresh. */
    uint32_t way_count;
    uint32_t *first_way; /* By node table, with one more at the end. */
    uint32_t most_lists; /* That one node can have. */
    uint64_t catalog_version;
    uint64_t writes;
    bool has_adjacency;
} gv_router;

/* Call one of these before each batch: the graph may have been written to since the last. The first leaves
 * the ways without their adjacency. */
gv_status gv_router_resolve(gv_router *router, gv_worker *worker);
gv_status gv_router_refresh(gv_router *router, gv_worker *worker);

typedef struct gv_neighbours {
    gv_edges edges;
    const gv_way *way;
} gv_neighbours;

/* How many nodes' lists are found at once. */
enum {
    GV_NODES_AT_ONCE = 128
};

/* Writes `most_lists` lists for each node, of which any may be empty. Finding many before using any lets
 * their cache misses overlap. */
gv_status gv_router_gather(const gv_router *router, gv_context *context, const gv_node *nodes, uint32_t count,
                           gv_neighbours *lists);

/* Whether no node has two neighbours, as with a foreign key. If so, gv_router_follow gives each node's, or
 * GV_NO_NODE. */
bool gv_router_is_single(const gv_router *router, const gv_worker *worker);
gv_status gv_router_follow(const gv_router *router, gv_context *context, const gv_node *nodes, uint32_t count,
                           gv_node *neighbours);

/* Writes one node's lists that are not empty, and says how many. */
gv_status gv_router_lists(const gv_router *router, gv_context *context, gv_node node, gv_neighbours *lists,
                          uint32_t *count);

/* How many entries of the lists are this node. */
static inline uint32_t gv_lists_count(const gv_neighbours *lists, uint32_t list_count, gv_node node) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < list_count; i++) {
        count += lists[i].edges.count > 0 && lists[i].way->route.to == gv_node_table_id(node)
                     ? gv_edges_to(&lists[i].edges, gv_node_row(node)).count
                     : 0;
    }
    return count;
}

static inline gv_node gv_neighbour_node(const gv_neighbours *list, uint32_t index) {
    return gv_node_make(list->way->route.to, list->edges.neighbours[index]);
}

static inline gv_rel gv_neighbour_rel(const gv_neighbours *list, uint32_t from_row, uint32_t index) {
    const gv_route *route = &list->way->route;
    uint32_t neighbour = list->edges.neighbours[index];
    bool forward = route->direction == GV_FORWARD;
    return (gv_rel){route->table, forward ? from_row : neighbour, forward ? neighbour : from_row,
                    list->edges.ordinals ? list->edges.ordinals[index] : 0};
}
