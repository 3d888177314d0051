/* A hash table in an arena, from names or other keys to numbers. It keeps the parser and the binder linear in
 * the size of a query. All zeros is an empty table. Keys are borrowed and never removed. */
#pragma once

#include "base/arena.h"

#define GV_ABSENT UINT32_MAX

typedef struct gv_lookup {
    struct gv_lookup_entry *entries;
    uint32_t count;
    uint32_t capacity;
} gv_lookup;

typedef bool (*gv_lookup_equal)(const void *a, const void *b);

/* The key's number, or GV_ABSENT. */
uint32_t gv_lookup_find(const gv_lookup *lookup, const void *key, uint32_t hash, gv_lookup_equal equal);
/* Where the key's number is kept, until the next call; GV_ABSENT is there for a new key. NULL if memory is
 * refused. */
uint32_t *gv_lookup_place(gv_arena *arena, gv_lookup *lookup, const void *key, uint32_t hash,
                          gv_lookup_equal equal);

uint32_t gv_lookup_find_name(const gv_lookup *lookup, const char *name);
uint32_t *gv_lookup_place_name(gv_arena *arena, gv_lookup *lookup, const char *name);
