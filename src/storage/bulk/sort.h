/* Sorting words by some of their bits. A word is usually a pair of 32-bit numbers, such as a node's row above
 * its neighbour's. */
#pragma once

#include "base/context.h"

enum {
    GV_PAIR_SHIFT = 32
};

static inline uint64_t gv_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << GV_PAIR_SHIFT | low;
}

static inline uint32_t gv_pair_high(uint64_t pair) {
    return (uint32_t)(pair >> GV_PAIR_SHIFT);
}

static inline uint32_t gv_pair_low(uint64_t pair) {
    return (uint32_t)pair;
}

/* Stable, by the `bits` bits from `lowest` up, which are at most 32. Takes linear time, and uses the pool for
 * many words. */
gv_status gv_sort_by_bits(gv_context *context, uint64_t *words, size_t count, unsigned lowest, unsigned bits);
