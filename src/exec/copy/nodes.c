/* COPY into a node table. Rows whose key is in the table are changes; the others are spooled in order. If a
 * repeated key is simply an error, they are encoded while the source is still being read, and the index finds
 * any repeat at the end. Otherwise repeats are dropped first. */
#include "exec/copy/job.h"
#include "storage/bulk/key_map.h"
#include "storage/bulk/node_append.h"
#include "storage/bulk/node_update.h"
#include "storage/bulk/repeats.h"
#include "storage/bulk/sort.h"

typedef struct node_copy {
    const gv_target *target;
    gv_load *load;
    gv_intake *intake;
    gv_key_map *existing; /* NULL if there is no key, or no node, to conflict with. */
    gv_spool *added;
    gv_shuffle *changes; /* NULL unless conflicts update. */
    gv_node_append *append;
    const uint64_t *part_starts; /* NULL unless every part's place is known from the start. */
    gv_repeats repeats;
    gv_spool *survivors;
} node_copy;

static void explain_duplicate(const gv_load *load, gv_context *context, const gv_excerpt *key,
                              bool in_table) {
    gv_error_set(context, GV_NO_POSITION, GV_CONSTRAINT_VALIDATION_FAILED, "DuplicateKey",
                 "duplicate key: %s.%s %s %s. Give on_conflict='update', 'replace' or 'skip' to allow that",
                 load->labels[0], load->names[load->key], key->text,
                 in_table ? "already exists" : "is in an earlier row too");
}

static gv_status refuse_existing(const node_copy *job, gv_context *context, gv_arrival *arrival,
                                 const gv_vector *keys, uint32_t row) {
    gv_value key = gv_vector_get(keys, row);
    gv_excerpt excerpt = gv_value_excerpt(context->memory, &key);
    explain_duplicate(job->load, context, &excerpt, true);
    return gv_intake_refuse(job->intake, context, arrival, row);
}

static gv_status take_conflicts(const node_copy *job, gv_context *context, gv_arrival *arrival,
                                const gv_vector *columns) {
    gv_load *load = job->load;
    uint32_t found[GV_BATCH_ROWS];
    uint32_t rows[GV_BATCH_ROWS];
    uint64_t pairs[GV_BATCH_ROWS];
    uint32_t count = 0;
    GV_TRY(gv_key_map_find(job->existing, context, arrival->arena, &columns[load->key], arrival->batch->count,
                           found));
    gv_graph_unpin(load->graph, context);
    for (uint32_t row = 0; row < arrival->batch->count; row++) {
        rows[count] = row;
        pairs[count] = gv_pair(found[row], 0);
        count += found[row] != GV_NO_ROW && !arrival->left_out[row];
    }
    for (uint32_t i = 0; i < count; i++) {
        if (load->conflict == GV_CONFLICT_NONE) {
            GV_TRY(refuse_existing(job, context, arrival, &columns[load->key], rows[i]));
        }
        gv_arrival_leave_out(arrival, rows[i]);
    }
    gv_load_count_conflicts(load, load->conflict == GV_CONFLICT_NONE ? 0 : count);
    return job->changes
               ? gv_shuffle_add(job->changes, context, arrival->place.part, pairs, columns, rows, count)
               : GV_OK;
}

static gv_status fail_miscounted(gv_context *context) {
    return gv_fail(
        context, GV_DATA_ERROR, "SourceChanged",
        "The source does not have the number of rows that it announced. Was it changed during the COPY?");
}

static gv_status add_placed(const node_copy *job, gv_context *context, const gv_arrival *arrival,
                            const gv_vector *columns) {
    uint64_t ordinal = job->part_starts[arrival->place.part] + arrival->place.row;
    uint32_t count = arrival->batch->count;
    if (ordinal + count > job->part_starts[arrival->place.part + 1]) {
        return fail_miscounted(context);
    }
    GV_TRY(gv_spool_add(job->added, context, arrival->place, columns, NULL, count));
    return gv_node_append_report(job->append, context, ordinal, count);
}

