/* SET and REMOVE, for as many rows at once as the planner found safe. */
#include "exec/barrier/keys.h"
#include "exec/update/update.h"
#include "plan/uses.h"

typedef struct gv_change_evaluators {
    gv_evaluator *target;
    gv_evaluator *value;
    gv_evaluator *old_keys; /* For replacing all properties. */
} gv_change_evaluators;

static gv_status open_change(gv_worker *worker, const gv_change *change, gv_change_evaluators *evaluators) {
    GV_TRY(gv_worker_evaluator(worker, change->target, &evaluators->target));
    if (change->kind == GV_REPLACE_PROPERTIES) {
        GV_TRY(gv_worker_evaluator(worker,
                                   gv_expression_graph_call(&worker->state, GV_GRAPH_KEYS, change->target),
                                   &evaluators->old_keys));
    }
    if (change->kind == GV_REPLACE_PROPERTIES || change->kind == GV_ADD_PROPERTIES) {
        return gv_worker_evaluator(
            worker, gv_expression_graph_call(&worker->state, GV_GRAPH_PROPERTIES, change->value),
            &evaluators->value);
    }
    return change->value ? gv_worker_evaluator(worker, change->value, &evaluators->value) : GV_OK;
}

gv_status gv_changer_open(gv_worker *worker, const gv_change_list *list, gv_changer *changer) {
    *changer = (gv_changer){list, gv_arena_zeros(&worker->state, gv_change_evaluators, list->changes.count)};
    GV_NEED(changer->evaluators);
    gv_slot_set uses;
    GV_TRY(gv_slot_set_create(&worker->state, worker->run->blueprint->slots.count, &uses));
    for (uint32_t i = 0; i < list->changes.count; i++) {
        GV_TRY(open_change(worker, &list->changes.items[i], &changer->evaluators[i]));
        gv_expression_uses(list->changes.items[i].target, &uses);
        gv_expression_uses(list->changes.items[i].value, &uses);
    }
    GV_TRY(gv_slot_set_list(&worker->state, &uses, &changer->uses));
    return gv_frame_create(worker, &changer->frame);
}

/* Some targets of one kind, and where they stand among those given. */
typedef struct entities {
    gv_vector ids;
    uint32_t *places;
    uint32_t count;
} entities;

/* Sorts the targets in `rows`, or the first `count`, into nodes and relationships. Nulls are passed over. */
static gv_status sort_targets(gv_worker *worker, const gv_change *change, const gv_vector *targets,
                              const uint32_t *rows, uint32_t count, entities kinds[2]) {
    for (int is_rel = 0; is_rel < 2; is_rel++) {
        kinds[is_rel] = (entities){.places = gv_arena_array(worker->scratch, uint32_t, count)};
        GV_NEED(kinds[is_rel].places);
        GV_TRY(gv_vector_allocate(worker->scratch,
                                  gv_type_plain(is_rel ? GV_TYPE_RELATIONSHIP : GV_TYPE_NODE), count,
                                  &kinds[is_rel].ids));
    }
    bool is_label = change->kind == GV_ADD_LABEL || change->kind == GV_REMOVE_LABEL;
    for (uint32_t i = 0; i < count; i++) {
        gv_value target = gv_vector_get(targets, rows ? rows[i] : i);
        entities *kind = &kinds[target.kind == GV_RELATIONSHIP];
        if (target.kind == GV_NODE) {
            kind->ids.integers[kind->count] = target.node;
        } else if (target.kind == GV_RELATIONSHIP && !is_label) {
            kind->ids.rels[kind->count] = target.rel;
        } else if (target.kind != GV_NULL) {
            return gv_fail_at(worker->context, change->target->position, GV_TYPE_ERROR, "InvalidArgumentType",
                              "only a node %s can be changed this way, not %s",
                              is_label ? "" : "or a relationship", gv_kind_name(target.kind));
        }
        kind->places[kind->count] = i;
        kind->count += target.kind != GV_NULL;
    }
    return GV_OK;
}

