/* Binding a call of a procedure. */
#include <strings.h>

#include "cypher/bind/binder.h"
#include "cypher/hint.h"

/* The exact name, or else one that differs only in case. */
static gv_status find_procedure(gv_binder *binder, gv_clause *clause) {
    const gv_binding *binding = binder->binding;
    gv_suggestion suggestion = {.wanted = clause->name};
    const gv_procedure *procedure;
    for (size_t i = 0;
         binding && binding->procedure_at && (procedure = binding->procedure_at(binding->state, i)); i++) {
        if (strcmp(procedure->name, clause->name) == 0) {
            clause->procedure = procedure;
            break;
        }
        if (!clause->procedure && strcasecmp(procedure->name, clause->name) == 0) {
            clause->procedure = procedure;
        }
        gv_suggestion_offer(&suggestion, procedure->name);
    }
    if (clause->procedure) {
        return GV_OK;
    }
    gv_error_set(binder->context, clause->position, GV_PROCEDURE_ERROR, "ProcedureNotFound",
                 "There is no procedure `%s`; SHOW PROCEDURES lists them", clause->name);
    return gv_fail_suggesting(binder->context, &suggestion);
}

/* A lone CALL without parentheses takes the parameters that are named like its inputs. */
static gv_status add_implicit_arguments(gv_binder *binder, gv_clause *clause) {
    gv_names *parameters = &binder->statement->parameters;
    for (uint32_t i = 0; i < clause->procedure->required_inputs; i++) {
        gv_expression *parameter =
            gv_expression_make(binder->arena, GV_EXPRESSION_PARAMETER, clause->position, 0, NULL);
        GV_NEED(parameter);
        const char *name = clause->procedure->inputs.items[i].name;
        GV_NEED(parameter->name = gv_arena_text(binder->arena, name, strlen(name)));
        parameter->index = parameters->count;
        GV_TRY(gv_push(binder->arena, parameters, parameter->name));
        GV_TRY(gv_push(binder->arena, &clause->arguments, parameter));
    }
    return GV_OK;
}

/* An integer is accepted for a float, and converted. */
static gv_status bind_argument(gv_binder *binder, const gv_field *input, gv_expression **argument) {
    gv_kinds kinds = gv_type_kinds(input->type);
    bool is_float = kinds == GV_KINDS(GV_FLOAT);
    const char *user = gv_arena_printf(binder->arena, "The argument `%s`", input->name);
    GV_NEED(user);
    GV_TRY(gv_bind_as(binder, argument, is_float ? GV_NUMBER_KINDS : kinds, user));
    if (is_float && (*argument)->kinds != kinds) {
        GV_NEED(*argument = gv_bound_cast(binder, *argument, gv_type_plain(GV_TYPE_FLOAT64)));
    }
    return GV_OK;
}

static gv_status bind_arguments(gv_binder *binder, gv_clause *clause, bool alone) {
    const gv_procedure *procedure = clause->procedure;
    if (!clause->has_parentheses && procedure->required_inputs > 0) {
        if (!alone) {
            return gv_binder_fail(binder, clause->position, "InvalidArgumentPassingMode",
                                  "Within a query, `%s` needs its arguments in parentheses", procedure->name);
        }
        GV_TRY(add_implicit_arguments(binder, clause));
    }
    uint32_t count = clause->arguments.count;
    if (count < procedure->required_inputs || count > procedure->inputs.count) {
        bool few = count < procedure->required_inputs;
        return gv_binder_fail(binder, clause->position, "InvalidNumberOfArguments",
                              "Too %s arguments: `%s` takes %u, not %u", few ? "few" : "many",
                              procedure->name, few ? procedure->required_inputs : procedure->inputs.count,
                              count);
    }
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(bind_argument(binder, &procedure->inputs.items[i], &clause->arguments.items[i]));
    }
    while (clause->arguments.count < procedure->inputs.count) {
        gv_expression *null = gv_bound_literal(binder, clause->position, gv_null());
        GV_NEED(null);
        GV_TRY(gv_push(binder->arena, &clause->arguments, null));
    }
    return GV_OK;
}

static gv_status yield_item(gv_binder *binder, const gv_clause *clause, const gv_item *item) {
    const gv_schema *outputs = &clause->procedure->outputs;
    gv_suggestion suggestion = {.wanted = item->expression->name};
    for (uint32_t i = 0; i < outputs->count; i++) {
        if (strcmp(outputs->items[i].name, suggestion.wanted) == 0) {
            return gv_binder_declare(binder, item->name, item->expression->position,
                                     clause->columns.items[i]);
        }
        gv_suggestion_offer(&suggestion, outputs->items[i].name);
    }
    gv_error_set(binder->context, item->expression->position, GV_SYNTAX_ERROR, "UndefinedVariable",
                 "`%s` yields no column `%s`", clause->procedure->name, suggestion.wanted);
    return gv_fail_suggesting(binder->context, &suggestion);
}

/* openCypher wants a query to YIELD each column by name. A procedure without a namespace may also be used as
 * Kuzu's are, with all its columns in scope. */
static gv_status bind_yield(gv_binder *binder, gv_clause *clause, bool alone) {
    const gv_projection yield = clause->projection;
    clause->projection = (gv_projection){0};
    bool may_yield_all = alone || !strchr(clause->procedure->name, '.');
    if (yield.star && !may_yield_all) {
        return gv_binder_fail(binder, clause->position, "UnexpectedSyntax",
                              "Within a query, YIELD must name the columns that it takes");
    }
    bool yields_all = may_yield_all && (yield.star || !clause->has_yield);
    GV_TRY(gv_bind_columns(binder, clause, &clause->procedure->outputs, yields_all));
    GV_EACH (item, yield.items) {
        GV_TRY(yield_item(binder, clause, item));
    }
    return GV_OK;
}

gv_status gv_bind_procedure(gv_binder *binder, gv_clause *clause, bool alone) {
    GV_TRY(find_procedure(binder, clause));
    binder->volatile_count++;
    GV_TRY(bind_arguments(binder, clause, alone));
    GV_TRY(bind_yield(binder, clause, alone));
    return gv_bind_condition(binder, &clause->where, "WHERE");
}
