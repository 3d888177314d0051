/* Recursive descent. Each function takes the position of its first byte and gives the one after its last, or
 * NULL with the failure in `status`. */
#include <utf8proc.h>

#include "format/json/parser.h"
#include "format/text/guess.h"
#include "value/text.h"

enum {
    FIRST_STACK_SIZE = 64,
    /* Up to here, comparing all pairs of keys is quicker than hashing them. */
    FEW_KEYS = 24,
    UNIT_ESCAPE_LENGTH = sizeof "\\u0000" - 1,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_COUNT = 0x400,
    FIRST_PAIRED = 0x10000
};

typedef struct descent {
    gv_json_parser *parser;
    const char *end;
    gv_status status;
    uint32_t key_count;
} descent;

static const char *stop(descent *self, gv_status status) {
    self->status = status;
    return NULL;
}

static gv_status fail_syntax(gv_context *context, const char *reason) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidJson", "Not valid JSON: %s", reason);
}

static const char *malformed(descent *self, const char *reason) {
    return stop(self, fail_syntax(self->parser->context, reason));
}

static const char *misplaced(descent *self) {
    return malformed(self, "a bracket, comma, colon or quoted key is missing or out of place");
}

GV_INLINE bool is_at(const descent *self, const char *next, char byte) {
    return next < self->end && *next == byte;
}

GV_INLINE const char *skip_spaces(const descent *self, const char *next) {
    while (
        GV_UNLIKELY((uint8_t)*next <= ' ') && next < self->end &&
        (*next == ' ' || *next == '\t' || (!self->parser->is_one_line && (*next == '\n' || *next == '\r')))) {
        self->parser->has_line_end |= *next != ' ';
        next++;
    }
    return next;
}

/* The number in \uXXXX, or a negative one. The closing quote ends an escape that is cut short. */
static int32_t read_unit(const char *escape) {
    int32_t unit = escape[0] == '\\' && escape[1] == 'u' ? 0 : -1;
    for (size_t i = strlen("\\u"); i < UNIT_ESCAPE_LENGTH && unit >= 0; i++) {
        unit = unit << 4 | gv_hex_digit(escape[i]);
    }
    return unit;
}

/* Appends the character that an escape stands for. NULL if it is a bad one. */
static const char *unescape_one(const char *escape, char **into) {
    static const char meanings[UINT8_MAX + 1] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                                 ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (meanings[(uint8_t)escape[1]]) {
        *(*into)++ = meanings[(uint8_t)escape[1]];
        return escape + 2;
    }
    int32_t code_point = read_unit(escape);
    if (code_point >= HIGH_SURROGATES && code_point < LOW_SURROGATES + SURROGATE_COUNT) {
        escape += UNIT_ESCAPE_LENGTH;
        int32_t low = read_unit(escape) - LOW_SURROGATES;
        code_point = code_point < LOW_SURROGATES && low >= 0 && low < SURROGATE_COUNT
                         ? FIRST_PAIRED + (code_point - HIGH_SURROGATES) * SURROGATE_COUNT + low
                         : -1;
    }
    if (code_point < 0) {
        return NULL;
    }
    *into += utf8proc_encode_char(code_point, (uint8_t *)*into);
    return escape + UNIT_ESCAPE_LENGTH;
}

/* For a string whose first special byte is not its closing quote. */
static const char *parse_escaped(descent *self, const char *start, const char *special, gv_string *string) {
    const char *close = special;
    while (is_at(self, close, '\\')) {
        close = gv_json_find_special(close + 2, self->end);
    }
    if (!is_at(self, close, '"')) {
        return malformed(self, close >= self->end ? "a string is not closed"
                                                  : "a string holds a raw line end or control character");
    }
    char *plain = gv_arena_allocate(self->parser->arena, (size_t)(close - start));
    if (!plain) {
        return stop(self, GV_NO_MEMORY);
    }
    char *into = mempcpy(plain, start, (size_t)(special - start));
    while (special != close) {
        if (!(start = unescape_one(special, &into))) {
            return malformed(self, "a string has a bad escape");
        }
        special = gv_json_find_special(start, close);
        into = mempcpy(into, start, (size_t)(special - start));
    }
    *string = gv_string_view_padded(plain, (size_t)(into - plain));
    return close + 1;
}

