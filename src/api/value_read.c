/* Reading the values of results. */
#include "api/value.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

gravel_kind gravel_value_kind(const gravel_value *value) {
    static const gravel_kind by_role[] = {[GV_PLAIN_MAP] = GRAVEL_MAP,
                                          [GV_NODE_MAP] = GRAVEL_NODE,
                                          [GV_RELATIONSHIP_MAP] = GRAVEL_RELATIONSHIP,
                                          [GV_PATH_MAP] = GRAVEL_PATH};
    const gv_value *inside = gv_value_inside(value);
    return inside->kind == GV_MAP ? by_role[inside->role] : (gravel_kind)inside->kind;
}

bool gravel_value_boolean(const gravel_value *value) {
    const gv_value *inside = gv_value_inside(value);
    return inside->kind == GV_BOOLEAN && inside->boolean;
}

int64_t gravel_value_integer(const gravel_value *value) {
    const gv_value *inside = gv_value_inside(value);
    return inside->kind == GV_INTEGER ? inside->integer : 0;
}

double gravel_value_float(const gravel_value *value) {
    const gv_value *inside = gv_value_inside(value);
    return inside->kind == GV_FLOAT ? inside->real : 0;
}

const char *gravel_value_data(const gravel_value *value, size_t *size) {
    const gv_value *inside = gv_value_inside(value);
    if (inside->kind == GV_STRING || inside->kind == GV_BYTES) {
        *size = inside->string.length;
        return gv_string_data(&inside->string);
    }
    *size = inside->kind == GV_UUID ? sizeof inside->uuid : 0;
    return inside->kind == GV_UUID ? (const char *)inside->uuid : NULL;
}

static gravel_temporal date_parts(int64_t days) {
    gv_civil_date date = gv_civil_from_days(days);
    return (gravel_temporal){.year = (int32_t)date.year, .month = date.month, .day = date.day};
}

static gravel_temporal datetime_parts(const gv_datetime *datetime) {
    int32_t offset = gv_zone_offset(datetime->zone, datetime->seconds);
    int64_t local = datetime->seconds + offset;
    gravel_temporal parts = date_parts(gv_floor_divide(local, GV_SECONDS_PER_DAY));
    parts.seconds = gv_floor_remainder(local, GV_SECONDS_PER_DAY);
    parts.nanoseconds = datetime->nanos;
    parts.offset = offset;
    parts.zone = gv_zone_name(datetime->zone);
    return parts;
}

gravel_temporal gravel_value_temporal(const gravel_value *value) {
    const gv_value *inside = gv_value_inside(value);
    switch (inside->kind) {
    case GV_DATE:
        return date_parts(inside->days);
    case GV_LOCAL_TIME:
    case GV_TIME:
        return (gravel_temporal){.seconds = inside->time.nanos / GV_NANOS_PER_SECOND,
                                 .nanoseconds = (int32_t)(inside->time.nanos % GV_NANOS_PER_SECOND),
                                 .offset = inside->time.zone};
    case GV_LOCAL_DATETIME:
    case GV_DATETIME:
        return datetime_parts(&inside->datetime);
    case GV_DURATION:
        return (gravel_temporal){.months = inside->duration->months,
                                 .days = inside->duration->days,
                                 .seconds = inside->duration->seconds,
                                 .nanoseconds = inside->duration->nanos};
    default:
        return (gravel_temporal){0};
    }
}

size_t gravel_value_count(const gravel_value *value) {
    const gv_value *inside = gv_value_inside(value);
    return inside->kind == GV_LIST ? inside->list.count : inside->kind == GV_MAP ? inside->map.count : 0;
}

const gravel_value *gravel_value_item(const gravel_value *value, size_t index) {
    const gv_value *inside = gv_value_inside(value);
    if (index >= gravel_value_count(value)) {
        return NULL;
    }
    return (const gravel_value *)(inside->kind == GV_LIST ? &inside->list.items[index]
                                                          : &inside->map.entries[index].value);
}

const char *gravel_value_key(const gravel_value *value, size_t index, size_t *length) {
    const gv_value *inside = gv_value_inside(value);
    if (inside->kind != GV_MAP || index >= inside->map.count) {
        *length = 0;
        return NULL;
    }
    *length = inside->map.entries[index].key.length;
    return gv_string_data(&inside->map.entries[index].key);
}

const char *gravel_value_format(gravel_arena *arena, const gravel_value *value, size_t *length) {
    gv_buffer text = gv_buffer_make(arena->arena.memory);
    gv_value_format(&text, gv_value_inside(value));
    const char *kept = text.failed ? NULL : gv_arena_text(&arena->arena, text.data, text.size);
    *length = text.size;
    gv_buffer_free(&text);
    return kept;
}
