/* The built-in procedures that describe a database: its tables, names, indexes, functions and procedures. */
#include <stdlib.h>

#include "api/connection.h"
#include "api/procedure/procedure.h"
#include "api/procedure/rows.h"
#include "archive/mount/registry.h"
#include "base/suggest.h"
#include "storage/install.h"
#include "value/text.h"

typedef struct listing {
    gravel_rows rows;
    gv_arena *arena;
    gv_graph *graph;
    const gv_catalog *catalog;
    const gv_value *arguments;
    gv_buffer text;
    gv_names names;
} listing;

static gv_value text_of(const char *text) {
    return text ? gv_text(gv_string_of(text)) : gv_null();
}

/* What has been written to `text`, valid until more is. */
static gv_value take_text(listing *list) {
    gv_value text = text_of(gv_buffer_text(&list->text));
    list->text.size = 0;
    return text;
}

static gv_status list_of_names(listing *list, const char *const *names, uint32_t count, gv_value *result) {
    gv_value *items = gv_arena_array(list->arena, gv_value, count);
    GV_NEED(items);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = text_of(names[i]);
    }
    *result = gv_list_value(items, count);
    return GV_OK;
}

static gv_status show_tables(listing *list) {
    const gv_catalog *catalog = list->catalog;
    GV_EACH (each, catalog->nodes) {
        const gv_node_table *table = *each;
        if (table) {
            gv_value row[] = {
                text_of(table->name),       text_of("NODE"), gv_null(), gv_null(), gv_integer(table->count),
                gv_boolean(table->declared)};
            GV_TRY(gv_rows_add(&list->rows, row));
        }
    }
    GV_EACH (each, catalog->rels) {
        const gv_rel_table *table = *each;
        if (table) {
            gv_value row[] = {text_of(table->type),
                              text_of("REL"),
                              text_of(catalog->nodes.items[table->ends[GV_FORWARD]]->name),
                              text_of(catalog->nodes.items[table->ends[GV_BACKWARD]]->name),
                              gv_integer((int64_t)table->count),
                              gv_boolean(table->declared)};
            GV_TRY(gv_rows_add(&list->rows, row));
        }
    }
    return GV_OK;
}

static gv_status add_mounted(listing *list, const gv_origin *origin, const char *name, const char *kind) {
    gv_value row[] = {text_of(origin->location), text_of(name), text_of(kind)};
    return origin->location ? gv_rows_add(&list->rows, row) : GV_OK;
}

static gv_status show_mounts(listing *list) {
    GV_EACH (table, list->catalog->nodes) {
        GV_TRY(*table ? add_mounted(list, &(*table)->origin, (*table)->name, "NODE") : GV_OK);
    }
    GV_EACH (table, list->catalog->rels) {
        GV_TRY(*table ? add_mounted(list, &(*table)->origin, (*table)->type, "REL") : GV_OK);
    }
    return GV_OK;
}

static gv_status add_shards(listing *list, const gv_sheet *sheet, const char *table, const char *source,
                            const char *target) {
    GV_EACH (chunk, sheet->chunks) {
        gv_value row[] = {text_of(table),
                          text_of(source),
                          text_of(target),
                          text_of(chunk->path),
                          gv_integer((int64_t)chunk->first_row),
                          gv_integer((int64_t)chunk->rows)};
        GV_TRY(gv_rows_add(&list->rows, row));
    }
    return GV_OK;
}

/* The rows of a table are cut alike in all its groups of columns, so the first stands for them. */
static gv_status add_shards_of(listing *list, const gv_archive *archive) {
    GV_EACH (nodes, archive->nodes) {
        GV_TRY(nodes->properties.count > 0
                   ? add_shards(list, nodes->properties.items, nodes->name, NULL, NULL)
                   : GV_OK);
    }
    GV_EACH (rels, archive->rels) {
        GV_TRY(add_shards(list, &rels->orderings.items->ends, rels->type,
                          archive->nodes.items[rels->ends[GV_FORWARD]].name,
                          archive->nodes.items[rels->ends[GV_BACKWARD]].name));
    }
    return GV_OK;
}

