/* Cheapest paths, by Dijkstra's method. Under a bound on the length, a node is visited again by a dearer path
 * if that has fewer hops. With both ends bound, it first searches from each, ignoring the bound, which is
 * nearly always enough. */
#include <math.h>

#include "exec/paths/paths.h"

typedef struct gv_queued {
    double cost;
    uint32_t visit;
} gv_queued;

typedef struct sweep {
    gv_paths *paths;
    uint32_t most; /* GV_UNBOUNDED if hops are not counted. */
    bool all;
    bool both_ends;
    double best; /* Of the meetings so far. */
    uint32_t meeting[2];
} sweep;

static gv_status enqueue(gv_paths *paths, gv_search_tree *tree, gv_queued entry) {
    GV_TRY(gv_push(&paths->base.worker->state, &tree->queue, entry));
    gv_queued *heap = tree->queue.items;
    uint32_t place = tree->queue.count - 1;
    for (; place > 0 && heap[(place - 1) / 2].cost > entry.cost; place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = entry;
    return GV_OK;
}

static uint32_t dequeue(gv_search_tree *tree) {
    gv_queued *heap = tree->queue.items;
    uint32_t visit = heap[0].visit;
    uint32_t count = --tree->queue.count;
    uint32_t place = 0;
    for (uint32_t child = 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && heap[child + 1].cost < heap[child].cost;
        if (heap[child].cost >= heap[count].cost) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = heap[count];
    return visit;
}

static void note_meeting(sweep *state, int side, uint32_t visit) {
    const gv_visit *near = &state->paths->trees[side].visits.items[visit];
    const gv_search_tree *other = &state->paths->trees[!side];
    uint32_t far = near->goes_on ? gv_node_map_get(&other->seen[true], near->node) : 0;
    if (far != 0 && near->cost + other->visits.items[far - 1].cost < state->best) {
        state->best = near->cost + other->visits.items[far - 1].cost;
        state->meeting[side] = visit;
        state->meeting[!side] = far - 1;
    }
}

/* A node's visits are chained by `branch`, from the latest. One is useless if another is as cheap in as few
 * hops. */
static gv_status relax(sweep *state, int side, uint32_t from, gv_visit visit, gv_rel rel) {
    gv_paths *paths = state->paths;
    gv_search_tree *tree = &paths->trees[side];
    visit.branch = gv_node_map_get(&tree->seen[visit.goes_on], visit.node);
    for (uint32_t seen = visit.branch; seen != 0; seen = tree->visits.items[seen - 1].branch) {
        gv_visit *rival = &tree->visits.items[seen - 1];
        int hops = state->most == GV_UNBOUNDED ? 0 : GV_ORDER(rival->depth, visit.depth);
        if (state->all && rival->cost == visit.cost && !rival->settled) {
            if (hops == 0) {
                return gv_tree_link(paths, tree, seen - 1, from, rel);
            }
        } else if (rival->cost <= visit.cost && hops <= 0) {
            return GV_OK;
        }
        rival->is_beaten |= visit.cost < rival->cost && hops >= 0;
    }
    uint32_t added = tree->visits.count;
    GV_TRY(gv_tree_visit(paths, tree, visit));
    GV_TRY(gv_tree_link(paths, tree, added, from, rel));
    if (state->both_ends) {
        note_meeting(state, side, added);
    }
    return enqueue(paths, tree, (gv_queued){visit.cost, added});
}

static gv_status take_hops(sweep *state, int side, uint32_t from) {
    gv_paths *paths = state->paths;
    gv_search_tree *tree = &paths->trees[side];
    gv_visit near = tree->visits.items[from];
    if (!near.goes_on || near.depth == state->most) {
        return GV_OK;
    }
    gv_arena_mark mark = gv_arena_position(paths->base.worker->scratch);
    gv_hops hops;
    GV_TRY(gv_paths_hops(paths, tree, near.node, &hops));
    gv_node other_end = state->both_ends ? paths->trees[!side].visits.items[0].node : GV_NO_NODE;
    size_t hop = 0;
    for (const gv_neighbours *list = hops.lists; list < hops.lists + hops.list_count; list++) {
        for (uint32_t i = 0; i < list->edges.count; i++, hop++) {
            gv_node node = gv_neighbour_node(list, i);
            if (hops.verdicts[hop] != GV_HOP_BARRED && node != tree->visits.items[0].node &&
                near.cost + hops.weights[hop] <= state->best) {
                gv_visit visit = {node, near.cost + hops.weights[hop], near.depth + 1, GV_NO_ROW,
                                  .goes_on = hops.verdicts[hop] == GV_HOP_OPEN || node == other_end};
                GV_TRY(relax(state, side, from, visit, gv_neighbour_rel(list, gv_node_row(near.node), i)));
            }
        }
    }
    gv_arena_rewind(paths->base.worker->scratch, mark);
    return GV_OK;
}

/* Whether a settled visit of the same node has been reported in this one's stead. */
static bool is_reported(const sweep *state, const gv_search_tree *tree, const gv_visit *visit) {
    for (int goes_on = 0; goes_on < 2; goes_on++) {
        for (uint32_t seen = gv_node_map_get(&tree->seen[goes_on], visit->node); seen != 0;
             seen = tree->visits.items[seen - 1].branch) {
            const gv_visit *other = &tree->visits.items[seen - 1];
            if (other->settled && (!state->all || other->cost < visit->cost)) {
                return true;
            }
        }
    }
    return false;
}

static gv_status plant(gv_paths *paths, int side, gv_node root) {
    GV_TRY(gv_tree_plant(paths, &paths->trees[side], root));
    return enqueue(paths, &paths->trees[side], (gv_queued){0, 0});
}

static gv_status search_outwards(sweep *state) {
    gv_paths *paths = state->paths;
    gv_search_tree *tree = &paths->trees[0];
    GV_TRY(plant(paths, 0, paths->source));
    while (tree->queue.count > 0 && tree->queue.items[0].cost <= state->best) {
        uint32_t index = dequeue(tree);
        gv_visit *visit = &tree->visits.items[index];
        if (visit->is_beaten) {
            continue;
        }
        if (index > 0 && gv_paths_may_end_at(paths, visit->node) && !is_reported(state, tree, visit)) {
            GV_TRY(gv_tree_report(paths, index, GV_NO_ROW, visit->cost));
            state->best = paths->target == GV_NO_NODE ? state->best : visit->cost;
        }
        visit->settled = true;
        GV_TRY(take_hops(state, 0, index));
    }
    return GV_OK;
}

static gv_status search_from_both_ends(sweep *state) {
    gv_search_tree *trees = state->paths->trees;
    GV_TRY(plant(state->paths, 0, state->paths->source));
    GV_TRY(plant(state->paths, 1, state->paths->target));
    while (trees[0].queue.count > 0 && trees[1].queue.count > 0 &&
           trees[0].queue.items[0].cost + trees[1].queue.items[0].cost < state->best) {
        int side = trees[1].visits.count < trees[0].visits.count;
        uint32_t index = dequeue(&trees[side]);
        GV_TRY(trees[side].visits.items[index].is_beaten ? GV_OK : take_hops(state, side, index));
    }
    return GV_OK;
}

gv_status gv_search_cheapest(gv_paths *self) {
    const gv_repetition *repetition = self->base.step->paths.repetition;
    sweep state = {self, repetition->most, repetition->mode == GV_PATH_ALL_CHEAPEST, .best = INFINITY};
    if (self->target == self->source) {
        return GV_OK;
    }
    if (!state.all && gv_paths_meet(self)) {
        sweep both = {self, GV_UNBOUNDED, .both_ends = true, .best = INFINITY, .meeting = {GV_NO_ROW}};
        GV_TRY(search_from_both_ends(&both));
        if (both.meeting[0] == GV_NO_ROW) {
            return GV_OK;
        }
        if (self->trees[0].visits.items[both.meeting[0]].depth +
                self->trees[1].visits.items[both.meeting[1]].depth <=
            state.most) {
            return gv_tree_report(self, both.meeting[0], both.meeting[1], both.best);
        }
    }
    return search_outwards(&state);
}
