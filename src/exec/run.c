/* Workers and shared state, made on demand so that a small query pays for neither. */
#include "exec/run.h"

gv_status gv_run_worker(gv_run *run, gv_context *context, gv_worker **found) {
    gv_worker *worker = run->workers[context->worker];
    if (!worker) {
        worker = gv_new(context->memory, gv_worker);
        GV_NEED(worker);
        worker->environment = run->workers[0]->environment;
        worker->run = run;
        worker->state = gv_arena_make(context->memory);
        worker->own_scratch = gv_arena_make(context->memory);
        worker->scratch = &worker->own_scratch;
        run->workers[context->worker] = worker;
    }
    worker->context = context;
    *found = worker;
    return GV_OK;
}

gv_status gv_run_shared(gv_worker *worker, const gv_step *step, gv_shared **shared) {
    _Atomic(gv_shared *) *place = &worker->run->shared[step->id];
    *shared = atomic_load(place);
    if (*shared) {
        return GV_OK;
    }
    gv_shared *made = gv_arena_new(&worker->state, gv_shared);
    GV_NEED(made);
    made->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (atomic_compare_exchange_strong(place, shared, made)) {
        *shared = made;
    }
    return GV_OK;
}

void gv_run_close(gv_run *run) {
    for (uint32_t i = 0; i < run->blueprint->step_count; i++) {
        gv_shared *shared = run->shared[i];
        if (shared && shared->close) {
            shared->close(shared->state);
        }
    }
    if (run->spill_file) {
        gv_scratch_close(run->spill_file);
    }
    for (uint32_t i = 1; i < run->worker_count; i++) {
        if (run->workers[i]) {
            gv_arena_free(&run->workers[i]->state);
            gv_arena_free(&run->workers[i]->own_scratch);
            gv_free(run->workers[i]);
        }
    }
}
