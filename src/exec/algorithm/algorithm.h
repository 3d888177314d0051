/* The algorithms, as functions of a subgraph. Their results are arrays by vertex, in the subgraph's arena. */
#pragma once

#include "exec/algorithm/reader.h"

/* Each algorithm reads the fields that its procedure has options for. */
typedef struct gv_algorithm_settings {
    gv_heading heading;
    gv_queue sources; /* Distinct vertices. */
    uint64_t max_iterations;
    double damping_factor;
    double tolerance;
    double resolution;
    double threshold;
    uint64_t least_core;
} gv_algorithm_settings;

/* One of these is set. */
typedef struct gv_vertex_column {
    const uint32_t *numbers;
    const uint64_t *counts;
    const double *reals;
} gv_vertex_column;

typedef struct gv_algorithm_result {
    const uint64_t *yielded; /* A bit for each vertex that gets a row; at first, the present ones. */
    gv_vertex_column columns[2];
} gv_algorithm_result;

typedef gv_status gv_algorithm(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                               gv_algorithm_result *result);

gv_algorithm gv_page_rank, gv_weak_components, gv_strong_components, gv_hop_distances, gv_weighted_distances,
    gv_clustering, gv_cores, gv_label_propagation, gv_louvain;

/* Searches breadth first from the vertices in `queue`, which has room for all. It enters only those in
 * `unvisited`, moves them from there to the queue and, unless `hops` is NULL, notes how far away they are. */
gv_status gv_breadth_first(gv_subgraph *subgraph, gv_heading heading, gv_queue *queue, uint64_t *unvisited,
                           uint32_t *hops);

static inline gv_status gv_weights_overflow(gv_context *context) {
    return gv_fail(context, GV_ARITHMETIC_ERROR, "FloatingPointOverflow",
                   "A sum of weights is out of the range of a float; rescale the weights");
}
