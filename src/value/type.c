/* Types: what they hold, and how their values are laid out. */
#include "value/type.h"

#include <math.h>

#include "value/number.h"

enum {
    NANOSECOND_DIGITS = 9,
    MICROSECOND_DIGITS = 6
};

static const gv_field any_item[] = {{"item", &gv_plain_types[GV_TYPE_ANY]}};
static const gv_field any_entry[] = {{"key", &gv_plain_types[GV_TYPE_STRING]},
                                     {"value", &gv_plain_types[GV_TYPE_ANY]}};

#define PLAIN(name, ...) [GV_TYPE_##name] = {.id = GV_TYPE_##name, __VA_ARGS__}

const gv_type gv_plain_types[GV_TYPE_COUNT] = {
    PLAIN(BOOLEAN),
    PLAIN(INT8),
    PLAIN(INT16),
    PLAIN(INT32),
    PLAIN(INT64),
    PLAIN(UINT8),
    PLAIN(UINT16),
    PLAIN(UINT32),
    PLAIN(UINT64),
    PLAIN(DECIMAL64, .precision = GV_DECIMAL64_DIGITS, .scale = 3),
    PLAIN(DATE),
    PLAIN(LOCAL_TIME, .scale = NANOSECOND_DIGITS),
    PLAIN(TIMESTAMP, .scale = MICROSECOND_DIGITS),
    PLAIN(NODE),
    PLAIN(FLOAT16),
    PLAIN(FLOAT32),
    PLAIN(FLOAT64),
    PLAIN(STRING),
    PLAIN(BYTES),
    PLAIN(RELATIONSHIP),
    PLAIN(NULL),
    PLAIN(DECIMAL128, .precision = GV_DECIMAL_DIGITS),
    PLAIN(UUID),
    PLAIN(TIME),
    PLAIN(LOCAL_DATETIME),
    PLAIN(DATETIME),
    PLAIN(DURATION),
    PLAIN(LIST, .field_count = 1, .fields = any_item),
    PLAIN(STRUCT),
    PLAIN(MAP, .field_count = 2, .fields = any_entry),
    PLAIN(PATH),
    PLAIN(ANY),
};

bool gv_type_equal(const gv_type *a, const gv_type *b) {
    if (a == b) {
        return true;
    }
    if (a->id != b->id || a->precision != b->precision || a->scale != b->scale || a->utc != b->utc ||
        a->length != b->length || a->field_count != b->field_count) {
        return false;
    }
    for (uint32_t i = 0; i < a->field_count; i++) {
        if ((a->id == GV_TYPE_STRUCT && strcmp(a->fields[i].name, b->fields[i].name) != 0) ||
            !gv_type_equal(a->fields[i].type, b->fields[i].type)) {
            return false;
        }
    }
    return true;
}

gv_kinds gv_type_kinds(const gv_type *type) {
    static const uint8_t kinds[GV_TYPE_COUNT] = {
        [GV_TYPE_BOOLEAN] = GV_BOOLEAN,
        [GV_TYPE_DECIMAL64] = GV_DECIMAL,
        [GV_TYPE_DATE] = GV_DATE,
        [GV_TYPE_LOCAL_TIME] = GV_LOCAL_TIME,
        [GV_TYPE_NODE] = GV_NODE,
        [GV_TYPE_FLOAT16] = GV_FLOAT,
        [GV_TYPE_FLOAT32] = GV_FLOAT,
        [GV_TYPE_FLOAT64] = GV_FLOAT,
        [GV_TYPE_STRING] = GV_STRING,
        [GV_TYPE_BYTES] = GV_BYTES,
        [GV_TYPE_RELATIONSHIP] = GV_RELATIONSHIP,
        [GV_TYPE_DECIMAL128] = GV_DECIMAL,
        [GV_TYPE_UUID] = GV_UUID,
        [GV_TYPE_TIME] = GV_TIME,
        [GV_TYPE_LOCAL_DATETIME] = GV_LOCAL_DATETIME,
        [GV_TYPE_DATETIME] = GV_DATETIME,
        [GV_TYPE_DURATION] = GV_DURATION,
        [GV_TYPE_LIST] = GV_LIST,
        [GV_TYPE_STRUCT] = GV_MAP,
        [GV_TYPE_PATH] = GV_PATH,
    };
    switch (type->id) {
    case GV_TYPE_NULL:
        return 0;
    case GV_TYPE_ANY:
        return GV_ALL_KINDS & ~GV_KINDS(GV_NULL);
    case GV_TYPE_UINT64:
        return GV_KINDS(GV_INTEGER) | GV_KINDS(GV_DECIMAL);
    case GV_TYPE_TIMESTAMP:
        return GV_KINDS(type->utc ? GV_DATETIME : GV_LOCAL_DATETIME);
    case GV_TYPE_MAP:
        return GV_KINDS(type->fields[0].type->id == GV_TYPE_STRING ? GV_MAP : GV_LIST);
    default:
        return GV_KINDS(gv_type_is_integer(type) ? GV_INTEGER : kinds[type->id]);
    }
}

