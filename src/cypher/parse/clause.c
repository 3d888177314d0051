/* Clauses, and the queries that they make up. */
#include "cypher/hint.h"
#include "cypher/parse/parser.h"

gv_clause *gv_parser_add_clause(gv_parser *parser, gv_branch *branch, gv_clause_kind kind) {
    gv_clause *clause = gv_arena_new(parser->arena, gv_clause);
    if (!clause || gv_push(parser->arena, &branch->clauses, clause) != GV_OK) {
        return NULL;
    }
    clause->kind = kind;
    clause->position = parser->token->position;
    clause->slot = GV_NO_SLOT;
    return clause;
}

gv_query *gv_parser_new_query(gv_parser *parser) {
    gv_query *query = gv_arena_new(parser->arena, gv_query);
    return query && gv_push(parser->arena, &query->branches, (gv_branch){0}) == GV_OK ? query : NULL;
}

/* Neo4j's hints change no result, and the planner makes its own choice. */
static gv_status skip_hint(gv_parser *parser) {
    const char *name;
    if (!gv_parser_accept(parser, "JOIN ON") && !gv_parser_accept(parser, "SCAN") &&
        !gv_parser_accept(parser, "INDEX SEEK")) {
        GV_TRY(gv_parser_expect(parser, "INDEX"));
    }
    do {
        GV_TRY(gv_parse_name(parser, "a variable or a label", &name));
    } while (gv_parser_accept(parser, ":") || gv_parser_accept(parser, ","));
    if (gv_parser_at(parser, "(")) {
        parser->token = gv_token_after(parser->token);
    }
    return GV_OK;
}

static gv_status parse_match(gv_parser *parser, gv_clause *clause) {
    GV_TRY(gv_parse_pattern(parser, &clause->pattern));
    while (gv_parser_accept(parser, "USING")) {
        GV_TRY(skip_hint(parser));
    }
    return gv_parse_where(parser, &clause->where);
}

static gv_status parse_unwind(gv_parser *parser, gv_clause *clause) {
    GV_TRY(gv_parse_expression(parser, &clause->list));
    GV_TRY(gv_parser_expect(parser, "AS"));
    return gv_parse_name(parser, "a variable", &clause->name);
}

static gv_status parse_item(gv_parser *parser, gv_expression_parser parse, gv_items *items) {
    const gv_token *first = parser->token;
    gv_item item = {0};
    GV_TRY(parse(parser, &item.expression));
    item.aliased = gv_parser_accept(parser, "AS");
    if (item.aliased) {
        GV_TRY(gv_parse_name(parser, "a name", &item.name));
    } else {
        item.aliased = item.expression->kind == GV_EXPRESSION_VARIABLE;
        GV_NEED(item.name = item.aliased ? item.expression->name : gv_parser_text_since(parser, first));
    }
    return gv_push(parser->arena, items, item);
}

static gv_status parse_items(gv_parser *parser, gv_expression_parser parse, gv_projection *projection) {
    projection->star = gv_parser_accept(parser, "*");
    if (projection->star && !gv_parser_accept(parser, ",")) {
        return GV_OK;
    }
    do {
        GV_TRY(parse_item(parser, parse, &projection->items));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}

static gv_status parse_sort_key(gv_parser *parser, gv_sort_keys *order) {
    gv_sort_key key;
    GV_TRY(gv_parse_expression(parser, &key.expression));
    key.descending = gv_parser_accept(parser, "DESC") || gv_parser_accept(parser, "DESCENDING");
    if (!key.descending && !gv_parser_accept(parser, "ASC")) {
        gv_parser_accept(parser, "ASCENDING");
    }
    return gv_push(parser->arena, order, key);
}

gv_status gv_parse_projection(gv_parser *parser, gv_projection *projection) {
    projection->distinct = gv_parser_accept(parser, "DISTINCT");
    GV_TRY(parse_items(parser, gv_parse_expression, projection));
    if (gv_parser_at(parser, "GROUP BY")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "Cypher has no GROUP BY: the items without an aggregate are the grouping keys");
    }
    if (gv_parser_accept(parser, "ORDER")) {
        GV_TRY(gv_parser_expect(parser, "BY"));
        do {
            GV_TRY(parse_sort_key(parser, &projection->order));
        } while (gv_parser_accept(parser, ","));
    }
    if (gv_parser_accept(parser, "SKIP") || gv_parser_accept(parser, "OFFSET")) {
        GV_TRY(gv_parse_expression(parser, &projection->skip));
    }
    return gv_parser_accept(parser, "LIMIT") ? gv_parse_expression(parser, &projection->limit) : GV_OK;
}

