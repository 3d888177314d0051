/* Detaching many nodes in one pass. One at a time, each changes the lists of all its neighbours, so the same
 * lists are copied and spilled again and again. A pass goes through each side in order and changes a list
 * once. It is not logged: replaying the deletion of the nodes detaches them. */
#include "storage/change/schema.h"
#include "storage/native/edges.h"

enum {
    SWEEP_SHARE = 64 /* It pays once one in this many of a table's nodes are to go. */
};

typedef struct gv_doomed_rows {
    uint64_t *bits;
    uint32_t count;
} doomed_rows;

gv_status gv_graph_doom_nodes(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count) {
    GV_TRY(gv_schema_start_write(graph, context));
    gv_writer *writer = graph->writer;
    doomed_rows **doomed = &writer->statement.doomed;
    if (!*doomed) {
        GV_NEED(*doomed =
                    gv_arena_zeros(&writer->statement_arena, doomed_rows, graph->root->catalog.nodes.count));
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = gv_node_table_id(nodes[i]);
        const gv_table *table = id < graph->root->catalog.nodes.count ? gv_graph_nodes(graph, id) : NULL;
        if (!table || gv_table_is_mounted(table) || gv_node_row(nodes[i]) >= table->node.row_limit) {
            continue;
        }
        doomed_rows *rows = &(*doomed)[id];
        if (!rows->bits) {
            GV_NEED(rows->bits = gv_arena_zeros(&writer->statement_arena, uint64_t,
                                                gv_divide_up(table->node.row_limit, 64)));
        }
        rows->count += !gv_bit_test(rows->bits, gv_node_row(nodes[i]));
        gv_bit_set(rows->bits, gv_node_row(nodes[i]));
    }
    return GV_OK;
}

/* One side of one table. Either of the bitmaps may be NULL. */
typedef struct sweep {
    gv_edge_editor editor;
    const uint64_t *near;
    const uint64_t *far;
    GV_ARRAY(gv_edge) going;
    uint64_t removed;
} sweep;

static gv_status sweep_row(sweep *self, gv_context *context, uint32_t row) {
    gv_edges edges;
    GV_TRY(gv_adjacency_edges(&self->editor.adjacency, context, row, &edges));
    bool all_go = self->near && gv_bit_test(self->near, row);
    self->going.count = 0;
    for (uint32_t i = 0; self->far && !all_go && i < edges.count; i++) {
        if (gv_bit_test(self->far, edges.neighbours[i])) {
            GV_TRY(gv_push(&self->editor.writer->scratch, &self->going,
                           (gv_edge){edges.neighbours[i], edges.ordinals ? edges.ordinals[i] : 0}));
        }
    }
    if (all_go || self->going.count == edges.count) {
        self->removed += edges.count;
        return edges.count > 0 ? gv_edge_editor_clear(&self->editor, context, row, edges.count) : GV_OK;
    }
    self->removed += self->going.count;
    for (uint32_t i = self->going.count; i-- > 0;) {
        const gv_edge *edge = &self->going.items[i];
        GV_TRY(gv_edge_editor_remove(&self->editor, context, row, edge->neighbour, edge->ordinal,
                                     &(bool){false}));
    }
    return GV_OK;
}

static gv_status sweep_group(gv_graph *graph, gv_context *context, uint32_t id, gv_direction direction,
                             uint32_t group) {
    gv_table *table;
    GV_TRY(gv_check_interrupt(context));
    GV_TRY(gv_graph_spill_if_due(graph, context, &(bool){false}));
    GV_TRY(gv_schema_start_write(graph, context));
    GV_TRY(gv_schema_own(graph, context, (gv_table_id){id, true}, &table));
    const doomed_rows *doomed = graph->writer->statement.doomed;
    const uint32_t *ends = table->rel.ends;
    sweep self = {.near = doomed[ends[direction]].bits, .far = doomed[ends[!direction]].bits};
    GV_TRY(gv_edge_editor_open(graph, context, table, direction, &self.editor));
    uint32_t span = gv_group_span(gv_graph_nodes(graph, ends[direction])->node.row_limit, group);
    for (uint32_t i = 0; i < span; i++) {
        GV_TRY(sweep_row(&self, context, (group << GV_GROUP_SHIFT) + i));
    }
    if (direction == GV_FORWARD) {
        table->rel.count -= self.removed;
        graph->writer->counters.relationships_deleted += self.removed;
    }
    return GV_OK;
}

/* A pass looks at every node of both ends and at every relationship. */
static bool is_worth_sweeping(const gv_graph *graph, const gv_rel_table *table) {
    bool is_worth = false;
    for (gv_direction end = GV_FORWARD; end <= GV_BACKWARD; end++) {
        uint64_t count = graph->writer->statement.doomed[table->ends[end]].count;
        is_worth |=
            count > 0 && count * SWEEP_SHARE >= gv_graph_nodes(graph, table->ends[end])->node.row_limit;
    }
    return is_worth && table->count > 0;
}

gv_status gv_graph_detach_doomed(gv_graph *graph, gv_context *context) {
    if (!graph->writer || !graph->writer->statement.doomed) {
        return GV_OK;
    }
    for (uint32_t id = 0; id < graph->root->catalog.rels.count; id++) {
        if (!gv_graph_rels(graph, id) || !is_worth_sweeping(graph, &gv_graph_rels(graph, id)->rel)) {
            continue;
        }
        for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
            const gv_table *table = gv_graph_rels(graph, id);
            uint32_t groups = gv_root_strip_groups(graph->root, table, table->columns.count + direction);
            for (uint32_t group = 0; group < groups; group++) {
                GV_TRY(sweep_group(graph, context, id, direction, group));
            }
        }
    }
    graph->writer->statement.doomed = NULL;
    return GV_OK;
}
