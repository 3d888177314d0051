/* The static type of an expression: one that holds every value that it can have. ANY is always right, so this
 * file only says more where it is sure. */
#include "plan/planner.h"
#include "value/number.h"

static const gv_type *any(void) {
    return gv_type_plain(GV_TYPE_ANY);
}

const gv_type *gv_item_type(const gv_type *list) {
    return list->id == GV_TYPE_LIST ? list->fields[0].type : any();
}

bool gv_type_may_hold_entities(const gv_type *type) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (gv_type_may_hold_entities(type->fields[i].type)) {
            return true;
        }
    }
    return type->id == GV_TYPE_NODE || type->id == GV_TYPE_RELATIONSHIP || type->id == GV_TYPE_PATH ||
           type->id == GV_TYPE_ANY;
}

static const gv_type *unite(gv_arena *arena, const gv_type *a, const gv_type *b) {
    return a && b ? gv_type_unite(arena, a, b) : NULL;
}

static const gv_type *list_of(gv_arena *arena, const gv_type *item) {
    return item ? gv_type_list_of(arena, item) : NULL;
}

static bool is_entity(const gv_type *type) {
    return type->id == GV_TYPE_NODE || type->id == GV_TYPE_RELATIONSHIP;
}

static const gv_type *property_type(gv_planner *planner, const gv_expression *property,
                                    const gv_type *subject) {
    for (uint32_t i = 0; subject->id == GV_TYPE_STRUCT && i < subject->field_count; i++) {
        if (strcmp(subject->fields[i].name, property->name) == 0) {
            return subject->fields[i].type;
        }
    }
    /* Every component is an integer, but for the two that spell a zone. */
    bool is_temporal = subject->id == GV_TYPE_DATE || subject->id == GV_TYPE_TIMESTAMP ||
                       subject->id == GV_TYPE_LOCAL_DATETIME;
    if (is_temporal && strcasecmp(property->name, "timezone") != 0 &&
        strcasecmp(property->name, "offset") != 0) {
        return gv_type_plain(GV_TYPE_INT64);
    }
    gv_column_walk walk = {planner, gv_expression_property_of(property), property->name};
    if (!is_entity(subject) || walk.slot == GV_NO_SLOT || planner->changing) {
        return any();
    }
    const gv_type *type = gv_type_plain(GV_TYPE_NULL);
    while (gv_column_walk_next(&walk)) {
        type = walk.column ? unite(planner->arena, type, walk.column->type) : type;
    }
    return type ? gv_type_copy(planner->arena, type) : NULL;
}

uint32_t gv_key_table_of(const gv_planner *planner, const gv_expression *expression) {
    gv_column_walk walk = {planner, gv_expression_property_of(expression), expression->name};
    if (walk.slot == GV_NO_SLOT || planner->changing ||
        gv_facts(planner, walk.slot)->type->id != GV_TYPE_NODE || !gv_column_walk_next(&walk)) {
        return GV_NO_TABLE;
    }
    const gv_node_table *table = planner->catalog->nodes.items[walk.next - 1];
    bool is_key =
        table->key_column != GV_NO_COLUMN && walk.column == &table->columns.items[table->key_column];
    return is_key && !gv_column_walk_next(&walk) ? table->id : GV_NO_TABLE;
}

static const gv_type *graph_call_type(gv_arena *arena, gv_graph_function function, const gv_type *argument) {
    switch (function) {
    case GV_GRAPH_ID:
        return argument->id == GV_TYPE_NODE ? gv_type_plain(GV_TYPE_INT64) : any();
    case GV_GRAPH_ELEMENT_ID:
    case GV_GRAPH_TYPE:
        return gv_type_plain(GV_TYPE_STRING);
    case GV_GRAPH_LABELS:
    case GV_GRAPH_KEYS:
        return list_of(arena, gv_type_plain(GV_TYPE_STRING));
    case GV_GRAPH_START_NODE:
    case GV_GRAPH_END_NODE:
        return gv_type_plain(GV_TYPE_NODE);
    default:
        return any();
    }
}

static const gv_type *subquery_type(gv_planner *planner, const gv_subquery *subquery) {
    if (subquery->kind == GV_SUBQUERY_COLLECT) {
        return list_of(planner->arena, gv_facts(planner, subquery->query->columns.items[0])->type);
    }
    return gv_type_plain(subquery->kind == GV_SUBQUERY_COUNT ? GV_TYPE_INT64 : GV_TYPE_BOOLEAN);
}

