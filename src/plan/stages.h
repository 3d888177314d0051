/* Cutting a finished plan into stages that many processes run, each with the same graph.
 *
 * The tasks of the first stage share its first scan. Between two stages is an exchange, which brings rows
 * with equal keys to one task. An exchange without keys brings all rows to one task, which runs all that is
 * left. */
#pragma once

#include "plan/plan.h"

typedef struct gv_stage {
    gv_plan *plan; /* Its columns are those of the exchange after it, or those of the query. */
    /* The step that gives it rows: in the first stage the scan, if it is shared, and in any other a load. */
    gv_step *entry;
    uint32_t key_count; /* The first of its columns. */
    bool is_one_task;
} gv_stage;

typedef GV_ARRAY(gv_stage) gv_stages;

/* The stages live in `arena` and borrow from `plan`, which only reads and is not changed. If it cannot be
 * split, the error says why. */
gv_status gv_plan_stages(gv_context *context, gv_arena *arena, const gv_plan *plan, gv_stages *stages);

/* `reason` completes "because". */
gv_status gv_fail_split(gv_context *context, const char *reason);
