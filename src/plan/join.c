/* Conditions that a step can use directly: equalities as the keys of a hash join, and comparisons as hints to
 * a scan. */
#include "plan/planner.h"

gv_status gv_plan_hint(gv_planner *planner, const gv_expression *condition, gv_slot subject,
                       gv_hints *hints) {
    for (int side = 0; side < 2 && condition->kind == GV_EXPRESSION_COMPARE; side++) {
        const gv_expression *column = condition->arguments.items[side];
        const gv_expression *value = gv_expression_resolve(planner, condition->arguments.items[!side]);
        gv_slot variable = gv_expression_variable(column);
        bool fits =
            subject == GV_NO_SLOT ? variable != GV_NO_SLOT : gv_expression_property_of(column) == subject;
        if (fits && gv_expression_is_constant(value)) {
            const char *name = subject == GV_NO_SLOT ? gv_facts(planner, variable)->name : column->name;
            return gv_push(
                planner->arena, hints,
                (gv_hint){name, side ? gv_comparison_mirror(condition->comparison) : condition->comparison,
                          value});
        }
    }
    return GV_OK;
}

typedef enum side {
    NEITHER_SIDE,
    OUTER_SIDE,
    INNER_SIDE,
    BOTH_SIDES
} side;

static gv_status side_of(gv_planner *planner, const gv_expression *expression, const gv_slot_set *inner,
                         side *found) {
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, expression, &uses));
    *found = gv_expression_is_volatile(expression) || gv_expression_has_subquery(expression) ? BOTH_SIDES
                                                                                             : NEITHER_SIDE;
    GV_EACH (slot, uses) {
        *found |= gv_slot_set_has(inner, *slot) ? INNER_SIDE : OUTER_SIDE;
    }
    return GV_OK;
}

/* A join matches keys that are equivalent and not null. That is `=` unless a NaN or a null can hide inside.
 */
static bool equivalence_is_equality(const gv_type *type) {
    gv_layout layout = gv_type_layout(type);
    return layout != GV_LAYOUT_FLOAT && layout != GV_LAYOUT_VALUE;
}

/* Makes keys of a condition's two sides if it is an equality across the join, and says whether that settles
 * it. */
static gv_status add_keys(gv_planner *planner, gv_plan *plan, gv_plan *child, const gv_slot_set *inner,
                          const gv_expression *condition, gv_slots *keys, bool *settled) {
    *settled = false;
    if (!planner->optimize || condition->kind != GV_EXPRESSION_COMPARE || condition->comparison != GV_EQUAL) {
        return GV_OK;
    }
    side sides[2];
    GV_TRY(side_of(planner, condition->arguments.items[0], inner, &sides[0]));
    GV_TRY(side_of(planner, condition->arguments.items[1], inner, &sides[1]));
    int inner_index = sides[1] == INNER_SIDE;
    if (sides[inner_index] != INNER_SIDE || sides[!inner_index] != OUTER_SIDE) {
        return GV_OK;
    }
    gv_slot outer_key;
    gv_slot inner_key;
    GV_TRY(gv_plan_value(planner, plan, condition->arguments.items[!inner_index], &outer_key));
    GV_TRY(gv_plan_value(planner, child, condition->arguments.items[inner_index], &inner_key));
    *settled = equivalence_is_equality(gv_facts(planner, inner_key)->type);
    GV_TRY(gv_push(planner->arena, keys, outer_key));
    return gv_push(planner->arena, &child->columns, inner_key);
}

gv_status gv_plan_join(gv_planner *planner, gv_plan *plan, gv_plan *child, gv_slot shared,
                       gv_expressions *conditions) {
    gv_slot_set inner;
    GV_TRY(gv_planner_set(planner, &inner));
    GV_EACH (step, child->steps) {
        gv_slot_set_add_all(&inner, &(*step)->binds);
    }
    gv_slots keys = {0};
    double growth = child->rows;
    if (shared != GV_NO_SLOT) {
        gv_slot_set_remove(&inner, shared);
        growth /= gv_estimate_domain(planner, shared);
        GV_TRY(gv_push(planner->arena, &keys, shared));
        GV_TRY(gv_push(planner->arena, &child->columns, shared));
    }
    uint32_t left = 0;
    GV_EACH (condition, *conditions) {
        bool settled;
        GV_TRY(add_keys(planner, plan, child, &inner, *condition, &keys, &settled));
        if (settled) {
            growth *= gv_estimate_selectivity(planner, *condition);
        } else {
            conditions->items[left++] = *condition;
        }
    }
    conditions->count = left;

    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_JOIN, growth, GV_PROBE_WORK + growth, &step));
    step->reads = keys;
    GV_TRY(gv_slot_set_list(planner->arena, &inner, &step->binds));
    step->join.types = gv_arena_array(planner->arena, const gv_type *, keys.count);
    GV_NEED(step->join.types);
    for (uint32_t i = 0; i < keys.count; i++) {
        step->join.types[i] = gv_type_unite(planner->arena, gv_facts(planner, keys.items[i])->type,
                                            gv_facts(planner, child->columns.items[i])->type);
        GV_NEED(step->join.types[i]);
    }
    step->join.may_reorder = plan->is_root && !plan->sorted && !plan->in_source_order;
    step->join.follows_writes = planner->changing && child->steps.items[0]->kind != GV_STEP_LOAD;
    return gv_push(planner->arena, &step->children, child);
}
