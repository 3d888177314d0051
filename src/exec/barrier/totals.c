/* count, sum and avg: with loops over typed vectors, and one over values for everything else. */
#include "base/cpu.h"
#include "exec/barrier/accumulators.h"
#include "exec/operator/operator.h"
#include "value/number.h"

enum {
    WAYS = 4,
    TALLY_BITS = 12, /* Enough to count a batch. */
    SMALL_BITS = 63 - 2 * TALLY_BITS,
};

/* For a few groups: the number of each one's rows, under the sum of their words if there are any.
 * Neighbouring rows add to different copies, so that none waits for the one before. */
GV_INLINE void tally_few(const gv_contribution *rows, const int64_t *words, int64_t *tallies) {
    int64_t copies[WAYS][GV_FEW_GROUPS] = {0};
    const uint32_t *groups = rows->groups;
    size_t row = 0;
    for (size_t count = rows->count; row + WAYS <= count; row += WAYS) {
        for (size_t way = 0; way < WAYS; way++) {
            copies[way][groups[row + way]] += (words ? words[row + way] * (1 << TALLY_BITS) : 0) + 1;
        }
    }
    for (; row < rows->count; row++) {
        copies[0][groups[row]] += (words ? words[row] * (1 << TALLY_BITS) : 0) + 1;
    }
    for (size_t group = 0; group < rows->group_count; group++) {
        tallies[group] = 0;
        for (size_t way = 0; way < WAYS; way++) {
            tallies[group] += copies[way][group];
        }
    }
}

static uint32_t count_present(const gv_contribution *rows) {
    const uint8_t *nulls = rows->argument ? rows->argument->nulls : NULL;
    uint32_t present = rows->count;
    for (size_t i = 0; nulls && i < rows->count; i++) {
        present -= nulls[i];
    }
    return present;
}

static gv_status count_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    (void)self;
    int64_t *counts = states;
    const uint8_t *nulls = rows->argument ? rows->argument->nulls : NULL;
    bool overflow = false;
    if (!rows->weights && !rows->groups) {
        counts[0] += count_present(rows);
    } else if (!nulls && !rows->weights && gv_groups_are_few(rows)) {
        int64_t tallies[GV_FEW_GROUPS];
        tally_few(rows, NULL, tallies);
        for (uint32_t group = 0; group < rows->group_count; group++) {
            counts[group] += tallies[group];
        }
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

static gv_status count_finish_all(const gv_accumulator *self, gv_arena *arena, void *states, uint32_t count,
                                  gv_vector *results) {
    (void)self;
    (void)arena;
    (void)count;
    *results = (gv_vector){gv_type_plain(GV_TYPE_INT64), .data = states};
    return GV_OK;
}

const gv_accumulator_class gv_tally_class = {sizeof(int64_t), count_update, count_combine, NULL,
                                             count_finish_all};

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

/* The halves of the words are summed apart, so that neither sum can overflow. */
GV_INLINE gv_int128 sum_loop(const int64_t *words, size_t count) {
    int64_t high = 0;
    int64_t low = 0;
    for (size_t i = 0; i < count; i++) {
        high += words[i] >> 32;
        low += words[i] & UINT32_MAX;
    }
    return (gv_int128)high * ((int64_t)1 << 32) + low;
}
GV_VECTORIZED(gv_int128, sum_words, (const int64_t *words, size_t count), (words, count), sum_loop)

GV_INLINE bool small_loop(const int64_t *words, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= (uint64_t)words[i] + ((uint64_t)1 << SMALL_BITS);
    }
    return bits >> (SMALL_BITS + 1) == 0;
}
GV_VECTORIZED(bool, are_small, (const int64_t *words, size_t count), (words, count), small_loop)

GV_INLINE void add_to_total(char *state, size_t size, gv_int128 amount, int64_t count) {
    total *sum = (total *)state;
    sum->exact += amount;
    if (size == sizeof(total)) {
        sum->count += count;
    }
}

GV_INLINE gv_status add_rows_of_size(const gv_accumulator *self, char *states, size_t size,
                                     const gv_contribution *rows) {
    const gv_vector *argument = rows->argument;
    bool is_plain = is_exact(self) && !rows->weights;
    if (is_plain && !rows->groups) {
        add_to_total(states, size, sum_words(argument->integers, rows->count), count_present(rows));
    } else if (is_plain && gv_groups_are_few(rows) && (size < sizeof(total) || !argument->nulls) &&
               are_small(argument->integers, rows->count)) {
        int64_t tallies[GV_FEW_GROUPS];
        tally_few(rows, argument->integers, tallies);
        for (uint32_t group = 0; group < rows->group_count; group++) {
            add_to_total(states + group * size, size, tallies[group] >> TALLY_BITS,
                         tallies[group] & ((1 << TALLY_BITS) - 1));
        }
    } else if (is_exact(self)) {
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

static gv_status sum_finish_all(const gv_accumulator *self, gv_arena *arena, void *states, uint32_t count,
                                gv_vector *results) {
    if (!gv_type_is_integer(self->argument)) {
        return GV_STOP;
    }
    GV_TRY(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_INT64), count, results));
    const gv_int128 *sums = states;
    bool all_fit = true;
    for (uint32_t i = 0; i < count; i++) {
        results->integers[i] = (int64_t)sums[i];
        all_fit &= gv_fits_integer(sums[i]);
    }
    return all_fit ? GV_OK : GV_STOP;
}

const gv_accumulator_class gv_typed_sum_class = {offsetof(total, count), sum_update, total_combine,
                                                 total_finish, sum_finish_all};
const gv_accumulator_class gv_typed_average_class = {sizeof(total), average_update, total_combine,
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

const gv_accumulator_class gv_value_total_class = {sizeof(value_total), value_total_update,
                                                   value_total_combine, value_total_finish};
