/* An Arrow C stream as a source. */
#pragma once

#include "format/arrow/abi.h"
#include "format/source.h"

/* Takes over `stream`, even on failure. Its arrays are pulled as the parts are read, by one worker at a time
 * but on any thread, so the source can be read once and has GV_UNKNOWN_PARTS. `name` is for messages, and is
 * copied. */
gv_status gv_arrow_source_open(gv_context *context, struct ArrowArrayStream *stream, const char *name,
                               gv_source **source);
