/* The state of one run of a plan: what its threads share, and what each has to itself. */
#pragma once

#include <pthread.h>

#include "exec/expression/evaluate.h"
#include "io/scratch.h"
#include "plan/plan.h"

typedef struct gv_run gv_run;

typedef struct gv_worker {
    gv_environment environment; /* First, so that a subquery finds its worker. */
    gv_run *run;
    gv_context *context; /* That of the task in hand. */
    gv_arena
        *scratch; /* A stack: what an operator allocates while it handles a batch is freed when it returns. */
    gv_arena state; /* For what lasts as long as the run. */
    gv_arena own_scratch;
    /* Each chain has a column for every slot. A long script would hold steps times slots of them, if the
     * statement's pipelines, which run once each, did not take turns with the same ones. */
    GV_ARRAY(gv_vector *) frames;
    uint32_t frames_taken;
} gv_worker;

/* What the workers of one step share, such as a join's table. */
typedef struct gv_shared {
    pthread_mutex_t lock;
    void *state;
    void (*close)(void *state);
} gv_shared;

struct gv_run {
    gv_graph *graph;
    const gv_blueprint *blueprint;
    const char *scratch_folder;
    uint32_t batch_rows;
    size_t quota; /* The bytes that one operator may hold before it spills. */
    _Atomic(gv_scratch *) spill_file;
    gv_worker **workers; /* By gv_context.worker; each is made when first needed. */
    uint32_t worker_count;
    _Atomic(gv_shared *) *shared; /* By step id. */
    gv_step_profile *profile;     /* May be NULL. */
    uint64_t writes; /* How often the graph has been written to: what was read before is then void. */
};

/* The calling thread's worker. */
gv_status gv_run_worker(gv_run *run, gv_context *context, gv_worker **found);
gv_status gv_run_shared(gv_worker *worker, const gv_step *step, gv_shared **shared);
void gv_run_close(gv_run *run);
