/* What backs a table. The functions are those of graph.h, for tables that name this provider. */
#pragma once

#include "storage/edge_cache.h"

typedef struct gv_provider {
    gv_status (*scan_nodes)(const gv_node_table *table, gv_context *context, uint32_t first, uint32_t span,
                            gv_node *nodes, uint32_t *count);
    gv_status (*group_may_match)(const gv_node_table *table, gv_context *context, uint32_t group,
                                 const gv_bound *bound, bool *may_match);
    gv_status (*read_nodes)(const gv_node_table *table, gv_context *context, gv_arena *arena, uint32_t column,
                            const gv_node *nodes, uint32_t count, gv_vector *result);
    gv_status (*test_label)(const gv_node_table *table, gv_context *context, const char *label,
                            const gv_node *nodes, uint32_t count, uint8_t *has);
    gv_status (*find_nodes)(const gv_node_table *table, gv_context *context, gv_arena *arena, uint32_t column,
                            const gv_vector *keys, uint32_t count, gv_found *found);
    gv_status (*read_rels)(const gv_adjacency *forward, gv_context *context, gv_arena *arena, uint32_t column,
                           const gv_rel *rels, uint32_t count, gv_vector *result);
    /* The group must last until the worker unpins: see gv_graph_pin. */
    gv_status (*load_edges)(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                            const gv_edge_group **loaded);
    /* Optional. */
    gv_status (*sieve_nodes)(const gv_node_table *table, gv_context *context, uint32_t column,
                             const gv_text_pattern *pattern, const gv_node *nodes, uint32_t count,
                             uint8_t *flags);
} gv_provider;

extern const gv_provider gv_native_provider;

/* Takes a group from the database's cache, and keeps it there until this worker unpins. */
gv_status gv_graph_pin(gv_graph *graph, gv_context *context, const gv_edge_recipe *recipe,
                       const gv_edge_group **group);
/* Memory that lasts as long as this worker's pins. NULL if refused. */
void *gv_graph_allocate_pinned(gv_graph *graph, gv_context *context, size_t size);
