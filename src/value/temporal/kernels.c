/* What depends only on the day is left to the scalar functions. Columns span few days, so each is worked out
 * once and kept. */
#include "value/temporal/kernels.h"

#include "value/function/family.h"
#include "value/temporal/construct.h"

enum {
    KEPT_DAYS = 4096,
    /* Fewer rows do not repay clearing the table of days. */
    LEAST_ROWS = 64,
    MILLISECOND_DIGITS = 3,
    NANOSECOND_DIGITS = 9
};

typedef struct kept_day {
    int64_t day; /* Less GV_FIRST_DAY, plus one, so that zero is no day. */
    int64_t result;
} kept_day;

/* Gives an integer or a date. */
typedef gv_status (*day_function)(const gv_call *call, const gv_value *date, const gv_string *word,
                                  gv_value *result);

/* 0 for any other type. Whole seconds are left out, since they can count past the calendar's end. */
static int64_t ticks_per_day(const gv_type *type) {
    return type->id == GV_TYPE_DATE ? 1
           : type->id == GV_TYPE_TIMESTAMP && type->scale > 0
               ? GV_SECONDS_PER_DAY * gv_powers_of_ten[type->scale]
               : 0;
}

static bool is_constant_text(const gv_operand *operand) {
    return operand->constant && operand->vector.type->id == GV_TYPE_STRING;
}

static gv_status apply_by_day(const gv_call *call, day_function function, const gv_string *word,
                              const gv_vector *vector, uint32_t count, int64_t *results) {
    if (count < LEAST_ROWS) {
        return GV_STOP;
    }
    if (!*call->cache) {
        GV_NEED(*call->cache = gv_arena_zeros(call->cache_arena, kept_day, KEPT_DAYS));
    }
    kept_day *kept = *call->cache;
    int64_t unit = ticks_per_day(vector->type);
    for (uint32_t i = 0; i < count; i++) {
        int64_t day = unit == 1 ? vector->integers[i] : gv_floor_divide(vector->integers[i], unit);
        kept_day *known = &kept[(uint64_t)day % KEPT_DAYS];
        if (known->day != day - GV_FIRST_DAY + 1) {
            gv_value found;
            if (function(call, &(gv_value){.kind = GV_DATE, .days = day}, word, &found) != GV_OK) {
                return GV_STOP;
            }
            *known = (kept_day){day - GV_FIRST_DAY + 1, found.integer};
        }
        results[i] = known->result;
    }
    return GV_OK;
}

/* The type for a result of the function's kind: a date, or a timestamp as fine as the argument. */
static gv_status prepare_result(const gv_call *call, const gv_type *argument, uint32_t count,
                                gv_vector *result) {
    gv_kind kind = call->function->variant;
    gv_type type = argument->id == GV_TYPE_TIMESTAMP ? *argument : *gv_type_plain(GV_TYPE_TIMESTAMP);
    type.utc = kind == GV_DATETIME;
    const gv_type *kept =
        kind == GV_DATE ? gv_type_plain(GV_TYPE_DATE) : gv_arena_copy(call->arena, &type, sizeof type);
    GV_NEED(kept);
    return gv_kind_has_date(kind) && ticks_per_day(argument) ? gv_kernel_result(call, kept, count, result)
                                                             : GV_STOP;
}

/* From units of which a day has `from` to those of the result, rounding down. */
static gv_status rescale(const int64_t *words, int64_t from, uint32_t count, gv_vector *result) {
    int64_t to = ticks_per_day(result->type);
    int64_t factor = from > to ? from / to : to / from;
    bool overflows = false;
    for (uint32_t i = 0; i < count; i++) {
        if (from > to) {
            result->integers[i] = gv_floor_divide(words[i], factor);
        } else {
            int64_t word = words[i];
            overflows |= __builtin_mul_overflow(word, factor, &result->integers[i]);
        }
    }
    return overflows ? GV_STOP : GV_OK;
}

gv_status gv_temporal_select_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                    gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    GV_TRY(prepare_result(call, vector->type, count, result));
    return rescale(vector->integers, ticks_per_day(vector->type), count, result);
}

static gv_status truncate_day(const gv_call *call, const gv_value *date, const gv_string *unit,
                              gv_value *result) {
    return gv_temporal_truncate(call, GV_DATE, unit, date, &(gv_map){0}, result);
}

gv_status gv_temporal_truncate_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                      gv_vector *result) {
    if (call->argument_count != 2 || !is_constant_text(&arguments[0])) {
        return GV_STOP;
    }
    const gv_string *unit = arguments[0].vector.strings;
    const gv_vector *vector = &arguments[1].vector;
    GV_TRY(prepare_result(call, vector->type, count, result));
    int64_t nanos = gv_truncation_nanos(unit);
    if (nanos == 0 || result->type->id != GV_TYPE_TIMESTAMP || vector->type->id != GV_TYPE_TIMESTAMP) {
        GV_TRY(apply_by_day(call, truncate_day, unit, vector, count, result->integers));
        return rescale(result->integers, 1, count, result);
    }
    int64_t step = GV_MAX(nanos / gv_powers_of_ten[NANOSECOND_DIGITS - vector->type->scale], 1);
    bool overflows = false;
    for (uint32_t i = 0; i < count; i++) {
        overflows |= __builtin_sub_overflow(
            vector->integers[i], gv_floor_remainder(vector->integers[i], step), &result->integers[i]);
    }
    return overflows ? GV_STOP : GV_OK;
}

gv_status gv_temporal_epoch_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                   gv_vector *result) {
    static const gv_type instants = {.id = GV_TYPE_TIMESTAMP, .scale = MILLISECOND_DIGITS, .utc = true};
    if (!gv_type_is_integer(arguments[0].vector.type)) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, &instants, count, result));
    memcpy(result->integers, arguments[0].vector.integers, count * sizeof(int64_t));
    return GV_OK;
}

static gv_status component_of_day(const gv_call *call, const gv_value *date, const gv_string *key,
                                  gv_value *result) {
    return gv_temporal_component(call->context, call->arena, date, key, result);
}

gv_status gv_temporal_component_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                       gv_vector *result) {
    const gv_vector *vector = &arguments[0].vector;
    int64_t per_day = ticks_per_day(vector->type);
    if (!per_day || !is_constant_text(&arguments[1])) {
        return GV_STOP;
    }
    const gv_string *key = arguments[1].vector.strings;
    int64_t unit;
    int64_t whole;
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_INT64), count, result));
    if (per_day == 1 || !gv_clock_component(key, vector->type->utc, &unit, &whole)) {
        return apply_by_day(call, component_of_day, key, vector, count, result->integers);
    }
    int64_t tick = GV_NANOS_PER_DAY / per_day;
    if (unit < tick) {
        return GV_STOP;
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t ticks = whole ? gv_floor_remainder(vector->integers[i], whole / tick) : vector->integers[i];
        result->integers[i] = gv_floor_divide(ticks, unit / tick);
    }
    return GV_OK;
}