/* Unites every `stride`th type from `first` on, and the last. */
static const gv_type *unite_all(gv_arena *arena, const gv_type *const *types, uint32_t count, uint32_t first,
                                uint32_t stride) {
    const gv_type *type = count > 0 ? types[count - 1] : any();
    for (uint32_t i = first; i < count; i += stride) {
        type = unite(arena, type, types[i]);
    }
    return type;
}

static const gv_type *type_from_arguments(gv_planner *planner, const gv_expression *expression,
                                          const gv_type *const *types) {
    gv_arena *arena = planner->arena;
    uint32_t count = expression->arguments.count;
    switch (expression->kind) {
    case GV_EXPRESSION_LITERAL:
        return gv_type_of_value(arena, &expression->value);
    case GV_EXPRESSION_PARAMETER:
        return gv_type_for_kinds(GV_KINDS(planner->parameters[expression->index].kind));
    case GV_EXPRESSION_VARIABLE:
        return gv_facts(planner, expression->slot)->type;
    case GV_EXPRESSION_PROPERTY:
        return property_type(planner, expression, types[0]);
    case GV_EXPRESSION_CALL:
        return gv_function_result_type(arena, expression->function, types, count);
    case GV_EXPRESSION_GRAPH_CALL:
        return graph_call_type(arena, expression->graph_function, types[0]);
    case GV_EXPRESSION_CAST:
        return expression->type;
    case GV_EXPRESSION_CASE:
        return unite_all(arena, types, count, 1, 2);
    case GV_EXPRESSION_COALESCE:
        return unite_all(arena, types, count, 0, 1);
    case GV_EXPRESSION_LIST:
        return list_of(arena, unite_all(arena, types, count, 0, 1));
    case GV_EXPRESSION_COMPREHENSION:
        return list_of(arena, types[2]);
    case GV_EXPRESSION_PATH:
        return gv_type_plain(GV_TYPE_PATH);
    case GV_EXPRESSION_SUBQUERY:
        return subquery_type(planner, expression->subquery);
    case GV_EXPRESSION_MAP:
    case GV_EXPRESSION_MAP_PROJECTION:
    case GV_EXPRESSION_REDUCE:
    case GV_EXPRESSION_AGGREGATE:
        return any();
    default:
        return gv_type_plain(GV_TYPE_BOOLEAN);
    }
}

const uint64_t *gv_item_tables(const gv_planner *planner, const gv_expression *list) {
    if (gv_expression_calls(list, "[..]") || gv_expression_calls(list, "tail") ||
        (list->kind == GV_EXPRESSION_COMPREHENSION &&
         gv_expression_variable(list->arguments.items[2]) == list->slot)) {
        return gv_item_tables(planner, list->arguments.items[0]);
    }
    if (list->kind == GV_EXPRESSION_SUBQUERY && list->subquery->kind == GV_SUBQUERY_COLLECT) {
        return gv_facts(planner, list->subquery->query->columns.items[0])->tables;
    }
    return list->kind == GV_EXPRESSION_VARIABLE ? gv_facts(planner, list->slot)->item_tables : NULL;
}

const gv_expression *gv_expression_resolve(const gv_planner *planner, const gv_expression *expression) {
    gv_slot slot = gv_expression_variable(expression);
    return slot != GV_NO_SLOT && gv_facts(planner, slot)->constant ? gv_facts(planner, slot)->constant
                                                                   : expression;
}

static bool varies(const gv_expression *expression, const void *planner) {
    gv_slot slot = gv_expression_variable(expression);
    return slot != GV_NO_SLOT ? !gv_facts(planner, slot)->is_fixed
                              : expression->kind == GV_EXPRESSION_SUBQUERY && !expression->is_fixed;
}

bool gv_expression_is_fixed(const gv_planner *planner, const gv_expression *expression) {
    return !gv_expression_any(expression, varies, planner) && !gv_expression_is_volatile(expression);
}

/* What is worked out from a fixed variable is kept, which one row does not repay and a write may outdate. */
static void note_variable(gv_planner *planner, gv_expression *variable, double rows) {
    gv_slot_facts *facts = gv_facts(planner, variable->slot);
    variable->is_fixed = facts->is_fixed && rows != 1 && planner->optimize && !planner->changing;
    variable->is_recalled |= facts->is_remembered && rows != 1;
    facts->is_recalled |= variable->is_recalled;
}

