/* IMPORT DATABASE, through the bulk loader. The tables are new, so a node's number in the archive becomes its
 * row, and edges go straight to the loader's shuffle without a key being looked up. */
#include "archive/mount/mount.h"
#include "base/pool.h"
#include "storage/bulk/edge_load.h"
#include "storage/bulk/node_append.h"

typedef struct importer {
    gv_mount *mount;
    gv_graph *graph;
    gv_arena arena;
    gv_load load;

    gv_mounted_nodes *nodes;
    uint32_t stride;
    gv_spool *spool;
    gv_node_append *append;

    gv_shuffle *edges;
} importer;

static gv_status start_load(importer *self, gv_table_id table, const gv_lazy_columns *columns,
                            const char *const *labels, uint32_t label_count) {
    gv_load *load = &self->load;
    *load = (gv_load){.graph = self->graph,
                      .scratch_folder = self->mount->cache.scratch_folder,
                      .table = table,
                      .columns = gv_arena_array(&self->arena, uint32_t, columns->count),
                      .names = gv_arena_array(&self->arena, const char *, columns->count),
                      .types = gv_arena_array(&self->arena, const gv_type *, columns->count),
                      .column_count = columns->count,
                      .given_count = columns->count,
                      .key = GV_NO_COLUMN,
                      .labels = labels,
                      .label_count = label_count};
    GV_NEED(load->columns && load->names && load->types);
    for (uint32_t i = 0; i < columns->count; i++) {
        load->columns[i] = i;
        load->names[i] = columns->items[i].name;
        load->types[i] = columns->items[i].type;
    }
    return GV_OK;
}

/* `count` vectors, and as many more for a batch's view of them. */
static gv_vector *room_for_columns(gv_arena *arena, uint32_t count) {
    return gv_arena_array(arena, gv_vector, 2 * (size_t)count);
}

static const gv_vector *batch_from(gv_vector *columns, uint32_t count, uint32_t row) {
    for (uint32_t i = 0; i < count; i++) {
        columns[count + i] = gv_vector_from(&columns[i], row);
    }
    return columns + count;
}

static gv_status spool_nodes(const importer *self, gv_context *context, gv_arena *arena, size_t part) {
    const gv_lazy_columns *stored = &self->nodes->properties;
    uint32_t first = (uint32_t)part * self->stride;
    uint32_t count = (uint32_t)GV_MIN(self->nodes->description->count - first, self->stride);
    gv_vector *columns = room_for_columns(arena, stored->count);
    GV_NEED(columns);
    for (uint32_t i = 0; i < stored->count; i++) {
        GV_TRY(gv_mounted_nodes_fetch(self->nodes, context, arena, &stored->items[i], first, count,
                                      &columns[i]));
        GV_TRY(gv_vector_widen(context, arena, &columns[i], count, stored->items[i].type, &columns[i]));
        const uint8_t *null =
            i == self->load.key && columns[i].nulls ? memchr(columns[i].nulls, 1, count) : NULL;
        if (null) {
            return gv_lazy_column_invalid(&stored->items[i], context,
                                          first + (uint64_t)(null - columns[i].nulls),
                                          "is the key, and has no value");
        }
    }
    for (uint32_t row = 0; row < count; row += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(count - row, GV_BATCH_ROWS);
        GV_TRY(gv_spool_add(self->spool, context, (gv_place){part, row},
                            batch_from(columns, stored->count, row), NULL, span));
        GV_TRY(gv_node_append_report(self->append, context, first + row, span));
    }
    return GV_OK;
}

static gv_status spool_part(gv_context *context, void *state, size_t part) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = spool_nodes(state, context, &arena, part);
    gv_arena_free(&arena);
    return status;
}

