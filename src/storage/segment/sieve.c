/* Wherever a pattern occurs, one symbol covers its middle byte, and that symbol and its two neighbours agree
 * with the pattern as far as they overlap it. Tables say for each code how it could play each of these parts.
 * A string with an escape is never ruled out. */
#include "storage/segment/sieve.h"

#include "base/cpu.h"

#if GV_X86
#include <immintrin.h>
#endif

enum {
    CODES = GV_SYMBOL_ESCAPE + 1,
    REACH = 2 * GV_SYMBOL_LONGEST, /* Of a symbol and its neighbour, on either side of the middle byte. */
    CHUNK = 512,
    BLOCK = 64,
};

/* The pattern around one of its bytes, which is at REACH, and which of those bytes it has. */
typedef struct window {
    uint8_t bytes[2 * REACH];
    uint8_t known[2 * REACH];
} window;

/* Bit n is for n bytes of the covering symbol that come before the middle byte, or after it. */
typedef struct parts {
    uint8_t covers_after_lead[CODES];
    uint8_t precedes[CODES];
    uint8_t covers_before_trail[CODES];
    uint8_t follows[CODES];
} parts;

static window window_at(const gv_string *pattern, uint32_t middle) {
    window around = {0};
    uint32_t before = GV_MIN(middle, REACH);
    uint32_t size = before + GV_MIN(pattern->length - middle, REACH);
    memcpy(around.bytes + REACH - before, gv_string_data(pattern) + middle - before, size);
    memset(around.known + REACH - before, UINT8_MAX, size);
    return around;
}

/* Whether the bytes of `word` that `mask` marks agree with the eight at `offset`. */
GV_INLINE bool agrees(const window *around, size_t offset, uint64_t word, uint64_t mask) {
    return ((word ^ gv_bits_word(around->bytes + offset)) & gv_bits_word(around->known + offset) & mask) == 0;
}

GV_INLINE uint64_t unused_bits(const gv_symbols *symbols, size_t code) {
    return (64 - 8 * (uint64_t)symbols->lengths[code]) % 64;
}

GV_INLINE void find_parts_loop(const gv_symbols *symbols, const window *around, parts *restrict found) {
    for (size_t code = 0; code < CODES; code++) {
        uint64_t word = symbols->words[code];
        uint64_t unused = unused_bits(symbols, code);
        uint64_t mask = UINT64_MAX >> unused;
        uint64_t bits = 0;
#pragma GCC unroll 8
        for (size_t n = 0; n < GV_SYMBOL_LONGEST; n++) {
            size_t lead = REACH - n;
            size_t trail = REACH + 1 + n;
            bits |= ((uint64_t)agrees(around, lead, word, mask) |
                     (uint64_t)agrees(around, lead - sizeof word, word << unused, mask << unused) << 8 |
                     (uint64_t)agrees(around, trail - sizeof word, word << unused, mask << unused) << 16 |
                     (uint64_t)agrees(around, trail, word, mask) << 24)
                    << n;
        }
        uint64_t inside = ((uint64_t)1 << symbols->lengths[code]) - 1;
        found->covers_after_lead[code] = (uint8_t)(bits & inside);
        found->precedes[code] = (uint8_t)(bits >> 8);
        found->covers_before_trail[code] = (uint8_t)(bits >> 16 & inside);
        found->follows[code] = (uint8_t)(bits >> 24);
    }
}
GV_VECTORIZED(void, find_parts, (const gv_symbols *symbols, const window *around, parts *found),
              (symbols, around, found), find_parts_loop)

/* These give the first place from `next` on where a code may cover the middle byte, or one from `end` on. */
static const uint8_t *next_candidate(const parts *table, const uint8_t *next, const uint8_t *end) {
    for (; next < end; next++) {
        bool leads = table->covers_after_lead[next[0]] & table->precedes[next[-1]];
        if (GV_UNLIKELY(leads | (next[0] == GV_SYMBOL_ESCAPE)) &&
            (next[0] == GV_SYMBOL_ESCAPE ||
             (table->covers_before_trail[next[0]] & table->follows[next[1]]))) {
            break;
        }
    }
    return next;
}

#if GV_X86
#define TARGET_VBMI __attribute__((target("avx512f,avx512bw,avx512vbmi")))

