/* Whole values as text. A literal reads back, in a query, as the value that it was made from. */
#include "value/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "value/temporal/temporal.h"

static const char hex_digits[] = "0123456789abcdef";

static void append_hex(gv_buffer *text, uint8_t byte) {
    gv_buffer_append(text, (char[]){hex_digits[byte >> 4], hex_digits[byte & 15]}, 2);
}

void gv_name_format(gv_buffer *text, const char *name, size_t length) {
    bool plain = length > 0 && !isdigit((unsigned char)name[0]);
    for (size_t i = 0; i < length; i++) {
        plain &= (signed char)name[i] > 0 && (isalnum(name[i]) || name[i] == '_');
    }
    gv_buffer_append_text(text, plain ? "" : "`");
    for (size_t i = 0; i < length; i++) {
        gv_buffer_append_text(text, name[i] == '`' ? "`" : "");
        gv_buffer_append_byte(text, (uint8_t)name[i]);
    }
    gv_buffer_append_text(text, plain ? "" : "`");
}

static void format_quoted(gv_buffer *text, const gv_string *string) {
    static const char escapes[UINT8_MAX + 1] = {
        ['\''] = '\'', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    const uint8_t *data = (const uint8_t *)gv_string_data(string);
    gv_buffer_append_byte(text, '\'');
    for (uint32_t i = 0; i < string->length; i++) {
        if (escapes[data[i]]) {
            gv_buffer_append(text, (char[]){'\\', escapes[data[i]]}, 2);
        } else if (data[i] < ' ') {
            gv_buffer_append_text(text, "\\u00");
            append_hex(text, data[i]);
        } else {
            gv_buffer_append_byte(text, data[i]);
        }
    }
    gv_buffer_append_byte(text, '\'');
}

/* Printable ASCII stands for itself, and any other byte is `escape` and two digits. */
static void format_bytes(gv_buffer *text, const gv_string *bytes, const char *escape) {
    const uint8_t *data = (const uint8_t *)gv_string_data(bytes);
    for (uint32_t i = 0; i < bytes->length; i++) {
        if (data[i] >= ' ' && data[i] <= '~' && data[i] != '\\' && data[i] != '\'') {
            gv_buffer_append_byte(text, data[i]);
        } else {
            gv_buffer_append_text(text, escape);
            append_hex(text, data[i]);
        }
    }
}

static void format_uuid(gv_buffer *text, const gv_value *value) {
    for (size_t i = 0; i < sizeof value->uuid; i++) {
        gv_buffer_append_text(text, i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "");
        append_hex(text, value->uuid[i]);
    }
}

static void format_number(gv_buffer *text, const gv_value *value) {
    char *room = gv_buffer_reserve(text, GV_NUMBER_TEXT_SIZE);
    if (room) {
        text->size += gv_format_number(room, value);
    }
}

static void format_items(gv_buffer *text, const gv_list *list, const char *open, const char *separator,
                         const char *close) {
    gv_buffer_append_text(text, open);
    for (uint32_t i = 0; i < list->count; i++) {
        gv_buffer_append_text(text, i > 0 ? separator : "");
        gv_value_format_literal(text, &list->items[i]);
    }
    gv_buffer_append_text(text, close);
}

static void format_map(gv_buffer *text, const gv_map *map) {
    gv_buffer_append_byte(text, '{');
    for (uint32_t i = 0; i < map->count; i++) {
        gv_buffer_append_text(text, i > 0 ? ", " : "");
        gv_name_format(text, gv_string_data(&map->entries[i].key), map->entries[i].key.length);
        gv_buffer_append_text(text, ": ");
        gv_value_format_literal(text, &map->entries[i].value);
    }
    gv_buffer_append_byte(text, '}');
}

/* The entries of maps with roles, by position. */
enum {
    ENTITY_ID = 0,
    ENTITY_NAMES = 1,
    RELATIONSHIP_START = 2,
    PATH_NODES = 0,
    PATH_RELATIONSHIPS = 1
};

/* `(:A:B {x: 1})` or `[:T {x: 1}]`. */
static void format_entity(gv_buffer *text, const gv_value *entity) {
    bool is_node = entity->role == GV_NODE_MAP;
    const gv_value *names = &entity->map.entries[ENTITY_NAMES].value;
    gv_list list = is_node ? names->list : (gv_list){names, 1};
    gv_buffer_append_byte(text, is_node ? '(' : '[');
    for (uint32_t i = 0; i < list.count; i++) {
        gv_buffer_append_byte(text, ':');
        gv_name_format(text, gv_string_data(&list.items[i].string), list.items[i].string.length);
    }
    const gv_map *properties = &entity->map.entries[entity->map.count - 1].value.map;
    if (properties->count > 0) {
        gv_buffer_append_text(text, list.count > 0 ? " " : "");
        format_map(text, properties);
    }
    gv_buffer_append_byte(text, is_node ? ')' : ']');
}

static void format_path(gv_buffer *text, const gv_map *path) {
    const gv_list *nodes = &path->entries[PATH_NODES].value.list;
    const gv_list *rels = &path->entries[PATH_RELATIONSHIPS].value.list;
    gv_buffer_append_byte(text, '<');
    for (uint32_t i = 0; i < nodes->count; i++) {
        format_entity(text, &nodes->items[i]);
        if (i < rels->count) {
            bool forward = gv_value_equivalent(&nodes->items[i].map.entries[ENTITY_ID].value,
                                               &rels->items[i].map.entries[RELATIONSHIP_START].value);
            gv_buffer_append_text(text, forward ? "-" : "<-");
            format_entity(text, &rels->items[i]);
            gv_buffer_append_text(text, forward ? "->" : "-");
        }
    }
    gv_buffer_append_byte(text, '>');
}

static void format_map_in_role(gv_buffer *text, const gv_value *value) {
    if (value->role == GV_PLAIN_MAP) {
        format_map(text, &value->map);
    } else if (value->role == GV_PATH_MAP) {
        format_path(text, &value->map);
    } else {
        format_entity(text, value);
    }
}

void gv_value_format(gv_buffer *text, const gv_value *value) {
    switch (value->kind) {
    case GV_NULL:
        gv_buffer_append_text(text, "null");
        break;
    case GV_BOOLEAN:
        gv_buffer_append_text(text, value->boolean ? "true" : "false");
        break;
    case GV_INTEGER:
    case GV_FLOAT:
    case GV_DECIMAL:
        format_number(text, value);
        break;
    case GV_STRING:
        gv_buffer_append(text, gv_string_data(&value->string), value->string.length);
        break;
    case GV_BYTES:
        format_bytes(text, &value->string, "\\x");
        break;
    case GV_UUID:
        format_uuid(text, value);
        break;
    case GV_LIST:
        format_items(text, &value->list, "[", ", ", "]");
        break;
    case GV_MAP:
        format_map_in_role(text, value);
        break;
    case GV_NODE:
        gv_buffer_printf(text, "(%" PRIu32 ":%" PRIu32 ")", gv_node_table_id(value->node),
                         gv_node_row(value->node));
        break;
    case GV_RELATIONSHIP:
        gv_buffer_printf(text, "[%" PRIu32 ":%" PRIu32 ":%" PRIu32 ":%" PRIu32 "]", value->rel.table,
                         value->rel.source, value->rel.target, value->rel.ordinal);
        break;
    case GV_PATH:
        format_items(text, &value->list, "<", "-", ">");
        break;
    default:
        gv_temporal_format(text, value);
    }
}

const char *gv_kind_constructor(gv_kind kind) {
    static const char *const constructors[GV_KIND_COUNT] = {
        [GV_BYTES] = "blob",           [GV_UUID] = "uuid",        [GV_DATE] = "date",
        [GV_LOCAL_TIME] = "localtime", [GV_TIME] = "time",        [GV_LOCAL_DATETIME] = "localdatetime",
        [GV_DATETIME] = "datetime",    [GV_DURATION] = "duration"};
    return constructors[kind];
}

void gv_value_format_literal(gv_buffer *text, const gv_value *value) {
    const char *constructor = gv_kind_constructor(value->kind);
    if (value->kind == GV_STRING) {
        format_quoted(text, &value->string);
    } else if (constructor) {
        gv_buffer_printf(text, "%s('", constructor);
        if (value->kind == GV_BYTES) {
            format_bytes(text, &value->string, "\\\\x");
        } else {
            gv_value_format(text, value);
        }
        gv_buffer_append_text(text, "')");
    } else {
        gv_value_format(text, value);
    }
}

/* Frees `text`. Cuts between characters. */
static gv_excerpt excerpt_of(gv_buffer *text) {
    gv_excerpt excerpt;
    const char *whole = gv_buffer_text(text);
    size_t whole_length = strlen(whole);
    size_t length = GV_MIN(whole_length, sizeof excerpt.text - sizeof "...");
    while (length > 0 && gv_is_utf8_continuation(whole[length])) {
        length--;
    }
    (void)snprintf(excerpt.text, sizeof excerpt.text, "%.*s%s", (int)length, whole,
                   length < whole_length ? "..." : "");
    gv_buffer_free(text);
    return excerpt;
}

gv_excerpt gv_value_excerpt(gv_memory *memory, const gv_value *value) {
    gv_buffer text = gv_buffer_make(memory);
    gv_value_format_literal(&text, value);
    return excerpt_of(&text);
}

gv_excerpt gv_type_excerpt(gv_memory *memory, const gv_type *type) {
    gv_buffer text = gv_buffer_make(memory);
    gv_type_format(&text, type);
    return excerpt_of(&text);
}

gv_status gv_text_check_length(gv_context *context, uint64_t length) {
    return length <= GV_STRING_LIMIT ? GV_OK
                                     : gv_fail(context, GV_LIMIT_ERROR, "StringTooLong",
                                               "A string may have at most %zu bytes", GV_STRING_LIMIT);
}

gv_status gv_text_finish(gv_context *context, gv_arena *arena, gv_buffer *text, gv_value *string) {
    gv_status status;
    GV_TRY_DONE(gv_buffer_status(text));
    GV_TRY_DONE(gv_text_check_length(context, text->size));
    *string = gv_text(gv_string_view(text->data, text->size));
    status = gv_string_keep(arena, &string->string);
done:
    gv_buffer_free(text);
    return status;
}
