/* count, sum, avg, min and max: with loops over typed vectors, and one over values for everything else. */
#include "exec/barrier/accumulators.h"

#include "exec/operator/operator.h"
#include "value/number.h"

gv_status gv_accumulator_reject(const gv_accumulator *self, gv_context *context, const gv_value *value) {
    return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "%s() needs numbers, but was given %s",
                   gv_aggregate_name(self->kind), gv_kind_name(value->kind));
}

static gv_status count_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    (void)self;
    int64_t *counts = states;
    const uint8_t *nulls = rows->argument ? rows->argument->nulls : NULL;
    bool overflow = false;
    if (!nulls && !rows->weights && !rows->groups) {
        counts[0] += rows->count;
    } else if (!nulls && !rows->weights) {
        for (uint32_t i = 0; i < rows->count; i++) {
            counts[rows->groups[i]]++;
        }
    } else if (!rows->groups) {
        int64_t total = counts[0];
        for (uint32_t i = 0; i < rows->count; i++) {
            overflow |= __builtin_add_overflow(total, nulls && nulls[i] ? 0 : gv_weight_of(rows, i), &total);
        }
        counts[0] = total;
    } else {
        for (uint32_t i = 0; i < rows->count; i++) {
            int64_t *count = &counts[rows->groups[i]];
            overflow |= __builtin_add_overflow(*count, nulls && nulls[i] ? 0 : gv_weight_of(rows, i), count);
        }
    }
    return overflow ? gv_fail_count(rows->context) : GV_OK;
}

static gv_status count_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                               const void *other) {
    (void)self;
    (void)arena;
    return __builtin_add_overflow(*(int64_t *)state, *(const int64_t *)other, (int64_t *)state)
               ? gv_fail_count(context)
               : GV_OK;
}

static gv_status count_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                              gv_value *result) {
    (void)self;
    (void)context;
    (void)arena;
    *result = gv_integer(*(int64_t *)state);
    return GV_OK;
}

static const gv_accumulator_class count_class = {sizeof(int64_t), count_update, count_combine, count_finish};

/* For words, which are summed exactly, and for floats. Only an average keeps the count. */
typedef struct total {
    union {
        gv_int128 exact;
        double real;
    };
    int64_t count;
} total;

GV_INLINE void add_rows(char *states, size_t size, bool exact, bool grouped, const gv_contribution *rows) {
    const gv_vector *argument = rows->argument;
    total running = {0};
    for (uint32_t i = 0, count = rows->count; i < count; i++) {
        total *sum = grouped ? (total *)(states + rows->groups[i] * size) : &running;
        if (exact) {
            sum->exact +=
                rows->weights ? (gv_int128)argument->integers[i] * rows->weights[i] : argument->integers[i];
        } else {
            sum->real += rows->weights ? argument->reals[i] * (double)rows->weights[i] : argument->reals[i];
        }
        if (size == sizeof(total)) {
            sum->count += gv_vector_is_null(argument, i) ? 0 : gv_weight_of(rows, i);
        }
    }
    if (!grouped) {
        total *sum = (total *)states;
        exact ? (void)(sum->exact += running.exact) : (void)(sum->real += running.real);
        size == sizeof(total) ? (void)(sum->count += running.count) : (void)0;
    }
}

static bool is_exact(const gv_accumulator *self) {
    return gv_type_layout(self->argument) == GV_LAYOUT_INTEGER;
}

GV_INLINE gv_status add_rows_of_size(const gv_accumulator *self, void *states, size_t size,
                                     const gv_contribution *rows) {
    if (is_exact(self)) {
        rows->groups ? add_rows(states, size, true, true, rows) : add_rows(states, size, true, false, rows);
    } else {
        rows->groups ? add_rows(states, size, false, true, rows) : add_rows(states, size, false, false, rows);
    }
    return GV_OK;
}

static gv_status sum_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    return add_rows_of_size(self, states, offsetof(total, count), rows);
}

static gv_status average_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    return add_rows_of_size(self, states, sizeof(total), rows);
}

static gv_status total_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                               const void *other) {
    (void)context;
    (void)arena;
    total *sum = state;
    const total *more = other;
    if (is_exact(self)) {
        sum->exact += more->exact;
    } else {
        sum->real += more->real;
    }
    if (self->kind == GV_AGGREGATE_AVG) {
        sum->count += more->count;
    }
    return GV_OK;
}

