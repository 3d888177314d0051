/* Builds a value from the parser's events. The members of all open arrays and objects wait on one stack. */
#include "format/json/events.h"
#include "format/json/value.h"
#include "format/text/guess.h"
#include "value/text.h"

enum {
    FIRST_STACK_SIZE = 64,
    /* Up to here, comparing all pairs of keys is quicker than hashing them. */
    FEW_KEYS = 24
};

typedef struct builder {
    gv_context *context;
    gv_arena *arena;
    gv_status status;
    GV_ARRAY(gv_map_entry) stack;

    uint32_t depth;
    uint32_t *starts; /* Where each open container's members begin, just after its own entry. */
} builder;

/* `value` starts as null. */
static gv_status read_word(builder *self, const char *text, size_t length, gv_value *value) {
    if (length == strlen("null") && memcmp(text, "null", length) == 0) {
        return GV_OK;
    }
    gv_guess guess = gv_is_short_integer(text, length) ? GV_GUESS_INTEGER : gv_guess_text(text, length);
    value->kind = GV_FLOAT;
    if (guess == GV_GUESS_BOOLEAN) {
        *value = gv_boolean((text[0] | ' ') == 't');
        return GV_OK;
    }
    if ((guess & (GV_GUESS_INTEGER | GV_GUESS_WIDE_INTEGER)) &&
        (gv_read_plain_integer(text, length, &value->integer) ||
         gv_parse_integer(text, length, &value->integer))) {
        value->kind = GV_INTEGER;
        return GV_OK;
    }
    if ((guess & (GV_GUESS_FLOAT | GV_GUESS_NOT_FINITE)) &&
        (gv_read_plain_float(text, length, &value->real) || gv_parse_float(text, length, &value->real))) {
        return GV_OK;
    }
    gv_value word = gv_text(gv_string_view(text, length));
    const char *digits = text + (text[0] == '-');
    size_t leading = gv_count_digits(digits, 2);
    if (leading == 0 || (leading == 2 && digits[0] == '0') || !gv_parse_float(text, length, &value->real)) {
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

static gv_status close_container(builder *self, bool is_object) {
    uint32_t start = self->starts[--self->depth];
    uint32_t count = self->stack.count - start;
    gv_map_entry *members = self->stack.items + start;
    gv_value *container = &members[-1].value;
    self->stack.count = start;
    if (!is_object) {
        gv_value *items = gv_arena_array(self->arena, gv_value, count);
        GV_NEED(items);
        for (uint32_t i = 0; i < count; i++) {
            items[i] = members[i].value;
        }
        container->kind = GV_LIST;
        container->list = (gv_list){items, count};
        return GV_OK;
    }
    container->kind = GV_MAP;
    container->map.entries = gv_arena_copy(self->arena, members, count * sizeof *members);
    container->map.count = count;
    GV_NEED(container->map.entries);
    const gv_string *repeated = NULL;
    GV_TRY(find_repeated_key(self->arena, &container->map, &repeated));
    if (repeated) {
        gv_value key = gv_text(*repeated);
        return gv_fail(self->context, GV_DATA_ERROR, "DuplicateKey", "An object has the key %s twice",
                       gv_value_excerpt(self->context->memory, &key).text);
    }
    return GV_OK;
}

static gv_status keep_text(builder *self, const char *text, size_t length, gv_string *string) {
    if (length > GV_STRING_INLINE) {
        GV_NEED(text = gv_arena_copy(self->arena, text, length));
    }
    gv_string view = gv_string_view_padded(text, length);
    string->words[0] = view.words[0];
    string->words[1] = view.words[1];
    return GV_OK;
}

/* The next entry is built in place, just past the top of the stack. */
static gv_status handle(builder *self, gv_json_event event, const char *text, size_t length) {
    if (event == GV_JSON_CLOSE_ARRAY || event == GV_JSON_CLOSE_OBJECT) {
        return close_container(self, event == GV_JSON_CLOSE_OBJECT);
    }
    GV_NEED(gv_reserve(self->arena, &self->stack, 1));
    gv_map_entry *entry = &self->stack.items[self->stack.count];
    if (event == GV_JSON_KEY) {
        return keep_text(self, text, length, &entry->key);
    }
    self->stack.count++;
    memset(&entry->value, 0, sizeof entry->value);
    if (event == GV_JSON_STRING) {
        entry->value.kind = GV_STRING;
        return keep_text(self, text, length, &entry->value.string);
    }
    if (event == GV_JSON_WORD) {
        return read_word(self, text, length, &entry->value);
    }
    if (self->depth == GV_NESTING_LIMIT) {
        return gv_fail(self->context, GV_DATA_ERROR, "TooDeep", "The JSON is nested more than %d deep",
                       GV_NESTING_LIMIT);
    }
    self->starts[self->depth++] = self->stack.count;
    return GV_OK;
}

static bool on_event(void *state, gv_json_event event, const char *text, size_t length) {
    builder *self = state;
    self->status = handle(self, event, text, length);
    return self->status == GV_OK;
}

gv_status gv_json_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                        gv_value *value) {
    gv_map_entry first_stack[FIRST_STACK_SIZE];
    uint32_t starts[GV_NESTING_LIMIT];
    builder self = {
        .context = context, .arena = arena, .stack = {first_stack, 0, FIRST_STACK_SIZE}, .starts = starts};
    const char *reason = NULL;
    switch (gv_json_walk(text, length, on_event, &self, &reason)) {
    case GV_JSON_DONE:
        *value = self.stack.items[0].value;
        return GV_OK;
    case GV_JSON_STOPPED:
        return self.status;
    case GV_JSON_NO_MEMORY:
        return GV_NO_MEMORY;
    case GV_JSON_NOT_UTF8:
        return gv_fail(context, GV_DATA_ERROR, "InvalidEncoding",
                       "The text is not UTF-8. Name the file's encoding, as in encoding='windows-1252'");
    default:
        return gv_fail(context, GV_DATA_ERROR, "InvalidJson", "Not valid JSON: %s", reason);
    }
}
