/* Making types: from parts, from a value, and from two others. Results share parts with their arguments. */
#include "value/number.h"
#include "value/type.h"

static const gv_type *keep(gv_arena *arena, gv_type type) {
    return gv_arena_copy(arena, &type, sizeof type);
}

const gv_type *gv_type_copy(gv_arena *arena, const gv_type *type) {
    if (type == gv_type_plain(type->id)) {
        return type;
    }
    gv_field *fields = gv_arena_array(arena, gv_field, type->field_count);
    if (!fields) {
        return NULL;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name ? type->fields[i].name : "";
        fields[i] =
            (gv_field){gv_arena_text(arena, name, strlen(name)), gv_type_copy(arena, type->fields[i].type)};
        if (!fields[i].name || !fields[i].type) {
            return NULL;
        }
    }
    gv_type copy = *type;
    copy.fields = fields;
    return keep(arena, copy);
}

/* A LIST or a MAP like `model`, whose last field has this type. */
static const gv_type *with_contents(gv_arena *arena, gv_type model, const gv_type *contents) {
    gv_field *fields = gv_arena_copy(arena, model.fields, model.field_count * sizeof *fields);
    if (!fields || !contents) {
        return NULL;
    }
    fields[model.field_count - 1].type = contents;
    model.fields = fields;
    return keep(arena, model);
}

const gv_type *gv_type_list_of(gv_arena *arena, const gv_type *item) {
    return with_contents(arena, *gv_type_plain(GV_TYPE_LIST), item);
}

const gv_type *gv_type_decimal(gv_arena *arena, unsigned precision, unsigned scale) {
    return keep(arena,
                (gv_type){.id = precision <= GV_DECIMAL64_DIGITS ? GV_TYPE_DECIMAL64 : GV_TYPE_DECIMAL128,
                          .precision = (uint8_t)precision,
                          .scale = (uint8_t)scale});
}

static const gv_type *type_of_list(gv_arena *arena, const gv_list *list) {
    const gv_type *item = gv_type_plain(GV_TYPE_NULL);
    for (uint32_t i = 0; item && i < list->count; i++) {
        if (list->items[i].kind == GV_DECIMAL || !gv_type_holds(item, &list->items[i])) {
            item = gv_type_unite(arena, item, gv_type_of_value(arena, &list->items[i]));
        }
    }
    return gv_type_list_of(arena, item);
}

static const gv_type *type_of_map(gv_arena *arena, const gv_map *map) {
    gv_field *fields = gv_arena_array(arena, gv_field, map->count);
    if (!fields) {
        return NULL;
    }
    for (uint32_t i = 0; i < map->count; i++) {
        const gv_map_entry *entry = &map->entries[i];
        fields[i] = (gv_field){gv_arena_text(arena, gv_string_data(&entry->key), entry->key.length),
                               gv_type_of_value(arena, &entry->value)};
        if (!fields[i].name || !fields[i].type) {
            return NULL;
        }
        if (strlen(fields[i].name) != entry->key.length) {
            return gv_type_plain(GV_TYPE_MAP);
        }
    }
    return keep(arena, (gv_type){.id = GV_TYPE_STRUCT, .field_count = map->count, .fields = fields});
}

const gv_type *gv_type_of_value(gv_arena *arena, const gv_value *value) {
    static const gv_type instant = {.id = GV_TYPE_TIMESTAMP, .scale = 6, .utc = true};
    const gv_type *general = gv_type_for_kinds(GV_KINDS(value->kind));
    switch (value->kind) {
    case GV_DECIMAL: {
        unsigned digits = gv_digit_count(gv_decimal_digits(value));
        return gv_type_decimal(arena, GV_MAX(digits, value->scale), value->scale);
    }
    case GV_LOCAL_DATETIME:
    case GV_DATETIME: {
        const gv_type *timestamp = value->kind == GV_DATETIME ? &instant : gv_type_plain(GV_TYPE_TIMESTAMP);
        return gv_type_holds(timestamp, value) ? timestamp : general;
    }
    case GV_LIST:
        return type_of_list(arena, &value->list);
    case GV_MAP:
        return type_of_map(arena, &value->map);
    default:
        return general;
    }
}

