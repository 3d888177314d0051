/* Sixteen bytes at a time, in whatever vector instructions every processor of the target has. A comparison
 * gives all ones in the lanes where it holds. */
#pragma once

#include "base/basics.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef uint8_t gv_lanes __attribute__((vector_size(16)));
typedef uint64_t gv_lane_words __attribute__((vector_size(sizeof(gv_lanes))));

GV_INLINE gv_lanes gv_lanes_load(const char *text) {
    gv_lanes bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

/* Whether a comparison held in this lane and in none before it. */
GV_INLINE bool gv_is_first_lane(gv_lanes found, size_t lane) {
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)found) << (31 - lane) == UINT32_C(1) << 31;
#else
    gv_lane_words words = (gv_lane_words)found;
    return ((gv_uint128)words[1] << 64 | words[0]) << (120 - 8 * lane) == (gv_uint128)UINT8_MAX << 120;
#endif
}

/* The first lane in which a comparison held; 16 if there is none. */
GV_INLINE size_t gv_first_lane(gv_lanes found) {
#if defined(__SSE2__)
    return (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)found) | 1U << sizeof found);
#else
    gv_lane_words words = (gv_lane_words)found;
    return words[0]   ? (size_t)__builtin_ctzll(words[0]) / 8
           : words[1] ? sizeof words[0] + (size_t)__builtin_ctzll(words[1]) / 8
                      : sizeof found;
#endif
}
