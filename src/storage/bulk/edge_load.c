/* Each partition of source rows is sorted, merged with its old edges and written with its properties. Its new
 * edges, now in forward order, are shuffled by target, so that a stable sort on the target alone gives the
 * backward direction. Partitions run side by side, except that a giant has the pool, and the memory, to
 * itself. */
#include "storage/bulk/edge_load.h"

#include "storage/bulk/edge_merge.h"

enum {
    WORKING_BYTES_PER_EDGE = 32,
    LEAST_GIANT_EDGES = 1 << 17,
    TRANSPOSED_EDGES = 1 << 16, /* In one task. */
};

/* A rewritten group, waiting to be installed. */
typedef struct written_group {
    struct written_group *next;
    uint32_t group;
    uint32_t piece_count;
    gv_edge_segment edges;
    gv_segment pieces[]; /* Those of the first column, then those of the next. */
} written_group;

typedef struct pass {
    gv_load *load;
    gv_direction direction;
    const gv_load_writer *writer;
    gv_shuffle *rows;
    gv_shuffle *transposed;  /* NULL backward. */
    written_group **written; /* A list for each partition. */
    bool *giants;
} pass;

typedef struct group_work {
    gv_arena arena;
    gv_merged_group merged;
    written_group *written;
} group_work;

/* Up to GV_GROUP_ROWS positions of one group. */
typedef struct piece {
    const group_work *work;
    uint32_t index;
} piece;

typedef struct partition_work {
    const pass *job;
    uint32_t partition;
    gv_edge_changes changes;
    GV_ARRAY(group_work) groups;
    GV_ARRAY(piece) pieces;
    gv_vector *columns;
    uint32_t first_column; /* Those being written. */
    uint32_t end_column;
} partition_work;

static gv_shuffle_shape shape_at(const gv_load *load, gv_direction direction) {
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    uint32_t nodes = catalog->rels.items[load->table.id]->ends[direction];
    return gv_shuffle_by_rows(load->scratch_folder, catalog->nodes.items[nodes]->row_limit);
}

gv_status gv_edge_shuffle_create(const gv_load *load, gv_context *context, gv_shuffle **rows) {
    gv_shuffle_shape shape = shape_at(load, GV_FORWARD);
    shape.types = load->types;
    shape.column_count = load->given_count;
    return gv_shuffle_create(context, &shape, rows);
}

static uint32_t count_through_group(const uint64_t *pairs, uint32_t count, uint32_t group) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (gv_pair_high(pairs[middle]) >> GV_GROUP_SHIFT <= group) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static gv_status read_backward(partition_work *work, gv_context *context, gv_arena *arena) {
    uint32_t *offsets;
    uint32_t *neighbours;
    GV_TRY(gv_shuffle_read_lists(work->job->rows, context, arena, work->partition, &offsets, &neighbours));
    uint32_t groups = 1U << (gv_shuffle_shape_of(work->job->rows)->shift - GV_GROUP_SHIFT);
    for (uint32_t i = 0; i < groups; i++, offsets += GV_GROUP_ROWS) {
        gv_merged_group merged = {work->partition * groups + i, .added = {offsets, neighbours}};
        if (offsets[GV_GROUP_ROWS] > offsets[0]) {
            GV_TRY(gv_push(arena, &work->groups, (group_work){gv_arena_make(arena->memory), merged}));
        }
    }
    return GV_OK;
}

static gv_status read_forward(partition_work *work, gv_context *context, gv_arena *arena) {
    GV_TRY(gv_edge_changes_read(work->job->load, context, arena, work->job->rows, work->partition,
                                &work->changes));
    gv_edge_changes left = work->changes;
    while (left.count > 0 || left.updates.count > 0) {
        uint32_t row = GV_MIN(left.count > 0 ? gv_pair_high(left.pairs[0]) : GV_NO_ROW,
                              left.updates.count > 0 ? left.updates.items[0].rel.source : GV_NO_ROW);
        gv_merged_group merged = {row >> GV_GROUP_SHIFT, left};
        merged.changes.count = count_through_group(left.pairs, left.count, merged.group);
        while (left.updates.count > 0 && left.updates.items[0].rel.source >> GV_GROUP_SHIFT == merged.group) {
            left.updates.items++;
            left.updates.count--;
        }
        merged.changes.updates.count -= left.updates.count;
        left.pairs += merged.changes.count;
        left.origins = left.origins ? left.origins + merged.changes.count : NULL;
        left.count -= merged.changes.count;
        GV_TRY(gv_push(arena, &work->groups, (group_work){gv_arena_make(arena->memory), merged}));
    }
    return GV_OK;
}

