/* Finds, or counts, the nodes that are at the far end of several legs at once. For each row one leg proposes
 * its neighbours and the others test them, so a cycle never costs more than its shortest list. */
#include "exec/match/lane.h"

/* What testing a candidate against an unmarked list costs, compared to a marked one. */
enum {
    SEARCH_COST = 12
};

typedef struct intersect {
    gv_operator base;
    gv_lane *lanes;
    uint32_t lane_count;

    /* For the batch in hand. */
    const gv_batch *input;
    const gv_node **unlike;
    gv_node *excluded; /* The row's distinct `unlike` nodes. */
    uint32_t excluded_count;
    uint32_t *candidates;
    uint32_t *parents;
    gv_node *nodes;
    uint32_t found;
    int64_t *counts; /* NULL unless counting. */
} intersect;

static gv_status intersect_open(gv_operator *base) {
    intersect *self = (intersect *)base;
    self->lane_count = base->step->legs.count;
    self->lanes = gv_arena_zeros(&base->worker->state, gv_lane, self->lane_count);
    GV_NEED(self->lanes);
    for (uint32_t i = 0; i < self->lane_count; i++) {
        self->lanes[i].router.leg = &base->step->legs.items[i];
    }
    return GV_OK;
}

static gv_status begin_batch(intersect *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    const gv_slots *unlike = &self->base.step->intersect.unlike_nodes;
    self->input = batch;
    self->unlike = gv_arena_array(worker->scratch, const gv_node *, unlike->count);
    self->excluded = gv_arena_array(worker->scratch, gv_node, unlike->count);
    self->candidates = gv_arena_array(worker->scratch, uint32_t, 2 * (GV_BATCH_ROWS + GV_PADDING));
    GV_NEED(self->unlike && self->excluded && self->candidates);
    for (uint32_t i = 0; i < unlike->count; i++) {
        GV_TRY(gv_worker_nodes(worker, batch, unlike->items[i], &self->unlike[i]));
    }
    for (uint32_t i = 0; i < self->lane_count; i++) {
        GV_TRY(gv_lane_begin(&self->lanes[i], worker, batch, self->lane_count > 1));
    }
    return GV_OK;
}

static bool is_excluded(const intersect *self, gv_node node) {
    for (uint32_t i = 0; i < self->excluded_count; i++) {
        if (self->excluded[i] == node) {
            return true;
        }
    }
    return false;
}

static void find_excluded(intersect *self, uint32_t row) {
    self->excluded_count = 0;
    for (uint32_t i = 0; i < self->base.step->intersect.unlike_nodes.count; i++) {
        if (!is_excluded(self, self->unlike[i][row])) {
            self->excluded[self->excluded_count++] = self->unlike[i][row];
        }
    }
}

static gv_lane *choose_driver(intersect *self) {
    uint64_t tests = 0;
    for (uint32_t i = 0; i < self->lane_count; i++) {
        tests += self->lanes[i].is_marked ? 1 : SEARCH_COST;
    }
    gv_lane *best = NULL;
    uint64_t least = UINT64_MAX;
    for (gv_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        uint64_t cost = lane->size * (tests - (lane->is_marked ? 1 : SEARCH_COST));
        if (!lane->router.leg->negated && cost < least) {
            best = lane;
            least = cost;
        }
    }
    return best;
}

/* How many matches a node that passed every leg stands for, beyond the driver's entry. */
static int64_t multiplicity(const intersect *self, const gv_lane *driver, gv_node node) {
    int64_t product = 1;
    for (const gv_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        if (lane != driver && lane->may_repeat && !lane->router.leg->negated) {
            product *= gv_lane_count(lane, node);
        }
    }
    return product;
}

static int64_t count_survivors(const intersect *self, const gv_lane *driver, uint32_t table,
                               const gv_edges *survivors) {
    bool repeats = false;
    for (const gv_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        repeats |= lane != driver && lane->may_repeat && !lane->router.leg->negated;
    }
    int64_t count = repeats ? 0 : survivors->count;
    for (uint32_t i = 0; repeats && i < survivors->count; i++) {
        count += multiplicity(self, driver, gv_node_make(table, survivors->neighbours[i]));
    }
    for (uint32_t i = 0; i < self->excluded_count; i++) {
        gv_node node = self->excluded[i];
        uint32_t entries =
            gv_node_table_id(node) == table ? gv_edges_to(survivors, gv_node_row(node)).count : 0;
        count -= entries > 0 ? entries * multiplicity(self, driver, node) : 0;
    }
    return count;
}

static gv_status flush(intersect *self) {
    uint32_t count = self->found;
    self->found = 0;
    gv_operator_bind(&self->base, 0, gv_node_vector(self->nodes));
    return gv_operator_emit(&self->base, self->input, self->parents, count);
}

/* `*previous` is the last node that this list gave. */
static gv_status emit_survivors(intersect *self, uint32_t row, const gv_lane *driver, uint32_t list,
                                const gv_edges *survivors, gv_node *previous) {
    uint32_t table = driver->lists[list].way->route.to;
    uint32_t room = self->base.worker->run->batch_rows;
    bool once = self->base.step->intersect.once;
    for (uint32_t i = 0; i < survivors->count; i++) {
        gv_node node = gv_node_make(table, survivors->neighbours[i]);
        int64_t times = once ? node != *previous && gv_lists_count(driver->lists, list, node) == 0
                             : multiplicity(self, driver, node);
        *previous = node;
        for (times = is_excluded(self, node) ? 0 : times; times > 0; times--) {
            self->parents[self->found] = row;
            self->nodes[self->found++] = node;
            GV_TRY(self->found == room ? flush(self) : GV_OK);
        }
    }
    return GV_OK;
}

