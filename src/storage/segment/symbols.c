/* Training symbols and compressing with them. Training parses a sample with the symbols so far, counts each
 * symbol and each pair of neighbours, keeps those that cover the most bytes, and repeats. */
#include "storage/segment/symbols.h"

#include <stdlib.h>

#include "base/hash.h"
#include "storage/segment/bits.h"

enum {
    LONG_SYMBOL = 3, /* From this length on, a symbol is found by the hash of its first three bytes. */
    LONG_SLOT_BITS = 10,
    SAMPLE_PIECE = 128,
    LEAST_SAMPLE = 2048,
    MOST_SAMPLE = 16384,
    SAMPLE_SHARE = 16,
    ROUNDS = 5,
    SINGLE_BYTE_WEIGHT = 4, /* A byte without a symbol costs two codes, so bytes are favoured. */
    LANES = 4,
};

/* A code in the low byte; above it the bytes to write, whether a string ends here, and the bytes to read. */
typedef uint16_t match;

enum {
    WRITTEN_SHIFT = 8,
    WRITTEN_MASK = 3,
    ENDS_SHIFT = 11,
    READ_SHIFT = 12,
    END_OF_STRING = 1 << READ_SHIFT | 1 << ENDS_SHIFT,
    NO_TERMINATOR = -1,
};

static match match_of(unsigned code, unsigned length) {
    return (match)(code | (code == GV_SYMBOL_ESCAPE ? 2 : 1) << WRITTEN_SHIFT | length << READ_SHIFT);
}

typedef struct matcher {
    uint64_t long_words[1 << LONG_SLOT_BITS];
    uint64_t long_masks[1 << LONG_SLOT_BITS];
    match longs[1 << LONG_SLOT_BITS];
    match singles[1 << 8];
    match shorts[1 << 16]; /* By the next two bytes. */
} matcher;

static uint64_t first_bytes(uint64_t word, unsigned length) {
    return word & UINT64_MAX >> (64 - 8 * length);
}

static size_t long_slot_of(uint64_t word) {
    return (uint32_t)((uint32_t)word << 8) * 0x9e3779b1U >> (32 - LONG_SLOT_BITS);
}

/* No symbol reaches across the terminator, a byte that ends strings. */
static void build_matcher(matcher *table, const gv_symbols *symbols, int terminator) {
    match *singles = table->singles;
    for (size_t i = 0; i < GV_COUNT_OF(table->longs); i++) {
        table->long_words[i] = 1;
        table->long_masks[i] = 0;
        table->longs[i] = 0;
    }
    for (size_t byte = 0; byte <= UINT8_MAX; byte++) {
        singles[byte] = match_of(GV_SYMBOL_ESCAPE, 1);
    }
    for (unsigned code = 0; code < GV_SYMBOL_ESCAPE; code++) {
        if (symbols->lengths[code] == 1) {
            singles[symbols->words[code]] = match_of(code, 1);
        }
    }
    if (terminator != NO_TERMINATOR) {
        singles[terminator] = END_OF_STRING;
    }
    for (size_t second = 0; second <= UINT8_MAX; second++) {
        memcpy(table->shorts + (second << 8), singles, sizeof(match) << 8);
    }
    for (unsigned code = 0; code < GV_SYMBOL_ESCAPE; code++) {
        unsigned length = symbols->lengths[code];
        uint64_t word = symbols->words[code];
        if (terminator != NO_TERMINATOR && memchr(&word, terminator, length)) {
            continue;
        }
        if (length >= LONG_SYMBOL) {
            size_t slot = long_slot_of(word);
            table->long_words[slot] = word;
            table->long_masks[slot] = first_bytes(UINT64_MAX, length);
            table->longs[slot] = match_of(code, length);
        } else if (length == 2) {
            table->shorts[word] = match_of(code, length);
        }
    }
}

/* The longest symbol that starts `word`. */
GV_INLINE size_t find_match(const matcher *table, uint64_t word) {
    size_t slot = long_slot_of(word);
    size_t shorter = table->shorts[(uint16_t)word];
    size_t longer = table->longs[slot];
    /* With both in registers the choice is a conditional move. As a branch it could not be predicted. */
    __asm__("" : "+r"(shorter), "+r"(longer));
    return (word & table->long_masks[slot]) == table->long_words[slot] ? longer : shorter;
}

typedef struct candidate {
    uint64_t word;
    uint32_t length;
    uint32_t gain;
} candidate;

typedef struct tally {
    candidate *slots;
    size_t capacity; /* A power of two, above the most that a round can count. */
} tally;

