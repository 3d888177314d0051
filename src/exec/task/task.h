/* A query as the tasks of its stages, for a scheduler that runs them in many processes. */
#pragma once

#include "exec/query.h"
#include "plan/share.h"

typedef struct gv_split {
    uint32_t stage_count;
    bool ends_in_one_task;
    uint64_t fingerprint; /* Of the plan and the sizes of the tables. Tasks that differ in it cannot work
                             together. */
} gv_split;

typedef struct gv_stage_task {
    uint32_t stage;
    uint64_t fingerprint;
    gv_share share;        /* In the first stage. */
    gv_source *parcels;    /* In any other: what the stage before it gave. */
    uint32_t bucket_count; /* The tasks of the next stage. */

    /* Set by gv_task_prepare. */
    gv_program program; /* Its schema is that of the sink which the task writes to. */
    uint32_t key_count;
    bool is_last;
} gv_stage_task;

/* Fails, saying why, for a statement that is not a query which only reads. */
gv_status gv_statement_check_split(gv_context *context, const gv_statement *statement);
gv_status gv_query_split(gv_context *context, gv_arena *arena, const gv_graph *graph,
                         const gv_program *program, gv_split *split);

gv_status gv_task_prepare(gv_context *context, gv_arena *arena, const gv_graph *graph,
                          const gv_program *program, gv_stage_task *task);
/* The sink to run the task's program into, so that its output reaches `output`. It needs no closing. */
gv_status gv_task_sink(gv_arena *arena, const gv_stage_task *task, gv_sink *output, gv_sink **sink);
