/* Reads what gv_value_format writes, JSON, and the looser form in which strings need no quotes. */
#include "value/nested_text.h"

#include <strings.h>

#include <utf8proc.h>

#include "value/cast.h"
#include "value/text.h"

enum {
    ESCAPE_DIGITS = 4,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_SUPPLEMENTARY = 0x10000
};

typedef struct scanner {
    gv_context *context;
    gv_arena *arena;
    const char *next;
    const char *end;
} scanner;

static gv_status read_item(scanner *text, const gv_type *type, unsigned depth, gv_value *item);

/* The next character after white space, or NUL at the end. */
static char peek(scanner *text) {
    while (text->next < text->end && gv_is_ascii_space(*text->next)) {
        text->next++;
    }
    return text->next < text->end ? *text->next : '\0';
}

static bool accept(scanner *text, char symbol) {
    bool found = peek(text) == symbol;
    text->next += found;
    return found;
}

/* The number in a `\uXXXX` at `escape`, or -1. */
static int32_t code_unit(const char *escape, const char *end) {
    if (end - escape < 2 + ESCAPE_DIGITS || escape[0] != '\\' || escape[1] != 'u') {
        return -1;
    }
    int32_t unit = 0;
    for (int i = 0; i < ESCAPE_DIGITS && unit >= 0; i++) {
        int digit = gv_hex_digit(escape[2 + i]);
        unit = digit < 0 ? -1 : unit * 16 + digit;
    }
    return unit;
}

/* Copies one character or escape. A backslash that starts no escape stands for itself. */
static char *unescape(const char **source, const char *end, char *target) {
    static const char meanings[UINT8_MAX + 1] = {
        ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',  ['b'] = '\b', ['f'] = '\f',
        ['\\'] = '\\', ['/'] = '/',  ['\''] = '\'', ['"'] = '"'};
    const char *next = *source;
    int32_t code_point = code_unit(next, end);
    size_t size = 2 + ESCAPE_DIGITS;
    if (code_point >= HIGH_SURROGATE && code_point < LOW_SURROGATE &&
        code_unit(next + size, end) >> SURROGATE_BITS == LOW_SURROGATE >> SURROGATE_BITS) {
        code_point = FIRST_SUPPLEMENTARY + ((code_point - HIGH_SURROGATE) << SURROGATE_BITS) +
                     code_unit(next + size, end) - LOW_SURROGATE;
        size *= 2;
    }
    if (utf8proc_codepoint_valid(code_point)) {
        *source += size;
        return target + utf8proc_encode_char(code_point, (uint8_t *)target);
    }
    bool escaped = next[0] == '\\' && meanings[(uint8_t)next[1]];
    *target = escaped ? meanings[(uint8_t)next[1]] : next[0];
    *source += 1 + escaped;
    return target + 1;
}

static gv_status read_quoted(scanner *text, gv_string *string) {
    char quote = *text->next++;
    const char *close = text->next;
    while (close + 1 < text->end && (*close != quote || close[1] == quote)) {
        close += *close == quote || (*close == '\\' && quote != '`') ? 2 : 1;
    }
    if (close >= text->end || *close != quote) {
        return GV_STOP;
    }
    char *start = gv_arena_allocate(text->arena, (size_t)(close - text->next));
    GV_NEED(start);
    char *target = start;
    while (text->next < close) {
        if (*text->next == '\\' && quote != '`') {
            target = unescape(&text->next, close, target);
        } else {
            text->next += *text->next == quote;
            *target++ = *text->next++;
        }
    }
    text->next = close + 1;
    *string = gv_string_view(start, (size_t)(target - start));
    return GV_OK;
}

static gv_string read_bare(scanner *text, const char *stops) {
    const char *start = text->next;
    while (text->next < text->end && (!*text->next || !strchr(stops, *text->next))) {
        text->next++;
    }
    size_t length = (size_t)(text->next - start);
    gv_text_strip(&start, &length);
    return gv_string_view(start, length);
}

static gv_status read_list(scanner *text, const gv_type *type, unsigned depth, gv_value *list) {
    GV_ARRAY(gv_value) items = {0};
    while (!accept(text, ']')) {
        gv_value item;
        if (items.count > 0 && !accept(text, ',')) {
            return GV_STOP;
        }
        GV_TRY(read_item(text, type->id == GV_TYPE_LIST ? type->fields[0].type : gv_type_plain(GV_TYPE_ANY),
                         depth + 1, &item));
        GV_TRY(gv_push(text->arena, &items, item));
    }
    *list = gv_list_value(items.items, items.count);
    return GV_OK;
}

