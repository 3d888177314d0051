/* What a query that starts with LOAD FROM cannot need of its source, judged before it is bound. Opening a
 * text file surveys it, and these hints spare that for unused columns and for rows past a LIMIT. Among many
 * files, its interest spares opening those that it would not read. */
#include <strings.h>

#include "api/execution.h"
#include "cypher/parse/lexer.h"
#include "value/cast.h"

enum {
    MOST_TOKENS = 2048
};

/* The projection right after the clause that has `location`, if that clause starts the query. */
static const gv_clause *projection_after(const gv_statement *statement, const gv_location *location) {
    if (!statement->query || statement->query->branches.count != 1) {
        return NULL;
    }
    const gv_clauses *clauses = &statement->query->branches.items[0].clauses;
    bool is_plain = clauses->count >= 2 && &clauses->items[0]->location == location &&
                    !clauses->items[0]->name && location->expected.count == 0;
    return is_plain && clauses->items[1]->kind == GV_CLAUSE_PROJECT ? clauses->items[1] : NULL;
}

/* The user's own option of that name wins. A hint counts as taken, since not every source has a use for it.
 */
static gv_status add_hint(gv_arena *arena, gv_options *options, const char *name, const char *const *values,
                          uint32_t count) {
    if (gv_options_take(options, name)) {
        return GV_OK;
    }
    gv_option *items = gv_arena_array(arena, gv_option, options->count + 1);
    GV_NEED(items);
    options->items = memcpy(items, options->items, options->count * sizeof(gv_option));
    items[options->count++] = (gv_option){name, values, count, GV_NO_POSITION, .taken = true};
    return GV_OK;
}

/* Without a `*`, a column matters only if the statement spells its name somewhere. */
static gv_status hint_columns(gv_execution *execution, gv_options *options) {
    gv_tokens tokens = {0};
    gv_names words = {0};
    GV_TRY(gv_tokenize(execution->context, execution->arena, execution->key.text, execution->key.length,
                       &tokens));
    GV_EACH (token, tokens) {
        size_t quotes = token->kind == GV_TOKEN_QUOTED_NAME;
        if (token->kind == GV_TOKEN_WORD || quotes) {
            const char *word = gv_arena_text(execution->arena, execution->key.text + token->position + quotes,
                                             token->length - 2 * quotes);
            GV_NEED(word);
            if (strpbrk(word, "`\\") || words.count == MOST_TOKENS) {
                return GV_OK;
            }
            GV_TRY(gv_push(execution->arena, &words, word));
        }
    }
    return add_hint(execution->arena, options, "infer_columns", words.items, words.count);
}

static bool is_preview(const gv_statement *statement, const gv_clause *clause) {
    const gv_projection *projection = &clause->projection;
    bool only_lists = statement->kind == GV_STATEMENT_QUERY && clause->returns &&
                      !statement->query->branches.items[0].clauses.items[0]->where && !projection->distinct &&
                      projection->order.count == 0 && !projection->skip;
    GV_EACH (item, projection->items) {
        only_lists = only_lists && item->expression->kind == GV_EXPRESSION_VARIABLE;
    }
    return only_lists && projection->limit && projection->limit->kind == GV_EXPRESSION_LITERAL &&
           projection->limit->value.kind == GV_INTEGER && projection->limit->value.integer >= 0;
}

gv_status gv_location_add_hints(gv_execution *execution, const gv_location *location, gv_options *options) {
    const gv_statement *statement = execution->compiled->statement;
    const gv_clause *clause = projection_after(statement, location);
    if (clause && is_preview(statement, clause)) {
        const char **rows = gv_arena_new(execution->arena, const char *);
        GV_NEED(rows);
        GV_NEED(*rows = gv_arena_printf(execution->arena, "%lld",
                                        (long long)GV_MAX(clause->projection.limit->value.integer, 1)));
        GV_TRY(add_hint(execution->arena, options, "preview", rows, 1));
    }
    return clause && !clause->projection.star ? hint_columns(execution, options) : GV_OK;
}

