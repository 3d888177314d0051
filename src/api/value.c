/* Making values for statements, and checking them. */
#include "api/value.h"

#include <stdlib.h>

#include "api/database.h"
#include "api/error.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

#define MOST_RECYCLED (4 * GV_MIB)

enum {
    TOO_LONG = GV_KIND_COUNT, /* The kind of a value whose length did not fit. */
    FEW_KEYS = 32,
};

_Static_assert(sizeof(gravel_value) == sizeof(gv_value), "values are cast");
_Static_assert(sizeof(gravel_map_entry) == sizeof(gv_map_entry), "entries are cast");
_Static_assert((int)GRAVEL_PATH == (int)GV_PATH, "kinds are cast");
_Static_assert(GRAVEL_NESTING_LIMIT == GV_NESTING_LIMIT, "the header states the limit");

gravel_arena *gravel_arena_create(gravel_database *database) {
    gravel_arena *arena = gv_new(database->memory, gravel_arena);
    if (arena) {
        arena->arena = gv_arena_make(database->memory);
    }
    return arena;
}

void *gravel_arena_allocate(gravel_arena *arena, size_t size) {
    return gv_arena_allocate(&arena->arena, size);
}

void gv_arena_recycle(gv_arena *arena) {
    if (arena->size > MOST_RECYCLED) {
        gv_arena_free(arena);
    } else {
        gv_arena_reset(arena);
    }
}

void gravel_arena_reset(gravel_arena *arena) {
    gv_arena_recycle(&arena->arena);
}

void gravel_arena_free(gravel_arena *arena) {
    if (arena) {
        gv_arena_free(&arena->arena);
        gv_free(arena);
    }
}

static gravel_value if_it_fits(size_t length, gv_value value) {
    return gv_value_outside(length <= GV_STRING_LIMIT ? value : (gv_value){.kind = TOO_LONG});
}

gravel_value gravel_null(void) {
    return gv_value_outside(gv_null());
}

gravel_value gravel_boolean(bool boolean) {
    return gv_value_outside(gv_boolean(boolean));
}

gravel_value gravel_integer(int64_t integer) {
    return gv_value_outside(gv_integer(integer));
}

gravel_value gravel_float(double real) {
    return gv_value_outside(gv_float(real));
}

gravel_value gravel_string(const char *text, size_t length) {
    return if_it_fits(length, gv_text(gv_string_view(text, length)));
}

gravel_value gravel_bytes(const void *data, size_t size) {
    return if_it_fits(size, (gv_value){.kind = GV_BYTES, .string = gv_string_view(data, size)});
}

gravel_value gravel_list(const gravel_value *items, size_t count) {
    return if_it_fits(count, gv_list_value(gv_value_inside(items), (uint32_t)count));
}

gravel_map_entry gravel_entry(const char *key, size_t length, gravel_value value) {
    gv_map_entry inside = {.value.kind = TOO_LONG};
    if (length <= GV_STRING_LIMIT) {
        inside.key = gv_string_view(key, length);
        memcpy(&inside.value, &value, sizeof value);
    }
    gravel_map_entry entry;
    memcpy(&entry, &inside, sizeof entry);
    return entry;
}

gravel_value gravel_map(const gravel_map_entry *entries, size_t count) {
    return if_it_fits(count, gv_map_value((const gv_map_entry *)entries, (uint32_t)count));
}

static bool is_temporal(gravel_kind kind) {
    return kind >= GRAVEL_DATE && kind <= GRAVEL_DURATION;
}

static bool is_date(const gravel_temporal *parts) {
    return parts->year >= -GV_YEAR_LIMIT && parts->year <= GV_YEAR_LIMIT && parts->month >= 1 &&
           parts->month <= GV_MONTHS_PER_YEAR && parts->day >= 1 &&
           parts->day <= gv_days_in_month(parts->year, parts->month);
}

static bool parts_are_in_range(gravel_kind kind, const gravel_temporal *parts) {
    bool on_a_clock = (kind == GRAVEL_LOCAL_TIME || kind == GRAVEL_TIME || is_date(parts)) &&
                      parts->seconds >= 0 && parts->seconds < GV_SECONDS_PER_DAY &&
                      parts->offset >= -GV_OFFSET_LIMIT && parts->offset <= GV_OFFSET_LIMIT;
    return parts->nanoseconds >= 0 && parts->nanoseconds < GV_NANOS_PER_SECOND &&
           (kind == GRAVEL_DURATION || on_a_clock);
}

static gv_status make_datetime(gv_context *context, const gravel_temporal *parts, gv_value *value) {
    int64_t local =
        gv_days_from_civil(parts->year, parts->month, parts->day) * GV_SECONDS_PER_DAY + parts->seconds;
    value->datetime = (gv_datetime){local, parts->nanoseconds};
    if (value->kind == GV_DATETIME) {
        value->datetime.zone = parts->offset;
        if (parts->zone) {
            GV_TRY(gv_zone_find(context, parts->zone, strlen(parts->zone), &value->datetime.zone));
        }
        value->datetime.seconds = gv_zone_instant(value->datetime.zone, local, parts->offset);
    }
    return GV_OK;
}

