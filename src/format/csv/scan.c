/* One loop, built once for each instruction set. A block becomes bit masks; only its quotes are looked at one
 * by one. */
#include "format/csv/scan.h"

#include "base/cpu.h"
#include "format/text/digits.h"
#include "format/text/window.h"

#if GV_X86
#include <immintrin.h>
#endif

enum {
    FIRST_CAPACITY = 32768
};

typedef struct scan {
    const gv_csv_dialect *dialect;
    const char *text;
    uint32_t size;
    gv_csv_index *index;
    uint32_t end_count;
    uint32_t escaped_until;
    bool in_quotes;
} scan;

/* A bit for each byte of the block that equals `byte`, or that is not ASCII. */
typedef uint64_t (*matcher)(const char *block, char byte);
typedef uint64_t (*high_finder)(const char *block);
/* Writes `base` plus the number of each bit. May write junk after them, up to GV_CSV_BLOCK entries in all. */
typedef void (*flattener)(uint32_t *out, uint32_t base, uint64_t bits);
/* Appends, for each bit of `chosen`, `base` plus its rank among the bits of `all`. */
typedef void (*ranker)(uint32_t *out, uint32_t base, uint64_t chosen, uint64_t all);

GV_INLINE uint64_t load_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

GV_INLINE uint64_t match_portable(const char *block, char byte) {
    const uint64_t low_bits = GV_EVERY_BYTE(INT8_MAX);
    const uint64_t gather_top_bits = UINT64_C(0x0002040810204081);
    uint64_t mask = 0;
    for (size_t i = 0; i < GV_CSV_BLOCK; i += sizeof(uint64_t)) {
        uint64_t word = load_word(block + i) ^ GV_EVERY_BYTE(byte);
        uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits);
        mask |= (zeros * gather_top_bits) >> 56 << i;
    }
    return mask;
}

GV_INLINE uint64_t find_high_portable(const char *block) {
    uint64_t any = 0;
    for (size_t i = 0; i < GV_CSV_BLOCK; i += sizeof(uint64_t)) {
        any |= load_word(block + i);
    }
    return any & GV_EVERY_BYTE(0x80);
}

/* In groups, since a branch for each bit would be mispredicted in every block. */
GV_INLINE void flatten_in_groups(uint32_t *out, uint32_t base, uint64_t bits) {
    do {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) {
            *out++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
            bits &= bits - 1;
        }
    } while (bits);
}

GV_INLINE void rank_in_groups(uint32_t *out, uint32_t base, uint64_t chosen, uint64_t all) {
    do {
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            *out++ = base + (uint32_t)__builtin_popcountll(all & (chosen - 1) & ~chosen);
            chosen &= chosen - 1;
        }
    } while (chosen);
}

static bool is_field_end(const scan *state, char byte) {
    return byte == state->dialect->delimiter || gv_is_line_end(byte);
}

static bool starts_field(const scan *state, uint32_t position) {
    for (; position > 0 && !is_field_end(state, state->text[position - 1]); position--) {
        if (!state->dialect->skips_spaces || state->text[position - 1] != ' ') {
            return false;
        }
    }
    return true;
}

/* `line_ends` has those in this block that come before the quote in question. */
static bool is_in_comment(const scan *state, uint32_t base, uint64_t line_ends) {
    const gv_csv_index *index = state->index;
    uint32_t start = line_ends ? base + GV_CSV_BLOCK - (uint32_t)__builtin_clzll(line_ends)
                               : gv_csv_line_start(index, index->line_count);
    return state->text[start] == state->dialect->comment;
}

/* Steps through a block's quotes and escapes, and gives a bit for each byte that is inside quotes. */
GV_INLINE uint64_t find_quoted(scan *state, uint32_t base, uint64_t marks, uint64_t line_ends) {
    const gv_csv_dialect *dialect = state->dialect;
    uint64_t inside = state->in_quotes ? UINT64_MAX : 0;
    for (; marks; marks &= marks - 1) {
        uint64_t onwards = marks | -marks;
        uint32_t position = base + (uint32_t)__builtin_ctzll(marks);
        const char *mark = state->text + position;
        if (!state->in_quotes) {
            if (*mark == dialect->quote && starts_field(state, position) &&
                !(dialect->comment && is_in_comment(state, base, line_ends & ~inside & ~onwards))) {
                state->in_quotes = true;
                inside ^= onwards;
            }
        } else if (position < state->escaped_until) {
            continue;
        } else if (mark[1] == dialect->quote || mark[1] == mark[0]) {
            state->escaped_until = position + 2;
            state->index->has_escapes = true;
        } else if (*mark == dialect->quote) {
            state->in_quotes = false;
            inside ^= onwards;
            state->index->has_bad_quotes |= !is_field_end(state, mark[1]);
        }
    }
    return inside;
}

