/* Subqueries in expressions, and the patterns that are shorthand for them. */
#include "cypher/parse/parser.h"

/* A name for the path of shortestPath() in an expression. */
static const char SHORTEST_PATH_NAME[] = "shortest path";

static gv_status make_subquery(gv_parser *parser, const gv_token *first, gv_subquery_kind kind,
                               gv_query *query, gv_expression **result) {
    gv_subquery *subquery = gv_arena_new(parser->arena, gv_subquery);
    GV_NEED(subquery);
    *subquery = (gv_subquery){.kind = kind, .query = query, .text = gv_parser_text_since(parser, first)};
    GV_NEED(subquery->text);
    GV_NEED(*result = gv_expression_make(parser->arena, GV_EXPRESSION_SUBQUERY, first->position, 0, NULL));
    (*result)->subquery = subquery;
    return GV_OK;
}

/* A query of one MATCH, whose pattern `parse` reads. */
static gv_status parse_match(gv_parser *parser, gv_status (*parse)(gv_parser *parser, gv_pattern *pattern),
                             gv_query **query, gv_clause **match) {
    GV_NEED(*query = gv_parser_new_query(parser));
    GV_NEED(*match = gv_parser_add_clause(parser, (*query)->branches.items, GV_CLAUSE_MATCH));
    return parse(parser, &(*match)->pattern);
}

static gv_status add_return(gv_parser *parser, gv_query *query, gv_expression *value) {
    gv_clause *clause = gv_parser_add_clause(parser, query->branches.items, GV_CLAUSE_PROJECT);
    GV_NEED(clause);
    clause->returns = true;
    return gv_push(parser->arena, &clause->projection.items, (gv_item){.expression = value, .name = "item"});
}

gv_status gv_parse_subquery(gv_parser *parser, gv_subquery_kind kind, gv_expression **result) {
    const gv_token *first = parser->token;
    parser->token += 2;
    gv_query *query;
    if (gv_parser_at(parser, "(") || gv_parser_sees_shortest_path(parser, parser->token) ||
        gv_parser_match(parser, parser->token + 1, "=")) {
        gv_clause *match;
        GV_TRY(parse_match(parser, gv_parse_pattern, &query, &match));
        GV_TRY(gv_parse_where(parser, &match->where));
    } else {
        GV_TRY(gv_parse_query(parser, &query));
    }
    GV_TRY(gv_parser_expect(parser, "}"));
    return make_subquery(parser, first, kind, query, result);
}

gv_status gv_parse_pattern_predicate(gv_parser *parser, gv_expression **result) {
    const gv_token *first = parser->token;
    gv_query *query;
    gv_clause *match;
    gv_expression *exists;
    GV_TRY(parse_match(parser, gv_parse_path, &query, &match));
    GV_TRY(make_subquery(parser, first, GV_SUBQUERY_EXISTS, query, &exists));
    GV_NEED(*result = gv_expression_make(parser->arena, GV_EXPRESSION_SYNTAX, first->position, 1, &exists));
    (*result)->parsed.syntax = GV_SYNTAX_PATTERN;
    return GV_OK;
}

gv_status gv_parse_pattern_comprehension(gv_parser *parser, gv_expression **result) {
    const gv_token *first = parser->token++;
    gv_query *query;
    gv_clause *match;
    gv_expression *item;
    GV_TRY(parse_match(parser, gv_parse_path, &query, &match));
    GV_TRY(gv_parse_where(parser, &match->where));
    GV_TRY(gv_parser_expect(parser, "|"));
    parser->bar = NULL;
    GV_TRY(gv_parse_expression(parser, &item));
    GV_TRY(gv_parser_expect(parser, "]"));
    GV_TRY(add_return(parser, query, item));
    return make_subquery(parser, first, GV_SUBQUERY_COLLECT, query, result);
}

/* allShortestPaths() is the list of the paths that match, and shortestPath() the first of them. */
gv_status gv_parse_shortest_path(gv_parser *parser, gv_expression **result) {
    const gv_token *first = parser->token;
    bool single = gv_parser_at(parser, "SHORTESTPATH");
    gv_expression *path = gv_parser_node(parser, GV_EXPRESSION_VARIABLE);
    GV_NEED(path);
    gv_query *query;
    gv_clause *match;
    GV_TRY(parse_match(parser, gv_parse_path, &query, &match));
    path->name = match->pattern.items[0].name = SHORTEST_PATH_NAME;
    GV_TRY(add_return(parser, query, path));
    GV_TRY(make_subquery(parser, first, GV_SUBQUERY_COLLECT, query, result));
    if (single) {
        GV_NEED(*result = gv_expression_make(parser->arena, GV_EXPRESSION_CALL, first->position, 1, result));
        (*result)->name = "head";
    }
    return GV_OK;
}
