/* Gathers a shape's conditions, and finds which vertices each waits for. */
#include "plan/pattern/shape.h"

/* Says whether the slot is the pattern's, and if so adds the vertices that bind it. */
static bool add_dependency(gv_shape *shape, gv_slot slot, bool reads, gv_vertices *vertices) {
    uint32_t vertex = gv_shape_vertex(shape, slot);
    if (vertex != GV_NO_COLUMN) {
        *vertices |= gv_vertex_bit(vertex);
        return true;
    }
    GV_EACH (edge, shape->edges) {
        if (edge->slot == slot || (edge->repetition && edge->repetition->cost == slot)) {
            *vertices |= gv_edge_ends(edge);
            edge->used = true;
            edge->has_reads |= reads;
            return true;
        }
    }
    GV_EACH (path, shape->conditions) {
        if (path->kind == GV_CONDITION_PATH && path->slot == slot) {
            *vertices |= path->vertices;
            return true;
        }
    }
    return false;
}

gv_status gv_shape_add_condition(gv_shape *shape, gv_condition condition) {
    gv_planner *planner = shape->planner;
    GV_NEED(condition.expression);
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, condition.expression, &uses));
    GV_EACH (slot, uses) {
        if (add_dependency(shape, *slot, condition.kind == GV_CONDITION_TEST, &condition.vertices)) {
            GV_TRY(gv_push(planner->arena, &condition.uses, *slot));
        } else {
            condition.uses_outer |= gv_facts(planner, *slot)->bound;
        }
    }
    if (gv_expression_is_volatile(condition.expression)) {
        condition.vertices = gv_shape_all(shape);
        condition.uses_outer = true;
    }
    condition.selectivity =
        condition.kind == GV_CONDITION_TEST ? gv_estimate_selectivity(planner, condition.expression) : 1;
    condition.work = gv_estimate_work(condition.expression);
    return gv_push(planner->arena, &shape->conditions, condition);
}

static bool is_on_all_rows(const gv_catalog *catalog, const uint64_t *tables, const char *name) {
    for (uint32_t id = 0; id < catalog->nodes.count; id++) {
        const gv_label *label =
            gv_bit_test(tables, id) ? gv_node_table_label(catalog->nodes.items[id], name) : NULL;
        if (gv_bit_test(tables, id) && (!label || !label->on_all_rows)) {
            return false;
        }
    }
    return true;
}

/* A label needs a test unless being in one of the variable's tables implies it. */
static gv_status add_labels(gv_shape *shape, const gv_vertex *vertex) {
    gv_planner *planner = shape->planner;
    GV_EACH (label, vertex->selector.labels) {
        const uint64_t *tables = gv_facts(planner, vertex->slot)->tables;
        if (planner->changing || !tables || !is_on_all_rows(planner->catalog, tables, *label)) {
            gv_expression *test =
                gv_make_unary(planner, GV_EXPRESSION_HAS_LABEL, gv_make_variable(planner, vertex->slot));
            GV_NEED(test);
            test->name = *label;
            GV_TRY(gv_shape_add_condition(shape, (gv_condition){GV_CONDITION_TEST, test}));
        }
    }
    return GV_OK;
}

static bool find_pair(const gv_shape *shape, gv_slot first, gv_slot second, uint32_t *pair) {
    pair[0] = gv_shape_vertex(shape, first);
    pair[1] = gv_shape_vertex(shape, second);
    return pair[0] != GV_NO_COLUMN && pair[1] != GV_NO_COLUMN && pair[0] != pair[1];
}

/* The pattern of EXISTS {(a)-[:T]-(b)} where a and b are bound, with nothing else in it. */
static const gv_path_pattern *adjacency_test(const gv_expression *test) {
    if (test->kind != GV_EXPRESSION_SUBQUERY || test->subquery->kind != GV_SUBQUERY_EXISTS) {
        return NULL;
    }
    const gv_query *query = test->subquery->query;
    const gv_clauses *clauses = &query->branches.items[0].clauses;
    const gv_clause *match = query->branches.count == 1 && clauses->count == 1 ? clauses->items[0] : NULL;
    if (!match || match->kind != GV_CLAUSE_MATCH || match->optional || match->where ||
        match->pattern.count != 1) {
        return NULL;
    }
    const gv_path_pattern *path = &match->pattern.items[0];
    bool is_plain = path->rels.count == 1 && path->rels.items[0].is_new && !path->rels.items[0].repetition &&
                    path->nodes.items[0].labels.count == 0 && path->nodes.items[1].labels.count == 0;
    return is_plain ? path : NULL;
}

