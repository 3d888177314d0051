/* The memory budget. A header before each block says who pays for it. Small blocks come from malloc and large
 * ones from base/pages.h. */
#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/faults.h"
#include "base/machine.h"
#include "base/pages.h"

/* The address sanitizer can only watch what comes from malloc. */
#define LARGE_BLOCK (GV_WATCHED ? SIZE_MAX : 32 * GV_KIB)

#define MOST_CACHED (512 * GV_MIB)
#define CACHED_WHEN_CLOSED (128 * GV_MIB)

enum {
    DEFAULT_PERCENT = 80,
    OWNER = 1, /* The creator's share of `held`. Charges are even, so it is the lowest bit. */
};

enum fault_state {
    NO_FAULT = -1,
    STILL_FAILING = -2,
};

struct gv_memory {
    _Atomic size_t held; /* The budget is freed when this reaches zero. */
    size_t limit;
    _Atomic int64_t successes_left; /* Or a fault_state. */
    atomic_bool fault_lasts;
    bool (*reclaim)(void *state, size_t wanted);
    void *reclaim_state;
};

typedef struct header {
    _Alignas(16) gv_memory *memory;
    size_t size;       /* As asked for. */
    size_t pages_size; /* 0 for a block from malloc. */
} header;

gv_memory *gv_memory_create(size_t limit) {
    gv_memory *memory = malloc(sizeof *memory);
    if (memory) {
        size_t chosen = limit > 0 ? limit : gv_machine_memory() / 100 * DEFAULT_PERCENT;
        *memory =
            (gv_memory){.held = OWNER, .limit = GV_MIN(chosen, SIZE_MAX / 4), .successes_left = NO_FAULT};
    }
    return memory;
}

static void refund(gv_memory *memory, size_t amount) {
    if (atomic_fetch_sub_explicit(&memory->held, amount, memory_order_acq_rel) == amount) {
        free(memory);
        gv_pages_trim(CACHED_WHEN_CLOSED);
    }
}

void gv_memory_release(gv_memory *memory) {
    if (memory) {
        memory->reclaim = NULL;
        refund(memory, OWNER);
    }
}

size_t gv_memory_limit(const gv_memory *memory) {
    return memory->limit;
}

size_t gv_memory_used(const gv_memory *memory) {
    return atomic_load_explicit(&memory->held, memory_order_relaxed) & ~(size_t)OWNER;
}

size_t gv_memory_available(const gv_memory *memory) {
    size_t used = gv_memory_used(memory);
    return used < memory->limit ? memory->limit - used : 0;
}

void gv_memory_set_reclaimer(gv_memory *memory, bool (*reclaim)(void *state, size_t wanted), void *state) {
    memory->reclaim_state = state;
    memory->reclaim = reclaim;
}

void gv_memory_fail_after(gv_memory *memory, int64_t successes) {
    memory->fault_lasts = false;
    memory->successes_left = GV_MAX(successes, NO_FAULT);
}

void gv_memory_fail_from(gv_memory *memory, int64_t successes) {
    memory->fault_lasts = true;
    memory->successes_left = successes;
}

int64_t gv_memory_successes_left(const gv_memory *memory) {
    return memory->successes_left;
}

bool gv_memory_fault_is_due(gv_memory *memory) {
    int64_t left = atomic_load_explicit(&memory->successes_left, memory_order_relaxed);
    while (GV_UNLIKELY(left >= 0)) {
        int64_t next = left == 0 && memory->fault_lasts ? STILL_FAILING : left - 1;
        if (atomic_compare_exchange_weak(&memory->successes_left, &left, next)) {
            return left == 0;
        }
    }
    return left == STILL_FAILING;
}

static bool charge(gv_memory *memory, size_t amount) {
    for (;;) {
        size_t held = atomic_fetch_add_explicit(&memory->held, amount, memory_order_relaxed) + amount;
        if (GV_LIKELY(held <= memory->limit + OWNER)) {
            return true;
        }
        atomic_fetch_sub_explicit(&memory->held, amount, memory_order_relaxed);
        if (!memory->reclaim || !memory->reclaim(memory->reclaim_state, held - memory->limit)) {
            return false;
        }
    }
}

static size_t cost_of(size_t size) {
    return sizeof(header) + size + size % 2 + GV_PADDING;
}

/* Cached pages count against the limit too, so that it bounds what the process holds. */
static size_t cache_limit(const gv_memory *memory) {
    size_t room = gv_memory_available(memory) / 2;
    return GV_MIN(room, MOST_CACHED);
}

static void *allocate(gv_memory *memory, size_t size, bool zeroed) {
    size_t cost = cost_of(size);
    if (size > memory->limit || gv_memory_fault_is_due(memory) || !charge(memory, cost)) {
        return NULL;
    }
    gv_pages pages =
        size >= LARGE_BLOCK ? gv_pages_take(cost, cache_limit(memory)) : (gv_pages){.start = malloc(cost)};
    header *block = pages.start;
    if (!block) {
        refund(memory, cost);
        return NULL;
    }
    *block = (header){memory, size, pages.size};
    if (zeroed && !pages.zeroed) {
        memset(block + 1, 0, size);
    }
    return block + 1;
}

void *gv_allocate(gv_memory *memory, size_t size) {
    return allocate(memory, size, false);
}

void *gv_allocate_zeroed(gv_memory *memory, size_t size) {
    return allocate(memory, size, true);
}

void *gv_reallocate(gv_memory *memory, void *block, size_t size) {
    void *moved = gv_allocate(memory, size);
    if (moved && block) {
        memcpy(moved, block, GV_MIN(size, ((header *)block - 1)->size));
        gv_free(block);
    }
    return moved;
}

void gv_free(void *block) {
    if (!block) {
        return;
    }
    header *start = (header *)block - 1;
    header freed = *start;
    if (freed.pages_size > 0) {
        gv_pages_give(start, freed.pages_size, cache_limit(freed.memory));
    } else {
        free(start);
    }
    refund(freed.memory, cost_of(freed.size));
}

char *gv_duplicate_text(gv_memory *memory, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = gv_allocate(memory, size);
    return copy ? memcpy(copy, text, size) : NULL;
}
