/* Things in an arena that hold what it cannot free, such as a library's machine code. */
#pragma once

#include "base/arena.h"

/* As gv_arena_zeroed, but the allocation is passed to `finalize` when the arena frees or forgets it. */
void *gv_arena_finalized(gv_arena *arena, size_t size, void (*finalize)(void *allocation));
