/* The DDL of tables. A name stands for a node table or else for all the tables of a relationship type. */
#include "storage/definition.h"

#include "base/suggest.h"
#include "storage/change/constraints.h"
#include "storage/change/properties.h"
#include "storage/change/rules.h"
#include "storage/durable/journal.h"
#include "value/cast.h"

typedef GV_ARRAY(gv_table *) table_list;

static bool is_taken(const gv_graph *graph, const char *name) {
    const gv_catalog *catalog = &graph->root->catalog;
    return gv_catalog_node_table(catalog, name) ||
           gv_catalog_rel_table(catalog, name, GV_NO_TABLE, GV_NO_TABLE);
}

static gv_status table_exists(gv_context *context, const char *name) {
    return gv_fail(context, GV_SCHEMA_ERROR, "TableExists",
                   "Table %s already exists. Use another name, or DROP TABLE %s first.", name, name);
}

static gv_status no_such_table(const gv_graph *graph, gv_context *context, const char *kind,
                               const char *name) {
    gv_suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        const gv_table *table = gv_root_table(graph->root, gv_root_table_id(graph->root, i));
        if (table && strcmp(gv_table_name(table), name) != 0) {
            gv_suggestion_offer(&suggestion, gv_table_name(table));
        }
    }
    if (suggestion.best) {
        return gv_fail(context, GV_SCHEMA_ERROR, "TableNotFound", "There is no %s %s. Did you mean %s?", kind,
                       name, suggestion.best);
    }
    return gv_fail(context, GV_SCHEMA_ERROR, "TableNotFound", "There is no %s %s. SHOW TABLES lists them.",
                   kind, name);
}

/* Lists them writable, and fails if there are none. */
static gv_status find_tables(gv_graph *graph, gv_context *context, const char *name, bool rels_only,
                             table_list *tables) {
    *tables = (table_list){0};
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        gv_table_id id = gv_root_table_id(graph->root, i);
        const gv_table *candidate = gv_root_table(graph->root, id);
        if (candidate && (id.of_rels || !rels_only) && strcmp(gv_table_name(candidate), name) == 0) {
            gv_table *table;
            GV_TRY(gv_schema_own(graph, context, id, &table));
            GV_TRY(gv_push(&graph->writer->scratch, tables, table));
            if (!id.of_rels) {
                break;
            }
        }
    }
    return tables->count > 0
               ? GV_OK
               : no_such_table(graph, context, rels_only ? "relationship table" : "table", name);
}

static gv_status column_exists(gv_context *context, const gv_table *table, const char *name) {
    return gv_fail(context, GV_SCHEMA_ERROR, "ColumnExists", "Table %s already has a column '%s'.",
                   gv_table_name(table), name);
}

static gv_status declare_column(gv_graph *graph, gv_context *context, gv_table *table,
                                const gv_column_definition *column) {
    if (gv_columns_find(gv_table_columns(table), column->name) != GV_NO_COLUMN) {
        return column_exists(context, table, column->name);
    }
    if (column->type->id == GV_TYPE_NODE || column->type->id == GV_TYPE_RELATIONSHIP ||
        column->type->id == GV_TYPE_PATH) {
        return gv_fail(context, GV_TYPE_ERROR, "InvalidPropertyType",
                       "Column '%s' cannot hold nodes, relationships or paths.", column->name);
    }
    gv_value default_value;
    gv_status status =
        gv_value_cast(context, &graph->writer->scratch, &column->default_value, column->type, &default_value);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "The default of '%s': ", column->name);
    }
    GV_TRY(status);
    return gv_schema_add_column(graph, context, table, column->name, column->type, &default_value);
}

static gv_status create_node_table(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    gv_table *table;
    GV_TRY(gv_schema_add_node_table(graph, definition->table, true, &table));
    GV_EACH (column, definition->columns) {
        GV_TRY(declare_column(graph, context, table, column));
    }
    if (definition->key) {
        table->node.key_column = gv_columns_find(&table->node.columns, definition->key);
        if (table->node.key_column == GV_NO_COLUMN) {
            return gv_fail(context, GV_SCHEMA_ERROR, "ColumnNotFound",
                           "The key of %s, '%s', is not among its columns.", definition->table,
                           definition->key);
        }
    }
    return gv_schema_apply_rules(graph, context, table);
}