static gv_status fail_at_where(gv_parser *parser) {
    return gv_parser_fail(
        parser, "UnexpectedSyntax",
        "WHERE cannot stand here. One may follow each MATCH, WITH, LOAD FROM or YIELD, as in "
        "WITH * WHERE ...");
}

static gv_status parse_with(gv_parser *parser, gv_clause *clause) {
    GV_TRY(gv_parse_projection(parser, &clause->projection));
    return gv_parse_where(parser, &clause->where);
}

static gv_status parse_return(gv_parser *parser, gv_clause *clause) {
    clause->returns = true;
    GV_TRY(gv_parse_projection(parser, &clause->projection));
    return gv_parser_at(parser, "WHERE") ? fail_at_where(parser) : GV_OK;
}

static gv_status parse_subquery(gv_parser *parser, gv_clause *clause) {
    clause->kind = GV_CLAUSE_SUBQUERY;
    clause->has_parentheses = gv_parser_accept(parser, "(");
    if (clause->has_parentheses) {
        if (!gv_parser_at(parser, ")")) {
            GV_TRY(parse_items(parser, gv_parse_variable, &clause->projection));
        }
        GV_TRY(gv_parser_expect(parser, ")"));
    }
    GV_TRY(gv_parser_expect(parser, "{"));
    GV_TRY(gv_parse_query(parser, &clause->query));
    GV_TRY(gv_parser_expect(parser, "}"));
    if (gv_parser_at(parser, "IN")) {
        return gv_parser_fail(
            parser, "UnexpectedSyntax",
            "A query is one transaction. Leave out IN TRANSACTIONS, or load in several commits "
            "with COPY's commit_every");
    }
    return GV_OK;
}

/* Arguments written `name := value` come last, and are passed as one map. */
static gv_status parse_procedure_arguments(gv_parser *parser, gv_clause *clause) {
    do {
        bool named = gv_token_is_name(parser->token) && gv_parser_match(parser, parser->token + 1, ":=");
        gv_expression *argument;
        GV_TRY(named ? gv_parse_entries(parser, ":=", gv_parse_expression, &argument)
                     : gv_parse_expression(parser, &argument));
        GV_TRY(gv_push(parser->arena, &clause->arguments, argument));
    } while (gv_parser_accept(parser, ","));
    return gv_parser_expect(parser, ")");
}

static gv_status parse_call(gv_parser *parser, gv_clause *clause) {
    if (gv_parser_at(parser, "{") || gv_parser_at(parser, "(")) {
        return parse_subquery(parser, clause);
    }
    GV_TRY(gv_parse_dotted_name(parser, "a procedure's name or '{'", &clause->name));
    if (gv_parser_at(parser, "=")) {
        return gv_parser_fail(parser, "UnexpectedSyntax",
                              "CALL does not change settings. Give threads and memory_limit when opening the "
                              "database, and credentials as a statement's options");
    }
    clause->has_parentheses = gv_parser_accept(parser, "(");
    if (clause->has_parentheses && !gv_parser_accept(parser, ")")) {
        GV_TRY(parse_procedure_arguments(parser, clause));
    }
    clause->has_yield = gv_parser_accept(parser, "YIELD");
    if (clause->has_yield) {
        GV_TRY(parse_items(parser, gv_parse_variable, &clause->projection));
    }
    return gv_parse_where(parser, &clause->where);
}

static gv_status parse_create(gv_parser *parser, gv_clause *clause) {
    return gv_parse_pattern(parser, &clause->pattern);
}

static gv_status parse_label_changes(gv_parser *parser, gv_change change, gv_changes *changes) {
    while (gv_parser_accept(parser, ":")) {
        GV_TRY(gv_parse_name(parser, "a label", &change.name));
        GV_TRY(gv_push(parser->arena, changes, change));
        /* The binder rewrites in place, so each change needs a target of its own. */
        GV_NEED(change.target = gv_arena_copy(parser->arena, change.target, sizeof *change.target));
    }
    return GV_OK;
}