GV_INLINE const char *parse_string(descent *self, const char *quote, bool borrows, gv_string *string) {
    const char *start = quote + 1;
    const char *close = gv_json_find_special(start, self->end);
    if (GV_UNLIKELY(!is_at(self, close, '"'))) {
        return parse_escaped(self, start, close, string);
    }
    size_t length = (size_t)(close - start);
    if (!borrows && length > GV_STRING_INLINE &&
        !(start = gv_arena_copy(self->parser->arena, start, length))) {
        return stop(self, GV_NO_MEMORY);
    }
    gv_string view = gv_string_view_padded(start, length);
    string->words[0] = view.words[0];
    string->words[1] = view.words[1];
    return close + 1;
}

/* A number, true, false or null. `value` starts as null. */
static gv_status read_word(const gv_json_parser *self, const char *text, size_t length, gv_value *value) {
    if (length == strlen("null") && memcmp(text, "null", length) == 0) {
        return GV_OK;
    }
    if (gv_read_boolean(text, length, &value->boolean)) {
        value->kind = GV_BOOLEAN;
        return GV_OK;
    }
    gv_guess guess = gv_guess_text(text, length);
    value->kind = GV_FLOAT;
    if ((guess & (GV_GUESS_INTEGER | GV_GUESS_WIDE_INTEGER)) &&
        gv_parse_integer(text, length, &value->integer)) {
        value->kind = GV_INTEGER;
        return GV_OK;
    }
    if ((guess & (GV_GUESS_FLOAT | GV_GUESS_NOT_FINITE)) &&
        (self->skims || gv_parse_float(text, length, &value->real))) {
        return GV_OK;
    }
    gv_value word = gv_text(gv_string_view(text, length));
    const char *digits = text + (text[0] == '-');
    size_t leading = gv_count_digits(digits, 2);
    if (leading == 0 || (leading == 2 && digits[0] == '0') || text[length - 1] == '.' ||
        !gv_parse_float(text, length, &value->real)) {
        return gv_fail(self->context, GV_DATA_ERROR, "InvalidJson",
                       "Not valid JSON: expected a value, but found %s",
                       gv_value_excerpt(self->context->memory, &word).text);
    }
    if (gv_parse_decimal(text, length, value)) {
        return GV_OK;
    }
    *value = word;
    return gv_string_keep(self->arena, &value->string);
}

static gv_status find_repeated_key(gv_arena *arena, const gv_map *map, const gv_string **repeated) {
    if (map->count <= FEW_KEYS) {
        for (uint32_t i = 1; i < map->count; i++) {
            for (uint32_t j = 0; j < i; j++) {
                *repeated = gv_string_equal(&map->entries[i].key, &map->entries[j].key) ? &map->entries[i].key
                                                                                        : *repeated;
            }
        }
        return GV_OK;
    }
    size_t size = gv_power_of_two(2 * (uint64_t)map->count);
    const gv_string **slots = gv_arena_zeros(arena, const gv_string *, size);
    GV_NEED(slots);
    for (uint32_t i = 0; i < map->count; i++) {
        const gv_string *key = &map->entries[i].key;
        size_t slot = gv_string_hash(key) & (size - 1);
        while (slots[slot] && !gv_string_equal(slots[slot], key)) {
            slot = (slot + 1) & (size - 1);
        }
        *repeated = slots[slot] ? key : *repeated;
        slots[slot] = key;
    }
    return GV_OK;
}

gv_status gv_json_check_keys(gv_context *context, gv_arena *arena, const gv_map *map) {
    const gv_string *repeated = NULL;
    GV_TRY(find_repeated_key(arena, map, &repeated));
    if (repeated) {
        gv_value key = gv_text(*repeated);
        return gv_fail(context, GV_DATA_ERROR, "DuplicateKey", "An object has the key %s twice",
                       gv_value_excerpt(context->memory, &key).text);
    }
    return GV_OK;
}

GV_INLINE size_t count_digits(const char *text) {
    return gv_first_lane((gv_lanes)((gv_lanes)(gv_lanes_load(text) - '0') > 9));
}

GV_INLINE bool ends_word(const descent *self, const char *next) {
    return next < self->end && (*next == ',' || *next == '}' || *next == ']');
}

