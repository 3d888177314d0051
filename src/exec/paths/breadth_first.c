/* Shortest paths, and the nodes within reach, level by level. With both ends bound it searches from each,
 * always growing the tree that has less to do. */
#include "exec/paths/paths.h"

enum {
    SIFTED_AT_ONCE = 256
};

typedef struct sweep {
    gv_paths *paths;
    gv_search_tree *tree;
    const gv_search_tree *other; /* NULL unless searching from both ends. */
    bool all;                    /* Every shortest path is wanted, not just one. */
    bool seeks_cycle;            /* The source is wanted if a trail leads back to it. */
    bool found_cycle;
    bool met;
} sweep;

/* A hop to a node that is seen already closes a cycle through the source if it is the source or, where hops
 * have no direction, if it joins two branches. Going back by the same relationship does not count. */
static void look_for_cycle(sweep *state, uint32_t from, uint32_t seen, const gv_rel *rel,
                           gv_verdict verdict) {
    const gv_step *step = state->paths->base.step;
    const gv_visit *near = &state->tree->visits.items[from];
    const gv_visit *far = &state->tree->visits.items[seen];
    bool has_direction = step->legs.items[0].arrow != GV_ARROW_EITHER;
    if (seen == 0) {
        state->found_cycle |=
            has_direction || from == 0 || !gv_rel_equal(&state->tree->links.items[near->link].rel, rel);
    } else if (!has_direction && verdict == GV_HOP_OPEN && near->branch != far->branch) {
        state->found_cycle |= (uint64_t)near->depth + far->depth < step->paths.repetition->most;
    }
}

static gv_status take_hop(sweep *state, uint32_t from, const gv_neighbours *list, uint32_t index,
                          gv_verdict verdict) {
    gv_paths *paths = state->paths;
    gv_search_tree *tree = state->tree;
    gv_node node = gv_neighbour_node(list, index);
    bool goes_on = verdict == GV_HOP_OPEN || node == tree->visits.items[0].node ||
                   (state->other && node == state->other->visits.items[0].node);
    uint32_t seen = gv_node_map_get(&tree->seen[goes_on], node);
    if (seen != 0 && !state->all && (!state->seeks_cycle || state->found_cycle)) {
        return GV_OK;
    }
    const gv_visit *near = &tree->visits.items[from];
    gv_rel rel = gv_neighbour_rel(list, gv_node_row(near->node), index);
    if (seen != 0) {
        if (state->seeks_cycle) {
            look_for_cycle(state, from, seen - 1, &rel, verdict);
        }
        bool is_as_short = state->all && tree->visits.items[seen - 1].depth == near->depth + 1;
        return is_as_short ? gv_tree_link(paths, tree, seen - 1, from, rel) : GV_OK;
    }
    uint32_t added = tree->visits.count;
    GV_TRY(gv_tree_visit(
        paths, tree,
        (gv_visit){node, 0, near->depth + 1, GV_NO_ROW, from == 0 ? added : near->branch, goes_on}));
    state->met |= state->other && goes_on && gv_node_map_get(&state->other->seen[true], node) != 0;
    bool is_traced = paths->wants_rels || state->all || (state->seeks_cycle && !state->found_cycle);
    return is_traced ? gv_tree_link(paths, tree, added, from, rel) : GV_OK;
}

/* Lists where, among some of a list's neighbours, the nodes are that a tree has seen, or those that it has
 * not. */
static uint32_t sift(const gv_search_tree *tree, bool seen, const gv_neighbours *list, uint32_t first,
                     uint32_t *places) {
    const uint32_t *neighbours = list->edges.neighbours;
    gv_node_pages pages = gv_node_map_table(&tree->seen[true], list->way->route.to);
    uint32_t count = 0;
    for (uint32_t i = first, end = GV_MIN(list->edges.count, first + SIFTED_AT_ONCE); i < end; i++) {
        places[count] = i;
        count += (gv_node_pages_get(&pages, neighbours[i]) != 0) == seen;
    }
    return count;
}

/* Gives each of some neighbours a visit, where one way to a node is enough and no meeting is possible. */
static gv_status visit_all(sweep *state, uint32_t from, const gv_neighbours *list, const uint32_t *places,
                           uint32_t count) {
    gv_search_tree *tree = state->tree;
    gv_arena *arena = &state->paths->base.worker->state;
    GV_NEED(gv_reserve(arena, &tree->visits, count) && gv_reserve(arena, &tree->links, count));
    gv_visit near = tree->visits.items[from];
    bool is_traced = state->paths->wants_rels;
    uint32_t visits = tree->visits.count;
    uint32_t links = tree->links.count;
    for (uint32_t i = 0; i < count; i++) {
        gv_node node = gv_neighbour_node(list, places[i]);
        uint32_t *seen = gv_node_map_entry(&tree->seen[true], node);
        GV_NEED(seen);
        if (*seen == 0) {
            tree->visits.items[visits++] =
                (gv_visit){node, 0, near.depth + 1, is_traced ? links : GV_NO_ROW, .goes_on = true};
            tree->links.items[links] =
                (gv_link){gv_neighbour_rel(list, gv_node_row(near.node), places[i]), from, GV_NO_ROW};
            links += is_traced;
            *seen = visits;
        }
    }
    tree->visits.count = visits;
    tree->links.count = links;
    return GV_OK;
}

/* Takes only the hops that can matter, when all are open: to new nodes or, with `meeting`, to those of the
 * other tree. */
