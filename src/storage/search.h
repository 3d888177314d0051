/* Binary searches in many lists of neighbours at once. They take their steps in turn, so that none waits for
 * memory or a branch while another could go on. */
#pragma once

#include "storage/graph.h"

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
