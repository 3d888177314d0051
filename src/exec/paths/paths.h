/* Variable-length relationships. One operator takes each input row in turn and hands it to the search that
 * its mode needs; the searches share the way to take a hop, and the way to report a path. */
#pragma once

#include "exec/match/node_map.h"
#include "exec/match/router.h"

/* What the conditions say of a hop. */
typedef enum gv_verdict {
    GV_HOP_BARRED,
    GV_HOP_LAST, /* A path may end with it, but not go on. */
    GV_HOP_OPEN,
} gv_verdict;

/* The hops from one node. `verdicts` and `weights` run through all the lists, and are NULL if there is
 * nothing to say. */
typedef struct gv_hops {
    gv_neighbours *lists;
    uint32_t list_count;
    const uint8_t *verdicts;
    const double *weights;
} gv_hops;

static inline gv_verdict gv_hop_verdict(const gv_hops *hops, size_t hop) {
    return hops->verdicts ? hops->verdicts[hop] : GV_HOP_OPEN;
}

/* A way in which a search got to a node. */
typedef struct gv_link {
    gv_rel rel;
    uint32_t from; /* A visit. */
    uint32_t next; /* Another way to the same visit that is as good, or GV_NO_ROW. */
} gv_link;

typedef struct gv_visit {
    gv_node node;
    double cost;
    uint32_t depth;
    uint32_t link;   /* GV_NO_ROW at the root, and where paths are not traced. */
    uint32_t branch; /* The visit at depth 1 that led to it; in a weighted search, the node's last visit, plus
                        one. */
    bool goes_on;
    bool settled;
    bool is_beaten;
} gv_visit;

/* The tree that a search grows from one end. Visit 0 is its root. */
typedef struct gv_search_tree {
    gv_router router;
    GV_ARRAY(gv_visit) visits;
    GV_ARRAY(gv_link) links;
    gv_node_map seen[2]; /* By `goes_on`: a node's visit, plus one. */
    GV_ARRAY(struct gv_queued) queue;
    GV_ARRAY(uint32_t) trace;
} gv_search_tree;

/* How far a search for trails knows the distances from its target. */
typedef struct gv_horizon {
    uint32_t depth; /* GV_UNBOUNDED once it knows them all. */
    uint32_t level; /* The first visit at that depth. */
    uint64_t work;
} gv_horizon;

typedef union gv_path_cost {
    double sum;
    int64_t length; /* If there are no weights. */
} gv_path_cost;

typedef struct gv_paths {
    gv_operator base;
    gv_search_tree trees[2]; /* From the bound end, and from the other if that is bound too. */
    gv_evaluator *rel_condition;
    gv_evaluator *node_condition;
    gv_evaluator *weight;
    gv_batch hop_frame;
    gv_horizon horizon;
    GV_ARRAY(struct gv_trail_frame) frames;
    GV_ARRAY(gv_rel) rels; /* The path in hand, from the bound end. */

    const gv_batch *input;
    uint32_t row;
    gv_node source;
    gv_node target;      /* Or GV_NO_NODE. */
    uint8_t *may_end_in; /* By table. */
    bool wants_rels;
    uint32_t hops_taken;

    /* The rows on their way out. */
    uint32_t *parents;
    gv_node *ends;
    gv_value *lists;
    gv_path_cost *costs;
    uint32_t count;
    size_t listed; /* The relationships in `lists`. */
    gv_arena list_items;
} gv_paths;

/* paths.c */

/* The hops are allocated in the worker's scratch. */
gv_status gv_paths_hops(gv_paths *self, const gv_search_tree *tree, gv_node node, gv_hops *hops);

static inline bool gv_paths_may_end_at(const gv_paths *self, gv_node node) {
    return self->target == GV_NO_NODE ? self->may_end_in[gv_node_table_id(node)] : node == self->target;
}

/* Reports the path in `rels`, which is ignored unless `wants_rels`. Without weights, the cost is its length.
 */
gv_status gv_paths_report(gv_paths *self, gv_node end, double cost);

/* tree.c */
gv_status gv_tree_plant(gv_paths *self, gv_search_tree *tree, gv_node root);

/* Adds a visit and makes it the node's. */
static inline gv_status gv_tree_visit(gv_paths *self, gv_search_tree *tree, gv_visit visit) {
    uint32_t *entry = gv_node_map_entry(&tree->seen[visit.goes_on], visit.node);
    GV_NEED(entry);
    GV_TRY(gv_push(&self->base.worker->state, &tree->visits, visit));
    *entry = tree->visits.count;
    return GV_OK;
}

static inline gv_status gv_tree_link(gv_paths *self, gv_search_tree *tree, uint32_t visit, uint32_t from,
                                     gv_rel rel) {
    GV_TRY(gv_push(&self->base.worker->state, &tree->links,
                   (gv_link){rel, from, tree->visits.items[visit].link}));
    tree->visits.items[visit].link = tree->links.count - 1;
    return GV_OK;
}

/* Reports each path to a visit of the first tree, joined to each from a visit of the second unless that is
 * GV_NO_ROW. */
gv_status gv_tree_report(gv_paths *self, uint32_t visit, uint32_t back_visit, double cost);

/* The searches, for the row in hand. The path of no hops is not theirs to report. */
gv_status gv_search_trails(gv_paths *self);
gv_status gv_search_breadth_first(gv_paths *self);
gv_status gv_search_cheapest(gv_paths *self);

/* Whether the search may grow a tree from each end. */
static inline bool gv_paths_meet(const gv_paths *self) {
    return self->target != GV_NO_NODE && self->target != self->source && !self->base.step->paths.one_way;
}
