/* Slots are claimed under the lock and filled outside it, so different parts of an archive load at once. */
#include "archive/mount/cache.h"

#include "base/pool.h"

enum {
    MEMORY_SHARE = 4, /* Segments stay in memory while they, and all else, take under these fractions. */
    PRESSED_SHARE = 2,
};

/* The edge cache knows files by id, and the store's own count up from 1. */
static _Atomic uint64_t next_file_id = (uint64_t)1 << 63;

void gv_archive_cache_init(gv_archive_cache *cache, gv_memory *memory, const char *scratch_folder) {
    *cache = (gv_archive_cache){.scratch_folder = scratch_folder, .arena = gv_arena_make(memory)};
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->released, NULL);
}

void gv_archive_cache_free(gv_archive_cache *cache) {
    gv_data_file_release(cache->in_memory);
    gv_data_file_release(cache->on_disk);
    gv_archive_root_close(cache->root);
    gv_arena_free(&cache->arena);
    pthread_cond_destroy(&cache->released);
    pthread_mutex_destroy(&cache->lock);
}

gv_status gv_archive_cache_file(gv_archive_cache *cache, gv_context *context, uint64_t size,
                                gv_data_file **file) {
    size_t limit = gv_memory_limit(context->memory);
    gv_status status = GV_OK;
    pthread_mutex_lock(&cache->lock);
    uint64_t held = cache->in_memory ? gv_data_file_size(cache->in_memory) : 0;
    bool fits =
        held + size < limit / MEMORY_SHARE && gv_memory_used(context->memory) + size < limit / PRESSED_SHARE;
    gv_data_file **chosen = fits ? &cache->in_memory : &cache->on_disk;
    if (!*chosen) {
        status = fits ? gv_data_file_create(context, NULL, NULL, next_file_id++, chosen)
                      : gv_data_file_create_scratch(context, cache->scratch_folder, next_file_id++, chosen);
    }
    *file = *chosen;
    pthread_mutex_unlock(&cache->lock);
    return status;
}

uint64_t gv_archive_cache_size_on_disk(gv_archive_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    uint64_t size = cache->on_disk ? gv_data_file_size(cache->on_disk) : 0;
    pthread_mutex_unlock(&cache->lock);
    return size;
}

void *gv_archive_cache_allocate(gv_archive_cache *cache, size_t count, size_t size) {
    pthread_mutex_lock(&cache->lock);
    void *room = gv_arena_zeroed(&cache->arena, gv_array_size(count, size));
    pthread_mutex_unlock(&cache->lock);
    return room;
}

gv_status gv_lazy_init(gv_lazy_slots *slots, gv_archive_cache *cache, const gv_lazy_class *class, void *owner,
                       uint64_t count) {
    _Atomic(const void *) *items = gv_archive_cache_allocate(cache, count, sizeof *items);
    bool *claimed = gv_archive_cache_allocate(cache, count, sizeof *claimed);
    GV_NEED(items && claimed);
    *slots = (gv_lazy_slots){class, owner, cache, (uint32_t)count, items, claimed};
    return GV_OK;
}

/* As many as are claimed just before the slot, so that a reader that goes in order takes ever more at once.
 */
static uint32_t read_ahead_at(const gv_lazy_slots *slots, uint32_t index) {
    uint32_t run = 0;
    while (run < GV_MIN(index, slots->class->read_ahead) && slots->claimed[index - run - 1]) {
        run++;
    }
    return GV_MAX(run, 1);
}

/* Claims a free slot, and those around it that are free and worth making with it. Needs the lock. */
static void claim(gv_lazy_slots *slots, uint32_t index, uint32_t *first, uint32_t *end) {
    uint32_t lowest = index;
    uint32_t limit = index + 1;
    if (slots->class->widen) {
        slots->class->widen(slots->owner, &lowest, &limit);
    }
    limit = GV_MIN(GV_MAX(limit, index + read_ahead_at(slots, index)), slots->count);
    for (*first = index; *first > lowest && !slots->claimed[*first - 1];) {
        --*first;
    }
    for (*end = *first; *end < limit && !slots->claimed[*end]; ++*end) {
        slots->claimed[*end] = true;
    }
}

/* A free slot that a scan, for which another thread is reading ahead, will reach next; or the count. */
static uint32_t next_for_scan(const gv_lazy_slots *slots, uint32_t index) {
    uint32_t read_ahead = slots->class->read_ahead;
    uint32_t limit = GV_MIN(slots->count, index + read_ahead * read_ahead);
    if (read_ahead < 2 || read_ahead_at(slots, index) < read_ahead) {
        return slots->count;
    }
    while (index < limit && slots->claimed[index]) {
        index++;
    }
    return index < limit ? index : slots->count;
}

/* Called with the lock, which is let go meanwhile. */
static gv_status fill_around(gv_lazy_slots *slots, gv_context *context, uint32_t index) {
    gv_archive_cache *cache = slots->cache;
    uint32_t first;
    uint32_t end;
    claim(slots, index, &first, &end);
    pthread_mutex_unlock(&cache->lock);
    gv_status status = slots->class->fill(slots->owner, context, first, end);
    pthread_mutex_lock(&cache->lock);
    for (uint32_t i = first; i < end; i++) {
        slots->claimed[i] = gv_lazy_peek(slots, i) != NULL;
    }
    pthread_cond_broadcast(&cache->released);
    return status;
}

gv_status gv_lazy_fill(gv_lazy_slots *slots, gv_context *context, uint32_t index) {
    gv_archive_cache *cache = slots->cache;
    gv_status status = GV_OK;
    while (status == GV_OK && !gv_lazy_peek(slots, index)) {
        GV_TRY(gv_check_interrupt(context));
        pthread_mutex_lock(&cache->lock);
        uint32_t next = slots->claimed[index] ? next_for_scan(slots, index) : index;
        if (gv_lazy_peek(slots, index)) {
            status = GV_OK;
        } else if (next < slots->count) {
            status = fill_around(slots, context, next);
        } else {
            gv_condition_wait_briefly(&cache->released, &cache->lock);
        }
        pthread_mutex_unlock(&cache->lock);
    }
    return status;
}
