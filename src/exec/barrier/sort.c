/* ORDER BY. Many rows are divided into ranges, each a part that is sorted by the worker that reads it; too
 * many wait for that on disk. Under a small LIMIT each worker keeps only its best rows. Rows
 * that tie stay in the order in which they came, on any number of threads. */
#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "exec/barrier/best_rows.h"
#include "exec/barrier/ordering.h"
#include "exec/barrier/ranges.h"
#include "exec/barrier/sorted_runs.h"

enum {
    MOST_KEPT = 1 << 17, /* The largest LIMIT for which only the best are kept. */
    BYTES_PER_KEPT_ROW = 256,
};

typedef struct sort {
    gv_barrier base;
    gv_row_store store;
    gv_best_rows *best; /* By lane, under a small limit. */
    gv_arena arena;

    _Atomic(gv_sorted_runs *) runs; /* NULL unless some rows have been spilled. */
    gv_ranges *ranges;
    uint32_t range_count; /* Of either of those. */
    const uint64_t *starts;
    gv_batch rows; /* All of them, if there are no ranges. */
} sort;

static gv_status sort_open(gv_barrier *base) {
    sort *self = (sort *)base;
    uint32_t column_count = base->step->reads.count;
    self->arena = gv_arena_make(base->memory);

    if (gv_barrier_window_end(base) >
        GV_MIN(MOST_KEPT, base->run->quota / base->lanes / BYTES_PER_KEPT_ROW)) {
        return gv_row_store_init(&self->store, base->memory, base->types, column_count, base->lanes);
    }
    self->best = gv_arena_array(&self->arena, gv_best_rows, base->lanes);
    GV_NEED(self->best);
    for (uint32_t i = 0; i < base->lanes; i++) {
        self->best[i] = (gv_best_rows){gv_pile_make(base->memory, base->types, column_count + 1),
                                       base->step->sort.key_count, base->step->sort.descending,
                                       (uint32_t)gv_barrier_window_end(base)};
    }
    return GV_OK;
}

static gv_status order_rows(const sort *self, gv_arena *arena, const gv_batch *rows, uint32_t **ordered) {
    const gv_step *step = self->base.step;
    bool has_parts = rows->column_count > step->reads.count;
    return gv_order_batch(arena, rows, step->sort.key_count, step->sort.descending, has_parts, ordered);
}

static gv_status open_runs(sort *self) {
    gv_sorted_runs *runs;
    gv_status status =
        gv_sorted_runs_create(self->base.run, self->base.memory, self->base.step, self->base.types, &runs);
    if (status != GV_OK || !atomic_compare_exchange_strong(&self->runs, &(gv_sorted_runs *){NULL}, runs)) {
        gv_sorted_runs_free(runs);
    }
    return status;
}

static gv_status write_run(sort *self, gv_context *context, gv_arena *scratch, gv_row_lane *lane) {
    const gv_batch *held = &lane->pile.rows;
    gv_batch rows = {gv_arena_array(scratch, gv_vector, held->column_count + 1), held->column_count + 1,
                     held->count};
    int64_t *parts = gv_arena_array(scratch, int64_t, held->count);
    GV_NEED(rows.columns && parts);
    memcpy(rows.columns, held->columns, held->column_count * sizeof(gv_vector));
    rows.columns[held->column_count] = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = parts};
    GV_EACH (stretch, lane->stretches) {
        for (uint32_t i = 0; i < stretch->count; i++) {
            parts[stretch->first + i] = (int64_t)stretch->part;
        }
    }
    uint32_t *ordered;
    GV_TRY(order_rows(self, scratch, &rows, &ordered));
    GV_TRY(self->runs ? GV_OK : open_runs(self));
    return gv_sorted_runs_add(self->runs, context, &rows, ordered);
}

/* Sorts a lane's rows and moves them to disk. */
static gv_status spill_lane(gv_context *context, void *state, size_t index) {
    sort *self = state;
    gv_row_lane *lane = &self->store.lanes[index];
    gv_arena scratch = gv_arena_make(context->memory);
    gv_status status = lane->pile.rows.count > 0 ? write_run(self, context, &scratch, lane) : GV_OK;
    gv_arena_free(&scratch);
    gv_pile_free(&lane->pile);
    lane->stretches.count = 0;
    return status;
}

static gv_status sort_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    sort *self = (sort *)sink;
    if (self->base.limit == 0) {
        return GV_STOP;
    }
    uint32_t lane = gv_lane_of(context, self->base.lanes);
    if (self->best) {
        return gv_best_rows_add(&self->best[lane], context, gv_barrier_scratch(&self->base, context), part,
                                batch);
    }
    GV_TRY(gv_row_store_add(&self->store, context, part, batch, batch->count));
    const gv_pile *pile = &self->store.lanes[lane].pile;
    size_t size = gv_pile_size(pile) + (size_t)pile->rows.count * GV_SORT_BYTES_PER_ROW;
    return size > self->base.run->quota / self->base.lanes ? spill_lane(context, self, lane) : GV_OK;
}

