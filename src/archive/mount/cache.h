/* What has been read of one archive, kept as the store's own segments. They are in memory up to a share of
 * the budget, and from then on in a scratch file, so nothing is fetched twice and nothing is freed while a
 * query could be reading it. Thread-safe. */
#pragma once

#include <pthread.h>

#include "archive/root.h"
#include "storage/segment/data_file.h"

typedef struct gv_archive_cache {
    gv_archive_root *root;
    const char *scratch_folder;
    _Atomic uint32_t open_files; /* Local ones, each of which costs a descriptor. */

    pthread_mutex_t lock; /* Guards the rest, and the claims on slots. */
    pthread_cond_t released;
    gv_arena arena;
    gv_data_file *in_memory;
    gv_data_file *on_disk;
} gv_archive_cache;

void gv_archive_cache_init(gv_archive_cache *cache, gv_memory *memory, const char *scratch_folder);
void gv_archive_cache_free(gv_archive_cache *cache);

/* Where to write about `size` bytes of segments next. */
gv_status gv_archive_cache_file(gv_archive_cache *cache, gv_context *context, uint64_t size,
                                gv_data_file **file);
uint64_t gv_archive_cache_size_on_disk(gv_archive_cache *cache);
/* Zeroed room that lasts as long as the cache. NULL if refused. */
void *gv_archive_cache_allocate(gv_archive_cache *cache, size_t count, size_t size);

typedef struct gv_lazy_slots gv_lazy_slots;

typedef struct gv_lazy_class {
    /* Makes the items from `first` up to `end`, and gives each to gv_lazy_put. */
    gv_status (*fill)(void *owner, gv_context *context, uint32_t first, uint32_t end);
    /* Optional. Widens the range of one slot to those that cost no more to make together. */
    void (*widen)(const void *owner, uint32_t *first, uint32_t *end);
    uint32_t read_ahead; /* The most slots to fill at once for a reader that goes in order. */
} gv_lazy_class;

/* Things that are made on first use, once, by whichever thread needs them first. */
struct gv_lazy_slots {
    const gv_lazy_class *class;
    void *owner;
    gv_archive_cache *cache;
    uint32_t count;
    _Atomic(const void *) *items;
    bool *claimed; /* Made, or being made. */
};

gv_status gv_lazy_init(gv_lazy_slots *slots, gv_archive_cache *cache, const gv_lazy_class *class, void *owner,
                       uint64_t count);
/* Makes the item, or waits for the thread that is doing so. After a failure it can be tried again. */
gv_status gv_lazy_fill(gv_lazy_slots *slots, gv_context *context, uint32_t index);

/* NULL if it is not made yet. */
static inline const void *gv_lazy_peek(const gv_lazy_slots *slots, uint32_t index) {
    return atomic_load_explicit(&slots->items[index], memory_order_acquire);
}

static inline void gv_lazy_put(gv_lazy_slots *slots, uint32_t index, const void *item) {
    atomic_store_explicit(&slots->items[index], item, memory_order_release);
}

/* After this, gv_lazy_peek has the item. */
static inline gv_status gv_lazy_need(gv_lazy_slots *slots, gv_context *context, uint32_t index) {
    return GV_LIKELY(gv_lazy_peek(slots, index) != NULL) ? GV_OK : gv_lazy_fill(slots, context, index);
}
