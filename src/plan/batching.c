/* A child plan takes a whole batch at once, with each row's number as one more column, unless rows could
 * affect each other's results. Groupings and sorts would mix them, so where many small ones are expected the
 * number becomes their first key. */
#include "plan/planner.h"

/* Setting up a barrier for one row costs as much as passing about this many rows through it. */
#define MOST_ROWS_FOR_EACH 64.0
#define LEAST_INPUT_ROWS 500.0
/* A first match is found only once each step has filled a batch. */
#define WORK_OF_FIRST_MATCH (2.0 * GV_BATCH_ROWS)

bool gv_plan_prefers_first_match(const gv_plan *plan) {
    return gv_plan_cost(plan) > WORK_OF_FIRST_MATCH * plan->input_rows;
}

static bool mixes_rows(const gv_step *step) {
    return gv_step_is_barrier(step) || gv_step_writes(step) || step->kind == GV_STEP_UNION;
}

static bool is_bound_before(const gv_plan *plan, uint32_t index, gv_slot slot) {
    for (uint32_t i = 0; i < index; i++) {
        if (gv_slots_contain(&plan->steps.items[i]->binds, slot)) {
            return true;
        }
    }
    return false;
}

/* Whether a row of nulls adds nothing to any of an aggregation's functions, once count(*) has an argument. */
static bool takes_padding(const gv_plan *plan, uint32_t index) {
    const gv_step *step = plan->steps.items[index];
    bool takes = true;
    GV_EACH (slot, step->reads) {
        takes &= is_bound_before(plan, index, *slot);
    }
    GV_EACH (function, step->group.functions) {
        takes &= function->parameter == GV_NO_COLUMN;
    }
    return takes;
}

static bool is_worth_keying(const gv_planner *planner, const gv_plan *plan, uint32_t index) {
    const gv_step *step = plan->steps.items[index];
    if (!planner->optimize || plan->is_outermost || plan->input_rows < LEAST_INPUT_ROWS || index == 0 ||
        plan->steps.items[index - 1]->rows > MOST_ROWS_FOR_EACH * plan->input_rows) {
        return false;
    }
    return step->kind == GV_STEP_SORT ||
           (step->kind == GV_STEP_AGGREGATE && (step->group.key_count > 0 || takes_padding(plan, index)));
}

static gv_status make_step(gv_planner *planner, gv_step_kind kind, double rows, gv_step **step) {
    gv_plan *holder = gv_plan_create(planner, rows);
    GV_NEED(holder);
    return gv_plan_add(planner, holder, kind, 1, 2, step);
}

/* An aggregation without keys gives a row even where there is none, so the steps before it become optional.
 * The aggregation is then the plan's second step. */
static gv_status pad_input(gv_planner *planner, gv_plan *plan, uint32_t index) {
    gv_step *step = plan->steps.items[index];
    gv_plan *before = gv_plan_create(planner, plan->input_rows);
    GV_NEED(before);
    for (uint32_t i = 0; i < index; i++) {
        GV_TRY(gv_push(planner->arena, &before->steps, plan->steps.items[i]));
    }
    before->rows = plan->steps.items[index - 1]->rows;
    gv_slot found;
    GV_TRY(gv_plan_value(planner, before, gv_make_literal(planner, gv_boolean(true)), &found));
    GV_EACH (function, step->group.functions) {
        if (function->argument == GV_NO_COLUMN) {
            GV_TRY(gv_slots_include(planner->arena, &step->reads, found));
            function->argument = step->reads.count - 1;
        }
    }
    gv_step *apply;
    GV_TRY(make_step(planner, GV_STEP_APPLY, GV_MAX(before->rows, before->input_rows), &apply));
    apply->optional = true;
    GV_EACH (slot, step->reads) {
        GV_TRY(gv_push(planner->arena, &apply->binds, *slot));
    }
    plan->steps.items += index - 1;
    plan->steps.count -= index - 1;
    plan->steps.capacity -= index - 1;
    plan->steps.items[0] = apply;
    return gv_step_adopt(planner, apply, before);
}

static gv_status read_first(gv_planner *planner, gv_step *step, gv_slot origin) {
    GV_TRY(gv_push(planner->arena, &step->reads, origin));
    memmove(step->reads.items + 1, step->reads.items, (step->reads.count - 1) * sizeof(gv_slot));
    step->reads.items[0] = origin;
    return GV_OK;
}

static void shift_column(uint32_t *column) {
    *column += *column != GV_NO_COLUMN;
}

static gv_status key_aggregation(gv_planner *planner, gv_step *step, gv_slot origin) {
    GV_EACH (function, step->group.functions) {
        shift_column(&function->argument);
        shift_column(&function->parameter);
    }
    shift_column(&step->group.weight);
    step->group.key_count++;
    step->group.dense = false;
    step->group.in_order = true;
    return read_first(planner, step, origin);
}

/* SKIP and LIMIT move to a step that counts the rows of each number apart. */
static gv_status key_sort(gv_planner *planner, gv_plan *plan, uint32_t index) {
    gv_step *step = plan->steps.items[index];
    bool *descending = gv_arena_zeros(planner->arena, bool, step->sort.key_count + 1);
    GV_NEED(descending);
    memcpy(descending + 1, step->sort.descending, step->sort.key_count++ * sizeof *descending);
    step->sort.descending = descending;
    GV_TRY(read_first(planner, step, plan->origin));
    if (!step->skip && !step->limit) {
        return GV_OK;
    }
    gv_step *window;
    GV_TRY(make_step(planner, GV_STEP_WINDOW, step->rows, &window));
    GV_TRY(read_first(planner, window, plan->origin));
    window->skip = step->skip;
    window->limit = step->limit;
    step->skip = step->limit = NULL;
    step->rows = plan->steps.items[index - 1]->rows;
    return gv_plan_insert(planner, plan, index + 1, window);
}

gv_status gv_plan_number_rows(gv_planner *planner, gv_plan *plan) {
    uint32_t last_keyless = 0;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gv_step *step = plan->steps.items[i];
        if (mixes_rows(step) && !is_worth_keying(planner, plan, i)) {
            return GV_OK;
        }
        last_keyless = step->kind == GV_STEP_AGGREGATE && step->group.key_count == 0 ? i : last_keyless;
    }
    GV_TRY(last_keyless > 0 ? pad_input(planner, plan, last_keyless) : GV_OK);
    GV_TRY(gv_planner_slot(planner, "origin", &plan->origin));
    gv_facts(planner, plan->origin)->type = gv_type_plain(GV_TYPE_INT64);
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        gv_step *step = plan->steps.items[i];
        GV_TRY(step->kind == GV_STEP_AGGREGATE ? key_aggregation(planner, step, plan->origin) : GV_OK);
        GV_TRY(step->kind == GV_STEP_RESTORE ? read_first(planner, step, plan->origin) : GV_OK);
        GV_TRY(step->kind == GV_STEP_SORT ? key_sort(planner, plan, i) : GV_OK);
    }
    return GV_OK;
}
