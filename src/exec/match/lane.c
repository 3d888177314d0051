/* Testing candidates against one node's neighbours. */
#include "exec/match/lane.h"

#include "base/cpu.h"

#if GV_X86
#include <immintrin.h>
#endif

/* How many marks can be cleared in the time of one test without them, and how many set in the time that they
 * save on a row. */
enum {
    MARKS_PER_TEST = 64,
    MARKS_PER_SEARCH = 16,
    MARKS_PER_LIST = 128
};

gv_status gv_lane_begin(gv_lane *lane, gv_worker *worker, const gv_batch *batch, bool tests_lists) {
    const gv_router *router = &lane->router;
    lane->marks_per_row = tests_lists ? MARKS_PER_LIST : MARKS_PER_SEARCH;
    GV_TRY(gv_router_refresh(&lane->router, worker));
    lane->list_count = router->most_lists;
    lane->gathered = gv_arena_array(worker->scratch, gv_neighbours,
                                    (size_t)GV_MIN(batch->count, GV_NODES_AT_ONCE) * lane->list_count);
    GV_NEED(lane->gathered);
    const gv_catalog *catalog = gv_graph_catalog(worker->run->graph);
    lane->may_repeat = router->most_lists > 1;
    lane->marks_cost = 0;
    for (uint32_t i = 0; i < router->way_count; i++) {
        const gv_route *route = &router->ways[i].route;
        lane->may_repeat |= catalog->rels.items[route->table]->may_have_parallels;
        lane->marks_cost += catalog->nodes.items[route->to]->row_limit / MARKS_PER_TEST;
    }
    /* Marks are sized by their tables, which a write may grow. */
    lane->marks_cost = worker->run->blueprint->writes ? UINT64_MAX : lane->marks_cost;
    return gv_worker_nodes(worker, batch, router->leg->from, &lane->from);
}

static void set_marks(gv_lane *lane, bool on) {
    for (uint32_t i = 0; i < lane->list_count; i++) {
        gv_edges edges = lane->lists[i].edges;
        uint8_t *marks = lane->marks[lane->lists[i].way->route.to];
        for (uint32_t j = 0; j < edges.count; j++) {
            uint8_t *mark = &marks[edges.neighbours[j]];
            *mark = on ? *mark + (*mark < UINT8_MAX) : 0;
        }
    }
    lane->is_marked = on;
}

void gv_lane_end(gv_lane *lane) {
    if (lane->is_marked) {
        set_marks(lane, false);
    }
}

static gv_status allocate_marks(gv_lane *lane, gv_worker *worker) {
    const gv_catalog *catalog = gv_graph_catalog(worker->run->graph);
    uint8_t **marks = gv_arena_zeros(&worker->state, uint8_t *, catalog->nodes.count);
    GV_NEED(marks);
    for (uint32_t i = 0; i < lane->router.way_count; i++) {
        uint32_t table = lane->router.ways[i].route.to;
        marks[table] = marks[table]
                           ? marks[table]
                           : gv_arena_zeros(&worker->state, uint8_t, catalog->nodes.items[table]->row_limit);
        GV_NEED(marks[table]);
    }
    lane->marks = marks;
    return GV_OK;
}

/* Marking pays if the node stays for a number of rows that grows with its degree. */
static bool stays(const gv_lane *lane, uint32_t row, uint32_t row_count) {
    uint64_t end = row + 2 + lane->size / lane->marks_per_row;
    for (uint64_t later = end; later-- > row;) {
        if (later >= row_count || lane->from[later] != lane->node) {
            return false;
        }
    }
    return true;
}

gv_status gv_lane_gather(gv_lane *lane, gv_context *context, uint32_t row, uint32_t row_count) {
    lane->first_gathered = row;
    return gv_router_gather(&lane->router, context, lane->from + row,
                            GV_MIN(row_count - row, GV_NODES_AT_ONCE), lane->gathered);
}

gv_status gv_lane_try_marks(gv_lane *lane, gv_worker *worker, uint32_t row, uint32_t row_count) {
    if (lane->work > lane->marks_cost && stays(lane, row, row_count)) {
        GV_TRY(lane->marks ? GV_OK : allocate_marks(lane, worker));
        set_marks(lane, true);
    }
    return GV_OK;
}

#if GV_X86
GV_TARGET_AVX512 static uint32_t filter_marked_avx512(const uint8_t *marks, bool negated,
                                                      const uint32_t *candidates, uint32_t count,
                                                      uint32_t *kept) {
    enum {
        WIDTH = 16
    };
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i += WIDTH) {
        __mmask16 valid = (__mmask16)_bzhi_u32(UINT16_MAX, GV_MIN(count - i, WIDTH));
        __m512i rows = _mm512_maskz_loadu_epi32(valid, candidates + i);
        __m512i words = _mm512_mask_i32gather_epi32(rows, valid, rows, marks, 1);
        __mmask16 passing =
            (_mm512_test_epi32_mask(words, _mm512_set1_epi32(UINT8_MAX)) ^ (negated ? UINT16_MAX : 0)) &
            valid;
        _mm512_storeu_si512(kept + found, _mm512_maskz_compress_epi32(passing, rows));
        found += (uint32_t)__builtin_popcount(passing);
    }
    return found;
}
#endif

static uint32_t filter_marked(const uint8_t *marks, bool negated, const uint32_t *candidates, uint32_t count,
                              uint32_t *kept) {
#if GV_X86
    /* A gather's indexes are signed. */
    if (gv_simd_level() == GV_SIMD_AVX512 && count > 0 && candidates[count - 1] <= INT32_MAX) {
        return filter_marked_avx512(marks, negated, candidates, count, kept);
    }
#endif
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = candidates[i];
        kept[found] = row;
        found += (marks[row] != 0) != negated;
    }
    return found;
}

/* Flags the candidates that are in a list: by merging if the two are of like size, else by searching. */
static void flag_members(const gv_edges *list, const uint32_t *candidates, uint32_t count, uint8_t *flags) {
    const uint32_t *neighbours = list->neighbours;
    if (list->count > 4 * count) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t place = gv_lower_bound(neighbours, list->count, candidates[i]);
            flags[i] |= place < list->count && neighbours[place] == candidates[i];
        }
        return;
    }
    for (uint32_t i = 0, j = 0; i < count && j < list->count;) {
        uint32_t candidate = candidates[i];
        uint32_t neighbour = neighbours[j];
        flags[i] |= candidate == neighbour;
        i += candidate <= neighbour;
        j += candidate > neighbour;
    }
}

uint32_t gv_lane_filter(gv_lane *lane, uint32_t table, const uint32_t *candidates, uint32_t count,
                        uint32_t *kept) {
    bool negated = lane->router.leg->negated;
    if (lane->is_marked && lane->marks[table]) {
        return filter_marked(lane->marks[table], negated, candidates, count, kept);
    }
    uint8_t flags[GV_BATCH_ROWS];
    memset(flags, 0, count);
    for (uint32_t i = 0; i < lane->list_count; i++) {
        if (lane->lists[i].way->route.to == table) {
            flag_members(&lane->lists[i].edges, candidates, count, flags);
        }
    }
    lane->work += count;
    uint32_t found = 0;
    for (uint32_t i = 0; i < count; i++) {
        kept[found] = candidates[i];
        found += flags[i] != negated;
    }
    return found;
}
