/* Mathematical functions, and random values. Rounding a decimal is exact, and rounding a float goes by the
 * digits that it prints as. */
#include <math.h>
#include <sys/random.h>

#include "base/cpu.h"
#include "value/cast.h"
#include "value/function/arithmetic.h"
#include "value/function/family.h"

typedef enum rounding {
    ROUND_UP,
    ROUND_DOWN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_UP,
    ROUND_HALF_DOWN,
    ROUND_HALF_EVEN,
    ROUND_HALF_CEILING
} rounding;

/* No float has a digit further from the point. */
enum {
    PLACES_LIMIT = 400
};

static double cotangent(double x) {
    return 1 / tan(x);
}

static double hyperbolic_cotangent(double x) {
    return 1 / tanh(x);
}

static double degrees(double x) {
    return x * (180 / M_PI);
}

static double radians(double x) {
    return x * (M_PI / 180);
}

static double haversine(double x) {
    return (1 - cos(x)) / 2;
}

/* The functions from a float to a float. */
/* clang-format off */
#define REAL_FUNCTIONS(X) \
    X(sqrt, sqrt) X(exp, exp) X(log, log) X(ln, log) \
    X(log2, log2) X(log10, log10) X(sin, sin) X(cos, cos) \
    X(tan, tan) X(cot, cotangent) X(asin, asin) X(acos, acos) \
    X(atan, atan) X(sinh, sinh) X(cosh, cosh) X(tanh, tanh) \
    X(coth, hyperbolic_cotangent) X(degrees, degrees) X(radians, radians) X(haversin, haversine)
/* clang-format on */
#define REAL_VARIANT(name, function) REAL_##name,
#define REAL_POINTER(name, function) function,
#define REAL_ENTRY(name, function)                                                                           \
    {#name, 1, 1, {NUMBERS}, FLOATS, real_function, real_kernel, .variant = REAL_##name},

enum {
    REAL_FUNCTIONS(REAL_VARIANT)
};

static double (*const real_functions[])(double) = {REAL_FUNCTIONS(REAL_POINTER)};

static gv_status real_function(const gv_call *call, const gv_value *arguments, gv_value *result) {
    *result = gv_float(real_functions[call->function->variant](gv_number_to_float(&arguments[0])));
    return GV_OK;
}

static gv_status real_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                             gv_vector *result) {
    const double *reals;
    bool exact;
    GV_TRY(gv_operand_floats(call->arena, &arguments[0], count, &reals, &exact));
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_FLOAT64), count, result));
    double (*function)(double) = real_functions[call->function->variant];
    for (uint32_t i = 0; i < count; i++) {
        result->reals[i] = function(reals[i]);
    }
    return GV_OK;
}

static gv_status arctangent(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_float(atan2(gv_number_to_float(&arguments[0]), gv_number_to_float(&arguments[1])));
    return GV_OK;
}

/* The variant tells pi from e. */
static gv_status constant(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)arguments;
    *result = gv_float(call->function->variant ? M_PI : M_E);
    return GV_OK;
}

static gv_status sign(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_integer(GV_ORDER(gv_number_to_float(&arguments[0]), 0));
    return GV_OK;
}

static gv_status is_nan(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)call;
    *result = gv_boolean(arguments[0].kind == GV_FLOAT && isnan(arguments[0].real));
    return GV_OK;
}

static gv_status absolute(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value factor = gv_integer(signbit(gv_number_to_float(&arguments[0])) ? -1 : 1);
    return gv_number_apply(call->context, GV_MULTIPLY, &arguments[0], &factor, result);
}

static gv_status absolute_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                 gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    bool integers = gv_type_is_integer(vector->type);
    if (!integers && gv_type_layout(vector->type) != GV_LAYOUT_FLOAT) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, gv_type_plain(integers ? GV_TYPE_INT64 : GV_TYPE_FLOAT64), count, result));
    int64_t signs = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (integers) {
            int64_t integer = vector->integers[i];
            result->integers[i] = integer < 0 ? (int64_t) - (uint64_t)integer : integer;
            signs |= result->integers[i];
        } else {
            result->reals[i] = fabs(vector->reals[i]);
        }
    }
    return signs < 0 ? GV_STOP : GV_OK;
}

static const gv_type *absolute_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arena;
    (void)count;
    return gv_type_is_integer(arguments[0]) ? gv_type_plain(GV_TYPE_INT64) : arguments[0];
}

