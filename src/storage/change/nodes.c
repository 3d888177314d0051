/* Creating, changing and deleting nodes. Rows are only ever appended, and a deleted one is flagged. */
#include "storage/change/nodes.h"

#include "storage/change/constraints.h"
#include "storage/change/parts.h"
#include "storage/change/properties.h"
#include "storage/change/rels.h"
#include "storage/durable/journal.h"
#include "storage/native/index.h"

/* The table named after one of the labels, a declared or keyed one by choice; or else a new one, named after
 * the first. Nodes with no label are in the table with no name. */
static gv_status home_table(gv_graph *graph, gv_context *context, const char *const *labels,
                            uint32_t label_count, gv_table **table) {
    const char *first = label_count > 0 ? labels[0] : "";
    const gv_node_table *home = gv_catalog_node_table(&graph->root->catalog, first);
    for (uint32_t i = 1; i < label_count && !(home && (home->declared || home->key_column != GV_NO_COLUMN));
         i++) {
        const gv_node_table *other = gv_catalog_node_table(&graph->root->catalog, labels[i]);
        if (other && (!home || other->declared || other->key_column != GV_NO_COLUMN)) {
            home = other;
        }
    }
    return home ? gv_schema_own(graph, context, (gv_table_id){home->id, false}, table)
                : gv_schema_add_node_table(graph, first, false, table);
}

