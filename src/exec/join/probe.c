/* The outer side of a hash join. */
#include "base/cpu.h"
#include "exec/barrier/key_memo.h"
#include "exec/join/table.h"
#include "exec/operator/operator.h"

enum {
    STRIDE = 16 /* Runs are written out so many rows at a time, and so past their ends. */
};

typedef struct join {
    gv_operator base;
    gv_join_table *table;
    gv_key_memo memo; /* Of the runs of keys. */
} join;

/* Pairs of an outer row and an inner one. */
typedef struct pairs {
    uint32_t *parents;
    uint32_t *matches;
    uint32_t count;
} pairs;

static gv_status emit_pairs(gv_operator *self, const gv_batch *batch, const gv_join_index *index,
                            const pairs *found) {
    gv_arena *scratch = self->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t i = 0; i < self->step->binds.count && found->count > 0; i++) {
        gv_vector column;
        GV_TRY(gv_vector_gather(scratch, &index->rows.columns[index->key_count + i], found->matches,
                                found->count, &column));
        gv_operator_bind(self, i, column);
    }
    GV_TRY(gv_operator_emit(self, batch, found->parents, found->count));
    gv_arena_rewind(scratch, mark);
    return GV_OK;
}

/* For an index without repeats. If every row has its match, the rows go on as they are. */
static void pair_singles(const gv_join_index *index, uint32_t *firsts, uint32_t count, pairs *found) {
    const uint32_t *ends = index->ends;
    uint32_t *restrict parents = found->parents;
    uint32_t row = 0;
    while (row < count && ends[firsts[row]] > firsts[row]) {
        row++;
    }
    uint32_t kept = row;
    for (uint32_t i = 0; i < kept && row < count; i++) {
        parents[i] = i;
    }
    for (; row < count; row++) {
        uint32_t first = firsts[row];
        parents[kept] = row;
        firsts[kept] = first;
        kept += ends[first] > first;
    }
    *found = (pairs){kept == count ? NULL : parents, firsts, kept};
}

/* Pairs rows from `*row` on with their runs until there is no room, moving `firsts` past what is done. */
GV_INLINE void pair_runs_loop(uint32_t *firsts, const uint32_t *ends, uint32_t count, uint32_t room,
                              uint32_t *row, pairs *found) {
    uint32_t filled = 0;
    uint32_t parent = *row;
    for (; parent < count; parent++) {
        uint32_t first = firsts[parent];
        uint32_t length = GV_MIN(ends[parent] - first, room - filled);
        uint32_t done = 0;
        do {
            uint32_t *restrict parents = found->parents + filled + done;
            uint32_t *restrict matches = found->matches + filled + done;
#pragma GCC unroll 1
            for (uint32_t i = 0; i < STRIDE; i++) {
                parents[i] = parent;
                matches[i] = first + done + i;
            }
            done += STRIDE;
        } while (done < length);
        filled += length;
        if (filled == room) {
            firsts[parent] += length;
            break;
        }
    }
    *row = parent;
    found->count = filled;
}
GV_VECTORIZED(void, pair_runs,
              (uint32_t * firsts, const uint32_t *ends, uint32_t count, uint32_t room, uint32_t *row,
               pairs *found),
              (firsts, ends, count, room, row, found), pair_runs_loop)

static gv_status find_runs(void *index, const gv_vector *keys, uint32_t count, uint32_t *firsts) {
    gv_join_index_find(index, keys, count, firsts);
    return GV_OK;
}

/* `memo` may be NULL. */
static gv_status probe(gv_operator *self, const gv_batch *batch, const gv_vector *keys, gv_join_index *index,
                       gv_key_memo *memo) {
    gv_arena *scratch = self->worker->scratch;
    uint32_t room = self->worker->run->batch_rows;
    uint32_t *firsts = gv_arena_array(scratch, uint32_t, batch->count);
    uint32_t *ends = gv_arena_array(scratch, uint32_t, batch->count);
    pairs found = {gv_arena_array(scratch, uint32_t, GV_MAX(room, batch->count) + STRIDE),
                   gv_arena_array(scratch, uint32_t, room + STRIDE)};
    GV_NEED(firsts && ends && found.parents && found.matches);
    GV_TRY(memo ? gv_key_memo_answer(memo, scratch, keys, index->key_count, batch->count, find_runs, index,
                                     firsts)
                : find_runs(index, keys, batch->count, firsts));
    if (!index->has_repeats) {
        pair_singles(index, firsts, batch->count, &found);
        return emit_pairs(self, batch, index, &found);
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        ends[row] = index->ends[firsts[row]];
    }
    for (uint32_t row = 0; row < batch->count;) {
        pair_runs(firsts, ends, batch->count, room, &row, &found);
        GV_TRY(emit_pairs(self, batch, index, &found));
    }
    return GV_OK;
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
    join *state = (join *)self;
    if (!state->table || step->join.follows_writes) {
        GV_TRY(gv_join_table_find(worker, step, &state->table));
        state->memo.arena = &worker->state;
    }
    gv_join_table *table = state->table;
    gv_vector *keys = gv_arena_array(worker->scratch, gv_vector, step->reads.count + step->carried.count);
    GV_NEED(keys);
    for (uint32_t i = 0; i < step->reads.count; i++) {
        GV_TRY(gv_vector_widen(worker->context, worker->scratch, &batch->columns[step->reads.items[i]],
                               batch->count, step->join.types[i], &keys[i]));
    }
    return table->has_spilled
               ? put_aside(self, table, batch, keys)
               : probe(self, batch, keys, &table->index, step->join.follows_writes ? NULL : &state->memo);
}

const gv_operator_class gv_join_class = {sizeof(join), join_push};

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
    gv_join_index index;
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
    return probe(state->self, &state->frame, rows->columns, &state->index, NULL);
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
    GV_TRY_DONE(gv_join_index_build(&state.index, worker->context, &state.inner.rows, table->store.types,
                                    self->step->reads.count));
    for (uint32_t i = 0; i < worker->run->worker_count; i++) {
        GV_TRY_DONE(gv_spill_replay(worker, &table->lanes[i].outer[part], take_outer_rows, &state));
    }
done:
    gv_join_index_free(&state.index);
    gv_pile_free(&state.inner);
    return status;
}
