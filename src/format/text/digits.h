/* Plain numbers, read eight bytes at a time. These are the quick paths of the bulk readers: what they refuse
 * goes to the general parsers. Sixteen bytes past any text are readable. Little-endian. */
#pragma once

#include "value/number.h"

#define GV_EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

enum {
    GV_WORD_DIGITS = 8,
    GV_WORD_SCALE = 100000000,
    /* A double holds any number of this many digits. */
    GV_SAFE_DIGITS = 15
};

/* Eight bytes, with each digit turned into its value. */
GV_INLINE uint64_t gv_digit_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word ^ GV_EVERY_BYTE('0');
}

/* Nonzero if any byte was not a digit. The lowest bit that is set is in the first such byte. */
GV_INLINE uint64_t gv_word_non_digits(uint64_t word) {
    return ((word + GV_EVERY_BYTE(INT8_MAX - 9)) | word) & GV_EVERY_BYTE(0x80);
}

GV_INLINE uint64_t gv_word_value(uint64_t word) {
    word = (word * (1 + (10 << 8))) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (1 + (100 << 16))) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (word * (1 + (UINT64_C(10000) << 32))) >> 32;
}

/* How many digits the text starts with, up to `length`. */
GV_INLINE size_t gv_count_digits(const char *text, size_t length) {
    size_t count = 0;
    for (; count < length; count += GV_WORD_DIGITS) {
        uint64_t others = gv_word_non_digits(gv_digit_word(text + count));
        if (others) {
            count += (size_t)__builtin_ctzll(others) / 8;
            break;
        }
    }
    return GV_MIN(count, length);
}

/* From 1 to 16 digits and nothing else. */
GV_INLINE bool gv_read_digits(const char *text, size_t length, int64_t *number) {
    if (length - 1 < GV_WORD_DIGITS) {
        uint64_t word = gv_digit_word(text) << (8 * (GV_WORD_DIGITS - length));
        *number = (int64_t)gv_word_value(word);
        return !gv_word_non_digits(word);
    }
    if (length - 1 >= 2 * GV_WORD_DIGITS) {
        return false;
    }
    uint64_t high = gv_digit_word(text) << (8 * (2 * GV_WORD_DIGITS - length));
    uint64_t low = gv_digit_word(text + length - GV_WORD_DIGITS);
    *number = (int64_t)gv_word_value(high) * GV_WORD_SCALE + (int64_t)gv_word_value(low);
    return !(gv_word_non_digits(high) | gv_word_non_digits(low));
}

/* The text is not empty. */
GV_INLINE bool gv_read_plain_integer(const char *text, size_t length, int64_t *integer) {
    bool negative = text[0] == '-';
    int64_t size = 0;
    bool valid = gv_read_digits(text + negative, length - negative, &size);
    *integer = negative ? -size : size;
    return valid;
}

/* Both the digits and the power of ten are exact as doubles, so their quotient is correctly rounded. */
GV_INLINE bool gv_read_plain_float(const char *text, size_t length, double *real) {
    bool negative = text[0] == '-';
    text += negative;
    length -= negative;
    size_t whole_digits = gv_count_digits(text, length);
    size_t places = whole_digits == length ? 0 : length - whole_digits - 1;
    int64_t whole = 0;
    int64_t fraction = 0;
    if (whole_digits + places > GV_SAFE_DIGITS || !gv_read_digits(text, whole_digits, &whole) ||
        (whole_digits < length &&
         (text[whole_digits] != '.' || !gv_read_digits(text + whole_digits + 1, places, &fraction)))) {
        return false;
    }
    int64_t scale = gv_powers_of_ten[places];
    *real = (double)(whole * scale + fraction) / (double)(negative ? -scale : scale);
    return true;
}
