/* Tables, columns, labels and indexes, and what the catalog says of them. */
#include "storage/change/schema.h"

#include "storage/install.h"

#include "base/suggest.h"
#include "storage/native/index.h"

gv_status gv_schema_start_write(gv_graph *graph, gv_context *context) {
    gv_writer *writer = graph->writer;
    if (!writer) {
        return gv_fail(context, GV_TRANSACTION_ERROR, "ReadOnly", "This transaction can only read.");
    }
    gv_arena_reset(&writer->scratch);
    gv_graph_unpin(graph, context);
    return gv_heap_own(writer->heap, &graph->root, sizeof(gv_root));
}

void gv_schema_note_change(gv_graph *graph) {
    graph->root->catalog.version = ++graph->commons->catalog_versions;
}

/* The writable place of the pointer to a table. */
static gv_status own_link(gv_graph *graph, gv_table_id id, void **link) {
    gv_catalog *catalog = &graph->root->catalog;
    gv_heap *heap = graph->writer->heap;
    GV_TRY(id.of_rels ? gv_heap_own_items(heap, &catalog->rels) : gv_heap_own_items(heap, &catalog->nodes));
    *link = id.of_rels ? (void *)&catalog->rels.items[id.id] : (void *)&catalog->nodes.items[id.id];
    return GV_OK;
}

gv_status gv_schema_own_keeping_rows(gv_graph *graph, gv_context *context, gv_table_id id, gv_table **table) {
    const gv_catalog *catalog = &graph->root->catalog;
    bool known = id.id < (id.of_rels ? catalog->rels.count : catalog->nodes.count);
    *table = known ? (gv_table *)gv_root_table(graph->root, id) : NULL;
    if (!*table) {
        return gv_fail(context, GV_ENTITY_NOT_FOUND, "DeletedEntityAccess",
                       "The table of that %s no longer exists.", id.of_rels ? "relationship" : "node");
    }
    if (gv_table_is_mounted(*table)) {
        return gv_fail(context, GV_SCHEMA_ERROR, "MountedTable",
                       "Table %s is mounted from '%s' and is read-only, so it cannot be changed, indexed or "
                       "linked to. To change it, UNMOUNT the archive and use IMPORT DATABASE.",
                       gv_table_name(*table), gv_table_origin(*table)->location);
    }
    gv_heap *heap = graph->writer->heap;
    if (gv_heap_owns(heap, *table)) {
        return GV_OK;
    }
    void *link;
    GV_TRY(own_link(graph, id, &link));
    GV_TRY(gv_heap_own(heap, link, sizeof(gv_table)));
    *table = (gv_table *)gv_root_table(graph->root, id);
    GV_TRY(gv_heap_own_items(heap, &(*table)->columns));
    GV_TRY(gv_heap_own_items(heap, &(*table)->labels));
    return gv_heap_own_items(heap, &(*table)->indexes);
}

gv_status gv_schema_own(gv_graph *graph, gv_context *context, gv_table_id id, gv_table **table) {
    graph->commons->node_revision += !id.of_rels;
    return gv_schema_own_keeping_rows(graph, context, id, table);
}

uint64_t gv_graph_node_revision(const gv_graph *graph) {
    return graph->commons->node_revision;
}

gv_status gv_schema_own_columns(gv_graph *graph, gv_table *table, gv_columns **columns) {
    *columns = gv_table_columns(table);
    return gv_heap_own_items(graph->writer->heap, *columns);
}

gv_status gv_schema_add_node_table(gv_graph *graph, const char *name, bool declared, gv_table **table) {
    gv_heap *heap = graph->writer->heap;
    gv_catalog *catalog = &graph->root->catalog;
    gv_table *added = gv_heap_zeroed(heap, sizeof *added);
    name = gv_symbols_name(&graph->commons->symbols, name);
    GV_NEED(added && name);
    added->node = (gv_node_table){
        .id = catalog->nodes.count, .name = name, .key_column = GV_NO_COLUMN, .declared = declared};
    GV_TRY(gv_heap_push(heap, &catalog->nodes, &added->node));
    if (name[0] != '\0') {
        GV_TRY(gv_heap_push(heap, &added->labels, (gv_stored_label){.name = name, .usual = true}));
    }
    gv_schema_note_change(graph);
    *table = added;
    return gv_schema_list_labels(graph, added);
}

