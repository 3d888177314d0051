/* DDL: tables, indexes and constraints. */
#include <strings.h>

#include "cypher/parse/parser.h"

static gv_status add_column(gv_parser *parser, gv_column_definition column, gv_expression *default_value) {
    GV_TRY(gv_push(parser->arena, &parser->statement->defaults, default_value));
    return gv_push(parser->arena, &parser->statement->definition.columns, column);
}

static gv_status parse_column_name(gv_parser *parser) {
    gv_column_definition column = {0};
    GV_TRY(gv_parse_name(parser, "a column's name", &column.name));
    return add_column(parser, column, NULL);
}

static gv_status set_key(gv_parser *parser, gv_definition *definition, const char *key) {
    if (definition->kind != GV_CREATE_NODE_TABLE) {
        return gv_parser_fail(parser, "InvalidPrimaryKey", "Only CREATE NODE TABLE takes a primary key");
    }
    if (definition->key || gv_parser_at(parser, "PRIMARY KEY")) {
        return gv_parser_fail(parser, "InvalidPrimaryKey", "A table has one primary key");
    }
    definition->key = key;
    return GV_OK;
}

static gv_status parse_column(gv_parser *parser, gv_definition *definition) {
    gv_column_definition column = {0};
    gv_expression *default_value = NULL;
    GV_TRY(gv_parse_name(parser, "a column's name", &column.name));
    GV_TRY(gv_parse_type(parser, &column.type));
    while (true) {
        if (!default_value && gv_parser_accept(parser, "DEFAULT")) {
            GV_TRY(gv_parse_expression(parser, &default_value));
        } else if (gv_parser_accept(parser, "PRIMARY KEY")) {
            GV_TRY(set_key(parser, definition, column.name));
        } else {
            return add_column(parser, column, default_value);
        }
    }
}

static gv_status parse_key(gv_parser *parser, gv_definition *definition) {
    const char *key;
    GV_TRY(gv_parse_name(parser, "a column's name", &key));
    if (gv_parser_at(parser, ",")) {
        return gv_parser_fail(parser, "InvalidPrimaryKey",
                              "A primary key is one column. CREATE CONSTRAINT makes several unique together");
    }
    GV_TRY(set_key(parser, definition, key));
    return gv_parser_expect(parser, ")");
}

/* A column may be called `from`, too. */
static bool at_endpoints(const gv_parser *parser) {
    const gv_token *table = gv_parser_match(parser, parser->token, "FROM");
    return table && gv_token_is_name(table) && gv_parser_match(parser, table + 1, "TO");
}

static gv_status parse_endpoints(gv_parser *parser, gv_definition *definition) {
    gv_endpoint_pair pair;
    GV_TRY(gv_parser_expect(parser, "FROM"));
    GV_TRY(gv_parse_name(parser, "a node table's name", &pair.from));
    GV_TRY(gv_parser_expect(parser, "TO"));
    GV_TRY(gv_parse_name(parser, "a node table's name", &pair.to));
    return gv_push(parser->arena, &definition->endpoints, pair);
}

static bool accept_multiplicity(gv_parser *parser, gv_definition *definition) {
    static const struct {
        const char *spellings[2];
        bool one_source;
        bool one_target;
    } multiplicities[] = {
        {{"MANY_TO_MANY", "MANY_MANY"}, false, false},
        {{"MANY_TO_ONE", "MANY_ONE"}, false, true},
        {{"ONE_TO_MANY", "ONE_MANY"}, true, false},
        {{"ONE_TO_ONE", "ONE_ONE"}, true, true},
    };
    for (size_t i = 0; i < GV_COUNT_OF(multiplicities); i++) {
        if (gv_parser_accept(parser, multiplicities[i].spellings[0]) ||
            gv_parser_accept(parser, multiplicities[i].spellings[1])) {
            definition->at_most_one[GV_FORWARD] = multiplicities[i].one_target;
            definition->at_most_one[!GV_FORWARD] = multiplicities[i].one_source;
            return true;
        }
    }
    return false;
}

