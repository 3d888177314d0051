/* Operators, from the loosest to the tightest. A run of operators of one level becomes one flat node, so that
 * its length costs no depth. */
#include "cypher/parse/parser.h"

gv_expression *gv_parser_node(gv_parser *parser, gv_expression_kind kind) {
    return gv_expression_make(parser->arena, kind, parser->token->position, 0, NULL);
}

gv_status gv_parse_argument(gv_parser *parser, gv_expression_parser parse, gv_expression *parent) {
    gv_expression *argument;
    GV_TRY(parse(parser, &argument));
    return gv_push(parser->arena, &parent->arguments, argument);
}

/* Makes `*result` the first argument of a new expression, which takes its place. */
static gv_status wrap(gv_parser *parser, gv_expression_kind kind, const char *name, gv_expression **result) {
    GV_NEED(*result = gv_expression_make(parser->arena, kind, (*result)->position, 1, result));
    (*result)->name = name;
    return GV_OK;
}

static gv_status add_bound(gv_parser *parser, gv_expression *slice, int64_t bound) {
    gv_expression *literal = gv_parser_node(parser, GV_EXPRESSION_LITERAL);
    GV_NEED(literal);
    literal->value = gv_integer(bound);
    return gv_push(parser->arena, &slice->arguments, literal);
}

static gv_status parse_subscript(gv_parser *parser, gv_expression **result) {
    GV_TRY(wrap(parser, GV_EXPRESSION_CALL, "[]", result));
    gv_expression *call = *result;
    GV_TRY(gv_parser_at(parser, "..") ? add_bound(parser, call, 0)
                                      : gv_parse_argument(parser, gv_parse_expression, call));
    if (gv_parser_accept(parser, "..")) {
        call->name = "[..]";
        GV_TRY(gv_parser_at(parser, "]") ? add_bound(parser, call, INT64_MAX)
                                         : gv_parse_argument(parser, gv_parse_expression, call));
    }
    return gv_parser_expect(parser, "]");
}

gv_status gv_parse_postfix(gv_parser *parser, gv_expression **result) {
    GV_TRY(gv_parse_atom(parser, result));
    while (true) {
        if (gv_parser_at(parser, ". *")) {
            return gv_parser_fail(
                parser, "UnexpectedSyntax",
                "Cypher has no n.*. Write n {.*} for a map of the properties, or list them");
        }
        if (gv_parser_accept(parser, ".")) {
            GV_TRY(wrap(parser, GV_EXPRESSION_PROPERTY, NULL, result));
            GV_TRY(gv_parse_name(parser, "a property's name", &(*result)->name));
        } else if (gv_parser_accept(parser, "[")) {
            GV_TRY(parse_subscript(parser, result));
        } else {
            return GV_OK;
        }
    }
}

static gv_status parse_prefixed(gv_parser *parser, gv_expression_kind kind, const char *name,
                                gv_expression_parser operand, gv_expression **result) {
    GV_NEED(*result = gv_parser_node(parser, kind));
    (*result)->name = name;
    parser->token++;
    GV_TRY(gv_parser_descend(parser));
    GV_TRY(gv_parse_argument(parser, operand, *result));
    parser->depth--;
    return GV_OK;
}

static gv_status parse_signed(gv_parser *parser, gv_expression **result) {
    if (gv_parser_at(parser, "-") && !gv_parser_at_literal(parser)) {
        return parse_prefixed(parser, GV_EXPRESSION_CALL, "unary -", parse_signed, result);
    }
    if (gv_parser_at(parser, "+")) {
        return parse_prefixed(parser, GV_EXPRESSION_CALL, "unary +", parse_signed, result);
    }
    GV_TRY(gv_parse_postfix(parser, result));
    if (!gv_parser_at(parser, ":")) {
        return GV_OK;
    }
    GV_TRY(wrap(parser, GV_EXPRESSION_SYNTAX, NULL, result));
    (*result)->parsed.syntax = GV_SYNTAX_LABELS;
    return gv_parse_argument(parser, gv_parse_label_test, *result);
}

static const char *accept_any(gv_parser *parser, const char *const *phrases) {
    while (*phrases && !gv_parser_accept(parser, *phrases)) {
        phrases++;
    }
    return *phrases;
}

static gv_status parse_run(gv_parser *parser, gv_syntax syntax, const char *const *operators,
                           gv_expression_parser operand, gv_expression **result) {
    GV_TRY(operand(parser, result));
    const char *symbol = accept_any(parser, operators);
    if (!symbol) {
        return GV_OK;
    }
    GV_TRY(wrap(parser, GV_EXPRESSION_SYNTAX, NULL, result));
    (*result)->parsed.syntax = syntax;
    for (; symbol; symbol = accept_any(parser, operators)) {
        GV_TRY(gv_push(parser->arena, &(*result)->keys, symbol));
        GV_TRY(gv_parse_argument(parser, operand, *result));
    }
    return GV_OK;
}

static gv_status parse_power(gv_parser *parser, gv_expression **result) {
    static const char *const operators[] = {"^", NULL};
    return parse_run(parser, GV_SYNTAX_ARITHMETIC, operators, parse_signed, result);
}

