/* The provider of the database's own tables. */
#include "storage/provider.h"

#include "base/cpu.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"

static const gv_table *native(const gv_node_table *table) {
    return (const gv_table *)table;
}

GV_INLINE void list_loop(gv_node next, size_t count, gv_node *nodes) {
    for (size_t i = 0; i < count; i++) {
        nodes[i] = next++;
    }
}
GV_VECTORIZED(void, list_nodes, (gv_node next, size_t count, gv_node *nodes), (next, count, nodes), list_loop)

static gv_status scan_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, uint32_t first,
                            uint32_t span, gv_node *nodes, uint32_t *count) {
    (void)graph;
    const gv_strip *deleted = &native(table)->deleted;
    uint32_t group = first >> GV_GROUP_SHIFT;
    gv_shelf shelf;
    GV_TRY(gv_column_shelf(deleted, context, group, &shelf));
    const gv_segment_summary *flags = shelf.count > 0 ? &shelf.segments->summary : NULL;
    *count = flags && flags->rows - flags->nulls == GV_GROUP_ROWS ? 0 : span;
    list_nodes(gv_node_make(table->id, first), *count, nodes);
    bool is_whole = !flags && !gv_column_has_pages(deleted, group);
    return is_whole ? GV_OK : gv_table_keep_existing(native(table), context, nodes, count);
}

static gv_status group_may_match(gv_graph *graph, const gv_node_table *table, gv_context *context,
                                 uint32_t group, const gv_bound *bound, bool *may_match) {
    (void)graph;
    const gv_strip *strip = &native(table)->columns.items[bound->column].strip;
    gv_shelf shelf;
    GV_TRY(gv_column_shelf(strip, context, group, &shelf));
    *may_match =
        gv_column_has_pages(strip, group) || (shelf.count > 0 && gv_segment_may_match(shelf.segments, bound));
    return GV_OK;
}

static gv_status read_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_node *nodes, uint32_t count, gv_vector *result) {
    (void)graph;
    return gv_column_read_nodes(&native(table)->columns.items[column].strip, context, arena,
                                table->columns.items[column].type, nodes, count, result);
}

static gv_status find_segment(gv_graph *graph, const gv_node_table *table, gv_context *context,
                              uint32_t column, uint32_t group, const gv_segment **segment) {
    (void)graph;
    const gv_strip *strip = &native(table)->columns.items[column].strip;
    gv_shelf shelf;
    GV_TRY(gv_column_shelf(strip, context, group, &shelf));
    *segment = shelf.segments;
    return shelf.count > 0 && !gv_column_has_pages(strip, group) ? GV_OK : GV_STOP;
}

static gv_status test_label(gv_graph *graph, const gv_node_table *table, gv_context *context,
                            const char *name, const gv_node *nodes, uint32_t count, uint8_t *has) {
    (void)graph;
    const gv_stored_label *label = gv_table_label(native(table), name);
    if (!label || label->exceptions == 0) {
        memset(has, label && label->usual, count);
        return GV_OK;
    }
    GV_TRY(gv_flags_read(&label->flags, context, nodes, count, has));
    for (uint32_t i = 0; i < count && label->usual; i++) {
        has[i] = !has[i];
    }
    return GV_OK;
}

static gv_status find_nodes(gv_graph *graph, const gv_node_table *table, gv_context *context, gv_arena *arena,
                            uint32_t column, const gv_vector *keys, uint32_t count, gv_found *found) {
    (void)graph;
    const gv_index *index = gv_index_on(native(table), &column, 1);
    if (!index) {
        return gv_fail(context, GV_SCHEMA_ERROR, "IndexNotFound", "%s.%s has no index.", table->name,
                       table->columns.items[column].name);
    }
    return gv_index_find(native(table), index, context, arena, keys, count, found);
}

static gv_status read_rels(const gv_adjacency *forward, gv_context *context, gv_arena *arena, uint32_t column,
                           const gv_rel *rels, uint32_t count, gv_vector *result) {
    const gv_table *table = gv_graph_rels(forward->graph, forward->table);
    gv_place *places = gv_arena_array(arena, gv_place, count);
    GV_NEED(places);
    GV_TRY(gv_edges_locate(forward, context, rels, count, places));
    return gv_table_read(table, context, arena, column, places, count, result);
}

const gv_provider gv_native_provider = {
    .scan_nodes = scan_nodes,
    .group_may_match = group_may_match,
    .read_nodes = read_nodes,
    .find_segment = find_segment,
    .test_label = test_label,
    .find_nodes = find_nodes,
    .read_rels = read_rels,
    .load_edges = gv_edges_load,
};
