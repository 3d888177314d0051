/* The hash join. The child's rows are gathered once and chained by the hash of their keys; with no keys it is
 * a product. */
#include "base/pool.h"
#include "exec/barrier/keys.h"
#include "exec/barrier/row_store.h"
#include "exec/operator/operator.h"
#include "exec/runner.h"

enum {
    BUILD_SPAN = 8 * GV_BATCH_ROWS
};

typedef struct join_table {
    gv_sink sink;
    gv_run *run;
    const gv_step *step;
    gv_row_store rows;
    gv_batch columns; /* The keys, then what the step binds. */
    /* Rows plus one, so that 0 ends a chain. */
    _Atomic uint32_t *heads;
    uint32_t *next;
    uint64_t mask;
    uint64_t writes;
} join_table;

static gv_status table_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    join_table *table = (join_table *)sink;
    gv_arena *scratch = table->run->workers[context->worker]->scratch;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        GV_TRY(gv_vector_widen(context, scratch, &batch->columns[i], batch->count, table->rows.types[i],
                               &batch->columns[i]));
    }
    return gv_row_store_add(&table->rows, context, part, batch, NULL, batch->count);
}

static const gv_sink_class table_class = {table_write, gv_sink_ignore_end};

static void table_close(void *state) {
    join_table *table = state;
    if (table) {
        gv_row_store_free(&table->rows);
        gv_free((void *)table->heads);
        gv_free(table->next);
        gv_free(table);
    }
}

static bool has_null_key(const gv_vector *keys, uint32_t key_count, uint32_t row) {
    for (uint32_t i = 0; i < key_count; i++) {
        if (gv_vector_is_null(&keys[i], row)) {
            return true;
        }
    }
    return false;
}

/* Links one span of rows, from the last, so that on one thread a chain is in the child's order. */
static gv_status link_rows(gv_context *context, void *state, size_t index) {
    (void)context;
    join_table *table = state;
    uint32_t key_count = table->step->reads.count;
    uint64_t hashes[GV_BATCH_ROWS];
    uint32_t end = table->columns.count - (uint32_t)index * BUILD_SPAN;
    for (uint32_t stop = end - GV_MIN(end, BUILD_SPAN), count; end > stop; end -= count) {
        count = GV_MIN(end - stop, GV_BATCH_ROWS);
        uint32_t first = end - count;
        gv_keys_hash(table->columns.columns, key_count, first, count, hashes);
        for (uint32_t i = count; i-- > 0;) {
            __builtin_prefetch(
                (const void *)&table
                    ->heads[hashes[i > GV_PREFETCH_AHEAD ? i - GV_PREFETCH_AHEAD : 0] & table->mask],
                1);
            if (!has_null_key(table->columns.columns, key_count, first + i)) {
                table->next[first + i] = atomic_exchange_explicit(&table->heads[hashes[i] & table->mask],
                                                                  first + i + 1, memory_order_relaxed);
            }
        }
    }
    return GV_OK;
}

static gv_status build(gv_worker *worker, join_table *table) {
    gv_context *context = worker->context;
    const gv_step *step = table->step;
    const gv_plan *child = step->children.items[0];
    const gv_type **types = gv_arena_array(&worker->state, const gv_type *, child->columns.count);
    GV_NEED(types);
    for (uint32_t i = 0; i < child->columns.count; i++) {
        types[i] = i < step->reads.count ? step->join.types[i]
                                         : gv_slot_type(child->blueprint, child->columns.items[i]);
    }
    GV_TRY(gv_row_store_init(&table->rows, context->memory, types, child->columns.count,
                             gv_pool_size(context->pool)));
    gv_runner *runner;
    GV_TRY(gv_runner_create(worker, child, true, &runner));
    gv_status status = gv_runner_run(runner, &(gv_batch){.count = 1}, &table->sink);
    GV_TRY(status == GV_STOP ? GV_OK : status);
    GV_TRY(gv_row_store_flatten(&table->rows, context, &table->columns));

    uint32_t count = table->columns.count;
    table->mask = step->reads.count > 0 ? gv_power_of_two(2 * (uint64_t)count) - 1 : 0;
    table->heads = gv_new_zeroed(context->memory, _Atomic uint32_t, table->mask + 1);
    table->next = gv_new_array(context->memory, uint32_t, count);
    GV_NEED(table->heads && table->next);
    /* A product has one chain, whose order is the source's. */
    return gv_parallel_for_if(step->reads.count > 0, context, gv_divide_up(count, BUILD_SPAN), link_rows,
                              table);
}

