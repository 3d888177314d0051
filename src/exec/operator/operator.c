/* What all operators share: making them, and passing rows on. */
#include "exec/operator/operator.h"

static const gv_operator_class *const classes[GV_STEP_KIND_COUNT] = {
    [GV_STEP_SCAN] = &gv_scan_class,           [GV_STEP_TOTAL] = &gv_total_class,
    [GV_STEP_EXPAND] = &gv_expand_class,       [GV_STEP_CONNECT] = &gv_connect_class,
    [GV_STEP_INTERSECT] = &gv_intersect_class, [GV_STEP_COUNT] = &gv_count_class,
    [GV_STEP_PATHS] = &gv_paths_class,         [GV_STEP_FOLD] = &gv_fold_class,
    [GV_STEP_JOIN] = &gv_join_class,           [GV_STEP_FILTER] = &gv_filter_class,
    [GV_STEP_COMPUTE] = &gv_compute_class,     [GV_STEP_UNWIND] = &gv_unwind_class,
    [GV_STEP_RESTORE] = &gv_restore_class,     [GV_STEP_LOAD] = &gv_load_class,
    [GV_STEP_PROCEDURE] = &gv_procedure_class, [GV_STEP_APPLY] = &gv_apply_class,
    [GV_STEP_UNION] = &gv_union_class,         [GV_STEP_CREATE] = &gv_create_class,
    [GV_STEP_CHANGE] = &gv_change_class,       [GV_STEP_DELETE] = &gv_delete_class,
    [GV_STEP_MERGE] = &gv_merge_class,         [GV_STEP_WINDOW] = &gv_window_class,
    [GV_STEP_REMEMBER] = &gv_remember_class,
};

gv_status gv_frame_create(gv_worker *worker, gv_batch *frame) {
    uint32_t slots = worker->run->blueprint->slots.count;
    if (worker->frames_taken == worker->frames.count) {
        gv_vector *columns = gv_arena_array(&worker->state, gv_vector, slots);
        GV_NEED(columns);
        GV_TRY(gv_push(&worker->state, &worker->frames, columns));
    }
    *frame = (gv_batch){worker->frames.items[worker->frames_taken++], slots};
    memset(frame->columns, 0, slots * sizeof *frame->columns);
    return GV_OK;
}

gv_status gv_worker_evaluator(gv_worker *worker, const gv_expression *expression, gv_evaluator **evaluator) {
    GV_NEED(expression);
    return gv_evaluator_create(&worker->state, &worker->environment, expression, evaluator);
}

gv_status gv_worker_constant(gv_worker *worker, const gv_expression *expression, gv_value *value) {
    if (expression->kind == GV_EXPRESSION_LITERAL) {
        *value = expression->value;
        return GV_OK;
    }
    return gv_evaluate_constant(&worker->environment, worker->context, &worker->state, expression,
                                worker->run->blueprint->slots.count, value);
}

static gv_status evaluate_count(gv_worker *worker, const gv_expression *expression, const char *keyword,
                                uint64_t *count) {
    if (!expression) {
        return GV_OK;
    }
    gv_value value;
    GV_TRY(gv_worker_constant(worker, expression, &value));
    if (value.kind != GV_INTEGER) {
        return gv_fail_at(worker->context, expression->position, GV_SYNTAX_ERROR, "InvalidArgumentType",
                          "%s needs an integer, but was given %s", keyword, gv_kind_name(value.kind));
    }
    if (value.integer < 0) {
        return gv_fail_at(worker->context, expression->position, GV_SYNTAX_ERROR, "NegativeIntegerArgument",
                          "%s cannot be negative", keyword);
    }
    *count = (uint64_t)value.integer;
    return GV_OK;
}

gv_status gv_worker_window(gv_worker *worker, const gv_step *step, uint64_t *skip, uint64_t *limit) {
    GV_TRY(evaluate_count(worker, step->skip, "SKIP", skip));
    return evaluate_count(worker, step->limit, "LIMIT", limit);
}

gv_status gv_operator_create(gv_worker *worker, const gv_step *step, gv_operator *next, const gv_batch *frame,
                             const gv_batch *argument, gv_operator **created) {
    const gv_operator_class *class = classes[step->kind];
    gv_operator *self = gv_arena_zeroed(&worker->state, class->size);
    GV_NEED(self);
    *self = (gv_operator){class->push, next, step, worker, .output = *frame, .argument = argument};
    if (!class->own_evaluators) {
        self->evaluators = gv_arena_array(&worker->state, gv_evaluator *, step->expressions.count);
        GV_NEED(self->evaluators);
        for (uint32_t i = 0; i < step->expressions.count; i++) {
            GV_TRY(gv_worker_evaluator(worker, step->expressions.items[i], &self->evaluators[i]));
        }
    }
    *created = self;
    return class->open ? class->open(self) : GV_OK;
}

