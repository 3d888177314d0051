/* Conversion to a named type: for CAST, for declared columns and for text read from files. Nothing is cut or
 * rounded: 1.0 and '1' become the integer 1, and 1.5 is an error. The one exception is that a FLOAT or DOUBLE
 * takes the nearest number to a decimal, a wider float or a text. */
#pragma once

#include "value/vector.h"

/* A failure is GV_TYPE_ERROR, naming the value and the type. */
gv_status gv_value_cast(gv_context *context, gv_arena *arena, const gv_value *value, const gv_type *type,
                        gv_value *result);

/* On failure `*bad_row` is the first row that does not convert. `result` may be `vector`. */
gv_status gv_vector_cast(gv_context *context, gv_arena *arena, const gv_vector *vector, uint32_t count,
                         const gv_type *type, gv_vector *result, uint32_t *bad_row);
