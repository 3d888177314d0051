/* Whichever worker finds a group's rows ready claims the group, encodes each of its columns and hands its
 * keys to the index. A group that the table has begun is rewritten with its old rows. */
#include "storage/bulk/node_append.h"

#include <pthread.h>

#include "base/pool.h"
#include "storage/bulk/repeats.h"

/* The new rows of one group. */
typedef struct claim {
    uint64_t ordinal;
    uint32_t row;
    uint32_t count;
    gv_segment *segments; /* One for each column. */
} claim;

struct gv_node_append {
    gv_load *load;
    gv_spool *spool;
    gv_load_writer writer;
    gv_key_builder *keys;
    uint32_t first_row;
    uint32_t first_group;
    _Atomic uint64_t claimed;   /* Rows. */
    _Atomic uint32_t *reported; /* Rows, by group, if they are expected; all are then claimed. */
    pthread_mutex_t lock;       /* Guards what follows. */
    gv_arena arena;
    GV_ARRAY(claim) groups;
    gv_duplicate duplicate;
};

gv_status gv_node_append_create(gv_load *load, gv_context *context, gv_spool *spool,
                                gv_node_append **append) {
    gv_status status = GV_OK;
    gv_node_append *created = gv_new(context->memory, gv_node_append);
    GV_NEED(created);
    created->load = load;
    created->spool = spool;
    created->first_row = gv_graph_catalog(load->graph)->nodes.items[load->table.id]->row_limit;
    created->first_group = created->first_row >> GV_GROUP_SHIFT;
    created->arena = gv_arena_make(context->memory);
    pthread_mutex_init(&created->lock, NULL);
    GV_TRY_DONE(gv_load_writer_open(load, context, &created->arena, &created->writer));
    if (load->key != GV_NO_COLUMN) {
        GV_TRY_DONE(gv_key_builder_create(context, load->scratch_folder, &created->keys));
    }
    *append = created;
    created = NULL;
done:
    gv_node_append_free(created);
    return status;
}

void gv_node_append_free(gv_node_append *append) {
    if (append) {
        gv_key_builder_free(append->keys);
        gv_arena_free(&append->arena);
        pthread_mutex_destroy(&append->lock);
        gv_free(append);
    }
}

static uint32_t rows_to_fill_group(const gv_node_append *append, uint64_t ordinal) {
    return GV_GROUP_ROWS - (uint32_t)((append->first_row + ordinal) % GV_GROUP_ROWS);
}

/* Claims the next group, or gives GV_STOP if too few of `ready` rows are left: none if `last`, and otherwise
 * less than the group takes. */
static gv_status claim_group(gv_node_append *append, gv_context *context, uint64_t ready, bool last,
                             claim *claimed) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&append->lock);
    uint64_t ordinal = append->claimed;
    uint32_t wanted = rows_to_fill_group(append, ordinal);
    uint32_t count = (uint32_t)GV_MIN(ready - GV_MIN(ordinal, ready), wanted);
    GV_TRY_DONE(count == wanted || (last && count > 0) ? GV_OK : GV_STOP);
    if (append->first_row + ordinal + count >= GV_NO_ROW) {
        GV_TRY_DONE(gv_fail(context, GV_LIMIT_ERROR, "TooManyRows", "Table %s cannot have more than %u nodes",
                            append->load->labels[0], GV_NO_ROW - 1));
    }
    *claimed = (claim){ordinal, append->first_row + (uint32_t)ordinal, count,
                       gv_arena_zeros(&append->arena, gv_segment, append->load->column_count)};
    GV_NEED_DONE(claimed->segments);
    GV_TRY_DONE(gv_push(&append->arena, &append->groups, *claimed));
    append->claimed += count;
done:
    pthread_mutex_unlock(&append->lock);
    return status;
}