static gv_status take_sifted_hops(sweep *state, uint32_t from, const gv_neighbours *list, bool meeting) {
    uint32_t places[SIFTED_AT_ONCE];
    for (uint32_t first = 0; first < list->edges.count; first += SIFTED_AT_ONCE) {
        uint32_t count = sift(meeting ? state->other : state->tree, meeting, list, first, places);
        GV_TRY(meeting ? GV_OK : visit_all(state, from, list, places, count));
        for (uint32_t i = 0; meeting && i < count && (state->all || !state->met); i++) {
            GV_TRY(take_hop(state, from, list, places[i], GV_HOP_OPEN));
        }
    }
    return GV_OK;
}

static gv_status take_hops(sweep *state, uint32_t from, bool meeting) {
    gv_hops hops;
    GV_TRY(gv_paths_hops(state->paths, state->tree, state->tree->visits.items[from].node, &hops));
    size_t hop = 0;
    for (const gv_neighbours *list = hops.lists; list < hops.lists + hops.list_count; list++) {
        if (!hops.verdicts && (meeting || !(state->all || (state->seeks_cycle && !state->found_cycle)))) {
            GV_TRY(take_sifted_hops(state, from, list, meeting));
            continue;
        }
        for (uint32_t i = 0; i < list->edges.count && (state->all || !state->met); i++) {
            gv_verdict verdict = gv_hop_verdict(&hops, hop++);
            GV_TRY(verdict == GV_HOP_BARRED ? GV_OK : take_hop(state, from, list, i, verdict));
        }
    }
    return GV_OK;
}

static gv_status take_level(sweep *state, uint32_t first, uint32_t end, bool meeting) {
    gv_arena *scratch = state->paths->base.worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t from = first; from < end && (state->all || !state->met); from++) {
        GV_TRY(state->tree->visits.items[from].goes_on ? take_hops(state, from, meeting) : GV_OK);
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

/* Grows the tree from the level that begins at `*level`, which then becomes the new one. The last level is by
 * far the largest, and need not be built if a look at it shows that the trees meet. */
static gv_status grow(sweep *state, uint32_t *level) {
    uint32_t first = *level;
    *level = state->tree->visits.count;
    if (state->other && state->paths->base.step->expressions.count == 0) {
        GV_TRY(take_level(state, first, *level, true));
    }
    return state->met ? GV_OK : take_level(state, first, *level, false);
}

/* A node may have two visits, one that goes on and one that does not. Only the nearer is reported, or both if
 * they tie and all paths are wanted. */
static bool is_nearest(const sweep *state, uint32_t index) {
    const gv_visit *visit = &state->tree->visits.items[index];
    uint32_t twin = gv_node_map_get(&state->tree->seen[!visit->goes_on], visit->node);
    return twin == 0 || twin > index ||
           (state->all && state->tree->visits.items[twin - 1].depth == visit->depth);
}

static gv_status search_outwards(sweep *state) {
    gv_paths *paths = state->paths;
    const gv_search_tree *tree = state->tree;
    uint32_t level = 0;
    bool is_done = false;
    for (uint32_t depth = 0;
         depth < paths->base.step->paths.repetition->most && level < tree->visits.count && !is_done;
         depth++) {
        GV_TRY(grow(state, &level));
        for (uint32_t i = level; i < tree->visits.count; i++) {
            gv_node node = tree->visits.items[i].node;
            if (gv_paths_may_end_at(paths, node) && is_nearest(state, i)) {
                GV_TRY(tree->visits.items[i].link == GV_NO_ROW
                           ? gv_paths_report(paths, node, depth + 1)
                           : gv_tree_report(paths, i, GV_NO_ROW, depth + 1));
                is_done = paths->target != GV_NO_NODE;
            }
        }
        is_done |= state->found_cycle && paths->target != GV_NO_NODE;
    }
    return state->found_cycle ? gv_paths_report(paths, paths->source, 0) : GV_OK;
}

static gv_status report_meetings(const sweep *state, uint32_t level) {
    gv_paths *paths = state->paths;
    bool is_forth = state->tree == &paths->trees[0];
    for (uint32_t i = level; i < state->tree->visits.count; i++) {
        const gv_visit *visit = &state->tree->visits.items[i];
        uint32_t other = visit->goes_on ? gv_node_map_get(&state->other->seen[true], visit->node) : 0;
        if (other != 0) {
            uint32_t length = visit->depth + state->other->visits.items[other - 1].depth;
            GV_TRY(gv_tree_report(paths, is_forth ? i : other - 1, is_forth ? other - 1 : i, length));
        }
    }
    return GV_OK;
}

static gv_status search_from_both_ends(sweep *state) {
    gv_paths *paths = state->paths;
    uint32_t levels[2] = {0, 0};
    GV_TRY(gv_tree_plant(paths, &paths->trees[1], paths->target));
    for (uint32_t length = 0; length < paths->base.step->paths.repetition->most; length++) {
        int side = paths->trees[1].visits.count - levels[1] < paths->trees[0].visits.count - levels[0];
        state->tree = &paths->trees[side];
        state->other = &paths->trees[!side];
        if (levels[side] == state->tree->visits.count) {
            break;
        }
        GV_TRY(grow(state, &levels[side]));
        if (state->met) {
            return report_meetings(state, levels[side]);
        }
    }
    return GV_OK;
}

gv_status gv_search_breadth_first(gv_paths *self) {
    const gv_repetition *repetition = self->base.step->paths.repetition;
    sweep state = {self, &self->trees[0], .all = repetition->mode == GV_PATH_ALL_SHORTEST};
    state.seeks_cycle =
        repetition->mode == GV_PATH_TRAIL && repetition->least > 0 && gv_paths_may_end_at(self, self->source);
    if (self->target == self->source && !state.seeks_cycle) {
        return GV_OK;
    }
    GV_TRY(gv_tree_plant(self, state.tree, self->source));
    return gv_paths_meet(self) ? search_from_both_ends(&state) : search_outwards(&state);
}
