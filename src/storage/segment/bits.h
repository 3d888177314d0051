/* Unsigned numbers of one width, packed from the lowest bit up. Reads and writes move whole words, so they
 * need GV_PADDING after the last byte. */
#pragma once

#include "base/memory.h"

/* Wider numbers could straddle nine bytes, and take 64 bits instead. */
enum {
    GV_BITS_WIDEST = 56
};

/* The width that holds every number up to `greatest`. */
static inline unsigned gv_bits_width(uint64_t greatest) {
    unsigned width = greatest == 0 ? 0 : 64 - (unsigned)__builtin_clzll(greatest);
    return width > GV_BITS_WIDEST ? 64 : width;
}

static inline uint64_t gv_bits_mask(unsigned width) {
    return width == 64 ? UINT64_MAX : ((uint64_t)1 << width) - 1;
}

/* In whole words, so that what follows stays aligned. */
static inline size_t gv_bits_size(size_t count, unsigned width) {
    return gv_divide_up(count * width, 64) * sizeof(uint64_t);
}

static inline uint64_t gv_bits_word(const void *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t gv_bits_get(const uint8_t *bytes, size_t index, unsigned width) {
    size_t bit = index * width;
    return (gv_bits_word(bytes + bit / 8) >> (bit % 8)) & gv_bits_mask(width);
}

typedef struct gv_bit_writer {
    uint8_t *next;
    uint64_t pending;
    unsigned pending_bits;
} gv_bit_writer;

/* For widths up to GV_BITS_WIDEST. The bytes are complete after every call. */
static inline void gv_bits_put(gv_bit_writer *writer, uint64_t number, unsigned width) {
    writer->pending |= number << writer->pending_bits;
    writer->pending_bits += width;
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    writer->next += writer->pending_bits / 8;
    writer->pending >>= writer->pending_bits & ~7U;
    writer->pending_bits %= 8;
}

/* Fills gv_bits_size bytes. */
void gv_bits_pack(const uint64_t *numbers, size_t count, unsigned width, uint8_t *bytes);

/* numbers[i] is `base` plus `factor` times the number at first + i. */
void gv_bits_unpack(const uint8_t *bytes, size_t first, size_t count, unsigned width, uint64_t base,
                    uint64_t factor, uint64_t *numbers);

enum {
    GV_BITS_NARROW = 16
};

/* The same with no factor, for widths up to GV_BITS_NARROW. */
void gv_bits_unpack_narrow(const uint8_t *bytes, size_t first, size_t count, unsigned width, uint32_t base,
                           uint32_t *numbers);

/* The numbers from `first` up to `end` or, if `outside`, all the others. */
typedef struct gv_bits_range {
    uint64_t first;
    uint64_t end;
    bool outside;
} gv_bits_range;

/* Whether gv_bits_test is quicker than unpacking and comparing. */
bool gv_bits_can_test(unsigned width);
/* flags[i] says whether the number at first + i is in the range. */
void gv_bits_test(const uint8_t *bytes, size_t first, size_t count, unsigned width, gv_bits_range range,
                  uint8_t *flags);
