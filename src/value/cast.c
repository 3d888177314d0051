/* Casts. The converters return GV_STOP for a value that does not convert, and gv_value_cast words the error.
 */
#include "value/cast.h"

#include <float.h>
#include <math.h>

#include "value/nested_text.h"
#include "value/number.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

typedef struct stripped {
    const char *data;
    size_t length;
} stripped;

/* Borrows from `*value` itself. */
static stripped strip(const gv_value *value) {
    stripped text = {gv_string_data(&value->string), value->string.length};
    gv_text_strip(&text.data, &text.length);
    return text;
}

static gv_status converted_if(bool condition) {
    return condition ? GV_OK : GV_STOP;
}

static gv_status to_boolean(const gv_value *value, gv_value *result) {
    *result = gv_boolean(false);
    int64_t integer = -1;
    if (value->kind == GV_STRING) {
        stripped text = strip(value);
        if (gv_parse_boolean(text.data, text.length, &result->boolean)) {
            return GV_OK;
        }
        gv_parse_integer(text.data, text.length, &integer);
    } else if (value->kind == GV_INTEGER || value->kind == GV_BOOLEAN) {
        integer = value->kind == GV_BOOLEAN ? value->boolean : value->integer;
    }
    result->boolean = integer == 1;
    return converted_if(integer == 0 || integer == 1);
}

/* To an integer or a decimal type. */
static gv_status to_exact_number(const gv_value *value, const gv_type *type, gv_value *result) {
    gv_value number = value->kind == GV_BOOLEAN ? gv_integer(value->boolean) : *value;
    if (value->kind == GV_STRING) {
        stripped text = strip(value);
        if (!gv_parse_number(text.data, text.length, &number) || number.kind == GV_FLOAT) {
            return GV_STOP;
        }
    }
    if (!gv_is_number(&number)) {
        return GV_STOP;
    }
    int64_t integer;
    if (type->id <= GV_TYPE_UINT64 && gv_number_to_integer(&number, &integer)) {
        *result = gv_integer(integer);
        return GV_OK;
    }
    gv_int128 digits;
    if (!gv_number_to_decimal(&number, &number) || !gv_decimal_rescale(&number, type->scale, &digits)) {
        return GV_STOP;
    }
    *result = gv_decimal(digits, type->scale);
    return GV_OK;
}

static gv_status to_float(const gv_value *value, const gv_type *type, gv_value *result) {
    double real;
    if (value->kind == GV_STRING) {
        stripped text = strip(value);
        GV_TRY(converted_if(gv_parse_float(text.data, text.length, &real)));
    } else {
        GV_TRY(converted_if(gv_is_number(value)));
        real = gv_number_to_float(value);
    }
    *result = gv_float(
        type->id == GV_TYPE_FLOAT64 ? real : gv_float_narrow(real, type->id == GV_TYPE_FLOAT16 ? 16 : 32));
    return converted_if(value->kind == GV_INTEGER ? gv_number_order(value, result) == 0
                                                  : isfinite(result->real) || !isfinite(real));
}

static gv_status to_string(gv_context *context, gv_arena *arena, const gv_value *value, gv_value *result) {
    if (value->kind == GV_STRING || value->kind == GV_BYTES) {
        *result = gv_text(value->string);
        return converted_if(value->kind == GV_STRING ||
                            gv_is_utf8(gv_string_data(&value->string), value->string.length));
    }
    if (gv_is_number(value)) {
        char digits[GV_NUMBER_TEXT_SIZE];
        *result = gv_text(gv_string_view(digits, gv_format_number(digits, value)));
        return gv_string_keep(arena, &result->string);
    }
    if (GV_KINDS(value->kind) & GV_TEMPORAL_KINDS) {
        char iso[GV_TEMPORAL_TEXT_SIZE];
        *result = gv_text(gv_string_view(iso, gv_format_temporal(iso, value)));
        return gv_string_keep(arena, &result->string);
    }
    GV_TRY(converted_if(value->kind < GV_NODE));
    gv_buffer text = gv_buffer_make(arena->memory);
    gv_value_format(&text, value);
    return gv_text_finish(context, arena, &text, result);
}