static gv_status total_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                              gv_value *result) {
    (void)arena;
    const total *sum = state;
    bool is_integer = gv_type_is_integer(self->argument);
    *result =
        is_exact(self) ? gv_decimal(sum->exact, is_integer ? 0 : self->argument->scale) : gv_float(sum->real);
    if (self->kind == GV_AGGREGATE_AVG) {
        *result = sum->count > 0 ? gv_float(gv_number_to_float(result) / (double)sum->count) : gv_null();
    } else if (is_integer && gv_fits_integer(sum->exact)) {
        *result = gv_integer((int64_t)sum->exact);
    } else if (is_integer) {
        return gv_fail(context, GV_ARITHMETIC_ERROR, "IntegerOverflow",
                       "sum() does not fit in a 64-bit integer; sum the values as DECIMAL or as floats");
    }
    return GV_OK;
}

static const gv_accumulator_class sum_class = {offsetof(total, count), sum_update, total_combine,
                                               total_finish};
static const gv_accumulator_class average_class = {sizeof(total), average_update, total_combine,
                                                   total_finish};

/* Any other total is kept by Cypher's own arithmetic. */
typedef struct value_total {
    gv_value sum;
    int64_t count;
} value_total;

static gv_status calculate(gv_context *context, gv_arena *arena, const gv_function *operator, gv_value left,
                           gv_value right, gv_value *result) {
    void *cache = NULL;
    return gv_function_call(&(gv_call){context, arena, operator, 2, 0, &cache, arena},
                            (gv_value[]){left, right}, result);
}

static gv_status add_value(gv_context *context, gv_arena *arena, const gv_function *plus, value_total *state,
                           gv_value value, int64_t count) {
    if (state->count == 0) {
        *state = (value_total){value, count};
        return gv_value_keep(arena, &state->sum);
    }
    state->count += count;
    return count > 0 ? calculate(context, arena, plus, state->sum, value, &state->sum) : GV_OK;
}

static gv_status value_total_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    const gv_function *plus = gv_function_find("+");
    const gv_function *times = gv_function_find("*");
    for (uint32_t i = 0; i < rows->count; i++) {
        gv_value value = gv_vector_get(rows->argument, i);
        int64_t weight = gv_weight_of(rows, i);
        if (value.kind == GV_NULL) {
            continue;
        }
        if (!gv_is_number(&value) && value.kind != GV_DURATION) {
            return gv_accumulator_reject(self, rows->context, &value);
        }
        /* An average of integers cannot overflow. */
        if (self->kind == GV_AGGREGATE_AVG && value.kind == GV_INTEGER) {
            value = gv_decimal(value.integer, 0);
        }
        GV_TRY(weight > 1 ? calculate(rows->context, rows->arena, times, value, gv_integer(weight), &value)
                          : GV_OK);
        GV_TRY(add_value(rows->context, rows->arena, plus, (value_total *)states + gv_group_of(rows, i),
                         value, weight));
    }
    return GV_OK;
}

static gv_status value_total_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                     void *state, const void *other) {
    (void)self;
    const value_total *more = other;
    return add_value(context, arena, gv_function_find("+"), state, more->sum, more->count);
}

static gv_status value_total_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                    void *state, gv_value *result) {
    const value_total *sum = state;
    if (self->kind == GV_AGGREGATE_SUM) {
        *result = sum->count > 0                             ? sum->sum
                  : self->argument->id == GV_TYPE_DECIMAL128 ? gv_decimal(0, self->argument->scale)
                                                             : gv_integer(0);
        return GV_OK;
    }
    if (sum->sum.kind == GV_DURATION) {
        return calculate(context, arena, gv_function_find("/"), sum->sum, gv_integer(sum->count), result);
    }
    *result = sum->count > 0 ? gv_float(gv_number_to_float(&sum->sum) / (double)sum->count) : gv_null();
    return GV_OK;
}

static const gv_accumulator_class value_total_class = {sizeof(value_total), value_total_update,
                                                       value_total_combine, value_total_finish};

/* The greatest word so far, of words mapped so that the one wanted is the greatest. */
typedef struct extreme_word {
    uint64_t word;
    bool seen;
} extreme_word;

static uint64_t word_flip(const gv_accumulator *self) {
    return (self->argument->id == GV_TYPE_UINT64 ? 0 : (uint64_t)1 << 63) ^
           (self->kind == GV_AGGREGATE_MIN ? UINT64_MAX : 0);
}

