/* Reading packed integers. */
#include "base/cpu.h"
#include "format/parquet/packing.h"
#include "format/scalar.h"

#if GV_X86
#include <immintrin.h>
#endif

enum {
    GROUP = 8,           /* So many numbers take a whole number of bytes. */
    WIDEST_IN_LANE = 25, /* With a shift of up to 7, this still fits 32 bits. */
    WIDEST_IN_WORD = 57,
    STEP = 256,
};

static inline uint64_t unpack_one(const uint8_t *packed, unsigned width, uint64_t index) {
    uint64_t bit = index * width;
    uint64_t word;
    memcpy(&word, packed + bit / 8, sizeof word);
    word >>= bit % 8;
    if (width > WIDEST_IN_WORD) {
        word |= (uint64_t)packed[bit / 8 + sizeof word] << 1 << (63 - bit % 8);
        return word & (UINT64_MAX >> (64 - width));
    }
    return word & (((uint64_t)1 << width) - 1);
}

#if GV_X86
/* Each half of the register takes four numbers, shuffled into their lanes and shifted. */
GV_TARGET_AVX2 static void unpack_groups_avx2(const uint8_t *packed, unsigned width, size_t groups,
                                              uint32_t *numbers) {
    int half = (int)width * 4 / 8;
    __m256i bits =
        _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    bits = _mm256_sub_epi32(bits, _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi32(half * 8)));
    __m256i shuffle = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi8(1)),
                                       _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t i = 0; i < groups; i++, packed += width) {
        __m256i raw = _mm256_loadu2_m128i((const __m128i *)(packed + half), (const __m128i *)packed);
        __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(raw, shuffle), shifts);
        _mm256_storeu_si256((__m256i *)(numbers + i * GROUP), _mm256_and_si256(lanes, mask));
    }
}
#endif

static void unpack(const uint8_t *packed, unsigned width, uint64_t first, size_t count, uint32_t *numbers) {
    size_t i = 0;
#if GV_X86
    if (width <= WIDEST_IN_LANE && gv_simd_level() >= GV_SIMD_AVX2) {
        for (; i < count && (first + i) % GROUP != 0; i++) {
            numbers[i] = (uint32_t)unpack_one(packed, width, first + i);
        }
        size_t groups = (count - i) / GROUP;
        unpack_groups_avx2(packed + (first + i) / GROUP * width, width, groups, numbers + i);
        i += groups * GROUP;
    }
#endif
    for (; i < count; i++) {
        numbers[i] = (uint32_t)unpack_one(packed, width, first + i);
    }
}

/* Makes sure that the current run has numbers left. */
static bool have_run(gv_run_decoder *decoder) {
    while (decoder->left == 0) {
        uint64_t header;
        if (!gv_cursor_varint(&decoder->bytes, &header) || header >> 1 > UINT32_MAX) {
            return false;
        }
        decoder->left = header >> 1;
        decoder->packed = NULL;
        if (header & 1) {
            /* Some writers leave off the bytes of the last group that hold no number. */
            uint64_t size =
                GV_MIN(decoder->left * decoder->width, (uint64_t)(decoder->bytes.end - decoder->bytes.next));
            decoder->left = decoder->width > 0 ? size * 8 / decoder->width : decoder->left * GROUP;
            decoder->packed = gv_cursor_take(&decoder->bytes, size);
            decoder->index = 0;
        } else {
            const uint8_t *number = gv_cursor_take(&decoder->bytes, gv_divide_up(decoder->width, 8));
            if (!number) {
                return false;
            }
            decoder->repeated =
                (uint32_t)unpack_one(number, (unsigned)gv_divide_up(decoder->width, 8) * 8, 0);
        }
    }
    return true;
}

bool gv_runs_read(gv_run_decoder *decoder, uint32_t count, uint32_t *numbers) {
    while (count > 0 && have_run(decoder)) {
        uint32_t step = (uint32_t)GV_MIN(count, decoder->left);
        if (decoder->packed) {
            unpack(decoder->packed, decoder->width, decoder->index, step, numbers);
        } else {
            uint32_t repeated = decoder->repeated;
            for (size_t i = 0; i < step; i++) {
                numbers[i] = repeated;
            }
        }
        decoder->index += step;
        decoder->left -= step;
        numbers += step;
        count -= step;
    }
    return count == 0;
}

