/* Strongly connected components. The one around a well-connected vertex, which in most graphs is nearly all,
 * is what two parallel searches both reach. Tarjan's algorithm finds the others, on one thread and without
 * recursion. */
#include "exec/algorithm/algorithm.h"

enum {
    PIVOT_SAMPLES = 1024
};

/* A vertex on the path of the depth-first search, and its next edge. */
typedef struct frame {
    uint32_t vertex;
    uint32_t order;
    uint32_t side;
    uint32_t edge;
} frame;

typedef struct tarjan {
    gv_reader *reader;
    uint64_t *unplaced; /* Vertices whose component is not yet known. */
    /* For those, the earliest order that they are known to reach, or 0 before their visit. For the others, a
     * vertex that stands for their component. */
    uint32_t *marks;
    gv_queue waiting; /* Visited and unplaced. */
    frame *path;
    uint32_t depth;
    uint32_t visits;
} tarjan;

static gv_status choose_pivot(gv_subgraph *subgraph, gv_reader *reader, uint32_t *pivot) {
    uint32_t words = gv_subgraph_words(subgraph);
    double best = 0;
    for (uint32_t word = 0; word < words; word += words / PIVOT_SAMPLES + 1) {
        if (subgraph->present[word]) {
            uint32_t vertex = word * GV_WORD_BITS + (uint32_t)__builtin_ctzll(subgraph->present[word]);
            double paths = (double)gv_fan_size(gv_reader_fan(reader, vertex, GV_OUTWARD));
            paths *= (double)gv_fan_size(gv_reader_fan(reader, vertex, GV_INWARD));
            *pivot = paths > best ? vertex : *pivot;
            best = GV_MAX(best, paths);
            GV_TRY(gv_reader_pause(reader));
        }
    }
    return GV_OK;
}

static gv_status place_around(gv_subgraph *subgraph, tarjan *state, uint32_t pivot) {
    uint64_t *open = gv_subgraph_copy_present(subgraph);
    GV_NEED(open);
    gv_queue reached = {state->waiting.vertices, 1};
    reached.vertices[0] = pivot;
    GV_TRY(gv_breadth_first(subgraph, GV_OUTWARD, &reached, open, NULL));
    for (uint32_t word = 0; word < gv_subgraph_words(subgraph); word++) {
        open[word] ^= subgraph->present[word];
    }
    reached.count = 1;
    GV_TRY(gv_breadth_first(subgraph, GV_INWARD, &reached, open, NULL));
    for (uint32_t i = 0; i < reached.count; i++) {
        state->marks[reached.vertices[i]] = pivot;
        gv_bit_clear(state->unplaced, reached.vertices[i]);
    }
    return GV_OK;
}

static void enter(tarjan *state, uint32_t vertex) {
    state->marks[vertex] = ++state->visits;
    state->waiting.vertices[state->waiting.count++] = vertex;
    state->path[state->depth++] = (frame){vertex, state->visits};
}

/* Stops at the edge to an unvisited vertex, so that it is looked at again on the way back. */
static uint32_t next_unvisited(tarjan *state, frame *top) {
    gv_fan fan = gv_reader_fan(state->reader, top->vertex, GV_OUTWARD);
    for (; top->side < fan.count; top->side++, top->edge = 0) {
        const gv_arcs *arcs = &fan.items[top->side];
        for (uint32_t edge = top->edge; edge < arcs->count; edge++) {
            uint32_t neighbour = gv_arc_vertex(arcs, edge);
            if (!gv_bit_test(state->unplaced, neighbour)) {
                continue;
            }
            if (state->marks[neighbour] == 0) {
                top->edge = edge;
                return neighbour;
            }
            state->marks[top->vertex] = GV_MIN(state->marks[top->vertex], state->marks[neighbour]);
        }
    }
    return GV_NO_VERTEX;
}

static void leave(tarjan *state) {
    const frame *top = &state->path[--state->depth];
    if (state->marks[top->vertex] < top->order) {
        return;
    }
    for (uint32_t member = GV_NO_VERTEX; member != top->vertex;) {
        member = state->waiting.vertices[--state->waiting.count];
        state->marks[member] = top->vertex;
        gv_bit_clear(state->unplaced, member);
    }
}

static gv_status place_rest(const gv_subgraph *subgraph, tarjan *state) {
    uint32_t steps = 0;
    GV_EACH_BIT (root, state->unplaced, 0, subgraph->limit) {
        if (gv_bit_test(state->unplaced, root)) {
            enter(state, root);
        }
        while (state->depth > 0) {
            uint32_t next = next_unvisited(state, &state->path[state->depth - 1]);
            if (next == GV_NO_VERTEX) {
                leave(state);
            } else {
                enter(state, next);
            }
            GV_TRY(++steps % GV_SWEEP_GRAIN == 0 ? gv_reader_pause(state->reader) : GV_OK);
        }
    }
    return gv_reader_pause(state->reader);
}

gv_status gv_strong_components(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                               gv_algorithm_result *result) {
    (void)settings;
    tarjan state = {.unplaced = gv_subgraph_copy_present(subgraph),
                    .marks = gv_arena_zeros(subgraph->arena, uint32_t, subgraph->limit),
                    .waiting = {gv_arena_array(subgraph->arena, uint32_t, subgraph->vertex_count)},
                    .path = gv_arena_array(subgraph->arena, frame, subgraph->vertex_count)};
    GV_NEED(state.unplaced && state.marks && state.waiting.vertices && state.path);
    GV_TRY(gv_subgraph_reader(subgraph, &state.reader));
    uint32_t pivot = GV_NO_VERTEX;
    GV_TRY(choose_pivot(subgraph, state.reader, &pivot));
    GV_TRY(pivot == GV_NO_VERTEX ? GV_OK : place_around(subgraph, &state, pivot));
    GV_TRY(place_rest(subgraph, &state));
    result->columns[0].numbers = state.marks;
    return gv_subgraph_renumber(subgraph, state.marks);
}