static gv_status make_temporal(gv_context *context, gv_arena *arena, const gravel_temporal *parts,
                               gv_value *value) {
    switch (value->kind) {
    case GV_DATE:
        value->days = gv_days_from_civil(parts->year, parts->month, parts->day);
        return GV_OK;
    case GV_LOCAL_TIME:
    case GV_TIME:
        value->time.nanos = parts->seconds * GV_NANOS_PER_SECOND + parts->nanoseconds;
        value->time.zone = value->kind == GV_TIME ? parts->offset : 0;
        return GV_OK;
    case GV_DURATION: {
        gv_duration duration = {parts->months, parts->days, parts->seconds, parts->nanoseconds};
        value->duration = gv_arena_copy(arena, &duration, sizeof duration);
        return value->duration ? GV_OK : GV_NO_MEMORY;
    }
    default:
        return make_datetime(context, parts, value);
    }
}

gravel_error *gravel_value_from_temporal(gravel_arena *arena, gravel_kind kind, const gravel_temporal *parts,
                                         gravel_value *value) {
    if (!is_temporal(kind) || !parts_are_in_range(kind, parts)) {
        return gv_error_usage("InvalidValue",
                              "These are not the parts of a temporal value: one is out of range");
    }
    gv_context context = {.memory = arena->arena.memory};
    gv_value made = {.kind = kind};
    gv_status status = make_temporal(&context, &arena->arena, parts, &made);
    *value = gv_value_outside(made);
    return gv_error_export(&context, status, NULL, false);
}

static gv_status parse(gv_context *context, gv_arena *arena, gravel_kind kind, const char *text,
                       size_t length, gv_value *value) {
    if (is_temporal(kind)) {
        return gv_temporal_parse(context, arena, (gv_kind)kind, text, length, value);
    }
    if ((kind == GRAVEL_DECIMAL && gv_parse_decimal(text, length, value)) ||
        (kind == GRAVEL_UUID && gv_parse_uuid(text, length, value))) {
        return GV_OK;
    }
    return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidValue", "'%.*s' is not %s",
                   (int)GV_MIN(length, GV_TEMPORAL_TEXT_SIZE), text,
                   kind == GRAVEL_DECIMAL ? "a decimal of at most 38 digits"
                   : kind == GRAVEL_UUID  ? "a UUID"
                                          : "of a kind that is parsed");
}

gravel_error *gravel_value_parse(gravel_arena *arena, gravel_kind kind, const char *text, size_t length,
                                 gravel_value *value) {
    gv_context context = {.memory = arena->arena.memory};
    gv_value parsed = {0};
    gv_status status = parse(&context, &arena->arena, kind, text, length, &parsed);
    *value = gv_value_outside(parsed);
    return gv_error_export(&context, status, NULL, false);
}

static gv_status admit_text(gv_context *context, const gv_string *text) {
    if (!gv_is_utf8(gv_string_data(text), text->length)) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidUtf8", "a string is not UTF-8. Pass it as bytes");
    }
    return GV_OK;
}

static int compare_keys(const void *first, const void *second) {
    return gv_string_compare(first, second);
}

static gv_status find_repeated_key(gv_context *context, const gv_map *map, bool *repeats) {
    *repeats = false;
    if (map->count <= FEW_KEYS) {
        for (uint32_t i = 1; i < map->count; i++) {
            for (uint32_t earlier = 0; earlier < i; earlier++) {
                *repeats |= gv_string_equal(&map->entries[earlier].key, &map->entries[i].key);
            }
        }
        return GV_OK;
    }
    gv_string *keys = gv_new_array(context->memory, gv_string, map->count);
    GV_NEED(keys);
    for (uint32_t i = 0; i < map->count; i++) {
        keys[i] = map->entries[i].key;
    }
    qsort(keys, map->count, sizeof *keys, compare_keys);
    for (uint32_t i = 1; i < map->count; i++) {
        *repeats |= gv_string_equal(&keys[i - 1], &keys[i]);
    }
    gv_free(keys);
    return GV_OK;
}

static gv_status admit(gv_context *context, const gv_value *value, unsigned depth) {
    if (value->kind == GV_STRING) {
        return admit_text(context, &value->string);
    }
    if (value->kind < GV_LIST) {
        return GV_OK;
    }
    if (value->kind > GV_MAP) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooLong", "a value is longer than %zu", GV_STRING_LIMIT);
    }
    if (depth == GV_NESTING_LIMIT) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooDeep", "lists and maps nest deeper than %d",
                       GV_NESTING_LIMIT);
    }
    if (value->kind == GV_LIST) {
        for (uint32_t i = 0; i < value->list.count; i++) {
            GV_TRY(admit(context, &value->list.items[i], depth + 1));
        }
        return GV_OK;
    }
    for (uint32_t i = 0; i < value->map.count; i++) {
        GV_TRY(admit_text(context, &value->map.entries[i].key));
        GV_TRY(admit(context, &value->map.entries[i].value, depth + 1));
    }
    bool repeats;
    GV_TRY(find_repeated_key(context, &value->map, &repeats));
    return repeats ? gv_fail(context, GV_ARGUMENT_ERROR, "DuplicateKey", "a map has a key twice") : GV_OK;
}

gv_status gv_value_admit(gv_context *context, const gv_value *value) {
    return admit(context, value, 0);
}
