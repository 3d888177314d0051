/* A local copy of what has been read of remote files, for readers that pass over them more than once. It is
 * only a saving: where the temporary folder lacks room or fails, bytes are fetched again. Thread-safe. */
#pragma once

#include "io/file.h"

typedef struct gv_mirror gv_mirror;
/* What a mirror has of one file. It outlasts the file's being closed and opened again. */
typedef struct gv_mirrored gv_mirrored;

/* NULL if refused memory. */
gv_mirror *gv_mirror_create(gv_memory *memory);
/* After its files are closed. May be given NULL. */
void gv_mirror_destroy(gv_mirror *mirror);

/* Replaces `*file` by one that reads it through the mirror. `*mirrored` is NULL the first time. */
gv_status gv_mirror_wrap(gv_mirror *mirror, gv_mirrored **mirrored, gv_file **file);
