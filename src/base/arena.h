/* Bump allocation for things that die together, and arrays that grow inside an arena. Not thread-safe. */
#pragma once

#include "base/memory.h"

typedef struct gv_arena {
    gv_memory *memory;
    struct gv_arena_block *block; /* The one being filled. */
    struct gv_arena_block *spare; /* Those that a rewind gave back. */
    char *next;
    char *end;
    size_t size; /* Bytes held, spare blocks included. */
} gv_arena;

typedef struct gv_arena_mark {
    struct gv_arena_block *block;
    char *next;
} gv_arena_mark;

/* Allocates nothing until first used. */
static inline gv_arena gv_arena_make(gv_memory *memory) {
    return (gv_arena){.memory = memory};
}

/* Frees everything. The arena may be used again. */
void gv_arena_free(gv_arena *arena);
/* Forgets the contents and keeps the blocks. */
void gv_arena_reset(gv_arena *arena);
/* Moves all of `from`'s contents into `arena`, leaving `from` empty. */
void gv_arena_adopt(gv_arena *arena, gv_arena *from);

static inline gv_arena_mark gv_arena_position(const gv_arena *arena) {
    return (gv_arena_mark){arena->block, arena->next};
}

/* Forgets what was allocated since `mark`, and keeps the blocks. */
void gv_arena_rewind(gv_arena *arena, gv_arena_mark mark);

/* Frees the blocks that hold nothing. */
void gv_arena_trim(gv_arena *arena);

enum {
    GV_CACHE_LINE = 64,
    GV_LINED_SIZE = 1024, /* From this size on an allocation starts a cache line, so that no vector register
                             straddles two. */
};

void *gv_arena_allocate_block(gv_arena *arena, size_t size);

/* Aligned to 16 bytes and followed by GV_PADDING readable bytes. NULL when refused, never for a size of 0. */
static inline void *gv_arena_allocate(gv_arena *arena, size_t size) {
    size_t room = (size_t)(arena->end - arena->next);
    size_t gap = size >= GV_LINED_SIZE ? -(uintptr_t)arena->next % GV_CACHE_LINE : 0;
    if (GV_UNLIKELY(size >= room || size + gap >= room)) {
        return gv_arena_allocate_block(arena, size);
    }
    char *allocation = arena->next + gap;
    arena->next = allocation + ((size + 15) & ~(size_t)15);
    return allocation;
}

void *gv_arena_zeroed(gv_arena *arena, size_t size);
void *gv_arena_copy(gv_arena *arena, const void *data, size_t size);
/* These two end their text with a NUL. */
char *gv_arena_text(gv_arena *arena, const char *text, size_t length);
char *gv_arena_printf(gv_arena *arena, const char *format, ...) GV_PRINTF(2);

#define gv_arena_new(arena, type) ((type *)gv_arena_zeroed(arena, sizeof(type)))
#define gv_arena_array(arena, type, count)                                                                   \
    ((type *)gv_arena_allocate(arena, gv_array_size(count, sizeof(type))))
#define gv_arena_zeros(arena, type, count)                                                                   \
    ((type *)gv_arena_zeroed(arena, gv_array_size(count, sizeof(type))))

/* A growing array. All zeros is an empty one. Growing moves the items. */
#define GV_ARRAY(type)                                                                                       \
    struct {                                                                                                 \
        type *items;                                                                                         \
        uint32_t count;                                                                                      \
        uint32_t capacity;                                                                                   \
    }

/* Makes room for `extra` more items. `items` points to the array's pointer. */
bool gv_array_grow(gv_arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size,
                   uint32_t extra);

/* Makes room in a GV_ARRAY, and says whether it could. */
#define gv_reserve(arena, array, extra)                                                                      \
    ((uint64_t)(array)->count + (extra) <= (array)->capacity ||                                              \
     gv_array_grow(arena, &(array)->items, (array)->count, &(array)->capacity,                               \
                   sizeof(__typeof__((array)->items[0])), extra))

/* Appends to a GV_ARRAY and evaluates to a status. */
#define gv_push(arena, array, ...)                                                                           \
    (gv_reserve(arena, array, 1) ? ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, GV_OK) \
                                 : GV_NO_MEMORY)

/* Loops with `item` pointing to each element of a GV_ARRAY. */
#define GV_EACH(item, array)                                                                                 \
    for (__typeof__(&*(array).items) item = (array).items; item && item != (array).items + (array).count;    \
         item++)
