/* What a query that starts with LOAD FROM cannot need of its source, judged before it is bound. Opening a
 * text file surveys it, and these hints spare that for unused columns and for rows past a LIMIT. */
#include "api/execution.h"
#include "cypher/parse/lexer.h"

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
