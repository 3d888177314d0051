/* Conversions that are exact, or fail. */
#include "format/scalar.h"

#include <math.h>

#include "base/cpu.h"
#include "value/number.h"
#include "value/temporal/calendar.h"
#include "value/text.h"

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_FRACTION_BITS = 10,
    HALF_ONE = 1 << HALF_FRACTION_BITS,
    HALF_LEAST_EXPONENT = -24,
};

double gv_half_to_float(uint16_t half) {
    int bits = half & ~HALF_SIGN;
    int exponent = GV_MAX(bits >> HALF_FRACTION_BITS, 1) - 1;
    double magnitude = bits > HALF_INFINITY ? NAN
                       : bits == HALF_INFINITY
                           ? INFINITY
                           : ldexp(bits - exponent * HALF_ONE, exponent + HALF_LEAST_EXPONENT);
    return (half & HALF_SIGN) ? -magnitude : magnitude;
}

uint16_t gv_half_of_float(double real) {
    int sign = signbit(real) ? HALF_SIGN : 0;
    if (!isfinite(real) || real == 0) {
        return (uint16_t)(sign | (isnan(real) ? HALF_NAN : isinf(real) ? HALF_INFINITY : 0));
    }
    int exponent = GV_MAX(ilogb(real) - HALF_FRACTION_BITS - HALF_LEAST_EXPONENT, 0);
    int fraction = (int)ldexp(fabs(real), -exponent - HALF_LEAST_EXPONENT);
    return (uint16_t)(sign | (exponent * HALF_ONE + fraction));
}

GV_INLINE bool any_outside_loop(const int64_t *integers, size_t count, int64_t least, int64_t greatest) {
    int64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= (integers[i] < least) | (integers[i] > greatest);
    }
    return outside;
}

GV_VECTORIZED(bool, any_outside, (const int64_t *integers, size_t count, int64_t least, int64_t greatest),
              (integers, count, least, greatest), any_outside_loop)

uint32_t gv_first_outside(const int64_t *integers, uint32_t count, int64_t least, int64_t greatest) {
    uint32_t index = any_outside(integers, count, least, greatest) ? 0 : count;
    while (index < count && integers[index] >= least && integers[index] <= greatest) {
        index++;
    }
    return index;
}

gv_status gv_times_of_ticks(gv_context *context, gv_vector *times, uint32_t count) {
    int64_t unit = (int64_t)gv_power_of_ten(GV_NANOSECONDS - times->type->scale);
    if (gv_first_outside(times->integers, count, 0, GV_NANOS_PER_DAY / unit - 1) < count) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidValue",
                       "A time is not between 00:00 and the day's end");
    }
    for (uint32_t row = 0; row < count; row++) {
        times->integers[row] *= unit;
    }
    return GV_OK;
}

gv_status gv_duration_of_ticks(gv_arena *arena, gv_duration duration, int64_t ticks, unsigned scale,
                               gv_value *value) {
    int64_t per_second = (int64_t)gv_power_of_ten(scale);
    duration.seconds = gv_floor_divide(ticks, per_second);
    duration.nanos = (int32_t)(gv_floor_remainder(ticks, per_second) * (GV_NANOS_PER_SECOND / per_second));
    *value = (gv_value){.kind = GV_DURATION, .duration = gv_arena_copy(arena, &duration, sizeof duration)};
    GV_NEED(value->duration);
    return GV_OK;
}

gv_status gv_decimal_type_of(gv_context *context, gv_arena *arena, int64_t precision, int64_t scale,
                             const gv_type **type) {
    if (precision < 1 || scale > GV_DECIMAL_DIGITS || scale < -GV_DECIMAL_DIGITS) {
        return gv_fail(context, GV_LIMIT_ERROR, "UnsupportedType",
                       "DECIMAL(%lld, %lld) cannot be read: a decimal has at most %d digits",
                       (long long)precision, (long long)scale, GV_DECIMAL_DIGITS);
    }
    precision = scale < 0 ? precision - scale : GV_MAX(precision, scale);
    *type =
        gv_type_decimal(arena, (unsigned)GV_MIN(precision, GV_DECIMAL_DIGITS), (unsigned)GV_MAX(scale, 0));
    GV_NEED(*type);
    return GV_OK;
}

gv_status gv_decimal_put(gv_context *context, gv_vector *vector, uint32_t row, const uint8_t *bytes,
                         size_t size, bool big_endian, unsigned shift) {
    const gv_type *type = vector->type;
    gv_int128 digits = 0;
    bool fits = size > 0;
    if (!big_endian && size == sizeof digits) {
        memcpy(&digits, bytes, sizeof digits);
    } else {
        for (size_t i = 0; i < size; i++) {
            uint8_t byte = bytes[big_endian ? i : size - 1 - i];
            fits &= !__builtin_mul_overflow(digits, UINT8_MAX + 1, &digits);
            digits |= i == 0 ? (int8_t)byte : byte;
        }
    }
    fits &= shift == 0 || !__builtin_mul_overflow(digits, gv_power_of_ten(shift), &digits);
    gv_int128 bound = gv_power_of_ten(type->precision);
    if (!fits || digits >= bound || digits <= -bound) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidValue", "A decimal does not fit in %u digits",
                       type->precision);
    }
    if (type->id == GV_TYPE_DECIMAL64) {
        vector->integers[row] = (int64_t)digits;
    } else {
        vector->values[row] = gv_decimal(digits, type->scale);
    }
    return GV_OK;
}

