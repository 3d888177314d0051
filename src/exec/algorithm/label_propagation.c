/* Communities by label propagation. In each round all vertices at once take the label that is commonest at
 * the far ends of their edges, and the least of those that tie, so the outcome does not depend on threads.
 * With direction, each edge in and each edge out votes, as in LDBC Graphalytics; without, each neighbour. */
#include "exec/algorithm/algorithm.h"
#include "exec/algorithm/tally.h"

enum {
    QUIET_SHARE = 4 /* Once at most this fraction of the labels changes, only their neighbours vote again. */
};

typedef struct voting {
    bool is_directed;
    uint32_t *labels;
    uint32_t *next_labels;
    uint8_t *awake;
    uint32_t changes;
} voting;

static uint32_t elect(gv_tally *tally, uint32_t incumbent) {
    uint32_t winner = incumbent;
    double most = 0;
    for (uint32_t i = 0; i < tally->count; i++) {
        uint32_t label = tally->groups[i];
        double votes = gv_tally_take(tally, label);
        bool wins = (votes > most) | ((votes == most) & (label < winner));
        winner ^= (winner ^ label) & -(uint32_t)wins;
        most = GV_MAX(most, votes);
    }
    tally->count = 0;
    return winner;
}

GV_INLINE gv_fan voters(const voting *state, gv_reader *reader, uint32_t vertex, gv_arcs *arcs) {
    if (state->is_directed) {
        return gv_reader_fan(reader, vertex, GV_EITHER_WAY);
    }
    gv_contacts contacts = gv_reader_contacts(reader, vertex);
    *arcs = (gv_arcs){contacts.vertices, contacts.count};
    return (gv_fan){arcs, 1};
}

static gv_status vote(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    voting *state = opaque;
    gv_tally *tally;
    GV_TRY(gv_reader_tally(reader, &tally));
    uint32_t changes = 0;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        if (state->awake[vertex]) {
            gv_arcs arcs;
            gv_tally_add(tally, voters(state, reader, vertex, &arcs), state->labels, vertex);
        }
        state->next_labels[vertex] = elect(tally, state->labels[vertex]);
        changes += state->next_labels[vertex] != state->labels[vertex];
    }
    gv_shared_add(&state->changes, changes);
    return GV_OK;
}

static gv_status wake_around_changes(gv_reader *reader, void *opaque, uint32_t first, uint32_t end) {
    const voting *state = opaque;
    GV_EACH_BIT (vertex, reader->subgraph->present, first, end) {
        if (state->next_labels[vertex] != state->labels[vertex]) {
            gv_fan_wake(gv_reader_fan(reader, vertex, GV_EITHER_WAY), state->awake);
        }
    }
    return GV_OK;
}

gv_status gv_label_propagation(gv_subgraph *subgraph, const gv_algorithm_settings *settings,
                               gv_algorithm_result *result) {
    voting state = {settings->heading != GV_EITHER_WAY,
                    gv_arena_array(subgraph->arena, uint32_t, subgraph->limit),
                    gv_arena_array(subgraph->arena, uint32_t, subgraph->limit),
                    gv_arena_array(subgraph->arena, uint8_t, subgraph->limit), subgraph->vertex_count};
    GV_NEED(state.labels && state.next_labels && state.awake);
    for (uint32_t vertex = 0; vertex < subgraph->limit; vertex++) {
        state.labels[vertex] = vertex;
    }
    for (uint64_t round = 0; round < settings->max_iterations && state.changes > 0; round++) {
        bool is_quiet = state.changes <= subgraph->vertex_count / QUIET_SHARE;
        memset(state.awake, !is_quiet, subgraph->limit);
        GV_TRY(is_quiet ? gv_subgraph_sweep(subgraph, wake_around_changes, &state) : GV_OK);
        state.changes = 0;
        GV_TRY(gv_subgraph_sweep(subgraph, vote, &state));
        uint32_t *spent = state.labels;
        state.labels = state.next_labels;
        state.next_labels = spent;
    }
    result->columns[0].numbers = state.labels;
    return gv_subgraph_renumber(subgraph, state.labels);
}
