/* A list always has room for its waiting insertions, so that merging them cannot fail. With a buffer of about
 * the square root of the list's length, a change moves about that many edges. */
#include "storage/native/edge_list.h"

#include <pthread.h>

enum {
    LONG_LIST = 1024,
    MOST_WAITING = 1 << 14,
};

/* The workers of a write transaction may reach one unmerged list at once. That is rare, so one lock serves.
 */
static pthread_mutex_t merging = PTHREAD_MUTEX_INITIALIZER;

static uint32_t lane_count(const gv_edge_list *list) {
    return 1 + list->has_ordinals + list->has_slots;
}

static uint32_t *lane(const gv_edge_list *list, uint32_t index) {
    return (uint32_t *)list->lanes + (size_t)index * list->capacity;
}

static void set_waiting_count(gv_edge_list *list, uint32_t count) {
    atomic_store_explicit(&list->waiting_count, (uint16_t)count, memory_order_release);
}

static void move_edges(gv_edge_list *list, uint32_t to, uint32_t from, uint32_t count) {
    for (uint32_t i = 0; i < lane_count(list) && count > 0 && to != from; i++) {
        memmove(lane(list, i) + to, lane(list, i) + from, count * sizeof(uint32_t));
    }
}

static void put_edge(gv_edge_list *list, uint32_t index, gv_edge edge) {
    list->lanes[index] = edge.neighbour;
    if (list->has_ordinals) {
        lane(list, 1)[index] = edge.ordinal;
    }
    if (list->has_slots) {
        lane(list, 1 + list->has_ordinals)[index] = edge.slot;
    }
}

/* Searches the merged edges from `first` up to `end`. */
static uint32_t search_between(const gv_edge_list *list, uint32_t first, uint32_t end, const gv_edge *edge) {
    gv_edges part = {list->lanes + first, list->has_ordinals ? lane(list, 1) + first : NULL, end - first};
    return first + gv_edges_search(&part, edge->neighbour, edge->ordinal);
}

/* Closes the gaps from the front, then opens the new ones from the back. */
static void merge_waiting(gv_edge_list *list) {
    uint32_t count = gv_edge_list_waiting_count(list);
    if (count == 0) {
        return;
    }
    uint32_t kept = 0;
    uint32_t next = 0;
    for (const gv_edge *change = list->waiting; change < list->waiting + count; change++) {
        if (change->slot == GV_NO_SLOT) {
            uint32_t index = search_between(list, next, list->count, change);
            move_edges(list, kept, next, index - next);
            kept += index - next;
            next = index + 1;
        }
    }
    move_edges(list, kept, next, list->count - next);
    uint32_t end = kept + list->count - next;
    uint32_t shift = list->degree - end;
    for (const gv_edge *change = list->waiting + count; shift > 0;) {
        if ((--change)->slot != GV_NO_SLOT) {
            uint32_t index = search_between(list, 0, end, change);
            move_edges(list, index + shift, index, end - index);
            put_edge(list, index + --shift, *change);
            end = index;
        }
    }
    list->count = list->degree;
    set_waiting_count(list, 0);
}

static bool lock_if_waiting(const gv_edge_list *list) {
    return GV_UNLIKELY(gv_edge_list_waiting_count(list) > 0) && pthread_mutex_lock(&merging) == 0;
}

static void unlock(bool locked) {
    if (locked) {
        pthread_mutex_unlock(&merging);
    }
}

gv_edges gv_edge_list_edges(gv_edge_list *list) {
    if (lock_if_waiting(list)) {
        merge_waiting(list);
        unlock(true);
    }
    return gv_edge_list_merged_part(list);
}

static uint64_t order_of(uint32_t neighbour, uint32_t ordinal) {
    return (uint64_t)neighbour << 32 | ordinal;
}

/* The index of the first waiting change that is not before the given edge. */
static uint32_t search_waiting(const gv_edge_list *list, uint32_t neighbour, uint32_t ordinal) {
    uint32_t low = 0;
    for (uint32_t span = gv_edge_list_waiting_count(list); span > 0; span /= 2) {
        const gv_edge *middle = &list->waiting[low + span / 2];
        low +=
            order_of(middle->neighbour, middle->ordinal) < order_of(neighbour, ordinal) ? span - span / 2 : 0;
    }
    return low;
}

static gv_edge *find_waiting(const gv_edge_list *list, uint32_t neighbour, uint32_t ordinal) {
    uint32_t index = search_waiting(list, neighbour, ordinal);
    bool found = index < gv_edge_list_waiting_count(list) && list->waiting[index].neighbour == neighbour &&
                 list->waiting[index].ordinal == ordinal;
    return found ? &list->waiting[index] : NULL;
}

