/* Binding a call by name: to an aggregate, a function of the graph, a form that stands for other expressions,
 * or a scalar function. */
#include <stdio.h>
#include <strings.h>

#include "cypher/bind/binder.h"
#include "cypher/hint.h"

enum {
    USER_TEXT_SIZE = 64
};

static gv_status require_count(gv_binder *binder, const gv_expression *call, unsigned least, unsigned most) {
    unsigned count = call->arguments.count;
    if (count >= least && (count <= most || most == GV_VARIADIC)) {
        return GV_OK;
    }
    unsigned wanted = count < least ? least : most;
    const char *bound = least == most ? "" : count < least ? "at least " : "at most ";
    return gv_binder_fail(binder, call->position, "InvalidNumberOfArguments",
                          "%s() takes %s%u argument%s, not %u", call->name, bound, wanted,
                          wanted == 1 ? "" : "s", count);
}

static gv_status require_argument(gv_binder *binder, const gv_expression *call, uint32_t index,
                                  gv_kinds kinds) {
    const gv_expression *argument = call->arguments.items[index];
    if (argument->kinds & kinds & ~GV_KINDS(GV_NULL)) {
        return GV_OK;
    }
    char user[USER_TEXT_SIZE];
    (void)snprintf(user, sizeof user, "`%s`", call->name);
    return gv_require_kinds(binder, argument, kinds, user);
}

static const gv_expression *find_volatile(const gv_expression *expression) {
    if (expression->kind == GV_EXPRESSION_CALL && expression->function->is_volatile) {
        return expression;
    }
    const gv_expression *found = NULL;
    for (uint32_t i = 0; !found && i < expression->arguments.count; i++) {
        found = find_volatile(expression->arguments.items[i]);
    }
    return found;
}

static gv_status infer_aggregate(gv_binder *binder, gv_expression *call) {
    const gv_kinds summable = GV_NUMBER_KINDS | GV_KINDS(GV_DURATION);
    switch (call->aggregate.kind) {
    case GV_AGGREGATE_COUNT:
        call->kinds = GV_KINDS(GV_INTEGER);
        return GV_OK;
    case GV_AGGREGATE_MIN:
    case GV_AGGREGATE_MAX:
        call->kinds = call->arguments.items[0]->kinds;
        return GV_OK;
    case GV_AGGREGATE_COLLECT:
        call->kinds = GV_KINDS(GV_LIST);
        call->item_kinds = call->arguments.items[0]->kinds;
        return GV_OK;
    case GV_AGGREGATE_SUM:
    case GV_AGGREGATE_AVG:
        call->kinds = summable;
        return require_argument(binder, call, 0, summable);
    default:
        call->kinds = GV_NUMBER_KINDS;
        GV_TRY(require_argument(binder, call, 0, GV_NUMBER_KINDS));
        return require_argument(binder, call, call->arguments.count - 1, GV_NUMBER_KINDS);
    }
}

gv_status gv_bind_aggregate(gv_binder *binder, gv_expression *aggregate) {
    const char *name = gv_aggregate_name(aggregate->aggregate.kind);
    if (binder->frame.aggregation == GV_AGGREGATES_NESTED) {
        return gv_binder_fail(binder, aggregate->position, "NestedAggregation",
                              "%s() cannot be inside another aggregate. Compute it first, in a WITH", name);
    }
    if (binder->frame.aggregation == GV_AGGREGATES_FORBIDDEN) {
        return gv_binder_fail(
            binder, aggregate->position, "InvalidAggregation",
            "%s() cannot be used here. Compute it as an item of WITH or RETURN, and use its name", name);
    }
    binder->frame.aggregation = GV_AGGREGATES_NESTED;
    GV_TRY(gv_bind_arguments(binder, aggregate));
    binder->frame.aggregation = GV_AGGREGATES_ALLOWED;
    binder->frame.aggregate_count++;
    const gv_expression *random = find_volatile(aggregate);
    if (random) {
        return gv_binder_fail(binder, random->position, "NonConstantExpression",
                              "%s() cannot be inside an aggregate. Compute it first, in a WITH",
                              random->name);
    }
    return infer_aggregate(binder, aggregate);
}

