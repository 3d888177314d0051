/* A row's edges are looked up again for each batch, so the worker may unpin between two. */
#include "storage/native/rel_walk.h"

#include "storage/native/edges.h"

typedef struct position {
    const gv_node *source;
    const gv_node *end;
    uint32_t edge;
} position;

static gv_status visit_next(const gv_rel_walk *walk, gv_context *context, gv_arena *arena, position *at) {
    gv_adjacency forward;
    GV_TRY(gv_graph_adjacency(walk->graph, context, walk->table->rel.id, GV_FORWARD, &forward));
    gv_rel *rels = gv_arena_array(arena, gv_rel, GV_BATCH_ROWS);
    gv_place *places = gv_arena_array(arena, gv_place, GV_BATCH_ROWS);
    GV_NEED(rels && places);
    uint32_t count = 0;
    while (at->source < at->end && count < GV_BATCH_ROWS) {
        uint32_t row = gv_node_row(*at->source);
        gv_edges edges;
        GV_TRY(gv_adjacency_edges(&forward, context, row, &edges));
        for (; at->edge < edges.count && count < GV_BATCH_ROWS; at->edge++) {
            rels[count++] = (gv_rel){forward.table, row, edges.neighbours[at->edge],
                                     edges.ordinals ? edges.ordinals[at->edge] : 0};
        }
        if (at->edge == edges.count) {
            *at = (position){at->source + 1, at->end};
        }
    }
    GV_TRY(gv_edges_locate(&forward, context, rels, count, places));
    return count > 0
               ? walk->visit(context, walk->state, &(gv_rel_batch){walk->table, rels, places, count, arena})
               : GV_OK;
}

gv_status gv_rel_walk_from(const gv_rel_walk *walk, gv_context *context, const gv_node *sources,
                           uint32_t count) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = GV_OK;
    for (position at = {sources, sources + count}; at.source < at.end;) {
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(visit_next(walk, context, &arena, &at));
        if (walk->unpins) {
            gv_graph_unpin(walk->graph, context);
        }
    }
done:
    gv_arena_free(&arena);
    return status;
}
