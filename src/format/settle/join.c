/* Lists, maps and carried values out of the vectors of their fields. */
#include "format/settle/carrier.h"
#include "format/settle/nested.h"

enum {
    FEW_STRINGS = 8
};

gv_status gv_strings_are_distinct(gv_arena *arena, const gv_string *strings, uint32_t count, bool *distinct) {
    *distinct = true;
    if (count <= FEW_STRINGS) {
        for (uint32_t i = 1; i < count; i++) {
            for (uint32_t j = 0; j < i; j++) {
                *distinct &= !gv_string_equal(&strings[i], &strings[j]);
            }
        }
        return GV_OK;
    }
    gv_arena_mark mark = gv_arena_position(arena);
    size_t size = gv_power_of_two((uint64_t)count * 4);
    int shift = __builtin_clzll(size) + 1;
    uint32_t *slots = gv_arena_zeros(arena, uint32_t, size);
    GV_NEED(slots);
    for (uint32_t i = 0; i < count && *distinct; i++) {
        size_t slot = gv_string_hash(&strings[i]) >> shift;
        for (; slots[slot] != 0; slot = (slot + 1) & (size - 1)) {
            *distinct &= !gv_string_equal(&strings[i], &strings[slots[slot] - 1]);
        }
        slots[slot] = i + 1;
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

static gv_string *field_names(gv_arena *arena, const gv_type *type) {
    gv_string *names = gv_arena_array(arena, gv_string, type->field_count);
    for (uint32_t i = 0; names && i < type->field_count; i++) {
        names[i] = gv_string_of(type->fields[i].name);
    }
    return names;
}

gv_status gv_nested_check_names(gv_context *context, gv_arena *arena, const gv_type *type) {
    gv_string *names = field_names(arena, type);
    GV_NEED(names);
    bool distinct;
    GV_TRY(gv_strings_are_distinct(arena, names, type->field_count, &distinct));
    return distinct ? GV_OK
                    : gv_fail(context, GV_DATA_ERROR, "DuplicateKey",
                              "A struct has two fields of one name, which a map cannot hold; rename one");
}

/* Writes the rows as values that lie `stride` bytes apart. */
static void box(const gv_vector *vector, uint32_t count, gv_value *values, size_t stride) {
    const gv_type *type = vector->type;
    bool is_number = gv_type_is_integer(type) || gv_type_layout(type) == GV_LAYOUT_FLOAT;
    uint8_t kind = gv_type_is_integer(type) ? GV_INTEGER : GV_FLOAT;
    for (uint32_t row = 0; row < count; row++) {
        gv_value *value = (gv_value *)((char *)values + row * stride);
        if (gv_vector_is_null(vector, row)) {
            *value = gv_null();
        } else if (is_number) {
            *value = (gv_value){.kind = kind};
            memcpy(&value->integer, &vector->integers[row], sizeof value->integer);
        } else if (type->id == GV_TYPE_STRING) {
            *value = gv_text(vector->strings[row]);
        } else {
            *value = gv_vector_get(vector, row);
        }
    }
}

/* A map for each row, with an entry for each vector. */
static gv_status join_maps(gv_arena *arena, const gv_string *names, const gv_vector *vectors, uint32_t width,
                           uint32_t count, gv_value *maps) {
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, (size_t)count * width);
    GV_NEED(names && entries);
    for (uint32_t i = 0; i < width; i++) {
        box(&vectors[i], count, &entries[i].value, width * sizeof *entries);
    }
    for (uint32_t row = 0; row < count; row++, entries += width) {
        for (uint32_t i = 0; i < width; i++) {
            entries[i].key = names[i];
        }
        maps[row] = gv_map_value(entries, width);
    }
    return GV_OK;
}

static gv_status join_lists(gv_arena *arena, const gv_type *type, const gv_nested *nested, uint32_t count,
                            gv_value *lists) {
    gv_value *items = gv_arena_array(arena, gv_value, nested->child_rows);
    GV_NEED(items);
    if (type->id == GV_TYPE_MAP) {
        gv_string names[] = {gv_string_of("key"), gv_string_of("value")};
        GV_TRY(join_maps(arena, names, nested->children, GV_COUNT_OF(names), nested->child_rows, items));
    } else {
        box(nested->children, nested->child_rows, items, sizeof *items);
    }
    for (uint32_t row = 0; row < count; row++) {
        lists[row] =
            gv_list_value(items + nested->offsets[row], nested->offsets[row + 1] - nested->offsets[row]);
    }
    return GV_OK;
}

static gv_status join_keyed(gv_context *context, gv_arena *arena, const gv_nested *nested, uint32_t count,
                            gv_vector *maps) {
    const gv_vector *keys = &nested->children[0];
    gv_map_entry *entries = gv_arena_array(arena, gv_map_entry, nested->child_rows);
    GV_NEED(entries);
    box(&nested->children[1], nested->child_rows, &entries->value, sizeof *entries);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t start = nested->offsets[row];
        uint32_t size = gv_vector_is_null(maps, row) ? 0 : nested->offsets[row + 1] - start;
        bool valid;
        GV_TRY(gv_strings_are_distinct(arena, keys->strings + start, size, &valid));
        for (uint32_t i = start; i < start + size; i++) {
            entries[i].key = keys->strings[i];
            valid &= !gv_vector_is_null(keys, i);
        }
        if (!valid) {
            return gv_fail(context, GV_DATA_ERROR, "DuplicateKey",
                           "A map has a key that is null or repeats; write the column as a list of structs");
        }
        maps->values[row] = gv_map_value(entries + start, size);
    }
    return GV_OK;
}

