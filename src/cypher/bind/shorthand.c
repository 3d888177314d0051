/* Spelling out runs of operators, chained comparisons, label expressions and the simple CASE. */
#include "cypher/bind/binder.h"

#include "base/stack.h"

/* One step of a run that is bound as a loop: applies `operators[pair[0]]` to the total and `pair[1]`. */
static gv_status make_step(gv_binder *binder, uint32_t position, const gv_names *operators, gv_slot total,
                           gv_slot pair, gv_expression **result) {
    gv_expression *parts[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = gv_bound_call(binder, "[]", gv_bound_variable(binder, position, pair),
                                 gv_bound_literal(binder, position, gv_integer(i)));
    }
    gv_expression *step = *result = gv_expression_make(binder->arena, GV_EXPRESSION_CASE, position, 0, NULL);
    GV_NEED(step);
    for (uint32_t i = 0; i < operators->count; i++) {
        gv_expression *code = gv_bound_literal(binder, position, gv_integer(i));
        gv_expression *test = gv_bound_comparison(binder, GV_EQUAL, parts[0], code);
        gv_expression *call =
            gv_bound_call(binder, operators->items[i], gv_bound_variable(binder, position, total), parts[1]);
        GV_NEED(test && call);
        GV_TRY(gv_push(binder->arena, &step->arguments, test));
        GV_TRY(gv_push(binder->arena, &step->arguments, call));
    }
    gv_expression *null = gv_bound_literal(binder, position, gv_null());
    GV_NEED(null);
    return gv_push(binder->arena, &step->arguments, null);
}

static gv_status add_pair(gv_binder *binder, gv_expression *pairs, gv_names *operators, const char *symbol,
                          gv_expression *operand) {
    uint32_t code = 0;
    while (code < operators->count && operators->items[code] != symbol) {
        code++;
    }
    if (code == operators->count) {
        GV_TRY(gv_push(binder->arena, operators, symbol));
    }
    gv_expression *items[] = {gv_bound_literal(binder, operand->position, gv_integer(code)), operand};
    gv_expression *pair = gv_expression_make(binder->arena, GV_EXPRESSION_LIST, operand->position, 2, items);
    GV_NEED(pair);
    GV_TRY(gv_fold_collection(binder, pair));
    return gv_push(binder->arena, &pairs->arguments, pair);
}

/* Arithmetic does not associate, so a run cannot be balanced. One too long to nest becomes a reduce() over
 * its operands, which gives the same answer at a constant depth. */
static gv_status bind_arithmetic_as_loop(gv_binder *binder, gv_expression **place) {
    gv_expression *run = *place;
    gv_expression *pairs = gv_expression_make(binder->arena, GV_EXPRESSION_LIST, run->position, 0, NULL);
    GV_NEED(pairs);
    gv_names operators = {0};
    GV_TRY(gv_bind_arguments(binder, run));
    for (uint32_t i = 0; i < run->keys.count; i++) {
        GV_TRY(add_pair(binder, pairs, &operators, run->keys.items[i], run->arguments.items[i + 1]));
    }
    GV_TRY(gv_fold_collection(binder, pairs));
    gv_slot total;
    gv_slot pair;
    gv_expression *step;
    GV_TRY(gv_binder_declare_local(binder, NULL, GV_ALL_KINDS, &total));
    GV_TRY(gv_binder_declare_local(binder, NULL, GV_KINDS(GV_LIST), &pair));
    GV_TRY(make_step(binder, run->position, &operators, total, pair, &step));
    GV_NEED(*place = gv_bound_loop(binder, GV_EXPRESSION_REDUCE, pair, pairs, run->arguments.items[0], step));
    (*place)->accumulator = total;
    return GV_OK;
}

static gv_status bind_arithmetic(gv_binder *binder, gv_expression **place) {
    gv_expression *run = *place;
    uint32_t levels = run->keys.count - 1;
    if (levels > 0 && binder->depth + levels > gv_stack_limit(GV_QUERY_NESTING_LIMIT)) {
        return bind_arithmetic_as_loop(binder, place);
    }
    GV_TRY(gv_binder_descend(binder, run->position, levels));
    GV_TRY(gv_bind_arguments(binder, run));
    binder->depth -= levels;
    *place = run->arguments.items[0];
    for (uint32_t i = 0; i < run->keys.count; i++) {
        GV_NEED(*place = gv_bound_call(binder, run->keys.items[i], *place, run->arguments.items[i + 1]));
        GV_TRY(gv_check_call(binder, *place));
    }
    return GV_OK;
}

static gv_comparison comparison_named(const char *symbol) {
    for (gv_comparison comparison = GV_EQUAL; comparison <= GV_GREATER_EQUAL; comparison++) {
        if (strcmp(symbol, gv_comparison_name(comparison)) == 0) {
            return comparison;
        }
    }
    return GV_NOT_EQUAL; /* Its other spelling, != */
}