bool gv_runs_read_bytes(gv_run_decoder *decoder, uint32_t count, uint8_t *numbers) {
    while (count > 0 && have_run(decoder)) {
        uint32_t step = (uint32_t)GV_MIN(count, decoder->left);
        if (!decoder->packed) {
            if (decoder->repeated >> decoder->width != 0) {
                return false;
            }
            memset(numbers, (int)decoder->repeated, step);
        } else if (decoder->width == 1) {
            gv_bytes_of_bits(decoder->packed, decoder->index, step, false, numbers);
        } else {
            uint32_t wide[STEP];
            step = GV_MIN(step, STEP);
            unpack(decoder->packed, decoder->width, decoder->index, step, wide);
            for (size_t i = 0; i < step; i++) {
                numbers[i] = (uint8_t)wide[i];
            }
        }
        decoder->index += step;
        decoder->left -= step;
        numbers += step;
        count -= step;
    }
    return count == 0;
}

bool gv_runs_skip_equal(gv_run_decoder *decoder, uint32_t count, uint32_t number) {
    gv_run_decoder ahead = *decoder;
    if (!have_run(&ahead) || ahead.packed || ahead.repeated != number || ahead.left < count) {
        return false;
    }
    ahead.left -= count;
    *decoder = ahead;
    return true;
}

bool gv_deltas_begin(gv_delta_decoder *decoder, gv_cursor bytes) {
    uint64_t block_size;
    uint64_t first;
    *decoder = (gv_delta_decoder){.bytes = bytes};
    if (bytes.next == bytes.end) {
        return true;
    }
    if (!gv_cursor_varint(&decoder->bytes, &block_size) ||
        !gv_cursor_varint(&decoder->bytes, &decoder->miniblocks) ||
        !gv_cursor_varint(&decoder->bytes, &decoder->left) || !gv_cursor_varint(&decoder->bytes, &first) ||
        decoder->miniblocks == 0 || block_size > UINT32_MAX) {
        return false;
    }
    decoder->miniblock_size = block_size / decoder->miniblocks;
    decoder->index = decoder->miniblock_size;
    decoder->last = (uint64_t)gv_unzigzag(first);
    decoder->first_is_due = decoder->left > 0;
    return decoder->miniblock_size > 0 && decoder->miniblock_size % GROUP == 0;
}

static bool next_miniblock(gv_delta_decoder *decoder) {
    if (decoder->widths.next == decoder->widths.end) {
        uint64_t least;
        const uint8_t *widths = gv_cursor_varint(&decoder->bytes, &least)
                                    ? gv_cursor_take(&decoder->bytes, decoder->miniblocks)
                                    : NULL;
        if (!widths) {
            return false;
        }
        decoder->least_delta = (uint64_t)gv_unzigzag(least);
        decoder->widths = (gv_cursor){widths, widths + decoder->miniblocks};
    }
    decoder->width = *decoder->widths.next++;
    decoder->index = 0;
    /* The last miniblock should be padded, but need only hold its numbers. */
    uint64_t size = GV_MIN(decoder->miniblock_size / GROUP * decoder->width,
                           (uint64_t)(decoder->bytes.end - decoder->bytes.next));
    decoder->packed = gv_cursor_take(&decoder->bytes, size);
    return decoder->width <= 64 &&
           GV_MIN(decoder->left, decoder->miniblock_size) * decoder->width <= size * 8;
}

static void add_deltas(gv_delta_decoder *decoder, uint32_t count, int64_t *restrict numbers) {
    uint64_t last = decoder->last;
    uint64_t least = decoder->least_delta;
    if (decoder->width <= WIDEST_IN_LANE) {
        uint32_t deltas[STEP];
        unpack(decoder->packed, decoder->width, decoder->index, count, deltas);
        for (size_t i = 0; i < count; i++) {
            last += least + deltas[i];
            numbers[i] = (int64_t)last;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            last += least + unpack_one(decoder->packed, decoder->width, decoder->index + i);
            numbers[i] = (int64_t)last;
        }
    }
    decoder->last = last;
}

bool gv_deltas_read(gv_delta_decoder *decoder, uint32_t count, int64_t *numbers) {
    if (count > decoder->left) {
        return false;
    }
    if (count > 0 && decoder->first_is_due) {
        decoder->first_is_due = false;
        decoder->left--;
        *numbers++ = (int64_t)decoder->last;
        count--;
    }
    while (count > 0) {
        if (decoder->index == decoder->miniblock_size && !next_miniblock(decoder)) {
            return false;
        }
        uint32_t step = (uint32_t)GV_MIN(GV_MIN(count, STEP), decoder->miniblock_size - decoder->index);
        add_deltas(decoder, step, numbers);
        decoder->index += step;
        decoder->left -= step;
        numbers += step;
        count -= step;
    }
    return true;
}

bool gv_deltas_rest(gv_delta_decoder decoder, gv_cursor *rest) {
    decoder.left -= decoder.first_is_due;
    for (; decoder.left > 0; decoder.left -= GV_MIN(decoder.left, decoder.miniblock_size)) {
        if (!next_miniblock(&decoder)) {
            return false;
        }
    }
    *rest = decoder.bytes;
    return true;
}