static bool is_alias(const gv_items *items, const char *name) {
    GV_EACH (item, *items) {
        if (strcmp(item->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* Takes each variable but the aliases for a column. Stops at a subquery, which may use any. */
static gv_status note_columns(gv_arena *arena, const gv_expression *expression, const gv_items *aliases,
                              gv_interest *interest) {
    if (!expression) {
        return GV_OK;
    }
    if (expression->kind == GV_EXPRESSION_VARIABLE && !is_alias(aliases, expression->name)) {
        return gv_push(arena, &interest->columns, expression->name);
    }
    GV_EACH (argument, expression->arguments) {
        GV_TRY(note_columns(arena, *argument, aliases, interest));
    }
    return expression->kind == GV_EXPRESSION_SUBQUERY ? GV_STOP : GV_OK;
}

static gv_status note_all_columns(gv_arena *arena, const gv_expression *where, const gv_clause *clause,
                                  gv_interest *interest) {
    const gv_items *items = &clause->projection.items;
    GV_TRY(note_columns(arena, where, &(gv_items){0}, interest));
    GV_EACH (item, *items) {
        GV_TRY(note_columns(arena, item->expression, &(gv_items){0}, interest));
    }
    GV_EACH (key, clause->projection.order) {
        GV_TRY(note_columns(arena, key->expression, items, interest));
    }
    return note_columns(arena, clause->where, items, interest);
}

/* The value of a literal, a parameter or `date()` of either. Null for anything else. */
static gv_status find_constant(gv_execution *execution, const gv_expression *expression, gv_value *value) {
    bool is_date = expression->kind == GV_EXPRESSION_CALL && expression->name &&
                   strcasecmp(expression->name, "date") == 0 && expression->arguments.count == 1;
    const gv_expression *plain = is_date ? expression->arguments.items[0] : expression;
    gv_value given = *value = gv_null();
    if (plain->kind == GV_EXPRESSION_LITERAL || plain->kind == GV_EXPRESSION_PARAMETER) {
        GV_TRY(gv_execution_evaluate(execution, plain, &given));
    }
    gv_status status = is_date ? gv_value_cast(execution->context, execution->arena, &given,
                                               gv_type_plain(GV_TYPE_DATE), &given)
                               : GV_OK;
    *value = status == GV_OK ? given : gv_null();
    return status == GV_FAILED ? GV_OK : status;
}

static gv_status note_test(gv_execution *execution, const gv_expression *column, gv_comparison comparison,
                           const gv_expression *constant, gv_interest *interest) {
    gv_value value = gv_null();
    GV_TRY(column->kind == GV_EXPRESSION_VARIABLE ? find_constant(execution, constant, &value) : GV_OK);
    return value.kind == GV_NULL ? GV_OK
                                 : gv_push(execution->arena, &interest->tests,
                                           (gv_column_test){column->name, comparison, value});
}

static gv_status note_comparison(gv_execution *execution, const char *symbol, gv_expression *const *sides,
                                 gv_interest *interest) {
    for (gv_comparison comparison = GV_EQUAL; comparison <= GV_GREATER_EQUAL; comparison++) {
        if (strcmp(symbol, gv_comparison_name(comparison)) == 0) {
            GV_TRY(note_test(execution, sides[0], comparison, sides[1], interest));
            GV_TRY(note_test(execution, sides[1], gv_comparison_mirror(comparison), sides[0], interest));
        }
    }
    return GV_OK;
}

static gv_status note_tests(gv_execution *execution, const gv_expression *test, gv_interest *interest) {
    for (uint32_t i = 0; test->kind == GV_EXPRESSION_AND && i < test->arguments.count; i++) {
        GV_TRY(note_tests(execution, test->arguments.items[i], interest));
    }
    bool compares = test->kind == GV_EXPRESSION_SYNTAX && test->parsed.syntax == GV_SYNTAX_COMPARISONS;
    for (uint32_t i = 0; compares && i < test->keys.count; i++) {
        GV_TRY(note_comparison(execution, test->keys.items[i], &test->arguments.items[i], interest));
    }
    return GV_OK;
}

gv_status gv_location_interest(gv_execution *execution, const gv_location *location,
                               const gv_interest **interest) {
    const gv_statement *statement = execution->compiled->statement;
    const gv_clause *clause = projection_after(statement, location);
    *interest = NULL;
    /* Rows that are stored or exported get the columns of all files. Those that are only looked at need not.
     */
    bool is_glance =
        clause && statement->kind == GV_STATEMENT_QUERY && clause->returns && clause->projection.limit;
    if (!clause || (clause->projection.star && !is_glance)) {
        return GV_OK;
    }
    gv_expression *where = statement->query->branches.items[0].clauses.items[0]->where;
    gv_interest *found = gv_arena_new(execution->arena, gv_interest);
    GV_NEED(found);
    found->takes_any_column = clause->projection.star;
    found->rows =
        is_preview(statement, clause) ? (uint64_t)GV_MAX(clause->projection.limit->value.integer, 1) : 0;
    GV_TRY(where ? note_tests(execution, where, found) : GV_OK);
    gv_status status = note_all_columns(execution->arena, where, clause, found);
    *interest = status == GV_OK ? found : NULL;
    return status == GV_STOP ? GV_OK : status;
}
