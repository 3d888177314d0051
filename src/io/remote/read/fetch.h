/* Fetching a range of an object, and making sure that the answer is that range of that version. No HEAD is
 * ever sent: the first range tells the size. */
#pragma once

#include "io/remote/call.h"

/* What the first answer says of an object. */
typedef struct gv_stamp {
    uint64_t size;
    uint64_t version;
    const char *redirect; /* Where the answer came from, if not from the path. */
    bool is_whole;        /* The server knows no ranges. */
} gv_stamp;

/* Once it is finished, the call's response holds the bytes from `offset`. */
typedef struct gv_fetch {
    gv_remote_call call;
    uint64_t offset;
} gv_fetch;

/* A first fetch takes the last `size` bytes. A service that cannot count from the end goes by `listed_size`
 * or, if that is 0, gives the first bytes. The stamp's redirect belongs to the call. */
gv_status gv_fetch_start_first(gv_fetch *fetch, gv_context *context, uint64_t listed_size, size_t size);
gv_status gv_fetch_finish_first(gv_fetch *fetch, gv_context *context, gv_stamp *stamp);

/* The answer may be shorter than `size`, but is not empty. Another version fails with detail "FileChanged".
 */
gv_status gv_fetch_start(gv_fetch *fetch, gv_context *context, const gv_stamp *stamp, uint64_t offset,
                         size_t size);
gv_status gv_fetch_finish(gv_fetch *fetch, gv_context *context, const gv_stamp *stamp, size_t size);
