/* The operands of operators: variables, parameters, calls, CASE, CAST and the forms that iterate. */
#include <strings.h>

#include "cypher/parse/parser.h"

gv_status gv_parse_variable(gv_parser *parser, gv_expression **result) {
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_VARIABLE));
    return gv_parse_name(parser, "a variable", &(*result)->name);
}

gv_status gv_parse_parameter(gv_parser *parser, gv_expression **result) {
    gv_expression *parameter = *result = gv_parser_node(parser, GV_EXPRESSION_PARAMETER);
    GV_NEED(parameter);
    parser->token++;
    if (parser->token->kind == GV_TOKEN_NUMBER) {
        const gv_token *number = parser->token++;
        GV_NEED(parameter->name = gv_parser_text_since(parser, number));
    } else {
        GV_TRY(gv_parse_name(parser, "a parameter's name", &parameter->name));
    }
    uint32_t *index = gv_lookup_place_name(parser->arena, &parser->parameters, parameter->name);
    GV_NEED(index);
    if (*index == GV_ABSENT) {
        *index = parser->statement->parameters.count;
        GV_TRY(gv_push(parser->arena, &parser->statement->parameters, parameter->name));
    }
    parameter->index = *index;
    return GV_OK;
}

static gv_status parse_candidates(gv_parser *parser, gv_expression **result) {
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LIST));
    do {
        GV_TRY(gv_parse_argument(parser, gv_parse_expression, *result));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}

static gv_status parse_otherwise(gv_parser *parser, gv_expression **result) {
    if (gv_parser_accept(parser, "ELSE")) {
        return gv_parse_expression(parser, result);
    }
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
    return GV_OK;
}

static gv_status parse_case(gv_parser *parser, gv_expression **result) {
    bool simple = !gv_parser_at(parser, "CASE WHEN");
    gv_expression *choice = *result =
        gv_parser_node(parser, simple ? GV_EXPRESSION_SYNTAX : GV_EXPRESSION_CASE);
    GV_NEED(choice);
    parser->token++;
    if (simple) {
        choice->parsed.syntax = GV_SYNTAX_SIMPLE_CASE;
        GV_TRY(gv_parse_argument(parser, gv_parse_expression, choice));
    }
    do {
        GV_TRY(gv_parser_expect(parser, "WHEN"));
        GV_TRY(gv_parse_argument(parser, simple ? parse_candidates : gv_parse_expression, choice));
        GV_TRY(gv_parser_expect(parser, "THEN"));
        GV_TRY(gv_parse_argument(parser, gv_parse_expression, choice));
    } while (gv_parser_at(parser, "WHEN"));
    GV_TRY(gv_parse_argument(parser, parse_otherwise, choice));
    return gv_parser_expect(parser, "END");
}

static gv_status parse_quoted_type(gv_parser *parser, const gv_type **type) {
    if (parser->token->kind != GV_TOKEN_STRING) {
        return gv_parser_unexpected(parser, "a type in quotes");
    }
    uint32_t position = parser->token->position;
    gv_value text;
    size_t used;
    GV_TRY(gv_parse_string(parser, &text));
    const char *data = gv_string_data(&text.string);
    gv_status status = gv_type_parse(parser->context, parser->arena, data, text.string.length, &used, type);
    if (status != GV_OK) {
        parser->context->error.position = position;
        return status;
    }
    for (; used < text.string.length; used++) {
        if (data[used] != ' ') {
            return gv_fail_at(parser->context, position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                              "This string holds more than a type");
        }
    }
    return GV_OK;
}

static gv_status parse_cast(gv_parser *parser, gv_expression *cast) {
    cast->kind = GV_EXPRESSION_CAST;
    GV_TRY(gv_parse_argument(parser, gv_parse_expression, cast));
    if (gv_parser_accept(parser, ",")) {
        return parse_quoted_type(parser, &cast->type);
    }
    GV_TRY(gv_parser_expect(parser, "AS"));
    return gv_parse_type(parser, &cast->type);
}

static gv_status parse_local_name(gv_parser *parser, gv_expression *parent) {
    const char *name;
    GV_TRY(gv_parse_name(parser, "a variable", &name));
    return gv_push(parser->arena, &parent->keys, name);
}

gv_status gv_parse_iteration(gv_parser *parser, gv_expression *parent) {
    GV_TRY(parse_local_name(parser, parent));
    GV_TRY(gv_parser_expect(parser, "IN"));
    return gv_parse_argument(parser, gv_parse_expression, parent);
}

static gv_status parse_quantifier(gv_parser *parser, gv_quantifier quantifier, gv_expression *parent) {
    parent->kind = GV_EXPRESSION_QUANTIFIER;
    parent->parsed.quantifier = quantifier;
    GV_TRY(gv_parse_iteration(parser, parent));
    GV_TRY(gv_parser_expect(parser, "WHERE"));
    return gv_parse_argument(parser, gv_parse_expression, parent);
}

