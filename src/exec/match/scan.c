/* Finding nodes by their tables: scanning them, looking keys up in their indexes, or just counting them. */
#include <stdlib.h>

#include "exec/expression/entity.h"
#include "exec/match/router.h"

typedef struct scan {
    gv_operator base;
    gv_value *hint_values; /* Evaluated when first needed. */
    gv_routes routes;      /* Of `by_rel`, for the batch in hand. */
} scan;

/* Nodes on their way out, with the input rows that they belong to. */
typedef struct findings {
    scan *self;
    const gv_batch *input;
    uint32_t *parents;
    gv_node *nodes;
} findings;

static const gv_catalog *catalog_of(const gv_worker *worker) {
    return gv_graph_catalog(worker->run->graph);
}

gv_status gv_scan_divide(gv_worker *worker, const gv_step *step, size_t wanted, gv_morsel *morsel,
                         size_t *part_count) {
    uint64_t rows = 0;
    GV_EACH (table, catalog_of(worker)->nodes) {
        rows += gv_selector_allows(&step->scan.selector, *table) ? (*table)->row_limit : 0;
    }
    morsel->span = gv_part_span(rows, wanted);
    *part_count = 0;
    GV_EACH (table, catalog_of(worker)->nodes) {
        *part_count += gv_selector_allows(&step->scan.selector, *table)
                           ? gv_divide_up((*table)->row_limit, morsel->span)
                           : 0;
    }
    *part_count = wanted == 1 && rows <= morsel->span ? 1 : *part_count;
    morsel->span = *part_count == 1 ? 0 : morsel->span;
    return GV_OK;
}

static gv_status group_may_match(scan *self, const gv_node_table *table, uint32_t group, bool *may_match) {
    gv_worker *worker = self->base.worker;
    const gv_hints *hints = &self->base.step->scan.hints;
    if (!self->hint_values) {
        self->hint_values = gv_arena_array(&worker->state, gv_value, hints->count);
        GV_NEED(self->hint_values);
        for (uint32_t i = 0; i < hints->count; i++) {
            GV_TRY(gv_worker_constant(worker, hints->items[i].value, &self->hint_values[i]));
        }
    }
    *may_match = true;
    for (uint32_t i = 0; i < hints->count && *may_match; i++) {
        gv_bound bound = {gv_columns_find(&table->columns, hints->items[i].name), hints->items[i].comparison,
                          self->hint_values[i]};
        *may_match = bound.column != GV_NO_COLUMN;
        if (*may_match) {
            GV_TRY(gv_graph_group_may_match(worker->run->graph, worker->context, table->id, group, &bound,
                                            may_match));
        }
    }
    return GV_OK;
}

/* Emits the nodes in some of a table's rows, for the input row that `parents` is filled with. */
static gv_status scan_rows(findings *out, const gv_node_table *table, uint64_t first, uint64_t end) {
    gv_operator *base = &out->self->base;
    gv_worker *worker = base->worker;
    gv_share_narrow(&base->step->scan.share, table->row_limit, &first, &end);
    while (first < end) {
        uint64_t group_end = GV_MIN((first | (GV_GROUP_ROWS - 1)) + 1, end);
        bool may_match;
        GV_TRY(group_may_match(out->self, table, (uint32_t)(first >> GV_GROUP_SHIFT), &may_match));
        for (uint32_t span; may_match && first < group_end; first += span) {
            uint32_t count;
            span = (uint32_t)GV_MIN(group_end - first, worker->run->batch_rows);
            GV_TRY(gv_graph_scan_nodes(worker->run->graph, worker->context, table->id, (uint32_t)first, span,
                                       out->nodes, &count));
            gv_vector nodes = gv_node_vector(out->nodes);
            nodes.run = count == span ? nodes.data : NULL;
            gv_operator_bind(base, 0, nodes);
            GV_TRY(gv_operator_emit(base, out->input, out->parents, count));
        }
        first = group_end;
    }
    return GV_OK;
}

static gv_status findings_create(scan *self, const gv_batch *input, uint32_t row, findings *out) {
    gv_worker *worker = self->base.worker;
    uint32_t room = worker->run->batch_rows;
    *out = (findings){self, input, gv_arena_array(worker->scratch, uint32_t, room),
                      gv_arena_array(worker->scratch, gv_node, room)};
    GV_NEED(out->parents && out->nodes);
    for (uint32_t i = 0; i < room && self->base.step->carried.count > 0; i++) {
        out->parents[i] = row;
    }
    return GV_OK;
}

static gv_status scan_for_row(scan *self, const gv_batch *batch, uint32_t row) {
    findings out;
    GV_TRY(findings_create(self, batch, row, &out));
    uint64_t span = self->base.morsel.span;
    size_t part = self->base.morsel.part;
    GV_EACH (entry, catalog_of(self->base.worker)->nodes) {
        const gv_node_table *table = *entry;
        if (!gv_selector_allows(&self->base.step->scan.selector, table)) {
            continue;
        }
        if (span == 0) {
            GV_TRY(scan_rows(&out, table, 0, table->row_limit));
        } else if (part * span < table->row_limit) {
            return scan_rows(&out, table, part * span, GV_MIN((part + 1) * span, table->row_limit));
        } else {
            part -= gv_divide_up(table->row_limit, span);
        }
    }
    return GV_OK;
}

