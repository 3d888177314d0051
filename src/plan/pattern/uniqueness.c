/* No relationship is used twice in one MATCH. That takes a test for each pair of edges, except those that
 * provably differ; and every test spared lets more of the pattern be counted rather than listed. */
#include "plan/pattern/shape.h"

/* For two edges to be one relationship, these two pairs of vertices must each be one node. */
typedef struct coincidence {
    gv_vertices pairs[2];
} coincidence;

static bool makes_same(const coincidence *same, gv_vertices vertices) {
    if (same->pairs[0] & same->pairs[1]) {
        return gv_vertices_within(vertices, same->pairs[0] | same->pairs[1]);
    }
    return gv_vertices_within(vertices, same->pairs[0]) || gv_vertices_within(vertices, same->pairs[1]);
}

static bool may_be_loop(const gv_catalog *catalog, const gv_edge *edge) {
    GV_EACH (route, edge->legs[0].routes) {
        if (route->from == route->to && catalog->rels.items[route->table]->may_have_loops) {
            return true;
        }
    }
    return edge->repetition != NULL;
}

static bool is_possible(const gv_shape *shape, const coincidence *same) {
    GV_EACH (condition, shape->conditions) {
        if (condition->kind == GV_CONDITION_UNLIKE_NODES && makes_same(same, condition->vertices)) {
            return false;
        }
    }
    GV_EACH (edge, shape->edges) {
        if (makes_same(same, gv_edge_ends(edge)) && !may_be_loop(shape->planner->catalog, edge)) {
            return false;
        }
    }
    return true;
}

static coincidence coincide(const gv_edge *a, const gv_edge *b, bool crossed) {
    return (coincidence){{gv_vertex_bit(a->ends[0]) | gv_vertex_bit(b->ends[crossed]),
                          gv_vertex_bit(a->ends[1]) | gv_vertex_bit(b->ends[!crossed])}};
}

static bool share_type(const gv_edge *a, const gv_edge *b) {
    GV_EACH (type, a->legs[0].types) {
        if (gv_names_contain(&b->legs[0].types, *type)) {
            return true;
        }
    }
    return a->legs[0].types.count == 0 || b->legs[0].types.count == 0;
}

static bool may_coincide(const gv_shape *shape, const gv_edge *a, const gv_edge *b) {
    if (shape->planner->changing || !shape->planner->optimize) {
        return share_type(a, b);
    }
    GV_EACH (first, a->legs[0].routes) {
        GV_EACH (second, b->legs[0].routes) {
            coincidence same = coincide(a, b, first->direction != second->direction);
            if (first->table == second->table &&
                (a->repetition || b->repetition || is_possible(shape, &same))) {
                return true;
            }
        }
    }
    return false;
}

/* Two edges in one table without parallels that share a vertex differ just when their other ends do. */
static bool find_other_ends(const gv_shape *shape, const gv_edge *a, const gv_edge *b, uint32_t *pair) {
    const gv_planner *planner = shape->planner;
    const gv_routes *first = &a->legs[0].routes;
    const gv_routes *second = &b->legs[0].routes;
    if (planner->changing || !planner->optimize || a->repetition || b->repetition || first->count != 1 ||
        second->count != 1 || planner->catalog->rels.items[first->items[0].table]->may_have_parallels) {
        return false;
    }
    bool crossed = first->items[0].direction != second->items[0].direction;
    for (int side = 0; side < 2; side++) {
        pair[0] = a->ends[!side];
        pair[1] = b->ends[!side ^ crossed];
        if (a->ends[side] == b->ends[side ^ crossed] && pair[0] != pair[1]) {
            return true;
        }
    }
    return false;
}

static gv_expression *is_not_in(gv_planner *planner, gv_slot rel, gv_slot list) {
    gv_expression *in =
        gv_make_call(planner, "IN", gv_make_variable(planner, rel), gv_make_variable(planner, list));
    return gv_make_unary(planner, GV_EXPRESSION_NOT, in);
}

static gv_status add_list_test(gv_shape *shape, const gv_edge *edge, const gv_edge *list) {
    gv_planner *planner = shape->planner;
    if (!edge->repetition) {
        return gv_shape_add_condition(
            shape, (gv_condition){GV_CONDITION_TEST, is_not_in(planner, edge->slot, list->slot)});
    }
    gv_slot item;
    GV_TRY(gv_planner_slot(planner, "item", &item));
    gv_expression *test =
        gv_make_binary(planner, GV_EXPRESSION_QUANTIFIER, gv_make_variable(planner, edge->slot),
                       is_not_in(planner, item, list->slot));
    GV_NEED(test);
    test->slot = item;
    test->name = gv_facts(planner, item)->name;
    test->quantifier = GV_QUANTIFIER_ALL;
    return gv_shape_add_condition(shape, (gv_condition){GV_CONDITION_TEST, test});
}

static gv_status add_test(gv_shape *shape, uint32_t first, uint32_t second) {
    gv_planner *planner = shape->planner;
    const gv_edge *a = &shape->edges.items[first];
    const gv_edge *b = &shape->edges.items[second];
    if (a->repetition || b->repetition) {
        return b->repetition ? add_list_test(shape, a, b) : add_list_test(shape, b, a);
    }
    gv_condition condition = {GV_CONDITION_UNLIKE_NODES};
    gv_slot slots[2] = {a->slot, b->slot};
    if (find_other_ends(shape, a, b, condition.pair)) {
        slots[0] = shape->vertices.items[condition.pair[0]].slot;
        slots[1] = shape->vertices.items[condition.pair[1]].slot;
    } else {
        condition = (gv_condition){GV_CONDITION_UNLIKE_RELS, .pair = {first, second}};
    }
    condition.expression = gv_make_comparison(planner, GV_NOT_EQUAL, gv_make_variable(planner, slots[0]),
                                              gv_make_variable(planner, slots[1]));
    return gv_shape_add_condition(shape, condition);
}

gv_status gv_shape_add_uniqueness(gv_shape *shape) {
    for (uint32_t second = 0; second < shape->edges.count; second++) {
        GV_TRY(gv_check_interrupt(shape->planner->context));
        for (uint32_t first = 0; first < second; first++) {
            const gv_edge *a = &shape->edges.items[first];
            const gv_edge *b = &shape->edges.items[second];
            /* A shortest path is chosen by itself, whatever else the clause matches. */
            bool is_free =
                gv_repetition_is_shortest(a->repetition) || gv_repetition_is_shortest(b->repetition);
            if (a->clause == b->clause && !is_free && may_coincide(shape, a, b)) {
                GV_TRY(add_test(shape, first, second));
            }
        }
    }
    return GV_OK;
}
