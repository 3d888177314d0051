/* Numbers are varints. A size is stored plus one, so that 0 can stand for NULL. */
#include "storage/durable/wire.h"

void gv_wire_put_bytes(gv_buffer *bytes, const void *data, size_t size) {
    gv_write_varint(bytes, data ? size + 1 : 0);
    gv_buffer_append(bytes, data, data ? size : 0);
}

void gv_wire_put_text(gv_buffer *bytes, const char *text) {
    gv_wire_put_bytes(bytes, text, text ? strlen(text) : 0);
}

void gv_wire_note(gv_wire *wire, gv_status status) {
    if (wire->status == GV_OK) {
        wire->status = status;
    }
}

void gv_wire_require(gv_wire *wire, bool sound) {
    if (!sound && wire->status == GV_OK) {
        wire->status =
            gv_fail(wire->context, GV_CORRUPTION_ERROR, "DamagedData", "its contents are malformed");
    }
}

uint64_t gv_wire_number(gv_wire *wire) {
    uint64_t number = 0;
    gv_wire_require(wire, wire->status == GV_OK && gv_cursor_varint(&wire->cursor, &number));
    return number;
}

uint32_t gv_wire_at_most(gv_wire *wire, uint32_t most) {
    uint64_t number = gv_wire_number(wire);
    gv_wire_require(wire, number <= most);
    return number <= most ? (uint32_t)number : 0;
}

bool gv_wire_flag(gv_wire *wire) {
    return gv_wire_at_most(wire, 1);
}

void gv_wire_put_flags(gv_buffer *bytes, bool first, bool second) {
    gv_write_varint(bytes, first + 2U * second);
}

void gv_wire_flags(gv_wire *wire, bool *first, bool *second) {
    uint32_t both = gv_wire_at_most(wire, 3);
    *first = both % 2;
    *second = both / 2;
}

uint32_t gv_wire_count(gv_wire *wire) {
    return gv_wire_at_most(wire,
                           (uint32_t)GV_MIN((size_t)(wire->cursor.end - wire->cursor.next), UINT32_MAX));
}

const void *gv_wire_bytes(gv_wire *wire, size_t *size) {
    uint64_t stored = gv_wire_number(wire);
    const void *data = stored > 0 ? gv_cursor_take(&wire->cursor, stored - 1) : NULL;
    gv_wire_require(wire, data || stored == 0);
    *size = data ? stored - 1 : 0;
    return data;
}

const char *gv_wire_optional_text(gv_wire *wire) {
    size_t size;
    const char *data = gv_wire_bytes(wire, &size);
    const char *text = data ? gv_arena_text(wire->arena, data, size) : NULL;
    gv_wire_note(wire, data && !text ? GV_NO_MEMORY : GV_OK);
    return text;
}

const char *gv_wire_text(gv_wire *wire) {
    const char *text = gv_wire_optional_text(wire);
    gv_wire_require(wire, text != NULL);
    return text ? text : "";
}

gv_value gv_wire_value(gv_wire *wire) {
    gv_value value;
    if (wire->status == GV_OK) {
        wire->status = gv_value_read(wire->context, wire->arena, &wire->cursor, &value);
    }
    return wire->status == GV_OK ? value : gv_null();
}

const gv_type *gv_wire_type(gv_wire *wire) {
    const gv_type *type = NULL;
    if (wire->status == GV_OK) {
        wire->status = gv_type_read(wire->context, wire->arena, &wire->cursor, &type);
    }
    return wire->status == GV_OK ? type : gv_type_plain(GV_TYPE_NULL);
}

void *gv_wire_array(gv_wire *wire, uint32_t *count, size_t item_size) {
    void *items = gv_arena_zeroed(wire->arena, gv_array_size(*count, item_size));
    if (!items) {
        gv_wire_note(wire, GV_NO_MEMORY);
        *count = 0;
    }
    return items;
}
