/* The arithmetic operators over values: numbers, temporal values, and the joining of strings and lists. */
#include "value/function/arithmetic.h"

#include <math.h>

#include "value/cast.h"
#include "value/function/family.h"
#include "value/temporal/temporal.h"

#define DECIMALS GV_KINDS(GV_DECIMAL)
#define DURATIONS GV_KINDS(GV_DURATION)

enum {
    INTEGER_DIGITS = 19
};

static const char symbols[] = "+-*/%^";

double gv_float_apply(gv_arithmetic operation, double a, double b) {
    switch (operation) {
    case GV_ADD:
        return a + b;
    case GV_SUBTRACT:
        return a - b;
    case GV_MULTIPLY:
        return a * b;
    case GV_DIVIDE:
        return a / b;
    case GV_REMAINDER:
        return fmod(a, b);
    default:
        return pow(a, b);
    }
}

static bool integer_apply(gv_arithmetic operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case GV_ADD:
        return !__builtin_add_overflow(a, b, result);
    case GV_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case GV_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case GV_DIVIDE:
        if (b == -1) {
            return !__builtin_sub_overflow(0, a, result);
        }
        *result = a / b;
        return true;
    default:
        *result = b == -1 ? 0 : a % b;
        return true;
    }
}

static bool decimal_apply(gv_arithmetic operation, gv_value a, gv_value b, gv_value *result) {
    gv_int128 left = gv_decimal_digits(&a);
    gv_int128 right = gv_decimal_digits(&b);
    gv_int128 digits = 0;
    unsigned scale = operation == GV_MULTIPLY ? (unsigned)a.scale + b.scale : GV_MAX(a.scale, b.scale);
    bool overflows;
    if (operation == GV_MULTIPLY) {
        overflows = __builtin_mul_overflow(left, right, &digits);
    } else if (!gv_decimal_rescale(&a, scale, &left) || !gv_decimal_rescale(&b, scale, &right)) {
        overflows = true;
    } else if (operation == GV_REMAINDER) {
        overflows = false;
        digits = left % right;
    } else {
        overflows = __builtin_add_overflow(left, operation == GV_ADD ? right : -right, &digits);
    }
    *result = gv_decimal(digits, (uint8_t)scale);
    gv_int128 limit = gv_power_of_ten(GV_DECIMAL_DIGITS);
    return !overflows && scale <= GV_DECIMAL_DIGITS && digits > -limit && digits < limit;
}

static bool exact_apply(gv_arithmetic operation, const gv_value *a, const gv_value *b, gv_value *result) {
    if (a->kind == GV_INTEGER && b->kind == GV_INTEGER) {
        *result = gv_integer(0);
        return integer_apply(operation, a->integer, b->integer, &result->integer);
    }
    if (operation == GV_DIVIDE) {
        *result = gv_float(gv_number_to_float(a) / gv_number_to_float(b));
        return true;
    }
    gv_value left;
    gv_value right;
    gv_number_to_decimal(a, &left);
    gv_number_to_decimal(b, &right);
    return decimal_apply(operation, left, right, result) ||
           decimal_apply(operation, gv_decimal_trim(&left, 0), gv_decimal_trim(&right, 0), result);
}

gv_status gv_number_apply(gv_context *context, gv_arithmetic operation, const gv_value *a, const gv_value *b,
                          gv_value *result) {
    if (a->kind == GV_FLOAT || b->kind == GV_FLOAT || operation == GV_POWER) {
        *result = gv_float(gv_float_apply(operation, gv_number_to_float(a), gv_number_to_float(b)));
        return GV_OK;
    }
    if (operation >= GV_DIVIDE && gv_number_to_float(b) == 0) {
        return gv_fail(context, GV_ARITHMETIC_ERROR, "DivisionByZero",
                       "%s %c 0 divides by zero; nullIf(divisor, 0) gives null instead",
                       gv_value_excerpt(context->memory, a).text, symbols[operation]);
    }
    gv_value exact;
    if (!exact_apply(operation, a, b, &exact)) {
        return gv_fail_overflow(context, "%s %c %s overflows %s; toFloat() gives a nearby result",
                                gv_value_excerpt(context->memory, a).text, symbols[operation],
                                gv_value_excerpt(context->memory, b).text,
                                exact.kind == GV_INTEGER ? "a 64-bit integer" : "38 digits");
    }
    *result = exact;
    return GV_OK;
}

static gv_list as_list(const gv_value *value) {
    return value->kind == GV_LIST ? value->list : (gv_list){value, 1};
}

