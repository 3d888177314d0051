/* Blocks smaller than a huge page are runs of units inside one, called a chunk. Larger blocks are mappings of
 * their own. Empty chunks and freed mappings wait in one cache, oldest first. */
#include "base/pages.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 * 1024 * 1024,
    UNITS = 128,
    UNIT = HUGE_PAGE / UNITS,
    CACHE_ENTRIES = 256,
};

/* Sits in its own first unit, which is never free. */
typedef struct chunk {
    gv_uint128 free_units;
    struct chunk *next;
    struct chunk **link; /* What points to it. */
} chunk;

static const gv_uint128 ALL_FREE = ~(gv_uint128)1;

static struct {
    pthread_mutex_t lock;
    chunk *by_longest_run[UNITS];
    gv_pages cache[CACHE_ENTRIES];
    size_t cache_count;
    size_t cache_size;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_heap(void) {
    pthread_mutex_lock(&heap.lock);
}

static void unlock_heap(void) {
    pthread_mutex_unlock(&heap.lock);
}

__attribute__((constructor)) static void hold_heap_across_fork(void) {
    pthread_atfork(lock_heap, unlock_heap, unlock_heap);
}

static gv_pages cache_remove(size_t index) {
    gv_pages pages = heap.cache[index];
    heap.cache_count--;
    heap.cache_size -= pages.size;
    memmove(&heap.cache[index], &heap.cache[index + 1], (heap.cache_count - index) * sizeof pages);
    return pages;
}

/* Unmapping is slow, so the lock is let go meanwhile. */
static void cache_trim(size_t limit) {
    while (heap.cache_size > limit || heap.cache_count == CACHE_ENTRIES) {
        gv_pages oldest = cache_remove(0);
        unlock_heap();
        munmap(oldest.start, oldest.size);
        lock_heap();
    }
}

static void give_mapping(void *start, size_t size, size_t cache_limit) {
    if (size > cache_limit) {
        munmap(start, size);
        return;
    }
    lock_heap();
    cache_trim(cache_limit - size);
    heap.cache[heap.cache_count++] = (gv_pages){start, size, false};
    heap.cache_size += size;
    unlock_heap();
}

static gv_pages map_aligned(size_t size) {
    char *mapped = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return (gv_pages){0};
    }
    size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead > 0) {
        munmap(mapped, lead);
    }
    munmap(mapped + lead + size, HUGE_PAGE - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE);
    return (gv_pages){mapped + lead, size, true};
}

/* Cuts `size`, a multiple of HUGE_PAGE, from the smallest cached mapping that has it, the newest on a tie. */
static gv_pages cache_take(size_t size) {
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < heap.cache_count; i++) {
        if (heap.cache[i].size >= size && (best == SIZE_MAX || heap.cache[i].size <= heap.cache[best].size)) {
            best = i;
        }
    }
    if (best == SIZE_MAX) {
        return (gv_pages){0};
    }
    gv_pages *found = &heap.cache[best];
    if (found->size - size <= size / 2) {
        return cache_remove(best);
    }
    found->size -= size;
    heap.cache_size -= size;
    return (gv_pages){(char *)found->start + found->size, size, false};
}

/* Moves cached pages, none of which was long enough alone, into a new mapping. That is far quicker than
 * having the system clear new ones, and keeps the process from holding more than it has ever needed at once.
 */
static void reuse_cached(gv_pages *fresh) {
#ifdef MREMAP_FIXED
    for (size_t filled = 0; filled < fresh->size; filled += HUGE_PAGE) {
        lock_heap();
        gv_pages page = cache_take(HUGE_PAGE);
        unlock_heap();
        if (!page.start) {
            return;
        }
        char *place = (char *)fresh->start + filled;
        fresh->zeroed = false;
        if (mremap(page.start, HUGE_PAGE, HUGE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED) {
            /* The failure may have left a hole at `place`. */
            munmap(page.start, HUGE_PAGE);
            munmap(fresh->start, fresh->size);
            *fresh = (gv_pages){0};
        }
    }
#else
    (void)fresh;
#endif
}

static gv_pages take_mapping(size_t size, size_t cache_limit) {
    lock_heap();
    gv_pages pages = cache_take(size);
    cache_trim(cache_limit);
    unlock_heap();
    if (!pages.start) {
        pages = map_aligned(size);
        reuse_cached(&pages);
    }
    if (!pages.start) {
        gv_pages_trim(0);
        pages = map_aligned(size);
    }
    return pages;
}

static gv_uint128 run_of(size_t first, size_t count) {
    return (((gv_uint128)1 << count) - 1) << first;
}

static void chunk_link(chunk *linked) {
    size_t longest = 0;
    for (gv_uint128 runs = linked->free_units; runs != 0; runs &= runs >> 1) {
        longest++;
    }
    linked->link = &heap.by_longest_run[longest];
    linked->next = *linked->link;
    if (linked->next) {
        linked->next->link = &linked->next;
    }
    *linked->link = linked;
}

static void chunk_unlink(chunk *linked) {
    *linked->link = linked->next;
    if (linked->next) {
        linked->next->link = linked->link;
    }
}

/* `from` is unlinked and has a run of `count` free units. */
static gv_pages chunk_cut(chunk *from, size_t count) {
    gv_uint128 starts = from->free_units;
    for (size_t i = 1; i < count; i++) {
        starts &= starts >> 1;
    }
    size_t first =
        (uint64_t)starts ? __builtin_ctzll((uint64_t)starts) : 64 + __builtin_ctzll((uint64_t)(starts >> 64));
    from->free_units &= ~run_of(first, count);
    chunk_link(from);
    return (gv_pages){(char *)from + first * UNIT, count * UNIT, false};
}

static gv_pages take_units(size_t count, size_t cache_limit) {
    lock_heap();
    chunk *from = NULL;
    for (size_t longest = count; longest < UNITS && !from; longest++) {
        from = heap.by_longest_run[longest];
    }
    if (from) {
        chunk_unlink(from);
    } else {
        unlock_heap();
        from = take_mapping(HUGE_PAGE, cache_limit).start;
        if (!from) {
            return (gv_pages){0};
        }
        from->free_units = ALL_FREE;
        lock_heap();
    }
    gv_pages pages = chunk_cut(from, count);
    unlock_heap();
    return pages;
}

static void give_units(char *start, size_t count, size_t cache_limit) {
    size_t offset = (uintptr_t)start % HUGE_PAGE;
    chunk *owner = (chunk *)(start - offset);
    lock_heap();
    chunk_unlink(owner);
    owner->free_units |= run_of(offset / UNIT, count);
    bool empty = owner->free_units == ALL_FREE;
    if (!empty) {
        chunk_link(owner);
    }
    unlock_heap();
    if (empty) {
        give_mapping(owner, HUGE_PAGE, cache_limit);
    }
}

gv_pages gv_pages_take(size_t size, size_t cache_limit) {
    size_t units = gv_divide_up(size, UNIT);
    return units < UNITS ? take_units(units, cache_limit)
                         : take_mapping(gv_divide_up(size, HUGE_PAGE) * HUGE_PAGE, cache_limit);
}

void gv_pages_give(void *start, size_t size, size_t cache_limit) {
    if (size < HUGE_PAGE) {
        give_units(start, size / UNIT, cache_limit);
    } else {
        give_mapping(start, size, cache_limit);
    }
}

void gv_pages_trim(size_t cache_limit) {
    lock_heap();
    cache_trim(cache_limit);
    unlock_heap();
}
