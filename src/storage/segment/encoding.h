/* The stored form of a segment, shared by its writer and its readers. If some rows are null, the extent
 * starts with a bit for each row that has a value and the number of values before each word of those bits.
 * Then come the values of only those rows, in one of the encodings. */
#pragma once

#include "storage/segment/segment.h"
#include "storage/segment/texts.h"

typedef enum gv_encoding {
    GV_ENCODING_INTEGERS,   /* gv_integers: of integers, of booleans, or of the bits of floats. */
    GV_ENCODING_DECIMALS,   /* gv_integers of floats times ten to the power of the summary's scale. */
    GV_ENCODING_TEXTS,      /* gv_texts: of strings, or of serialised values. */
    GV_ENCODING_DICTIONARY, /* gv_integers of codes, then gv_texts of what they stand for. */
} gv_encoding;

/* In a summary's flags. */
enum {
    GV_SEGMENT_UTC = 1,
    GV_SEGMENT_HAS_LEAST = 2,
    GV_SEGMENT_HAS_GREATEST = 4,
    GV_SEGMENT_TRAINED = 8,
};

enum {
    GV_MOST_DECIMAL_PLACES = 15,
    GV_MOST_SORTED_ENTRIES = 256, /* A dictionary of no more entries has them in order. */
};

extern const double gv_decimal_factors[GV_MOST_DECIMAL_PLACES + 1];

/* Adding this to a float below 2^51 rounds it to an integer, and leaves that in the low bits of the sum. It
 * converts both ways with instructions that every vector unit has. */
#define GV_ROUNDING_BIAS 0x1.8p52

static inline int64_t gv_float_bits(double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline double gv_decimal_to_float(int64_t digits, double factor) {
    uint64_t bits = (uint64_t)digits + (uint64_t)gv_float_bits(GV_ROUNDING_BIAS);
    double biased;
    memcpy(&biased, &bits, sizeof biased);
    return (biased - GV_ROUNDING_BIAS) / factor;
}

static inline size_t gv_presence_words(const gv_segment_summary *summary) {
    return summary->nulls == 0 ? 0 : gv_divide_up(summary->rows, 64);
}

static inline size_t gv_presence_size(const gv_segment_summary *summary) {
    size_t words = gv_presence_words(summary);
    return words * sizeof(uint64_t) + gv_bits_size(words, 16);
}

/* The strings of an extent in either of the encodings that have them. */
static inline const gv_texts *gv_segment_texts(const gv_segment_summary *summary, const uint8_t *extent) {
    const void *values = extent + gv_presence_size(summary);
    return summary->encoding == GV_ENCODING_DICTIONARY ? gv_integers_end(values) : values;
}

/* The type that a segment was written in, without what only constrains its values. */
gv_type gv_segment_type(const gv_segment_summary *summary);
