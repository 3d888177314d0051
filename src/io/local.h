/* The local file system. Its paths may start with "file://" or "~/". */
#pragma once

#include <limits.h>

#include "io/file.h"

/* There is one for the process; closing it does nothing. */
gv_file_system *gv_local_file_system(void);

/* The path as the system knows it, in `room` if it had to be rewritten. */
const char *gv_local_path(const char *path, char room[PATH_MAX]);

/* Writes a file beside `path`, and renames it on commit. `name` is for messages. */
gv_status gv_local_output_create(gv_context *context, const char *path, const char *name, gv_output **output);
/* Whether the first `length` bytes of a path name a symbolic link. */
bool gv_local_is_link(const char *path, size_t length);