gv_status gv_timestamps_refine(gv_context *context, const gv_type *type, unsigned scale, int64_t *ticks,
                               uint32_t count) {
    int64_t factor = (int64_t)gv_power_of_ten(scale - type->scale);
    for (uint32_t row = 0; factor > 1 && row < count; row++) {
        if (__builtin_mul_overflow(ticks[row], factor, &ticks[row])) {
            return gv_fail(context, GV_LIMIT_ERROR, "DateOutOfRange",
                           "A timestamp is too far from 1970 for this format; export toString() of it");
        }
    }
    return GV_OK;
}

gv_status gv_dates_check(gv_context *context, const gv_vector *dates, uint32_t count) {
    if (gv_first_outside(dates->integers, count, INT32_MIN, INT32_MAX) < count) {
        return gv_fail(context, GV_LIMIT_ERROR, "DateOutOfRange",
                       "A date is over 5.8 million years from 1970, which a column of dates cannot hold; "
                       "export toString() of it");
    }
    return GV_OK;
}

GV_INLINE void narrow_integers(const int64_t *restrict integers, size_t count, size_t width,
                               char *restrict output) {
    for (size_t i = 0; i < count; i++) {
        int8_t byte = (int8_t)integers[i];
        int16_t half = (int16_t)integers[i];
        int32_t word = (int32_t)integers[i];
        memcpy(output + i * width,
               width == 1   ? (void *)&byte
               : width == 2 ? (void *)&half
                            : (void *)&word,
               width);
    }
}

void gv_numbers_narrow(const gv_vector *vector, uint32_t count, size_t width, void *output) {
    if (width == sizeof(int64_t)) {
        memcpy(output, vector->data, count * width);
    } else if (vector->type->id == GV_TYPE_FLOAT32) {
        const double *reals = vector->reals;
        for (size_t i = 0; i < count; i++) {
            ((float *)output)[i] = (float)reals[i];
        }
    } else if (vector->type->id == GV_TYPE_FLOAT16) {
        for (size_t i = 0; i < count; i++) {
            ((uint16_t *)output)[i] = gv_half_of_float(vector->reals[i]);
        }
    } else if (width == sizeof(int32_t)) {
        narrow_integers(vector->integers, count, sizeof(int32_t), output);
    } else if (width == sizeof(int16_t)) {
        narrow_integers(vector->integers, count, sizeof(int16_t), output);
    } else {
        narrow_integers(vector->integers, count, sizeof(int8_t), output);
    }
}

uint32_t gv_first_not_utf8(const gv_string *strings, uint32_t count) {
    const uint64_t top_bits = 0x8080808080808080U;
    for (uint32_t row = 0; row < count; row++) {
        const gv_string *string = &strings[row];
        bool is_ascii =
            string->length <= GV_STRING_INLINE && ((string->words[0] | string->words[1]) & top_bits) == 0;
        if (!is_ascii && !gv_is_utf8(gv_string_data(string), string->length)) {
            return row;
        }
    }
    return count;
}

gv_status gv_fail_not_utf8(gv_context *context) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidUnicode",
                   "A string is not valid UTF-8; write the column as binary if it is not text");
}

size_t gv_strings_size(const gv_string *strings, uint32_t count) {
    size_t size = 0;
    for (size_t row = 0; row < count; row++) {
        size += strings[row].length;
    }
    return size;
}

uint32_t gv_count_nulls(const uint8_t *nulls, uint32_t count) {
    uint32_t total = 0;
    for (size_t row = 0; nulls && row < count; row++) {
        total += nulls[row];
    }
    return total;
}

void gv_bytes_of_bits(const uint8_t *bits, size_t start, size_t count, bool invert, uint8_t *bytes) {
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t diagonal = 0x8040201008040201U;
    for (size_t i = 0; i < count;) {
        size_t bit = start + i;
        uint8_t byte = bits[bit / 8] ^ (invert ? UINT8_MAX : 0);
        if (bit % 8 == 0 && count - i >= 8) {
            /* Each byte keeps one bit of its copy, and the addition carries that bit to the byte's top. */
            uint64_t word = (((byte * ones & diagonal) + INT8_MAX * ones) >> 7) & ones;
            memcpy(bytes + i, &word, sizeof word);
            i += 8;
        } else {
            bytes[i++] = (byte >> (bit % 8)) & 1;
        }
    }
}