/* A subquery that has the same answer for all rows is run for one. */
static gv_status plan_subquery(gv_planner *planner, gv_expression *expression, double rows) {
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, expression, &uses));
    bool is_fixed = planner->optimize && !planner->changing && !expression->subquery->query->is_volatile;
    GV_EACH (slot, uses) {
        is_fixed &= gv_facts(planner, *slot)->is_fixed || !gv_facts(planner, *slot)->bound;
    }
    expression->is_fixed = is_fixed;
    return gv_plan_subquery(planner, expression->subquery, is_fixed ? 1 : rows);
}

/* Gives the variables of a comprehension, a quantifier or a reduction their types. */
static void bind_items(gv_planner *planner, const gv_expression *expression, const gv_type *list) {
    if (expression->kind == GV_EXPRESSION_REDUCE) {
        gv_facts(planner, expression->accumulator)->bound = true;
    }
    gv_facts(planner, expression->slot)->type = gv_item_type(list);
    gv_facts(planner, expression->slot)->tables = gv_item_tables(planner, expression->arguments.items[0]);
    gv_facts(planner, expression->slot)->bound = true;
}

gv_status gv_plan_expression(gv_planner *planner, gv_expression *expression, double rows,
                             const gv_type **type) {
    const gv_type **types = gv_arena_array(planner->arena, const gv_type *, expression->arguments.count);
    GV_NEED(types);
    for (uint32_t i = 0; i < expression->arguments.count; i++) {
        GV_TRY(gv_plan_expression(planner, expression->arguments.items[i], rows, &types[i]));
        if (i == 0 && gv_expression_iterates(expression)) {
            bind_items(planner, expression, types[0]);
        }
    }
    if (expression->kind == GV_EXPRESSION_VARIABLE) {
        note_variable(planner, expression, rows);
    } else if (expression->kind == GV_EXPRESSION_SUBQUERY) {
        GV_TRY(plan_subquery(planner, expression, rows));
    } else if (expression->kind == GV_EXPRESSION_PROPERTY && is_entity(types[0])) {
        GV_TRY(gv_plan_check_name(planner, GV_NAME_PROPERTY, expression->name));
    } else if (expression->kind == GV_EXPRESSION_COMPARE) {
        GV_TRY(gv_plan_check_comparison(planner, types[0], types[1]));
    } else if (expression->kind == GV_EXPRESSION_HAS_LABEL && is_entity(types[0])) {
        GV_TRY(gv_plan_check_name(planner, types[0]->id == GV_TYPE_NODE ? GV_NAME_LABEL : GV_NAME_TYPE,
                                  expression->name));
    }
    *type = type_from_arguments(planner, expression, types);
    GV_NEED(*type);
    return GV_OK;
}

static const gv_type *sum_type(gv_arena *arena, const gv_type *argument) {
    if (gv_type_is_integer(argument)) {
        return gv_type_plain(GV_TYPE_INT64);
    }
    if (argument->id == GV_TYPE_DECIMAL64 || argument->id == GV_TYPE_DECIMAL128) {
        return gv_type_decimal(arena, GV_DECIMAL_DIGITS, argument->scale);
    }
    return gv_type_layout(argument) == GV_LAYOUT_FLOAT ? gv_type_plain(GV_TYPE_FLOAT64) : any();
}

const gv_type *gv_aggregate_type(gv_arena *arena, gv_aggregate_kind kind, const gv_type *argument) {
    switch (kind) {
    case GV_AGGREGATE_COUNT:
        return gv_type_plain(GV_TYPE_INT64);
    case GV_AGGREGATE_SUM:
        return sum_type(arena, argument);
    case GV_AGGREGATE_AVG:
        return gv_type_kinds(argument) & GV_KINDS(GV_DURATION) ? any() : gv_type_plain(GV_TYPE_FLOAT64);
    case GV_AGGREGATE_MIN:
    case GV_AGGREGATE_MAX:
    case GV_AGGREGATE_PERCENTILE_DISC:
        return argument;
    case GV_AGGREGATE_COLLECT:
        return list_of(arena, argument);
    default:
        return gv_type_plain(GV_TYPE_FLOAT64);
    }
}