const gv_type *gv_type_for_kinds(gv_kinds kinds) {
    /* No one decimal type holds every scale. */
    static const uint8_t ids[GV_KIND_COUNT] = {
        [GV_BOOLEAN] = GV_TYPE_BOOLEAN,
        [GV_INTEGER] = GV_TYPE_INT64,
        [GV_FLOAT] = GV_TYPE_FLOAT64,
        [GV_DECIMAL] = GV_TYPE_ANY,
        [GV_STRING] = GV_TYPE_STRING,
        [GV_BYTES] = GV_TYPE_BYTES,
        [GV_UUID] = GV_TYPE_UUID,
        [GV_DATE] = GV_TYPE_DATE,
        [GV_LOCAL_TIME] = GV_TYPE_LOCAL_TIME,
        [GV_TIME] = GV_TYPE_TIME,
        [GV_LOCAL_DATETIME] = GV_TYPE_LOCAL_DATETIME,
        [GV_DATETIME] = GV_TYPE_DATETIME,
        [GV_DURATION] = GV_TYPE_DURATION,
        [GV_LIST] = GV_TYPE_LIST,
        [GV_MAP] = GV_TYPE_MAP,
        [GV_NODE] = GV_TYPE_NODE,
        [GV_RELATIONSHIP] = GV_TYPE_RELATIONSHIP,
        [GV_PATH] = GV_TYPE_PATH,
    };
    kinds &= ~GV_KINDS(GV_NULL);
    if (kinds == 0) {
        return gv_type_plain(GV_TYPE_NULL);
    }
    return gv_type_plain(kinds & (kinds - 1) ? GV_TYPE_ANY : ids[__builtin_ctz(kinds)]);
}

bool gv_type_same_encoding(const gv_type *a, const gv_type *b) {
    bool scaled = a->id == GV_TYPE_DECIMAL64 || a->id == GV_TYPE_DECIMAL128 || a->id == GV_TYPE_TIMESTAMP;
    if (gv_type_layout(a) != gv_type_layout(b)) {
        return false;
    }
    return b->id == GV_TYPE_ANY ||
           ((gv_type_kinds(a) & gv_type_kinds(b)) && (!scaled || (a->id == b->id && a->scale == b->scale)));
}

const gv_field *gv_type_field(const gv_type *type, const char *name, size_t length, uint32_t likely) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const gv_field *field = &type->fields[(likely + i) % type->field_count];
        if (strlen(field->name) == length && memcmp(field->name, name, length) == 0) {
            return field;
        }
    }
    return NULL;
}

static bool holds_integer(gv_type_id id, int64_t integer) {
    switch (id) {
    case GV_TYPE_INT8:
        return integer == (int8_t)integer;
    case GV_TYPE_INT16:
        return integer == (int16_t)integer;
    case GV_TYPE_INT32:
        return integer == (int32_t)integer;
    case GV_TYPE_UINT8:
        return integer == (uint8_t)integer;
    case GV_TYPE_UINT16:
        return integer == (uint16_t)integer;
    case GV_TYPE_UINT32:
        return integer == (uint32_t)integer;
    case GV_TYPE_UINT64:
        return integer >= 0;
    default:
        return id == GV_TYPE_INT64;
    }
}

static bool holds_decimal(const gv_type *type, const gv_value *value, gv_int128 *digits) {
    if (type->id == GV_TYPE_UINT64) {
        return gv_decimal_rescale(value, 0, digits) && *digits > INT64_MAX && *digits <= UINT64_MAX;
    }
    return (type->id == GV_TYPE_DECIMAL64 || type->id == GV_TYPE_DECIMAL128) &&
           gv_decimal_rescale(value, type->scale, digits) &&
           gv_magnitude(*digits) < gv_power_of_ten(type->precision);
}

static int64_t nanos_per_tick(const gv_type *type) {
    return (int64_t)gv_power_of_ten(NANOSECOND_DIGITS - type->scale);
}

static bool encode_timestamp(const gv_type *type, const gv_value *value, int64_t *word) {
    const gv_datetime *datetime = &value->datetime;
    if (type->id != GV_TYPE_TIMESTAMP || type->utc != (value->kind == GV_DATETIME) || datetime->zone != 0) {
        return false;
    }
    int64_t unit = nanos_per_tick(type);
    gv_int128 ticks = datetime->seconds * gv_power_of_ten(type->scale) + datetime->nanos / unit;
    *word = (int64_t)ticks;
    return datetime->nanos % unit == 0 && gv_fits_integer(ticks);
}

