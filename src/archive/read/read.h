/* Recognising an archive and reading its descriptors. No rows of nodes or edges are read. */
#pragma once

#include "archive/archive.h"
#include "archive/root.h"

/* Describes the archive, in the arena, and checks that the description is consistent. Where there is none,
 * fails with detail "NotAnArchive". */
gv_status gv_archive_read(gv_archive_root *root, gv_context *context, gv_arena *arena, gv_archive *archive);

/* Whether a location is remote, or is a local archive and not a database. */
bool gv_location_is_archive(gv_context *context, const char *location);

/* The readers of the formats. `descriptor` is a file in the root. */
gv_status gv_lossless_read(gv_archive_root *root, gv_context *context, gv_arena *arena,
                           const char *descriptor, gv_archive *archive);
gv_status gv_graphar_read(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *descriptor,
                          gv_archive *archive);
gv_status gv_graph_std_read(gv_archive_root *root, gv_context *context, gv_arena *arena,
                            const char *descriptor, gv_archive *archive);

/* The index of a node table, or GV_NO_TABLE. */
uint32_t gv_archive_find_nodes(const gv_archive *archive, const char *name);
