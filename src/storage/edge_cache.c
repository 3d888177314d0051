/* A sharded hash table with clock eviction. A group is pinned only under its shard's lock and freed only
 * under it, so unpinning needs none. Nothing is allocated under a lock, because allocation may reclaim. */
#include "storage/edge_cache.h"

#include <pthread.h>

#include "storage/segment/data_file.h"

enum {
    SHARDS = 32,
    BUCKETS = 4096,
    CACHE_SHARE = 3,   /* The cache keeps to this fraction of the budget, */
    PRESSED_SHARE = 4, /* pins are given up from this one on, */
    SPARE_SHARE = 8,   /* and it does not grow into the last of these. */
    REMEMBERED_GROUPS = 1 << 15,
};

struct gv_cached_edges {
    gv_cached_edges *next;
    uint64_t file;
    uint64_t offset;
    size_t size;
    _Atomic uint32_t pins;
    bool recent;
    gv_data_file *overflow; /* If set, the group is there and there is no `space`. */
    gv_edge_group group;
    _Alignas(16) char space[];
};

typedef union shard {
    pthread_mutex_t lock;
    char line[GV_CACHE_LINE];
} shard;

struct gv_edge_cache {
    gv_memory *memory;
    _Atomic size_t size;
    _Atomic uint32_t hand;
    shard shards[SHARDS];
    gv_cached_edges *buckets[BUCKETS];
    atomic_bool was_decoded[REMEMBERED_GROUPS]; /* By hash. */
    const char *scratch_folder;
    pthread_mutex_t overflow_lock;
    gv_data_file *overflow; /* NULL until it is needed. */
};

static void free_entry(gv_cached_edges *entry) {
    if (entry) {
        gv_data_file_release(entry->overflow);
        gv_free(entry);
    }
}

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
            free_entry(entry);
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
    return !recent && !entry->overflow;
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

/* The overflow file cannot shrink, so it goes whole whenever some of it may be of no more use. */
static bool is_of_gone_file(gv_cached_edges *entry, const void *state) {
    const file_test *test = state;
    return entry->overflow || !test->is_gone || test->is_gone(test->state, entry->file);
}

void gv_edge_cache_forget(gv_edge_cache *cache, bool (*is_gone)(const void *state, uint64_t file),
                          const void *state) {
    pthread_mutex_lock(&cache->overflow_lock);
    gv_data_file_release(cache->overflow);
    cache->overflow = NULL;
    pthread_mutex_unlock(&cache->overflow_lock);
    for (uint32_t bucket = 0; bucket < BUCKETS && cache->size > 0; bucket++) {
        sweep(cache, bucket, is_of_gone_file, &(file_test){is_gone, state});
    }
}

gv_edge_cache *gv_edge_cache_create(gv_memory *memory, const char *scratch_folder) {
    gv_edge_cache *cache = gv_new(memory, gv_edge_cache);
    if (cache) {
        cache->memory = memory;
        cache->scratch_folder = scratch_folder;
        pthread_mutex_init(&cache->overflow_lock, NULL);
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

static uint32_t hash_of(const gv_edge_recipe *recipe) {
    return (uint32_t)(gv_hash_combine(gv_hash_word(recipe->file), recipe->offset) >> 32);
}

/* Pins the recipe's entry. If there is none, `fresh`, which may be NULL, becomes it. */
static gv_cached_edges *pin_or_add(gv_edge_cache *cache, const gv_edge_recipe *recipe,
                                   gv_cached_edges *fresh) {
    uint32_t bucket = hash_of(recipe) % BUCKETS;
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

static bool has_room(const gv_edge_cache *cache, size_t size) {
    size_t limit = gv_memory_limit(cache->memory);
    return cache->size + size <= limit / CACHE_SHARE &&
           gv_memory_available(cache->memory) >= size + limit / SPARE_SHARE;
}

/* Evicting suits a scan, which needs each group once. One that comes back would be decoded again and again.
 */
static bool make_room(gv_edge_cache *cache, const gv_edge_recipe *recipe, size_t size) {
    bool is_back = atomic_exchange(&cache->was_decoded[hash_of(recipe) % REMEMBERED_GROUPS], true);
    return has_room(cache, size) || (!is_back && reclaim(cache, size) && has_room(cache, size));
}

static gv_status take_overflow_file(gv_edge_cache *cache, gv_context *context, gv_data_file **file) {
    pthread_mutex_lock(&cache->overflow_lock);
    gv_status status = cache->overflow
                           ? GV_OK
                           : gv_data_file_create_scratch(context, cache->scratch_folder, 0, &cache->overflow);
    if (status == GV_OK) {
        gv_data_file_retain(*file = cache->overflow);
    }
    pthread_mutex_unlock(&cache->overflow_lock);
    return status;
}

static const uint32_t *moved(const uint32_t *array, const gv_cached_edges *from, const uint8_t *to) {
    return array ? (const uint32_t *)(to + ((const char *)array - from->space)) : NULL;
}

/* Replaces an entry by one whose group is in the overflow file. */
static gv_status move_to_overflow(gv_edge_cache *cache, gv_context *context, gv_cached_edges **entry) {
    gv_cached_edges *whole = *entry;
    gv_cached_edges *stub = gv_new(cache->memory, gv_cached_edges);
    GV_NEED(stub);
    *stub = (gv_cached_edges){.file = whole->file, .offset = whole->offset, .size = sizeof *stub};
    *entry = stub;
    gv_status status = GV_OK;
    gv_extent extent;
    const uint8_t *bytes;
    GV_TRY_DONE(take_overflow_file(cache, context, &stub->overflow));
    GV_TRY_DONE(
        gv_data_file_append(stub->overflow, context, whole->space, whole->size - sizeof *whole, &extent));
    GV_TRY_DONE(gv_extent_read(&extent, context, &bytes));
    stub->group = (gv_edge_group){moved(whole->group.offsets, whole, bytes),
                                  moved(whole->group.neighbours, whole, bytes),
                                  moved(whole->group.ordinals, whole, bytes)};
done:
    gv_free(whole);
    return status;
}

gv_status gv_edge_cache_pin(gv_edge_cache *cache, gv_context *context, const gv_edge_recipe *recipe,
                            gv_cached_edges **pinned) {
    *pinned = pin_or_add(cache, recipe, NULL);
    if (*pinned) {
        return GV_OK;
    }
    size_t size = sizeof(gv_cached_edges) + recipe->size;
    bool fits = make_room(cache, recipe, size);
    gv_cached_edges *fresh = gv_allocate(cache->memory, size);
    GV_NEED(fresh);
    *fresh = (gv_cached_edges){.file = recipe->file, .offset = recipe->offset, .size = size};
    gv_status status = GV_OK;
    GV_TRY_DONE(recipe->decode(recipe, context, fresh->space, &fresh->group));
    GV_TRY_DONE(fits ? GV_OK : move_to_overflow(cache, context, &fresh));
    *pinned = pin_or_add(cache, recipe, fresh);
done:
    if (*pinned != fresh) {
        free_entry(fresh);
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
