/* Functions of lists, and those that take a list or a string alike. */
#include <stdlib.h>

#include "value/function/family.h"

#define SIZED (LISTS | STRINGS | GV_KINDS(GV_BYTES))

static int64_t character_count(const gv_string *string) {
    const char *data = gv_string_data(string);
    uint32_t count = 0;
    for (uint32_t i = 0; i < string->length; i++) {
        count += !gv_is_utf8_continuation(data[i]);
    }
    return count;
}

static int64_t size_of(const gv_value *value) {
    switch (value->kind) {
    case GV_STRING:
        return character_count(&value->string);
    case GV_BYTES:
        return value->string.length;
    case GV_MAP:
        return value->map.count;
    case GV_PATH:
        return value->list.count / 2;
    default:
        return value->list.count;
    }
}

static gv_status size(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_integer(size_of(&arguments[0]));
    return GV_OK;
}

/* Most strings are ASCII, which shows eight bytes at a time. */
static int64_t character_count_by_words(const gv_string *string) {
    const uint64_t high_bits = 0x8080808080808080U;
    uint64_t seen = string->words[0] >> 32 | (string->length > GV_STRING_INLINE ? 0 : string->words[1]);
    for (size_t start = 0; string->length > GV_STRING_INLINE && start < string->length;
         start += sizeof seen) {
        uint64_t word;
        memcpy(&word, string->pointer + GV_MIN(start, string->length - sizeof word), sizeof word);
        seen |= word;
    }
    return seen & high_bits ? character_count(string) : string->length;
}

static gv_status size_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                             gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    gv_kinds kinds = gv_type_kinds(vector->type);
    if ((kinds != STRINGS && kinds != LISTS && kinds != PATHS) || !(kinds & call->function->arguments[0])) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_INT64), count, result));
    for (uint32_t i = 0; i < count; i++) {
        result->integers[i] =
            kinds == STRINGS ? character_count_by_words(&vector->strings[i]) : size_of(&vector->values[i]);
    }
    return GV_OK;
}

static gv_status is_empty(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_boolean(arguments[0].kind == GV_STRING ? arguments[0].string.length == 0
                                                        : size_of(&arguments[0]) == 0);
    return GV_OK;
}

/* The variant says whether it is the last one. */
static gv_status end_item(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_list *list = &arguments[0].list;
    *result = list->count > 0 ? list->items[call->function->variant ? list->count - 1 : 0] : gv_null();
    return GV_OK;
}

static gv_status tail(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    const gv_list *list = &arguments[0].list;
    *result = list->count > 0 ? gv_list_value(list->items + 1, list->count - 1) : arguments[0];
    return GV_OK;
}

static gv_status reverse_string(const gv_call *call, const gv_string *string, gv_value *result) {
    const char *data = gv_string_data(string);
    char *reversed = gv_arena_allocate(call->arena, string->length);
    GV_NEED(reversed);
    for (uint32_t start = 0, end = 1; end <= string->length; end++) {
        if (end == string->length || !gv_is_utf8_continuation(data[end])) {
            memcpy(reversed + string->length - end, data + start, end - start);
            start = end;
        }
    }
    *result = gv_text(gv_string_view(reversed, string->length));
    return GV_OK;
}

static gv_status reverse(const gv_call *call, const gv_value *arguments, gv_value *result) {
    if (arguments[0].kind == GV_STRING) {
        return reverse_string(call, &arguments[0].string, result);
    }
    const gv_list *list = &arguments[0].list;
    gv_value *items;
    GV_TRY(gv_list_allocate(call, list->count, &items, result));
    for (uint32_t i = 0; i < list->count; i++) {
        items[i] = list->items[list->count - 1 - i];
    }
    return GV_OK;
}

static const gv_type *reversed_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arena;
    (void)count;
    return arguments[0];
}