static gv_status scan_for_rows(scan *self, const gv_batch *batch) {
    gv_arena *scratch = self->base.worker->scratch;
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_arena_mark mark = gv_arena_position(scratch);
        GV_TRY(scan_for_row(self, batch, row));
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

static gv_status emit_found(gv_operator *base, const gv_batch *batch, const gv_found *found) {
    uint32_t room = base->worker->run->batch_rows;
    for (uint32_t first = 0; first < found->count; first += room) {
        gv_operator_bind(base, 0, gv_node_vector(found->nodes + first));
        GV_TRY(gv_operator_emit(base, batch, found->keys + first, GV_MIN(found->count - first, room)));
    }
    return GV_OK;
}

typedef struct match {
    uint32_t row;
    gv_node node;
} match;

typedef GV_ARRAY(match) matches;

static int compare_matches(const void *left, const void *right) {
    const match *a = left;
    const match *b = right;
    return a->row != b->row ? GV_ORDER(a->row, b->row) : GV_ORDER(a->node, b->node);
}

static gv_status find_by_ids(scan *self, const gv_vector *ids, uint32_t count, uint32_t row, matches *all) {
    gv_worker *worker = self->base.worker;
    for (uint32_t i = 0; i < count; i++) {
        gv_value id = gv_vector_get(ids, i);
        gv_node node;
        bool exists = false;
        GV_TRY(gv_node_of_id(&id, &node)
                   ? gv_graph_node_exists(worker->run->graph, worker->context, node, &exists)
                   : GV_OK);
        if (exists && gv_selector_allows(&self->base.step->scan.selector,
                                         catalog_of(worker)->nodes.items[gv_node_table_id(node)])) {
            GV_TRY(gv_push(worker->scratch, all, (match){row == GV_NO_ROW ? i : row, node}));
        }
    }
    return GV_OK;
}

static uint32_t key_column_of(const scan *self, const gv_route *route, bool *indexed) {
    const gv_columns *columns = &catalog_of(self->base.worker)->rels.items[route->table]->columns;
    uint32_t column = gv_columns_find(columns, self->base.step->scan.key);
    *indexed = column != GV_NO_COLUMN && columns->items[column].indexed;
    return column;
}

static gv_status find_by_rels(scan *self, const gv_vector *keys, uint32_t count, uint32_t row, matches *all) {
    gv_worker *worker = self->base.worker;
    GV_EACH (route, self->routes) {
        bool indexed;
        uint32_t column = key_column_of(self, route, &indexed);
        gv_rel_matches found = {0};
        if (indexed && gv_selector_allows(&self->base.step->scan.selector,
                                          catalog_of(worker)->nodes.items[route->from])) {
            GV_TRY(gv_graph_search_rels(worker->run->graph, worker->context, worker->scratch, route->table,
                                        column, keys, count, &found));
        }
        GV_EACH (each, found) {
            uint32_t end = route->direction == GV_FORWARD ? each->rel.source : each->rel.target;
            GV_TRY(gv_push(worker->scratch, all,
                           (match){row == GV_NO_ROW ? each->key : row, gv_node_make(route->from, end)}));
        }
    }
    return GV_OK;
}

/* Looks keys up in each table. They belong to the input rows in turn, or all to `row` if that is not
 * GV_NO_ROW. */
static gv_status find_in_tables(scan *self, const gv_vector *keys, uint32_t count, uint32_t row,
                                matches *all) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    if (!step->scan.key) {
        return find_by_ids(self, keys, count, row, all);
    }
    if (step->scan.by_rel) {
        return find_by_rels(self, keys, count, row, all);
    }
    GV_EACH (table, catalog_of(worker)->nodes) {
        uint32_t column = gv_selector_allows(&step->scan.selector, *table)
                              ? gv_columns_find(&(*table)->columns, step->scan.key)
                              : GV_NO_COLUMN;
        gv_found found = {0};
        if (column != GV_NO_COLUMN) {
            GV_TRY(gv_graph_find_nodes(worker->run->graph, worker->context, worker->scratch, (*table)->id,
                                       column, keys, count, &found));
        }
        for (uint32_t i = 0; i < found.count; i++) {
            GV_TRY(gv_push(worker->scratch, all,
                           (match){row == GV_NO_ROW ? found.keys[i] : row, found.nodes[i]}));
        }
    }
    return GV_OK;
}

