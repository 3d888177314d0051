/* Builds a pattern's shape, and narrows each vertex to the tables that its labels and its edges allow. */
#include "plan/pattern/shape.h"

/* A table that the statement itself fills is larger than the catalog says. */
#define LEAST_CHANGING_SIZE 1000.0

uint32_t gv_shape_vertex(const gv_shape *shape, gv_slot slot) {
    for (uint32_t i = 0; i < shape->vertices.count; i++) {
        if (shape->vertices.items[i].slot == slot) {
            return i;
        }
    }
    return GV_NO_COLUMN;
}

static gv_status add_vertex(gv_shape *shape, const gv_node_pattern *node, uint32_t *index) {
    gv_planner *planner = shape->planner;
    *index = gv_shape_vertex(shape, node->slot);
    if (*index == GV_NO_COLUMN) {
        if (shape->vertices.count == GV_VERTEX_LIMIT) {
            return gv_fail_at(planner->context, node->position, GV_LIMIT_ERROR, "PatternTooLarge",
                              "A pattern may match at most %d nodes; split it into several MATCH clauses",
                              GV_VERTEX_LIMIT);
        }
        *index = shape->vertices.count;
        shape->given |= gv_facts(planner, node->slot)->bound ? gv_vertex_bit(*index) : 0;
        gv_vertex vertex = {node->slot, .needed = gv_slot_set_has(&shape->demand->slots, node->slot)};
        GV_TRY(gv_push(planner->arena, &shape->vertices, vertex));
    }
    gv_names *labels = &shape->vertices.items[*index].selector.labels;
    GV_EACH (label, node->labels) {
        GV_TRY(gv_plan_check_name(planner, GV_NAME_LABEL, *label));
        GV_TRY(gv_names_contain(labels, *label) ? GV_OK : gv_push(planner->arena, labels, *label));
    }
    return GV_OK;
}

static gv_status add_edge(gv_shape *shape, const gv_rel_pattern *rel, uint32_t left, uint32_t right,
                          uint32_t clause) {
    gv_planner *planner = shape->planner;
    GV_EACH (type, rel->types) {
        GV_TRY(gv_plan_check_name(planner, GV_NAME_TYPE, *type));
    }
    gv_edge edge = {rel->slot, {left, right}, .repetition = rel->repetition, .clause = clause};
    edge.legs[0] = (gv_leg){shape->vertices.items[left].slot, rel->types, rel->arrow};
    edge.needed = gv_slot_set_has(&shape->demand->slots, rel->slot);
    if (rel->repetition) {
        edge.needed |= gv_slot_set_has(&shape->demand->slots, rel->repetition->cost);
        GV_TRY(gv_repetition_is_one_way(planner, rel->repetition, &edge.one_way));
    }
    edge.used = edge.needed;
    edge.has_reads = edge.needed;
    return gv_push(planner->arena, &shape->edges, edge);
}

gv_status gv_shape_add(gv_shape *shape, gv_pattern *pattern, uint32_t clause) {
    GV_EACH (path, *pattern) {
        uint32_t left;
        GV_TRY(add_vertex(shape, &path->nodes.items[0], &left));
        for (uint32_t i = 0; i < path->rels.count; i++) {
            uint32_t right;
            GV_TRY(add_vertex(shape, &path->nodes.items[i + 1], &right));
            GV_TRY(add_edge(shape, &path->rels.items[i], left, right, clause));
            left = right;
        }
    }
    return GV_OK;
}

static uint64_t *table_set(const gv_planner *planner, uint32_t tables) {
    return gv_arena_zeros(planner->arena, uint64_t, gv_divide_up(tables, 64));
}

/* False if the labels that a test asks of the slot rule out all the nodes of a table. */
static bool may_pass(const gv_expression *test, gv_slot slot, const gv_node_table *table) {
    if (test->kind == GV_EXPRESSION_HAS_LABEL) {
        return gv_expression_variable(test->arguments.items[0]) != slot ||
               gv_node_table_label(table, test->name);
    }
    if (test->kind != GV_EXPRESSION_AND && test->kind != GV_EXPRESSION_OR) {
        return true;
    }
    bool decisive = test->kind == GV_EXPRESSION_OR;
    GV_EACH (part, test->arguments) {
        if (may_pass(*part, slot, table) == decisive) {
            return decisive;
        }
    }
    return !decisive;
}