/* `n[key] = value` is `n += map`, with a map of that one entry. */
static gv_status use_computed_key(gv_parser *parser, gv_expression *key, gv_change *change) {
    change->kind = GV_ADD_PROPERTIES;
    GV_NEED(change->value = gv_expression_make(parser->arena, GV_EXPRESSION_CALL, key->position, 2,
                                               (gv_expression *[]){key, change->value}));
    change->value->name = "[]=";
    return GV_OK;
}

static gv_status parse_change(gv_parser *parser, bool removes, gv_changes *changes) {
    gv_change change = {.kind = removes ? GV_REMOVE_LABEL : GV_ADD_LABEL};
    GV_TRY(gv_parse_postfix(parser, &change.target));
    bool is_variable = change.target->kind == GV_EXPRESSION_VARIABLE;
    if (is_variable && gv_parser_at(parser, ":")) {
        return parse_label_changes(parser, change, changes);
    }
    bool is_subscript = change.target->kind == GV_EXPRESSION_CALL && change.target->arguments.count == 2 &&
                        strcmp(change.target->name, "[]") == 0;
    gv_expression *key = is_subscript ? change.target->arguments.items[1] : NULL;
    if (change.target->kind == GV_EXPRESSION_PROPERTY || key) {
        change = (gv_change){GV_SET_PROPERTY, change.target->arguments.items[0], change.target->name};
    } else if (is_variable && !removes) {
        change.kind = gv_parser_accept(parser, "+=") ? GV_ADD_PROPERTIES : GV_REPLACE_PROPERTIES;
    } else {
        return gv_fail_at(parser->context, change.target->position, GV_SYNTAX_ERROR, "UnexpectedSyntax",
                          removes ? "Expected n.property or n:Label"
                                  : "Expected n.property = value, n = map, n += map or n:Label");
    }
    if (removes) {
        GV_NEED(change.value = gv_parser_node(parser, GV_EXPRESSION_LITERAL));
    } else {
        GV_TRY(change.kind == GV_ADD_PROPERTIES ? GV_OK : gv_parser_expect(parser, "="));
        GV_TRY(gv_parse_expression(parser, &change.value));
    }
    GV_TRY(key ? use_computed_key(parser, key, &change) : GV_OK);
    return gv_push(parser->arena, changes, change);
}