/* Adds a table for each pair, with the columns and the multiplicity of `model`. */
static gv_status add_pairs(gv_graph *graph, gv_context *context, const gv_definition *model, bool declared) {
    const gv_catalog *catalog = &graph->root->catalog;
    GV_EACH (pair, model->endpoints) {
        const gv_node_table *from = gv_catalog_node_table(catalog, pair->from);
        const gv_node_table *to = gv_catalog_node_table(catalog, pair->to);
        if (!from || !to) {
            return no_such_table(graph, context, "node table", from ? pair->to : pair->from);
        }
        if (gv_catalog_rel_table(catalog, model->table, from->id, to->id)) {
            if (model->conditional) {
                continue;
            }
            return gv_fail(context, GV_SCHEMA_ERROR, "EndpointsExist", "%s already goes from %s to %s.",
                           model->table, pair->from, pair->to);
        }
        gv_table *table;
        GV_TRY(gv_schema_own_keeping_rows(graph, context, (gv_table_id){from->id, false}, &table));
        GV_TRY(gv_schema_own_keeping_rows(graph, context, (gv_table_id){to->id, false}, &table));
        GV_TRY(gv_schema_add_rel_table(graph, model->table, from->id, to->id, declared, &table));
        memcpy(table->at_most_one, model->at_most_one, sizeof table->at_most_one);
        GV_EACH (column, model->columns) {
            GV_TRY(declare_column(graph, context, table, column));
        }
    }
    return GV_OK;
}

static gv_status create_table(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    if (is_taken(graph, definition->table)) {
        return definition->conditional ? GV_OK : table_exists(context, definition->table);
    }
    if (definition->kind == GV_CREATE_NODE_TABLE) {
        return create_node_table(graph, context, definition);
    }
    if (definition->endpoints.count == 0) {
        return gv_fail(context, GV_SCHEMA_ERROR, "EndpointsNotDeclared",
                       "%s needs endpoints: FROM <table> TO <table>.", definition->table);
    }
    return add_pairs(graph, context, definition, true);
}

static gv_status add_endpoints(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    table_list tables;
    GV_TRY(find_tables(graph, context, definition->table, true, &tables));
    const gv_table *sibling = tables.items[0];
    gv_definition model = *definition;
    memset(&model.columns, 0, sizeof model.columns);
    memcpy(model.at_most_one, sibling->at_most_one, sizeof model.at_most_one);
    for (uint32_t i = 0; sibling->rel.declared && i < sibling->columns.count; i++) {
        const gv_column *column = &sibling->rel.columns.items[i];
        GV_TRY(gv_push(
            &graph->writer->scratch, &model.columns,
            (gv_column_definition){column->name, column->type, sibling->columns.items[i].default_value}));
    }
    return add_pairs(graph, context, &model, sibling->rel.declared);
}

/* Inferred relationship tables that are empty go with their nodes. */
static gv_status drop_dependents(gv_graph *graph, gv_context *context, const gv_node_table *nodes) {
    for (uint32_t id = 0; id < graph->root->catalog.rels.count; id++) {
        const gv_rel_table *rels = graph->root->catalog.rels.items[id];
        if (!rels || (rels->ends[GV_FORWARD] != nodes->id && rels->ends[GV_BACKWARD] != nodes->id)) {
            continue;
        }
        if (rels->declared || rels->count > 0) {
            return gv_fail(context, GV_SCHEMA_ERROR, "TableInUse",
                           "Cannot drop %s, which is an endpoint of %s. DROP TABLE %s first.", nodes->name,
                           rels->type, rels->type);
        }
        GV_TRY(gv_schema_drop_table(graph, (gv_table_id){id, true}));
    }
    return GV_OK;
}

static gv_status drop_table(gv_graph *graph, gv_context *context, gv_table *table) {
    if (table->of_rels) {
        graph->writer->counters.relationships_deleted += table->rel.count;
        return gv_schema_drop_table(graph, (gv_table_id){table->rel.id, true});
    }
    GV_TRY(drop_dependents(graph, context, &table->node));
    graph->writer->counters.nodes_deleted += table->node.count;
    return gv_schema_drop_table(graph, (gv_table_id){table->node.id, false});
}

static gv_status rename_nodes(gv_context *context, gv_table *table, const char *name) {
    if (gv_table_label(table, name)) {
        return gv_fail(context, GV_SCHEMA_ERROR, "TableExists",
                       "Nodes of %s have had the label %s. Use another name.", table->node.name, name);
    }
    gv_stored_label *label = gv_table_label(table, table->node.name);
    if (label) {
        label->name = name;
    }
    table->node.name = name;
    return GV_OK;
}

static gv_status rename_table(gv_graph *graph, gv_context *context, gv_table *table, const char *name) {
    name = gv_symbols_name(&graph->commons->symbols, name);
    GV_NEED(name);
    gv_schema_note_change(graph);
    GV_TRY(gv_rules_require_none(graph, context, table, NULL, "rename"));
    if (table->of_rels) {
        table->rel.type = name;
    } else {
        GV_TRY(rename_nodes(context, table, name));
    }
    GV_TRY(gv_schema_apply_rules(graph, context, table));
    return graph->root->rules.count > 0 ? gv_constraints_watch_table(graph, table, true) : GV_OK;
}

