/* Patterns: nodes, relationships, label expressions, repetition and path modes. */
#include "cypher/parse/parser.h"

static bool sees_node(const gv_parser *parser, const gv_token *token) {
    if (!gv_parser_match(parser, token, "(")) {
        return false;
    }
    const gv_token *next = token + 1 + gv_token_is_name(token + 1);
    if (gv_parser_match(parser, next, "{")) {
        next = gv_token_after(next);
    }
    return gv_parser_match(parser, next, ")") || gv_parser_match(parser, next, ":") ||
           gv_parser_match(parser, next, "WHERE") || (next > token + 1 && gv_parser_match(parser, next, "$"));
}

static const gv_token *skip_if(const gv_parser *parser, const gv_token *token, const char *symbol) {
    return gv_parser_match(parser, token, symbol) ? gv_token_after(token) : token;
}

bool gv_parser_sees_pattern(const gv_parser *parser, const gv_token *token) {
    if (!sees_node(parser, token)) {
        return false;
    }
    token = gv_parser_match(parser, skip_if(parser, gv_token_after(token), "<"), "-");
    token = token ? gv_parser_match(parser, skip_if(parser, token, "["), "-") : NULL;
    if (!token) {
        return false;
    }
    token = skip_if(parser, token, ">");
    return sees_node(parser, skip_if(parser, skip_if(parser, skip_if(parser, token, "{"), "+"), "*"));
}

bool gv_parser_sees_shortest_path(const gv_parser *parser, const gv_token *token) {
    return gv_parser_match(parser, token, "SHORTESTPATH (") ||
           gv_parser_match(parser, token, "ALLSHORTESTPATHS (");
}

static gv_status parse_label_alternatives(gv_parser *parser, gv_expression **result);

static gv_status parse_label(gv_parser *parser, gv_expression **result) {
    GV_TRY(gv_parser_descend(parser));
    if (gv_parser_accept(parser, "(")) {
        GV_TRY(parse_label_alternatives(parser, result));
        GV_TRY(gv_parser_expect(parser, ")"));
    } else if (gv_parser_accept(parser, "!")) {
        GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_NOT));
        GV_TRY(gv_parse_argument(parser, parse_label, *result));
    } else {
        GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_HAS_LABEL));
        if (!gv_parser_accept(parser, "%")) {
            GV_TRY(gv_parse_name(parser, "a label or a type", &(*result)->name));
        }
    }
    parser->depth--;
    return GV_OK;
}

static bool accept_label_and(gv_parser *parser) {
    return gv_parser_accept(parser, ":") || gv_parser_accept(parser, "&");
}

/* A bar ends the labels if it belongs to the comprehension or the FOREACH around them. */
static bool accept_label_or(gv_parser *parser) {
    const gv_token *next = gv_parser_match(parser, parser->token, "|");
    if (!next || parser->token == parser->bar ||
        (gv_token_is_name(next) && gv_parser_match(parser, next + 1, ":"))) {
        return false;
    }
    parser->token = skip_if(parser, next, ":");
    return true;
}

static gv_status parse_labels(gv_parser *parser, gv_expression **result) {
    return gv_parse_joined(parser, GV_EXPRESSION_AND, accept_label_and, parse_label, result);
}

static gv_status parse_label_alternatives(gv_parser *parser, gv_expression **result) {
    return gv_parse_joined(parser, GV_EXPRESSION_OR, accept_label_or, parse_labels, result);
}

gv_status gv_parse_label_test(gv_parser *parser, gv_expression **result) {
    GV_TRY(gv_parser_expect(parser, ":"));
    return parse_label_alternatives(parser, result);
}

/* The variable and the labels of a node or a relationship. */
static gv_status parse_head(gv_parser *parser, const char **name, gv_expression **label_test) {
    if (gv_token_is_name(parser->token) && !gv_parser_at(parser, "WHERE")) {
        GV_TRY(gv_parse_name(parser, "a variable", name));
    }
    return gv_parser_at(parser, ":") ? gv_parse_label_test(parser, label_test) : GV_OK;
}

static gv_status parse_properties(gv_parser *parser, gv_expression **properties) {
    if (gv_parser_at(parser, "$")) {
        return gv_parse_parameter(parser, properties);
    }
    return gv_parser_at(parser, "{") ? gv_parse_map(parser, gv_parse_expression, properties) : GV_OK;
}

