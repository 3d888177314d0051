/* Lists every trail, or every path without a cycle, depth first. */
#include "exec/paths/paths.h"

/* Up to this length, looking through the path is quicker than keeping a map of its nodes. */
enum {
    SHORT_PATH = 16
};

typedef struct gv_trail_frame {
    gv_node node;
    gv_hops hops;
    uint32_t list;
    uint32_t index;
    size_t hop;
    gv_arena_mark mark;
} gv_trail_frame;

static bool keeps_map(const gv_paths *self) {
    return self->base.step->paths.repetition->most > SHORT_PATH;
}

static gv_status enter(gv_paths *self, gv_node node) {
    gv_worker *worker = self->base.worker;
    gv_trail_frame frame = {node, .mark = gv_arena_position(worker->scratch)};
    GV_TRY(gv_paths_hops(self, &self->trees[0], node, &frame.hops));
    uint32_t *times = keeps_map(self) ? gv_node_map_entry(&self->trees[0].seen[0], node) : &(uint32_t){0};
    GV_NEED(times);
    GV_TRY(gv_push(&worker->state, &self->frames, frame));
    ++*times;
    return GV_OK;
}

static void leave(gv_paths *self) {
    const gv_trail_frame *frame = &self->frames.items[--self->frames.count];
    if (keeps_map(self)) {
        --*gv_node_map_find(&self->trees[0].seen[0], frame->node);
    }
    gv_arena_rewind(self->base.worker->scratch, frame->mark);
    self->rels.count -= self->rels.count > 0;
}

/* A relationship can repeat only where a node does. */
static bool repeats(const gv_paths *self, gv_node node, const gv_rel *rel) {
    if (keeps_map(self) && gv_node_map_get(&self->trees[0].seen[0], node) == 0) {
        return false;
    }
    bool is_acyclic = self->base.step->paths.repetition->mode == GV_PATH_ACYCLIC;
    for (uint32_t i = 0; i < self->frames.count; i++) {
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
    bool goes_on = verdict == GV_HOP_OPEN && depth < repetition->most;
    if (!(ends || goes_on) || repeats(self, node, &rel)) {
        return GV_OK;
    }
    GV_TRY(gv_push(&self->base.worker->state, &self->rels, rel));
    GV_TRY(ends ? gv_paths_report(self, node, 0) : GV_OK);
    if (goes_on) {
        return enter(self, node);
    }
    self->rels.count--;
    return GV_OK;
}

gv_status gv_search_trails(gv_paths *self) {
    gv_status status = enter(self, self->source);
    while (status == GV_OK && self->frames.count > 0) {
        status = advance(self);
    }
    while (self->frames.count > 0) {
        leave(self);
    }
    return status;
}
