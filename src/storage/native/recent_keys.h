/* The keys that an index has gained since the last checkpoint, as hashes that lead to rows. The table is only
 * ever added to, so all the versions that point to it share it and a commit copies nothing: a reader may meet
 * entries of later or abandoned transactions, which fail its comparison like any other false candidate. */
#pragma once

#include "storage/segment/key_run.h"
#include "storage/version/heap.h"

typedef struct gv_recent_key {
    uint32_t hash;
    uint32_t row;
    uint32_t next; /* In the chain: an index plus one, or 0. */
} gv_recent_key;

typedef struct gv_recent_keys {
    uint32_t capacity;
    _Atomic uint32_t count;
    uint32_t stale;          /* About how many entries no longer hold. */
    _Atomic uint64_t wasted; /* About how many such entries look-ups have had to weed out. */
    _Atomic uint32_t *chains;
    gv_recent_key entries[];
} gv_recent_keys;

/* With the entries of `old`, which may be NULL, and room for `extra` more. NULL if refused. */
gv_recent_keys *gv_recent_keys_make(gv_heap *heap, const gv_recent_keys *old, uint32_t extra);

/* There is room for `count` more. Nulls are left out. */
gv_status gv_recent_keys_add(gv_recent_keys *recent, gv_arena *arena, const gv_vector *keys,
                             const gv_node *nodes, uint32_t count);
/* As gv_key_run_find, but a row may repeat. */
gv_status gv_recent_keys_find(const gv_recent_keys *recent, gv_arena *arena, const gv_vector *keys,
                              uint32_t count, gv_candidates *candidates);
/* The nodes of all entries, each once, in order. */
gv_status gv_recent_keys_nodes(const gv_recent_keys *recent, gv_arena *arena, uint32_t table, gv_node **nodes,
                               uint32_t *count);
