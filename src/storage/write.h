/* Changing a graph in batches, inside a write transaction, from one thread. Reads see a change at once.
 * Tables, labels and columns appear on use; declared types, keys and constraints are enforced. Inputs are
 * copied, may come from reads of the same graph, and hold no null entities. An entity may repeat, and then
 * its last row wins. */
#pragma once

#include "storage/graph.h"

/* What the current statement has changed. */
typedef struct gv_counters {
    uint64_t nodes_created;
    uint64_t nodes_deleted;
    uint64_t relationships_created;
    uint64_t relationships_deleted;
    uint64_t properties_set;
    uint64_t labels_added;
    uint64_t labels_removed;
    uint64_t indexes_added;
    uint64_t indexes_removed;
    uint64_t constraints_added;
    uint64_t constraints_removed;
} gv_counters;

gv_counters *gv_graph_counters(gv_graph *graph);

/* Moves the transaction's changes to a data file, if they have outgrown their share of memory. That is a
 * write, and it frees what earlier reads borrowed, so it is called where none of that is held. */
gv_status gv_graph_spill_if_due(gv_graph *graph, gv_context *context, bool *spilled);

/* A vector for each of some distinct names. A null is an absent property. */
typedef struct gv_properties {
    const char *const *names;
    const gv_vector *vectors;
    uint32_t count;
} gv_properties;

/* Refuses what no property can hold: entities and, unless they are allowed, maps. Writes check this
 * themselves. */
gv_status gv_check_storable(gv_context *context, const char *name, const gv_vector *values, uint32_t count,
                            bool allow_maps);
/* Lets the current statement store maps in inferred tables too, as COPY may. */
void gv_graph_allow_maps(gv_graph *graph);

gv_status gv_graph_create_nodes(gv_graph *graph, gv_context *context, const char *const *labels,
                                uint32_t label_count, const gv_properties *properties, uint32_t count,
                                gv_node *created);

/* Here and below, the entities of one call may be of several tables. */
gv_status gv_graph_create_rels(gv_graph *graph, gv_context *context, const char *type, const gv_node *sources,
                               const gv_node *targets, const gv_properties *properties, uint32_t count,
                               gv_rel *created);

/* A null removes the property. */
gv_status gv_graph_set_node_property(gv_graph *graph, gv_context *context, const gv_node *nodes,
                                     uint32_t count, const char *name, const gv_vector *values);
gv_status gv_graph_set_rel_property(gv_graph *graph, gv_context *context, const gv_rel *rels, uint32_t count,
                                    const char *name, const gv_vector *values);
gv_status gv_graph_set_label(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count,
                             const char *label, bool present);

/* Deleting what is already deleted does nothing. Without `detach`, a node that still has a relationship is
 * GV_CONSTRAINT_VERIFICATION_FAILED with detail "DeleteConnectedNode". */
gv_status gv_graph_delete_rels(gv_graph *graph, gv_context *context, const gv_rel *rels, uint32_t count);
gv_status gv_graph_delete_nodes(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count,
                                bool detach);

/* A quicker way to detach many nodes: first name them all, then call the second of these, which may spill,
 * and then delete every one of them with `detach`. No node or table is created in between. */
gv_status gv_graph_doom_nodes(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count);
gv_status gv_graph_detach_doomed(gv_graph *graph, gv_context *context);