static gv_status finish_best(sort *self, gv_context *context) {
    for (uint32_t i = 1; i < self->base.lanes; i++) {
        const gv_batch *rows = &self->best[i].pile.rows;
        GV_TRY(gv_pile_append(&self->best[0].pile, context, rows->columns, NULL, rows->count));
    }
    self->rows = self->best[0].pile.rows;
    self->base.rows = gv_barrier_window_rows(&self->base, self->rows.count);
    return GV_OK;
}

static gv_status sort_finish(gv_sink *sink, gv_context *context) {
    sort *self = (sort *)sink;
    const gv_step *step = self->base.step;
    if (self->best) {
        return finish_best(self, context);
    }
    if (self->runs) {
        GV_TRY(gv_parallel_for(context, self->base.lanes, spill_lane, self));
        GV_TRY(gv_sorted_runs_cut(self->runs, context, &self->range_count, &self->starts));
        self->base.rows = gv_barrier_window_rows(&self->base, self->starts[self->range_count]);
        return GV_OK;
    }
    GV_TRY(gv_row_store_order(&self->store));
    self->base.rows = gv_barrier_window_rows(&self->base, self->store.count);
    if (gv_ranges_for(self->store.count) <= 1) {
        return gv_row_store_flatten(&self->store, context, &self->rows);
    }
    GV_TRY(gv_ranges_create(context, &self->arena, &self->store, step->sort.key_count, step->sort.descending,
                            &self->ranges));
    self->range_count = self->ranges->count;
    self->starts = self->ranges->starts;
    return GV_OK;
}

static void sort_close(gv_sink *sink) {
    sort *self = (sort *)sink;
    for (uint32_t i = 0; self->best && i < self->base.lanes; i++) {
        gv_pile_free(&self->best[i].pile);
    }
    gv_sorted_runs_free(self->runs);
    gv_row_store_free(&self->store);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t sort_divide(gv_barrier *base, size_t wanted) {
    (void)wanted;
    const sort *self = (sort *)base;
    return base->rows == 0 ? 0 : GV_MAX(self->range_count, 1);
}

/* Sorts rows that come from position `start` on among all, and emits those in the window. */
static gv_status emit_sorted(const sort *self, gv_worker *worker, const gv_batch *rows, uint64_t start,
                             gv_emit emit, void *state) {
    const gv_barrier *base = &self->base;
    uint64_t first = GV_MAX(start, base->skip);
    uint64_t end = GV_MIN(start + rows->count, gv_barrier_window_end(base));
    uint32_t *ordered;
    GV_TRY(order_rows(self, worker->scratch, rows, &ordered));
    const gv_slots *slots = &base->step->carried;
    gv_batch batch = {gv_arena_zeros(worker->scratch, gv_vector, slots->count), slots->count};
    GV_NEED(batch.columns);
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (; first < end; first += batch.count) {
        batch.count = (uint32_t)GV_MIN(end - first, base->run->batch_rows);
        for (uint32_t i = 0; i < slots->count; i++) {
            if (slots->items[i] != GV_NO_SLOT) {
                GV_TRY(gv_vector_gather(worker->scratch, &rows->columns[i], ordered + (first - start),
                                        batch.count, &batch.columns[i]));
            }
        }
        GV_TRY(emit(worker->context, state, &batch));
        gv_arena_rewind(worker->scratch, mark);
    }
    return GV_OK;
}

static gv_status read_range(const sort *self, gv_worker *worker, uint32_t range, gv_emit emit, void *state) {
    const gv_barrier *base = &self->base;
    const uint64_t *starts = &self->starts[range];
    if (GV_MAX(starts[0], base->skip) >= GV_MIN(starts[1], gv_barrier_window_end(base))) {
        return GV_OK;
    }
    gv_pile pile = gv_pile_make(base->memory, base->types, base->step->reads.count + (self->runs != NULL));
    pile.borrows = !self->runs;
    gv_status status;
    GV_TRY_DONE(gv_pile_reserve(&pile, worker->context, starts[1] - starts[0]));
    GV_TRY_DONE(self->runs ? gv_sorted_runs_read(self->runs, worker->context, worker->scratch, range, &pile)
                           : gv_ranges_read(self->ranges, worker->context, worker->scratch, range, &pile));
    status = emit_sorted(self, worker, &pile.rows, starts[0], emit, state);
done:
    gv_pile_free(&pile);
    return status;
}

static gv_status sort_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    const sort *self = (sort *)base;
    return self->range_count > 0 ? read_range(self, worker, (uint32_t)part, emit, state)
                                 : emit_sorted(self, worker, &self->rows, 0, emit, state);
}

const gv_barrier_class gv_sort_class = {sizeof(sort),
                                        {sort_write, gv_sink_ignore_end, sort_finish, sort_close},
                                        sort_open,
                                        sort_divide,
                                        sort_read};
