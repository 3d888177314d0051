/* Where an archive's files go: a folder of any file system, or one zip or tar file. A target that is closed
 * before its finish leaves nothing new behind. Creating files is thread-safe. */
#pragma once

#include "format/source.h"

typedef struct gv_target gv_target;

/* Takes `overwrite` and the file system's options, and refuses a location that is in use. Files that replace
 * others, or that go in a zip or a tar, wait in `scratch_folder` until the finish. */
gv_status gv_target_open(gv_context *context, const gv_plugins *plugins, const char *location,
                         gv_options *options, const char *scratch_folder, gv_target **target);
/* A folder that several writers fill at once. It need not be empty, a file appears as soon as it is
 * committed, and nothing is taken back. */
gv_status gv_target_join(gv_context *context, const gv_plugins *plugins, const char *location,
                         gv_options *options, gv_target **target);
/* After its outputs. `target` may be NULL. */
void gv_target_close(gv_target *target);

/* `path` is relative to the archive's root. */
gv_status gv_target_create(gv_target *target, gv_context *context, const char *path, gv_output **output);
/* A whole file at once. A NULL `path` is an allocation that was refused. */
gv_status gv_target_put(gv_target *target, gv_context *context, const char *path, const void *data,
                        size_t size);
/* The same, and frees `text` whatever the result. */
gv_status gv_target_put_text(gv_target *target, gv_context *context, const char *path, gv_buffer *text);

/* The file that was created last is the last to appear. */
gv_status gv_target_finish(gv_target *target, gv_context *context);
