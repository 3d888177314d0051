/* The building blocks of plans: slots, made-up expressions and the simplest steps. */
#include "plan/planner.h"

#include "base/stack.h"

/* Estimates never reach zero or infinity, where they would stop telling plans apart. */
#define LEAST_ROWS 1e-3
#define MOST_ROWS 1e100

gv_status gv_planner_slot(gv_planner *planner, const char *name, gv_slot *slot) {
    *slot = planner->blueprint->slots.count;
    const char *numbered = gv_arena_printf(planner->arena, "#%s%u", name, *slot);
    GV_NEED(numbered);
    return gv_push(planner->arena, &planner->blueprint->slots,
                   (gv_slot_facts){numbered, gv_type_plain(GV_TYPE_ANY)});
}

gv_status gv_planner_set(gv_planner *planner, gv_slot_set *set) {
    return gv_slot_set_create(planner->arena, planner->blueprint->slots.count, set);
}

gv_status gv_planner_uses(gv_planner *planner, const gv_expression *expression, gv_slots *slots) {
    gv_slot_set *set = &planner->scratch;
    uint32_t count = planner->blueprint->slots.count;
    GV_TRY(set->size < count ? gv_slot_set_create(planner->arena, 2 * count, set) : GV_OK);
    gv_expression_uses(expression, set);
    GV_TRY(gv_slot_set_list(planner->arena, set, slots));
    GV_EACH (slot, *slots) {
        gv_slot_set_remove(set, *slot);
    }
    return GV_OK;
}

gv_expression *gv_make_variable(gv_planner *planner, gv_slot slot) {
    gv_expression *variable =
        gv_expression_make(planner->arena, GV_EXPRESSION_VARIABLE, GV_NO_POSITION, 0, NULL);
    if (variable) {
        variable->slot = slot;
        variable->name = gv_facts(planner, slot)->name;
    }
    return variable;
}

gv_expression *gv_make_literal(gv_planner *planner, gv_value value) {
    gv_expression *literal =
        gv_expression_make(planner->arena, GV_EXPRESSION_LITERAL, GV_NO_POSITION, 0, NULL);
    if (literal) {
        literal->value = value;
    }
    return literal;
}

gv_expression *gv_make_unary(gv_planner *planner, gv_expression_kind kind, gv_expression *argument) {
    return argument ? gv_expression_make(planner->arena, kind, argument->position, 1, &argument) : NULL;
}

gv_expression *gv_make_binary(gv_planner *planner, gv_expression_kind kind, gv_expression *left,
                              gv_expression *right) {
    return left
               ? gv_expression_make(planner->arena, kind, left->position, 2, (gv_expression *[]){left, right})
               : NULL;
}

gv_expression *gv_make_comparison(gv_planner *planner, gv_comparison comparison, gv_expression *left,
                                  gv_expression *right) {
    gv_expression *compare = gv_make_binary(planner, GV_EXPRESSION_COMPARE, left, right);
    if (compare) {
        compare->comparison = comparison;
    }
    return compare;
}

gv_expression *gv_make_call(gv_planner *planner, const char *function, gv_expression *left,
                            gv_expression *right) {
    gv_expression *call = gv_make_binary(planner, GV_EXPRESSION_CALL, left, right);
    if (call) {
        call->function = gv_function_find(function);
    }
    return call;
}

gv_expression *gv_make_conjunction(gv_planner *planner, const gv_expressions *parts) {
    return parts->count == 1 ? parts->items[0]
                             : gv_expression_make(planner->arena, GV_EXPRESSION_AND, GV_NO_POSITION,
                                                  parts->count, parts->items);
}

gv_expression *gv_expression_replace(gv_planner *planner, gv_expression *expression,
                                     const gv_expression *part, gv_expression *replacement) {
    if (!part || gv_expression_equal(expression, part)) {
        return part ? replacement : NULL;
    }
    gv_expression *copy = gv_expression_copy(planner->arena, expression);
    for (uint32_t i = 0; copy && i < copy->arguments.count; i++) {
        copy->hash = 0;
        copy->arguments.items[i] =
            gv_expression_replace(planner, copy->arguments.items[i], part, replacement);
        copy = copy->arguments.items[i] ? copy : NULL;
    }
    return copy;
}

