/* All the groups to encode are listed first and encoded by the pool, reading the version as any reader would.
 * Only then are they put in place, so that no task sees a table half rewritten. */
#include "storage/durable/fold.h"

#include "base/pool.h"
#include "storage/change/schema.h"
#include "storage/durable/statistics.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"

/* The values of deleted rows are dropped from a group each time that another such share of it has gone. */
enum {
    PURGE_STEPS = 8
};

/* One group of one strip. A forward side whose edges have changed takes its table's columns along. */
typedef struct task {
    gv_table *table;
    uint32_t strip;
    uint32_t group;
    uint32_t positions; /* How many each column has in the result. */
    gv_edge_segment edges;
    gv_segment *segments; /* Those of each column in turn. */
} task;

typedef struct folding {
    gv_graph *graph;
    gv_data_file *file;
    GV_ARRAY(task) tasks;
} folding;

static const gv_type *type_of_strip(const gv_table *table, uint32_t strip) {
    return strip < table->columns.count ? gv_table_columns(table)->items[strip].type
                                        : gv_type_plain(GV_TYPE_BOOLEAN);
}

static gv_status has_values(const gv_strip *strip, gv_context *context, uint32_t group, bool *any) {
    gv_shelf shelf;
    GV_TRY(gv_column_shelf(strip, context, group, &shelf));
    *any = shelf.count > 0 || gv_column_has_pages(strip, group);
    return GV_OK;
}

static gv_status read_deleted(const gv_table *table, gv_context *context, gv_arena *arena, uint32_t group,
                              gv_vector *deleted) {
    return gv_column_read_run(&table->deleted, context, arena, gv_type_plain(GV_TYPE_BOOLEAN),
                              gv_place_make(group, 0), gv_group_span(table->node.row_limit, group), deleted);
}

static uint32_t purge_step(uint32_t deleted, uint32_t rows) {
    return deleted * PURGE_STEPS / rows;
}

static gv_status is_due_for_purge(const gv_table *table, gv_context *context, gv_arena *arena, uint32_t group,
                                  bool *due) {
    *due = false;
    if (table->of_rels || !gv_column_has_pages(&table->deleted, group)) {
        return GV_OK;
    }
    gv_shelf stored;
    GV_TRY(gv_column_shelf(&table->deleted, context, group, &stored));
    const gv_segment_summary *before = stored.count > 0 ? &stored.segments->summary : NULL;
    gv_arena_mark mark = gv_arena_position(arena);
    gv_vector deleted;
    GV_TRY(read_deleted(table, context, arena, group, &deleted));
    uint32_t rows = gv_group_span(table->node.row_limit, group);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        count += deleted.bytes[i];
    }
    gv_arena_rewind(arena, mark);
    *due = purge_step(count, rows) != (before ? purge_step(before->rows - before->nulls, rows) : 0);
    return GV_OK;
}

static gv_status add_task(folding *work, gv_table *table, uint32_t strip, uint32_t group, uint32_t positions,
                          uint32_t columns) {
    gv_arena *arena = &work->graph->writer->arena;
    gv_segment *segments = gv_arena_zeros(arena, gv_segment, (size_t)gv_group_count(positions) * columns);
    GV_NEED(segments);
    return gv_push(arena, &work->tasks, (task){table, strip, group, positions, .segments = segments});
}

static bool is_edited(const gv_table *table, gv_direction direction, uint32_t group) {
    const gv_edge_patch *patch = table->of_rels ? gv_edge_patch_of(&table->sides[direction], group) : NULL;
    return patch && patch->edited;
}

static gv_status list_side(folding *work, gv_table *table, gv_direction direction) {
    uint32_t strip = table->columns.count + direction;
    for (uint32_t group = 0; group < gv_root_strip_groups(work->graph->root, table, strip); group++) {
        if (is_edited(table, direction, group)) {
            GV_TRY(add_task(work, table, strip, group,
                            gv_edge_patch_of(&table->sides[direction], group)->edges,
                            direction == GV_FORWARD ? table->columns.count : 0));
        }
    }
    return GV_OK;
}

static gv_status list_group(folding *work, gv_context *context, gv_table *table, uint32_t group) {
    bool purge;
    GV_TRY(is_due_for_purge(table, context, &work->graph->writer->scratch, group, &purge));
    for (uint32_t i = 0; i < gv_table_strip_count(table) && !gv_table_strip_is_side(table, i); i++) {
        bool wanted = gv_column_has_pages(gv_table_strip(table, i), group);
        if (purge) {
            GV_TRY(has_values(gv_table_strip(table, i), context, group, &wanted));
        }
        if (wanted) {
            uint32_t positions;
            GV_TRY(gv_table_position_count(table, context, group, &positions));
            GV_TRY(add_task(work, table, i, group, positions, 1));
        }
    }
    return GV_OK;
}

