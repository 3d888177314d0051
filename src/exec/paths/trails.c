/* Lists every trail, or every path without a cycle, depth first. If the far end is bound, the distances from
 * it are found too, as far out as the work done so far justifies, and the search does not go where it could
 * not get back from. */
#include "exec/paths/paths.h"

/* Looking through so many of a path's first nodes is quicker than keeping them in a map, as the others are.
 */
enum {
    SHORT_PATH = 16,
    WORK_BEFORE_LOOKING_BACK = 16
};

typedef struct gv_trail_frame {
    gv_node node;
    gv_hops hops;
    uint32_t list;
    uint32_t index;
    size_t hop;
    gv_arena_mark mark;
} gv_trail_frame;

/* Conditions are ignored, which can only make a distance shorter. */
static gv_status widen_horizon(gv_paths *self) {
    gv_worker *worker = self->base.worker;
    gv_search_tree *tree = &self->trees[1];
    gv_neighbours *lists = gv_arena_array(worker->scratch, gv_neighbours, tree->router.most_lists);
    GV_NEED(lists);
    uint32_t end = tree->visits.count;
    for (self->horizon.depth++; self->horizon.level < end; self->horizon.level++) {
        uint32_t list_count;
        GV_TRY(gv_router_lists(&tree->router, worker->context, tree->visits.items[self->horizon.level].node,
                               lists, &list_count));
        for (const gv_neighbours *list = lists; list < lists + list_count; list++) {
            for (uint32_t i = 0; i < list->edges.count; i++) {
                gv_visit visit = {gv_neighbour_node(list, i), .depth = self->horizon.depth, .goes_on = true};
                GV_TRY(gv_node_map_get(&tree->seen[true], visit.node) == 0 ? gv_tree_visit(self, tree, visit)
                                                                           : GV_OK);
            }
        }
    }
    self->horizon.depth = tree->visits.count == end ? GV_UNBOUNDED : self->horizon.depth;
    return GV_OK;
}

static bool may_reach_target(const gv_paths *self, gv_node node, uint32_t hops_left) {
    if (self->target == GV_NO_NODE || hops_left > self->horizon.depth) {
        return true;
    }
    uint32_t seen = gv_node_map_get(&self->trees[1].seen[true], node);
    return seen != 0 && self->trees[1].visits.items[seen - 1].depth <= hops_left;
}

static gv_status enter(gv_paths *self, gv_node node) {
    if (self->target != GV_NO_NODE && self->horizon.depth < self->base.step->paths.repetition->most - 1 &&
        ++self->horizon.work > self->trees[1].visits.count + WORK_BEFORE_LOOKING_BACK) {
        GV_TRY(widen_horizon(self));
    }
    gv_worker *worker = self->base.worker;
    gv_trail_frame frame = {node, .mark = gv_arena_position(worker->scratch)};
    GV_TRY(gv_paths_hops(self, &self->trees[0], node, &frame.hops));
    uint32_t *times =
        self->frames.count >= SHORT_PATH ? gv_node_map_entry(&self->trees[0].seen[0], node) : &(uint32_t){0};
    GV_NEED(times);
    GV_TRY(gv_push(&worker->state, &self->frames, frame));
    ++*times;
    return GV_OK;
}

static void leave(gv_paths *self) {
    const gv_trail_frame *frame = &self->frames.items[--self->frames.count];
    if (self->frames.count >= SHORT_PATH) {
        --*gv_node_map_find(&self->trees[0].seen[0], frame->node);
    }
    gv_arena_rewind(self->base.worker->scratch, frame->mark);
    self->rels.count -= self->rels.count > 0;
}

/* A relationship can repeat only where a node does. */
static bool repeats(const gv_paths *self, gv_node node, const gv_rel *rel) {
    bool is_far_along =
        self->frames.count > SHORT_PATH && gv_node_map_get(&self->trees[0].seen[0], node) != 0;
    bool is_acyclic = self->base.step->paths.repetition->mode == GV_PATH_ACYCLIC;
    for (uint32_t i = 0, end = is_far_along ? self->frames.count : GV_MIN(self->frames.count, SHORT_PATH);
         i < end; i++) {
        if (self->frames.items[i].node == node &&
            (is_acyclic || (i > 0 && gv_rel_equal(&self->rels.items[i - 1], rel)) ||
             (i < self->rels.count && gv_rel_equal(&self->rels.items[i], rel)))) {
            return true;
        }
    }
    return false;
}

/* Takes the last frame's next hop. */
static gv_status advance(gv_paths *self) {
    const gv_repetition *repetition = self->base.step->paths.repetition;
    uint32_t depth = self->frames.count;
    gv_trail_frame *frame = &self->frames.items[depth - 1];
    if (frame->list == frame->hops.list_count) {
        leave(self);
        return GV_OK;
    }
    const gv_neighbours *list = &frame->hops.lists[frame->list];
    gv_node node = gv_neighbour_node(list, frame->index);
    gv_rel rel = gv_neighbour_rel(list, gv_node_row(frame->node), frame->index);
    gv_verdict verdict = gv_hop_verdict(&frame->hops, frame->hop++);
    if (++frame->index == list->edges.count) {
        frame->list++;
        frame->index = 0;
    }
    bool ends = verdict != GV_HOP_BARRED && depth >= repetition->least && gv_paths_may_end_at(self, node);
    bool goes_on = verdict == GV_HOP_OPEN && depth < repetition->most &&
                   may_reach_target(self, node, repetition->most - depth);
    if (!(ends || goes_on) || repeats(self, node, &rel)) {
        return GV_OK;
    }
    GV_TRY(gv_push(&self->base.worker->state, &self->rels, rel));
    GV_TRY(ends ? gv_paths_report(self, node, depth) : GV_OK);
    if (goes_on) {
        return enter(self, node);
    }
    self->rels.count--;
    return GV_OK;
}

gv_status gv_search_trails(gv_paths *self) {
    if (self->target != GV_NO_NODE &&
        (self->row == 0 || self->trees[1].visits.items[0].node != self->target)) {
        self->horizon = (gv_horizon){0};
        GV_TRY(gv_tree_plant(self, &self->trees[1], self->target));
    }
    gv_status status = enter(self, self->source);
    while (status == GV_OK && self->frames.count > 0) {
        status = advance(self);
    }
    while (self->frames.count > 0) {
        leave(self);
    }
    return status;
}