gv_plan *gv_plan_create(gv_planner *planner, double input_rows) {
    gv_plan plan = {.blueprint = planner->blueprint,
                    .origin = GV_NO_SLOT,
                    .weight = GV_NO_SLOT,
                    .input_rows = input_rows,
                    .rows = input_rows};
    return gv_arena_copy(planner->arena, &plan, sizeof plan);
}

gv_status gv_planner_check_steps(gv_planner *planner, uint32_t count) {
    if (count > gv_stack_limit(GV_STEP_LIMIT)) {
        return gv_fail(
            planner->context, GV_LIMIT_ERROR, "QueryTooLarge",
            "The query needs more than %u steps; split it, or pass its data as a parameter to UNWIND%s",
            gv_stack_limit(GV_STEP_LIMIT), gv_stack_advice());
    }
    return GV_OK;
}

static bool may_add_rows(gv_step_kind kind) {
    return kind != GV_STEP_TOTAL && kind != GV_STEP_COUNT && kind != GV_STEP_FOLD && kind != GV_STEP_FILTER &&
           kind != GV_STEP_COMPUTE && kind != GV_STEP_RESTORE && kind != GV_STEP_REMEMBER &&
           kind < GV_STEP_BUFFER;
}

void gv_plan_note_single(gv_plan *plan, gv_step *step) {
    step->is_single = plan->is_single = true;
    step->rows = plan->rows = 1;
}

gv_status gv_plan_add(gv_planner *planner, gv_plan *plan, gv_step_kind kind, double growth, double work,
                      gv_step **step) {
    GV_TRY(gv_planner_check_steps(planner, planner->blueprint->step_count + 1));
    gv_step *added = gv_arena_new(planner->arena, gv_step);
    GV_NEED(added);
    added->kind = kind;
    added->id = planner->blueprint->step_count++;
    added->weight = GV_NO_SLOT;
    added->to = GV_NO_SLOT;
    added->cost = plan->rows * work;
    plan->rows = GV_MIN(GV_MAX(plan->rows * growth, LEAST_ROWS), MOST_ROWS);
    added->rows = plan->rows;
    added->is_single = plan->is_single = plan->is_single && !may_add_rows(kind);
    *step = added;
    return gv_push(planner->arena, &plan->steps, added);
}

gv_status gv_plan_insert(gv_planner *planner, gv_plan *plan, uint32_t index, gv_step *step) {
    GV_TRY(gv_push(planner->arena, &plan->steps, step));
    memmove(&plan->steps.items[index + 1], &plan->steps.items[index],
            (plan->steps.count - 1 - index) * sizeof step);
    plan->steps.items[index] = step;
    return GV_OK;
}

gv_status gv_step_bind(gv_planner *planner, gv_step *step, gv_slot slot, const gv_type *type) {
    GV_NEED(type);
    if (slot != GV_NO_SLOT) {
        gv_facts(planner, slot)->type = type;
        gv_facts(planner, slot)->bound = true;
        gv_facts(planner, slot)->is_fixed = step->is_single;
    }
    return gv_push(planner->arena, &step->binds, slot);
}

gv_status gv_step_bind_weight(gv_planner *planner, gv_plan *plan, gv_step *step) {
    step->weight = plan->weight;
    GV_TRY(gv_planner_slot(planner, "weight", &plan->weight));
    return gv_step_bind(planner, step, plan->weight, gv_type_plain(GV_TYPE_INT64));
}

gv_status gv_step_evaluate(gv_planner *planner, gv_step *step, double rows, gv_expression *expression,
                           const gv_type **type) {
    GV_NEED(expression);
    const gv_type *unwanted;
    GV_TRY(gv_plan_expression(planner, expression, rows, type ? type : &unwanted));
    step->cost += rows * gv_estimate_work(expression);
    return gv_push(planner->arena, &step->expressions, expression);
}

double gv_plan_cost(const gv_plan *plan) {
    double cost = 0;
    GV_EACH (step, plan->steps) {
        cost += (*step)->cost;
    }
    return cost;
}

