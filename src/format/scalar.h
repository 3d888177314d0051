/* The binary forms of numbers, times and strings that Arrow and Parquet share. */
#pragma once

#include "value/vector.h"

/* The digits of a second in each unit. */
enum {
    GV_MILLISECONDS = 3,
    GV_MICROSECONDS = 6,
    GV_NANOSECONDS = 9
};

double gv_half_to_float(uint16_t half);
/* For a number that 16 bits hold exactly. */
uint16_t gv_half_of_float(double real);

/* The index of the first integer outside the range, or `count`. */
uint32_t gv_first_outside(const int64_t *integers, uint32_t count, int64_t least, int64_t greatest);

/* Ticks of the vector's unit since midnight, in place, into nanoseconds. */
gv_status gv_times_of_ticks(gv_context *context, gv_vector *times, uint32_t count);

/* The months and days of `duration`, with ticks of 10^-scale seconds. */
gv_status gv_duration_of_ticks(gv_arena *arena, gv_duration duration, int64_t ticks, unsigned scale,
                               gv_value *value);

/* The type for a decimal from a file, whose precision may be more than Gravel's and whose scale may be
 * negative. */
gv_status gv_decimal_type_of(gv_context *context, gv_arena *arena, int64_t precision, int64_t scale,
                             const gv_type **type);
/* Stores a two's complement number of any size, times 10 to the `shift`, in a decimal vector. */
gv_status gv_decimal_put(gv_context *context, gv_vector *vector, uint32_t row, const uint8_t *bytes,
                         size_t size, bool big_endian, unsigned shift);

/* Turns ticks of a timestamp type, in place, into those of a scale that is no coarser. */
gv_status gv_timestamps_refine(gv_context *context, const gv_type *type, unsigned scale, int64_t *ticks,
                               uint32_t count);
/* Fails if a DATE vector has a day too far for 32 bits. */
gv_status gv_dates_check(gv_context *context, const gv_vector *dates, uint32_t count);

/* Narrows integers that fit to `width` bytes, or floats that fit to that many. */
void gv_numbers_narrow(const gv_vector *vector, uint32_t count, size_t width, void *output);

/* The index of the first string that is not UTF-8, or `count`. */
uint32_t gv_first_not_utf8(const gv_string *strings, uint32_t count);
/* The error for a STRING that is not UTF-8. */
gv_status gv_fail_not_utf8(gv_context *context);

/* The sum of the lengths. */
size_t gv_strings_size(const gv_string *strings, uint32_t count);

/* Copies a string's bytes to where GV_PADDING more may be written. */
static inline void gv_string_copy_padded(char *target, const gv_string *string) {
    enum {
        BLOCK = 16,
        WORD = 8
    };
    size_t length = string->length;
    if (length <= GV_STRING_INLINE) {
        memcpy(target, string->bytes, GV_STRING_INLINE);
    } else if (length <= BLOCK) {
        memcpy(target, string->pointer, WORD);
        memcpy(target + length - WORD, string->pointer + length - WORD, WORD);
    } else if (length <= 2 * BLOCK) {
        memcpy(target, string->pointer, BLOCK);
        memcpy(target + length - BLOCK, string->pointer + length - BLOCK, BLOCK);
    } else {
        memcpy(target, string->pointer, length);
    }
}

/* `nulls` may be NULL. */
uint32_t gv_count_nulls(const uint8_t *nulls, uint32_t count);

/* Eight bytes of 0 or 1 as eight bits, the first lowest. */
static inline uint8_t gv_bits_of_bytes(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (uint8_t)(word * 0x0102040810204080U >> 56);
}

/* The reverse, for `count` bits from bit `start`, each flipped if `invert`. Reads no byte that it does not
 * need. */
void gv_bytes_of_bits(const uint8_t *bits, size_t start, size_t count, bool invert, uint8_t *bytes);
