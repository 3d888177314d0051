/* A value is its kind in a byte, then its parts. Numbers are varints, and words are little-endian. */
#include "value/serial.h"

#include "value/number.h"
#include "value/temporal/temporal.h"

enum {
    VARINT_SIZE = 10,
    VARINT_MORE = 0x80,
    /* Queries may wrap the deepest input in some more levels. */
    DEPTH_LIMIT = 8 * GV_NESTING_LIMIT,
    SECOND_DIGITS = 9,
};

/* A column of a batch starts with one of these. */
enum {
    COLUMN_ABSENT,
    COLUMN_WITHOUT_NULLS,
    COLUMN_WITH_NULLS
};

void gv_write_varint(gv_buffer *bytes, uint64_t number) {
    uint8_t *room = (uint8_t *)gv_buffer_reserve(bytes, VARINT_SIZE);
    if (!room) {
        return;
    }
    size_t size = 0;
    for (; number >= VARINT_MORE; number >>= 7) {
        room[size++] = (uint8_t)(number | VARINT_MORE);
    }
    room[size++] = (uint8_t)number;
    bytes->size += size;
}

bool gv_cursor_varint(gv_cursor *cursor, uint64_t *number) {
    uint64_t total = 0;
    for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        total |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
        if (byte < VARINT_MORE) {
            *number = total;
            return true;
        }
    }
    return false;
}

static void write_signed(gv_buffer *bytes, int64_t number) {
    gv_write_varint(bytes, gv_zigzag(number));
}

static void write_text(gv_buffer *bytes, const char *text, size_t length) {
    gv_write_varint(bytes, length);
    gv_buffer_append(bytes, text, length);
}

static void write_string(gv_buffer *bytes, const gv_string *string) {
    write_text(bytes, gv_string_data(string), string->length);
}

static void write_zone(gv_buffer *bytes, gv_zone zone) {
    const char *name = gv_zone_name(zone);
    write_signed(bytes, name ? GV_NAMED_ZONE : zone);
    if (name) {
        write_text(bytes, name, strlen(name));
    }
}

static void write_temporal(gv_buffer *bytes, const gv_value *value) {
    if (value->kind == GV_DURATION) {
        write_signed(bytes, value->duration->months);
        write_signed(bytes, value->duration->days);
        write_signed(bytes, value->duration->seconds);
        write_signed(bytes, value->duration->nanos);
    } else if (value->kind == GV_LOCAL_TIME || value->kind == GV_TIME) {
        write_signed(bytes, value->time.nanos);
        write_signed(bytes, value->time.zone);
    } else {
        write_signed(bytes, value->datetime.seconds);
        write_signed(bytes, value->datetime.nanos);
        write_zone(bytes, value->datetime.zone);
    }
}

void gv_value_write(gv_buffer *bytes, const gv_value *value) {
    gv_buffer_append_byte(bytes, value->kind);
    switch (value->kind) {
    case GV_NULL:
        break;
    case GV_BOOLEAN:
        gv_buffer_append_byte(bytes, value->boolean);
        break;
    case GV_INTEGER:
    case GV_DATE:
    case GV_NODE:
        write_signed(bytes, value->integer);
        break;
    case GV_FLOAT:
        gv_buffer_append(bytes, &value->real, sizeof value->real);
        break;
    case GV_DECIMAL:
        gv_buffer_append_byte(bytes, value->scale);
        gv_buffer_append(bytes, value->decimal, sizeof value->decimal);
        break;
    case GV_STRING:
    case GV_BYTES:
        write_string(bytes, &value->string);
        break;
    case GV_UUID:
    case GV_RELATIONSHIP:
        gv_buffer_append(bytes, value->uuid, sizeof value->uuid);
        break;
    case GV_LIST:
    case GV_PATH:
        gv_write_varint(bytes, value->list.count);
        for (uint32_t i = 0; i < value->list.count; i++) {
            gv_value_write(bytes, &value->list.items[i]);
        }
        break;
    case GV_MAP:
        gv_buffer_append_byte(bytes, value->role);
        gv_write_varint(bytes, value->map.count);
        for (uint32_t i = 0; i < value->map.count; i++) {
            write_string(bytes, &value->map.entries[i].key);
            gv_value_write(bytes, &value->map.entries[i].value);
        }
        break;
    default:
        write_temporal(bytes, value);
    }
}

