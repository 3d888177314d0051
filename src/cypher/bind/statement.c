/* Binding a whole statement, and computing the defaults that DDL gives to columns. */
#include "cypher/bind/binder.h"
#include "value/cast.h"

/* A call without arguments reads the clock or is random, and a default is one value for all time. */
static gv_status evaluate_default(gv_binder *binder, const gv_expression *expression, gv_value *result) {
    uint32_t count = expression->arguments.count;
    if (expression->kind == GV_EXPRESSION_LITERAL) {
        *result = expression->value;
        return GV_OK;
    }
    bool is_call = expression->kind == GV_EXPRESSION_CALL && count > 0 && !expression->function->is_volatile;
    if (!is_call && expression->kind != GV_EXPRESSION_CAST && expression->kind != GV_EXPRESSION_LIST) {
        return gv_binder_fail(binder, expression->position, "NonConstantExpression",
                              "A DEFAULT must be a literal, or a function or a cast of literals");
    }
    gv_value *arguments = gv_arena_array(binder->arena, gv_value, count);
    GV_NEED(arguments);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(evaluate_default(binder, expression->arguments.items[i], &arguments[i]));
    }
    if (expression->kind == GV_EXPRESSION_LIST) {
        *result = gv_list_value(arguments, count);
        return GV_OK;
    }
    if (!is_call) {
        return gv_value_cast(binder->context, binder->arena, arguments, expression->type, result);
    }
    void *cache = NULL;
    gv_call call = {.context = binder->context,
                    .arena = binder->arena,
                    .function = expression->function,
                    .argument_count = count,
                    .cache = &cache,
                    .cache_arena = binder->arena};
    return gv_function_call(&call, arguments, result);
}

static gv_status bind_default(gv_binder *binder, gv_expression *expression, gv_column_definition *column) {
    gv_value value;
    GV_TRY(gv_bind_expression(binder, &expression));
    gv_status status = evaluate_default(binder, expression, &value);
    if (status == GV_OK) {
        status = gv_value_cast(binder->context, binder->arena, &value, column->type, &column->default_value);
    }
    if (status == GV_FAILED) {
        binder->context->error.position = expression->position;
    }
    return status;
}

gv_status gv_bind(gv_context *context, gv_arena *arena, const gv_binding *binding, gv_statement *statement) {
    gv_binder binder = {.context = context, .arena = arena, .binding = binding, .statement = statement};
    for (uint32_t i = 0; i < statement->defaults.count; i++) {
        if (statement->defaults.items[i]) {
            GV_TRY(
                bind_default(&binder, statement->defaults.items[i], &statement->definition.columns.items[i]));
        }
    }
    GV_TRY(gv_bind_location(&binder, &statement->location));
    if (!statement->query) {
        return GV_OK;
    }
    bool copies = statement->kind != GV_STATEMENT_QUERY;
    return gv_bind_query(&binder, statement->query, copies ? GV_ROLE_COPIED : GV_ROLE_STATEMENT, false);
}
