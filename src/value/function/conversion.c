/* toInteger() and its kin. Unlike a cast they may cut a fraction, and give null for text that is no such
 * value. */
#include <math.h>

#include "value/cast.h"
#include "value/function/family.h"
#include "value/temporal/temporal.h"

#define BOOLEAN_SOURCES (BOOLEANS | STRINGS | INTEGERS)
#define INTEGER_SOURCES (BOOLEANS | STRINGS | NUMBERS)
#define FLOAT_SOURCES (STRINGS | NUMBERS)
#define STRING_SOURCES (INTEGER_SOURCES | GV_KINDS(GV_BYTES) | GV_KINDS(GV_UUID) | GV_TEMPORAL_KINDS)

static gv_value parse(gv_kind kind, const gv_string *string) {
    const char *text = gv_string_data(string);
    size_t length = string->length;
    gv_text_strip(&text, &length);
    gv_value value = {.kind = kind};
    bool parsed = kind == GV_BOOLEAN ? gv_parse_boolean(text, length, &value.boolean)
                  : kind == GV_FLOAT ? gv_parse_float(text, length, &value.real)
                                     : gv_parse_number(text, length, &value);
    return parsed ? value : gv_null();
}

/* GV_STOP if it is too large. NaN gives null. */
static gv_status truncate_number(gv_value number, gv_value *result) {
    if (number.kind == GV_NULL || (number.kind == GV_FLOAT && isnan(number.real))) {
        *result = gv_null();
        return GV_OK;
    }
    if (number.kind == GV_FLOAT) {
        number.real = trunc(number.real);
    } else if (number.kind == GV_DECIMAL) {
        number = gv_decimal(gv_decimal_digits(&number) / gv_power_of_ten(number.scale), 0);
    }
    *result = gv_integer(0);
    return gv_number_to_integer(&number, &result->integer) ? GV_OK : GV_STOP;
}

/* The variant is the kind wanted. GV_STOP if the value has no such form. */
static gv_status convert(const gv_call *call, const gv_value *value, gv_value *result) {
    static const gv_kinds sources[] = {[GV_BOOLEAN] = BOOLEAN_SOURCES,
                                       [GV_INTEGER] = INTEGER_SOURCES,
                                       [GV_FLOAT] = FLOAT_SOURCES,
                                       [GV_STRING] = STRING_SOURCES};
    gv_kind kind = call->function->variant;
    if (!(sources[kind] & GV_KINDS(value->kind))) {
        return GV_STOP;
    }
    if (kind == GV_STRING && value->kind == GV_BYTES) {
        gv_buffer text = gv_buffer_make(call->context->memory);
        gv_value_format(&text, value);
        return gv_text_finish(call->context, call->arena, &text, result);
    }
    if (kind == GV_STRING) {
        return gv_value_cast(call->context, call->arena, value, gv_type_plain(GV_TYPE_STRING), result);
    }
    gv_value source = value->kind == GV_STRING ? parse(kind, &value->string) : *value;
    if (kind == GV_INTEGER) {
        return truncate_number(source.kind == GV_BOOLEAN ? gv_integer(source.boolean) : source, result);
    }
    if (gv_is_number(&source)) {
        source = kind == GV_FLOAT ? gv_float(gv_number_to_float(&source)) : gv_boolean(source.integer != 0);
    }
    *result = source;
    return GV_OK;
}

static gv_status convert_or_fail(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_status status = convert(call, &arguments[0], result);
    return status != GV_STOP
               ? status
               : gv_fail_overflow(call->context,
                                  "%s overflows a 64-bit integer; toFloat() or toDecimal() can hold it",
                                  gv_value_excerpt(call->context->memory, &arguments[0]).text);
}

static gv_status convert_or_null(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_status status = convert(call, &arguments[0], result);
    if (status == GV_STOP) {
        *result = gv_null();
        return GV_OK;
    }
    return status;
}

static gv_status convert_list(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value *items;
    GV_TRY(gv_list_allocate(call, arguments[0].list.count, &items, result));
    for (uint32_t i = 0; i < arguments[0].list.count; i++) {
        GV_TRY(convert_or_null(call, &arguments[0].list.items[i], &items[i]));
    }
    return GV_OK;
}

static gv_status truncate_floats(const gv_call *call, const double *reals, uint32_t count,
                                 gv_vector *result) {
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_INT64), count, result));
    for (uint32_t i = 0; i < count; i++) {
        if (!(fabs(reals[i]) < (double)INT64_MAX)) {
            return GV_STOP;
        }
        result->integers[i] = (int64_t)reals[i];
    }
    return GV_OK;
}

static gv_status conversion_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                   gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    if (gv_type_kinds(vector->type) == GV_KINDS(call->function->variant)) {
        GV_TRY(gv_kernel_result(call, vector->type, count, result));
        memcpy(result->data, vector->data, count * gv_layout_width(gv_type_layout(vector->type)));
        return GV_OK;
    }
    if (call->function->variant == GV_INTEGER && gv_type_layout(vector->type) == GV_LAYOUT_FLOAT) {
        return truncate_floats(call, vector->reals, count, result);
    }
    if (call->function->variant != GV_FLOAT) {
        return GV_STOP;
    }
    const double *reals;
    bool exact;
    GV_TRY(gv_operand_floats(call->arena, &arguments[0], count, &reals, &exact));
    result->type = gv_type_plain(GV_TYPE_FLOAT64);
    result->reals = (double *)reals;
    return GV_OK;
}

