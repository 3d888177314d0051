/* Installing a bulk load's segments, and the notes that it leaves. */
#include "storage/install.h"

#include "storage/change/constraints.h"
#include "storage/change/nodes.h"
#include "storage/change/rel_rules.h"
#include "storage/durable/journal.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"

enum {
    REBUILD_SHARE = 4 /* An index is built anew when one in this many of its rows has changed. */
};

static gv_status start(gv_graph *graph, gv_context *context) {
    GV_TRY(gv_schema_start_write(graph, context));
    graph->writer->through_manifest = true;
    return GV_OK;
}

static gv_status start_on(gv_graph *graph, gv_context *context, gv_table_id id, gv_table **table) {
    GV_TRY(start(graph, context));
    return gv_schema_own(graph, context, id, table);
}

static gv_status ensure_column(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                               const gv_type *type, uint32_t *column) {
    const gv_columns *columns = gv_table_columns(table);
    *column = gv_columns_find(columns, name);
    if (gv_table_is_declared(table)) {
        return *column == GV_NO_COLUMN ? gv_schema_no_such_column(context, table, name) : GV_OK;
    }
    if (*column == GV_NO_COLUMN) {
        *column = columns->count;
        return gv_schema_add_column(graph, context, table, name, type, NULL);
    }
    type = gv_type_unite(&graph->writer->scratch, columns->items[*column].type, type);
    GV_NEED(type);
    return gv_schema_set_type(graph, table, *column, type);
}

gv_status gv_install_node_table(gv_graph *graph, gv_context *context, const char *name, const char *key,
                                const gv_type *key_type, uint32_t *table) {
    GV_TRY(start(graph, context));
    const gv_node_table *found = gv_catalog_node_table(&graph->root->catalog, name);
    if (found && (found->count > 0 || found->key_column != GV_NO_COLUMN)) {
        return gv_fail(context, GV_SCHEMA_ERROR, "TableExists", "Table %s already exists%s.", name,
                       found->key_column == GV_NO_COLUMN ? ", and its nodes have no key" : "");
    }
    gv_table *made;
    GV_TRY(found ? gv_schema_own(graph, context, (gv_table_id){found->id, false}, &made)
                 : gv_schema_add_node_table(graph, name, false, &made));
    uint32_t column = GV_NO_COLUMN;
    GV_TRY(key ? ensure_column(graph, context, made, key, key_type, &column) : GV_OK);
    made->node.key_column = column;
    gv_schema_note_change(graph);
    *table = made->node.id;
    return gv_schema_apply_rules(graph, context, made);
}

gv_status gv_install_rel_table(gv_graph *graph, gv_context *context, const char *type, uint32_t source,
                               uint32_t target, uint32_t *table) {
    GV_TRY(start(graph, context));
    gv_table *found;
    GV_TRY(gv_schema_rel_table_for(graph, context, type, source, target, &found));
    *table = found->rel.id;
    return GV_OK;
}

gv_status gv_install_column(gv_graph *graph, gv_context *context, gv_table_id table, const char *name,
                            const gv_type *type, uint32_t *column) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, table, &owned));
    return ensure_column(graph, context, owned, name, type, column);
}

gv_value gv_graph_column_default(const gv_graph *graph, gv_table_id table, uint32_t column) {
    return gv_root_table(graph->root, table)->columns.items[column].default_value;
}

bool gv_graph_at_most_one(const gv_graph *graph, uint32_t rel_table, gv_direction direction) {
    return gv_graph_rels(graph, rel_table)->at_most_one[direction];
}

gv_status gv_install_rows(gv_graph *graph, gv_context *context, uint32_t table, uint32_t count,
                          const char *const *labels, uint32_t label_count) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, (gv_table_id){table, false}, &owned));
    const char **all = gv_arena_array(&graph->writer->scratch, const char *, label_count + 1);
    GV_NEED(all);
    all[0] = owned->node.name;
    for (uint32_t i = 0; i < label_count; i++) {
        all[i + 1] = labels[i];
    }
    bool is_named = *owned->node.name != '\0';
    return gv_nodes_append(graph, context, owned, count, all + !is_named, label_count + is_named);
}

gv_status gv_install_node_group(gv_graph *graph, gv_context *context, uint32_t table, uint32_t column,
                                uint32_t group, const gv_segment *segment) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, (gv_table_id){table, false}, &owned));
    return gv_column_replace(&owned->columns.items[column].strip, graph->writer->heap, group, segment, 1);
}