static gv_status find_list(scan *self, const gv_value *list, uint32_t row, matches *all) {
    gv_worker *worker = self->base.worker;
    if (list->kind != GV_LIST && list->kind != GV_NULL) {
        return gv_fail(worker->context, GV_TYPE_ERROR, "InvalidArgumentType",
                       "IN needs a list, but was given %s", gv_kind_name(list->kind));
    }
    for (uint32_t first = 0; list->kind == GV_LIST && first < list->list.count; first += GV_BATCH_ROWS) {
        uint32_t count = GV_MIN(list->list.count - first, GV_BATCH_ROWS);
        gv_vector keys;
        GV_TRY(gv_vector_of_values(worker->scratch, (gv_value *)list->list.items + first, count, &keys));
        GV_TRY(find_in_tables(self, &keys, count, row, all));
    }
    return GV_OK;
}

/* For several tables, or lists of keys: the matches are put in the order of their rows, without repeats. */
static gv_status seek_and_sort(scan *self, const gv_batch *batch, const gv_vector *keys) {
    gv_arena *scratch = self->base.worker->scratch;
    matches all = {0};
    for (uint32_t row = 0; row < batch->count && self->base.step->scan.many_keys; row++) {
        gv_value list = gv_vector_get(keys, row);
        GV_TRY(find_list(self, &list, row, &all));
    }
    GV_TRY(self->base.step->scan.many_keys ? GV_OK
                                           : find_in_tables(self, keys, batch->count, GV_NO_ROW, &all));
    if (all.count > 1) {
        qsort(all.items, all.count, sizeof(match), compare_matches);
    }
    gv_found found = {gv_arena_array(scratch, uint32_t, all.count),
                      gv_arena_array(scratch, gv_node, all.count)};
    GV_NEED(found.keys && found.nodes);
    GV_EACH (item, all) {
        if (item == all.items || compare_matches(item, item - 1) != 0) {
            found.keys[found.count] = item->row;
            found.nodes[found.count++] = item->node;
        }
    }
    return emit_found(&self->base, batch, &found);
}

static gv_status seek_by_rels(scan *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    GV_TRY(gv_leg_resolve(worker->scratch, catalog_of(worker), self->base.step->scan.by_rel, &self->routes));
    GV_EACH (route, self->routes) {
        bool indexed;
        if (key_column_of(self, route, &indexed) != GV_NO_COLUMN && !indexed) {
            return scan_for_rows(self, batch);
        }
    }
    gv_vector keys;
    GV_TRY(gv_operator_evaluate(&self->base, 0, batch, &keys));
    return seek_and_sort(self, batch, &keys);
}

static gv_status seek(scan *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    uint32_t table_count = 0;
    uint32_t table = 0;
    uint32_t column = 0;
    GV_EACH (entry, catalog_of(worker)->nodes) {
        uint32_t index = step->scan.key && gv_selector_allows(&step->scan.selector, *entry)
                             ? gv_columns_find(&(*entry)->columns, step->scan.key)
                             : GV_NO_COLUMN;
        if (index == GV_NO_COLUMN) {
            continue;
        }
        if (!(*entry)->columns.items[index].indexed) {
            return scan_for_rows(self, batch);
        }
        table_count++;
        table = (*entry)->id;
        column = index;
    }
    gv_vector keys;
    GV_TRY(gv_operator_evaluate(&self->base, 0, batch, &keys));
    if (table_count != 1 || step->scan.many_keys) {
        return seek_and_sort(self, batch, &keys);
    }
    gv_found found;
    GV_TRY(gv_graph_find_nodes(worker->run->graph, worker->context, worker->scratch, table, column, &keys,
                               batch->count, &found));
    return emit_found(&self->base, batch, &found);
}

static gv_status scan_push(gv_operator *base, gv_batch *batch) {
    if (base->step->scan.by_rel) {
        return seek_by_rels((scan *)base, batch);
    }
    return gv_step_is_scan(base->step) ? scan_for_rows((scan *)base, batch) : seek((scan *)base, batch);
}

const gv_operator_class gv_scan_class = {sizeof(scan), scan_push};

static gv_status total_push(gv_operator *self, gv_batch *batch) {
    const gv_catalog *catalog = catalog_of(self->worker);
    gv_graph *graph = self->worker->run->graph;
    int64_t total = 0;
    GV_EACH (leg, self->step->legs) {
        GV_EACH (route, leg->routes) {
            const gv_rel_table *table = catalog->rels.items[route->table];
            GV_TRY(gv_graph_confirm(graph, self->worker->context, &table->origin));
            total += (int64_t)table->count;
        }
    }
    GV_EACH (table, catalog->nodes) {
        if (self->step->legs.count == 0 && gv_selector_allows(&self->step->scan.selector, *table)) {
            GV_TRY(gv_graph_confirm(graph, self->worker->context, &(*table)->origin));
            total += (*table)->count;
        }
    }
    int64_t *counts = gv_arena_array(self->worker->scratch, int64_t, batch->count);
    GV_NEED(counts);
    for (uint32_t row = 0; row < batch->count; row++) {
        counts[row] = total;
    }
    return gv_operator_emit_counted(self, batch, counts);
}

const gv_operator_class gv_total_class = {sizeof(gv_operator), total_push};
