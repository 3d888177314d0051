/* Adding relationships, or changing those that they match, in bulk. */
#pragma once

#include "storage/bulk/load.h"
#include "storage/bulk/shuffle.h"

/* A shuffle for the rows: each a source's row above a target's, with the load's given columns. */
gv_status gv_edge_shuffle_create(const gv_load *load, gv_context *context, gv_shuffle **rows);

/* Applies them, through the log if they are few, and frees the shuffle even on failure. Uses the pool. */
gv_status gv_edge_load(gv_load *load, gv_context *context, gv_shuffle *rows);
