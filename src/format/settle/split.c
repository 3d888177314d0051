/* Values into the vectors of their settled types. */
#include "format/settle.h"
#include "format/settle/carrier.h"
#include "format/settle/nested.h"
#include "value/text.h"

static gv_status misfit(gv_context *context, const gv_value *value, const gv_type *type) {
    return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "%s cannot be exported as %s",
                   gv_value_excerpt(context->memory, value).text,
                   gv_type_excerpt(context->memory, type).text);
}

/* Into a vector from gv_vector_of_nulls. */
static inline gv_status store(gv_context *context, gv_vector *vector, uint32_t row, const gv_value *value) {
    const gv_type *type = vector->type;
    if (value->kind == GV_NULL) {
        return GV_OK;
    }
    if (value->kind == GV_INTEGER && type->id == GV_TYPE_INT64) {
        vector->integers[row] = value->integer;
    } else if (value->kind == GV_FLOAT && gv_type_layout(type) == GV_LAYOUT_FLOAT) {
        vector->reals[row] = value->real;
    } else if (value->kind == GV_STRING && type->id == GV_TYPE_STRING) {
        vector->strings[row] = value->string;
    } else if (type->id >= GV_TYPE_DATETIME) {
        vector->values[row] = *value;
    } else if (!gv_vector_put(vector, row, value)) {
        return misfit(context, value, type);
    }
    vector->nulls[row] = 0;
    return GV_OK;
}

gv_status gv_vector_settle(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                           const gv_type *settled, gv_vector *result) {
    gv_vector from = *vector;
    bool same_form = gv_type_layout(from.type) == GV_LAYOUT_VALUE && settled->id >= GV_TYPE_DATETIME;
    if (same_form || gv_type_equal(from.type, settled)) {
        *result = from;
        result->type = settled;
        return GV_OK;
    }
    GV_TRY(gv_vector_of_nulls(arena, settled, count, result));
    for (uint32_t row = 0; row < count; row++) {
        gv_value value = gv_vector_get(&from, row);
        GV_TRY(store(context, result, row, &value));
    }
    return GV_OK;
}

static gv_status allocate_children(gv_arena *arena, const gv_type *type, uint32_t rows, gv_nested *nested) {
    nested->child_rows = rows;
    nested->children = gv_arena_array(arena, gv_vector, type->field_count);
    GV_NEED(nested->children);
    for (uint32_t i = 0; i < type->field_count; i++) {
        GV_TRY(gv_vector_of_nulls(arena, type->fields[i].type, rows, &nested->children[i]));
    }
    return GV_OK;
}

static bool is_keyed_by_strings(const gv_type *type) {
    return type->id == GV_TYPE_MAP && type->fields[0].type->id == GV_TYPE_STRING;
}

static gv_status count_items(gv_context *context, const gv_vector *vector, uint32_t count,
                             uint32_t *offsets) {
    const gv_type *type = vector->type;
    gv_kind kind = is_keyed_by_strings(type) ? GV_MAP : GV_LIST;
    uint64_t total = 0;
    offsets[0] = 0;
    for (uint32_t row = 0; row < count; row++) {
        const gv_value *value = &vector->values[row];
        uint32_t items = value->kind == GV_NULL ? type->length
                         : kind == GV_MAP       ? value->map.count
                                                : value->list.count;
        if ((value->kind != GV_NULL && value->kind != kind) || (type->length > 0 && items != type->length)) {
            return misfit(context, value, type);
        }
        total += items;
        offsets[row + 1] = (uint32_t)total;
    }
    if (total > INT32_MAX) {
        return gv_fail(context, GV_LIMIT_ERROR, "ArrayTooLarge",
                       "A batch of lists has more than 2,147,483,647 items");
    }
    return GV_OK;
}

/* An entry of a map whose keys are not strings. */
static gv_status store_pair(gv_context *context, const gv_type *type, gv_vector *children, uint32_t row,
                            const gv_value *pair) {
    static const char *const names[] = {"key", "value"};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        gv_string name = gv_string_of(names[i]);
        const gv_value *part = pair->kind == GV_MAP ? gv_map_find(&pair->map, &name) : NULL;
        GV_TRY(part ? store(context, &children[i], row, part) : misfit(context, pair, type));
    }
    return gv_vector_is_null(&children[0], row) ? misfit(context, pair, type) : GV_OK;
}

