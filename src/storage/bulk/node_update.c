/* Each partition of the changes is put in the order of its rows, and then applied a column at a time. */
#include "storage/bulk/node_update.h"

#include "storage/bulk/sort.h"

/* What became of one partition. */
typedef struct outcome {
    gv_arena arena;
    uint32_t *rows; /* Ascending and distinct. */
    uint32_t count;
    gv_segment *segments; /* For each group with any of those rows, one for each column. */
} outcome;

typedef struct update {
    gv_load *load;
    gv_shuffle *changes;
    gv_load_writer writer;
    outcome *outcomes;
} update;

/* origins[i] is the last change to the outcome's row i. */
static gv_status order_changes(const update *job, gv_context *context, gv_arena *arena, uint32_t partition,
                               uint32_t **origins) {
    outcome *result = &job->outcomes[partition];
    uint64_t *pairs;
    uint32_t count;
    GV_TRY(gv_shuffle_read_pairs(job->changes, context, arena, partition, 1, &pairs, &count));
    for (uint32_t i = 0; i < count; i++) {
        pairs[i] = gv_pair(gv_pair_high(pairs[i]), i);
    }
    GV_TRY(gv_sort_by_bits(context, pairs, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT));
    GV_NEED(result->rows = gv_arena_array(&result->arena, uint32_t, count));
    GV_NEED(*origins = gv_arena_array(arena, uint32_t, count));
    for (uint32_t i = 0; i < count; i++) {
        result->rows[result->count] = gv_pair_high(pairs[i]);
        (*origins)[result->count] = gv_pair_low(pairs[i]);
        result->count += i + 1 == count || gv_pair_high(pairs[i + 1]) != gv_pair_high(pairs[i]);
    }
    return GV_OK;
}

/* The column's new value for each of the outcome's rows. */
static gv_status read_values(const update *job, gv_context *context, gv_arena *arena, uint32_t partition,
                             const uint32_t *origins, uint32_t column, gv_vector *values) {
    uint32_t count = job->outcomes[partition].count;
    if (column >= job->load->given_count) {
        return gv_load_defaults(job->load, context, arena, column, count, values);
    }
    GV_TRY(gv_shuffle_read_columns(job->changes, context, arena, partition, column, 1, values));
    return gv_vector_gather(arena, values, origins, count, values);
}

/* Where the group of row `first` ends among the outcome's rows. */
static uint32_t group_end(const outcome *result, uint32_t first) {
    uint32_t end = first + 1;
    while (end < result->count &&
           result->rows[end] >> GV_GROUP_SHIFT == result->rows[first] >> GV_GROUP_SHIFT) {
        end++;
    }
    return end;
}

static gv_status rewrite_group(const update *job, gv_context *context, gv_arena *arena, uint32_t column,
                               const uint32_t *rows, const gv_vector *values, uint32_t count,
                               gv_segment *segment) {
    const gv_load *load = job->load;
    gv_group_nodes nodes;
    gv_vector merged;
    GV_TRY(
        gv_group_nodes_scan(load->graph, context, arena, load->table.id, rows[0] >> GV_GROUP_SHIFT, &nodes));
    GV_TRY(gv_load_read_group(load, context, arena, &nodes, column, nodes.span, &merged));
    uint32_t *in_group = gv_arena_array(arena, uint32_t, count);
    GV_NEED(in_group);
    uint32_t removed = 0;
    for (uint32_t i = 0; i < count; i++) {
        in_group[i] = rows[i] % GV_GROUP_ROWS;
        removed += gv_vector_is_null(values, i) && !merged.nulls[in_group[i]];
    }
    job->load->properties_set += removed;
    GV_TRY(gv_vector_overlay(context, arena, values, in_group, count, &merged));
    return gv_load_write(&job->writer, context, arena, column, &merged, nodes.span, segment);
}

static gv_status rewrite_column(const update *job, gv_context *context, gv_arena *arena,
                                const outcome *result, uint32_t column, const gv_vector *values) {
    gv_load_count_properties(job->load, values, result->count);
    gv_segment *segment = &result->segments[column];
    for (uint32_t first = 0, end; first < result->count; first = end, segment += job->load->column_count) {
        end = group_end(result, first);
        gv_arena_mark mark = gv_arena_position(arena);
        gv_vector part = gv_vector_from(values, first);
        GV_TRY(rewrite_group(job, context, arena, column, result->rows + first, &part, end - first, segment));
        gv_arena_rewind(arena, mark);
        gv_graph_unpin(job->load->graph, context);
    }
    return gv_check_interrupt(context);
}

