/* Arrow's types, by their format strings. */
#pragma once

#include "format/arrow/abi.h"
#include "value/vector.h"

/* A type with a fixed format string and values of a fixed width. */
typedef struct gv_arrow_primitive {
    const char *format;
    gv_type type;
    uint8_t width;
} gv_arrow_primitive;

/* Either is NULL for any other type. A timestamp's format is matched up to its zone. */
const gv_arrow_primitive *gv_arrow_primitive_named(const char *format);
const gv_arrow_primitive *gv_arrow_primitive_for(const gv_type *type);

#define GV_ARROW_EXTENSION_KEY "ARROW:extension:name"
#define GV_ARROW_UUID "arrow.uuid"