gv_status gv_schema_add_rel_table(gv_graph *graph, const char *type, uint32_t source, uint32_t target,
                                  bool declared, gv_table **table) {
    gv_heap *heap = graph->writer->heap;
    gv_catalog *catalog = &graph->root->catalog;
    gv_table *added = gv_heap_zeroed(heap, sizeof *added);
    type = gv_symbols_name(&graph->commons->symbols, type);
    GV_NEED(added && type);
    added->of_rels = true;
    added->rel = (gv_rel_table){
        .id = catalog->rels.count, .type = type, .ends = {source, target}, .declared = declared};
    gv_schema_note_change(graph);
    *table = added;
    return gv_heap_push(heap, &catalog->rels, &added->rel);
}

gv_status gv_schema_rel_table_for(gv_graph *graph, gv_context *context, const char *type, uint32_t source,
                                  uint32_t target, gv_table **table) {
    const gv_catalog *catalog = &graph->root->catalog;
    const gv_rel_table *found = gv_catalog_rel_table(catalog, type, source, target);
    if (found) {
        return gv_schema_own(graph, context, (gv_table_id){found->id, true}, table);
    }
    gv_table *ends[2];
    GV_TRY(gv_schema_own_keeping_rows(graph, context, (gv_table_id){source, false}, &ends[GV_FORWARD]));
    GV_TRY(gv_schema_own_keeping_rows(graph, context, (gv_table_id){target, false}, &ends[GV_BACKWARD]));
    found = gv_catalog_rel_table(catalog, type, GV_NO_TABLE, GV_NO_TABLE);
    if (found && found->declared) {
        const char *from = ends[GV_FORWARD]->node.name;
        const char *to = ends[GV_BACKWARD]->node.name;
        return gv_fail(
            context, GV_SCHEMA_ERROR, "EndpointsNotDeclared",
            "%s is not declared from (:%s) to (:%s). To allow that: ALTER TABLE %s ADD FROM %s TO %s", type,
            from, to, type, from, to);
    }
    return gv_schema_add_rel_table(graph, type, source, target, false, table);
}

void gv_schema_set_shapes(gv_graph *graph, gv_rel_table *table, bool may_have_parallels,
                          bool may_have_loops) {
    if (may_have_parallels != table->may_have_parallels || may_have_loops != table->may_have_loops) {
        table->may_have_parallels = may_have_parallels;
        table->may_have_loops = may_have_loops;
        gv_schema_note_change(graph);
    }
}

gv_status gv_schema_drop_table(gv_graph *graph, gv_table_id id) {
    void *link;
    GV_TRY(own_link(graph, id, &link));
    memset(link, 0, sizeof(gv_table *));
    graph->commons->node_revision++;
    gv_schema_note_change(graph);
    return GV_OK;
}

gv_status gv_schema_add_column(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                               const gv_type *type, const gv_value *default_value) {
    if (table->columns.count == GV_COLUMN_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyColumns", "%s cannot have more than %d properties.",
                       gv_table_name(table), GV_COLUMN_LIMIT);
    }
    gv_heap *heap = graph->writer->heap;
    gv_symbols *symbols = &graph->commons->symbols;
    gv_column column = {gv_symbols_name(symbols, name), gv_symbols_type(symbols, type)};
    GV_NEED(column.name && column.type);
    gv_stored_column stored = {.default_value = default_value ? *default_value : gv_null()};
    GV_TRY(gv_value_keep(&heap->arena, &stored.default_value));
    GV_TRY(gv_heap_push(heap, gv_table_columns(table), column));
    GV_TRY(gv_heap_push(heap, &table->columns, stored));
    gv_schema_note_change(graph);
    return graph->root->rules.count == 0 ? GV_OK : gv_schema_apply_rules(graph, context, table);
}

