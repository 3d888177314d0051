/* Blocks come in size classes, four to each doubling, from a free list or else from the arena. */
#include "storage/version/heap.h"

#define LARGEST_BLOCK ((size_t)1 << 44)

enum {
    UNIT = 16,
    EXACT_CLASSES = 8,
    STEPS = 4,
    SMALLEST_QUEUE = 64,
};

typedef struct gv_retired_block {
    gv_block_header *header;
    uint32_t stamp; /* Of the first version that does not hold it. */
} retired_block;

static uint32_t class_for(size_t size) {
    size_t units = gv_divide_up(size + sizeof(gv_block_header), UNIT);
    if (units <= EXACT_CLASSES) {
        return (uint32_t)units;
    }
    unsigned shift = 63 - __builtin_clzll(units - 1) - 2;
    return shift * STEPS + (uint32_t)((units - 1) >> shift) + 1;
}

static size_t class_size(uint32_t size_class) {
    if (size_class <= EXACT_CLASSES) {
        return (size_t)size_class * UNIT;
    }
    uint32_t below = size_class - 1;
    return ((size_t)(below % STEPS + STEPS + 1) << (below / STEPS - 1)) * UNIT;
}

void gv_heap_free(gv_heap *heap) {
    gv_free(heap->retired);
    gv_arena_free(&heap->arena);
}

static void make_free(gv_heap *heap, gv_block_header *header) {
    *(void **)(header + 1) = heap->free_blocks[header->size_class];
    heap->free_blocks[header->size_class] = header;
}

void gv_heap_begin(gv_heap *heap, uint32_t stamp, uint32_t oldest_stamp) {
    while (heap->retired_first < heap->retired_count &&
           heap->retired[heap->retired_first].stamp <= oldest_stamp) {
        make_free(heap, heap->retired[heap->retired_first++].header);
    }
    if (heap->retired_first > heap->retired_count / 2) {
        heap->retired_count -= heap->retired_first;
        memmove(heap->retired, heap->retired + heap->retired_first,
                heap->retired_count * sizeof(retired_block));
        heap->retired_first = 0;
    }
    heap->stamp = stamp;
    heap->has_discarded = false;
    heap->start = gv_arena_position(&heap->arena);
    heap->size_at_start = heap->arena.size;
    heap->retired_at_start = heap->retired_count;
}

void gv_heap_rollback(gv_heap *heap) {
    if (heap->has_discarded) {
        memset(heap->free_blocks, 0, sizeof heap->free_blocks);
    }
    heap->retired_count = heap->retired_at_start;
    gv_arena_rewind(&heap->arena, heap->start);
    gv_arena_trim(&heap->arena);
}

void *gv_heap_allocate(gv_heap *heap, size_t size) {
    if (size > LARGEST_BLOCK) {
        return NULL;
    }
    uint32_t size_class = class_for(size);
    gv_block_header *header = heap->free_blocks[size_class];
    if (header) {
        heap->free_blocks[size_class] = *(void **)(header + 1);
    } else {
        header = gv_arena_allocate(&heap->arena, class_size(size_class));
    }
    if (!header) {
        return NULL;
    }
    *header = (gv_block_header){heap->stamp, size_class};
    return header + 1;
}

void *gv_heap_zeroed(gv_heap *heap, size_t size) {
    void *block = gv_heap_allocate(heap, size);
    return block ? memset(block, 0, size) : NULL;
}

size_t gv_heap_capacity(const void *block) {
    return class_size(((const gv_block_header *)block)[-1].size_class) - sizeof(gv_block_header);
}

/* A block that cannot be queued merely waits for the next checkpoint. */
void gv_heap_retire(gv_heap *heap, const void *block) {
    if (!block) {
        return;
    }
    if (heap->retired_count == heap->retired_capacity) {
        size_t capacity = GV_MAX(heap->retired_capacity * 2, SMALLEST_QUEUE);
        retired_block *grown = gv_reallocate(heap->arena.memory, heap->retired, capacity * sizeof *grown);
        if (!grown) {
            return;
        }
        heap->retired = grown;
        heap->retired_capacity = capacity;
    }
    heap->retired[heap->retired_count++] = (retired_block){(gv_block_header *)block - 1, heap->stamp};
}

void gv_heap_discard(gv_heap *heap, const void *block) {
    if (gv_heap_owns(heap, block)) {
        make_free(heap, (gv_block_header *)block - 1);
        heap->has_discarded = true;
    } else {
        gv_heap_retire(heap, block);
    }
}

gv_status gv_heap_reserve(gv_heap *heap, void *link, size_t used, size_t size) {
    void *old;
    memcpy(&old, link, sizeof old);
    if (old && gv_heap_owns(heap, old)) {
        if (size <= gv_heap_capacity(old)) {
            return GV_OK;
        }
        /* What grows twice in one transaction is likely to go on. */
        size = GV_MAX(size, 2 * used);
    }
    void *block = gv_heap_allocate(heap, size);
    GV_NEED(block);
    if (old) {
        memcpy(block, old, used);
        gv_heap_retire(heap, old);
    }
    memcpy(link, &block, sizeof block);
    return GV_OK;
}