/* values[i] is for the target in rows[i]. */
static gv_status set_property(gv_worker *worker, const gv_change *change, const char *name,
                              const gv_vector *targets, const uint32_t *rows, uint32_t count,
                              gv_vector values) {
    gv_graph *graph = worker->run->graph;
    entities kinds[2];
    GV_TRY(sort_targets(worker, change, targets, rows, count, kinds));
    /* The first write would void what the values borrow from the graph. */
    if (kinds[0].count > 0 && kinds[1].count > 0) {
        gv_vector borrowed = values;
        GV_TRY(gv_vector_copy(worker->scratch, &borrowed, count, &values));
    }
    for (int is_rel = 0; is_rel < 2; is_rel++) {
        const entities *kind = &kinds[is_rel];
        gv_vector own = values;
        if (kind->count == 0) {
            continue;
        }
        GV_TRY(kind->count < count
                   ? gv_vector_gather(worker->scratch, &values, kind->places, kind->count, &own)
                   : GV_OK);
        GV_TRY(gv_wrote(worker, is_rel
                                    ? gv_graph_set_rel_property(graph, worker->context, kind->ids.rels,
                                                                kind->count, name, &own)
                                    : gv_graph_set_node_property(graph, worker->context, kind->ids.integers,
                                                                 kind->count, name, &own)));
    }
    return GV_OK;
}

static gv_status remove_other_keys(gv_worker *worker, gv_property_columns *columns, uint32_t row,
                                   const gv_value *keys, const gv_value *map) {
    for (uint32_t i = 0; keys->kind == GV_LIST && i < keys->list.count; i++) {
        const gv_string *key = &keys->list.items[i].string;
        if (map->kind != GV_MAP || !gv_map_find(&map->map, key)) {
            GV_TRY(gv_property_columns_put(worker, columns, row, key, 0, gv_null()));
        }
    }
    return GV_OK;
}

static gv_status set_properties(gv_worker *worker, const gv_change *change,
                                const gv_change_evaluators *evaluators, const gv_batch *batch,
                                const gv_vector *targets, const gv_vector *maps) {
    gv_vector old_keys;
    GV_TRY(evaluators->old_keys
               ? gv_evaluate(evaluators->old_keys, worker->context, worker->scratch, batch, &old_keys)
               : GV_OK);
    gv_property_columns columns = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_value map = gv_vector_get(maps, row);
        gv_value keys = evaluators->old_keys ? gv_vector_get(&old_keys, row) : gv_null();
        GV_TRY(gv_value_keep(worker->scratch, &map));
        GV_TRY(gv_property_columns_add(worker, &columns, row, &map));
        GV_TRY(remove_other_keys(worker, &columns, row, &keys, &map));
    }
    GV_EACH (column, columns) {
        gv_vector values;
        GV_TRY(gv_vector_of_values(worker->scratch, column->values.items, column->values.count, &values));
        GV_TRY(set_property(worker, change, column->name, targets, column->rows.items, column->rows.count,
                            values));
    }
    return GV_OK;
}

static gv_status apply_change(gv_worker *worker, const gv_change *change,
                              const gv_change_evaluators *evaluators, const gv_batch *batch) {
    gv_vector targets;
    gv_vector values;
    GV_TRY(gv_evaluate(evaluators->target, worker->context, worker->scratch, batch, &targets));
    if (change->kind == GV_ADD_LABEL || change->kind == GV_REMOVE_LABEL) {
        entities kinds[2];
        GV_TRY(sort_targets(worker, change, &targets, NULL, batch->count, kinds));
        return kinds[0].count == 0
                   ? GV_OK
                   : gv_wrote(worker,
                              gv_graph_set_label(worker->run->graph, worker->context, kinds[0].ids.integers,
                                                 kinds[0].count, change->name, change->kind == GV_ADD_LABEL));
    }
    GV_TRY(gv_evaluate(evaluators->value, worker->context, worker->scratch, batch, &values));
    return change->kind == GV_SET_PROPERTY
               ? set_property(worker, change, change->name, &targets, NULL, batch->count, values)
               : set_properties(worker, change, evaluators, batch, &targets, &values);
}

