/* Finds the relationships between two nodes that are both bound. */
#include "exec/match/lane.h"

enum {
    SEARCHES_AT_ONCE = 32
};

typedef struct connect {
    gv_operator base;
    gv_lane lane;
    const gv_batch *input;
    uint32_t *parents;
    gv_rel *rels; /* NULL if nothing needs them. */
    uint32_t count;
} connect;

static gv_status connect_open(gv_operator *base) {
    ((connect *)base)->lane.router.leg = &base->step->legs.items[0];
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
    const gv_router *router = &self->lane.router;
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

/* A search for one node in one list. */
typedef struct search {
    gv_neighbours list;
    uint32_t row;
    uint32_t target;
} search;

/* Halves all the lists in step, so that no search waits for memory or a branch while another could go on. */
static gv_status run_searches(connect *self, const search *searches, uint32_t count) {
    const uint32_t *firsts[SEARCHES_AT_ONCE];
    uint32_t lengths[SEARCHES_AT_ONCE];
    uint32_t longest = 0;
    for (uint32_t i = 0; i < count; i++) {
        firsts[i] = searches[i].list.edges.neighbours;
        lengths[i] = searches[i].list.edges.count;
        longest = GV_MAX(longest, lengths[i]);
    }
    for (; longest > 1; longest -= longest / 2) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t half = lengths[i] / 2;
            firsts[i] += -(uint32_t)(firsts[i][half - (half > 0)] < searches[i].target) & half;
            lengths[i] -= half;
        }
    }
    uint8_t hits[SEARCHES_AT_ONCE];
    uint32_t hit_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        hits[hit_count] = (uint8_t)i;
        hit_count += *firsts[i] == searches[i].target;
    }
    for (uint32_t i = 0; i < hit_count; i++) {
        const search *hit = &searches[hits[i]];
        const gv_edges *edges = &hit->list.edges;
        gv_neighbours found = {
            gv_edges_run(edges, (uint32_t)(firsts[hits[i]] - edges->neighbours), hit->target), hit->list.way};
        GV_TRY(add_list(self, hit->row, gv_node_row(self->lane.from[hit->row]), &found));
    }
    return GV_OK;
}

static gv_status connect_by_lane(connect *self, const gv_node *to) {
    gv_lane *lane = &self->lane;
    search searches[SEARCHES_AT_ONCE];
    uint32_t count = 0;
    for (uint32_t row = 0; row < self->input->count; row++) {
        GV_TRY(gv_lane_visit(lane, self->base.worker, row, self->input->count));
        uint32_t marked = lane->is_marked ? gv_lane_count(lane, to[row]) : 0;
        if (lane->is_marked && (marked == 0 || !self->rels)) {
            GV_TRY(count > 0 ? run_searches(self, searches, count) : GV_OK);
            for (count = 0; marked > 0; marked--) {
                GV_TRY(add_row(self, row));
            }
            continue;
        }
        lane->work += lane->list_count;
        for (const gv_neighbours *list = lane->lists; list < lane->lists + lane->list_count; list++) {
            searches[count] = (search){*list, row, gv_node_row(to[row])};
            count += (list->edges.count > 0) & (list->way->route.to == gv_node_table_id(to[row]));
            if (count == SEARCHES_AT_ONCE) {
                GV_TRY(run_searches(self, searches, count));
                count = 0;
            }
        }
    }
    return run_searches(self, searches, count);
}

static gv_status connect_rows(connect *self, const gv_node *to) {
    gv_worker *worker = self->base.worker;
    if (worker->run->writes > 0) {
        const gv_node *from;
        GV_TRY(gv_worker_nodes(worker, self->input, self->lane.router.leg->from, &from));
        GV_TRY(gv_router_resolve(&self->lane.router, worker));
        for (uint32_t row = 0; row < self->input->count; row++) {
            GV_TRY(connect_by_store(self, row, from[row], to[row]));
        }
        return GV_OK;
    }
    GV_TRY(gv_lane_begin(&self->lane, worker, self->input, false));
    gv_status status = connect_by_lane(self, to);
    gv_lane_end(&self->lane);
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
