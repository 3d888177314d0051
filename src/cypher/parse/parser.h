/* The state and the parts of a recursive-descent parser that reads each token once. */
#pragma once

#include "cypher/lookup.h"
#include "cypher/parse/lexer.h"
#include "cypher/statement.h"

typedef struct gv_parser {
    gv_context *context;
    gv_arena *arena;
    gv_statement *statement;
    const char *text;
    size_t length;
    const gv_token *token; /* The next one. */
    const gv_token *bar;   /* The `|` that ends the condition being read, and so is not part of a label. */
    gv_lookup parameters;
    uint32_t depth;
    uint32_t clause_count;
    uint32_t write_count; /* Of clauses that write. */
    bool secret;          /* Inside options, where no message may quote a token. */
} gv_parser;

/* Tokens. A phrase is symbols and upper-case words with a space between each two; it ignores case. */

/* The token after the phrase, if the phrase starts at `token`; else NULL. */
const gv_token *gv_parser_match(const gv_parser *parser, const gv_token *token, const char *phrase);
bool gv_parser_at(const gv_parser *parser, const char *phrase);
bool gv_parser_accept(gv_parser *parser, const char *phrase);
gv_status gv_parser_expect(gv_parser *parser, const char *phrase);
void gv_parser_report(gv_parser *parser, const char *expected);

/* Fails, saying what was expected in place of the next token. */
#define gv_parser_unexpected(parser, expected) (gv_parser_report(parser, expected), GV_FAILED)
#define gv_parser_fail(parser, detail, ...)                                                                  \
    gv_fail_at((parser)->context, (parser)->token->position, GV_SYNTAX_ERROR, detail, __VA_ARGS__)

static inline bool gv_token_is_name(const gv_token *token) {
    return token->kind == GV_TOKEN_WORD || token->kind == GV_TOKEN_QUOTED_NAME;
}

/* The next token, or the one after the brackets that this one opens. */
static inline const gv_token *gv_token_after(const gv_token *token) {
    return token + token->span + 1;
}

/* Counts a level of recursion, which the caller takes off `depth` afterwards. */
gv_status gv_parser_descend(gv_parser *parser);
/* The text from `first` to the last token read. NULL if memory is refused. */
const char *gv_parser_text_since(gv_parser *parser, const gv_token *first);

/* `what` describes the name for a message: "a label". */
gv_status gv_parse_name(gv_parser *parser, const char *what, const char **name);
/* With its namespace: `date.truncate`. */
gv_status gv_parse_dotted_name(gv_parser *parser, const char *what, const char **name);
gv_status gv_parse_type(gv_parser *parser, const gv_type **type);

/* Literals. */

gv_status gv_parse_string(gv_parser *parser, gv_value *value);
gv_status gv_parse_numeral(gv_parser *parser, bool negative, gv_value *value);
bool gv_parser_at_literal(const gv_parser *parser);
/* A string, a number with any minus sign, a boolean or null. */
gv_status gv_parse_literal(gv_parser *parser, gv_expression **result);

/* Expressions. */

typedef gv_status (*gv_expression_parser)(gv_parser *parser, gv_expression **result);

/* An expression without arguments at the next token. NULL if memory is refused. */
gv_expression *gv_parser_node(gv_parser *parser, gv_expression_kind kind);
/* Reads one more argument of `parent`. */
gv_status gv_parse_argument(gv_parser *parser, gv_expression_parser parse, gv_expression *parent);
/* Reads operands with `separator` between them; two or more become the arguments of a `kind`. */
gv_status gv_parse_joined(gv_parser *parser, gv_expression_kind kind, bool (*separator)(gv_parser *parser),
                          gv_expression_parser operand, gv_expression **result);
gv_status gv_parse_expression(gv_parser *parser, gv_expression **result);
/* An atom with its subscripts and properties. */
gv_status gv_parse_postfix(gv_parser *parser, gv_expression **result);
gv_status gv_parse_atom(gv_parser *parser, gv_expression **result);
gv_status gv_parse_variable(gv_parser *parser, gv_expression **result);
gv_status gv_parse_parameter(gv_parser *parser, gv_expression **result);
/* From after the opening bracket to `closer`. */
gv_status gv_parse_items(gv_parser *parser, gv_expression_parser item, const char *closer,
                         gv_expression *parent);
/* The inside of a map, with `separator` after each key. */
gv_status gv_parse_entries(gv_parser *parser, const char *separator, gv_expression_parser value,
                           gv_expression **result);
gv_status gv_parse_map(gv_parser *parser, gv_expression_parser value, gv_expression **result);
gv_status gv_parse_map_projection(gv_parser *parser, gv_expression **result);
/* A list or a comprehension of either kind. */
gv_status gv_parse_brackets(gv_parser *parser, gv_expression **result);
/* `x IN list`, for something that iterates. */
gv_status gv_parse_iteration(gv_parser *parser, gv_expression *parent);
/* What follows `IS ::`, as the second argument of the function of that name. */
gv_status gv_parse_type_test(gv_parser *parser, gv_expression **result);
/* Leaves `*where` as it is without a WHERE. */
gv_status gv_parse_where(gv_parser *parser, gv_expression **where);

/* Patterns. */

/* Whether a node, a relationship and another node start at `token`, and not arithmetic. */
bool gv_parser_sees_pattern(const gv_parser *parser, const gv_token *token);
bool gv_parser_sees_shortest_path(const gv_parser *parser, const gv_token *token);
/* From its colon. */
gv_status gv_parse_label_test(gv_parser *parser, gv_expression **result);
gv_status gv_parse_path(gv_parser *parser, gv_pattern *pattern);
gv_status gv_parse_pattern(gv_parser *parser, gv_pattern *pattern);

/* Subqueries in expressions. */

/* EXISTS, COUNT or COLLECT, from its keyword. */
gv_status gv_parse_subquery(gv_parser *parser, gv_subquery_kind kind, gv_expression **result);
gv_status gv_parse_pattern_predicate(gv_parser *parser, gv_expression **result);
gv_status gv_parse_pattern_comprehension(gv_parser *parser, gv_expression **result);
gv_status gv_parse_shortest_path(gv_parser *parser, gv_expression **result);

/* Clauses and statements. */

/* Adds a clause at the next token. NULL if memory is refused. */
gv_clause *gv_parser_add_clause(gv_parser *parser, gv_branch *branch, gv_clause_kind kind);
/* A query with one empty branch. NULL if memory is refused. */
gv_query *gv_parser_new_query(gv_parser *parser);
/* What follows WITH or RETURN. */
gv_status gv_parse_projection(gv_parser *parser, gv_projection *projection);
gv_status gv_parse_query(gv_parser *parser, gv_query **result);
gv_status gv_parse_location(gv_parser *parser, gv_location *location);
/* Does nothing unless a parenthesis comes next. */
gv_status gv_parse_options(gv_parser *parser, gv_location *location);
/* What follows the word LOAD in a query. */
gv_status gv_parse_load(gv_parser *parser, gv_clause *clause);
bool gv_parser_at_definition(const gv_parser *parser);
gv_status gv_parse_definition(gv_parser *parser);
