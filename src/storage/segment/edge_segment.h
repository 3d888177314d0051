/* The adjacency of one group of nodes in one direction, immutable and compressed. It is decoded whole. */
#pragma once

#include "storage/graph.h"
#include "storage/segment/data_file.h"

/* Plain bytes with no padding, to be stored as they are. */
typedef struct gv_edge_summary {
    uint32_t edges;
    uint32_t nodes; /* Those with any edge. */
    uint32_t greatest_degree;
    uint8_t has_ordinals; /* Some ordinal is not 0. */
    uint8_t has_loops;    /* Some neighbour's row is the node's own: a loop, if the ends are of one table. */
    uint8_t encoding;
    uint8_t unused;
    double sum_of_squares; /* Of the degrees. */
} gv_edge_summary;

/* May be copied freely. All zeros is a group with no edges, which has no extent. */
typedef struct gv_edge_segment {
    gv_extent extent;
    gv_edge_summary summary;
} gv_edge_segment;

/* Encodes and appends the edges of the `group`th group. `edges` must have offsets, which start at 0, and is
 * sorted as gv_edges is. NULL ordinals here mean that parallel edges are numbered from 0. `arena` is scratch,
 * and is left as it was. */
gv_status gv_edge_segment_write(gv_context *context, gv_arena *arena, gv_data_file *file, uint32_t group,
                                const gv_edge_group *edges, gv_edge_segment *segment);

/* An edge's position, which is the row of its properties if the direction is forward, is its index in
 * `neighbours`. That holds in the form without offsets too, where it is the node's row in the group: so that
 * form is given only where the two agree, or where the caller says that positions do not matter. */

/* The bytes that decoding needs. */
size_t gv_edge_segment_decoded_size(const gv_edge_segment *segment, bool keep_positions);

/* Fills `edges`, which then points into `space`: that many bytes, aligned to 4 and followed by GV_PADDING. */
gv_status gv_edge_segment_decode(const gv_edge_segment *segment, gv_context *context, bool keep_positions,
                                 void *space, gv_edge_group *edges);