static gv_status find_table(gv_worker *worker, const gv_step *step, const join_table **found) {
    gv_shared *shared;
    GV_TRY(gv_run_shared(worker, step, &shared));
    gv_status status = GV_OK;
    pthread_mutex_lock(&shared->lock);
    join_table *table = shared->state;
    if (!table || (step->join.follows_writes && table->writes != worker->run->writes)) {
        table_close(table);
        table = gv_new(worker->context->memory, join_table);
        GV_NEED_DONE(table);
        *table = (join_table){{&table_class}, worker->run, step, .writes = worker->run->writes};
        status = build(worker, table);
    }
done:
    if (status != GV_OK) {
        table_close(table);
        table = NULL;
    }
    *found = shared->state = table;
    shared->close = table_close;
    pthread_mutex_unlock(&shared->lock);
    return status;
}

gv_status gv_join_prepare(gv_worker *worker, const gv_step *step) {
    const join_table *table;
    return find_table(worker, step, &table);
}

static gv_status emit_matches(gv_operator *self, const gv_batch *batch, const join_table *table,
                              const uint32_t *parents, const uint32_t *matches, uint32_t count) {
    gv_arena *scratch = self->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t i = 0; i < self->step->binds.count; i++) {
        gv_vector column;
        GV_TRY(gv_vector_gather(scratch, &table->columns.columns[self->step->reads.count + i], matches, count,
                                &column));
        gv_operator_bind(self, i, column);
    }
    GV_TRY(gv_operator_emit(self, batch, parents, count));
    gv_arena_rewind(scratch, mark);
    return GV_OK;
}

/* Finds the head of each row's chain. Doing so for all rows first lets the cache misses overlap. */
static gv_status find_chains(gv_operator *self, const gv_batch *batch, const join_table *table,
                             gv_vector *keys, uint32_t *heads) {
    gv_worker *worker = self->worker;
    uint32_t key_count = self->step->reads.count;
    uint64_t *hashes = gv_arena_array(worker->scratch, uint64_t, batch->count);
    GV_NEED(hashes);
    for (uint32_t i = 0; i < key_count; i++) {
        GV_TRY(gv_vector_widen(worker->context, worker->scratch, &batch->columns[self->step->reads.items[i]],
                               batch->count, self->step->join.types[i], &keys[i]));
    }
    gv_keys_hash(keys, key_count, 0, batch->count, hashes);
    for (uint32_t row = 0; row < batch->count; row++) {
        heads[row] = atomic_load_explicit(&table->heads[hashes[row] & table->mask], memory_order_relaxed);
    }
    return GV_OK;
}

static gv_status join_push(gv_operator *self, gv_batch *batch) {
    gv_worker *worker = self->worker;
    uint32_t key_count = self->step->reads.count;
    uint32_t room = worker->run->batch_rows;
    const join_table *table;
    GV_TRY(find_table(worker, self->step, &table));
    gv_vector *keys = gv_arena_array(worker->scratch, gv_vector, key_count);
    uint32_t *heads = gv_arena_array(worker->scratch, uint32_t, batch->count);
    uint32_t *parents = gv_arena_array(worker->scratch, uint32_t, room);
    uint32_t *matches = gv_arena_array(worker->scratch, uint32_t, room);
    GV_NEED(keys && heads && parents && matches);
    GV_TRY(find_chains(self, batch, table, keys, heads));
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t ahead = row + GV_PREFETCH_AHEAD < batch->count ? heads[row + GV_PREFETCH_AHEAD] : 0;
        if (ahead > 0) {
            __builtin_prefetch(&table->next[ahead - 1]);
            gv_keys_prefetch(table->columns.columns, key_count, ahead - 1);
        }
        for (uint32_t link = heads[row]; link != 0; link = table->next[link - 1]) {
            parents[count] = row;
            matches[count] = link - 1;
            count += gv_keys_equal(keys, row, table->columns.columns, link - 1, key_count);
            if (count == room) {
                GV_TRY(emit_matches(self, batch, table, parents, matches, count));
                count = 0;
            }
        }
    }
    return emit_matches(self, batch, table, parents, matches, count);
}

const gv_operator_class gv_join_class = {sizeof(gv_operator), join_push};
