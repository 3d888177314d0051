/* The adjacency of a native table: stored groups, decoded through the cache, under lists for the nodes that
 * were written to. An edge's properties are at its slot: its position in the stored group or, for a new edge,
 * a position after those. So adding or removing an edge moves no property. */
#pragma once

#include "storage/native/column.h"
#include "storage/native/edge_list.h"

enum {
    GV_LIST_PAGE_ROWS = 128
};

typedef struct gv_edge_patch {
    const gv_edge_segment *base; /* NULL if it has no edges. */
    uint32_t edges;              /* At present. */
    uint32_t next_slot;
    bool edited; /* Otherwise it only stands in for the directory's entry. */
    uint64_t patched[GV_GROUP_ROWS / 64];
    gv_edge_list **pages[GV_GROUP_ROWS / GV_LIST_PAGE_ROWS]; /* A patched row with no list has no edges. */
} gv_edge_patch;

static inline const gv_edge_patch *gv_edge_patch_of(const gv_strip *side, uint32_t group) {
    return gv_tree_get(&side->patches, group);
}

/* The group's stored edges, without the lists. */
gv_status gv_edges_shelf(const gv_strip *side, gv_context *context, uint32_t group, gv_shelf *shelf);
/* How many positions the columns have in a group: its rows, or the slots of its relationships. */
gv_status gv_table_position_count(const gv_table *table, gv_context *context, uint32_t group,
                                  uint32_t *count);

/* Decodes a segment, which may be NULL, through the cache. */
gv_status gv_edges_pin(const gv_adjacency *adjacency, gv_context *context, const gv_edge_segment *segment,
                       const gv_edge_group **pinned);
gv_status gv_edges_load(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                        const gv_edge_group **loaded);

/* These three take a row of the table, in the group. */
uint32_t gv_edge_group_degree(const gv_edge_group *group, uint32_t row);
gv_status gv_edge_group_between(const gv_edge_group *group, gv_arena *arena, uint32_t row, uint32_t neighbour,
                                gv_edges *edges);
/* Writes the slot of each of a forward row's edges, which the caller has just read. */
void gv_edge_group_slots(const gv_edge_group *group, uint32_t row, uint32_t count, uint32_t *slots);

/* Where the properties of each relationship are; GV_NO_PLACE for one that does not exist. */
gv_status gv_edges_locate(const gv_adjacency *forward, gv_context *context, const gv_rel *rels,
                          uint32_t count, gv_place *places);

/* Changes one side of a writable table, and keeps its degree statistics. Valid until the next other write. */
typedef struct gv_edge_editor {
    gv_adjacency adjacency;
    gv_table *table;
    gv_writer *writer;
} gv_edge_editor;

gv_status gv_edge_editor_open(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                              gv_edge_editor *editor);
/* Starts to fetch what editing these rows will need, so that the waits overlap. */
gv_status gv_edge_editor_prefetch(gv_edge_editor *editor, gv_context *context, const uint32_t *rows,
                                  size_t stride, uint32_t count);
/* With `choose_ordinal`, raises the edge's ordinal above those of its parallels. Forward, it gets a slot. */
gv_status gv_edge_editor_insert(gv_edge_editor *editor, gv_context *context, uint32_t row,
                                bool choose_ordinal, gv_edge *edge);
gv_status gv_edge_editor_remove(gv_edge_editor *editor, gv_context *context, uint32_t row, uint32_t neighbour,
                                uint32_t ordinal, bool *found);
/* Removes all of a row's edges, of which it has `degree`. */
gv_status gv_edge_editor_clear(gv_edge_editor *editor, gv_context *context, uint32_t row, uint32_t degree);

/* Puts a copy of the descriptor in place of everything that the group had. */
gv_status gv_edges_replace(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                           uint32_t group, const gv_edge_segment *segment);
