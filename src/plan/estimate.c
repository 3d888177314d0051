/* Guesses about expressions: how many rows pass, how many values there are, and what they cost. A wrong guess
 * gives a slower plan, never a wrong answer. */
#include <math.h>

#include "plan/planner.h"

#define DEFAULT_SELECTIVITY 0.5
#define RANGE_SELECTIVITY 0.3
#define MATCH_SELECTIVITY 0.1
#define DEFAULT_DISTINCT 50.0
#define DEFAULT_LENGTH 10.0
#define PROPERTY_WORK 3.0
#define SUBQUERY_WORK 30.0
/* A sample that is nearer than this to another guess does not show it to be wrong. */
#define SAMPLE_ERROR 0.15

enum {
    SAMPLED_GROUPS = 16,
    SAMPLED_RUN = 16,
    LEAST_SAMPLED_NODES = 1 << 16,
};

double gv_node_total(const gv_catalog *catalog) {
    double size = 100; /* Below about this, any plan is as good as another. */
    GV_EACH (table, catalog->nodes) {
        size += *table ? (*table)->count : 0;
    }
    return size;
}

double gv_graph_size(const gv_catalog *catalog) {
    double size = gv_node_total(catalog);
    GV_EACH (table, catalog->rels) {
        size += *table ? (double)(*table)->count : 0;
    }
    return size;
}

bool gv_column_walk_next(gv_column_walk *walk) {
    const gv_catalog *catalog = walk->planner->catalog;
    const gv_slot_facts *facts = gv_facts(walk->planner, walk->slot);
    bool is_node = facts->type->id == GV_TYPE_NODE;
    uint32_t count = is_node                                   ? catalog->nodes.count
                     : facts->type->id == GV_TYPE_RELATIONSHIP ? catalog->rels.count
                                                               : 0;
    while (walk->next < count) {
        uint32_t id = walk->next++;
        const gv_node_table *nodes = is_node ? catalog->nodes.items[id] : NULL;
        const gv_rel_table *rels = is_node ? NULL : catalog->rels.items[id];
        if ((nodes || rels) && (!facts->tables || gv_bit_test(facts->tables, id))) {
            const gv_columns *columns = nodes ? &nodes->columns : &rels->columns;
            uint32_t column = walk->name ? gv_columns_find(columns, walk->name) : GV_NO_COLUMN;
            walk->column = column == GV_NO_COLUMN ? NULL : &columns->items[column];
            walk->nodes = nodes;
            walk->rows = nodes ? nodes->count : (double)rels->count;
            return true;
        }
    }
    return false;
}

double gv_estimate_domain(const gv_planner *planner, gv_slot slot) {
    gv_column_walk walk = {planner, slot};
    double rows = 0;
    while (gv_column_walk_next(&walk)) {
        rows += walk.rows;
    }
    return GV_MAX(rows, 1);
}

double gv_estimate_distinct(const gv_planner *planner, const gv_expression *expression, double rows) {
    gv_slot slot = gv_expression_variable(expression);
    if (slot != GV_NO_SLOT && gv_facts(planner, slot)->tables) {
        return GV_MIN(rows, gv_estimate_domain(planner, slot));
    }
    gv_column_walk walk = {planner, gv_expression_property_of(expression), expression->name};
    double distinct = 0;
    while (walk.slot != GV_NO_SLOT && gv_column_walk_next(&walk)) {
        const gv_column *column = walk.column;
        if (column) {
            distinct += column->unique         ? walk.rows
                        : column->distinct > 0 ? (double)column->distinct
                                               : fmax(sqrt(walk.rows), DEFAULT_DISTINCT);
        }
    }
    return GV_MAX(GV_MIN(rows, distinct > 0 ? distinct : rows), 1);
}

/* The value of a literal, a parameter, or a cheap call on those; null if it is not known. */
static gv_value known_value(gv_planner *planner, const gv_expression *expression) {
    expression = gv_expression_resolve(planner, expression);
    if (expression->kind == GV_EXPRESSION_LITERAL) {
        return expression->value;
    }
    if (expression->kind == GV_EXPRESSION_PARAMETER) {
        return planner->parameters[expression->index];
    }
    uint32_t count = expression->arguments.count;
    if (expression->kind != GV_EXPRESSION_CALL ||
        !(count == 1 || gv_expression_calls(expression, "+") || gv_expression_calls(expression, "-"))) {
        return gv_null();
    }
    gv_value arguments[2];
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = known_value(planner, expression->arguments.items[i]);
        if (arguments[i].kind == GV_NULL || (count > 1 && arguments[i].kind == GV_LIST)) {
            return gv_null();
        }
    }
    void *cache = NULL;
    gv_call call = {planner->context, planner->arena, expression->function, count, 0, &cache, planner->arena};
    gv_value result;
    return gv_function_call(&call, arguments, &result) == GV_OK ? result : gv_null();
}

