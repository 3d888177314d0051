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
