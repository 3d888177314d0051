/* Communities by the Louvain method: vertices move to the neighbouring community that most raises modularity,
 * then each community becomes a vertex of a smaller graph, and so on. Only a vertex whose neighbour has moved
 * is looked at again. Threads see one another's moves as they happen, so with several the outcome may vary.
 * Modularity is Leicht and Newman's, for directed graphs. If half of each edge's weight goes each way, that
 * is the undirected one. */
#include <math.h>

#include "exec/algorithm/algorithm.h"
#include "exec/algorithm/tally.h"

enum {
    MERGING_GRAIN = 64
};

/* The weight of the edges that leave a vertex or a community, and of those that enter it. */
typedef struct volume {
    double out;
    double in;
} volume;

/* The arrays are by vertex of the current level, whose communities are numbered as its vertices are. */
typedef struct louvain {
    gv_subgraph *subgraph;
    const gv_algorithm_settings *settings;
    uint32_t count;
    const gv_arcs *edges; /* Without loops. NULL at the first level, which is the subgraph itself. */
    volume *degrees;      /* 0 for an absent vertex. */
    double total_weight;
    uint32_t *communities;
    volume *volumes; /* By community. */
    uint8_t *awake;
    double gain; /* Of modularity, in this round. */
    /* While merging: community c has members[starts[c]] to members[starts[c + 1]]. */
    uint32_t *starts;
    uint32_t *members;
    gv_arcs *merged_edges;
} louvain;

GV_INLINE gv_fan fan_of(const louvain *state, gv_reader *reader, uint32_t vertex) {
    return state->edges ? (gv_fan){&state->edges[vertex], 1} : gv_reader_fan(reader, vertex, GV_EITHER_WAY);
}

static void add_real(double *sum, double amount) {
    double known = gv_shared_read(sum);
    while (!gv_shared_replace(sum, &known, known + amount)) {
    }
}

static bool has_edges(const louvain *state, uint32_t vertex) {
    return state->degrees[vertex].out + state->degrees[vertex].in > 0;
}

static gv_status measure(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const louvain *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        double out = gv_fan_weight(gv_reader_fan(reader, vertex, GV_OUTWARD));
        double in = gv_fan_weight(gv_reader_fan(reader, vertex, GV_INWARD));
        bool is_directed = state->settings->heading != GV_EITHER_WAY;
        state->degrees[vertex] = is_directed ? (volume){out, in} : (volume){(out + in) / 2, (out + in) / 2};
    }
    return GV_OK;
}

/* The weight that chance would put between a vertex with this share of all edges and a community. */
GV_INLINE double expected_weight(volume share, volume *community) {
    return share.out * gv_shared_read(&community->in) + share.in * gv_shared_read(&community->out);
}

static void add_volume(volume *sum, volume amount, double sign) {
    add_real(&sum->out, sign * amount.out);
    add_real(&sum->in, sign * amount.in);
}

/* Returns the gain in modularity. */
static double move_vertex(const louvain *state, gv_reader *reader, gv_tally *tally, uint32_t vertex) {
    gv_fan fan = fan_of(state, reader, vertex);
    gv_tally_add(tally, fan, state->communities, vertex);
    volume degree = state->degrees[vertex];
    double resolution = state->settings->resolution;
    volume share = {resolution * (degree.out / state->total_weight),
                    resolution * (degree.in / state->total_weight)};
    uint32_t home = state->communities[vertex];
    double staying = gv_tally_take(tally, home) -
                     (expected_weight(share, &state->volumes[home]) - expected_weight(share, &degree));
    uint32_t best = home;
    double best_score = staying;
    for (uint32_t i = 0; i < tally->count; i++) {
        uint32_t community = tally->groups[i];
        double score = gv_tally_take(tally, community) - expected_weight(share, &state->volumes[community]);
        best ^= (best ^ community) & -(uint32_t)(score > best_score);
        best_score = GV_MAX(best_score, score);
    }
    tally->count = 0;
    if (best == home) {
        return 0;
    }
    add_volume(&state->volumes[home], degree, -1);
    add_volume(&state->volumes[best], degree, 1);
    gv_shared_write(&state->communities[vertex], best);
    gv_fan_wake(fan, state->awake);
    return (best_score - staying) / state->total_weight;
}

static gv_status move_vertices(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    louvain *state = opaque;
    gv_tally *tally;
    GV_TRY(gv_reader_tally(reader, &tally));
    double gain = 0;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        if (gv_shared_read(&state->awake[vertex]) && has_edges(state, vertex)) {
            gv_shared_write(&state->awake[vertex], false);
            gain += move_vertex(state, reader, tally, vertex);
        }
    }
    add_real(&state->gain, gain);
    return GV_OK;
}

static gv_status settle(louvain *state, double *gain) {
    for (uint32_t vertex = 0; vertex < state->count; vertex++) {
        state->communities[vertex] = vertex;
    }
    memcpy(state->volumes, state->degrees, state->count * sizeof(volume));
    memset(state->awake, true, state->count);
    *gain = 0;
    for (uint64_t round = 0; round < state->settings->max_iterations; round++) {
        state->gain = 0;
        GV_TRY(gv_subgraph_share(state->subgraph, state->count, GV_SWEEP_GRAIN, move_vertices, state));
        *gain += state->gain;
        if (state->gain <= state->settings->threshold) {
            break;
        }
    }
    return GV_OK;
}

