/* ORDER BY. Rows are dealt into ranges of the first key, and each range is a part that is sorted by the
 * worker that reads it. Under a small LIMIT each worker keeps only its best rows, and drops unseen those that
 * cannot beat them. Rows that tie stay in the order in which they came, on any number of threads. */
#include <stdlib.h>

#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "exec/barrier/merge_runs.h"
#include "exec/barrier/row_store.h"
#include "value/number.h"

enum {
    MOST_KEPT = 1 << 17, /* The largest LIMIT for which only the best are kept. */
    BYTES_PER_KEPT_ROW = 256,
    LEAST_SLACK = 256,
    RANGE_ROWS = 1 << 15,
    MOST_RANGES = 256,
    SAMPLES_PER_RANGE = 16,
    DEAL_SPAN = 1 << 17,
};

typedef struct best_rows {
    gv_pile pile;
    bool is_full; /* Its first rows are the best so far, in order. */
} best_rows;

typedef struct sort {
    gv_barrier base;
    gv_row_store store;
    best_rows *best; /* By lane, under a small limit. The rows then have their part as one more column. */
    gv_batch rows;
    gv_ordering ordering;
    gv_arena arena;

    pthread_mutex_t lock;
    GV_ARRAY(gv_spill) runs; /* On disk, with the part as one more column. */
    uint64_t spilled_rows;

    uint32_t range_count;
    uint64_t splitters[MOST_RANGES];
    uint32_t range_starts[MOST_RANGES + 1];
    uint8_t *range_of; /* By row. */
    uint32_t *places;  /* By span and range. */
    uint32_t *dealt;   /* The rows, by range. */
} sort;

static gv_status sort_open(gv_barrier *base) {
    sort *self = (sort *)base;
    uint32_t column_count = base->step->reads.count;
    self->arena = gv_arena_make(base->memory);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;

    if (gv_barrier_window_end(base) >
        GV_MIN(MOST_KEPT, base->run->quota / base->lanes / BYTES_PER_KEPT_ROW)) {
        return gv_row_store_init(&self->store, base->memory, base->types, column_count, base->lanes);
    }
    self->best = gv_arena_array(&self->arena, best_rows, base->lanes);
    GV_NEED(self->best);
    for (uint32_t i = 0; i < base->lanes; i++) {
        self->best[i] = (best_rows){gv_pile_make(base->memory, base->types, column_count + 1)};
    }
    return GV_OK;
}

/* The keys of some rows. One of type ANY is sorted as its values' type, if they have one. */
static gv_status make_ordering(const sort *self, gv_arena *arena, const gv_batch *rows,
                               gv_ordering *ordering) {
    uint32_t key_count = self->base.step->sort.key_count;
    gv_vector *keys = gv_arena_array(arena, gv_vector, key_count + 1);
    bool *descending = gv_arena_zeros(arena, bool, key_count + 1);
    GV_NEED(keys && descending);
    for (uint32_t i = 0; i < key_count; i++) {
        keys[i] = rows->columns[i];
        descending[i] = self->base.step->sort.descending[i];
        GV_TRY(keys[i].type->id == GV_TYPE_ANY
                   ? gv_vector_of_values(arena, keys[i].values, rows->count, &keys[i])
                   : GV_OK);
    }
    keys[key_count] = rows->columns[rows->column_count - 1];
    *ordering = (gv_ordering){keys, descending, key_count + (self->best != NULL)};
    return GV_OK;
}

/* Puts some rows in order. NULL `rows` means the first `count`. */
static gv_status order_rows(gv_arena *arena, const gv_ordering *ordering, const uint32_t *rows,
                            uint32_t count, uint32_t **ordered) {
    gv_sort_entry *entries = gv_arena_array(arena, gv_sort_entry, 2 * (size_t)count);
    GV_NEED(entries);
    for (uint32_t i = 0; i < count; i++) {
        entries[i].row = rows ? rows[i] : i;
    }
    gv_order_rows(ordering, entries, entries + count, count);
    *ordered = (uint32_t *)(entries + count);
    for (uint32_t i = 0; i < count; i++) {
        (*ordered)[i] = entries[i].row;
    }
    return GV_OK;
}