GV_INLINE void scan_blocks(scan *shared, matcher match, high_finder find_high, flattener flatten,
                           ranker rank) {
    scan state = *shared;
    const gv_csv_dialect dialect = *state.dialect;
    gv_csv_index *index = state.index;
    uint32_t *ends = index->ends;
    uint32_t line_count = 0;
    uint64_t high = 0;
    uint64_t after_gap = 1;
    uint32_t base = 0;
    for (;
         base < state.size && line_count < GV_BATCH_ROWS - GV_CSV_BLOCK && state.end_count < index->capacity;
         base += GV_CSV_BLOCK) {
        const char *block = state.text + base;
        uint64_t valid =
            state.size - base >= GV_CSV_BLOCK ? UINT64_MAX : (UINT64_C(1) << (state.size - base)) - 1;
        uint64_t feeds = match(block, '\n') & valid;
        uint64_t returns = match(block, '\r') & valid;
        uint64_t separators = match(block, dialect.delimiter) & valid;
        uint64_t marks = dialect.quote ? match(block, dialect.quote) : 0;
        uint64_t line_ends = feeds;
        high |= find_high(block);
        if (returns) {
            index->has_returns = true;
            line_ends |= returns & ~(feeds >> 1 | (uint64_t)(block[GV_CSV_BLOCK] == '\n') << 63);
        }
        if (GV_UNLIKELY(dialect.merges_delimiters)) {
            uint64_t gaps = separators | feeds | returns;
            separators &= ~(gaps << 1 | after_gap);
            after_gap = gaps >> 63;
        }
        uint64_t field_ends = separators | feeds | returns;
        if (GV_UNLIKELY(marks | state.in_quotes)) {
            index->line_count = line_count;
            marks |= dialect.escape ? match(block, dialect.escape) : 0;
            uint64_t inside = find_quoted(&state, base, marks & valid, line_ends);
            index->has_quoted_line_ends |= (line_ends & inside) != 0;
            line_ends &= ~inside;
            field_ends &= ~inside;
        }
        flatten(ends + state.end_count, base, field_ends);
        rank(index->lines + line_count + 1, state.end_count, line_ends, field_ends);
        state.end_count += (uint32_t)__builtin_popcountll(field_ends);
        line_count += (uint32_t)__builtin_popcountll(line_ends);
    }
    index->line_count = line_count;
    index->is_full = base < state.size;
    index->has_non_ascii = high != 0;
    *shared = state;
}

static void scan_portable(scan *state) {
    scan_blocks(state, match_portable, find_high_portable, flatten_in_groups, rank_in_groups);
}

#if GV_X86

GV_TARGET_AVX2 GV_INLINE uint64_t top_bits_avx2(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

GV_TARGET_AVX2 GV_INLINE uint64_t match_avx2(const char *block, char byte) {
    const __m256i_u *halves = (const __m256i_u *)block;
    __m256i wanted = _mm256_set1_epi8(byte);
    return top_bits_avx2(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted),
                         _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));
}

GV_TARGET_AVX2 GV_INLINE uint64_t find_high_avx2(const char *block) {
    const __m256i_u *halves = (const __m256i_u *)block;
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_or_si256(_mm256_loadu_si256(halves), _mm256_loadu_si256(halves + 1)));
}

GV_TARGET_AVX2 GV_INLINE void rank_avx2(uint32_t *out, uint32_t base, uint64_t chosen, uint64_t all) {
    uint64_t ranks = _pext_u64(chosen, all);
    do {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            *out++ = base + (uint32_t)_tzcnt_u64(ranks);
            ranks = _blsr_u64(ranks);
        }
    } while (ranks);
}