static gv_status parse_changes(gv_parser *parser, bool removes, gv_changes *changes) {
    do {
        GV_TRY(parse_change(parser, removes, changes));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}

static gv_status parse_set(gv_parser *parser, gv_clause *clause) {
    return parse_changes(parser, false, &clause->changes);
}

static gv_status parse_remove(gv_parser *parser, gv_clause *clause) {
    return parse_changes(parser, true, &clause->changes);
}

static gv_status parse_merge(gv_parser *parser, gv_clause *clause) {
    GV_TRY(gv_parse_path(parser, &clause->pattern));
    while (gv_parser_accept(parser, "ON")) {
        bool on_match = gv_parser_accept(parser, "MATCH SET");
        if (!on_match && !gv_parser_accept(parser, "CREATE SET")) {
            return gv_parser_unexpected(parser, "CREATE SET or MATCH SET");
        }
        GV_TRY(parse_changes(parser, false, on_match ? &clause->match_changes : &clause->changes));
    }
    return GV_OK;
}

static gv_status parse_delete(gv_parser *parser, gv_clause *clause) {
    do {
        gv_expression *target;
        GV_TRY(gv_parse_expression(parser, &target));
        GV_TRY(gv_push(parser->arena, &clause->arguments, target));
    } while (gv_parser_accept(parser, ","));
    return GV_OK;
}

static gv_status parse_foreach(gv_parser *parser, gv_clause *clause) {
    GV_TRY(gv_parser_expect(parser, "("));
    GV_TRY(gv_parse_name(parser, "a variable", &clause->name));
    GV_TRY(gv_parser_expect(parser, "IN"));
    GV_TRY(gv_parse_expression(parser, &clause->list));
    GV_TRY(gv_parser_expect(parser, "|"));
    GV_TRY(gv_parse_query(parser, &clause->query));
    return gv_parser_expect(parser, ")");
}

typedef struct clause_syntax {
    const char *phrase;
    gv_clause_kind kind;
    gv_status (*parse)(gv_parser *parser, gv_clause *clause);
    bool optional;
    bool detach;
} clause_syntax;

static const clause_syntax clause_syntaxes[] = {
    {"MATCH", GV_CLAUSE_MATCH, parse_match},
    {"RETURN", GV_CLAUSE_PROJECT, parse_return},
    {"WITH", GV_CLAUSE_PROJECT, parse_with},
    {"OPTIONAL MATCH", GV_CLAUSE_MATCH, parse_match, .optional = true},
    {"UNWIND", GV_CLAUSE_UNWIND, parse_unwind},
    {"LOAD", GV_CLAUSE_LOAD, gv_parse_load},
    {"CALL", GV_CLAUSE_PROCEDURE, parse_call},
    {"OPTIONAL CALL", GV_CLAUSE_PROCEDURE, parse_call, .optional = true},
    {"CREATE", GV_CLAUSE_CREATE, parse_create},
    {"MERGE", GV_CLAUSE_MERGE, parse_merge},
    {"SET", GV_CLAUSE_SET, parse_set},
    {"REMOVE", GV_CLAUSE_SET, parse_remove},
    {"DELETE", GV_CLAUSE_DELETE, parse_delete},
    {"NODETACH DELETE", GV_CLAUSE_DELETE, parse_delete},
    {"DETACH DELETE", GV_CLAUSE_DELETE, parse_delete, .detach = true},
    {"FOREACH", GV_CLAUSE_FOREACH, parse_foreach},
};

static gv_status fail_without_clause(gv_parser *parser) {
    if (gv_parser_at(parser, "WHERE")) {
        return fail_at_where(parser);
    }
    gv_parser_report(parser, "a clause such as MATCH or RETURN");
    if (parser->token->kind != GV_TOKEN_WORD) {
        return GV_FAILED;
    }
    gv_suggestion suggestion = {0};
    GV_TRY(gv_parse_name(parser, "a clause", &suggestion.wanted));
    for (size_t i = 0; i < GV_COUNT_OF(clause_syntaxes); i++) {
        gv_suggestion_offer(&suggestion, clause_syntaxes[i].phrase);
    }
    gv_suggestion_offer(&suggestion, "WHERE");
    return gv_fail_suggesting(parser->context, &suggestion);
}

static gv_status parse_clause(gv_parser *parser, gv_branch *branch) {
    if (++parser->clause_count > GV_QUERY_CLAUSE_LIMIT) {
        return gv_fail_at(parser->context, parser->token->position, GV_LIMIT_ERROR, "TooManyClauses",
                          "The statement has more than %d clauses. Split it, or UNWIND a parameter",
                          GV_QUERY_CLAUSE_LIMIT);
    }
    for (size_t i = 0; i < GV_COUNT_OF(clause_syntaxes); i++) {
        const clause_syntax *syntax = &clause_syntaxes[i];
        const gv_token *after = gv_parser_match(parser, parser->token, syntax->phrase);
        if (after) {
            gv_clause *clause = gv_parser_add_clause(parser, branch, syntax->kind);
            GV_NEED(clause);
            clause->optional = syntax->optional;
            clause->detach = syntax->detach;
            parser->write_count += gv_clause_updates(clause);
            parser->token = after;
            return syntax->parse(parser, clause);
        }
    }
    return fail_without_clause(parser);
}

static gv_status parse_branch(gv_parser *parser, gv_branch *branch) {
    do {
        GV_TRY(parse_clause(parser, branch));
    } while (parser->token->kind == GV_TOKEN_WORD && !gv_parser_at(parser, "UNION") &&
             !branch->clauses.items[branch->clauses.count - 1]->returns);
    return GV_OK;
}

gv_status gv_parse_query(gv_parser *parser, gv_query **result) {
    gv_query *query = *result = gv_parser_new_query(parser);
    GV_NEED(query);
    uint32_t earlier_writes = parser->write_count;
    GV_TRY(gv_parser_descend(parser));
    GV_TRY(parse_branch(parser, query->branches.items));
    while (gv_parser_at(parser, "UNION")) {
        bool distinct = !gv_parser_at(parser, "UNION ALL");
        if (query->branches.count > 1 && distinct != query->distinct) {
            return gv_parser_fail(parser, "InvalidClauseComposition",
                                  "UNION and UNION ALL cannot be mixed. Put one kind inside CALL { }");
        }
        query->distinct = distinct;
        parser->token += distinct && !gv_parser_at(parser, "UNION DISTINCT") ? 1 : 2;
        gv_branch branch = {0};
        GV_TRY(parse_branch(parser, &branch));
        GV_TRY(gv_push(parser->arena, &query->branches, branch));
    }
    parser->depth--;
    query->writes = parser->write_count > earlier_writes;
    return GV_OK;
}
