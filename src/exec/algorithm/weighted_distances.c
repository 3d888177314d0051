/* Least total weights by delta-stepping: the vertices whose distances lie in the nearest band have their
 * edges relaxed together. Bands wait in a radix heap, so weights may have any range. If bands prove so wide
 * that vertices are relaxed over and over, they shrink to single distances, which is Dijkstra's algorithm. */
#include <math.h>
#include <stdlib.h>

#include "exec/algorithm/algorithm.h"
#include "value/number.h"

enum {
    BUCKETS = 65,
    WEIGHT_SAMPLES = 1024,
    REPEATS_ALLOWED = 3,
};

typedef struct entry {
    uint64_t band; /* The bits of its least distance, which are in the same order. */
    uint32_t vertex;
} entry;

typedef GV_ARRAY(entry) entries;

typedef struct stepping {
    gv_subgraph *subgraph;
    gv_heading heading;
    double *distances;
    uint8_t *pending; /* Has come nearer since its edges were relaxed. */
    double width;     /* Of a band; a power of two, or 0. */
    uint64_t band;    /* The current one. */
    /* Each entry is in the bucket of the highest bit in which it differs from the current band. */
    entries buckets[BUCKETS];
    gv_queue frontier;
} stepping;

static uint64_t band_of(const stepping *state, double distance) {
    double steps = state->width > 0 ? distance / state->width : INFINITY;
    double least = steps < (double)INT64_MAX ? (double)(int64_t)steps * state->width : distance;
    uint64_t band;
    memcpy(&band, &least, sizeof band);
    return band;
}

static gv_status enqueue(stepping *state, entry added) {
    uint64_t difference = added.band ^ state->band;
    entries *bucket = &state->buckets[difference ? BUCKETS - 1 - __builtin_clzll(difference) : 0];
    return gv_push(state->subgraph->arena, bucket, added);
}

/* Moves on to the nearest band that has entries, if there is one. */
static gv_status advance(stepping *state) {
    for (uint32_t index = 1; index < BUCKETS && state->buckets[0].count == 0; index++) {
        entries *bucket = &state->buckets[index];
        uint32_t kept = 0;
        uint64_t nearest = UINT64_MAX;
        GV_EACH (waiting, *bucket) {
            bool is_pending = state->pending[waiting->vertex];
            nearest = GV_MIN(nearest, is_pending ? waiting->band : UINT64_MAX);
            bucket->items[kept] = *waiting;
            kept += is_pending;
        }
        bucket->count = 0;
        state->band = kept > 0 ? nearest : state->band;
        for (uint32_t i = 0; i < kept; i++) {
            GV_TRY(enqueue(state, bucket->items[i]));
        }
    }
    return GV_OK;
}

static bool lower(double *distance, double to) {
    for (double known = gv_shared_read(distance); to < known;) {
        if (gv_shared_replace(distance, &known, to)) {
            return true;
        }
    }
    return false;
}

static gv_status relax(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const stepping *state = opaque;
    double *distances = state->distances;
    if (!reader->scratch) {
        GV_NEED(reader->scratch = gv_arena_new(&reader->arena, entries));
    }
    entries *lowered = reader->scratch;
    for (uint32_t index = first; index < end; index++) {
        gv_reader_look_ahead(reader, state->frontier.vertices, index, end, state->heading);
        uint32_t vertex = state->frontier.vertices[index];
        double distance = gv_shared_read(&distances[vertex]);
        gv_fan fan = gv_reader_fan(reader, vertex, state->heading);
        GV_EACH (side, fan) {
            const gv_arcs arcs = *side;
            GV_EACH_ARC (i, &arcs) {
                uint32_t neighbour = gv_arc_vertex(&arcs, i);
                double through = distance + gv_arc_weight(&arcs, i);
                if (lower(&distances[neighbour], through)) {
                    GV_TRY(gv_push(&reader->arena, lowered, (entry){band_of(state, through), neighbour}));
                } else if (GV_UNLIKELY(through == INFINITY)) {
                    return gv_weights_overflow(reader->context);
                }
            }
        }
    }
    return GV_OK;
}

static gv_status step(stepping *state) {
    gv_subgraph *subgraph = state->subgraph;
    state->frontier.count = 0;
    GV_EACH (due, state->buckets[0]) {
        state->frontier.vertices[state->frontier.count] = due->vertex;
        state->frontier.count += state->pending[due->vertex];
        state->pending[due->vertex] = false;
    }
    state->buckets[0].count = 0;
    GV_TRY(gv_subgraph_share(subgraph, state->frontier.count, GV_QUEUE_GRAIN, relax, state));
    for (unsigned i = 0; i < subgraph->reader_count; i++) {
        entries *lowered = subgraph->readers[i].scratch;
        if (lowered) {
            GV_EACH (nearer, *lowered) {
                state->pending[nearer->vertex] = true;
                GV_TRY(enqueue(state, *nearer));
            }
            lowered->count = 0;
        }
    }
    return advance(state);
}

static int compare_weights(const void *a, const void *b) {
    return GV_ORDER(*(const double *)a, *(const double *)b);
}

/* A width below which a vertex has about one edge. */
static double choose_width(const gv_subgraph *subgraph) {
    double samples[WEIGHT_SAMPLES];
    uint32_t count = 0;
    uint64_t stride = subgraph->edge_limit / WEIGHT_SAMPLES + 1;
    GV_EACH (side, subgraph->sides) {
        bool is_sampled = side->weights && side->direction == GV_FORWARD;
        uint64_t size =
            is_sampled ? side->offsets[gv_subgraph_block(subgraph, side->near_base)->table->row_limit] : 0;
        for (uint64_t i = 0; i < size && count < WEIGHT_SAMPLES; i += stride) {
            samples[count] = side->weights[i];
            count += samples[count] > 0;
        }
    }
    if (count == 0) {
        return 0;
    }
    qsort(samples, count, sizeof *samples, compare_weights);
    uint64_t degree = subgraph->edge_limit / subgraph->vertex_count;
    return ldexp(1, ilogb(samples[count / (degree + 2)]));
}

gv_status gv_weighted_distances(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                                gv_algorithm_result *result) {
    gv_arena *arena = subgraph->arena;
    stepping state = {subgraph,
                      settings->heading,
                      gv_arena_array(arena, double, subgraph->limit),
                      gv_arena_zeros(arena, uint8_t, subgraph->limit),
                      choose_width(subgraph),
                      .frontier = {gv_arena_array(arena, uint32_t, (size_t)subgraph->vertex_count + 1)}};
    uint64_t *reached = gv_arena_zeros(arena, uint64_t, gv_subgraph_words(subgraph));
    GV_NEED(state.distances && state.pending && state.frontier.vertices && reached);
    for (uint32_t vertex = 0; vertex < subgraph->limit; vertex++) {
        state.distances[vertex] = INFINITY;
    }
    for (uint32_t i = 0; i < settings->sources.count; i++) {
        uint32_t source = settings->sources.vertices[i];
        state.distances[source] = 0;
        state.pending[source] = true;
        GV_TRY(enqueue(&state, (entry){0, source}));
    }
    for (uint64_t relaxed = 0; state.buckets[0].count > 0; relaxed += state.frontier.count) {
        if (relaxed > (uint64_t)subgraph->vertex_count * REPEATS_ALLOWED) {
            state.width = 0;
        }
        GV_TRY(step(&state));
        for (uint32_t i = 0; i < state.frontier.count; i++) {
            gv_bit_set(reached, state.frontier.vertices[i]);
        }
    }
    result->yielded = reached;
    result->columns[0].reals = state.distances;
    return GV_OK;
}
