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

const gv_operator_class gv_compute_class = {sizeof(gv_operator), compute_push, .in_place = true};

static gv_status restore_push(gv_operator *self, gv_batch *batch) {
    uint32_t *first_row = gv_arena_zeros(self->worker->scratch, uint32_t, batch->count);
    GV_NEED(first_row);
    GV_TRY(gv_gather_slots(self->worker->scratch, self->argument, &self->step->binds, first_row, batch->count,
                           batch));
    return self->next->push(self->next, batch);
}

const gv_operator_class gv_restore_class = {sizeof(gv_operator), restore_push, .in_place = true};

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
    uint32_t room = self->worker->run->batch_rows;
    gv_vector lists;
    GV_TRY(gv_operator_evaluate(self, 0, batch, &lists));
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
