/* Every byte passes through a block. A read first asks for all of its ranges that are missing, joining those
 * that lie close and splitting those that are long, and then copies from the blocks as they arrive. */
#include "io/remote/read/object.h"

#include "base/pool.h"
#include "io/ranges.h"

#define TAIL_SIZE (256 * GV_KIB)
#define LEAST_TAIL_SIZE (64 * GV_KIB)
#define FOOTER_SIZE (16 * GV_KIB)
#define SMALL_FILE_SIZE GV_MIB
#define LONGEST_BLOCK (8 * GV_MIB)

enum {
    MOST_OPENING = 256,
    FOOTER_SHARE = 64, /* Few footers take more than this fraction of their file. */
    LEAST_BLOCKS = 8,  /* So many fit in the cache, however small it is. */
};

typedef struct object_file {
    gv_file file;
    gv_cache *cache;
    gv_object *object;
} object_file;

/* Runs without the lock. */
static gv_status finish_fetch(gv_block *block, gv_context *context, bool is_first, gv_stamp *stamp) {
    return is_first ? gv_fetch_finish_first(block->fetch, context, stamp)
                    : gv_fetch_finish(block->fetch, context, &block->object->stamp, block->size);
}

static gv_status mark_open(gv_cache *cache, gv_block *block, gv_stamp stamp) {
    gv_object *object = block->object;
    if (stamp.redirect) {
        GV_NEED(stamp.redirect = gv_arena_text(&cache->arena, stamp.redirect, strlen(stamp.redirect)));
    }
    gv_block_fill(cache, block);
    GV_TRY(block->size > 0 ? gv_block_place(cache, block) : GV_OK);
    object->stamp = stamp;
    object->is_open = true;
    object->opening = NULL;
    cache->opening_count--;
    gv_block_move(cache, block, GV_BLOCK_FIRST);
    return GV_OK;
}

static gv_status see_through(gv_cache *cache, gv_context *context, gv_block *block) {
    gv_object *object = block->object;
    bool is_first = object->opening == block;
    gv_stamp stamp;
    block->is_awaited = true;
    pthread_mutex_unlock(&cache->lock);
    gv_status status = finish_fetch(block, context, is_first, &stamp);
    pthread_mutex_lock(&cache->lock);
    if (status == GV_OK && is_first) {
        status = mark_open(cache, block, stamp);
    } else if (status == GV_OK) {
        gv_block_fill(cache, block);
    }
    if (status == GV_FAILED && strcmp(context->error.detail, "FileChanged") == 0) {
        gv_cache_forget(cache, object->path);
    }
    if (status != GV_OK) {
        gv_block_drop(cache, block);
    }
    block->is_awaited = false;
    pthread_cond_broadcast(&cache->settled);
    return status;
}

/* Waits for a held block. If another thread's attempt fails, it is left dropped, for the caller to try anew.
 */
static gv_status await(gv_cache *cache, gv_context *context, gv_block *block) {
    cache->reached = GV_MAX(cache->reached, block->position);
    while (block->is_awaited) {
        gv_condition_wait_briefly(&cache->settled, &cache->lock);
        pthread_mutex_unlock(&cache->lock);
        gv_status status = gv_check_interrupt(context);
        pthread_mutex_lock(&cache->lock);
        GV_TRY(status);
    }
    return block->fetch && block->use != GV_BLOCK_DROPPED ? see_through(cache, context, block) : GV_OK;
}

static size_t first_size(const gv_object *object) {
    return object->first_size > 0 ? object->first_size : TAIL_SIZE;
}

static gv_status start_opening(gv_cache *cache, gv_context *context, gv_object *object) {
    size_t size = first_size(object);
    gv_block *block = gv_block_create(cache, object, 0, size);
    GV_NEED(block);
    object->opening = block;
    cache->opening_count++;
    gv_status status = gv_fetch_start_first(block->fetch, context, object->listed_size, size);
    if (status != GV_OK) {
        gv_block_drop(cache, block);
    }
    return status;
}

static void open_ahead(gv_cache *cache) {
    gv_context quiet = {.memory = cache->service->memory};
    while (cache->next_expected < cache->expected.count && cache->opening_count < MOST_OPENING) {
        gv_object *object = cache->expected.items[cache->next_expected];
        if (!object->is_open && !object->opening &&
            (!gv_cache_make_room(cache, first_size(object)) ||
             start_opening(cache, &quiet, object) != GV_OK)) {
            return;
        }
        cache->next_expected++;
    }
}

