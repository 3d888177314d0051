/* Communities by the Louvain method: vertices move to the neighbouring community that most raises modularity,
 * then each community becomes a vertex of a smaller graph, and so on. Only a vertex whose neighbour has moved
 * is looked at again. Threads see one another's moves as they happen, so with several the outcome may vary.
 */
#include <math.h>

#include "exec/algorithm/algorithm.h"
#include "exec/algorithm/tally.h"

enum {
    MERGING_GRAIN = 64
};

/* The arrays are by vertex of the current level, whose communities are numbered as its vertices are. */
typedef struct louvain {
    gv_subgraph *subgraph;
    const gv_algorithm_settings *settings;
    uint32_t count;
    const gv_arcs *edges; /* Without loops. NULL at the first level, which is the subgraph itself. */
    double *degrees;      /* Weighted; 0 for an absent vertex. */
    double total_degree;
    uint32_t *communities;
    double *volumes; /* The total degree of each community. */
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

static gv_status measure(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const louvain *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        state->degrees[vertex] = gv_fan_weight(gv_reader_fan(reader, vertex, GV_EITHER_WAY));
    }
    return GV_OK;
}

/* Returns the gain in modularity. */
static double move_vertex(const louvain *state, gv_reader *reader, gv_tally *tally, uint32_t vertex) {
    gv_fan fan = fan_of(state, reader, vertex);
    gv_tally_add(tally, fan, state->communities, vertex);
    double degree = state->degrees[vertex];
    double price = state->settings->resolution * (degree / state->total_degree);
    uint32_t home = state->communities[vertex];
    double staying = gv_tally_take(tally, home) - price * (gv_shared_read(&state->volumes[home]) - degree);
    uint32_t best = home;
    double best_score = staying;
    for (uint32_t i = 0; i < tally->count; i++) {
        uint32_t community = tally->groups[i];
        double score = gv_tally_take(tally, community) - price * gv_shared_read(&state->volumes[community]);
        best ^= (best ^ community) & -(uint32_t)(score > best_score);
        best_score = GV_MAX(best_score, score);
    }
    tally->count = 0;
    if (best == home) {
        return 0;
    }
    add_real(&state->volumes[home], -degree);
    add_real(&state->volumes[best], degree);
    gv_shared_write(&state->communities[vertex], best);
    gv_fan_wake(fan, state->awake);
    return 2 * ((best_score - staying) / state->total_degree);
}

static gv_status move_vertices(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    louvain *state = opaque;
    gv_tally *tally;
    GV_TRY(gv_reader_tally(reader, &tally));
    double gain = 0;
    for (uint32_t vertex = first; vertex < end; vertex++) {
        if (gv_shared_read(&state->awake[vertex]) && state->degrees[vertex] > 0) {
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
    memcpy(state->volumes, state->degrees, state->count * sizeof(double));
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
        starts[*number + 2] += state->degrees[vertex] > 0;
    }
    for (uint32_t community = 0; community < count; community++) {
        starts[community + 2] += starts[community + 1];
    }
    for (uint32_t vertex = 0; vertex < state->count; vertex++) {
        if (state->degrees[vertex] > 0) {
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
        double volume = 0;
        for (uint32_t i = state->starts[community]; i < state->starts[community + 1]; i++) {
            if (!state->edges) {
                gv_reader_look_ahead(reader, state->members, i, state->starts[end], GV_EITHER_WAY);
            }
            gv_tally_add(tally, fan_of(state, reader, state->members[i]), state->communities, GV_NO_VERTEX);
            volume += state->degrees[state->members[i]];
            GV_TRY(i % GV_SWEEP_GRAIN == 0 ? gv_reader_pause(reader) : GV_OK);
        }
        state->volumes[community] = volume;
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
        memcpy(state->degrees, state->volumes, count * sizeof(double));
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
                     .degrees = gv_arena_zeros(arena, double, limit),
                     .communities = gv_arena_array(arena, uint32_t, limit),
                     .volumes = gv_arena_array(arena, double, limit),
                     .awake = gv_arena_array(arena, uint8_t, limit),
                     .starts = gv_arena_array(arena, uint32_t, limit + 2),
                     .members = gv_arena_array(arena, uint32_t, limit)};
    uint32_t *outcome = gv_arena_array(arena, uint32_t, limit);
    GV_NEED(state.degrees && state.communities && state.volumes && state.awake && state.starts &&
            state.members && outcome);
    GV_TRY(gv_subgraph_sweep(subgraph, measure, &state));
    for (uint32_t vertex = 0; vertex < limit; vertex++) {
        state.total_degree += state.degrees[vertex];
        outcome[vertex] = vertex;
    }
    if (isinf(state.total_degree)) {
        return gv_weights_overflow(subgraph->context);
    }
    GV_TRY(climb(&state, outcome));
    result->columns[0].numbers = outcome;
    return gv_subgraph_renumber(subgraph, outcome);
}