/* In text, `\xHH` is one byte. */
static gv_status to_bytes(gv_arena *arena, const gv_value *value, gv_value *result) {
    if (value->kind != GV_STRING) {
        *result = *value;
        return GV_OK;
    }
    const char *text = gv_string_data(&value->string);
    char *bytes = gv_arena_allocate(arena, value->string.length);
    GV_NEED(bytes);
    size_t size = 0;
    for (uint32_t i = 0; i < value->string.length; i++) {
        if (i + 3 < value->string.length && text[i] == '\\' && text[i + 1] == 'x' &&
            gv_hex_digit(text[i + 2]) >= 0 && gv_hex_digit(text[i + 3]) >= 0) {
            bytes[size++] = (char)(gv_hex_digit(text[i + 2]) << 4 | gv_hex_digit(text[i + 3]));
            i += 3;
        } else {
            bytes[size++] = text[i];
        }
    }
    *result = (gv_value){.kind = GV_BYTES, .string = gv_string_view(bytes, size)};
    return GV_OK;
}

static gv_status to_uuid(const gv_value *value, gv_value *result) {
    if (value->kind == GV_STRING) {
        stripped text = strip(value);
        return converted_if(gv_parse_uuid(text.data, text.length, result));
    }
    *result = *value;
    if (value->kind == GV_BYTES && value->string.length == sizeof result->uuid) {
        result->kind = GV_UUID;
        memcpy(result->uuid, value->string.pointer, sizeof result->uuid);
    }
    return GV_OK;
}

/* Between dates and datetimes. A date is its midnight, and a value without a zone is in UTC. */
static gv_status to_moment(const gv_value *value, const gv_type *type, gv_kind kind, gv_value *result) {
    gv_datetime moment = value->datetime;
    if (value->kind == GV_DATE) {
        moment = (gv_datetime){0};
        GV_TRY(converted_if(!__builtin_mul_overflow(value->days, GV_SECONDS_PER_DAY, &moment.seconds)));
    } else {
        GV_TRY(converted_if(value->kind == GV_DATETIME || value->kind == GV_LOCAL_DATETIME));
    }
    GV_TRY(converted_if(kind == GV_DATETIME || gv_zone_offset(moment.zone, moment.seconds) == 0));
    if (kind == GV_DATE) {
        *result = (gv_value){.kind = GV_DATE, .days = moment.seconds / GV_SECONDS_PER_DAY};
        return converted_if(moment.nanos == 0 && moment.seconds % GV_SECONDS_PER_DAY == 0);
    }
    moment.zone = type->id == GV_TYPE_DATETIME ? moment.zone : 0;
    *result = (gv_value){.kind = kind, .datetime = moment};
    return GV_OK;
}

static gv_status to_temporal(gv_context *context, gv_arena *arena, const gv_value *value, const gv_type *type,
                             gv_value *result) {
    gv_kind kind = (gv_kind)__builtin_ctz(gv_type_kinds(type));
    bool is_moment = kind == GV_DATE || kind == GV_LOCAL_DATETIME || kind == GV_DATETIME;
    gv_value source = *value;
    if (value->kind == GV_STRING) {
        stripped text = strip(value);
        if (!is_moment || !gv_temporal_recognize(text.data, text.length, &source)) {
            gv_status status = gv_temporal_parse(context, arena, kind, text.data, text.length, &source);
            GV_TRY(status == GV_FAILED ? GV_STOP : status);
        }
    }
    if (is_moment) {
        return to_moment(&source, type, kind, result);
    }
    *result = source;
    if ((kind == GV_TIME || kind == GV_LOCAL_TIME) &&
        (source.kind == GV_TIME || source.kind == GV_LOCAL_TIME) && source.time.zone == 0) {
        result->kind = kind;
    }
    return GV_OK;
}

static gv_status cast_items(gv_context *context, gv_arena *arena, const gv_list *list, const gv_type *item,
                            gv_value *result) {
    gv_value *items = gv_arena_array(arena, gv_value, list->count);
    GV_NEED(items);
    for (uint32_t i = 0; i < list->count; i++) {
        GV_TRY(gv_value_cast(context, arena, &list->items[i], item, &items[i]));
    }
    *result = gv_list_value(items, list->count);
    return GV_OK;
}