gv_status gv_step_adopt(gv_planner *planner, gv_step *step, gv_plan *child) {
    step->cost += gv_plan_cost(child);
    GV_TRY(gv_plan_number_rows(planner, child));
    return gv_push(planner->arena, &step->children, child);
}

gv_status gv_plan_filter(gv_planner *planner, gv_plan *plan, gv_expression *condition) {
    GV_NEED(condition);
    GV_TRY(planner->optimize ? gv_rewrite_short_lists(planner, condition) : GV_OK);
    double rows = plan->rows;
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_FILTER, gv_estimate_selectivity(planner, condition), 1, &step));
    return gv_step_evaluate(planner, step, rows, condition, NULL);
}

static bool reaches_graph(const gv_expression *expression, const void *planner) {
    gv_slot slot = gv_expression_variable(expression);
    return expression->kind == GV_EXPRESSION_SUBQUERY ||
           (slot != GV_NO_SLOT && !gv_facts(planner, slot)->from_outside);
}

static bool is_from_outside(const gv_planner *planner, const gv_expression *expression) {
    return !gv_expression_any(expression, reaches_graph, planner);
}

gv_status gv_plan_compute(gv_planner *planner, gv_plan *plan, gv_expression *expression, gv_slot slot) {
    GV_NEED(expression);
    gv_step *step = plan->steps.count > 0 ? plan->steps.items[plan->steps.count - 1] : NULL;
    if (!step || step->kind != GV_STEP_COMPUTE) {
        GV_TRY(gv_plan_add(planner, plan, GV_STEP_COMPUTE, 1, 0, &step));
    }
    const gv_type *type;
    GV_TRY(gv_step_evaluate(planner, step, plan->rows, expression, &type));
    bool is_fixed = gv_expression_is_fixed(planner, expression);
    GV_TRY(gv_step_bind(planner, step, slot, type));
    gv_slot_facts *facts = gv_facts(planner, slot);
    facts->from_outside = is_from_outside(planner, expression);
    facts->is_fixed |= is_fixed;
    facts->constant = gv_expression_is_constant(expression) ? expression : NULL;
    facts->item_tables = gv_item_tables(planner, expression);
    facts->length = type->id == GV_TYPE_LIST ? gv_estimate_length(planner, expression) : 0;
    return GV_OK;
}

gv_status gv_plan_value(gv_planner *planner, gv_plan *plan, gv_expression *expression, gv_slot *slot) {
    GV_NEED(expression);
    *slot = gv_expression_variable(expression);
    if (*slot != GV_NO_SLOT) {
        return GV_OK;
    }
    GV_TRY(gv_planner_slot(planner, "value", slot));
    return gv_plan_compute(planner, plan, expression, *slot);
}

gv_status gv_plan_multiply_weight(gv_planner *planner, gv_plan *plan, gv_slot factor) {
    if (factor == GV_NO_SLOT || plan->weight == GV_NO_SLOT) {
        plan->weight = factor == GV_NO_SLOT ? plan->weight : factor;
        return GV_OK;
    }
    gv_expression *product = gv_make_call(planner, "*", gv_make_variable(planner, plan->weight),
                                          gv_make_variable(planner, factor));
    return gv_plan_value(planner, plan, product, &plan->weight);
}

gv_status gv_plan_unwind(gv_planner *planner, gv_plan *plan, gv_expression *list, gv_slot slot) {
    GV_NEED(list);
    double rows = plan->rows;
    double length = gv_estimate_length(planner, list);
    plan->in_source_order |= plan->steps.count == 0 || rows <= 1;
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_UNWIND, length, 2 * length, &step));
    const gv_type *type;
    GV_TRY(gv_step_evaluate(planner, step, rows, list, &type));
    gv_facts(planner, slot)->from_outside = is_from_outside(planner, list);
    gv_facts(planner, slot)->tables = gv_item_tables(planner, list);
    return gv_step_bind(planner, step, slot, gv_item_type(type));
}

gv_status gv_plan_barrier(gv_planner *planner, gv_plan *plan) {
    if (plan->steps.count == 0 || gv_step_is_barrier(plan->steps.items[plan->steps.count - 1])) {
        return GV_OK;
    }
    gv_step *step;
    return gv_plan_add(planner, plan, GV_STEP_BUFFER, 1, 2, &step);
}
