/* The registry of functions, and the two ways to call one: for a row, and for a batch. */
#include <ctype.h>
#include <strings.h>

#include "value/function/family.h"
#include "value/temporal/temporal.h"

static const gv_family *const families[] = {
    &gv_arithmetic_family, &gv_access_family, &gv_membership_family, &gv_search_family, &gv_regex_family,
    &gv_list_family,       &gv_path_family,   &gv_conversion_family, &gv_string_family, &gv_math_family,
};

const gv_function *gv_function_at(size_t index) {
    for (size_t i = 0; i < GV_COUNT_OF(families); i++) {
        if (index < families[i]->count) {
            return &families[i]->functions[index];
        }
        index -= families[i]->count;
    }
    return index < gv_temporal_function_count ? &gv_temporal_functions[index] : NULL;
}

const gv_function *gv_function_find(const char *name) {
    const gv_function *function;
    for (size_t i = 0; (function = gv_function_at(i)); i++) {
        if (strcasecmp(function->name, name) == 0) {
            break;
        }
    }
    return function;
}

gv_kinds gv_function_argument_kinds(const gv_function *function, uint32_t index) {
    index = GV_MIN(index, GV_SIGNATURE_ARGUMENTS - 1);
    while (index > 0 && !function->arguments[index]) {
        index--;
    }
    return function->arguments[index];
}

const gv_type *gv_function_result_type(gv_arena *arena, const gv_function *function,
                                       const gv_type *const *arguments, uint32_t count) {
    return function->result_type ? function->result_type(arena, arguments, count)
                                 : gv_type_for_kinds(function->result);
}

static gv_status fail_argument_kind(const gv_call *call, uint32_t index, const gv_value *argument) {
    const char *name = call->function->name;
    bool is_operator = !islower((unsigned char)name[0]) || strchr(name, ' ');
    gv_buffer wanted = gv_buffer_make(call->context->memory);
    gv_kinds_format(&wanted, gv_function_argument_kinds(call->function, index));
    gv_error_set(call->context, GV_NO_POSITION, GV_TYPE_ERROR,
                 is_operator ? "InvalidArgumentType" : "InvalidArgumentValue",
                 "%s%s%s takes %s as %s %u, not the %s %s", is_operator ? "The operator " : "", name,
                 is_operator ? "" : "()", gv_buffer_text(&wanted), is_operator ? "operand" : "argument",
                 index + 1, gv_kind_name(argument->kind),
                 gv_value_excerpt(call->context->memory, argument).text);
    gv_buffer_free(&wanted);
    return GV_FAILED;
}

gv_status gv_function_call(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_function *function = call->function;
    for (uint32_t i = 0; !function->sees_nulls && i < call->argument_count; i++) {
        if (arguments[i].kind == GV_NULL) {
            *result = gv_null();
            return GV_OK;
        }
    }
    for (uint32_t i = 0; i < call->argument_count; i++) {
        if (!((gv_function_argument_kinds(function, i) | GV_KINDS(GV_NULL)) & GV_KINDS(arguments[i].kind))) {
            return fail_argument_kind(call, i, &arguments[i]);
        }
    }
    return function->scalar(call, arguments, result);
}

static gv_status apply_scalar(const gv_call *call, const gv_operand *operands, uint32_t count,
                              gv_vector *result) {
    enum {
        ROWS_BETWEEN_CHECKS = 256
    };
    gv_value *arguments = gv_arena_array(call->arena, gv_value, call->argument_count);
    gv_value *values = gv_arena_array(call->arena, gv_value, count);
    GV_NEED(arguments && values);
    bool checked = true;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        checked &= !(gv_type_kinds(operands[i].vector.type) & ~gv_function_argument_kinds(call->function, i));
    }
    for (uint32_t row = 0; row < count; row++) {
        bool plain = checked;
        for (uint32_t i = 0; i < call->argument_count; i++) {
            if (row == 0 || !operands[i].constant) {
                gv_vector_read(&operands[i].vector, row, &arguments[i]);
            }
            plain &= arguments[i].kind != GV_NULL;
        }
        GV_TRY((plain ? call->function->scalar : gv_function_call)(call, arguments, &values[row]));
        if ((row + 1) % ROWS_BETWEEN_CHECKS == 0) {
            GV_TRY(gv_check_interrupt(call->context));
        }
    }
    return gv_vector_of_values(call->arena, values, count, result);
}

static gv_status apply_kernel(const gv_call *call, gv_operand *operands, uint32_t count, gv_vector *result) {
    bool varies = false;
    *result = (gv_vector){0};
    for (uint32_t i = 0; i < call->argument_count; i++) {
        gv_vector *vector = &operands[i].vector;
        if (operands[i].constant) {
            GV_TRY(gv_vector_is_null(vector, 0) ? GV_STOP : GV_OK);
            continue;
        }
        varies = true;
        GV_TRY(gv_vector_narrow(call->arena, vector, count));
        GV_TRY(gv_vector_add_nulls(call->arena, result, vector->nulls, count));
    }
    GV_TRY(varies ? call->function->kernel(call, operands, count, result) : GV_STOP);
    gv_vector_clear_nulls(result, count);
    return GV_OK;
}

gv_status gv_function_apply(const gv_call *call, gv_operand *arguments, uint32_t count, gv_vector *result) {
    gv_status status = call->function->kernel ? apply_kernel(call, arguments, count, result) : GV_STOP;
    return status == GV_STOP ? apply_scalar(call, arguments, count, result) : status;
}

gv_status gv_list_allocate(const gv_call *call, gv_uint128 count, gv_value **items, gv_value *list) {
    if (count > INT32_MAX) {
        return gv_fail(call->context, GV_LIMIT_ERROR, "ListTooLong", "A list may have at most %d items",
                       INT32_MAX);
    }
    GV_NEED(*items = gv_arena_array(call->arena, gv_value, (size_t)count));
    *list = gv_list_value(*items, (uint32_t)count);
    return GV_OK;
}

gv_status gv_argument_choice(const gv_call *call, const gv_value *argument, const gv_choice *choices,
                             int *value) {
    const gv_string *name = &argument->string;
    for (const gv_choice *choice = choices; choice->name; choice++) {
        if (strlen(choice->name) == name->length &&
            strncasecmp(choice->name, gv_string_data(name), name->length) == 0) {
            *value = choice->value;
            return GV_OK;
        }
    }
    const char *known = choices->name;
    while ((++choices)->name) {
        GV_NEED(known = gv_arena_printf(call->arena, "%s, %s", known, choices->name));
    }
    return gv_fail_argument(call, "%s() takes one of %s, not %s", call->function->name, known,
                            gv_value_excerpt(call->context->memory, argument).text);
}
