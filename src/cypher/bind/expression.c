/* Binding expressions, and inferring the kinds that they may have. A type is an error here only if no value
 * could pass; the rest is checked when the query runs. */
#include "cypher/bind/binder.h"

#include "base/stack.h"

#define TEMPORAL_KINDS                                                                                       \
    (GV_KINDS(GV_DATE) | GV_KINDS(GV_LOCAL_TIME) | GV_KINDS(GV_TIME) | GV_KINDS(GV_LOCAL_DATETIME) |         \
     GV_KINDS(GV_DATETIME) | GV_KINDS(GV_DURATION))

static const char *describe_kinds(gv_binder *binder, gv_kinds kinds) {
    const char *text = "";
    for (gv_kind kind = GV_BOOLEAN; text && kind < GV_KIND_COUNT; kind++) {
        if (kinds & GV_KINDS(kind)) {
            kinds &= ~GV_KINDS(kind);
            const char *separator = !*text ? "" : kinds & ~GV_KINDS(GV_NULL) ? ", " : " or ";
            text = gv_arena_printf(binder->arena, "%s%s%s", text, separator, gv_kind_name(kind));
        }
    }
    return text;
}

gv_status gv_require_kinds(gv_binder *binder, const gv_expression *expression, gv_kinds kinds,
                           const char *user) {
    gv_kinds possible = expression->kinds & ~GV_KINDS(GV_NULL);
    if (possible == 0 || (possible & kinds)) {
        return GV_OK;
    }
    const char *wanted = describe_kinds(binder, kinds);
    const char *found = describe_kinds(binder, possible);
    GV_NEED(wanted && found);
    return gv_binder_fail(binder, expression->position, "InvalidArgumentType", "%s takes %s, but this is %s",
                          user, wanted, found);
}

gv_status gv_binder_descend(gv_binder *binder, uint32_t position, uint32_t levels) {
    binder->depth += levels;
    if (binder->depth > gv_stack_limit(GV_EXPRESSION_DEPTH_LIMIT)) {
        return gv_fail_at(
            binder->context, position, GV_LIMIT_ERROR, "NestingTooDeep",
            "The expression is more than %u operations deep. Name some of its parts with WITH%s",
            gv_stack_limit(GV_EXPRESSION_DEPTH_LIMIT), gv_stack_advice());
    }
    return GV_OK;
}

gv_status gv_bind_as(gv_binder *binder, gv_expression **expression, gv_kinds kinds, const char *user) {
    GV_TRY(gv_bind_expression(binder, expression));
    return gv_require_kinds(binder, *expression, kinds, user);
}

gv_status gv_bind_arguments(gv_binder *binder, gv_expression *expression) {
    GV_EACH (argument, expression->arguments) {
        GV_TRY(gv_bind_expression(binder, argument));
    }
    return GV_OK;
}

static gv_status require_defined(gv_binder *binder, const char *name, uint32_t position) {
    if (name && !gv_binder_find(binder, name)) {
        return gv_binder_fail(
            binder, position, "UndefinedVariable",
            "Variable `%s` is not defined, and a pattern used as a condition cannot define it. "
            "Leave the name out, or write EXISTS { pattern }",
            name);
    }
    return GV_OK;
}

gv_status gv_bind_condition(gv_binder *binder, gv_expression **condition, const char *user) {
    if (!*condition) {
        return GV_OK;
    }
    if ((*condition)->kind == GV_EXPRESSION_SYNTAX && (*condition)->parsed.syntax == GV_SYNTAX_PATTERN) {
        *condition = (*condition)->arguments.items[0];
        const gv_branch *branch = (*condition)->subquery->query->branches.items;
        const gv_path_pattern *path = branch->clauses.items[0]->pattern.items;
        GV_EACH (node, path->nodes) {
            GV_TRY(require_defined(binder, node->name, node->position));
        }
        GV_EACH (rel, path->rels) {
            GV_TRY(require_defined(binder, rel->name, rel->position));
        }
    }
    return gv_bind_as(binder, condition, GV_KINDS(GV_BOOLEAN), user);
}

gv_status gv_bind_constant(gv_binder *binder, gv_expression **expression, const char *user) {
    uint32_t mentions = binder->mentions.count;
    gv_slot first_own = gv_binder_next_slot(binder);
    GV_TRY(gv_bind_expression(binder, expression));
    if (gv_binder_mentioned(binder, mentions, 0, first_own)) {
        return gv_binder_fail(binder, (*expression)->position, "NonConstantExpression",
                              "%s cannot depend on variables. Use literals and parameters", user);
    }
    return GV_OK;
}

static gv_status bind_variable(gv_binder *binder, gv_expression *variable) {
    GV_TRY(gv_binder_resolve(binder, variable->name, variable->position, &variable->slot));
    variable->kinds = binder->statement->variables.items[variable->slot].kinds;
    variable->item_kinds = binder->facts.items[variable->slot].item_kinds;
    return GV_OK;
}

