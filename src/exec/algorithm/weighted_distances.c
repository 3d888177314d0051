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

/* A shorter way to a vertex. Threads only gather these, and one applies them. */
typedef struct offer {
    double distance;
    uint32_t vertex;
} offer;

typedef GV_ARRAY(offer) offers;

typedef struct stepping {
    gv_subgraph *subgraph;
    gv_heading heading;
    double *distances; /* NaN until reached. */
    uint8_t *pending;  /* Has come nearer since its edges were relaxed. */
    double width;      /* Of a band; a power of two, or 0. */
    uint64_t band;     /* The current one. */
    /* Each entry is in the bucket of the highest bit in which it differs from the current band. */
    entries buckets[BUCKETS];
    gv_queue frontier;
    const uint32_t *wave; /* The part of it that is being relaxed. */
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
        if (bucket->count == 0) {
            continue;
        }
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

GV_INLINE void add_offers(offers *made, const gv_arcs arcs, double distance, const double *distances) {
    offer *next = made->items + made->count;
    GV_EACH_ARC (i, &arcs) {
        uint32_t neighbour = gv_arc_vertex(&arcs, i);
        double through = distance + gv_arc_weight(&arcs, i);
        next->distance = through;
        next->vertex = neighbour;
        next += !(through >= distances[neighbour]);
    }
    made->count = (uint32_t)(next - made->items);
}

static gv_status relax(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const stepping *state = opaque;
    if (!reader->scratch) {
        GV_NEED(reader->scratch = gv_arena_new(&reader->arena, offers));
    }
    offers *made = reader->scratch;
    for (uint32_t index = first; index < end; index++) {
        gv_reader_look_ahead(reader, state->wave, index, end, state->heading);
        double distance = state->distances[state->wave[index]];
        if (distance == INFINITY) {
            return gv_weights_overflow(reader->context);
        }
        gv_fan fan = gv_reader_fan(reader, state->wave[index], state->heading);
        GV_EACH (arcs, fan) {
            if (arcs->count > 0) {
                GV_NEED(gv_reserve(&reader->arena, made, arcs->count));
                add_offers(made, *arcs, distance, state->distances);
            }
        }
    }
    return GV_OK;
}

static gv_status take_offers(stepping *state, offers *made) {
    GV_EACH (each, *made) {
        if (!(each->distance >= state->distances[each->vertex])) {
            state->distances[each->vertex] = each->distance;
            state->pending[each->vertex] = true;
            GV_TRY(enqueue(state, (entry){band_of(state, each->distance), each->vertex}));
        }
    }
    made->count = 0;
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
    /* Going in waves keeps the offers few, and the later ones fresh. */
    uint32_t wave_size = GV_QUEUE_GRAIN * GV_MIN(subgraph->concurrency, subgraph->reader_count);
    for (uint64_t done = 0; done < state->frontier.count; done += wave_size) {
        state->wave = state->frontier.vertices + done;
        uint32_t count = (uint32_t)GV_MIN(wave_size, state->frontier.count - done);
        GV_TRY(gv_subgraph_share(subgraph, count, GV_QUEUE_GRAIN / 2, relax, state));
        for (unsigned i = 0; i < subgraph->reader_count; i++) {
            offers *made = subgraph->readers[i].scratch;
            GV_TRY(made ? take_offers(state, made) : GV_OK);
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
            count += samples[count] > 0 && samples[count] < INFINITY;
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
        state.distances[vertex] = NAN;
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
