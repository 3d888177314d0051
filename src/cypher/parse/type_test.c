/* The types of `x IS :: TYPE`. A type becomes a list of the kinds that it allows, by name; a list in it
 * allows the lists whose items that one allows. */
#include "cypher/parse/parser.h"

/* A phrase stands before any that it starts with. */
static const struct {
    const char *phrase;
    gv_kinds kinds;
} synonyms[] = {
    {"NOTHING", 0},
    {"ANY NODE", GV_KINDS(GV_NODE)},
    {"ANY RELATIONSHIP", GV_KINDS(GV_RELATIONSHIP)},
    {"ANY VALUE", GV_ALL_KINDS},
    {"ANY", GV_ALL_KINDS},
    {"BOOL", GV_KINDS(GV_BOOLEAN)},
    {"INT", GV_KINDS(GV_INTEGER)},
    {"SIGNED INTEGER", GV_KINDS(GV_INTEGER)},
    {"VARCHAR", GV_KINDS(GV_STRING)},
    {"VERTEX", GV_KINDS(GV_NODE)},
    {"EDGE", GV_KINDS(GV_RELATIONSHIP)},
    {"ARRAY", GV_KINDS(GV_LIST)},
};

static gv_status parse_kinds(gv_parser *parser, gv_kinds *kinds) {
    for (size_t i = 0; i < GV_COUNT_OF(synonyms); i++) {
        if (gv_parser_accept(parser, synonyms[i].phrase)) {
            *kinds = synonyms[i].kinds;
            return GV_OK;
        }
    }
    for (gv_kind kind = GV_NULL; kind < GV_KIND_COUNT; kind++) {
        if (gv_parser_accept(parser, gv_kind_name(kind))) {
            *kinds = GV_KINDS(kind);
            return GV_OK;
        }
    }
    return gv_parser_unexpected(parser, "a type as valueType() names it, such as INTEGER or LIST<STRING>");
}

static gv_status add_kinds(gv_parser *parser, gv_kinds kinds, gv_expression *allowed) {
    for (gv_kind kind = GV_NULL; kind < GV_KIND_COUNT; kind++) {
        if (kinds & GV_KINDS(kind)) {
            gv_expression *name = gv_parser_node(parser, GV_EXPRESSION_LITERAL);
            GV_NEED(name);
            name->value = gv_text(gv_string_of(gv_kind_name(kind)));
            GV_TRY(gv_push(parser->arena, &allowed->arguments, name));
        }
    }
    return GV_OK;
}

static gv_status parse_alternative(gv_parser *parser, gv_expression *allowed) {
    gv_kinds kinds;
    GV_TRY(parse_kinds(parser, &kinds));
    bool has_null = kinds != 0;
    if (kinds == GV_KINDS(GV_LIST) && gv_parser_accept(parser, "<")) {
        GV_TRY(gv_parse_argument(parser, gv_parse_type_test, allowed));
        GV_TRY(gv_parser_expect(parser, ">"));
        kinds = 0;
    }
    has_null &= !gv_parser_accept(parser, "NOT NULL") && !gv_parser_accept(parser, "!");
    return add_kinds(parser, has_null ? kinds | GV_KINDS(GV_NULL) : kinds & ~GV_KINDS(GV_NULL), allowed);
}

gv_status gv_parse_type_test(gv_parser *parser, gv_expression **result) {
    GV_TRY(gv_parser_descend(parser));
    GV_NEED(*result = gv_parser_node(parser, GV_EXPRESSION_LIST));
    do {
        GV_TRY(parse_alternative(parser, *result));
    } while (parser->token != parser->bar && gv_parser_accept(parser, "|"));
    parser->depth--;
    return GV_OK;
}