gv_status gv_schema_set_type(gv_graph *graph, gv_table *table, uint32_t column, const gv_type *type) {
    type = gv_symbols_type(&graph->commons->symbols, type);
    GV_NEED(type);
    if (type != gv_table_columns(table)->items[column].type) {
        gv_columns *columns;
        GV_TRY(gv_schema_own_columns(graph, table, &columns));
        columns->items[column].type = type;
        gv_schema_note_change(graph);
    }
    return GV_OK;
}

gv_status gv_schema_no_such_column(gv_context *context, const gv_table *table, const char *name) {
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (column, *gv_table_columns(table)) {
        gv_suggestion_offer(&suggestion, column->name);
    }
    const char *table_name = gv_table_name(table);
    if (suggestion.best) {
        return gv_fail(context, GV_SCHEMA_ERROR, "ColumnNotFound",
                       "Table %s has no column '%s'. Did you mean '%s'?", table_name, name, suggestion.best);
    }
    return gv_fail(context, GV_SCHEMA_ERROR, "ColumnNotFound",
                   "Table %s has no column '%s'. To add it: ALTER TABLE %s ADD %s <type>", table_name, name,
                   table_name, name);
}

gv_status gv_schema_label(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                          gv_stored_label **label) {
    *label = gv_table_label(table, name);
    if (*label) {
        return GV_OK;
    }
    gv_stored_label added = {gv_symbols_name(&graph->commons->symbols, name),
                             .usual = table->node.count == 0};
    GV_NEED(added.name);
    GV_TRY(gv_heap_push(graph->writer->heap, &table->labels, added));
    *label = &table->labels.items[table->labels.count - 1];
    return gv_schema_apply_rules(graph, context, table);
}

bool gv_schema_rule_concerns(const gv_table *table, const gv_index_rule *rule) {
    return table->of_rels == rule->on_relationships &&
           (table->of_rels ? table->rel.type == rule->label : gv_table_label(table, rule->label) != NULL);
}

/* Fills in the columns of the index that serves a rule, or is false if the rule has nothing to do there. */
static bool find_rule_columns(const gv_table *table, const gv_index_rule *rule, gv_index *needed) {
    /* A search uses one property, so an index that enforces nothing needs only its first. */
    needed->column_count = rule->unique ? rule->property_count : 1;
    bool applies = gv_schema_rule_concerns(table, rule);
    for (uint32_t i = 0; i < needed->column_count && applies; i++) {
        needed->columns[i] = gv_columns_find(gv_table_columns(table), rule->properties[i]);
        applies = needed->columns[i] != GV_NO_COLUMN;
    }
    return applies;
}

gv_index *gv_schema_rule_index(const gv_table *table, const gv_index_rule *rule) {
    gv_index needed;
    return table && find_rule_columns(table, rule, &needed)
               ? gv_index_on(table, needed.columns, needed.column_count)
               : NULL;
}

static uint32_t key_column_of(const gv_table *table) {
    return table->of_rels ? GV_NO_COLUMN : table->node.key_column;
}

/* False if no row has the label. An empty table has those that a new row would usually get. */
static bool describe_label(const gv_table *table, const gv_stored_label *stored, gv_label *label) {
    if (gv_table_is_mounted(table)) {
        *label = (gv_label){stored->name, stored->usual};
        return true;
    }
    uint32_t count = table->node.count;
    uint32_t holders = stored->usual ? count - stored->exceptions : stored->exceptions;
    *label = (gv_label){stored->name, holders == count};
    return holders > 0 || (count == 0 && stored->usual);
}

