/* The operators that only evaluate expressions over rows. */
#include "exec/operator/operator.h"

static gv_status filter_push(gv_operator *self, gv_batch *batch) {
    gv_worker *worker = self->worker;
    uint32_t *rows = gv_arena_array(worker->scratch, uint32_t, batch->count);
    GV_NEED(rows);
    uint32_t count;
    GV_TRY(gv_evaluate_condition(self->evaluators[0], worker->context, worker->scratch, batch, rows, &count));
    return gv_operator_emit(self, batch, count == batch->count ? NULL : rows, count);
}

const gv_operator_class gv_filter_class = {sizeof(gv_operator), filter_push};

static gv_status compute_push(gv_operator *self, gv_batch *batch) {
    for (uint32_t i = 0; i < self->step->binds.count; i++) {
        gv_vector result;
        GV_TRY(gv_operator_evaluate(self, i, batch, &result));
        batch->columns[self->step->binds.items[i]] = result;
    }
    return self->next->push(self->next, batch);
}

const gv_operator_class gv_compute_class = {sizeof(gv_operator), compute_push};

static gv_status restore_push(gv_operator *self, gv_batch *batch) {
    uint32_t *origins = gv_arena_zeros(self->worker->scratch, uint32_t, batch->count);
    GV_NEED(origins);
    for (uint32_t row = 0; row < batch->count && self->step->reads.count > 0; row++) {
        origins[row] = (uint32_t)batch->columns[self->step->reads.items[0]].integers[row];
    }
    return gv_operator_push_gathered(self, self->argument, &self->step->binds, origins, batch->count, batch);
}

const gv_operator_class gv_restore_class = {sizeof(gv_operator), restore_push};

static gv_status remember_push(gv_operator *self, gv_batch *batch) {
    GV_EACH (slot, self->step->reads) {
        gv_value *value = &self->worker->environment.remembered[*slot];
        *value = gv_vector_get(&batch->columns[*slot], 0);
        GV_TRY(gv_value_keep(&self->worker->state, value));
    }
    return self->next->push(self->next, batch);
}

const gv_operator_class gv_remember_class = {sizeof(gv_operator), remember_push};

typedef struct window {
    gv_operator base;
    uint64_t skip;
    uint64_t limit;
    /* Where the last row came from, and how many had come from there. */
    uint64_t run;
    int64_t origin;
    uint64_t seen;
} window;

static gv_status window_push(gv_operator *base, gv_batch *batch) {
    window *self = (window *)base;
    if (self->run == 0) {
        self->limit = UINT64_MAX;
        GV_TRY(gv_worker_window(base->worker, base->step, &self->skip, &self->limit));
    }
    self->seen = self->run == base->morsel.run ? self->seen : 0;
    self->run = base->morsel.run;
    const int64_t *origins = batch->columns[base->step->reads.items[0]].integers;
    uint32_t *rows = gv_arena_array(base->worker->scratch, uint32_t, batch->count);
    GV_NEED(rows);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++, self->seen++) {
        self->seen = origins[row] == self->origin ? self->seen : 0;
        self->origin = origins[row];
        rows[count] = row;
        count += self->seen >= self->skip && self->seen - self->skip < self->limit;
    }
    return gv_operator_emit(base, batch, rows, count);
}

const gv_operator_class gv_window_class = {sizeof(window), window_push};

static gv_status emit_items(gv_operator *self, const gv_batch *batch, const uint32_t *parents,
                            gv_value *items, uint32_t count) {
    gv_arena *scratch = self->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    gv_vector vector;
    GV_TRY(gv_vector_of_values(scratch, items, count, &vector));
    gv_operator_bind(self, 0, vector);
    GV_TRY(gv_operator_emit(self, batch, parents, count));
    gv_arena_rewind(scratch, mark);
    return GV_OK;
}

/* A value that is not a list is a list of itself, and null is an empty one. */
static gv_status unwind_push(gv_operator *self, gv_batch *batch) {
    gv_vector lists;
    GV_TRY(gv_operator_evaluate(self, 0, batch, &lists));
    uint64_t total = 0;
    for (uint32_t row = 0; row < batch->count && total < GV_BATCH_ROWS; row++) {
        gv_value value = gv_vector_get(&lists, row);
        total += value.kind == GV_LIST ? value.list.count : 1;
    }
    uint32_t room = (uint32_t)GV_MIN(total, self->worker->run->batch_rows);
    uint32_t *parents = gv_arena_array(self->worker->scratch, uint32_t, room);
    gv_value *items = gv_arena_array(self->worker->scratch, gv_value, room);
    GV_NEED(parents && items);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_value value = gv_vector_get(&lists, row);
        gv_list list = value.kind == GV_LIST ? value.list : (gv_list){&value, value.kind != GV_NULL};
        for (uint32_t i = 0; i < list.count; i++) {
            parents[count] = row;
            items[count++] = list.items[i];
            if (count == room) {
                GV_TRY(emit_items(self, batch, parents, items, count));
                count = 0;
            }
        }
    }
    return count > 0 ? emit_items(self, batch, parents, items, count) : GV_OK;
}

const gv_operator_class gv_unwind_class = {sizeof(gv_operator), unwind_push};
