/* Core numbers by peeling: at each level, the vertices with no more neighbours than the level are removed
 * together, until none is left so. A degree never falls below the level, so it ends as the core number. A
 * vertex is looked at once for each level that it survives, which is no more often than it has edges.
 * A small wave lowers its neighbours' degrees in place. For a large one each thread keeps its own count of
 * the losses, so that none waits for another's cache, and those are subtracted in one pass. */
#include "exec/algorithm/algorithm.h"

enum {
    LARGE_SHARE = 2 /* A wave is large if it has an edge for this fraction of the vertices. */
};

typedef struct peeling {
    bool is_directed;
    uint32_t *degrees;
    uint32_t *first_degrees;
    uint64_t *repeating; /* Vertices with edges that do not count. */
    uint32_t level;
    gv_queue peeled;
    const uint32_t *wave; /* Those of them whose neighbours are being told. */
} peeling;

/* One arc for each edge that counts. With direction, a neighbour that is joined both ways has two. */
static gv_fan sift_edges(const peeling *state, gv_reader *reader, uint32_t vertex, gv_arcs arcs[2]) {
    gv_contacts contacts = gv_reader_contacts(reader, vertex);
    arcs[0] = (gv_arcs){contacts.vertices, contacts.count};
    arcs[1] = (gv_arcs){contacts.vertices, contacts.mutual};
    return (gv_fan){arcs, state->is_directed ? 2 : 1};
}

GV_INLINE gv_fan counted_edges(const peeling *state, gv_reader *reader, uint32_t vertex, gv_arcs arcs[2]) {
    return gv_bit_test(state->repeating, vertex) ? sift_edges(state, reader, vertex, arcs)
                                                 : gv_reader_fan(reader, vertex, GV_EITHER_WAY);
}

static gv_status count_neighbours(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const peeling *state = opaque;
    bool all_count = state->is_directed && !reader->subgraph->may_have_surplus;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        gv_arcs arcs[2];
        uint64_t edges = gv_fan_size(gv_reader_fan(reader, vertex, GV_EITHER_WAY));
        uint64_t degree = all_count ? edges : gv_fan_size(sift_edges(state, reader, vertex, arcs));
        state->degrees[vertex] = state->first_degrees[vertex] = (uint32_t)degree;

        if (degree != edges) {
            gv_bit_set(state->repeating, vertex);
        }
    }

    return GV_OK;
}

/* Says whether this took the degree down to the level. */
GV_INLINE bool lose_neighbour(uint32_t *degree, uint32_t level, bool is_alone) {
    uint32_t known = gv_shared_read(degree);
    if (is_alone) {
        *degree = known - (known > level);
        return known == level + 1;
    }
    while (known > level) {
        if (gv_shared_replace(degree, &known, known - 1)) {
            return known == level + 1;
        }
    }
    return false;
}

GV_INLINE void tell(const peeling *state, const gv_arcs arcs, bool is_alone, gv_queue_tail *tail) {
    uint32_t *degrees = state->degrees;
    uint32_t level = state->level;
    for (uint32_t i = 0; i < arcs.count; i++) {
        if (lose_neighbour(&degrees[gv_arc_vertex(&arcs, i)], level, is_alone)) {
            gv_queue_tail_add(tail, gv_arc_vertex(&arcs, i));
        }
    }
}

static gv_status peel(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    peeling *state = opaque;
    gv_queue_tail tail;
    gv_queue_tail_start(&tail, &state->peeled);
    for (uint32_t index = first; index < end; index++) {
        gv_reader_look_ahead(reader, state->wave, index, end, GV_EITHER_WAY);
        gv_arcs sifted[2];
        gv_fan fan = counted_edges(state, reader, state->wave[index], sifted);
        GV_EACH (arcs, fan) {
            if (reader->is_alone) {
                tell(state, *arcs, true, &tail);
            } else {
                tell(state, *arcs, false, &tail);
            }
        }
    }
    gv_queue_tail_flush(&tail);
    return GV_OK;
}

static gv_status count_losses(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const peeling *state = opaque;
    if (!reader->scratch) {
        GV_NEED(reader->scratch = gv_arena_zeros(&reader->arena, uint32_t, reader->subgraph->limit));
    }
    uint32_t *losses = reader->scratch;
    for (uint32_t index = first; index < end; index++) {
        gv_reader_look_ahead(reader, state->wave, index, end, GV_EITHER_WAY);
        gv_arcs sifted[2];
        gv_fan fan = counted_edges(state, reader, state->wave[index], sifted);
        GV_EACH (side, fan) {
            const gv_arcs arcs = *side;
            for (uint32_t i = 0; i < arcs.count; i++) {
                losses[gv_arc_vertex(&arcs, i)]++;
            }
        }
    }
    return GV_OK;
}