bool gv_type_encode(const gv_type *type, const gv_value *value, int64_t *word) {
    switch (value->kind) {
    case GV_INTEGER:
        *word = value->integer;
        return holds_integer(type->id, value->integer);
    case GV_DECIMAL: {
        gv_int128 digits = 0;
        bool holds = holds_decimal(type, value, &digits);
        *word = (int64_t)digits;
        return holds;
    }
    case GV_DATE:
        *word = value->days;
        return type->id == GV_TYPE_DATE;
    case GV_LOCAL_TIME:
        *word = value->time.nanos;
        return type->id == GV_TYPE_LOCAL_TIME && value->time.nanos % nanos_per_tick(type) == 0;
    case GV_LOCAL_DATETIME:
    case GV_DATETIME:
        return encode_timestamp(type, value, word);
    case GV_NODE:
        *word = value->node;
        return type->id == GV_TYPE_NODE;
    default:
        return false;
    }
}

static gv_value decode_timestamp(const gv_type *type, int64_t ticks) {
    int64_t per_second = (int64_t)gv_power_of_ten(type->scale);
    int64_t rest = ticks % per_second;
    gv_datetime datetime = {.seconds = ticks / per_second - (rest < 0),
                            .nanos = (int32_t)((rest < 0 ? rest + per_second : rest) * nanos_per_tick(type))};
    return (gv_value){.kind = type->utc ? GV_DATETIME : GV_LOCAL_DATETIME, .datetime = datetime};
}

gv_value gv_type_decode(const gv_type *type, int64_t word) {
    switch (type->id) {
    case GV_TYPE_UINT64:
        return word < 0 ? gv_decimal((uint64_t)word, 0) : gv_integer(word);
    case GV_TYPE_DECIMAL64:
        return gv_decimal(word, type->scale);
    case GV_TYPE_DATE:
        return (gv_value){.kind = GV_DATE, .days = word};
    case GV_TYPE_LOCAL_TIME:
        return (gv_value){.kind = GV_LOCAL_TIME, .time = {.nanos = word}};
    case GV_TYPE_TIMESTAMP:
        return decode_timestamp(type, word);
    case GV_TYPE_NODE:
        return gv_node_value(word);
    default:
        return gv_integer(word);
    }
}

static bool holds_entries(const gv_type *type, const gv_map *map, bool by_name) {
    for (uint32_t i = 0; i < map->count; i++) {
        const gv_map_entry *entry = &map->entries[i];
        const gv_field *field = by_name
                                    ? gv_type_field(type, gv_string_data(&entry->key), entry->key.length, i)
                                    : &type->fields[1];
        if (!field || !gv_type_holds(field->type, &entry->value)) {
            return false;
        }
    }
    return true;
}

gv_type gv_type_item(const gv_type *type, gv_field fields[2]) {
    if (type->id != GV_TYPE_MAP) {
        return *type->fields[0].type;
    }
    fields[0] = (gv_field){"key", type->fields[0].type};
    fields[1] = (gv_field){"value", type->fields[1].type};
    return (gv_type){.id = GV_TYPE_STRUCT, .field_count = 2, .fields = fields};
}

static bool holds_items(const gv_type *type, const gv_list *list) {
    if (type->length != 0 && type->length != list->count) {
        return false;
    }
    gv_field fields[2];
    gv_type item = gv_type_item(type, fields);
    for (uint32_t i = 0; item.id != GV_TYPE_ANY && i < list->count; i++) {
        if (!gv_type_holds(&item, &list->items[i])) {
            return false;
        }
    }
    return true;
}

bool gv_type_holds(const gv_type *type, const gv_value *value) {
    if (value->kind == GV_NULL || type->id == GV_TYPE_ANY) {
        return true;
    }
    if (gv_type_layout(type) == GV_LAYOUT_INTEGER) {
        int64_t word;
        return gv_type_encode(type, value, &word);
    }
    if (!(gv_type_kinds(type) & GV_KINDS(value->kind))) {
        return false;
    }
    gv_int128 digits;
    switch (value->kind) {
    case GV_FLOAT:
        return type->id == GV_TYPE_FLOAT64 || isnan(value->real) ||
               gv_float_narrow(value->real, type->id == GV_TYPE_FLOAT16 ? 16 : 32) == value->real;
    case GV_DECIMAL:
        return holds_decimal(type, value, &digits);
    case GV_BYTES:
        return type->length == 0 || type->length == value->string.length;
    case GV_LIST:
        return holds_items(type, &value->list);
    case GV_MAP:
        return holds_entries(type, &value->map, type->id == GV_TYPE_STRUCT);
    default:
        return true;
    }
}
