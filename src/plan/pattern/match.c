/* Plans MATCH and OPTIONAL MATCH. */
#include "plan/pattern/shape.h"

/* A bound relationship is matched afresh under another slot, and tested to be the same. */
static gv_status rebind_relationship(gv_planner *planner, gv_rel_pattern *rel, gv_expressions *tests) {
    gv_slot bound = rel->slot;
    GV_TRY(gv_planner_slot(planner, "rel", &rel->slot));
    gv_expression *same = gv_make_comparison(planner, GV_EQUAL, gv_make_variable(planner, rel->slot),
                                             gv_make_variable(planner, bound));
    GV_NEED(same);
    return gv_push(planner->arena, tests, same);
}

/* Starts from a bound relationship's own ends, rather than scanning for them. */
static gv_status bind_left_end(gv_planner *planner, gv_plan *plan, const gv_rel_pattern *rel, gv_slot left) {
    gv_expression *start =
        gv_expression_graph_call(planner->arena, GV_GRAPH_START_NODE, gv_make_variable(planner, rel->slot));
    gv_expression *end =
        gv_expression_graph_call(planner->arena, GV_GRAPH_END_NODE, gv_make_variable(planner, rel->slot));
    gv_facts(planner, left)->never_null = false;
    if (rel->arrow != GV_ARROW_EITHER) {
        return gv_plan_compute(planner, plan, rel->arrow == GV_ARROW_RIGHT ? start : end, left);
    }
    gv_expression *arms[] = {gv_make_comparison(planner, GV_EQUAL, start, end),
                             gv_make_unary(planner, GV_EXPRESSION_LIST, start),
                             gv_make_binary(planner, GV_EXPRESSION_LIST, start, end)};
    return gv_plan_unwind(
        planner, plan, gv_expression_make(planner->arena, GV_EXPRESSION_CASE, rel->position, 3, arms), left);
}

static gv_status prepare_relationship(gv_planner *planner, gv_plan *plan, gv_path_pattern *path,
                                      uint32_t index, gv_expressions *tests) {
    gv_rel_pattern *rel = &path->rels.items[index];
    gv_repetition *repetition = rel->repetition;
    if (repetition && repetition->rel == GV_NO_SLOT) {
        GV_TRY(gv_planner_slot(planner, "rel", &repetition->rel));
    }
    if (repetition && repetition->node == GV_NO_SLOT) {
        GV_TRY(gv_planner_slot(planner, "node", &repetition->node));
    }
    if (rel->is_new) {
        return GV_OK;
    }
    gv_slot left = path->nodes.items[index].slot;
    if (!repetition && gv_facts(planner, rel->slot)->bound && !gv_facts(planner, left)->bound &&
        !gv_facts(planner, path->nodes.items[index + 1].slot)->bound) {
        GV_TRY(bind_left_end(planner, plan, rel, left));
    }
    return rebind_relationship(planner, rel, tests);
}

static gv_status add_clause(gv_shape *shape, gv_plan *plan, gv_clause *clause, uint32_t index,
                            gv_expressions *tests) {
    gv_planner *planner = shape->planner;
    GV_EACH (path, clause->pattern) {
        for (uint32_t i = 0; i < path->rels.count; i++) {
            GV_TRY(prepare_relationship(planner, plan, path, i, tests));
        }
    }
    gv_expressions conjuncts = {0};
    GV_TRY(gv_expression_conjuncts(planner->arena, clause->where, &conjuncts));
    GV_EACH (test, conjuncts) {
        GV_TRY(gv_shape_place_test(shape, &clause->pattern, *test, tests));
    }
    return gv_shape_add(shape, &clause->pattern, index);
}

