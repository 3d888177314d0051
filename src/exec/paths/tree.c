/* The trees that searches grow, and the paths through them. A visit has a link for each way to it that is as
 * good as the best. */
#include "exec/paths/paths.h"

gv_status gv_tree_plant(gv_paths *self, gv_search_tree *tree, gv_node root) {
    GV_EACH (visit, tree->visits) {
        *gv_node_map_find(&tree->seen[visit->goes_on], visit->node) = 0;
    }
    tree->visits.count = 0;
    tree->links.count = 0;
    tree->queue.count = 0;
    return gv_tree_visit(self, tree, (gv_visit){root, .link = GV_NO_ROW, .goes_on = true});
}

/* A trace is the links from a visit back to the root. This completes one by each visit's first link. */
static gv_status extend_trace(gv_paths *self, gv_search_tree *tree, uint32_t visit) {
    for (uint32_t link; (link = tree->visits.items[visit].link) != GV_NO_ROW;
         visit = tree->links.items[link].from) {
        GV_TRY(gv_push(&self->base.worker->state, &tree->trace, link));
    }
    return GV_OK;
}

static gv_status first_trace(gv_paths *self, gv_search_tree *tree, uint32_t visit) {
    tree->trace.count = 0;
    return visit == GV_NO_ROW ? GV_OK : extend_trace(self, tree, visit);
}

/* Counts through the traces as an odometer does. GV_STOP after the last. */
static gv_status next_trace(gv_paths *self, gv_search_tree *tree) {
    for (; tree->trace.count > 0; tree->trace.count--) {
        uint32_t *last = &tree->trace.items[tree->trace.count - 1];
        if (tree->links.items[*last].next != GV_NO_ROW) {
            *last = tree->links.items[*last].next;
            return extend_trace(self, tree, tree->links.items[*last].from);
        }
    }
    return GV_STOP;
}

static gv_status report_traces(gv_paths *self, gv_node end, double cost) {
    const gv_search_tree *forth = &self->trees[0];
    const gv_search_tree *back = &self->trees[1];
    gv_arena *state = &self->base.worker->state;
    self->rels.count = 0;
    for (uint32_t i = forth->trace.count; self->wants_rels && i-- > 0;) {
        GV_TRY(gv_push(state, &self->rels, forth->links.items[forth->trace.items[i]].rel));
    }
    for (uint32_t i = 0; self->wants_rels && i < back->trace.count; i++) {
        GV_TRY(gv_push(state, &self->rels, back->links.items[back->trace.items[i]].rel));
    }
    return gv_paths_report(self, end, cost);
}

gv_status gv_tree_report(gv_paths *self, uint32_t visit, uint32_t back_visit, double cost) {
    gv_node end = back_visit == GV_NO_ROW ? self->trees[0].visits.items[visit].node : self->target;
    gv_status forth = first_trace(self, &self->trees[0], visit);
    for (; forth == GV_OK; forth = next_trace(self, &self->trees[0])) {
        gv_status back = first_trace(self, &self->trees[1], back_visit);
        for (; back == GV_OK; back = next_trace(self, &self->trees[1])) {
            GV_TRY(report_traces(self, end, cost));
        }
        GV_TRY(back == GV_STOP ? GV_OK : back);
    }
    return forth == GV_STOP ? GV_OK : forth;
}
