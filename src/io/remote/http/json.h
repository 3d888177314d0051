/* Picking a field out of a small JSON answer. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes the text of a top-level field, with a NUL, to `text`, which has as much room as `json` takes. False
 * if there is no such field. */
bool gv_json_text_field(const char *json, const char *name, char *text);

#ifdef __cplusplus
}
#endif
