/* Statements other than DDL: queries, COPY, SHOW, transactions and those that name a location. */
#include "cypher/parse/parser.h"

static gv_status parse_enclosed_query(gv_parser *parser) {
    GV_TRY(gv_parser_expect(parser, "("));
    GV_TRY(gv_parse_query(parser, &parser->statement->query));
    return gv_parser_expect(parser, ")");
}

static gv_status parse_copy(gv_parser *parser) {
    gv_statement *statement = parser->statement;
    if (gv_parser_at(parser, "(")) {
        statement->kind = GV_STATEMENT_COPY_TO;
        GV_TRY(parse_enclosed_query(parser));
        GV_TRY(gv_parser_expect(parser, "TO"));
        return gv_parse_location(parser, &statement->location);
    }
    if (gv_parser_at(parser, "TEMP") && !gv_parser_at(parser, "TEMP FROM")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "There are no temporary tables. Use LOAD FROM, or COPY and later DROP TABLE");
    }
    GV_TRY(gv_parse_name(parser, "a table's name or a query in parentheses", &statement->table));
    if (gv_parser_at(parser, "TO")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "COPY exports a query. Write COPY (MATCH ... RETURN ...) TO 'file'");
    }
    GV_TRY(gv_parser_expect(parser, "FROM"));
    if (gv_parser_at(parser, "(") && parser->token[1].kind == GV_TOKEN_WORD) {
        GV_TRY(parse_enclosed_query(parser));
        return gv_parse_options(parser, &statement->location);
    }
    return gv_parse_location(parser, &statement->location);
}

static gv_status parse_shown(gv_parser *parser, const char **procedure) {
    static const char *const subjects[][3] = {
        {"TABLES", "TABLE", "show_tables"},
        {"INDEXES", "INDEX", "show_indexes"},
        {"CONSTRAINTS", "CONSTRAINT", "show_constraints"},
        {"FUNCTIONS", "FUNCTION", "show_functions"},
        {"PROCEDURES", "PROCEDURE", "show_procedures"},
    };
    gv_parser_accept(parser, "ALL");
    for (size_t i = 0; i < GV_COUNT_OF(subjects); i++) {
        if (gv_parser_accept(parser, subjects[i][0]) || gv_parser_accept(parser, subjects[i][1])) {
            *procedure = subjects[i][2];
            return GV_OK;
        }
    }
    return gv_parser_unexpected(parser, "TABLES, INDEXES, CONSTRAINTS, FUNCTIONS or PROCEDURES");
}

/* A call of a procedure, whose YIELD is a WITH if a RETURN follows, and otherwise the RETURN. */
static gv_status parse_show(gv_parser *parser) {
    GV_NEED(parser->statement->query = gv_parser_new_query(parser));
    gv_branch *branch = parser->statement->query->branches.items;
    gv_clause *clause = gv_parser_add_clause(parser, branch, GV_CLAUSE_PROCEDURE);
    GV_NEED(clause);
    clause->has_parentheses = true;
    GV_TRY(parse_shown(parser, &clause->name));
    if (gv_parser_accept(parser, "YIELD")) {
        GV_NEED(clause = gv_parser_add_clause(parser, branch, GV_CLAUSE_PROJECT));
        GV_TRY(gv_parse_projection(parser, &clause->projection));
    }
    GV_TRY(gv_parse_where(parser, &clause->where));
    if (gv_parser_accept(parser, "RETURN")) {
        GV_NEED(clause = gv_parser_add_clause(parser, branch, GV_CLAUSE_PROJECT));
        GV_TRY(gv_parse_projection(parser, &clause->projection));
    }
    clause->returns = clause->kind == GV_CLAUSE_PROJECT;
    return GV_OK;
}

static gv_status parse_extension(gv_parser *parser) {
    gv_parser_accept(parser, "EXTENSION");
    if (parser->token->kind != GV_TOKEN_STRING) {
        return gv_parse_name(parser, "an extension's name", &parser->statement->table);
    }
    gv_value name;
    GV_TRY(gv_parse_string(parser, &name));
    GV_NEED(parser->statement->table =
                gv_arena_text(parser->arena, gv_string_data(&name.string), name.string.length));
    return GV_OK;
}

static gv_status parse_transaction_end(gv_parser *parser) {
    gv_parser_accept(parser, "TRANSACTION");
    return GV_OK;
}

