/* The memory of everything that has changed since a checkpoint. Blocks are copied on write: each bears the
 * stamp of the transaction that made it, and only that one may change it. A rollback forgets the
 * transaction's blocks wholesale, so a write that fails half-way has nothing to undo. A block that was
 * replaced is reused once no snapshot can see it. Only the writer calls any of this. */
#pragma once

#include "base/arena.h"

enum {
    GV_HEAP_CLASSES = 168
};

typedef struct gv_block_header {
    uint32_t stamp;
    uint32_t size_class;
} gv_block_header;

typedef struct gv_heap {
    gv_arena arena; /* Also for what is never changed, such as the bytes of strings. */
    uint32_t stamp;
    gv_arena_mark start;
    size_t size_at_start;
    struct gv_retired_block *retired; /* A queue, in the order of the stamps. */
    size_t retired_first;
    size_t retired_at_start;
    size_t retired_count;
    size_t retired_capacity;
    bool has_discarded; /* The free lists may hold blocks that a rollback takes away. */
    void *free_blocks[GV_HEAP_CLASSES];
} gv_heap;

void gv_heap_free(gv_heap *heap);

/* Starts a transaction. No snapshot is older than the commit stamped `oldest_stamp`. */
void gv_heap_begin(gv_heap *heap, uint32_t stamp, uint32_t oldest_stamp);
void gv_heap_rollback(gv_heap *heap);

/* Aligned to 8 bytes. NULL if refused. */
void *gv_heap_allocate(gv_heap *heap, size_t size);
void *gv_heap_zeroed(gv_heap *heap, size_t size);
/* Says that this transaction's version no longer holds the block, which may be NULL. It stays readable until
 * the transaction ends. */
void gv_heap_retire(gv_heap *heap, const void *block);
/* The same for a block that nothing reads any more. If it is this transaction's, it is reused at once. */
void gv_heap_discard(gv_heap *heap, const void *block);
/* At least the size that was asked for. */
size_t gv_heap_capacity(const void *block);

static inline bool gv_heap_owns(const gv_heap *heap, const void *block) {
    return ((const gv_block_header *)block)[-1].stamp == heap->stamp;
}

/* In these two, `link` is the address of a pointer, itself writable, to a block or NULL. */

/* Leaves a writable block of at least `size` bytes that starts with the first `used` of the old one. */
gv_status gv_heap_reserve(gv_heap *heap, void *link, size_t used, size_t size);

/* Leaves a writable block of `size` bytes: the old one, a copy of it, or zeros if there was none. */
static inline gv_status gv_heap_own(gv_heap *heap, void *link, size_t size) {
    void *block;
    memcpy(&block, link, sizeof block);
    if (block) {
        return gv_heap_owns(heap, block) ? GV_OK : gv_heap_reserve(heap, link, size, size);
    }
    block = gv_heap_zeroed(heap, size);
    memcpy(link, &block, sizeof block);
    return block ? GV_OK : GV_NO_MEMORY;
}

/* Appends to a GV_ARRAY whose items are a block, and evaluates to a status. Its capacity is not used. */
#define gv_heap_push(heap, array, ...)                                                                       \
    (gv_heap_reserve(heap, &(array)->items, (array)->count * sizeof(__typeof__((array)->items[0])),          \
                     ((array)->count + 1) * sizeof(__typeof__((array)->items[0]))) == GV_OK                  \
         ? ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, GV_OK)                         \
         : GV_NO_MEMORY)

/* Makes the items of such an array writable. */
#define gv_heap_own_items(heap, array)                                                                       \
    ((array)->items                                                                                          \
         ? gv_heap_own(heap, &(array)->items, (array)->count * sizeof(__typeof__((array)->items[0])))        \
         : GV_OK)

/* Takes an item out of an array whose items are writable. */
#define gv_remove_item(array, index)                                                                         \
    memmove((array)->items + (index), (array)->items + (index) + 1,                                          \
            (--(array)->count - (index)) * sizeof(__typeof__((array)->items[0])))
