/* Threads share a pipeline by sharing the rows at its start. Where much work hangs from a few rows, a buffer
 * after the step that multiplies them starts a new pipeline with enough to go round. */
#include "plan/planner.h"

#define WORK_WORTH_THREADS 100e3
#define ENOUGH_ROWS 16.0
#define MOST_ROWS_BUFFERED 1e6

static double work_until_barrier(const gv_plan *plan, uint32_t first) {
    double work = 0;
    for (uint32_t i = first; i < plan->steps.count; i++) {
        const gv_step *step = plan->steps.items[i];
        /* Writes take one thread anyway, and a limit may spare most of the work. */
        if (gv_step_writes(step) || (step->kind == GV_STEP_BUFFER && step->limit)) {
            return 0;
        }
        work += step->cost;
        if (gv_step_is_barrier(step)) {
            break;
        }
    }
    return work;
}

/* Whether the step takes its rows on one thread, though making them is far more work than holding them. */
static bool holds_back_threads(const gv_plan *plan, uint32_t index) {
    const gv_step *step = plan->steps.items[index];
    double work = 0;
    for (uint32_t i = index; i-- > 0 && !gv_step_is_barrier(plan->steps.items[i]);) {
        work += plan->steps.items[i]->cost;
    }
    return step->kind == GV_STEP_AGGREGATE && step->group.in_order && index > 0 &&
           work > GV_MAX(WORK_WORTH_THREADS, 5 * plan->steps.items[index - 1]->rows);
}

static gv_status insert_buffer(gv_planner *planner, gv_plan *plan, uint32_t index) {
    gv_plan *holder = gv_plan_create(planner, plan->steps.items[index - 1]->rows);
    GV_NEED(holder);
    gv_step *buffer;
    GV_TRY(gv_plan_add(planner, holder, GV_STEP_BUFFER, 1, 2, &buffer));
    return gv_plan_insert(planner, plan, index, buffer);
}

static gv_status spread_children(gv_planner *planner, const gv_step *step) {
    GV_EACH (entry, step->children) {
        gv_plan *child = *entry;
        if (!child->is_outermost) {
            continue;
        }
        /* What follows a subquery takes its rows on one thread. */
        if (step->kind != GV_STEP_JOIN && child->rows < MOST_ROWS_BUFFERED &&
            gv_plan_cost(child) > WORK_WORTH_THREADS) {
            GV_TRY(gv_plan_barrier(planner, child));
            child->origin = GV_NO_SLOT;
        }
        GV_TRY(child->origin == GV_NO_SLOT ? gv_plan_spread(planner, child) : GV_OK);
    }
    return GV_OK;
}

/* Such a step is nearly always trimmed away. */
static bool only_hands_on(const gv_planner *planner, const gv_step *step) {
    bool is_idle = step->kind == GV_STEP_RESTORE || step->kind == GV_STEP_REMEMBER;
    for (uint32_t i = 0; step->kind == GV_STEP_REMEMBER && i < step->reads.count; i++) {
        is_idle &= !gv_facts(planner, step->reads.items[i])->is_recalled;
    }
    return is_idle;
}

gv_status gv_plan_spread(gv_planner *planner, gv_plan *plan) {
    double narrowest = 1;
    bool at_start = true;
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const gv_step *step = plan->steps.items[i];
        double rows = i > 0 ? plan->steps.items[i - 1]->rows : 1;
        bool widens = gv_step_is_scan(step) ? rows <= 1 : rows >= ENOUGH_ROWS && rows < MOST_ROWS_BUFFERED;
        double work = work_until_barrier(plan, i);
        bool is_narrow = !at_start && narrowest < ENOUGH_ROWS && !gv_step_is_barrier(step) &&
                         !only_hands_on(planner, step);
        if (holds_back_threads(plan, i) ||
            (is_narrow && widens &&
             (step->kind == GV_STEP_LOAD || work > GV_MAX(WORK_WORTH_THREADS, 20 * rows)))) {
            GV_TRY(insert_buffer(planner, plan, i));
            step = plan->steps.items[i];
        }
        GV_TRY(spread_children(planner, step));
        bool shares_rows = gv_step_is_barrier(step) || (at_start && gv_step_is_scan(step));
        narrowest = shares_rows ? step->rows : GV_MIN(narrowest, step->rows);
        at_start = gv_step_is_barrier(step) || (at_start && only_hands_on(planner, step));
    }
    return GV_OK;
}
