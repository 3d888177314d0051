/* The operators that join each row to what a child plan gives for it: OPTIONAL MATCH, CALL {}, FOREACH and
 * UNION. */
#include "exec/operator/operator.h"
#include "exec/runner.h"

typedef struct apply {
    gv_operator base;
    gv_runner **runners;
    const gv_batch *input;
    uint32_t next_row; /* The first input row that has not been passed on. */
} apply;

static gv_status apply_open(gv_operator *base) {
    apply *self = (apply *)base;
    self->runners = gv_arena_array(&base->worker->state, gv_runner *, base->step->children.count);
    GV_NEED(self->runners);
    for (uint32_t i = 0; i < base->step->children.count; i++) {
        GV_TRY(gv_runner_create(base->worker, base->step->children.items[i], false, &self->runners[i]));
    }
    return GV_OK;
}

static gv_status emit_matches(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    apply *self = opaque;
    for (uint32_t i = 0; i < columns->column_count; i++) {
        gv_operator_bind(&self->base, i, columns->columns[i]);
    }
    return gv_operator_emit(&self->base, self->input, origins, columns->count);
}

static gv_status ignore_matches(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    (void)opaque;
    (void)origins;
    (void)columns;
    return GV_OK;
}

/* Emits `total` rows, of which those at `places` have the child's rows from `first` on, and the others nulls.
 */
static gv_status emit_padded(apply *self, const uint32_t *parents, uint32_t total, const gv_batch *columns,
                             uint32_t first, const uint32_t *places, uint32_t matched) {
    gv_worker *worker = self->base.worker;
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (uint32_t i = 0; i < self->base.step->binds.count; i++) {
        const gv_type *type = matched > 0
                                  ? columns->columns[i].type
                                  : gv_slot_type(worker->run->blueprint, self->base.step->binds.items[i]);
        gv_vector padded;
        GV_TRY(gv_vector_of_nulls(worker->scratch, type, total, &padded));
        if (matched > 0) {
            gv_vector values = gv_vector_from(&columns->columns[i], first);
            gv_vector_scatter(&values, places, matched, &padded);
        }
        gv_operator_bind(&self->base, i, padded);
    }
    GV_TRY(gv_operator_emit(&self->base, self->input, parents, total));
    gv_arena_rewind(worker->scratch, mark);
    return GV_OK;
}

/* Emits the matches, and in their places the rows before `end` that have none. */
static gv_status emit_in_order(apply *self, const uint32_t *origins, const gv_batch *columns, uint32_t end) {
    gv_worker *worker = self->base.worker;
    uint32_t room = worker->run->batch_rows;
    uint32_t *parents = gv_arena_array(worker->scratch, uint32_t, room);
    uint32_t *places = gv_arena_array(worker->scratch, uint32_t, room);
    GV_NEED(parents && places);
    for (uint32_t next = 0; next < columns->count || self->next_row < end;) {
        uint32_t first = next;
        uint32_t total = 0;
        for (; total < room && (next < columns->count || self->next_row < end); total++) {
            bool is_match = next < columns->count && origins[next] <= self->next_row;
            parents[total] = is_match ? origins[next] : self->next_row;
            places[next - first] = total;
            self->next_row = parents[total] + 1;
            next += is_match;
        }
        GV_TRY(emit_padded(self, parents, total, columns, first, places, next - first));
    }
    return GV_OK;
}

static gv_status emit_optional(void *opaque, const uint32_t *origins, const gv_batch *columns) {
    return emit_in_order(opaque, origins, columns, 0);
}

static gv_status apply_push(gv_operator *base, gv_batch *batch) {
    apply *self = (apply *)base;
    self->input = batch;
    self->next_row = 0;
    if (base->step->apply.for_effect) {
        GV_TRY(gv_run_subplan(self->runners[0], batch, ignore_matches, self));
        return gv_operator_emit(base, batch, NULL, batch->count);
    }
    if (!base->step->optional) {
        return gv_run_subplan(self->runners[0], batch, emit_matches, self);
    }
    GV_TRY(gv_run_subplan(self->runners[0], batch, emit_optional, self));
    return emit_in_order(self, NULL, &(gv_batch){0}, batch->count);
}

const gv_operator_class gv_apply_class = {sizeof(apply), apply_push, apply_open};

static gv_status union_push(gv_operator *base, gv_batch *batch) {
    apply *self = (apply *)base;
    self->input = batch;
    gv_arena_mark mark = gv_arena_position(base->worker->scratch);
    for (uint32_t i = 0; i < base->step->children.count; i++) {
        GV_TRY(gv_run_subplan(self->runners[i], batch, emit_matches, self));
        gv_arena_rewind(base->worker->scratch, mark);
    }
    return GV_OK;
}

const gv_operator_class gv_union_class = {sizeof(apply), union_push, apply_open};
