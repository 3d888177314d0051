/* Finds the condition by which a vertex's nodes can be looked up rather than scanned for. */
#include "plan/pattern/shape.h"

/* A look-up of a relationship costs as much as scanning this many. */
#define REL_SEEK_WORK 20.0
/* Reading so many beside it is never worth avoiding. */
#define FEW_SIBLINGS 256.0

/* Whether the tables that the statement goes on to make will index the property. */
static bool will_be_indexed(const gv_planner *planner, const gv_vertex *vertex, const char *name) {
    for (uint32_t i = 0; i < planner->index_rule_count && planner->changing; i++) {
        const gv_index_rule *rule = &planner->index_rules[i];
        if (!rule->on_relationships && gv_names_contain(&vertex->selector.labels, rule->label) &&
            strcmp(rule->properties[0], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether all of the slot's tables that have the property index it, and some do or it is `found` already. */
static bool is_indexed(const gv_planner *planner, gv_slot slot, const char *name, bool found) {
    gv_column_walk walk = {planner, slot, name};
    while (gv_column_walk_next(&walk)) {
        if (walk.column && !walk.column->indexed) {
            return false;
        }
        found |= walk.column != NULL;
    }
    return found;
}

static bool is_identity(const gv_expression *expression, gv_slot slot) {
    bool is_id =
        expression->kind == GV_EXPRESSION_GRAPH_CALL &&
        (expression->graph_function == GV_GRAPH_ID || expression->graph_function == GV_GRAPH_ELEMENT_ID);
    return gv_expression_variable(is_id ? expression->arguments.items[0] : expression) == slot;
}

static gv_status try_seek(const gv_shape *shape, const gv_vertex *vertex, gv_condition *condition, int side,
                          gv_seek *seek) {
    gv_planner *planner = shape->planner;
    const gv_expression *key = condition->expression->arguments.items[side];
    gv_expression *value = condition->expression->arguments.items[!side];
    bool by_identity = is_identity(key, vertex->slot);
    if (!(by_identity ||
          (gv_expression_property_of(key) == vertex->slot &&
           is_indexed(planner, vertex->slot, key->name, will_be_indexed(planner, vertex, key->name)))) ||
        gv_expression_is_volatile(value)) {
        return GV_OK;
    }
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, value, &uses));
    GV_EACH (used, condition->uses) {
        if (gv_slots_contain(&uses, *used) &&
            (*used == vertex->slot || gv_shape_vertex(shape, *used) == GV_NO_COLUMN)) {
            return GV_OK;
        }
    }
    bool many = condition->expression->kind == GV_EXPRESSION_CALL;
    /* A list's length is only a guess, so for many rows it is safer to follow edges and test the nodes found.
     */
    if (many && key->kind == GV_EXPRESSION_VARIABLE && value->kind != GV_EXPRESSION_LIST &&
        shape->given != 0 && shape->input_rows != 1) {
        return GV_OK;
    }
    double keys = many ? gv_estimate_length(planner, value) : 1;
    double found = by_identity || planner->changing ? keys : GV_MAX(vertex->size * condition->selectivity, 1);
    if (!seek->condition || found < seek->found) {
        *seek = (gv_seek){condition, by_identity ? NULL : key->name, value, many, found};
        seek->is_unique = !many && (by_identity || gv_key_table_of(planner, key) != GV_NO_TABLE);
    }
    return GV_OK;
}

/* How many others share an end with a relationship, on average. A look-up reads those too. */
static double count_siblings(const gv_catalog *catalog, const gv_edge *edge, int side) {
    double squares = 0;
    GV_EACH (route, edge->legs[side].routes) {
        const gv_degrees *degrees = catalog->rels.items[route->table]->degrees;
        squares += GV_MAX(degrees[GV_FORWARD].sum_of_squares, degrees[route->direction].sum_of_squares);
    }
    return squares / GV_MAX(edge->count, 1);
}

/* The vertex may be at an end of a relationship that is looked up by a value from outside the pattern. */
static gv_status try_rel_seek(const gv_shape *shape, uint32_t vertex, gv_condition *condition, int side,
                              gv_seek *seek) {
    gv_planner *planner = shape->planner;
    const gv_expression *key = condition->expression->arguments.items[side];
    gv_expression *value = condition->expression->arguments.items[!side];
    const gv_edge *sought = NULL;
    GV_EACH (edge, shape->edges) {
        bool fits = edge->slot != GV_NO_SLOT && edge->slot == gv_expression_property_of(key) &&
                    !edge->repetition && (gv_edge_ends(edge) & gv_vertex_bit(vertex));
        sought = fits ? edge : sought;
    }
    if (!sought || !is_indexed(planner, sought->slot, key->name, false) || gv_expression_is_volatile(value)) {
        return GV_OK;
    }
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, value, &uses));
    GV_EACH (used, condition->uses) {
        if (gv_slots_contain(&uses, *used)) {
            return GV_OK;
        }
    }
    bool many = condition->expression->kind == GV_EXPRESSION_CALL;
    double keys = many ? gv_estimate_length(planner, value) : 1;
    double found = planner->changing ? keys : GV_MAX(sought->count * condition->selectivity, 1);
    int end = sought->ends[0] != vertex;
    double siblings = count_siblings(planner->catalog, sought, end);
    bool pays = (found <= keys && siblings <= FEW_SIBLINGS) ||
                shape->input_rows * found * (REL_SEEK_WORK + siblings) < sought->count;
    if (pays && (!seek->condition || found < seek->found)) {
        *seek = (gv_seek){condition, key->name, value, many, found, .by_rel = &sought->legs[end]};
    }
    return GV_OK;
}

/* On how many of its sides a test may have a key. */
static int count_key_sides(const gv_condition *condition) {
    const gv_expression *test = condition->expression;
    if (condition->kind != GV_CONDITION_TEST) {
        return 0;
    }
    return test->kind == GV_EXPRESSION_COMPARE && test->comparison == GV_EQUAL
               ? 2
               : gv_expression_calls(test, "IN");
}

gv_status gv_find_seek(const gv_shape *shape, const gv_position *position, uint32_t vertex, gv_seek *seek) {
    *seek = (gv_seek){0};
    if (!shape->planner->optimize) {
        return GV_OK;
    }
    GV_EACH (condition, shape->conditions) {
        for (int side = 0; side < count_key_sides(condition); side++) {
            if (gv_condition_is_due(condition, position, gv_vertex_bit(vertex))) {
                GV_TRY(try_seek(shape, &shape->vertices.items[vertex], condition, side, seek));
            }
            if (!(position->isolated && condition->uses_outer)) {
                GV_TRY(try_rel_seek(shape, vertex, condition, side, seek));
            }
        }
    }
    return GV_OK;
}
