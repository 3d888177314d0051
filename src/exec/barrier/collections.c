/* collect and the percentiles: the functions that keep every value. Those of a type that has one word are
 * kept as words until the end, in a fraction of the memory. */
#include <math.h>

#include "exec/barrier/accumulators.h"
#include "exec/barrier/ordering.h"
#include "value/number.h"

typedef struct collection {
    union {
        GV_ARRAY(gv_value) values;
        GV_ARRAY(int64_t) words;
    };
    double percentile;
} collection;

static bool keeps_words(const gv_accumulator *self) {
    gv_layout layout = gv_type_layout(self->argument);
    return layout == GV_LAYOUT_INTEGER || layout == GV_LAYOUT_FLOAT;
}

static gv_vector as_vector(const gv_accumulator *self, const collection *all) {
    return (gv_vector){keeps_words(self) ? self->argument : gv_type_plain(GV_TYPE_ANY),
                       .data = all->values.items};
}

static gv_status collect_words(collection *states, const gv_contribution *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        collection *state = &states[gv_group_of(rows, i)];
        for (int64_t times = gv_vector_is_null(rows->argument, i) ? 0 : gv_weight_of(rows, i); times > 0;
             times--) {
            GV_TRY(gv_push(rows->arena, &state->words, rows->argument->integers[i]));
        }
    }
    return GV_OK;
}

static gv_status collect_values(collection *states, const gv_contribution *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        collection *state = &states[gv_group_of(rows, i)];
        gv_value value = gv_vector_get(rows->argument, i);
        GV_TRY(gv_value_keep(rows->arena, &value));
        for (int64_t times = value.kind == GV_NULL ? 0 : gv_weight_of(rows, i); times > 0; times--) {
            GV_TRY(gv_push(rows->arena, &state->values, value));
        }
    }
    return GV_OK;
}

static gv_status collect_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    return keeps_words(self) ? collect_words(states, rows) : collect_values(states, rows);
}

static gv_status collect_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                 void *state, const void *other) {
    (void)context;
    collection *all = state;
    const collection *more = other;
    uint32_t count = more->values.count;
    if (count == 0) {
        return GV_OK;
    }
    size_t width = keeps_words(self) ? sizeof(int64_t) : sizeof(gv_value);
    GV_NEED(keeps_words(self) ? gv_reserve(arena, &all->words, count)
                              : gv_reserve(arena, &all->values, count));
    memcpy((char *)all->values.items + all->values.count * width, more->values.items, count * width);
    all->values.count += count;
    all->percentile = more->percentile;
    return GV_OK;
}

static gv_status collect_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                                gv_value *result) {
    (void)context;
    const collection *all = state;
    gv_vector kept = as_vector(self, all);
    const gv_value *items = all->values.items;
    if (keeps_words(self)) {
        GV_NEED(items = gv_vector_values(arena, &kept, all->words.count));
    }
    *result = gv_list_value(items, all->values.count);
    return GV_OK;
}

const gv_accumulator_class gv_collect_class = {sizeof(collection), collect_update, collect_combine,
                                               collect_finish};

static gv_status read_percentile(const gv_accumulator *self, const gv_contribution *rows, uint32_t row,
                                 double *percentile) {
    gv_value value = gv_vector_get(rows->parameter, row);
    if (!gv_is_number(&value)) {
        return gv_accumulator_reject(self, rows->context, &value);
    }
    *percentile = gv_number_to_float(&value);
    if (!(*percentile >= 0 && *percentile <= 1)) {
        return gv_fail(rows->context, GV_ARGUMENT_ERROR, "NumberOutOfRange",
                       "%s() needs a percentile from 0.0 to 1.0, but was given %g",
                       gv_aggregate_name(self->kind), *percentile);
    }
    return GV_OK;
}

static gv_status percentile_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    const gv_vector *parameter = rows->parameter;
    bool has_floats = parameter->type->id == GV_TYPE_FLOAT64 && !parameter->nulls;
    double percentile = NAN;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (!has_floats || parameter->reals[i] != percentile) {
            GV_TRY(read_percentile(self, rows, i, &percentile));
        }
        ((collection *)states)[gv_group_of(rows, i)].percentile = percentile;
    }
    GV_TRY(gv_accumulator_require_numbers(self, rows));
    return collect_update(self, states, rows);
}

static gv_status percentile_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                   void *state, gv_value *result) {
    (void)context;
    const collection *all = state;
    uint32_t count = all->values.count;
    if (count == 0) {
        *result = gv_null();
        return GV_OK;
    }
    gv_vector numbers = as_vector(self, all);
    uint32_t *ordered;
    gv_arena_mark mark = gv_arena_position(arena);
    GV_TRY(gv_order_batch(arena, &(gv_batch){&numbers, 1, count}, 1, &(bool){false}, false, &ordered));
    if (self->kind == GV_AGGREGATE_PERCENTILE_DISC) {
        *result = gv_vector_get(&numbers, ordered[(uint32_t)GV_MAX(ceil(all->percentile * count), 1) - 1]);
    } else {
        double position = all->percentile * (count - 1);
        double below = gv_number_at(&numbers, ordered[(uint32_t)position]);
        double above = gv_number_at(&numbers, ordered[(uint32_t)ceil(position)]);
        *result = gv_float(below == above ? below : below + (above - below) * (position - floor(position)));
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

const gv_accumulator_class gv_percentile_class = {sizeof(collection), percentile_update, collect_combine,
                                                  percentile_finish};
