/* PageRank by power iteration. Each vertex pulls from its sources, and sums are taken range by range in a
 * fixed order, so the ranks do not depend on the number of threads. */
#include <math.h>

#include "base/cpu.h"
#include "exec/algorithm/algorithm.h"

#if GV_X86
#include <immintrin.h>
#endif

enum {
    LANES = 8
};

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
        if (state->out_weights[vertex] > 0 && !isnormal(state->out_weights[vertex])) {
            return gv_weights_overflow(reader->context);
        }
        set_rank(state, vertex, state->floor, &sums);
    }
    state->sums[first / GV_SWEEP_GRAIN] = sums;
    return GV_OK;
}

static double pull_weighted(const gv_arcs *arcs, const double *shares) {
    double sum = 0;
    GV_EACH_ARC (i, arcs) {
        sum += shares[arcs->rows[i]] * arcs->weights[i];
    }
    return sum;
}

/* Adds up in the same order as the vectorised version. */
static inline double pull(const gv_arcs *arcs, const double *shares) {
    double sums[LANES] = {0};
    uint32_t i = 0;
    for (; i + LANES <= arcs->count; i += LANES) {
        for (uint32_t lane = 0; lane < LANES; lane++) {
            sums[lane] += shares[arcs->rows[i + lane]];
        }
    }
    for (; i < arcs->count; i++) {
        sums[i % LANES] += shares[arcs->rows[i]];
    }
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

GV_INLINE gv_status iterate_with(gv_reader *reader, const ranking *state, uint32_t first, uint32_t end,
                                 double (*pull_unweighted)(const gv_arcs *arcs, const double *shares)) {
    gv_heading heading = gv_heading_reverse(state->settings->heading);
    range_sums sums = {0};
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        gv_fan fan = gv_reader_fan(reader, vertex, heading);
        double pulled = 0;
        GV_EACH (arcs, fan) {
            const double *shares = state->shares + arcs->base;
            pulled += arcs->weights ? pull_weighted(arcs, shares) : pull_unweighted(arcs, shares);
        }
        set_rank(state, vertex, state->floor + state->settings->damping_factor * pulled, &sums);
    }
    state->sums[first / GV_SWEEP_GRAIN] = sums;
    return GV_OK;
}

#if GV_X86
/* Masks take the place of a loop over the last few edges, whose end the processor would mispredict. */
GV_TARGET_AVX512 static inline double pull_avx512(const gv_arcs *arcs, const double *shares) {
    __m512d sums = _mm512_setzero_pd();
    for (uint64_t i = 0; i < arcs->count; i += (uint64_t)2 * LANES) {
        uint32_t wanted = _bzhi_u32(UINT16_MAX, (uint32_t)GV_MIN(arcs->count - i, (uint64_t)2 * LANES));
        for (uint64_t lane = 0; lane <= LANES; lane += LANES) {
            __m512i rows = _mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)&arcs->rows[i + lane]));
            sums =
                _mm512_add_pd(sums, _mm512_mask_i64gather_pd(_mm512_setzero_pd(), (__mmask8)(wanted >> lane),
                                                             rows, shares, sizeof(double)));
        }
    }
    __m256d four = _mm256_add_pd(_mm512_castpd512_pd256(sums), _mm512_extractf64x4_pd(sums, 1));
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
    return two[0] + two[1];
}

GV_TARGET_AVX512 static gv_status iterate_avx512(gv_reader *reader, void *state, uint32_t first,
                                                 uint32_t end) {
    return iterate_with(reader, state, first, end, pull_avx512);
}
#endif

static gv_status iterate(gv_reader *reader, void *state, uint32_t first, uint32_t end) {
#if GV_X86
    if (gv_simd_level() == GV_SIMD_AVX512) {
        return iterate_avx512(reader, state, first, end);
    }
#endif
    return iterate_with(reader, state, first, end, pull);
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