static gv_status parse_table_element(gv_parser *parser, gv_definition *definition) {
    if (gv_parser_accept(parser, "PRIMARY KEY (")) {
        return parse_key(parser, definition);
    }
    if (definition->kind == GV_CREATE_REL_TABLE) {
        if (definition->endpoints.count == 0 || at_endpoints(parser)) {
            return parse_endpoints(parser, definition);
        }
        if (accept_multiplicity(parser, definition)) {
            return GV_OK;
        }
    }
    return parse_column(parser, definition);
}

/* NeuG's hint about the order of neighbours changes no result, so it is accepted. */
static gv_status parse_table_options(gv_parser *parser) {
    gv_location hints = {0};
    GV_TRY(gv_parse_options(parser, &hints));
    GV_EACH (option, hints.options) {
        if (strcasecmp(option->name, "sort_key_for_nbr") != 0) {
            return gv_fail_at(parser->context, option->value->position, GV_SYNTAX_ERROR, "UnknownOption",
                              "A table has no option `%s`", option->name);
        }
    }
    return GV_OK;
}

static gv_status parse_create_table(gv_parser *parser, gv_definition *definition) {
    definition->conditional = gv_parser_accept(parser, "IF NOT EXISTS");
    GV_TRY(gv_parse_name(parser, "a table's name", &definition->table));
    if (gv_parser_at(parser, "AS")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "To make a table from a query, write COPY %s FROM (query)", definition->table);
    }
    GV_TRY(gv_parser_expect(parser, "("));
    do {
        GV_TRY(parse_table_element(parser, definition));
    } while (gv_parser_accept(parser, ","));
    if (!gv_parser_accept(parser, ")")) {
        return gv_parser_unexpected(parser, "',', ')', DEFAULT or PRIMARY KEY");
    }
    return gv_parser_accept(parser, "WITH") ? parse_table_options(parser) : GV_OK;
}

static gv_status parse_drop(gv_parser *parser, gv_definition *definition) {
    bool is_table = definition->kind == GV_DROP_TABLE;
    bool before = gv_parser_accept(parser, "IF EXISTS");
    GV_TRY(gv_parse_name(parser, "a name", is_table ? &definition->table : &definition->name));
    definition->conditional = before || gv_parser_accept(parser, "IF EXISTS");
    return GV_OK;
}

/* The word is optional, and may also be the column's own name. */
static void skip_column_word(gv_parser *parser, unsigned words_after) {
    const gv_token *after = gv_parser_match(parser, parser->token, "COLUMN");
    for (unsigned i = 0; after && i < words_after; i++) {
        if (!gv_token_is_name(after + i)) {
            return;
        }
    }
    parser->token += after != NULL;
}

static gv_status parse_rename(gv_parser *parser, gv_definition *definition) {
    definition->kind = GV_RENAME_TABLE;
    if (!gv_parser_at(parser, "TO") || gv_parser_at(parser, "TO TO")) {
        definition->kind = GV_RENAME_COLUMN;
        skip_column_word(parser, 3);
        GV_TRY(parse_column_name(parser));
    }
    GV_TRY(gv_parser_expect(parser, "TO"));
    return gv_parse_name(parser, "the new name", &definition->name);
}

static gv_status parse_alter(gv_parser *parser, gv_definition *definition) {
    GV_TRY(gv_parse_name(parser, "a table's name", &definition->table));
    if (gv_parser_accept(parser, "ADD")) {
        skip_column_word(parser, 2);
        definition->conditional = gv_parser_accept(parser, "IF NOT EXISTS");
        definition->kind = at_endpoints(parser) ? GV_ADD_ENDPOINTS : GV_ADD_COLUMN;
        return at_endpoints(parser) ? parse_endpoints(parser, definition) : parse_column(parser, definition);
    }
    if (gv_parser_accept(parser, "DROP")) {
        definition->kind = GV_DROP_COLUMN;
        skip_column_word(parser, 1);
        definition->conditional = gv_parser_accept(parser, "IF EXISTS");
        return parse_column_name(parser);
    }
    return gv_parser_accept(parser, "RENAME") ? parse_rename(parser, definition)
                                              : gv_parser_unexpected(parser, "ADD, DROP or RENAME");
}