void gv_type_write(gv_buffer *bytes, const gv_type *type) {
    gv_buffer_append(bytes, (uint8_t[]){(uint8_t)type->id, type->precision, type->scale, type->utc}, 4);
    gv_write_varint(bytes, type->length);
    gv_write_varint(bytes, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name ? type->fields[i].name : "";
        write_text(bytes, name, strlen(name));
        gv_type_write(bytes, type->fields[i].type);
    }
}

static void write_column(gv_buffer *bytes, const gv_vector *column, uint32_t count) {
    gv_buffer_append_byte(bytes, !column->type   ? COLUMN_ABSENT
                                 : column->nulls ? COLUMN_WITH_NULLS
                                                 : COLUMN_WITHOUT_NULLS);
    if (!column->type) {
        return;
    }
    gv_type_write(bytes, column->type);
    if (column->nulls) {
        gv_buffer_append(bytes, column->nulls, count);
    }
    gv_layout layout = gv_type_layout(column->type);
    if (layout != GV_LAYOUT_STRING && layout != GV_LAYOUT_VALUE) {
        gv_buffer_append(bytes, column->data, count * gv_layout_width(layout));
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (layout == GV_LAYOUT_STRING) {
            write_string(bytes, &column->strings[i]);
        } else {
            gv_value_write(bytes, &column->values[i]);
        }
    }
}

void gv_batch_write(gv_buffer *bytes, const gv_batch *batch) {
    gv_write_varint(bytes, batch->count);
    gv_write_varint(bytes, batch->column_count);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        write_column(bytes, &batch->columns[i], batch->count);
    }
}

/* Damage is remembered, and reads after it give zeros, so that a run of reads needs one check. */
typedef struct decoder {
    gv_context *context;
    gv_arena *arena;
    gv_cursor *cursor;
    bool damaged;
} decoder;

static gv_status check(const decoder *reader) {
    return reader->damaged
               ? gv_fail(reader->context, GV_CORRUPTION_ERROR, "DamagedData", "Stored values are damaged")
               : GV_OK;
}

static bool require(decoder *reader, bool condition) {
    reader->damaged |= !condition;
    return !reader->damaged;
}

static uint64_t read_at_most(decoder *reader, uint64_t most) {
    uint64_t number = 0;
    return require(reader, gv_cursor_varint(reader->cursor, &number) && number <= most) ? number : 0;
}

static int64_t read_between(decoder *reader, int64_t least, int64_t most) {
    int64_t number = gv_unzigzag(read_at_most(reader, UINT64_MAX));
    return require(reader, number >= least && number <= most) ? number : 0;
}

static int64_t read_signed(decoder *reader) {
    return read_between(reader, INT64_MIN, INT64_MAX);
}

static size_t remaining(const decoder *reader) {
    return (size_t)(reader->cursor->end - reader->cursor->next);
}

/* A number of things that each take at least a byte. */
static uint32_t read_count(decoder *reader) {
    uint64_t count = read_at_most(reader, INT32_MAX);
    return require(reader, count <= remaining(reader)) ? (uint32_t)count : 0;
}

static void read_bytes(decoder *reader, void *target, size_t size) {
    const uint8_t *source = gv_cursor_take(reader->cursor, size);
    if (require(reader, source != NULL) && source) {
        memcpy(target, source, size);
    }
}

static gv_string read_string(decoder *reader) {
    uint32_t length = read_count(reader);
    return gv_string_view((const char *)gv_cursor_take(reader->cursor, length), length);
}

static gv_status read_datetime(decoder *reader, gv_datetime *datetime) {
    datetime->seconds = read_signed(reader);
    datetime->nanos = (int32_t)read_between(reader, 0, GV_NANOS_PER_SECOND - 1);
    datetime->zone = (gv_zone)read_between(reader, -GV_OFFSET_LIMIT, GV_NAMED_ZONE);
    if (datetime->zone != GV_NAMED_ZONE) {
        require(reader, datetime->zone <= GV_OFFSET_LIMIT);
        return GV_OK;
    }
    gv_string name = read_string(reader);
    GV_TRY(check(reader));
    return gv_zone_find(reader->context, gv_string_data(&name), name.length, &datetime->zone);
}

static gv_status read_duration(decoder *reader, gv_value *value) {
    gv_duration *duration = gv_arena_new(reader->arena, gv_duration);
    GV_NEED(value->duration = duration);
    duration->months = read_signed(reader);
    duration->days = read_signed(reader);
    duration->seconds = read_signed(reader);
    duration->nanos = (int32_t)read_between(reader, 0, GV_NANOS_PER_SECOND - 1);
    return GV_OK;
}