static gv_status write_edges(const pass *job, gv_context *context, group_work *work) {
    gv_merged_group *merged = &work->merged;
    GV_TRY(gv_edges_merge(job->load, context, &work->arena, job->direction, merged));
    GV_TRY(gv_edges_check_multiplicity(job->load, context, &work->arena, job->direction, merged));
    bool has_columns = job->direction == GV_FORWARD && job->load->column_count > 0;
    size_t pieces = has_columns ? gv_divide_up(merged->count, GV_GROUP_ROWS) : 0;
    work->written = gv_allocate_zeroed(
        context->memory, sizeof(written_group) + pieces * job->load->column_count * sizeof(gv_segment));
    GV_NEED(work->written);
    work->written->group = merged->group;
    work->written->piece_count = (uint32_t)pieces;
    return gv_edge_segment_write(context, &work->arena, job->writer->file, merged->group, &merged->edges,
                                 &work->written->edges);
}

static gv_status write_group(gv_context *context, void *state, size_t index) {
    const partition_work *partition = state;
    group_work *work = &partition->groups.items[index];
    gv_status status = write_edges(partition->job, context, work);
    gv_graph_unpin(partition->job->load->graph, context);
    if (status == GV_OK && work->written->piece_count == 0) {
        gv_arena_free(&work->arena);
    }
    return status;
}

static gv_status transpose_edges(gv_context *context, void *state, size_t index) {
    const partition_work *work = state;
    size_t end = GV_MIN((index + 1) * TRANSPOSED_EDGES, work->changes.count);
    for (size_t first = index * TRANSPOSED_EDGES; first < end; first += GV_BATCH_ROWS) {
        uint64_t turned[GV_BATCH_ROWS];
        size_t count = GV_MIN(end - first, GV_BATCH_ROWS);
        const uint64_t *pairs = work->changes.pairs + first;
        for (size_t i = 0; i < count; i++) {
            turned[i] = gv_pair(gv_pair_low(pairs[i]), gv_pair_high(pairs[i]));
        }
        GV_TRY(gv_shuffle_add(work->job->transposed, context, gv_pair(work->partition, (uint32_t)index),
                              turned, NULL, NULL, (uint32_t)count));
    }
    return GV_OK;
}

static gv_status write_piece(gv_context *context, void *state, size_t index) {
    const partition_work *partition = state;
    gv_load *load = partition->job->load;
    const piece *at = &partition->pieces.items[index];
    written_group *written = at->work->written;
    uint32_t first = at->index * GV_GROUP_ROWS;
    uint32_t count = GV_MIN(at->work->merged.count - first, GV_GROUP_ROWS);
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    for (uint32_t column = partition->first_column; column < partition->end_column; column++) {
        const gv_vector *given = column < load->given_count ? &partition->columns[column] : NULL;
        gv_vector values;
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_edges_merge_column(load, context, &arena, &at->work->merged, column, given, first,
                                          count, &values));
        GV_TRY_DONE(gv_load_write(partition->job->writer, context, &arena, column, &values, count,
                                  &written->pieces[(size_t)column * written->piece_count + at->index]));
    }
done:
    gv_graph_unpin(load->graph, context);
    gv_arena_free(&arena);
    return status;
}

static uint64_t memory_needed(const pass *job, uint32_t partition) {
    return gv_shuffle_count(job->rows, partition) * WORKING_BYTES_PER_EDGE +
           gv_shuffle_size(job->rows, partition);
}

static gv_status write_properties(partition_work *work, gv_context *context, gv_arena *arena) {
    const pass *job = work->job;
    const gv_load *load = job->load;
    GV_EACH (group, work->groups) {
        for (uint32_t index = 0; index < group->written->piece_count; index++) {
            GV_TRY(gv_push(arena, &work->pieces, (piece){group, index}));
        }
    }
    GV_NEED(work->columns = gv_arena_array(arena, gv_vector, load->given_count));
    uint32_t step = job->giants[work->partition] ? 1 : load->column_count;
    for (uint32_t first = 0; work->pieces.count > 0 && first < load->column_count; first += step) {
        gv_arena_mark mark = gv_arena_position(arena);
        work->first_column = first;
        work->end_column = first + step;
        if (first < load->given_count) {
            GV_TRY(gv_shuffle_read_columns(job->rows, context, arena, work->partition, first,
                                           GV_MIN(step, load->given_count), work->columns + first));
        }
        GV_TRY(gv_spread(context, work->pieces.count, write_piece, work));
        gv_arena_rewind(arena, mark);
    }
    return GV_OK;
}

static gv_status write_partition(const pass *job, gv_context *context, uint32_t partition) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    partition_work work = {job, partition};
    GV_TRY_DONE(job->direction == GV_FORWARD ? read_forward(&work, context, &arena)
                                             : read_backward(&work, context, &arena));
    GV_TRY_DONE(gv_spread(context, work.groups.count, write_group, &work));
    if (job->direction == GV_FORWARD) {
        GV_TRY_DONE(
            gv_spread(context, gv_divide_up(work.changes.count, TRANSPOSED_EDGES), transpose_edges, &work));
        status = write_properties(&work, context, &arena);
    }