static gv_status cast_entries(gv_context *context, gv_arena *arena, const gv_map *map, const gv_type *type,
                              gv_value *result) {
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, map->count);
    GV_NEED(entries);
    for (uint32_t i = 0; i < map->count; i++) {
        const gv_string *key = &map->entries[i].key;
        const gv_field *field = type->id == GV_TYPE_MAP
                                    ? &type->fields[1]
                                    : gv_type_field(type, gv_string_data(key), key->length, i);
        GV_TRY(converted_if(field));
        entries[i].key = *key;
        GV_TRY(gv_value_cast(context, arena, &map->entries[i].value, field->type, &entries[i].value));
    }
    *result = gv_map_value(entries, map->count);
    return GV_OK;
}

/* A map as a list of {key, value}. */
static gv_status list_pairs(gv_arena *arena, gv_value *value) {
    gv_value *items = gv_arena_array(arena, gv_value, value->map.count);
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, 2 * (size_t)value->map.count);
    GV_NEED(items && entries);
    for (size_t i = 0; i < value->map.count; i++) {
        entries[2 * i] = (gv_map_entry){gv_string_of("key"), gv_text(value->map.entries[i].key)};
        entries[2 * i + 1] = (gv_map_entry){gv_string_of("value"), value->map.entries[i].value};
        items[i] = gv_map_value(&entries[2 * i], 2);
    }
    *value = gv_list_value(items, value->map.count);
    return GV_OK;
}

static gv_status to_nested(gv_context *context, gv_arena *arena, const gv_value *value, const gv_type *type,
                           gv_value *result) {
    gv_value source = *value;
    if (value->kind == GV_STRING) {
        GV_TRY(gv_nested_text_parse(context, arena, gv_string_data(&value->string), value->string.length,
                                    type, &source));
    }
    if (gv_type_kinds(type) == GV_KINDS(GV_MAP)) {
        return source.kind == GV_MAP ? cast_entries(context, arena, &source.map, type, result) : GV_STOP;
    }
    if (type->id == GV_TYPE_MAP && source.kind == GV_MAP) {
        GV_TRY(list_pairs(arena, &source));
    }
    gv_field fields[2];
    gv_type item = gv_type_item(type, fields);
    return source.kind == GV_LIST ? cast_items(context, arena, &source.list, &item, result) : GV_STOP;
}

/* Gives the type's kind where there is a way to. The caller checks that the type holds the result. */
static gv_status convert(gv_context *context, gv_arena *arena, const gv_value *value, const gv_type *type,
                         gv_value *result) {
    gv_kinds kinds = gv_type_kinds(type);
    if (kinds & (GV_KINDS(GV_INTEGER) | GV_KINDS(GV_DECIMAL))) {
        return to_exact_number(value, type, result);
    }
    if (kinds & GV_TEMPORAL_KINDS) {
        return to_temporal(context, arena, value, type, result);
    }
    switch (kinds) {
    case GV_KINDS(GV_BOOLEAN):
        return to_boolean(value, result);
    case GV_KINDS(GV_FLOAT):
        return to_float(value, type, result);
    case GV_KINDS(GV_STRING):
        return to_string(context, arena, value, result);
    case GV_KINDS(GV_BYTES):
        return to_bytes(arena, value, result);
    case GV_KINDS(GV_UUID):
        return to_uuid(value, result);
    case GV_KINDS(GV_LIST):
    case GV_KINDS(GV_MAP):
        return to_nested(context, arena, value, type, result);
    default:
        *result = *value;
        return GV_OK;
    }
}

static const char *advice_on_text(const gv_type *type) {
    gv_kinds kinds = gv_type_kinds(type);
    return kinds == GV_KINDS(GV_BOOLEAN) ? "; write true, false, 1 or 0"
           : kinds & GV_NUMBER_KINDS     ? "; write it like 1234 or 12.5, within the type's digits"
           : kinds == GV_KINDS(GV_DATE)  ? "; write it like 2024-01-31"
           : kinds & (GV_KINDS(GV_LOCAL_DATETIME) | GV_KINDS(GV_DATETIME))
               ? "; write it like 2024-01-31 12:00:00, with a zone only if the type has one"
           : kinds == GV_KINDS(GV_DURATION) ? "; write it like P1DT2H or 1 day 2 hours"
                                            : "";
}

