/* Choosing the accumulator for a function and the type of its argument. */
#include "exec/barrier/accumulators.h"

gv_status gv_accumulator_reject(const gv_accumulator *self, gv_context *context, const gv_value *value) {
    return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "%s() needs numbers, but was given %s",
                   gv_aggregate_name(self->kind), gv_kind_name(value->kind));
}

gv_status gv_accumulator_require_numbers(const gv_accumulator *self, const gv_contribution *rows) {
    bool may_be_other = gv_type_kinds(rows->argument->type) & ~GV_NUMBER_KINDS;
    for (uint32_t i = 0; may_be_other && i < rows->count; i++) {
        gv_value value = gv_vector_get(rows->argument, i);
        if (value.kind != GV_NULL && !gv_is_number(&value)) {
            return gv_accumulator_reject(self, rows->context, &value);
        }
    }
    return GV_OK;
}

static const gv_accumulator_class *class_for(gv_aggregate_kind kind, const gv_type *argument) {
    bool adds_quickly = argument && (gv_type_is_integer(argument) || argument->id == GV_TYPE_DECIMAL64 ||
                                     gv_type_layout(argument) == GV_LAYOUT_FLOAT);
    switch (kind) {
    case GV_AGGREGATE_COUNT:
        return &gv_tally_class;
    case GV_AGGREGATE_SUM:
        return adds_quickly ? &gv_typed_sum_class : &gv_value_total_class;
    case GV_AGGREGATE_AVG:
        return adds_quickly ? &gv_typed_average_class : &gv_value_total_class;
    case GV_AGGREGATE_MIN:
    case GV_AGGREGATE_MAX:
        return gv_type_layout(argument) == GV_LAYOUT_INTEGER || gv_type_layout(argument) == GV_LAYOUT_FLOAT
                   ? &gv_typed_extreme_class
                   : &gv_value_extreme_class;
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
