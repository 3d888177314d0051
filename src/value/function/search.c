/* STARTS WITH, ENDS WITH and CONTAINS. They work on bytes, which is right for UTF-8, and need no padding
 * after a string. */
#include "base/cpu.h"
#include "value/function/family.h"

#if GV_X86
#include <immintrin.h>
#endif

typedef enum placement {
    AT_START,
    AT_END,
    ANYWHERE
} placement;

enum {
    /* Testing candidates one by one is quadratic at worst, so longer patterns are left to memmem. */
    SHORT_PATTERN = 64,
    WIDEST_GAP = 256
};

static bool occurs(placement place, const gv_string *text, const gv_string *pattern) {
    if (pattern->length > text->length) {
        return false;
    }
    const char *data = gv_string_data(text);
    if (place == ANYWHERE) {
        return memmem(data, text->length, gv_string_data(pattern), pattern->length) != NULL;
    }
    return memcmp(data + (place == AT_END ? text->length - pattern->length : 0), gv_string_data(pattern),
                  pattern->length) == 0;
}

static gv_status search(const gv_call *call, const gv_value *arguments, gv_value *result) {
    bool strings = arguments[0].kind == GV_STRING && arguments[1].kind == GV_STRING;
    *result = strings
                  ? gv_boolean(occurs(call->function->variant, &arguments[0].string, &arguments[1].string))
                  : gv_null();
    return GV_OK;
}

/* Compares the length and the first four bytes, which every view holds. */
GV_INLINE void prefix_loop(const gv_string *restrict texts, gv_string pattern, size_t count,
                           uint8_t *restrict out) {
    uint32_t mask =
        pattern.length >= GV_STRING_PREFIX ? UINT32_MAX : ((uint32_t)1 << (8 * pattern.length)) - 1;
    uint32_t prefix = (uint32_t)(pattern.words[0] >> 32);
    for (size_t i = 0; i < count; i++) {
        uint64_t head = texts[i].words[0];
        out[i] = (((uint32_t)(head >> 32) & mask) == prefix) & ((uint32_t)head >= pattern.length);
    }
}
GV_VECTORIZED(void, test_prefixes, (const gv_string *texts, gv_string pattern, size_t count, uint8_t *out),
              (texts, pattern, count, out), prefix_loop)

/* Compares the last two bytes. */
static void test_suffixes(const gv_string *texts, const gv_string *pattern, uint32_t count,
                          uint8_t *restrict out) {
    uint32_t length = pattern->length;
    uint32_t back = GV_MIN(length, 2);
    char last = gv_string_data(pattern)[length - 1];
    char before = gv_string_data(pattern)[length - back];
    for (uint32_t i = 0; i < count; i++) {
        const char *end = gv_string_data(&texts[i]) + GV_MAX(texts[i].length, 2);
        bool single = texts[i].length == 1;
        out[i] =
            (texts[i].length >= length) & (end[-1 - single] == last) & (end[-(int)back - single] == before);
    }
}

/* Decides the rows that a quick test let through. */
static void confirm(placement place, const gv_string *texts, const gv_string *pattern, uint32_t count,
                    uint8_t *out) {
    for (uint8_t *next = out; (next = memchr(next, 1, count - (size_t)(next - out))); next++) {
        *next = occurs(place, &texts[next - out], pattern);
    }
}

#if GV_X86
/* These look for places where the pattern's first, middle and last bytes match, many at a time. */
GV_TARGET_AVX512 static void contains_avx512(const gv_string *texts, const gv_string *pattern, uint32_t count,
                                             uint8_t *restrict out) {
    enum {
        WIDTH = 32
    };
    const char *wanted = gv_string_data(pattern);
    const int64_t last = pattern->length - 1;
    const int64_t middle = last / 2;
    const __m256i firsts = _mm256_set1_epi8(wanted[0]);
    const __m256i middles = _mm256_set1_epi8(wanted[middle]);
    const __m256i lasts = _mm256_set1_epi8(wanted[last]);
    const __mmask64 whole = _bzhi_u64(UINT64_MAX, pattern->length);
    const __m512i wanted_bytes = _mm512_maskz_loadu_epi8(whole, wanted);
    for (uint32_t i = 0; i < count; i++) {
        const char *text = gv_string_data(&texts[i]);
        bool found = false;
        for (int64_t places = texts[i].length - last; places > 0 && !found; places -= WIDTH, text += WIDTH) {
            __mmask32 live = _bzhi_u32(UINT32_MAX, (unsigned)GV_MIN(places, WIDTH));
            __mmask32 hits = _mm256_mask_cmpeq_epi8_mask(live, _mm256_maskz_loadu_epi8(live, text), firsts);
            hits = _mm256_mask_cmpeq_epi8_mask(hits, _mm256_maskz_loadu_epi8(live, text + middle), middles);
            hits = _mm256_mask_cmpeq_epi8_mask(hits, _mm256_maskz_loadu_epi8(live, text + last), lasts);
            for (; hits && !found; hits &= hits - 1) {
                found = !_mm512_cmpneq_epi8_mask(_mm512_maskz_loadu_epi8(whole, text + __builtin_ctz(hits)),
                                                 wanted_bytes);
            }
        }
        out[i] = found;
    }
}