static gv_status word_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    uint64_t flip = word_flip(self);
    extreme_word *extremes = states;
    const gv_vector *argument = rows->argument;
    if (!rows->groups && !argument->nulls) {
        uint64_t greatest = extremes->word;
        for (uint32_t i = 0; i < rows->count; i++) {
            greatest = GV_MAX(greatest, (uint64_t)argument->integers[i] ^ flip);
        }
        *extremes = (extreme_word){greatest, extremes->seen || rows->count > 0};
        return GV_OK;
    }
    for (uint32_t i = 0; i < rows->count; i++) {
        extreme_word *extreme = &extremes[gv_group_of(rows, i)];
        bool is_null = gv_vector_is_null(argument, i);
        uint64_t word = is_null ? 0 : (uint64_t)argument->integers[i] ^ flip;
        *extreme = (extreme_word){GV_MAX(extreme->word, word), extreme->seen || !is_null};
    }
    return GV_OK;
}

static gv_status word_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                              const void *other) {
    (void)self;
    (void)context;
    (void)arena;
    extreme_word *extreme = state;
    const extreme_word *more = other;
    *extreme = (extreme_word){GV_MAX(extreme->word, more->word), extreme->seen || more->seen};
    return GV_OK;
}

static gv_status word_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                             gv_value *result) {
    (void)context;
    (void)arena;
    const extreme_word *extreme = state;
    *result = extreme->seen ? gv_type_decode(self->argument, (int64_t)(extreme->word ^ word_flip(self)))
                            : gv_null();
    return GV_OK;
}

static const gv_accumulator_class word_class = {sizeof(extreme_word), word_update, word_combine, word_finish};

static gv_status extreme_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                 void *state, const void *other) {
    (void)context;
    gv_value *extreme = state;
    const gv_value *value = other;
    if (value->kind == GV_NULL || (extreme->kind != GV_NULL &&
                                   (self->kind == GV_AGGREGATE_MIN ? gv_value_order(extreme, value)
                                                                   : gv_value_order(value, extreme)) <= 0)) {
        return GV_OK;
    }
    *extreme = *value;
    return gv_value_keep(arena, extreme);
}

static gv_status extreme_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    bool has_floats = gv_type_layout(self->argument) == GV_LAYOUT_FLOAT;
    double sign = self->kind == GV_AGGREGATE_MIN ? -1 : 1;
    for (uint32_t i = 0; i < rows->count; i++) {
        gv_value *extreme = (gv_value *)states + gv_group_of(rows, i);
        if (!has_floats || extreme->kind == GV_NULL ||
            !(sign * rows->argument->reals[i] <= sign * extreme->real)) {
            gv_value value = gv_vector_get(rows->argument, i);
            GV_TRY(extreme_combine(self, rows->context, rows->arena, extreme, &value));
        }
    }
    return GV_OK;
}

static gv_status extreme_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                                gv_value *result) {
    (void)self;
    (void)context;
    (void)arena;
    *result = *(gv_value *)state;
    return GV_OK;
}

static const gv_accumulator_class extreme_class = {sizeof(gv_value), extreme_update, extreme_combine,
                                                   extreme_finish};

static const gv_accumulator_class *class_for(gv_aggregate_kind kind, const gv_type *argument) {
    bool adds_quickly = argument && (gv_type_is_integer(argument) || argument->id == GV_TYPE_DECIMAL64 ||
                                     gv_type_layout(argument) == GV_LAYOUT_FLOAT);
    switch (kind) {
    case GV_AGGREGATE_COUNT:
        return &count_class;
    case GV_AGGREGATE_SUM:
        return adds_quickly ? &sum_class : &value_total_class;
    case GV_AGGREGATE_AVG:
        return adds_quickly ? &average_class : &value_total_class;
    case GV_AGGREGATE_MIN:
    case GV_AGGREGATE_MAX:
        return gv_type_layout(argument) == GV_LAYOUT_INTEGER ? &word_class : &extreme_class;
    case GV_AGGREGATE_COLLECT:
        return &gv_collect_class;
    case GV_AGGREGATE_STDEV:
    case GV_AGGREGATE_STDEVP:
        return &gv_deviation_class;
    default:
        return &gv_percentile_class;
    }
}

gv_accumulator gv_accumulator_for(gv_aggregate_kind kind, const gv_type *argument) {
    return (gv_accumulator){kind, argument, class_for(kind, argument)};
}