GV_TARGET_AVX2 static void scan_avx2(scan *state) {
    scan_blocks(state, match_avx2, find_high_avx2, flatten_in_groups, rank_avx2);
}

#define TARGET_VBMI2 __attribute__((target("avx512f,avx512bw,avx512vbmi2,avx2,bmi,bmi2,popcnt")))

TARGET_VBMI2 GV_INLINE uint64_t match_avx512(const char *block, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
}

TARGET_VBMI2 GV_INLINE uint64_t find_high_avx512(const char *block) {
    return _mm512_movepi8_mask(_mm512_loadu_si512(block));
}

TARGET_VBMI2 GV_INLINE void flatten_avx512(uint32_t *out, uint32_t base, uint64_t bits) {
    const __m512i lane_numbers = _mm512_add_epi8(
        _mm512_set1_epi64(0x0706050403020100),
        _mm512_set_epi64(GV_EVERY_BYTE(56), GV_EVERY_BYTE(48), GV_EVERY_BYTE(40), GV_EVERY_BYTE(32),
                         GV_EVERY_BYTE(24), GV_EVERY_BYTE(16), GV_EVERY_BYTE(8), 0));
    const int step = sizeof(__m128i);
    __m512i numbers = _mm512_mask_compress_epi8(lane_numbers, bits, lane_numbers);
    int left = __builtin_popcountll(bits);
    do {
        __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(numbers));
        _mm512_storeu_si512(out, _mm512_add_epi32(widened, _mm512_set1_epi32((int)base)));
        numbers = _mm512_alignr_epi32(numbers, numbers, sizeof(__m128i) / sizeof(uint32_t));
        out += step;
        left -= step;
    } while (left > 0);
}

TARGET_VBMI2 GV_INLINE void rank_avx512(uint32_t *out, uint32_t base, uint64_t chosen, uint64_t all) {
    flatten_avx512(out, base, _pext_u64(chosen, all));
}

TARGET_VBMI2 static void scan_avx512(scan *state) {
    scan_blocks(state, match_avx512, find_high_avx512, flatten_avx512, rank_avx512);
}

#endif

static void scan_fastest(scan *state) {
#if GV_X86
    if (gv_simd_level() == GV_SIMD_AVX512 && __builtin_cpu_supports("avx512vbmi2")) {
        scan_avx512(state);
        return;
    }
    if (gv_simd_level() >= GV_SIMD_AVX2) {
        scan_avx2(state);
        return;
    }
#endif
    scan_portable(state);
}

static gv_status grow(gv_memory *memory, gv_csv_index *index, uint32_t width) {
    uint32_t capacity = index->ends ? index->capacity * 2 : GV_MAX(FIRST_CAPACITY, width);
    uint32_t *ends = gv_new_array(memory, uint32_t, 2 * ((size_t)capacity + 2 * GV_CSV_BLOCK));
    GV_NEED(ends);
    gv_free(index->ends);
    index->ends = ends;
    index->capacity = capacity;
    return GV_OK;
}

gv_status gv_csv_scan(gv_memory *memory, const gv_csv_dialect *dialect, const char *text, size_t size,
                      bool is_last, gv_csv_index *index) {
    if (!is_last && size > 0 && text[size - 1] == '\r') {
        size--;
    }
    scan state;
    for (bool needs_room = !index->ends;; needs_room = true) {
        if (needs_room) {
            GV_TRY(grow(memory, index, dialect->width));
        }
        state =
            (scan){.dialect = dialect, .text = text, .size = (uint32_t)size, .index = index, .end_count = 1};
        index->ends[0] = UINT32_MAX;
        index->lines[0] = 0;
        index->has_returns = false;
        index->has_quoted_line_ends = false;
        index->has_escapes = false;
        index->has_bad_quotes = false;
        scan_fastest(&state);
        if (index->line_count > 0 || !index->is_full) {
            break;
        }
    }
    index->ends_in_quotes = state.in_quotes && !index->is_full;
    if (is_last && !index->is_full && gv_csv_line_start(index, index->line_count) < size) {
        index->has_bad_quotes |= state.in_quotes;
        index->ends[state.end_count] = (uint32_t)size;
        index->lines[++index->line_count] = state.end_count;
    }
    return GV_OK;
}
