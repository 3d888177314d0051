/* Builds terms, finds the constant ones, and hands each kind of expression to its method. A constant is
 * worked out when the first row reaches it, so one that fails does no harm where no row does. */
#include "exec/expression/term.h"
#include "value/text.h"

/* The variables that enclosing comprehensions, quantifiers and reductions bind. */
typedef struct binder {
    const gv_expression *expression;
    const struct binder *outer;
    uint32_t level; /* From 1. What comes from outside the whole expression is at 0. */
} binder;

#define NO_LEVEL UINT32_MAX

static uint32_t binding_level(const binder *scope, gv_slot slot) {
    for (; scope; scope = scope->outer) {
        if (scope->expression->slot == slot ||
            (scope->expression->kind == GV_EXPRESSION_REDUCE && scope->expression->accumulator == slot)) {
            return scope->level;
        }
    }
    return 0;
}

/* `*level` becomes the outermost one that the term's value depends on. */
static gv_status build(gv_term *term, const binder *scope, uint32_t *level) {
    const gv_expression *expression = term->expression;
    binder inner = {expression, scope, scope ? scope->level + 1 : 1};
    bool varies = expression->kind == GV_EXPRESSION_SUBQUERY ||
                  (expression->kind == GV_EXPRESSION_CALL && expression->function->is_volatile);
    term->borrows = expression->is_fixed && !expression->is_recalled;
    *level = expression->kind == GV_EXPRESSION_VARIABLE ? binding_level(scope, expression->slot)
             : varies                                   ? 0
                                                        : NO_LEVEL;
    *level = expression->is_fixed ? NO_LEVEL : *level;
    GV_NEED(term->arguments = gv_arena_array(term->arena, gv_term, expression->arguments.count));
    for (uint32_t i = 0; i < expression->arguments.count; i++) {
        uint32_t argument_level;
        term->arguments[i] = (gv_term){expression->arguments.items[i], term->environment, term->arena};
        GV_TRY(build(&term->arguments[i], i > 0 && gv_expression_iterates(expression) ? &inner : scope,
                     &argument_level));
        *level = GV_MIN(*level, argument_level);
        term->borrows |= term->arguments[i].borrows;
    }
    term->constant = *level >= inner.level;
    *level = term->constant ? NO_LEVEL : *level;
    return GV_OK;
}

gv_status gv_evaluator_create(gv_arena *arena, const gv_environment *environment,
                              const gv_expression *expression, gv_evaluator **evaluator) {
    uint32_t level;
    GV_NEED(*evaluator = gv_arena_array(arena, gv_term, 1));
    **evaluator = (gv_term){expression, environment, arena};
    return build(*evaluator, NULL, &level);
}

static gv_status given(gv_term *term, gv_view *view, gv_vector *result) {
    const gv_expression *expression = term->expression;
    bool is_literal = expression->kind == GV_EXPRESSION_LITERAL;
    return gv_vector_repeat(
        view->arena, is_literal ? &expression->value : &term->environment->parameters[expression->index],
        view->count, result);
}

static gv_status variable(gv_term *term, gv_view *view, gv_vector *result) {
    gv_slot slot = term->expression->slot;
    return term->expression->is_recalled
               ? gv_vector_repeat(view->arena, &term->environment->remembered[slot], view->count, result)
               : gv_view_variable(view, slot, result);
}

static gv_status misplaced(gv_term *term, gv_view *view, gv_vector *result) {
    (void)result;
    return gv_fail_at(view->context, term->expression->position, GV_SYNTAX_ERROR, "InvalidAggregation",
                      "An aggregate cannot be used here");
}

/* An error points at the innermost expression that it came from. */
static gv_status compute(gv_term *term, gv_view *view, gv_vector *result) {
    static gv_term_method *const methods[] = {
        [GV_EXPRESSION_LITERAL] = given,
        [GV_EXPRESSION_PARAMETER] = given,
        [GV_EXPRESSION_VARIABLE] = variable,
        [GV_EXPRESSION_PROPERTY] = gv_term_property,
        [GV_EXPRESSION_HAS_LABEL] = gv_term_has_label,
        [GV_EXPRESSION_AND] = gv_term_connective,
        [GV_EXPRESSION_OR] = gv_term_connective,
        [GV_EXPRESSION_XOR] = gv_term_exclusive_or,
        [GV_EXPRESSION_NOT] = gv_term_not,
        [GV_EXPRESSION_IS_NULL] = gv_term_is_null,
        [GV_EXPRESSION_COMPARE] = gv_term_call,
        [GV_EXPRESSION_CALL] = gv_term_call,
        [GV_EXPRESSION_GRAPH_CALL] = gv_term_graph_call,
        [GV_EXPRESSION_CAST] = gv_term_cast,
        [GV_EXPRESSION_CASE] = gv_term_case,
        [GV_EXPRESSION_COALESCE] = gv_term_coalesce,
        [GV_EXPRESSION_LIST] = gv_term_list,
        [GV_EXPRESSION_MAP] = gv_term_map,
        [GV_EXPRESSION_MAP_PROJECTION] = gv_term_map_projection,
        [GV_EXPRESSION_COMPREHENSION] = gv_term_comprehension,
        [GV_EXPRESSION_QUANTIFIER] = gv_term_quantifier,
        [GV_EXPRESSION_REDUCE] = gv_term_reduce,
        [GV_EXPRESSION_PATH] = gv_term_path,
        [GV_EXPRESSION_SUBQUERY] = gv_term_subquery,
    };
    gv_expression_kind kind = term->expression->kind;
    gv_status status = (kind < GV_COUNT_OF(methods) ? methods[kind] : misplaced)(term, view, result);
    if (status == GV_FAILED && view->context->error.position == GV_NO_POSITION &&
        view->context->error.kind <= GV_ARITHMETIC_ERROR) {
        view->context->error.position = term->expression->position;
    }
    return status;
}

