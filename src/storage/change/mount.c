/* A mounted table is an ordinary entry of the catalog whose strips stay empty, so it has its id, its name and
 * its place in the manifest like any other. gv_schema_own refuses it, which stops every write. */
#include "storage/mount.h"

#include "storage/change/schema.h"

static gv_status require_free_name(const gv_graph *graph, gv_context *context, const char *name) {
    const gv_catalog *catalog = &graph->root->catalog;
    const gv_node_table *nodes = gv_catalog_node_table(catalog, name);
    const gv_rel_table *rels = gv_catalog_rel_table(catalog, name, GV_NO_TABLE, GV_NO_TABLE);
    if (!nodes && !rels) {
        return GV_OK;
    }
    const char *location = nodes ? nodes->origin.location : rels->origin.location;
    if (location) {
        return gv_fail(context, GV_SCHEMA_ERROR, "TableExists",
                       "The archive has a table `%s`, and so has '%s', which is mounted. UNMOUNT that first.",
                       name, location);
    }
    return gv_fail(context, GV_SCHEMA_ERROR, "TableExists",
                   "The archive has a table `%s`, and so has the database. Rename or drop that first.", name);
}

/* Nothing would enforce it. */
static gv_status require_no_constraint(const gv_graph *graph, gv_context *context, const gv_table *table) {
    GV_EACH (rule, graph->root->rules) {
        if (rule->unique && gv_schema_rule_concerns(table, rule)) {
            return gv_fail(
                context, GV_SCHEMA_ERROR, "IndexInTheWay",
                "The archive has %s %s, for which the constraint '%s' must hold. Drop that first, or "
                "use IMPORT DATABASE.",
                table->of_rels ? "relationships of the type" : "nodes with the label", rule->label,
                rule->name);
        }
    }
    return GV_OK;
}

static gv_status mark_mounted(gv_graph *graph, gv_context *context, gv_table *table, gv_origin origin) {
    *gv_table_origin(table) = origin;
    table->indexes.count = 0;
    GV_TRY(require_no_constraint(graph, context, table));
    return gv_schema_describe(graph->root, graph->writer->heap, table, &(bool){false});
}

static gv_status add_columns(gv_graph *graph, gv_context *context, gv_table *table, const gv_columns *models,
                             bool with_statistics) {
    GV_EACH (model, *models) {
        GV_TRY(gv_schema_add_column(graph, context, table, model->name, model->type, NULL));
        if (with_statistics) {
            gv_column *column = &gv_table_columns(table)->items[table->columns.count - 1];
            column->distinct = model->distinct;
            column->least = model->least;
            column->greatest = model->greatest;
            GV_TRY(gv_value_keep(&graph->writer->heap->arena, &column->least));
            GV_TRY(gv_value_keep(&graph->writer->heap->arena, &column->greatest));
        }
    }
    return GV_OK;
}

static gv_status add_nodes(gv_graph *graph, gv_context *context, const gv_node_table *model,
                           gv_origin origin) {
    gv_heap *heap = graph->writer->heap;
    gv_table *table;
    GV_TRY(gv_schema_add_node_table(graph, model->name, model->declared, &table));
    GV_TRY(add_columns(graph, context, table, &model->columns, origin.location != NULL));
    table->node.key_column = model->key_column;
    if (!origin.location) {
        return gv_schema_apply_rules(graph, context, table);
    }
    table->node.count = table->node.row_limit = model->count;
    table->labels.count = 0;
    GV_EACH (label, model->labels) {
        gv_stored_label stored = {gv_symbols_name(&graph->commons->symbols, label->name), label->on_all_rows};
        GV_NEED(stored.name);
        GV_TRY(gv_heap_push(heap, &table->labels, stored));
    }
    return mark_mounted(graph, context, table, origin);
}

static gv_status add_rels(gv_graph *graph, gv_context *context, const gv_rel_table *model, gv_origin origin,
                          uint32_t first_node_table, const bool at_most_one[2]) {
    gv_table *table;
    GV_TRY(gv_schema_add_rel_table(graph, model->type, first_node_table + model->ends[GV_FORWARD],
                                   first_node_table + model->ends[GV_BACKWARD], model->declared, &table));
    GV_TRY(add_columns(graph, context, table, &model->columns, origin.location != NULL));
    memcpy(table->at_most_one, at_most_one, sizeof table->at_most_one);
    if (!origin.location) {
        return GV_OK;
    }
    table->rel.count = model->count;
    memcpy(table->rel.degrees, model->degrees, sizeof model->degrees);
    gv_schema_set_shapes(graph, &table->rel, model->may_have_parallels, model->may_have_loops);
    return mark_mounted(graph, context, table, origin);
}

