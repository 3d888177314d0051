/* An arena is a stack of blocks, each as large as all before it, up to a bound.
 *
 * Under the address sanitizer an arena always looks full, so that every allocation comes here. Then each can
 * be refused by a fault test, and whatever is not allocated is forbidden to touch. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/faults.h"
#include "base/finalizer.h"

#define FIRST_BLOCK GV_KIB
/* Two of these fit in a huge page, beside its own bookkeeping. */
#define LARGEST_BLOCK (GV_MIB - 16 * GV_KIB)

enum {
    ALIGNMENT = 16,
    FIRST_CAPACITY = 4,
    /* Left out of a block so that, with the allocator's own bytes, it still fits a round number of pages. */
    OVERHEAD = 128,
};

/* Comes just before the allocation that it is for. */
typedef struct finalizer {
    _Alignas(ALIGNMENT) struct finalizer *previous;
    void (*finalize)(void *allocation);
} finalizer;

typedef struct gv_arena_block {
    _Alignas(ALIGNMENT) struct gv_arena_block *previous;
    size_t size; /* Of what follows; a multiple of ALIGNMENT. */
    finalizer *last_finalizer;
} block;

static void finalize_from(block *whole, const void *start) {
    while (GV_UNLIKELY(whole->last_finalizer) && (const void *)whole->last_finalizer >= start) {
        finalizer *due = whole->last_finalizer;
        whole->last_finalizer = due->previous;
        due->finalize(due + 1);
    }
}

static char *end_of(block *whole) {
    return (char *)(whole + 1) + whole->size;
}

static void free_blocks(gv_arena *arena, block **list) {
    while (*list) {
        block *freed = *list;
        *list = freed->previous;
        arena->size -= freed->size;
        finalize_from(freed, freed);
        gv_free(freed);
    }
}

void gv_arena_free(gv_arena *arena) {
    /* The arena may itself live in one of its blocks. */
    gv_arena freed = *arena;
    *arena = gv_arena_make(arena->memory);
    free_blocks(&freed, &freed.spare);
    free_blocks(&freed, &freed.block);
}

void gv_arena_rewind(gv_arena *arena, gv_arena_mark mark) {
    while (arena->block != mark.block) {
        block *emptied = arena->block;
        finalize_from(emptied, emptied);
        arena->block = emptied->previous;
        emptied->previous = arena->spare;
        arena->spare = emptied;
        GV_FORBID(emptied + 1, emptied->size);
    }
    if (mark.block) {
        finalize_from(mark.block, mark.next);
    }
    arena->next = mark.next;
    arena->end = mark.block ? end_of(mark.block) : NULL;
    if (GV_WATCHED && arena->end - arena->next > GV_PADDING) {
        GV_FORBID(arena->next + GV_PADDING, (size_t)(arena->end - arena->next) - GV_PADDING);
    }
    arena->end = GV_WATCHED ? arena->next : arena->end;
}

void gv_arena_trim(gv_arena *arena) {
    free_blocks(arena, &arena->spare);
}

void gv_arena_reset(gv_arena *arena) {
    gv_arena_rewind(arena, (gv_arena_mark){0});
}

void gv_arena_adopt(gv_arena *arena, gv_arena *from) {
    free_blocks(from, &from->spare);
    if (!from->block) {
        return;
    }
    block *bottom = from->block;
    while (bottom->previous) {
        bottom = bottom->previous;
    }
    bottom->previous = arena->block;
    arena->block = from->block;
    arena->next = from->next;
    arena->end = from->end;
    arena->size += from->size;
    *from = gv_arena_make(from->memory);
}

static block *take_spare(gv_arena *arena, size_t size) {
    for (block **link = &arena->spare; *link; link = &(*link)->previous) {
        block *spare = *link;
        if (spare->size >= size) {
            *link = spare->previous;
            return spare;
        }
    }
    return NULL;
}

static block *new_block(gv_arena *arena, size_t size) {
    size_t doubled = GV_MIN(gv_power_of_two(GV_MAX(arena->size, FIRST_BLOCK)), LARGEST_BLOCK) - OVERHEAD;
    size = GV_MAX(size, doubled);
    /* None of the spare blocks was large enough, so they would only pile up. */
    free_blocks(arena, &arena->spare);
    block *added = gv_allocate(arena->memory, sizeof *added + size);
    if (added) {
        *added = (block){.size = size};
        arena->size += size;
        GV_FORBID(added + 1, size);
    }
    return added;
}

static void *take(gv_arena *arena, size_t size) {
    char *start = arena->next;
    arena->next += size;
    arena->end = GV_WATCHED ? arena->next : end_of(arena->block);
    GV_PERMIT(start, size + GV_PADDING);
    return start;
}

void *gv_arena_allocate_block(gv_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2 || (GV_WATCHED && gv_memory_fault_is_due(arena->memory))) {
        return NULL;
    }
    size = gv_divide_up(size, ALIGNMENT) * ALIGNMENT;
    if (GV_WATCHED && arena->block && size < (size_t)(end_of(arena->block) - arena->next)) {
        return take(arena, size);
    }
    size_t slack = size >= GV_LINED_SIZE ? GV_CACHE_LINE : 0;
    block *added = take_spare(arena, size + slack);
    if (!added) {
        added = new_block(arena, size + slack);
    }
    if (!added) {
        return NULL;
    }
    added->previous = arena->block;
    arena->block = added;
    arena->next = (char *)(added + 1);
    arena->next += slack > 0 ? -(uintptr_t)arena->next % GV_CACHE_LINE : 0;
    return take(arena, size);
}

void *gv_arena_zeroed(gv_arena *arena, size_t size) {
    void *allocation = gv_arena_allocate(arena, size);
    return allocation ? memset(allocation, 0, size) : NULL;
}

void *gv_arena_finalized(gv_arena *arena, size_t size, void (*finalize)(void *allocation)) {
    finalizer *added = gv_arena_zeroed(arena, sizeof *added + size);
    if (!added) {
        return NULL;
    }
    *added = (finalizer){arena->block->last_finalizer, finalize};
    arena->block->last_finalizer = added;
    return added + 1;
}

void *gv_arena_copy(gv_arena *arena, const void *data, size_t size) {
    void *copy = gv_arena_allocate(arena, size);
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
}

char *gv_arena_text(gv_arena *arena, const char *text, size_t length) {
    char *copy = gv_arena_allocate(arena, length + 1);
    if (copy) {
        if (length > 0) {
            memcpy(copy, text, length);
        }
        copy[length] = '\0';
    }
    return copy;
}

char *gv_arena_printf(gv_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : gv_arena_allocate(arena, (size_t)length + 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

bool gv_array_grow(gv_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size,
                   uint32_t extra) {
    if (count > UINT32_MAX / 2 || extra > UINT32_MAX / 2) {
        return false;
    }
    uint32_t wanted = GV_MAX(count + GV_MAX(count, extra), FIRST_CAPACITY);
    void *grown = gv_arena_allocate(arena, gv_array_size(wanted, item_size));
    if (!grown) {
        return false;
    }
    if (count > 0) {
        const void *old;
        memcpy(&old, items, sizeof old);
        memcpy(grown, old, count * item_size);
    }
    memcpy(items, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}