static gv_status parse_begin(gv_parser *parser) {
    gv_parser_accept(parser, "TRANSACTION");
    parser->statement->read_only =
        !gv_parser_accept(parser, "READ WRITE") && gv_parser_accept(parser, "READ ONLY");
    return GV_OK;
}

static gv_status parse_target(gv_parser *parser) {
    return gv_parse_location(parser, &parser->statement->location);
}

typedef struct statement_syntax {
    const char *phrase;
    gv_statement_kind kind;
    gv_status (*parse)(gv_parser *parser);
} statement_syntax;

static const statement_syntax statement_syntaxes[] = {
    {"COPY", GV_STATEMENT_COPY_FROM, parse_copy},
    {"SHOW", GV_STATEMENT_QUERY, parse_show},
    {"INSTALL", GV_STATEMENT_EXTENSION, parse_extension},
    {"UNINSTALL", GV_STATEMENT_EXTENSION, parse_extension},
    {"LOAD", GV_STATEMENT_EXTENSION, parse_extension},
    {"BEGIN", GV_STATEMENT_BEGIN, parse_begin},
    {"COMMIT", GV_STATEMENT_COMMIT, parse_transaction_end},
    {"ROLLBACK", GV_STATEMENT_ROLLBACK, parse_transaction_end},
    {"CHECKPOINT", GV_STATEMENT_CHECKPOINT, NULL},
    {"BACKUP TO", GV_STATEMENT_BACKUP, parse_target},
    {"MOUNT", GV_STATEMENT_MOUNT, parse_target},
    {"UNMOUNT", GV_STATEMENT_UNMOUNT, parse_target},
    {"IMPORT DATABASE", GV_STATEMENT_IMPORT, parse_target},
    {"EXPORT DATABASE", GV_STATEMENT_EXPORT, parse_target},
};

static bool at_load_clause(const gv_parser *parser) {
    return gv_parser_at(parser, "LOAD FROM") || gv_parser_at(parser, "LOAD WITH") ||
           gv_parser_at(parser, "LOAD CSV FROM") || gv_parser_at(parser, "LOAD CSV WITH");
}

static gv_status parse_body(gv_parser *parser) {
    gv_statement *statement = parser->statement;
    if (gv_parser_at_definition(parser)) {
        statement->kind = GV_STATEMENT_DEFINE;
        return gv_parse_definition(parser);
    }
    size_t count = at_load_clause(parser) ? 0 : GV_COUNT_OF(statement_syntaxes);
    for (size_t i = 0; i < count; i++) {
        const statement_syntax *syntax = &statement_syntaxes[i];
        if (gv_parser_accept(parser, syntax->phrase)) {
            statement->kind = syntax->kind;
            return syntax->parse ? syntax->parse(parser) : GV_OK;
        }
    }
    statement->kind = GV_STATEMENT_QUERY;
    return gv_parse_query(parser, &statement->query);
}

static gv_status parse_statement(gv_parser *parser) {
    gv_statement *statement = parser->statement;
    if (gv_parser_accept(parser, "EXPLAIN")) {
        statement->mode = GV_EXPLAIN;
    } else if (gv_parser_accept(parser, "PROFILE")) {
        statement->mode = GV_PROFILE;
    }
    GV_TRY(parse_body(parser));
    bool ended = gv_parser_accept(parser, ";");
    if (parser->token->kind != GV_TOKEN_END) {
        return ended ? gv_parser_fail(parser, "UnexpectedSyntax",
                                      "Another statement starts here. Run one at a time")
                     : gv_parser_unexpected(parser, "the end of the statement");
    }
    statement->writes = parser->write_count > 0 || statement->kind == GV_STATEMENT_COPY_FROM ||
                        statement->kind == GV_STATEMENT_DEFINE || statement->kind == GV_STATEMENT_IMPORT;
    return GV_OK;
}

gv_status gv_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                   gv_statement **statement) {
    gv_status status;
    gv_arena token_arena = gv_arena_make(arena->memory);
    gv_tokens tokens = {0};
    GV_TRY_DONE(gv_tokenize(context, &token_arena, text, length, &tokens));
    GV_NEED_DONE(*statement = gv_arena_new(arena, gv_statement));
    status = parse_statement(&(gv_parser){.context = context,
                                          .arena = arena,
                                          .statement = *statement,
                                          .text = text,
                                          .length = length,
                                          .token = tokens.items});
done:
    gv_arena_free(&token_arena);
    return status;
}