/* Sets a column or, without `values`, the load's extra labels. */
static gv_status log_changes(const gv_load *load, gv_context *context, const outcome *result, uint32_t column,
                             const gv_vector *values) {
    for (uint32_t first = 0; first < result->count; first += GV_BATCH_ROWS) {
        gv_node nodes[GV_BATCH_ROWS];
        uint32_t count = GV_MIN(result->count - first, GV_BATCH_ROWS);
        for (uint32_t i = 0; i < count; i++) {
            nodes[i] = gv_node_make(load->table.id, result->rows[first + i]);
        }
        if (values) {
            gv_vector part = gv_vector_from(values, first);
            GV_TRY(
                gv_graph_set_node_property(load->graph, context, nodes, count, load->names[column], &part));
        }
        for (uint32_t label = 1; !values && label < load->label_count; label++) {
            GV_TRY(gv_graph_set_label(load->graph, context, nodes, count, load->labels[label], true));
        }
    }
    return GV_OK;
}

static gv_status apply_partition(gv_context *context, void *state, size_t index) {
    const update *job = state;
    const gv_load *load = job->load;
    uint32_t partition = (uint32_t)index;
    if (gv_shuffle_count(job->changes, partition) == 0) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    outcome *result = &job->outcomes[partition];
    uint32_t *origins = NULL;
    GV_TRY_DONE(order_changes(job, context, &arena, partition, &origins));
    size_t groups = 0;
    for (uint32_t first = 0; job->writer.file && first < result->count; first = group_end(result, first)) {
        groups++;
    }
    GV_NEED_DONE(result->segments = gv_arena_zeros(&result->arena, gv_segment, groups * load->column_count));
    for (uint32_t column = 0; column < load->column_count; column++) {
        if (gv_load_overwrites(load, column)) {
            gv_arena_mark mark = gv_arena_position(&arena);
            gv_vector values;
            GV_TRY_DONE(read_values(job, context, &arena, partition, origins, column, &values));
            GV_TRY_DONE(job->writer.file ? rewrite_column(job, context, &arena, result, column, &values)
                                         : log_changes(load, context, result, column, &values));
            gv_arena_rewind(&arena, mark);
        }
    }
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status install(const gv_load *load, gv_context *context, const outcome *result) {
    const gv_segment *segments = result->segments;
    for (uint32_t first = 0; first < result->count; first = group_end(result, first)) {
        for (uint32_t column = 0; column < load->column_count; column++, segments++) {
            if (gv_load_overwrites(load, column)) {
                GV_TRY(gv_install_node_group(load->graph, context, load->table.id, load->columns[column],
                                             result->rows[first] >> GV_GROUP_SHIFT, segments));
            }
        }
    }
    return result->count == 0 ? GV_OK
                              : gv_install_changed_rows(load->graph, context, load->table.id, result->rows, 0,
                                                        result->count);
}

gv_status gv_node_update(gv_load *load, gv_context *context, gv_shuffle *changes, bool to_log) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint32_t partitions = gv_shuffle_shape_of(changes)->partition_count;
    update job = {load, changes, .outcomes = gv_arena_zeros(&arena, outcome, partitions)};
    GV_NEED(job.outcomes);
    for (uint32_t i = 0; i < partitions; i++) {
        job.outcomes[i].arena = gv_arena_make(context->memory);
    }
    if (!to_log) {
        GV_TRY_DONE(gv_load_writer_open(load, context, &arena, &job.writer));
        GV_TRY_DONE(gv_spread(context, partitions, apply_partition, &job));
    }
    for (uint32_t i = 0; i < partitions; i++) {
        GV_TRY_DONE(to_log ? apply_partition(context, &job, i) : install(load, context, &job.outcomes[i]));
        GV_TRY_DONE(log_changes(load, context, &job.outcomes[i], GV_NO_COLUMN, NULL));
    }
done:
    for (uint32_t i = 0; i < partitions; i++) {
        gv_arena_free(&job.outcomes[i].arena);
    }
    gv_arena_free(&arena);
    return status;
}