static const gv_type *unite_integers(const gv_type *a, const gv_type *b) {
    const gv_type *low = a->id < b->id ? a : b;
    const gv_type *high = a->id < b->id ? b : a;
    if (low->id >= GV_TYPE_UINT8 || high->id <= GV_TYPE_INT64) {
        return high;
    }
    if (high->id == GV_TYPE_UINT64) {
        return gv_type_plain(GV_TYPE_ANY);
    }
    gv_type_id next_signed = GV_TYPE_INT16 + (high->id - GV_TYPE_UINT8);
    return gv_type_plain(GV_MAX(low->id, next_signed));
}

static const gv_type *unite_decimals(gv_arena *arena, const gv_type *a, const gv_type *b) {
    unsigned scale = GV_MAX(a->scale, b->scale);
    unsigned precision = (unsigned)GV_MAX(a->precision - a->scale, b->precision - b->scale) + scale;
    return precision > GV_DECIMAL_DIGITS ? gv_type_plain(GV_TYPE_ANY)
                                         : gv_type_decimal(arena, precision, scale);
}

static const gv_type *unite_structs(gv_arena *arena, const gv_type *a, const gv_type *b) {
    gv_field *fields = gv_arena_array(arena, gv_field, (size_t)a->field_count + b->field_count);
    if (!fields) {
        return NULL;
    }
    uint32_t count = 0;
    for (; count < a->field_count; count++) {
        fields[count] = a->fields[count];
    }
    for (uint32_t i = 0; i < b->field_count; i++) {
        const gv_field *field = &b->fields[i];
        const gv_field *known = gv_type_field(a, field->name, strlen(field->name), i);
        const gv_type *type = known ? gv_type_unite(arena, known->type, field->type) : field->type;
        if (!type) {
            return NULL;
        }
        fields[known ? (uint32_t)(known - a->fields) : count++] =
            (gv_field){known ? known->name : field->name, type};
    }
    return keep(arena, (gv_type){.id = GV_TYPE_STRUCT, .field_count = count, .fields = fields});
}

/* Two LISTs, or two MAPs with the same keys. */
static const gv_type *unite_contents(gv_arena *arena, const gv_type *a, const gv_type *b) {
    uint32_t last = a->field_count - 1;
    gv_type model = *a;
    model.length = a->length == b->length ? a->length : 0;
    return with_contents(arena, model, gv_type_unite(arena, a->fields[last].type, b->fields[last].type));
}

/* Two types with one id that are not equal. NULL only for want of memory. */
static const gv_type *unite_alike(gv_arena *arena, const gv_type *a, const gv_type *b,
                                  const gv_type *general) {
    const gv_type *finer = a->scale > b->scale ? a : b;
    switch (a->id) {
    case GV_TYPE_LOCAL_TIME:
        return finer;
    case GV_TYPE_TIMESTAMP:
        /* Nanosecond ticks reach only from 1677 to 2262. */
        return a->utc == b->utc && finer->scale <= gv_type_plain(GV_TYPE_TIMESTAMP)->scale ? finer : general;
    case GV_TYPE_STRUCT:
        return unite_structs(arena, a, b);
    case GV_TYPE_LIST:
        return unite_contents(arena, a, b);
    case GV_TYPE_MAP:
        return gv_type_equal(a->fields[0].type, b->fields[0].type) ? unite_contents(arena, a, b) : general;
    default:
        return general;
    }
}

const gv_type *gv_type_unite(gv_arena *arena, const gv_type *a, const gv_type *b) {
    if (!a || !b) {
        return NULL;
    }
    if (b->id == GV_TYPE_NULL || gv_type_equal(a, b)) {
        return a;
    }
    if (a->id == GV_TYPE_NULL) {
        return b;
    }
    if (GV_MIN(a->id, b->id) >= GV_TYPE_INT8 && GV_MAX(a->id, b->id) <= GV_TYPE_UINT64) {
        return unite_integers(a, b);
    }
    gv_kinds kinds = gv_type_kinds(a) | gv_type_kinds(b);
    if (kinds == GV_KINDS(GV_FLOAT)) {
        return a->id > b->id ? a : b;
    }
    if (kinds == GV_KINDS(GV_DECIMAL)) {
        return unite_decimals(arena, a, b);
    }
    const gv_type *general = gv_type_for_kinds(kinds);
    return a->id == b->id ? unite_alike(arena, a, b, general) : general;
}
