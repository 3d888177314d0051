/* Breadth-first search, a level at a time. A narrow level is spread from. After a wide one it is less work
 * for each unvisited vertex to look for one neighbour in it (Beamer's direction-optimising search). */
#include "exec/algorithm/algorithm.h"

enum {
    WIDE_SHARE = 12,    /* A level is wide with this fraction of the vertices or of the edges, */
    LEAST_SHARE = 1024, /* or with this fraction of the vertices, if that is more than remain. */
};

typedef struct search {
    gv_heading heading;
    gv_queue *queue;
    uint64_t *unvisited;
    const uint32_t *level;
    uint32_t level_size;
    uint64_t *behind; /* Vertices of this level, and perhaps of earlier ones. */
} search;

static bool claim(uint64_t *unvisited, uint32_t vertex) {
    uint64_t *word = &unvisited[vertex / GV_WORD_BITS];
    uint64_t bit = (uint64_t)1 << (vertex % GV_WORD_BITS);
    return (gv_shared_read(word) & bit) && (__atomic_fetch_and(word, ~bit, __ATOMIC_RELAXED) & bit);
}

static gv_status spread(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const search *state = opaque;
    uint64_t *unvisited = state->unvisited;
    gv_queue_tail tail;
    gv_queue_tail_start(&tail, state->queue);
    for (uint32_t index = first; index < end; index++) {
        gv_reader_look_ahead(reader, state->level, index, end, state->heading);
        gv_fan fan = gv_reader_fan(reader, state->level[index], state->heading);
        GV_EACH (arcs, fan) {
            for (uint32_t i = 0; i < arcs->count; i++) {
                if (claim(unvisited, gv_arc_vertex(arcs, i))) {
                    gv_queue_tail_add(&tail, gv_arc_vertex(arcs, i));
                }
            }
        }
    }
    gv_queue_tail_flush(&tail);
    return GV_OK;
}

GV_INLINE bool touches(gv_fan fan, const uint64_t *vertices) {
    GV_EACH (arcs, fan) {
        for (uint32_t i = 0; i < arcs->count; i++) {
            if (gv_bit_test(vertices, gv_arc_vertex(arcs, i))) {
                return true;
            }
        }
    }
    return false;
}

static gv_status look_back(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const search *state = opaque;
    gv_heading heading = gv_heading_reverse(state->heading);
    gv_queue_tail tail;
    gv_queue_tail_start(&tail, state->queue);
    GV_EACH_BIT (vertex, state->unvisited, first, end) {
        if (touches(gv_reader_fan(reader, vertex, heading), state->behind)) {
            gv_bit_clear(state->unvisited, vertex);
            gv_queue_tail_add(&tail, vertex);
        }
    }
    gv_queue_tail_flush(&tail);
    return GV_OK;
}

/* Each test holds for a bounded number of levels, so the whole search stays near linear. */
static gv_status is_wide(gv_subgraph *subgraph, const search *state, bool *wide) {
    uint32_t size = state->level_size;
    uint32_t vertices = subgraph->vertex_count;
    *wide = size > vertices / WIDE_SHARE ||
            (size > vertices / LEAST_SHARE && size > vertices - state->queue->count);
    uint64_t many_edges = (subgraph->edge_limit + vertices) / WIDE_SHARE;
    if (*wide || subgraph->degree_limit <= many_edges / size) {
        return GV_OK;
    }
    gv_reader *reader;
    GV_TRY(gv_subgraph_reader(subgraph, &reader));
    uint64_t edges = 0;
    for (uint32_t i = 0; i < size && edges <= many_edges; i++) {
        edges += gv_fan_size(gv_reader_fan(reader, state->level[i], state->heading));
    }
    *wide = edges > many_edges;
    return gv_reader_pause(reader);
}

gv_status gv_breadth_first(gv_subgraph *subgraph, gv_heading heading, gv_queue *queue, uint64_t *unvisited,
                           uint32_t *hops) {
    uint32_t words = gv_subgraph_words(subgraph);
    search state = {heading, queue, unvisited, .behind = gv_arena_array(subgraph->arena, uint64_t, words)};
    uint64_t *allowed = gv_arena_copy(subgraph->arena, unvisited, words * sizeof(uint64_t));
    GV_NEED(state.behind && allowed);
    for (uint32_t i = 0; i < queue->count; i++) {
        gv_bit_clear(unvisited, queue->vertices[i]);
    }
    for (uint32_t done = 0, distance = 0; done < queue->count; done += state.level_size, distance++) {
        state.level = queue->vertices + done;
        state.level_size = queue->count - done;
        for (uint32_t i = 0; hops && i < state.level_size; i++) {
            hops[state.level[i]] = distance;
        }
        bool wide;
        GV_TRY(is_wide(subgraph, &state, &wide));
        for (uint32_t word = 0; wide && word < words; word++) {
            state.behind[word] = allowed[word] & ~unvisited[word];
        }
        GV_TRY(wide ? gv_subgraph_sweep(subgraph, look_back, &state)
                    : gv_subgraph_share(subgraph, state.level_size, GV_QUEUE_GRAIN, spread, &state));
    }
    return GV_OK;
}

gv_status gv_hop_distances(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                           gv_algorithm_result *result) {
    gv_queue queue = {gv_arena_array(subgraph->arena, uint32_t, subgraph->vertex_count),
                      settings->sources.count};
    uint32_t *hops = gv_arena_array(subgraph->arena, uint32_t, subgraph->limit);
    uint64_t *marks = gv_subgraph_copy_present(subgraph);
    GV_NEED(queue.vertices && hops && marks);
    memcpy(queue.vertices, settings->sources.vertices, queue.count * sizeof(uint32_t));
    GV_TRY(gv_breadth_first(subgraph, settings->heading, &queue, marks, hops));
    for (uint32_t word = 0; word < gv_subgraph_words(subgraph); word++) {
        marks[word] ^= subgraph->present[word];
    }
    result->yielded = marks;
    result->columns[0].numbers = hops;
    return GV_OK;
}