static gv_status intersect_list(intersect *self, uint32_t row, const gv_lane *driver, uint32_t list) {
    const gv_edges *edges = &driver->lists[list].edges;
    uint32_t table = driver->lists[list].way->route.to;
    gv_node previous = -1;
    for (uint32_t first = 0; first < edges->count; first += GV_BATCH_ROWS) {
        gv_edges survivors = {edges->neighbours + first, NULL, GV_MIN(edges->count - first, GV_BATCH_ROWS)};
        uint32_t *kept = self->candidates;
        for (gv_lane *lane = self->lanes; lane < self->lanes + self->lane_count && survivors.count > 0;
             lane++) {
            if (lane != driver) {
                survivors = (gv_edges){
                    kept, NULL, gv_lane_filter(lane, table, survivors.neighbours, survivors.count, kept)};
                kept = self->candidates + (kept == self->candidates ? GV_BATCH_ROWS + GV_PADDING : 0);
            }
        }
        if (self->counts) {
            self->counts[row] += count_survivors(self, driver, table, &survivors);
        } else {
            GV_TRY(emit_survivors(self, row, driver, list, &survivors, &previous));
        }
    }
    return GV_OK;
}

static gv_status intersect_row(intersect *self, uint32_t row) {
    for (uint32_t i = 0; i < self->lane_count; i++) {
        GV_TRY(gv_lane_visit(&self->lanes[i], self->base.worker, row, self->input->count));
    }
    const gv_lane *driver = choose_driver(self);
    if (driver->size == 0) {
        return GV_OK;
    }
    find_excluded(self, row);
    for (uint32_t list = 0; list < driver->list_count; list++) {
        GV_TRY(intersect_list(self, row, driver, list));
    }
    return GV_OK;
}

static gv_status intersect_rows(intersect *self) {
    for (uint32_t row = 0; row < self->input->count; row++) {
        GV_TRY(intersect_row(self, row));
    }
    return GV_OK;
}

static gv_status end_batch(intersect *self, gv_status status) {
    for (uint32_t i = 0; i < self->lane_count; i++) {
        gv_lane_end(&self->lanes[i]);
    }
    return status;
}

static gv_status intersect_push(gv_operator *base, gv_batch *batch) {
    intersect *self = (intersect *)base;
    gv_worker *worker = base->worker;
    GV_TRY(begin_batch(self, batch));
    self->parents = gv_arena_array(worker->scratch, uint32_t, worker->run->batch_rows);
    self->nodes = gv_arena_array(worker->scratch, gv_node, worker->run->batch_rows);
    GV_NEED(self->parents && self->nodes);
    self->found = 0;
    GV_TRY(end_batch(self, intersect_rows(self)));
    return flush(self);
}

const gv_operator_class gv_intersect_class = {sizeof(intersect), intersect_push, intersect_open};

/* Whether a relationship is one of the lane's, to a node that is not excluded already. */
static bool is_among(const intersect *self, const gv_lane *lane, const gv_rel *rel) {
    for (uint32_t i = lane->router.first_way[gv_node_table_id(lane->node)];
         i < lane->router.first_way[gv_node_table_id(lane->node) + 1]; i++) {
        const gv_route *route = &lane->router.ways[i].route;
        uint32_t ends[2] = {rel->source, rel->target};
        if (route->table == rel->table && ends[route->direction] == gv_node_row(lane->node)) {
            return !is_excluded(self, gv_node_make(route->to, ends[!route->direction]));
        }
    }
    return false;
}

/* With one leg the count is a degree, less what is excluded. */
static gv_status count_degrees_except(intersect *self) {
    gv_lane *lane = &self->lanes[0];
    for (uint32_t row = 0; row < self->input->count; row++) {
        GV_TRY(gv_lane_visit(lane, self->base.worker, row, self->input->count));
        find_excluded(self, row);
        int64_t count = (int64_t)lane->size;
        for (uint32_t i = 0; i < self->excluded_count; i++) {
            count -= gv_lane_count(lane, self->excluded[i]);
            lane->work += lane->list_count;
        }
        GV_EACH (slot, self->base.step->intersect.unlike_rels) {
            count -= is_among(self, lane, &self->input->columns[*slot].rels[row]);
        }
        self->counts[row] = count;
    }
    return GV_OK;
}

static gv_status count_degrees(intersect *self) {
    gv_context *context = self->base.worker->context;
    const gv_router *router = &self->lanes[0].router;
    const gv_node *from = self->lanes[0].from;
    int64_t *counts = self->counts;
    for (const gv_way *way = router->ways; way < router->ways + router->way_count; way++) {
        for (uint32_t row = 0, total = self->input->count, table = way->route.from; row < total; row++) {
            if (gv_node_table_id(from[row]) == table) {
                gv_edges edges;
                GV_TRY(gv_adjacency_edges(&way->adjacency, context, gv_node_row(from[row]), &edges));
                counts[row] += edges.count - (GV_UNLIKELY(way->route.skips_loops)
                                                  ? gv_edges_to(&edges, gv_node_row(from[row])).count
                                                  : 0);
            }
        }
    }
    return GV_OK;
}

static gv_status count_push(gv_operator *base, gv_batch *batch) {
    intersect *self = (intersect *)base;
    GV_TRY(begin_batch(self, batch));
    self->counts = gv_arena_zeros(base->worker->scratch, int64_t, batch->count);
    GV_NEED(self->counts);
    gv_status (*count)(intersect *) = self->lane_count > 1          ? intersect_rows
                                      : base->step->reads.count > 0 ? count_degrees_except
                                                                    : count_degrees;
    GV_TRY(end_batch(self, count(self)));
    return gv_operator_emit_counted(base, batch, self->counts);
}

const gv_operator_class gv_count_class = {sizeof(intersect), count_push, intersect_open};
