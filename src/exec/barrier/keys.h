/* Rows as keys: hashing them, comparing them by equivalence, and numbering the distinct ones. The columns
 * that are compared have the same types. */
#pragma once

#include "exec/barrier/pile.h"
#include "exec/match/node_map.h"
#include "value/key.h"

enum {
    GV_PREFETCH_AHEAD = 16
};

/* The part of a hash that a slot holds. */
#define GV_TAG_MASK (~(uint64_t)UINT32_MAX)

void gv_keys_hash(const gv_vector *keys, uint32_t key_count, uint32_t first, uint32_t count,
                  uint64_t *hashes);

/* Tables use the high half of a hash, and partitions the low. */
static inline uint64_t gv_hash_home(uint64_t hash, uint64_t mask) {
    return (hash >> 32) & mask;
}

enum {
    GV_PARTITIONS = 128
};

static inline uint32_t gv_partition_of(uint64_t hash) {
    return (hash >> GV_NODE_PAGE_SHIFT) % GV_PARTITIONS;
}

/* Some rows, listed by partition. */
typedef struct gv_deal {
    uint32_t *rows;
    uint32_t starts[GV_PARTITIONS + 1];
} gv_deal;

/* With `dense`, the key is a node, and is dealt by its page in a node map so that no two partitions make the
 * same page. */
gv_status gv_keys_deal(gv_arena *arena, const gv_vector *keys, uint32_t key_count, bool dense, uint32_t count,
                       gv_deal *deal);

/* The same for rows whose hashes are known. */
gv_status gv_words_deal(gv_arena *arena, const uint64_t *words, uint32_t count, gv_deal *deal);

static inline bool gv_keys_equal(const gv_vector *a, uint32_t a_row, const gv_vector *b, uint32_t b_row,
                                 uint32_t key_count) {
    for (uint32_t i = 0; i < key_count; i++) {
        if (!gv_key_equal(&a[i], a_row, &b[i], b_row)) {
            return false;
        }
    }
    return true;
}

/* Numbers distinct keys from 0, in the order in which they first come. It must not move once it is used. */
typedef struct gv_key_table {
    gv_pile keys;
    uint64_t *slots; /* The high half of a key's hash, over its number plus one. */
    uint64_t mask;
    /* Instead of the slots, for one key that is a node. */
    bool dense;
    gv_node_map nodes;
    uint32_t null_number;
} gv_key_table;

gv_key_table gv_key_table_make(gv_memory *memory, const gv_type *const *types, uint32_t key_count,
                               bool dense);
void gv_key_table_free(gv_key_table *table);
size_t gv_key_table_size(const gv_key_table *table);

/* Makes room for so many keys in all. */
gv_status gv_key_table_reserve(gv_key_table *table, gv_context *context, uint32_t count);

/* Finds or adds up to a batch of keys. */
gv_status gv_key_table_number(gv_key_table *table, gv_context *context, gv_arena *scratch,
                              const gv_vector *keys, uint32_t count, uint32_t *numbers);
/* The same, where `hashes` is from gv_keys_hash or is NULL. */
gv_status gv_key_table_number_hashed(gv_key_table *table, gv_context *context, gv_arena *scratch,
                                     const gv_vector *keys, const uint64_t *hashes, uint32_t count,
                                     uint32_t *numbers);
