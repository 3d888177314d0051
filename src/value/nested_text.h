/* Lists and maps written as text, as CSV files hold them: `[1, 2]`, `[a, 'b, c']`, `{x: 1, "y": [true]}`. */
#pragma once

#include "value/type.h"

/* Reads the whole text. `type` only guides the reading: where it expects one scalar type, the item is left as
 * a string for the caller to cast, so that 007 can stay text. Returns GV_STOP if the text is malformed. The
 * result borrows from the text. */
gv_status gv_nested_text_parse(gv_context *context, gv_arena *arena, const char *text, size_t length,
                               const gv_type *type, gv_value *result);
