/* A segment does not know its column, so its lexicon is chosen by trying some of its entries in those that
 * were used last. Entries never move, which lets readers use them without the lock. */
#include "storage/segment/lexicon.h"

enum {
    MOST_ENTRIES = UINT16_MAX,
    LEAST_ROOM = 64,
    GROWTH = 4,         /* A lexicon has room for this many times the entries that it starts with. */
    MOST_DILUTION = 16, /* A dictionary joins no lexicon that is more than this many times its size. */
    MOST_TRIED = 32,    /* Lexicons. Once a file has as many, only small dictionaries start more. */
    SMALL_DICTIONARY = 1024,
    SAMPLES = 16,
    LEAST_SHARE = 4, /* One sample in this many must be in the lexicon. */
};

typedef struct gv_lexicon {
    gv_dictionary dictionary;
    gv_string *entries;
    uint32_t capacity;
    uint32_t mask;
    uint16_t *slots; /* A code plus one. */
    struct gv_lexicon *next;
} gv_lexicon;

/* A segment's entries, on their way in. */
typedef struct newcomers {
    gv_string *strings;
    uint64_t *hashes;
    uint32_t count;
} newcomers;

static uint16_t *slot_of(const gv_lexicon *lexicon, const newcomers *words, uint32_t index) {
    uint32_t place = (uint32_t)(words->hashes[index] >> 32) & lexicon->mask;
    while (lexicon->slots[place] != 0 &&
           !gv_string_equal(&lexicon->entries[lexicon->slots[place] - 1], &words->strings[index])) {
        place = (place + 1) & lexicon->mask;
    }
    return &lexicon->slots[place];
}

static bool suits(const gv_lexicon *lexicon, const newcomers *words) {
    uint32_t known = lexicon->dictionary.count;
    if (known + words->count > lexicon->capacity || known > words->count * MOST_DILUTION) {
        return false;
    }
    uint32_t hits = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        hits += *slot_of(lexicon, words, i * words->count / SAMPLES) != 0;
    }
    return hits * LEAST_SHARE >= SAMPLES;
}

static gv_status create_lexicon(gv_arena *arena, uint32_t first_count, gv_lexicon **created) {
    uint32_t capacity = GV_MIN(GV_MAX(first_count * GROWTH, LEAST_ROOM), MOST_ENTRIES);
    uint32_t slot_count = (uint32_t)gv_power_of_two(capacity + capacity / 2);
    gv_string *entries = gv_arena_array(arena, gv_string, capacity);
    uint16_t *slots = gv_arena_zeros(arena, uint16_t, slot_count);
    *created = gv_arena_new(arena, gv_lexicon);
    GV_NEED(entries && slots && *created);
    uint64_t id = gv_dictionary_id();
    **created = (gv_lexicon){{id, entries, 0, id, true}, entries, capacity, slot_count - 1, slots};
    return GV_OK;
}

/* Puts the chosen one first in the list. It is NULL if the entries are better not kept. */
static gv_status choose_lexicon(gv_derived *derived, const newcomers *words, gv_lexicon **chosen) {
    gv_lexicon **link = &derived->lexicons;
    uint32_t tried = 0;
    for (; *link && tried < MOST_TRIED && !suits(*link, words); tried++) {
        link = &(*link)->next;
    }
    *chosen = tried < MOST_TRIED ? *link : NULL;
    if (*chosen) {
        *link = (*chosen)->next;
    } else if (tried < MOST_TRIED || words->count <= SMALL_DICTIONARY) {
        GV_TRY(create_lexicon(&derived->arena, words->count, chosen));
    } else {
        return GV_OK;
    }
    (*chosen)->next = derived->lexicons;
    derived->lexicons = *chosen;
    return GV_OK;
}

