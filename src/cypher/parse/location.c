/* Locations with their options, and the clauses that read from them. */
#include "cypher/parse/parser.h"

/* Option values have a small grammar of their own, so that no later message can quote a part of one. A bare
 * word is a string. */
static gv_status parse_option_value(gv_parser *parser, gv_expression **result) {
    if (gv_parser_at_literal(parser)) {
        return gv_parse_literal(parser, result);
    }
    if (gv_parser_at(parser, "$")) {
        return gv_parse_parameter(parser, result);
    }
    if (gv_parser_at(parser, "{")) {
        return gv_parse_map(parser, parse_option_value, result);
    }
    if (gv_parser_at(parser, "[") || gv_parser_at(parser, "(")) {
        const char *closer = gv_parser_at(parser, "[") ? "]" : ")";
        GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LIST));
        parser->token++;
        return gv_parse_items(parser, parse_option_value, closer, *result);
    }
    const char *word;
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
    GV_TRY(gv_parse_name(parser, "a literal or a parameter", &word));
    (*result)->value = gv_text(gv_string_of(word));
    return GV_OK;
}

static gv_status parse_option(gv_parser *parser, gv_location *location) {
    gv_option_expression option;
    GV_TRY(gv_parse_name(parser, "an option's name", &option.name));
    if (gv_parser_at(parser, ",") || gv_parser_at(parser, ")")) {
        GV_NEED(option.value = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
        option.value->value = gv_boolean(true);
    } else {
        if (!gv_parser_accept(parser, "=")) {
            gv_parser_accept(parser, ":=");
        }
        GV_TRY(parse_option_value(parser, &option.value));
    }
    return gv_push(parser->arena, &location->options, option);
}

gv_status gv_parse_options(gv_parser *parser, gv_location *location) {
    if (gv_parser_accept(parser, "( )") || !gv_parser_accept(parser, "(")) {
        return GV_OK;
    }
    parser->secret = true;
    do {
        GV_TRY(parse_option(parser, location));
    } while (gv_parser_accept(parser, ","));
    if (!gv_parser_accept(parser, ")")) {
        return gv_parser_unexpected(parser, "',' or ')'");
    }
    parser->secret = false;
    return GV_OK;
}

gv_status gv_parse_location(gv_parser *parser, gv_location *location) {
    if (gv_parser_at(parser, "(")) {
        GV_TRY(parse_option_value(parser, &location->where));
    } else if (parser->token->kind == GV_TOKEN_STRING || gv_parser_at(parser, "$") ||
               gv_parser_at(parser, "[")) {
        GV_TRY(gv_parse_expression(parser, &location->where));
    } else {
        return gv_parser_unexpected(parser, "a path or a URL in quotes, a list of them, or a parameter");
    }
    return gv_parse_options(parser, location);
}

static gv_status add_option(gv_parser *parser, gv_location *location, const char *name, gv_value value) {
    gv_option_expression option = {name, gv_parser_node(parser, GV_EXPRESSION_LITERAL)};
    GV_NEED(option.value);
    option.value->value = value;
    return gv_push(parser->arena, &location->options, option);
}

/* Neo4j's form guesses at nothing, and gives every field as text. */
static gv_status parse_load_csv(gv_parser *parser, gv_clause *clause) {
    gv_location *location = &clause->location;
    gv_value delimiter = gv_text(gv_string_of(","));
    bool has_header = gv_parser_accept(parser, "WITH HEADERS");
    GV_TRY(gv_parser_expect(parser, "FROM"));
    GV_TRY(gv_parse_expression(parser, &location->where));
    GV_TRY(gv_parser_expect(parser, "AS"));
    GV_TRY(gv_parse_name(parser, "a variable", &clause->name));
    if (gv_parser_accept(parser, "FIELDTERMINATOR")) {
        GV_TRY(parser->token->kind == GV_TOKEN_STRING
                   ? gv_parse_string(parser, &delimiter)
                   : gv_parser_unexpected(parser, "a character in quotes"));
    }
    GV_TRY(add_option(parser, location, "format", gv_text(gv_string_of("csv"))));
    GV_TRY(add_option(parser, location, "header", gv_boolean(has_header)));
    GV_TRY(add_option(parser, location, "delim", delimiter));
    GV_TRY(add_option(parser, location, "skip", gv_integer(0)));
    GV_TRY(add_option(parser, location, "typed_header", gv_boolean(false)));
    return add_option(parser, location, "all_text", gv_boolean(true));
}

static gv_status parse_expected_columns(gv_parser *parser, gv_schema *expected) {
    GV_TRY(gv_parser_expect(parser, "("));
    do {
        gv_field field;
        GV_TRY(gv_parse_name(parser, "a column's name", &field.name));
        GV_TRY(gv_parse_type(parser, &field.type));
        GV_TRY(gv_push(parser->arena, expected, field));
    } while (gv_parser_accept(parser, ","));
    return gv_parser_expect(parser, ")");
}

gv_status gv_parse_load(gv_parser *parser, gv_clause *clause) {
    if (gv_parser_accept(parser, "CSV")) {
        return parse_load_csv(parser, clause);
    }
    if (gv_parser_accept(parser, "WITH HEADERS")) {
        GV_TRY(parse_expected_columns(parser, &clause->location.expected));
    }
    GV_TRY(gv_parser_expect(parser, "FROM"));
    GV_TRY(gv_parse_location(parser, &clause->location));
    return gv_parse_where(parser, &clause->where);
}
