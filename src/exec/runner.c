/* Runs a plan's pipelines in turn, each on as many threads as its work is worth. */
#include "exec/runner.h"

#include "base/pool.h"
#include "exec/barrier/barrier.h"
#include "exec/chain.h"

/* A part should be worth handing to another thread, and there should be enough that all threads end together.
 */
#define WORK_PER_PART 40e3
enum {
    PARTS_PER_THREAD = 32
};

struct gv_runner {
    const gv_plan *plan;
    gv_worker *worker;
    gv_batch argument;
    uint64_t runs;
    GV_ARRAY(gv_pipeline) pipelines;
};

/* One run of one pipeline. */
typedef struct pass {
    gv_runner *runner;
    gv_pipeline *pipeline;
    gv_barrier *feed;    /* NULL for the first pipeline. */
    const gv_batch *row; /* The feed's only row, if it is pushed again for each part of a scan. */
    gv_morsel morsel;
    size_t part_count;
    size_t first_part;
    _Atomic size_t parts_run;
    const gv_step *late_join; /* If set, the parts from `first_late_part` on are its backlog. */
    size_t first_late_part;
    gv_sink *sink;
    atomic_bool stopped;
} pass;

static bool needs_one_thread(const gv_step *step) {
    bool nests_writes = (step->kind == GV_STEP_APPLY || step->kind == GV_STEP_UNION) && step->apply.writes;
    return gv_step_writes(step) || nests_writes || step->kind == GV_STEP_PROCEDURE ||
           step->kind == GV_STEP_WINDOW || (step->kind == GV_STEP_AGGREGATE && step->group.in_order);
}

static gv_status add_pipeline(gv_runner *runner, gv_pipeline *pipeline) {
    gv_worker *worker = runner->worker;
    pipeline->chains = gv_arena_zeros(&worker->state, gv_chain *, worker->run->worker_count);
    GV_NEED(pipeline->chains);
    return gv_push(&worker->state, &runner->pipelines, *pipeline);
}

gv_status gv_runner_create(gv_worker *worker, const gv_plan *plan, bool shared_sink, gv_runner **created) {
    gv_runner *runner = gv_arena_new(&worker->state, gv_runner);
    GV_NEED(runner);
    *runner = (gv_runner){plan, worker};
    gv_pipeline pipeline = {plan->steps.items};
    GV_EACH (entry, plan->steps) {
        const gv_step *step = *entry;
        pipeline.cost += step->cost;
        pipeline.serial |= needs_one_thread(step);
        if (gv_step_is_barrier(step)) {
            pipeline.barrier = step;
            pipeline.outputs = step->reads;
            GV_TRY(add_pipeline(runner, &pipeline));
            pipeline = (gv_pipeline){entry + 1, .feeder = step};
        } else {
            pipeline.step_count++;
        }
    }
    pipeline.outputs = plan->columns;
    pipeline.cost += plan->rows * plan->columns.count;
    pipeline.serial |= !shared_sink;
    *created = runner;
    return add_pipeline(runner, &pipeline);
}

const gv_plan *gv_runner_plan(const gv_runner *runner) {
    return runner->plan;
}

gv_worker *gv_runner_worker(const gv_runner *runner) {
    return runner->worker;
}

static gv_status feed_chain(pass *state, gv_worker *worker, gv_chain *chain, size_t part) {
    gv_runner *runner = state->runner;
    if (state->late_join) {
        gv_operator *join = chain->head;
        while (join->step != state->late_join) {
            join = join->next;
        }
        return gv_join_catch_up(join, part - state->first_late_part);
    }
    if (state->row) {
        return gv_chain_take(worker->context, chain, state->row);
    }
    if (!state->feed) {
        return gv_chain_start(chain, runner->plan, &runner->argument);
    }
    gv_step_profile *profile = worker->run->profile;
    int64_t start = profile ? gv_clock_now() : 0;
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    gv_status status = state->feed->class->read(state->feed, worker, part, gv_chain_take, chain);
    gv_arena_rewind(worker->scratch, mark);
    if (profile) {
        profile[state->pipeline->feeder->id].nanos += gv_clock_now() - start;
    }
    return status;
}