done:
    for (uint32_t i = work.groups.count; i-- > 0;) {
        group_work *group = &work.groups.items[i];
        gv_arena_free(&group->arena);
        if (group->written) {
            group->written->next = job->written[partition];
            job->written[partition] = group->written;
        }
    }
    gv_arena_free(&arena);
    return status;
}

static gv_status write_ordinary_partition(gv_context *context, void *state, size_t index) {
    const pass *job = state;
    uint32_t partition = (uint32_t)index;
    bool idle = job->giants[partition] || gv_shuffle_count(job->rows, partition) == 0;
    return idle ? GV_OK : write_partition(job, context, partition);
}

static gv_status run_pass(pass *job, gv_context *context, gv_arena *arena) {
    uint32_t partitions = gv_shuffle_shape_of(job->rows)->partition_count;
    unsigned workers = gv_pool_size(context->pool);
    GV_NEED(job->giants = gv_arena_array(arena, bool, partitions));
    uint64_t share = GV_MAX(gv_shuffle_total(job->rows) / workers, LEAST_GIANT_EDGES);
    size_t memory = gv_memory_available(context->memory) / 2 / workers;
    for (uint32_t i = 0; i < partitions; i++) {
        /* Backward, a partition has little to share out. */
        bool slow = job->direction == GV_FORWARD && gv_shuffle_count(job->rows, i) > share;
        job->giants[i] = slow || memory_needed(job, i) > memory;
        if (job->giants[i]) {
            GV_TRY(write_partition(job, context, i));
        }
    }
    return gv_spread(context, partitions, write_ordinary_partition, job);
}

static gv_status install(const pass *job, gv_context *context, gv_arena *arena, uint32_t partitions) {
    const gv_load *load = job->load;
    const gv_segment **columns = gv_arena_array(arena, const gv_segment *, load->column_count);
    GV_NEED(columns);
    for (uint32_t partition = 0; partition < partitions; partition++) {
        for (const written_group *written = job->written[partition]; written; written = written->next) {
            for (uint32_t i = 0; i < load->column_count; i++) {
                columns[load->columns[i]] = &written->pieces[(size_t)i * written->piece_count];
            }
            GV_TRY(gv_install_edges(load->graph, context, load->table.id, job->direction, written->group,
                                    &written->edges, job->direction == GV_FORWARD ? columns : NULL));
        }
    }
    return GV_OK;
}

static void free_written(const pass *job, uint32_t partitions) {
    for (uint32_t partition = 0; job->written && partition < partitions; partition++) {
        for (written_group *written = job->written[partition], *next; written; written = next) {
            next = written->next;
            gv_free(written);
        }
    }
}

/* Frees the shuffle as soon as it can. */
static gv_status load_segments(gv_load *load, gv_context *context, gv_shuffle **rows) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_load_writer writer;
    gv_shuffle_shape shapes[] = {shape_at(load, GV_FORWARD), shape_at(load, GV_BACKWARD)};
    pass passes[] = {{load, GV_FORWARD, &writer, *rows}, {load, GV_BACKWARD, &writer}};
    uint64_t inserted_before = load->inserted;
    for (size_t i = 0; i < GV_COUNT_OF(passes); i++) {
        GV_NEED_DONE(passes[i].written = gv_arena_zeros(&arena, written_group *, shapes[i].partition_count));
    }
    GV_TRY_DONE(gv_load_writer_open(load, context, &arena, &writer));
    GV_TRY_DONE(gv_shuffle_create(context, &shapes[GV_BACKWARD], &passes[GV_BACKWARD].rows));
    passes[GV_FORWARD].transposed = passes[GV_BACKWARD].rows;
    GV_TRY_DONE(run_pass(&passes[GV_FORWARD], context, &arena));
    gv_shuffle_free(*rows);
    *rows = NULL;
    GV_TRY_DONE(gv_shuffle_flush(passes[GV_BACKWARD].rows, context));
    GV_TRY_DONE(run_pass(&passes[GV_BACKWARD], context, &arena));
    for (size_t i = 0; i < GV_COUNT_OF(passes); i++) {
        GV_TRY_DONE(install(&passes[i], context, &arena, shapes[i].partition_count));
    }
    gv_graph_counters(load->graph)->relationships_created += load->inserted - inserted_before;
done:
    gv_shuffle_free(passes[GV_BACKWARD].rows);
    for (size_t i = 0; i < GV_COUNT_OF(passes); i++) {
        free_written(&passes[i], shapes[i].partition_count);
    }
    gv_arena_free(&arena);
    return status;
}

gv_status gv_edge_load(gv_load *load, gv_context *context, gv_shuffle *rows) {
    gv_status status = GV_OK;
    GV_TRY_DONE(gv_shuffle_flush(rows, context));
    status = gv_load_is_small(load, context, gv_shuffle_total(rows))
                 ? gv_edge_load_to_log(load, context, rows)
                 : load_segments(load, context, &rows);
done:
    gv_shuffle_free(rows);
    return status;
}
