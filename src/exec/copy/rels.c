/* COPY into a relationship table: the keys of the first two columns become rows, and the edges are shuffled.
 */
#include "exec/copy/job.h"
#include "storage/bulk/edge_load.h"
#include "storage/bulk/key_map.h"
#include "storage/bulk/sort.h"
#include "value/text.h"

typedef struct rel_copy {
    const gv_copy *copy;
    gv_target *target;
    gv_intake *intake;
    const gv_node_table *ends[2];
    gv_key_map *maps[2]; /* The same one twice if the ends are of one table. */
    gv_shuffle *edges;
} rel_copy;

static gv_status leave_out_missing(const rel_copy *job, gv_context *context, gv_arrival *arrival,
                                   gv_direction end, const gv_vector *keys, uint32_t row) {
    gv_intake *intake = job->intake;
    bool skips = job->copy->missing_nodes == GV_MISSING_SKIP;
    intake->refused += skips || (intake->tolerant && !intake->rejects);
    if ((skips || intake->tolerant) && !intake->rejects) {
        gv_arrival_leave_out(arrival, row);
        return GV_OK;
    }
    gv_value key = gv_vector_get(keys, row);
    gv_error_set(context, GV_NO_POSITION, GV_CONSTRAINT_VALIDATION_FAILED, "MissingEndpoint",
                 "no %s has the key %s, which column %s gives as the %s. Load that node first, or give "
                 "missing_nodes='create' or 'skip'",
                 job->ends[end]->name, gv_value_excerpt(context->memory, &key).text,
                 intake->source->schema.items[end].name, end == GV_FORWARD ? "source" : "target");
    gv_intake lenient = {intake->source, .tolerant = true, .rejects = intake->rejects};
    return gv_intake_refuse(skips ? &lenient : intake, context, arrival, row);
}

static gv_status find_endpoints(const rel_copy *job, gv_context *context, gv_arrival *arrival,
                                gv_direction end, uint32_t *rows) {
    const gv_node_table *nodes = job->ends[end];
    const gv_type *type = nodes->columns.items[nodes->key_column].type;
    uint32_t count = arrival->batch->count;
    gv_vector keys = arrival->batch->columns[end];
    GV_TRY(gv_intake_require_keys(job->intake, context, arrival, end));
    if (nodes->count > 0 && !(gv_type_is_integer(type) && gv_type_is_integer(keys.type))) {
        GV_TRY(gv_intake_convert(job->intake, context, arrival, end, type, &keys));
    }
    GV_TRY(gv_key_map_find(job->maps[end], context, arrival->arena, &keys, count, rows));
    uint32_t missing = 0;
    for (uint32_t row = 0; row < count; row++) {
        missing += rows[row] == GV_NO_ROW;
    }
    for (uint32_t row = 0; missing > 0 && row < count; row++) {
        if (rows[row] == GV_NO_ROW && !arrival->left_out[row]) {
            GV_TRY(leave_out_missing(job, context, arrival, end, &keys, row));
        }
    }
    return GV_OK;
}

static gv_status take(gv_context *context, void *state, gv_arrival *arrival) {
    const rel_copy *job = state;
    gv_load *load = &job->target->load;
    uint32_t sources[GV_BATCH_ROWS];
    uint32_t targets[GV_BATCH_ROWS];
    gv_vector *columns;
    GV_TRY(find_endpoints(job, context, arrival, GV_FORWARD, sources));
    GV_TRY(find_endpoints(job, context, arrival, GV_BACKWARD, targets));
    gv_graph_unpin(load->graph, context);
    GV_TRY(gv_target_convert(job->target, context, job->intake, arrival, &columns));
    uint64_t pairs[GV_BATCH_ROWS];
    uint32_t rows[GV_BATCH_ROWS];
    uint32_t count = arrival->batch->count;
    for (size_t row = 0; row < count; row++) {
        pairs[row] = gv_pair(sources[row], targets[row]);
    }
    if (arrival->left_out_count > 0) {
        count = gv_arrival_rows(arrival, rows);
        for (uint32_t i = 0; i < count; i++) {
            pairs[i] = pairs[rows[i]];
        }
    }
    /* Edges without properties cannot be told apart, so their order does not matter. */
    size_t part = load->given_count > 0 ? arrival->place.part : 0;
    return gv_shuffle_add(job->edges, context, part, pairs, columns,
                          arrival->left_out_count > 0 ? rows : NULL, count);
}

static gv_status read_edges(rel_copy *job, gv_context *context, gv_arena *arena) {
    gv_status status = GV_OK;
    gv_graph *graph = job->target->load.graph;
    bool same = job->ends[GV_FORWARD] == job->ends[GV_BACKWARD];
    uint64_t lookups = job->intake->source->rows * (same ? 2 : 1);
    gv_key_map_shelf *shelf = job->copy->settings.key_maps;
    GV_TRY(
        gv_key_map_take(shelf, graph, context, job->ends[GV_FORWARD]->id, lookups, &job->maps[GV_FORWARD]));
    if (same) {
        job->maps[GV_BACKWARD] = job->maps[GV_FORWARD];
    } else {
        GV_TRY_DONE(gv_key_map_take(shelf, graph, context, job->ends[GV_BACKWARD]->id, lookups,
                                    &job->maps[GV_BACKWARD]));
    }
    GV_TRY_DONE(gv_edge_shuffle_create(&job->target->load, context, &job->edges));
    GV_TRY_DONE(gv_intake_start(job->intake, context, arena));
    status = gv_intake_read(job->intake, context, SIZE_MAX);
done:
    gv_key_map_shelve(shelf, context->memory, job->maps[GV_FORWARD]);
    gv_key_map_shelve(shelf, context->memory, same ? NULL : job->maps[GV_BACKWARD]);
    return status;
}

gv_status gv_copy_rels(const gv_copy *copy, gv_target *target, gv_context *context, gv_arena *arena,
                       gv_intake *intake) {
    const gv_catalog *catalog = gv_graph_catalog(copy->graph);
    const uint32_t *ends = catalog->rels.items[target->load.table.id]->ends;
    rel_copy job = {copy, target, intake, {catalog->nodes.items[ends[0]], catalog->nodes.items[ends[1]]}};
    intake->take = take;
    intake->state = &job;
    gv_status status = read_edges(&job, context, arena);
    if (status != GV_OK) {
        gv_shuffle_free(job.edges);
        return status;
    }
    return gv_edge_load(&target->load, context, job.edges);
}