/* Numbers the communities from 0, lists their members that have edges, and says how many there are. */
static uint32_t list_members(louvain *state) {
    uint32_t *numbers = state->members;
    uint32_t *starts = state->starts;
    memset(numbers, UINT8_MAX, state->count * sizeof *numbers);
    memset(starts, 0, ((size_t)state->count + 2) * sizeof *starts);
    uint32_t count = 0;
    for (uint32_t vertex = 0; vertex < state->count; vertex++) {
        uint32_t *number = &numbers[state->communities[vertex]];
        if (*number == GV_NO_VERTEX) {
            *number = count++;
        }
        state->communities[vertex] = *number;
        starts[*number + 2] += has_edges(state, vertex);
    }
    for (uint32_t community = 0; community < count; community++) {
        starts[community + 2] += starts[community + 1];
    }
    for (uint32_t vertex = 0; vertex < state->count; vertex++) {
        if (has_edges(state, vertex)) {
            state->members[starts[state->communities[vertex] + 1]++] = vertex;
        }
    }
    return count;
}

static gv_status keep_edges(gv_arena *arena, gv_tally *tally, uint32_t community, gv_arcs *edges) {
    uint32_t *rows = gv_arena_array(arena, uint32_t, tally->count);
    double *weights = gv_arena_array(arena, double, tally->count);
    GV_NEED(rows && weights);
    uint32_t count = 0;
    for (uint32_t i = 0; i < tally->count; i++) {
        rows[count] = tally->groups[i];
        weights[count] = gv_tally_take(tally, tally->groups[i]);
        count += tally->groups[i] != community;
    }
    tally->count = 0;
    *edges = (gv_arcs){rows, count, .weights = weights};
    return GV_OK;
}

static gv_status merge_communities(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const louvain *state = opaque;
    gv_tally *tally;
    GV_TRY(gv_reader_tally(reader, &tally));
    for (uint32_t community = first; community < end; community++) {
        volume sum = {0};
        for (uint32_t i = state->starts[community]; i < state->starts[community + 1]; i++) {
            if (!state->edges) {
                gv_reader_look_ahead(reader, state->members, i, state->starts[end], GV_EITHER_WAY);
            }
            gv_tally_add(tally, fan_of(state, reader, state->members[i]), state->communities, GV_NO_VERTEX);
            sum.out += state->degrees[state->members[i]].out;
            sum.in += state->degrees[state->members[i]].in;
            GV_TRY(i % GV_SWEEP_GRAIN == 0 ? gv_reader_pause(reader) : GV_OK);
        }
        state->volumes[community] = sum;
        GV_TRY(keep_edges(&reader->arena, tally, community, &state->merged_edges[community]));
    }
    return GV_OK;
}

static gv_status climb(louvain *state, uint32_t *outcome) {
    gv_subgraph *subgraph = state->subgraph;
    for (;;) {
        double gain;
        GV_TRY(settle(state, &gain));
        uint32_t count = list_members(state);
        for (uint32_t vertex = 0; vertex < subgraph->limit; vertex++) {
            outcome[vertex] = state->communities[outcome[vertex]];
        }
        if (count == state->count || gain <= state->settings->threshold) {
            return GV_OK;
        }
        GV_NEED(state->merged_edges = gv_arena_array(subgraph->arena, gv_arcs, count));
        GV_TRY(gv_subgraph_share(subgraph, count, MERGING_GRAIN, merge_communities, state));
        memcpy(state->degrees, state->volumes, count * sizeof(volume));
        state->edges = state->merged_edges;
        state->count = count;
    }
}

gv_status gv_louvain(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                     gv_algorithm_result *result) {
    gv_arena *arena = subgraph->arena;
    size_t limit = subgraph->limit;
    louvain state = {subgraph,
                     settings,
                     subgraph->limit,
                     .degrees = gv_arena_zeros(arena, volume, limit),
                     .communities = gv_arena_array(arena, uint32_t, limit),
                     .volumes = gv_arena_array(arena, volume, limit),
                     .awake = gv_arena_array(arena, uint8_t, limit),
                     .starts = gv_arena_array(arena, uint32_t, limit + 2),
                     .members = gv_arena_array(arena, uint32_t, limit)};
    uint32_t *outcome = gv_arena_array(arena, uint32_t, limit);
    GV_NEED(state.degrees && state.communities && state.volumes && state.awake && state.starts &&
            state.members && outcome);
    GV_TRY(gv_subgraph_sweep(subgraph, measure, &state));
    for (uint32_t vertex = 0; vertex < limit; vertex++) {
        state.total_weight += state.degrees[vertex].out;
        outcome[vertex] = vertex;
    }
    if (isinf(2 * state.total_weight)) {
        return gv_weights_overflow(subgraph->context);
    }
    GV_TRY(climb(&state, outcome));
    result->columns[0].numbers = outcome;
    return gv_subgraph_renumber(subgraph, outcome);
}