static gv_status enter(gv_arena *arena, gv_lexicon *lexicon, const newcomers *words,
                       gv_decoded_dictionary *decoded) {
    uint16_t *translation = gv_arena_array(arena, uint16_t, words->count);
    GV_NEED(translation);
    for (uint32_t i = 0; i < words->count; i++) {
        uint16_t *slot = slot_of(lexicon, words, i);
        if (*slot == 0) {
            GV_TRY(gv_string_keep(arena, &words->strings[i]));
            lexicon->entries[lexicon->dictionary.count] = words->strings[i];
            lexicon->dictionary.id = gv_dictionary_id();
            *slot = (uint16_t)++lexicon->dictionary.count;
        }
        translation[i] = *slot - 1;
        decoded->translation = translation[i] == i ? decoded->translation : translation;
    }
    decoded->dictionary = lexicon->dictionary;
    return GV_OK;
}

static gv_decoded_dictionary **bucket_of(gv_derived *derived, uint64_t offset) {
    return &derived->dictionaries[(gv_hash_word(offset) >> 32) % GV_COUNT_OF(derived->dictionaries)];
}

static const gv_decoded_dictionary *find_decoded(gv_derived *derived, uint64_t offset) {
    const gv_decoded_dictionary *decoded = *bucket_of(derived, offset);
    while (decoded && decoded->offset != offset) {
        decoded = decoded->next;
    }
    return decoded;
}

static gv_status add_decoded(gv_derived *derived, uint64_t offset, const newcomers *words) {
    gv_decoded_dictionary *decoded = gv_arena_new(&derived->arena, gv_decoded_dictionary);
    GV_NEED(decoded);
    gv_lexicon *lexicon;
    GV_TRY(choose_lexicon(derived, words, &lexicon));
    GV_TRY(lexicon ? enter(&derived->arena, lexicon, words, decoded) : GV_OK);
    decoded->offset = offset;
    decoded->next = *bucket_of(derived, offset);
    *bucket_of(derived, offset) = decoded;
    return GV_OK;
}

static gv_status read_newcomers(gv_arena *scratch, const gv_texts *texts, newcomers *words) {
    *words = (newcomers){gv_arena_array(scratch, gv_string, texts->count),
                         gv_arena_array(scratch, uint64_t, texts->count), texts->count};
    GV_NEED(words->strings && words->hashes);
    GV_TRY(gv_texts_read(texts, scratch, 0, words->count, words->strings));
    for (uint32_t i = 0; i < words->count; i++) {
        words->hashes[i] = gv_string_hash(&words->strings[i]);
    }
    return GV_OK;
}

/* What is decoded stays as long as the file, so it is made only while memory is plentiful. */
static bool is_affordable(const gv_memory *memory, const gv_texts *texts) {
    size_t size = (size_t)texts->count * GROWTH * sizeof(gv_string) +
                  GV_MIN(texts->size * GV_SYMBOL_LONGEST, (size_t)texts->count * texts->longest);
    return gv_memory_available(memory) > size + gv_memory_limit(memory) / 4 * 3;
}

const gv_decoded_dictionary *gv_lexicon_decode(const gv_extent *extent, gv_memory *memory,
                                               const gv_texts *texts) {
    gv_derived *derived = gv_data_file_derived(extent->file);
    pthread_mutex_lock(&derived->lock);
    const gv_decoded_dictionary *decoded = find_decoded(derived, extent->offset);
    pthread_mutex_unlock(&derived->lock);
    gv_arena scratch = gv_arena_make(memory);
    newcomers words;
    if (!decoded && is_affordable(memory, texts) && read_newcomers(&scratch, texts, &words) == GV_OK) {
        pthread_mutex_lock(&derived->lock);
        decoded = find_decoded(derived, extent->offset);
        if (!decoded && add_decoded(derived, extent->offset, &words) == GV_OK) {
            decoded = find_decoded(derived, extent->offset);
        }
        pthread_mutex_unlock(&derived->lock);
    }
    gv_arena_free(&scratch);
    return decoded;
}
