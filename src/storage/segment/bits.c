/* Packing and unpacking runs of numbers. Eight numbers fill a whole number of bytes, which is what lets one
 * shuffle pattern serve a whole run. */
#include "storage/segment/bits.h"

#include "base/cpu.h"

#if GV_X86
#include <immintrin.h>
#endif

enum {
    OCTET = 8,
    PREFETCH_DISTANCE = 3072, /* Bytes. The processor does not look past the end of a page by itself. */
    WIDEST_PERMUTED = 48,     /* So that a number lies in four 16-bit words. */
};

void gv_bits_pack(const uint64_t *numbers, size_t count, unsigned width, uint8_t *bytes) {
    size_t size = gv_bits_size(count, width);
    if (size == 0) {
        return;
    }
    if (width == 64) {
        memcpy(bytes, numbers, size);
        return;
    }
    memset(bytes + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    gv_bit_writer writer = {bytes};
    size_t i = 0;
    if (4 * width <= GV_BITS_WIDEST) {
        for (; i + 4 <= count; i += 4) {
            uint64_t low = numbers[i] | numbers[i + 1] << width;
            uint64_t high = numbers[i + 2] | numbers[i + 3] << width;
            gv_bits_put(&writer, low | high << (2 * width), 4 * width);
        }
    } else if (2 * width <= GV_BITS_WIDEST) {
        for (; i + 2 <= count; i += 2) {
            gv_bits_put(&writer, numbers[i] | numbers[i + 1] << width, 2 * width);
        }
    }
    for (; i < count; i++) {
        gv_bits_put(&writer, numbers[i], width);
    }
}

#if GV_X86
/* Each half of a register holds two numbers, loaded from the byte in which the first of them starts. */
GV_TARGET_AVX2 static void unpack_octets_avx2(const uint8_t *bytes, size_t octets, unsigned width,
                                              uint64_t base, uint64_t *numbers) {
    uint64_t patterns[OCTET];
    uint64_t shifts[OCTET];
    size_t starts[OCTET / 2];
    for (unsigned i = 0; i < OCTET; i++) {
        starts[i / 2] = (i & ~1U) * width / 8;
        patterns[i] = 0x0706050403020100U + 0x0101010101010101U * (i * width / 8 - starts[i / 2]);
        shifts[i] = i * width % 8;
    }
    __m256i mask = _mm256_set1_epi64x((int64_t)gv_bits_mask(width));
    __m256i bases = _mm256_set1_epi64x((int64_t)base);
    for (size_t octet = 0; octet < octets; octet++, bytes += width, numbers += OCTET) {
        for (size_t half = 0; half < 2; half++) {
            __m256i words = _mm256_loadu2_m128i((const void *)(bytes + starts[2 * half + 1]),
                                                (const void *)(bytes + starts[2 * half]));
            words = _mm256_shuffle_epi8(words, _mm256_loadu_si256((const void *)(patterns + 4 * half)));
            words = _mm256_srlv_epi64(words, _mm256_loadu_si256((const void *)(shifts + 4 * half)));
            _mm256_storeu_si256((void *)(numbers + 4 * half),
                                _mm256_add_epi64(_mm256_and_si256(words, mask), bases));
        }
    }
}

/* Fills a register with numbers: each lane takes the 16-bit words in which its number lies. */
typedef struct spreader {
    __m512i pattern;
    __m512i shifts;
    __m512i mask;
} spreader;

GV_TARGET_AVX512 GV_INLINE spreader wide_spreader(unsigned width) {
    __m512i starts = _mm512_mullo_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi64(width));
    __m512i firsts = _mm512_mullo_epi64(_mm512_srli_epi64(starts, 4), _mm512_set1_epi64(0x0001000100010001));
    return (spreader){_mm512_add_epi64(firsts, _mm512_set1_epi64(0x0003000200010000)),
                      _mm512_and_si512(starts, _mm512_set1_epi64(15)),
                      _mm512_set1_epi64((int64_t)gv_bits_mask(width))};
}

GV_TARGET_AVX512 GV_INLINE spreader narrow_spreader(unsigned width) {
    __m512i starts =
        _mm512_mullo_epi32(_mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
                           _mm512_set1_epi32((int)width));
    __m512i firsts = _mm512_mullo_epi32(_mm512_srli_epi32(starts, 4), _mm512_set1_epi32(0x00010001));
    return (spreader){_mm512_add_epi32(firsts, _mm512_set1_epi32(0x00010000)),
                      _mm512_and_si512(starts, _mm512_set1_epi32(15)),
                      _mm512_set1_epi32((int)gv_bits_mask(width))};
}

/* One octet, or two if they are narrow. */
GV_TARGET_AVX512 GV_INLINE __m512i spread(const spreader *how, bool narrow, const uint8_t *bytes) {
    __builtin_prefetch(bytes + PREFETCH_DISTANCE);
    __m512i words = _mm512_permutexvar_epi16(how->pattern, _mm512_loadu_si512(bytes));
    return _mm512_and_si512(
        narrow ? _mm512_srlv_epi32(words, how->shifts) : _mm512_srlv_epi64(words, how->shifts), how->mask);
}

GV_TARGET_AVX512 static void unpack_octets_avx512(const uint8_t *bytes, size_t octets, unsigned width,
                                                  uint64_t base, uint64_t factor, uint64_t *numbers) {
    spreader how = wide_spreader(width);
    __m512i bases = _mm512_set1_epi64((int64_t)base);
    __m512i factors = _mm512_set1_epi64((int64_t)factor);
#pragma GCC unroll 2
    for (size_t octet = 0; octet < octets; octet++, bytes += width, numbers += OCTET) {
        __m512i words = spread(&how, false, bytes);
        _mm512_storeu_si512(
            numbers, _mm512_add_epi64(factor == 1 ? words : _mm512_mullo_epi64(words, factors), bases));
    }
}