static gv_status classify(gv_shape *shape, gv_condition *condition) {
    const gv_expression *test = condition->expression;
    bool negated = test->kind == GV_EXPRESSION_NOT;
    test = negated ? test->arguments.items[0] : test;
    if (test->kind == GV_EXPRESSION_COMPARE && test->comparison == (negated ? GV_EQUAL : GV_NOT_EQUAL) &&
        find_pair(shape, gv_expression_variable(test->arguments.items[0]),
                  gv_expression_variable(test->arguments.items[1]), condition->pair)) {
        condition->kind = GV_CONDITION_UNLIKE_NODES;
    }
    const gv_path_pattern *path = negated ? adjacency_test(test) : NULL;
    if (path && find_pair(shape, path->nodes.items[0].slot, path->nodes.items[1].slot, condition->pair)) {
        const gv_rel_pattern *rel = &path->rels.items[0];
        const gv_vertex *near = &shape->vertices.items[condition->pair[0]];
        const gv_vertex *far = &shape->vertices.items[condition->pair[1]];
        condition->kind = GV_CONDITION_NOT_ADJACENT;
        condition->leg = (gv_leg){near->slot, rel->types, rel->arrow, near->selector, far->selector, true};
        GV_EACH (type, rel->types) {
            GV_TRY(gv_plan_check_name(shape->planner, GV_NAME_TYPE, *type));
        }
    }
    return GV_OK;
}

/* `a.id <> b.id` is `a <> b` where the property is the key of their one table. */
static gv_expression *compare_nodes_for_keys(gv_planner *planner, gv_expression *test) {
    if (test->kind != GV_EXPRESSION_COMPARE || test->comparison != GV_NOT_EQUAL) {
        return test;
    }
    gv_expression *const *sides = test->arguments.items;
    uint32_t table = gv_key_table_of(planner, sides[0]);
    if (table == GV_NO_TABLE || table != gv_key_table_of(planner, sides[1])) {
        return test;
    }
    return gv_make_comparison(planner, GV_NOT_EQUAL, sides[0]->arguments.items[0],
                              sides[1]->arguments.items[0]);
}

static gv_status add_paths(gv_shape *shape, const gv_pattern *pattern, const gv_slot_set *tested) {
    GV_EACH (path, *pattern) {
        bool needed = gv_slot_set_has(&shape->demand->slots, path->slot);
        if (path->slot == GV_NO_SLOT || !(needed || gv_slot_set_has(tested, path->slot))) {
            continue;
        }
        GV_TRY(
            gv_shape_add_condition(shape, (gv_condition){GV_CONDITION_PATH, path->path, .slot = path->slot}));
        const gv_condition *added = &shape->conditions.items[shape->conditions.count - 1];
        for (uint32_t i = 0; i < shape->vertices.count && needed; i++) {
            shape->vertices.items[i].needed |= (added->vertices & gv_vertex_bit(i)) != 0;
        }
    }
    return GV_OK;
}

gv_status gv_shape_add_conditions(gv_shape *shape, gv_clause *const *clauses, uint32_t count,
                                  const gv_expressions *tests) {
    gv_planner *planner = shape->planner;
    GV_EACH (vertex, shape->vertices) {
        GV_TRY(add_labels(shape, vertex));
    }
    gv_slot_set tested;
    GV_TRY(gv_planner_set(planner, &tested));
    GV_EACH (test, *tests) {
        gv_expression_uses(*test, &tested);
    }
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(add_paths(shape, &clauses[i]->pattern, &tested));
    }
    GV_EACH (test, *tests) {
        gv_condition condition = {GV_CONDITION_TEST, *test};
        if (planner->optimize) {
            condition.expression = compare_nodes_for_keys(planner, *test);
            GV_NEED(condition.expression);
            GV_TRY(classify(shape, &condition));
        }
        GV_TRY(gv_shape_add_condition(shape, condition));
    }
    return gv_shape_add_uniqueness(shape);
}