static gv_status read_value(decoder *reader, unsigned depth, gv_value *value);

static gv_status read_list(decoder *reader, unsigned depth, gv_list *list) {
    list->count = read_count(reader);
    gv_value *items = gv_arena_array(reader->arena, gv_value, list->count);
    GV_NEED(list->items = items);
    for (uint32_t i = 0; i < list->count && !reader->damaged; i++) {
        GV_TRY(read_value(reader, depth + 1, &items[i]));
    }
    return GV_OK;
}

static gv_status read_map(decoder *reader, unsigned depth, gv_map *map) {
    map->count = read_count(reader);
    gv_map_entry *entries = gv_arena_array(reader->arena, gv_map_entry, map->count);
    GV_NEED(map->entries = entries);
    for (uint32_t i = 0; i < map->count && !reader->damaged; i++) {
        entries[i].key = read_string(reader);
        GV_TRY(read_value(reader, depth + 1, &entries[i].value));
    }
    return GV_OK;
}

static bool are_all(const gv_list *list, gv_kind kind, gv_map_role role) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].kind != kind || list->items[i].role != role) {
            return false;
        }
    }
    return true;
}

static bool has_entries(const gv_map *map, const gv_kind *kinds, uint32_t count) {
    for (uint32_t i = 0; i < GV_MIN(count, map->count); i++) {
        if (map->entries[i].value.kind != kinds[i]) {
            return false;
        }
    }
    return map->count == count;
}

/* Whoever reads a map with a role takes its entries by position. */
static bool suits_its_role(const gv_value *value) {
    static const gv_kind node[] = {GV_STRING, GV_LIST, GV_MAP};
    static const gv_kind relationship[] = {GV_STRING, GV_STRING, GV_STRING, GV_STRING, GV_MAP};
    static const gv_kind path[] = {GV_LIST, GV_LIST};
    const gv_map *map = &value->map;
    switch (value->role) {
    case GV_NODE_MAP:
        return has_entries(map, node, GV_COUNT_OF(node)) &&
               are_all(&map->entries[1].value.list, GV_STRING, GV_PLAIN_MAP);
    case GV_RELATIONSHIP_MAP:
        return has_entries(map, relationship, GV_COUNT_OF(relationship));
    case GV_PATH_MAP:
        return has_entries(map, path, GV_COUNT_OF(path)) &&
               are_all(&map->entries[0].value.list, GV_MAP, GV_NODE_MAP) &&
               are_all(&map->entries[1].value.list, GV_MAP, GV_RELATIONSHIP_MAP);
    default:
        return true;
    }
}

static gv_status read_value(decoder *reader, unsigned depth, gv_value *value) {
    require(reader, depth <= DEPTH_LIMIT);
    *value = (gv_value){.kind = (uint8_t)read_at_most(reader, GV_KIND_COUNT - 1)};
    switch (value->kind) {
    case GV_BOOLEAN:
        value->boolean = read_at_most(reader, 1);
        break;
    case GV_INTEGER:
    case GV_DATE:
    case GV_NODE:
        value->integer = read_signed(reader);
        break;
    case GV_FLOAT:
        read_bytes(reader, &value->real, sizeof value->real);
        break;
    case GV_DECIMAL:
        value->scale = (uint8_t)read_at_most(reader, GV_DECIMAL_DIGITS);
        read_bytes(reader, value->decimal, sizeof value->decimal);
        break;
    case GV_STRING:
    case GV_BYTES:
        value->string = read_string(reader);
        break;
    case GV_UUID:
    case GV_RELATIONSHIP:
        read_bytes(reader, value->uuid, sizeof value->uuid);
        break;
    case GV_LOCAL_TIME:
    case GV_TIME:
        value->time.nanos = read_between(reader, 0, GV_NANOS_PER_DAY);
        value->time.zone = (gv_zone)read_between(reader, -GV_OFFSET_LIMIT, GV_OFFSET_LIMIT);
        break;
    case GV_LOCAL_DATETIME:
    case GV_DATETIME:
        return read_datetime(reader, &value->datetime);
    case GV_DURATION:
        return read_duration(reader, value);
    case GV_LIST:
    case GV_PATH:
        return read_list(reader, depth, &value->list);
    case GV_MAP:
        value->role = (uint8_t)read_at_most(reader, GV_PATH_MAP);
        GV_TRY(read_map(reader, depth, &value->map));
        require(reader, !reader->damaged && suits_its_role(value));
        break;
    default:
        break;
    }
    return GV_OK;
}