/* A null matches nothing, and the steps that follow need not look for one. */
static gv_status drop_nulls(gv_shape *shape, gv_plan *plan) {
    gv_planner *planner = shape->planner;
    gv_expressions tests = {0};
    GV_EACH (vertex, shape->vertices) {
        const gv_slot_facts *facts = gv_facts(planner, vertex->slot);
        if (facts->bound && !facts->never_null) {
            gv_expression *is_null =
                gv_make_unary(planner, GV_EXPRESSION_IS_NULL, gv_make_variable(planner, vertex->slot));
            GV_TRY(gv_push(planner->arena, &tests, gv_make_unary(planner, GV_EXPRESSION_NOT, is_null)));
        }
    }
    return tests.count > 0 ? gv_plan_filter(planner, plan, gv_make_conjunction(planner, &tests)) : GV_OK;
}

/* Whether nothing but the edge given, which may be NULL, has to do with the vertex. */
static bool stands_alone(const gv_shape *shape, uint32_t vertex, const gv_edge *only) {
    gv_vertices bit = gv_vertex_bit(vertex);
    GV_EACH (edge, shape->edges) {
        if (edge != only && (gv_edge_ends(edge) & bit)) {
            return false;
        }
    }
    GV_EACH (condition, shape->conditions) {
        if (condition->vertices & bit) {
            return false;
        }
    }
    return !shape->vertices.items[vertex].needed && !(shape->given & bit);
}

static bool is_whole_tables(const gv_shape *shape, const gv_edge *edge) {
    GV_EACH (route, edge->legs[0].routes) {
        if (route->skips_loops) {
            return false;
        }
    }
    return !edge->used && !edge->repetition && edge->ends[0] != edge->ends[1] &&
           stands_alone(shape, edge->ends[0], edge) && stands_alone(shape, edge->ends[1], edge);
}

/* A lone node or relationship that is only counted needs no more than the catalog. */
static gv_status count_whole_tables(gv_shape *shape, gv_plan *plan, gv_vertices *bound) {
    gv_planner *planner = shape->planner;
    gv_step *step;
    GV_EACH (edge, shape->edges) {
        if (is_whole_tables(shape, edge)) {
            GV_TRY(gv_plan_add(planner, plan, GV_STEP_TOTAL, 1, 1, &step));
            GV_TRY(gv_push(planner->arena, &step->legs, edge->legs[0]));
            GV_TRY(gv_step_bind_weight(planner, plan, step));
            step->legs.items[0].from = GV_NO_SLOT;
            edge->emitted = true;
            *bound |= gv_edge_ends(edge);
        }
    }
    for (uint32_t vertex = 0; vertex < shape->vertices.count; vertex++) {
        if (stands_alone(shape, vertex, NULL)) {
            GV_TRY(gv_plan_add(planner, plan, GV_STEP_TOTAL, 1, 1, &step));
            GV_TRY(gv_step_bind_weight(planner, plan, step));
            step->scan.selector = shape->vertices.items[vertex].selector;
            *bound |= gv_vertex_bit(vertex);
        }
    }
    return GV_OK;
}

static gv_status plan_pattern(gv_planner *planner, gv_plan *plan, gv_clause *const *clauses, uint32_t count,
                              const gv_demand *demand) {
    gv_shape shape = {planner, demand, .input_rows = plan->rows};
    shape.may_collapse =
        demand->usage != GV_USE_ROWS && plan->is_root && !plan->sorted && !plan->in_source_order;
    gv_expressions tests = {0};
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(add_clause(&shape, plan, clauses[i], i, &tests));
    }
    GV_TRY(drop_nulls(&shape, plan));
    GV_TRY(gv_shape_resolve(&shape, &tests));
    GV_TRY(gv_shape_add_conditions(&shape, clauses, count, &tests));
    gv_vertices bound = shape.given;
    if (demand->usage != GV_USE_ROWS && !planner->changing) {
        GV_TRY(count_whole_tables(&shape, plan, &bound));
    }
    const gv_move *order;
    GV_TRY(gv_find_order(&shape, bound, plan->is_single ? 1 : plan->rows, &order));
    return gv_emit_order(&shape, plan, order);
}