void gv_objects_expect(gv_cache *cache, const gv_entry *entries, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += entries[i].size;
    }
    /* Small files are fetched whole, if they can be kept until they are read. */
    size_t whole_size = total <= cache->limit / 2 ? SMALL_FILE_SIZE : TAIL_SIZE;
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < count; i++) {
        gv_object *object = gv_cache_object(cache, entries[i].path);
        if (!object || gv_push(&cache->arena, &cache->expected, object) != GV_OK) {
            break;
        }
        uint64_t size = entries[i].size;
        size_t tail_size = GV_MIN(GV_MAX(size / FOOTER_SHARE, LEAST_TAIL_SIZE), TAIL_SIZE);
        object->listed_size = size;
        object->first_size = size <= whole_size ? size : GV_MIN(size, tail_size);
        /* Many files that were not listed are named by a descriptor, and most are opened to be ruled out. */
        object->first_size = size == 0 && count > 1 ? FOOTER_SIZE : object->first_size;
    }
    open_ahead(cache);
    pthread_mutex_unlock(&cache->lock);
}

static size_t longest_block(const gv_cache *cache) {
    return GV_MIN(LONGEST_BLOCK, GV_MAX(cache->limit / LEAST_BLOCKS, LEAST_TAIL_SIZE));
}

/* Starts a block at `offset`, which none covers, and ends it at `end` or sooner. */
static gv_status start_block(const object_file *self, gv_context *context, uint64_t offset, uint64_t end,
                             gv_block **started) {
    gv_object *object = self->object;
    uint32_t next = gv_object_seek(object, offset);
    end = next < object->blocks.count ? GV_MIN(end, object->blocks.items[next]->offset) : end;
    end = GV_MIN(end, offset + longest_block(self->cache));
    gv_block *block = object->stamp.is_whole ? gv_block_create(self->cache, object, 0, object->stamp.size)
                                             : gv_block_create(self->cache, object, offset, end - offset);
    GV_NEED(block);
    block->unread = block->size;
    gv_status status = gv_block_place(self->cache, block);
    if (status == GV_OK) {
        status = gv_fetch_start(block->fetch, context, &object->stamp, block->offset, block->size);
    }
    if (status != GV_OK) {
        gv_block_drop(self->cache, block);
    }
    *started = block;
    return status;
}

static gv_block *block_at(const gv_object *object, uint64_t offset) {
    uint32_t index = gv_object_seek(object, offset);
    gv_block *block = index < object->blocks.count ? object->blocks.items[index] : NULL;
    return block && block->offset <= offset ? block : NULL;
}

static uint64_t end_of(const gv_range *range) {
    return range->offset + range->size;
}

/* Asks for a run of sorted ranges that ends at `end`. The gaps between them are fetched but not waited for
 * before a block counts as spent. False once the cache is full. */
static bool ask_for_run(const object_file *self, const gv_range *ranges, size_t count, uint64_t end) {
    gv_context quiet = {.memory = self->cache->service->memory};
    for (uint64_t offset = ranges[0].offset; offset < end;) {
        gv_block *block = block_at(self->object, offset);
        if (!block) {
            if (!gv_cache_make_room(self->cache, GV_MIN(end - offset, longest_block(self->cache))) ||
                start_block(self, &quiet, offset, end, &block) != GV_OK) {
                return false;
            }
            block->unread = 0;
            for (size_t i = 0; i < count && ranges[i].offset < block->offset + block->size; i++) {
                uint64_t from = GV_MAX(ranges[i].offset, block->offset);
                uint64_t to = GV_MIN(end_of(&ranges[i]), block->offset + block->size);
                block->unread += to > from ? to - from : 0;
            }
        }
        offset = block->offset + block->size;
    }
    return true;
}

static void prefetch(gv_file *file, const gv_range *ranges, size_t count) {
    const object_file *self = (object_file *)file;
    gv_range *sorted = gv_ranges_sort(self->cache->service->memory, ranges, count);
    pthread_mutex_lock(&self->cache->lock);
    for (size_t first = 0; sorted && first < count;) {
        uint64_t end;
        size_t joined = gv_ranges_join(sorted + first, count - first, UINT64_MAX, &end);
        if (!ask_for_run(self, sorted + first, joined, GV_MIN(end, file->size))) {
            break;
        }
        first += joined;
    }
    pthread_mutex_unlock(&self->cache->lock);
    gv_free(sorted);
}

