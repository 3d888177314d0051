/* Looking inside a value: `list[i]`, `list[from..to]`, `map[key]` and `value.key`. */
#include "value/function/family.h"
#include "value/temporal/kernels.h"
#include "value/temporal/temporal.h"

static gv_status member(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_value *subject = &arguments[0];
    if (subject->kind == GV_MAP) {
        const gv_value *found = gv_map_find(&subject->map, &arguments[1].string);
        *result = found ? *found : gv_null();
        return GV_OK;
    }
    if (GV_KINDS(subject->kind) & GV_TEMPORAL_KINDS) {
        return gv_temporal_component(call->context, call->arena, subject, &arguments[1].string, result);
    }
    return gv_fail_type(
        call,
        "the %s %s has no property %s; only nodes, relationships, maps and temporal values have properties",
        gv_kind_name(subject->kind), gv_value_excerpt(call->context->memory, subject).text,
        gv_value_excerpt(call->context->memory, &arguments[1]).text);
}

static gv_status element(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_value *subject = &arguments[0];
    const gv_value *index = &arguments[1];
    if (GV_KINDS(subject->kind) & (GV_KINDS(GV_MAP) | GV_KINDS(GV_NODE) | GV_KINDS(GV_RELATIONSHIP))) {
        return index->kind == GV_STRING ? member(call, arguments, result)
                                        : gv_fail(call->context, GV_TYPE_ERROR, "MapElementAccessByNonString",
                                                  "The key into a %s must be a STRING, not %s",
                                                  gv_kind_name(subject->kind), gv_kind_name(index->kind));
    }
    if (subject->kind != GV_LIST) {
        return gv_fail_type(call, "[] applies to lists, maps, nodes and relationships, not to %s",
                            gv_kind_name(subject->kind));
    }
    if (index->kind != GV_INTEGER) {
        return gv_fail_type(call, "the index into a LIST must be an INTEGER, not %s",
                            gv_kind_name(index->kind));
    }
    int64_t position = index->integer < 0 ? index->integer + subject->list.count : index->integer;
    *result = position >= 0 && position < subject->list.count ? subject->list.items[position] : gv_null();
    return GV_OK;
}

/* The map of one entry that `SET n[key] = value` adds. */
static gv_status single_entry(const gv_call *call, const gv_value *arguments, gv_value *result) {
    if (arguments[0].kind != GV_STRING) {
        return gv_fail_type(call, "a property's name must be a STRING, not %s",
                            gv_kind_name(arguments[0].kind));
    }
    gv_map_entry entry = {arguments[0].string, arguments[1]};
    *result = gv_map_value(gv_arena_copy(call->arena, &entry, sizeof entry), 1);
    GV_NEED(result->map.entries);
    return GV_OK;
}

static uint32_t clamp_bound(int64_t bound, uint32_t count) {
    int64_t position = bound < 0 ? bound + count : bound;
    return position < 0 ? 0 : (uint32_t)GV_MIN(position, count);
}

static gv_status slice(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    const gv_list *list = &arguments[0].list;
    uint32_t first = clamp_bound(arguments[1].integer, list->count);
    uint32_t end = clamp_bound(arguments[2].integer, list->count);
    *result = first < end ? gv_list_value(list->items + first, end - first) : gv_list_value(NULL, 0);
    return GV_OK;
}

const gv_type *gv_list_item_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arena;
    (void)count;
    return arguments[0]->id == GV_TYPE_LIST ? arguments[0]->fields[0].type : gv_type_plain(GV_TYPE_ANY);
}

const gv_type *gv_sublist_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    return gv_type_list_of(arena, gv_list_item_type(arena, arguments, count));
}

static const gv_function functions[] = {
    {".", 2, 2, {ANYTHING, STRINGS}, ANYTHING, member, gv_temporal_component_kernel},
    {"[]", 2, 2, {ANYTHING}, ANYTHING, element, NULL, gv_list_item_type},
    {"[]=", 2, 2, {ANYTHING}, GV_KINDS(GV_MAP), single_entry, .sees_nulls = true},
    {"[..]", 3, 3, {LISTS, INTEGERS}, LISTS, slice, NULL, gv_sublist_type},
};

const gv_family gv_access_family = {functions, GV_COUNT_OF(functions)};
