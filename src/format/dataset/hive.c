/* The spelling is Hive's and Spark's. Text that happens to be their word for null is told apart by an escape.
 */
#include "format/dataset/hive.h"

#include "format/json/value.h"
#include "value/text.h"

#define NULL_WORD "__HIVE_DEFAULT_PARTITION__"

static bool is_null_word(const char *text, size_t length) {
    return length == strlen(NULL_WORD) && memcmp(text, NULL_WORD, length) == 0;
}

/* Text whose escapes do not give UTF-8 was not escaped at all. */
static const char *unescape(gv_arena *arena, const char *text, size_t length, size_t *size) {
    char *plain = gv_arena_zeroed(arena, length + 1);
    *size = 0;
    for (size_t i = 0; plain && i < length; i++) {
        bool is_escape = text[i] == '%' && i + 2 < length && gv_hex_digit(text[i + 1]) >= 0 &&
                         gv_hex_digit(text[i + 2]) >= 0;
        plain[(*size)++] =
            is_escape ? (char)(gv_hex_digit(text[i + 1]) << 4 | gv_hex_digit(text[i + 2])) : text[i];
        i += is_escape ? 2 : 0;
    }
    if (plain && !gv_is_utf8(plain, *size)) {
        *size = length;
        return gv_arena_text(arena, text, length);
    }
    return plain;
}

gv_status gv_hive_parse(gv_arena *arena, const char *path, gv_hive_pairs *pairs) {
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals || equals == path || !gv_is_utf8(path, (size_t)(end - path))) {
            continue;
        }
        gv_hive_pair pair = {0};
        size_t length = (size_t)(end - equals - 1);
        GV_NEED(pair.name = unescape(arena, path, (size_t)(equals - path), &pair.length));
        if (!is_null_word(equals + 1, length)) {
            GV_NEED(pair.text = unescape(arena, equals + 1, length, &pair.length));
        }
        GV_TRY(gv_push(arena, pairs, pair));
    }
    return GV_OK;
}

static void escape(gv_buffer *path, const char *text, size_t length, bool escapes_first) {
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];
        if (byte < ' ' || strchr("\"#%'*/:=?\\\x7f{[]^<>|", byte) || (i == 0 && escapes_first)) {
            gv_buffer_printf(path, "%%%02X", byte);
        } else {
            gv_buffer_append_byte(path, byte);
        }
    }
}

void gv_hive_format(gv_buffer *path, const char *name, const gv_value *value) {
    escape(path, name, strlen(name), name[0] == '.');
    gv_buffer_append_byte(path, '=');
    if (value->kind == GV_NULL) {
        gv_buffer_append_text(path, NULL_WORD);
    } else {
        gv_buffer text = gv_buffer_make(path->memory);
        gv_json_format_bare(&text, value);
        path->failed |= text.failed;
        escape(path, text.data, text.size, is_null_word(text.data, text.size));
        gv_buffer_free(&text);
    }
    gv_buffer_append_byte(path, '/');
}
