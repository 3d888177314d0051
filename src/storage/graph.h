/* The table interface: reading one version of a graph in batches, whatever provides its tables. Any number of
 * workers may read at once, while nothing writes to the same gv_graph. What a read returns borrows from its
 * arena and from pinned pages, and is valid until the worker unpins or the graph is written to. */
#pragma once

#include <stdatomic.h>

#include "storage/catalog.h"
#include "value/vector.h"

/* One transaction's view. */
typedef struct gv_graph gv_graph;

/* Valid, with its tables, until the next write. */
const gv_catalog *gv_graph_catalog(const gv_graph *graph);

/* For an answer that comes from the catalog alone: fails if the table's archive is no longer what the catalog
 * describes. */
gv_status gv_graph_confirm(gv_graph *graph, gv_context *context, const gv_origin *origin);

/* Says that this worker holds nothing from earlier reads, so that the cache may drop it. Called between
 * morsels. */
void gv_graph_unpin(gv_graph *graph, gv_context *context);

/* Between these two, unpinning lets go only of what was read since the first: for long work in the middle of
 * a morsel. They do not nest. */
void gv_graph_hold_pins(gv_graph *graph, gv_context *context);
void gv_graph_restore_pins(gv_graph *graph, gv_context *context);

/* Rows are stored, pruned and rewritten in groups of this many. */
enum {
    GV_GROUP_SHIFT = 14,
    GV_GROUP_ROWS = 1 << GV_GROUP_SHIFT
};

/* Lists the nodes that exist in [first, first + span), which lies in one group. */
gv_status gv_graph_scan_nodes(gv_graph *graph, gv_context *context, uint32_t table, uint32_t first,
                              uint32_t span, gv_node *nodes, uint32_t *count);

/* False only if no row of the group passes the bound. */
gv_status gv_graph_group_may_match(gv_graph *graph, gv_context *context, uint32_t table, uint32_t group,
                                   const gv_bound *bound, bool *may_match);

/* Reads a column for nodes of one table, in any order; a run of consecutive rows is the fastest. */
gv_status gv_graph_read_nodes(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t column, const gv_node *nodes, uint32_t count, gv_vector *result);

/* Nodes of one table that are consecutive and in one group, as a scan gives them. */
typedef struct gv_node_run {
    const gv_node *nodes;
    uint32_t count;
} gv_node_run;

/* The same as gv_graph_read_nodes, without having to find out that they are. */
gv_status gv_graph_read_run(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t column,
                            gv_node_run run, gv_vector *result);

/* flags[i] says whether the bound is true of nodes[i]. GV_STOP unless that is quicker to tell than the column
 * is to read. */
gv_status gv_graph_test_run(gv_graph *graph, gv_context *context, const gv_bound *bound, gv_node_run run,
                            uint8_t *flags);

/* Text that is not empty, to be found at the start of a string or anywhere in it. For one thread. */
typedef struct gv_text_pattern {
    gv_string text;
    bool at_start;
    gv_arena *arena;
    void *notes; /* What a provider has worked out for it, in the arena. Starts as NULL. */
} gv_text_pattern;

/* flags[i] is 0 only if the column is null for nodes[i], or a string without the pattern. GV_STOP likewise.
 */
gv_status gv_graph_sieve_run(gv_graph *graph, gv_context *context, uint32_t column, gv_text_pattern *pattern,
                             gv_node_run run, uint8_t *flags);

/* Reads a column for relationships of one table; forward order is the fastest. */
gv_status gv_graph_read_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                             uint32_t column, const gv_rel *rels, uint32_t count, gv_vector *result);

/* The same for those that are consecutive in a clean group's forward adjacency, and do not cross a multiple
 * of GV_GROUP_ROWS there. */
gv_status gv_graph_read_rel_run(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t column,
                                const gv_rel *rels, uint32_t count, gv_vector *result);

/* has[i] says whether nodes[i], of this table, has the label. */
gv_status gv_graph_test_label(gv_graph *graph, gv_context *context, uint32_t table, const char *label,
                              const gv_node *nodes, uint32_t count, uint8_t *has);

/* The nodes whose indexed column equals, as Cypher's `=` has it, each of some keys. */
typedef struct gv_found {
    uint32_t *keys; /* For each match, in ascending order, the index of its key. */
    gv_node *nodes;
    uint32_t count;
} gv_found;

gv_status gv_graph_find_nodes(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t column, const gv_vector *keys, uint32_t count, gv_found *found);

typedef struct gv_rel_match {
    uint32_t key;
    gv_rel rel;
} gv_rel_match;