static gv_status store_items(gv_context *context, const gv_type *type, const gv_value *value,
                             gv_vector *children, uint32_t start) {
    if (value->kind == GV_MAP) {
        for (uint32_t i = 0; i < value->map.count; i++) {
            gv_value key = gv_text(value->map.entries[i].key);
            GV_TRY(store(context, &children[0], start + i, &key));
            GV_TRY(store(context, &children[1], start + i, &value->map.entries[i].value));
        }
    } else if (value->kind == GV_LIST) {
        for (uint32_t i = 0; i < value->list.count; i++) {
            const gv_value *item = &value->list.items[i];
            GV_TRY(type->id == GV_TYPE_MAP ? store_pair(context, type, children, start + i, item)
                                           : store(context, children, start + i, item));
        }
    }
    return GV_OK;
}

static gv_status split_items(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                             gv_nested *nested) {
    uint32_t *offsets = gv_arena_array(arena, uint32_t, (size_t)count + 1);
    GV_NEED(offsets);
    GV_TRY(count_items(context, vector, count, offsets));
    nested->offsets = offsets;
    GV_TRY(allocate_children(arena, vector->type, offsets[count], nested));
    for (uint32_t row = 0; row < count; row++) {
        GV_TRY(store_items(context, vector->type, &vector->values[row], nested->children, offsets[row]));
    }
    return GV_OK;
}

static gv_status split_mixed(gv_context *context, const gv_vector *vector, uint32_t count,
                             gv_vector *children) {
    gv_vector *by_kind[GV_KIND_COUNT] = {0};
    for (uint32_t i = 0; i < vector->type->field_count; i++) {
        by_kind[gv_mixed_field_kind(vector->type->fields[i].name)] = &children[i];
    }
    for (uint32_t row = 0; row < count; row++) {
        const gv_value *value = &vector->values[row];
        gv_vector *child = by_kind[gv_mixed_kind(value)];
        if (value->kind != GV_NULL) {
            GV_TRY(child ? store(context, child, row, value) : misfit(context, value, vector->type));
        }
    }
    return GV_OK;
}

/* Keys mostly come in the fields' order, so each search starts after the last find. */
static gv_status store_fields(gv_context *context, const gv_type *type, const gv_string *names,
                              const gv_value *value, gv_vector *children, uint32_t row) {
    uint32_t field = 0;
    for (uint32_t i = 0; i < value->map.count; i++) {
        const gv_map_entry *entry = &value->map.entries[i];
        uint32_t tries = 0;
        for (; tries < type->field_count && !gv_string_equal(&names[field], &entry->key); tries++) {
            field = field + 1 == type->field_count ? 0 : field + 1;
        }
        if (tries == type->field_count) {
            return misfit(context, value, type);
        }
        GV_TRY(store(context, &children[field], row, &entry->value));
    }
    return GV_OK;
}

static gv_status split_struct(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                              gv_vector *children) {
    const gv_type *type = vector->type;
    gv_kind carried = gv_carrier_kind(type);
    gv_string *names = gv_arena_array(arena, gv_string, type->field_count);
    GV_NEED(names);
    for (uint32_t i = 0; i < type->field_count; i++) {
        names[i] = gv_string_of(type->fields[i].name);
    }
    for (uint32_t row = 0; row < count; row++) {
        const gv_value *value = &vector->values[row];
        if (value->kind == GV_MAP) {
            GV_TRY(store_fields(context, type, names, value, children, row));
        } else if (value->kind != GV_NULL) {
            gv_value fields[GV_CARRIER_FIELDS];
            GV_TRY(value->kind == carried ? gv_carrier_pack(arena, value, fields)
                                          : misfit(context, value, type));
            for (uint32_t i = 0; i < type->field_count; i++) {
                GV_TRY(store(context, &children[i], row, &fields[i]));
            }
        }
    }
    return GV_OK;
}

gv_status gv_nested_split(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                          gv_nested *nested) {
    if (vector->type->id != GV_TYPE_STRUCT) {
        return split_items(context, arena, vector, count, nested);
    }
    nested->offsets = NULL;
    GV_TRY(allocate_children(arena, vector->type, count, nested));
    return gv_carrier_is_mixed(vector->type) ? split_mixed(context, vector, count, nested->children)
                                             : split_struct(context, arena, vector, count, nested->children);
}