/* Copies what one block has of the range, and moves the range past that. */
static gv_status read_step(const object_file *self, gv_context *context, gv_range *range) {
    gv_cache *cache = self->cache;
    gv_block *block = block_at(self->object, range->offset);
    if (!block) {
        gv_cache_make_room(cache, GV_MIN(range->size, longest_block(cache)));
        GV_TRY(start_block(self, context, range->offset, end_of(range), &block));
    }
    block->holders++;
    gv_status status = await(cache, context, block);
    if (status == GV_OK && block->bytes && range->offset < block->offset + block->size) {
        size_t size = GV_MIN(range->size, block->offset + block->size - range->offset);
        pthread_mutex_unlock(&cache->lock);
        memcpy(range->into, block->bytes + (range->offset - block->offset), size);
        pthread_mutex_lock(&cache->lock);
        *range = (gv_range){range->offset + size, range->size - size, (char *)range->into + size};
        block->unread -= GV_MIN(block->unread, size);
        if (block->unread == 0 && (block->use == GV_BLOCK_WANTED || block->use == GV_BLOCK_SPENT)) {
            gv_block_move(cache, block, GV_BLOCK_SPENT);
        }
    }
    gv_block_let_go(block);
    return status;
}

static gv_status read_ranges(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    const object_file *self = (object_file *)file;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].offset > file->size || ranges[i].size > file->size - ranges[i].offset) {
            return gv_fail(context, GV_IO_ERROR, "UnexpectedEnd", "Cannot read '%s': it ends too soon",
                           file->name);
        }
    }
    uint64_t unasked = 0; /* Read since the last time that the rest was asked for. */
    prefetch(file, ranges, count);
    for (size_t i = 0; i < count; i++) {
        for (gv_range rest = ranges[i]; rest.size > 0;) {
            size_t before = rest.size;
            pthread_mutex_lock(&self->cache->lock);
            gv_status status = read_step(self, context, &rest);
            pthread_mutex_unlock(&self->cache->lock);
            GV_TRY(status);
            unasked += before - rest.size;
            if (unasked >= longest_block(self->cache)) {
                prefetch(file, &rest, 1);
                prefetch(file, ranges + i + 1, count - i - 1);
                unasked = 0;
            }
        }
    }
    return GV_OK;
}

static void close_file(gv_file *file) {
    object_file *self = (object_file *)file;
    gv_object *object = self->object;
    pthread_mutex_lock(&self->cache->lock);
    object->files--;
    for (uint32_t i = object->blocks.count; object->files == 0 && i-- > 0;) {
        if (object->blocks.items[i]->use == GV_BLOCK_WANTED) {
            gv_block_drop(self->cache, object->blocks.items[i]);
        }
    }
    pthread_mutex_unlock(&self->cache->lock);
    gv_free(self);
}

static gv_status open_locked(gv_cache *cache, gv_context *context, const char *path, gv_file **file) {
    static const gv_file_class class = {.read = read_ranges, .prefetch = prefetch, .close = close_file};
    gv_object *object = gv_cache_object(cache, path);
    GV_NEED(object);
    while (!object->is_open) {
        if (!object->opening) {
            gv_cache_make_room(cache, TAIL_SIZE);
            GV_TRY(start_opening(cache, context, object));
        }
        gv_block *block = object->opening;
        block->holders++;
        open_ahead(cache);
        gv_status status = await(cache, context, block);
        gv_block_let_go(block);
        GV_TRY(status);
    }
    if (!object->name) {
        GV_NEED(object->name = gv_service_name(cache->service, &cache->arena, path));
    }
    object_file *self = gv_new(context->memory, object_file);
    GV_NEED(self);
    *self =
        (object_file){{&class, object->name, object->stamp.size, object->stamp.version, true}, cache, object};
    object->files++;
    *file = &self->file;
    return GV_OK;
}

gv_status gv_object_open(gv_cache *cache, gv_context *context, const char *path, gv_file **file) {
    pthread_mutex_lock(&cache->lock);
    gv_status status = open_locked(cache, context, path, file);
    pthread_mutex_unlock(&cache->lock);
    return status;
}
