/* Plans WITH and RETURN. */
#include <math.h>

#include "plan/planner.h"

/* Computes the items that are in `early`, or those that are not. NULL stands for all. */
static gv_status compute_items(gv_planner *planner, gv_plan *plan, const gv_items *items,
                               const gv_slot_set *early, bool among) {
    GV_EACH (item, *items) {
        bool is_bound = gv_expression_variable(item->expression) == item->slot;
        if (!is_bound && (!early || gv_slot_set_has(early, item->slot)) == among) {
            GV_TRY(gv_plan_compute(planner, plan, item->expression, item->slot));
        }
    }
    return GV_OK;
}

static gv_status add_window(gv_planner *planner, gv_plan *plan, const gv_projection *projection,
                            gv_step_kind kind, gv_step **step) {
    double limit = gv_estimate_number(planner, projection->limit, plan->rows) * plan->input_rows;
    double work = kind == GV_STEP_SORT && !projection->limit ? 10 + log2(plan->rows + 1) : 2;
    GV_TRY(gv_plan_add(planner, plan, kind, GV_MIN(limit / plan->rows, 1), work, step));
    const gv_type *type;
    if (projection->skip) {
        GV_TRY(gv_plan_expression(planner, projection->skip, 1, &type));
    }
    if (projection->limit) {
        GV_TRY(gv_plan_expression(planner, projection->limit, 1, &type));
    }
    (*step)->skip = projection->skip;
    (*step)->limit = projection->limit;
    const gv_expression *most = projection->limit;
    if (plan->is_outermost && most && most->kind == GV_EXPRESSION_LITERAL && most->value.kind == GV_INTEGER &&
        most->value.integer == 1) {
        gv_plan_note_single(plan, *step);
        GV_EACH (item, projection->items) {
            gv_facts(planner, item->slot)->is_fixed = true;
        }
    }
    return GV_OK;
}

/* An item that is also a sort key is computed once. */
static gv_slot item_for(const gv_items *items, const gv_expression *expression) {
    GV_EACH (item, *items) {
        if (gv_expression_equal(item->expression, expression)) {
            return item->slot;
        }
    }
    return GV_NO_SLOT;
}

static gv_status plan_sort(gv_planner *planner, gv_plan *plan, const gv_projection *projection) {
    gv_slots keys = {0};
    bool *descending = gv_arena_array(planner->arena, bool, projection->order.count);
    GV_NEED(descending);
    GV_EACH (key, projection->order) {
        gv_slot slot = item_for(&projection->items, key->expression);
        if (slot == GV_NO_SLOT) {
            GV_TRY(gv_plan_value(planner, plan, key->expression, &slot));
        }
        descending[keys.count] = key->descending;
        GV_TRY(gv_slots_include(planner->arena, &keys, slot));
    }
    gv_step *step;
    GV_TRY(add_window(planner, plan, projection, GV_STEP_SORT, &step));
    step->reads = keys;
    step->sort.key_count = keys.count;
    step->sort.descending = descending;
    plan->sorted = true;
    return GV_OK;
}

/* The items to compute before a limit. The others wait for the few rows that remain. */
static gv_status find_early_items(gv_planner *planner, const gv_projection *projection, gv_slot_set *early) {
    GV_TRY(gv_planner_set(planner, early));
    GV_EACH (key, projection->order) {
        gv_expression_uses(key->expression, early);
        gv_slot_set_add(early, item_for(&projection->items, key->expression));
    }
    return GV_OK;
}

/* Lets the DISTINCT that was just planned stop once it has the rows that the window wants. */
static void limit_distinct(const gv_planner *planner, gv_plan *plan, const gv_projection *projection) {
    if (!planner->optimize || planner->blueprint->writes || !plan->is_outermost ||
        projection->order.count > 0) {
        return;
    }
    uint32_t last = plan->steps.count - 1;
    while (plan->steps.items[last]->kind != GV_STEP_AGGREGATE) {
        last--;
    }
    plan->steps.items[last]->skip = projection->skip;
    plan->steps.items[last]->limit = projection->limit;
}

/* A list of all the rows so far is often passed on to the end of a query. Remembered, it is neither copied by
 * each barrier nor hashed as a key. */
static gv_status remember_lists(gv_planner *planner, gv_plan *plan, const gv_projection *projection) {
    if (!planner->optimize || !plan->is_root || !plan->is_single ||
        (projection->aggregates.count == 0 && !planner->blueprint->remembers)) {
        return GV_OK;
    }
    gv_step *step = NULL;
    GV_EACH (item, projection->items) {
        gv_slot_facts *facts = gv_facts(planner, item->slot);
        if (facts->type->id == GV_TYPE_LIST && !facts->is_remembered) {
            facts->is_remembered = planner->blueprint->remembers = true;
            GV_TRY(step ? GV_OK : gv_plan_add(planner, plan, GV_STEP_REMEMBER, 1, 0, &step));
            GV_TRY(gv_push(planner->arena, &step->reads, item->slot));
        }
    }
    return GV_OK;
}

gv_status gv_plan_projection(gv_planner *planner, gv_plan *plan, const gv_projection *projection) {
    if (projection->aggregates.count > 0) {
        GV_TRY(gv_plan_grouping(planner, plan, &projection->keys, &projection->aggregates));
    }
    bool defers = projection->limit && !projection->distinct && planner->optimize;
    gv_slot_set *early = defers ? &(gv_slot_set){0} : NULL;
    GV_TRY(defers ? find_early_items(planner, projection, early) : GV_OK);
    if (projection->distinct) {
        GV_TRY(gv_plan_grouping(planner, plan, &projection->items, &(gv_items){0}));
        limit_distinct(planner, plan, projection);
    } else {
        GV_TRY(compute_items(planner, plan, &projection->items, early, true));
    }
    if (projection->order.count > 0) {
        GV_TRY(plan_sort(planner, plan, projection));
    } else if (projection->skip || projection->limit) {
        gv_step *step;
        GV_TRY(add_window(planner, plan, projection, GV_STEP_BUFFER, &step));
    }
    GV_TRY(compute_items(planner, plan, &projection->items, early, false));
    return remember_lists(planner, plan, projection);
}
