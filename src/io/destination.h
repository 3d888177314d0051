/* A folder that an export is about to fill. It must be empty, unless all that it holds may be replaced. */
#pragma once

#include "io/file.h"

typedef struct gv_destination {
    gv_file_system *system;
    gv_arena *arena;
    const char *root; /* Ends with a slash. */
    bool overwrites;
    bool existed;
    /* New files that may be behind a link to a folder. Clearing empties such a link, and removes any other.
     */
    gv_entries new_files;
    gv_entries old_files;
} gv_destination;

/* Touches nothing. The destination borrows `system` and `arena`. */
gv_status gv_destination_make(gv_context *context, gv_file_system *system, gv_arena *arena,
                              const char *location, bool overwrites, gv_destination *destination);
/* Lists what is there now, and fails with detail "TargetExists" if that is in the way. */
gv_status gv_destination_inspect(gv_destination *destination, gv_context *context);

/* Here and below, `path` starts with the root. Makes the folders around the file too. Thread-safe. */
gv_status gv_destination_create(const gv_destination *destination, gv_context *context, const char *path,
                                gv_output **output);
/* Takes back a new file, which need not have been committed, and the folders that were made for it. It runs
 * even if the statement was interrupted. */
void gv_destination_undo(const gv_destination *destination, gv_memory *memory, const char *path);
/* Removes the old files, those directly in the root first, and the folders that this leaves empty. A link to
 * a folder is removed, not what it leads to, unless links are followed. */
gv_status gv_destination_clear(const gv_destination *destination, gv_context *context);