/* The `(n:Label)` or `()-[r:TYPE]-()` of an index or a constraint. */
static gv_status parse_subject(gv_parser *parser, gv_definition *definition, const char **variable) {
    definition->on_relationships =
        gv_parser_accept(parser, "( ) - [") || gv_parser_accept(parser, "( ) < - [");
    if (!definition->on_relationships) {
        GV_TRY(gv_parser_expect(parser, "("));
    }
    GV_TRY(gv_parse_name(parser, "a variable", variable));
    GV_TRY(gv_parser_expect(parser, ":"));
    GV_TRY(gv_parse_name(parser, "a label or a type", &definition->table));
    if (!definition->on_relationships) {
        return gv_parser_expect(parser, ")");
    }
    return gv_parser_accept(parser, "] - > ( )") ? GV_OK : gv_parser_expect(parser, "] - ( )");
}

/* With a variable, each property is written after it and a dot. */
static gv_status parse_property(gv_parser *parser, const char *variable) {
    if (variable) {
        gv_expression *used;
        GV_TRY(gv_parse_variable(parser, &used));
        if (strcmp(used->name, variable) != 0) {
            return gv_fail_at(parser->context, used->position, GV_SYNTAX_ERROR, "UndefinedVariable",
                              "Variable `%s` is not defined. Did you mean `%s`?", used->name, variable);
        }
        GV_TRY(gv_parser_expect(parser, "."));
    }
    return parse_column_name(parser);
}

static gv_status parse_properties(gv_parser *parser, const char *variable) {
    if (!gv_parser_accept(parser, "(")) {
        return parse_property(parser, variable);
    }
    do {
        GV_TRY(parse_property(parser, variable));
    } while (gv_parser_accept(parser, ","));
    return gv_parser_expect(parser, ")");
}

static gv_status parse_optional_name(gv_parser *parser, gv_definition *definition) {
    if (!gv_parser_at(parser, "FOR (") && !gv_parser_at(parser, "ON (") && !gv_parser_at(parser, "ON :") &&
        !gv_parser_at(parser, "IF NOT EXISTS")) {
        GV_TRY(gv_parse_name(parser, "a name or FOR", &definition->name));
    }
    definition->conditional = gv_parser_accept(parser, "IF NOT EXISTS");
    return GV_OK;
}

static gv_status parse_create_index(gv_parser *parser, gv_definition *definition) {
    const char *variable = NULL;
    GV_TRY(parse_optional_name(parser, definition));
    if (gv_parser_accept(parser, "ON :")) {
        GV_TRY(gv_parse_name(parser, "a label", &definition->table));
    } else {
        GV_TRY(gv_parser_expect(parser, "FOR"));
        GV_TRY(parse_subject(parser, definition, &variable));
        GV_TRY(gv_parser_expect(parser, "ON"));
    }
    return parse_properties(parser, variable);
}

