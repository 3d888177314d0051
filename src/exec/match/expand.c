/* Follows one relationship to whatever nodes are at its far end. */
#include "base/cpu.h"
#include "exec/expression/entity.h"
#include "exec/match/router.h"

/* Lists are copied this many entries at a time, whatever their length, so that short ones take no branch. */
enum {
    STRIDE = 4
};

typedef uint32_t row_stride
    __attribute__((vector_size(STRIDE * sizeof(uint32_t)), aligned(sizeof(uint32_t)), may_alias));
typedef gv_node node_stride
    __attribute__((vector_size(STRIDE * sizeof(gv_node)), aligned(sizeof(gv_node)), may_alias));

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

GV_INLINE void copy_list(const gv_neighbours *list, uint32_t length, uint32_t row, uint32_t *parents,
                         gv_node *nodes) {
    const uint32_t *neighbours = list->edges.neighbours;
    gv_node table = gv_node_make(list->way->route.to, 0);
    size_t first = 0;
    do {
        *(row_stride *)(parents + first) = (row_stride){0} + row;
        *(node_stride *)(nodes + first) =
            __builtin_convertvector(*(const row_stride *)(neighbours + first), node_stride) | table;
    } while ((first += STRIDE) < length);
}

/* Copies lists until they are done or the output is full, and says how many are done. One that does not fit
 * keeps its remainder. rows[i] is the input row of lists[i]. */
GV_INLINE uint32_t copy_lists_inline(gv_neighbours *lists, const uint32_t *rows, uint32_t list_count,
                                     const gv_node *from, expansion *out) {
    uint32_t *parents = out->parents;
    gv_node *nodes = out->nodes;
    gv_rel *rels = out->rels;
    uint32_t count = out->count;
    uint32_t room = out->room;
    uint32_t done = 0;
    for (; done < list_count; done++) {
        gv_neighbours *list = &lists[done];
        uint32_t length = list->edges.count;
        uint32_t taken = GV_MIN(length, room - count);
        copy_list(list, taken, rows[done], parents + count, nodes + count);
        for (uint32_t i = 0; rels && i < taken; i++) {
            rels[count + i] = gv_neighbour_rel(list, gv_node_row(from[rows[done]]), i);
        }
        count += taken;
        if (GV_UNLIKELY(taken < length)) {
            list->edges = gv_edges_slice(&list->edges, taken, length);
            break;
        }
    }
    out->count = count;
    return done;
}

GV_VECTORIZED(uint32_t, copy_lists,
              (gv_neighbours * lists, const uint32_t *rows, uint32_t list_count, const gv_node *from,
               expansion *out),
              (lists, rows, list_count, from, out), copy_lists_inline)

static gv_status expand_lists(expand *self, const gv_batch *batch, const gv_node *from, expansion *out) {
    gv_worker *worker = self->base.worker;
    uint32_t per_row = self->router.most_lists;
    size_t most = (size_t)GV_MIN(batch->count, GV_NODES_AT_ONCE) * per_row;
    gv_neighbours *lists = gv_arena_array(worker->scratch, gv_neighbours, most);
    uint32_t *rows = gv_arena_array(worker->scratch, uint32_t, most);
    GV_NEED(lists && rows);
    for (uint32_t first = 0; first < batch->count; first += GV_NODES_AT_ONCE) {
        uint32_t count = GV_MIN(batch->count - first, GV_NODES_AT_ONCE);
        GV_TRY(gv_router_gather(&self->router, worker->context, from + first, count, lists));
        for (uint32_t list = 0; list < per_row; list++) {
            for (uint32_t i = 0; i < count; i++) {
                rows[i * per_row + list] = first + i;
            }
        }
        for (uint32_t done = 0; (done += copy_lists(lists + done, rows + done, count * per_row - done, from,
                                                    out)) < count * per_row;) {
            GV_TRY(gv_operator_emit(&self->base, batch, out->parents, out->count));
            out->count = 0;
        }
    }
    return gv_operator_emit(&self->base, batch, out->parents, out->count);
}

/* A stretch of one group's edges, whose nodes are the input's rows in turn. */
typedef struct stretch {
    const gv_route *route;
    const gv_edge_group *group;
    const uint32_t *offsets; /* Of the input's rows. */
    uint32_t first_node;     /* Its row in the table. */
    uint32_t row_count;
    uint32_t next_row; /* The first whose edges begin at `start` or later. */
    uint32_t start;
} stretch;

/* Each row is noted where its edges begin, over those that have none, and is then carried forward. */
static void find_parents(stretch *edges, uint32_t count, uint32_t *restrict parents) {
    uint32_t row = edges->next_row;
    uint32_t start = edges->start;
    const uint32_t *offsets = edges->offsets;
    memset(parents, 0, count * sizeof *parents);
    parents[0] = row - (row > 0);
    for (uint32_t end = edges->row_count; row < end && offsets[row] < start + count; row++) {
        parents[offsets[row] - start] = row;
    }
    edges->next_row = row;
    for (uint32_t i = 0, parent = 0; i < count; i++) {
        parents[i] = parent = GV_MAX(parent, parents[i]);
    }
}

