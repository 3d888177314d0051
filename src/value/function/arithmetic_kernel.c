/* Arithmetic over vectors. The loops only notice that some row failed; the scalar operator then says which.
 */
#include "base/cpu.h"
#include "value/function/arithmetic.h"
#include "value/function/family.h"
#include "value/temporal/calendar.h"

/* Integers below these convert to floats exactly, and multiply without overflow. */
#define EXACT_FLOAT_LIMIT ((uint64_t)1 << 53)
#define SAFE_FACTOR_LIMIT ((uint64_t)1 << 31)

/* Which side of an operation is one value for all rows. */
typedef enum shape {
    NO_CONSTANT,
    LEFT_CONSTANT,
    RIGHT_CONSTANT
} shape;

typedef struct words {
    const int64_t *data;
    bool constant;
} words;

/* At least the magnitude, less one, of every integer. */
GV_INLINE uint64_t magnitude_loop(const int64_t *integers, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)(integers[i] < 0 ? ~integers[i] : integers[i]);
    }
    return bits;
}
GV_VECTORIZED(uint64_t, magnitude_bound, (const int64_t *integers, size_t count), (integers, count),
              magnitude_loop)

static bool all_below(words operand, uint32_t count, uint64_t limit) {
    return magnitude_bound(operand.data, operand.constant ? 1 : count) < limit - 1;
}

GV_INLINE bool convert_loop(const int64_t *restrict integers, double unit, size_t count,
                            double *restrict reals) {
    for (size_t i = 0; i < count; i++) {
        reals[i] = (double)integers[i];
    }
    for (size_t i = 0; unit != 1 && i < count; i++) {
        reals[i] /= unit;
    }
    return magnitude_loop(integers, count) < EXACT_FLOAT_LIMIT;
}
GV_VECTORIZED(bool, convert, (const int64_t *integers, double unit, size_t count, double *reals),
              (integers, unit, count, reals), convert_loop)

gv_status gv_operand_floats(gv_arena *arena, const gv_operand *operand, uint32_t count, const double **reals,
                            bool *exact) {
    const gv_vector *vector = &operand->vector;
    *exact = true;
    *reals = vector->reals;
    if (gv_type_layout(vector->type) == GV_LAYOUT_FLOAT) {
        return GV_OK;
    }
    gv_value first = gv_vector_get(vector, 0);
    if (operand->constant ? !gv_is_number(&first)
                          : !gv_type_is_integer(vector->type) && vector->type->id != GV_TYPE_DECIMAL64) {
        return GV_STOP;
    }
    double *converted = gv_arena_array(arena, double, operand->constant ? 1 : count);
    GV_NEED(*reals = converted);
    if (operand->constant) {
        gv_value nearest = gv_float(gv_number_to_float(&first));
        *converted = nearest.real;
        *exact = gv_number_order(&first, &nearest) == 0;
        return GV_OK;
    }
    bool small = convert(vector->integers, (double)gv_power_of_ten(vector->type->scale), count, converted);
    *exact = small && vector->type->scale == 0;
    /* Longer digits would be rounded twice. */
    return small || vector->type->scale == 0 ? GV_OK : GV_STOP;
}

GV_INLINE void float_rows(gv_arithmetic operation, shape form, const double *restrict a,
                          const double *restrict b, size_t count, double *restrict out) {
    for (size_t i = 0; i < count; i++) {
        double x = a[form == LEFT_CONSTANT ? 0 : i];
        double y = b[form == RIGHT_CONSTANT ? 0 : i];
        out[i] = operation == GV_ADD        ? x + y
                 : operation == GV_SUBTRACT ? x - y
                 : operation == GV_MULTIPLY ? x * y
                 : operation == GV_DIVIDE   ? x / y
                                            : gv_float_apply(operation, x, y);
    }
}

/* Multiplication needs small factors, and division numbers that floats hold. The top bit of the result says
 * that a row overflowed. */
GV_INLINE int64_t integer_rows(gv_arithmetic operation, shape form, const int64_t *restrict a,
                               const int64_t *restrict b, size_t count, int64_t *restrict out) {
    int64_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t x = a[form == LEFT_CONSTANT ? 0 : i];
        int64_t y = b[form == RIGHT_CONSTANT ? 0 : i];
        int64_t z;
        if (operation == GV_ADD) {
            z = (int64_t)((uint64_t)x + (uint64_t)y);
            overflow |= (x ^ z) & (y ^ z);
        } else if (operation == GV_SUBTRACT) {
            z = (int64_t)((uint64_t)x - (uint64_t)y);
            overflow |= (x ^ y) & (x ^ z);
        } else if (operation == GV_MULTIPLY) {
            z = x * y;
        } else {
            z = (int64_t)((double)x / (double)y);
            z = operation == GV_DIVIDE ? z : x - z * y;
        }
        out[i] = z;
    }
    return overflow;
}

