/* Rows are ordered by keys, part, run and position in it. No two tie in all of those, so even rows with equal
 * keys divide evenly. */
#include "exec/barrier/sorted_runs.h"

#include "base/pool.h"
#include "exec/barrier/ordering.h"

enum {
    SAMPLES_PER_RUN = 32,
    SAMPLES_PER_RANGE = 16,
    /* A range reads whole batches, and so up to two more of each run than it needs. */
    BATCHES_PER_RUN = 256,
    LEAST_BATCH_ROWS = 64,
};

typedef struct sorted_run {
    gv_spill batches;
    uint32_t batch_rows;
    uint32_t count;
    uint32_t *cuts; /* Where each range starts, and the last ends. */
} sorted_run;

typedef struct source_of_sample {
    uint32_t run;
    uint32_t position;
} source_of_sample;

struct gv_sorted_runs {
    gv_run *run;
    gv_ordering ordering; /* Of the samples. */
    pthread_mutex_t lock; /* Guards what follows, while runs are added. */
    gv_arena arena;
    GV_ARRAY(sorted_run) sorted;
    gv_pile samples; /* Keys and part. */
    GV_ARRAY(source_of_sample) sources;
    uint32_t *ordered_samples;
    uint32_t range_count;
};

gv_status gv_sorted_runs_create(gv_run *run, gv_memory *memory, const gv_step *sort,
                                const gv_type *const *types, gv_sorted_runs **created) {
    gv_sorted_runs *runs = *created = gv_new(memory, gv_sorted_runs);
    GV_NEED(runs);
    uint32_t key_count = sort->sort.key_count;
    *runs = (gv_sorted_runs){run, .lock = PTHREAD_MUTEX_INITIALIZER, gv_arena_make(memory)};
    const gv_type **sample_types = gv_arena_array(&runs->arena, const gv_type *, key_count + 1);
    bool *descending = gv_arena_zeros(&runs->arena, bool, key_count + 1);
    runs->samples = gv_pile_make(memory, sample_types, key_count + 1);
    GV_NEED(sample_types && descending);
    for (uint32_t i = 0; i < key_count; i++) {
        sample_types[i] = types[i];
        descending[i] = sort->sort.descending[i];
    }
    sample_types[key_count] = types[sort->reads.count];
    runs->ordering = (gv_ordering){NULL, descending, key_count + 1};
    return GV_OK;
}

void gv_sorted_runs_free(gv_sorted_runs *runs) {
    if (runs) {
        gv_pile_free(&runs->samples);
        gv_arena_free(&runs->arena);
        gv_free(runs);
    }
}

/* The columns that samples have. NULL if refused memory. */
static gv_vector *keys_and_part(const gv_sorted_runs *runs, gv_arena *arena, const gv_batch *rows) {
    gv_vector *columns = gv_arena_copy(arena, rows->columns, runs->ordering.count * sizeof(gv_vector));
    if (columns) {
        columns[runs->ordering.count - 1] = rows->columns[rows->column_count - 1];
    }
    return columns;
}

/* The caller holds the lock. */
static gv_status enlist(gv_sorted_runs *runs, gv_context *context, sorted_run added, const gv_vector *keys,
                        const uint32_t *ordered) {
    uint32_t stride = (uint32_t)gv_divide_up(added.count, SAMPLES_PER_RUN);
    for (uint32_t first = 0; first < added.count; first += stride) {
        uint32_t chance = (uint32_t)(gv_hash_word(runs->sources.count) >> 32);
        source_of_sample source = {runs->sorted.count, first + chance % GV_MIN(stride, added.count - first)};
        GV_TRY(gv_pile_append(&runs->samples, context, keys, &ordered[source.position], 1));
        GV_TRY(gv_push(&runs->arena, &runs->sources, source));
    }
    gv_spill *batches = &added.batches;
    GV_NEED(batches->items =
                gv_arena_copy(&runs->arena, batches->items, batches->count * sizeof(gv_spilled)));
    return gv_push(&runs->arena, &runs->sorted, added);
}