/* Its names are the accumulator's, then the item's. */
static gv_status parse_reduce(gv_parser *parser, gv_expression *reduce) {
    reduce->kind = GV_EXPRESSION_REDUCE;
    gv_expression *initial;
    GV_TRY(parse_local_name(parser, reduce));
    GV_TRY(gv_parser_expect(parser, "="));
    GV_TRY(gv_parse_expression(parser, &initial));
    GV_TRY(gv_parser_expect(parser, ","));
    GV_TRY(gv_parse_iteration(parser, reduce));
    GV_TRY(gv_push(parser->arena, &reduce->arguments, initial));
    GV_TRY(gv_parser_expect(parser, "|"));
    return gv_parse_argument(parser, gv_parse_expression, reduce);
}

/* The calls whose arguments are not a list of expressions. GV_STOP for any other. */
static gv_status parse_special_arguments(gv_parser *parser, gv_expression *call) {
    if (strcasecmp(call->name, "cast") == 0) {
        return parse_cast(parser, call);
    }
    if (strcasecmp(call->name, "reduce") == 0) {
        return parse_reduce(parser, call);
    }
    if (strcasecmp(call->name, "count") == 0 && gv_parser_accept(parser, "*")) {
        call->kind = GV_EXPRESSION_AGGREGATE;
        return GV_OK;
    }
    for (unsigned i = 0; gv_quantifier_name(i); i++) {
        if (strcasecmp(call->name, gv_quantifier_name(i)) == 0) {
            return parse_quantifier(parser, (gv_quantifier)i, call);
        }
    }
    return GV_STOP;
}

static gv_status parse_call(gv_parser *parser, gv_expression **result) {
    gv_expression *call = *result = gv_parser_node(parser, GV_EXPRESSION_CALL);
    GV_NEED(call);
    GV_TRY(gv_parse_dotted_name(parser, "a function's name", &call->name));
    GV_TRY(gv_parser_expect(parser, "("));
    gv_status status = parse_special_arguments(parser, call);
    if (status != GV_STOP) {
        GV_TRY(status);
        call->name = NULL;
        return gv_parser_expect(parser, ")");
    }
    call->parsed.distinct = gv_parser_accept(parser, "DISTINCT");
    return gv_parse_items(parser, gv_parse_expression, ")", call);
}

static bool at_call(const gv_parser *parser) {
    const gv_token *last = parser->token;
    while (gv_parser_match(parser, last + 1, ".") && gv_token_is_name(last + 2)) {
        last += 2;
    }
    return gv_parser_match(parser, last + 1, "(") != NULL;
}

static gv_status parse_named(gv_parser *parser, gv_expression **result) {
    static const char *const subqueries[] = {[GV_SUBQUERY_EXISTS] = "EXISTS {",
                                             [GV_SUBQUERY_COUNT] = "COUNT {",
                                             [GV_SUBQUERY_COLLECT] = "COLLECT {"};
    if (gv_parser_at(parser, "CASE")) {
        return parse_case(parser, result);
    }
    for (unsigned kind = 0; kind < GV_COUNT_OF(subqueries); kind++) {
        if (gv_parser_at(parser, subqueries[kind])) {
            return gv_parse_subquery(parser, (gv_subquery_kind)kind, result);
        }
    }
    if (gv_parser_sees_shortest_path(parser, parser->token)) {
        return gv_parse_shortest_path(parser, result);
    }
    if (at_call(parser)) {
        return parse_call(parser, result);
    }
    if (gv_parser_match(parser, parser->token + 1, "{")) {
        return gv_parse_map_projection(parser, result);
    }
    return gv_parse_variable(parser, result);
}

gv_status gv_parse_atom(gv_parser *parser, gv_expression **result) {
    if (gv_parser_at_literal(parser)) {
        return gv_parse_literal(parser, result);
    }
    if (gv_token_is_name(parser->token)) {
        return parse_named(parser, result);
    }
    if (gv_parser_at(parser, "$")) {
        return gv_parse_parameter(parser, result);
    }
    if (gv_parser_at(parser, "[")) {
        return gv_parse_brackets(parser, result);
    }
    if (gv_parser_at(parser, "{")) {
        return gv_parse_map(parser, gv_parse_expression, result);
    }
    if (gv_parser_sees_pattern(parser, parser->token)) {
        return gv_parse_pattern_predicate(parser, result);
    }
    if (!gv_parser_accept(parser, "(")) {
        return gv_parser_unexpected(parser, "an expression");
    }
    GV_TRY(gv_parse_expression(parser, result));
    return gv_parser_expect(parser, ")");
}
