/* Hashing for tables in memory and checksums for files. Stored indexes depend on these values. */
#pragma once

#include "base/basics.h"

/* All bits of the result depend on all bits of `word`. */
static inline uint64_t gv_hash_word(uint64_t word) {
    gv_uint128 product = (gv_uint128)(word ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93U;
}

static inline uint64_t gv_hash_combine(uint64_t first, uint64_t second) {
    return gv_hash_word(((first << 23) | (first >> 41)) + second);
}

uint64_t gv_hash_bytes(const void *data, size_t size);
