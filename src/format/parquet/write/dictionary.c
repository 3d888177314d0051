/* An open-addressed table that gives up as soon as the values prove too varied. */
#include "format/parquet/write/dictionary.h"

enum {
    FIRST_SLOTS = 1 << 10,
    SLOTS_PER_ENTRY = 4,
    SIZE_LIMIT = GV_MIB,
    /* Each entry must be used this often on average. Numbers are small already, so they need more. */
    STRING_USES = 2,
    NUMBER_USES = 8,
    /* If more than so many of the first values differ, the rest will not repeat enough either. */
    SAMPLE = 4096,
    STRING_SAMPLE_LIMIT = SAMPLE - SAMPLE / 16,
    NUMBER_SAMPLE_LIMIT = SAMPLE / 2,
};

typedef struct table {
    gv_arena *arena;
    gv_chunk_dictionary *dictionary;
    uint32_t *slots; /* A code plus 1, or 0. */
    size_t mask;
    unsigned shift;
    uint32_t entry_limit;
    uint32_t width;
    /* The codes of the last gv_dictionary that a strand had, plus 1. */
    uint64_t translated_id;
    uint32_t *translation;
} table;

static gv_status resize(table *self, size_t slot_count) {
    gv_chunk_dictionary *dictionary = self->dictionary;
    gv_string *entries = gv_arena_array(self->arena, gv_string, slot_count / SLOTS_PER_ENTRY);
    self->slots = gv_arena_zeros(self->arena, uint32_t, slot_count);
    GV_NEED(entries && self->slots);
    self->mask = slot_count - 1;
    self->shift = (unsigned)__builtin_clzll(self->mask);
    for (uint32_t code = 0; code < dictionary->count; code++) {
        entries[code] = dictionary->entries[code];
        size_t slot = gv_string_hash(&entries[code]) >> self->shift;
        while (self->slots[slot] != 0) {
            slot = (slot + 1) & self->mask;
        }
        self->slots[slot] = code + 1;
    }
    dictionary->entries = entries;
    return GV_OK;
}

static gv_status add_entry(table *self, gv_string key, size_t slot) {
    gv_chunk_dictionary *dictionary = self->dictionary;
    dictionary->size += key.length + (self->width == 0 ? sizeof key.length : 0);
    if (dictionary->count == self->entry_limit || dictionary->size > SIZE_LIMIT) {
        return GV_STOP;
    }
    dictionary->entries[dictionary->count++] = key;
    self->slots[slot] = dictionary->count;
    return dictionary->count * SLOTS_PER_ENTRY > self->mask ? resize(self, 2 * (self->mask + 1)) : GV_OK;
}

/* GV_STOP once the dictionary is too large. */
GV_INLINE gv_status code_of(table *self, gv_string key, uint32_t *code) {
    size_t slot = gv_string_hash(&key) >> self->shift;
    for (; self->slots[slot] != 0; slot = (slot + 1) & self->mask) {
        if (gv_string_equal(&self->dictionary->entries[self->slots[slot] - 1], &key)) {
            *code = self->slots[slot] - 1;
            return GV_OK;
        }
    }
    *code = self->dictionary->count;
    return add_entry(self, key, slot);
}

GV_INLINE gv_status code_plain(table *self, const gv_strand *strand, uint32_t width, uint32_t *codes) {
    const char *next = strand->values;
    for (size_t i = 0, count = strand->value_count; i < count; i++) {
        GV_TRY(code_of(self, gv_plain_next(&next, width), &codes[i]));
    }
    return GV_OK;
}

static gv_status translate(table *self, const gv_strand *strand, uint32_t *codes) {
    if (self->translated_id != strand->dictionary.id) {
        self->translated_id = strand->dictionary.id;
        self->translation = gv_arena_zeros(self->arena, uint32_t, strand->dictionary.count);
        GV_NEED(self->translation);
    }
    const uint32_t *own = (const uint32_t *)strand->values;
    uint32_t *translation = self->translation;
    for (size_t i = 0, count = strand->value_count; i < count; i++) {
        if (GV_UNLIKELY(translation[own[i]] == 0)) {
            GV_TRY(code_of(self, strand->dictionary.entries[own[i]], &codes[i]));
            translation[own[i]] = codes[i] + 1;
        }
        codes[i] = translation[own[i]] - 1;
    }
    return GV_OK;
}

static gv_status code_strand(table *self, const gv_strand *strand, uint32_t *codes) {
    if (strand->dictionary.id != 0) {
        return translate(self, strand, codes);
    }
    switch (self->width) {
    case 0:
        return code_plain(self, strand, 0, codes);
    case sizeof(int64_t):
        return code_plain(self, strand, sizeof(int64_t), codes);
    default:
        return code_plain(self, strand, self->width, codes);
    }
}

gv_status gv_chunk_dictionary_build(gv_arena *arena, const gv_parquet_leaf *leaf, const gv_piece *pieces,
                                    uint32_t strand, gv_chunk_dictionary *dictionary) {
    size_t value_count = 0;
    for (const gv_piece *piece = pieces; piece; piece = piece->next) {
        value_count += piece->strands[strand].value_count;
    }
    bool is_number = gv_parquet_raw_layout(leaf) != GV_LAYOUT_STRING;
    size_t uses = is_number ? NUMBER_USES : STRING_USES;
    size_t sample_limit = is_number ? NUMBER_SAMPLE_LIMIT : STRING_SAMPLE_LIMIT;
    table self = {arena, dictionary, .entry_limit = (uint32_t)GV_MIN(value_count / uses, SIZE_LIMIT),
                  .width = leaf->width};
    *dictionary = (gv_chunk_dictionary){0};
    if (self.entry_limit == 0) {
        return GV_OK;
    }
    uint32_t *codes = gv_arena_array(arena, uint32_t, value_count);
    GV_NEED(codes);
    GV_TRY(resize(&self, FIRST_SLOTS));
    size_t coded = 0;
    for (const gv_piece *piece = pieces; piece; piece = piece->next) {
        gv_status status = code_strand(&self, &piece->strands[strand], codes + coded);
        coded += piece->strands[strand].value_count;
        if (status != GV_OK ||
            (coded >= SAMPLE && dictionary->count * (size_t)SAMPLE > coded * sample_limit)) {
            return status == GV_STOP ? GV_OK : status;
        }
    }
    dictionary->codes = codes;
    return GV_OK;
}
