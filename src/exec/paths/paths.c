/* The operator for variable-length relationships: hops in, paths out. */
#include "exec/paths/paths.h"

#include <math.h>

enum {
    HOPS_BETWEEN_FLUSHES = 4 * GV_BATCH_ROWS,
    MOST_LISTED = 1 << 15, /* Relationships in a batch of paths, so that long paths come in short batches. */
    WARMED_SOURCES = 128,
    MOST_WARMED = 1024,
};

static gv_status optional_evaluator(gv_worker *worker, const gv_expression *expression,
                                    gv_evaluator **evaluator) {
    return expression ? gv_worker_evaluator(worker, expression, evaluator) : GV_OK;
}

static gv_status paths_open(gv_operator *base) {
    gv_paths *self = (gv_paths *)base;
    const gv_step *step = base->step;
    self->trees[0].router.leg = &step->legs.items[0];
    self->trees[1].router.leg = &step->paths.back;
    for (int i = 0; i < 4; i++) {
        self->trees[i / 2].seen[i % 2].arena = &base->worker->state;
    }
    self->wants_rels = step->binds.items[0] != GV_NO_SLOT;
    GV_TRY(optional_evaluator(base->worker, step->paths.rel_condition, &self->rel_condition));
    GV_TRY(optional_evaluator(base->worker, step->paths.node_condition, &self->node_condition));
    GV_TRY(optional_evaluator(base->worker, step->paths.weight, &self->weight));
    return step->expressions.count > 0 ? gv_frame_create(base->worker, &self->hop_frame) : GV_OK;
}

/* Fills the hop frame with the input row and some hops. */
static gv_status frame_hops(gv_paths *self, gv_rel *rels, gv_node *nodes, uint32_t count) {
    gv_arena *scratch = self->base.worker->scratch;
    const gv_step *step = self->base.step;
    uint32_t *rows = gv_arena_array(scratch, uint32_t, count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < count && step->reads.count > 0; i++) {
        rows[i] = self->row;
    }
    self->hop_frame.columns[step->paths.repetition->rel] = gv_rel_vector(rels);
    self->hop_frame.columns[step->paths.repetition->node] = gv_node_vector(nodes);
    return gv_gather_slots(scratch, self->input, &step->reads, rows, count, &self->hop_frame);
}

static gv_status weigh_hops(gv_paths *self, const uint32_t *rows, double *weights) {
    gv_worker *worker = self->base.worker;
    gv_vector values;
    GV_TRY(gv_evaluate(self->weight, worker->context, worker->scratch, &self->hop_frame, &values));
    for (uint32_t i = 0; i < self->hop_frame.count; i++) {
        double weight = NAN;
        if (values.type->id == GV_TYPE_FLOAT64 && !values.nulls) {
            weight = values.reals[i];
        } else if (gv_type_is_integer(values.type) && !values.nulls) {
            weight = (double)values.integers[i];
        } else {
            gv_value value = gv_vector_get(&values, i);
            weight = gv_is_number(&value) ? gv_number_to_float(&value) : weight;
        }
        if (!(weight >= 0)) {
            return gv_fail_at(
                worker->context, self->base.step->paths.weight->position, GV_ARGUMENT_ERROR,
                "InvalidArgumentValue",
                "A path's weights must be numbers that are not negative, and one is not; leave such "
                "relationships out with (r, n | WHERE ...)");
        }
        weights[rows[i]] = weight;
    }
    return GV_OK;
}

/* Judges and weighs up to a batch of hops. The arrays of hops are overwritten. */
static gv_status judge_hops(gv_paths *self, gv_rel *rels, gv_node *nodes, uint32_t count, uint8_t *verdicts,
                            double *weights) {
    gv_worker *worker = self->base.worker;
    uint32_t *rows = gv_arena_array(worker->scratch, uint32_t, 2 * (size_t)count);
    GV_NEED(rows);
    GV_TRY(frame_hops(self, rels, nodes, count));
    uint32_t passing = count;
    memset(verdicts, GV_HOP_BARRED, count);
    if (self->rel_condition) {
        GV_TRY(gv_evaluate_condition(self->rel_condition, worker->context, worker->scratch, &self->hop_frame,
                                     rows, &passing));
    }
    for (uint32_t i = 0; i < passing; i++) {
        rows[i] = self->rel_condition ? rows[i] : i;
        rels[i] = rels[rows[i]];
        nodes[i] = nodes[rows[i]];
        verdicts[rows[i]] = self->node_condition ? GV_HOP_LAST : GV_HOP_OPEN;
    }
    self->hop_frame.count = passing;
    if (passing > 0 && self->node_condition) {
        uint32_t *open = rows + count;
        uint32_t open_count;
        GV_TRY(gv_evaluate_condition(self->node_condition, worker->context, worker->scratch, &self->hop_frame,
                                     open, &open_count));
        for (uint32_t i = 0; i < open_count; i++) {
            verdicts[rows[open[i]]] = GV_HOP_OPEN;
        }
    }
    return passing > 0 && self->weight ? weigh_hops(self, rows, weights) : GV_OK;
}