gv_status gv_value_cast(gv_context *context, gv_arena *arena, const gv_value *value, const gv_type *type,
                        gv_value *result) {
    gv_value converted = *value;
    gv_status status = value->kind == GV_NULL || type->id == GV_TYPE_ANY
                           ? GV_OK
                           : convert(context, arena, value, type, &converted);
    if (status == GV_STOP || (status == GV_OK && !gv_type_holds(type, &converted))) {
        bool near = status == GV_OK ? (gv_type_kinds(type) & GV_KINDS(converted.kind))
                                    : (gv_is_number(value) && (gv_type_kinds(type) & GV_NUMBER_KINDS));
        return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentValue", "Cannot convert the %s %s to %s%s",
                       gv_kind_name(value->kind), gv_value_excerpt(context->memory, value).text,
                       gv_type_excerpt(context->memory, type).text,
                       near                       ? " without loss; round it or use a wider type"
                       : value->kind == GV_STRING ? advice_on_text(type)
                                                  : "");
    }
    *result = converted;
    return status;
}

/* Between plain integer types, only the extremes need checking. */
static bool holds_all_integers(const gv_vector *vector, uint32_t count, const gv_type *type) {
    if (!gv_type_is_integer(vector->type) || !gv_type_is_integer(type)) {
        return false;
    }
    gv_value least = gv_integer(0);
    gv_value greatest = gv_integer(0);
    for (uint32_t i = 0; type->id != GV_TYPE_INT64 && i < count; i++) {
        least.integer = GV_MIN(least.integer, vector->integers[i]);
        greatest.integer = GV_MAX(greatest.integer, vector->integers[i]);
    }
    return gv_type_holds(type, &least) && gv_type_holds(type, &greatest);
}

/* What the words of one type are multiplied by to give those of another; 0 if it takes more than that. */
static int64_t factor_between(const gv_type *from, const gv_type *to) {
    bool are_timestamps =
        from->id == GV_TYPE_TIMESTAMP && to->id == GV_TYPE_TIMESTAMP && from->utc == to->utc;
    bool are_exact =
        (gv_type_is_integer(from) || from->id == GV_TYPE_DECIMAL64) && to->id == GV_TYPE_DECIMAL64;
    int shift = to->scale - from->scale;
    return (are_timestamps || are_exact) && shift >= 0 && shift <= GV_DECIMAL64_DIGITS
               ? gv_powers_of_ten[shift]
               : 0;
}

/* The casts that need no look at a value. False for the others, and if some row does not fit. */
static bool cast_words(const gv_vector *vector, uint32_t count, gv_vector *cast) {
    const int64_t *words = vector->integers;
    bool fits = true;
    if (gv_type_is_integer(vector->type) && cast->type->id == GV_TYPE_FLOAT64) {
        const int64_t exact_limit = INT64_C(1) << DBL_MANT_DIG;
        for (uint32_t i = 0; i < count; i++) {
            cast->reals[i] = (double)words[i];
            fits &= (words[i] >= -exact_limit) & (words[i] <= exact_limit);
        }
        return fits;
    }
    int64_t factor = factor_between(vector->type, cast->type);
    int64_t limit = cast->type->id == GV_TYPE_DECIMAL64 ? gv_powers_of_ten[cast->type->precision] : INT64_MAX;
    for (uint32_t i = 0; factor > 0 && i < count; i++) {
        int64_t word;
        fits &= !__builtin_mul_overflow(words[i], factor, &word) && word > -limit && word < limit;
        cast->integers[i] = word;
    }
    return factor > 0 && fits;
}

gv_status gv_vector_cast(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                         const gv_type *type, gv_vector *result, uint32_t *bad_row) {
    if (gv_type_equal(vector->type, type) || holds_all_integers(vector, count, type)) {
        *result = *vector;
        result->type = type;
        return GV_OK;
    }
    gv_vector cast;
    *bad_row = 0;
    GV_TRY(gv_vector_allocate(arena, type, count, &cast));
    if (cast_words(vector, count, &cast)) {
        cast.nulls = vector->nulls;
        *result = cast;
        return GV_OK;
    }
    if (vector->nulls) {
        GV_TRY(gv_vector_allow_nulls(arena, &cast, count));
    }
    for (uint32_t row = 0; row < count; row++) {
        gv_value value = gv_vector_get(vector, row);
        *bad_row = row;
        GV_TRY(gv_value_cast(context, arena, &value, type, &value));
        gv_vector_put(&cast, row, &value);
    }
    *result = cast;
    return GV_OK;
}
