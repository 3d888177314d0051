/* Follows one relationship to whatever nodes are at its far end. */
#include "base/cpu.h"
#include "exec/match/router.h"

/* Lists are copied this many entries at a time, whatever their length, so that short ones take no branch. */
enum {
    STRIDE = 8,
    LISTS_AT_ONCE = 256
};

typedef struct expand {
    gv_operator base;
    gv_router router;
} expand;

/* Rows on their way out. The arrays have STRIDE entries of slack; `rels` is NULL if nothing needs them. */
typedef struct expansion {
    uint32_t *parents;
    gv_node *nodes;
    gv_rel *rels;
    uint32_t count;
    uint32_t room;
} expansion;

static gv_status expansion_create(gv_operator *base, expansion *out) {
    gv_arena *scratch = base->worker->scratch;
    uint32_t room = base->worker->run->batch_rows;
    bool wants_rels = base->step->binds.items[0] != GV_NO_SLOT;
    *out = (expansion){gv_arena_array(scratch, uint32_t, room + STRIDE),
                       gv_arena_array(scratch, gv_node, room + STRIDE),
                       wants_rels ? gv_arena_array(scratch, gv_rel, room + STRIDE) : NULL, 0, room};
    GV_NEED(out->parents && out->nodes && (out->rels || !wants_rels));
    gv_operator_bind(base, 0, gv_rel_vector(out->rels));
    gv_operator_bind(base, 1, gv_node_vector(out->nodes));
    return GV_OK;
}

static gv_status flush(gv_operator *base, const gv_batch *batch, expansion *out) {
    uint32_t count = out->count;
    out->count = 0;
    return gv_operator_emit(base, batch, out->parents, count);
}

/* Lists that are waiting to be copied, each with its input row. */
typedef struct backlog {
    gv_neighbours *lists;
    uint32_t *rows;
    uint32_t count;
    uint32_t next;
} backlog;

/* Copies lists until they are done or the output is full. A list that does not fit keeps its remainder. */
GV_INLINE int copy_lists_inline(backlog *pending, const gv_node *from, expansion *out) {
    uint32_t count = out->count;
    uint32_t next = pending->next;
    for (; next < pending->count && count < out->room; next++) {
        gv_neighbours *list = &pending->lists[next];
        uint32_t row = pending->rows[next];
        uint32_t taken = GV_MIN(list->edges.count, out->room - count);
        const uint32_t *restrict neighbours = list->edges.neighbours;
        gv_node table = gv_node_make(list->way->route.to, 0);
        uint32_t *restrict parents = out->parents + count;
        gv_node *restrict nodes = out->nodes + count;
        for (size_t first = 0; first < taken; first += STRIDE) {
            for (size_t i = 0; i < STRIDE; i++) {
                parents[first + i] = row;
                nodes[first + i] = table | neighbours[first + i];
            }
        }
        for (uint32_t i = 0; out->rels && i < taken; i++) {
            out->rels[count + i] = gv_neighbour_rel(list, gv_node_row(from[row]), i);
        }
        count += taken;
        if (taken < list->edges.count) {
            list->edges = gv_edges_slice(&list->edges, taken, list->edges.count);
            break;
        }
    }
    out->count = count;
    pending->next = next;
    return 0;
}

GV_VECTORIZED(int, copy_lists, (backlog * pending, const gv_node *from, expansion *out), (pending, from, out),
              copy_lists_inline)

static gv_status drain(gv_operator *base, const gv_batch *batch, const gv_node *from, backlog *pending,
                       expansion *out) {
    for (pending->next = 0; pending->next < pending->count;) {
        copy_lists(pending, from, out);
        GV_TRY(out->count == out->room ? flush(base, batch, out) : GV_OK);
    }
    pending->count = 0;
    return GV_OK;
}

static gv_status backlog_create(expand *self, backlog *pending) {
    gv_arena *scratch = self->base.worker->scratch;
    size_t room = LISTS_AT_ONCE + self->router.most_lists;
    *pending =
        (backlog){gv_arena_array(scratch, gv_neighbours, room), gv_arena_array(scratch, uint32_t, room)};
    GV_NEED(pending->lists && pending->rows);
    return GV_OK;
}

/* Finding many lists before copying any lets their cache misses overlap. */
static gv_status expand_lists(expand *self, const gv_batch *batch, const gv_node *from, expansion *out) {
    gv_context *context = self->base.worker->context;
    backlog pending;
    GV_TRY(backlog_create(self, &pending));
    bool is_scattered = gv_router_is_scattered(&self->router, self->base.worker, from, batch->count);
    for (uint32_t row = 0; row < batch->count; row++) {
        if (is_scattered) {
            gv_router_prefetch(&self->router, from, row, batch->count);
        }
        uint32_t found;
        GV_TRY(gv_router_lists(&self->router, context, from[row], &pending.lists[pending.count], &found));
        pending.rows[pending.count] = row;
        for (uint32_t i = 1; i < found; i++) {
            pending.rows[pending.count + i] = row;
        }
        pending.count += found;
        if (pending.count >= LISTS_AT_ONCE) {
            GV_TRY(drain(&self->base, batch, from, &pending, out));
        }
    }
    GV_TRY(drain(&self->base, batch, from, &pending, out));
    return flush(&self->base, batch, out);
}

/* Where no node has two neighbours, as with a foreign key, the rows often stay as they are. */
static gv_status expand_single(expand *self, const gv_batch *batch, const gv_node *from, expansion *out) {
    gv_context *context = self->base.worker->context;
    const gv_router *router = &self->router;
    uint32_t count = 0;
    for (uint32_t row = 0, total = batch->count; row < total; row++) {
        uint32_t table = gv_node_table_id(from[row]);
        if (router->first_way[table] == router->first_way[table + 1]) {
            continue;
        }
        gv_neighbours list = {.way = &router->ways[router->first_way[table]]};
        GV_TRY(gv_adjacency_edges(&list.way->adjacency, context, gv_node_row(from[row]), &list.edges));
        out->parents[count] = row;
        out->nodes[count] = gv_neighbour_node(&list, 0);
        if (out->rels && list.edges.count > 0) {
            out->rels[count] = gv_neighbour_rel(&list, gv_node_row(from[row]), 0);
        }
        count += list.edges.count;
    }
    return gv_operator_emit(&self->base, batch, count == batch->count ? NULL : out->parents, count);
}

static bool has_one_neighbour_at_most(const expand *self) {
    const gv_catalog *catalog = gv_graph_catalog(self->base.worker->run->graph);
    for (uint32_t i = 0; i < self->router.way_count; i++) {
        const gv_route *route = &self->router.ways[i].route;
        if (catalog->rels.items[route->table]->degrees[route->direction].greatest > 1) {
            return false;
        }
    }
    return self->router.most_lists == 1;
}

static gv_status expand_open(gv_operator *base) {
    ((expand *)base)->router.leg = &base->step->legs.items[0];
    return GV_OK;
}

static gv_status expand_push(gv_operator *base, gv_batch *batch) {
    expand *self = (expand *)base;
    const gv_node *from;
    expansion out;
    GV_TRY(gv_worker_nodes(base->worker, batch, self->router.leg->from, &from));
    GV_TRY(gv_router_refresh(&self->router, base->worker));
    GV_TRY(expansion_create(base, &out));
    return batch->count <= out.room && has_one_neighbour_at_most(self)
               ? expand_single(self, batch, from, &out)
               : expand_lists(self, batch, from, &out);
}

const gv_operator_class gv_expand_class = {sizeof(expand), expand_push, expand_open};