static gv_status write_column(gv_node_append *append, gv_context *context, gv_arena *arena,
                              const claim *claimed, const gv_group_nodes *old, uint32_t column) {
    gv_load *load = append->load;
    gv_vector values;
    GV_TRY(
        column < load->given_count
            ? gv_spool_read(append->spool, context, arena, claimed->ordinal, claimed->count, column, &values)
            : gv_load_defaults(load, context, arena, column, claimed->count, &values));
    gv_load_count_properties(load, &values, column < load->given_count ? claimed->count : 0);
    if (column == load->key) {
        GV_TRY(gv_key_builder_add(append->keys, context, &values, NULL, claimed->row, claimed->count));
    }
    uint32_t count = old->span + claimed->count;
    if (old->span > 0) {
        gv_vector added = values;
        GV_TRY(gv_load_read_group(load, context, arena, old, column, count, &values));
        gv_vector tail = gv_vector_from(&values, old->span);
        memcpy(tail.data, added.data, claimed->count * gv_layout_width(gv_type_layout(added.type)));
        for (uint32_t i = 0; i < claimed->count; i++) {
            tail.nulls[i] = gv_vector_is_null(&added, i);
        }
    }
    return gv_load_write(&append->writer, context, arena, column, &values, count, &claimed->segments[column]);
}

typedef struct group_work {
    gv_node_append *append;
    claim claimed;
    gv_group_nodes old;
} group_work;

static gv_status write_group_column(gv_context *context, void *state, size_t column) {
    const group_work *work = state;
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status =
        write_column(work->append, context, &arena, &work->claimed, &work->old, (uint32_t)column);
    gv_arena_free(&arena);
    return status;
}

static gv_status write_group(gv_node_append *append, gv_context *context, const claim claimed) {
    gv_status status = GV_OK;
    const gv_load *load = append->load;
    gv_arena arena = gv_arena_make(context->memory);
    group_work work = {append, claimed};
    GV_TRY_DONE(gv_group_nodes_scan(load->graph, context, &arena, load->table.id,
                                    claimed.row >> GV_GROUP_SHIFT, &work.old));
    GV_TRY_DONE(gv_spread(context, load->column_count, write_group_column, &work));
    gv_spool_release(append->spool, claimed.ordinal, claimed.count);
done:
    gv_graph_unpin(load->graph, context);
    gv_arena_free(&arena);
    return status;
}

static gv_status write_next_group(gv_node_append *append, gv_context *context, bool last) {
    claim claimed = {0};
    GV_TRY(claim_group(append, context, gv_spool_ready(append->spool), last, &claimed));
    return write_group(append, context, claimed);
}

gv_status gv_node_append_expect(gv_node_append *append, gv_context *context, uint64_t count) {
    while (append->claimed < count) {
        GV_TRY(claim_group(append, context, count, true, &(claim){0}));
    }
    GV_NEED(append->reported = gv_arena_zeros(&append->arena, _Atomic uint32_t, append->groups.count));
    return GV_OK;
}

gv_status gv_node_append_report(gv_node_append *append, gv_context *context, uint64_t ordinal,
                                uint32_t count) {
    for (uint64_t end = ordinal + count; ordinal < end;) {
        size_t index = ((append->first_row + ordinal) >> GV_GROUP_SHIFT) - append->first_group;
        uint32_t rows = (uint32_t)GV_MIN(end - ordinal, rows_to_fill_group(append, ordinal));
        ordinal += rows;
        if (atomic_fetch_add(&append->reported[index], rows) + rows == append->groups.items[index].count) {
            GV_TRY(write_group(append, context, append->groups.items[index]));
        }
    }
    return GV_OK;
}

gv_status gv_node_append_work(gv_node_append *append, gv_context *context) {
    gv_status status = GV_OK;
    for (uint64_t claimed; status == GV_OK; status = write_next_group(append, context, false)) {
        claimed = append->claimed;
        if (gv_spool_ready(append->spool) < claimed + rows_to_fill_group(append, claimed)) {
            break;
        }
        GV_TRY(gv_check_interrupt(context));
    }
    return status == GV_STOP ? GV_OK : status;
}

static gv_status write_remaining_group(gv_context *context, void *state, size_t index) {
    (void)index;
    return write_next_group(state, context, true);
}

