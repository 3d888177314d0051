/* What one partition of a load does to the edges of its nodes. */
#pragma once

#include "storage/bulk/load.h"
#include "storage/bulk/shuffle.h"
#include "storage/bulk/sort.h"

typedef struct gv_edge_update {
    gv_rel rel;
    uint32_t origin;
} gv_edge_update;

/* An origin is a row of the partition, which has an edge's properties. */
typedef struct gv_edge_changes {
    uint64_t *pairs; /* The new edges, a row above its neighbour: ascending, and parallels in source order. */
    uint32_t *origins; /* NULL if the load gives no properties. */
    uint32_t count;
    GV_ARRAY(gv_edge_update) updates; /* In the order of the adjacency. */
} gv_edge_changes;

/* Sorts a partition's rows, matches them as the load's `conflict` says, and counts them. Uses the pool. */
gv_status gv_edge_changes_read(gv_load *load, gv_context *context, gv_arena *arena, gv_shuffle *shuffle,
                               uint32_t partition, gv_edge_changes *changes);

/* Applies all of a flushed shuffle's rows as ordinary writes. */
gv_status gv_edge_load_to_log(gv_load *load, gv_context *context, gv_shuffle *rows);
