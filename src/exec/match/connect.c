/* Finds the relationships between two nodes that are both bound. */
#include "exec/match/lane.h"

/* The search starts from the other end if that stays the same for this many times longer. */
enum {
    STEADIER = 8
};

typedef struct connect {
    gv_operator base;
    gv_lane planned;
    gv_lane *reversed; /* NULL until it is needed. */
    gv_lane *lane;     /* The one of those that the batch in hand uses. */
    const gv_batch *input;
    uint32_t *parents;
    gv_rel *rels; /* NULL if nothing needs them. */
    uint32_t count;
} connect;

static gv_status connect_open(gv_operator *base) {
    ((connect *)base)->planned.router.leg = &base->step->legs.items[0];
    return GV_OK;
}

static gv_status flush(connect *self) {
    uint32_t count = self->count;
    self->count = 0;
    return gv_operator_emit(&self->base, self->input, self->parents, count);
}

static inline gv_status add_row(connect *self, uint32_t row) {
    self->parents[self->count++] = row;
    return self->count == self->base.worker->run->batch_rows ? flush(self) : GV_OK;
}

/* `list` leads from the row `from` to one node. */
static gv_status add_list(connect *self, uint32_t row, uint32_t from, const gv_neighbours *list) {
    for (uint32_t i = 0; i < list->edges.count; i++) {
        if (self->rels) {
            self->rels[self->count] = gv_neighbour_rel(list, from, i);
        }
        GV_TRY(add_row(self, row));
    }
    return GV_OK;
}

/* After a write the store is asked, so that a hub's list is not merged again each time that it gains a
 * relationship. */
static gv_status connect_by_store(connect *self, uint32_t row, gv_node from, gv_node to) {
    gv_worker *worker = self->base.worker;
    const gv_router *router = &self->lane->router;
    for (uint32_t i = router->first_way[gv_node_table_id(from)];
         i < router->first_way[gv_node_table_id(from) + 1]; i++) {
        gv_way forward = router->ways[i];
        gv_node ends[2] = {from, to};
        if (forward.route.to == gv_node_table_id(to) && !(forward.route.skips_loops && from == to)) {
            uint32_t source = gv_node_row(ends[forward.route.direction]);
            uint32_t target = gv_node_row(ends[!forward.route.direction]);
            gv_neighbours list = {.way = &forward};
            forward.route.direction = GV_FORWARD;
            GV_TRY(gv_graph_find_rels(worker->run->graph, worker->context, worker->scratch,
                                      forward.route.table, source, target, &list.edges));
            GV_TRY(add_list(self, row, source, &list));
        }
    }
    return GV_OK;
}

/* Searches that wait to be run together, with the list and the input row of each. */
typedef struct waiting {
    gv_searches searches;
    gv_neighbours lists[GV_SEARCHES_AT_ONCE];
    uint32_t rows[GV_SEARCHES_AT_ONCE];
} waiting;

static gv_status run_searches(connect *self, waiting *all) {
    gv_searches *searches = &all->searches;
    gv_searches_run(searches);
    uint8_t hits[GV_SEARCHES_AT_ONCE];
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < searches->count; i++) {
        hits[hit_count] = (uint8_t)i;
        hit_count += *searches->firsts[i] == searches->targets[i];
    }
    searches->count = 0;
    for (const uint8_t *hit = hits; hit < hits + hit_count; hit++) {
        const gv_edges *edges = &all->lists[*hit].edges;
        uint32_t first = (uint32_t)(searches->firsts[*hit] - edges->neighbours);
        gv_neighbours found = {gv_edges_run(edges, first, searches->targets[*hit]), all->lists[*hit].way};
        GV_TRY(add_list(self, all->rows[*hit], gv_node_row(self->lane->from[all->rows[*hit]]), &found));
    }
    return GV_OK;
}

static gv_status connect_by_lane(connect *self, const gv_node *to) {
    gv_lane *lane = self->lane;
    waiting all;
    gv_searches *searches = &all.searches;
    searches->count = 0;
    for (uint32_t row = 0; row < self->input->count; row++) {
        GV_TRY(gv_lane_visit(lane, self->base.worker, row, self->input->count));
        uint32_t marked = lane->is_marked ? gv_lane_count(lane, to[row]) : 0;
        if (lane->is_marked && (marked == 0 || !self->rels)) {
            GV_TRY(searches->count > 0 ? run_searches(self, &all) : GV_OK);
            for (; marked > 0; marked--) {
                GV_TRY(add_row(self, row));
            }
            continue;
        }
        lane->work += lane->list_count;
        for (const gv_neighbours *list = lane->lists; list < lane->lists + lane->list_count; list++) {
            all.lists[searches->count] = *list;
            all.rows[searches->count] = row;
            gv_searches_add(searches, &list->edges, gv_node_row(to[row]),
                            list->way->route.to == gv_node_table_id(to[row]));
            GV_TRY(searches->count == GV_SEARCHES_AT_ONCE ? run_searches(self, &all) : GV_OK);
        }
    }
    return run_searches(self, &all);
}