gv_status gv_sorted_runs_add(gv_sorted_runs *runs, gv_context *context, const gv_batch *rows,
                             const uint32_t *ordered) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint32_t batch_rows = GV_MAX(rows->count / BATCHES_PER_RUN, LEAST_BATCH_ROWS);
    sorted_run added = {.batch_rows = GV_MIN(batch_rows, runs->run->batch_rows), rows->count};
    for (uint32_t first = 0; first < added.count; first += added.batch_rows) {
        GV_TRY_DONE(gv_spill_write(runs->run, context, &arena, &added.batches, rows, ordered, first,
                                   GV_MIN(added.count - first, added.batch_rows)));
    }
    const gv_vector *keys = keys_and_part(runs, &arena, rows);
    GV_NEED_DONE(keys);
    pthread_mutex_lock(&runs->lock);
    status = enlist(runs, context, added, keys, ordered);
    pthread_mutex_unlock(&runs->lock);
done:
    gv_arena_free(&arena);
    return status;
}

/* How many rows of a batch, whose first is at `start`, come before a range that is not the first. */
static uint32_t rows_before(const gv_sorted_runs *runs, uint32_t range, const gv_vector *keys, uint32_t count,
                            source_of_sample start) {
    uint32_t sample = runs->ordered_samples[range * SAMPLES_PER_RANGE];
    source_of_sample source = runs->sources.items[sample];
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        int order = gv_order_against(&runs->ordering, keys, middle, sample);
        bool is_before = order != 0                ? order < 0
                         : start.run != source.run ? start.run < source.run
                                                   : start.position + middle < source.position;
        low = is_before ? middle + 1 : low;
        count = is_before ? count : middle;
    }
    return low;
}

static gv_status cut_run(gv_context *context, void *state, size_t index) {
    const gv_sorted_runs *runs = state;
    const sorted_run *own = &runs->sorted.items[index];
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    source_of_sample start = {(uint32_t)index, 0};
    uint32_t range = 1;
    for (uint32_t i = 0; i < own->batches.count && range < runs->range_count; i++) {
        gv_batch batch;
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_spill_read(runs->run, context, &arena, &own->batches.items[i], &batch));
        const gv_vector *keys = keys_and_part(runs, &arena, &batch);
        GV_NEED_DONE(keys);
        for (uint32_t before; range < runs->range_count &&
                              (before = rows_before(runs, range, keys, batch.count, start)) < batch.count;) {
            own->cuts[range++] = start.position + before;
        }
        start.position += batch.count;
    }
    while (range <= runs->range_count) {
        own->cuts[range++] = own->count;
    }
done:
    gv_arena_free(&arena);
    return status;
}

gv_status gv_sorted_runs_cut(gv_sorted_runs *runs, gv_context *context, uint32_t *range_count,
                             const uint64_t **starts) {
    const gv_batch *samples = &runs->samples.rows;
    uint32_t count = runs->range_count = (uint32_t)gv_divide_up(samples->count, SAMPLES_PER_RANGE);
    runs->ordering.keys = samples->columns;
    GV_TRY(gv_order_batch(&runs->arena, samples, runs->ordering.count, runs->ordering.descending, false,
                          &runs->ordered_samples));
    GV_EACH (own, runs->sorted) {
        GV_NEED(own->cuts = gv_arena_zeros(&runs->arena, uint32_t, count + 1));
    }
    GV_TRY(gv_parallel_for(context, runs->sorted.count, cut_run, runs));
    uint64_t *totals = gv_arena_zeros(&runs->arena, uint64_t, count + 1);
    GV_NEED(totals);
    GV_EACH (own, runs->sorted) {
        for (uint32_t range = 0; range <= count; range++) {
            totals[range] += own->cuts[range];
        }
    }
    *range_count = count;
    *starts = totals;
    return GV_OK;
}

gv_status gv_sorted_runs_read(const gv_sorted_runs *runs, gv_context *context, gv_arena *scratch,
                              uint32_t range, gv_pile *pile) {
    gv_arena_mark mark = gv_arena_position(scratch);
    GV_EACH (own, runs->sorted) {
        for (uint32_t position = own->cuts[range], end = own->cuts[range + 1]; position < end;) {
            gv_batch batch;
            gv_batch slice;
            uint32_t first = position % own->batch_rows;
            GV_TRY(gv_spill_read(runs->run, context, scratch, &own->batches.items[position / own->batch_rows],
                                 &batch));
            GV_TRY(
                gv_columns_from(scratch, &batch, first, GV_MIN(batch.count - first, end - position), &slice));
            GV_TRY(gv_pile_append(pile, context, slice.columns, NULL, slice.count));
            position += slice.count;
            gv_arena_rewind(scratch, mark);
        }
    }
    return GV_OK;
}