static gv_status bind_comparisons(gv_binder *binder, gv_expression **place) {
    gv_expression *run = *place;
    gv_expression **operands = run->arguments.items;
    GV_ARRAY(gv_shared) shares = {0};
    gv_expressions tests = {0};
    uint32_t depth = binder->depth;
    GV_TRY(gv_bind_expression(binder, &operands[0]));
    for (uint32_t i = 1; i < run->arguments.count; i++) {
        gv_shared shared = {0};
        GV_TRY(gv_bind_expression(binder, &operands[i]));
        if (i + 1 < run->arguments.count) {
            GV_TRY(gv_share(binder, &operands[i], &shared));
        }
        if (shared.value) {
            GV_TRY(gv_binder_descend(binder, run->position, 1));
            GV_TRY(gv_push(binder->arena, &shares, shared));
        }
        gv_comparison comparison = comparison_named(run->keys.items[i - 1]);
        GV_TRY(gv_add_term(binder, GV_EXPRESSION_AND, &tests,
                           gv_bound_comparison(binder, comparison, operands[i - 1], operands[i])));
    }
    binder->depth = depth;
    GV_NEED(*place = gv_bound_junction(binder, GV_EXPRESSION_AND, &tests));
    GV_EACH (shared, shares) {
        GV_TRY(gv_end_sharing(binder, shared, place));
    }
    return GV_OK;
}

/* `%`: a node has some label, and a relationship always has a type. */
static gv_expression *has_any_label(gv_binder *binder, gv_expression *subject) {
    bool is_rel = subject->kinds == GV_KINDS(GV_RELATIONSHIP);
    gv_expression *names = gv_bound_test(binder, GV_EXPRESSION_GRAPH_CALL, subject);
    if (!names) {
        return NULL;
    }
    names->graph_function = is_rel ? GV_GRAPH_TYPE : GV_GRAPH_LABELS;
    names->kinds = GV_KINDS(is_rel ? GV_STRING : GV_LIST);
    return gv_bound_comparison(binder, GV_GREATER, gv_bound_call(binder, "size", names, NULL),
                               gv_bound_literal(binder, subject->position, gv_integer(0)));
}

gv_status gv_bind_label_test(gv_binder *binder, gv_expression *subject, gv_expression **test) {
    (*test)->kinds = GV_KINDS(GV_BOOLEAN);
    if ((*test)->kind != GV_EXPRESSION_HAS_LABEL) {
        GV_EACH (part, (*test)->arguments) {
            GV_TRY(gv_bind_label_test(binder, subject, part));
        }
        return GV_OK;
    }
    if ((*test)->name) {
        return gv_push(binder->arena, &(*test)->arguments, subject);
    }
    GV_NEED(*test = has_any_label(binder, subject));
    return GV_OK;
}

static gv_status bind_labels(gv_binder *binder, gv_expression **place) {
    gv_expression *subject = (*place)->arguments.items[0];
    gv_shared shared;
    *place = (*place)->arguments.items[1];
    GV_TRY(gv_bind_as(binder, &subject, GV_ENTITY_KINDS, "A label test"));
    GV_TRY(gv_share(binder, &subject, &shared));
    GV_TRY(gv_bind_label_test(binder, subject, place));
    return gv_end_sharing(binder, &shared, place);
}

static gv_status bind_candidates(gv_binder *binder, gv_expression *subject, gv_expression **place) {
    gv_expressions tests = {0};
    GV_EACH (candidate, (*place)->arguments) {
        GV_TRY(gv_bind_expression(binder, candidate));
        GV_TRY(gv_add_term(binder, GV_EXPRESSION_OR, &tests,
                           gv_bound_comparison(binder, GV_EQUAL, subject, *candidate)));
    }
    GV_NEED(*place = gv_bound_junction(binder, GV_EXPRESSION_OR, &tests));
    return GV_OK;
}

gv_status gv_bind_case(gv_binder *binder, gv_expression *choice, gv_expression *subject) {
    uint32_t count = choice->arguments.count;
    choice->kinds = 0;
    for (uint32_t i = 0; i < count; i++) {
        gv_expression **argument = &choice->arguments.items[i];
        if (i % 2 == 0 && i + 1 < count) {
            GV_TRY(subject ? bind_candidates(binder, subject, argument)
                           : gv_bind_condition(binder, argument, "WHEN"));
        } else {
            GV_TRY(gv_bind_expression(binder, argument));
            choice->kinds |= (*argument)->kinds;
        }
    }
    return GV_OK;
}

static gv_status bind_simple_case(gv_binder *binder, gv_expression **place) {
    gv_expression *choice = *place;
    gv_expression *subject = choice->arguments.items[0];
    uint32_t count = choice->arguments.count - 1;
    gv_shared shared;
    GV_TRY(gv_bind_expression(binder, &subject));
    GV_TRY(gv_share(binder, &subject, &shared));
    choice->kind = GV_EXPRESSION_CASE;
    choice->arguments = (gv_expressions){choice->arguments.items + 1, count, count};
    GV_TRY(gv_bind_case(binder, choice, subject));
    return gv_end_sharing(binder, &shared, place);
}

gv_status gv_bind_shorthand(gv_binder *binder, gv_expression **expression) {
    switch ((*expression)->parsed.syntax) {
    case GV_SYNTAX_ARITHMETIC:
        return bind_arithmetic(binder, expression);
    case GV_SYNTAX_COMPARISONS:
        return bind_comparisons(binder, expression);
    case GV_SYNTAX_LABELS:
        return bind_labels(binder, expression);
    case GV_SYNTAX_SIMPLE_CASE:
        return bind_simple_case(binder, expression);
    default:
        return gv_binder_fail(binder, (*expression)->position, "UnexpectedSyntax",
                              "A pattern can only be a condition. As a value, write EXISTS { pattern }, "
                              "COUNT { pattern } or [p = pattern | p]");
    }
}
