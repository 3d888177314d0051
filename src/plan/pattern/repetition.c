/* Plans variable-length relationships. */
#include "plan/pattern/shape.h"

/* Estimates look no further than this many hops past the least. */
enum {
    HOPS_ESTIMATED = 4
};

/* Sorts the conditions on each hop into those that use its node and those that do not. */
static gv_status split_condition(gv_planner *planner, const gv_repetition *repetition,
                                 gv_expressions parts[2], bool *mixed) {
    gv_expressions conjuncts = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, repetition->condition, &conjuncts));
    *mixed = false;
    GV_EACH (conjunct, conjuncts) {
        gv_slots uses;
        GV_TRY(gv_planner_uses(planner, *conjunct, &uses));
        bool uses_node = gv_slots_contain(&uses, repetition->node);
        *mixed |= uses_node && gv_slots_contain(&uses, repetition->rel);
        GV_TRY(gv_push(planner->arena, &parts[uses_node], *conjunct));
    }
    return GV_OK;
}

gv_status gv_repetition_is_one_way(gv_planner *planner, const gv_repetition *repetition, bool *one_way) {
    gv_expressions parts[2] = {0};
    return split_condition(planner, repetition, parts, one_way);
}

static bool is_call_on(const gv_expression *call, const char *name, gv_slot slot) {
    return slot != GV_NO_SLOT && gv_expression_calls(call, name) &&
           gv_expression_variable(call->arguments.items[0]) == slot;
}

/* The variable of a search that ranges over the same entities as `list`, or GV_NO_SLOT. */
static gv_slot find_hop_variable(const gv_pattern *pattern, const gv_expression *list,
                                 const gv_path_pattern **holder, gv_repetition **found) {
    GV_EACH (path, *pattern) {
        GV_EACH (rel, path->rels) {
            gv_slot whole = path->rels.count == 1 ? path->slot : GV_NO_SLOT;
            *holder = path;
            *found = rel->repetition;
            if (rel->repetition &&
                (gv_expression_variable(list) == rel->slot || is_call_on(list, "relationships", whole))) {
                return rel->repetition->rel;
            }
            if (rel->repetition && is_call_on(list, "nodes", whole)) {
                return rel->repetition->node;
            }
        }
    }
    return GV_NO_SLOT;
}

/* What an all() or a none() asks of one item. */
static gv_expression *ask_of(gv_planner *planner, const gv_expression *test, gv_slot item) {
    gv_expression *variable = gv_make_variable(planner, item);
    gv_expression *condition = gv_expression_replace(planner, test->arguments.items[1],
                                                     gv_make_variable(planner, test->slot), variable);
    return test->quantifier == GV_QUANTIFIER_NONE ? gv_make_unary(planner, GV_EXPRESSION_NOT, condition)
                                                  : condition;
}

/* GV_STOP if the test cannot be made during a search. */
static gv_status push_into_search(gv_planner *planner, const gv_pattern *pattern, const gv_expression *test,
                                  gv_expressions *tests) {
    if (test->kind != GV_EXPRESSION_QUANTIFIER ||
        (test->quantifier != GV_QUANTIFIER_ALL && test->quantifier != GV_QUANTIFIER_NONE)) {
        return GV_STOP;
    }
    const gv_path_pattern *path;
    gv_repetition *repetition;
    gv_slot variable = find_hop_variable(pattern, test->arguments.items[0], &path, &repetition);
    const gv_expression *asked = test->arguments.items[1];
    if (variable == GV_NO_SLOT || gv_expression_has_subquery(asked) || gv_expression_is_volatile(asked)) {
        return GV_STOP;
    }
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, asked, &uses));
    GV_EACH (slot, uses) {
        if (*slot != test->slot && !gv_facts(planner, *slot)->bound) {
            return GV_STOP;
        }
    }
    gv_expression *condition = ask_of(planner, test, variable);
    repetition->condition = repetition->condition
                                ? gv_make_binary(planner, GV_EXPRESSION_AND, repetition->condition, condition)
                                : condition;
    GV_NEED(repetition->condition);
    /* A search does not test the nodes at its ends. */
    for (uint32_t end = 0; end < 2 && variable == repetition->node; end++) {
        GV_NEED(condition = ask_of(planner, test, path->nodes.items[end].slot));
        GV_TRY(gv_expression_conjuncts(planner->arena, condition, tests));
    }
    return GV_OK;
}