#define BY_SHAPE(rows, operation)                                                                            \
    (form == NO_CONSTANT     ? rows(operation, NO_CONSTANT, a, b, count, out)                                \
     : form == LEFT_CONSTANT ? rows(operation, LEFT_CONSTANT, a, b, count, out)                              \
                             : rows(operation, RIGHT_CONSTANT, a, b, count, out))

/* Picks the loop that is specialised for `operation` and `form`. */
#define BY_OPERATION(rows, otherwise)                                                                        \
    (operation == GV_ADD        ? BY_SHAPE(rows, GV_ADD)                                                     \
     : operation == GV_SUBTRACT ? BY_SHAPE(rows, GV_SUBTRACT)                                                \
     : operation == GV_MULTIPLY ? BY_SHAPE(rows, GV_MULTIPLY)                                                \
     : operation == GV_DIVIDE   ? BY_SHAPE(rows, GV_DIVIDE)                                                  \
                                : (otherwise))

GV_INLINE void float_loop(gv_arithmetic operation, shape form, const double *a, const double *b, size_t count,
                          double *out) {
    BY_OPERATION(float_rows, float_rows(operation, form, a, b, count, out));
}
GV_VECTORIZED(void, apply_floats,
              (gv_arithmetic operation, shape form, const double *a, const double *b, size_t count,
               double *out),
              (operation, form, a, b, count, out), float_loop)

GV_INLINE bool integer_loop(gv_arithmetic operation, shape form, const int64_t *a, const int64_t *b,
                            size_t count, int64_t *out) {
    return BY_OPERATION(integer_rows, BY_SHAPE(integer_rows, GV_REMAINDER)) >= 0;
}
GV_VECTORIZED(bool, apply_integers,
              (gv_arithmetic operation, shape form, const int64_t *a, const int64_t *b, size_t count,
               int64_t *out),
              (operation, form, a, b, count, out), integer_loop)

static shape shape_of(bool left_constant, bool right_constant) {
    return left_constant ? LEFT_CONSTANT : right_constant ? RIGHT_CONSTANT : NO_CONSTANT;
}

GV_INLINE bool zero_loop(const int64_t *integers, size_t count) {
    uint64_t zeros = 0;
    for (size_t i = 0; i < count; i++) {
        zeros |= integers[i] == 0;
    }
    return zeros;
}
GV_VECTORIZED(bool, has_zero, (const int64_t *integers, size_t count), (integers, count), zero_loop)

/* Multiplies or divides a row at a time, for numbers that are too large for the vector loop. */
static bool apply_large(gv_arithmetic operation, words a, words b, uint32_t count, gv_vector *result) {
    for (uint32_t i = 0; i < count; i++) {
        int64_t x = a.data[a.constant ? 0 : i];
        int64_t y = b.data[b.constant ? 0 : i];
        if (gv_vector_is_null(result, i)) {
            result->integers[i] = 0;
        } else if (operation == GV_MULTIPLY ? __builtin_mul_overflow(x, y, &result->integers[i])
                                            : y == 0 || (y == -1 && x == INT64_MIN)) {
            return false;
        } else if (operation != GV_MULTIPLY) {
            result->integers[i] = operation == GV_DIVIDE ? x / y : x % y;
        }
    }
    return true;
}

static gv_status word_kernel(const gv_call *call, gv_arithmetic operation, words a, words b,
                             const gv_type *type, uint32_t count, gv_vector *result) {
    GV_TRY(gv_kernel_result(call, type, count, result));
    uint64_t limit = operation == GV_MULTIPLY ? SAFE_FACTOR_LIMIT : EXACT_FLOAT_LIMIT;
    bool small =
        operation <= GV_SUBTRACT || (all_below(a, count, limit) && all_below(b, count, limit) &&
                                     (operation == GV_MULTIPLY || !has_zero(b.data, b.constant ? 1 : count)));
    bool done = small ? apply_integers(operation, shape_of(a.constant, b.constant), a.data, b.data, count,
                                       result->integers)
                      : apply_large(operation, a, b, count, result);
    return done ? GV_OK : GV_STOP;
}

static words words_of(const gv_operand *operand) {
    return (words){operand->vector.integers, operand->constant};
}

/* An integer or decimal operand as digits, `scale` of them after the point. */
static gv_status scaled_words(const gv_call *call, const gv_operand *operand, unsigned scale, uint32_t count,
                              words *scaled) {
    int64_t unit = (int64_t)gv_power_of_ten(scale - operand->vector.type->scale);
    *scaled = words_of(operand);
    if (unit > 1) {
        gv_vector product = {0};
        GV_TRY(word_kernel(call, GV_MULTIPLY, *scaled, (words){&unit, true}, gv_type_plain(GV_TYPE_INT64),
                           operand->constant ? 1 : count, &product));
        scaled->data = product.integers;
    }
    return GV_OK;
}

