/* Where the files have the aligned end as well as the offsets, each is checked against the other, one edge
 * past both ends of the range, so that a wrong offset cannot hide an edge. */
#include "archive/mount/ordering.h"

#include "base/pool.h"
#include "storage/bulk/sort.h"

gv_status gv_open_ordering_init(gv_open_ordering *ordering, gv_archive_cache *cache,
                                const gv_ordering *description, uint64_t neighbour_limit) {
    ordering->description = description;
    ordering->neighbour_limit = neighbour_limit;
    GV_TRY(gv_lazy_columns_init(&ordering->offsets, cache, &description->offsets, 1, 0));
    GV_TRY(gv_lazy_columns_init(&ordering->ends, cache, &description->ends, 1, 0));
    return gv_lazy_columns_init(&ordering->properties, cache, description->properties.items,
                                description->properties.count, 0);
}

void gv_open_ordering_close(gv_open_ordering *ordering) {
    gv_lazy_columns_close(&ordering->offsets);
    gv_lazy_columns_close(&ordering->ends);
    gv_lazy_columns_close(&ordering->properties);
}

void gv_edge_run_reverse(const gv_edge_run *run) {
    for (uint32_t i = 0; i < run->count; i++) {
        run->pairs[i] = gv_pair(gv_pair_low(run->pairs[i]), gv_pair_high(run->pairs[i]));
    }
}

typedef struct reading {
    gv_open_ordering *ordering;
    size_t piece;
    gv_edge_taker take;
    void *state;
    gv_lazy_column *neighbours;
    gv_lazy_column *aligned; /* NULL if the files do not have it. */
    gv_arena offsets_arena;
    gv_arena arena;

    /* The part being read. */
    gv_row_range part_nodes;
    gv_row_range part_edges;
    /* If ordered, the nodes being read, and where their edges start in the part. */
    gv_row_range nodes;
    const int64_t *offsets;
} reading;

/* The first of the values that is null or outside the range, or `count`. */
static uint32_t first_outside(const gv_vector *values, uint32_t count, gv_row_range range) {
    bool is_sound = !values->nulls;
    for (uint32_t i = 0; i < count; i++) {
        is_sound &= (uint64_t)values->integers[i] - range.start < range.end - range.start;
    }
    uint32_t index = is_sound ? count : 0;
    while (index < count && !gv_vector_is_null(values, index) &&
           (uint64_t)values->integers[index] - range.start < range.end - range.start) {
        index++;
    }
    return index;
}

static gv_status fetch_nodes(reading *self, gv_context *context, gv_lazy_column *column, gv_row_range edges,
                             gv_row_range allowed, const int64_t **nodes) {
    uint32_t count = (uint32_t)(edges.end - edges.start);
    gv_vector values;
    GV_TRY(gv_lazy_column_fetch(column, context, &self->arena, edges.start, count, &values));
    uint32_t bad = first_outside(&values, count, allowed);
    *nodes = values.integers;
    return bad == count ? GV_OK
                        : gv_lazy_column_invalid(column, context, edges.start + bad,
                                                 column == self->aligned ? "is not a node of this part"
                                                                         : "is not the number of a node");
}

static gv_status disagrees(const reading *self, gv_context *context, uint64_t edge) {
    return gv_lazy_column_invalid(self->aligned, context, edge, "does not agree with the offsets");
}

/* Puts above each neighbour the node whose edge it is by the offsets. */
static void add_owners(const reading *self, const gv_edge_run *run) {
    int64_t first = (int64_t)(run->first - self->part_edges.start);
    uint32_t done = 0;
    for (uint64_t node = 0; done < run->count; node++) {
        int64_t end = GV_MIN(self->offsets[node + 1] - first, (int64_t)run->count);
        for (; (int64_t)done < end; done++) {
            run->pairs[done] |= gv_pair((uint32_t)(self->nodes.start + node), 0);
        }
    }
}

/* `edges` may be empty, and still have its two sides checked. */
static gv_status confirm_owners(reading *self, gv_context *context, gv_row_range edges,
                                const uint64_t *pairs) {
    uint64_t base = self->part_edges.start;
    bool before = edges.start > base && edges.start == base + (uint64_t)self->offsets[0];
    bool after = edges.end < self->part_edges.end &&
                 edges.end == base + (uint64_t)self->offsets[self->nodes.end - self->nodes.start];
    const int64_t *owners;
    GV_TRY(fetch_nodes(self, context, self->aligned, (gv_row_range){edges.start - before, edges.end + after},
                       self->part_nodes, &owners));
    if (before && (uint64_t)*owners++ >= self->nodes.start) {
        return disagrees(self, context, edges.start - 1);
    }
    for (uint64_t i = 0; i < edges.end - edges.start; i++) {
        if (owners[i] != gv_pair_high(pairs[i])) {
            return disagrees(self, context, edges.start + i);
        }
    }
    return after && (uint64_t)owners[edges.end - edges.start] < self->nodes.end
               ? disagrees(self, context, edges.end)
               : GV_OK;
}

static gv_status read_run(reading *self, gv_context *context, gv_row_range edges) {
    gv_arena_reset(&self->arena);
    uint32_t count = (uint32_t)(edges.end - edges.start);
    gv_edge_run run = {self->ordering, self->piece,
                       edges.start,    gv_arena_array(&self->arena, uint64_t, count),
                       count,          &self->arena};
    GV_NEED(run.pairs);
    gv_arena_mark mark = gv_arena_position(&self->arena);
    const int64_t *nodes;
    GV_TRY(fetch_nodes(self, context, self->neighbours, edges,
                       (gv_row_range){0, self->ordering->neighbour_limit}, &nodes));
    memcpy(run.pairs, nodes, count * sizeof *nodes);
    gv_arena_rewind(&self->arena, mark);
    if (self->offsets) {
        add_owners(self, &run);
        GV_TRY(self->aligned ? confirm_owners(self, context, edges, run.pairs) : GV_OK);
    } else {
        GV_TRY(fetch_nodes(self, context, self->aligned, edges, self->part_nodes, &nodes));
        for (uint32_t i = 0; i < count; i++) {
            run.pairs[i] |= gv_pair((uint32_t)nodes[i], 0);
        }
    }
    gv_arena_rewind(&self->arena, mark);
    return count > 0 ? self->take(context, self->state, &run) : GV_OK;
}

