/* Values as JSON text. */
#include "format/json/parser.h"
#include "value/temporal/temporal.h"
#include "value/text.h"

void gv_json_format_string(gv_buffer *text, const char *string, size_t length) {
    static const char short_escapes[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    size_t copied = 0;
    gv_buffer_append_byte(text, '"');
    const size_t padded = length - GV_MIN(length, sizeof(gv_lanes));
    for (size_t i = 0; i < length; i++) {
        i = i < padded ? (size_t)(gv_json_find_special(string + i, string + padded) - string) : i;
        uint8_t byte = (uint8_t)string[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            continue;
        }
        gv_buffer_append(text, string + copied, i - copied);
        copied = i + 1;
        if (short_escapes[byte]) {
            gv_buffer_append(text, (const char[]){'\\', short_escapes[byte]}, 2);
        } else {
            gv_buffer_printf(text, "\\u%04x", byte);
        }
    }
    gv_buffer_append(text, string + copied, length - copied);
    gv_buffer_append_byte(text, '"');
}

static void format_list(gv_buffer *text, const gv_list *list) {
    gv_buffer_append_byte(text, '[');
    for (uint32_t i = 0; i < list->count; i++) {
        gv_buffer_append(text, ",", i > 0);
        gv_json_format(text, &list->items[i]);
    }
    gv_buffer_append_byte(text, ']');
}

static void format_map(gv_buffer *text, const gv_map *map) {
    gv_buffer_append_byte(text, '{');
    for (uint32_t i = 0; i < map->count; i++) {
        gv_buffer_append(text, ",", i > 0);
        gv_json_format_string(text, gv_string_data(&map->entries[i].key), map->entries[i].key.length);
        gv_buffer_append_byte(text, ':');
        gv_json_format(text, &map->entries[i].value);
    }
    gv_buffer_append_byte(text, '}');
}

void gv_json_format_bare(gv_buffer *text, const gv_value *value) {
    if (GV_KINDS(value->kind) & GV_TEMPORAL_KINDS) {
        char *room = gv_buffer_reserve(text, GV_TEMPORAL_TEXT_SIZE);
        text->size += room ? gv_format_temporal_in_full(room, value) : 0;
    } else if (value->kind == GV_LIST) {
        format_list(text, &value->list);
    } else if (value->kind == GV_MAP) {
        format_map(text, &value->map);
    } else {
        gv_value_format(text, value);
    }
}

void gv_json_format(gv_buffer *text, const gv_value *value) {
    if (value->kind == GV_STRING) {
        gv_json_format_string(text, gv_string_data(&value->string), value->string.length);
    } else if (value->kind < GV_STRING || value->kind == GV_LIST || value->kind == GV_MAP) {
        gv_json_format_bare(text, value);
    } else if (value->kind >= GV_UUID && value->kind <= GV_DURATION) {
        gv_buffer_append_byte(text, '"');
        gv_json_format_bare(text, value);
        gv_buffer_append_byte(text, '"');
    } else {
        gv_buffer plain = gv_buffer_make(text->memory);
        gv_value_format(&plain, value);
        gv_json_format_string(text, gv_buffer_text(&plain), plain.failed ? 0 : plain.size);
        text->failed |= plain.failed;
        gv_buffer_free(&plain);
    }
}