static gv_status show_shards(listing *list) {
    GV_EACH (table, list->catalog->nodes) {
        gv_mount *mount;
        if (*table && (*table)->origin.location && (*table)->origin.index == 0) {
            GV_TRY(gv_mounts_attach(list->graph, list->rows.context, (*table)->origin.location, &mount));
            GV_TRY(add_shards_of(list, &mount->archive));
        }
    }
    return GV_OK;
}

static bool is_listed(const listing *list, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(list->names.items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Leaves out the columns that an earlier table of the same relationship type had. */
static gv_status add_columns(listing *list, gv_table_id table, const gv_columns *columns, uint32_t key) {
    uint32_t earlier = list->names.count;
    for (uint32_t i = 0; i < columns->count; i++) {
        const gv_column *column = &columns->items[i];
        if (!is_listed(list, earlier, column->name)) {
            gv_type_format(&list->text, column->type);
            gv_value row[] = {text_of(column->name), take_text(list),
                              gv_graph_column_default(list->graph, table, i), gv_boolean(i == key)};
            GV_TRY(gv_rows_add(&list->rows, row));
            GV_TRY(gv_push(list->arena, &list->names, column->name));
        }
    }
    return GV_OK;
}

static gv_status table_info(listing *list) {
    gv_value_format(&list->text, &list->arguments[0]);
    const char *name = gv_arena_printf(list->arena, "%s", gv_buffer_text(&list->text));
    GV_NEED(name);
    list->text.size = 0;
    const gv_node_table *nodes = gv_catalog_node_table(list->catalog, name);
    if (nodes) {
        return add_columns(list, (gv_table_id){nodes->id, false}, &nodes->columns, nodes->key_column);
    }
    gv_suggestion nearest = {.wanted = name};
    GV_EACH (table, list->catalog->rels) {
        gv_suggestion_offer(&nearest, *table ? (*table)->type : "");
        if (*table && strcmp((*table)->type, name) == 0) {
            GV_TRY(add_columns(list, (gv_table_id){(*table)->id, true}, &(*table)->columns, GV_NO_COLUMN));
        }
    }
    if (gv_catalog_rel_table(list->catalog, name, GV_NO_TABLE, GV_NO_TABLE)) {
        return GV_OK;
    }
    GV_EACH (table, list->catalog->nodes) {
        gv_suggestion_offer(&nearest, *table ? (*table)->name : "");
    }
    return gv_fail(list->rows.context, GV_SCHEMA_ERROR, "UnknownTable", "There is no table '%s'. %s%s%s",
                   name, nearest.best ? "Did you mean '" : "SHOW TABLES lists them",
                   nearest.best ? nearest.best : "", nearest.best ? "'?" : "");
}

static gv_status add_rule(listing *list, const gv_index_rule *rule, const char *type) {
    gv_value row[] = {text_of(rule->name), text_of(type), gv_null(), gv_null()};
    GV_TRY(list_of_names(list, &rule->label, 1, &row[2]));
    GV_TRY(list_of_names(list, rule->properties, rule->property_count, &row[3]));
    return gv_rows_add(&list->rows, row);
}

static gv_status add_rules(listing *list, bool only_unique) {
    GV_EACH (each, list->catalog->nodes) {
        const gv_node_table *table = *each;
        if (table && table->key_column != GV_NO_COLUMN) {
            gv_index_rule key = {NULL, table->name, &table->columns.items[table->key_column].name, 1, true};
            GV_TRY(add_rule(list, &key, "PRIMARY KEY"));
        }
    }
    uint32_t count;
    const gv_index_rule *rules = gv_graph_index_rules(list->graph, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (rules[i].unique || !only_unique) {
            GV_TRY(add_rule(list, &rules[i], rules[i].unique ? "UNIQUENESS" : "INDEX"));
        }
    }
    return GV_OK;
}

static gv_status show_indexes(listing *list) {
    return add_rules(list, false);
}

static gv_status show_constraints(listing *list) {
    return add_rules(list, true);
}

static int compare_names(const void *first, const void *second) {
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Adds a row for each of the gathered names, in order and once. */
static gv_status add_names(listing *list) {
    const char **names = list->names.items;
    if (names) {
        qsort(names, list->names.count, sizeof *names, compare_names);
    }
    for (uint32_t i = 0; i < list->names.count; i++) {
        if (i == 0 || strcmp(names[i - 1], names[i]) != 0) {
            gv_value name = text_of(names[i]);
            GV_TRY(gv_rows_add(&list->rows, &name));
        }
    }
    return GV_OK;
}

static gv_status is_label_used(listing *list, const gv_node_table *table, const gv_label *label, bool *used) {
    gv_context *context = list->rows.context;
    gv_node nodes[GV_BATCH_ROWS];
    uint8_t has[GV_BATCH_ROWS];
    *used = label->on_all_rows && table->count > 0;
    for (uint64_t first = 0; first < table->row_limit && !*used; first += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(GV_BATCH_ROWS, table->row_limit - first);
        uint32_t count;
        GV_TRY(gv_graph_scan_nodes(list->graph, context, table->id, first, span, nodes, &count));
        GV_TRY(gv_graph_test_label(list->graph, context, table->id, label->name, nodes, count, has));
        *used = memchr(has, 1, count) != NULL;
    }
    return GV_OK;
}

static gv_status labels(listing *list) {
    GV_EACH (table, list->catalog->nodes) {
        for (uint32_t i = 0; *table && i < (*table)->labels.count; i++) {
            bool used;
            GV_TRY(is_label_used(list, *table, &(*table)->labels.items[i], &used));
            GV_TRY(used ? gv_push(list->arena, &list->names, (*table)->labels.items[i].name) : GV_OK);
        }
    }
    return add_names(list);
}

static gv_status relationship_types(listing *list) {
    GV_EACH (table, list->catalog->rels) {
        if (*table && (*table)->count > 0) {
            GV_TRY(gv_push(list->arena, &list->names, (*table)->type));
        }
    }
    return add_names(list);
}

static gv_status gather_columns(listing *list, const gv_columns *columns) {
    GV_EACH (column, *columns) {
        GV_TRY(gv_push(list->arena, &list->names, column->name));
    }
    return GV_OK;
}

static gv_status property_keys(listing *list) {
    GV_EACH (table, list->catalog->nodes) {
        GV_TRY(*table ? gather_columns(list, &(*table)->columns) : GV_OK);
    }
    GV_EACH (table, list->catalog->rels) {
        GV_TRY(*table ? gather_columns(list, &(*table)->columns) : GV_OK);
    }
    return add_names(list);
}

static gv_status show_functions(listing *list) {
    const char *name;
    for (unsigned i = 0; (name = gv_aggregate_name(i)); i++) {
        GV_TRY(gv_push(list->arena, &list->names, name));
    }
    for (unsigned i = 0; (name = gv_graph_function_name(i)); i++) {
        GV_TRY(gv_push(list->arena, &list->names, name));
    }
    const gv_function *function;
    for (size_t i = 0; (function = gv_function_at(i)); i++) {
        bool is_operator = function->name[0] < 'a' || function->name[0] > 'z' || strchr(function->name, ' ');
        GV_TRY(is_operator ? GV_OK : gv_push(list->arena, &list->names, function->name));
    }
    return add_names(list);
}

static gv_status show_procedures(listing *list) {
    const gravel_connection *connection = gv_connection_of(list->rows.context);
    const gv_procedure *procedure;
    for (size_t i = 0; (procedure = gv_procedure_at(connection->database, i)); i++) {
        if (!is_listed(list, list->names.count, procedure->name)) {
            gv_signature_format(&list->text, procedure);
            GV_TRY(gv_rows_add(&list->rows, (gv_value[]){text_of(procedure->name), take_text(list)}));
            GV_TRY(gv_push(list->arena, &list->names, procedure->name));
        }
    }
    return GV_OK;
}

static gv_status version(listing *list) {
    return gv_rows_add(&list->rows, (gv_value[]){text_of(gravel_version())});
}

typedef struct built_in {
    gv_procedure procedure;
    gv_status (*list)(listing *list);
} built_in;

static gv_status call(const gv_procedure *procedure, gv_context *context, gv_graph *graph,
                      const gv_value *arguments, gv_emit emit, void *emit_state) {
    listing list = {.rows = gv_rows_make(procedure, context, emit, emit_state),
                    .arena = &list.rows.arena,
                    .graph = graph,
                    .catalog = gv_graph_catalog(graph),
                    .arguments = arguments,
                    .text = gv_buffer_make(context->memory)};
    gv_status status = ((const built_in *)procedure)->list(&list);
    status = gv_rows_finish(&list.rows, status == GV_OK ? gv_buffer_status(&list.text) : status);
    gv_buffer_free(&list.text);
    return status;
}

#define RULE_SCHEMA                                                                                          \
    GV_SCHEMA(GV_FIELD("name", STRING), GV_FIELD("type", STRING), GV_FIELD("labelsOrTypes", LIST),           \
              GV_FIELD("properties", LIST))

/* clang-format off */
static const built_in built_ins[] = {
    {{"show_tables", .call = call,
      .outputs = GV_SCHEMA(GV_FIELD("name", STRING), GV_FIELD("type", STRING), GV_FIELD("source", STRING),
                           GV_FIELD("target", STRING), GV_FIELD("count", INT64), GV_FIELD("declared", BOOLEAN))},
     show_tables},
    {{"show_mounts", .call = call,
      .outputs = GV_SCHEMA(GV_FIELD("location", STRING), GV_FIELD("name", STRING), GV_FIELD("type", STRING))},
     show_mounts},
    {{"show_shards", .call = call,
      .outputs = GV_SCHEMA(GV_FIELD("name", STRING), GV_FIELD("source", STRING), GV_FIELD("target", STRING),
                           GV_FIELD("file", STRING), GV_FIELD("first_row", INT64), GV_FIELD("rows", INT64))},
     show_shards},
    {{"table_info", .call = call, .inputs = GV_SCHEMA(GV_FIELD("table", STRING)), .required_inputs = 1,
      .outputs = GV_SCHEMA(GV_FIELD("name", STRING), GV_FIELD("type", STRING), GV_FIELD("default", ANY),
                           GV_FIELD("primary_key", BOOLEAN))},
     table_info},
    {{"show_indexes", .call = call, .outputs = RULE_SCHEMA}, show_indexes},
    {{"show_constraints", .call = call, .outputs = RULE_SCHEMA}, show_constraints},
    {{"show_functions", .call = call, .outputs = GV_SCHEMA(GV_FIELD("name", STRING))}, show_functions},
    {{"show_procedures", .call = call,
      .outputs = GV_SCHEMA(GV_FIELD("name", STRING), GV_FIELD("signature", STRING))},
     show_procedures},
    {{"db.labels", .call = call, .outputs = GV_SCHEMA(GV_FIELD("label", STRING))}, labels},
    {{"db.relationshipTypes", .call = call, .outputs = GV_SCHEMA(GV_FIELD("relationshipType", STRING))},
     relationship_types},
    {{"db.propertyKeys", .call = call, .outputs = GV_SCHEMA(GV_FIELD("propertyKey", STRING))}, property_keys},
    {{"db_version", .call = call, .outputs = GV_SCHEMA(GV_FIELD("version", STRING))}, version},
};
/* clang-format on */

const gv_procedure *gv_catalog_procedure_at(size_t index) {
    return index < GV_COUNT_OF(built_ins) ? &built_ins[index].procedure : NULL;
}