/* The commonest numbers, as gv_guess_text would take them; NULL for anything else. */
GV_INLINE const char *parse_plain_number(const descent *self, const char *start, gv_value *value) {
    const char *digits = *start == '-' ? start + 1 : start;
    size_t whole = count_digits(digits);
    const char *after = digits + whole;
    bool is_zero = *digits == '0';
    if (whole - 1 >= GV_SAFE_DIGITS || (is_zero && whole > 1)) {
        return NULL;
    }
    if (*after != '.') {
        value->kind = GV_INTEGER;
        gv_read_plain_integer(start, (size_t)(after - start), &value->integer);
        return ends_word(self, after) && !(is_zero && digits != start) ? after : NULL;
    }
    size_t places = count_digits(after + 1);
    places += count_digits(after + 1 + sizeof(gv_lanes)) & -(size_t)(places == sizeof(gv_lanes));
    after += 1 + places;
    size_t count = whole + places - is_zero;
    size_t length = (size_t)(after - start);
    if (places == 0 || !ends_word(self, after) ||
        count > (places > GV_AMOUNT_PLACES ? GV_PRINTED_DIGITS : GV_SAFE_DIGITS)) {
        return NULL;
    }
    value->kind = GV_FLOAT;
    return self->parser->skims ||
                   (count <= GV_SAFE_DIGITS && gv_read_plain_float(start, length, &value->real)) ||
                   gv_parse_float(start, length, &value->real)
               ? after
               : NULL;
}

GV_INLINE const char *parse_word(descent *self, const char *start, gv_value *value) {
    const char *after = *start <= '9' ? parse_plain_number(self, start, value) : NULL;
    if (after) {
        return after;
    }
    after = start;
    for (size_t first = sizeof(gv_lanes); first == sizeof(gv_lanes) && after < self->end; after += first) {
        gv_lanes bytes = gv_lanes_load(after);
        first = gv_first_lane((gv_lanes)((bytes == ',') | (bytes == '}') | (bytes == ']') | (bytes <= ' ')));
    }
    after = GV_MIN(after, self->end);
    size_t length = (size_t)(after - start);

    memset(value, 0, sizeof *value);
    if (length == 0) {
        return misplaced(self);
    }
    self->status = read_word(self->parser, start, length, value);
    return self->status == GV_OK ? after : NULL;
}

static const char *parse_container(descent *self, const char *next, unsigned depth, gv_value *value);

GV_INLINE const char *parse_value(descent *self, const char *next, unsigned depth, gv_value *value) {
    memset(value, 0, sizeof *value);
    if (is_at(self, next, '"')) {
        value->kind = GV_STRING;
        return parse_string(self, next, self->parser->skims, &value->string);
    }
    return is_at(self, next, '{') || is_at(self, next, '[') ? parse_container(self, next, depth, value)
                                                            : parse_word(self, next, value);
}

/* Rows mostly have the same keys. Testing a guess at the length, rather than computing it, lets the processor
 * go on to the value without waiting. */
GV_INLINE const char *parse_key(descent *self, const char *quote, unsigned depth, uint32_t turn,
                                gv_string *key) {
    uint8_t *guess = &self->parser->key_lengths[turn % GV_COUNT_OF(self->parser->key_lengths)];
    size_t length = *guess;
    if (gv_is_first_lane(gv_json_specials(quote + 1), length) && is_at(self, quote + 1 + length, '"')) {
        gv_string view = gv_string_view_padded(quote + 1, length);
        key->words[0] = view.words[0];
        key->words[1] = view.words[1];
        return quote + length + 2;
    }
    const char *after = parse_string(self, quote, depth == 0 || self->parser->skims, key);
    *guess = after ? (uint8_t)GV_MIN(key->length, GV_STRING_INLINE) : 0;
    return after;
}

/* A container's own members may move the stack, so it is not built in place. */
GV_INLINE const char *parse_member(descent *self, const char *next, unsigned depth, bool has_key) {
    gv_json_parser *parser = self->parser;
    if (!gv_reserve(parser->stack_arena, &parser->stack, 1)) {
        return stop(self, GV_NO_MEMORY);
    }
    uint32_t place = parser->stack.count++;
    gv_map_entry *entry = &parser->stack.items[place];
    if (has_key) {
        next = is_at(self, next, '"') ? parse_key(self, next, depth, self->key_count++, &entry->key)
                                      : misplaced(self);
        if (!next) {
            return NULL;
        }
        next = skip_spaces(self, next);
        if (!is_at(self, next, ':')) {
            return misplaced(self);
        }
        next = skip_spaces(self, next + 1);
    }
    if (*next != '{' && *next != '[') {
        return parse_value(self, next, depth + 1, &entry->value);
    }
    gv_value container = gv_null();
    next = next < self->end ? parse_container(self, next, depth + 1, &container) : misplaced(self);
    entry = &parser->stack.items[place];
    memset(&entry->value, 0, sizeof entry->value);
    entry->value.kind = container.kind;
    entry->value.list.items = container.list.items;
    entry->value.list.count = container.list.count;
    return next;
}