GV_INLINE void copy_stretch_loop(const stretch *edges, const expansion *out, size_t count) {
    const uint32_t *restrict neighbours = edges->group->neighbours + edges->start;
    const uint32_t *restrict parents = out->parents;
    gv_node *restrict nodes = out->nodes;
    gv_rel *restrict rels = out->rels;
    const gv_route route = *edges->route;
    for (size_t i = 0; i < count; i++) {
        nodes[i] = gv_node_make(route.to, neighbours[i]);
    }
    const uint32_t *restrict ordinals =
        edges->group->ordinals ? edges->group->ordinals + edges->start : neighbours;
    uint32_t has_ordinals = edges->group->ordinals ? UINT32_MAX : 0;
    uint32_t is_backward = route.direction == GV_BACKWARD ? UINT32_MAX : 0;
    uint32_t first_node = edges->first_node;
    for (size_t i = 0; rels && i < count; i++) {
        uint32_t near = first_node + parents[i];
        uint32_t swap = (near ^ neighbours[i]) & is_backward;
        rels[i] = (gv_rel){route.table, near ^ swap, neighbours[i] ^ swap, ordinals[i] & has_ordinals};
    }
}
GV_VECTORIZED(void, copy_stretch, (const stretch *edges, const expansion *out, size_t count),
              (edges, out, count), copy_stretch_loop)

/* The lists of consecutive nodes lie end to end. A batch ends where a segment of properties does. */
static gv_status expand_run(expand *self, const gv_batch *batch, const gv_edge_group *group,
                            uint32_t first_node, expansion *out) {
    gv_worker *worker = self->base.worker;
    const uint32_t *offsets = group->offsets + first_node % GV_GROUP_ROWS;
    stretch edges = {&self->router.ways[0].route, group, offsets, first_node, batch->count,
                     .start = offsets[0]};
    gv_vector rels = gv_rel_vector(out->rels);
    rels.run = edges.route->direction == GV_FORWARD ? rels.data : NULL;
    gv_operator_bind(&self->base, 0, rels);
    bool is_single = gv_router_is_single(&self->router, worker);
    for (uint32_t count, end = offsets[batch->count]; edges.start < end; edges.start += count) {
        count = GV_MIN(GV_MIN(end - edges.start, out->room), GV_GROUP_ROWS - edges.start % GV_GROUP_ROWS);
        find_parents(&edges, count, out->parents);
        copy_stretch(&edges, out, count);
        GV_TRY(gv_operator_emit(&self->base, batch, is_single && count == batch->count ? NULL : out->parents,
                                count));
    }
    return GV_OK;
}

/* False if some row has no neighbour. */
GV_INLINE bool copy_column_loop(const uint32_t *neighbours, uint32_t table, size_t count,
                                gv_node *restrict nodes) {
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        nodes[i] = gv_node_make(table, neighbours[i]);
        greatest = GV_MAX(greatest, neighbours[i]);
    }
    return greatest != GV_NO_ROW;
}
GV_VECTORIZED(bool, copy_column, (const uint32_t *neighbours, uint32_t table, size_t count, gv_node *nodes),
              (neighbours, table, count, nodes), copy_column_loop)

/* The clean group that has the edges of all the rows, if they are a run of nodes; else NULL. */
static gv_status find_run_group(expand *self, const gv_batch *batch, const gv_edge_group **group) {
    const gv_router *router = &self->router;
    const gv_vector *from = &batch->columns[router->leg->from];
    *group = NULL;
    if (gv_is_node_run(from) && router->way_count == 1 && router->most_lists == 1 &&
        router->ways->route.from == gv_node_table_id(from->integers[0]) &&
        !self->base.worker->run->blueprint->writes) {
        GV_TRY(gv_adjacency_group(&router->ways->adjacency, self->base.worker->context,
                                  gv_node_row(from->integers[0]), group));
        *group = (*group)->patched ? NULL : *group;
    }
    return GV_OK;
}

/* Where no node has two neighbours, as with a foreign key, the rows often stay as they are. */
static gv_status expand_single(expand *self, const gv_batch *batch, const gv_node *from, expansion *out) {
    gv_node *nodes = out->nodes;
    uint32_t total = batch->count;
    GV_TRY(gv_router_follow(&self->router, self->base.worker->context, from, total, nodes));
    uint32_t count = 0;
    for (uint32_t row = 0; row < total; row++) {
        gv_node neighbour = nodes[row];
        out->parents[count] = row;
        nodes[count] = neighbour;
        count += neighbour != GV_NO_NODE;
    }
    return gv_operator_emit(&self->base, batch, count == total ? NULL : out->parents, count);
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
    const gv_edge_group *group;
    GV_TRY(find_run_group(self, batch, &group));
    uint32_t first_node = gv_node_row(from[0]);
    if (group && group->offsets) {
        return expand_run(self, batch, group, first_node, &out);
    }
    if (out.rels || batch->count > out.room || !gv_router_is_single(&self->router, base->worker)) {
        return expand_lists(self, batch, from, &out);
    }
    bool is_whole = group && copy_column(group->neighbours + first_node % GV_GROUP_ROWS,
                                         self->router.ways->route.to, batch->count, out.nodes);
    return is_whole ? gv_operator_emit(base, batch, NULL, batch->count)
                    : expand_single(self, batch, from, &out);
}

const gv_operator_class gv_expand_class = {sizeof(expand), expand_push, expand_open};
