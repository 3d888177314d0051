/* Works backwards through a branch to find what each clause must provide. A pattern need not list what nobody
 * looks at. */
#include "plan/planner.h"

static void mark_never_null(gv_planner *planner, const gv_pattern *pattern) {
    GV_EACH (path, *pattern) {
        GV_EACH (node, path->nodes) {
            gv_facts(planner, node->slot)->never_null |= node->is_new;
        }
        GV_EACH (rel, path->rels) {
            gv_facts(planner, rel->slot)->never_null |= rel->is_new;
        }
        if (path->slot != GV_NO_SLOT) {
            gv_facts(planner, path->slot)->never_null = true;
        }
    }
}

/* count(x) is count(*) if x is never null, and then x need not be bound at all. */
static void simplify_counts(gv_planner *planner, const gv_items *aggregates) {
    GV_EACH (item, *aggregates) {
        gv_expression *call = item->expression;
        if (call->aggregate.kind == GV_AGGREGATE_COUNT && !call->aggregate.distinct &&
            call->arguments.count == 1) {
            gv_slot slot = gv_expression_variable(call->arguments.items[0]);
            call->arguments.count = slot != GV_NO_SLOT && gv_facts(planner, slot)->never_null ? 0 : 1;
        }
    }
}

static bool any_volatile(const gv_items *items) {
    GV_EACH (item, *items) {
        if (gv_expression_is_volatile(item->expression)) {
            return true;
        }
    }
    return false;
}

static gv_usage grouping_usage(const gv_projection *projection) {
    if (any_volatile(&projection->keys) || any_volatile(&projection->aggregates)) {
        return GV_USE_ROWS;
    }
    GV_EACH (item, projection->aggregates) {
        if (!gv_aggregate_ignores_repeats(item->expression)) {
            return GV_USE_COUNTS;
        }
    }
    return GV_USE_SET;
}

static gv_usage usage_before(const gv_clause *clause, gv_usage after) {
    const gv_projection *projection = &clause->projection;
    if (clause->kind == GV_CLAUSE_PROJECT) {
        if (projection->aggregates.count > 0) {
            return grouping_usage(projection);
        }
        if (any_volatile(&projection->items)) {
            return GV_USE_ROWS;
        }
        if (projection->distinct) {
            return GV_USE_SET;
        }
        if (projection->order.count > 0 || projection->skip || projection->limit) {
            return GV_USE_ROWS;
        }
    } else if (clause->kind == GV_CLAUSE_SUBQUERY
                   ? clause->query->writes || clause->query->is_volatile
                   : clause->kind != GV_CLAUSE_MATCH && clause->kind != GV_CLAUSE_UNWIND) {
        return GV_USE_ROWS;
    }
    return gv_expression_is_volatile(clause->where) || gv_expression_is_volatile(clause->list) ? GV_USE_ROWS
                                                                                               : after;
}

/* What a projection without DISTINCT needs of its input or, if it has aggregates, of its groups. */
static void demand_for_items(const gv_clause *clause, gv_slot_set *slots) {
    gv_expression_uses(clause->where, slots);
    GV_EACH (key, clause->projection.order) {
        gv_expression_uses(key->expression, slots);
    }
    GV_EACH (item, clause->projection.items) {
        if (gv_slot_set_has(slots, item->slot)) {
            gv_expression_uses(item->expression, slots);
        }
    }
}

/* One aggregate stays, since that is what makes the projection a grouping. */
static void drop_unwanted_lists(gv_items *aggregates, const gv_slot_set *wanted) {
    uint32_t count = 0;
    GV_EACH (item, *aggregates) {
        if (item->expression->aggregate.kind != GV_AGGREGATE_COLLECT || gv_slot_set_has(wanted, item->slot)) {
            aggregates->items[count++] = *item;
        }
    }
    aggregates->count = GV_MAX(count, 1);
}

static void demand_before(const gv_planner *planner, gv_clause *clause, gv_demand *demand) {
    gv_projection *projection = &clause->projection;
    bool is_lazy = clause->kind == GV_CLAUSE_PROJECT && !projection->distinct;
    if (is_lazy) {
        demand_for_items(clause, &demand->slots);
    }
    if (is_lazy && planner->optimize && projection->aggregates.count > 0) {
        drop_unwanted_lists(&projection->aggregates, &demand->slots);
    }
    demand->usage = usage_before(clause, demand->usage);
    if (!is_lazy || projection->aggregates.count > 0) {
        gv_clause_uses(clause, &demand->slots);
        GV_EACH (path, clause->pattern) {
            gv_expression_uses(gv_slot_set_has(&demand->slots, path->slot) ? path->path : NULL,
                               &demand->slots);
        }
    }
}

gv_status gv_plan_demands(gv_planner *planner, const gv_branch *branch, const gv_demand *last,
                          gv_demand **demands) {
    GV_EACH (entry, branch->clauses) {
        const gv_clause *clause = *entry;
        if (clause->kind == GV_CLAUSE_MATCH && !clause->optional) {
            mark_never_null(planner, &clause->pattern);
        }
        if (planner->optimize) {
            simplify_counts(planner, &clause->projection.aggregates);
        }
    }
    *demands = gv_arena_zeros(planner->arena, gv_demand, branch->clauses.count);
    GV_NEED(*demands);
    gv_demand demand = {.usage = last->usage};
    gv_slots wanted;
    GV_TRY(gv_slot_set_list(planner->arena, &last->slots, &wanted));
    GV_TRY(gv_planner_set(planner, &demand.slots));
    gv_slot_set_add_all(&demand.slots, &wanted);
    uint32_t matches = 0;
    for (uint32_t i = branch->clauses.count; i-- > 0;) {
        (*demands)[i].usage = planner->optimize ? demand.usage : GV_USE_ROWS;
        if (branch->clauses.items[i]->kind == GV_CLAUSE_MATCH) {
            GV_TRY(gv_planner_check_steps(planner, ++matches));
            GV_TRY(gv_slot_set_copy(planner->arena, &demand.slots, &(*demands)[i].slots));
        }
        demand_before(planner, branch->clauses.items[i], &demand);
    }
    return GV_OK;
}
