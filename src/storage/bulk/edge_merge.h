/* One group's adjacency with a load's changes merged into it, and the properties that go with that. */
#pragma once

#include "storage/bulk/edge_changes.h"

typedef struct gv_merged_group {
    uint32_t group;
    gv_edge_changes changes; /* Those in this group. */
    gv_edge_group added; /* The new edges, if the changes have no pairs. Its offsets need not start at 0. */
    uint32_t count;
    gv_edge_group edges;
    /* For each position, the origin of its new values, or GV_NO_ROW if it keeps its own. */
    const uint32_t *origins;
    const uint8_t *existed; /* For each position; NULL if the group had no edges. */
    const uint32_t *slots;  /* Likewise, where the old values are. */
} gv_merged_group;

/* Given `group` and what changes, fills in the rest, which borrows from `arena` and from the changes. A new
 * edge's ordinal is one more than the greatest between its nodes, so both directions arrive at the same. */
gv_status gv_edges_merge(const gv_load *load, gv_context *context, gv_arena *arena, gv_direction direction,
                         gv_merged_group *merged);

/* Refuses a node with more relationships than the type's declared multiplicity allows. */
gv_status gv_edges_check_multiplicity(const gv_load *load, gv_context *context, gv_arena *arena,
                                      gv_direction direction, const gv_merged_group *merged);

/* A column's values at `count` forward positions from `first` on. `given` is the partition's column, if the
 * load gives it. */
gv_status gv_edges_merge_column(gv_load *load, gv_context *context, gv_arena *arena,
                                const gv_merged_group *merged, uint32_t column, const gv_vector *given,
                                uint32_t first, uint32_t count, gv_vector *values);