GV_TARGET_AVX512 static void unpack_narrow_avx512(const uint8_t *bytes, size_t pairs, unsigned width,
                                                  uint32_t base, uint32_t *numbers) {
    spreader how = narrow_spreader(width);
    __m512i bases = _mm512_set1_epi32((int)base);
    for (size_t pair = 0; pair < pairs; pair++, bytes += 2 * width, numbers += 2 * OCTET) {
        _mm512_storeu_si512(numbers, _mm512_add_epi32(spread(&how, true, bytes), bases));
    }
}

GV_TARGET_AVX512 static void test_pairs_avx512(const uint8_t *bytes, size_t pairs, unsigned width,
                                               gv_bits_range range, uint8_t *flags) {
    bool narrow = width <= GV_BITS_NARROW;
    spreader how = narrow ? narrow_spreader(width) : wide_spreader(width);
    uint64_t first = GV_MIN(range.first, (uint64_t)1 << width);
    uint64_t size = GV_MIN(range.end, (uint64_t)1 << width) - first;
    __m512i firsts = narrow ? _mm512_set1_epi32((int)first) : _mm512_set1_epi64((int64_t)first);
    __m512i sizes = narrow ? _mm512_set1_epi32((int)size) : _mm512_set1_epi64((int64_t)size);
    __m128i outside = _mm_set1_epi8(range.outside);
    __m128i inside = _mm_set1_epi8(!range.outside);
    for (size_t pair = 0; pair < pairs; pair++, bytes += 2 * width, flags += 2 * OCTET) {
        __mmask16 within =
            narrow
                ? _mm512_cmplt_epu32_mask(_mm512_sub_epi32(spread(&how, true, bytes), firsts), sizes)
                : _mm512_kunpackb(
                      _mm512_cmplt_epu64_mask(_mm512_sub_epi64(spread(&how, false, bytes + width), firsts),
                                              sizes),
                      _mm512_cmplt_epu64_mask(_mm512_sub_epi64(spread(&how, false, bytes), firsts), sizes));
        _mm_storeu_si128((void *)flags, _mm_mask_blend_epi8(within, outside, inside));
    }
}

GV_TARGET_AVX2 static void scale_avx2(uint64_t *numbers, size_t count, uint64_t base, uint64_t factor) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = base + factor * numbers[i];
    }
}

static void unpack_octets(const uint8_t *bytes, size_t octets, unsigned width, uint64_t base, uint64_t factor,
                          uint64_t *numbers) {
    if (gv_simd_level() == GV_SIMD_AVX512 && width <= WIDEST_PERMUTED) {
        unpack_octets_avx512(bytes, octets, width, base, factor, numbers);
    } else if (factor == 1) {
        unpack_octets_avx2(bytes, octets, width, base, numbers);
    } else {
        unpack_octets_avx2(bytes, octets, width, 0, numbers);
        scale_avx2(numbers, octets * OCTET, base, factor);
    }
}
#endif

void gv_bits_unpack(const uint8_t *bytes, size_t first, size_t count, unsigned width, uint64_t base,
                    uint64_t factor, uint64_t *numbers) {
    size_t i = 0;
#if GV_X86
    if (count >= 4 * OCTET && gv_simd_level() >= GV_SIMD_AVX2) {
        for (; (first + i) % OCTET != 0; i++) {
            numbers[i] = base + factor * gv_bits_get(bytes, first + i, width);
        }
        size_t octets = (count - i) / OCTET;
        unpack_octets(bytes + (first + i) / OCTET * width, octets, width, base, factor, numbers + i);
        i += octets * OCTET;
    }
#endif
    for (; i < count; i++) {
        numbers[i] = base + factor * gv_bits_get(bytes, first + i, width);
    }
}

void gv_bits_unpack_narrow(const uint8_t *bytes, size_t first, size_t count, unsigned width, uint32_t base,
                           uint32_t *numbers) {
    size_t i = 0;
#if GV_X86
    if (count >= 4 * OCTET && gv_simd_level() == GV_SIMD_AVX512) {
        for (; (first + i) % OCTET != 0; i++) {
            numbers[i] = base + (uint32_t)gv_bits_get(bytes, first + i, width);
        }
        size_t pairs = (count - i) / (2 * OCTET);
        unpack_narrow_avx512(bytes + (first + i) / OCTET * width, pairs, width, base, numbers + i);
        i += pairs * 2 * OCTET;
    }
#endif
    for (; i < count; i++) {
        numbers[i] = base + (uint32_t)gv_bits_get(bytes, first + i, width);
    }
}

bool gv_bits_can_test(unsigned width) {
    return gv_simd_level() == GV_SIMD_AVX512 && width <= WIDEST_PERMUTED;
}

static bool is_in_range(uint64_t number, gv_bits_range range) {
    return (number >= range.first && number < range.end) != range.outside;
}

void gv_bits_test(const uint8_t *bytes, size_t first, size_t count, unsigned width, gv_bits_range range,
                  uint8_t *flags) {
    size_t i = 0;
#if GV_X86
    if (count >= 4 * OCTET && gv_bits_can_test(width)) {
        for (; (first + i) % OCTET != 0; i++) {
            flags[i] = is_in_range(gv_bits_get(bytes, first + i, width), range);
        }
        size_t pairs = (count - i) / (2 * OCTET);
        test_pairs_avx512(bytes + (first + i) / OCTET * width, pairs, width, range, flags + i);
        i += pairs * 2 * OCTET;
    }
#endif
    for (; i < count; i++) {
        flags[i] = is_in_range(gv_bits_get(bytes, first + i, width), range);
    }
}