static gv_status list_tasks(folding *work, gv_context *context, gv_table *table) {
    for (uint32_t group = 0; group < gv_root_strip_groups(work->graph->root, table, 0); group++) {
        if (!is_edited(table, GV_FORWARD, group)) {
            GV_TRY(list_group(work, context, table, group));
        }
    }
    GV_TRY(table->of_rels ? list_side(work, table, GV_FORWARD) : GV_OK);
    return table->of_rels ? list_side(work, table, GV_BACKWARD) : GV_OK;
}

/* Encodes the values at `slots` or, if that is NULL, at the group's positions in order. A slot that is
 * GV_NO_SLOT gives a null. */
static gv_status encode_values(const folding *work, gv_context *context, gv_arena *arena, const task *job,
                               uint32_t strip, const uint32_t *slots, gv_segment *segments) {
    const gv_strip *from = gv_table_strip(job->table, strip);
    gv_arena_mark mark = gv_arena_position(arena);
    for (uint32_t part = 0; part < gv_group_count(job->positions); part++) {
        uint32_t first = part << GV_GROUP_SHIFT;
        uint32_t count = gv_group_span(job->positions, part);
        gv_place *places = gv_places_from(arena, gv_place_make(job->group, first), count);
        GV_NEED(places);
        for (uint32_t i = 0; slots && i < count; i++) {
            places[i] =
                slots[first + i] == GV_NO_SLOT ? GV_NO_PLACE : gv_place_make(job->group, slots[first + i]);
        }
        gv_vector values;
        GV_TRY(
            gv_column_read(from, context, arena, type_of_strip(job->table, strip), places, count, &values));
        GV_TRY(gv_segment_write(context, arena, work->file, &values, count, &segments[part]));
        gv_arena_rewind(arena, mark);
    }
    return GV_OK;
}

static gv_status encode_column(const folding *work, gv_context *context, gv_arena *arena, task *job) {
    const gv_table *table = job->table;
    uint32_t *slots = NULL;
    if (!table->of_rels && table->node.count < table->node.row_limit &&
        gv_table_strip(table, job->strip) != &table->deleted) {
        gv_vector deleted;
        GV_TRY(read_deleted(table, context, arena, job->group, &deleted));
        slots = gv_arena_array(arena, uint32_t, job->positions);
        GV_NEED(slots);
        for (uint32_t i = 0; i < job->positions; i++) {
            slots[i] = deleted.bytes[i] ? GV_NO_SLOT : i;
        }
    }
    return encode_values(work, context, arena, job, job->strip, slots, job->segments);
}

/* Lays the rows' lists end to end. `slots` may be NULL. */
static gv_status flatten(const gv_edge_group *patched, gv_arena *arena, uint32_t total, bool with_ordinals,
                         gv_edge_group *flat, uint32_t *slots) {
    uint32_t *offsets = gv_arena_array(arena, uint32_t, GV_GROUP_ROWS + 1);
    uint32_t *neighbours = gv_arena_array(arena, uint32_t, total);
    uint32_t *ordinals = gv_arena_zeros(arena, uint32_t, with_ordinals ? total : 0);
    GV_NEED(offsets && neighbours && ordinals);
    offsets[0] = 0;
    for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
        gv_edges edges = gv_edge_group_edges(patched, row);
        memcpy(neighbours + offsets[row], edges.neighbours, edges.count * sizeof *neighbours);
        if (with_ordinals && edges.ordinals) {
            memcpy(ordinals + offsets[row], edges.ordinals, edges.count * sizeof *ordinals);
        }
        if (slots) {
            gv_edge_group_slots(patched, row, edges.count, slots + offsets[row]);
        }
        offsets[row + 1] = offsets[row] + edges.count;
    }
    *flat = (gv_edge_group){offsets, neighbours, with_ordinals ? ordinals : NULL};
    return GV_OK;
}

static gv_status encode_side(const folding *work, gv_context *context, gv_arena *arena, task *job) {
    const gv_table *table = job->table;
    gv_direction direction = job->strip - table->columns.count;
    uint32_t columns = direction == GV_FORWARD ? table->columns.count : 0;
    gv_adjacency adjacency;
    const gv_edge_group *patched;
    GV_TRY(gv_graph_adjacency(work->graph, context, table->rel.id, direction, &adjacency));
    GV_TRY(gv_adjacency_group(&adjacency, context, job->group << GV_GROUP_SHIFT, &patched));
    uint32_t *slots = gv_arena_array(arena, uint32_t, columns > 0 ? job->positions : 0);
    GV_NEED(slots);
    gv_edge_group flat;
    GV_TRY(flatten(patched, arena, job->positions, table->rel.may_have_parallels, &flat,
                   columns > 0 ? slots : NULL));
    gv_graph_unpin(work->graph, context);
    GV_TRY(gv_edge_segment_write(context, arena, work->file, job->group, &flat, &job->edges));
    for (uint32_t column = 0; column < columns; column++) {
        bool any;
        GV_TRY(has_values(gv_table_strip(table, column), context, job->group, &any));
        gv_segment *segments = job->segments + (size_t)column * gv_group_count(job->positions);
        GV_TRY(any ? encode_values(work, context, arena, job, column, slots, segments) : GV_OK);
    }
    return GV_OK;
}