static gv_status keep_best(sort *self, gv_context *context, best_rows *best) {
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    gv_ordering ordering;
    uint32_t *ordered;
    GV_TRY(make_ordering(self, scratch, &best->pile.rows, &ordering));
    GV_TRY(order_rows(scratch, &ordering, NULL, best->pile.rows.count, &ordered));
    gv_pile kept = gv_pile_make(self->base.memory, self->base.types, best->pile.rows.column_count);
    gv_status status = gv_pile_append(&kept, context, best->pile.rows.columns, ordered,
                                      (uint32_t)gv_barrier_window_end(&self->base));
    gv_pile_free(&best->pile);
    *best = (best_rows){kept, true};
    return status;
}

/* Lists the rows from `first` whose first key is no worse than that of the last row kept. */
static gv_status find_contenders(const sort *self, gv_arena *scratch, const best_rows *best,
                                 const gv_vector *key, uint32_t first, uint32_t end, uint32_t *rows,
                                 uint32_t *count) {
    bool descending = self->base.step->sort.descending[0];
    const gv_vector *kept = best->is_full ? &best->pile.rows.columns[0] : NULL;
    uint32_t last = (uint32_t)gv_barrier_window_end(&self->base) - 1;
    uint32_t found = 0;
    if (kept && gv_has_codes(key->type)) {
        uint64_t threshold;
        uint64_t *codes = gv_arena_array(scratch, uint64_t, end - first);
        GV_NEED(codes);
        gv_order_codes(kept, descending, last, 1, &threshold);
        gv_order_codes(key, descending, first, end - first, codes);
        for (uint32_t row = first; row < end; row++) {
            if (GV_UNLIKELY(codes[row - first] <= threshold)) {
                rows[found++] = row;
            }
        }
    } else {
        gv_value threshold = kept ? gv_vector_get(kept, last) : gv_null();
        for (uint32_t row = first; row < end; row++) {
            gv_value value = kept ? gv_vector_get(key, row) : threshold;
            rows[found] = row;
            found += !kept || (descending ? gv_value_order(&threshold, &value)
                                          : gv_value_order(&value, &threshold)) <= 0;
        }
    }
    *count = found;
    return GV_OK;
}

static gv_status write_best(sort *self, gv_context *context, size_t part, const gv_batch *batch) {
    gv_arena *scratch = gv_barrier_scratch(&self->base, context);
    best_rows *best = &self->best[gv_lane_of(context, self->base.lanes)];
    uint32_t wanted = (uint32_t)gv_barrier_window_end(&self->base);
    uint32_t room = wanted + GV_MAX(wanted, LEAST_SLACK);
    gv_vector *columns = gv_arena_array(scratch, gv_vector, batch->column_count + 1);
    int64_t *parts = gv_arena_array(scratch, int64_t, batch->count);
    uint32_t *rows = gv_arena_array(scratch, uint32_t, batch->count);
    GV_NEED(columns && parts && rows);
    memcpy(columns, batch->columns, batch->column_count * sizeof *columns);
    columns[batch->column_count] = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = parts};
    for (uint32_t first = 0, end; first < batch->count; first = end) {
        uint32_t count;
        end = best->is_full ? batch->count : GV_MIN(first + room - best->pile.rows.count, batch->count);
        GV_TRY(find_contenders(self, scratch, best, &batch->columns[0], first, end, rows, &count));
        for (uint32_t i = 0; i < count; i++) {
            parts[rows[i]] = (int64_t)part;
        }
        GV_TRY(gv_pile_append(&best->pile, context, columns, rows, count));
        GV_TRY(best->pile.rows.count >= room ? keep_best(self, context, best) : GV_OK);
    }
    return GV_OK;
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
    gv_ordering ordering;
    uint32_t *ordered;
    gv_spill run = {0};
    GV_TRY(make_ordering(self, scratch, &rows, &ordering));
    GV_TRY(order_rows(scratch, &ordering, NULL, rows.count, &ordered));
    GV_TRY(gv_spill_write(self->base.run, context, &lane->arena, &run, &rows, ordered, 0, rows.count));
    pthread_mutex_lock(&self->lock);
    gv_status status = gv_push(&self->arena, &self->runs, run);
    self->spilled_rows += rows.count;
    pthread_mutex_unlock(&self->lock);
    return status;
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
    if (self->best) {
        return write_best(self, context, part, batch);
    }
    GV_TRY(gv_row_store_add(&self->store, context, part, batch, batch->count));
    uint32_t lane = gv_lane_of(context, self->base.lanes);
    const gv_pile *pile = &self->store.lanes[lane].pile;
    size_t size = gv_pile_size(pile) + pile->rows.count * sizeof(gv_sort_entry);
    return size > self->base.run->quota / self->base.lanes ? spill_lane(context, self, lane) : GV_OK;
}

