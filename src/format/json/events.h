/* The bridge to simdjson: one JSON text as a stream of events. It knows nothing of Gravel's values. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gv_json_event {
    GV_JSON_OPEN,
    GV_JSON_CLOSE_ARRAY,
    GV_JSON_CLOSE_OBJECT,
    GV_JSON_KEY,
    GV_JSON_STRING,
    GV_JSON_WORD /* A number, true, false or null: as written, and not yet checked. */
} gv_json_event;

typedef enum gv_json_outcome {
    GV_JSON_DONE,
    GV_JSON_STOPPED,
    GV_JSON_NO_MEMORY,
    GV_JSON_NOT_UTF8,
    GV_JSON_MALFORMED
} gv_json_outcome;

/* False stops the walk; it must do so before the nesting gets deep. The text is valid only during the call,
 * and has readable bytes after it. */
typedef bool (*gv_json_listener)(void *state, gv_json_event event, const char *text, size_t length);

/* 64 bytes past the text are readable. `*reason` explains GV_JSON_MALFORMED. */
gv_json_outcome gv_json_walk(const char *text, size_t length, gv_json_listener listen, void *state,
                             const char **reason);

#ifdef __cplusplus
}
#endif