static gv_status parse_create_constraint(gv_parser *parser, gv_definition *definition) {
    const char *variable;
    GV_TRY(parse_optional_name(parser, definition));
    GV_TRY(gv_parser_accept(parser, "ON") ? GV_OK : gv_parser_expect(parser, "FOR"));
    GV_TRY(parse_subject(parser, definition, &variable));
    GV_TRY(gv_parser_accept(parser, "ASSERT") ? GV_OK : gv_parser_expect(parser, "REQUIRE"));
    GV_TRY(parse_properties(parser, variable));
    if (gv_parser_accept(parser, "IS UNIQUE") || gv_parser_accept(parser, "IS NODE UNIQUE") ||
        gv_parser_accept(parser, "IS RELATIONSHIP UNIQUE") || gv_parser_accept(parser, "IS REL UNIQUE")) {
        return GV_OK;
    }
    return gv_parser_fail(
        parser, "UnexpectedSyntax",
        "Expected IS UNIQUE, the one kind of constraint. CREATE NODE TABLE enforces types and a key");
}

static gv_status refuse_index_kind(gv_parser *parser, gv_definition *definition) {
    (void)definition;
    return gv_parser_fail(
        parser, "UnexpectedSyntax",
        "This kind of index is not supported. Write CREATE INDEX FOR (n:Label) ON (n.property)");
}

typedef struct definition_syntax {
    const char *phrase;
    gv_definition_kind kind;
    gv_status (*parse)(gv_parser *parser, gv_definition *definition);
} definition_syntax;

static const definition_syntax definition_syntaxes[] = {
    {"CREATE NODE TABLE", GV_CREATE_NODE_TABLE, parse_create_table},
    {"CREATE REL TABLE", GV_CREATE_REL_TABLE, parse_create_table},
    {"CREATE INDEX", GV_CREATE_INDEX, parse_create_index},
    {"CREATE RANGE INDEX", GV_CREATE_INDEX, parse_create_index},
    {"CREATE BTREE INDEX", GV_CREATE_INDEX, parse_create_index},
    {"CREATE TEXT INDEX", GV_CREATE_INDEX, parse_create_index},
    {"CREATE FULLTEXT INDEX", GV_CREATE_INDEX, refuse_index_kind},
    {"CREATE VECTOR INDEX", GV_CREATE_INDEX, refuse_index_kind},
    {"CREATE POINT INDEX", GV_CREATE_INDEX, refuse_index_kind},
    {"CREATE LOOKUP INDEX", GV_CREATE_INDEX, refuse_index_kind},
    {"CREATE CONSTRAINT", GV_CREATE_CONSTRAINT, parse_create_constraint},
    {"ALTER TABLE", GV_RENAME_TABLE, parse_alter},
    {"DROP TABLE", GV_DROP_TABLE, parse_drop},
    {"DROP INDEX", GV_DROP_INDEX, parse_drop},
    {"DROP CONSTRAINT", GV_DROP_CONSTRAINT, parse_drop},
};

static const definition_syntax *find_syntax(const gv_parser *parser) {
    for (size_t i = 0; i < GV_COUNT_OF(definition_syntaxes); i++) {
        const gv_token *after = gv_parser_match(parser, parser->token, definition_syntaxes[i].phrase);
        /* In `CREATE index = (a)-->(b)` the word names a path. */
        if (after && !gv_parser_match(parser, after, "=")) {
            return &definition_syntaxes[i];
        }
    }
    return NULL;
}

bool gv_parser_at_definition(const gv_parser *parser) {
    return gv_parser_at(parser, "DROP") || gv_parser_at(parser, "ALTER") ||
           (gv_parser_at(parser, "CREATE") && (gv_parser_at(parser, "CREATE TABLE") || find_syntax(parser)));
}

gv_status gv_parse_definition(gv_parser *parser) {
    const definition_syntax *syntax = find_syntax(parser);
    if (!syntax) {
        const char *expected = gv_parser_at(parser, "CREATE") ? "NODE TABLE or REL TABLE"
                               : gv_parser_at(parser, "DROP") ? "TABLE, INDEX or CONSTRAINT"
                                                              : "TABLE";
        parser->token++;
        return gv_parser_unexpected(parser, expected);
    }
    gv_parser_accept(parser, syntax->phrase);
    parser->statement->definition.kind = syntax->kind;
    return syntax->parse(parser, &parser->statement->definition);
}