static gv_status run_part(gv_context *context, void *opaque, size_t index) {
    pass *state = opaque;
    gv_runner *runner = state->runner;
    size_t part = state->first_part + index;
    gv_worker *worker;
    GV_TRY(gv_run_worker(runner->worker->run, context, &worker));
    gv_chain **chain = &state->pipeline->chains[context->worker];
    if (!*chain) {
        GV_TRY(gv_chain_create(worker, state->pipeline, &runner->argument, chain));
    }
    state->parts_run++;
    (*chain)->sink = state->sink;
    (*chain)->part = part;
    (*chain)->head->morsel = (gv_morsel){part, state->morsel.span, runner->runs};
    gv_status status = feed_chain(state, worker, *chain, part);
    if (status != GV_OK && status != GV_STOP) {
        return status;
    }
    /* The operators that called a nested plan still hold what they have read. */
    if (runner->plan->is_root || worker != runner->worker) {
        gv_graph_unpin(worker->run->graph, context);
    }
    gv_status ended = state->sink->class->end_part(state->sink, context, part);
    status = ended == GV_OK ? status : ended;
    state->stopped |= status == GV_STOP;
    return status;
}

static gv_status keep_row(gv_context *context, void *opaque, const gv_batch *batch) {
    (void)context;
    pass *state = opaque;
    gv_arena *arena = &state->runner->worker->state;
    gv_batch *row = gv_arena_new(arena, gv_batch);
    GV_NEED(row);
    state->row = row;
    return gv_batch_copy(arena, batch, row);
}

/* A pipeline that begins with a scan, for one row, is divided by the scan; otherwise by its feed. */
static gv_status divide(pass *state, size_t wanted, uint64_t row_limit) {
    gv_worker *worker = state->runner->worker;
    const gv_pipeline *pipeline = state->pipeline;
    gv_barrier *feed = state->feed;
    state->part_count = feed ? feed->class->divide(feed, wanted) : 1;
    if (!state->runner->plan->is_outermost || pipeline->step_count == 0 ||
        !gv_step_is_scan(pipeline->steps[0]) || (feed ? feed->rows : state->runner->argument.count) != 1) {
        return GV_OK;
    }
    for (size_t part = 0; feed && part < state->part_count; part++) {
        GV_TRY(feed->class->read(feed, worker, part, keep_row, state));
    }
    for (uint32_t i = 1; i < pipeline->step_count; i++) {
        row_limit = pipeline->steps[i]->kind == GV_STEP_COMPUTE ? row_limit : 0;
    }
    const gv_step *scan = pipeline->steps[0];
    return scan->kind == GV_STEP_LOAD
               ? gv_load_divide(worker, scan, row_limit, &state->morsel, &state->part_count)
               : gv_scan_divide(worker, scan, wanted, &state->morsel, &state->part_count);
}

/* Builds the tables of joins now, while all threads can help. */
static gv_status prepare_steps(gv_worker *worker, gv_step *const *steps, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (steps[i]->kind == GV_STEP_JOIN) {
            GV_TRY(gv_join_prepare(worker, steps[i]));
            continue;
        }
        GV_EACH (child, steps[i]->children) {
            GV_TRY(prepare_steps(worker, (*child)->steps.items, (*child)->steps.count));
        }
    }
    return GV_OK;
}

