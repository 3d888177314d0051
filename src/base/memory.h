/* The memory budget. Every allocation is charged to one and may be refused. All of this is thread-safe. */
#pragma once

#include "base/basics.h"

typedef struct gv_memory gv_memory;

/* Every block has this many readable and writable bytes past its end, so that loops may move whole words. */
enum {
    GV_PADDING = 64
};

/* A `limit` of 0 means most of what the machine, or the container, has. NULL if out of memory. */
gv_memory *gv_memory_create(size_t limit);
/* The budget itself lives on until its last block is freed, so that results can outlive their database. */
void gv_memory_release(gv_memory *memory);

size_t gv_memory_limit(const gv_memory *memory);
size_t gv_memory_used(const gv_memory *memory);
/* What is left under the limit. Operators that can spill size their work by it. */
size_t gv_memory_available(const gv_memory *memory);

/* `reclaim` is asked to free `wanted` bytes of cache before an allocation is refused; it says whether it
 * freed any. */
void gv_memory_set_reclaimer(gv_memory *memory, bool (*reclaim)(void *state, size_t wanted), void *state);
/* For fault tests: refuses the allocation that comes after `successes` more. A negative count turns it off.
 */
void gv_memory_fail_after(gv_memory *memory, int64_t successes);

/* Blocks are aligned to 16 bytes. These return NULL when refused; a size of 0 still gives a block. */
void *gv_allocate(gv_memory *memory, size_t size);
void *gv_allocate_zeroed(gv_memory *memory, size_t size);
/* `block` may be NULL. On failure it is left as it was. */
void *gv_reallocate(gv_memory *memory, void *block, size_t size);
void gv_free(void *block);
char *gv_duplicate_text(gv_memory *memory, const char *text);

/* `count * size`, or a size that no allocation grants if that overflows. */
static inline size_t gv_array_size(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

#define gv_new(memory, type) ((type *)gv_allocate_zeroed(memory, sizeof(type)))
#define gv_new_array(memory, type, count) ((type *)gv_allocate(memory, gv_array_size(count, sizeof(type))))
#define gv_new_zeroed(memory, type, count)                                                                   \
    ((type *)gv_allocate_zeroed(memory, gv_array_size(count, sizeof(type))))
