/* Integers, floats and decimals side by side: exact conversion and comparison between them. */
#pragma once

#include "value/value.h"

enum {
    GV_DECIMAL64_DIGITS = 18,
    GV_DECIMAL_DIGITS = 38
};

#define GV_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

extern const int64_t gv_powers_of_ten[GV_DECIMAL64_DIGITS + 1];

/* For exponents up to GV_DECIMAL_DIGITS. */
static inline gv_int128 gv_power_of_ten(unsigned exponent) {
    gv_int128 power = 1;
    for (; exponent > GV_DECIMAL64_DIGITS; exponent -= GV_DECIMAL64_DIGITS) {
        power *= gv_powers_of_ten[GV_DECIMAL64_DIGITS];
    }
    return power * gv_powers_of_ten[exponent];
}

/* 1 for zero. */
unsigned gv_digit_count(gv_int128 digits);

static inline bool gv_is_number(const gv_value *value) {
    return GV_KINDS(value->kind) & GV_NUMBER_KINDS;
}

static inline gv_int128 gv_magnitude(gv_int128 digits) {
    return digits < 0 ? -digits : digits;
}

static inline bool gv_fits_integer(gv_int128 digits) {
    return digits >= INT64_MIN && digits <= INT64_MAX;
}

/* The float nearest to a number. */
double gv_number_to_float(const gv_value *number);
/* A number as a decimal; a float gives the digits that it prints as. False if those do not fit. */
bool gv_number_to_decimal(const gv_value *number, gv_value *decimal);
/* False unless the number is whole and fits. */
bool gv_number_to_integer(const gv_value *number, int64_t *integer);

/* A decimal's digits at another scale. False if any but zeros would be lost, or if there would be too many.
 */
bool gv_decimal_rescale(const gv_value *decimal, unsigned scale, gv_int128 *digits);
/* Without the zeros at its end, down to `least_scale`. */
gv_value gv_decimal_trim(const gv_value *decimal, unsigned least_scale);

/* The nearest float of 16 or 32 bits, which may be infinite. */
double gv_float_narrow(double real, unsigned bits);

/* Negative, zero or positive. NaN is above all other numbers. */
int gv_number_order(const gv_value *a, const gv_value *b);
uint64_t gv_number_hash(const gv_value *number);