/* `digits` without its last `dropped` digits. */
static gv_int128 round_digits(gv_int128 digits, int64_t dropped, rounding mode) {
    bool all = dropped > GV_DECIMAL_DIGITS;
    gv_int128 unit = gv_power_of_ten(all ? 0 : (unsigned)dropped);
    gv_int128 kept = all ? 0 : digits / unit;
    gv_int128 rest = gv_magnitude(digits - kept * unit);
    int half = all ? -1 : GV_ORDER(rest, unit - rest);
    const bool away[] = {
        [ROUND_UP] = true,
        [ROUND_DOWN] = false,
        [ROUND_CEILING] = digits > 0,
        [ROUND_FLOOR] = digits<0, [ROUND_HALF_UP] = half >= 0, [ROUND_HALF_DOWN] = half> 0,
        [ROUND_HALF_EVEN] = half > 0 || (half == 0 && kept % 2 != 0),
        [ROUND_HALF_CEILING] = half > 0 || (half == 0 && digits > 0),
    };
    return kept + (rest != 0 && away[mode] ? GV_ORDER(digits, 0) : 0);
}

static gv_status round_decimal(const gv_call *call, const gv_value *decimal, int64_t places, rounding mode,
                               gv_value *result) {
    if (places >= decimal->scale) {
        *result = *decimal;
        return GV_OK;
    }
    gv_int128 digits = round_digits(gv_decimal_digits(decimal), decimal->scale - places, mode);
    *result = gv_decimal(digits, (uint8_t)GV_MAX(places, 0));
    if (places < 0 && digits != 0) {
        if (gv_digit_count(digits) - places > GV_DECIMAL_DIGITS) {
            return gv_fail_overflow(call->context, "Rounding gives more than %d digits", GV_DECIMAL_DIGITS);
        }
        *result = gv_decimal(digits * gv_power_of_ten((unsigned)-places), 0);
    }
    return GV_OK;
}

/* The same result without the digits, where the scaled number is clear of any half. Then the rounded number
 * and the power of ten are both exact, so their quotient is the nearest float. */
static bool round_clear_of_half(double real, int64_t places, double *rounded) {
    const double largest = 1e12;
    const double margin = 1e-3;
    if (places < 0 || places > GV_DECIMAL64_DIGITS) {
        return false;
    }
    double unit = (double)gv_powers_of_ten[places];
    double scaled = real * unit;
    if (!(fabs(scaled) < largest) || real == 0) {
        return false;
    }
    double nearest = (double)(int64_t)(scaled + copysign(0.5, scaled));
    *rounded = nearest / unit;
    return fabs(scaled - nearest) < 0.5 - margin;
}

GV_INLINE double round_whole(double real, rounding mode) {
    return mode == ROUND_CEILING ? ceil(real)
                                 : floor(real) + (mode == ROUND_HALF_CEILING && real - floor(real) >= 0.5);
}

static double round_float(double real, int64_t places, rounding mode) {
    if (!isfinite(real)) {
        return real;
    }
    if (places == 0 && (mode == ROUND_CEILING || mode == ROUND_FLOOR || mode == ROUND_HALF_CEILING)) {
        return round_whole(real, mode);
    }
    double rounded;
    if (mode >= ROUND_HALF_UP && round_clear_of_half(real, places, &rounded)) {
        return rounded;
    }
    char text[2 * GV_NUMBER_TEXT_SIZE];
    size_t length = gv_format_float(text, real);
    const char *marker = memchr(text, 'e', length);
    int64_t exponent = 0;
    gv_value mantissa;
    gv_parse_decimal(text, marker ? (size_t)(marker - text) : length, &mantissa);
    if (marker) {
        gv_parse_integer(marker + 1, length - (size_t)(marker + 1 - text), &exponent);
    }
    int64_t dropped = mantissa.scale - exponent - places;
    if (dropped <= 0) {
        return real;
    }
    length = gv_format_decimal(text, round_digits(gv_decimal_digits(&mantissa), dropped, mode), 0);
    text[length++] = 'e';
    length += gv_format_integer(text + length, -places);
    gv_parse_float(text, length, &real);
    return real;
}

/* The variant is the mode when rounding to a whole number. */
static gv_status round_number(const gv_call *call, const gv_value *arguments, gv_value *result) {
    static const gv_choice modes[] = {{"UP", ROUND_UP},
                                      {"DOWN", ROUND_DOWN},
                                      {"CEILING", ROUND_CEILING},
                                      {"FLOOR", ROUND_FLOOR},
                                      {"HALF_UP", ROUND_HALF_UP},
                                      {"HALF_DOWN", ROUND_HALF_DOWN},
                                      {"HALF_EVEN", ROUND_HALF_EVEN},
                                      {NULL}};
    int64_t places =
        call->argument_count > 1 ? GV_MAX(GV_MIN(arguments[1].integer, PLACES_LIMIT), -PLACES_LIMIT) : 0;
    int mode = places == 0 ? call->function->variant : ROUND_HALF_UP;
    if (call->argument_count > 2) {
        GV_TRY(gv_argument_choice(call, &arguments[2], modes, &mode));
    }
    if (arguments[0].kind == GV_DECIMAL) {
        return round_decimal(call, &arguments[0], places, mode, result);
    }
    *result = gv_float(round_float(gv_number_to_float(&arguments[0]), places, mode));
    return GV_OK;
}

