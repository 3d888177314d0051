/* Raw values into logical ones. A value that its type cannot hold is an error. */
#include "format/parquet/read/values.h"
#include "format/scalar.h"
#include "value/number.h"
#include "value/temporal/calendar.h"

#define JULIAN_DAY_OF_1970 INT64_C(2440588)

enum {
    THOUSAND = 1000,
    MILLION = 1000000,
};

static gv_status check_range(gv_context *context, const gv_vector *vector, uint32_t count, int64_t least,
                             int64_t greatest, uint32_t *bad) {
    *bad = gv_first_outside(vector->integers, count, least, greatest);
    if (*bad < count) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidValue", "%lld is out of range for the column's type",
                       (long long)vector->integers[*bad]);
    }
    return GV_OK;
}

static gv_status convert_integers(gv_context *context, gv_vector *vector, uint32_t count, uint32_t *bad) {
    switch (vector->type->id) {
    case GV_TYPE_INT8:
        return check_range(context, vector, count, INT8_MIN, INT8_MAX, bad);
    case GV_TYPE_INT16:
        return check_range(context, vector, count, INT16_MIN, INT16_MAX, bad);
    case GV_TYPE_UINT8:
        return check_range(context, vector, count, 0, UINT8_MAX, bad);
    case GV_TYPE_UINT16:
        return check_range(context, vector, count, 0, UINT16_MAX, bad);
    case GV_TYPE_UINT32:
        for (size_t i = 0; i < count; i++) {
            vector->integers[i] &= UINT32_MAX;
        }
        return GV_OK;
    case GV_TYPE_DECIMAL64: {
        int64_t greatest = (int64_t)gv_power_of_ten(vector->type->precision) - 1;
        return check_range(context, vector, count, -greatest, greatest, bad);
    }
    case GV_TYPE_LOCAL_TIME:
        return gv_times_of_ticks(context, vector, count);
    default:
        return GV_OK;
    }
}

static gv_value datetime_of_int96(const char *bytes) {
    int64_t nanos;
    int32_t day;
    memcpy(&nanos, bytes, sizeof nanos);
    memcpy(&day, bytes + sizeof nanos, sizeof day);
    int64_t seconds =
        (day - JULIAN_DAY_OF_1970) * GV_SECONDS_PER_DAY + gv_floor_divide(nanos, GV_NANOS_PER_SECOND);
    nanos = gv_floor_remainder(nanos, GV_NANOS_PER_SECOND);
    if (day < 0) {
        /* Spark counts in 64 bits of microseconds, which wrap for its last years. Wrapping again undoes that.
         */
        int64_t micros = (int64_t)((uint64_t)seconds * MILLION + (uint64_t)(nanos / THOUSAND));
        seconds = gv_floor_divide(micros, MILLION);
        nanos = gv_floor_remainder(micros, MILLION) * THOUSAND + nanos % THOUSAND;
    }
    return (gv_value){.kind = GV_LOCAL_DATETIME, .datetime = {seconds, (int32_t)nanos}};
}

static gv_status put_interval(gv_arena *arena, const char *bytes, gv_value *value) {
    struct {
        uint32_t months;
        uint32_t days;
        uint32_t milliseconds;
    } interval;
    memcpy(&interval, bytes, sizeof interval);
    return gv_duration_of_ticks(arena, (gv_duration){interval.months, interval.days}, interval.milliseconds,
                                GV_MILLISECONDS, value);
}

static gv_status convert_word(gv_context *context, gv_arena *arena, const gv_parquet_leaf *leaf,
                              const int64_t *raw, gv_vector *vector, uint32_t row) {
    return leaf->type->id == GV_TYPE_DURATION
               ? gv_duration_of_ticks(arena, (gv_duration){0}, *raw, leaf->tick_scale, &vector->values[row])
               : gv_decimal_put(context, vector, row, (const uint8_t *)raw, sizeof *raw, false, 0);
}

static gv_status convert_bytes(gv_context *context, gv_arena *arena, const gv_string *raw, gv_vector *vector,
                               uint32_t row) {
    const char *bytes = gv_string_data(raw);
    switch (vector->type->id) {
    case GV_TYPE_FLOAT16: {
        uint16_t half;
        memcpy(&half, bytes, sizeof half);
        vector->reals[row] = gv_half_to_float(half);
        return GV_OK;
    }
    case GV_TYPE_UUID:
        vector->values[row] = (gv_value){.kind = GV_UUID};
        memcpy(vector->values[row].uuid, bytes, GV_PARQUET_UUID_SIZE);
        return GV_OK;
    case GV_TYPE_LOCAL_DATETIME:
        vector->values[row] = datetime_of_int96(bytes);
        return GV_OK;
    case GV_TYPE_DURATION:
        return put_interval(arena, bytes, &vector->values[row]);
    default:
        return gv_decimal_put(context, vector, row, (const uint8_t *)bytes, raw->length, true, 0);
    }
}

gv_status gv_parquet_convert(gv_context *context, gv_arena *arena, const gv_parquet_leaf *leaf,
                             const void *raw, uint32_t count, void *values, uint32_t *bad) {
    gv_vector vector = {.type = leaf->type, .data = values};
    gv_layout raw_layout = gv_parquet_raw_layout(leaf);
    if (raw_layout == gv_type_layout(leaf->type)) {
        return raw_layout == GV_LAYOUT_INTEGER ? convert_integers(context, &vector, count, bad) : GV_OK;
    }
    if (leaf->type->id == GV_TYPE_NULL) {
        return gv_parquet_damaged(context, "a column of nulls has a value");
    }
    for (*bad = 0; *bad < count; ++*bad) {
        GV_TRY(raw_layout == GV_LAYOUT_STRING
                   ? convert_bytes(context, arena, (const gv_string *)raw + *bad, &vector, *bad)
                   : convert_word(context, arena, leaf, (const int64_t *)raw + *bad, &vector, *bad));
    }
    return GV_OK;
}