gv_status gv_shape_place_test(gv_shape *shape, const gv_pattern *pattern, gv_expression *test,
                              gv_expressions *tests) {
    gv_status status = push_into_search(shape->planner, pattern, test, tests);
    return status == GV_STOP ? gv_push(shape->planner->arena, tests, test) : status;
}

static bool wants_ends_only(const gv_shape *shape, const gv_edge *edge) {
    return shape->demand->usage == GV_USE_SET && !edge->used && !edge->one_way &&
           edge->repetition->least <= 1 && edge->repetition->mode <= GV_PATH_ACYCLIC;
}

double gv_repetition_growth(const gv_shape *shape, const gv_edge *edge, int side) {
    const gv_catalog *catalog = shape->planner->catalog;
    const gv_repetition *repetition = edge->repetition;
    double nodes = 1;
    uint32_t last_table = GV_NO_TABLE;
    GV_EACH (route, edge->legs[side].routes) {
        nodes += route->from != last_table ? catalog->nodes.items[route->from]->count : 0;
        last_table = route->from;
    }
    double degree = edge->count / nodes;
    double paths = repetition->least == 0;
    double at_depth = 1;
    uint32_t least = GV_MIN(repetition->least, HOPS_ESTIMATED);
    for (uint32_t depth = 1; depth <= GV_MIN(repetition->most, least + HOPS_ESTIMATED); depth++) {
        at_depth *= degree;
        paths += depth >= least ? at_depth : 0;
    }
    bool visits_once = gv_repetition_is_shortest(repetition) || wants_ends_only(shape, edge);
    return visits_once ? GV_MIN(paths, shape->vertices.items[edge->ends[!side]].size) : paths;
}

static gv_status add_hop_expression(gv_planner *planner, gv_step *step, gv_expression *expression,
                                    const gv_expression **field) {
    *field = expression;
    GV_TRY(gv_step_evaluate(planner, step, step->rows, expression, NULL));
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, expression, &uses));
    GV_EACH (slot, uses) {
        bool is_outer = *slot != step->paths.repetition->rel && *slot != step->paths.repetition->node;
        GV_TRY(gv_slots_include(planner->arena, &step->reads, is_outer ? *slot : GV_NO_SLOT));
    }
    return GV_OK;
}

gv_status gv_emit_paths(gv_shape *shape, gv_plan *plan, gv_edge *edge, int side, bool to, double growth,
                        double work) {
    gv_planner *planner = shape->planner;
    const gv_repetition *repetition = edge->repetition;
    const gv_vertex *last = &shape->vertices.items[edge->ends[!side]];
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_PATHS, growth, work, &step));
    GV_TRY(gv_push(planner->arena, &step->legs, edge->legs[side]));
    step->to = to ? last->slot : GV_NO_SLOT;
    step->paths.repetition = repetition;
    step->paths.last = last->selector;
    step->paths.back = edge->legs[!side];
    step->paths.reversed = side == 1;
    step->paths.ends_only = wants_ends_only(shape, edge);

    gv_facts(planner, repetition->rel)->bound = true;
    gv_facts(planner, repetition->node)->bound = true;
    gv_facts(planner, repetition->node)->type = gv_type_plain(GV_TYPE_NODE);
    gv_expressions parts[2] = {0};
    GV_TRY(split_condition(planner, repetition, parts, &step->paths.one_way));
    if (parts[0].count > 0) {
        GV_TRY(add_hop_expression(planner, step, gv_make_conjunction(planner, &parts[0]),
                                  &step->paths.rel_condition));
    }
    if (parts[1].count > 0) {
        GV_TRY(add_hop_expression(planner, step, gv_make_conjunction(planner, &parts[1]),
                                  &step->paths.node_condition));
    }
    if (repetition->weight) {
        GV_TRY(add_hop_expression(planner, step, repetition->weight, &step->paths.weight));
    }
    GV_TRY(gv_step_bind(planner, step, edge->slot,
                        gv_type_list_of(planner->arena, gv_type_plain(GV_TYPE_RELATIONSHIP))));
    gv_facts(planner, edge->slot)->item_tables = gv_facts(planner, repetition->rel)->tables;
    GV_TRY(gv_step_bind(planner, step, repetition->cost,
                        gv_type_plain(repetition->weight ? GV_TYPE_FLOAT64 : GV_TYPE_INT64)));
    return gv_step_bind(planner, step, to ? GV_NO_SLOT : last->slot, gv_type_plain(GV_TYPE_NODE));
}
