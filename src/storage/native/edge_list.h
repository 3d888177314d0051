/* The edges of one node that has been written to: a whole sorted copy, so that readers see the same shape as
 * in a segment. A long list would move much for each insertion, so its changes wait in a short sorted buffer
 * and are merged when that fills, when the list is read whole, or at the commit. Committed lists have none.
 */
#pragma once

#include "storage/search.h"
#include "storage/version/transaction.h"

#define GV_NO_SLOT UINT32_MAX

typedef struct gv_edge {
    uint32_t neighbour;
    uint32_t ordinal;
    uint32_t slot; /* The position of its properties in the group. Only forward lists keep it. */
} gv_edge;

typedef struct gv_edge_list {
    uint32_t degree; /* With the waiting changes, */
    uint32_t count;  /* and without them. */
    uint32_t capacity;
    _Atomic uint16_t waiting_count;
    bool has_ordinals;
    bool has_slots;
    gv_edge *waiting; /* One with GV_NO_SLOT is a removal. */
    uint32_t lanes[]; /* The neighbours; then, if it has them, the ordinals and the slots. */
} gv_edge_list;

/* Any worker may call these. */

static inline uint32_t gv_edge_list_waiting_count(const gv_edge_list *list) {
    return atomic_load_explicit(&list->waiting_count, memory_order_acquire);
}

/* These two tell all, and stay put, only if no change is waiting. */
static inline gv_edges gv_edge_list_merged_part(const gv_edge_list *list) {
    return (gv_edges){list->lanes, list->has_ordinals ? list->lanes + list->capacity : NULL, list->count};
}

static inline const uint32_t *gv_edge_list_slots(const gv_edge_list *list) {
    return list->lanes + (size_t)(1 + list->has_ordinals) * list->capacity;
}

/* Merges the waiting changes first. */
gv_edges gv_edge_list_edges(gv_edge_list *list);
/* GV_NO_SLOT if there is no such edge. */
uint32_t gv_edge_list_find(const gv_edge_list *list, uint32_t neighbour, uint32_t ordinal);
gv_status gv_edge_list_between(const gv_edge_list *list, gv_arena *arena, uint32_t neighbour,
                               gv_edges *edges);

/* Only the writer calls these. `link` is writable, and what it points to is copied if it is not. */

/* A list of stored edges, whose slots count from `first_slot` unless that is GV_NO_SLOT. NULL if refused. */
gv_edge_list *gv_edge_list_make(gv_heap *heap, const gv_edges *edges, uint32_t first_slot);
/* `list` may be NULL. */
void gv_edge_list_free(gv_edge_list *list, gv_heap *heap);
/* Greater than that of any edge to the neighbour. */
uint64_t gv_edge_list_next_ordinal(const gv_edge_list *list, uint32_t neighbour);
/* The edge is not in the list yet. */
gv_status gv_edge_list_insert(gv_edge_list **link, gv_writer *writer, gv_edge edge);
gv_status gv_edge_list_remove(gv_edge_list **link, gv_writer *writer, uint32_t neighbour, uint32_t ordinal,
                              bool *found);
/* Merges the waiting changes of all the transaction's lists. */
void gv_edge_lists_settle(gv_writer *writer);
