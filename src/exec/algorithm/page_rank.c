/* PageRank by power iteration. Each vertex pulls from its sources, and sums are taken range by range in a
 * fixed order, so the ranks do not depend on the number of threads. */
#include <math.h>

#include "exec/algorithm/algorithm.h"

typedef struct range_sums {
    double change;
    double stranded; /* The rank of vertices that lead nowhere, which goes to all alike. */
} range_sums;

typedef struct ranking {
    const gv_algorithm_settings *settings;
    double *ranks;
    double *out_weights;
    double *shares; /* Rank for each unit of weight that leaves; 0 for absent vertices. */
    double *next_shares;
    range_sums *sums;
    double floor; /* What each vertex gets whatever its edges. */
} ranking;

static void set_rank(const ranking *state, uint32_t vertex, double rank, range_sums *sums) {
    double weight = state->out_weights[vertex];
    sums->change += fabs(rank - state->ranks[vertex]);
    sums->stranded += weight > 0 ? 0 : rank;
    state->ranks[vertex] = rank;
    state->next_shares[vertex] = weight > 0 ? rank / weight : 0;
}

static gv_status start(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const ranking *state = opaque;
    range_sums sums = {0};
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        state->out_weights[vertex] = gv_fan_weight(gv_reader_fan(reader, vertex, state->settings->heading));
        if (isinf(state->out_weights[vertex])) {
            return gv_weights_overflow(reader->context);
        }
        set_rank(state, vertex, state->floor, &sums);
    }
    state->sums[first / GV_SWEEP_GRAIN] = sums;
    return GV_OK;
}

GV_INLINE double pull(const gv_arcs *arcs, const double *shares) {
    const uint32_t *rows = arcs->rows;
    double sums[4] = {0};
    uint32_t i = 0;
    if (arcs->weights) {
        GV_EACH_ARC (arc, arcs) {
            sums[0] += shares[rows[arc]] * arcs->weights[arc];
        }
        return sums[0];
    }
    for (; i + 4 <= arcs->count; i += 4) {
        for (uint32_t lane = 0; lane < 4; lane++) {
            sums[lane] += shares[rows[i + lane]];
        }
    }
    for (; i < arcs->count; i++) {
        sums[0] += shares[rows[i]];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static gv_status iterate(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const ranking *state = opaque;
    gv_heading heading = gv_heading_reverse(state->settings->heading);
    range_sums sums = {0};
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        gv_fan fan = gv_reader_fan(reader, vertex, heading);
        double pulled = 0;
        GV_EACH (arcs, fan) {
            pulled += pull(arcs, state->shares + arcs->base);
        }
        set_rank(state, vertex, state->floor + state->settings->damping_factor * pulled, &sums);
    }
    state->sums[first / GV_SWEEP_GRAIN] = sums;
    return GV_OK;
}

gv_status gv_page_rank(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                       gv_algorithm_result *result) {
    gv_arena *arena = subgraph->arena;
    size_t ranges = gv_divide_up(subgraph->limit, GV_SWEEP_GRAIN);
    ranking state = {settings,
                     gv_arena_zeros(arena, double, subgraph->limit),
                     gv_arena_array(arena, double, subgraph->limit),
                     gv_arena_zeros(arena, double, subgraph->limit),
                     gv_arena_zeros(arena, double, subgraph->limit),
                     gv_arena_array(arena, range_sums, ranges),
                     1.0 / subgraph->vertex_count};
    GV_NEED(state.ranks && state.out_weights && state.shares && state.next_shares && state.sums);
    GV_TRY(gv_subgraph_sweep(subgraph, start, &state));
    for (uint64_t iteration = 0; iteration < settings->max_iterations; iteration++) {
        range_sums total = {0};
        for (size_t i = 0; i < ranges; i++) {
            total.change += state.sums[i].change;
            total.stranded += state.sums[i].stranded;
        }
        if (iteration > 0 && total.change <= settings->tolerance) {
            break;
        }
        double *spent = state.shares;
        state.shares = state.next_shares;
        state.next_shares = spent;
        state.floor = (1 - settings->damping_factor * (1 - total.stranded)) / subgraph->vertex_count;
        GV_TRY(gv_subgraph_sweep(subgraph, iterate, &state));
    }
    result->columns[0].reals = state.ranks;
    return GV_OK;
}