static gv_status to_decimal(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value number = arguments[0].kind == GV_STRING ? parse(GV_DECIMAL, &arguments[0].string) : arguments[0];
    *result = number;
    if (number.kind != GV_NULL && ((number.kind == GV_FLOAT && arguments[0].kind == GV_STRING) ||
                                   !gv_number_to_decimal(&number, result))) {
        return gv_fail_range(call, "%s does not fit the %d digits of a decimal",
                             gv_value_excerpt(call->context->memory, &arguments[0]).text, GV_DECIMAL_DIGITS);
    }
    return GV_OK;
}

/* The variant is the type. */
static gv_status construct(const gv_call *call, const gv_value *arguments, gv_value *result) {
    return gv_value_cast(call->context, call->arena, &arguments[0], gv_type_plain(call->function->variant),
                         result);
}

static gv_status null_if(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_value_compare(GV_EQUAL, &arguments[0], &arguments[1]) == GV_TRUE ? gv_null() : arguments[0];
    return GV_OK;
}

/* The type that some values share, in Neo4j's words. */
static gv_status describe(const gv_call *call, const gv_list *values, gv_buffer *text) {
    gv_kinds kinds = 0;
    GV_ARRAY(gv_value) items = {0};
    for (uint32_t i = 0; i < values->count; i++) {
        const gv_value *value = &values->items[i];
        kinds |= GV_KINDS(value->kind);
        for (uint32_t j = 0; value->kind == GV_LIST && j < value->list.count; j++) {
            GV_TRY(gv_push(call->arena, &items, value->list.items[j]));
        }
    }
    gv_kinds present = kinds & ~GV_KINDS(GV_NULL);
    gv_buffer_append_text(text, present ? "" : kinds ? "NULL" : "NOTHING");
    for (gv_kinds rest = present; rest; rest &= rest - 1) {
        gv_kind kind = (gv_kind)__builtin_ctz(rest);
        gv_buffer_printf(text, "%s%s", rest == present ? "" : " | ", gv_kind_name(kind));
        if (kind == GV_LIST) {
            gv_buffer_append_byte(text, '<');
            GV_TRY(describe(call, &(gv_list){items.items, items.count}, text));
            gv_buffer_append_byte(text, '>');
        }
        gv_buffer_append_text(text, present == kinds ? " NOT NULL" : "");
    }
    return GV_OK;
}

static gv_status value_type(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_buffer text = gv_buffer_make(call->context->memory);
    if (describe(call, &(gv_list){arguments, 1}, &text) != GV_OK) {
        text.failed = true;
    }
    return gv_text_finish(call->context, call->arena, &text, result);
}

/* `allowed` has the names of kinds, and for each type of list what its items allow. */
static bool is_allowed(const gv_value *value, const gv_list *allowed) {
    gv_string kind = gv_string_of(gv_kind_name(value->kind));
    bool found = false;
    for (uint32_t i = 0; i < allowed->count && !found; i++) {
        const gv_value *type = &allowed->items[i];
        bool are_lists = type->kind == GV_LIST && value->kind == GV_LIST;
        found = are_lists || (type->kind == GV_STRING && gv_string_equal(&type->string, &kind));
        for (uint32_t j = 0; are_lists && found && j < value->list.count; j++) {
            found = is_allowed(&value->list.items[j], &type->list);
        }
    }
    return found;
}

static gv_status is_typed(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_boolean(arguments[1].kind == GV_LIST && is_allowed(&arguments[0], &arguments[1].list));
    return GV_OK;
}

#define CONVERSIONS(name, sources, kind)                                                                     \
    {name, 1, 1, {sources}, GV_KINDS(kind), convert_or_fail, conversion_kernel, .variant = (kind)},          \
        {name "OrNull",    1, 1, {ANYTHING}, GV_KINDS(kind), convert_or_null, conversion_kernel,             \
         .variant = (kind)},                                                                                 \
    {                                                                                                        \
        name "List", 1, 1, {LISTS}, LISTS, convert_list, .variant = (kind)                                   \
    }

static const gv_function functions[] = {
    CONVERSIONS("toBoolean", BOOLEAN_SOURCES, GV_BOOLEAN),
    CONVERSIONS("toInteger", INTEGER_SOURCES, GV_INTEGER),
    CONVERSIONS("toFloat", FLOAT_SOURCES, GV_FLOAT),
    CONVERSIONS("toString", STRING_SOURCES, GV_STRING),
    {"toDecimal", 1, 1, {FLOAT_SOURCES}, GV_KINDS(GV_DECIMAL), to_decimal},
    {"uuid",
     1,
     1,
     {STRINGS | GV_KINDS(GV_BYTES) | GV_KINDS(GV_UUID)},
     GV_KINDS(GV_UUID),
     construct,
     .variant = GV_TYPE_UUID},
    {"blob", 1, 1, {STRINGS | GV_KINDS(GV_BYTES)}, GV_KINDS(GV_BYTES), construct, .variant = GV_TYPE_BYTES},
    {"nullIf", 2, 2, {ANYTHING}, ANYTHING, null_if, .sees_nulls = true},
    {"IS ::", 2, 2, {ANYTHING, LISTS}, BOOLEANS, is_typed, .sees_nulls = true},
    {"valueType", 1, 1, {ANYTHING}, STRINGS, value_type, .sees_nulls = true},
};

const gv_family gv_conversion_family = {functions, GV_COUNT_OF(functions)};
