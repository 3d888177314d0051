/* What the planner would like to know of an archive and its format does not say. An export leaves it in a
 * file beside the descriptor, which other readers ignore. A claim on which an answer could depend is checked
 * as the edges are read. */
#pragma once

#include "archive/root.h"
#include "storage/catalog.h"

#define GV_STATISTICS_FILE "gravel_statistics.json"

/* The text of that file, for an archive that has the catalog's tables under their own names. */
void gv_statistics_format(gv_buffer *text, const gv_catalog *catalog);

/* Fills in the statistics of the tables of `catalog`, which are the caller's to change, for which the archive
 * has that file and an entry in it with the right count. The others keep what they have. */
gv_status gv_statistics_apply(gv_archive_root *root, gv_context *context, gv_arena *arena,
                              gv_catalog *catalog);
