/* Chained hashing. An entry is complete before a chain leads to it, so readers need no lock. */
#include "storage/native/recent_keys.h"

#include <stdlib.h>

enum {
    SMALLEST = 16,
    GROWTH = 3,
    PREFETCH_LEAD = 12,
    REPEAT_SEARCH = 8, /* How far to look for the same entry, so that a value that flips adds none. */
};

static uint32_t short_hash(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

static _Atomic uint32_t *chain_of(const gv_recent_keys *recent, uint32_t hash) {
    return &recent->chains[(uint64_t)hash * recent->capacity >> 32];
}

static uint32_t chain_head(const gv_recent_keys *recent, uint32_t hash) {
    return atomic_load_explicit(chain_of(recent, hash), memory_order_acquire);
}

static void append(gv_recent_keys *recent, uint32_t hash, uint32_t row) {
    uint32_t count = atomic_load_explicit(&recent->count, memory_order_relaxed);
    recent->entries[count] = (gv_recent_key){hash, row, chain_head(recent, hash)};
    atomic_store_explicit(chain_of(recent, hash), count + 1, memory_order_release);
    atomic_store_explicit(&recent->count, count + 1, memory_order_release);
}

gv_recent_keys *gv_recent_keys_make(gv_heap *heap, const gv_recent_keys *old, uint32_t extra) {
    uint32_t count = old ? old->count : 0;
    size_t capacity = GV_MAX(((size_t)count + extra) * GROWTH, SMALLEST);
    size_t entry_size = sizeof(gv_recent_key) + sizeof(uint32_t);
    gv_recent_keys *recent =
        capacity < UINT32_MAX ? gv_heap_allocate(heap, sizeof *recent + capacity * entry_size) : NULL;
    if (!recent) {
        return NULL;
    }
    *recent = (gv_recent_keys){.capacity = (uint32_t)capacity, .stale = old ? old->stale : 0};
    recent->chains = memset(recent->entries + capacity, 0, capacity * sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++) {
        if (i + PREFETCH_LEAD < count) {
            __builtin_prefetch(chain_of(recent, old->entries[i + PREFETCH_LEAD].hash));
        }
        append(recent, old->entries[i].hash, old->entries[i].row);
    }
    return recent;
}

/* Hashes the keys and starts to fetch their chains. NULL if refused. */
static const uint64_t *hash_ahead(const gv_recent_keys *recent, gv_arena *arena, const gv_vector *keys,
                                  uint32_t count) {
    uint64_t *hashes = gv_arena_array(arena, uint64_t, count);
    if (hashes) {
        gv_vector_hash(keys, count, false, hashes);
        for (uint32_t i = 0; i < count; i++) {
            __builtin_prefetch(chain_of(recent, short_hash(hashes[i])));
        }
    }
    return hashes;
}

GV_INLINE void prefetch_entry(const gv_recent_keys *recent, const uint64_t *hashes, uint32_t index,
                              uint32_t count) {
    uint32_t head =
        index + PREFETCH_LEAD < count ? chain_head(recent, short_hash(hashes[index + PREFETCH_LEAD])) : 0;
    if (head > 0) {
        __builtin_prefetch(&recent->entries[head - 1]);
    }
}

static bool has_near_front(const gv_recent_keys *recent, uint32_t hash, uint32_t row) {
    uint32_t next = chain_head(recent, hash);
    for (uint32_t step = 0; next > 0 && step < REPEAT_SEARCH; step++) {
        const gv_recent_key *entry = &recent->entries[next - 1];
        if (entry->hash == hash && entry->row == row) {
            return true;
        }
        next = entry->next;
    }
    return false;
}

gv_status gv_recent_keys_add(gv_recent_keys *recent, gv_arena *arena, const gv_vector *keys,
                             const gv_node *nodes, uint32_t count) {
    const uint64_t *hashes = hash_ahead(recent, arena, keys, count);
    GV_NEED(hashes);
    for (uint32_t i = 0; i < count; i++) {
        prefetch_entry(recent, hashes, i, count);
        uint32_t hash = short_hash(hashes[i]);
        if (!gv_vector_is_null(keys, i) && !has_near_front(recent, hash, gv_node_row(nodes[i]))) {
            append(recent, hash, gv_node_row(nodes[i]));
        }
    }
    return GV_OK;
}

static int compare_candidates(const void *first, const void *second) {
    uint32_t a = ((const gv_candidate *)first)->row;
    uint32_t b = ((const gv_candidate *)second)->row;
    return (a > b) - (a < b);
}

gv_status gv_recent_keys_find(const gv_recent_keys *recent, gv_arena *arena, const gv_vector *keys,
                              uint32_t count, gv_candidates *candidates) {
    const uint64_t *hashes = hash_ahead(recent, arena, keys, count);
    GV_NEED(hashes);
    for (uint32_t i = 0; i < count; i++) {
        prefetch_entry(recent, hashes, i, count);
        uint32_t hash = short_hash(hashes[i]);
        uint32_t first = candidates->count;
        for (uint32_t next = gv_vector_is_null(keys, i) ? 0 : chain_head(recent, hash); next > 0;) {
            const gv_recent_key *entry = &recent->entries[next - 1];
            if (entry->hash == hash) {
                GV_TRY(gv_push(arena, candidates, (gv_candidate){i, entry->row}));
            }
            next = entry->next;
        }
        if (candidates->count - first > 1) {
            qsort(candidates->items + first, candidates->count - first, sizeof(gv_candidate),
                  compare_candidates);
        }
    }
    return GV_OK;
}

static int compare_nodes(const void *first, const void *second) {
    gv_node a = *(const gv_node *)first;
    gv_node b = *(const gv_node *)second;
    return (a > b) - (a < b);
}

gv_status gv_recent_keys_nodes(const gv_recent_keys *recent, gv_arena *arena, uint32_t table, gv_node **nodes,
                               uint32_t *count) {
    uint32_t total = recent->count;
    gv_node *all = gv_arena_array(arena, gv_node, total);
    GV_NEED(all);
    bool sorted = true;
    for (uint32_t i = 0; i < total; i++) {
        all[i] = gv_node_make(table, recent->entries[i].row);
        sorted = sorted && (i == 0 || all[i - 1] <= all[i]);
    }
    if (!sorted) {
        qsort(all, total, sizeof *all, compare_nodes);
    }
    *count = 0;
    for (uint32_t i = 0; i < total; i++) {
        if (i == 0 || all[i] != all[*count - 1]) {
            all[(*count)++] = all[i];
        }
    }
    *nodes = all;
    return GV_OK;
}
