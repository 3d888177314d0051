/* collect, the percentiles and the standard deviations. */
#include <math.h>

#include "exec/barrier/accumulators.h"
#include "exec/barrier/ordering.h"
#include "value/number.h"

typedef struct collection {
    GV_ARRAY(gv_value) values;
    double percentile;
} collection;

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

static gv_status collect_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        collection *state = (collection *)states + gv_group_of(rows, i);
        gv_value value = gv_vector_get(rows->argument, i);
        GV_TRY(rows->parameter ? read_percentile(self, rows, i, &state->percentile) : GV_OK);
        if (value.kind == GV_NULL) {
            continue;
        }
        if (rows->parameter && !gv_is_number(&value)) {
            return gv_accumulator_reject(self, rows->context, &value);
        }
        GV_TRY(gv_value_keep(rows->arena, &value));
        for (int64_t times = gv_weight_of(rows, i); times > 0; times--) {
            GV_TRY(gv_push(rows->arena, &state->values, value));
        }
    }
    return GV_OK;
}

static gv_status collect_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                 void *state, const void *other) {
    (void)self;
    (void)context;
    collection *all = state;
    const collection *more = other;
    all->percentile = more->values.count > 0 ? more->percentile : all->percentile;
    GV_EACH (value, more->values) {
        GV_TRY(gv_push(arena, &all->values, *value));
    }
    return GV_OK;
}

static gv_status collect_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena, void *state,
                                gv_value *result) {
    (void)self;
    (void)context;
    (void)arena;
    const collection *all = state;
    *result = gv_list_value(all->values.items, all->values.count);
    return GV_OK;
}

const gv_accumulator_class gv_collect_class = {sizeof(collection), collect_update, collect_combine,
                                               collect_finish};

static gv_status percentile_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                   void *state, gv_value *result) {
    (void)context;
    const collection *all = state;
    uint32_t count = all->values.count;
    if (count == 0) {
        *result = gv_null();
        return GV_OK;
    }
    gv_vector numbers = {gv_type_plain(GV_TYPE_ANY), .values = all->values.items};
    uint32_t *ordered;
    GV_TRY(gv_order_batch(arena, &(gv_batch){&numbers, 1, count}, 1, &(bool){false}, false, &ordered));
    if (self->kind == GV_AGGREGATE_PERCENTILE_DISC) {
        *result = all->values.items[ordered[(uint32_t)GV_MAX(ceil(all->percentile * count), 1) - 1]];
        return GV_OK;
    }
    double position = all->percentile * (count - 1);
    double below = gv_number_to_float(&all->values.items[ordered[(uint32_t)position]]);
    double above = gv_number_to_float(&all->values.items[ordered[(uint32_t)ceil(position)]]);
    *result = gv_float(below == above ? below : below + (above - below) * (position - floor(position)));
    return GV_OK;
}

const gv_accumulator_class gv_percentile_class = {sizeof(collection), collect_update, collect_combine,
                                                  percentile_finish};

/* Kept about the mean, so that large values do not cancel. */
typedef struct moments {
    double count;
    double mean;
    double squares;
} moments;

static gv_status deviation_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                   void *state, const void *other) {
    (void)self;
    (void)context;
    (void)arena;
    moments *all = state;
    const moments *more = other;
    double count = all->count + more->count;
    double difference = more->mean - all->mean;
    if (more->count > 0) {
        *all = (moments){count, all->mean + difference * more->count / count,
                         all->squares + more->squares +
                             difference * difference * all->count * more->count / count};
    }
    return GV_OK;
}

static gv_status deviation_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        gv_value value = gv_vector_get(rows->argument, i);
        if (gv_is_number(&value)) {
            moments row = {(double)gv_weight_of(rows, i), gv_number_to_float(&value)};
            GV_TRY(deviation_combine(self, rows->context, rows->arena,
                                     (moments *)states + gv_group_of(rows, i), &row));
        } else if (value.kind != GV_NULL) {
            return gv_accumulator_reject(self, rows->context, &value);
        }
    }
    return GV_OK;
}

static gv_status deviation_finish(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                  void *state, gv_value *result) {
    (void)context;
    (void)arena;
    const moments *all = state;
    double divisor = all->count - (self->kind == GV_AGGREGATE_STDEV);
    *result = all->count == 0 ? gv_null() : gv_float(divisor > 0 ? sqrt(all->squares / divisor) : 0);
    return GV_OK;
}

const gv_accumulator_class gv_deviation_class = {sizeof(moments), deviation_update, deviation_combine,
                                                 deviation_finish};