static gv_status bind_aggregate_call(gv_binder *binder, gv_expression *call, gv_aggregate_kind kind) {
    unsigned count = kind == GV_AGGREGATE_PERCENTILE_CONT || kind == GV_AGGREGATE_PERCENTILE_DISC ? 2 : 1;
    GV_TRY(require_count(binder, call, count, count));
    call->kind = GV_EXPRESSION_AGGREGATE;
    call->aggregate.kind = kind;
    call->aggregate.distinct = call->parsed.distinct;
    return gv_bind_aggregate(binder, call);
}

static gv_status bind_graph_call(gv_binder *binder, gv_expression *call, gv_graph_function function) {
    static const struct {
        gv_kinds argument;
        gv_kinds result;
    } signatures[] = {
        [GV_GRAPH_ID] = {GV_ENTITY_KINDS, GV_KINDS(GV_INTEGER) | GV_KINDS(GV_DECIMAL)},
        [GV_GRAPH_ELEMENT_ID] = {GV_ENTITY_KINDS, GV_KINDS(GV_STRING)},
        [GV_GRAPH_LABELS] = {GV_KINDS(GV_NODE), GV_KINDS(GV_LIST)},
        [GV_GRAPH_TYPE] = {GV_KINDS(GV_RELATIONSHIP), GV_KINDS(GV_STRING)},
        [GV_GRAPH_KEYS] = {GV_ENTITY_KINDS | GV_KINDS(GV_MAP), GV_KINDS(GV_LIST)},
        [GV_GRAPH_PROPERTIES] = {GV_ENTITY_KINDS | GV_KINDS(GV_MAP), GV_KINDS(GV_MAP)},
        [GV_GRAPH_START_NODE] = {GV_KINDS(GV_RELATIONSHIP), GV_KINDS(GV_NODE)},
        [GV_GRAPH_END_NODE] = {GV_KINDS(GV_RELATIONSHIP), GV_KINDS(GV_NODE)},
    };
    GV_TRY(require_count(binder, call, 1, 1));
    GV_TRY(gv_bind_arguments(binder, call));
    call->kind = GV_EXPRESSION_GRAPH_CALL;
    call->graph_function = function;
    call->kinds = signatures[function].result;
    return require_argument(binder, call, 0, signatures[function].argument);
}

/* What a few functions say about lists of entities, so that patterns and checks know them for what they are.
 */
static void refine_kinds(gv_expression *call) {
    const char *name = call->name;
    const gv_expression *first = call->arguments.count > 0 ? call->arguments.items[0] : call;
    if (strcmp(name, "nodes") == 0) {
        call->item_kinds = GV_KINDS(GV_NODE);
    } else if (strcmp(name, "relationships") == 0) {
        call->item_kinds = GV_KINDS(GV_RELATIONSHIP);
    } else if (first->kinds != GV_KINDS(GV_LIST)) {
        return;
    } else if (strcmp(name, "[]") == 0 || strcmp(name, "head") == 0 || strcmp(name, "last") == 0) {
        call->kinds = first->item_kinds;
    } else if (strcmp(name, "[..]") == 0 || strcmp(name, "tail") == 0) {
        call->item_kinds = first->item_kinds;
    }
}

gv_status gv_check_call(gv_binder *binder, gv_expression *call) {
    const gv_function *function = call->function;
    call->name = function->name;
    call->kinds = function->result;
    binder->volatile_count += function->is_volatile;
    refine_kinds(call);
    /* What a subscript may be depends on its subject, and a wrong one is a TypeError when it runs. */
    if (strcmp(function->name, "[]") == 0) {
        return GV_OK;
    }
    gv_kinds kinds = GV_ALL_KINDS;
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        if (i < GV_SIGNATURE_ARGUMENTS && function->arguments[i]) {
            kinds = function->arguments[i];
        }
        GV_TRY(require_argument(binder, call, i, kinds));
    }
    return GV_OK;
}