/* Clears the losses, and flags in `fell` the degrees that they take down to the level. */
static void subtract(uint32_t *restrict degrees, uint32_t *restrict losses, uint32_t count, uint32_t level,
                     uint8_t *restrict fell) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t spare = GV_MAX(degrees[i], level) - level;
        fell[i] |= (spare > 0) & (losses[i] >= spare);
        degrees[i] -= GV_MIN(losses[i], spare);
        losses[i] = 0;
    }
}

static gv_status subtract_losses(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    peeling *state = opaque;
    uint32_t *degrees = state->degrees + first;
    uint32_t level = state->level;
    uint8_t fell[GV_SWEEP_GRAIN] = {0};
    for (unsigned thread = 0; thread < reader->subgraph->reader_count; thread++) {
        uint32_t *losses = reader->subgraph->readers[thread].scratch;
        if (losses) {
            subtract(degrees, losses + first, end - first, level, fell);
        }
    }
    gv_queue_tail tail;
    gv_queue_tail_start(&tail, &state->peeled);
    for (const uint8_t *next = fell; (next = memchr(next, true, (size_t)(fell + sizeof fell - next)));
         next++) {
        gv_queue_tail_add(&tail, first + (uint32_t)(next - fell));
    }
    gv_queue_tail_flush(&tail);
    return GV_OK;
}

/* Removes the last `size` vertices that were peeled, and peels those whom that brings down to the level. */
static gv_status remove_wave(gv_subgraph *subgraph, peeling *state, uint32_t size) {
    state->wave = state->peeled.vertices + state->peeled.count - size;
    uint64_t edges = 0;
    for (uint32_t i = 0; i < size && edges < subgraph->limit / LARGE_SHARE; i++) {
        edges += state->first_degrees[state->wave[i]];
    }
    if (edges < subgraph->limit / LARGE_SHARE) {
        return gv_subgraph_share(subgraph, size, GV_QUEUE_GRAIN, peel, state);
    }
    GV_TRY(gv_subgraph_share(subgraph, size, GV_QUEUE_GRAIN, count_losses, state));
    return gv_subgraph_sweep(subgraph, subtract_losses, state);
}

/* Starts the level's first wave, and keeps in `above` only those above the level. */
static void start_level(peeling *state, gv_queue *above) {
    uint32_t kept = 0;
    uint32_t peeled = state->peeled.count;
    for (uint32_t i = 0; i < above->count; i++) {
        uint32_t vertex = above->vertices[i];
        uint32_t degree = state->degrees[vertex];
        above->vertices[kept] = state->peeled.vertices[peeled] = vertex;
        kept += degree > state->level;
        peeled += degree == state->level;
    }
    above->count = kept;
    state->peeled.count = peeled;
}

gv_status gv_cores(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                   gv_algorithm_result *result) {
    gv_arena *arena = subgraph->arena;
    peeling state = {settings->heading != GV_EITHER_WAY,
                     .degrees = gv_arena_zeros(arena, uint32_t, subgraph->limit),
                     .first_degrees = gv_arena_array(arena, uint32_t, subgraph->limit),
                     .repeating = gv_arena_zeros(arena, uint64_t, gv_subgraph_words(subgraph)),

                     .peeled = {gv_arena_array(arena, uint32_t, (size_t)subgraph->vertex_count + 1)}};
    gv_queue above = {gv_arena_array(arena, uint32_t, subgraph->vertex_count)};
    uint64_t *yielded = gv_subgraph_copy_present(subgraph);
    GV_NEED(state.degrees && state.first_degrees && state.repeating && state.peeled.vertices &&
            above.vertices && yielded);
    GV_TRY(gv_subgraph_sweep(subgraph, count_neighbours, &state));
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        above.vertices[above.count++] = vertex;
    }
    for (uint32_t done = 0; done < subgraph->vertex_count; state.level++) {
        start_level(&state, &above);
        /* The last vertices have nobody to tell. */
        while (done < state.peeled.count && state.peeled.count < subgraph->vertex_count) {
            uint32_t size = state.peeled.count - done;
            GV_TRY(remove_wave(subgraph, &state, size));
            done += size;
        }
        done = state.peeled.count;
        GV_TRY(gv_check_interrupt(subgraph->context));
    }
    for (uint32_t i = 0;
         i < state.peeled.count && state.degrees[state.peeled.vertices[i]] < settings->least_core; i++) {
        gv_bit_clear(yielded, state.peeled.vertices[i]);
    }
    result->yielded = yielded;
    result->columns[0].numbers = state.degrees;
    return GV_OK;
}