gv_status gv_graph_add_tables(gv_graph *graph, gv_context *context, const gv_table_set *tables,
                              const char *location, uint32_t first[2]) {
    const gv_catalog *models = &tables->catalog;
    GV_TRY(gv_schema_start_write(graph, context));
    graph->writer->through_manifest = true;
    if (location) {
        GV_NEED(location = gv_symbols_name(&graph->commons->symbols, location));
    }
    GV_EACH (model, models->nodes) {
        GV_TRY(require_free_name(graph, context, (*model)->name));
    }
    GV_EACH (model, models->rels) {
        GV_TRY(require_free_name(graph, context, (*model)->type));
    }
    first[0] = graph->root->catalog.nodes.count;
    first[1] = graph->root->catalog.rels.count;
    for (uint32_t i = 0; i < models->nodes.count; i++) {
        GV_TRY(add_nodes(graph, context, models->nodes.items[i], (gv_origin){location, i}));
    }
    for (uint32_t i = 0; i < models->rels.count; i++) {
        GV_TRY(add_rels(graph, context, models->rels.items[i], (gv_origin){location, i}, first[0],
                        tables->at_most_one[i]));
    }
    return GV_OK;
}

gv_status gv_graph_set_default(gv_graph *graph, gv_context *context, gv_table_id table, uint32_t column,
                               gv_value value) {
    gv_table *owned;
    GV_TRY(gv_schema_own(graph, context, table, &owned));
    GV_TRY(gv_value_keep(&graph->writer->heap->arena, &value));
    owned->columns.items[column].default_value = value;
    return GV_OK;
}

/* The transaction's own copy of a table. NULL if refused memory. */
static gv_table *copy_for_reader(gv_graph *graph, gv_table_id id) {
    gv_arena *arena = &graph->first_worker.arena;
    if (!arena->memory) {
        arena->memory = graph->first_worker.pinned_arena.memory = graph->commons->memory;
        const gv_catalog *shared = &graph->root->catalog;
        gv_root *own = gv_arena_copy(arena, graph->root, sizeof *own);
        void *nodes =
            gv_arena_copy(arena, shared->nodes.items, shared->nodes.count * sizeof(gv_node_table *));
        void *rels = gv_arena_copy(arena, shared->rels.items, shared->rels.count * sizeof(gv_rel_table *));
        if (!own || !nodes || !rels) {
            return NULL;
        }
        own->catalog.nodes.items = nodes;
        own->catalog.rels.items = rels;
        graph->root = own;
    }
    gv_table *table = gv_arena_copy(arena, gv_root_table(graph->root, id), sizeof *table);
    if (table && id.of_rels) {
        graph->root->catalog.rels.items[id.id] = &table->rel;
    } else if (table) {
        graph->root->catalog.nodes.items[id.id] = &table->node;
    }
    return table;
}

/* The version is worked out and not counted, so that transactions that are told the same share their plans.
 */
static void note_refinement(gv_graph *graph, const uint32_t *facts, size_t size) {
    gv_catalog *catalog = &graph->root->catalog;
    catalog->version = gv_hash_combine(catalog->version, gv_hash_bytes(facts, size));
}

gv_status gv_graph_refine_columns(gv_graph *graph, gv_table_id table,
                                  const gv_column *_Atomic const *closer) {
    gv_table *own = copy_for_reader(graph, table);
    GV_NEED(own);
    gv_columns *columns = gv_table_columns(own);
    GV_NEED(columns->items = gv_arena_copy(&graph->first_worker.arena, columns->items,
                                           columns->count * sizeof(gv_column)));
    for (uint32_t i = 0; i < columns->count; i++) {
        const gv_column *estimates = closer[i];
        if (estimates) {
            columns->items[i].distinct = estimates->distinct;
            columns->items[i].least = estimates->least;
            columns->items[i].greatest = estimates->greatest;
            const uint32_t facts[] = {table.id, table.of_rels, i};
            note_refinement(graph, facts, sizeof facts);
        }
    }
    return GV_OK;
}

gv_status gv_graph_refine_rels(gv_graph *graph, const gv_rel_table *closer) {
    gv_table *table = copy_for_reader(graph, (gv_table_id){closer->id, true});
    GV_NEED(table);
    table->rel = *closer;
    const uint32_t facts[] = {closer->id, closer->may_have_parallels, closer->may_have_loops,
                              closer->degrees[GV_FORWARD].greatest, closer->degrees[GV_BACKWARD].greatest};
    note_refinement(graph, facts, sizeof facts);
    return GV_OK;
}

gv_status gv_graph_remove_mounted(gv_graph *graph, gv_context *context, const char *location) {
    GV_TRY(gv_schema_start_write(graph, context));
    graph->writer->through_manifest = true;
    gv_graph_release_provided(graph);
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        gv_table_id id = gv_root_table_id(graph->root, i);
        const gv_table *table = gv_root_table(graph->root, id);
        if (table && gv_table_is_mounted(table) && strcmp(gv_table_origin(table)->location, location) == 0) {
            GV_TRY(gv_schema_drop_table(graph, id));
        }
    }
    return GV_OK;
}