static gv_status select_by_labels(gv_shape *shape, gv_vertex *vertex, const gv_expressions *tests) {
    const gv_expression all = {GV_EXPRESSION_AND, .arguments = *tests};
    gv_planner *planner = shape->planner;
    const gv_slot_facts *facts = gv_facts(planner, vertex->slot);
    const uint64_t *known = facts->type->id == GV_TYPE_NODE ? facts->tables : NULL;
    vertex->tables = table_set(planner, planner->catalog->nodes.count);
    GV_NEED(vertex->tables);
    for (uint32_t id = 0; id < planner->catalog->nodes.count; id++) {
        if (gv_selector_allows(&vertex->selector, planner->catalog->nodes.items[id]) &&
            (!known || gv_bit_test(known, id)) &&
            (!planner->optimize || may_pass(&all, vertex->slot, planner->catalog->nodes.items[id]))) {
            gv_bit_set(vertex->tables, id);
        }
    }
    vertex->selector.tables = planner->changing ? NULL : vertex->tables;
    return GV_OK;
}

/* The nodes along a variable-length edge may be in any table. */
static gv_status resolve_legs(gv_shape *shape, gv_edge *edge) {
    gv_planner *planner = shape->planner;
    if (!edge->repetition) {
        edge->legs[0].near = shape->vertices.items[edge->ends[0]].selector;
        edge->legs[0].far = shape->vertices.items[edge->ends[1]].selector;
    }
    edge->legs[1] = gv_leg_reverse(&edge->legs[0], shape->vertices.items[edge->ends[1]].slot);
    GV_TRY(gv_leg_resolve(planner->arena, planner->catalog, &edge->legs[0], &edge->legs[0].routes));
    return gv_leg_resolve(planner->arena, planner->catalog, &edge->legs[1], &edge->legs[1].routes);
}

/* Removes the tables from which the leg has no route, and says whether there were any. */
static bool narrow(const gv_catalog *catalog, gv_vertex *vertex, const gv_leg *leg) {
    bool narrowed = false;
    uint32_t next = 0;
    for (uint32_t id = 0; id < catalog->nodes.count; id++) {
        while (next < leg->routes.count && leg->routes.items[next].from < id) {
            next++;
        }
        if (gv_bit_test(vertex->tables, id) &&
            (next == leg->routes.count || leg->routes.items[next].from != id)) {
            gv_bit_clear(vertex->tables, id);
            narrowed = true;
        }
    }
    return narrowed;
}

/* 1, unless a test has asked for false sizes. */
static double distortion(const gv_planner *planner, gv_slot slot) {
    return planner->distortion == 0 ? 1 : (double)(1 << gv_hash_combine(planner->distortion, slot) % 20);
}

static void record_vertex(gv_shape *shape, gv_vertex *vertex) {
    const gv_planner *planner = shape->planner;
    for (uint32_t id = 0; id < planner->catalog->nodes.count; id++) {
        vertex->size += gv_bit_test(vertex->tables, id) ? planner->catalog->nodes.items[id]->count : 0;
    }
    vertex->size =
        GV_MAX(vertex->size, planner->changing ? LEAST_CHANGING_SIZE : 1) * distortion(planner, vertex->slot);
    gv_slot_facts *facts = gv_facts(planner, vertex->slot);
    if (!facts->bound) {
        facts->type = gv_type_plain(GV_TYPE_NODE);
        facts->tables = vertex->tables;
    }
}

static gv_status record_edge(gv_shape *shape, gv_edge *edge) {
    const gv_planner *planner = shape->planner;
    uint64_t *tables = table_set(planner, planner->catalog->rels.count);
    GV_NEED(tables);
    GV_EACH (route, edge->legs[0].routes) {
        gv_bit_set(tables, route->table);
        edge->count += (double)planner->catalog->rels.items[route->table]->count;
    }
    edge->count = GV_MAX(edge->count, planner->changing ? LEAST_CHANGING_SIZE : 1) *
                  distortion(planner, edge->slot) * distortion(planner, GV_NO_SLOT);
    gv_slot_facts *facts = gv_facts(planner, edge->repetition ? edge->repetition->rel : edge->slot);
    facts->type = gv_type_plain(GV_TYPE_RELATIONSHIP);
    facts->tables = tables;
    return GV_OK;
}

gv_status gv_shape_resolve(gv_shape *shape, const gv_expressions *tests) {
    const gv_planner *planner = shape->planner;
    GV_EACH (vertex, shape->vertices) {
        GV_TRY(select_by_labels(shape, vertex, tests));
    }
    for (bool narrowed = true; narrowed;) {
        narrowed = false;
        GV_EACH (edge, shape->edges) {
            GV_TRY(resolve_legs(shape, edge));
            bool must_be_followed = !edge->repetition || edge->repetition->least > 0;
            for (int side = 0; side < 2 && must_be_followed && !planner->changing; side++) {
                narrowed |=
                    narrow(planner->catalog, &shape->vertices.items[edge->ends[side]], &edge->legs[side]);
            }
        }
    }
    GV_EACH (vertex, shape->vertices) {
        record_vertex(shape, vertex);
    }
    GV_EACH (edge, shape->edges) {
        GV_TRY(record_edge(shape, edge));
    }
    return GV_OK;
}
