/* The system calls that local files have in common, with their retries and their errors. */
#pragma once

#include "base/context.h"

/* Reports `errno` as "Cannot <action> '<path>': ...", with detail "FileNotFound" where that is the cause. */
gv_status gv_system_fail(gv_context *context, const char *action, const char *path);

/* These two move all the bytes, or fail. `path` is for messages. */
gv_status gv_system_read(gv_context *context, int descriptor, const char *path, uint64_t offset, size_t size,
                         void *into);
gv_status gv_system_write(gv_context *context, int descriptor, const char *path, uint64_t offset,
                          const void *data, size_t size);

/* Makes a folder and its missing parents, durably. */
gv_status gv_system_make_folders(gv_context *context, const char *path);
/* Makes the name of a file or a folder durable. */
gv_status gv_system_sync_parent(gv_context *context, const char *path);