static gv_status change_rows(gv_worker *worker, gv_changer *changer, const gv_batch *batch,
                             const uint32_t *rows, uint32_t count) {
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    GV_TRY(gv_gather_slots(worker->scratch, batch, &changer->uses, rows, count, &changer->frame));
    for (uint32_t i = 0; i < changer->list->changes.count; i++) {
        GV_TRY(
            apply_change(worker, &changer->list->changes.items[i], &changer->evaluators[i], &changer->frame));
    }
    gv_arena_rewind(worker->scratch, mark);
    return GV_OK;
}

/* A row's round is how many rows before it have the same target. */
static gv_status find_rounds(gv_worker *worker, const gv_vector *column, const uint32_t *rows, uint32_t count,
                             uint32_t *rounds) {
    gv_vector targets = *column;
    GV_TRY(rows ? gv_vector_gather(worker->scratch, column, rows, count, &targets) : GV_OK);
    uint32_t *seen = gv_arena_zeros(worker->scratch, uint32_t, count);
    GV_NEED(seen);
    gv_key_table table = gv_key_table_make(worker->context->memory, &targets.type, 1, false);
    gv_status status = gv_key_table_number(&table, worker->context, worker->scratch, &targets, count, rounds);
    gv_key_table_free(&table);
    for (uint32_t i = 0; i < count && status == GV_OK; i++) {
        rounds[i] = seen[rounds[i]]++;
    }
    return status;
}

static gv_status change_in_rounds(gv_worker *worker, gv_changer *changer, const gv_batch *batch,
                                  const uint32_t *rows, uint32_t count) {
    uint32_t *rounds = gv_arena_array(worker->scratch, uint32_t, count);
    uint32_t *taken = gv_arena_array(worker->scratch, uint32_t, count);
    GV_NEED(rounds && taken);
    GV_TRY(find_rounds(worker, &batch->columns[changer->list->changes.items[0].target->slot], rows, count,
                       rounds));
    for (uint32_t round = 0, left = count; left > 0; round++) {
        uint32_t found = 0;
        for (uint32_t i = 0; i < count; i++) {
            taken[found] = rows ? rows[i] : i;
            found += rounds[i] == round;
        }
        GV_TRY(change_rows(worker, changer, batch, taken, found));
        left -= found;
    }
    return GV_OK;
}

gv_status gv_changer_run(gv_worker *worker, gv_changer *changer, const gv_batch *batch, const uint32_t *rows,
                         uint32_t count) {
    if (count == 0 || changer->list->changes.count == 0) {
        return GV_OK;
    }
    if (count == 1 || changer->list->order == GV_WRITE_ANY_ROWS) {
        return change_rows(worker, changer, batch, rows, count);
    }
    if (changer->list->order == GV_WRITE_DISTINCT_TARGETS) {
        return change_in_rounds(worker, changer, batch, rows, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(change_rows(worker, changer, batch, rows ? &rows[i] : &i, 1));
    }
    return GV_OK;
}

typedef struct change {
    gv_operator base;
    gv_changer changer;
} change;

static gv_status change_open(gv_operator *base) {
    return gv_changer_open(base->worker, &base->step->write.changes, &((change *)base)->changer);
}

static gv_status change_push(gv_operator *base, gv_batch *batch) {
    GV_TRY(gv_make_room(base->worker));
    GV_TRY(gv_changer_run(base->worker, &((change *)base)->changer, batch, NULL, batch->count));
    return base->next->push(base->next, batch);
}

const gv_operator_class gv_change_class = {sizeof(change), change_push, change_open, .own_evaluators = true};