static gv_status take(gv_context *context, void *state, gv_arrival *arrival) {
    const node_copy *job = state;
    if (job->load->key != GV_NO_COLUMN) {
        GV_TRY(gv_intake_require_keys(job->intake, context, arrival, job->target->sources[job->load->key]));
    }
    gv_vector *columns;
    GV_TRY(gv_target_convert(job->target, context, job->intake, arrival, &columns));
    if (job->existing) {
        GV_TRY(take_conflicts(job, context, arrival, columns));
    }
    if (job->part_starts) {
        return add_placed(job, context, arrival, columns);
    }
    uint32_t rows[GV_BATCH_ROWS];
    bool all = arrival->left_out_count == 0;
    uint32_t count = all ? arrival->batch->count : gv_arrival_rows(arrival, rows);
    GV_TRY(gv_spool_add(job->added, context, arrival->place, columns, all ? NULL : rows, count));
    return job->append ? gv_node_append_work(job->append, context) : GV_OK;
}

static gv_status end_part(void *state, size_t part) {
    return gv_spool_end_part(((const node_copy *)state)->added, part);
}

static gv_status refuse_repeat(const node_copy *job, gv_context *context, const gv_batch *window,
                               uint64_t first, uint32_t row) {
    gv_value key = gv_vector_get(&window->columns[job->load->key], row);
    gv_excerpt excerpt = gv_value_excerpt(context->memory, &key);
    explain_duplicate(job->load, context, &excerpt, false);
    return gv_intake_refuse_at(job->intake, context, gv_spool_place(job->added, first + row), window, row);
}

/* Moves one window's rows, but for the repeats, to the survivors. */
static gv_status sift_window(gv_context *context, void *state, size_t index) {
    const node_copy *job = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t first = index * GV_GROUP_ROWS;
    uint32_t count = (uint32_t)GV_MIN(gv_spool_ready(job->added) - first, GV_GROUP_ROWS);
    uint32_t *rows = gv_arena_array(&arena, uint32_t, count);
    GV_NEED(rows);
    gv_batch window;
    GV_TRY_DONE(gv_spool_read_batch(job->added, context, &arena, first, count, &window));
    uint32_t kept = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (!gv_bit_test(job->repeats.dropped, first + row)) {
            rows[kept++] = row;
        } else if (job->load->conflict == GV_CONFLICT_NONE) {
            GV_TRY_DONE(refuse_repeat(job, context, &window, first, row));
        }
    }
    GV_TRY_DONE(gv_spool_add(job->survivors, context, (gv_place){index}, window.columns, rows, kept));
    GV_TRY_DONE(gv_spool_end_part(job->survivors, index));
    gv_spool_release(job->added, first, count);
    status = job->append ? gv_node_append_work(job->append, context) : GV_OK;
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status finish_append(const node_copy *job, gv_context *context) {
    gv_duplicate duplicate;
    GV_TRY(gv_node_append_finish(job->append, context, &duplicate));
    if (!duplicate.found) {
        return GV_OK;
    }
    explain_duplicate(job->load, context, &duplicate.key, false);
    return gv_intake_refuse_at(job->intake, context, gv_spool_place(job->added, duplicate.ordinal), NULL, 0);
}

static bool tolerates_repeats(const node_copy *job) {
    return job->load->key != GV_NO_COLUMN &&
           (job->load->conflict != GV_CONFLICT_NONE || job->intake->tolerant);
}

