/* The table interface over mounted archives. */
#include "archive/mount/registry.h"
#include "storage/native/edges.h"

static gv_status nodes_of(gv_graph *graph, gv_context *context, const gv_node_table *table,
                          gv_mounted_nodes **nodes) {
    gv_mount *mount;
    GV_TRY(gv_mounts_attach(graph, context, table->origin.location, &mount));
    *nodes = &mount->nodes[table->origin.index];
    return GV_OK;
}

/* The catalog's copy of a type outlives the archive's. */
static void lend_type(gv_vector *values, const gv_column *column) {
    values->type = column->type->id == GV_TYPE_ANY ? values->type : column->type;
}

static gv_status confirm(gv_graph *graph, gv_context *context, const gv_origin *origin) {
    return gv_mounts_attach(graph, context, origin->location, &(gv_mount *){NULL});
}

static gv_status scan_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, uint32_t first,
                            uint32_t span, gv_node *ids, uint32_t *count) {
    GV_TRY(confirm(graph, context, &table->origin));
    return gv_native_provider.scan_nodes(graph, table, context, first, span, ids, count);
}

static gv_status group_may_match(gv_graph *graph, const gv_node_table *table, gv_context *context,
                                 uint32_t group, const gv_bound *bound, bool *may_match) {
    gv_mounted_nodes *nodes;
    GV_TRY(nodes_of(graph, context, table, &nodes));
    return gv_mounted_nodes_may_match(nodes, context, group, bound, may_match);
}

static gv_status read_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_node *ids, uint32_t count, gv_vector *result) {
    gv_mounted_nodes *nodes;
    GV_TRY(nodes_of(graph, context, table, &nodes));
    GV_TRY(
        gv_mounted_nodes_read(nodes, context, arena, &nodes->properties.items[column], ids, count, result));
    lend_type(result, &table->columns.items[column]);
    return GV_OK;
}

static gv_status find_segment(gv_graph *graph, const gv_node_table *table, gv_context *context,
                              uint32_t column, uint32_t group, const gv_segment **segment) {
    gv_mounted_nodes *nodes;
    GV_TRY(nodes_of(graph, context, table, &nodes));
    return gv_mounted_nodes_segment(nodes, context, column, group, segment);
}

static gv_status test_label(gv_graph *graph, const gv_node_table *table, gv_context *context,
                            const char *name, const gv_node *ids, uint32_t count, uint8_t *has) {
    const gv_label *label = gv_node_table_label(table, name);
    if (!label || label->on_all_rows) {
        memset(has, label != NULL, count);
        return GV_OK;
    }
    gv_mounted_nodes *nodes;
    GV_TRY(nodes_of(graph, context, table, &nodes));
    gv_lazy_column *flag = nodes->flags.items;
    while (strcmp(flag->name, name) != 0) {
        flag++;
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_vector flags;
    gv_status status = gv_mounted_nodes_read(nodes, context, &arena, flag, ids, count, &flags);
    if (status == GV_OK) {
        memcpy(has, flags.bytes, count);
    }
    gv_arena_free(&arena);
    return status;
}

static gv_status find_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_vector *keys, uint32_t count, gv_found *found) {
    if (column != table->key_column) {
        return gv_native_provider.find_nodes(graph, table, context, arena, column, keys, count, found);
    }
    gv_mounted_nodes *nodes;
    GV_TRY(nodes_of(graph, context, table, &nodes));
    return gv_mounted_nodes_find(nodes, context, arena, table->id, keys, count, found);
}

static gv_status read_rels(const gv_adjacency *forward, gv_context *context, gv_arena *arena, uint32_t column,
                           const gv_rel *ids, uint32_t count, gv_vector *result) {
    const gv_rel_table *table = gv_graph_catalog(forward->graph)->rels.items[forward->table];
    gv_mount *mount;
    GV_TRY(gv_mounts_attach(forward->graph, context, table->origin.location, &mount));
    GV_TRY(gv_mounted_rels_read(&mount->rels[table->origin.index], forward, context, arena, column, ids,
                                count, result));
    lend_type(result, &table->columns.items[column]);
    return GV_OK;
}

static gv_status load_edges(const gv_adjacency *adjacency, gv_context *context, uint32_t index,
                            const gv_edge_group **loaded) {
    const gv_rel_table *table = gv_graph_catalog(adjacency->graph)->rels.items[adjacency->table];
    gv_mount *mount;
    const gv_mounted_group *group;
    GV_TRY(gv_mounts_attach(adjacency->graph, context, table->origin.location, &mount));
    GV_TRY(gv_mounted_side_group(&mount->rels[table->origin.index].sides[adjacency->direction], context,
                                 index, &group));
    const gv_edge_summary *summary = &group->edges.summary;
    gv_rel_table found = {.may_have_parallels = summary->has_ordinals,
                          .may_have_loops =
                              summary->has_loops && table->ends[GV_FORWARD] == table->ends[GV_BACKWARD]};
    found.degrees[adjacency->direction].greatest = summary->greatest_degree;
    GV_TRY(gv_mount_confirm(mount, context, table, &found));
    return gv_edges_pin(adjacency, context, &group->edges, loaded);
}

const gv_provider gv_mount_provider = {
    .scan_nodes = scan_nodes,
    .group_may_match = group_may_match,
    .read_nodes = read_nodes,
    .test_label = test_label,
    .find_nodes = find_nodes,
    .read_rels = read_rels,
    .load_edges = load_edges,
    .find_segment = find_segment,
    .confirm = confirm,
    .release = gv_mounts_detach,
};
