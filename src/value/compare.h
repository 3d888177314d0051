/* Cypher's relations between values, each defined once: equality and comparison, which may be unknown;
 * equivalence, for grouping; and the total order of ORDER BY. Numbers of different kinds compare exactly;
 * beside a decimal, a float is the digits that it prints as, so that the literal 19.99 equals the
 * decimal 19.99. */
#pragma once

#include "value/value.h"

typedef enum gv_truth {
    GV_FALSE,
    GV_TRUE,
    GV_UNKNOWN
} gv_truth;

typedef enum gv_comparison {
    GV_EQUAL,
    GV_NOT_EQUAL,
    GV_LESS,
    GV_LESS_EQUAL,
    GV_GREATER,
    GV_GREATER_EQUAL
} gv_comparison;

/* Whether `a <comparison> b`, given a negative, zero or positive order between them. */
static inline bool gv_comparison_holds(gv_comparison comparison, int order) {
    static const uint8_t outcomes[] = {[GV_EQUAL] = 2,      [GV_NOT_EQUAL] = 5, [GV_LESS] = 1,
                                       [GV_LESS_EQUAL] = 3, [GV_GREATER] = 4,   [GV_GREATER_EQUAL] = 6};
    return outcomes[comparison] >> ((order >= 0) + (order > 0)) & 1;
}

/* The comparison that says the same with its sides exchanged. */
static inline gv_comparison gv_comparison_mirror(gv_comparison comparison) {
    static const gv_comparison mirrors[] = {GV_EQUAL,         GV_NOT_EQUAL, GV_GREATER,
                                            GV_GREATER_EQUAL, GV_LESS,      GV_LESS_EQUAL};
    return mirrors[comparison];
}

static inline gv_value gv_truth_value(gv_truth truth) {
    return truth == GV_UNKNOWN ? gv_null() : gv_boolean(truth == GV_TRUE);
}

gv_truth gv_value_compare(gv_comparison comparison, const gv_value *a, const gv_value *b);

/* Equality, except that null is null and NaN is NaN. */
bool gv_value_equivalent(const gv_value *a, const gv_value *b);
/* Equal for equivalent values. It is gv_hash_word for an integer or a node, and gv_string_hash for a string.
 */
uint64_t gv_value_hash(const gv_value *value);

/* Negative, zero or positive. Null is last. */
int gv_value_order(const gv_value *a, const gv_value *b);

/* `column <comparison> value`, as a scan may use it to skip what cannot match. Scans need not apply it. */
typedef struct gv_bound {
    uint32_t column;
    gv_comparison comparison;
    gv_value value;
} gv_bound;

/* False only if no value from `least` to `greatest` passes. A null end is unknown. */
bool gv_bound_may_hold(const gv_bound *bound, const gv_value *least, const gv_value *greatest);