/* Places a value on a line, if its kind has one. */
static bool position_of(const gv_value *value, double *position) {
    switch (value->kind) {
    case GV_INTEGER:
        *position = (double)value->integer;
        return true;
    case GV_FLOAT:
        *position = value->real;
        return value->real - value->real == 0;
    case GV_DECIMAL:
        *position = (double)gv_decimal_digits(value) / __builtin_powi(10, value->scale);
        return true;
    case GV_DATE:
        *position = (double)value->days;
        return true;
    case GV_LOCAL_DATETIME:
    case GV_DATETIME:
        *position = (double)value->datetime.seconds;
        return true;
    default:
        return false;
    }
}

double gv_estimate_number(gv_planner *planner, const gv_expression *expression, double otherwise) {
    gv_value value = expression ? known_value(planner, expression) : gv_null();
    return value.kind == GV_INTEGER ? (double)value.integer : otherwise;
}

double gv_estimate_length(gv_planner *planner, const gv_expression *list) {
    const gv_expressions *arguments = &list->arguments;
    if (list->kind == GV_EXPRESSION_LIST) {
        return arguments->count;
    }
    if (list->kind == GV_EXPRESSION_VARIABLE && gv_facts(planner, list->slot)->length > 0) {
        return gv_facts(planner, list->slot)->length;
    }
    if (list->kind == GV_EXPRESSION_COMPREHENSION) {
        return gv_estimate_length(planner, arguments->items[0]);
    }
    if (list->kind == GV_EXPRESSION_SUBQUERY && list->subquery->plan) {
        return GV_MAX(list->subquery->plan->rows / list->subquery->plan->input_rows, 1);
    }
    if (gv_expression_calls(list, "range") && arguments->count == 2) {
        double first = gv_estimate_number(planner, arguments->items[0], 0);
        return GV_MAX(gv_estimate_number(planner, arguments->items[1], first + DEFAULT_LENGTH) - first + 1,
                      1);
    }
    /* The plan is kept for other parameters, which may be longer. */
    double least = list->kind == GV_EXPRESSION_PARAMETER ? DEFAULT_LENGTH : 1;
    gv_value value = known_value(planner, list);
    return value.kind == GV_LIST ? GV_MAX(value.list.count, least) : DEFAULT_LENGTH;
}

/* The share of a sample of the column that is below `limit`. False if a sample is not worth taking. */
static bool sample_below(gv_planner *planner, const gv_column_walk *walk, double limit, double *share) {
    const gv_node_table *table = walk->nodes;
    if (!table || table->origin.location || table->count < LEAST_SAMPLED_NODES || !planner->optimize) {
        return false;
    }
    uint32_t column = (uint32_t)(walk->column - table->columns.items);
    double seen = 0;
    double below = 0;
    for (uint32_t i = 0; i < SAMPLED_GROUPS; i++) {
        uint32_t first = table->row_limit / SAMPLED_GROUPS / SAMPLED_RUN * SAMPLED_RUN * i;
        gv_node nodes[SAMPLED_RUN + GV_PADDING];
        uint32_t count;
        gv_vector values;
        if (gv_graph_scan_nodes(planner->graph, planner->context, table->id, first, SAMPLED_RUN, nodes,
                                &count) != GV_OK ||
            (count > 0 && gv_graph_read_nodes(planner->graph, planner->context, planner->arena, table->id,
                                              column, nodes, count, &values) != GV_OK)) {
            return false;
        }
        for (uint32_t row = 0; row < count; row++) {
            gv_value value = gv_vector_get(&values, row);
            double position;
            bool is_placed = position_of(&value, &position);
            seen += is_placed;
            below += is_placed && position < limit;
        }
    }
    *share = (below + 1) / (seen + 2);
    return seen > SAMPLED_RUN;
}

/* The share of a property's values that are below `limit`, taking them to be spread evenly unless a sample
 * shows that they are not. */
