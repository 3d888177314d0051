/* Runs a plan. Its barriers cut it into pipelines, which run one after another; a pipeline's input is cut
 * into parts, which workers take in turn, each pushing batches through its own chain of operators. */
#pragma once

#include "exec/run.h"
#include "format/sink.h"

/* A plan made ready for one worker to run, as often as it likes. Other workers help if they are idle. */
typedef struct gv_runner gv_runner;

/* With `shared_sink`, the sink may be written to by many threads. */
gv_status gv_runner_create(gv_worker *worker, const gv_plan *plan, bool shared_sink, gv_runner **created);

/* `argument` has the plan's inputs, by slot. The sink gets the plan's columns; GV_STOP from it is returned.
 */
gv_status gv_runner_run(gv_runner *runner, const gv_batch *argument, gv_sink *sink);

const gv_plan *gv_runner_plan(const gv_runner *runner);
gv_worker *gv_runner_worker(const gv_runner *runner);

/* subplan.c */

/* Takes some of a child plan's rows. origins[i] is the input row that gave row i, and never decreases. */
typedef gv_status (*gv_subplan_rows)(void *state, const uint32_t *origins, const gv_batch *columns);

/* Runs a child plan for each row of a batch: for all at once if the plan allows it. */
gv_status gv_run_subplan(gv_runner *runner, const gv_batch *batch, gv_subplan_rows take, void *state);

/* Finds how many rows a child gives for each row of a batch, or with `only_exists`, 1 if there are any. Its
 * one column, if it has any, is a weight. */
gv_status gv_count_subplan(gv_runner *runner, const gv_batch *batch, bool only_exists, int64_t *counts);

/* For gv_environment. */
gv_status gv_run_subquery(const gv_environment *environment, gv_context *context, gv_arena *arena,
                          const gv_subquery *subquery, void **cache, gv_arena *cache_arena,
                          const gv_batch *batch, gv_vector *result);
