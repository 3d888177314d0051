/* The table definitions in an archive's schema.cypher. The file is parsed and never run. */
#pragma once

#include "archive/archive.h"
#include "archive/root.h"
#include "storage/definition.h"

typedef struct gv_definitions {
    GV_ARRAY(gv_definition) nodes;
    GV_ARRAY(gv_definition) rels;
    const char *storage; /* The last part of the path in the first `WITH (storage = ...)`, or NULL. */
} gv_definitions;

/* Any other statement is left out, with a warning in `archive`. */
gv_status gv_definitions_read(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                              gv_archive *archive, gv_definitions *definitions);
