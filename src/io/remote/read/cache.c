/* The limit bounds what is fetched ahead and what is kept. A block that a reader needs now may exceed it. */
#include "io/remote/read/cache.h"

#include "base/hash.h"

#define GREATEST_LIMIT (256 * GV_MIB)
#define BLOCK_OVERHEAD (4 * GV_KIB)

enum {
    MEMORY_SHARE = 8,
    SPENT_SHARE = 8,
    FIRST_BUCKET_COUNT = 16,
};

void gv_cache_init(gv_cache *cache, gv_service *service) {
    *cache = (gv_cache){.service = service,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .settled = PTHREAD_COND_INITIALIZER,
                        .arena = gv_arena_make(service->memory),
                        .limit = GV_MIN(GREATEST_LIMIT, gv_memory_limit(service->memory) / MEMORY_SHARE)};
}

void gv_cache_free(gv_cache *cache) {
    for (size_t use = 0; use < GV_BLOCK_DROPPED; use++) {
        while (cache->lists[use].newest) {
            gv_block_drop(cache, cache->lists[use].newest);
        }
    }
    gv_arena_free(&cache->arena);
}

static gv_object **link_to(gv_object **buckets, size_t bucket_count, const char *path) {
    gv_object **link = &buckets[gv_hash_bytes(path, strlen(path)) % bucket_count];
    while (*link && strcmp((*link)->path, path) != 0) {
        link = &(*link)->next;
    }
    return link;
}

static bool add_buckets(gv_cache *cache) {
    size_t count = GV_MAX(FIRST_BUCKET_COUNT, 2 * cache->bucket_count);
    gv_object **buckets = gv_arena_zeros(&cache->arena, gv_object *, count);
    if (!buckets) {
        return false;
    }
    for (size_t i = 0; i < cache->bucket_count; i++) {
        for (gv_object *object; (object = cache->buckets[i]);) {
            cache->buckets[i] = object->next;
            object->next = NULL;
            *link_to(buckets, count, object->path) = object;
        }
    }
    cache->buckets = buckets;
    cache->bucket_count = count;
    return true;
}

gv_object *gv_cache_object(gv_cache *cache, const char *path) {
    if (cache->object_count == cache->bucket_count && !add_buckets(cache)) {
        return NULL;
    }
    gv_object **link = link_to(cache->buckets, cache->bucket_count, path);
    if (!*link) {
        gv_object object = {.path = gv_arena_text(&cache->arena, path, strlen(path))};
        *link = object.path ? gv_arena_copy(&cache->arena, &object, sizeof object) : NULL;
        cache->object_count += *link != NULL;
    }
    return *link;
}

void gv_cache_forget(gv_cache *cache, const char *path) {
    gv_object **link = cache->buckets ? link_to(cache->buckets, cache->bucket_count, path) : NULL;
    if (link && *link) {
        *link = (*link)->next;
        cache->object_count--;
    }
}

