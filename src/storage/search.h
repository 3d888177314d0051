/* Searching the sorted lists of a node's neighbours. */
#pragma once

#include "storage/graph.h"

/* The index of the first neighbour that is not below `row`. */
static inline uint32_t gv_lower_bound(const uint32_t *neighbours, uint32_t count, uint32_t row) {
    uint32_t first = 0;
    for (; count > 1; count -= count / 2) {
        first += -(uint32_t)(neighbours[first + count / 2 - 1] < row) & count / 2;
    }
    return first + (count == 1 && neighbours[first] < row);
}

static inline gv_edges gv_edges_slice(const gv_edges *edges, uint32_t first, uint32_t end) {
    return (gv_edges){edges->neighbours + first, edges->ordinals ? edges->ordinals + first : NULL,
                      end - first};
}

/* Those from `first` on that lead to `row`. */
static inline gv_edges gv_edges_run(const gv_edges *edges, uint32_t first, uint32_t row) {
    uint32_t end = first;
    while (end < edges->count && edges->neighbours[end] == row) {
        end++;
    }
    return gv_edges_slice(edges, first, end);
}

/* All that lead to `row`. Where there are ordinals they may be very many. */
static inline gv_edges gv_edges_to(const gv_edges *edges, uint32_t row) {
    uint32_t first = gv_lower_bound(edges->neighbours, edges->count, row);
    return edges->ordinals
               ? gv_edges_slice(edges, first, gv_lower_bound(edges->neighbours, edges->count, row + 1))
               : gv_edges_run(edges, first, row);
}

/* The index of the first edge that is not before the given one. */
static inline uint32_t gv_edges_search(const gv_edges *edges, uint32_t neighbour, uint32_t ordinal) {
    uint32_t low = gv_lower_bound(edges->neighbours, edges->count, neighbour);
    /* Ordinals are distinct, so no more parallels than this come before it. */
    for (uint32_t span = GV_MIN(edges->count - low, ordinal); span > 0; span /= 2) {
        uint32_t middle = low + span / 2;
        bool before =
            edges->neighbours[middle] == neighbour && (!edges->ordinals || edges->ordinals[middle] < ordinal);
        low += before ? span - span / 2 : 0;
    }
    return low;
}

static inline bool gv_edges_have_at(const gv_edges *edges, uint32_t index, uint32_t neighbour,
                                    uint32_t ordinal) {
    return index < edges->count && edges->neighbours[index] == neighbour &&
           (edges->ordinals ? edges->ordinals[index] : 0) == ordinal;
}

/* Searches in many lists at once. They take their steps in turn, so that none waits for memory or a branch
 * while another could go on. */
enum {
    GV_SEARCHES_AT_ONCE = 128
};

/* Only `count` needs setting before use. */
typedef struct gv_searches {
    uint32_t count;
    const uint32_t *firsts[GV_SEARCHES_AT_ONCE];
    uint32_t lengths[GV_SEARCHES_AT_ONCE];
    uint32_t targets[GV_SEARCHES_AT_ONCE];
} gv_searches;

/* Adds a search, without a branch, if it is `wanted` and the list is not empty. */
static inline void gv_searches_add(gv_searches *searches, const gv_edges *list, uint32_t target,
                                   bool wanted) {
    uint32_t next = searches->count;
    searches->firsts[next] = list->neighbours;
    searches->lengths[next] = list->count;
    searches->targets[next] = target;
    searches->count = next + (wanted & (list->count > 0));
    __builtin_prefetch(list->neighbours + list->count / 2 - 1);
}

/* Leaves each of `firsts` at the first entry that is not below the target, or else at the list's last. */
static inline void gv_searches_run(gv_searches *searches) {
    uint8_t open[GV_SEARCHES_AT_ONCE];
    uint32_t count = 0;
    for (uint32_t i = 0; i < searches->count; i++) {
        open[count] = (uint8_t)i;
        count += searches->lengths[i] > 1;
    }
    for (uint32_t left = 0; count > 0; count = left, left = 0) {
        for (uint32_t turn = 0; turn < count; turn++) {
            uint8_t i = open[turn];
            const uint32_t *first = searches->firsts[i];
            uint32_t half = searches->lengths[i] / 2;
            uint32_t length = searches->lengths[i] - half;
            first += -(uint32_t)(first[half - 1] < searches->targets[i]) & half;
            __builtin_prefetch(first + length / 2 - 1);
            searches->firsts[i] = first;
            searches->lengths[i] = length;
            open[left] = i;
            left += length > 1;
        }
    }
}