static gv_status run_task(gv_context *context, void *state, size_t index) {
    const folding *work = state;
    task *job = &work->tasks.items[index];
    if (job->positions == 0) {
        return GV_OK;
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = gv_table_strip_is_side(job->table, job->strip)
                           ? encode_side(work, context, &arena, job)
                           : encode_column(work, context, &arena, job);
    gv_arena_free(&arena);
    return status;
}

/* Segments of nothing but nulls at the end need no descriptors. */
static gv_status put_segments(gv_heap *heap, const task *job, uint32_t strip, const gv_segment *segments) {
    uint32_t count = gv_group_count(job->positions);
    while (count > 0 && segments[count - 1].summary.nulls == segments[count - 1].summary.rows) {
        count--;
    }
    gv_strip *to = gv_table_strip(job->table, strip);
    return count == 0 && gv_strip_is_empty(to) ? GV_OK
                                               : gv_column_replace(to, heap, job->group, segments, count);
}

static gv_status put_in_place(gv_graph *graph, gv_context *context, const task *job) {
    gv_heap *heap = graph->writer->heap;
    if (!gv_table_strip_is_side(job->table, job->strip)) {
        return put_segments(heap, job, job->strip, job->segments);
    }
    gv_direction direction = job->strip - job->table->columns.count;
    for (uint32_t column = 0; direction == GV_FORWARD && column < job->table->columns.count; column++) {
        GV_TRY(
            put_segments(heap, job, column, job->segments + (size_t)column * gv_group_count(job->positions)));
    }
    return gv_edges_replace(graph, context, job->table, direction, job->group, &job->edges);
}

/* Every patch is by now a mere stand-in for a directory's entry. */
static gv_status make_directory(gv_graph *graph, gv_context *context, gv_table *table, uint32_t index) {
    gv_strip *strip = gv_table_strip(table, index);
    bool is_side = gv_table_strip_is_side(table, index);
    uint32_t groups = gv_root_strip_groups(graph->root, table, index);
    gv_arena_reset(&graph->writer->scratch);
    gv_shelf *shelves = gv_arena_array(&graph->writer->scratch, gv_shelf, groups);
    GV_NEED(shelves);
    uint32_t used = 0;
    for (uint32_t group = 0; group < groups; group++) {
        GV_TRY((is_side ? gv_edges_shelf : gv_column_shelf)(strip, context, group, &shelves[group]));
        used = shelves[group].count > 0 ? group + 1 : used;
    }
    gv_directory *directory = NULL;
    if (used > 0) {
        GV_TRY(gv_directory_make(context, is_side, shelves, used, &directory));
        GV_TRY(gv_writer_hold_directory(graph->writer, directory));
    }
    *strip = (gv_strip){directory};
    return gv_statistics_refresh(graph, table, index, directory ? directory->listing : NULL);
}

static gv_status finish_table(gv_graph *graph, gv_context *context, gv_table *table) {
    for (uint32_t i = 0; i < gv_table_strip_count(table); i++) {
        if (!gv_tree_is_empty(&gv_table_strip(table, i)->patches)) {
            GV_TRY(make_directory(graph, context, table, i));
        }
    }
    GV_EACH (index, table->indexes) {
        GV_TRY(gv_index_fold(graph, context, table, index));
    }
    return GV_OK;
}

gv_status gv_fold(gv_graph *graph, gv_context *context) {
    GV_TRY(gv_schema_start_write(graph, context));
    folding work = {graph};
    GV_ARRAY(gv_table *) tables = {0};
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        gv_table_id id = gv_root_table_id(graph->root, i);
        if (gv_root_table(graph->root, id) && !gv_table_is_mounted(gv_root_table(graph->root, id))) {
            gv_table *table;
            GV_TRY(gv_schema_own_keeping_rows(graph, context, id, &table));
            GV_TRY(gv_push(&graph->writer->arena, &tables, table));
            GV_TRY(list_tasks(&work, context, table));
        }
    }
    GV_TRY(work.tasks.count > 0 ? gv_install_file(graph, context, &work.file) : GV_OK);
    GV_TRY(gv_parallel_for(context, work.tasks.count, run_task, &work));
    gv_graph_dismiss_workers(graph);
    GV_EACH (job, work.tasks) {
        GV_TRY(put_in_place(graph, context, job));
    }
    GV_EACH (table, tables) {
        GV_TRY(finish_table(graph, context, *table));
    }
    return GV_OK;
}