static gv_status append_nodes(importer *self, gv_context *context) {
    uint64_t count = self->nodes->description->count;
    self->stride = gv_stride_for(context, self->load.given_count);
    size_t parts = gv_divide_up(count, self->stride);
    uint64_t *starts = gv_arena_array(&self->arena, uint64_t, parts + 1);
    GV_NEED(starts);
    for (size_t part = 0; part <= parts; part++) {
        starts[part] = GV_MIN(part * self->stride, count);
    }
    GV_TRY(gv_spool_create(context, self->load.scratch_folder, self->load.types, self->load.given_count,
                           &self->spool));
    GV_TRY(gv_node_append_create(&self->load, context, self->spool, &self->append));
    GV_TRY(gv_spool_place_parts(self->spool, starts, parts));
    GV_TRY(gv_node_append_expect(self->append, context, count));
    GV_TRY(gv_parallel_for(context, parts, spool_part, self));
    gv_duplicate duplicate;
    GV_TRY(gv_node_append_finish(self->append, context, &duplicate));
    return !duplicate.found ? GV_OK
                            : gv_archive_invalid(self->mount->cache.root, context, self->load.labels[0],
                                                 "more than one node has the key %s", duplicate.key.text);
}

/* New rows have the table's name as a label, so for that one it is those without it that change. */
static gv_status set_label_in_group(importer *self, gv_context *context, gv_lazy_column *flag,
                                    uint32_t first) {
    uint32_t count = (uint32_t)GV_MIN(flag->rows - first, GV_GROUP_ROWS);
    bool present = strcmp(flag->name, self->nodes->description->name) != 0;
    gv_node *ids = gv_arena_array(&self->arena, gv_node, count);
    GV_NEED(ids);
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = gv_node_make(self->load.table.id, first + i);
    }
    gv_vector flags;
    GV_TRY(gv_mounted_nodes_read(self->nodes, context, &self->arena, flag, ids, count, &flags));
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < count; i++) {
        ids[chosen] = ids[i];
        chosen += flags.bytes[i] == present;
    }
    return chosen > 0 ? gv_graph_set_label(self->graph, context, ids, chosen, flag->name, present) : GV_OK;
}

static gv_status set_labels(importer *self, gv_context *context) {
    gv_arena_mark mark = gv_arena_position(&self->arena);
    for (uint32_t i = 0; i < self->nodes->flags.count; i++) {
        gv_lazy_column *flag = &self->nodes->flags.items[i];
        for (uint64_t first = 0; first < flag->rows; first += GV_GROUP_ROWS) {
            GV_TRY(set_label_in_group(self, context, flag, (uint32_t)first));
            gv_arena_rewind(&self->arena, mark);
        }
    }
    return GV_OK;
}

static gv_status import_nodes(importer *self, gv_context *context, gv_mounted_nodes *nodes, uint32_t table) {
    GV_ARRAY(const char *) labels = {0};
    GV_TRY(gv_push(&self->arena, &labels, nodes->description->name));
    GV_EACH (label, nodes->description->labels) {
        GV_TRY(strcmp(*label, labels.items[0]) == 0 ? GV_OK : gv_push(&self->arena, &labels, *label));
    }
    GV_TRY(start_load(self, (gv_table_id){table, false}, &nodes->properties, labels.items, labels.count));
    self->load.key = nodes->key_column;
    self->nodes = nodes;
    gv_status status = nodes->description->count > 0 ? append_nodes(self, context) : GV_OK;
    gv_node_append_free(self->append);
    gv_spool_free(self->spool);
    self->append = NULL;
    self->spool = NULL;
    GV_TRY(status);
    return set_labels(self, context);
}

static gv_status shuffle_run(gv_context *context, void *state, const gv_edge_run *run) {
    const importer *self = state;
    const gv_lazy_columns *stored = &run->ordering->properties;
    gv_vector *columns = room_for_columns(run->arena, stored->count);
    GV_NEED(columns);
    for (uint32_t i = 0; i < stored->count; i++) {
        GV_TRY(gv_lazy_column_fetch(&stored->items[i], context, run->arena, run->first, run->count,
                                    &columns[i]));
        GV_TRY(gv_vector_widen(context, run->arena, &columns[i], run->count, stored->items[i].type,
                               &columns[i]));
    }
    if (run->ordering->description->direction == GV_BACKWARD) {
        gv_edge_run_reverse(run);
    }
    for (uint32_t row = 0; row < run->count; row += GV_BATCH_ROWS) {
        GV_TRY(gv_shuffle_add(self->edges, context, stored->count > 0 ? run->piece : 0, run->pairs + row,
                              batch_from(columns, stored->count, row), NULL,
                              GV_MIN(run->count - row, GV_BATCH_ROWS)));
    }
    return GV_OK;
}

