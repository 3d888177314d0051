/* Choosing settled types from what a survey saw. Whatever a declared type fixes is kept. */
#include <stdlib.h>

#include "format/settle/carrier.h"
#include "format/settle/shape.h"
#include "value/number.h"
#include "value/temporal/calendar.h"
#include "value/temporal/zone.h"

enum {
    MICROS = 6,
    NANOS = 9,
    /* A struct spends room on every key in every row, so many keys that are each rare make a map instead. */
    FEW_KEYS = 64,
    SPARSENESS_LIMIT = 16,
};

static bool is_settled(const gv_type *type, bool dates_are) {
    switch (type->id) {
    case GV_TYPE_DATE:
        return dates_are;
    case GV_TYPE_LIST:
    case GV_TYPE_STRUCT:
    case GV_TYPE_MAP: {
        bool settled = type->field_count > 0 && gv_carried_type(type) == type;
        for (uint32_t i = 0; settled && i < type->field_count; i++) {
            settled = is_settled(type->fields[i].type, dates_are);
        }
        return settled;
    }
    case GV_TYPE_NODE:
    case GV_TYPE_RELATIONSHIP:
        return false;
    default:
        return type->id <= GV_TYPE_UUID;
    }
}

bool gv_type_is_settled(const gv_type *type) {
    return is_settled(type, true);
}

bool gv_type_needs_no_survey(const gv_type *type) {
    return is_settled(type, false);
}

bool gv_schema_is_settled(const gv_schema *schema) {
    GV_EACH (column, *schema) {
        if (!gv_type_is_settled(column->type)) {
            return false;
        }
    }
    return true;
}

/* The functions below give types in the survey's arena, or NULL if it is refused memory. */
typedef struct chooser {
    gv_arena *arena;
    bool for_arrow;
    bool in_mixed; /* Then a key that a map lacks must not come back as a null. */
    bool is_exact;
} chooser;

static const gv_type *choose(chooser how, const gv_type *declared, const gv_shape *shape);

static const gv_type *make(chooser how, gv_type type) {
    for (uint32_t i = 0; i < type.field_count; i++) {
        if (!type.fields[i].name || !type.fields[i].type) {
            return NULL;
        }
    }
    type.fields =
        type.field_count ? gv_arena_copy(how.arena, type.fields, type.field_count * sizeof(gv_field)) : NULL;
    return type.fields || !type.field_count ? gv_arena_copy(how.arena, &type, sizeof type) : NULL;
}

static const gv_type *list_type(chooser how, const gv_type *item, uint32_t length) {
    gv_field field = {"item", item};
    return make(how, (gv_type){.id = GV_TYPE_LIST, .length = length, .field_count = 1, .fields = &field});
}

static const gv_type *map_type(chooser how, const gv_type *key, const gv_type *value) {
    gv_field fields[] = {{"key", key}, {"value", value}};
    return make(how, (gv_type){.id = GV_TYPE_MAP, .field_count = GV_COUNT_OF(fields), .fields = fields});
}

static const gv_type *choose_keyed(chooser how, const gv_type *declared_value, const gv_map_shape *map) {
    gv_shape *values = NULL;
    if (map && gv_shape_merge_values(how.arena, &values, map) != GV_OK) {
        return NULL;
    }
    return map_type(how, gv_type_plain(GV_TYPE_STRING), choose(how, declared_value, values));
}

static bool suits_struct(chooser how, const gv_map_shape *map) {
    uint32_t keys = map->fields.count;
    if (map->others || (keys == 0 && !how.for_arrow) || (how.in_mixed && map->smallest != keys) ||
        (keys > FEW_KEYS && keys / SPARSENESS_LIMIT > map->largest)) {
        return false;
    }
    GV_EACH (field, map->fields) {
        if (memchr(gv_string_data(&field->key), '\0', field->key.length)) {
            return false;
        }
    }
    return true;
}

static int by_first_sight(const void *left, const void *right) {
    const gv_shape_field *a = left;
    const gv_shape_field *b = right;
    if (a->first_part != b->first_part) {
        return a->first_part < b->first_part ? -1 : 1;
    }
    return (a->first_turn > b->first_turn) - (a->first_turn < b->first_turn);
}