static gv_status parse_product(gv_parser *parser, gv_expression **result) {
    static const char *const operators[] = {"*", "/", "%", NULL};
    return parse_run(parser, GV_SYNTAX_ARITHMETIC, operators, parse_power, result);
}

static gv_status parse_sum(gv_parser *parser, gv_expression **result) {
    static const char *const operators[] = {"+", "-", NULL};
    GV_TRY(parse_run(parser, GV_SYNTAX_ARITHMETIC, operators, parse_product, result));
    if (gv_parser_at(parser, "| |") || gv_parser_at(parser, "= =")) {
        return gv_parser_fail(
            parser, "UnexpectedSyntax",
            "There is no such operator. Compare with =, concatenate with +, and join conditions with OR");
    }
    return GV_OK;
}

/* What follows IS. */
static gv_status parse_is(gv_parser *parser, gv_expression **result) {
    bool negated = gv_parser_accept(parser, "NOT");
    if (gv_parser_accept(parser, ": :") || gv_parser_accept(parser, "TYPED")) {
        GV_TRY(wrap(parser, GV_EXPRESSION_CALL, "IS ::", result));
        GV_TRY(gv_parse_argument(parser, gv_parse_type_test, *result));
    } else {
        GV_TRY(gv_parser_expect(parser, "NULL"));
        GV_TRY(wrap(parser, GV_EXPRESSION_IS_NULL, NULL, result));
    }
    return negated ? wrap(parser, GV_EXPRESSION_NOT, NULL, result) : GV_OK;
}

static gv_status parse_predicate(gv_parser *parser, gv_expression **result) {
    static const char *const operators[] = {"IN", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~", NULL};
    GV_TRY(parse_sum(parser, result));
    while (true) {
        const char *name = accept_any(parser, operators);
        if (name) {
            GV_TRY(wrap(parser, GV_EXPRESSION_CALL, name, result));
            GV_TRY(gv_parse_argument(parser, parse_sum, *result));
        } else if (gv_parser_accept(parser, "IS")) {
            GV_TRY(parse_is(parser, result));
        } else if (gv_parser_at(parser, "NOT IN")) {
            return gv_parser_fail(parser, "UnexpectedSyntax", "Cypher has no NOT IN. Write NOT x IN list");
        } else {
            return GV_OK;
        }
    }
}

static gv_status parse_comparison(gv_parser *parser, gv_expression **result) {
    static const char *const operators[] = {"=", "<>", "!=", "<", "<=", ">", ">=", NULL};
    return parse_run(parser, GV_SYNTAX_COMPARISONS, operators, parse_predicate, result);
}

static gv_status parse_negation(gv_parser *parser, gv_expression **result) {
    if (gv_parser_at(parser, "NOT")) {
        return parse_prefixed(parser, GV_EXPRESSION_NOT, NULL, parse_negation, result);
    }
    return parse_comparison(parser, result);
}

gv_status gv_parse_joined(gv_parser *parser, gv_expression_kind kind, bool (*separator)(gv_parser *parser),
                          gv_expression_parser operand, gv_expression **result) {
    GV_TRY(operand(parser, result));
    if (!separator(parser)) {
        return GV_OK;
    }
    GV_TRY(wrap(parser, kind, NULL, result));
    do {
        GV_TRY(gv_parse_argument(parser, operand, *result));
    } while (separator(parser));
    return GV_OK;
}

static bool accept_and(gv_parser *parser) {
    return gv_parser_accept(parser, "AND");
}

static bool accept_xor(gv_parser *parser) {
    return gv_parser_accept(parser, "XOR");
}

static bool accept_or(gv_parser *parser) {
    return gv_parser_accept(parser, "OR");
}

static gv_status parse_and(gv_parser *parser, gv_expression **result) {
    return gv_parse_joined(parser, GV_EXPRESSION_AND, accept_and, parse_negation, result);
}

static gv_status parse_xor(gv_parser *parser, gv_expression **result) {
    return gv_parse_joined(parser, GV_EXPRESSION_XOR, accept_xor, parse_and, result);
}

/* A long list or map is mostly lone literals, which need not climb through every level. */
static bool at_lone_literal(const gv_parser *parser) {
    const gv_token *token = parser->token;
    return (token->kind == GV_TOKEN_NUMBER || token->kind == GV_TOKEN_STRING) &&
           gv_parser_match(parser, token + 1, ",");
}

gv_status gv_parse_expression(gv_parser *parser, gv_expression **result) {
    if (at_lone_literal(parser)) {
        return gv_parse_literal(parser, result);
    }
    GV_TRY(gv_parser_descend(parser));
    GV_TRY(gv_parse_joined(parser, GV_EXPRESSION_OR, accept_or, parse_xor, result));
    parser->depth--;
    return GV_OK;
}

gv_status gv_parse_where(gv_parser *parser, gv_expression **where) {
    return gv_parser_accept(parser, "WHERE") ? gv_parse_expression(parser, where) : GV_OK;
}
