/* Builds chains of operators, and times them when a run is profiled. */
#include "exec/chain.h"

static gv_status push_to_sink(gv_operator *outlet, gv_batch *batch) {
    gv_chain *chain = (gv_chain *)outlet;
    const gv_pipeline *pipeline = chain->pipeline;
    gv_worker *worker = outlet->worker;
    gv_batch columns = {gv_arena_array(worker->scratch, gv_vector, pipeline->outputs.count),
                        pipeline->outputs.count, batch->count};
    GV_NEED(columns.columns);
    for (uint32_t i = 0; i < columns.column_count; i++) {
        gv_slot slot = pipeline->outputs.items[i];
        const gv_type *type = gv_slot_type(worker->run->blueprint, slot);
        columns.columns[i] = batch->columns[slot];
        /* A barrier keeps each column in one layout; another sink takes any type for ANY. */
        if (batch->columns[slot].type != type && (pipeline->barrier || type->id != GV_TYPE_ANY)) {
            GV_TRY(gv_vector_widen(worker->context, worker->scratch, &batch->columns[slot], batch->count,
                                   type, &columns.columns[i]));
        }
    }
    return chain->sink->class->write(chain->sink, worker->context, chain->part, &columns);
}

typedef struct probe {
    gv_operator base;
    const gv_step *before; /* Either may be NULL. */
    const gv_step *after;
} probe;

/* Time spent further down belongs to the next step, not to the one that called it. */
static gv_status push_through_probe(gv_operator *base, gv_batch *batch) {
    probe *self = (probe *)base;
    gv_step_profile *profile = base->worker->run->profile;
    uint32_t rows = batch->count;
    base->next->morsel = base->morsel;
    int64_t start = gv_clock_now();
    gv_status status = base->next->push(base->next, batch);
    int64_t nanos = gv_clock_now() - start;
    if (self->before) {
        profile[self->before->id].rows += rows;
        profile[self->before->id].nanos -= nanos;
    }
    if (self->after) {
        profile[self->after->id].nanos += nanos;
    }
    return status;
}

static gv_status add_probe(gv_worker *worker, const gv_pipeline *pipeline, uint32_t index,
                           gv_operator **head) {
    probe *added = gv_arena_new(&worker->state, probe);
    GV_NEED(added);
    added->base = (gv_operator){push_through_probe, *head, .worker = worker};
    added->before = index > 0 ? pipeline->steps[index - 1] : pipeline->feeder;
    added->after = index < pipeline->step_count ? pipeline->steps[index] : pipeline->barrier;
    *head = &added->base;
    return GV_OK;
}

gv_status gv_chain_create(gv_worker *worker, const gv_pipeline *pipeline, const gv_batch *argument,
                          gv_chain **created) {
    gv_chain *chain = gv_arena_new(&worker->state, gv_chain);
    GV_NEED(chain);
    chain->outlet = (gv_operator){push_to_sink, .worker = worker};
    chain->pipeline = pipeline;
    chain->head = &chain->outlet;
    GV_TRY(gv_frame_create(worker, &chain->frame));
    for (uint32_t i = pipeline->step_count + 1; i-- > 0;) {
        if (i < pipeline->step_count) {
            GV_TRY(gv_operator_create(worker, pipeline->steps[i], chain->head, &chain->frame, argument,
                                      &chain->head));
        }
        if (worker->run->profile) {
            GV_TRY(add_probe(worker, pipeline, i, &chain->head));
        }
    }
    *created = chain;
    return GV_OK;
}

gv_status gv_chain_take(gv_context *context, void *state, const gv_batch *columns) {
    gv_chain *chain = state;
    const gv_slots *slots = &chain->pipeline->feeder->carried;
    for (uint32_t i = 0; i < slots->count; i++) {
        if (slots->items[i] != GV_NO_SLOT) {
            chain->frame.columns[slots->items[i]] = columns->columns[i];
        }
    }
    chain->frame.count = columns->count;
    GV_TRY(gv_check_interrupt(context));
    return gv_operator_push(chain->head, &chain->frame);
}

gv_status gv_chain_start(gv_chain *chain, const gv_plan *plan, const gv_batch *argument) {
    GV_EACH (slot, plan->inputs) {
        chain->frame.columns[*slot] = argument->columns[*slot];
    }
    if (plan->origin != GV_NO_SLOT) {
        chain->frame.columns[plan->origin] =
            (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = gv_row_numbers()};
    }
    chain->frame.count = argument->count;
    return gv_operator_push(chain->head, &chain->frame);
}