static bool labels_are_listed(const gv_table *table) {
    uint32_t count = 0;
    GV_EACH (stored, table->labels) {
        gv_label label;
        if (describe_label(table, stored, &label)) {
            const gv_label *listed =
                count < table->node.labels.count ? &table->node.labels.items[count++] : NULL;
            if (!listed || listed->name != label.name || listed->on_all_rows != label.on_all_rows) {
                return false;
            }
        }
    }
    return count == table->node.labels.count;
}

static bool is_unique(const gv_root *root, const gv_table *table, uint32_t column) {
    bool unique = column == table->node.key_column;
    GV_EACH (rule, root->rules) {
        const gv_label *label =
            rule->on_relationships ? NULL : gv_node_table_label(&table->node, rule->label);
        unique = unique || (rule->unique && rule->property_count == 1 && label && label->on_all_rows &&
                            strcmp(rule->properties[0], table->node.columns.items[column].name) == 0);
    }
    return unique;
}

gv_status gv_schema_describe(const gv_root *root, gv_heap *heap, gv_table *table, bool *changed) {
    *changed = !table->of_rels && !labels_are_listed(table);
    if (*changed) {
        table->node.labels.count = 0;
        GV_EACH (stored, table->labels) {
            gv_label label;
            if (describe_label(table, stored, &label)) {
                GV_TRY(gv_heap_push(heap, &table->node.labels, label));
            }
        }
    }
    gv_columns *columns = gv_table_columns(table);
    for (uint32_t i = 0; i < columns->count; i++) {
        bool indexed =
            gv_table_is_mounted(table) ? i == key_column_of(table) : gv_index_on(table, &i, 1) != NULL;
        bool unique = indexed && !table->of_rels && is_unique(root, table, i);
        if (indexed != columns->items[i].indexed || unique != columns->items[i].unique) {
            GV_TRY(gv_heap_own_items(heap, columns));
            columns->items[i].indexed = indexed;
            columns->items[i].unique = unique;
            *changed = true;
        }
    }
    return GV_OK;
}

static gv_status describe(gv_graph *graph, gv_table *table) {
    bool changed;
    GV_TRY(gv_schema_describe(graph->root, graph->writer->heap, table, &changed));
    if (changed) {
        gv_schema_note_change(graph);
    }
    return GV_OK;
}

gv_status gv_schema_list_labels(gv_graph *graph, gv_table *table) {
    return labels_are_listed(table) ? GV_OK : describe(graph, table);
}

static bool is_wanted(const gv_root *root, const gv_table *table, const gv_index *index) {
    bool wanted = index == gv_index_on(table, &(uint32_t){key_column_of(table)}, 1);
    GV_EACH (rule, root->rules) {
        wanted = wanted || index == gv_schema_rule_index(table, rule);
    }
    return wanted;
}

static gv_status ensure_index(gv_graph *graph, gv_context *context, gv_table *table, const gv_index *needed) {
    if (gv_index_on(table, needed->columns, needed->column_count)) {
        return GV_OK;
    }
    GV_TRY(gv_heap_push(graph->writer->heap, &table->indexes, *needed));
    for (uint32_t i = 0; i < needed->column_count; i++) {
        if (gv_strip_is_empty(&table->columns.items[needed->columns[i]].strip)) {
            return GV_OK;
        }
    }
    return gv_index_build(graph, context, table, &table->indexes.items[table->indexes.count - 1]);
}

gv_status gv_schema_apply_rules(gv_graph *graph, gv_context *context, gv_table *table) {
    for (uint32_t i = table->indexes.count; i-- > 0;) {
        if (!is_wanted(graph->root, table, &table->indexes.items[i])) {
            gv_remove_item(&table->indexes, i);
        }
    }
    if (key_column_of(table) != GV_NO_COLUMN) {
        GV_TRY(ensure_index(graph, context, table, &(gv_index){{table->node.key_column}, 1}));
    }
    GV_EACH (rule, graph->root->rules) {
        gv_index needed = {0};
        if (find_rule_columns(table, rule, &needed)) {
            GV_TRY(ensure_index(graph, context, table, &needed));
        }
    }
    return describe(graph, table);
}
