/* DELETE and DETACH DELETE. */
#include "exec/update/update.h"

/* Detaching a node writes to each of its neighbours, so room is made after this many. */
enum {
    NODES_AT_ONCE = 256
};

typedef struct doomed {
    GV_ARRAY(gv_node) nodes;
    GV_ARRAY(gv_rel) rels;
} doomed;

static gv_status add_value(gv_worker *worker, doomed *entities, const gv_value *value) {
    switch (value->kind) {
    case GV_NULL:
        return GV_OK;
    case GV_NODE:
        return gv_push(worker->scratch, &entities->nodes, value->node);
    case GV_RELATIONSHIP:
        return gv_push(worker->scratch, &entities->rels, value->rel);
    case GV_PATH:
    case GV_LIST:
        for (uint32_t i = 0; i < value->list.count; i++) {
            GV_TRY(add_value(worker, entities, &value->list.items[i]));
        }
        return GV_OK;
    default:
        return gv_fail(worker->context, GV_TYPE_ERROR, "InvalidArgumentType",
                       "DELETE needs a node, a relationship or a path, but was given %s",
                       gv_kind_name(value->kind));
    }
}

static gv_status delete_nodes(gv_worker *worker, const doomed *entities, bool detach) {
    gv_graph *graph = worker->run->graph;
    GV_TRY(gv_wrote(worker, gv_graph_detach_doomed(graph, worker->context)));
    for (uint32_t first = 0; first < entities->nodes.count; first += NODES_AT_ONCE) {
        uint32_t count = GV_MIN(entities->nodes.count - first, NODES_AT_ONCE);
        GV_TRY(gv_make_room(worker));
        GV_TRY(gv_wrote(worker, gv_graph_delete_nodes(graph, worker->context, entities->nodes.items + first,
                                                      count, detach)));
    }
    return GV_OK;
}

static gv_status delete_push(gv_operator *self, gv_batch *batch) {
    gv_worker *worker = self->worker;
    gv_graph *graph = worker->run->graph;
    doomed entities = {0};
    GV_EACH (slot, self->step->reads) {
        for (uint32_t row = 0; row < batch->count; row++) {
            gv_value value = gv_vector_get(&batch->columns[*slot], row);
            GV_TRY(add_value(worker, &entities, &value));
        }
    }
    for (uint32_t first = 0; first < entities.rels.count; first += GV_BATCH_ROWS) {
        uint32_t count = GV_MIN(entities.rels.count - first, GV_BATCH_ROWS);
        GV_TRY(gv_make_room(worker));
        GV_TRY(gv_wrote(worker,
                        gv_graph_delete_rels(graph, worker->context, entities.rels.items + first, count)));
    }
    if (!self->step->write.rels_only) {
        GV_TRY(delete_nodes(worker, &entities, self->step->write.detach));
    } else if (self->step->write.detach) {
        GV_TRY(gv_graph_doom_nodes(graph, worker->context, entities.nodes.items, entities.nodes.count));
    }
    return self->next->push(self->next, batch);
}

const gv_operator_class gv_delete_class = {sizeof(gv_operator), delete_push};
