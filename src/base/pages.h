/* Large blocks, in huge pages that are reused so that a repeated job causes no page faults. The cache of free
 * pages belongs to the process. Thread-safe. Only memory.c should need this. */
#pragma once

#include "base/basics.h"

typedef struct gv_pages {
    void *start; /* NULL if the system refused. */
    size_t size; /* At least what was asked for. */
    bool zeroed;
} gv_pages;

/* `cache_limit` is how many bytes of free pages may stay mapped afterwards. */
gv_pages gv_pages_take(size_t size, size_t cache_limit);
void gv_pages_give(void *start, size_t size, size_t cache_limit);
void gv_pages_trim(size_t cache_limit);
