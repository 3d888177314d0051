/* Looking up keys, and keeping an index to a few runs of falling size. */
#include "storage/native/index.h"

#include "base/pool.h"
#include "storage/native/recent_keys.h"
#include "storage/native/rel_walk.h"
#include "storage/provider.h"

enum {
    /* An index of no more rows is built in memory, so that it can go through the log. */
    FEW_ROWS = 4 * GV_GROUP_ROWS,
    /* A run is merged with the newer ones unless it is this many times their size; */
    MERGE_RATIO = 3,
    /* but while there are few runs, only if that is cheap. */
    FEW_RUNS = 3,
    CHEAP_MERGE = 16 * GV_GROUP_ROWS,
    /* Past this, so many entries are stale that the index is built anew. */
    MOST_KEYS_PER_ROW = 2,
    /* False candidates for a key, or in all for a recent entry, that are not worth a refill. */
    TOLERATED_WASTE = 2,
};

gv_index *gv_index_on(const gv_table *table, const uint32_t *columns, uint32_t count) {
    GV_EACH (index, table->indexes) {
        if (index->column_count == count && index->columns[0] == columns[0] &&
            (count == 1 || memcmp(index->columns, columns, count * sizeof *columns) == 0)) {
            return index;
        }
    }
    return NULL;
}

bool gv_index_covers(const gv_index *index, uint32_t column) {
    for (uint32_t i = 0; i < index->column_count; i++) {
        if (index->columns[i] == column) {
            return true;
        }
    }
    return false;
}

gv_status gv_index_read_keys(const gv_table *table, const gv_index *index, gv_context *context,
                             gv_arena *arena, const gv_node *nodes, uint32_t count, gv_vector *keys) {
    if (index->column_count == 1) {
        return gv_native_provider.read_nodes(NULL, &table->node, context, arena, index->columns[0], nodes,
                                             count, keys);
    }
    const gv_place *places = gv_places_of_nodes(arena, nodes, count);
    GV_NEED(places);
    return gv_index_read_keys_at(table, index, context, arena, places, count, keys);
}

gv_status gv_index_read_keys_at(const gv_table *table, const gv_index *index, gv_context *context,
                                gv_arena *arena, const gv_place *places, uint32_t count, gv_vector *keys) {
    if (index->column_count == 1) {
        return gv_table_read(table, context, arena, index->columns[0], places, count, keys);
    }
    GV_TRY(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_INT64), count, keys));
    GV_TRY(gv_vector_allow_nulls(arena, keys, count));
    for (uint32_t i = 0; i < index->column_count; i++) {
        gv_vector part;
        GV_TRY(gv_table_read(table, context, arena, index->columns[i], places, count, &part));
        gv_vector_hash(&part, count, i > 0, keys->data);
        for (uint32_t row = 0; row < count; row++) {
            keys->nulls[row] |= gv_vector_is_null(&part, row);
            keys->integers[row] = keys->nulls[row] ? 0 : keys->integers[row];
        }
    }
    return GV_OK;
}

static uint64_t order_of(gv_candidate candidate) {
    return (uint64_t)candidate.key << 32 | candidate.row;
}

/* Merges two ordered lists into the first. */
static gv_status merge_candidates(gv_arena *arena, gv_candidates *all, const gv_candidates *more) {
    if (all->count == 0 || more->count == 0) {
        *all = all->count == 0 ? *more : *all;
        return GV_OK;
    }
    uint32_t total = all->count + more->count;
    gv_candidate *merged = gv_arena_array(arena, gv_candidate, total);
    GV_NEED(merged);
    for (uint32_t i = 0, j = 0; i + j < total;) {
        bool first =
            j == more->count || (i < all->count && order_of(all->items[i]) < order_of(more->items[j]));
        merged[i + j] = first ? all->items[i] : more->items[j];
        i += first;
        j += !first;
    }
    *all = (gv_candidates){merged, total, total};
    return GV_OK;
}

/* Keeps the matches that exist and, unless they are `certain`, that have their keys. */
static gv_status weed_out(const gv_table *table, const gv_index *index, gv_context *context, gv_arena *arena,
                          const gv_vector *keys, bool certain, gv_found *found) {
    uint8_t *deleted = NULL;
    if (table->node.count < table->node.row_limit) {
        deleted = gv_arena_allocate(arena, found->count);
        GV_NEED(deleted);
        GV_TRY(gv_flags_read(&table->deleted, context, found->nodes, found->count, deleted));
    }
    gv_vector stored;
    if (!certain) {
        GV_TRY(gv_index_read_keys(table, index, context, arena, found->nodes, found->count, &stored));
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < found->count; i++) {
        if ((!deleted || !deleted[i]) && (certain || gv_keys_are_equal(keys, found->keys[i], &stored, i))) {
            found->keys[kept] = found->keys[i];
            found->nodes[kept++] = found->nodes[i];
        }
    }
    found->count = kept;
    return GV_OK;
}