static void count_candidate(tally *counts, uint64_t word, uint32_t length) {
    size_t index = (gv_hash_word(word) >> 32) + length;
    for (;; index++) {
        candidate *slot = &counts->slots[index & (counts->capacity - 1)];
        if (slot->length == 0 || (slot->word == word && slot->length == length)) {
            *slot = (candidate){word, length, slot->gain + (length == 1 ? SINGLE_BYTE_WEIGHT : length)};
            return;
        }
    }
}

static void count_piece(tally *counts, const matcher *table, const uint8_t *next, const uint8_t *end,
                        bool join) {
    unsigned previous = 0;
    while (next < end) {
        uint64_t word = gv_bits_word(next);
        unsigned length = (unsigned)(find_match(table, word) >> READ_SHIFT);
        length = length <= (size_t)(end - next) ? length : 1;
        count_candidate(counts, first_bytes(word, length), length);
        if (length > 1) {
            count_candidate(counts, first_bytes(word, 1), 1);
        }
        if (join && previous > 0 && previous < GV_SYMBOL_LONGEST) {
            unsigned joined = GV_MIN(previous + length, GV_SYMBOL_LONGEST);
            count_candidate(counts, first_bytes(gv_bits_word(next - previous), joined), joined);
        }
        previous = length;
        next += length;
    }
}