static gv_status decimal_kernel(const gv_call *call, gv_arithmetic operation, const gv_operand *arguments,
                                uint32_t count, gv_vector *result) {
    unsigned left_scale = arguments[0].vector.type->scale;
    unsigned right_scale = arguments[1].vector.type->scale;
    unsigned scale = operation == GV_MULTIPLY ? left_scale + right_scale : GV_MAX(left_scale, right_scale);
    if (operation == GV_DIVIDE || scale > GV_DECIMAL64_DIGITS) {
        return GV_STOP;
    }
    words a;
    words b;
    const gv_type *type = gv_type_decimal(call->arena, GV_DECIMAL64_DIGITS, scale);
    GV_NEED(type);
    GV_TRY(scaled_words(call, &arguments[0], operation == GV_MULTIPLY ? left_scale : scale, count, &a));
    GV_TRY(scaled_words(call, &arguments[1], operation == GV_MULTIPLY ? right_scale : scale, count, &b));
    GV_TRY(word_kernel(call, operation, a, b, type, count, result));
    return all_below((words){result->integers}, count, (uint64_t)gv_power_of_ten(GV_DECIMAL64_DIGITS))
               ? GV_OK
               : GV_STOP;
}

/* Dates or timestamps, plus or minus a duration that is a whole number of their units. */
static gv_status shift_kernel(const gv_call *call, gv_arithmetic operation, const gv_operand *arguments,
                              uint32_t count, gv_vector *result) {
    const gv_type *type = arguments[0].vector.type;
    const gv_duration *duration = arguments[1].vector.values[0].duration;
    bool dates = type->id == GV_TYPE_DATE;
    int64_t unit = dates ? GV_NANOS_PER_DAY : GV_NANOS_PER_SECOND / (int64_t)gv_power_of_ten(type->scale);
    gv_int128 nanos =
        ((gv_int128)duration->days * GV_SECONDS_PER_DAY + duration->seconds) * GV_NANOS_PER_SECOND +
        duration->nanos;
    if (duration->months != 0 || nanos % unit != 0 || !gv_fits_integer(nanos / unit)) {
        return GV_STOP;
    }
    int64_t shift = (int64_t)(nanos / unit);
    GV_TRY(word_kernel(call, operation, words_of(&arguments[0]), (words){&shift, true}, type, count, result));
    /* Only days and whole seconds can count past the calendar's end. */
    uint64_t limit = dates ? GV_LAST_DAY : GV_LAST_DAY * GV_SECONDS_PER_DAY;
    return type->scale > 0 || all_below((words){result->integers}, count, limit) ? GV_OK : GV_STOP;
}

static gv_status float_kernel(const gv_call *call, gv_arithmetic operation, const gv_operand *arguments,
                              uint32_t count, gv_vector *result) {
    const double *a;
    const double *b;
    bool exact;
    GV_TRY(gv_operand_floats(call->arena, &arguments[0], count, &a, &exact));
    GV_TRY(gv_operand_floats(call->arena, &arguments[1], count, &b, &exact));
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_FLOAT64), count, result));
    apply_floats(operation, shape_of(arguments[0].constant, arguments[1].constant), a, b, count,
                 result->reals);
    return GV_OK;
}

static bool is_scaled_integer(const gv_type *type) {
    return gv_type_is_integer(type) || type->id == GV_TYPE_DECIMAL64;
}

gv_status gv_arithmetic_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                               gv_vector *result) {
    gv_arithmetic operation = call->function->variant;
    const gv_type *a = arguments[0].vector.type;
    const gv_type *b = arguments[1].vector.type;
    if (operation == GV_POWER || gv_type_layout(a) == GV_LAYOUT_FLOAT ||
        gv_type_layout(b) == GV_LAYOUT_FLOAT) {
        return float_kernel(call, operation, arguments, count, result);
    }
    if (gv_type_is_integer(a) && gv_type_is_integer(b)) {
        return word_kernel(call, operation, words_of(&arguments[0]), words_of(&arguments[1]),
                           gv_type_plain(GV_TYPE_INT64), count, result);
    }
    if (is_scaled_integer(a) && is_scaled_integer(b)) {
        return decimal_kernel(call, operation, arguments, count, result);
    }
    if (operation <= GV_SUBTRACT && (a->id == GV_TYPE_DATE || a->id == GV_TYPE_TIMESTAMP) &&
        b->id == GV_TYPE_DURATION && arguments[1].constant) {
        return shift_kernel(call, operation, arguments, count, result);
    }
    return GV_STOP;
}