static gv_status bind_property(gv_binder *binder, gv_expression *property) {
    GV_TRY(gv_bind_arguments(binder, property));
    const gv_expression *subject = property->arguments.items[0];
    gv_status status = gv_require_kinds(binder, subject, GV_ENTITY_KINDS | GV_KINDS(GV_MAP) | TEMPORAL_KINDS,
                                        "Reading a property");
    /* openCypher classes this by what the subject is. */
    if (status == GV_FAILED && subject->kinds != GV_KINDS(GV_PATH)) {
        binder->context->error.kind = GV_TYPE_ERROR;
    }
    return status;
}

static gv_status bind_logic(gv_binder *binder, gv_expression *logic, const char *name) {
    gv_expressions terms = {0};
    GV_EACH (argument, logic->arguments) {
        GV_TRY(gv_bind_condition(binder, argument, name));
        GV_TRY(logic->kind == GV_EXPRESSION_NOT ? gv_push(binder->arena, &terms, *argument)
                                                : gv_add_term(binder, logic->kind, &terms, *argument));
    }
    logic->arguments = terms;
    logic->kinds = GV_KINDS(GV_BOOLEAN);
    return GV_OK;
}

static gv_status bind_collection(gv_binder *binder, gv_expression *collection) {
    if (++binder->collection_depth > GV_NESTING_LIMIT) {
        return gv_fail_at(binder->context, collection->position, GV_LIMIT_ERROR, "NestingTooDeep",
                          "Lists and maps nest more than %d deep", GV_NESTING_LIMIT);
    }
    GV_TRY(gv_bind_arguments(binder, collection));
    binder->collection_depth--;
    return gv_fold_collection(binder, collection);
}

static gv_status bind_map_projection(gv_binder *binder, gv_expression *projection) {
    projection->kinds = GV_KINDS(GV_MAP);
    GV_TRY(gv_bind_arguments(binder, projection));
    return gv_require_kinds(binder, projection->arguments.items[0], GV_ENTITY_KINDS | GV_KINDS(GV_MAP),
                            "A map projection");
}

static gv_status bind_loop_body(gv_binder *binder, gv_expression *loop, const gv_names *names) {
    gv_expression **arguments = loop->arguments.items;
    if (loop->kind == GV_EXPRESSION_REDUCE) {
        if (strcmp(names->items[0], names->items[1]) == 0) {
            return gv_binder_fail(binder, loop->position, "VariableAlreadyBound",
                                  "reduce() needs two different variables");
        }
        GV_TRY(gv_binder_declare_local(binder, names->items[0], GV_ALL_KINDS, &loop->accumulator));
        GV_TRY(gv_bind_expression(binder, &arguments[2]));
        loop->kinds = arguments[1]->kinds | arguments[2]->kinds;
        return GV_OK;
    }
    GV_TRY(gv_bind_condition(binder, &arguments[1], "WHERE"));
    if (loop->kind == GV_EXPRESSION_QUANTIFIER) {
        loop->quantifier = loop->parsed.quantifier;
        loop->kinds = GV_KINDS(GV_BOOLEAN);
        return GV_OK;
    }
    GV_TRY(gv_bind_expression(binder, &arguments[2]));
    loop->kinds = GV_KINDS(GV_LIST);
    loop->item_kinds = arguments[2]->kinds;
    return GV_OK;
}

static gv_status bind_loop(gv_binder *binder, gv_expression *loop) {
    gv_expression **arguments = loop->arguments.items;
    GV_TRY(gv_bind_as(binder, &arguments[0], GV_KINDS(GV_LIST), "IN"));
    if (loop->kind == GV_EXPRESSION_REDUCE) {
        GV_TRY(gv_bind_expression(binder, &arguments[1]));
    }
    const gv_names names = loop->keys;
    uint32_t symbols = binder->symbols.count;
    gv_aggregation aggregation = binder->frame.aggregation;
    loop->name = names.items[names.count - 1];
    GV_TRY(gv_binder_declare_local(binder, loop->name, arguments[0]->item_kinds, &loop->slot));
    binder->frame.aggregation = GV_AGGREGATES_FORBIDDEN;
    GV_TRY(bind_loop_body(binder, loop, &names));
    binder->frame.aggregation = aggregation;
    return gv_binder_forget(binder, symbols);
}

static gv_status bind_subquery(gv_binder *binder, gv_expression *expression) {
    gv_subquery *subquery = expression->subquery;
    bool collects = subquery->kind == GV_SUBQUERY_COLLECT;
    if (subquery->query->writes) {
        return gv_binder_fail(binder, expression->position, "InvalidClauseComposition",
                              "A subquery in an expression cannot write. Use CALL { ... }");
    }
    uint32_t mentions = binder->mentions.count;
    gv_slot first_own = gv_binder_next_slot(binder);
    GV_TRY(gv_bind_query(binder, subquery->query, collects ? GV_ROLE_COLLECTED : GV_ROLE_COUNTED, false));
    for (uint32_t i = mentions; i < binder->mentions.count; i++) {
        if (binder->mentions.items[i] < first_own) {
            GV_TRY(gv_push(binder->arena, &subquery->captures, binder->mentions.items[i]));
        }
    }
    if (!collects) {
        expression->kinds = GV_KINDS(subquery->kind == GV_SUBQUERY_EXISTS ? GV_BOOLEAN : GV_INTEGER);
        return GV_OK;
    }
    if (subquery->query->columns.count != 1) {
        return gv_binder_fail(binder, expression->position, "InvalidClauseComposition",
                              "COLLECT { } must RETURN one column. Put several values in a map or a list");
    }
    expression->kinds = GV_KINDS(GV_LIST);
    expression->item_kinds = binder->statement->variables.items[subquery->query->columns.items[0]].kinds;
    return GV_OK;
}

