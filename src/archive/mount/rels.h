/* A relationship table of an archive, as sorted adjacency in both directions. A direction that the archive
 * has is read a group of nodes at a time; one that it lacks is built whole from another ordering when it is
 * first needed. Properties stay in the order of their files. Thread-safe. */
#pragma once

#include "archive/mount/nodes.h"
#include "archive/mount/ordering.h"
#include "storage/segment/edge_segment.h"

/* The edges of one group of nodes. Forward, it also says which rows of the files have their properties. */
typedef struct gv_mounted_group {
    gv_edge_segment edges;
    uint64_t first_row;
    gv_segment *rows; /* By position, GV_GROUP_ROWS in each; NULL if they run on from `first_row`. */
} gv_mounted_group;

/* What all the edges of one side show. */
typedef struct gv_side_facts {
    gv_degrees degrees;
    bool has_parallels;
    bool has_loops; /* If both ends are of one table. */
} gv_side_facts;

typedef struct gv_mounted_side {
    gv_direction direction;
    gv_open_ordering *ordering;
    uint32_t node_count;
    gv_lazy_slots groups;
    _Atomic uint32_t groups_made;
    gv_side_facts facts;
    atomic_bool has_facts; /* Once all the groups are made. */
} gv_mounted_side;

typedef struct gv_mounted_rels {
    const gv_archive_rels *description;
    gv_open_ordering *orderings;
    gv_mounted_side sides[2];
} gv_mounted_rels;

/* `rels` starts as all zeros, and is closed even after a failure. `nodes` are all the archive's. */
gv_status gv_mounted_rels_init(gv_mounted_rels *rels, gv_archive_cache *cache,
                               const gv_archive_rels *description, const gv_mounted_nodes *nodes);
void gv_mounted_rels_close(gv_mounted_rels *rels);

static inline gv_lazy_columns *gv_mounted_rels_columns(const gv_mounted_rels *rels) {
    return &rels->sides[GV_FORWARD].ordering->properties;
}

gv_status gv_mounted_side_group(gv_mounted_side *side, gv_context *context, uint32_t group,
                                const gv_mounted_group **found);

/* Sets the table's degrees and flags by the sides that have been read whole. True if that tightens a bound.
 */
bool gv_mounted_rels_refine(const gv_mounted_rels *rels, gv_rel_table *table);
/* Reads all the edges, and sets the table's degrees and flags to what they are. */
gv_status gv_mounted_rels_survey(gv_mounted_rels *rels, gv_context *context, gv_rel_table *table);

/* As gv_graph_read_rels. */
gv_status gv_mounted_rels_read(gv_mounted_rels *rels, const gv_adjacency *forward, gv_context *context,
                               gv_arena *arena, uint32_t column, const gv_rel *ids, uint32_t count,
                               gv_vector *result);
