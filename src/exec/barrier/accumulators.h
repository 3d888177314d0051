/* The aggregate functions. Each keeps a fixed-size state for a group, which starts as zeros. */
#pragma once

#include "plan/plan.h"
#include "value/number.h"

/* Some rows for one function. */
typedef struct gv_contribution {
    gv_context *context;
    gv_arena *arena;           /* For what the states point to. */
    const gv_vector *argument; /* NULL for count(*). */
    const gv_vector *parameter;
    const int64_t *weights; /* NULL if each row counts once. */
    const uint32_t *groups; /* NULL if all are in the first. */
    uint32_t count;
    uint32_t group_count; /* In the whole table. */
} gv_contribution;

typedef struct gv_accumulator {
    gv_aggregate_kind kind;
    const gv_type *argument;
    const struct gv_accumulator_class *class;
} gv_accumulator;

typedef struct gv_accumulator_class {
    size_t size;
    gv_status (*update)(const gv_accumulator *self, void *states, const gv_contribution *rows);
    /* Adds another state's rows. The result may borrow what the other points to. */
    gv_status (*combine)(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                         const void *other);
    /* The result may borrow from the state and from `arena`. NULL if `finish_all` never declines. */
    gv_status (*finish)(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                        gv_value *result);
    /* Optional: the same for consecutive states. GV_STOP if they must be finished one by one. */
    gv_status (*finish_all)(const gv_accumulator *self, gv_arena *arena, void *states, uint32_t count,
                            gv_vector *results);
} gv_accumulator_class;

/* `argument` is NULL for count(*). */
gv_accumulator gv_accumulator_for(gv_aggregate_kind kind, const gv_type *argument);

/* totals.c: the typed ones are for words and floats. */
extern const gv_accumulator_class gv_tally_class, gv_typed_sum_class, gv_typed_average_class,
    gv_value_total_class;
/* extremes.c */
extern const gv_accumulator_class gv_typed_extreme_class, gv_value_extreme_class;
/* collections.c */
extern const gv_accumulator_class gv_collect_class, gv_percentile_class;
/* deviation.c */
extern const gv_accumulator_class gv_deviation_class;

gv_status gv_accumulator_reject(const gv_accumulator *self, gv_context *context, const gv_value *value);
/* Rejects the first argument that is neither a number nor null. */
gv_status gv_accumulator_require_numbers(const gv_accumulator *self, const gv_contribution *rows);

enum {
    GV_FEW_GROUPS = 64
};

/* Whether the rows come back to each group so often that a loop would wait for its own stores. */
static inline bool gv_groups_are_few(const gv_contribution *rows) {
    return rows->group_count <= GV_FEW_GROUPS && rows->count >= 4 * GV_FEW_GROUPS;
}

static inline uint32_t gv_group_of(const gv_contribution *rows, uint32_t row) {
    return rows->groups ? rows->groups[row] : 0;
}

static inline int64_t gv_weight_of(const gv_contribution *rows, uint32_t row) {
    return rows->weights ? rows->weights[row] : 1;
}

static inline double gv_number_at(const gv_vector *numbers, uint32_t row) {
    if (numbers->type->id == GV_TYPE_FLOAT64 || numbers->type->id == GV_TYPE_INT64) {
        return numbers->type->id == GV_TYPE_FLOAT64 ? numbers->reals[row] : (double)numbers->integers[row];
    }
    gv_value value = gv_vector_get(numbers, row);
    return gv_number_to_float(&value);
}
