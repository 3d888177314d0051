/* One thread's sums of edge weights by the group of the vertex at the far end. Filling and emptying it takes
 * time in proportion to the edges, not to the groups there are. */
#pragma once

#include "exec/algorithm/reader.h"

typedef struct gv_tally {
    double *weights;  /* By group. Whoever reads one of `groups` sets it back to 0. */
    uint32_t *groups; /* Those with any weight, in the order in which they were met. */
    uint32_t count;
} gv_tally;

/* Keeps it as the reader's scratch. */
static inline gv_status gv_reader_tally(gv_reader *reader, gv_tally **tally) {
    if (!reader->scratch) {
        size_t limit = reader->subgraph->limit;
        gv_tally made = {gv_arena_zeros(&reader->arena, double, limit),
                         gv_arena_array(&reader->arena, uint32_t, limit + 1)};
        GV_NEED(made.weights && made.groups);
        GV_NEED(reader->scratch = gv_arena_copy(&reader->arena, &made, sizeof made));
    }
    *tally = reader->scratch;
    return GV_OK;
}

/* Leaves out the edges to the vertex `except`. */
GV_INLINE void gv_tally_add(gv_tally *tally, gv_fan fan, uint32_t *group_of, uint32_t except) {
    double *weights = tally->weights;
    uint32_t *groups = tally->groups;
    uint32_t count = tally->count;
    GV_EACH (side, fan) {
        const gv_arcs arcs = *side;
        GV_EACH_ARC (i, &arcs) {
            uint32_t neighbour = gv_arc_vertex(&arcs, i);
            double weight = gv_arc_weight(&arcs, i);
            if (neighbour != except && weight > 0) {
                uint32_t group = gv_shared_read(&group_of[neighbour]);
                groups[count] = group;
                count += !(weights[group] > 0);
                weights[group] += weight;
            }
        }
    }
    tally->count = count;
}

static inline double gv_tally_take(gv_tally *tally, uint32_t group) {
    double weight = tally->weights[group];
    tally->weights[group] = 0;
    return weight;
}

/* Sets the flag of each neighbour. */
static inline void gv_fan_wake(gv_fan fan, uint8_t *awake) {
    GV_EACH (side, fan) {
        const gv_arcs arcs = *side;
        for (uint32_t i = 0; i < arcs.count; i++) {
            gv_shared_write(&awake[gv_arc_vertex(&arcs, i)], true);
        }
    }
}
