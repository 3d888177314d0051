/* Properties are read late, when they are needed, unless rows have multiplied since their entity was bound.
 * Then the read moves up to where there are the fewest rows, and its value is carried. It also moves above a
 * filter that keeps many of a table's relationships, which would each have to be found again. */
#include "plan/planner.h"

/* Carrying a value is cheap but not free. */
#define WORTHWHILE_RATIO 3.0
#define WORTHWHILE_ROWS 1000.0
/* How much cheaper it is to read relationships in the order in which they are stored. */
#define STORED_ORDER_GAIN 15.0

/* Whether a value computed before the step is still there, and still right, after it. */
static bool carries_values(const gv_step *step) {
    return !gv_step_is_barrier(step) && !gv_step_writes(step) && step->kind != GV_STEP_UNION &&
           step->kind != GV_STEP_RESTORE;
}

/* Whether the step gives `subject` every relationship of a table, in the order in which they are stored. */
static bool binds_in_stored_order(const gv_plan *plan, uint32_t index, gv_slot subject) {
    const gv_step *step = plan->steps.items[index];
    return index > 0 && step->kind == GV_STEP_EXPAND && plan->steps.items[index - 1]->kind == GV_STEP_SCAN &&
           step->legs.items[0].arrow == GV_ARROW_RIGHT && gv_slots_contain(&step->binds, subject) &&
           gv_slot_type(plan->blueprint, subject)->id == GV_TYPE_RELATIONSHIP;
}

/* The index of the step after which it is best to read a property of `subject` that step `user` needs. */
static uint32_t best_place(const gv_plan *plan, uint32_t user, gv_slot subject) {
    uint32_t best = user - 1;
    double fewest = plan->steps.items[best]->rows / WORTHWHILE_RATIO;
    for (uint32_t i = user; i-- > 0;) {
        const gv_step *step = plan->steps.items[i];
        double rows = step->rows / (binds_in_stored_order(plan, i, subject) ? STORED_ORDER_GAIN : 1);
        if (rows < fewest) {
            best = i;
            fewest = rows;
        }
        if (!carries_values(step) || gv_slots_contain(&step->binds, subject)) {
            break;
        }
    }
    return best;
}

/* The join that binds `subject`, unless its child has far more rows than step `user` takes. A child reads in
 * storage order. */
static gv_step *smaller_join(const gv_plan *plan, uint32_t user, gv_slot subject) {
    for (uint32_t i = user; i-- > 0 && carries_values(plan->steps.items[i]);) {
        gv_step *step = plan->steps.items[i];
        if (step->kind == GV_STEP_JOIN && gv_slots_contain(&step->binds, subject)) {
            return step->children.items[0]->rows <= plan->steps.items[user - 1]->rows * WORTHWHILE_RATIO
                       ? step
                       : NULL;
        }
    }
    return NULL;
}

static const gv_expression *find_movable(const gv_planner *planner, const gv_plan *plan, uint32_t user,
                                         const gv_expression *expression) {
    gv_slot subject = gv_expression_property_of(expression);
    if (subject != GV_NO_SLOT && gv_facts(planner, subject)->tables &&
        !gv_facts(planner, subject)->is_fixed &&
        (smaller_join(plan, user, subject) || best_place(plan, user, subject) + 1 < user)) {
        return expression;
    }
    GV_EACH (argument, expression->arguments) {
        const gv_expression *found = find_movable(planner, plan, user, *argument);
        /* An item of a list exists only within the expression that goes through the list. */
        if (found &&
            !(gv_expression_iterates(expression) && gv_expression_property_of(found) == expression->slot)) {
            return found;
        }
    }
    return NULL;
}

/* `*user` is kept pointing to the same step. */
static gv_status move_read(gv_planner *planner, gv_plan *plan, uint32_t *user,
                           const gv_expression *property) {
    gv_step *step = plan->steps.items[*user];
    gv_step *join = smaller_join(plan, *user, gv_expression_property_of(property));
    uint32_t place = best_place(plan, *user, gv_expression_property_of(property)) + 1;
    gv_plan *reader =
        join ? join->children.items[0] : gv_plan_create(planner, plan->steps.items[place - 1]->rows);
    GV_NEED(reader);
    gv_slot slot;
    GV_TRY(gv_plan_value(planner, reader, gv_expression_copy(planner->arena, property), &slot));
    GV_EACH (expression, step->expressions) {
        *expression = gv_expression_replace(planner, *expression, property, gv_make_variable(planner, slot));
        GV_NEED(*expression);
    }
    *user += !join;
    return join ? gv_push(planner->arena, &join->binds, slot)
                : gv_plan_insert(planner, plan, place, reader->steps.items[0]);
}

gv_status gv_plan_hoist(gv_planner *planner, gv_plan *plan) {
    for (uint32_t i = 1; i < plan->steps.count && !planner->blueprint->writes; i++) {
        const gv_step *step = plan->steps.items[i];
        bool is_candidate = (step->kind == GV_STEP_FILTER || step->kind == GV_STEP_COMPUTE) &&
                            plan->steps.items[i - 1]->rows > WORTHWHILE_ROWS;
        for (uint32_t j = 0; is_candidate && j < step->expressions.count; j++) {
            for (const gv_expression *property;
                 (property = find_movable(planner, plan, i, step->expressions.items[j]));) {
                GV_TRY(move_read(planner, plan, &i, property));
            }
        }
    }
    return GV_OK;
}
