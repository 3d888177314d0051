/* One thread's access to a subgraph's edges, and loops that share work among threads. A read that fails gives
 * no edges and leaves its status in the reader, to be reported at the next pause: inner loops test nothing.
 */
#pragma once

#include "base/pool.h"
#include "exec/algorithm/subgraph.h"

/* A vertex's edges on one side. Each leads to the vertex `base + rows[i]`. */
typedef struct gv_arcs {
    const uint32_t *rows;
    uint32_t count;
    uint32_t base;
    const uint64_t *present; /* By row. Unless this is NULL, edges to other rows do not count. */
    const double *weights;   /* NULL if all weigh 1. */
} gv_arcs;

/* Valid until the reader next reads or pauses. */
typedef struct gv_fan {
    const gv_arcs *items;
    uint32_t count;
} gv_fan;

typedef struct gv_reader {
    const gv_subgraph *subgraph;
    gv_context *context;
    gv_status status;
    bool is_alone;             /* No other thread has a part in the current loop. */
    gv_adjacency *adjacencies; /* By side. */
    gv_arcs *arcs;
    gv_arena arena; /* This thread's, until the subgraph is closed. */
    void *scratch;  /* For the algorithm; NULL at first. */
    /* For gv_reader_contacts. */
    uint8_t *met;
    uint32_t *contacts;
    char apart[GV_PADDING]; /* Keeps threads off one another's cache lines. */
} gv_reader;

/* Loops over the indexes of the edges that count. `arcs` is a pointer. */
#define GV_EACH_ARC(index, arcs)                                                                             \
    for (uint32_t index = 0, index##_end = (arcs)->count; (index) < index##_end; (index)++)                  \
        if (gv_arc_counts(arcs, index))

static inline bool gv_arc_counts(const gv_arcs *arcs, uint32_t index) {
    return GV_LIKELY(!arcs->present) || gv_bit_test(arcs->present, arcs->rows[index]);
}

static inline uint32_t gv_arc_vertex(const gv_arcs *arcs, uint32_t index) {
    return arcs->base + arcs->rows[index];
}

static inline double gv_arc_weight(const gv_arcs *arcs, uint32_t index) {
    return arcs->weights ? arcs->weights[index] : 1;
}

GV_INLINE gv_edges gv_reader_edges(gv_reader *reader, uint32_t side, uint32_t row) {
    gv_edges edges = {0};
    gv_status status = gv_adjacency_edges(&reader->adjacencies[side], reader->context, row, &edges);
    if (GV_UNLIKELY(status != GV_OK)) {
        reader->status = status;
    }
    return edges;
}

GV_INLINE gv_fan gv_reader_fan(gv_reader *reader, uint32_t vertex, gv_heading heading) {
    const gv_block *block = gv_subgraph_block(reader->subgraph, vertex);
    uint32_t row = vertex - block->base;
    uint32_t first = block->first_side[heading];
    uint32_t end = GV_LIKELY(reader->status == GV_OK) ? block->end_side[heading] : first;
    for (uint32_t index = first; index < end; index++) {
        const gv_side *side = &reader->subgraph->sides.items[index];
        gv_edges edges = gv_reader_edges(reader, index, row);
        gv_arcs *arcs = &reader->arcs[index];
        arcs->rows = edges.neighbours;
        arcs->count = edges.count;
        if (side->weights) {
            arcs->weights = side->weights + side->offsets[row];
        }
    }
    return (gv_fan){reader->arcs + first, end - first};
}

/* Counts the edges to absent vertices too. */
static inline uint64_t gv_fan_size(gv_fan fan) {
    uint64_t size = 0;
    GV_EACH (arcs, fan) {
        size += arcs->count;
    }
    return size;
}

/* The total weight of the edges. */
double gv_fan_weight(gv_fan fan);

/* For a loop that is at `index` of vertices in no useful order: starts to fetch the edges of later ones. */
void gv_reader_look_ahead(gv_reader *reader, const uint32_t *vertices, uint32_t index, uint32_t end,
                          gv_heading heading);

/* The other vertices to which one has an edge either way, once each. Valid until the next is asked for. */
typedef struct gv_contacts {
    uint32_t *vertices;
    uint32_t count;
    uint32_t mutual; /* This many at the start have edges both ways. */
} gv_contacts;

gv_contacts gv_reader_contacts(gv_reader *reader, uint32_t vertex);

/* Reports a failed read or an interrupt, and lets the cache drop the edges that have been read. */
gv_status gv_reader_pause(gv_reader *reader);

/* The calling thread's. */
gv_status gv_subgraph_reader(gv_subgraph *subgraph, gv_reader **reader);

typedef gv_status (*gv_range_task)(gv_reader *reader, void *state, uint32_t first, uint32_t end);

/* Runs the task on each range of `grain` numbers below `count`, in parallel, pausing after each. */
gv_status gv_subgraph_share(gv_subgraph *subgraph, uint32_t count, uint32_t grain, gv_range_task task,
                            void *state);

enum {
    GV_SWEEP_GRAIN = 1024,
    GV_QUEUE_GRAIN = 512, /* For lists of vertices. */
};

/* The same for all vertex numbers. */
static inline gv_status gv_subgraph_sweep(gv_subgraph *subgraph, gv_range_task task, void *state) {
    return gv_subgraph_share(subgraph, subgraph->limit, GV_SWEEP_GRAIN, task, state);
}

/* For plain arrays that threads share. Only the end of a shared loop orders one access after another. */
#define gv_shared_read(place)                                                                                \
    __extension__({                                                                                          \
        __typeof__(*(place)) gv_read;                                                                        \
        __atomic_load(place, &gv_read, __ATOMIC_RELAXED);                                                    \
        gv_read;                                                                                             \
    })
#define gv_shared_write(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define gv_shared_add(place, amount) __atomic_fetch_add(place, amount, __ATOMIC_RELAXED)
/* Says whether `*place` was `*expected`. If not, `*expected` becomes what it is. */
#define gv_shared_replace(place, expected, value)                                                            \
    __atomic_compare_exchange(place, expected, &(__typeof__(*(place))){value}, false, __ATOMIC_RELAXED,      \
                              __ATOMIC_RELAXED)

/* A list to which many threads add, with room for all that they will. Each gathers some vertices first. */
typedef struct gv_queue {
    uint32_t *vertices;
    uint32_t count;
} gv_queue;

typedef struct gv_queue_tail {
    gv_queue *queue;
    uint32_t count;
    uint32_t vertices[GV_QUEUE_GRAIN];
} gv_queue_tail;

static inline void gv_queue_tail_start(gv_queue_tail *tail, gv_queue *queue) {
    tail->queue = queue;
    tail->count = 0;
}

static inline void gv_queue_tail_flush(gv_queue_tail *tail) {
    uint32_t place = gv_shared_add(&tail->queue->count, tail->count);
    memcpy(tail->queue->vertices + place, tail->vertices, tail->count * sizeof(uint32_t));
    tail->count = 0;
}

static inline void gv_queue_tail_add(gv_queue_tail *tail, uint32_t vertex) {
    tail->vertices[tail->count++] = vertex;
    if (tail->count == GV_QUEUE_GRAIN) {
        gv_queue_tail_flush(tail);
    }
}
