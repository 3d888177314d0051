/* The stored form of a key run: a root extent that lists the parts, and an extent for each part.
 *
 * In an ordered run, a part is ascending integer keys on consecutive rows, as gv_integers; parts ascend too.
 *
 * A hashed run keeps 32 bits of each key's hash. The highest choose the part and the next a bucket, so only
 * the rest are stored. A part is gv_integers of where each bucket starts, then the packed entries in
 * ascending order, each the rest of a hash above a row. */
#pragma once

#include "storage/segment/integers.h"
#include "storage/segment/key_run.h"

enum {
    GV_KEY_HASH_BITS = 32
};

typedef struct gv_key_root {
    uint64_t count;
    uint32_t part_count;
    uint8_t ordered;
    uint8_t bucket_bits; /* With those that choose the part. */
    uint8_t part_bits;
    uint8_t row_bits;
} gv_key_root;

typedef struct gv_key_part {
    uint64_t offset;
    uint64_t size; /* 0 if the part is empty, or its keys are consecutive. */
    uint64_t checksum;
    int64_t first_key;
    int64_t last_key;
    uint32_t first_row;
    uint32_t count;
} gv_key_part;

struct gv_key_run {
    atomic_size_t references;
    gv_extent root_extent;
    gv_key_root root;
    const gv_key_part *parts;
    gv_extent extents[]; /* One for each part. */
};

static inline uint32_t gv_key_hash(uint64_t hash) {
    return (uint32_t)(hash >> (64 - GV_KEY_HASH_BITS));
}

static inline unsigned gv_key_rest_bits(const gv_key_root *root) {
    return GV_KEY_HASH_BITS - root->bucket_bits;
}

static inline unsigned gv_key_entry_width(const gv_key_root *root) {
    return gv_bits_width(gv_bits_mask(gv_key_rest_bits(root) + root->row_bits));
}