static gv_status join_carried(gv_context *context, gv_arena *arena, const gv_type *type,
                              const gv_vector *children, uint32_t count, gv_vector *result) {
    gv_kind kind = gv_carrier_kind(type);
    for (uint32_t row = 0; row < count; row++) {
        if (gv_vector_is_null(result, row)) {
            continue;
        }
        gv_value fields[GV_CARRIER_FIELDS];
        for (uint32_t i = 0; i < type->field_count; i++) {
            fields[i] = gv_vector_get(&children[i], row);
        }
        GV_TRY(gv_carrier_unpack(context, arena, kind, fields, &result->values[row]));
    }
    return GV_OK;
}

static gv_status join_mixed(gv_context *context, gv_arena *arena, const gv_type *type,
                            const gv_vector *children, uint32_t count, gv_vector *result) {
    uint8_t *nulls = gv_arena_allocate(arena, count);
    GV_NEED(nulls);
    memset(nulls, 1, count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        for (uint32_t row = 0; row < count; row++) {
            if (gv_vector_is_null(result, row) || gv_vector_is_null(&children[i], row)) {
                continue;
            }
            if (!nulls[row]) {
                return gv_fail(context, GV_DATA_ERROR, "InvalidValue",
                               "A struct with the field `%s` stands for one value of mixed type, but has two",
                               type->fields[i].name);
            }
            nulls[row] = 0;
            result->values[row] = gv_vector_get(&children[i], row);
        }
    }
    result->nulls = nulls;
    return GV_OK;
}

gv_status gv_nested_join(gv_context *context, gv_arena *arena, const gv_type *type, const gv_nested *nested,
                         uint8_t *nulls, uint32_t count, gv_vector *result) {
    GV_TRY(gv_vector_allocate(arena, gv_carried_type(type), count, result));
    result->nulls = nulls;
    if (type->id == GV_TYPE_MAP && type->fields[0].type->id == GV_TYPE_STRING) {
        GV_TRY(join_keyed(context, arena, nested, count, result));
    } else if (type->id != GV_TYPE_STRUCT) {
        GV_TRY(join_lists(arena, type, nested, count, result->values));
    } else if (result->type == type) {
        GV_TRY(join_maps(arena, field_names(arena, type), nested->children, type->field_count, count,
                         result->values));
    } else if (gv_carrier_is_mixed(type)) {
        GV_TRY(join_mixed(context, arena, type, nested->children, count, result));
    } else {
        GV_TRY(join_carried(context, arena, type, nested->children, count, result));
    }
    for (uint32_t row = 0; result->nulls && row < count; row++) {
        if (result->nulls[row]) {
            result->values[row] = gv_null();
        }
    }
    return GV_OK;
}