/* Moves the members from `start` on off the stack. */
static gv_status close_container(gv_json_parser *parser, uint32_t start, unsigned depth, bool is_object,
                                 gv_value *value) {
    uint32_t count = parser->stack.count - start;
    const gv_map_entry *members = count > 0 ? parser->stack.items + start : NULL;
    parser->stack.count = start;
    if (!is_object) {
        gv_value *items = gv_arena_array(parser->arena, gv_value, count);
        GV_NEED(items);
        for (uint32_t i = 0; i < count; i++) {
            items[i] = members[i].value;
        }
        value->kind = GV_LIST;
        value->list = (gv_list){items, count};
        return GV_OK;
    }
    value->kind = GV_MAP;
    value->map = (gv_map){members, count};
    if (depth == 0) {
        return GV_OK;
    }
    GV_NEED(value->map.entries = gv_arena_copy(parser->arena, members, count * sizeof *members));
    return gv_json_check_keys(parser->context, parser->arena, &value->map);
}

static const char *parse_container(descent *self, const char *next, unsigned depth, gv_value *value) {
    if (depth == GV_NESTING_LIMIT) {
        return stop(self, gv_fail(self->parser->context, GV_LIMIT_ERROR, "NestingTooDeep",
                                  "The JSON is nested more than %d deep", GV_NESTING_LIMIT));
    }
    const bool is_object = *next == '{';
    const char closer = is_object ? '}' : ']';
    const uint32_t start = self->parser->stack.count;
    next = skip_spaces(self, next + 1);
    for (bool has_more = !is_at(self, next, closer); has_more;) {
        if (!(next = parse_member(self, next, depth, is_object))) {
            return NULL;
        }
        next = skip_spaces(self, next);
        has_more = is_at(self, next, ',');
        next = has_more ? skip_spaces(self, next + 1) : next;
    }
    if (!is_at(self, next, closer)) {
        return misplaced(self);
    }
    self->status = close_container(self->parser, start, depth, is_object, value);
    return self->status == GV_OK ? next + 1 : NULL;
}

gv_status gv_json_parse_start(gv_json_parser *parser, gv_value *value) {
    descent self = {parser, parser->end};
    parser->stack.count = 0;
    parser->next = parse_value(&self, skip_spaces(&self, parser->next), 0, value);
    return self.status;
}

gv_status gv_json_parse_whole(gv_json_parser *parser, const char *text, size_t length, gv_value *value) {
    if (!gv_is_utf8(text, length)) {
        return gv_fail(parser->context, GV_DATA_ERROR, "InvalidEncoding",
                       "The text is not UTF-8. Name the file's encoding, as in encoding='windows-1252'");
    }
    parser->next = text;
    parser->end = text + length;
    GV_TRY(gv_json_parse_start(parser, value));
    return skip_spaces(&(descent){parser, parser->end}, parser->next) == parser->end
               ? GV_OK
               : fail_syntax(parser->context, "more text follows the value");
}

gv_status gv_json_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                        gv_value *value) {
    gv_map_entry first_stack[FIRST_STACK_SIZE];
    gv_json_parser parser = {context, arena, arena, .stack = {first_stack, 0, FIRST_STACK_SIZE}};
    GV_TRY(gv_json_parse_whole(&parser, text, length, value));
    if (value->kind != GV_MAP) {
        return GV_OK;
    }
    gv_map_entry *entries = gv_arena_copy(arena, value->map.entries, value->map.count * sizeof *entries);
    GV_NEED(value->map.entries = entries);
    for (uint32_t i = 0; i < value->map.count; i++) {
        GV_TRY(gv_string_keep(arena, &entries[i].key));
    }
    return gv_json_check_keys(context, arena, &value->map);
}