GV_INLINE void round_loop(const double *restrict reals, rounding mode, size_t count, double *restrict out) {
    for (size_t i = 0; i < count; i++) {
        out[i] = round_whole(reals[i], mode);
    }
}

GV_VECTORIZED(void, round_all, (const double *reals, rounding mode, size_t count, double *out),
              (reals, mode, count, out), round_loop)

static gv_status round_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                              gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    if (call->argument_count > 1 || gv_type_layout(vector->type) != GV_LAYOUT_FLOAT) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_FLOAT64), count, result));
    round_all(vector->reals, call->function->variant, count, result->reals);
    return GV_OK;
}

static const gv_type *rounded_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arena;
    (void)count;
    return gv_type_plain(gv_type_kinds(arguments[0]) & GV_KINDS(GV_DECIMAL) ? GV_TYPE_ANY : GV_TYPE_FLOAT64);
}

static gv_status fill_randomly(const gv_call *call, void *bytes, size_t size) {
    return getentropy(bytes, size) == 0
               ? GV_OK
               : gv_fail(call->context, GV_IO_ERROR, "NoRandomness", "The system gives no random bytes");
}

/* Each place in a query, on each thread, draws from a sequence of its own. */
static gv_status random_float(const gv_call *call, const gv_value *arguments, gv_value *result) {
    enum {
        MANTISSA_BITS = 53
    };
    (void)arguments;
    uint64_t *counter = *call->cache;
    if (!counter) {
        GV_NEED(counter = gv_arena_new(call->cache_arena, uint64_t));
        GV_TRY(fill_randomly(call, counter, sizeof *counter));
        *call->cache = counter;
    }
    *result = gv_float(
        ldexp((double)(gv_hash_word(gv_hash_word(++*counter)) >> (64 - MANTISSA_BITS)), -MANTISSA_BITS));
    return GV_OK;
}

/* The system gives the bytes of several at a time, since asking it costs more than all the rest. */
typedef struct uuid_stock {
    uint8_t uuids[16][sizeof((gv_value){0}.uuid)];
    size_t left;
} uuid_stock;

static gv_status random_uuid(const gv_call *call, const gv_value *arguments, gv_value *result) {
    (void)arguments;
    if (!*call->cache) {
        GV_NEED(*call->cache = gv_arena_new(call->cache_arena, uuid_stock));
    }
    uuid_stock *stock = *call->cache;
    if (stock->left == 0) {
        GV_TRY(fill_randomly(call, stock->uuids, sizeof stock->uuids));
        stock->left = GV_COUNT_OF(stock->uuids);
    }
    gv_value uuid = {.kind = GV_UUID};
    memcpy(uuid.uuid, stock->uuids[--stock->left], sizeof uuid.uuid);
    /* Version 4, variant 1. */
    uuid.uuid[6] = (uuid.uuid[6] & 0x0f) | 0x40;
    uuid.uuid[8] = (uuid.uuid[8] & 0x3f) | 0x80;
    return gv_value_cast(call->context, call->arena, &uuid, gv_type_plain(GV_TYPE_STRING), result);
}

#define ROUNDING(name, most, mode)                                                                           \
    {                                                                                                        \
        name, 1, most, {NUMBERS, INTEGERS, STRINGS}, FLOATS | GV_KINDS(GV_DECIMAL), round_number,            \
            round_kernel, rounded_type, .variant = (mode)                                                    \
    }

static const gv_function functions[] = {
    {"abs", 1, 1, {NUMBERS}, NUMBERS, absolute, absolute_kernel, absolute_type},
    {"sign", 1, 1, {NUMBERS}, INTEGERS, sign},
    {"isNaN", 1, 1, {NUMBERS}, BOOLEANS, is_nan},
    ROUNDING("round", 3, ROUND_HALF_CEILING),
    ROUNDING("floor", 1, ROUND_FLOOR),
    ROUNDING("ceil", 1, ROUND_CEILING),
    ROUNDING("ceiling", 1, ROUND_CEILING),
    {"atan2", 2, 2, {NUMBERS}, FLOATS, arctangent},
    {"e", 0, 0, {0}, FLOATS, constant},
    {"pi", 0, 0, {0}, FLOATS, constant, .variant = true},
    {"rand", 0, 0, {0}, FLOATS, random_float, .is_volatile = true},
    {"randomUUID", 0, 0, {0}, STRINGS, random_uuid, .is_volatile = true},
    REAL_FUNCTIONS(REAL_ENTRY)};

const gv_family gv_math_family = {functions, GV_COUNT_OF(functions)};