static gv_status list_new_slots(gv_planner *planner, const gv_pattern *pattern, const gv_demand *demand,
                                gv_slots *slots) {
    gv_slots all = {0};
    GV_EACH (path, *pattern) {
        GV_TRY(gv_push(planner->arena, &all, path->slot));
        GV_EACH (node, path->nodes) {
            GV_TRY(gv_push(planner->arena, &all, node->is_new ? node->slot : GV_NO_SLOT));
        }
        GV_EACH (rel, path->rels) {
            GV_TRY(gv_push(planner->arena, &all, rel->is_new ? rel->slot : GV_NO_SLOT));
            GV_TRY(gv_push(planner->arena, &all, rel->repetition ? rel->repetition->cost : GV_NO_SLOT));
        }
    }
    GV_EACH (slot, all) {
        GV_TRY(gv_slots_include(planner->arena, slots,
                                gv_slot_set_has(&demand->slots, *slot) ? *slot : GV_NO_SLOT));
    }
    return GV_OK;
}

static gv_status plan_optional(gv_planner *planner, gv_plan *plan, gv_clause *clause,
                               const gv_demand *demand) {
    gv_slots columns = {0};
    GV_TRY(list_new_slots(planner, &clause->pattern, demand, &columns));
    gv_plan *child = gv_plan_create(planner, plan->rows);
    GV_NEED(child);
    GV_TRY(plan_pattern(planner, child, &clause, 1, demand));
    if (columns.count == 0 && demand->usage == GV_USE_SET) {
        return GV_OK;
    }
    if (columns.count == 0 && demand->usage == GV_USE_COUNTS) {
        gv_step *step;
        GV_TRY(gv_emit_fold(planner, plan, child, GV_NO_SLOT, false, &step));
        step->optional = true;
        step->rows = plan->rows = child->input_rows;
        return GV_OK;
    }
    GV_TRY(gv_slots_include(planner->arena, &columns, child->weight));
    GV_TRY(gv_plan_apply(planner, plan, child, &columns, true));
    if (child->weight == GV_NO_SLOT) {
        return GV_OK;
    }
    gv_slot weight;
    gv_expression *or_one =
        gv_make_binary(planner, GV_EXPRESSION_COALESCE, gv_make_variable(planner, child->weight),
                       gv_make_literal(planner, gv_integer(1)));
    GV_TRY(gv_plan_value(planner, plan, or_one, &weight));
    return gv_plan_multiply_weight(planner, plan, weight);
}

/* Whether the clause can be planned as a part of the pattern before it, which has `*nodes` nodes. */
static bool continues_pattern(const gv_clause *clause, uint32_t *nodes) {
    bool fits =
        clause->kind == GV_CLAUSE_MATCH && !clause->optional && !gv_expression_is_volatile(clause->where);
    GV_EACH (path, clause->pattern) {
        *nodes += path->nodes.count;
        GV_EACH (rel, path->rels) {
            fits &=
                rel->is_new && !(rel->repetition && (rel->repetition->condition || rel->repetition->weight));
            fits &= !(gv_repetition_is_shortest(rel->repetition) && clause->where);
        }
    }
    return fits && *nodes <= GV_VERTEX_LIMIT;
}

gv_status gv_plan_match(gv_planner *planner, gv_plan *plan, gv_clause *const *clauses,
                        const gv_demand *demands, uint32_t *count) {
    uint32_t available = *count;
    *count = 1;
    if (clauses[0]->optional) {
        return plan_optional(planner, plan, clauses[0], &demands[0]);
    }
    uint32_t nodes = 0;
    GV_EACH (path, clauses[0]->pattern) {
        nodes += path->nodes.count;
    }
    bool can_grow = planner->optimize && !gv_expression_is_volatile(clauses[0]->where);
    while (can_grow && *count < available && continues_pattern(clauses[*count], &nodes)) {
        ++*count;
    }
    gv_demand demand = demands[*count - 1];
    demand.usage = can_grow ? demand.usage : GV_USE_ROWS;
    return plan_pattern(planner, plan, clauses, *count, &demand);
}