static gv_status bind_by_kind(gv_binder *binder, gv_expression **place) {
    gv_expression *expression = *place;
    switch (expression->kind) {
    case GV_EXPRESSION_LITERAL:
        expression->kinds = GV_KINDS(expression->value.kind) & ~GV_KINDS(GV_NULL);
        return GV_OK;
    case GV_EXPRESSION_VARIABLE:
        return bind_variable(binder, expression);
    case GV_EXPRESSION_PROPERTY:
        return bind_property(binder, expression);
    case GV_EXPRESSION_AND:
        return bind_logic(binder, expression, "AND");
    case GV_EXPRESSION_OR:
        return bind_logic(binder, expression, "OR");
    case GV_EXPRESSION_XOR:
        return bind_logic(binder, expression, "XOR");
    case GV_EXPRESSION_NOT:
        return bind_logic(binder, expression, "NOT");
    case GV_EXPRESSION_IS_NULL:
        expression->kinds = GV_KINDS(GV_BOOLEAN);
        return gv_bind_arguments(binder, expression);
    case GV_EXPRESSION_CALL:
        return gv_bind_call(binder, place);
    case GV_EXPRESSION_CAST:
        expression->kinds = gv_type_kinds(expression->type);
        return gv_bind_arguments(binder, expression);
    case GV_EXPRESSION_CASE:
        return gv_bind_case(binder, expression, NULL);
    case GV_EXPRESSION_LIST:
    case GV_EXPRESSION_MAP:
        return bind_collection(binder, expression);
    case GV_EXPRESSION_MAP_PROJECTION:
        return bind_map_projection(binder, expression);
    case GV_EXPRESSION_COMPREHENSION:
    case GV_EXPRESSION_QUANTIFIER:
    case GV_EXPRESSION_REDUCE:
        return bind_loop(binder, expression);
    case GV_EXPRESSION_SUBQUERY:
        return bind_subquery(binder, expression);
    case GV_EXPRESSION_AGGREGATE:
        return gv_bind_aggregate(binder, expression);
    case GV_EXPRESSION_SYNTAX:
        return gv_bind_shorthand(binder, place);
    default:
        return GV_OK;
    }
}

static bool wraps(const gv_expression *expression) {
    gv_expression_kind kind = expression->kind;
    return kind == GV_EXPRESSION_LIST || kind == GV_EXPRESSION_MAP || kind == GV_EXPRESSION_MAP_PROJECTION ||
           kind == GV_EXPRESSION_SUBQUERY ||
           (kind == GV_EXPRESSION_AGGREGATE && expression->aggregate.kind == GV_AGGREGATE_COLLECT) ||
           (kind == GV_EXPRESSION_COMPREHENSION &&
            expression->arguments.items[2]->kind != GV_EXPRESSION_VARIABLE);
}

/* Values are compared, copied and written by recursion, so clauses must not wrap one another's without end.
 * On entry the binder's `wrappings` are those of the expression's arguments. */
static gv_status count_wrappings(gv_binder *binder, const gv_expression *expression) {
    if (!(expression->kinds & (GV_KINDS(GV_LIST) | GV_KINDS(GV_MAP)))) {
        binder->wrappings = 0;
    } else if (expression->kind == GV_EXPRESSION_VARIABLE) {
        binder->wrappings = binder->facts.items[expression->slot].wrappings;
    } else if (wraps(expression) && ++binder->wrappings > gv_stack_limit(GV_QUERY_NESTING_LIMIT)) {
        return gv_fail_at(binder->context, expression->position, GV_LIMIT_ERROR, "NestingTooDeep",
                          "A value is put inside a list or a map more than %u times. Keep it flatter%s",
                          gv_stack_limit(GV_QUERY_NESTING_LIMIT), gv_stack_advice());
    }
    return GV_OK;
}

gv_status gv_bind_expression(gv_binder *binder, gv_expression **expression) {
    uint32_t earlier = binder->wrappings;
    binder->wrappings = 0;
    GV_TRY(gv_binder_descend(binder, (*expression)->position, 1));
    GV_TRY(bind_by_kind(binder, expression));
    GV_TRY(count_wrappings(binder, *expression));
    binder->wrappings = GV_MAX(binder->wrappings, earlier);
    binder->depth--;
    return GV_OK;
}