/* Runs the parts from `first_part` up to `part_count`. */
static gv_status run_parts(pass *state, bool parallel, bool may_stop_early) {
    gv_worker *worker = state->runner->worker;
    gv_context *context = worker->context;
    /* If the first part is enough, no other should be begun. */
    size_t alone = !parallel || state->part_count == 1 ? state->part_count : may_stop_early;
    for (; state->first_part < GV_MIN(alone, state->part_count); state->first_part++) {
        GV_TRY(run_part(context, state, 0));
    }
    if (state->first_part == state->part_count) {
        return GV_OK;
    }
    GV_TRY(prepare_steps(worker, state->pipeline->steps, state->pipeline->step_count));
    state->stopped = false;
    gv_status status = gv_parallel_for(context, state->part_count - state->first_part, run_part, state);
    worker->context = context;
    return status == GV_OK && state->stopped ? GV_STOP : status;
}

static gv_status run_backlogs(pass *state, bool parallel) {
    for (uint32_t i = 0; i < state->pipeline->step_count; i++) {
        size_t backlog = 0;
        state->late_join = state->pipeline->steps[i];
        GV_TRY(state->late_join->kind == GV_STEP_JOIN
                   ? gv_join_backlog(state->runner->worker, state->late_join, &backlog)
                   : GV_OK);
        state->first_part = state->first_late_part = state->parts_run;
        state->part_count = state->first_part + backlog;
        GV_TRY(backlog > 0 ? run_parts(state, parallel, false) : GV_OK);
    }
    return GV_OK;
}

static gv_status run_pipeline(gv_runner *runner, gv_pipeline *pipeline, gv_barrier *feed, gv_sink *sink,
                              gv_barrier **barrier) {
    gv_worker *worker = runner->worker;
    size_t threads = pipeline->serial ? 1 : gv_pool_size(worker->context->pool);
    double cost = pipeline->cost / runner->plan->input_rows;
    /* Rows that a feed really has correct the planner's guess. */
    if (feed && feed->rows != GV_UNKNOWN_ROWS) {
        cost = (double)feed->rows * GV_MAX(pipeline->cost / pipeline->feeder->rows, 1);
    }
    size_t wanted = (size_t)GV_MIN(cost / WORK_PER_PART, (double)(threads * PARTS_PER_THREAD));
    if (pipeline->barrier) {
        GV_TRY(gv_barrier_create(worker, pipeline->barrier, (uint32_t)threads, barrier));
    }
    uint64_t row_limit = *barrier ? (*barrier)->enough : 0;
    pass state = {runner, pipeline, feed, .sink = *barrier ? &(*barrier)->sink : sink};
    GV_TRY(divide(&state, threads > 1 ? GV_MAX(wanted, 1) : 1, row_limit));
    gv_status status = run_parts(&state, threads > 1, row_limit > 0);
    if (status == GV_OK && runner->plan->is_root) {
        status = run_backlogs(&state, threads > 1);
    }
    if (!*barrier || (status != GV_OK && status != GV_STOP)) {
        return status;
    }
    gv_step_profile *profile = worker->run->profile;
    int64_t start = profile ? gv_clock_now() : 0;
    GV_TRY(state.sink->class->finish(state.sink, worker->context));
    if (profile) {
        profile[pipeline->barrier->id].nanos += gv_clock_now() - start;
    }
    return GV_OK;
}

static void give_back_frames(gv_run *run) {
    for (uint32_t i = 0; i < run->worker_count; i++) {
        if (run->workers[i]) {
            run->workers[i]->frames_taken = 0;
        }
    }
}

gv_status gv_runner_run(gv_runner *runner, const gv_batch *argument, gv_sink *sink) {
    runner->argument = *argument;
    runner->runs++;
    gv_barrier *feed = NULL;
    gv_status status = GV_OK;
    for (uint32_t i = 0; i < runner->pipelines.count && status == GV_OK; i++) {
        gv_barrier *barrier = NULL;
        status = run_pipeline(runner, &runner->pipelines.items[i], feed, sink, &barrier);
        gv_sink_close(feed ? &feed->sink : NULL);
        feed = barrier;
        if (runner->plan->is_root) {
            give_back_frames(runner->worker->run);
        }
    }
    gv_sink_close(feed ? &feed->sink : NULL);
    return status;
}
