/* Putting the rows of many workers in order. */
#include "exec/barrier/row_store.h"

#include <stdlib.h>

#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "value/number.h"

/* Fewer rows than this are not worth waking a thread to copy. */
enum {
    ROWS_WORTH_THREADS = 50000
};

gv_status gv_row_store_init(gv_row_store *store, gv_memory *memory, const gv_type *const *types,
                            uint32_t column_count, uint32_t lanes) {
    *store = (gv_row_store){types, gv_new_zeroed(memory, gv_row_lane, lanes),
                            .flat = gv_pile_make(memory, types, column_count)};
    GV_NEED(store->lanes);
    store->lane_count = lanes;
    for (uint32_t i = 0; i < lanes; i++) {
        store->lanes[i].pile = store->flat;
        store->lanes[i].arena = gv_arena_make(memory);
    }
    return GV_OK;
}

void gv_row_store_free(gv_row_store *store) {
    for (uint32_t i = 0; i < store->lane_count; i++) {
        gv_pile_free(&store->lanes[i].pile);
        gv_arena_free(&store->lanes[i].arena);
    }
    gv_pile_free(&store->flat);
    gv_free(store->lanes);
    *store = (gv_row_store){0};
}

gv_status gv_row_store_add(gv_row_store *store, gv_context *context, size_t part, const gv_batch *batch,
                           uint32_t count) {
    gv_row_lane *lane = &store->lanes[gv_lane_of(context, store->lane_count)];
    gv_stretches *stretches = &lane->stretches;
    if (stretches->count == 0 || lane->part != part) {
        GV_TRY(gv_push(&lane->arena, stretches,
                       (gv_stretch){part, UINT32_MAX, &lane->pile, .first = lane->pile.rows.count}));
    }
    lane->part_rows = (lane->part == part ? lane->part_rows : 0) + count;
    lane->part = part;
    stretches->items[stretches->count - 1].count += count;
    return gv_pile_append(&lane->pile, context, batch->columns, NULL, count);
}

gv_status gv_row_store_spill(gv_row_store *store, gv_run *run, gv_context *context) {
    gv_row_lane *lane = &store->lanes[gv_lane_of(context, store->lane_count)];
    gv_spill batches = {0};
    GV_EACH (stretch, lane->stretches) {
        batches.count = 0;
        GV_TRY(gv_spill_write(run, context, &lane->arena, &batches, &lane->pile.rows, NULL, stretch->first,
                              stretch->count));
        GV_EACH (batch, batches) {
            GV_TRY(gv_push(
                &lane->arena, &lane->spilled,
                (gv_stretch){stretch->part, lane->spilled.count, NULL, *batch, .count = batch->count}));
        }
    }
    lane->stretches.count = 0;
    gv_pile_clear(&lane->pile);
    return GV_OK;
}

static int compare_stretches(const void *left, const void *right) {
    const gv_stretch *a = left;
    const gv_stretch *b = right;
    return a->part != b->part ? GV_ORDER(a->part, b->part) : GV_ORDER(a->sequence, b->sequence);
}

gv_status gv_row_store_order(gv_row_store *store) {
    gv_arena *arena = &store->lanes[0].arena;
    for (const gv_row_lane *lane = store->lanes; lane < store->lanes + store->lane_count; lane++) {
        GV_EACH (stretch, lane->spilled) {
            GV_TRY(gv_push(arena, &store->ordered, *stretch));
        }
        GV_EACH (stretch, lane->stretches) {
            GV_TRY(gv_push(arena, &store->ordered, *stretch));
        }
    }
    if (store->ordered.count > 1) {
        qsort(store->ordered.items, store->ordered.count, sizeof(gv_stretch), compare_stretches);
    }
    GV_EACH (stretch, store->ordered) {
        stretch->position = store->count;
        store->count += stretch->count;
    }
    return GV_OK;
}

static gv_status copy_stretch(gv_context *context, void *state, size_t index) {
    (void)context;
    const gv_row_store *store = state;
    const gv_stretch *stretch = &store->ordered.items[index];
    for (uint32_t i = 0; i < store->flat.rows.column_count; i++) {
        gv_vector from = gv_vector_from(&stretch->pile->rows.columns[i], stretch->first);
        gv_vector into = gv_vector_from(&store->flat.rows.columns[i], (uint32_t)stretch->position);
        memcpy(into.data, from.data, stretch->count * gv_layout_width(gv_type_layout(from.type)));
        if (from.nulls) {
            memcpy(into.nulls, from.nulls, stretch->count);
        }
    }
    return GV_OK;
}

static gv_status join_lanes(gv_row_store *store, gv_context *context) {
    GV_TRY(gv_pile_reserve(&store->flat, context, store->count));
    GV_EACH (stretch, store->ordered) {
        for (uint32_t i = 0; i < store->flat.rows.column_count; i++) {
            GV_TRY(stretch->pile->rows.columns[i].nulls ? gv_pile_allow_nulls(&store->flat, i) : GV_OK);
        }
    }
    GV_TRY(gv_parallel_for_if(store->count > ROWS_WORTH_THREADS, context, store->ordered.count, copy_stretch,
                              store));
    store->flat.rows.count = (uint32_t)store->count;
    for (uint32_t i = 0; i < store->lane_count; i++) {
        gv_arena_adopt(&store->flat.bytes, &store->lanes[i].pile.bytes);
        gv_pile_free(&store->lanes[i].pile);
    }
    return GV_OK;
}

gv_status gv_row_store_flatten(gv_row_store *store, gv_context *context, gv_batch *rows) {
    const gv_pile *only = store->ordered.count > 0 ? store->ordered.items[0].pile : NULL;
    if (!only || only->rows.count < store->count) {
        GV_TRY(join_lanes(store, context));
        only = &store->flat;
    }
    *rows = only->rows;
    return GV_OK;
}