gv_status gv_install_key_run(gv_graph *graph, gv_context *context, uint32_t table, gv_key_run *run) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, (gv_table_id){table, false}, &owned));
    gv_key_run_retain(run);
    GV_TRY(gv_writer_hold_run(graph->writer, run));
    gv_index *index = gv_index_on(owned, &owned->node.key_column, 1);
    return gv_heap_push(graph->writer->heap, &index->runs, run);
}

gv_status gv_install_changed_rows(gv_graph *graph, gv_context *context, uint32_t table, const uint32_t *rows,
                                  uint32_t first_row, uint32_t count) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, (gv_table_id){table, false}, &owned));
    gv_writer *writer = graph->writer;
    if (graph->root->rules.count == 0) {
        return GV_OK;
    }
    bool rebuild = count >= owned->node.row_limit / REBUILD_SHARE;
    const gv_node *nodes = NULL;
    if (rows || !rebuild) {
        nodes = gv_nodes_of_rows(&writer->scratch, table, rows, first_row, count);
        GV_NEED(nodes);
    }
    GV_EACH (index, owned->indexes) {
        if (index != gv_index_on(owned, &owned->node.key_column, 1)) {
            index->overwritten = true;
            GV_TRY(rebuild ? gv_index_build(graph, context, owned, index)
                           : gv_index_add(graph, context, owned, index, nodes, count));
        }
    }
    return rows ? gv_constraints_watch_nodes(writer, owned, nodes, count, true)
                : gv_constraints_watch_rows(writer, owned, first_row, count, true);
}

gv_status gv_install_edges(gv_graph *graph, gv_context *context, uint32_t table, gv_direction direction,
                           uint32_t group, const gv_edge_segment *edges, const gv_segment *const *columns) {
    gv_table *owned;
    GV_TRY(start_on(graph, context, (gv_table_id){table, true}, &owned));
    GV_TRY(gv_edges_replace(graph, context, owned, direction, group, edges));
    for (uint32_t i = 0; direction == GV_FORWARD && i < owned->columns.count; i++) {
        const gv_segment *segments = columns ? columns[i] : NULL;
        gv_strip *strip = &owned->columns.items[i].strip;
        if (segments || !gv_strip_is_empty(strip)) {
            GV_TRY(gv_column_replace(strip, graph->writer->heap, group, segments,
                                     segments ? gv_group_count(edges->summary.edges) : 0));
        }
    }
    gv_rel_table *rel = &owned->rel;
    bool loops = edges->summary.has_loops && rel->ends[GV_FORWARD] == rel->ends[GV_BACKWARD];
    gv_schema_set_shapes(graph, rel, rel->may_have_parallels || edges->summary.has_ordinals,
                         rel->may_have_loops || loops);
    return gv_rel_rules_note_load(graph->writer, owned);
}

static uint32_t find_note(const gv_root *root, const char *name) {
    uint32_t index = 0;
    while (index < root->notes.count && strcmp(root->notes.items[index].name, name) != 0) {
        index++;
    }
    return index;
}

gv_status gv_graph_set_note(gv_graph *graph, gv_context *context, const char *name, const void *data,
                            size_t size) {
    GV_TRY(gv_schema_start_write(graph, context));
    gv_heap *heap = graph->writer->heap;
    gv_root *root = graph->root;
    uint32_t index = find_note(root, name);
    if (index < root->notes.count) {
        GV_TRY(gv_heap_own_items(heap, &root->notes));
        gv_remove_item(&root->notes, index);
    }
    if (data) {
        gv_note note = {gv_arena_text(&heap->arena, name, strlen(name)),
                        gv_arena_copy(&heap->arena, data, size), size};
        GV_NEED(note.name && note.data);
        GV_TRY(gv_heap_push(heap, &root->notes, note));
    }
    return gv_journal_set_note(graph->writer, name, data, size);
}

const void *gv_graph_note(const gv_graph *graph, const char *name, size_t *size) {
    uint32_t index = find_note(graph->root, name);
    const gv_note *note = index < graph->root->notes.count ? &graph->root->notes.items[index] : NULL;
    *size = note ? note->size : 0;
    return note ? note->data : NULL;
}
