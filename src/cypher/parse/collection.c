/* Lists, comprehensions, maps and map projections. */
#include "cypher/parse/parser.h"

static gv_status expect_comma_or(gv_parser *parser, const char *closer) {
    if (gv_parser_accept(parser, closer)) {
        return GV_OK;
    }
    const char *expected = gv_arena_printf(parser->arena, "',' or '%s'", closer);
    GV_NEED(expected);
    return gv_parser_unexpected(parser, expected);
}

gv_status gv_parse_items(gv_parser *parser, gv_expression_parser item, const char *closer,
                         gv_expression *parent) {
    if (gv_parser_accept(parser, closer)) {
        return GV_OK;
    }
    do {
        GV_TRY(gv_parse_argument(parser, item, parent));
    } while (gv_parser_accept(parser, ","));
    return expect_comma_or(parser, closer);
}

/* The last `symbol` directly inside the brackets that open at the next token, or NULL. */
static const gv_token *find_inside(const gv_parser *parser, const char *symbol) {
    const gv_token *found = NULL;
    const gv_token *end = parser->token + parser->token->span;
    for (const gv_token *token = parser->token + 1; token < end; token = gv_token_after(token)) {
        if (gv_parser_match(parser, token, symbol)) {
            found = token;
        }
    }
    return found;
}

static gv_status parse_filter(gv_parser *parser, gv_expression **result) {
    if (gv_parser_accept(parser, "WHERE")) {
        return gv_parse_expression(parser, result);
    }
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
    (*result)->value = gv_boolean(true);
    return GV_OK;
}

static gv_status parse_list_comprehension(gv_parser *parser, gv_expression **result) {
    gv_expression *comprehension = *result = gv_parser_node(parser, GV_EXPRESSION_COMPREHENSION);
    GV_NEED(comprehension);
    parser->token++;
    GV_TRY(gv_parse_iteration(parser, comprehension));
    GV_TRY(gv_parse_argument(parser, parse_filter, comprehension));
    if (gv_parser_accept(parser, "|")) {
        parser->bar = NULL;
        GV_TRY(gv_parse_argument(parser, gv_parse_expression, comprehension));
    } else {
        gv_expression *item = gv_parser_node(parser, GV_EXPRESSION_VARIABLE);
        GV_NEED(item);
        item->name = comprehension->keys.items[0];
        GV_TRY(gv_push(parser->arena, &comprehension->arguments, item));
    }
    return gv_parser_expect(parser, "]");
}

/* NULL for a plain list. */
static gv_expression_parser comprehension_parser(const gv_parser *parser) {
    gv_parser inside = *parser;
    const gv_token *first = ++inside.token;
    bool named = gv_token_is_name(first) && !gv_parser_at_literal(&inside);
    if (named && gv_parser_match(parser, first + 1, "IN")) {
        return find_inside(parser, "|") || !find_inside(parser, ",") ? parse_list_comprehension : NULL;
    }
    const gv_token *path = named && gv_parser_match(parser, first + 1, "=") ? first + 2 : first;
    bool is_path = gv_parser_sees_pattern(parser, path) || gv_parser_sees_shortest_path(parser, path);
    return is_path && find_inside(parser, "|") ? gv_parse_pattern_comprehension : NULL;
}

gv_status gv_parse_brackets(gv_parser *parser, gv_expression **result) {
    gv_expression_parser comprehension = comprehension_parser(parser);
    if (comprehension) {
        const gv_token *outer_bar = parser->bar;
        parser->bar = find_inside(parser, "|");
        GV_TRY(comprehension(parser, result));
        parser->bar = outer_bar;
        return GV_OK;
    }
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LIST));
    parser->token++;
    return gv_parse_items(parser, gv_parse_expression, "]", *result);
}

/* A key that comes again keeps its place and takes the later value. */
static gv_status add_entry(gv_parser *parser, gv_lookup *seen, gv_expression *map, const char *key,
                           gv_expression *value) {
    uint32_t *index = gv_lookup_place_name(parser->arena, seen, key);
    GV_NEED(index);
    if (*index != GV_ABSENT) {
        map->arguments.items[*index] = value;
        return GV_OK;
    }
    *index = map->arguments.count;
    GV_TRY(gv_push(parser->arena, &map->keys, key));
    return gv_push(parser->arena, &map->arguments, value);
}

static gv_status parse_key(gv_parser *parser, const char **key) {
    if (parser->token->kind != GV_TOKEN_STRING) {
        return gv_parse_name(parser, "a key", key);
    }
    gv_value text;
    GV_TRY(gv_parse_string(parser, &text));
    GV_NEED(*key = gv_arena_text(parser->arena, gv_string_data(&text.string), text.string.length));
    if (strlen(*key) != text.string.length) {
        return gv_parser_fail(parser, "InvalidUnicodeCharacter", "A key cannot hold a NUL character");
    }
    return GV_OK;
}

gv_status gv_parse_entries(gv_parser *parser, const char *separator, gv_expression_parser value,
                           gv_expression **result) {
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_MAP));
    if (gv_parser_at(parser, "}")) {
        return GV_OK;
    }
    gv_lookup seen = {0};
    do {
        const char *key;
        gv_expression *entry;
        GV_TRY(parse_key(parser, &key));
        GV_TRY(gv_parser_expect(parser, separator));
        GV_TRY(value(parser, &entry));
        GV_TRY(add_entry(parser, &seen, *result, key, entry));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}

gv_status gv_parse_map(gv_parser *parser, gv_expression_parser value, gv_expression **result) {
    uint32_t position = parser->token->position;
    parser->token++;
    GV_TRY(gv_parse_entries(parser, ":", value, result));
    (*result)->position = position;
    return expect_comma_or(parser, "}");
}

static gv_status parse_selector(gv_parser *parser, const char *subject, const char **key,
                                gv_expression **value) {
    gv_expression *variable = *value = gv_parser_node(parser, GV_EXPRESSION_VARIABLE);
    GV_NEED(variable);
    variable->name = subject;
    if (gv_parser_accept(parser, ". *")) {
        *key = "";
        return GV_OK;
    }
    bool is_property = gv_parser_accept(parser, ".");
    GV_TRY(gv_parse_name(parser, "a key, a variable, .property or .*", key));
    if (**key == '\0') {
        return gv_parser_fail(parser, "UnexpectedSyntax", "A map projection cannot have an empty key");
    }
    if (is_property) {
        GV_NEED(*value = gv_expression_make(parser->arena, GV_EXPRESSION_PROPERTY, variable->position, 1,
                                            &variable));
        (*value)->name = *key;
        return GV_OK;
    }
    variable->name = *key;
    return gv_parser_accept(parser, ":") ? gv_parse_expression(parser, value) : GV_OK;
}

gv_status gv_parse_map_projection(gv_parser *parser, gv_expression **result) {
    gv_expression *projection = *result = gv_parser_node(parser, GV_EXPRESSION_MAP_PROJECTION);
    GV_NEED(projection);
    GV_TRY(gv_parse_argument(parser, gv_parse_variable, projection));
    parser->token++;
    if (gv_parser_accept(parser, "}")) {
        return GV_OK;
    }
    gv_lookup seen = {0};
    do {
        const char *key;
        gv_expression *value;
        GV_TRY(parse_selector(parser, projection->arguments.items[0]->name, &key, &value));
        GV_TRY(add_entry(parser, &seen, projection, key, value));
    } while (gv_parser_accept(parser, ","));
    return expect_comma_or(parser, "}");
}
