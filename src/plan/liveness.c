/* Works backwards through a plan, so that each step binds and carries only the slots that later ones need. */
#include "plan/planner.h"

/* Drops the values that nobody reads. A later one may use an earlier one. */
static void trim_computation(gv_step *step, gv_slot_set *live) {
    uint32_t first = step->binds.count;
    for (uint32_t i = step->binds.count; i-- > 0;) {
        if (gv_slot_set_has(live, step->binds.items[i])) {
            gv_slot_set_remove(live, step->binds.items[i]);
            gv_expression_uses(step->expressions.items[i], live);
            first--;
            step->binds.items[first] = step->binds.items[i];
            step->expressions.items[first] = step->expressions.items[i];
        }
    }
    step->binds.items += first;
    step->binds.count -= first;
    step->expressions.items += first;
    step->expressions.count -= first;
}

/* Unbinds what is not live. Writes need all that they bind, and a union all its columns. */
static void trim_bindings(gv_step *step, gv_slot_set *live) {
    bool needs_all = gv_step_writes(step) || step->kind == GV_STEP_UNION || step->kind == GV_STEP_AGGREGATE;
    GV_EACH (slot, step->binds) {
        if (!needs_all && !gv_slot_set_has(live, *slot)) {
            *slot = GV_NO_SLOT;
        }
        gv_slot_set_remove(live, *slot);
    }
}

/* The step binds just what its child gives, after the keys of a join. */
static gv_status take_columns_from_child(gv_planner *planner, gv_step *step) {
    gv_slots binds = {0};
    GV_EACH (slot, step->binds) {
        if (*slot != GV_NO_SLOT) {
            GV_TRY(gv_push(planner->arena, &binds, *slot));
            GV_TRY(gv_push(planner->arena, &step->children.items[0]->columns, *slot));
        }
    }
    step->binds = binds;
    return GV_OK;
}

static void add_uses(const gv_step *step, gv_slot_set *live) {
    gv_slot_set_add_all(live, &step->reads);
    gv_slot_set_add(live, step->weight);
    gv_slot_set_add(live, step->to);
    GV_EACH (leg, step->legs) {
        gv_slot_set_add(live, leg->from);
    }
    GV_EACH (expression, step->expressions) {
        gv_expression_uses(*expression, live);
    }
    if (step->kind == GV_STEP_PATHS) {
        gv_slot_set_remove(live, step->paths.repetition->rel);
        gv_slot_set_remove(live, step->paths.repetition->node);
    }
    GV_EACH (slot, step->binds) {
        gv_slot_set_remove(live, *slot);
    }
}

/* What is live here and was not bound by the plan itself was given to it. */
static gv_status trim_restore(gv_planner *planner, gv_plan *plan, uint32_t index, gv_slot_set *live) {
    gv_step *step = plan->steps.items[index];
    const gv_step *cause = plan->steps.items[index - 1];
    if (cause->kind == GV_STEP_BUFFER) {
        cause = plan->steps.items[index - 2];
    }
    gv_slots slots;
    GV_TRY(gv_slot_set_list(planner->arena, live, &slots));
    GV_EACH (slot, slots) {
        bool is_key =
            cause->kind == GV_STEP_AGGREGATE && gv_slots_find(&cause->reads, *slot) < cause->group.key_count;
        if (!is_key && !gv_slots_contain(&cause->binds, *slot)) {
            GV_TRY(gv_push(planner->arena, &step->binds, *slot));
            GV_TRY(gv_slots_include(planner->arena, &plan->inputs, *slot));
            gv_slot_set_remove(live, *slot);
        }
    }
    return GV_OK;
}

