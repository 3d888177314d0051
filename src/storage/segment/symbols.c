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

/* A code in the low byte and the length of its symbol in the high one. */
typedef uint16_t match;

static match match_of(unsigned code, unsigned length) {
    return (match)(code | length << 8);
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

static void build_matcher(matcher *table, const gv_symbols *symbols) {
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
    for (size_t second = 0; second <= UINT8_MAX; second++) {
        memcpy(table->shorts + (second << 8), singles, sizeof(match) << 8);
    }
    for (unsigned code = 0; code < GV_SYMBOL_ESCAPE; code++) {
        unsigned length = symbols->lengths[code];
        uint64_t word = symbols->words[code];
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

/* Without a branch, which could not be predicted. */
GV_INLINE unsigned choose(bool condition, unsigned yes, unsigned no) {
    return no ^ ((yes ^ no) & -(unsigned)condition);
}

/* The longest symbol that starts `word` or, if that is longer than `left`, its first byte alone. */
GV_INLINE unsigned find_match(const matcher *table, uint64_t word, size_t left) {
    size_t slot = long_slot_of(word);
    unsigned single = table->singles[(uint8_t)word];
    unsigned shorter = table->shorts[(uint16_t)word];
    unsigned longer = table->longs[slot];
    unsigned found = choose((word & table->long_masks[slot]) == table->long_words[slot], longer, shorter);
    return choose(found >> 8 <= left, found, single);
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
        unsigned length = find_match(table, word, (size_t)(end - next)) >> 8;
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
        build_matcher(table, symbols);
        count_sample(&counts, table, text, sample * (round + 2) / (ROUNDS + 1), round);
        choose_symbols(&counts, symbols);
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

/* A run of strings being compressed. Each symbol depends on the one before, so a processor is kept busy only
 * by several runs at once. */
typedef struct lane {
    int64_t read;
    int64_t written;
    size_t string; /* Among those that are not empty. */
} lane;

typedef struct compression {
    const matcher *table;
    const uint8_t *text;
    const int64_t *ends; /* Of the strings that are not empty. */
    uint8_t *codes;
    int64_t *code_ends;
} compression;

GV_INLINE void step(const compression *job, lane *at) {
    uint64_t word = gv_bits_word(job->text + at->read);
    int64_t end = job->ends[at->string];
    unsigned found = find_match(job->table, word, (size_t)(end - at->read));
    uint16_t pair = (uint16_t)((found & UINT8_MAX) | word << 8);
    memcpy(job->codes + at->written, &pair, sizeof pair);
    at->written += 1 + ((found & UINT8_MAX) == GV_SYMBOL_ESCAPE);
    at->read += found >> 8;
    job->code_ends[at->string] = at->written;
    at->string += at->read == end;
}

/* Each lane writes where its codes would start if every byte before were escaped. */
static void run_lanes(const compression job, const lane starts[LANES + 1]) {
    lane lanes[LANES];
    memcpy(lanes, starts, sizeof lanes);
    for (;;) {
        int64_t left = INT64_MAX;
        for (size_t i = 0; i < LANES; i++) {
            left = GV_MIN(left, starts[i + 1].read - lanes[i].read);
        }
        if (left < GV_SYMBOL_LONGEST) {
            break;
        }
        for (int64_t steps = left / GV_SYMBOL_LONGEST; steps > 0; steps--) {
#pragma GCC unroll 4
            for (size_t i = 0; i < LANES; i++) {
                step(&job, &lanes[i]);
            }
        }
    }
    for (size_t i = 0; i < LANES; i++) {
        for (lane rest = lanes[i]; rest.read < starts[i + 1].read;) {
            step(&job, &rest);
        }
    }
}

static void close_gaps(const compression *job, const lane starts[LANES + 1]) {
    int64_t size = 0;
    for (size_t i = 0; i < LANES; i++) {
        if (starts[i].string == starts[i + 1].string) {
            continue;
        }
        int64_t length = job->code_ends[starts[i + 1].string - 1] - starts[i].written;
        memmove(job->codes + size, job->codes + starts[i].written, (size_t)length);
        for (size_t string = starts[i].string; string < starts[i + 1].string; string++) {
            job->code_ends[string] -= starts[i].written - size;
        }
        size += length;
    }
}

gv_status gv_symbols_compress(gv_arena *arena, const gv_symbols *symbols, const gv_joined_text *text,
                              gv_joined_text *codes) {
    size_t slots = (size_t)text->count + 1;
    matcher *table = gv_arena_array(arena, matcher, 1);
    int64_t *ends = gv_arena_array(arena, int64_t, 2 * slots);
    *codes = (gv_joined_text){gv_arena_array(arena, uint8_t, 2 * (size_t)text->offsets[text->count]),
                              gv_arena_array(arena, int64_t, slots), text->count};
    GV_NEED(table && ends && codes->bytes && codes->offsets);
    build_matcher(table, symbols);
    size_t filled = 0;
    for (uint32_t i = 0; i < text->count; i++) {
        ends[filled] = text->offsets[i + 1];
        filled += text->offsets[i + 1] > text->offsets[i];
    }
    lane starts[LANES + 1];
    for (size_t i = 0; i <= LANES; i++) {
        size_t string = filled * i / LANES;
        int64_t read = string == 0 ? 0 : ends[string - 1];
        starts[i] = (lane){read, 2 * read, string};
    }
    int64_t *code_offsets = ends + slots;
    compression job = {table, text->bytes, ends, codes->bytes, code_offsets + 1};
    run_lanes(job, starts);
    close_gaps(&job, starts);
    code_offsets[0] = 0;
    codes->offsets[0] = 0;
    for (uint32_t i = 0; i < text->count; i++) {
        code_offsets += text->offsets[i + 1] > text->offsets[i];
        codes->offsets[i + 1] = *code_offsets;
    }
    return GV_OK;
}