gv_status gv_gather_slots(gv_arena *arena, const gv_batch *batch, const gv_slots *slots, const uint32_t *rows,
                          uint32_t count, gv_batch *target) {
    GV_EACH (slot, *slots) {
        if (rows) {
            gv_vector source = batch->columns[*slot];
            GV_TRY(gv_vector_gather(arena, &source, rows, count, &target->columns[*slot]));
        } else {
            target->columns[*slot] = batch->columns[*slot];
        }
    }
    target->count = count;
    return GV_OK;
}

gv_status gv_operator_push_gathered(gv_operator *self, const gv_batch *source, const gv_slots *slots,
                                    const uint32_t *rows, uint32_t count, gv_batch *target) {
    gv_arena *scratch = self->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    gv_vector *saved = gv_arena_array(scratch, gv_vector, slots->count);
    GV_NEED(saved);
    for (uint32_t i = 0; i < slots->count; i++) {
        saved[i] = target->columns[slots->items[i]];
    }
    gv_status status = gv_gather_slots(scratch, source, slots, rows, count, target);
    status = status == GV_OK ? self->next->push(self->next, target) : status;
    for (uint32_t i = 0; i < slots->count; i++) {
        target->columns[slots->items[i]] = saved[i];
    }
    gv_arena_rewind(scratch, mark);
    return status;
}

gv_status gv_operator_emit(gv_operator *self, const gv_batch *input, const uint32_t *parents,
                           uint32_t count) {
    GV_TRY(gv_check_interrupt(self->worker->context));
    return count > 0
               ? gv_operator_push_gathered(self, input, &self->step->carried, parents, count, &self->output)
               : GV_OK;
}

gv_status gv_fail_count(gv_context *context) {
    return gv_fail(context, GV_ARITHMETIC_ERROR, "IntegerOverflow",
                   "the number of matches does not fit in a 64-bit integer");
}

gv_status gv_operator_emit_counted(gv_operator *self, const gv_batch *input, int64_t *counts) {
    uint32_t total = input->count;
    if (self->step->weight != GV_NO_SLOT) {
        const int64_t *weights = input->columns[self->step->weight].integers;
        bool overflow = false;
        for (uint32_t row = 0; row < total; row++) {
            overflow |= __builtin_mul_overflow(counts[row], weights[row], &counts[row]);
        }
        if (overflow) {
            return gv_fail_count(self->worker->context);
        }
    }
    uint32_t *rows = gv_arena_array(self->worker->scratch, uint32_t, total);
    GV_NEED(rows);
    uint32_t kept = 0;
    for (uint32_t row = 0; row < total; row++) {
        int64_t count = counts[row];
        rows[kept] = row;
        counts[kept] = count;
        kept += count != 0;
    }
    gv_operator_bind(self, 0, (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = counts});
    return gv_operator_emit(self, input, kept == total ? NULL : rows, kept);
}

gv_status gv_worker_nodes(gv_worker *worker, const gv_batch *batch, gv_slot slot, const gv_node **nodes) {
    const gv_vector *column = &batch->columns[slot];
    if (column->type->id == GV_TYPE_NODE) {
        *nodes = column->integers;
        return GV_OK;
    }
    gv_node *found = gv_arena_array(worker->scratch, gv_node, batch->count);
    GV_NEED(found);
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_value value = gv_vector_get(column, row);
        if (value.kind != GV_NODE) {
            return gv_fail(worker->context, GV_TYPE_ERROR, "InvalidArgumentType",
                           "`%s` stands for a node in a pattern, but it is %s",
                           worker->run->blueprint->slots.items[slot].name, gv_kind_name(value.kind));
        }
        found[row] = value.node;
    }
    *nodes = found;
    return GV_OK;
}

static int64_t row_numbers[GV_BATCH_ROWS + GV_PADDING];

static void number_rows(void) {
    for (size_t row = 0; row < GV_COUNT_OF(row_numbers); row++) {
        row_numbers[row] = (int64_t)row;
    }
}

int64_t *gv_row_numbers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, number_rows);
    return row_numbers;
}