static gv_status judge_lists(gv_paths *self, gv_node node, gv_hops *hops) {
    gv_arena *scratch = self->base.worker->scratch;
    size_t total = 0;
    for (uint32_t i = 0; i < hops->list_count; i++) {
        total += hops->lists[i].edges.count;
    }
    uint8_t *verdicts = gv_arena_array(scratch, uint8_t, total);
    double *weights = gv_arena_array(scratch, double, self->weight ? total : 0);
    GV_NEED(verdicts && weights);
    hops->verdicts = verdicts;
    hops->weights = weights;
    gv_arena_mark mark = gv_arena_position(scratch);
    const gv_neighbours *list = hops->lists;
    uint32_t index = 0;
    for (size_t first = 0; first < total; first += GV_BATCH_ROWS) {
        uint32_t count = (uint32_t)GV_MIN(total - first, GV_BATCH_ROWS);
        gv_rel *rels = gv_arena_array(scratch, gv_rel, count);
        gv_node *nodes = gv_arena_array(scratch, gv_node, count);
        GV_NEED(rels && nodes);
        for (uint32_t i = 0; i < count; i++, index++) {
            if (index == list->edges.count) {
                list++;
                index = 0;
            }
            rels[i] = gv_neighbour_rel(list, gv_node_row(node), index);
            nodes[i] = gv_neighbour_node(list, index);
        }
        GV_TRY(judge_hops(self, rels, nodes, count, verdicts + first, self->weight ? weights + first : NULL));
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

static gv_status flush(gv_paths *self) {
    gv_operator *base = &self->base;
    gv_operator_bind(base, 0, (gv_vector){gv_type_plain(GV_TYPE_LIST), .values = self->lists});
    gv_operator_bind(
        base, 1,
        (gv_vector){gv_type_plain(self->weight ? GV_TYPE_FLOAT64 : GV_TYPE_INT64), .data = self->costs});
    gv_operator_bind(base, 2, gv_node_vector(self->ends));
    gv_status status = gv_operator_emit(base, self->input, self->parents, self->count);
    self->count = 0;
    self->listed = 0;
    gv_arena_reset(&self->list_items);
    return status;
}

gv_status gv_paths_hops(gv_paths *self, const gv_search_tree *tree, gv_node node, gv_hops *hops) {
    gv_worker *worker = self->base.worker;
    /* A search may go on for ever after it has found the few paths that a LIMIT wants. */
    GV_TRY(++self->hops_taken % HOPS_BETWEEN_FLUSHES == 0 ? flush(self) : GV_OK);
    *hops = (gv_hops){gv_arena_array(worker->scratch, gv_neighbours, tree->router.most_lists)};
    GV_NEED(hops->lists);
    GV_TRY(gv_router_lists(&tree->router, worker->context, node, hops->lists, &hops->list_count));
    return self->base.step->expressions.count > 0 ? judge_lists(self, node, hops) : GV_OK;
}

gv_status gv_paths_report(gv_paths *self, gv_node end, double cost) {
    if (self->wants_rels) {
        uint32_t length = self->rels.count;
        gv_value *items = gv_arena_array(&self->list_items, gv_value, length);
        GV_NEED(items);
        for (uint32_t i = 0; i < length; i++) {
            items[i] = gv_rel_value(self->rels.items[self->base.step->paths.reversed ? length - 1 - i : i]);
        }
        self->lists[self->count] = gv_list_value(items, length);
    }
    self->parents[self->count] = self->row;
    self->costs[self->count] = self->weight ? (gv_path_cost){cost} : (gv_path_cost){.length = (int64_t)cost};
    self->ends[self->count++] = end;
    self->listed += self->wants_rels ? self->rels.count : 0;
    return self->count == self->base.worker->run->batch_rows || self->listed >= MOST_LISTED ? flush(self)
                                                                                            : GV_OK;
}

static gv_status begin_batch(gv_paths *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    const gv_catalog *catalog = gv_graph_catalog(worker->run->graph);
    uint32_t room = worker->run->batch_rows;
    self->input = batch;
    self->count = 0;
    self->parents = gv_arena_array(worker->scratch, uint32_t, room);
    self->ends = gv_arena_array(worker->scratch, gv_node, room);
    self->costs = gv_arena_array(worker->scratch, gv_path_cost, room);
    self->lists = gv_arena_array(worker->scratch, gv_value, self->wants_rels ? room : 0);
    self->may_end_in = gv_arena_array(worker->scratch, uint8_t, catalog->nodes.count);
    GV_NEED(self->parents && self->ends && self->costs && self->lists && self->may_end_in);
    for (uint32_t table = 0; table < catalog->nodes.count; table++) {
        self->may_end_in[table] = gv_selector_allows(&step->paths.last, catalog->nodes.items[table]);
    }
    GV_TRY(gv_router_refresh(&self->trees[0].router, worker));
    return step->to == GV_NO_SLOT ? GV_OK : gv_router_refresh(&self->trees[1].router, worker);
}

/* A search takes one node at a time, and in a large sparse graph would wait for memory at each. So the lists
 * near some sources are first fetched a level at a time, up to a number that stays in the cache. */
static gv_status warm_up(gv_paths *self, const gv_node *sources, uint32_t count) {
    gv_worker *worker = self->base.worker;
    const gv_router *router = &self->trees[0].router;
    gv_neighbours *lists =
        gv_arena_array(worker->scratch, gv_neighbours, (size_t)GV_NODES_AT_ONCE * router->most_lists);
    GV_NEED(lists);
    gv_node nodes[MOST_WARMED];
    memcpy(nodes, sources, count * sizeof *nodes);
    for (uint32_t done = 0, depth = 0, level_end = count, span; done < count; done += span) {
        span = GV_MIN(level_end - done, GV_NODES_AT_ONCE);
        GV_TRY(gv_router_gather(router, worker->context, nodes + done, span, lists));
        for (size_t list = 0;
             depth + 1 < self->base.step->paths.repetition->most && list < (size_t)span * router->most_lists;
             list++) {
            for (uint32_t i = 0; i < lists[list].edges.count && count < MOST_WARMED; i++) {
                nodes[count++] = gv_neighbour_node(&lists[list], i);
            }
        }
        depth += done + span == level_end;
        level_end = done + span == level_end ? count : level_end;
    }
    return GV_OK;
}

/* A search that has conditions or a target might never go where this would. */
static bool gains_from_warming(const gv_paths *self, const gv_batch *batch) {
    const gv_step *step = self->base.step;
    const gv_router *router = &self->trees[0].router;
    bool is_large = false;
    for (const gv_way *way = router->ways; way < router->ways + router->way_count; way++) {
        is_large |= way->is_large;
    }
    return is_large && batch->count >= WARMED_SOURCES && step->to == GV_NO_SLOT &&
           step->expressions.count == 0;
}

static gv_status search_rows(gv_paths *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    const gv_repetition *repetition = step->paths.repetition;
    gv_status (*search)(gv_paths *) = repetition->mode >= GV_PATH_CHEAPEST ? gv_search_cheapest
                                      : gv_repetition_is_shortest(repetition) || step->paths.ends_only
                                          ? gv_search_breadth_first
                                          : gv_search_trails;
    const gv_node *sources;
    const gv_node *targets = NULL;
    GV_TRY(gv_worker_nodes(worker, batch, step->legs.items[0].from, &sources));
    GV_TRY(step->to == GV_NO_SLOT ? GV_OK : gv_worker_nodes(worker, batch, step->to, &targets));
    bool warms = gains_from_warming(self, batch);
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (self->row = 0; self->row < batch->count && repetition->least <= repetition->most; self->row++) {
        if (warms && self->row % WARMED_SOURCES == 0) {
            GV_TRY(warm_up(self, sources + self->row, GV_MIN(batch->count - self->row, WARMED_SOURCES)));
        }
        self->source = sources[self->row];
        self->target = targets ? targets[self->row] : GV_NO_NODE;
        self->rels.count = 0;
        if (repetition->least == 0 && gv_paths_may_end_at(self, self->source)) {
            GV_TRY(gv_paths_report(self, self->source, 0));
        }
        GV_TRY(repetition->most > 0 ? search(self) : GV_OK);
        gv_arena_rewind(worker->scratch, mark);
    }
    return flush(self);
}

static gv_status paths_push(gv_operator *base, gv_batch *batch) {
    gv_paths *self = (gv_paths *)base;
    GV_TRY(begin_batch(self, batch));
    self->list_items = gv_arena_make(base->worker->context->memory);
    gv_status status = search_rows(self, batch);
    gv_arena_free(&self->list_items);
    return status;
}

const gv_operator_class gv_paths_class = {sizeof(gv_paths), paths_push, paths_open, .own_evaluators = true};
