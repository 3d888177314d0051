/* A field starts with a byte that holds its type and how far its id is past the last one's. */
#include "format/parquet/thrift.h"

enum {
    DEPTH_LIMIT = 64,
    NIBBLE = 0xf,
    UUID_SIZE = 16,
};

static void fail(gv_thrift *thrift) {
    thrift->failed = true;
    thrift->bytes.next = thrift->bytes.end;
}

static const uint8_t *take(gv_thrift *thrift, uint64_t size) {
    const uint8_t *data = gv_cursor_take(&thrift->bytes, size);
    if (!data) {
        fail(thrift);
    }
    return data;
}

static uint8_t take_byte(gv_thrift *thrift) {
    const uint8_t *byte = take(thrift, 1);
    return byte ? *byte : 0;
}

static uint64_t take_varint(gv_thrift *thrift) {
    uint64_t number;
    if (!gv_cursor_varint(&thrift->bytes, &number)) {
        fail(thrift);
        return 0;
    }
    return number;
}

/* Skips the next value unless its type is in the range. */
static bool expect(gv_thrift *thrift, gv_thrift_type first, gv_thrift_type last) {
    if (thrift->type >= first && thrift->type <= last) {
        return true;
    }
    gv_thrift_skip(thrift);
    return false;
}

bool gv_thrift_next_field(gv_thrift *thrift, int *id) {
    if (*id == 0 && !expect(thrift, GV_THRIFT_STRUCT, GV_THRIFT_STRUCT)) {
        return false;
    }
    uint8_t header = take_byte(thrift);
    thrift->type = header & NIBBLE;
    if (thrift->type == GV_THRIFT_STOP) {
        return false;
    }
    int64_t next = header > NIBBLE ? *id + (header >> 4) : gv_unzigzag(take_varint(thrift));
    if (next <= 0 || next > INT16_MAX) {
        fail(thrift);
        return false;
    }
    *id = (int)next;
    return true;
}

/* In a collection a boolean takes a byte of its own. */
static gv_thrift_type item_type(unsigned nibble) {
    return nibble == GV_THRIFT_TRUE || nibble == GV_THRIFT_FALSE ? GV_THRIFT_BYTE : nibble;
}

gv_thrift_list gv_thrift_begin_list(gv_thrift *thrift) {
    if (!expect(thrift, GV_THRIFT_LIST, GV_THRIFT_SET)) {
        return (gv_thrift_list){0};
    }
    uint8_t header = take_byte(thrift);
    uint64_t count = header >> 4 == NIBBLE ? take_varint(thrift) : header >> 4;
    if (count > (uint64_t)(thrift->bytes.end - thrift->bytes.next)) {
        fail(thrift);
        count = 0;
    }
    return (gv_thrift_list){(uint32_t)count, item_type(header & NIBBLE)};
}

bool gv_thrift_next_item(gv_thrift *thrift, gv_thrift_list *list) {
    if (list->left == 0 || thrift->failed) {
        return false;
    }
    list->left--;
    thrift->type = list->type;
    return true;
}

int64_t gv_thrift_integer(gv_thrift *thrift) {
    if (!expect(thrift, GV_THRIFT_BYTE, GV_THRIFT_I64)) {
        return 0;
    }
    return thrift->type == GV_THRIFT_BYTE ? (int8_t)take_byte(thrift) : gv_unzigzag(take_varint(thrift));
}

int64_t gv_thrift_count(gv_thrift *thrift, int64_t greatest) {
    int64_t count = gv_thrift_integer(thrift);
    if (count < 0 || count > greatest) {
        fail(thrift);
        return 0;
    }
    return count;
}

bool gv_thrift_boolean(gv_thrift *thrift) {
    return expect(thrift, GV_THRIFT_TRUE, GV_THRIFT_BYTE) &&
           (thrift->type == GV_THRIFT_BYTE ? take_byte(thrift) : thrift->type) == GV_THRIFT_TRUE;
}

gv_thrift_bytes gv_thrift_binary(gv_thrift *thrift) {
    if (!expect(thrift, GV_THRIFT_BINARY, GV_THRIFT_BINARY)) {
        return (gv_thrift_bytes){0};
    }
    uint64_t size = take_varint(thrift);
    const uint8_t *data = take(thrift, size);
    return (gv_thrift_bytes){data, data ? size : 0};
}

static void skip_within(gv_thrift *thrift, unsigned depth);