uint32_t gv_object_seek(const gv_object *object, uint64_t offset) {
    uint32_t low = 0;
    for (uint32_t high = object->blocks.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const gv_block *block = object->blocks.items[middle];
        if (block->offset + block->size <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void enlist(gv_cache *cache, gv_block *block, gv_block_use use) {
    gv_block_list *list = &cache->lists[use];
    block->use = use;
    block->older = list->newest;
    block->newer = NULL;
    *(list->newest ? &list->newest->newer : &list->oldest) = block;
    list->newest = block;
    list->cost += block->size + BLOCK_OVERHEAD;
}

static void unlist(gv_cache *cache, gv_block *block) {
    gv_block_list *list = &cache->lists[block->use];
    *(block->older ? &block->older->newer : &list->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &list->newest) = block->older;
    list->cost -= block->size + BLOCK_OVERHEAD;
}

gv_block *gv_block_create(gv_cache *cache, gv_object *object, uint64_t offset, size_t size) {
    gv_block *block = gv_new(cache->service->memory, gv_block);
    gv_fetch *fetch = gv_new(cache->service->memory, gv_fetch);
    if (!block || !fetch) {
        gv_free(block);
        gv_free(fetch);
        return NULL;
    }
    gv_call_init(&fetch->call, cache->service, "GET", "read", object->path);
    *block = (gv_block){
        .object = object, .offset = offset, .size = size, .position = cache->asked, .fetch = fetch};
    cache->asked += size + BLOCK_OVERHEAD;
    enlist(cache, block, GV_BLOCK_WANTED);
    return block;
}

gv_status gv_block_place(gv_cache *cache, gv_block *block) {
    gv_object *object = block->object;
    uint32_t index = gv_object_seek(object, block->offset);
    GV_TRY(gv_push(&cache->arena, &object->blocks, block));
    gv_block **place = object->blocks.items + index;
    memmove(place + 1, place, (object->blocks.count - 1 - index) * sizeof *place);
    *place = block;
    return GV_OK;
}

static void free_fetch(gv_block *block) {
    if (block->fetch) {
        gv_call_free(&block->fetch->call);
        gv_free(block->fetch);
        block->fetch = NULL;
    }
}

void gv_block_fill(gv_cache *cache, gv_block *block) {
    gv_buffer *response = &block->fetch->call.transfer.response;
    gv_block_list *list = &cache->lists[block->use];
    list->cost = list->cost - block->size + response->size;
    block->offset = block->fetch->offset;
    block->size = response->size;
    block->unread = GV_MIN(block->unread, block->size);
    block->bytes = response->data;
    response->data = NULL;
    free_fetch(block);
}

static void free_if_unused(gv_block *block) {
    if (block->holders == 0 && block->use == GV_BLOCK_DROPPED) {
        free_fetch(block);
        gv_free(block->bytes);
        gv_free(block);
    }
}

void gv_block_let_go(gv_block *block) {
    block->holders--;
    free_if_unused(block);
}

void gv_block_drop(gv_cache *cache, gv_block *block) {
    gv_object *object = block->object;
    uint32_t index = gv_object_seek(object, block->offset);
    if (index < object->blocks.count && object->blocks.items[index] == block) {
        gv_block **place = object->blocks.items + index;
        memmove(place, place + 1, (--object->blocks.count - index) * sizeof *place);
    }
    if (object->opening == block) {
        object->opening = NULL;
        cache->opening_count--;
    }
    unlist(cache, block);
    block->use = GV_BLOCK_DROPPED;
    free_if_unused(block);
}

/* To fetch a block again from a server without ranges would be to fetch everything. */
static bool may_drop(const gv_cache *cache, const gv_block *block) {
    return block->holders == 0 && !(block->object->stamp.is_whole && block->object->files > 0) &&
           (block->use != GV_BLOCK_WANTED || block->position + cache->limit / 2 < cache->reached);
}

static bool drop_oldest(gv_cache *cache, gv_block_use use) {
    gv_block *block = cache->lists[use].oldest;
    while (block && !may_drop(cache, block) && (use != GV_BLOCK_WANTED || block->holders > 0)) {
        block = block->newer;
    }
    if (!block || !may_drop(cache, block)) {
        return false;
    }
    gv_block_drop(cache, block);
    return true;
}

void gv_block_move(gv_cache *cache, gv_block *block, gv_block_use use) {
    unlist(cache, block);
    enlist(cache, block, use);
    while (cache->lists[GV_BLOCK_SPENT].cost > cache->limit / SPENT_SHARE &&
           drop_oldest(cache, GV_BLOCK_SPENT)) {
    }
}

static bool has_room(const gv_cache *cache, size_t size) {
    size_t cost = size;
    for (size_t use = 0; use < GV_BLOCK_DROPPED; use++) {
        cost += cache->lists[use].cost;
    }
    return cost <= cache->limit && size <= gv_memory_available(cache->service->memory) / MEMORY_SHARE;
}

bool gv_cache_make_room(gv_cache *cache, size_t size) {
    for (gv_block_use use = 0; use < GV_BLOCK_DROPPED; use++) {
        while (!has_room(cache, size) && drop_oldest(cache, use)) {
        }
    }
    return has_room(cache, size);
}