static gv_status range(const gv_call *call, const gv_value *arguments, gv_value *result) {
    for (uint32_t i = 0; i < call->argument_count; i++) {
        if (arguments[i].kind != GV_INTEGER) {
            return gv_fail(call->context, GV_ARGUMENT_ERROR, "InvalidArgumentType",
                           "range() takes integers, not the %s %s", gv_kind_name(arguments[i].kind),
                           gv_value_excerpt(call->context->memory, &arguments[i]).text);
        }
    }
    int64_t step = call->argument_count > 2 ? arguments[2].integer : 1;
    if (step == 0) {
        return gv_fail_range(call, "The step of range() cannot be 0");
    }
    gv_int128 distance = (gv_int128)arguments[1].integer - arguments[0].integer;
    gv_value *items;
    GV_TRY(gv_list_allocate(
        call, distance != 0 && (distance < 0) != (step < 0) ? 0 : (gv_uint128)(distance / step + 1), &items,
        result));
    for (uint32_t i = 0; i < result->list.count; i++) {
        items[i] = gv_integer((int64_t)((uint64_t)arguments[0].integer + (uint64_t)step * i));
    }
    return GV_OK;
}

static const gv_type *range_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arguments;
    (void)count;
    return gv_type_list_of(arena, gv_type_plain(GV_TYPE_INT64));
}

/* Equivalent values stay in the order that they had. */
static int order_pointers(const void *a, const void *b) {
    const gv_value *left = *(const gv_value *const *)a;
    const gv_value *right = *(const gv_value *const *)b;
    int order = gv_value_order(left, right);
    return order != 0 ? order : GV_ORDER(left, right);
}

static gv_status sort_pointers(gv_arena *arena, const gv_list *list, const gv_value ***sorted) {
    GV_NEED(*sorted = gv_arena_array(arena, const gv_value *, list->count));
    for (uint32_t i = 0; i < list->count; i++) {
        (*sorted)[i] = &list->items[i];
    }
    qsort(*sorted, list->count, sizeof **sorted, order_pointers);
    return GV_OK;
}

static gv_status sort(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_value **sorted;
    gv_value *items;
    GV_TRY(sort_pointers(call->arena, &arguments[0].list, &sorted));
    GV_TRY(gv_list_allocate(call, arguments[0].list.count, &items, result));
    for (uint32_t i = 0; i < result->list.count; i++) {
        items[i] = *sorted[i];
    }
    return GV_OK;
}

gv_status gv_list_distinct(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_list *list = &arguments[0].list;
    const gv_value **sorted;
    gv_value *items;
    bool *repeats = gv_arena_zeros(call->arena, bool, list->count);
    GV_NEED(repeats);
    GV_TRY(sort_pointers(call->arena, list, &sorted));
    GV_TRY(gv_list_allocate(call, list->count, &items, result));
    for (uint32_t i = 1; i < list->count; i++) {
        repeats[sorted[i] - list->items] = gv_value_equivalent(sorted[i - 1], sorted[i]);
    }
    result->list.count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        items[result->list.count] = list->items[i];
        result->list.count += !repeats[i];
    }
    return GV_OK;
}

static const gv_function functions[] = {
    {"size", 1, 1, {SIZED}, INTEGERS, size, size_kernel},
    {"length", 1, 1, {PATHS | SIZED}, INTEGERS, size, size_kernel},
    {"char_length", 1, 1, {STRINGS}, INTEGERS, size, size_kernel},
    {"character_length", 1, 1, {STRINGS}, INTEGERS, size, size_kernel},
    {"isEmpty", 1, 1, {SIZED | GV_KINDS(GV_MAP)}, BOOLEANS, is_empty},
    {"head", 1, 1, {LISTS}, ANYTHING, end_item, NULL, gv_list_item_type},
    {"last", 1, 1, {LISTS}, ANYTHING, end_item, NULL, gv_list_item_type, .variant = true},
    {"tail", 1, 1, {LISTS}, LISTS, tail, NULL, gv_sublist_type},
    {"reverse", 1, 1, {LISTS | STRINGS}, LISTS | STRINGS, reverse, NULL, reversed_type},
    /* The TCK wants the wrong kind of argument to be found while running. */
    {"range", 2, 3, {ANYTHING}, LISTS, range, NULL, range_type},
    {"coll.sort", 1, 1, {LISTS}, LISTS, sort, NULL, gv_sublist_type},
    {"coll.distinct", 1, 1, {LISTS}, LISTS, gv_list_distinct, NULL, gv_sublist_type},
};

const gv_family gv_list_family = {functions, GV_COUNT_OF(functions)};
