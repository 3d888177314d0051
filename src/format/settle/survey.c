/* Surveying values. A survey of parts, merged in any order, equals a survey of the whole. */
#include "format/settle/carrier.h"
#include "format/settle/shape.h"
#include "value/number.h"
#include "value/temporal/calendar.h"

enum {
    KEY_LIMIT = 4096,
    NANOS_PER_MICRO = 1000,
};

#define NANOSECOND_REACH (INT64_MAX / GV_NANOS_PER_SECOND - 1)
#define MICROSECOND_REACH (NANOSECOND_REACH * NANOS_PER_MICRO)
#define ENTITY_KINDS (GV_KINDS(GV_NODE) | GV_KINDS(GV_RELATIONSHIP) | GV_KINDS(GV_PATH))

/* The kinds of which one value tells as much as all. */
#define PLAIN_KINDS                                                                                          \
    (GV_KINDS(GV_BOOLEAN) | GV_KINDS(GV_INTEGER) | GV_KINDS(GV_FLOAT) | GV_KINDS(GV_STRING) |                \
     GV_KINDS(GV_BYTES) | GV_KINDS(GV_UUID))

gv_survey *gv_survey_create(gv_memory *memory, const gv_schema *schema) {
    gv_survey *survey = gv_new(memory, gv_survey);
    if (!survey) {
        return NULL;
    }
    *survey = (gv_survey){.arena = gv_arena_make(memory), .schema = schema};
    survey->columns = gv_arena_zeros(&survey->arena, gv_column_survey, schema->count);
    if (!survey->columns) {
        gv_survey_destroy(survey);
        return NULL;
    }
    return survey;
}

void gv_survey_destroy(gv_survey *survey) {
    if (survey) {
        gv_arena_free(&survey->arena);
        gv_free(survey);
    }
}

static gv_shape *shape_at(gv_arena *arena, gv_shape **place) {
    if (!*place) {
        *place = gv_arena_new(arena, gv_shape);
    }
    return *place;
}

static gv_map_shape *map_shape_at(gv_arena *arena, gv_map_shape **place) {
    if (!*place) {
        *place = gv_arena_copy(arena, &(gv_map_shape){.smallest = UINT32_MAX}, sizeof **place);
    }
    return *place;
}

/* Finds or adds the place for a key's values. The search starts at `*hint`, since keys mostly keep an order.
 */
static gv_status place_of_key(gv_arena *arena, gv_map_shape *map, gv_shape_field seen, uint32_t *hint,
                              gv_shape ***place) {
    *place = &map->others;
    for (uint32_t tries = 0; !map->others && tries < map->fields.count; tries++) {
        *hint = *hint >= map->fields.count ? 0 : *hint;
        gv_shape_field *field = &map->fields.items[(*hint)++];
        if (gv_string_equal(&field->key, &seen.key)) {
            if (seen.first_part < field->first_part) {
                field->first_part = seen.first_part;
                field->first_turn = seen.first_turn;
            }
            *place = &field->shape;
            return GV_OK;
        }
    }
    if (map->others || map->fields.count == KEY_LIMIT) {
        GV_NEED(shape_at(arena, &map->others));
        return GV_OK;
    }
    seen.shape = NULL;
    GV_TRY(gv_string_keep(arena, &seen.key));
    GV_TRY(gv_push(arena, &map->fields, seen));
    *place = &map->fields.items[map->fields.count - 1].shape;
    return GV_OK;
}

static void see_seconds(gv_shape *shape, gv_kind kind, int64_t seconds, int64_t nanos) {
    if (nanos % NANOS_PER_MICRO != 0) {
        shape->has_nanos |= GV_KINDS(kind);
    }
    if (seconds > NANOSECOND_REACH || seconds < -NANOSECOND_REACH) {
        shape->past_nanos |= GV_KINDS(kind);
    }
    if (seconds > MICROSECOND_REACH || seconds < -MICROSECOND_REACH) {
        shape->needs_carrier |= GV_KINDS(kind);
    }
}