static gv_status fold(gv_term *term, const gv_view *view) {
    gv_context *context = view->context;
    gv_view single;
    gv_vector folded;
    gv_view_of_rows(&single, view, &(uint32_t){0}, 1);
    single.arena = term->arena;
    GV_TRY(compute(term, &single, &folded));
    if (term->borrows) {
        gv_vector borrowed = folded;
        GV_TRY(gv_vector_copy(term->arena, &borrowed, 1, &folded));
        GV_NEED(folded.type = gv_type_keep(term->arena, folded.type));
    }
    GV_TRY(gv_vector_narrow(term->arena, &folded, 1));
    if (folded.type->id == GV_TYPE_ANY) {
        /* Only a decimal is left, and kernels want to know its scale. */
        const gv_type *type = gv_type_of_value(term->arena, &folded.values[0]);
        GV_NEED(type);
        GV_TRY(gv_vector_widen(context, term->arena, &folded, 1, type, &folded));
    }
    term->folded = folded;
    return GV_OK;
}

gv_status gv_term_operand(gv_term *term, gv_view *view, gv_operand *result) {
    result->constant = term->constant;
    if (!term->constant) {
        return compute(term, view, &result->vector);
    }
    if (!term->folded.type) {
        GV_TRY(fold(term, view));
    }
    result->vector = term->folded;
    return GV_OK;
}

gv_status gv_term_operands(gv_term *term, gv_view *view, gv_operand **operands) {
    GV_NEED(*operands = gv_arena_array(view->arena, gv_operand, term->expression->arguments.count));
    for (uint32_t i = 0; i < term->expression->arguments.count; i++) {
        GV_TRY(gv_term_operand(&term->arguments[i], view, &(*operands)[i]));
    }
    return GV_OK;
}

gv_status gv_term_evaluate(gv_term *term, gv_view *view, gv_vector *result) {
    gv_operand operand;
    GV_TRY(gv_term_operand(term, view, &operand));
    if (operand.constant && view->count > 1) {
        return gv_vector_repeat_first(view->arena, &operand.vector, view->count, result);
    }
    *result = operand.vector;
    return GV_OK;
}

gv_status gv_term_check_kinds(const gv_view *view, const gv_vector *vector, gv_kinds kinds,
                              const char *detail, const char *user) {
    uint32_t count = gv_type_kinds(vector->type) & ~kinds ? view->count : 0;
    for (uint32_t row = 0; row < count; row++) {
        gv_value value = gv_vector_get(vector, row);
        if (value.kind != GV_NULL && !(kinds & GV_KINDS(value.kind))) {
            gv_buffer wanted = gv_buffer_make(view->context->memory);
            gv_kinds_format(&wanted, kinds);
            gv_error_set(view->context, GV_NO_POSITION, GV_TYPE_ERROR, detail, "%s takes %s, not the %s %s",
                         user, gv_buffer_text(&wanted), gv_kind_name(value.kind),
                         gv_value_excerpt(view->context->memory, &value).text);
            gv_buffer_free(&wanted);
            return GV_FAILED;
        }
    }
    return GV_OK;
}

gv_status gv_evaluate(gv_evaluator *evaluator, gv_context *context, gv_arena *arena, const gv_batch *batch,
                      gv_vector *result) {
    if (batch->count == 0) {
        return gv_vector_of_nulls(arena, gv_type_plain(GV_TYPE_NULL), 0, result);
    }
    gv_view view;
    gv_view_of_batch(&view, context, arena, batch, batch->count);
    return gv_term_evaluate(evaluator, &view, result);
}

gv_status gv_evaluate_condition(gv_evaluator *evaluator, gv_context *context, gv_arena *arena,
                                const gv_batch *batch, uint32_t *rows, uint32_t *count) {
    gv_view view;
    gv_view_of_batch(&view, context, arena, batch, batch->count);
    *count = 0;
    return batch->count > 0 ? gv_term_select(evaluator, &view, true, rows, count) : GV_OK;
}

gv_status gv_evaluate_constant(const gv_environment *environment, gv_context *context, gv_arena *arena,
                               const gv_expression *expression, uint32_t slot_count, gv_value *result) {
    if (expression->kind == GV_EXPRESSION_LITERAL || expression->kind == GV_EXPRESSION_PARAMETER) {
        *result = expression->kind == GV_EXPRESSION_LITERAL ? expression->value
                                                            : environment->parameters[expression->index];
        return GV_OK;
    }
    gv_batch batch = {gv_arena_zeros(arena, gv_vector, slot_count), slot_count, 1};
    gv_evaluator *evaluator;
    gv_vector vector;
    GV_NEED(batch.columns);
    GV_TRY(gv_evaluator_create(arena, environment, expression, &evaluator));
    GV_TRY(gv_evaluate(evaluator, context, arena, &batch, &vector));
    *result = gv_vector_get(&vector, 0);
    return GV_OK;
}