static gv_status lay_out_barrier(gv_planner *planner, gv_step *step, gv_slot_set *live) {
    bool groups = step->kind == GV_STEP_AGGREGATE;
    if (groups && step->group.collapses) {
        GV_TRY(gv_slot_set_list(planner->arena, live, &step->reads));
        step->group.key_count = step->reads.count;
        gv_choose_group_table(planner, step, step->rows);
        GV_TRY(gv_slots_include(planner->arena, &step->reads, step->weight));
        step->group.weight = gv_slots_find(&step->reads, step->weight);
    }
    gv_slots kept = {0};
    GV_TRY(groups ? GV_OK : gv_slot_set_list(planner->arena, live, &kept));
    GV_EACH (slot, kept) {
        GV_TRY(gv_slots_include(planner->arena, &step->reads, *slot));
    }
    for (uint32_t i = 0; i < (groups ? step->group.key_count : step->reads.count); i++) {
        gv_slot slot = step->reads.items[i];
        GV_TRY(gv_push(planner->arena, &step->carried, gv_slot_set_has(live, slot) ? slot : GV_NO_SLOT));
    }
    GV_EACH (slot, step->binds) {
        GV_TRY(gv_push(planner->arena, &step->carried, *slot));
    }
    return gv_planner_set(planner, live);
}

static gv_status trim_step(gv_planner *planner, gv_step *step, gv_slot_set *live) {
    trim_bindings(step, live);
    bool drops_weight = step->weight != GV_NO_SLOT && step->binds.items[0] == GV_NO_SLOT;
    if (drops_weight) {
        step->weight = GV_NO_SLOT;
    }
    GV_TRY(gv_step_is_barrier(step) ? lay_out_barrier(planner, step, live)
                                    : gv_slot_set_list(planner->arena, live, &step->carried));
    if (step->kind == GV_STEP_APPLY || step->kind == GV_STEP_JOIN || step->kind == GV_STEP_MERGE) {
        GV_TRY(take_columns_from_child(planner, step));
    }
    GV_EACH (child, step->children) {
        GV_TRY(gv_plan_trim(planner, *child));
        gv_slot_set_add_all(live, &(*child)->inputs);
    }
    add_uses(step, live);
    return step->kind == GV_STEP_MERGE ? gv_slot_set_list(planner->arena, live, &step->write.inputs) : GV_OK;
}

static void trim_remembered(const gv_planner *planner, gv_step *step, gv_slot_set *live) {
    uint32_t count = 0;
    GV_EACH (slot, step->reads) {
        step->reads.items[count] = *slot;
        count += gv_facts(planner, *slot)->is_recalled;
    }
    step->reads.count = count;
    gv_slot_set_add_all(live, &step->reads);
}

static bool does_nothing(const gv_step *step) {
    if (step->kind == GV_STEP_REMEMBER) {
        return step->reads.count == 0;
    }
    return (step->kind == GV_STEP_COMPUTE || step->kind == GV_STEP_RESTORE) && step->binds.count == 0;
}

/* The columns may be a query's own, so they are copied. */
static gv_status append_origin(gv_planner *planner, gv_plan *plan) {
    plan->columns.capacity = plan->columns.count;
    return gv_push(planner->arena, &plan->columns, plan->origin);
}

gv_status gv_plan_trim(gv_planner *planner, gv_plan *plan) {
    if (plan->origin != GV_NO_SLOT) {
        GV_TRY(append_origin(planner, plan));
    }
    gv_slot_set live;
    GV_TRY(gv_planner_set(planner, &live));
    gv_slot_set_add_all(&live, &plan->columns);
    for (uint32_t i = plan->steps.count; i-- > 0;) {
        gv_step *step = plan->steps.items[i];
        if (step->kind == GV_STEP_COMPUTE) {
            trim_computation(step, &live);
        } else if (step->kind == GV_STEP_REMEMBER) {
            trim_remembered(planner, step, &live);
        } else if (step->kind == GV_STEP_RESTORE) {
            GV_TRY(trim_restore(planner, plan, i, &live));
        } else {
            GV_TRY(trim_step(planner, step, &live));
        }
    }
    gv_slot_set_remove(&live, plan->origin);
    gv_slot_set_add_all(&live, &plan->inputs);
    GV_TRY(gv_slot_set_list(planner->arena, &live, &plan->inputs));

    uint32_t count = 0;
    GV_EACH (step, plan->steps) {
        if (!does_nothing(*step)) {
            plan->steps.items[count++] = *step;
        }
    }
    plan->steps.count = count;
    return GV_OK;
}
