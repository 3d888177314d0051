/* The standard types and the few macros that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/status.h"

#define GV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GV_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GV_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define GV_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define GV_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For a generic loop that its callers specialise by passing constants. */
#define GV_INLINE static inline __attribute__((always_inline))

#define GV_KIB ((size_t)1 << 10)
#define GV_MIB ((size_t)1 << 20)
#define GV_GIB ((size_t)1 << 30)

__extension__ typedef __int128 gv_int128;
__extension__ typedef unsigned __int128 gv_uint128;

static inline uint64_t gv_divide_up(uint64_t amount, uint64_t unit) {
    return (amount + unit - 1) / unit;
}

/* The least power of two that is at least `amount`. */
static inline uint64_t gv_power_of_two(uint64_t amount) {
    return amount <= 1 ? 1 : (uint64_t)1 << (64 - __builtin_clzll(amount - 1));
}

static inline bool gv_bit_test(const uint64_t *bits, size_t index) {
    return (bits[index / 64] >> (index % 64)) & 1;
}

static inline void gv_bit_set(uint64_t *bits, size_t index) {
    bits[index / 64] |= (uint64_t)1 << (index % 64);
}

static inline void gv_bit_clear(uint64_t *bits, size_t index) {
    bits[index / 64] &= ~((uint64_t)1 << (index % 64));
}
