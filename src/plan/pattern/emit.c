/* Turns an order into steps. Each edge and condition is emitted once, as soon as all that it needs is bound.
 */
#include "plan/pattern/shape.h"

/* Remembering a filter's answers costs a table, which only a good many rows repay. */
#define ROWS_WORTH_A_TABLE 10e3

static bool is_ready(const gv_shape *shape, const gv_condition *condition, const gv_position *position) {
    GV_EACH (slot, condition->uses) {
        if (!gv_facts(shape->planner, *slot)->bound) {
            return false;
        }
    }
    bool is_outer = condition->uses_outer || condition->vertices == 0;
    return !condition->emitted && gv_vertices_within(condition->vertices, position->bound) &&
           !(position->isolated && is_outer);
}

/* Takes the tests that are ready, with subqueries last; all of them, or those local to a vertex. */
static gv_status take_tests(gv_shape *shape, const gv_position *position, uint32_t local_to,
                            gv_expressions *tests) {
    for (int subqueries = 0; subqueries < 2; subqueries++) {
        GV_EACH (condition, shape->conditions) {
            if (condition->kind != GV_CONDITION_PATH && is_ready(shape, condition, position) &&
                gv_expression_has_subquery(condition->expression) == subqueries &&
                (local_to == GV_NO_COLUMN || gv_condition_is_local(shape, condition, local_to))) {
                condition->emitted = true;
                GV_TRY(gv_push(shape->planner->arena, tests, condition->expression));
            }
        }
    }
    return GV_OK;
}

static gv_status emit_filter(gv_planner *planner, gv_plan *plan, const gv_expressions *tests) {
    return tests->count > 0 ? gv_plan_filter(planner, plan, gv_make_conjunction(planner, tests)) : GV_OK;
}

static gv_status emit_conditions(gv_shape *shape, gv_plan *plan, const gv_position *position) {
    GV_EACH (path, shape->conditions) {
        if (path->kind == GV_CONDITION_PATH && is_ready(shape, path, position)) {
            path->emitted = true;
            GV_TRY(gv_plan_compute(shape->planner, plan, path->expression, path->slot));
        }
    }
    gv_expressions tests = {0};
    GV_TRY(take_tests(shape, position, GV_NO_COLUMN, &tests));
    return emit_filter(shape->planner, plan, &tests);
}

gv_status gv_emit_fold(gv_planner *planner, gv_plan *plan, gv_plan *child, gv_slot root, bool only_exists,
                       gv_step **step) {
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_FOLD, GV_MIN(child->rows / child->input_rows, 1), 3, step));
    (*step)->fold.root = root;
    (*step)->fold.only_exists = only_exists;
    GV_TRY(gv_slots_include(planner->arena, &(*step)->reads, root));
    GV_TRY(gv_slots_include(planner->arena, &child->columns, only_exists ? GV_NO_SLOT : child->weight));
    GV_TRY(gv_step_adopt(planner, *step, child));
    child->origin = only_exists && gv_plan_prefers_first_match(child) ? GV_NO_SLOT : child->origin;
    return only_exists ? gv_step_bind(planner, *step, GV_NO_SLOT, gv_type_plain(GV_TYPE_INT64))
                       : gv_step_bind_weight(planner, plan, *step);
}

/* Tests a node's own conditions once, however many rows reach it. */
static gv_status emit_remembered_tests(gv_shape *shape, gv_plan *plan, const gv_position *position,
                                       uint32_t vertex) {
    gv_expressions tests = {0};
    if (plan->rows > ROWS_WORTH_A_TABLE && gv_worth_remembering(shape, vertex, plan->rows)) {
        GV_TRY(take_tests(shape, position, vertex, &tests));
    }
    if (tests.count == 0) {
        return GV_OK;
    }
    gv_plan *child = gv_plan_create(shape->planner, shape->vertices.items[vertex].size);
    GV_NEED(child);
    GV_TRY(emit_filter(shape->planner, child, &tests));
    gv_step *step;
    return gv_emit_fold(shape->planner, plan, child, shape->vertices.items[vertex].slot, true, &step);
}

static gv_status emit_edge(gv_shape *shape, gv_plan *plan, const gv_position *position, gv_edge *edge,
                           int side, bool closing) {
    gv_planner *planner = shape->planner;
    gv_estimate estimate = gv_estimate_edge(shape, position, edge, side, closing);
    gv_slot far = shape->vertices.items[edge->ends[!side]].slot;
    edge->emitted = true;
    if (edge->repetition) {
        return gv_emit_paths(shape, plan, edge, side, closing, estimate.growth, estimate.work);
    }
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, closing ? GV_STEP_CONNECT : GV_STEP_EXPAND, estimate.growth,
                       estimate.work, &step));
    GV_TRY(gv_push(planner->arena, &step->legs, edge->legs[side]));
    GV_TRY(gv_step_bind(planner, step, edge->slot, gv_type_plain(GV_TYPE_RELATIONSHIP)));
    step->to = closing ? far : GV_NO_SLOT;
    return closing ? GV_OK : gv_step_bind(planner, step, far, gv_type_plain(GV_TYPE_NODE));
}

