/* Weakly connected components by lock-free union-find. A few edges of each vertex are enough to gather most
 * of the largest component, whose other edges then need not be read (Sutton's Afforest). A parent is never
 * above its child, so there are no cycles. */
#include "exec/algorithm/algorithm.h"

enum {
    FIRST_EDGES = 2,
    SAMPLES = 128,
};

typedef struct forest {
    uint32_t *parents;
    uint32_t largest; /* The root of what is probably the largest tree. */
} forest;

/* Halves the path on its way. */
static uint32_t find_root(uint32_t *parents, uint32_t vertex) {
    for (;;) {
        uint32_t parent = gv_shared_read(&parents[vertex]);
        uint32_t grandparent = gv_shared_read(&parents[parent]);
        if (parent == grandparent) {
            return parent;
        }
        gv_shared_write(&parents[vertex], grandparent);
        vertex = grandparent;
    }
}

static void unite(uint32_t *parents, uint32_t a, uint32_t b) {
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        uint32_t high = GV_MAX(a, b);
        if (a == b || gv_shared_replace(&parents[GV_MAX(a, b)], &high, GV_MIN(a, b))) {
            return;
        }
    }
}

static gv_status link_some(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const forest *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        gv_fan fan = gv_reader_fan(reader, vertex, GV_OUTWARD);
        GV_EACH (arcs, fan) {
            for (uint32_t i = 0; i < GV_MIN(arcs->count, FIRST_EDGES); i++) {
                if (gv_arc_counts(arcs, i)) {
                    unite(state->parents, vertex, gv_arc_vertex(arcs, i));
                }
            }
        }
    }
    return GV_OK;
}

static gv_status link_rest(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const forest *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        if (gv_shared_read(&state->parents[vertex]) == state->largest) {
            continue;
        }
        gv_fan fan = gv_reader_fan(reader, vertex, GV_EITHER_WAY);
        GV_EACH (arcs, fan) {
            GV_EACH_ARC (i, arcs) {
                unite(state->parents, vertex, gv_arc_vertex(arcs, i));
            }
        }
    }
    return GV_OK;
}

static void flatten(uint32_t *parents, uint32_t limit) {
    for (uint32_t vertex = 0; vertex < limit; vertex++) {
        parents[vertex] = parents[parents[vertex]];
    }
}

static uint32_t commonest_root(const uint32_t *parents, uint32_t limit) {
    uint32_t roots[SAMPLES];
    uint32_t commonest = 0;
    uint32_t most = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        roots[i] = parents[(uint64_t)limit * i / SAMPLES];
        uint32_t count = 0;
        for (uint32_t earlier = 0; earlier <= i; earlier++) {
            count += roots[earlier] == roots[i];
        }
        if (count > most) {
            most = count;
            commonest = roots[i];
        }
    }
    return commonest;
}

gv_status gv_weak_components(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                             gv_algorithm_result *result) {
    (void)settings;
    forest state = {gv_arena_array(subgraph->arena, uint32_t, subgraph->limit)};
    GV_NEED(state.parents);
    for (uint32_t vertex = 0; vertex < subgraph->limit; vertex++) {
        state.parents[vertex] = vertex;
    }
    GV_TRY(gv_subgraph_sweep(subgraph, link_some, &state));
    flatten(state.parents, subgraph->limit);
    state.largest = commonest_root(state.parents, subgraph->limit);
    GV_TRY(gv_subgraph_sweep(subgraph, link_rest, &state));
    flatten(state.parents, subgraph->limit);
    result->columns[0].numbers = state.parents;
    return gv_subgraph_renumber(subgraph, state.parents);
}