typedef GV_ARRAY(gv_rel_match) gv_rel_matches;

/* The same for relationships, appended in no order. It reads all those that share a source with a match. */
gv_status gv_graph_search_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                               uint32_t column, const gv_vector *keys, uint32_t count,
                               gv_rel_matches *matches);

/* One node's relationships in one table and direction, sorted by neighbour and then by ordinal. GV_PADDING
 * bytes after the neighbours are readable. */
typedef struct gv_edges {
    const uint32_t *neighbours;
    const uint32_t *ordinals; /* NULL if all are 0. */
    uint32_t count;
} gv_edges;

/* The decoded adjacency of one group of nodes. */
typedef struct gv_edge_group {
    /* GV_GROUP_ROWS + 1 of them. If NULL, no node has more than one, and `neighbours` has an entry for each
     * row: its neighbour or GV_NO_ROW. */
    const uint32_t *offsets;
    const uint32_t *neighbours;
    const uint32_t *ordinals;
    /* NULL in a clean group. Otherwise a bit for each row whose edges are not those above, but
     * gv_edge_group_patch's. */
    const uint64_t *patched;
} gv_edge_group;

gv_edges gv_edge_group_patch(const gv_edge_group *group, uint32_t row_in_group);

/* Sets the fields one by one: a struct that is built on the stack and then copied stalls the processor. */
static inline void gv_edge_group_read(const gv_edge_group *group, uint32_t row, gv_edges *edges) {
    uint32_t index = row & (GV_GROUP_ROWS - 1);
    if (GV_UNLIKELY(group->patched != NULL) && gv_bit_test(group->patched, index)) {
        gv_edges patch = gv_edge_group_patch(group, index);
        edges->neighbours = patch.neighbours;
        edges->ordinals = patch.ordinals;
        edges->count = patch.count;
        return;
    }
    uint32_t first = group->offsets ? group->offsets[index] : index;
    uint32_t count =
        group->offsets ? group->offsets[index + 1] - first : group->neighbours[index] != GV_NO_ROW;
    edges->neighbours = group->neighbours + first;
    edges->ordinals = group->ordinals ? group->ordinals + first : NULL;
    edges->count = count;
}

static inline gv_edges gv_edge_group_edges(const gv_edge_group *group, uint32_t row) {
    gv_edges edges;
    gv_edge_group_read(group, row, &edges);
    return edges;
}

/* A relationship table seen from one end. Valid until the next write. */
typedef struct gv_adjacency {
    /* One for each group of the node table at that end; NULL where it is not decoded. */
    _Atomic(const gv_edge_group *) *groups;
    gv_graph *graph;
    uint32_t table;
    gv_direction direction;
} gv_adjacency;

/* For the calling worker alone. It stays valid when that worker unpins. */
gv_status gv_graph_adjacency(gv_graph *graph, gv_context *context, uint32_t table, gv_direction direction,
                             gv_adjacency *adjacency);

gv_status gv_adjacency_load(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                            const gv_edge_group **loaded);

static inline gv_status gv_adjacency_group(const gv_adjacency *adjacency, gv_context *context, uint32_t row,
                                           const gv_edge_group **group) {
    *group = atomic_load_explicit(&adjacency->groups[row >> GV_GROUP_SHIFT], memory_order_acquire);
    if (GV_UNLIKELY(*group == NULL)) {
        const gv_edge_group *loaded;
        GV_TRY(gv_adjacency_load(adjacency, context, row >> GV_GROUP_SHIFT, &loaded));
        *group = loaded;
    }
    return GV_OK;
}

static inline gv_status gv_adjacency_edges(const gv_adjacency *adjacency, gv_context *context, uint32_t row,
                                           gv_edges *edges) {
    const gv_edge_group *group;
    GV_TRY(gv_adjacency_group(adjacency, context, row, &group));
    gv_edge_group_read(group, row, edges);
    return GV_OK;
}

/* The relationships from one row to another. Unlike reading a hub's edges just after writing to them, this
 * takes logarithmic time. */
gv_status gv_graph_find_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                             uint32_t source, uint32_t target, gv_edges *edges);

/* Whether this transaction has deleted anything; if not, every entity that a query holds still exists. */
bool gv_graph_has_deletions(const gv_graph *graph);
gv_status gv_graph_node_exists(gv_graph *graph, gv_context *context, gv_node node, bool *exists);
gv_status gv_graph_rel_exists(gv_graph *graph, gv_context *context, const gv_rel *rel, bool *exists);