TARGET_VBMI GV_INLINE __m512i look_up(const uint8_t *table, __m512i codes) {
    __m512i low =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(table), codes, _mm512_loadu_si512(table + BLOCK));
    __m512i high = _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 2 * BLOCK), codes,
                                            _mm512_loadu_si512(table + 3 * BLOCK));
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(codes), low, high);
}

TARGET_VBMI static const uint8_t *next_candidate_vbmi(const parts *table, const uint8_t *next,
                                                      const uint8_t *end) {
    for (; next < end; next += BLOCK) {
        __builtin_prefetch(next + 32 * BLOCK);
        __m512i codes = _mm512_loadu_si512(next);
        __mmask64 hits = _mm512_test_epi8_mask(look_up(table->covers_after_lead, codes),
                                               look_up(table->precedes, _mm512_loadu_si512(next - 1))) &
                         _mm512_test_epi8_mask(look_up(table->covers_before_trail, codes),
                                               look_up(table->follows, _mm512_loadu_si512(next + 1)));
        hits |= _mm512_cmpeq_epi8_mask(codes, _mm512_set1_epi8((char)GV_SYMBOL_ESCAPE));
        if (hits) {
            return next + __builtin_ctzll(hits);
        }
    }
    return next;
}
#endif

static void sieve_anywhere(const parts *table, const uint8_t *codes, const int64_t *offsets, uint32_t count,
                           uint8_t *flags) {
    const uint8_t *(*search)(const parts *, const uint8_t *, const uint8_t *) = next_candidate;
#if GV_X86
    if (gv_simd_level() == GV_SIMD_AVX512 && __builtin_cpu_supports("avx512vbmi")) {
        search = next_candidate_vbmi;
    }
#endif
    memset(flags, 0, count);
    const uint8_t *end = codes + offsets[count];
    for (uint32_t row = 0; row < count; row++) {
        const uint8_t *candidate = search(table, codes + offsets[row], end);
        if (candidate >= end) {
            return;
        }
        while (codes + offsets[row + 1] <= candidate) {
            row++;
        }
        flags[row] = 1;
    }
}

/* With the window at the pattern's first byte, that is where the first symbol starts. */
static void sieve_starts(const parts *table, const uint8_t *codes, const int64_t *offsets, uint32_t count,
                         uint8_t *restrict flags) {
    for (uint32_t row = 0; row < count; row++) {
        const uint8_t *start = codes + offsets[row];
        __builtin_prefetch(start + 32 * BLOCK);
        bool goes_on = (table->covers_before_trail[start[0]] & table->follows[start[1]]) != 0;
        flags[row] = (table->covers_after_lead[start[0]] & 1 & (goes_on | (start[1] == GV_SYMBOL_ESCAPE))) |
                     (start[0] == GV_SYMBOL_ESCAPE);
    }
}

/* The parts for the symbols that were last seen. */
typedef struct notes {
    parts table;
    gv_symbols symbols;
} notes;

static gv_status update_notes(gv_text_pattern *pattern, const gv_symbols *symbols) {
    notes *kept = pattern->notes;
    if (kept && memcmp(&kept->symbols, symbols, sizeof *symbols) == 0) {
        return GV_OK;
    }
    pattern->notes = kept = kept ? kept : gv_arena_new(pattern->arena, notes);
    GV_NEED(kept);
    window around = window_at(&pattern->text, pattern->at_start ? 0 : (pattern->text.length - 1) / 2);
    find_parts(symbols, &around, &kept->table);
    kept->symbols = *symbols;
    return GV_OK;
}

gv_status gv_texts_sieve(const gv_texts *texts, gv_text_pattern *pattern, uint32_t first, uint32_t count,
                         uint8_t *flags) {
    GV_TRY(update_notes(pattern, (const gv_symbols *)(texts + 1)));
    const notes *kept = pattern->notes;
    for (uint32_t done = 0; done < count; done += CHUNK) {
        int64_t offsets[CHUNK + 1];
        uint32_t size = GV_MIN(count - done, CHUNK);
        gv_integers_read(gv_texts_offsets(texts), first + done, size + 1, offsets);
        (pattern->at_start ? sieve_starts : sieve_anywhere)(
            &kept->table, (const uint8_t *)texts + texts->bytes_at, offsets, size, flags + done);
    }
    return GV_OK;
}