static gv_status drop_column(gv_graph *graph, gv_context *context, gv_table *table, uint32_t column) {
    gv_columns *columns;
    GV_TRY(gv_schema_own_columns(graph, table, &columns));
    if (!table->of_rels && column == table->node.key_column) {
        return gv_fail(context, GV_SCHEMA_ERROR, "ColumnInUse", "Cannot drop '%s', which is the key of %s.",
                       columns->items[column].name, table->node.name);
    }
    GV_TRY(gv_rules_require_none(graph, context, table, columns->items[column].name, "drop"));
    gv_remove_item(columns, column);
    gv_remove_item(&table->columns, column);
    if (!table->of_rels && table->node.key_column != GV_NO_COLUMN) {
        table->node.key_column -= table->node.key_column > column;
    }
    GV_EACH (index, table->indexes) {
        for (uint32_t i = 0; i < index->column_count; i++) {
            index->columns[i] -= index->columns[i] > column;
        }
    }
    gv_schema_note_change(graph);
    return GV_OK;
}

static gv_status rename_column(gv_graph *graph, gv_context *context, gv_table *table, uint32_t column,
                               const char *name) {
    gv_columns *columns;
    GV_TRY(gv_schema_own_columns(graph, table, &columns));
    GV_TRY(gv_rules_require_none(graph, context, table, columns->items[column].name, "rename"));
    GV_TRY(gv_rules_require_none(graph, context, table, name, "rename a column to"));
    if (gv_columns_find(columns, name) != GV_NO_COLUMN) {
        return column_exists(context, table, name);
    }
    name = gv_symbols_name(&graph->commons->symbols, name);
    GV_NEED(name);
    columns->items[column].name = name;
    gv_schema_note_change(graph);
    return GV_OK;
}

/* The tables of an inferred type may differ in their columns, so it is enough that the change suits one. */
static gv_status alter_column(gv_graph *graph, gv_context *context, const gv_definition *definition,
                              const table_list *tables, const gv_column_definition *wanted) {
    bool adding = definition->kind == GV_ADD_COLUMN;
    bool altered = false;
    GV_EACH (entry, *tables) {
        gv_table *table = *entry;
        uint32_t column = gv_columns_find(gv_table_columns(table), wanted->name);
        if (adding != (column == GV_NO_COLUMN)) {
            continue;
        }
        altered = true;
        if (adding) {
            GV_TRY(declare_column(graph, context, table, wanted));
            GV_TRY(gv_properties_fill(graph, context, table, table->columns.count - 1));
        } else {
            GV_TRY(definition->kind == GV_DROP_COLUMN
                       ? drop_column(graph, context, table, column)
                       : rename_column(graph, context, table, column, definition->name));
        }
    }
    if (altered || definition->conditional) {
        return GV_OK;
    }
    return adding ? column_exists(context, tables->items[0], wanted->name)
                  : gv_schema_no_such_column(context, tables->items[0], wanted->name);
}

static gv_status alter_table(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    bool dropping = definition->kind == GV_DROP_TABLE;
    if (dropping && definition->conditional && !is_taken(graph, definition->table)) {
        return GV_OK;
    }
    table_list tables;
    /* A type may share its name with a label. Its tables go first, since they may hold the label's in place.
     */
    bool rels_first =
        dropping && gv_catalog_rel_table(&graph->root->catalog, definition->table, GV_NO_TABLE, GV_NO_TABLE);
    GV_TRY(find_tables(graph, context, definition->table, rels_first, &tables));
    if (definition->kind == GV_RENAME_TABLE && is_taken(graph, definition->name)) {
        return table_exists(context, definition->name);
    }
    if (dropping || definition->kind == GV_RENAME_TABLE) {
        GV_EACH (table, tables) {
            GV_TRY(dropping ? drop_table(graph, context, *table)
                            : rename_table(graph, context, *table, definition->name));
        }
        return GV_OK;
    }
    GV_EACH (column, definition->columns) {
        GV_TRY(alter_column(graph, context, definition, &tables, column));
    }
    return GV_OK;
}

static gv_status define(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    switch (definition->kind) {
    case GV_CREATE_NODE_TABLE:
    case GV_CREATE_REL_TABLE:
        return create_table(graph, context, definition);
    case GV_ADD_ENDPOINTS:
        return add_endpoints(graph, context, definition);
    case GV_CREATE_INDEX:
    case GV_CREATE_CONSTRAINT:
        return gv_rules_create(graph, context, definition);
    case GV_DROP_INDEX:
    case GV_DROP_CONSTRAINT:
        return gv_rules_drop(graph, context, definition);
    default:
        return alter_table(graph, context, definition);
    }
}

gv_status gv_graph_define(gv_graph *graph, gv_context *context, const gv_definition *definition) {
    GV_TRY(gv_schema_start_write(graph, context));
    GV_TRY(define(graph, context, definition));
    return gv_journal_define(graph->writer, definition);
}
