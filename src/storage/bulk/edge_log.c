/* A load of few relationships, as ordinary writes. */
#include "storage/bulk/edge_changes.h"

static gv_status log_inserts(const gv_load *load, gv_context *context, gv_arena *arena,
                             const gv_edge_changes *changes, const gv_vector *columns) {
    const gv_rel_table table = *gv_graph_catalog(load->graph)->rels.items[load->table.id];
    gv_vector *vectors = gv_arena_array(arena, gv_vector, load->given_count);
    gv_node *sources = gv_arena_array(arena, gv_node, changes->count);
    gv_node *targets = gv_arena_array(arena, gv_node, changes->count);
    gv_rel *created = gv_arena_array(arena, gv_rel, changes->count);
    GV_NEED(vectors && sources && targets && created);
    for (uint32_t i = 0; i < changes->count; i++) {
        sources[i] = gv_node_make(table.ends[GV_FORWARD], gv_pair_high(changes->pairs[i]));
        targets[i] = gv_node_make(table.ends[GV_BACKWARD], gv_pair_low(changes->pairs[i]));
    }
    for (uint32_t first = 0; first < changes->count; first += GV_BATCH_ROWS) {
        uint32_t count = GV_MIN(changes->count - first, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < load->given_count; i++) {
            GV_TRY(gv_vector_gather(arena, &columns[i], changes->origins + first, count, &vectors[i]));
        }
        gv_properties properties = {load->names, vectors, load->given_count};
        GV_TRY(gv_graph_create_rels(load->graph, context, load->labels[0], sources + first, targets + first,
                                    &properties, count, created));
    }
    return GV_OK;
}

static gv_status log_updates(const gv_load *load, gv_context *context, gv_arena *arena,
                             const gv_edge_changes *changes, const gv_vector *columns) {
    for (uint32_t first = 0; first < changes->updates.count; first += GV_BATCH_ROWS) {
        gv_rel rels[GV_BATCH_ROWS];
        uint32_t origins[GV_BATCH_ROWS];
        uint32_t count = GV_MIN(changes->updates.count - first, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < count; i++) {
            rels[i] = changes->updates.items[first + i].rel;
            origins[i] = changes->updates.items[first + i].origin;
        }
        for (uint32_t column = 0; column < load->column_count; column++) {
            if (gv_load_overwrites(load, column)) {
                gv_vector values;
                GV_TRY(column < load->given_count
                           ? gv_vector_gather(arena, &columns[column], origins, count, &values)
                           : gv_load_defaults(load, context, arena, column, count, &values));
                GV_TRY(gv_graph_set_rel_property(load->graph, context, rels, count, load->names[column],
                                                 &values));
            }
        }
    }
    return GV_OK;
}

gv_status gv_edge_load_to_log(gv_load *load, gv_context *context, gv_shuffle *rows) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    for (uint32_t partition = 0; partition < gv_shuffle_shape_of(rows)->partition_count; partition++) {
        if (gv_shuffle_count(rows, partition) == 0) {
            continue;
        }
        gv_arena_reset(&arena);
        gv_edge_changes changes;
        gv_vector *columns = gv_arena_array(&arena, gv_vector, load->given_count);
        GV_NEED_DONE(columns);
        GV_TRY_DONE(gv_edge_changes_read(load, context, &arena, rows, partition, &changes));
        GV_TRY_DONE(gv_shuffle_read_columns(rows, context, &arena, partition, 0, load->given_count, columns));
        GV_TRY_DONE(log_updates(load, context, &arena, &changes, columns));
        GV_TRY_DONE(log_inserts(load, context, &arena, &changes, columns));
    }
done:
    gv_arena_free(&arena);
    return status;
}
