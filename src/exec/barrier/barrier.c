/* Making barriers. */
#include "exec/barrier/barrier.h"

static gv_barrier *allocate(const gv_barrier_class *class, const gv_step *step, gv_run *run,
                            gv_memory *memory, uint32_t lanes) {
    gv_barrier *self = gv_allocate_zeroed(memory, class->size + (step->reads.count + 1) * sizeof(gv_type *));
    if (self) {
        const gv_type **types = (const gv_type **)((char *)self + class->size);
        types[step->reads.count] = gv_type_plain(GV_TYPE_INT64);
        *self = (gv_barrier){{&class->sink}, class, step, run, memory, types, lanes, .limit = UINT64_MAX};
    }
    return self;
}

gv_status gv_barrier_create(gv_worker *worker, const gv_step *step, uint32_t lanes, gv_barrier **created) {
    const gv_barrier_class *class = step->kind == GV_STEP_BUFFER ? &gv_buffer_class
                                    : step->kind == GV_STEP_SORT ? &gv_sort_class
                                    : gv_distinct_suits(step)    ? &gv_distinct_class
                                                                 : &gv_aggregate_class;
    gv_barrier *self = allocate(class, step, worker->run, worker->context->memory, lanes);
    GV_NEED(self);
    *created = self;
    for (uint32_t i = 0; i < step->reads.count; i++) {
        self->types[i] = gv_slot_type(worker->run->blueprint, step->reads.items[i]);
    }
    GV_TRY(gv_worker_window(worker, step, &self->skip, &self->limit));
    return class->open(self);
}

gv_status gv_barrier_nest(const gv_barrier *outer, const gv_step *step, const gv_type *const *types,
                          gv_barrier **created) {
    *created = allocate(&gv_aggregate_class, step, outer->run, outer->memory, outer->lanes);
    GV_NEED(*created);
    memcpy((*created)->types, types, step->reads.count * sizeof(gv_type *));
    return gv_aggregate_class.open(*created);
}