/* Comes before the datetime's kind is recorded. */
static void see_zone(gv_shape *shape, gv_zone zone) {
    if ((shape->kinds & GV_KINDS(GV_DATETIME)) && shape->zone != zone) {
        shape->needs_carrier |= GV_KINDS(GV_DATETIME);
    }
    shape->zone = zone;
}

static void see_decimal(gv_shape *shape, const gv_value *value) {
    gv_int128 digits = gv_decimal_digits(value);
    int length = digits == 0 ? 0 : (int)gv_digit_count(digits);
    shape->whole_digits = (uint8_t)GV_MAX(shape->whole_digits, length - value->scale);
    shape->scale = GV_MAX(shape->scale, value->scale);
}

static void see_scalar(gv_shape *shape, const gv_value *value) {
    bool needs_carrier = value->kind == GV_TIME;
    switch (value->kind) {
    case GV_DECIMAL:
        see_decimal(shape, value);
        break;
    case GV_DATE:
        needs_carrier = value->days != (int32_t)value->days;
        break;
    case GV_LOCAL_TIME:
        see_seconds(shape, GV_LOCAL_TIME, 0, value->time.nanos);
        break;
    case GV_DATETIME:
        see_zone(shape, value->datetime.zone);
        /* fall through */
    case GV_LOCAL_DATETIME:
        see_seconds(shape, value->kind, value->datetime.seconds, value->datetime.nanos);
        break;
    case GV_DURATION:
        see_seconds(shape, GV_DURATION, value->duration->seconds, value->duration->nanos);
        needs_carrier = value->duration->months != 0 || value->duration->days != 0;
        break;
    default:
        break;
    }
    shape->needs_carrier |= needs_carrier ? GV_KINDS(value->kind) : 0;
}

static gv_status see_value(gv_survey *survey, gv_context *context, gv_shape **place, const gv_value *value);

static gv_status see_map(gv_survey *survey, gv_context *context, gv_shape *shape, const gv_value *value) {
    gv_map_shape *map = map_shape_at(&survey->arena, &shape->maps[value->role]);
    GV_NEED(map);
    map->smallest = GV_MIN(map->smallest, value->map.count);
    map->largest = GV_MAX(map->largest, value->map.count);
    uint32_t hint = 0;
    for (uint32_t i = 0; i < value->map.count; i++) {
        const gv_map_entry *entry = &value->map.entries[i];
        gv_shape_field seen = {entry->key, survey->part, survey->turn++};
        gv_shape **place;
        GV_TRY(place_of_key(&survey->arena, map, seen, &hint, &place));
        GV_TRY(see_value(survey, context, place, &entry->value));
    }
    return GV_OK;
}

static gv_status see_value(gv_survey *survey, gv_context *context, gv_shape **place, const gv_value *value) {
    if (value->kind == GV_NULL) {
        return GV_OK;
    }
    gv_shape *shape = shape_at(&survey->arena, place);
    GV_NEED(shape);
    if (value->kind == GV_LIST) {
        for (uint32_t i = 0; i < value->list.count; i++) {
            GV_TRY(see_value(survey, context, &shape->items, &value->list.items[i]));
        }
    } else if (value->kind == GV_MAP) {
        GV_TRY(see_map(survey, context, shape, value));
    } else if (GV_KINDS(value->kind) & ENTITY_KINDS) {
        return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType",
                       "A %s cannot be exported without its properties", gv_kind_name(value->kind));
    } else {
        see_scalar(shape, value);
    }
    shape->kinds |= GV_KINDS(gv_mixed_kind(value));
    return GV_OK;
}

static gv_status see_type(gv_arena *arena, gv_column_survey *column, const gv_type *type) {
    if (!column->type) {
        column->type = gv_type_copy(arena, type);
        GV_NEED(column->type);
    } else if (!gv_type_equal(column->type, type)) {
        column->type = gv_type_plain(GV_TYPE_ANY);
    }
    return GV_OK;
}

