/* The regular files of an uncompressed tar, each readable by range where it lies. Thread-safe once open. */
#pragma once

#include "io/file.h"

/* A read-only file system whose paths are those of the members, less any folders that hold them all. It takes
 * over `file`, even if it fails. Only `open`, `inspect` and `list` work, the last for the top folder. */
gv_status gv_tar_open(gv_context *context, gv_file *file, gv_file_system **system);