/* Closes every edge between bound vertices, from its cheaper end, and tests what can be tested. */
static gv_status emit_closing(gv_shape *shape, gv_plan *plan, const gv_position *position) {
    GV_TRY(emit_conditions(shape, plan, position));
    GV_EACH (edge, shape->edges) {
        if (!edge->emitted && gv_vertices_within(gv_edge_ends(edge), position->bound)) {
            bool from_right = !edge->one_way && gv_estimate_edge(shape, position, edge, 1, true).work <
                                                    gv_estimate_edge(shape, position, edge, 0, true).work;
            GV_TRY(emit_edge(shape, plan, position, edge, from_right, true));
            GV_TRY(emit_conditions(shape, plan, position));
        }
    }
    return GV_OK;
}

/* The test stays where a seek may give more: a table that the statement makes may lack the index, and a node
 * and its two kinds of id are taken for each other. */
static gv_status confirm_seek(gv_planner *planner, gv_plan *plan, const gv_seek *seek) {
    seek->condition->emitted = true;
    if (!planner->changing && seek->key) {
        return GV_OK;
    }
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_FILTER, 1, 1, &step));
    return gv_step_evaluate(planner, step, plan->rows, seek->condition->expression, NULL);
}

static gv_status emit_start(gv_shape *shape, gv_plan *plan, const gv_position *before, uint32_t index) {
    gv_planner *planner = shape->planner;
    const gv_vertex *vertex = &shape->vertices.items[index];
    gv_seek seek;
    GV_TRY(gv_find_seek(shape, before, index, &seek));
    double rows = plan->rows;
    double found = seek.condition ? seek.found : vertex->size;
    bool stays_single = plan->is_single && seek.is_unique;
    gv_step *step;
    GV_TRY(gv_plan_add(planner, plan, GV_STEP_SCAN, found, found * (seek.condition ? 20 : 0.5), &step));
    step->scan.selector = vertex->selector;
    if (stays_single) {
        gv_plan_note_single(plan, step);
    }
    if (seek.condition) {
        step->scan.key = seek.key;
        step->scan.many_keys = seek.many;
        GV_NEED(!seek.by_rel ||
                (step->scan.by_rel = gv_arena_copy(planner->arena, seek.by_rel, sizeof(gv_leg))));
        GV_TRY(gv_step_evaluate(planner, step, rows, seek.value, NULL));
    }
    GV_EACH (condition, shape->conditions) {
        if (planner->optimize && !seek.condition && gv_condition_is_local(shape, condition, index)) {
            GV_TRY(gv_plan_hint(planner, condition->expression, vertex->slot, &step->scan.hints));
        }
    }
    GV_TRY(gv_step_bind(planner, step, vertex->slot, gv_type_plain(GV_TYPE_NODE)));
    return seek.condition && !seek.by_rel ? confirm_seek(planner, plan, &seek) : GV_OK;
}

/* Has an intersection or a count make a test by itself. */
static gv_status absorb_condition(gv_shape *shape, gv_step *step, gv_condition *condition, uint32_t vertex) {
    gv_planner *planner = shape->planner;
    condition->emitted = true;
    if (condition->kind == GV_CONDITION_UNLIKE_RELS) {
        const gv_edge *first = &shape->edges.items[condition->pair[0]];
        const gv_edge *other =
            gv_edge_ends(first) & gv_vertex_bit(vertex) ? &shape->edges.items[condition->pair[1]] : first;
        GV_TRY(gv_push(planner->arena, &step->intersect.unlike_rels, other->slot));
        return gv_push(planner->arena, &step->reads, other->slot);
    }
    gv_slot other = shape->vertices.items[condition->pair[condition->pair[0] == vertex]].slot;
    if (condition->kind == GV_CONDITION_UNLIKE_NODES) {
        GV_TRY(gv_push(planner->arena, &step->intersect.unlike_nodes, other));
        return gv_push(planner->arena, &step->reads, other);
    }
    gv_leg leg = condition->pair[0] == vertex ? gv_leg_reverse(&condition->leg, other) : condition->leg;
    GV_TRY(gv_leg_resolve(planner->arena, planner->catalog, &leg, &leg.routes));
    return gv_push(planner->arena, &step->legs, leg);
}

/* An intersection or a count. If a relationship is used, the step only finds the node, and the edges are
 * closed after. */
