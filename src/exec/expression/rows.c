/* Lists of rows, made without branching on the data. */
#include "exec/expression/rows.h"

#include "base/cpu.h"

#if GV_X86
#include <immintrin.h>

enum {
    BLOCK = 64
};

/* These take whole blocks. They store whole registers, which fit because no more rows were listed than were
 * read. */
GV_TARGET_AVX512 static uint32_t flagged_avx512(const uint8_t *flags, bool wanted, uint32_t count,
                                                uint32_t *rows) {
    enum {
        LANES = 16
    };
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    uint32_t listed = 0;
    for (uint32_t start = 0; start < count; start += BLOCK) {
        uint64_t block = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(flags + start), _mm512_set1_epi8(wanted));
        for (uint32_t offset = 0; block && offset < BLOCK; offset += LANES) {
            __mmask16 mask = (__mmask16)(block >> offset);
            __m512i numbers = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)(start + offset)));
            _mm512_storeu_si512(rows + listed, _mm512_maskz_compress_epi32(mask, numbers));
            listed += (uint32_t)__builtin_popcount(mask);
        }
    }
    return listed;
}

GV_TARGET_AVX2 static uint32_t flagged_avx2(const uint8_t *flags, bool wanted, uint32_t count,
                                            uint32_t *rows) {
    const uint64_t lanes = 0x0706050403020100U;
    const uint64_t flip = wanted ? 0 : UINT64_MAX / UINT8_MAX;
    uint32_t listed = 0;
    for (uint32_t start = 0; start < count; start += sizeof lanes) {
        uint64_t block;
        memcpy(&block, flags + start, sizeof block);
        block ^= flip;
        __m256i offsets =
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)_pext_u64(lanes, block * UINT8_MAX)));
        _mm256_storeu_si256((__m256i *)(rows + listed),
                            _mm256_add_epi32(offsets, _mm256_set1_epi32((int)start)));
        listed += (uint32_t)__builtin_popcountll(block);
    }
    return listed;
}
#endif

uint32_t gv_rows_flagged(const uint8_t *flags, bool wanted, uint32_t count, uint32_t *rows) {
    uint32_t row = 0;
    uint32_t listed = 0;
#if GV_X86
    if (count >= BLOCK && gv_simd_level() >= GV_SIMD_AVX2) {
        row = count - count % BLOCK;
        listed =
            (gv_simd_level() == GV_SIMD_AVX512 ? flagged_avx512 : flagged_avx2)(flags, wanted, row, rows);
    }
#endif
    for (; row < count; row++) {
        rows[listed] = row;
        listed += flags[row] == wanted;
    }
    return listed;
}

GV_INLINE uint32_t intersect_loop(uint8_t *flags, const uint8_t *others, size_t count) {
    uint32_t set = 0;
    for (size_t i = 0; flags != others && i < count; i++) {
        flags[i] &= others[i];
    }
    for (size_t i = 0; i < count; i++) {
        set += flags[i];
    }
    return set;
}
GV_VECTORIZED(uint32_t, intersect, (uint8_t * flags, const uint8_t *others, size_t count),
              (flags, others, count), intersect_loop)

uint32_t gv_flags_intersect(uint8_t *flags, const uint8_t *others, uint32_t count) {
    return intersect(flags, others, count);
}

GV_INLINE void code_loop(uint32_t bits, const uint32_t *restrict codes, size_t count,
                         uint8_t *restrict flags) {
    for (size_t i = 0; i < count; i++) {
        flags[i] = (bits >> codes[i]) & 1;
    }
}
GV_VECTORIZED(void, flag_codes, (uint32_t bits, const uint32_t *codes, size_t count, uint8_t *flags),
              (bits, codes, count, flags), code_loop)

void gv_flags_of_codes(uint32_t bits, const uint32_t *codes, uint32_t count, uint8_t *flags) {
    flag_codes(bits, codes, count, flags);
}

void gv_rows_by_class(const uint8_t *classes, uint32_t count, uint32_t class_count, uint32_t *starts,
                      uint32_t *restrict rows) {
    uint32_t places[UINT8_MAX + 1] = {0};
    for (uint32_t row = 0; row < count; row++) {
        places[classes[row]]++;
    }
    starts[0] = 0;
    for (uint32_t i = 0; i < class_count; i++) {
        starts[i + 1] = starts[i] + places[i];
        places[i] = starts[i];
    }
    for (uint32_t row = 0; row < count; row++) {
        rows[places[classes[row]]++] = row;
    }
}
