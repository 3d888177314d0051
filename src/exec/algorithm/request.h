/* What one call of an algorithm asks for, read from its map of options. */
#pragma once

#include "exec/algorithm/algorithm.h"

/* The options that an algorithm has, besides `labels`, `types` and `concurrency`. */
typedef enum gv_algorithm_option {
    GV_TAKES_DIRECTED = 1 << 0,
    GV_IGNORES_DIRECTION = 1 << 1, /* `directed` may only be false. */
    GV_TAKES_WEIGHT = 1 << 2,
    GV_TAKES_SOURCE = 1 << 3,
    GV_TAKES_ITERATIONS = 1 << 4,
    GV_TAKES_DAMPING = 1 << 5,    /* And `tolerance`. */
    GV_TAKES_RESOLUTION = 1 << 6, /* And `threshold`. */
    GV_TAKES_K = 1 << 7,
    GV_READS_BOTH_WAYS = 1 << 8, /* Not an option: it needs the weights at both ends of an edge. */
} gv_algorithm_option;

/* Reads the options into `settings`, which holds the defaults, and opens the subgraph that they describe.
 * `options` is a map or null. */
gv_status gv_algorithm_prepare(gv_subgraph *subgraph, const gv_value *options, unsigned taken,
                               gv_algorithm_settings *settings);
