/* Arrow arrays, built by appending vectors. An array is fit to release at every step. */
#pragma once

#include "format/arrow/export.h"

/* An empty array of a settled type, with room for `rows`. `array->release` is NULL if nothing was made. */
gv_status gv_arrow_array_begin(gv_memory *memory, const gv_type *type, size_t rows, struct ArrowArray *array);
/* Room for this many bytes of strings. */
gv_status gv_arrow_array_reserve_text(struct ArrowArray *array, size_t size);
/* Has the array point to 64-bit numbers, or to joined text, instead of copying from the appended vectors. */
void gv_arrow_array_share(struct ArrowArray *array, const void *bytes, const gv_arrow_owner *owner);

/* `vector` has the array's type. Passing 32-bit offsets is GV_LIMIT_ERROR with detail "ArrayTooLarge". */
gv_status gv_arrow_array_append(gv_context *context, gv_arena *arena, struct ArrowArray *array,
                                const gv_vector *vector, uint32_t count);
/* Makes the buffers visible, after the last append. */
void gv_arrow_array_end(struct ArrowArray *array);

/* A struct array of `rows` rows, whose children the caller begins and ends. */
gv_status gv_arrow_array_of_columns(gv_memory *memory, uint32_t column_count, size_t rows,
                                    struct ArrowArray *array);