static gv_status import_rels(importer *self, gv_context *context, gv_mounted_rels *rels, uint32_t table) {
    GV_TRY(start_load(self, (gv_table_id){table, true}, gv_mounted_rels_columns(rels),
                      &rels->description->type, 1));
    GV_TRY(gv_edge_shuffle_create(&self->load, context, &self->edges));
    gv_status status = gv_ordering_read_all(rels->sides[GV_FORWARD].ordering, context, shuffle_run, self);
    if (status != GV_OK) {
        gv_shuffle_free(self->edges);
        return status;
    }
    return gv_edge_load(&self->load, context, self->edges);
}

static gv_status set_defaults(gv_graph *graph, gv_context *context, gv_table_id table,
                              const gv_sheets *sheets) {
    uint32_t index = 0;
    GV_EACH (sheet, *sheets) {
        GV_EACH (column, sheet->columns) {
            GV_TRY(column->default_value.kind == GV_NULL
                       ? GV_OK
                       : gv_graph_set_default(graph, context, table, index, column->default_value));
            index++;
        }
    }
    return GV_OK;
}

static bool is_same_rule(const gv_index_rule *rule, const gv_definition *wanted) {
    bool same =
        strcmp(rule->label, wanted->table) == 0 && rule->unique == (wanted->kind == GV_CREATE_CONSTRAINT) &&
        rule->on_relationships == wanted->on_relationships && rule->property_count == wanted->columns.count;
    for (uint32_t i = 0; same && i < rule->property_count; i++) {
        same = strcmp(rule->properties[i], wanted->columns.items[i].name) == 0;
    }
    return same;
}

static gv_status create_rules(const gv_archive *archive, gv_context *context, gv_graph *graph) {
    GV_EACH (wanted, archive->rules) {
        uint32_t count;
        const gv_index_rule *rules = gv_graph_index_rules(graph, &count);
        bool exists = false;
        for (uint32_t i = 0; i < count; i++) {
            exists = exists || is_same_rule(&rules[i], wanted);
        }
        GV_TRY(exists ? GV_OK : gv_graph_define(graph, context, wanted));
    }
    return GV_OK;
}

gv_status gv_mount_import(gv_mount *mount, gv_context *context, gv_graph *graph) {
    importer self = {mount, graph, gv_arena_make(context->memory)};
    uint32_t first[2];
    gv_status status;
    GV_TRY_DONE(gv_graph_add_tables(graph, context, &mount->tables, NULL, first));
    gv_graph_allow_maps(graph);
    for (uint32_t i = 0; i < mount->archive.nodes.count; i++) {
        GV_TRY_DONE(import_nodes(&self, context, &mount->nodes[i], first[0] + i));
        GV_TRY_DONE(set_defaults(graph, context, self.load.table, &mount->archive.nodes.items[i].properties));
        gv_graph_counters(graph)->properties_set += self.load.properties_set;
    }
    for (uint32_t i = 0; i < mount->archive.rels.count; i++) {
        GV_TRY_DONE(import_rels(&self, context, &mount->rels[i], first[1] + i));
        GV_TRY_DONE(set_defaults(graph, context, self.load.table,
                                 &mount->archive.rels.items[i].orderings.items[0].properties));
        gv_graph_counters(graph)->properties_set += self.load.properties_set;
    }
    status = create_rules(&mount->archive, context, graph);
done:
    gv_arena_free(&self.arena);
    return status;
}
