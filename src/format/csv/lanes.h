/* Numbers and strings from a window's fields, with no branch on their length. A field is loaded so that it
 * ends where the register does, which is why a window has room before its text. SSE2 is part of every x86-64.
 */
#pragma once

#include "format/csv/scan.h"
#include "format/text/guess.h"

#if defined(__SSE2__)

#include <emmintrin.h>

enum {
    GV_LANES = 16
};

GV_INLINE __m128i gv_load_lanes(const void *bytes) {
    return _mm_loadu_si128((const __m128i_u *)bytes);
}

/* Ones in the last `count` lanes. */
GV_INLINE __m128i gv_last_lanes(size_t count) {
    static const uint64_t ramp[] = {0, 0, UINT64_MAX, UINT64_MAX};
    return gv_load_lanes((const char *)ramp + count);
}

/* The last `count` bytes before `end` as digits' values, with zeros before them. */
GV_INLINE __m128i gv_digit_lanes(const char *end, size_t count) {
    return _mm_and_si128(_mm_xor_si128(gv_load_lanes(end - GV_LANES), _mm_set1_epi8('0')),
                         gv_last_lanes(count));
}

GV_INLINE unsigned gv_non_digit_lanes(__m128i digits) {
    return (unsigned)_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(INT8_MAX - 9)));
}

GV_INLINE int64_t gv_lanes_value(__m128i digits) {
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(1 + (10 << 8))), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(100 + (1 << 16)));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(10000 + (1 << 16)));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);
    return (int64_t)(uint32_t)halves * GV_WORD_SCALE + (int64_t)(halves >> 32);
}

/* An optional minus and up to 15 digits. */
GV_INLINE bool gv_csv_read_integer(gv_csv_field field, int64_t *integer) {
    size_t negative = field.text[0] == '-';
    size_t count = field.length - negative;
    if (count - 1 >= GV_SAFE_DIGITS) {
        return false;
    }
    __m128i digits = gv_digit_lanes(field.text + field.length, count);
    *integer = (gv_lanes_value(digits) ^ -(int64_t)negative) + (int64_t)negative;
    return gv_non_digit_lanes(digits) == 0;
}

/* The same, with an optional point between two of the digits. */
GV_INLINE bool gv_csv_read_float(gv_csv_field field, double *real) {
    const char *end = field.text + field.length;
    size_t negative = field.text[0] == '-';
    size_t count = field.length - negative;
    if (count - 1 >= GV_LANES) {
        return false;
    }
    __m128i digits = gv_digit_lanes(end, count);
    unsigned others = gv_non_digit_lanes(digits);
    size_t places = 0;
    if (others) {
        places = GV_LANES - 1 - (size_t)__builtin_ctz(others);
        if ((others & (others - 1)) || end[-1 - (ptrdiff_t)places] != '.' || places == 0 ||
            places + 1 == count) {
            return false;
        }
        __m128i fraction = gv_last_lanes(places);
        digits = _mm_or_si128(_mm_and_si128(fraction, digits),
                              _mm_andnot_si128(fraction, _mm_slli_si128(digits, 1)));
    }
    int64_t scale = (gv_powers_of_ten[places] ^ -(int64_t)negative) + (int64_t)negative;
    *real = (double)gv_lanes_value(digits) / (double)scale;
    return others || count <= GV_SAFE_DIGITS;
}

GV_INLINE gv_string gv_csv_field_view(gv_csv_field field) {
    const size_t before = sizeof(gv_string) - GV_STRING_INLINE;
    uint64_t is_long = -(uint64_t)(field.length > GV_STRING_INLINE);
    size_t kept = GV_MIN(field.length, GV_STRING_INLINE);
    __m128i bytes =
        _mm_andnot_si128(gv_last_lanes(GV_STRING_INLINE - kept), gv_load_lanes(field.text - before));
    uint64_t head = (uint64_t)_mm_cvtsi128_si64(bytes) >> 32 << 32;
    uint64_t tail = (uint64_t)_mm_cvtsi128_si64(_mm_unpackhi_epi64(bytes, bytes));
    return (gv_string){.words = {head | field.length, ((uintptr_t)field.text & is_long) | (tail & ~is_long)}};
}

#else

GV_INLINE gv_string gv_csv_field_view(gv_csv_field field) {
    return gv_string_view_padded(field.text, field.length);
}

GV_INLINE bool gv_csv_read_integer(gv_csv_field field, int64_t *integer) {
    return field.length - 1 < GV_SAFE_DIGITS && gv_read_plain_integer(field.text, field.length, integer);
}

GV_INLINE bool gv_csv_read_float(gv_csv_field field, double *real) {
    return field.length > 0 && gv_read_plain_float(field.text, field.length, real);
}

#endif