static gv_status emit_legs(gv_shape *shape, gv_step *step, const gv_position *before, uint32_t vertex) {
    bool counts = step->kind == GV_STEP_COUNT;
    GV_EACH (edge, shape->edges) {
        step->intersect.once |=
            !counts && edge->used && !edge->repetition && gv_edge_side(edge, before->bound, vertex) >= 0;
    }
    GV_EACH (edge, shape->edges) {
        int side = gv_edge_side(edge, before->bound, vertex);
        if (side >= 0 && !edge->repetition) {
            edge->emitted = !step->intersect.once;
            GV_TRY(gv_push(shape->planner->arena, &step->legs, edge->legs[side]));
        }
    }
    GV_EACH (condition, shape->conditions) {
        bool fits = condition->kind >= GV_CONDITION_UNLIKE_NODES &&
                    (counts || condition->kind != GV_CONDITION_UNLIKE_RELS);
        if (fits && gv_condition_is_due(condition, before, gv_vertex_bit(vertex))) {
            GV_TRY(absorb_condition(shape, step, condition, vertex));
        }
    }
    return GV_OK;
}

static gv_status emit_count(gv_shape *shape, gv_plan *plan, const gv_move *move) {
    const gv_move *from = move->previous;
    gv_step *step;
    GV_TRY(gv_plan_add(shape->planner, plan, GV_STEP_COUNT, move->rows / from->rows,
                       (move->cost - from->cost) / from->rows, &step));
    GV_TRY(emit_legs(shape, step, &from->position, move->vertex));
    return gv_step_bind_weight(shape->planner, plan, step);
}

static gv_status emit_extension(gv_shape *shape, gv_plan *plan, const gv_move *move) {
    const gv_position *before = &move->previous->position;
    gv_approach approach = gv_find_approach(shape, before, move->vertex);
    if (approach.intersects) {
        gv_step *step;
        GV_TRY(gv_plan_add(shape->planner, plan, GV_STEP_INTERSECT, approach.first.growth,
                           approach.first.work, &step));
        GV_TRY(emit_legs(shape, step, before, move->vertex));
        GV_TRY(gv_step_bind(shape->planner, step, shape->vertices.items[move->vertex].slot,
                            gv_type_plain(GV_TYPE_NODE)));
    } else {
        GV_TRY(emit_edge(shape, plan, before, approach.edge, approach.side, false));
    }
    return emit_remembered_tests(shape, plan, &move->position, move->vertex);
}

static gv_status emit_folded(gv_shape *shape, gv_plan *plan, const gv_move *move) {
    const gv_vertex *root = &shape->vertices.items[move->vertex];
    bool remembers = gv_worth_remembering(shape, move->vertex, plan->rows);
    gv_plan *child = gv_plan_create(shape->planner, remembers ? root->size : plan->rows);
    GV_NEED(child);
    GV_TRY(gv_emit_order(shape, child, move->inner));
    gv_step *step;
    return gv_emit_fold(shape->planner, plan, child, remembers ? root->slot : GV_NO_SLOT,
                        shape->demand->usage == GV_USE_SET, &step);
}

static gv_status emit_join(gv_shape *shape, gv_plan *plan, const gv_move *move) {
    gv_planner *planner = shape->planner;
    gv_plan *child = gv_plan_create(planner, 1);
    GV_NEED(child);
    child->is_outermost = true;
    GV_TRY(gv_emit_order(shape, child, move->inner));
    gv_expressions tests = {0};
    GV_TRY(take_tests(shape, &move->position, GV_NO_COLUMN, &tests));
    gv_vertices key = move->inner->position.key;
    GV_TRY(gv_plan_join(planner, plan, child,
                        key ? shape->vertices.items[__builtin_ctzll(key)].slot : GV_NO_SLOT, &tests));
    GV_TRY(gv_plan_multiply_weight(planner, plan, child->weight));
    return emit_filter(planner, plan, &tests);
}

gv_status gv_emit_order(gv_shape *shape, gv_plan *plan, const gv_move *order) {
    if (order->previous) {
        GV_TRY(gv_emit_order(shape, plan, order->previous));
    }
    switch (order->kind) {
    case GV_MOVE_NONE:
        break;
    case GV_MOVE_START:
        GV_TRY(emit_start(shape, plan, &order->previous->position, order->vertex));
        break;
    case GV_MOVE_EXTEND:
        GV_TRY(emit_extension(shape, plan, order));
        break;
    case GV_MOVE_COUNT:
        GV_TRY(emit_count(shape, plan, order));
        break;
    case GV_MOVE_FOLD:
        GV_TRY(emit_folded(shape, plan, order));
        break;
    case GV_MOVE_COLLAPSE:
        GV_TRY(gv_plan_collapse(shape->planner, plan, order->rows / order->previous->rows,
                                shape->demand->usage == GV_USE_COUNTS));
        break;
    case GV_MOVE_JOIN:
        GV_TRY(emit_join(shape, plan, order));
        break;
    }
    return emit_closing(shape, plan, &order->position);
}