uint32_t gv_edge_list_find(const gv_edge_list *list, uint32_t neighbour, uint32_t ordinal) {
    bool locked = lock_if_waiting(list);
    const gv_edge *change = locked ? find_waiting(list, neighbour, ordinal) : NULL;
    gv_edges edges = gv_edge_list_merged_part(list);
    uint32_t index = gv_edges_search(&edges, neighbour, ordinal);
    uint32_t slot = GV_NO_SLOT;
    if (change) {
        slot = change->slot;
    } else if (gv_edges_have_at(&edges, index, neighbour, ordinal)) {
        slot = gv_edge_list_slots(list)[index];
    }
    unlock(locked);
    return slot;
}

/* Copies, because another worker may merge the list while the caller reads. */
static gv_status copy_with_waiting(const gv_edge_list *list, gv_arena *arena, uint32_t neighbour,
                                   gv_edges *edges) {
    uint32_t change = search_waiting(list, neighbour, 0);
    uint32_t end = search_waiting(list, neighbour + 1, 0);
    uint32_t most = edges->count + end - change;
    uint32_t *neighbours = gv_arena_array(arena, uint32_t, most);
    uint32_t *ordinals = gv_arena_array(arena, uint32_t, most);
    GV_NEED(neighbours && ordinals);
    uint32_t count = 0;
    for (uint32_t index = 0; index < edges->count || change < end;) {
        uint32_t ordinal = index < edges->count && edges->ordinals ? edges->ordinals[index] : 0;
        if (change == end || (index < edges->count && ordinal < list->waiting[change].ordinal)) {
            ordinals[count++] = ordinal;
            index++;
        } else if (list->waiting[change++].slot == GV_NO_SLOT) {
            index++;
        } else {
            ordinals[count++] = list->waiting[change - 1].ordinal;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        neighbours[i] = neighbour;
    }
    *edges = (gv_edges){neighbours, list->has_ordinals ? ordinals : NULL, count};
    return GV_OK;
}

gv_status gv_edge_list_between(const gv_edge_list *list, gv_arena *arena, uint32_t neighbour,
                               gv_edges *edges) {
    bool locked = lock_if_waiting(list);
    gv_edges all = gv_edge_list_merged_part(list);
    *edges = gv_edges_to(&all, neighbour);
    gv_status status = locked ? copy_with_waiting(list, arena, neighbour, edges) : GV_OK;
    unlock(locked);
    return status;
}

uint64_t gv_edge_list_next_ordinal(const gv_edge_list *list, uint32_t neighbour) {
    gv_edges edges = gv_edge_list_merged_part(list);
    uint64_t next = 0;
    uint32_t end = gv_edges_search(&edges, neighbour + 1, 0);
    if (end > 0 && edges.neighbours[end - 1] == neighbour) {
        next = (edges.ordinals ? (uint64_t)edges.ordinals[end - 1] : 0) + 1;
    }
    end = search_waiting(list, neighbour + 1, 0);
    if (end > 0 && list->waiting[end - 1].neighbour == neighbour) {
        next = GV_MAX(next, (uint64_t)list->waiting[end - 1].ordinal + 1);
    }
    return next;
}

/* With the edges' neighbours and ordinals, but not yet their slots. */
static gv_edge_list *new_list(gv_heap *heap, const gv_edges *edges, size_t capacity, bool has_ordinals,
                              bool has_slots) {
    size_t edge_size = (1 + has_ordinals + has_slots) * sizeof(uint32_t);
    gv_edge_list *list = gv_heap_allocate(heap, sizeof *list + capacity * edge_size);
    if (!list) {
        return NULL;
    }
    capacity = (gv_heap_capacity(list) - sizeof *list) / edge_size;
    *list = (gv_edge_list){edges->count, edges->count, (uint32_t)GV_MIN(capacity, UINT32_MAX), 0,
                           has_ordinals, has_slots};
    size_t size = edges->count * sizeof(uint32_t);
    memcpy(list->lanes, edges->neighbours, size);
    if (edges->ordinals) {
        memcpy(lane(list, 1), edges->ordinals, size);
    } else if (has_ordinals) {
        memset(lane(list, 1), 0, size);
    }
    return list;
}

gv_edge_list *gv_edge_list_make(gv_heap *heap, const gv_edges *edges, uint32_t first_slot) {
    gv_edge_list *list =
        new_list(heap, edges, (size_t)edges->count + 1, edges->ordinals != NULL, first_slot != GV_NO_SLOT);
    if (list && list->has_slots) {
        uint32_t *slots = lane(list, 1 + list->has_ordinals);
        for (uint32_t i = 0; i < edges->count; i++) {
            slots[i] = first_slot + i;
        }
    }
    return list;
}

/* One that has had waiting changes is on the writer's list until the commit. */
void gv_edge_list_free(gv_edge_list *list, gv_heap *heap) {
    if (list) {
        (list->waiting ? gv_heap_retire : gv_heap_discard)(heap, list);
    }
}

/* Leaves a writable list with room for `extra` more edges. */
static gv_status prepare(gv_edge_list **link, gv_heap *heap, uint32_t extra, bool needs_ordinals) {
    gv_edge_list *old = *link;
    bool owned = gv_heap_owns(heap, old);
    if (owned && (size_t)old->degree + extra <= old->capacity && (old->has_ordinals || !needs_ordinals)) {
        return GV_OK;
    }
    gv_edges edges = gv_edge_list_edges(old);
    size_t capacity = ((size_t)edges.count + extra) * (owned ? 2 : 1);
    gv_edge_list *list =
        new_list(heap, &edges, capacity, old->has_ordinals || needs_ordinals, old->has_slots);
    GV_NEED(list);
    if (list->has_slots) {
        memcpy(lane(list, 1 + list->has_ordinals), gv_edge_list_slots(old), edges.count * sizeof(uint32_t));
    }
    gv_edge_list_free(old, heap);
    *link = list;
    return GV_OK;
}

static uint32_t waiting_limit(const gv_edge_list *list) {
    uint32_t bits = 32 - __builtin_clz(list->capacity);
    return GV_MIN((uint32_t)1 << (bits / 2 + 1), MOST_WAITING);
}

static gv_status add_waiting(gv_edge_list *list, gv_writer *writer, gv_edge change) {
    if (!list->waiting) {
        GV_TRY(gv_push(&writer->arena, &writer->unsettled, list));
        list->waiting = gv_arena_array(&writer->arena, gv_edge, waiting_limit(list));
        GV_NEED(list->waiting);
    }
    if (gv_edge_list_waiting_count(list) == waiting_limit(list) ||
        find_waiting(list, change.neighbour, change.ordinal)) {
        merge_waiting(list);
    }
    uint32_t count = gv_edge_list_waiting_count(list);
    uint32_t index = search_waiting(list, change.neighbour, change.ordinal);
    memmove(list->waiting + index + 1, list->waiting + index, (count - index) * sizeof change);
    list->waiting[index] = change;
    set_waiting_count(list, count + 1);
    return GV_OK;
}

static bool moves_little(const gv_edge_list *list, uint32_t index) {
    return gv_edge_list_waiting_count(list) == 0 && list->count - index < LONG_LIST;
}

gv_status gv_edge_list_insert(gv_edge_list **link, gv_writer *writer, gv_edge edge) {
    GV_TRY(prepare(link, writer->heap, 1, edge.ordinal > 0));
    gv_edge_list *list = *link;
    uint32_t index = search_between(list, 0, list->count, &edge);
    if (moves_little(list, index)) {
        move_edges(list, index + 1, index, list->count - index);
        put_edge(list, index, edge);
        list->count++;
    } else {
        GV_TRY(add_waiting(list, writer, edge));
    }
    list->degree++;
    return GV_OK;
}

gv_status gv_edge_list_remove(gv_edge_list **link, gv_writer *writer, uint32_t neighbour, uint32_t ordinal,
                              bool *found) {
    gv_edge *change = find_waiting(*link, neighbour, ordinal);
    gv_edges edges = gv_edge_list_merged_part(*link);
    uint32_t index = gv_edges_search(&edges, neighbour, ordinal);
    *found = change ? change->slot != GV_NO_SLOT : gv_edges_have_at(&edges, index, neighbour, ordinal);
    if (!*found) {
        return GV_OK;
    }
    GV_TRY(prepare(link, writer->heap, 0, false));
    gv_edge_list *list = *link;
    if (change) {
        uint32_t count = gv_edge_list_waiting_count(list) - 1;
        memmove(change, change + 1, (size_t)(list->waiting + count - change) * sizeof *change);
        set_waiting_count(list, count);
    } else if (moves_little(list, index)) {
        move_edges(list, index, index + 1, --list->count - index);
    } else {
        GV_TRY(add_waiting(list, writer, (gv_edge){neighbour, ordinal, GV_NO_SLOT}));
    }
    list->degree--;
    return GV_OK;
}

void gv_edge_lists_settle(gv_writer *writer) {
    GV_EACH (list, writer->unsettled) {
        merge_waiting(*list);
        (*list)->waiting = NULL;
    }
    writer->unsettled.count = 0;
}