static gv_status join_lists(const gv_call *call, gv_list a, gv_list b, gv_value *result) {
    gv_value *items;
    GV_TRY(gv_list_allocate(call, (uint64_t)a.count + b.count, &items, result));
    for (uint32_t i = 0; i < a.count; i++) {
        items[i] = a.items[i];
    }
    for (uint32_t i = 0; i < b.count; i++) {
        items[a.count + i] = b.items[i];
    }
    return GV_OK;
}

static gv_status join_strings(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value parts[2] = {arguments[0], arguments[1]};
    for (size_t i = 0; i < GV_COUNT_OF(parts); i++) {
        if (parts[i].kind != GV_STRING && parts[i].kind != GV_BYTES) {
            GV_TRY(gv_value_cast(call->context, call->arena, &parts[i], gv_type_plain(GV_TYPE_STRING),
                                 &parts[i]));
        }
    }
    size_t length = (size_t)parts[0].string.length + parts[1].string.length;
    GV_TRY(gv_text_check_length(call->context, length));
    char *text = gv_arena_allocate(call->arena, length);
    GV_NEED(text);
    memcpy(text, gv_string_data(&parts[0].string), parts[0].string.length);
    memcpy(text + parts[0].string.length, gv_string_data(&parts[1].string), parts[1].string.length);
    *result = (gv_value){.kind = parts[0].kind, .string = gv_string_view(text, length)};
    return GV_OK;
}

static bool within(gv_kinds kinds, gv_kinds allowed) {
    return (kinds & ~allowed) == 0;
}

static bool joins_as_text(gv_kinds kinds) {
    return kinds == GV_KINDS(GV_BYTES) ||
           ((kinds & STRINGS) &&
            within(kinds, STRINGS | NUMBERS | BOOLEANS | GV_KINDS(GV_UUID) | GV_TEMPORAL_KINDS));
}

static gv_status binary(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_arithmetic operation = call->function->variant;
    const gv_value *a = &arguments[0];
    const gv_value *b = &arguments[1];
    gv_kinds kinds = GV_KINDS(a->kind) | GV_KINDS(b->kind);
    if (within(kinds, NUMBERS)) {
        return gv_number_apply(call->context, operation, a, b, result);
    }
    if (operation == GV_ADD && (kinds & LISTS)) {
        return join_lists(call, as_list(a), as_list(b), result);
    }
    if (operation == GV_ADD && joins_as_text(kinds)) {
        return join_strings(call, arguments, result);
    }
    if (operation <= GV_SUBTRACT && within(kinds, GV_TEMPORAL_KINDS)) {
        return (operation == GV_ADD ? gv_temporal_add : gv_temporal_subtract)(call->context, call->arena, a,
                                                                              b, result);
    }
    if (operation == GV_MULTIPLY && (kinds & DURATIONS) && (kinds & NUMBERS)) {
        return gv_duration_multiply(call->context, call->arena, gv_is_number(a) ? b->duration : a->duration,
                                    gv_is_number(a) ? a : b, result);
    }
    if (operation == GV_DIVIDE && a->kind == GV_DURATION) {
        return gv_duration_divide(call->context, call->arena, a->duration, b, result);
    }
    return gv_fail_type(
        call,
        "The operator %c does not apply to %s and %s; convert one of them, as with toInteger() or toString()",
        symbols[operation], gv_kind_name(a->kind), gv_kind_name(b->kind));
}

/* The variant is the factor. */
static gv_status unary(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value factor = gv_integer(call->function->variant);
    if (arguments[0].kind == GV_DURATION) {
        return gv_duration_multiply(call->context, call->arena, arguments[0].duration, &factor, result);
    }
    return gv_number_apply(call->context, GV_MULTIPLY, &arguments[0], &factor, result);
}

static gv_status negation_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                 gv_vector *result) {
    gv_call product = *call;
    product.function = &(gv_function){.variant = GV_MULTIPLY};
    gv_operand operands[] = {arguments[0],
                             {{gv_type_plain(GV_TYPE_INT64), {&(int64_t){-1}}}, .constant = true}};
    return gv_arithmetic_kernel(&product, operands, count, result);
}

static const gv_type *decimal_type(gv_arena *arena, gv_arithmetic operation, const gv_type *a,
                                   const gv_type *b) {
    unsigned a_whole = gv_type_is_integer(a) ? INTEGER_DIGITS : (unsigned)(a->precision - a->scale);
    unsigned b_whole = gv_type_is_integer(b) ? INTEGER_DIGITS : (unsigned)(b->precision - b->scale);
    unsigned scale = operation == GV_MULTIPLY ? (unsigned)a->scale + b->scale : GV_MAX(a->scale, b->scale);
    unsigned precision =
        scale + (operation == GV_MULTIPLY ? a_whole + b_whole : GV_MAX(a_whole, b_whole) + 1);
    return precision > GV_DECIMAL_DIGITS ? gv_type_plain(GV_TYPE_ANY)
                                         : gv_type_decimal(arena, precision, scale);
}