static gv_status connect_single(connect *self, const gv_node *to) {
    gv_worker *worker = self->base.worker;
    uint32_t count = self->input->count;
    gv_node *neighbours = gv_arena_array(worker->scratch, gv_node, count);
    GV_NEED(neighbours);
    GV_TRY(gv_router_follow(&self->lane->router, worker->context, self->lane->from, count, neighbours));
    for (uint32_t row = 0; row < count; row++) {
        GV_TRY(neighbours[row] == to[row] ? add_row(self, row) : GV_OK);
    }
    return GV_OK;
}

static uint32_t count_changes(const gv_node *nodes, uint32_t count) {
    uint32_t changes = 1;
    for (size_t i = 1; i < count; i++) {
        changes += nodes[i] != nodes[i - 1];
    }
    return changes;
}

/* A mounted table may have to build its other direction first. */
static bool is_better_reversed(const connect *self, const gv_node *from, const gv_node *to) {
    const gv_catalog *catalog = gv_graph_catalog(self->base.worker->run->graph);
    const gv_router *router = &self->planned.router;
    bool suits = !gv_router_is_single(router, self->base.worker);
    for (const gv_way *way = router->ways; way < router->ways + router->way_count; way++) {
        suits &= !catalog->rels.items[way->route.table]->origin.location;
    }
    uint32_t count = self->input->count;
    return suits && count_changes(to, count) * STEADIER < count_changes(from, count);
}

static gv_status reverse_lane(connect *self) {
    gv_worker *worker = self->base.worker;
    gv_leg *leg = gv_arena_new(&worker->state, gv_leg);
    gv_lane *lane = gv_arena_new(&worker->state, gv_lane);
    GV_NEED(leg && lane);
    *leg = gv_leg_reverse(self->planned.router.leg, self->base.step->to);
    lane->router.leg = leg;
    self->reversed = lane;
    return gv_leg_resolve(&worker->state, gv_graph_catalog(worker->run->graph), leg, &leg->routes);
}

static gv_status connect_rows(connect *self, const gv_node *to) {
    gv_worker *worker = self->base.worker;
    const gv_node *from;
    self->lane = &self->planned;
    GV_TRY(gv_worker_nodes(worker, self->input, self->planned.router.leg->from, &from));
    GV_TRY(gv_router_resolve(&self->planned.router, worker));
    if (worker->run->writes > 0) {
        for (uint32_t row = 0; row < self->input->count; row++) {
            GV_TRY(connect_by_store(self, row, from[row], to[row]));
        }
        return GV_OK;
    }
    if (is_better_reversed(self, from, to)) {
        GV_TRY(self->reversed ? GV_OK : reverse_lane(self));
        self->lane = self->reversed;
        to = from;
    }
    GV_TRY(gv_lane_begin(self->lane, worker, self->input, false));
    bool is_single = !self->rels && gv_router_is_single(&self->lane->router, worker);
    gv_status status = is_single ? connect_single(self, to) : connect_by_lane(self, to);
    gv_lane_end(self->lane);
    return status;
}

static gv_status connect_push(gv_operator *base, gv_batch *batch) {
    connect *self = (connect *)base;
    gv_worker *worker = base->worker;
    bool wants_rels = base->step->binds.items[0] != GV_NO_SLOT;
    self->input = batch;
    self->count = 0;
    self->parents = gv_arena_array(worker->scratch, uint32_t, worker->run->batch_rows);
    self->rels = wants_rels ? gv_arena_array(worker->scratch, gv_rel, worker->run->batch_rows) : NULL;
    GV_NEED(self->parents && (self->rels || !wants_rels));
    gv_operator_bind(base, 0, gv_rel_vector(self->rels));
    const gv_node *to;
    GV_TRY(gv_worker_nodes(worker, batch, base->step->to, &to));
    GV_TRY(connect_rows(self, to));
    return flush(self);
}

const gv_operator_class gv_connect_class = {sizeof(connect), connect_push, connect_open};