static gv_status read_edges(reading *self, gv_context *context, gv_row_range edges) {
    uint32_t stride = gv_stride_for(context, 1 + self->ordering->properties.count);
    do {
        uint64_t end = GV_MIN(edges.end, (edges.start / stride + 1) * stride);
        GV_TRY(read_run(self, context, (gv_row_range){edges.start, end}));
        edges.start = end;
    } while (edges.start < edges.end);
    return GV_OK;
}

static gv_status load_offsets(reading *self, gv_context *context, uint64_t part) {
    gv_lazy_column *column = self->ordering->offsets.items;
    uint64_t first = self->nodes.start + part;
    uint32_t count = (uint32_t)(self->nodes.end - self->nodes.start);
    uint64_t edges = self->part_edges.end - self->part_edges.start;
    gv_vector values;
    gv_arena_reset(&self->offsets_arena);
    GV_TRY(gv_lazy_column_read(column, context, &self->offsets_arena, first, count + 1, &values));
    const int64_t *offsets = self->offsets = values.integers;
    uint32_t bad = first_outside(&values, count + 1, (gv_row_range){0, edges + 1});
    if (bad <= count) {
        return gv_lazy_column_invalid(column, context, first + bad, "is not a position among the edges");
    }
    for (uint32_t i = 0; i < count; i++) {
        if (offsets[i + 1] < offsets[i]) {
            return gv_lazy_column_invalid(column, context, first + i + 1, "is below the one before it");
        }
    }
    if (self->nodes.start == self->part_nodes.start && offsets[0] != 0) {
        return gv_lazy_column_invalid(column, context, first, "does not start at 0");
    }
    if (self->nodes.end == self->part_nodes.end && (uint64_t)offsets[count] != edges) {
        return gv_lazy_column_invalid(column, context, first + count, "does not end at the number of edges");
    }
    return GV_OK;
}

/* Reads the edges of some of `nodes`, and moves its start past them. */
static gv_status read_next(reading *self, gv_context *context, gv_row_range *nodes) {
    const gv_ordering *description = self->ordering->description;
    uint64_t part = nodes->start / description->part_size;
    uint64_t first = part * description->part_size;
    self->part_nodes = (gv_row_range){first, GV_MIN(first + description->part_size, description->node_count)};
    self->part_edges =
        (gv_row_range){description->part_starts.items[part], description->part_starts.items[part + 1]};
    if (!description->ordered) {
        nodes->start = self->part_nodes.end;
        return read_edges(self, context, self->part_edges);
    }
    uint64_t end = GV_MIN(GV_MIN(nodes->end, self->part_nodes.end), nodes->start + gv_stride_for(context, 1));
    self->nodes = (gv_row_range){nodes->start, end};
    nodes->start = end;
    GV_TRY(load_offsets(self, context, part));
    return read_edges(
        self, context,
        (gv_row_range){self->part_edges.start + (uint64_t)self->offsets[0],
                       self->part_edges.start + (uint64_t)self->offsets[end - self->nodes.start]});
}

static gv_status read_nodes(reading *self, gv_context *context, gv_row_range nodes) {
    gv_lazy_columns *ends = &self->ordering->ends;
    gv_direction direction = self->ordering->description->direction;
    self->aligned = ends->count > 1 ? &ends->items[direction] : NULL;
    self->neighbours = ends->count > 1 ? &ends->items[!direction] : ends->items;
    self->offsets_arena = self->arena = gv_arena_make(context->memory);
    nodes.end = GV_MIN(nodes.end, self->ordering->description->node_count);
    gv_status status = GV_OK;
    while (status == GV_OK && nodes.start < nodes.end) {
        status = read_next(self, context, &nodes);
    }
    gv_arena_free(&self->offsets_arena);
    gv_arena_free(&self->arena);
    return status;
}

gv_status gv_ordering_read(gv_open_ordering *ordering, gv_context *context, gv_row_range nodes,
                           gv_edge_taker take, void *state) {
    return read_nodes(&(reading){ordering, 0, take, state}, context, nodes);
}

typedef struct sharing {
    reading model;
    uint64_t nodes; /* In a piece. */
} sharing;

static gv_status read_piece(gv_context *context, void *state, size_t piece) {
    const sharing *work = state;
    reading self = work->model;
    self.piece = piece;
    return read_nodes(&self, context, (gv_row_range){piece * work->nodes, (piece + 1) * work->nodes});
}

/* A piece has a few strides of edges, on average, and whole parts where those cannot be divided. */
gv_status gv_ordering_read_all(gv_open_ordering *ordering, gv_context *context, gv_edge_taker take,
                               void *state) {
    const gv_ordering *description = ordering->description;
    uint64_t edges = description->part_starts.items[description->part_starts.count - 1];
    uint64_t pieces = edges / (2 * (uint64_t)gv_stride_for(context, 1)) + 1;
    uint64_t unit = description->ordered ? 1 : description->part_size;
    sharing work = {{ordering, 0, take, state},
                    gv_divide_up(description->node_count / pieces + 1, unit) * unit};
    return gv_parallel_for(context, gv_divide_up(description->node_count, work.nodes), read_piece, &work);
}
