/* One open hash table of texts. A type is filed under its spelling. */
#include "storage/version/symbols.h"

enum {
    FIRST_CAPACITY = 32
};

typedef struct gv_symbol {
    const char *text;
    const gv_type *type;
} symbol;

static symbol *slot_for(symbol *slots, uint32_t capacity, const char *text) {
    uint64_t index = gv_hash_bytes(text, strlen(text));
    while (slots[index % capacity].text && strcmp(slots[index % capacity].text, text) != 0) {
        index++;
    }
    return &slots[index % capacity];
}

static bool grow(gv_symbols *symbols) {
    uint32_t capacity = GV_MAX(symbols->capacity * 2, FIRST_CAPACITY);
    symbol *slots = gv_arena_zeros(&symbols->arena, symbol, capacity);
    if (!slots) {
        return false;
    }
    for (uint32_t i = 0; i < symbols->capacity; i++) {
        if (symbols->slots[i].text) {
            *slot_for(slots, capacity, symbols->slots[i].text) = symbols->slots[i];
        }
    }
    symbols->slots = slots;
    symbols->capacity = capacity;
    return true;
}

static symbol *intern(gv_symbols *symbols, const char *text) {
    if (symbols->count >= symbols->capacity / 2 && !grow(symbols)) {
        return NULL;
    }
    symbol *slot = slot_for(symbols->slots, symbols->capacity, text);
    if (!slot->text) {
        slot->text = gv_arena_text(&symbols->arena, text, strlen(text));
        symbols->count += slot->text != NULL;
    }
    return slot->text ? slot : NULL;
}

const char *gv_symbols_name(gv_symbols *symbols, const char *name) {
    const symbol *found = intern(symbols, name);
    return found ? found->text : NULL;
}

const gv_type *gv_symbols_type(gv_symbols *symbols, const gv_type *type) {
    if (gv_type_equal(type, gv_type_plain(type->id))) {
        return gv_type_plain(type->id);
    }
    gv_buffer spelling = gv_buffer_make(symbols->arena.memory);
    gv_type_format(&spelling, type);
    const char *text = gv_buffer_text(&spelling);
    symbol *found = spelling.failed ? NULL : intern(symbols, text);
    gv_buffer_free(&spelling);
    if (found && !found->type) {
        found->type = gv_type_copy(&symbols->arena, type);
    }
    return found ? found->type : NULL;
}
