/* A sharded hash table with clock eviction. A group is pinned only under its shard's lock and freed only
 * under it, so unpinning needs none. Nothing is allocated under a lock, because allocation may reclaim. */
#include "storage/edge_cache.h"

#include <pthread.h>

enum {
    SHARDS = 32,
    BUCKETS = 4096,
    CACHE_LINE = 64,
    CACHE_SHARE = 2,   /* The cache keeps to this fraction of the budget, */
    PRESSED_SHARE = 4, /* and pins are given up from this one on. */
};

struct gv_cached_edges {
    gv_cached_edges *next;
    uint64_t file;
    uint64_t offset;
    size_t size;
    _Atomic uint32_t pins;
    bool recent;
    gv_edge_group group;
    _Alignas(16) char space[];
};

typedef union shard {
    pthread_mutex_t lock;
    char line[CACHE_LINE];
} shard;

struct gv_edge_cache {
    gv_memory *memory;
    _Atomic size_t size;
    _Atomic uint32_t hand;
    shard shards[SHARDS];
    gv_cached_edges *buckets[BUCKETS];
};

static pthread_mutex_t *lock_of(gv_edge_cache *cache, uint32_t bucket) {
    return &cache->shards[bucket % SHARDS].lock;
}

typedef bool (*verdict)(gv_cached_edges *entry, const void *state);

/* Frees the unpinned entries of a bucket that are condemned, and returns their size. */
static size_t sweep(gv_edge_cache *cache, uint32_t bucket, verdict condemned, const void *state) {
    size_t freed = 0;
    pthread_mutex_lock(lock_of(cache, bucket));
    for (gv_cached_edges **link = &cache->buckets[bucket]; *link;) {
        gv_cached_edges *entry = *link;
        if (entry->pins == 0 && condemned(entry, state)) {
            *link = entry->next;
            freed += entry->size;
            gv_free(entry);
        } else {
            link = &entry->next;
        }
    }
    pthread_mutex_unlock(lock_of(cache, bucket));
    if (freed > 0) {
        cache->size -= freed;
    }
    return freed;
}

static bool has_had_its_chance(gv_cached_edges *entry, const void *state) {
    (void)state;
    bool recent = entry->recent;
    entry->recent = false;
    return !recent;
}

static bool reclaim(void *state, size_t wanted) {
    gv_edge_cache *cache = state;
    size_t freed = 0;
    for (uint32_t step = 0; step < 2 * BUCKETS && freed < wanted && cache->size > 0; step++) {
        freed += sweep(cache, cache->hand++ % BUCKETS, has_had_its_chance, NULL);
    }
    return freed > 0;
}

typedef struct file_test {
    bool (*is_gone)(const void *state, uint64_t file);
    const void *state;
} file_test;

static bool is_of_gone_file(gv_cached_edges *entry, const void *state) {
    const file_test *test = state;
    return !test->is_gone || test->is_gone(test->state, entry->file);
}

void gv_edge_cache_forget(gv_edge_cache *cache, bool (*is_gone)(const void *state, uint64_t file),
                          const void *state) {
    for (uint32_t bucket = 0; bucket < BUCKETS && cache->size > 0; bucket++) {
        sweep(cache, bucket, is_of_gone_file, &(file_test){is_gone, state});
    }
}

gv_edge_cache *gv_edge_cache_create(gv_memory *memory) {
    gv_edge_cache *cache = gv_new(memory, gv_edge_cache);
    if (cache) {
        cache->memory = memory;
        for (uint32_t i = 0; i < SHARDS; i++) {
            pthread_mutex_init(&cache->shards[i].lock, NULL);
        }
        gv_memory_set_reclaimer(memory, reclaim, cache);
    }
    return cache;
}

void gv_edge_cache_destroy(gv_edge_cache *cache) {
    if (cache) {
        gv_memory_set_reclaimer(cache->memory, NULL, NULL);
        gv_edge_cache_forget(cache, NULL, NULL);
        gv_free(cache);
    }
}

/* Pins the recipe's entry. If there is none, `fresh`, which may be NULL, becomes it. */
static gv_cached_edges *pin_or_add(gv_edge_cache *cache, const gv_edge_recipe *recipe,
                                   gv_cached_edges *fresh) {
    uint32_t bucket = (uint32_t)(gv_hash_combine(gv_hash_word(recipe->file), recipe->offset) >> 32) % BUCKETS;
    pthread_mutex_lock(lock_of(cache, bucket));
    gv_cached_edges *entry = cache->buckets[bucket];
    while (entry && (entry->file != recipe->file || entry->offset != recipe->offset)) {
        entry = entry->next;
    }
    if (!entry && fresh) {
        entry = fresh;
        entry->next = cache->buckets[bucket];
        cache->buckets[bucket] = entry;
        cache->size += entry->size;
    }
    if (entry) {
        entry->pins++;
        entry->recent = true;
    }
    pthread_mutex_unlock(lock_of(cache, bucket));
    return entry;
}

gv_status gv_edge_cache_pin(gv_edge_cache *cache, gv_context *context, const gv_edge_recipe *recipe,
                            gv_cached_edges **pinned) {
    *pinned = pin_or_add(cache, recipe, NULL);
    if (*pinned) {
        return GV_OK;
    }
    size_t size = sizeof(gv_cached_edges) + recipe->size;
    if (cache->size + size > gv_memory_limit(cache->memory) / CACHE_SHARE) {
        reclaim(cache, size);
    }
    gv_cached_edges *fresh = gv_allocate(cache->memory, size);
    GV_NEED(fresh);
    *fresh = (gv_cached_edges){.file = recipe->file, .offset = recipe->offset, .size = size};
    gv_status status = recipe->decode(recipe, context, fresh->space, &fresh->group);
    if (status == GV_OK) {
        *pinned = pin_or_add(cache, recipe, fresh);
    }
    if (*pinned != fresh) {
        gv_free(fresh);
    }
    return status;
}

void gv_cached_edges_unpin(gv_cached_edges *pinned) {
    atomic_fetch_sub_explicit(&pinned->pins, 1, memory_order_release);
}

const gv_edge_group *gv_cached_edges_group(const gv_cached_edges *pinned) {
    return &pinned->group;
}

bool gv_edge_cache_is_pressed(const gv_edge_cache *cache) {
    size_t share = gv_memory_limit(cache->memory) / PRESSED_SHARE;
    return cache->size > share || gv_memory_available(cache->memory) < share;
}
