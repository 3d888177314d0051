/* The comparison operators. Against a constant, a column of layout INTEGER needs no decoding: whatever its
 * words stand for, those that pass form one range. */
#include "base/cpu.h"
#include "value/function/family.h"

enum {
    /* Searching for a range costs about as much as comparing this many rows. */
    RANGE_SEARCH_ROWS = 64
};

/* The words from `first` to `first + span` or, if `outside`, all the others. */
typedef struct word_range {
    uint64_t first;
    uint64_t span;
    bool outside;
} word_range;

typedef struct range_cache {
    gv_type type;
    word_range range;
} range_cache;

GV_INLINE void range_loop(const int64_t *restrict words, word_range range, size_t count,
                          uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        out[i] = ((uint64_t)words[i] - range.first <= range.span) ^ range.outside;
    }
}
GV_VECTORIZED(void, test_range, (const int64_t *words, word_range range, size_t count, uint8_t *out),
              (words, range, count, out), range_loop)

#define COMPARE_EACH(operator, right)                                                                        \
    for (size_t i = 0; i < count; i++) {                                                                     \
        out[i] = a[i] operator(right);                                                                       \
    }                                                                                                        \
    break

/* Defines `name`, which compares each a[i] with `right`. */
#define COMPARISON_LOOP(name, type, right)                                                                   \
    GV_INLINE void name##_loop(gv_comparison comparison, const type *restrict a, const type *restrict b,     \
                               size_t count, uint8_t *restrict out) {                                        \
        switch (comparison) {                                                                                \
        case GV_EQUAL:                                                                                       \
            COMPARE_EACH(==, right);                                                                         \
        case GV_NOT_EQUAL:                                                                                   \
            COMPARE_EACH(!=, right);                                                                         \
        case GV_LESS:                                                                                        \
            COMPARE_EACH(<, right);                                                                          \
        case GV_LESS_EQUAL:                                                                                  \
            COMPARE_EACH(<=, right);                                                                         \
        case GV_GREATER:                                                                                     \
            COMPARE_EACH(>, right);                                                                          \
        default:                                                                                             \
            COMPARE_EACH(>=, right);                                                                         \
        }                                                                                                    \
    }                                                                                                        \
    GV_VECTORIZED(void, name,                                                                                \
                  (gv_comparison comparison, const type *a, const type *b, size_t count, uint8_t *out),      \
                  (comparison, a, b, count, out), name##_loop)

COMPARISON_LOOP(compare_words, int64_t, b[i])
COMPARISON_LOOP(compare_floats, double, b[i])
COMPARISON_LOOP(compare_floats_with_one, double, b[0])

/* Strings whose views are the same are equal. Says whether any others, being long and starting alike, may be
 * too. */
GV_INLINE bool match_rows(size_t step, const gv_string *restrict a, const gv_string *restrict b, bool differ,
                          size_t count, uint8_t *restrict out) {
    uint64_t doubts = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t head = a[i].words[0] ^ b[i * step].words[0];
        uint64_t tail = a[i].words[1] ^ b[i * step].words[1];
        out[i] = ((head | tail) == 0) ^ differ;
        doubts |= head == 0 && (a[i].words[0] & UINT32_MAX) > GV_STRING_INLINE ? tail : 0;
    }
    return doubts != 0;
}

GV_INLINE bool match_loop(size_t step, const gv_string *a, const gv_string *b, bool differ, size_t count,
                          uint8_t *out) {
    return step ? match_rows(1, a, b, differ, count, out) : match_rows(0, a, b, differ, count, out);
}
GV_VECTORIZED(bool, match_views,
              (size_t step, const gv_string *a, const gv_string *b, bool differ, size_t count, uint8_t *out),
              (step, a, b, differ, count, out), match_loop)

static void compare_strings(gv_comparison comparison, const gv_string *a, const gv_operand *right,
                            uint32_t count, uint8_t *restrict out) {
    const gv_string *b = right->vector.strings;
    size_t step = !right->constant;
    bool differ = comparison == GV_NOT_EQUAL;
    if (comparison > GV_NOT_EQUAL) {
        for (size_t i = 0; i < count; i++) {
            out[i] = gv_comparison_holds(comparison, gv_string_compare(&a[i], &b[i * step]));
        }
    } else if (match_views(step, a, b, differ, count, out)) {
        for (size_t i = 0; i < count; i++) {
            out[i] = gv_string_equal(&a[i], &b[i * step]) ^ differ;
        }
    }
}