/* Adds the runs' candidates, and says whether all of those were entered under their very keys. */
static gv_status search_runs(const gv_index *index, gv_context *context, gv_arena *arena,
                             const gv_vector *keys, uint32_t count, gv_candidates *all, bool *are_exact) {
    *are_exact = gv_type_is_integer(keys->type);
    GV_EACH (run, index->runs) {
        gv_candidates more = {0};
        GV_TRY(gv_key_run_find(*run, context, arena, keys, count, &more));
        *are_exact = *are_exact && (more.count == 0 || gv_key_run_is_exact(*run));
        GV_TRY(merge_candidates(arena, all, &more));
    }
    return GV_OK;
}

gv_status gv_index_candidates(const gv_index *index, gv_context *context, gv_arena *arena,
                              const gv_vector *keys, uint32_t count, gv_candidates *candidates) {
    *candidates = (gv_candidates){0};
    GV_TRY(index->recent ? gv_recent_keys_find(index->recent, arena, keys, count, candidates) : GV_OK);
    return search_runs(index, context, arena, keys, count, candidates, &(bool){false});
}

gv_status gv_index_find(const gv_table *table, const gv_index *index, gv_context *context, gv_arena *arena,
                        const gv_vector *keys, uint32_t count, gv_found *found) {
    gv_candidates all = {0};
    GV_TRY(index->recent ? gv_recent_keys_find(index->recent, arena, keys, count, &all) : GV_OK);
    uint32_t recent_count = all.count;
    bool certain;
    GV_TRY(search_runs(index, context, arena, keys, count, &all, &certain));
    certain = certain && recent_count == 0 && !index->overwritten;
    *found =
        (gv_found){gv_arena_array(arena, uint32_t, all.count), gv_arena_array(arena, gv_node, all.count)};
    GV_NEED(found->keys && found->nodes);
    for (uint32_t i = 0; i < all.count; i++) {
        bool repeats = i > 0 && order_of(all.items[i]) == order_of(all.items[i - 1]);
        if (!repeats && all.items[i].row < table->node.row_limit) {
            found->keys[found->count] = all.items[i].key;
            found->nodes[found->count++] = gv_node_make(table->node.id, all.items[i].row);
        }
    }
    GV_TRY(found->count > 0 ? weed_out(table, index, context, arena, keys, certain, found) : GV_OK);
    if (recent_count > found->count + (uint64_t)count * TOLERATED_WASTE) {
        index->recent->wasted += recent_count - found->count;
    }
    return GV_OK;
}

static gv_status existing_recent_nodes(const gv_table *table, const gv_index *index, gv_context *context,
                                       gv_arena *arena, gv_node **nodes, uint32_t *count) {
    GV_TRY(gv_recent_keys_nodes(index->recent, arena, table->node.id, nodes, count));
    return gv_table_keep_existing(table, context, *nodes, count);
}

static gv_status add_recent(const gv_table *table, gv_index *index, gv_context *context, gv_arena *arena,
                            const gv_node *nodes, uint32_t count) {
    gv_arena_mark mark = gv_arena_position(arena);
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(count - first, GV_BATCH_ROWS);
        gv_vector keys;
        GV_TRY(gv_index_read_keys(table, index, context, arena, nodes + first, span, &keys));
        GV_TRY(gv_recent_keys_add(index->recent, arena, &keys, nodes + first, span));
        gv_arena_rewind(arena, mark);
    }
    return GV_OK;
}

static bool is_wasteful(const gv_recent_keys *recent) {
    return recent->wasted > (uint64_t)recent->count * TOLERATED_WASTE;
}

/* When stale entries are most, or are costing look-ups as much as a refill would, the new table is filled
 * from the rows instead. So a key that comes and goes does not grow a long chain. */
static gv_status renew_recent(gv_writer *writer, gv_context *context, const gv_table *table, gv_index *index,
                              uint32_t extra) {
    const gv_recent_keys *old = index->recent;
    bool refill = old && (old->stale > old->count / 2 || is_wasteful(old));
    gv_node *nodes = NULL;
    uint32_t count = 0;
    if (refill) {
        GV_TRY(existing_recent_nodes(table, index, context, &writer->scratch, &nodes, &count));
    }
    index->recent = gv_recent_keys_make(writer->heap, refill ? NULL : old, count + extra);
    GV_NEED(index->recent);
    gv_heap_retire(writer->heap, old);
    return add_recent(table, index, context, &writer->scratch, nodes, count);
}