static gv_status check_clashes(gv_context *context, void *state, const uint32_t *hashes, const uint32_t *rows,
                               uint32_t count) {
    (void)hashes;
    gv_node_append *append = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    const gv_load *load = append->load;
    const gv_segment **segments = gv_arena_array(&arena, const gv_segment *, count);
    uint32_t *in_group = gv_arena_array(&arena, uint32_t, count);
    GV_NEED_DONE(segments && in_group);
    for (uint32_t i = 0; i < count; i++) {
        segments[i] =
            &append->groups.items[(rows[i] >> GV_GROUP_SHIFT) - append->first_group].segments[load->key];
        in_group[i] = rows[i] % GV_GROUP_ROWS;
    }
    gv_vector keys;
    uint32_t *leaders;
    GV_TRY_DONE(
        gv_segments_gather(segments, context, &arena, load->types[load->key], in_group, count, &keys));
    GV_TRY_DONE(gv_find_leaders(&arena, &keys, count, &leaders));
    pthread_mutex_lock(&append->lock);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t ordinal = rows[i] - append->first_row;
        if (leaders[i] != i && (!append->duplicate.found || ordinal < append->duplicate.ordinal)) {
            gv_value key = gv_vector_get(&keys, i);
            append->duplicate = (gv_duplicate){true, ordinal, gv_value_excerpt(context->memory, &key)};
        }
    }
    pthread_mutex_unlock(&append->lock);
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status install(gv_node_append *append, gv_context *context, gv_key_run *run) {
    gv_load *load = append->load;
    uint32_t table = load->table.id;
    uint32_t count = (uint32_t)append->claimed;
    GV_TRY(gv_install_rows(load->graph, context, table, count, load->labels + 1, load->label_count - 1));
    for (uint32_t group = 0; group < append->groups.count; group++) {
        for (uint32_t column = 0; column < load->column_count; column++) {
            GV_TRY(gv_install_node_group(load->graph, context, table, load->columns[column],
                                         append->first_group + group,
                                         &append->groups.items[group].segments[column]));
        }
    }
    if (run) {
        GV_TRY(gv_install_key_run(load->graph, context, table, run));
    }
    gv_counters *counters = gv_graph_counters(load->graph);
    counters->nodes_created += count;
    counters->labels_added += (uint64_t)count * load->label_count;
    load->inserted += count;
    return gv_install_changed_rows(load->graph, context, table, NULL, append->first_row, count);
}

gv_status gv_node_append_finish(gv_node_append *append, gv_context *context, gv_duplicate *duplicate) {
    *duplicate = (gv_duplicate){0};
    uint64_t left = gv_spool_ready(append->spool) - append->claimed;
    GV_TRY(gv_spread(context, gv_divide_up(left, GV_GROUP_ROWS) + 1, write_remaining_group, append));
    if (append->claimed == 0) {
        return GV_OK;
    }
    gv_key_run *run = NULL;
    if (append->keys) {
        GV_TRY(
            gv_key_builder_finish(append->keys, context, append->writer.file, check_clashes, append, &run));
    }
    *duplicate = append->duplicate;
    gv_status status = duplicate->found ? GV_OK : install(append, context, run);
    gv_key_run_release(run);
    return status;
}

gv_status gv_node_append_to_log(gv_load *load, gv_context *context, gv_spool *spool) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    uint64_t total = gv_spool_ready(spool);
    for (uint64_t first = 0; first < total; first += GV_BATCH_ROWS) {
        uint32_t count = (uint32_t)GV_MIN(total - first, GV_BATCH_ROWS);
        gv_batch batch;
        gv_node created[GV_BATCH_ROWS];
        gv_arena_reset(&arena);
        GV_TRY_DONE(gv_spool_read_batch(spool, context, &arena, first, count, &batch));
        gv_properties properties = {load->names, batch.columns, load->given_count};
        GV_TRY_DONE(gv_graph_create_nodes(load->graph, context, load->labels, load->label_count, &properties,
                                          count, created));
    }
    load->inserted += total;
done:
    gv_arena_free(&arena);
    return status;
}