static bool has_far_date(const gv_vector *vector, uint32_t count) {
    bool far = false;
    for (uint32_t row = 0; row < count; row++) {
        far |= vector->integers[row] != (int32_t)vector->integers[row];
    }
    return far;
}

static gv_status see_vector(gv_survey *survey, gv_context *context, gv_column_survey *column,
                            const gv_vector *vector, uint32_t count) {
    uint32_t row = 0;
    while (row < count && gv_vector_is_null(vector, row)) {
        row++;
    }
    if (row == count) {
        return GV_OK;
    }
    GV_TRY(see_type(&survey->arena, column, vector->type));
    bool one_is_enough = (gv_type_kinds(vector->type) & ~PLAIN_KINDS) == 0 ||
                         (vector->type->id == GV_TYPE_DATE && !has_far_date(vector, count));
    for (uint32_t end = one_is_enough ? row + 1 : count; row < end; row++) {
        gv_value value = gv_vector_get(vector, row);
        GV_TRY(see_value(survey, context, &column->shape, &value));
    }
    return GV_OK;
}

gv_status gv_survey_add(gv_survey *survey, gv_context *context, size_t part, const gv_batch *batch) {
    survey->part = part;
    for (uint32_t i = 0; i < survey->schema->count; i++) {
        if (!gv_type_needs_no_survey(survey->schema->items[i].type)) {
            GV_TRY(see_vector(survey, context, &survey->columns[i], &batch->columns[i], batch->count));
        }
    }
    return GV_OK;
}

static gv_status merge_maps(gv_arena *arena, gv_map_shape **into, const gv_map_shape *from) {
    if (!from) {
        return GV_OK;
    }
    gv_map_shape *map = map_shape_at(arena, into);
    GV_NEED(map);
    map->smallest = GV_MIN(map->smallest, from->smallest);
    map->largest = GV_MAX(map->largest, from->largest);
    uint32_t hint = 0;
    GV_EACH (field, from->fields) {
        gv_shape **place;
        GV_TRY(place_of_key(arena, map, *field, &hint, &place));
        GV_TRY(gv_shape_merge(arena, place, field->shape));
    }
    return gv_shape_merge(arena, &map->others, from->others);
}

gv_status gv_shape_merge(gv_arena *arena, gv_shape **into, const gv_shape *from) {
    if (!from) {
        return GV_OK;
    }
    gv_shape *shape = shape_at(arena, into);
    GV_NEED(shape);
    if (from->kinds & GV_KINDS(GV_DATETIME)) {
        see_zone(shape, from->zone);
    }
    shape->kinds |= from->kinds;
    shape->has_nanos |= from->has_nanos;
    shape->past_nanos |= from->past_nanos;
    shape->needs_carrier |= from->needs_carrier;
    shape->whole_digits = GV_MAX(shape->whole_digits, from->whole_digits);
    shape->scale = GV_MAX(shape->scale, from->scale);
    for (size_t role = 0; role < GV_MAP_ROLES; role++) {
        GV_TRY(merge_maps(arena, &shape->maps[role], from->maps[role]));
    }
    return gv_shape_merge(arena, &shape->items, from->items);
}

gv_status gv_shape_merge_values(gv_arena *arena, gv_shape **into, const gv_map_shape *map) {
    GV_EACH (field, map->fields) {
        GV_TRY(gv_shape_merge(arena, into, field->shape));
    }
    return gv_shape_merge(arena, into, map->others);
}

gv_status gv_survey_merge(gv_survey *survey, const gv_survey *other) {
    for (uint32_t i = 0; i < survey->schema->count; i++) {
        if (other->columns[i].type) {
            GV_TRY(see_type(&survey->arena, &survey->columns[i], other->columns[i].type));
            GV_TRY(gv_shape_merge(&survey->arena, &survey->columns[i].shape, other->columns[i].shape));
        }
    }
    return GV_OK;
}