static bool share_below(gv_planner *planner, const gv_expression *property, const gv_expression *limit,
                        double *share) {
    gv_column_walk walk = {planner, gv_expression_property_of(property), property->name};
    gv_value value = known_value(planner, limit);
    double position;
    if (walk.slot == GV_NO_SLOT || !position_of(&value, &position)) {
        return false;
    }
    while (gv_column_walk_next(&walk)) {
        double least;
        double greatest;
        if (walk.column && position_of(&walk.column->least, &least) &&
            position_of(&walk.column->greatest, &greatest) && least < greatest) {
            *share = GV_MIN(GV_MAX((position - least) / (greatest - least), 0.01), 0.99);
            double sampled;
            if (sample_below(planner, &walk, position, &sampled) && fabs(sampled - *share) > SAMPLE_ERROR) {
                *share = sampled;
            }
            return true;
        }
    }
    return false;
}

/* How many values the expression has, if the catalog says; otherwise 0. */
static double known_distinct(const gv_planner *planner, const gv_expression *expression) {
    double unknown = 1e18;
    double distinct = gv_estimate_distinct(planner, expression, unknown);
    return distinct < unknown ? distinct : 0;
}

static double equality_selectivity(const gv_planner *planner, const gv_expression *left,
                                   const gv_expression *right) {
    double distinct = GV_MAX(known_distinct(planner, left), known_distinct(planner, right));
    return distinct > 0 ? 1 / distinct : MATCH_SELECTIVITY;
}

static double comparison_selectivity(gv_planner *planner, const gv_expression *compare) {
    const gv_expression *left = compare->arguments.items[0];
    const gv_expression *right = compare->arguments.items[1];
    if (compare->comparison == GV_EQUAL || compare->comparison == GV_NOT_EQUAL) {
        double equal = equality_selectivity(planner, left, right);
        return compare->comparison == GV_EQUAL ? equal : GV_MAX(1 - equal, DEFAULT_SELECTIVITY);
    }
    bool less = compare->comparison == GV_LESS || compare->comparison == GV_LESS_EQUAL;
    double share;
    if (share_below(planner, left, right, &share)) {
        return less ? share : 1 - share;
    }
    if (share_below(planner, right, left, &share)) {
        return less ? 1 - share : share;
    }
    return RANGE_SELECTIVITY;
}

double gv_estimate_selectivity(gv_planner *planner, const gv_expression *condition) {
    gv_expression *const *arguments = condition->arguments.items;
    double product = 1;
    switch (condition->kind) {
    case GV_EXPRESSION_AND:
        GV_EACH (part, condition->arguments) {
            product *= gv_estimate_selectivity(planner, *part);
        }
        return product;
    case GV_EXPRESSION_OR:
        GV_EACH (part, condition->arguments) {
            product *= 1 - gv_estimate_selectivity(planner, *part);
        }
        return 1 - product;
    case GV_EXPRESSION_NOT:
        return GV_MAX(1 - gv_estimate_selectivity(planner, arguments[0]), MATCH_SELECTIVITY);
    case GV_EXPRESSION_IS_NULL:
        return MATCH_SELECTIVITY;
    case GV_EXPRESSION_COMPARE:
        return comparison_selectivity(planner, condition);
    case GV_EXPRESSION_CALL:
        if (gv_expression_calls(condition, "IN")) {
            double share = gv_estimate_length(planner, arguments[1]) *
                           equality_selectivity(planner, arguments[0], arguments[0]);
            return GV_MIN(share, 0.9);
        }
        return MATCH_SELECTIVITY;
    default:
        return DEFAULT_SELECTIVITY;
    }
}

double gv_estimate_work(const gv_expression *expression) {
    if (expression->is_fixed || gv_expression_is_constant(expression) ||
        expression->kind == GV_EXPRESSION_VARIABLE) {
        return 0;
    }
    double work = expression->kind == GV_EXPRESSION_PROPERTY   ? PROPERTY_WORK
                  : expression->kind == GV_EXPRESSION_SUBQUERY ? SUBQUERY_WORK
                  : expression->kind == GV_EXPRESSION_CALL     ? 3
                                                               : 0.5;
    const gv_plan *plan = expression->kind == GV_EXPRESSION_SUBQUERY ? expression->subquery->plan : NULL;
    work += plan ? gv_plan_cost(plan) / plan->input_rows : 0;
    GV_EACH (argument, expression->arguments) {
        work += gv_estimate_work(*argument);
    }
    return work;
}