static gv_status bind_coalesce(gv_binder *binder, gv_expression **place) {
    gv_expression *call = *place;
    GV_TRY(gv_bind_arguments(binder, call));
    call->kind = GV_EXPRESSION_COALESCE;
    call->kinds = 0;
    GV_EACH (argument, call->arguments) {
        call->kinds |= (*argument)->kinds;
    }
    return GV_OK;
}

static gv_status bind_exists(gv_binder *binder, gv_expression **place) {
    *place = (*place)->arguments.items[0];
    if ((*place)->kind == GV_EXPRESSION_SYNTAX && (*place)->parsed.syntax == GV_SYNTAX_PATTERN) {
        return gv_bind_condition(binder, place, "exists()");
    }
    GV_TRY(gv_bind_expression(binder, place));
    GV_NEED(*place = gv_bound_test(binder, GV_EXPRESSION_NOT,
                                   gv_bound_test(binder, GV_EXPRESSION_IS_NULL, *place)));
    return GV_OK;
}

/* A variable-length relationship is a list, which these two also take in place of a path. */
static gv_status bind_length(gv_binder *binder, gv_expression **place) {
    gv_expression *call = *place;
    GV_TRY(gv_bind_arguments(binder, call));
    call->function =
        gv_function_find(call->arguments.items[0]->kinds == GV_KINDS(GV_LIST) ? "size" : "length");
    return gv_check_call(binder, call);
}

static gv_status bind_relationships(gv_binder *binder, gv_expression **place) {
    gv_expression *call = *place;
    GV_TRY(gv_bind_arguments(binder, call));
    gv_expression *argument = call->arguments.items[0];
    if (argument->kinds == GV_KINDS(GV_LIST) && argument->item_kinds == GV_KINDS(GV_RELATIONSHIP)) {
        *place = argument;
        return GV_OK;
    }
    call->function = gv_function_find("relationships");
    return gv_check_call(binder, call);
}

/* properties(list, key) is [item IN list | item[key]]. */
static gv_status bind_properties(gv_binder *binder, gv_expression **place) {
    gv_expression *call = *place;
    if (call->arguments.count == 1) {
        return bind_graph_call(binder, call, GV_GRAPH_PROPERTIES);
    }
    gv_slot item;
    GV_TRY(gv_bind_arguments(binder, call));
    GV_TRY(require_argument(binder, call, 0, GV_KINDS(GV_LIST)));
    GV_TRY(require_argument(binder, call, 1, GV_KINDS(GV_STRING)));
    GV_TRY(gv_binder_declare_local(binder, NULL, GV_ALL_KINDS, &item));
    gv_expression *value = gv_bound_call(binder, "[]", gv_bound_variable(binder, call->position, item),
                                         call->arguments.items[1]);
    GV_NEED(*place = gv_bound_loop(binder, GV_EXPRESSION_COMPREHENSION, item, call->arguments.items[0],
                                   gv_bound_literal(binder, call->position, gv_boolean(true)), value));
    return GV_OK;
}

static gv_status add_up_weights(gv_binder *binder, gv_expression *rels, const char *weight,
                                gv_expression **result) {
    gv_slot total;
    gv_slot rel;
    GV_TRY(gv_binder_declare_local(binder, NULL, GV_ALL_KINDS, &total));
    GV_TRY(gv_binder_declare_local(binder, NULL, GV_KINDS(GV_RELATIONSHIP), &rel));
    gv_expression *step =
        gv_bound_call(binder, "+", gv_bound_variable(binder, rels->position, total),
                      gv_bound_property(binder, gv_bound_variable(binder, rels->position, rel), weight));
    GV_NEED(*result = gv_bound_loop(binder, GV_EXPRESSION_REDUCE, rel, rels,
                                    gv_bound_literal(binder, rels->position, gv_float(0)), step));
    (*result)->accumulator = total;
    return GV_OK;
}

