/* What backs a table. The functions are those of graph.h, for the tables that it serves. */
#pragma once

#include "storage/edge_cache.h"
#include "storage/segment/segment.h"

typedef struct gv_provider {
    gv_status (*scan_nodes)(gv_graph *graph, const gv_node_table *table, gv_context *context, uint32_t first,
                            uint32_t span, gv_node *nodes, uint32_t *count);
    gv_status (*group_may_match)(gv_graph *graph, const gv_node_table *table, gv_context *context,
                                 uint32_t group, const gv_bound *bound, bool *may_match);
    gv_status (*read_nodes)(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_node *nodes, uint32_t count, gv_vector *result);
    gv_status (*test_label)(gv_graph *graph, const gv_node_table *table, gv_context *context,
                            const char *label, const gv_node *nodes, uint32_t count, uint8_t *has);
    gv_status (*find_nodes)(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_vector *keys, uint32_t count, gv_found *found);
    gv_status (*read_rels)(const gv_adjacency *forward, gv_context *context, gv_arena *arena, uint32_t column,
                           const gv_rel *rels, uint32_t count, gv_vector *result);
    /* The group must last until the worker unpins: see gv_graph_pin. */
    gv_status (*load_edges)(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                            const gv_edge_group **loaded);
    /* The segment that has all of a group's values of a column. GV_STOP if there is no such thing. */
    gv_status (*find_segment)(gv_graph *graph, const gv_node_table *table, gv_context *context,
                              uint32_t column, uint32_t group, const gv_segment **segment);
    /* Only for mounted tables. `release` gives back what was kept in a transaction's gv_graph_provided. */
    gv_status (*confirm)(gv_graph *graph, gv_context *context, const gv_origin *origin);
    void (*release)(void *provided);
} gv_provider;

extern const gv_provider gv_native_provider;

/* Takes a group from the database's cache, and keeps it there until this worker unpins. */
gv_status gv_graph_pin(gv_graph *graph, gv_context *context, const gv_edge_recipe *recipe,
                       const gv_edge_group **group);
/* Memory that lasts as long as this worker's pins. NULL if refused. */
void *gv_graph_allocate_pinned(gv_graph *graph, gv_context *context, size_t size);

/* For the provider of mounted tables: its own state, as given to the store, and a place for what it holds
 * until the transaction ends. */
void *gv_graph_provider_state(const gv_graph *graph);
_Atomic(void *) *gv_graph_provided(gv_graph *graph);
