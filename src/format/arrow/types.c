/* The one table that pairs Arrow's primitive types with Gravel's. */
#include "format/arrow/types.h"

#include "format/scalar.h"

static const gv_arrow_primitive primitives[] = {
    {"c", {GV_TYPE_INT8}, 1},
    {"s", {GV_TYPE_INT16}, 2},
    {"i", {GV_TYPE_INT32}, 4},
    {"l", {GV_TYPE_INT64}, 8},
    {"C", {GV_TYPE_UINT8}, 1},
    {"S", {GV_TYPE_UINT16}, 2},
    {"I", {GV_TYPE_UINT32}, 4},
    {"L", {GV_TYPE_UINT64}, 8},
    {"e", {GV_TYPE_FLOAT16}, 2},
    {"f", {GV_TYPE_FLOAT32}, 4},
    {"g", {GV_TYPE_FLOAT64}, 8},
    {"tdD", {GV_TYPE_DATE}, 4},
    {"tdm", {GV_TYPE_DATE}, 8},
    {"tts", {GV_TYPE_LOCAL_TIME}, 4},
    {"ttm", {GV_TYPE_LOCAL_TIME, .scale = GV_MILLISECONDS}, 4},
    {"ttu", {GV_TYPE_LOCAL_TIME, .scale = GV_MICROSECONDS}, 8},
    {"ttn", {GV_TYPE_LOCAL_TIME, .scale = GV_NANOSECONDS}, 8},
    {"tss:", {GV_TYPE_TIMESTAMP}, 8},
    {"tsm:", {GV_TYPE_TIMESTAMP, .scale = GV_MILLISECONDS}, 8},
    {"tsu:", {GV_TYPE_TIMESTAMP, .scale = GV_MICROSECONDS}, 8},
    {"tsn:", {GV_TYPE_TIMESTAMP, .scale = GV_NANOSECONDS}, 8},
    {"tDs", {GV_TYPE_DURATION}, 8},
    {"tDm", {GV_TYPE_DURATION, .scale = GV_MILLISECONDS}, 8},
    {"tDu", {GV_TYPE_DURATION, .scale = GV_MICROSECONDS}, 8},
    {"tDn", {GV_TYPE_DURATION, .scale = GV_NANOSECONDS}, 8},
};

const gv_arrow_primitive *gv_arrow_primitive_named(const char *format) {
    for (size_t i = 0; i < GV_COUNT_OF(primitives); i++) {
        size_t length = strlen(primitives[i].format) + (primitives[i].type.id != GV_TYPE_TIMESTAMP);
        if (strncmp(primitives[i].format, format, length) == 0) {
            return &primitives[i];
        }
    }
    return NULL;
}

const gv_arrow_primitive *gv_arrow_primitive_for(const gv_type *type) {
    gv_type_id id = type->id == GV_TYPE_DATETIME ? GV_TYPE_TIMESTAMP : type->id;
    for (size_t i = 0; i < GV_COUNT_OF(primitives); i++) {
        if (primitives[i].type.id == id && primitives[i].type.scale >= type->scale) {
            return &primitives[i];
        }
    }
    return NULL;
}
