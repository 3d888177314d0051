/* The log of one generation: a frame for each commit since its checkpoint. A frame's checksum covers its
 * generation and its offset, so that nothing else, such as a user's bytes, passes for one. The file is filled
 * with zeros ahead of its end, so that a commit's sync has no size or block map to write. */
#pragma once

#include "base/buffer.h"
#include "io/folder.h"

enum {
    GV_FRAME_HEADER_SIZE = 24
};

typedef struct gv_log {
    gv_folder_file *file;
    uint64_t generation;
    uint64_t end;       /* Of the last commit. */
    uint64_t allocated; /* The zeros reach this far. */
    uint64_t promised;  /* A writer is known to have had durable commits up to here; 0 if nothing is known. */
} gv_log;

gv_status gv_log_open(gv_folder *folder, gv_context *context, uint64_t generation, gv_folder_access access,
                      gv_log *log);
void gv_log_close(gv_log *log);

typedef gv_status (*gv_commit_reader)(void *state, gv_context *context, const uint8_t *bytes, size_t size);

/* Reads the commits from `end` on, up to `limit` at most, and moves `end` past them. They stop at a frame
 * that is not whole, which is an error if a whole one follows it or if it was promised. */
gv_status gv_log_read(gv_log *log, gv_context *context, uint64_t limit, gv_commit_reader reader, void *state);
/* Cuts off whatever follows `end`, and makes the rest durable. */
gv_status gv_log_trim(gv_log *log, gv_context *context);

/* Appends a frame, durably. `frame` starts with room for its header. After a failure the log must be trimmed.
 */
gv_status gv_log_append(gv_log *log, gv_context *context, gv_buffer *frame);