static void skip_map(gv_thrift *thrift, unsigned depth) {
    uint64_t count = take_varint(thrift);
    uint8_t types = count > 0 ? take_byte(thrift) : 0;
    for (; count > 0 && !thrift->failed; count--) {
        thrift->type = item_type(types >> 4);
        skip_within(thrift, depth);
        thrift->type = item_type(types & NIBBLE);
        skip_within(thrift, depth);
    }
}

static void skip_within(gv_thrift *thrift, unsigned depth) {
    switch (depth < DEPTH_LIMIT ? thrift->type : GV_THRIFT_STOP) {
    case GV_THRIFT_TRUE:
    case GV_THRIFT_FALSE:
        break;
    case GV_THRIFT_BYTE:
    case GV_THRIFT_I16:
    case GV_THRIFT_I32:
    case GV_THRIFT_I64:
        gv_thrift_integer(thrift);
        break;
    case GV_THRIFT_DOUBLE:
    case GV_THRIFT_UUID:
        take(thrift, thrift->type == GV_THRIFT_UUID ? UUID_SIZE : sizeof(double));
        break;
    case GV_THRIFT_BINARY:
        gv_thrift_binary(thrift);
        break;
    case GV_THRIFT_LIST:
    case GV_THRIFT_SET:
        for (gv_thrift_list list = gv_thrift_begin_list(thrift); gv_thrift_next_item(thrift, &list);) {
            skip_within(thrift, depth + 1);
        }
        break;
    case GV_THRIFT_MAP:
        skip_map(thrift, depth + 1);
        break;
    case GV_THRIFT_STRUCT:
        for (int id = 0; gv_thrift_next_field(thrift, &id);) {
            skip_within(thrift, depth + 1);
        }
        break;
    default:
        fail(thrift);
    }
}

void gv_thrift_skip(gv_thrift *thrift) {
    skip_within(thrift, 0);
}

void gv_thrift_add_integer(gv_buffer *bytes, int64_t integer) {
    gv_write_varint(bytes, gv_zigzag(integer));
}

void gv_thrift_add_binary(gv_buffer *bytes, const void *data, size_t size) {
    gv_write_varint(bytes, size);
    gv_buffer_append(bytes, data, size);
}

static void put_field(gv_thrift_writer *writer, int id, gv_thrift_type type) {
    int step = id - writer->last_id;
    gv_buffer_append_byte(writer->bytes, (uint8_t)((step <= NIBBLE ? step << 4 : 0) | type));
    if (step > NIBBLE) {
        gv_thrift_add_integer(writer->bytes, id);
    }
    writer->last_id = id;
}

void gv_thrift_put_integer(gv_thrift_writer *writer, int id, gv_thrift_type type, int64_t integer) {
    put_field(writer, id, type);
    if (type == GV_THRIFT_BYTE) {
        gv_buffer_append_byte(writer->bytes, (uint8_t)integer);
    } else {
        gv_thrift_add_integer(writer->bytes, integer);
    }
}

void gv_thrift_put_boolean(gv_thrift_writer *writer, int id, bool boolean) {
    put_field(writer, id, boolean ? GV_THRIFT_TRUE : GV_THRIFT_FALSE);
}

void gv_thrift_put_binary(gv_thrift_writer *writer, int id, const void *data, size_t size) {
    put_field(writer, id, GV_THRIFT_BINARY);
    gv_thrift_add_binary(writer->bytes, data, size);
}

gv_thrift_writer gv_thrift_put_struct(gv_thrift_writer *writer, int id) {
    put_field(writer, id, GV_THRIFT_STRUCT);
    return (gv_thrift_writer){writer->bytes};
}

void gv_thrift_put_choice(gv_thrift_writer *writer, int id) {
    gv_thrift_writer chosen = gv_thrift_put_struct(writer, id);
    gv_thrift_end_struct(&chosen);
    gv_thrift_end_struct(writer);
}

void gv_thrift_put_list(gv_thrift_writer *writer, int id, gv_thrift_type type, size_t count) {
    put_field(writer, id, GV_THRIFT_LIST);
    gv_buffer_append_byte(writer->bytes, (uint8_t)(GV_MIN(count, NIBBLE) << 4 | type));
    if (count >= NIBBLE) {
        gv_write_varint(writer->bytes, count);
    }
}

void gv_thrift_end_struct(const gv_thrift_writer *writer) {
    gv_buffer_append_byte(writer->bytes, GV_THRIFT_STOP);
}
