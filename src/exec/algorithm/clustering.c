/* Triangles and local clustering coefficients. Vertices are ranked by falling degree, and each lists its
 * distinct neighbours of higher rank. Those lists are short even for hubs, so m edges take O(m^1.5) steps,
 * and every triangle is found once, from its lowest corner. With direction the coefficient is Fagiolo's,
 * in which a triangle counts once for each choice of its three edges. */
#include "exec/algorithm/algorithm.h"

enum {
    DEGREE_CLASSES = 1 << 16, /* Degrees from here up rank alike. */
    COUNTING_GRAIN = 128,
    LISTS_AHEAD = 2,
};

typedef struct seniors {
    const uint32_t *ranks;
    uint32_t count;
    uint32_t mutual; /* This many at the start are joined both ways. */
} seniors;

typedef struct census {
    bool is_directed;
    bool has_mutual;
    uint32_t *ranks;     /* By vertex. Before they are ranked, their degree classes. */
    double *possible;    /* By vertex: the triangles that its edges could be part of. */
    seniors *seniors;    /* By rank. */
    uint64_t *triangles; /* By rank. */
    uint64_t *choices;   /* By rank: the directed triangles. NULL where they would be the same. */
} census;

/* A thread's notes on a senior of the lowest corner. All 0 for other vertices. */
typedef struct corner {
    uint32_t edges; /* To the lowest corner. */
    uint32_t triangles;
} corner;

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

/* Moves to `kept` the ranks of those vertices that are above `own`, and says how many there are. */
static uint32_t keep_seniors(const uint32_t *ranks, uint32_t own, const uint32_t *vertices, uint32_t count,
                             uint32_t *kept) {
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rank = ranks[vertices[i]];
        kept[kept_count] = rank;
        kept_count += rank < own;
    }
    return kept_count;
}

static gv_status list_seniors(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    census *state = opaque;
    bool has_mutual = false;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        gv_contacts all = gv_reader_contacts(reader, vertex);
        GV_TRY(reader->status);
        all.mutual = state->is_directed ? all.mutual : 0;
        has_mutual |= all.mutual > 0;
        double edges = (double)all.count + all.mutual;
        double pairs = edges * (edges - 1) / 2 - all.mutual;
        state->possible[vertex] = state->is_directed ? 2 * pairs : pairs;

        uint32_t own = state->ranks[vertex];
        uint32_t mutual = keep_seniors(state->ranks, own, all.vertices, all.mutual, all.vertices);
        uint32_t count = mutual + keep_seniors(state->ranks, own, all.vertices + all.mutual,
                                               all.count - all.mutual, all.vertices + mutual);
        const uint32_t *kept = gv_arena_copy(&reader->arena, all.vertices, count * sizeof(uint32_t));
        GV_NEED(kept);
        state->seniors[own] = (seniors){kept, count, mutual};
    }
    if (has_mutual) {
        gv_shared_write(&state->has_mutual, true);
    }
    return GV_OK;
}

/* Counts the triangles whose top corner is one of `ranks`, for each of `ways` through the middle one. */
GV_INLINE uint32_t close_triangles(const uint32_t *ranks, uint32_t count, uint32_t ways, corner *corners) {
    uint32_t closed = 0;
    for (uint32_t i = 0; i < count; i++) {
        corner *top = &corners[ranks[i]];
        uint32_t closes = top->edges * ways;
        top->triangles += closes;
        closed += closes;
    }
    return closed;
}

/* `by_edges` counts a triangle once for each choice of edges, and otherwise once. */
GV_INLINE void count_from(const census *state, uint32_t lowest, corner *corners, bool by_edges) {
    const seniors own = state->seniors[lowest];
    for (uint32_t i = 0; i < own.count; i++) {
        corners[own.ranks[i]].edges = 1 + (by_edges && i < own.mutual);
        __builtin_prefetch(state->seniors[own.ranks[i]].ranks);
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < own.count; i++) {
        const seniors tops = state->seniors[own.ranks[i]];
        corner *middle = &corners[own.ranks[i]];
        uint32_t ways = by_edges ? middle->edges : 1;
        uint32_t mutual = by_edges ? tops.mutual : 0;
        uint32_t closed = close_triangles(tops.ranks, mutual, 2 * ways, corners) +
                          close_triangles(tops.ranks + mutual, tops.count - mutual, ways, corners);
        middle->triangles += closed;
        total += closed;
    }
    uint64_t *sums = by_edges ? state->choices : state->triangles;
    for (uint32_t i = 0; i < own.count; i++) {
        if (corners[own.ranks[i]].triangles > 0) {
            gv_shared_add(&sums[own.ranks[i]], corners[own.ranks[i]].triangles);
        }
        corners[own.ranks[i]] = (corner){0};
    }
    gv_shared_add(&sums[lowest], total);
}

static gv_status count_triangles(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const census *state = opaque;
    if (!reader->scratch) {
        GV_NEED(reader->scratch = gv_arena_zeros(&reader->arena, corner, reader->subgraph->vertex_count));
    }
    for (uint32_t rank = first; rank < end; rank++) {
        if (end - rank > LISTS_AHEAD) {
            __builtin_prefetch(state->seniors[rank + LISTS_AHEAD].ranks);
        }
        if (state->seniors[rank].count < 2) {
            continue;
        }
        count_from(state, rank, reader->scratch, false);
        if (state->choices) {
            count_from(state, rank, reader->scratch, true);
        }
    }
    return GV_OK;
}

gv_status gv_clustering(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                        gv_algorithm_result *result) {
    gv_arena *arena = subgraph->arena;
    census state = {settings->heading != GV_EITHER_WAY,
                    .ranks = gv_arena_array(arena, uint32_t, subgraph->limit),
                    .possible = gv_arena_array(arena, double, subgraph->limit),
                    .seniors = gv_arena_array(arena, seniors, subgraph->vertex_count),
                    .triangles = gv_arena_zeros(arena, uint64_t, subgraph->vertex_count)};
    uint64_t *triangles = gv_arena_array(arena, uint64_t, subgraph->limit);
    GV_NEED(state.ranks && state.possible && state.seniors && state.triangles && triangles);
    GV_TRY(rank_vertices(subgraph, &state));
    GV_TRY(gv_subgraph_sweep(subgraph, list_seniors, &state));
    if (state.has_mutual) {
        GV_NEED(state.choices = gv_arena_zeros(arena, uint64_t, subgraph->vertex_count));
    }
    GV_TRY(gv_subgraph_share(subgraph, subgraph->vertex_count, COUNTING_GRAIN, count_triangles, &state));
    const uint64_t *found = state.choices ? state.choices : state.triangles;
    double *coefficients = state.possible;
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        uint32_t rank = state.ranks[vertex];
        triangles[vertex] = state.triangles[rank];
        coefficients[vertex] = found[rank] > 0 ? (double)found[rank] / state.possible[vertex] : 0;
    }
    result->columns[0].counts = triangles;
    result->columns[1].reals = coefficients;
    return GV_OK;
}