static const gv_type *entry_type(const gv_type *type, const gv_string *key, uint32_t index) {
    const gv_field *field = type->id == GV_TYPE_MAP
                                ? &type->fields[1]
                                : gv_type_field(type, gv_string_data(key), key->length, index);
    return field ? field->type : gv_type_plain(GV_TYPE_ANY);
}

static gv_status read_map(scanner *text, const gv_type *type, unsigned depth, gv_value *map) {
    GV_ARRAY(gv_map_entry) entries = {0};
    while (!accept(text, '}')) {
        gv_map_entry entry;
        if (entries.count > 0 && !accept(text, ',')) {
            return GV_STOP;
        }
        char first = peek(text);
        if (first == '\'' || first == '"' || first == '`') {
            GV_TRY(read_quoted(text, &entry.key));
        } else {
            entry.key = read_bare(text, ":=,}");
        }
        if (!(accept(text, ':') || accept(text, '=')) ||
            gv_map_find(&(gv_map){entries.items, entries.count}, &entry.key)) {
            return GV_STOP;
        }
        GV_TRY(read_item(text, entry_type(type, &entry.key, entries.count), depth + 1, &entry.value));
        GV_TRY(gv_push(text->arena, &entries, entry));
    }
    *map = gv_map_value(entries.items, entries.count);
    return GV_OK;
}

/* Reads `date('2020-01-31')` and the like. Takes nothing, and returns GV_STOP, if that is not what comes
 * next. */
static gv_status read_constructor(scanner *text, gv_value *item) {
    for (gv_kind kind = GV_BYTES; kind <= GV_DURATION; kind++) {
        const char *name = gv_kind_constructor(kind);
        size_t length = strlen(name);
        if ((size_t)(text->end - text->next) > length + 2 && memcmp(text->next, name, length) == 0 &&
            memcmp(text->next + length, "('", 2) == 0) {
            scanner inner = *text;
            inner.next += length + 1;
            gv_value argument = {.kind = GV_STRING};
            GV_TRY(read_quoted(&inner, &argument.string));
            if (!accept(&inner, ')')) {
                break;
            }
            *text = inner;
            return gv_value_cast(text->context, text->arena, &argument, gv_type_for_kinds(GV_KINDS(kind)),
                                 item);
        }
    }
    return GV_STOP;
}

/* Where no type says what an unquoted item is, it is a number or a boolean if it looks like one. */
static gv_value guess(const gv_string *word) {
    const char *data = gv_string_data(word);
    gv_value value = gv_boolean(false);
    if (gv_parse_boolean(data, word->length, &value.boolean)) {
        return value;
    }
    bool leading_zero = word->length > 1 && data[0] == '0' && data[1] >= '0' && data[1] <= '9';
    if (leading_zero || !gv_parse_number(data, word->length, &value)) {
        return gv_text(*word);
    }
    if (value.kind == GV_DECIMAL &&
        (value.scale > 0 || memchr(data, 'e', word->length) || memchr(data, 'E', word->length))) {
        value = gv_float(0);
        gv_parse_float(data, word->length, &value.real);
    }
    return value;
}

static gv_status read_item(scanner *text, const gv_type *type, unsigned depth, gv_value *item) {
    char first = peek(text);
    if (first == '[' || first == '{') {
        if (depth >= GV_NESTING_LIMIT) {
            return gv_fail(text->context, GV_LIMIT_ERROR, "NestingTooDeep",
                           "Lists and maps may nest at most %d deep", GV_NESTING_LIMIT);
        }
        text->next++;
        return first == '[' ? read_list(text, type, depth, item) : read_map(text, type, depth, item);
    }
    if (first == '\'' || first == '"') {
        *item = (gv_value){.kind = GV_STRING};
        return read_quoted(text, &item->string);
    }
    gv_status status = type->id == GV_TYPE_STRING ? GV_STOP : read_constructor(text, item);
    if (status != GV_STOP) {
        return status;
    }
    gv_string word = read_bare(text, ",]}");
    if (word.length == 0 ||
        (word.length == strlen("null") && strncasecmp(word.bytes, "null", word.length) == 0)) {
        *item = gv_null();
    } else {
        *item = type->id == GV_TYPE_ANY ? guess(&word) : gv_text(word);
    }
    return text->next < text->end ? GV_OK : GV_STOP;
}

gv_status gv_nested_text_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                               const gv_type *type, gv_value *result) {
    scanner scanned = {context, arena, text, text + length};
    if (peek(&scanned) != '[' && peek(&scanned) != '{') {
        return GV_STOP;
    }
    GV_TRY(read_item(&scanned, type, 0, result));
    peek(&scanned);
    return scanned.next == scanned.end ? GV_OK : GV_STOP;
}