static gv_status make_room(gv_writer *writer, gv_context *context, const gv_table *table, gv_index *index,
                           uint32_t count) {
    const gv_recent_keys *recent = index->recent;
    return count > 0 && (!recent || count > recent->capacity - recent->count || is_wasteful(recent))
               ? renew_recent(writer, context, table, index, count)
               : GV_OK;
}

gv_status gv_index_add(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index,
                       const gv_node *nodes, uint32_t count) {
    GV_TRY(make_room(graph->writer, context, table, index, count));
    return add_recent(table, index, context, &graph->writer->scratch, nodes, count);
}

/* Nothing counts such an index's stale entries, so it is never refilled from its rows. */
gv_status gv_index_add_rels(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index,
                            const gv_vector *keys, const gv_rel *rels, uint32_t count) {
    gv_node *sources = gv_arena_array(&graph->writer->scratch, gv_node, count);
    GV_NEED(sources);
    for (uint32_t i = 0; i < count; i++) {
        sources[i] = gv_node_make(table->rel.ends[GV_FORWARD], rels[i].source);
    }
    GV_TRY(make_room(graph->writer, context, table, index, count));
    return gv_recent_keys_add(index->recent, &graph->writer->scratch, keys, sources, count);
}

void gv_index_note_stale(gv_index *index, uint32_t count) {
    if (index->recent) {
        index->recent->stale += GV_MIN(count, index->recent->capacity - index->recent->stale);
    }
}

/* The making of one run. */
typedef struct gathering {
    gv_graph *graph;
    const gv_table *table;
    const gv_index *index;
    gv_key_builder *builder;
    const gv_node *nodes; /* Those to add, or NULL for all. */
    uint32_t count;
} gathering;

static gv_status gather_rels(gv_context *context, void *state, const gv_rel_batch *batch) {
    const gathering *work = state;
    gv_vector keys;
    uint32_t *rows = gv_arena_array(batch->arena, uint32_t, batch->count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < batch->count; i++) {
        rows[i] = batch->rels[i].source;
    }
    GV_TRY(gv_index_read_keys_at(work->table, work->index, context, batch->arena, batch->places, batch->count,
                                 &keys));
    return gv_key_builder_add(work->builder, context, &keys, rows, 0, batch->count);
}

static gv_status gather_keys(gathering *work, gv_context *context, gv_arena *arena, uint32_t group) {
    const gv_node_table *table = &gv_index_rows(work->graph, work->table)->node;
    uint32_t first = group << GV_GROUP_SHIFT;
    uint32_t span = gv_group_span(work->count, group);
    uint32_t count = span;
    const gv_node *nodes = work->nodes ? work->nodes + first : NULL;
    if (!nodes) {
        gv_node *scanned = gv_arena_array(arena, gv_node, span);
        GV_NEED(scanned);
        GV_TRY(gv_native_provider.scan_nodes(NULL, table, context, first, span, scanned, &count));
        nodes = scanned;
    }
    if (count == 0) {
        return GV_OK;
    }
    if (work->table->of_rels) {
        return gv_rel_walk_from(&(gv_rel_walk){work->graph, work->table, gather_rels, work, true}, context,
                                nodes, count);
    }
    gv_vector keys;
    GV_TRY(gv_index_read_keys(work->table, work->index, context, arena, nodes, count, &keys));
    if (nodes[count - 1] - nodes[0] == count - 1) {
        return gv_key_builder_add(work->builder, context, &keys, NULL, gv_node_row(nodes[0]), count);
    }
    uint32_t *rows = gv_arena_array(arena, uint32_t, count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = gv_node_row(nodes[i]);
    }
    return gv_key_builder_add(work->builder, context, &keys, rows, 0, count);
}

static gv_status gather_task(gv_context *context, void *state, size_t index) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = gather_keys(state, context, &arena, (uint32_t)index);
    gv_arena_free(&arena);
    return status;
}

static gv_status keep_undeleted(gv_context *context, void *state, const uint32_t *rows, uint32_t count,
                                uint8_t *keep) {
    const gv_table *table = state;
    gv_arena arena = gv_arena_make(context->memory);
    const gv_node *nodes = gv_nodes_of_rows(&arena, table->node.id, rows, 0, count);
    gv_status status = nodes ? gv_flags_read(&table->deleted, context, nodes, count, keep) : GV_NO_MEMORY;
    for (uint32_t i = 0; i < count && status == GV_OK; i++) {
        keep[i] = !keep[i];
    }
    gv_arena_free(&arena);
    return status;
}

