/* Making barriers. */
#include "exec/barrier/barrier.h"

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

gv_status gv_barrier_create(gv_worker *worker, const gv_step *step, uint32_t lanes, gv_barrier **created) {
    const gv_barrier_class *class = step->kind == GV_STEP_BUFFER ? &gv_buffer_class
                                    : step->kind == GV_STEP_SORT ? &gv_sort_class
                                                                 : &gv_aggregate_class;
    gv_memory *memory = worker->context->memory;
    /* There is room for one more column, which a barrier may add for itself. */
    gv_barrier *self = gv_allocate_zeroed(memory, class->size + (step->reads.count + 1) * sizeof(gv_type *));
    GV_NEED(self);
    *self = (gv_barrier){{&class->sink}, class,
                         step,           worker->run,
                         memory,         (const gv_type **)((char *)self + class->size),
                         lanes,          .limit = UINT64_MAX};
    *created = self;
    for (uint32_t i = 0; i < step->reads.count; i++) {
        self->types[i] = gv_slot_type(worker->run->blueprint, step->reads.items[i]);
    }
    GV_TRY(evaluate_count(worker, step->skip, "SKIP", &self->skip));
    GV_TRY(evaluate_count(worker, step->limit, "LIMIT", &self->limit));
    return class->open(self);
}