static gv_status parse_node(gv_parser *parser, gv_path_pattern *path) {
    gv_node_pattern node = {.position = parser->token->position};
    if (gv_parser_at(parser, "( (")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "A path in parentheses is not supported. Repeat one relationship, as in "
                              "-[:R]->{1,3}, or filter its steps with -[:R*1..3 (r, n | WHERE ...)]->");
    }
    if (!gv_parser_accept(parser, "(")) {
        return gv_parser_unexpected(parser, "a node in parentheses");
    }
    GV_TRY(parse_head(parser, &node.name, &node.label_test));
    GV_TRY(parse_properties(parser, &node.properties));
    GV_TRY(gv_parse_where(parser, &node.where));
    GV_TRY(gv_parser_expect(parser, ")"));
    return gv_push(parser->arena, &path->nodes, node);
}

static gv_status add_repetition(gv_parser *parser, gv_rel_pattern *rel, uint32_t least, uint32_t most) {
    if (rel->repetition) {
        return gv_parser_fail(parser, "InvalidRelationshipPattern", "This relationship already has a length");
    }
    GV_NEED(rel->repetition = gv_arena_new(parser->arena, gv_repetition));
    *rel->repetition = (gv_repetition){.least = least, .most = most, .cost = GV_NO_SLOT};
    return GV_OK;
}

static gv_status parse_bound(gv_parser *parser, uint32_t *bound) {
    if (parser->token->kind != GV_TOKEN_NUMBER && !gv_parser_at(parser, "-") && !gv_parser_at(parser, "$")) {
        return GV_OK;
    }
    uint32_t position = parser->token->position;
    gv_value value = gv_null();
    if (parser->token->kind == GV_TOKEN_NUMBER) {
        GV_TRY(gv_parse_numeral(parser, false, &value));
    }
    if (value.kind != GV_INTEGER || value.integer >= GV_UNBOUNDED) {
        return gv_fail_at(parser->context, position, GV_SYNTAX_ERROR, "InvalidRelationshipPattern",
                          "A path's length must be written as an integer from 0 to %u", GV_UNBOUNDED - 1);
    }
    *bound = (uint32_t)value.integer;
    return GV_OK;
}

/* `2`, `2..`, `..3`, `2..3` or nothing, with `separator` for the dots. */
static gv_status parse_range(gv_parser *parser, const char *separator, gv_repetition *repetition) {
    bool has_least = parser->token->kind == GV_TOKEN_NUMBER;
    GV_TRY(parse_bound(parser, &repetition->least));
    if (gv_parser_accept(parser, separator)) {
        return parse_bound(parser, &repetition->most);
    }
    if (has_least) {
        repetition->most = repetition->least;
    }
    return GV_OK;
}

static gv_status parse_mode(gv_parser *parser, gv_repetition *repetition) {
    static const char *const modes[] = {
        [GV_PATH_TRAIL] = "TRAIL",        [GV_PATH_ACYCLIC] = "ACYCLIC",
        [GV_PATH_SHORTEST] = "SHORTEST",  [GV_PATH_ALL_SHORTEST] = "ALL SHORTEST",
        [GV_PATH_CHEAPEST] = "WSHORTEST", [GV_PATH_ALL_CHEAPEST] = "ALL WSHORTEST",
    };
    for (unsigned mode = 0; mode < GV_COUNT_OF(modes); mode++) {
        if (gv_parser_accept(parser, modes[mode])) {
            repetition->mode = (gv_path_mode)mode;
            break;
        }
    }
    if (repetition->mode != GV_PATH_CHEAPEST && repetition->mode != GV_PATH_ALL_CHEAPEST) {
        return GV_OK;
    }
    GV_TRY(gv_parser_expect(parser, "("));
    GV_TRY(gv_parse_name(parser, "the property that holds the weight", &repetition->weight_name));
    return gv_parser_expect(parser, ")");
}

static gv_status parse_step_filter(gv_parser *parser, gv_repetition *repetition) {
    GV_TRY(gv_parse_name(parser, "a variable for each relationship", &repetition->rel_name));
    GV_TRY(gv_parser_expect(parser, ","));
    GV_TRY(gv_parse_name(parser, "a variable for each node", &repetition->node_name));
    GV_TRY(gv_parser_expect(parser, "| WHERE"));
    GV_TRY(gv_parse_expression(parser, &repetition->condition));
    return gv_parser_expect(parser, ")");
}

static gv_status parse_rel_detail(gv_parser *parser, gv_rel_pattern *rel) {
    GV_TRY(parse_head(parser, &rel->name, &rel->label_test));
    if (gv_parser_accept(parser, "*")) {
        GV_TRY(add_repetition(parser, rel, 1, GV_UNBOUNDED));
        GV_TRY(parse_mode(parser, rel->repetition));
        GV_TRY(parse_range(parser, "..", rel->repetition));
        if (gv_parser_accept(parser, "(")) {
            GV_TRY(parse_step_filter(parser, rel->repetition));
        }
    } else if (gv_parser_at(parser, "..") || parser->token->kind == GV_TOKEN_NUMBER) {
        return gv_parser_fail(parser, "InvalidRelationshipPattern",
                              "A length starts with *, as in [:R*1..3]");
    }
    GV_TRY(parse_properties(parser, &rel->properties));
    GV_TRY(gv_parse_where(parser, &rel->where));
    return gv_parser_expect(parser, "]");
}

