/* CREATE: each element of the pattern is made for a whole batch at once. */
#include "exec/update/update.h"

gv_status gv_creator_open(gv_worker *worker, const gv_pattern *pattern, gv_creator *creator) {
    size_t elements = 0;
    GV_EACH (path, *pattern) {
        elements += path->nodes.count + path->rels.count;
    }
    *creator = (gv_creator){pattern, gv_arena_array(&worker->state, gv_property_map, elements),
                            gv_arena_array(&worker->state, gv_evaluator *, pattern->count)};
    GV_NEED(creator->maps && creator->paths);
    gv_property_map *map = creator->maps;
    GV_EACH (path, *pattern) {
        GV_EACH (node, path->nodes) {
            GV_TRY(gv_property_map_open(worker, node->properties, map++));
        }
        GV_EACH (rel, path->rels) {
            GV_TRY(gv_property_map_open(worker, rel->properties, map++));
        }
        GV_TRY(path->slot == GV_NO_SLOT
                   ? GV_OK
                   : gv_worker_evaluator(worker, path->path, &creator->paths[path - pattern->items]));
    }
    return GV_OK;
}

static bool has_null(const gv_vector *vector, uint32_t count) {
    return vector->nulls && memchr(vector->nulls, 1, count);
}

static gv_status evaluate_properties(gv_worker *worker, const gv_creator *creator, const gv_property_map *map,
                                     const gv_batch *batch, gv_properties *properties) {
    GV_TRY(gv_property_map_evaluate(worker, map, batch, properties));
    for (uint32_t i = 0; creator->refuses_nulls && i < properties->count; i++) {
        if (has_null(&properties->vectors[i], batch->count)) {
            return gv_fail_at(
                worker->context, map->expression->position, GV_SEMANTIC_ERROR, "MergeReadOwnWrites",
                "MERGE cannot match on the property `%s`, which is null; leave it out and SET it afterwards",
                properties->names[i]);
        }
    }
    return GV_OK;
}

static gv_status create_nodes(gv_worker *worker, const gv_creator *creator, const gv_node_pattern *node,
                              const gv_property_map *map, gv_batch *batch) {
    gv_node *nodes = gv_arena_array(worker->scratch, gv_node, batch->count);
    GV_NEED(nodes);
    gv_properties properties;
    GV_TRY(evaluate_properties(worker, creator, map, batch, &properties));
    batch->columns[node->slot] = gv_node_vector(nodes);
    return gv_wrote(worker, gv_graph_create_nodes(worker->run->graph, worker->context, node->labels.items,
                                                  node->labels.count, &properties, batch->count, nodes));
}

static gv_status find_ends(gv_worker *worker, const gv_node_pattern *node, const gv_batch *batch,
                           const gv_node **nodes) {
    if (has_null(&batch->columns[node->slot], batch->count)) {
        return gv_fail_at(
            worker->context, node->position, GV_SEMANTIC_ERROR, "MissingNode",
            "A relationship cannot be created because its node `%s` is null; filter such rows out first",
            node->name);
    }
    return gv_worker_nodes(worker, batch, node->slot, nodes);
}

static gv_status create_rels(gv_worker *worker, const gv_creator *creator, const gv_path_pattern *path,
                             uint32_t index, const gv_property_map *map, gv_batch *batch) {
    const gv_rel_pattern *rel = &path->rels.items[index];
    bool points_left = rel->arrow == GV_ARROW_LEFT;
    const gv_node *sources;
    const gv_node *targets;
    GV_TRY(find_ends(worker, &path->nodes.items[index + points_left], batch, &sources));
    GV_TRY(find_ends(worker, &path->nodes.items[index + !points_left], batch, &targets));
    gv_rel *rels = gv_arena_array(worker->scratch, gv_rel, batch->count);
    GV_NEED(rels);
    gv_properties properties;
    GV_TRY(evaluate_properties(worker, creator, map, batch, &properties));
    batch->columns[rel->slot] = gv_rel_vector(rels);
    return gv_wrote(worker, gv_graph_create_rels(worker->run->graph, worker->context, rel->types.items[0],
                                                 sources, targets, &properties, batch->count, rels));
}

gv_status gv_creator_run(gv_worker *worker, const gv_creator *creator, gv_batch *batch) {
    const gv_property_map *map = creator->maps;
    GV_EACH (path, *creator->pattern) {
        GV_EACH (node, path->nodes) {
            GV_TRY(node->is_new ? create_nodes(worker, creator, node, map, batch) : GV_OK);
            map++;
        }
        for (uint32_t i = 0; i < path->rels.count; i++) {
            GV_TRY(create_rels(worker, creator, path, i, map++, batch));
        }
        if (path->slot != GV_NO_SLOT) {
            GV_TRY(gv_evaluate(creator->paths[path - creator->pattern->items], worker->context,
                               worker->scratch, batch, &batch->columns[path->slot]));
        }
    }
    return GV_OK;
}

typedef struct create {
    gv_operator base;
    gv_creator creator;
} create;

static gv_status create_open(gv_operator *base) {
    return gv_creator_open(base->worker, base->step->write.pattern, &((create *)base)->creator);
}

static gv_status create_push(gv_operator *base, gv_batch *batch) {
    GV_TRY(gv_make_room(base->worker));
    GV_TRY(gv_creator_run(base->worker, &((create *)base)->creator, batch));
    return base->next->push(base->next, batch);
}

const gv_operator_class gv_create_class = {sizeof(create), create_push, create_open, .own_evaluators = true};