/* The search has the sum at hand, but only until rows are grouped or leave their subquery. */
static gv_status bind_cost(gv_binder *binder, gv_expression **place) {
    GV_TRY(gv_bind_arguments(binder, *place));
    gv_expression *rels = (*place)->arguments.items[0];
    const gv_repetition *route =
        rels->kind == GV_EXPRESSION_VARIABLE ? binder->facts.items[rels->slot].route : NULL;
    if (!route) {
        return gv_binder_fail(
            binder, rels->position, "InvalidArgumentType",
            "cost() takes the variable of a cheapest path, such as e in -[e* WSHORTEST(weight)]->");
    }
    if (route->cost < binder->frame.grouped_slot) {
        return add_up_weights(binder, rels, route->weight_name, place);
    }
    GV_NEED(*place = gv_bound_variable(binder, rels->position, route->cost));
    return gv_push(binder->arena, &binder->mentions, route->cost);
}

typedef struct special_form {
    const char *name;
    unsigned most_arguments; /* Each takes at least one. */
    gv_status (*bind)(gv_binder *binder, gv_expression **place);
} special_form;

static const special_form special_forms[] = {
    {"coalesce", GV_VARIADIC, bind_coalesce},
    {"exists", 1, bind_exists},
    {"length", 1, bind_length},
    {"relationships", 1, bind_relationships},
    {"rels", 1, bind_relationships},
    {"properties", 2, bind_properties},
    {"cost", 1, bind_cost},
};

static gv_status fail_unknown(gv_binder *binder, const gv_expression *call) {
    gv_suggestion suggestion = {.wanted = call->name};
    for (size_t i = 0; gv_function_at(i); i++) {
        gv_suggestion_offer(&suggestion, gv_function_at(i)->name);
    }
    for (unsigned i = 0; gv_aggregate_name(i); i++) {
        gv_suggestion_offer(&suggestion, gv_aggregate_name(i));
    }
    for (unsigned i = 0; gv_graph_function_name(i); i++) {
        gv_suggestion_offer(&suggestion, gv_graph_function_name(i));
    }
    for (size_t i = 0; i < GV_COUNT_OF(special_forms); i++) {
        gv_suggestion_offer(&suggestion, special_forms[i].name);
    }
    gv_error_set(binder->context, call->position, GV_SYNTAX_ERROR, "UnknownFunction",
                 "There is no function `%s`", call->name);
    return gv_fail_suggesting(binder->context, &suggestion);
}

gv_status gv_bind_call(gv_binder *binder, gv_expression **place) {
    gv_expression *call = *place;
    for (unsigned i = 0; gv_aggregate_name(i); i++) {
        if (strcasecmp(call->name, gv_aggregate_name(i)) == 0) {
            return bind_aggregate_call(binder, call, (gv_aggregate_kind)i);
        }
    }
    if (call->parsed.distinct) {
        return gv_binder_fail(binder, call->position, "InvalidArgumentPassingMode",
                              "DISTINCT belongs in an aggregate, which %s() is not", call->name);
    }
    for (size_t i = 0; i < GV_COUNT_OF(special_forms); i++) {
        if (strcasecmp(call->name, special_forms[i].name) == 0) {
            GV_TRY(require_count(binder, call, 1, special_forms[i].most_arguments));
            return special_forms[i].bind(binder, place);
        }
    }
    for (unsigned i = 0; gv_graph_function_name(i); i++) {
        if (strcasecmp(call->name, gv_graph_function_name(i)) == 0) {
            return bind_graph_call(binder, call, (gv_graph_function)i);
        }
    }
    call->function = gv_function_find(call->name);
    if (!call->function) {
        return fail_unknown(binder, call);
    }
    GV_TRY(require_count(binder, call, call->function->least_arguments, call->function->most_arguments));
    GV_TRY(gv_bind_arguments(binder, call));
    return gv_check_call(binder, call);
}