/* The `+`, `*` or `{1,3}` after an arrow. */
static gv_status parse_quantifier(gv_parser *parser, gv_rel_pattern *rel) {
    if (gv_parser_accept(parser, "+")) {
        return add_repetition(parser, rel, 1, GV_UNBOUNDED);
    }
    if (gv_parser_accept(parser, "*")) {
        return add_repetition(parser, rel, 0, GV_UNBOUNDED);
    }
    if (!gv_parser_accept(parser, "{")) {
        return GV_OK;
    }
    if (gv_parser_at(parser, "}")) {
        return gv_parser_unexpected(parser, "a length");
    }
    GV_TRY(add_repetition(parser, rel, 0, GV_UNBOUNDED));
    GV_TRY(parse_range(parser, ",", rel->repetition));
    return gv_parser_expect(parser, "}");
}

static gv_status parse_rel(gv_parser *parser, gv_path_pattern *path) {
    gv_rel_pattern rel = {.position = parser->token->position};
    bool left = gv_parser_accept(parser, "<");
    GV_TRY(gv_parser_expect(parser, "-"));
    if (gv_parser_accept(parser, "[")) {
        GV_TRY(parse_rel_detail(parser, &rel));
    }
    GV_TRY(gv_parser_expect(parser, "-"));
    bool right = gv_parser_accept(parser, ">");
    rel.arrow = left == right ? GV_ARROW_EITHER : left ? GV_ARROW_LEFT : GV_ARROW_RIGHT;
    GV_TRY(parse_quantifier(parser, &rel));
    return gv_push(parser->arena, &path->rels, rel);
}

static gv_status parse_steps(gv_parser *parser, gv_path_pattern *path) {
    GV_TRY(parse_node(parser, path));
    while (gv_parser_at(parser, "-") || gv_parser_at(parser, "< -")) {
        GV_TRY(parse_rel(parser, path));
        GV_TRY(parse_node(parser, path));
    }
    return GV_OK;
}

/* Reads what may come before a path to ask for the shortest. GV_PATH_TRAIL if there is nothing. */
static gv_path_mode accept_selector(gv_parser *parser) {
    if (gv_parser_accept(parser, "SHORTESTPATH (") || gv_parser_accept(parser, "ANY SHORTEST")) {
        return GV_PATH_SHORTEST;
    }
    if (gv_parser_accept(parser, "ALLSHORTESTPATHS (") || gv_parser_accept(parser, "ALL SHORTEST")) {
        return GV_PATH_ALL_SHORTEST;
    }
    const gv_token *count = gv_parser_match(parser, parser->token, "SHORTEST");
    if (count && count->length == 1 && parser->text[count->position] == '1') {
        parser->token = count + 1;
        return GV_PATH_SHORTEST;
    }
    return GV_PATH_TRAIL;
}

static gv_status select_shortest(gv_parser *parser, gv_path_pattern *path, gv_path_mode mode) {
    gv_rel_pattern *rel = path->rels.items;
    if (path->rels.count != 1 || (rel->repetition && rel->repetition->mode != GV_PATH_TRAIL)) {
        return gv_fail_at(
            parser->context, path->nodes.items[0].position, GV_SYNTAX_ERROR, "InvalidShortestPath",
            "A shortest path needs one relationship without a mode of its own, as in (a)-[*]->(b)");
    }
    if (!rel->repetition) {
        GV_TRY(add_repetition(parser, rel, 1, 1));
    }
    rel->repetition->mode = mode;
    return GV_OK;
}

gv_status gv_parse_path(gv_parser *parser, gv_pattern *pattern) {
    gv_path_pattern path = {.slot = GV_NO_SLOT};
    if (gv_token_is_name(parser->token) && gv_parser_match(parser, parser->token + 1, "=")) {
        GV_TRY(gv_parse_name(parser, "a variable", &path.name));
        parser->token++;
    }
    bool is_call = gv_parser_sees_shortest_path(parser, parser->token);
    gv_path_mode mode = accept_selector(parser);
    GV_TRY(parse_steps(parser, &path));
    if (is_call) {
        GV_TRY(gv_parser_expect(parser, ")"));
    }
    if (mode != GV_PATH_TRAIL) {
        GV_TRY(select_shortest(parser, &path, mode));
    }
    return gv_push(parser->arena, pattern, path);
}

gv_status gv_parse_pattern(gv_parser *parser, gv_pattern *pattern) {
    do {
        GV_TRY(gv_parse_path(parser, pattern));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}
