/* Finds the condition by which a vertex's nodes can be looked up rather than scanned for. */
#include "plan/pattern/shape.h"

/* Whether the tables that the statement goes on to make will index the property. */
static bool will_be_indexed(const gv_planner *planner, const gv_vertex *vertex, const char *name) {
    for (uint32_t i = 0; i < planner->index_rule_count && planner->changing; i++) {
        const gv_index_rule *rule = &planner->index_rules[i];
        if (gv_names_contain(&vertex->selector.labels, rule->label) &&
            strcmp(rule->properties[0], name) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether some of the vertex's tables have the property, and all of those index it. */
static bool is_indexed(const gv_planner *planner, const gv_vertex *vertex, const char *name) {
    gv_column_walk walk = {planner, vertex->slot, name};
    bool found = will_be_indexed(planner, vertex, name);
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
          (gv_expression_property_of(key) == vertex->slot && is_indexed(planner, vertex, key->name))) ||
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

gv_status gv_find_seek(const gv_shape *shape, const gv_position *position, uint32_t vertex, gv_seek *seek) {
    const gv_vertex *sought = &shape->vertices.items[vertex];
    *seek = (gv_seek){0};
    GV_EACH (condition, shape->conditions) {
        const gv_expression *test = condition->expression;
        if (!shape->planner->optimize || condition->kind != GV_CONDITION_TEST ||
            !gv_condition_is_due(condition, position, gv_vertex_bit(vertex))) {
            continue;
        }
        if (test->kind == GV_EXPRESSION_COMPARE && test->comparison == GV_EQUAL) {
            GV_TRY(try_seek(shape, sought, condition, 0, seek));
            GV_TRY(try_seek(shape, sought, condition, 1, seek));
        } else if (gv_expression_calls(test, "IN")) {
            GV_TRY(try_seek(shape, sought, condition, 0, seek));
        }
    }
    return GV_OK;
}