static const gv_type *choose_for_maps(chooser how, gv_map_shape *map) {
    const gv_type *any = gv_type_plain(GV_TYPE_ANY);
    if (!suits_struct(how, map)) {
        return choose_keyed(how, any, map);
    }
    gv_field *fields = gv_arena_array(how.arena, gv_field, map->fields.count);
    if (!fields) {
        return NULL;
    }
    if (map->fields.count > 0) {
        qsort(map->fields.items, map->fields.count, sizeof *map->fields.items, by_first_sight);
    }
    for (uint32_t i = 0; i < map->fields.count; i++) {
        const gv_shape_field *field = &map->fields.items[i];
        fields[i].name = gv_arena_text(how.arena, gv_string_data(&field->key), field->key.length);
        fields[i].type = choose(how, any, field->shape);
    }
    const gv_type *type =
        make(how, (gv_type){.id = GV_TYPE_STRUCT, .field_count = map->fields.count, .fields = fields});
    return type && gv_carried_type(type) != type ? choose_keyed(how, any, map) : type;
}

static const gv_type *choose_zoned(chooser how, gv_zone zone, uint8_t scale) {
    if (!how.for_arrow || (!gv_zone_name(zone) && zone % GV_SECONDS_PER_MINUTE != 0)) {
        return gv_carrier_for(GV_DATETIME);
    }
    gv_field field = {gv_zone_name(zone), gv_type_plain(GV_TYPE_NULL)};
    if (!field.name) {
        field.name =
            gv_arena_printf(how.arena, "%c%02d:%02d", zone < 0 ? '-' : '+', abs(zone) / GV_SECONDS_PER_HOUR,
                            abs(zone) % GV_SECONDS_PER_HOUR / GV_SECONDS_PER_MINUTE);
    }
    return make(how, (gv_type){.id = GV_TYPE_DATETIME, .scale = scale, .field_count = 1, .fields = &field});
}

static const gv_type *choose_for_kind(chooser how, gv_kind kind, const gv_shape *shape) {
    uint8_t scale = (shape->has_nanos & GV_KINDS(kind)) ? NANOS : MICROS;
    if ((shape->needs_carrier | (shape->has_nanos & shape->past_nanos)) & GV_KINDS(kind)) {
        return gv_carrier_for(kind);
    }
    switch (kind) {
    case GV_DECIMAL:
        return shape->whole_digits + shape->scale > GV_DECIMAL_DIGITS || how.is_exact
                   ? gv_carrier_for(kind)
                   : make(how, (gv_type){GV_TYPE_DECIMAL128, .precision = GV_DECIMAL_DIGITS,
                                         .scale = shape->scale});
    case GV_LOCAL_TIME:
        return make(how, (gv_type){GV_TYPE_LOCAL_TIME, .scale = scale});
    case GV_LOCAL_DATETIME:
        return make(how, (gv_type){GV_TYPE_TIMESTAMP, .scale = scale});
    case GV_DATETIME:
        return shape->zone == 0 ? make(how, (gv_type){GV_TYPE_TIMESTAMP, .scale = scale, .utc = true})
                                : choose_zoned(how, shape->zone, scale);
    case GV_DURATION:
        return how.for_arrow ? make(how, (gv_type){GV_TYPE_DURATION, .scale = scale}) : gv_carrier_for(kind);
    case GV_LIST:
        return list_type(how, choose(how, gv_type_plain(GV_TYPE_ANY), shape->items), 0);
    case GV_MAP:
    case GV_NODE:
    case GV_RELATIONSHIP:
    case GV_PATH:
        return choose_for_maps(how, shape->maps[kind - GV_MAP]);
    default:
        return gv_type_for_kinds(GV_KINDS(kind));
    }
}

static const gv_type *choose_for_kinds(chooser how, gv_kinds kinds, const gv_shape *shape) {
    gv_field fields[GV_KIND_COUNT];
    uint32_t count = 0;
    how.in_mixed |= __builtin_popcount(kinds) > 1;
    for (gv_kind kind = GV_BOOLEAN; kind < GV_KIND_COUNT; kind++) {
        if (kinds & GV_KINDS(kind)) {
            fields[count++] = (gv_field){gv_mixed_field_name(kind), choose_for_kind(how, kind, shape)};
        }
    }
    if (count <= 1) {
        return count == 0 ? gv_type_plain(GV_TYPE_NULL) : fields[0].type;
    }
    return make(how, (gv_type){.id = GV_TYPE_STRUCT, .field_count = count, .fields = fields});
}

/* Under a declared type the maps at a place all have one role. */
static const gv_map_shape *maps_of(const gv_shape *shape) {
    for (size_t role = 0; shape && role < GV_MAP_ROLES; role++) {
        if (shape->maps[role]) {
            return shape->maps[role];
        }
    }
    return NULL;
}

