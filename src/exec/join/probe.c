/* The outer side of a hash join. */
#include "exec/join/table.h"
#include "exec/operator/operator.h"

static gv_status emit_matches(gv_operator *self, const gv_batch *batch, const gv_chains *chains,
                              const uint32_t *parents, const uint32_t *matches, uint32_t count) {
    gv_arena *scratch = self->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t i = 0; i < self->step->binds.count && count > 0; i++) {
        gv_vector column;
        GV_TRY(gv_vector_gather(scratch, &chains->rows.columns[self->step->reads.count + i], matches, count,
                                &column));
        gv_operator_bind(self, i, column);
    }
    GV_TRY(gv_operator_emit(self, batch, parents, count));
    gv_arena_rewind(scratch, mark);
    return GV_OK;
}

/* Lists the rows that have a chain, with its head. Doing so for all rows first lets the cache misses overlap.
 */
static uint32_t find_heads(const gv_chains *chains, const uint64_t *hashes, uint32_t count, uint32_t *rows,
                           uint32_t *heads) {
    uint32_t found = 0;
    for (uint32_t row = 0; row < count; row++) {
        rows[found] = row;
        heads[found] = atomic_load_explicit(&chains->heads[gv_hash_home(hashes[row], chains->mask)],
                                            memory_order_relaxed);
        found += heads[found] != 0;
    }
    return found;
}

static gv_status probe(gv_operator *self, const gv_batch *batch, const gv_vector *keys,
                       const gv_chains *chains) {
    gv_arena *scratch = self->worker->scratch;
    uint32_t key_count = self->step->reads.count;
    uint32_t room = self->worker->run->batch_rows;
    uint64_t *hashes = gv_arena_array(scratch, uint64_t, batch->count);
    uint32_t *rows = gv_arena_array(scratch, uint32_t, batch->count);
    uint32_t *heads = gv_arena_array(scratch, uint32_t, batch->count);
    uint32_t *parents = gv_arena_array(scratch, uint32_t, room);
    uint32_t *matches = gv_arena_array(scratch, uint32_t, room);
    GV_NEED(hashes && rows && heads && parents && matches);
    gv_keys_hash(keys, key_count, 0, batch->count, hashes);
    uint32_t found = find_heads(chains, hashes, batch->count, rows, heads);
    uint32_t count = 0;
    for (uint32_t i = 0; i < found; i++) {
        if (i + GV_PREFETCH_AHEAD < found) {
            __builtin_prefetch(&chains->next[heads[i + GV_PREFETCH_AHEAD] - 1]);
            gv_keys_prefetch(chains->rows.columns, key_count, heads[i + GV_PREFETCH_AHEAD] - 1);
        }
        for (uint32_t link = heads[i]; link != 0; link = chains->next[link - 1]) {
            parents[count] = rows[i];
            matches[count] = link - 1;
            count += gv_keys_equal(keys, rows[i], chains->rows.columns, link - 1, key_count);
            if (count == room) {
                GV_TRY(emit_matches(self, batch, chains, parents, matches, count));
                count = 0;
            }
        }
    }
    return emit_matches(self, batch, chains, parents, matches, count);
}

/* `columns` has the keys, and room for what the step carries. */
static gv_status put_aside(gv_operator *self, gv_join_table *table, const gv_batch *batch,
                           gv_vector *columns) {
    gv_worker *worker = self->worker;
    gv_join_lane *lane = &table->lanes[worker->context->worker];
    uint32_t key_count = self->step->reads.count;
    for (uint32_t i = 0; i < self->step->carried.count; i++) {
        GV_TRY(gv_vector_widen(worker->context, worker->scratch,
                               &batch->columns[self->step->carried.items[i]], batch->count,
                               lane->waiting.types[key_count + i], &columns[key_count + i]));
    }
    GV_TRY(gv_pile_append(&lane->waiting, worker->context, columns, NULL, batch->count));
    bool is_full = gv_pile_size(&lane->waiting) > worker->run->quota / worker->run->worker_count;
    return is_full ? gv_join_spill(table, worker->context, lane, &lane->waiting, lane->outer) : GV_OK;
}

static gv_status join_push(gv_operator *self, gv_batch *batch) {
    gv_worker *worker = self->worker;
    const gv_step *step = self->step;
    gv_join_table *table;
    GV_TRY(gv_join_table_find(worker, step, &table));
    gv_vector *keys = gv_arena_array(worker->scratch, gv_vector, step->reads.count + step->carried.count);
    GV_NEED(keys);
    for (uint32_t i = 0; i < step->reads.count; i++) {
        GV_TRY(gv_vector_widen(worker->context, worker->scratch, &batch->columns[step->reads.items[i]],
                               batch->count, step->join.types[i], &keys[i]));
    }
    return table->has_spilled ? put_aside(self, table, batch, keys)
                              : probe(self, batch, keys, &table->chains);
}

const gv_operator_class gv_join_class = {sizeof(gv_operator), join_push};

gv_status gv_join_prepare(gv_worker *worker, const gv_step *step) {
    gv_join_table *table;
    return gv_join_table_find(worker, step, &table);
}

gv_status gv_join_backlog(gv_worker *worker, const gv_step *step, size_t *part_count) {
    const gv_shared *shared = worker->run->shared[step->id];
    gv_join_table *table = shared ? shared->state : NULL;
    *part_count = table && table->has_spilled ? GV_PARTITIONS : 0;
    for (uint32_t i = 0; *part_count > 0 && i < worker->run->worker_count; i++) {
        GV_TRY(gv_join_spill(table, worker->context, &table->lanes[i], &table->lanes[i].waiting,
                             table->lanes[i].outer));
    }
    return GV_OK;
}

typedef struct partition {
    gv_operator *self;
    gv_pile inner;
    gv_chains chains;
    gv_batch frame;
} partition;

static gv_status take_inner_rows(gv_context *context, void *state, const gv_batch *rows) {
    return gv_pile_append(&((partition *)state)->inner, context, rows->columns, NULL, rows->count);
}

static gv_status take_outer_rows(gv_context *context, void *opaque, const gv_batch *rows) {
    (void)context;
    partition *state = opaque;
    const gv_step *step = state->self->step;
    for (uint32_t i = 0; i < step->carried.count; i++) {
        state->frame.columns[step->carried.items[i]] = rows->columns[step->reads.count + i];
    }
    state->frame.count = rows->count;
    return probe(state->self, &state->frame, rows->columns, &state->chains);
}

gv_status gv_join_catch_up(gv_operator *self, size_t part) {
    gv_worker *worker = self->worker;
    const gv_join_table *table = worker->run->shared[self->step->id]->state;
    partition state = {
        self, gv_pile_make(worker->context->memory, table->store.types, table->store.flat.rows.column_count)};
    gv_status status;
    GV_TRY_DONE(gv_frame_create(worker, &state.frame));
    for (uint32_t i = 0; i < worker->run->worker_count; i++) {
        GV_TRY_DONE(gv_spill_replay(worker, &table->lanes[i].inner[part], take_inner_rows, &state));
    }
    state.chains.rows = state.inner.rows;
    GV_TRY_DONE(gv_chains_link(&state.chains, worker->context, self->step->reads.count));
    for (uint32_t i = 0; i < worker->run->worker_count; i++) {
        GV_TRY_DONE(gv_spill_replay(worker, &table->lanes[i].outer[part], take_outer_rows, &state));
    }
done:
    gv_chains_free(&state.chains);
    gv_pile_free(&state.inner);
    return status;
}
