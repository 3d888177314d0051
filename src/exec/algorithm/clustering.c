/* Triangles and local clustering coefficients. Vertices are ranked by falling degree, and each lists its
 * distinct neighbours of higher rank. Those lists are short even for hubs, so m edges take O(m^1.5) steps,
 * and every triangle is found once, from its lowest corner. */
#include "exec/algorithm/algorithm.h"

enum {
    DEGREE_CLASSES = 1 << 16, /* Degrees from here up rank alike. */
    COUNTING_GRAIN = 128,
    LISTS_AHEAD = 2,
};

typedef struct seniors {
    const uint32_t *ranks;
    uint32_t count;
    uint32_t degree; /* All its distinct neighbours. */
} seniors;

typedef struct census {
    uint32_t *ranks;     /* By vertex. Before they are ranked, their degree classes. */
    seniors *seniors;    /* By rank. */
    uint64_t *triangles; /* By rank. */
} census;

static gv_status classify(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const census *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        uint64_t degree = gv_fan_size(gv_reader_fan(reader, vertex, GV_EITHER_WAY));
        state->ranks[vertex] = (uint32_t)GV_MIN(degree, DEGREE_CLASSES - 1);
    }
    return GV_OK;
}

static gv_status rank_vertices(gv_subgraph *subgraph, census *state) {
    GV_TRY(gv_subgraph_sweep(subgraph, classify, state));
    uint32_t classes = 0;
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        classes = GV_MAX(classes, state->ranks[vertex] + 1);
    }
    uint32_t *next = gv_arena_zeros(subgraph->arena, uint32_t, classes);
    GV_NEED(next);
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        next[state->ranks[vertex]]++;
    }
    for (uint32_t class = classes, above = 0; class -- > 0;) {
        uint32_t size = next[class];
        next[class] = above;
        above += size;
    }
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        state->ranks[vertex] = next[state->ranks[vertex]]++;
    }
    return GV_OK;
}

static gv_status list_seniors(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const census *state = opaque;
    const uint32_t *ranks = state->ranks;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        uint32_t degree = gv_reader_distinct(reader, vertex);
        GV_TRY(reader->status);
        uint32_t *neighbours = reader->distinct;
        uint32_t own = ranks[vertex];
        uint32_t count = 0;
        for (uint32_t i = 0; i < degree; i++) {
            uint32_t rank = ranks[neighbours[i]];
            neighbours[count] = rank;
            count += rank < own;
        }
        const uint32_t *kept = gv_arena_copy(&reader->arena, neighbours, count * sizeof(uint32_t));
        GV_NEED(kept);
        state->seniors[own] = (seniors){kept, count, degree};
    }
    return GV_OK;
}

/* `tallies` is 0 but for the lowest corner's seniors, where it is one more than their triangles so far. */
static uint32_t close_triangles(seniors middle, uint32_t *tallies) {
    uint32_t closed = 0;
    for (uint32_t i = 0; i < middle.count; i++) {
        uint32_t *tally = &tallies[middle.ranks[i]];
        uint32_t closes = *tally != 0;
        *tally += closes;
        closed += closes;
    }
    return closed;
}

static void count_from(const census *state, uint32_t lowest, uint32_t *tallies) {
    const seniors own = state->seniors[lowest];
    for (uint32_t i = 0; i < own.count; i++) {
        tallies[own.ranks[i]] = 1;
        __builtin_prefetch(state->seniors[own.ranks[i]].ranks);
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < own.count; i++) {
        uint32_t closed = close_triangles(state->seniors[own.ranks[i]], tallies);
        tallies[own.ranks[i]] += closed;
        total += closed;
    }
    for (uint32_t i = 0; i < own.count; i++) {
        if (tallies[own.ranks[i]] > 1) {
            gv_shared_add(&state->triangles[own.ranks[i]], tallies[own.ranks[i]] - 1);
        }
        tallies[own.ranks[i]] = 0;
    }
    gv_shared_add(&state->triangles[lowest], total);
}

static gv_status count_triangles(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const census *state = opaque;
    if (!reader->scratch) {
        GV_NEED(reader->scratch = gv_arena_zeros(&reader->arena, uint32_t, reader->subgraph->vertex_count));
    }
    for (uint32_t rank = first; rank < end; rank++) {
        if (end - rank > LISTS_AHEAD) {
            __builtin_prefetch(state->seniors[rank + LISTS_AHEAD].ranks);
        }
        if (state->seniors[rank].count > 1) {
            count_from(state, rank, reader->scratch);
        }
    }
    return GV_OK;
}

gv_status gv_clustering(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                        gv_algorithm_result *result) {
    (void)settings;
    gv_arena *arena = subgraph->arena;
    census state = {gv_arena_array(arena, uint32_t, subgraph->limit),
                    gv_arena_array(arena, seniors, subgraph->vertex_count),
                    gv_arena_zeros(arena, uint64_t, subgraph->vertex_count)};
    uint64_t *triangles = gv_arena_array(arena, uint64_t, subgraph->limit);
    double *coefficients = gv_arena_array(arena, double, subgraph->limit);
    GV_NEED(state.ranks && state.seniors && state.triangles && triangles && coefficients);
    GV_TRY(rank_vertices(subgraph, &state));
    GV_TRY(gv_subgraph_sweep(subgraph, list_seniors, &state));
    GV_TRY(gv_subgraph_share(subgraph, subgraph->vertex_count, COUNTING_GRAIN, count_triangles, &state));
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        double degree = state.seniors[state.ranks[vertex]].degree;
        triangles[vertex] = state.triangles[state.ranks[vertex]];
        coefficients[vertex] = degree > 1 ? 2 * (double)triangles[vertex] / (degree * (degree - 1)) : 0;
    }
    result->columns[0].counts = triangles;
    result->columns[1].reals = coefficients;
    return GV_OK;
}
