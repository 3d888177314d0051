/* Between values and JSON text. */
#pragma once

#include "value/value.h"

/* Reads the whole text, which is followed by GV_PADDING readable bytes. A number that neither an integer nor
 * a float holds becomes a decimal or, past 38 digits, its text. A failure is GV_DATA_ERROR. */
gv_status gv_json_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                        gv_value *value);

/* Kinds that JSON lacks become strings. NaN and Infinity are written bare, as Python does. */
void gv_json_format(gv_buffer *text, const gv_value *value);
/* The same, but a string or such a kind has no quotes when it stands alone. */
void gv_json_format_bare(gv_buffer *text, const gv_value *value);
void gv_json_format_string(gv_buffer *text, const char *string, size_t length);