/* Makes a run of the gathering's nodes and of some runs. */
static gv_status make_run(gv_graph *graph, gv_context *context, gathering *work, gv_key_run *const *runs,
                          uint32_t run_count, gv_key_run **run) {
    gv_data_file *file;
    GV_TRY(gv_install_file(graph, context, &file));
    GV_TRY(gv_key_builder_create(context, graph->commons->scratch_folder, &work->builder));
    const gv_table *rows = work->table ? gv_index_rows(graph, work->table) : NULL;
    bool has_deleted = rows && rows->node.count < rows->node.row_limit;
    gv_status status;
    for (uint32_t i = 0; i < run_count; i++) {
        GV_TRY_DONE(gv_key_builder_add_run(work->builder, context, runs[i],
                                           has_deleted ? keep_undeleted : NULL, (void *)rows));
    }
    GV_TRY_DONE(gv_parallel_for(context, gv_group_count(work->count), gather_task, work));
    GV_TRY_DONE(gv_key_builder_finish(work->builder, context, file, NULL, NULL, run));
    status = gv_writer_hold_run(graph->writer, *run);
done:
    gv_key_builder_free(work->builder);
    return status;
}

static uint64_t entity_count(const gv_table *table) {
    return table->of_rels ? table->rel.count : table->node.count;
}

static void clear(gv_index *index) {
    index->runs.count = 0;
    index->recent = NULL;
    index->overwritten = false;
}

static gv_status build_run(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index) {
    clear(index);
    if (entity_count(table) == 0) {
        return GV_OK;
    }
    gv_key_run *run;
    gathering all = {graph, table, index, .count = gv_index_rows(graph, table)->node.row_limit};
    GV_TRY(make_run(graph, context, &all, NULL, 0, &run));
    return gv_heap_push(graph->writer->heap, &index->runs, run);
}

gv_status gv_index_build(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index) {
    if (table->of_rels || table->node.row_limit > FEW_ROWS) {
        return build_run(graph, context, table, index);
    }
    uint32_t count = table->node.row_limit;
    clear(index);
    gv_node *nodes = gv_nodes_of_rows(&graph->writer->scratch, table->node.id, NULL, 0, count);
    GV_NEED(nodes);
    GV_TRY(gv_table_keep_existing(table, context, nodes, &count));
    return gv_index_add(graph, context, table, index, nodes, count);
}

/* How many of the oldest runs stay as they are when `recent` keys join the others. A bulk load may have added
 * runs of any size, so each is compared with all that is newer. */
static uint32_t count_kept_runs(const gv_index *index, uint64_t recent, uint64_t *total) {
    uint32_t kept = index->runs.count;
    *total = recent;
    for (uint32_t i = index->runs.count; i-- > 0;) {
        uint64_t size = gv_key_run_count(index->runs.items[i]);
        bool can_wait = CHEAP_MERGE < *total + size && index->runs.count < FEW_RUNS;
        kept = size < *total * MERGE_RATIO && !can_wait ? i : kept;
        *total += size;
    }
    return kept;
}

gv_status gv_index_fold(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index) {
    uint64_t total;
    uint32_t kept = count_kept_runs(index, index->recent ? index->recent->count : 0, &total);
    uint64_t scanned = table->of_rels ? table->rel.count : table->node.row_limit;
    bool is_whole = kept == 0 && total > 0 && total >= scanned / MERGE_RATIO;
    if (is_whole || total > entity_count(table) * MOST_KEYS_PER_ROW) {
        return build_run(graph, context, table, index);
    }
    gathering work = {graph, table, index};
    if (index->recent) {
        gv_node *nodes;
        GV_TRY(existing_recent_nodes(gv_index_rows(graph, table), index, context, &graph->writer->scratch,
                                     &nodes, &work.count));
        work.nodes = nodes;
        index->recent = NULL;
    }
    if (work.count == 0 && kept == index->runs.count) {
        return GV_OK;
    }
    gv_key_run *run;
    gv_key_run *const *merged = kept < index->runs.count ? &index->runs.items[kept] : NULL;
    GV_TRY(make_run(graph, context, &work, merged, index->runs.count - kept, &run));
    index->runs.count = kept;
    return gv_heap_push(graph->writer->heap, &index->runs, run);
}

gv_status gv_index_move_run(gv_graph *graph, gv_context *context, gv_index *index, uint32_t run) {
    GV_TRY(gv_heap_own_items(graph->writer->heap, &index->runs));
    gv_key_run *moved;
    GV_TRY(make_run(graph, context, &(gathering){0}, &index->runs.items[run], 1, &moved));
    index->runs.items[run] = moved;
    return GV_OK;
}
