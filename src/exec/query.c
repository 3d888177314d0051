/* The executor's front door. */
#include "exec/query.h"

#include <time.h>

#include "base/pool.h"
#include "exec/runner.h"

/* A few operators hold rows at once, each may briefly need thrice its quota to grow, and the cache needs room
 * too. */
enum {
    QUOTAS = 10
};

gv_status gv_query_prepare(gv_context *context, gv_arena *arena, gv_graph *graph, gv_statement *statement,
                           const gv_value *parameters, const gv_run_settings *settings, gv_program *program) {
    *program = (gv_program){0};
    GV_TRY(gv_plan_statement(context, arena, graph, statement, parameters, settings->optimize,
                             settings->distortion, &program->warnings, &program->plan));
    const gv_plan *plan = program->plan;
    for (uint32_t i = 0; i < plan->columns.count; i++) {
        gv_field field = {statement->query->names.items[i],
                          gv_slot_type(plan->blueprint, plan->columns.items[i])};
        GV_TRY(gv_push(arena, &program->schema, field));
    }
    return GV_OK;
}

static int64_t wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static gv_status run_plan(gv_worker *worker, const gv_plan *plan, gv_sink *sink) {
    gv_runner *runner;
    GV_TRY(gv_runner_create(worker, plan, true, &runner));
    gv_status status = gv_runner_run(runner, &(gv_batch){.count = 1}, sink);
    return status == GV_STOP ? GV_OK : status;
}

gv_status gv_query_run(gv_context *context, gv_arena *arena, gv_graph *graph, const gv_program *program,
                       const gv_value *parameters, const gv_run_settings *settings, gv_sink *sink,
                       gv_buffer *profile) {
    const gv_blueprint *blueprint = program->plan->blueprint;
    gv_run run = {graph, blueprint, settings->scratch_folder,
                  settings->batch_rows > 0 ? settings->batch_rows : GV_BATCH_ROWS};
    run.quota = gv_memory_limit(context->memory) / QUOTAS;
    run.worker_count = gv_pool_size(context->pool);
    run.workers = gv_arena_zeros(arena, gv_worker *, run.worker_count);
    run.shared = gv_arena_zeros(arena, _Atomic(gv_shared *), blueprint->step_count);
    run.profile = profile ? gv_arena_zeros(arena, gv_step_profile, blueprint->step_count) : NULL;
    GV_NEED(run.workers && run.shared && (run.profile || !profile));
    gv_worker caller = {
        {graph, parameters, wall_clock(), gv_run_subquery}, &run, context, arena, *settings->state};
    if (blueprint->remembers) {
        GV_NEED(caller.environment.remembered = gv_arena_zeros(arena, gv_value, blueprint->slots.count));
    }
    run.workers[0] = &caller;

    gv_status status = run_plan(&caller, program->plan, sink);
    if (status == GV_OK && profile) {
        gv_plan_explain(profile, program->plan, run.profile);
    }
    gv_run_close(&run);
    *settings->state = caller.state;
    return status;
}

bool gv_program_is_stale(const gv_program *program, const gv_catalog *catalog) {
    return gv_plan_is_stale(program->plan, catalog);
}

void gv_query_explain(gv_buffer *text, const gv_program *program) {
    gv_plan_explain(text, program->plan, NULL);
}