static const gv_type *choose_for_field(chooser how, const char *name, const gv_type *declared,
                                       const gv_map_shape *map) {
    gv_string key = gv_string_of(name);
    gv_shape *shape = NULL;
    if (map && map->others && gv_shape_merge(how.arena, &shape, map->others) != GV_OK) {
        return NULL;
    }
    for (uint32_t i = 0; map && i < map->fields.count; i++) {
        const gv_shape_field *field = &map->fields.items[i];
        if (gv_string_equal(&field->key, &key) && gv_shape_merge(how.arena, &shape, field->shape) != GV_OK) {
            return NULL;
        }
    }
    return choose(how, declared, shape);
}

static const gv_type *choose_for_struct(chooser how, const gv_type *declared, const gv_map_shape *map) {
    if (gv_carried_type(declared) != declared || (declared->field_count == 0 && !how.for_arrow)) {
        return choose_keyed(how, gv_type_plain(GV_TYPE_ANY), map);
    }
    gv_field *fields = gv_arena_array(how.arena, gv_field, declared->field_count);
    if (!fields) {
        return NULL;
    }
    for (uint32_t i = 0; i < declared->field_count; i++) {
        const gv_field *field = &declared->fields[i];
        fields[i] = (gv_field){field->name, choose_for_field(how, field->name, field->type, map)};
    }
    return make(how, (gv_type){.id = GV_TYPE_STRUCT, .field_count = declared->field_count, .fields = fields});
}

static const gv_type *choose_for_map(chooser how, const gv_type *declared, const gv_shape *shape) {
    const gv_type *key = declared->fields[0].type;
    const gv_type *value = declared->fields[1].type;
    if (key->id != GV_TYPE_STRING) {
        const gv_map_shape *pairs = maps_of(shape->items);
        return map_type(how, choose_for_field(how, "key", key, pairs),
                        choose_for_field(how, "value", value, pairs));
    }
    /* A map of ANY is what an expression gives, and says no more than its values do. */
    return value->id == GV_TYPE_ANY ? choose_for_kinds(how, shape->kinds, shape)
                                    : choose_keyed(how, value, maps_of(shape));
}

static const gv_type *choose(chooser how, const gv_type *declared, const gv_shape *shape) {
    static const gv_shape nothing = {0};
    shape = shape ? shape : &nothing;
    if (gv_type_needs_no_survey(declared)) {
        return declared;
    }
    switch (declared->id) {
    case GV_TYPE_LIST:
        return list_type(how, choose(how, declared->fields[0].type, shape->items), declared->length);
    case GV_TYPE_STRUCT:
        return choose_for_struct(how, declared, maps_of(shape));
    case GV_TYPE_MAP:
        return choose_for_map(how, declared, shape);
    case GV_TYPE_TIME:
        return gv_carrier_for(GV_TIME);
    case GV_TYPE_DATE:
    case GV_TYPE_LOCAL_DATETIME:
    case GV_TYPE_DATETIME:
    case GV_TYPE_DURATION:
        return choose_for_kinds(how, gv_type_kinds(declared), shape);
    default:
        return choose_for_kinds(how, shape->kinds, shape);
    }
}

static gv_status settle(const gv_survey *survey, gv_arena *arena, chooser how, gv_schema *settled) {
    *settled = (gv_schema){0};
    for (uint32_t i = 0; i < survey->schema->count; i++) {
        const gv_field *declared = &survey->schema->items[i];
        const gv_column_survey *column = &survey->columns[i];
        bool is_narrowed = declared->type->id == GV_TYPE_ANY && column->type;
        const gv_type *type = choose(how, is_narrowed ? column->type : declared->type, column->shape);
        GV_NEED(type);
        gv_field field = {gv_arena_text(arena, declared->name, strlen(declared->name)),
                          gv_type_copy(arena, type)};
        GV_NEED(field.name && field.type);
        GV_TRY(gv_push(arena, settled, field));
    }
    return GV_OK;
}

gv_status gv_survey_settle(gv_survey *survey, gv_arena *arena, bool for_arrow, gv_schema *settled) {
    return settle(survey, arena, (chooser){&survey->arena, for_arrow}, settled);
}

gv_status gv_survey_settle_exactly(gv_survey *survey, gv_arena *arena, gv_schema *settled) {
    return settle(survey, arena, (chooser){&survey->arena, .in_mixed = true, .is_exact = true}, settled);
}