/* The least word that stands for `value` or more; past INT64_MAX if there is none. */
static gv_int128 first_word_reaching(const gv_type *type, const gv_value *value) {
    gv_int128 low = INT64_MIN;
    gv_int128 high = (gv_int128)INT64_MAX + 1;
    while (low < high) {
        gv_int128 middle = low + (high - low) / 2;
        gv_value decoded = gv_type_decode(type, (int64_t)middle);
        if (gv_value_order(&decoded, value) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* `first` is the least word that is not below the constant, and `equal` says whether it equals it. */
static word_range range_for(gv_comparison comparison, gv_int128 first, bool equal) {
    bool equality = comparison <= GV_NOT_EQUAL;
    bool outside = comparison == GV_NOT_EQUAL || comparison == GV_LESS || comparison == GV_LESS_EQUAL;
    gv_int128 low = first + (equal && (comparison == GV_GREATER || comparison == GV_LESS_EQUAL));
    gv_int128 high = equality ? first - !equal : INT64_MAX;
    if (low > high) {
        return (word_range){0, UINT64_MAX, !outside};
    }
    return (word_range){(uint64_t)low, (uint64_t)(high - low), outside};
}

static gv_status find_range(const gv_call *call, gv_comparison comparison, const gv_type *type,
                            const gv_value *value, uint32_t count, word_range *range) {
    int64_t word;
    if (gv_type_encode(type, value, &word)) {
        *range = range_for(comparison, word, true);
        return GV_OK;
    }
    range_cache *cache = call->cache ? *call->cache : NULL;
    if (cache && gv_type_equal(&cache->type, type)) {
        *range = cache->range;
        return GV_OK;
    }
    gv_value zero = gv_type_decode(type, 0);
    if (count < RANGE_SEARCH_ROWS || (gv_value_compare(GV_LESS, &zero, value) != GV_TRUE &&
                                      gv_value_compare(GV_GREATER_EQUAL, &zero, value) != GV_TRUE)) {
        return GV_STOP;
    }
    gv_int128 first = first_word_reaching(type, value);
    gv_value reached = gv_type_decode(type, (int64_t)first);
    *range = range_for(comparison, first, first <= INT64_MAX && gv_value_order(&reached, value) == 0);
    if (call->cache) {
        GV_NEED(*call->cache = cache = cache ? cache : gv_arena_new(call->cache_arena, range_cache));
        *cache = (range_cache){*type, *range};
    }
    return GV_OK;
}

static gv_status compare_as_floats(const gv_call *call, gv_comparison comparison, const gv_operand *left,
                                   const gv_operand *right, uint32_t count, uint8_t *out) {
    const double *a;
    const double *b;
    bool a_exact;
    bool b_exact;
    GV_TRY(gv_operand_floats(call->arena, left, count, &a, &a_exact));
    GV_TRY(gv_operand_floats(call->arena, right, count, &b, &b_exact));
    if (!a_exact || !b_exact) {
        return GV_STOP;
    }
    (right->constant ? compare_floats_with_one : compare_floats)(comparison, a, b, count, out);
    return GV_OK;
}

/* For two operands that are encoded alike. */
static gv_status compare_alike(gv_comparison comparison, const gv_vector *a, const gv_operand *right,
                               uint32_t count, uint8_t *restrict out) {
    size_t step = !right->constant;
    switch (gv_type_layout(a->type)) {
    case GV_LAYOUT_BYTE:
        for (size_t i = 0; i < count; i++) {
            out[i] = gv_comparison_holds(comparison, a->bytes[i] - right->vector.bytes[i * step]);
        }
        return GV_OK;
    case GV_LAYOUT_INTEGER:
        compare_words(comparison, a->integers, right->vector.integers, count, out);
        return GV_OK;
    case GV_LAYOUT_STRING:
        compare_strings(comparison, a->strings, right, count, out);
        return GV_OK;
    case GV_LAYOUT_REL:
        for (size_t i = 0; i < count; i++) {
            out[i] = gv_rel_equal(&a->rels[i], &right->vector.rels[i * step]) == (comparison == GV_EQUAL);
        }
        return comparison <= GV_NOT_EQUAL ? GV_OK : GV_STOP;
    default:
        return GV_STOP;
    }
}

static gv_status comparison_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                   gv_vector *result) {
    bool mirrored = arguments[0].constant;
    gv_comparison comparison =
        mirrored ? gv_comparison_mirror(call->function->variant) : (gv_comparison)call->function->variant;
    const gv_operand *left = &arguments[mirrored];
    const gv_operand *right = &arguments[!mirrored];
    const gv_type *a = left->vector.type;
    const gv_type *b = right->vector.type;
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_BOOLEAN), count, result));
    if (a->id == GV_TYPE_UINT64 || b->id == GV_TYPE_UINT64) {
        return GV_STOP;
    }
    if (right->constant && gv_type_layout(a) == GV_LAYOUT_INTEGER) {
        word_range range;
        gv_value value = gv_operand_get(right, 0);
        GV_TRY(find_range(call, comparison, a, &value, count, &range));
        test_range(left->vector.integers, range, count, result->bytes);
        return GV_OK;
    }
    if (gv_type_layout(a) == GV_LAYOUT_FLOAT || gv_type_layout(b) == GV_LAYOUT_FLOAT) {
        return compare_as_floats(call, comparison, left, right, count, result->bytes);
    }
    return gv_type_same_encoding(a, b) ? compare_alike(comparison, &left->vector, right, count, result->bytes)
                                       : GV_STOP;
}

static gv_status compare(const gv_call *call, const gv_value *arguments, gv_value *result) {
    *result = gv_truth_value(gv_value_compare(call->function->variant, &arguments[0], &arguments[1]));
    return GV_OK;
}

#define COMPARISON(name, comparison)                                                                         \
    [comparison] = {name, 2, 2, {ANYTHING}, BOOLEANS, compare, comparison_kernel, .variant = (comparison)}

const gv_function *gv_comparison_function(gv_comparison comparison) {
    static const gv_function functions[] = {
        COMPARISON("=", GV_EQUAL),       COMPARISON("<>", GV_NOT_EQUAL), COMPARISON("<", GV_LESS),
        COMPARISON("<=", GV_LESS_EQUAL), COMPARISON(">", GV_GREATER),    COMPARISON(">=", GV_GREATER_EQUAL),
    };
    return &functions[comparison];
}
