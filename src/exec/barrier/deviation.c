/* The standard deviations. */
#include <math.h>

#include "exec/barrier/accumulators.h"

/* Kept about the mean, so that large values do not cancel. */
typedef struct moments {
    double count;
    double mean;
    double squares;
} moments;

static inline void add_moments(moments *all, moments more) {
    double count = all->count + more.count;
    double difference = more.mean - all->mean;
    double step = difference * (more.count / count);
    *all = (moments){count, all->mean + step, all->squares + more.squares + difference * step * all->count};
}

static gv_status deviation_combine(const gv_accumulator *self, gv_context *context, gv_arena *arena,
                                   void *state, const void *other) {
    (void)self;
    (void)context;
    (void)arena;
    const moments *more = other;
    if (more->count > 0) {
        add_moments(state, *more);
    }
    return GV_OK;
}

static gv_status deviation_update(const gv_accumulator *self, void *states, const gv_contribution *rows) {
    GV_TRY(gv_accumulator_require_numbers(self, rows));
    for (uint32_t i = 0; i < rows->count; i++) {
        if (!gv_vector_is_null(rows->argument, i)) {
            add_moments((moments *)states + gv_group_of(rows, i),
                        (moments){(double)gv_weight_of(rows, i), gv_number_at(rows->argument, i)});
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