static int compare_codes(const void *left, const void *right) {
    return GV_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void choose_splitters(sort *self) {
    uint64_t samples[MOST_RANGES * SAMPLES_PER_RANGE];
    uint32_t count = self->range_count * SAMPLES_PER_RANGE;
    for (uint32_t i = 0; i < count; i++) {
        gv_order_codes(self->ordering.keys, self->ordering.descending[0],
                       (uint32_t)(gv_hash_word(i) % self->rows.count), 1, &samples[i]);
    }
    qsort(samples, count, sizeof *samples, compare_codes);
    for (uint32_t range = 1; range < self->range_count; range++) {
        self->splitters[range] = samples[range * SAMPLES_PER_RANGE];
    }
}

static gv_status find_ranges(gv_context *context, void *state, size_t span) {
    (void)context;
    sort *self = state;
    uint32_t *counts = &self->places[span * self->range_count];
    uint64_t codes[GV_BATCH_ROWS];
    size_t end = GV_MIN((span + 1) * DEAL_SPAN, self->rows.count);
    for (size_t first = span * DEAL_SPAN; first < end; first += GV_BATCH_ROWS) {
        uint32_t count = (uint32_t)GV_MIN(end - first, GV_BATCH_ROWS);
        uint8_t *restrict ranges = self->range_of + first;
        gv_order_codes(self->ordering.keys, self->ordering.descending[0], (uint32_t)first, count, codes);
        memset(ranges, 0, count);
        for (uint32_t step = self->range_count / 2; step > 0; step /= 2) {
            for (uint32_t i = 0; i < count; i++) {
                ranges[i] += (self->splitters[ranges[i] + step] <= codes[i]) * step;
            }
        }
        for (uint32_t i = 0; i < count; i++) {
            counts[ranges[i]]++;
        }
    }
    return GV_OK;
}

static gv_status deal_span(gv_context *context, void *state, size_t span) {
    (void)context;
    sort *self = state;
    uint32_t *places = &self->places[span * self->range_count];
    for (size_t row = span * DEAL_SPAN, end = GV_MIN(row + DEAL_SPAN, self->rows.count); row < end; row++) {
        self->dealt[places[self->range_of[row]]++] = (uint32_t)row;
    }
    return GV_OK;
}

static gv_status deal_rows(sort *self, gv_context *context) {
    size_t spans = gv_divide_up(self->rows.count, DEAL_SPAN);
    self->range_count = (uint32_t)GV_MIN(gv_power_of_two(self->rows.count / RANGE_ROWS), MOST_RANGES);
    self->range_of = gv_arena_array(&self->arena, uint8_t, self->rows.count);
    self->places = gv_arena_zeros(&self->arena, uint32_t, spans * self->range_count);
    self->dealt = gv_arena_array(&self->arena, uint32_t, self->rows.count);
    GV_NEED(self->range_of && self->places && self->dealt);
    choose_splitters(self);
    GV_TRY(gv_parallel_for(context, spans, find_ranges, self));
    uint32_t next = 0;
    for (uint32_t range = 0; range < self->range_count; range++) {
        for (size_t span = 0; span < spans; span++) {
            uint32_t *place = &self->places[span * self->range_count + range];
            next += *place;
            *place = next - *place;
        }
        self->range_starts[range + 1] = next;
    }
    return gv_parallel_for(context, spans, deal_span, self);
}

static gv_status sort_finish(gv_sink *sink, gv_context *context) {
    sort *self = (sort *)sink;
    if (self->runs.count > 0) {
        GV_TRY(gv_parallel_for(context, self->base.lanes, spill_lane, self));
        self->base.rows = gv_barrier_window_rows(&self->base, self->spilled_rows);
        self->range_count = self->base.rows > 0;
        return GV_OK;
    }
    for (uint32_t i = 1; self->best && i < self->base.lanes; i++) {
        const gv_batch *rows = &self->best[i].pile.rows;
        GV_TRY(gv_pile_append(&self->best[0].pile, context, rows->columns, NULL, rows->count));
    }
    if (self->best) {
        self->rows = self->best[0].pile.rows;
    } else {
        GV_TRY(gv_row_store_flatten(&self->store, context, &self->rows));
    }
    self->base.rows = gv_barrier_window_rows(&self->base, self->rows.count);
    if (self->base.rows == 0) {
        return GV_OK;
    }
    self->range_count = 1;
    self->range_starts[1] = self->rows.count;
    GV_TRY(make_ordering(self, &self->arena, &self->rows, &self->ordering));
    return self->rows.count >= 2 * RANGE_ROWS && gv_has_codes(self->ordering.keys[0].type)
               ? deal_rows(self, context)
               : GV_OK;
}

static void sort_close(gv_sink *sink) {
    sort *self = (sort *)sink;
    for (uint32_t i = 0; self->best && i < self->base.lanes; i++) {
        gv_pile_free(&self->best[i].pile);
    }
    gv_row_store_free(&self->store);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t sort_divide(gv_barrier *base, size_t wanted) {
    (void)wanted;
    return ((sort *)base)->range_count;
}

static gv_status sort_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    sort *self = (sort *)base;
    if (self->runs.count > 0) {
        const gv_step *step = base->step;
        gv_runs runs = {self->runs.items,      self->runs.count,     base->types,
                        step->reads.count + 1, step->sort.key_count, step->sort.descending};
        return gv_merge_runs(worker, &runs, base->skip, base->skip + base->rows, emit, state);
    }
    uint32_t start = self->range_starts[part];
    uint64_t first = GV_MAX(start, base->skip);
    uint64_t end = GV_MIN(self->range_starts[part + 1], gv_barrier_window_end(base));
    if (first >= end) {
        return GV_OK;
    }
    uint32_t *ordered;
    GV_TRY(order_rows(worker->scratch, &self->ordering, self->dealt ? self->dealt + start : NULL,
                      self->range_starts[part + 1] - start, &ordered));
    const gv_slots *slots = &base->step->carried;
    gv_batch batch = {gv_arena_zeros(worker->scratch, gv_vector, slots->count), slots->count};
    GV_NEED(batch.columns);
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (; first < end; first += batch.count) {
        batch.count = (uint32_t)GV_MIN(end - first, base->run->batch_rows);
        for (uint32_t i = 0; i < slots->count; i++) {
            if (slots->items[i] != GV_NO_SLOT) {
                GV_TRY(gv_vector_gather(worker->scratch, &self->rows.columns[i], ordered + (first - start),
                                        batch.count, &batch.columns[i]));
            }
        }
        GV_TRY(emit(worker->context, state, &batch));
        gv_arena_rewind(worker->scratch, mark);
    }
    return GV_OK;
}

const gv_barrier_class gv_sort_class = {sizeof(sort),
                                        {sort_write, gv_sink_ignore_end, sort_finish, sort_close},
                                        sort_open,
                                        sort_divide,
                                        sort_read};
