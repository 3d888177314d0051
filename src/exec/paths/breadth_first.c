/* Shortest paths, and the nodes within reach, level by level. With both ends bound it searches from each,
 * always growing the tree that has less to do. */
#include "exec/paths/paths.h"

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

static gv_status take_hops(sweep *state, uint32_t from) {
    gv_hops hops;
    GV_TRY(gv_paths_hops(state->paths, state->tree, state->tree->visits.items[from].node, &hops));
    size_t hop = 0;
    for (const gv_neighbours *list = hops.lists; list < hops.lists + hops.list_count; list++) {
        for (uint32_t i = 0; i < list->edges.count && (state->all || !state->met); i++) {
            gv_verdict verdict = gv_hop_verdict(&hops, hop++);
            GV_TRY(verdict == GV_HOP_BARRED ? GV_OK : take_hop(state, from, list, i, verdict));
        }
    }
    return GV_OK;
}

/* Grows the tree from the level that begins at `*level`, which then becomes the new one. */
static gv_status grow(sweep *state, uint32_t *level) {
    gv_arena *scratch = state->paths->base.worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    uint32_t end = state->tree->visits.count;
    for (uint32_t from = *level; from < end && (state->all || !state->met); from++) {
        GV_TRY(state->tree->visits.items[from].goes_on ? take_hops(state, from) : GV_OK);
        gv_arena_rewind(scratch, mark);
    }
    *level = end;
    return GV_OK;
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
                GV_TRY(tree->visits.items[i].link == GV_NO_ROW ? gv_paths_report(paths, node, 0)
                                                               : gv_tree_report(paths, i, GV_NO_ROW, 0));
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
            GV_TRY(gv_tree_report(paths, is_forth ? i : other - 1, is_forth ? other - 1 : i, 0));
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
