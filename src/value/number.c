/* Exact conversion and comparison between integers, floats and decimals. */
#include "value/number.h"

#include <float.h>
#include <math.h>

#include "value/text.h"

/* Below this every integer is a float, and above it every float is an integer. */
#define EXACT_FLOAT_LIMIT 0x1p53
#define INTEGER_LIMIT 0x1p63
#define HALF_FLOAT_MAX 65504.0

enum {
    EXACT_POWER_LIMIT = 22, /* The last power of ten that a float holds. */
    HALF_FLOAT_DIGITS = 11,
    HALF_FLOAT_LEAST_EXPONENT = -13,
};

const int64_t gv_powers_of_ten[] = {1,
                                    10,
                                    100,
                                    1000,
                                    10000,
                                    100000,
                                    1000000,
                                    10000000,
                                    100000000,
                                    1000000000,
                                    10000000000,
                                    100000000000,
                                    1000000000000,
                                    10000000000000,
                                    100000000000000,
                                    1000000000000000,
                                    10000000000000000,
                                    100000000000000000,
                                    1000000000000000000};

unsigned gv_digit_count(gv_int128 digits) {
    unsigned count = 1;
    while (count <= GV_DECIMAL_DIGITS && gv_magnitude(digits) >= gv_power_of_ten(count)) {
        count++;
    }
    return count;
}

double gv_number_to_float(const gv_value *number) {
    if (number->kind != GV_DECIMAL) {
        return number->kind == GV_FLOAT ? number->real : (double)number->integer;
    }
    gv_int128 digits = gv_decimal_digits(number);
    if (gv_magnitude(digits) <= (gv_int128)EXACT_FLOAT_LIMIT && number->scale <= EXACT_POWER_LIMIT) {
        return (double)(int64_t)digits / (double)gv_power_of_ten(number->scale);
    }
    char text[GV_NUMBER_TEXT_SIZE];
    double real = 0;
    gv_parse_float(text, gv_format_decimal(text, digits, number->scale), &real);
    return real;
}

static bool float_to_decimal(double real, gv_value *decimal) {
    if (!(fabs(real) <= (double)gv_power_of_ten(GV_DECIMAL_DIGITS))) {
        return false;
    }
    if (real == trunc(real)) {
        *decimal = gv_decimal((gv_int128)real, 0);
        return true;
    }
    char text[GV_NUMBER_TEXT_SIZE];
    return gv_parse_decimal(text, gv_format_float(text, real), decimal);
}

bool gv_number_to_decimal(const gv_value *number, gv_value *decimal) {
    if (number->kind == GV_FLOAT) {
        return float_to_decimal(number->real, decimal);
    }
    *decimal = number->kind == GV_DECIMAL ? *number : gv_decimal(number->integer, 0);
    return true;
}

bool gv_number_to_integer(const gv_value *number, int64_t *integer) {
    if (number->kind == GV_INTEGER) {
        *integer = number->integer;
        return true;
    }
    if (number->kind == GV_FLOAT) {
        if (!(number->real >= -INTEGER_LIMIT && number->real < INTEGER_LIMIT)) {
            return false;
        }
        *integer = (int64_t)number->real;
        return (double)*integer == number->real;
    }
    gv_int128 digits;
    if (!gv_decimal_rescale(number, 0, &digits) || !gv_fits_integer(digits)) {
        return false;
    }
    *integer = (int64_t)digits;
    return true;
}

bool gv_decimal_rescale(const gv_value *decimal, unsigned scale, gv_int128 *digits) {
    gv_int128 own = gv_decimal_digits(decimal);
    if (scale < decimal->scale) {
        gv_int128 unit = gv_power_of_ten(decimal->scale - scale);
        *digits = own / unit;
        return *digits * unit == own;
    }
    unsigned added = scale - decimal->scale;
    if (scale > GV_DECIMAL_DIGITS || gv_magnitude(own) >= gv_power_of_ten(GV_DECIMAL_DIGITS - added)) {
        return false;
    }
    *digits = own * gv_power_of_ten(added);
    return true;
}

gv_value gv_decimal_trim(const gv_value *decimal, unsigned least_scale) {
    gv_int128 digits = gv_decimal_digits(decimal);
    uint8_t scale = decimal->scale;
    while (scale > least_scale && digits % 10 == 0) {
        digits /= 10;
        scale--;
    }
    return gv_decimal(digits, scale);
}

double gv_float_narrow(double real, unsigned bits) {
    if (bits != 16 || !isfinite(real)) {
        return (float)real;
    }
    int exponent;
    (void)frexp(real, &exponent);
    int unit = GV_MAX(exponent, HALF_FLOAT_LEAST_EXPONENT) - HALF_FLOAT_DIGITS;
    double rounded = ldexp(nearbyint(ldexp(real, -unit)), unit);
    return fabs(rounded) > HALF_FLOAT_MAX ? copysign(INFINITY, real) : rounded;
}

static int order_decimals(const gv_value *a, const gv_value *b) {
    if (a->scale > b->scale) {
        return -order_decimals(b, a);
    }
    gv_int128 digits;
    if (!gv_decimal_rescale(a, b->scale, &digits)) {
        return GV_ORDER(gv_decimal_digits(a), 0);
    }
    return GV_ORDER(digits, gv_decimal_digits(b));
}

int gv_number_order(const gv_value *a, const gv_value *b) {
    if (a->kind == GV_INTEGER && b->kind == GV_INTEGER) {
        return GV_ORDER(a->integer, b->integer);
    }
    if (a->kind == GV_FLOAT || b->kind == GV_FLOAT) {
        /* Rounding keeps the order, so only a tie needs a closer look. */
        double left = gv_number_to_float(a);
        double right = gv_number_to_float(b);
        if (isnan(left) || isnan(right)) {
            return !!isnan(left) - !!isnan(right);
        }
        if (left != right || a->kind == b->kind) {
            return GV_ORDER(left, right);
        }
    }
    gv_value left;
    gv_value right;
    if (!gv_number_to_decimal(a, &left) || !gv_number_to_decimal(b, &right)) {
        return 0;
    }
    return order_decimals(&left, &right);
}

static uint64_t hash_float(double real) {
    uint64_t bits = UINT64_MAX;
    if (!isnan(real)) {
        memcpy(&bits, &real, sizeof bits);
    }
    return gv_hash_word(bits);
}

uint64_t gv_number_hash(const gv_value *number) {
    int64_t integer;
    if (gv_number_to_integer(number, &integer)) {
        return gv_hash_word((uint64_t)integer);
    }
    gv_value nearest = gv_float(gv_number_to_float(number));
    if (number->kind == GV_FLOAT || gv_magnitude(gv_decimal_digits(number)) < gv_power_of_ten(DBL_DIG) ||
        gv_number_order(number, &nearest) == 0) {
        return hash_float(nearest.real);
    }
    /* Long decimals that share a nearest float must not share a hash. */
    gv_value trimmed = gv_decimal_trim(number, 0);
    return gv_hash_combine(gv_hash_word(trimmed.decimal[0]), trimmed.decimal[1] + trimmed.scale);
}