static bool is_among(const char *name, const char *const *labels, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(labels[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static gv_status flag_new_rows(gv_writer *writer, gv_context *context, gv_table *table,
                               gv_stored_label *label, uint32_t count) {
    gv_arena_mark mark = gv_arena_position(&writer->scratch);
    for (uint32_t i = 0; i < gv_group_count(count); i++) {
        uint32_t span = gv_group_span(count, i);
        gv_node *nodes = gv_nodes_of_rows(&writer->scratch, table->node.id, NULL,
                                          table->node.row_limit + i * GV_GROUP_ROWS, span);
        GV_NEED(nodes);
        GV_TRY(gv_flags_write(&label->flags, context, writer->heap, &writer->scratch, nodes, span, true,
                              nodes, &span));
        gv_arena_rewind(&writer->scratch, mark);
    }
    label->exceptions += count;
    return GV_OK;
}

gv_status gv_nodes_append(gv_graph *graph, gv_context *context, gv_table *table, uint32_t count,
                          const char *const *labels, uint32_t label_count) {
    if (count > GV_ROW_LIMIT - table->node.row_limit) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyNodes",
                       "Table %s cannot take more than %u nodes, deleted ones included.", table->node.name,
                       GV_ROW_LIMIT);
    }
    for (uint32_t i = 0; i < label_count; i++) {
        gv_stored_label *label;
        GV_TRY(gv_schema_label(graph, context, table, labels[i], &label));
    }
    GV_EACH (label, table->labels) {
        if (label->usual != is_among(label->name, labels, label_count)) {
            GV_TRY(flag_new_rows(graph->writer, context, table, label, count));
        }
    }
    table->node.row_limit += count;
    table->node.count += count;
    return gv_schema_list_labels(graph, table);
}

gv_status gv_graph_create_nodes(gv_graph *graph, gv_context *context, const char *const *labels,
                                uint32_t label_count, const gv_properties *properties, uint32_t count,
                                gv_node *created) {
    if (count == 0) {
        return GV_OK;
    }
    GV_TRY(gv_schema_start_write(graph, context));
    gv_writer *writer = graph->writer;
    gv_table *table;
    GV_TRY(home_table(graph, context, labels, label_count, &table));
    uint32_t first = table->node.row_limit;
    GV_TRY(gv_nodes_append(graph, context, table, count, labels, label_count));
    for (uint32_t i = 0; i < count; i++) {
        created[i] = gv_node_make(table->node.id, first + i);
    }
    const gv_place *places = gv_places_of_nodes(&writer->scratch, created, count);
    GV_NEED(places);
    GV_TRY(gv_properties_create(graph, context, table, places, properties, count));
    GV_EACH (index, table->indexes) {
        GV_TRY(gv_index_add(graph, context, table, index, created, count));
    }
    GV_TRY(gv_constraints_watch_rows(writer, table, first, count, false));
    writer->counters.nodes_created += count;
    for (uint32_t i = 0; i < label_count; i++) {
        writer->counters.labels_added += is_among(labels[i], labels, i) ? 0 : count;
    }
    return gv_journal_create_nodes(writer, labels, label_count, properties, count);
}

gv_status gv_nodes_require(gv_graph *graph, gv_context *context, const gv_table *table, const gv_node *nodes,
                           uint32_t count) {
    bool exist = true;
    for (uint32_t i = 0; i < count; i++) {
        exist &= gv_node_row(nodes[i]) < table->node.row_limit;
    }
    if (exist && table->node.count < table->node.row_limit) {
        uint8_t *deleted = gv_arena_allocate(&graph->writer->scratch, count);
        GV_NEED(deleted);
        GV_TRY(gv_flags_read(&table->deleted, context, nodes, count, deleted));
        exist = !memchr(deleted, 1, count);
    }
    return exist ? GV_OK
                 : gv_fail(context, GV_ENTITY_NOT_FOUND, "DeletedEntityAccess",
                           "A node that has been deleted cannot be changed or linked to.");
}

static gv_status split_by_table(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count,
                                gv_parts *parts) {
    GV_TRY(gv_schema_start_write(graph, context));
    GV_TRY(gv_parts_open(&graph->writer->scratch, count, parts));
    for (uint32_t i = 0; i < count; i++) {
        parts->keys[i] = gv_node_table_id(nodes[i]);
    }
    return GV_OK;
}

static gv_status open_part(gv_graph *graph, gv_context *context, const gv_parts *parts, const gv_node *all,
                           gv_table **table, const gv_node **nodes) {
    *nodes = gv_parts_items(parts, &graph->writer->scratch, all, sizeof *all);
    GV_NEED(*nodes);
    return gv_schema_own(graph, context, (gv_table_id){(uint32_t)parts->key, false}, table);
}

static gv_status set_property(gv_graph *graph, gv_context *context, gv_table *table, const gv_node *nodes,
                              uint32_t count, const char *name, const gv_vector *values) {
    GV_TRY(gv_nodes_require(graph, context, table, nodes, count));
    const gv_place *places = gv_places_of_nodes(&graph->writer->scratch, nodes, count);
    GV_NEED(places);
    uint32_t column;
    GV_TRY(gv_properties_set(graph, context, table, places, count, name, values, &column));
    bool indexed = false;
    GV_EACH (index, table->indexes) {
        if (gv_index_covers(index, column)) {
            indexed = true;
            index->overwritten = true;
            gv_index_note_stale(index, count);
            GV_TRY(gv_index_add(graph, context, table, index, nodes, count));
        }
    }
    return indexed ? gv_constraints_watch_nodes(graph->writer, table, nodes, count,
                                                column != table->node.key_column)
                   : GV_OK;
}

gv_status gv_graph_set_node_property(gv_graph *graph, gv_context *context, const gv_node *nodes,
                                     uint32_t count, const char *name, const gv_vector *values) {
    gv_parts parts;
    GV_TRY(split_by_table(graph, context, nodes, count, &parts));
    while (gv_parts_next(&parts)) {
        gv_table *table;
        const gv_node *part;
        gv_vector part_values;
        GV_TRY(open_part(graph, context, &parts, nodes, &table, &part));
        GV_TRY(gv_parts_vector(&parts, &graph->writer->scratch, values, &part_values));
        GV_TRY(set_property(graph, context, table, part, parts.count, name, &part_values));
    }
    return gv_journal_set_node_property(graph->writer, nodes, count, name, values);
}

static gv_status set_label(gv_graph *graph, gv_context *context, gv_table *table, const gv_node *nodes,
                           uint32_t count, const char *name, bool present) {
    gv_writer *writer = graph->writer;
    GV_TRY(gv_nodes_require(graph, context, table, nodes, count));
    if (!present && !gv_table_label(table, name)) {
        return GV_OK;
    }
    gv_stored_label *label;
    GV_TRY(gv_schema_label(graph, context, table, name, &label));
    gv_node *changed = gv_arena_array(&writer->scratch, gv_node, count);
    GV_NEED(changed);
    bool flag = present != label->usual;
    GV_TRY(gv_flags_write(&label->flags, context, writer->heap, &writer->scratch, nodes, count, flag, changed,
                          &count));
    label->exceptions = flag ? label->exceptions + count : label->exceptions - count;
    *(present ? &writer->counters.labels_added : &writer->counters.labels_removed) += count;
    if (present && graph->root->rules.count > 0) {
        GV_TRY(gv_constraints_watch_nodes(writer, table, changed, count, true));
    }
    return gv_schema_list_labels(graph, table);
}

gv_status gv_graph_set_label(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count,
                             const char *label, bool present) {
    gv_parts parts;
    GV_TRY(split_by_table(graph, context, nodes, count, &parts));
    while (gv_parts_next(&parts)) {
        gv_table *table;
        const gv_node *part;
        GV_TRY(open_part(graph, context, &parts, nodes, &table, &part));
        GV_TRY(set_label(graph, context, table, part, parts.count, label, present));
    }
    return gv_journal_set_label(graph->writer, nodes, count, label, present);
}

/* Marks nodes as deleted, and leaves their relationships to the caller. Lists, once each, those that existed.
 */
static gv_status remove_nodes(gv_graph *graph, gv_context *context, gv_table *table, const gv_node *nodes,
                              uint32_t count, gv_node **removed, uint32_t *removed_count) {
    gv_writer *writer = graph->writer;
    gv_node *gone = gv_arena_array(&writer->scratch, gv_node, count);
    uint8_t *flags = gv_arena_allocate(&writer->scratch, count);
    GV_NEED(gone && flags);
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++) {
        gone[known] = nodes[i];
        known += gv_node_row(nodes[i]) < table->node.row_limit;
    }
    GV_TRY(gv_flags_write(&table->deleted, context, writer->heap, &writer->scratch, gone, known, true, gone,
                          &count));
    table->node.count -= count;
    GV_EACH (label, table->labels) {
        if (label->exceptions > 0) {
            GV_TRY(gv_flags_read(&label->flags, context, gone, count, flags));
            for (uint32_t i = 0; i < count; i++) {
                label->exceptions -= flags[i];
            }
        }
    }
    GV_EACH (index, table->indexes) {
        gv_index_note_stale(index, count);
    }
    *removed = gone;
    *removed_count = count;
    return gv_schema_list_labels(graph, table);
}

gv_status gv_graph_delete_nodes(gv_graph *graph, gv_context *context, const gv_node *nodes, uint32_t count,
                                bool detach) {
    gv_parts parts;
    GV_TRY(split_by_table(graph, context, nodes, count, &parts));
    while (gv_parts_next(&parts)) {
        gv_table *table;
        const gv_node *part;
        gv_node *removed;
        uint32_t removed_count;
        GV_TRY(open_part(graph, context, &parts, nodes, &table, &part));
        GV_TRY(remove_nodes(graph, context, table, part, parts.count, &removed, &removed_count));
        GV_TRY(gv_rels_detach(graph, context, table, removed, removed_count, detach));
        graph->writer->counters.nodes_deleted += removed_count;
        graph->writer->has_deletions = true;
    }
    return gv_journal_delete_nodes(graph->writer, nodes, count);
}