/* The bytes from the first long string to the last, if those lie in order with next to nothing between them,
 * as they do when read from a file. No page can lie in so small a gap, so all these bytes are readable. */
static bool find_stretch(const gv_string *texts, uint32_t count, const char **start, const char **end) {
    uint32_t first = 0;
    while (first < count && texts[first].length <= GV_STRING_INLINE) {
        first++;
    }
    if (first == count) {
        return false;
    }
    uint64_t reached = texts[first].words[1];
    uint64_t gaps = 0;
    for (uint32_t i = first; i < count; i++) {
        uint64_t is_long = -(uint64_t)(texts[i].length > GV_STRING_INLINE);
        gaps |= (texts[i].words[1] - reached) & is_long;
        reached ^= (reached ^ (texts[i].words[1] + texts[i].length)) & is_long;
    }
    *start = texts[first].pointer;
    *end = (const char *)reached;
    return gaps < WIDEST_GAP;
}

/* The first place from `text` on, and before `end`, where the pattern's first, middle and last bytes match;
 * else `end`. */
GV_TARGET_AVX512 __attribute__((no_sanitize_address)) static const char *
next_candidate(const char *text, const char *end, const gv_string *pattern) {
    enum {
        WIDTH = 64
    };
    const char *wanted = gv_string_data(pattern);
    const size_t last = pattern->length - 1;
    const __m512i firsts = _mm512_set1_epi8(wanted[0]);
    const __m512i middles = _mm512_set1_epi8(wanted[last / 2]);
    const __m512i lasts = _mm512_set1_epi8(wanted[last]);
    for (; text < end; text += WIDTH) {
        __mmask64 live = _bzhi_u64(UINT64_MAX, (unsigned)GV_MIN(end - text, WIDTH));
        __mmask64 hits = _mm512_mask_cmpeq_epi8_mask(live, _mm512_maskz_loadu_epi8(live, text), firsts) &
                         _mm512_cmpeq_epi8_mask(_mm512_maskz_loadu_epi8(live, text + last / 2), middles) &
                         _mm512_cmpeq_epi8_mask(_mm512_maskz_loadu_epi8(live, text + last), lasts);
        if (hits) {
            return text + __builtin_ctzll(hits);
        }
    }
    return end;
}

/* Searches a stretch without regard to where its strings end, since a loop for each ends at a place that
 * cannot be predicted. Then only the strings that hold a candidate, and the inline ones, are looked at. */
static gv_status contains_in_stretch(gv_arena *arena, const gv_string *texts, const gv_string *pattern,
                                     uint32_t count, uint8_t *restrict out) {
    const char *start;
    const char *end;
    if (!find_stretch(texts, count, &start, &end) || (size_t)(end - start) < pattern->length) {
        contains_avx512(texts, pattern, count, out);
        return GV_OK;
    }
    uint32_t *rows = gv_arena_array(arena, uint32_t, count);
    gv_string *doubtful = gv_arena_array(arena, gv_string, count);
    uint8_t *found = gv_arena_allocate(arena, count);
    GV_NEED(rows && doubtful && found);
    const char *last_place = end - (pattern->length - 1);
    const char *candidate = next_candidate(start, last_place, pattern);
    uint32_t doubts = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_long = texts[i].length > GV_STRING_INLINE;
        uint64_t past = (texts[i].words[1] + texts[i].length) & -(uint64_t)is_long;
        rows[doubts] = i;
        doubts += !is_long & (texts[i].length >= pattern->length);
        if (GV_UNLIKELY(past > (uintptr_t)candidate)) {
            doubts++;
            candidate = next_candidate((const char *)past, last_place, pattern);
        }
    }
    for (uint32_t i = 0; i < doubts; i++) {
        doubtful[i] = texts[rows[i]];
    }
    contains_avx512(doubtful, pattern, doubts, found);
    memset(out, 0, count);
    for (uint32_t i = 0; i < doubts; i++) {
        out[rows[i]] = found[i];
    }
    return GV_OK;
}