/* The string that holds a byte. */
static uint32_t string_at(const gv_joined_text *text, int64_t offset) {
    uint32_t low = 0;
    for (uint32_t high = text->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(text->offsets[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

/* Counts `size` bytes in pieces that are spread over the text, and differ from round to round. */
static void count_sample(tally *counts, const matcher *table, const gv_joined_text *text, size_t size,
                         unsigned round) {
    int64_t total = text->offsets[text->count];
    for (uint64_t draw = (uint64_t)round << 32; size > 0; draw++) {
        int64_t offset = (int64_t)((gv_hash_word(draw) >> 8) % (uint64_t)total);
        uint32_t index = string_at(text, offset);
        int64_t start = offset - (offset - text->offsets[index]) % SAMPLE_PIECE;
        size_t length = GV_MIN((size_t)(text->offsets[index + 1] - start), GV_MIN(size, SAMPLE_PIECE));
        count_piece(counts, table, text->bytes + start, text->bytes + start + length, round + 1 < ROUNDS);
        size -= length;
    }
}

static int by_falling_gain(const void *a, const void *b) {
    const candidate *first = a;
    const candidate *second = b;
    if (first->gain != second->gain) {
        return first->gain > second->gain ? -1 : 1;
    }
    return first->word != second->word ? (first->word < second->word ? -1 : 1)
                                       : (int)first->length - (int)second->length;
}

static void choose_symbols(tally *counts, gv_symbols *symbols) {
    size_t count = 0;
    for (size_t i = 0; i < counts->capacity; i++) {
        counts->slots[count] = counts->slots[i];
        count += counts->slots[i].gain > 2 * counts->slots[i].length;
    }
    qsort(counts->slots, count, sizeof(candidate), by_falling_gain);
    uint64_t taken[(1 << LONG_SLOT_BITS) / 64] = {0};
    *symbols = (gv_symbols){0};
    unsigned code = 0;
    for (const candidate *next = counts->slots; next < counts->slots + count && code < GV_SYMBOL_ESCAPE;
         next++) {
        if (next->length >= LONG_SYMBOL) {
            if (gv_bit_test(taken, long_slot_of(next->word))) {
                continue;
            }
            gv_bit_set(taken, long_slot_of(next->word));
        }
        symbols->words[code] = next->word;
        symbols->lengths[code++] = (uint8_t)next->length;
    }
}

gv_status gv_symbols_train(gv_arena *arena, const gv_joined_text *text, gv_symbols *symbols) {
    gv_arena_mark mark = gv_arena_position(arena);
    size_t sample = (size_t)text->offsets[text->count] / SAMPLE_SHARE;
    sample = GV_MIN(GV_MAX(sample, LEAST_SAMPLE), MOST_SAMPLE);
    /* A symbol of one byte counts at most one new candidate besides itself, and a longer one two. */
    tally counts = {.capacity = gv_power_of_two(sample + sample / 4 + UINT8_MAX + 1)};
    counts.slots = gv_arena_array(arena, candidate, counts.capacity);
    matcher *table = gv_arena_array(arena, matcher, 1);
    GV_NEED(counts.slots && table);
    *symbols = (gv_symbols){0};
    for (unsigned round = 0; round < ROUNDS; round++) {
        memset(counts.slots, 0, counts.capacity * sizeof(candidate));
        build_matcher(table, symbols, NO_TERMINATOR);
        count_sample(&counts, table, text, sample * (round + 2) / (ROUNDS + 1), round);
        choose_symbols(&counts, symbols);
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

/* A run of strings being compressed. Each symbol depends on the one before, so a processor is kept busy only
 * by several runs at once. */
typedef struct lane {
    const uint8_t *read;
    uint8_t *written;
    uint8_t **end; /* Gets the end of the current string's codes. */
} lane;

GV_INLINE void step(const matcher *table, lane *at) {
    uint64_t word = gv_bits_word(at->read);
    size_t found = find_match(table, word);
    at->written[1] = (uint8_t)word;
    at->written[0] = (uint8_t)found;
    *at->end = at->written;
    at->read += found >> READ_SHIFT;
    at->written += (found >> WRITTEN_SHIFT) & WRITTEN_MASK;
    at->end += (found >> ENDS_SHIFT) & 1;
}

static void run_lanes(const matcher *table, const lane starts[LANES + 1]) {
    lane lanes[LANES];
    memcpy(lanes, starts, sizeof lanes);
    for (;;) {
        ptrdiff_t left = PTRDIFF_MAX;
        for (size_t i = 0; i < LANES; i++) {
            left = GV_MIN(left, starts[i + 1].read - lanes[i].read);
        }
        if (left < GV_SYMBOL_LONGEST) {
            break;
        }
        for (ptrdiff_t steps = left / GV_SYMBOL_LONGEST; steps > 0; steps--) {
#pragma GCC unroll 8
            for (size_t i = 0; i < LANES; i++) {
                step(table, &lanes[i]);
            }
        }
    }
    for (size_t i = 0; i < LANES; i++) {
        for (lane rest = lanes[i]; rest.read < starts[i + 1].read;) {
            step(table, &rest);
        }
    }
}

/* A byte that the text lacks. The first one tried is in no UTF-8. */
static int find_terminator(const gv_joined_text *text) {
    int byte = UINT8_MAX;
    while (byte != NO_TERMINATOR && memchr(text->bytes, byte, (size_t)text->offsets[text->count])) {
        byte--;
    }
    return byte;
}

static void terminate_strings(const gv_joined_text *text, int terminator, uint8_t *terminated) {
    const int64_t *offsets = text->offsets;
    for (size_t i = 0, count = text->count; i < count; i++) {
        const uint8_t *string = text->bytes + offsets[i];
        size_t length = (size_t)(offsets[i + 1] - offsets[i]);
        size_t copied = 0;
        do {
            memcpy(terminated + copied, string + copied, GV_PADDING);
            copied += GV_PADDING;
        } while (copied < length);
        terminated[length] = (uint8_t)terminator;
        terminated += length + 1;
    }
}

gv_status gv_symbols_compress(gv_arena *arena, const gv_symbols *symbols, const gv_joined_text *text,
                              gv_joined_text *codes) {
    int terminator = find_terminator(text);
    if (terminator == NO_TERMINATOR) {
        *codes = *text;
        return GV_OK;
    }
    size_t count = text->count;
    size_t size = (size_t)text->offsets[count] + count;
    matcher *table = gv_arena_array(arena, matcher, 1);
    uint8_t *terminated = gv_arena_array(arena, uint8_t, size);
    uint8_t **ends = gv_arena_array(arena, uint8_t *, count);
    *codes = (gv_joined_text){gv_arena_array(arena, uint8_t, 2 * size),
                              gv_arena_array(arena, int64_t, count + 1), text->count};
    GV_NEED(table && terminated && ends && codes->bytes && codes->offsets);
    build_matcher(table, symbols, terminator);
    terminate_strings(text, terminator, terminated);
    /* Each lane writes where its codes would start if every byte before were escaped. */
    lane starts[LANES + 1];
    for (size_t i = 0; i <= LANES; i++) {
        size_t string = count * i / LANES;
        size_t offset = (size_t)text->offsets[string] + string;
        starts[i] = (lane){terminated + offset, codes->bytes + 2 * offset, ends + string};
    }
    run_lanes(table, starts);
    int64_t *offset = codes->offsets;
    *offset = 0;
    for (const lane *start = starts; start < starts + LANES; start++) {
        int64_t base = *offset;
        for (uint8_t **end = start->end; end < start[1].end; end++) {
            *++offset = base + (*end - start->written);
        }
        memmove(codes->bytes + base, start->written, (size_t)(*offset - base));
    }
    return GV_OK;
}