/* For rows that have all been spooled, and none encoded. */
static gv_status apply(node_copy *job, gv_context *context, gv_arena *arena) {
    gv_load *load = job->load;
    uint64_t spooled = gv_spool_ready(job->added);
    uint64_t changes = 0;
    if (job->changes) {
        GV_TRY(gv_shuffle_flush(job->changes, context));
        changes = gv_shuffle_total(job->changes);
    }
    bool small = gv_load_is_small(load, context, spooled + changes);
    if (tolerates_repeats(job) || (small && load->key != GV_NO_COLUMN)) {
        bool keep_last = load->conflict == GV_CONFLICT_UPDATE || load->conflict == GV_CONFLICT_REPLACE;
        GV_TRY(gv_find_repeats(context, arena, load->scratch_folder, job->added, load->key,
                               load->types[load->key], keep_last, &job->repeats));
        gv_load_count_conflicts(load, load->conflict == GV_CONFLICT_NONE ? 0 : job->repeats.count);
        small = gv_load_is_small(load, context, spooled - job->repeats.count + changes);
    }
    if (changes > 0) {
        GV_TRY(gv_node_update(load, context, job->changes, small));
    }
    if (job->repeats.count > 0) {
        GV_TRY(
            gv_spool_create(context, load->scratch_folder, load->types, load->given_count, &job->survivors));
    }
    gv_spool *rows = job->survivors ? job->survivors : job->added;
    if (!small) {
        GV_TRY(gv_node_append_create(load, context, rows, &job->append));
    }
    if (job->survivors) {
        GV_TRY(gv_spread(context, gv_divide_up(spooled, GV_GROUP_ROWS), sift_window, job));
    }
    return small ? gv_node_append_to_log(load, context, rows) : finish_append(job, context);
}

/* With the parts' sizes known, no part's rows have to wait in memory for those of the parts before it. */
static gv_status place_parts(node_copy *job, gv_context *context, gv_arena *arena) {
    const gv_source *source = job->intake->source;
    if (!job->append || job->intake->tolerant || source->part_count == GV_UNKNOWN_PARTS) {
        return GV_OK;
    }
    uint64_t *starts = gv_arena_zeros(arena, uint64_t, source->part_count + 1);
    GV_NEED(starts);
    for (size_t part = 0; part < source->part_count; part++) {
        uint64_t rows = gv_source_count_rows(source, part);
        if (rows >= GV_NO_ROW) {
            return GV_OK;
        }
        starts[part + 1] = starts[part] + rows;
    }
    job->part_starts = starts;
    GV_TRY(gv_spool_place_parts(job->added, starts, source->part_count));
    return gv_node_append_expect(job->append, context, starts[source->part_count]);
}

gv_status gv_copy_nodes(gv_target *target, gv_context *context, gv_arena *arena, gv_intake *intake) {
    gv_status status = GV_OK;
    gv_load *load = &target->load;
    const gv_node_table table = *gv_graph_catalog(load->graph)->nodes.items[load->table.id];
    node_copy job = {target, load, intake};
    intake->take = take;
    intake->end_part = end_part;
    intake->state = &job;
    GV_TRY(gv_spool_create(context, load->scratch_folder, load->types, load->given_count, &job.added));
    if (!tolerates_repeats(&job) && !gv_load_is_small(load, context, intake->source->rows)) {
        GV_TRY_DONE(gv_node_append_create(load, context, job.added, &job.append));
    }
    if (load->key != GV_NO_COLUMN && table.count > 0) {
        GV_TRY_DONE(gv_key_map_create(load->graph, context, table.id, intake->source->rows, &job.existing));
    }
    if (job.existing && (load->conflict == GV_CONFLICT_UPDATE || load->conflict == GV_CONFLICT_REPLACE)) {
        gv_shuffle_shape shape = gv_shuffle_by_rows(load->scratch_folder, table.row_limit);
        shape.types = load->types;
        shape.column_count = load->given_count;
        GV_TRY_DONE(gv_shuffle_create(context, &shape, &job.changes));
    }
    GV_TRY_DONE(gv_intake_start(intake, context, arena));
    GV_TRY_DONE(place_parts(&job, context, arena));
    GV_TRY_DONE(gv_intake_read(intake, context, SIZE_MAX));
    if (job.part_starts && gv_spool_ready(job.added) != job.part_starts[intake->source->part_count]) {
        GV_TRY_DONE(fail_miscounted(context));
    }
    gv_key_map_free(job.existing);
    job.existing = NULL;
    status = job.append ? finish_append(&job, context) : apply(&job, context, arena);
done:
    gv_node_append_free(job.append);
    gv_key_map_free(job.existing);
    gv_shuffle_free(job.changes);
    gv_spool_free(job.survivors);
    gv_spool_free(job.added);
    return status;
}
