/* Signed, unsigned and floating-point numbers all become keys by flipping bits, so one loop serves them. */
#include "format/parquet/write/extremes.h"

#include <math.h>

#include "base/cpu.h"
#include "value/text.h"

/* A key is the sign-extended number with `always` flipped and, if it is negative, `if_negative` too. Doing
 * the same to a key gives the number back. */
typedef struct flips {
    int64_t always;
    int64_t if_negative;
} flips;

static flips flips_of(const gv_parquet_leaf *leaf) {
    int64_t magnitude = leaf->width == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    gv_type_id id = leaf->type->id;
    return (flips){id >= GV_TYPE_UINT8 && id <= GV_TYPE_UINT64 ? ~magnitude : 0,
                   gv_parquet_raw_layout(leaf) == GV_LAYOUT_FLOAT ? magnitude : 0};
}

GV_INLINE int64_t flip(int64_t number, flips how) {
    return number ^ how.always ^ (number >> 63 & how.if_negative);
}

GV_INLINE gv_extremes see_numbers_of(const char *values, size_t count, size_t width, flips how) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t number = width == sizeof(int64_t)   ? ((const int64_t *)values)[i]
                         : width == sizeof(int32_t) ? ((const int32_t *)values)[i]
                                                    : values[i];
        least = GV_MIN(least, flip(number, how));
        greatest = GV_MAX(greatest, flip(number, how));
    }
    return (gv_extremes){count > 0, least, greatest};
}

GV_INLINE gv_extremes see_numbers_loop(const char *values, size_t count, size_t width, flips how) {
    return width == sizeof(int64_t)   ? see_numbers_of(values, count, sizeof(int64_t), how)
           : width == sizeof(int32_t) ? see_numbers_of(values, count, sizeof(int32_t), how)
                                      : see_numbers_of(values, count, 1, how);
}

GV_VECTORIZED(gv_extremes, see_numbers, (const char *values, size_t count, size_t width, flips how),
              (values, count, width, how), see_numbers_loop)

/* The first eight bytes as a number in the same order, which decides most comparisons. */
static inline uint64_t head_of(const gv_string *string, uint64_t sign) {
    uint64_t head;
    memcpy(&head, gv_string_data(string), sizeof head);
    return __builtin_bswap64(head) ^ sign;
}

/* The heads of the extremes are kept as their keys. */
GV_INLINE void see_string(gv_extremes *extremes, const gv_string *string, uint64_t sign) {
    int64_t key = (int64_t)head_of(string, sign);
    if (GV_UNLIKELY(!extremes->has_values || key < extremes->least_key ||
                    (key == extremes->least_key && gv_string_compare(string, &extremes->least) < 0))) {
        extremes->least_key = key;
        extremes->least = *string;
    }
    if (!extremes->has_values || key > extremes->greatest_key ||
        (key == extremes->greatest_key && gv_string_compare(string, &extremes->greatest) > 0)) {
        extremes->greatest_key = key;
        extremes->greatest = *string;
    }
    extremes->has_values = true;
}

/* Decimals are signed, and other bytes are not. */
static uint64_t sign_of(const gv_parquet_leaf *leaf) {
    return leaf->type->id == GV_TYPE_DECIMAL128 ? 0 : (uint64_t)INT64_MIN;
}

void gv_extremes_see_string(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_string *string) {
    see_string(extremes, string, sign_of(leaf));
}

void gv_extremes_merge(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_extremes *other) {
    if (!other->has_values) {
        return;
    }
    if (gv_parquet_raw_layout(leaf) == GV_LAYOUT_STRING) {
        gv_extremes_see_string(extremes, leaf, &other->least);
        gv_extremes_see_string(extremes, leaf, &other->greatest);
    } else if (extremes->has_values) {
        extremes->least_key = GV_MIN(extremes->least_key, other->least_key);
        extremes->greatest_key = GV_MAX(extremes->greatest_key, other->greatest_key);
    } else {
        *extremes = *other;
    }
}

void gv_extremes_see_strand(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_strand *strand) {
    if (gv_parquet_raw_layout(leaf) != GV_LAYOUT_STRING) {
        gv_extremes seen = see_numbers(strand->values, strand->value_count, leaf->width, flips_of(leaf));
        gv_extremes_merge(extremes, leaf, &seen);
        return;
    }
    gv_extremes seen = *extremes;
    const char *next = strand->values;
    uint64_t sign = sign_of(leaf);
    for (uint32_t i = 0; i < strand->value_count; i++) {
        gv_string string = strand->dictionary.id ? strand->dictionary.entries[((const uint32_t *)next)[i]]
                                                 : gv_plain_next(&next, leaf->width);
        see_string(&seen, &string, sign);
    }
    *extremes = seen;
}

/* The format asks for -0 as a least zero and +0 as a greatest. Their keys are -1 and 0. */
static bool number_bound(const gv_parquet_leaf *leaf, int64_t key, int64_t zero_key, gv_plain_bound *bound) {
    bool is_float = gv_parquet_raw_layout(leaf) == GV_LAYOUT_FLOAT;
    int64_t number = flip(is_float && (key == 0 || key == -1) ? zero_key : key, flips_of(leaf));
    float single;
    double real;
    memcpy(&single, &number, sizeof single);
    memcpy(&real, &number, sizeof real);
    memcpy(bound->bytes, &number, sizeof number);
    bound->size = leaf->width;
    bound->is_exact = true;
    return !is_float || !(leaf->width == sizeof single ? isnan(single) : isnan(real));
}

static void cut_short(const gv_parquet_leaf *leaf, const gv_string *string, gv_plain_bound *bound) {
    bound->size = GV_MIN(string->length, GV_BOUND_SIZE_LIMIT);
    bound->is_exact = bound->size == string->length;
    memcpy(bound->bytes, gv_string_data(string), bound->size);
    while (leaf->type->id == GV_TYPE_STRING && !gv_is_utf8(bound->bytes, bound->size)) {
        bound->size--;
    }
}

/* Makes a prefix greater than all that start with it, keeping text valid. */
static bool round_up(const gv_parquet_leaf *leaf, gv_plain_bound *bound) {
    for (; bound->size > 0; bound->size--) {
        uint8_t *last = (uint8_t *)&bound->bytes[bound->size - 1];
        if (++*last != 0 && (leaf->type->id != GV_TYPE_STRING || gv_is_utf8(bound->bytes, bound->size))) {
            return true;
        }
    }
    return false;
}

bool gv_extremes_bounds(const gv_extremes *extremes, const gv_parquet_leaf *leaf, gv_plain_bound *least,
                        gv_plain_bound *greatest) {
    if (!extremes->has_values || leaf->type->id == GV_TYPE_FLOAT16 || leaf->width > GV_BOUND_SIZE_LIMIT) {
        return false;
    }
    if (gv_parquet_raw_layout(leaf) != GV_LAYOUT_STRING) {
        return number_bound(leaf, extremes->least_key, -1, least) &&
               number_bound(leaf, extremes->greatest_key, 0, greatest);
    }
    cut_short(leaf, &extremes->least, least);
    cut_short(leaf, &extremes->greatest, greatest);
    return greatest->is_exact || round_up(leaf, greatest);
}