gv_status gv_value_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, gv_value *value) {
    decoder reader = {context, arena, cursor};
    GV_TRY(read_value(&reader, 0, value));
    return check(&reader);
}

static gv_status read_type(decoder *reader, unsigned depth, const gv_type **result) {
    gv_type type = {.id = (gv_type_id)read_at_most(reader, GV_TYPE_COUNT - 1)};
    bool counts_ticks = type.id == GV_TYPE_TIMESTAMP || type.id == GV_TYPE_LOCAL_TIME;
    type.precision =
        (uint8_t)read_at_most(reader, type.id == GV_TYPE_DECIMAL64 ? GV_DECIMAL64_DIGITS : GV_DECIMAL_DIGITS);
    type.scale = (uint8_t)read_at_most(reader, counts_ticks ? SECOND_DIGITS : GV_DECIMAL_DIGITS);
    type.utc = read_at_most(reader, 1);
    type.length = (uint32_t)read_at_most(reader, UINT32_MAX);
    type.field_count = read_count(reader);
    const gv_type *plain = gv_type_plain(type.id);
    require(reader,
            depth <= DEPTH_LIMIT && (type.id == GV_TYPE_STRUCT || type.field_count == plain->field_count));
    GV_TRY(check(reader));
    gv_field *fields = gv_arena_array(reader->arena, gv_field, type.field_count);
    GV_NEED(type.fields = fields);
    for (uint32_t i = 0; i < type.field_count; i++) {
        gv_string name = read_string(reader);
        GV_NEED(fields[i].name = gv_arena_text(reader->arena, gv_string_data(&name), name.length));
        GV_TRY(read_type(reader, depth + 1, &fields[i].type));
    }
    GV_NEED(*result = gv_type_equal(&type, plain) ? plain : gv_arena_copy(reader->arena, &type, sizeof type));
    return GV_OK;
}

gv_status gv_type_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, const gv_type **type) {
    return read_type(&(decoder){context, arena, cursor}, 0, type);
}

/* A vector's row must be null both by its flag and by its value, or by neither. */
static gv_status reconcile_null(gv_arena *arena, gv_vector *column, uint32_t count, uint32_t row) {
    if (column->values[row].kind == GV_NULL || gv_vector_is_null(column, row)) {
        GV_TRY(gv_vector_allow_nulls(arena, column, count));
        column->nulls[row] = 1;
        column->values[row] = gv_null();
    }
    return GV_OK;
}

static gv_status read_column(decoder *reader, uint32_t count, gv_vector *column) {
    uint64_t form = read_at_most(reader, COLUMN_WITH_NULLS);
    if (form == COLUMN_ABSENT) {
        return GV_OK;
    }
    const gv_type *type;
    require(reader, count <= remaining(reader));
    GV_TRY(read_type(reader, 0, &type));
    GV_TRY(gv_vector_allocate(reader->arena, type, count, column));
    if (form == COLUMN_WITH_NULLS) {
        GV_TRY(gv_vector_allow_nulls(reader->arena, column, count));
        read_bytes(reader, column->nulls, count);
    }
    gv_layout layout = gv_type_layout(type);
    if (layout == GV_LAYOUT_STRING) {
        for (uint32_t i = 0; i < count; i++) {
            column->strings[i] = read_string(reader);
        }
    } else if (layout == GV_LAYOUT_VALUE) {
        for (uint32_t i = 0; i < count; i++) {
            GV_TRY(read_value(reader, 0, &column->values[i]));
            GV_TRY(reconcile_null(reader->arena, column, count, i));
        }
    } else {
        read_bytes(reader, column->data, count * gv_layout_width(layout));
    }
    return GV_OK;
}

gv_status gv_batch_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, gv_batch *batch) {
    decoder reader = {context, arena, cursor};
    batch->count = (uint32_t)read_at_most(&reader, UINT32_MAX);
    batch->column_count = read_count(&reader);
    GV_NEED(batch->columns = gv_arena_zeros(arena, gv_vector, batch->column_count));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        GV_TRY(read_column(&reader, batch->count, &batch->columns[i]));
    }
    return check(&reader);
}