GV_TARGET_AVX2 static __m128i match_bytes(const char *text, char byte) {
    return _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)text), _mm_set1_epi8(byte));
}

GV_TARGET_AVX2 static void contains_avx2(const gv_string *texts, const gv_string *pattern, uint32_t count,
                                         uint8_t *restrict out) {
    enum {
        WIDTH = 16
    };
    const char *wanted = gv_string_data(pattern);
    const int64_t last = pattern->length - 1;
    for (uint32_t i = 0; i < count; i++) {
        int64_t places = texts[i].length - last;
        bool found = places < WIDTH && occurs(ANYWHERE, &texts[i], pattern);
        for (int64_t start = 0; places >= WIDTH && start < places && !found; start += WIDTH) {
            /* The last block overlaps the one before. */
            const char *text = texts[i].pointer + GV_MIN(start, places - WIDTH);
            __m128i matches = match_bytes(text, wanted[0]) & match_bytes(text + last / 2, wanted[last / 2]) &
                              match_bytes(text + last, wanted[last]);
            for (unsigned hits = (unsigned)_mm_movemask_epi8(matches); hits && !found; hits &= hits - 1) {
                found = memcmp(text + __builtin_ctz(hits), wanted, pattern->length) == 0;
            }
        }
        out[i] = found;
    }
}
#endif

/* GV_STOP if there is no loop for this pattern. */
static gv_status search_for_constant(gv_arena *arena, placement place, const gv_string *texts,
                                     const gv_string *pattern, uint32_t count, uint8_t *out) {
    if (place != ANYWHERE) {
        if (place == AT_START) {
            test_prefixes(texts, *pattern, count, out);
        } else {
            test_suffixes(texts, pattern, count, out);
        }
        if (pattern->length > (place == AT_START ? GV_STRING_PREFIX : 2)) {
            confirm(place, texts, pattern, count, out);
        }
        return GV_OK;
    }
#if GV_X86
    if (pattern->length <= SHORT_PATTERN && gv_simd_level() >= GV_SIMD_AVX2) {
        if (gv_simd_level() == GV_SIMD_AVX512) {
            return contains_in_stretch(arena, texts, pattern, count, out);
        }
        contains_avx2(texts, pattern, count, out);
        return GV_OK;
    }
#endif
    (void)arena;
    return GV_STOP;
}

static gv_status search_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                               gv_vector *result) {
    if (arguments[0].vector.type->id != GV_TYPE_STRING || arguments[1].vector.type->id != GV_TYPE_STRING) {
        return GV_STOP;
    }
    placement place = call->function->variant;
    const gv_string *texts = arguments[0].vector.strings;
    const gv_string *patterns = arguments[1].vector.strings;
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_BOOLEAN), count, result));
    gv_status status = arguments[1].constant && patterns->length > 0
                           ? search_for_constant(call->arena, place, texts, patterns, count, result->bytes)
                           : GV_STOP;
    if (status != GV_STOP) {
        return status;
    }
    for (uint32_t i = 0; i < count; i++) {
        result->bytes[i] =
            occurs(place, &texts[arguments[0].constant ? 0 : i], &patterns[arguments[1].constant ? 0 : i]);
    }
    return GV_OK;
}

#define SEARCH(name, place)                                                                                  \
    { name, 2, 2, {ANYTHING}, BOOLEANS, search, search_kernel, .variant = (place) }

static const gv_function functions[] = {
    SEARCH("STARTS WITH", AT_START), SEARCH("ENDS WITH", AT_END), SEARCH("CONTAINS", ANYWHERE),
    SEARCH("starts_with", AT_START), SEARCH("ends_with", AT_END),
};

const gv_family gv_search_family = {functions, GV_COUNT_OF(functions)};