static const gv_type *joined_list_type(gv_arena *arena, const gv_type *a, const gv_type *b) {
    if ((a->id != GV_TYPE_LIST && (gv_type_kinds(a) & LISTS)) ||
        (b->id != GV_TYPE_LIST && (gv_type_kinds(b) & LISTS))) {
        return gv_type_plain(GV_TYPE_LIST);
    }
    return gv_type_list_of(arena, gv_type_unite(arena, a->id == GV_TYPE_LIST ? a->fields[0].type : a,
                                                b->id == GV_TYPE_LIST ? b->fields[0].type : b));
}

static const gv_type *binary_type(gv_arena *arena, gv_arithmetic operation, const gv_type *a,
                                  const gv_type *b) {
    gv_kinds left = gv_type_kinds(a);
    gv_kinds right = gv_type_kinds(b);
    gv_kinds kinds = left | right;
    if (!left || !right) {
        return gv_type_plain(GV_TYPE_NULL);
    }
    if (operation == GV_ADD && (left == LISTS || right == LISTS)) {
        return joined_list_type(arena, a, b);
    }
    if (within(kinds, NUMBERS)) {
        if (left == FLOATS || right == FLOATS ||
            (operation == GV_DIVIDE && (left == DECIMALS || right == DECIMALS))) {
            return gv_type_plain(GV_TYPE_FLOAT64);
        }
        if ((kinds & DECIMALS) && a->id != GV_TYPE_UINT64 && b->id != GV_TYPE_UINT64) {
            return decimal_type(arena, operation, a, b);
        }
    } else if (joins_as_text(kinds) && (kinds & STRINGS)) {
        kinds = STRINGS;
    } else if (left == DURATIONS || right == DURATIONS) {
        kinds = operation > GV_SUBTRACT ? DURATIONS : left == DURATIONS ? right : left;
    } else if (kinds & GV_TEMPORAL_KINDS) {
        kinds = ANYTHING;
    }
    return gv_type_for_kinds(kinds);
}

#define BINARY_TYPE(name, operation)                                                                         \
    static const gv_type *name(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {           \
        return binary_type(arena, operation, arguments[0], arguments[count - 1]);                            \
    }

BINARY_TYPE(sum_type, GV_ADD)
BINARY_TYPE(difference_type, GV_SUBTRACT)
BINARY_TYPE(product_type, GV_MULTIPLY)
BINARY_TYPE(quotient_type, GV_DIVIDE)

#define BINARY(name, left, right, returns, operation, type)                                                  \
    { name, 2, 2, {left, right}, returns, binary, gv_arithmetic_kernel, type, .variant = (operation) }

static const gv_function functions[] = {
    BINARY("+", ANYTHING, ANYTHING, NUMBERS | STRINGS | GV_KINDS(GV_BYTES) | LISTS | GV_TEMPORAL_KINDS,
           GV_ADD, sum_type),
    BINARY("-", NUMBERS | GV_TEMPORAL_KINDS, NUMBERS | GV_TEMPORAL_KINDS, NUMBERS | GV_TEMPORAL_KINDS,
           GV_SUBTRACT, difference_type),
    BINARY("*", NUMBERS | DURATIONS, NUMBERS | DURATIONS, NUMBERS | DURATIONS, GV_MULTIPLY, product_type),
    BINARY("/", NUMBERS | DURATIONS, NUMBERS, NUMBERS | DURATIONS, GV_DIVIDE, quotient_type),
    BINARY("%", NUMBERS, NUMBERS, NUMBERS, GV_REMAINDER, difference_type),
    BINARY("^", NUMBERS, NUMBERS, FLOATS, GV_POWER, NULL),
    BINARY("pow", NUMBERS, NUMBERS, FLOATS, GV_POWER, NULL),
    {"unary -",
     1,
     1,
     {NUMBERS | DURATIONS},
     NUMBERS | DURATIONS,
     unary,
     negation_kernel,
     difference_type,
     .variant = -1},
    {"unary +", 1, 1, {NUMBERS | DURATIONS}, NUMBERS | DURATIONS, unary, NULL, difference_type, .variant = 1},
};

const gv_family gv_arithmetic_family = {functions, GV_COUNT_OF(functions)};
