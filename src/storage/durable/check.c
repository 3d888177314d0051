/* Verifying a database: every stored byte against its checksum, then every row and edge, read as a query
 * would, against the catalog and the indexes. */
#include "base/pool.h"
#include "storage/durable/state.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"
#include "storage/native/rel_walk.h"

/* The check of one table, or of one side of it, a group to a task. */
typedef struct survey {
    gv_graph *graph;
    const gv_table *table;
    gv_direction direction;
    gv_status (*check_group)(struct survey *work, gv_context *context, gv_arena *arena, uint32_t group);
    _Atomic uint64_t count;
    _Atomic uint64_t digest;      /* Of the relationships, in no order. */
    _Atomic uint32_t *exceptions; /* For each label. */
} survey;

static gv_status require(const survey *work, gv_context *context, bool holds, const char *fault) {
    return holds ? GV_OK
                 : gv_fail(context, GV_CORRUPTION_ERROR, "Inconsistent",
                           "Table %s is inconsistent: %s. Restore the database from a backup.",
                           gv_table_name(work->table), fault);
}

/* Even if it was verified before. */
static gv_status verify(const gv_extent *extent, gv_context *context) {
    const uint8_t *bytes;
    return extent->file ? gv_extent_verify(extent, context, &bytes) : GV_OK;
}

static gv_status verify_listed(gv_context *context, void *state, size_t index) {
    return verify(gv_listing_extent(state, index), context);
}

static gv_status verify_all(const gv_holdings *holdings, gv_context *context) {
    GV_EACH (directory, holdings->directories) {
        const gv_listing *listing;
        GV_TRY(verify(&(*directory)->extent, context));
        GV_TRY(gv_directory_listing(*directory, context, &listing));
        GV_TRY(gv_parallel_for(context, listing->count, verify_listed, (void *)listing));
    }
    GV_EACH (run, holdings->runs) {
        GV_TRY(gv_key_run_check(*run, context));
    }
    return GV_OK;
}

/* Rows that share a key are looked up once, since each look-up lists them all. */
static gv_status check_index(survey *work, gv_context *context, gv_arena *arena, const gv_index *index,
                             const gv_node *nodes, uint32_t count) {
    gv_vector keys;
    GV_TRY(gv_index_read_keys(work->table, index, context, arena, nodes, count, &keys));
    uint8_t *seen = gv_arena_zeroed(arena, GV_GROUP_ROWS);
    GV_NEED(seen);
    bool is_key = index == gv_index_on(work->table, &work->table->node.key_column, 1);
    gv_arena_mark mark = gv_arena_position(arena);
    for (uint32_t i = 0; i < count; i++) {
        gv_value key = gv_vector_get(&keys, i);
        GV_TRY(require(work, context, !is_key || key.kind != GV_NULL, "a key is null"));
        uint8_t *own = &seen[nodes[i] % GV_GROUP_ROWS];
        if (*own || gv_value_compare(GV_EQUAL, &key, &key) != GV_TRUE) {
            continue;
        }
        gv_vector one = gv_vector_from(&keys, i);
        gv_found found;
        GV_TRY(gv_index_find(work->table, index, context, arena, &one, 1, &found));
        for (uint32_t match = 0; match < found.count; match++) {
            seen[found.nodes[match] % GV_GROUP_ROWS] |= (found.nodes[match] ^ nodes[i]) < GV_GROUP_ROWS;
        }
        GV_TRY(require(work, context, *own, "an index lacks a row"));
        GV_TRY(require(work, context, !is_key || found.count == 1, "a key repeats"));
        gv_arena_rewind(arena, mark);
    }
    return GV_OK;
}

static gv_status check_values(survey *work, gv_context *context, gv_arena *arena, uint32_t group) {
    const gv_table *table = work->table;
    uint32_t positions;
    GV_TRY(gv_table_position_count(table, context, group, &positions));
    gv_arena_mark mark = gv_arena_position(arena);
    for (uint32_t column = 0; column < table->columns.count; column++) {
        for (uint32_t part = 0; part < gv_group_count(positions); part++) {
            gv_vector values;
            GV_TRY(gv_column_read_run(&table->columns.items[column].strip, context, arena,
                                      gv_table_columns(table)->items[column].type,
                                      gv_place_make(group, part << GV_GROUP_SHIFT),
                                      gv_group_span(positions, part), &values));
            gv_arena_rewind(arena, mark);
        }
    }
    return GV_OK;
}

static gv_status check_node_group(survey *work, gv_context *context, gv_arena *arena, uint32_t group) {
    const gv_table *table = work->table;
    gv_node *nodes = gv_arena_array(arena, gv_node, GV_GROUP_ROWS);
    uint8_t *flags = gv_arena_allocate(arena, GV_GROUP_ROWS);
    GV_NEED(nodes && flags);
    uint32_t count;
    GV_TRY(gv_graph_scan_nodes(work->graph, context, table->node.id, group << GV_GROUP_SHIFT, GV_GROUP_ROWS,
                               nodes, &count));
    work->count += count;
    for (uint32_t label = 0; label < table->labels.count; label++) {
        GV_TRY(gv_flags_read(&table->labels.items[label].flags, context, nodes, count, flags));
        uint32_t flagged = 0;
        for (uint32_t i = 0; i < count; i++) {
            flagged += flags[i];
        }
        work->exceptions[label] += flagged;
    }
    GV_EACH (index, table->indexes) {
        GV_TRY(check_index(work, context, arena, index, nodes, count));
    }
    return check_values(work, context, arena, group);
}

/* Each side checks that its own nodes exist, and the digests show that both sides have the same edges. */
static gv_status check_edges(survey *work, gv_context *context, uint32_t row, const gv_edges *edges,
                             uint64_t *digest) {
    const gv_rel_table *table = &work->table->rel;
    bool forward = work->direction == GV_FORWARD;
    bool sound = edges->count <= table->degrees[work->direction].greatest;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < edges->count; i++) {
        uint64_t neighbour = edges->neighbours[i];
        uint32_t ordinal = edges->ordinals ? edges->ordinals[i] : 0;
        bool is_loop = neighbour == row && table->ends[GV_FORWARD] == table->ends[GV_BACKWARD];
        sound = sound && (table->may_have_parallels || ordinal == 0) && (table->may_have_loops || !is_loop);
        GV_TRY(require(work, context, i == 0 || previous < (neighbour << 32 | ordinal),
                       "its edges are out of order"));
        previous = neighbour << 32 | ordinal;
        *digest += gv_hash_combine(
            gv_hash_word(forward ? neighbour << 32 | row : (uint64_t)row << 32 | neighbour), ordinal);
    }
    return require(work, context, sound, "its edges do not agree with the catalog");
}

/* As for nodes. The batch and the candidates are both in the order of their sources. */
static gv_status check_rel_index(survey *work, gv_context *context, const gv_rel_batch *batch,
                                 const gv_index *index) {
    gv_vector keys;
    GV_TRY(
        gv_index_read_keys_at(work->table, index, context, batch->arena, batch->places, batch->count, &keys));
    uint8_t *seen = gv_arena_zeroed(batch->arena, batch->count);
    GV_NEED(seen);
    gv_arena_mark mark = gv_arena_position(batch->arena);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (seen[i] || gv_vector_is_null(&keys, i)) {
            continue;
        }
        gv_vector one = gv_vector_from(&keys, i);
        gv_candidates found;
        GV_TRY(gv_index_candidates(index, context, batch->arena, &one, 1, &found));
        uint32_t next = i;
        GV_EACH (candidate, found) {
            for (; next < batch->count && batch->rels[next].source <= candidate->row; next++) {
                seen[next] |= batch->rels[next].source == candidate->row &&
                              (next == i || gv_keys_are_equal(&keys, i, &keys, next));
            }
        }
        GV_TRY(require(work, context, seen[i], "an index lacks a relationship"));
        gv_arena_rewind(batch->arena, mark);
    }
    return GV_OK;
}

static gv_status check_rel_indexes(gv_context *context, void *state, const gv_rel_batch *batch) {
    GV_EACH (index, batch->table->indexes) {
        GV_TRY(check_rel_index(state, context, batch, index));
    }
    return GV_OK;
}

static gv_status check_edge_group(survey *work, gv_context *context, gv_arena *arena, uint32_t group) {
    const gv_rel_table *table = &work->table->rel;
    gv_node *nodes = gv_arena_array(arena, gv_node, GV_GROUP_ROWS);
    GV_NEED(nodes);
    uint32_t first = group << GV_GROUP_SHIFT;
    uint32_t count;
    GV_TRY(gv_graph_scan_nodes(work->graph, context, table->ends[work->direction], first, GV_GROUP_ROWS,
                               nodes, &count));
    gv_adjacency adjacency;
    const gv_edge_group *loaded;
    GV_TRY(gv_graph_adjacency(work->graph, context, table->id, work->direction, &adjacency));
    GV_TRY(gv_adjacency_group(&adjacency, context, first, &loaded));
    uint64_t digest = 0;
    uint64_t total = 0;
    for (uint32_t i = 0, next = 0; i < GV_GROUP_ROWS; i++) {
        bool exists = next < count && gv_node_row(nodes[next]) == first + i;
        next += exists;
        gv_edges edges = gv_edge_group_edges(loaded, first + i);
        GV_TRY(require(work, context, exists || edges.count == 0, "a node that does not exist has edges"));
        GV_TRY(check_edges(work, context, first + i, &edges, &digest));
        total += edges.count;
    }
    work->digest += digest;
    work->count += total;
    gv_graph_unpin(work->graph, context);
    if (work->direction == GV_BACKWARD) {
        return GV_OK;
    }
    gv_rel_walk walk = {work->graph, work->table, check_rel_indexes, work, true};
    GV_TRY(work->table->indexes.count > 0 ? gv_rel_walk_from(&walk, context, nodes, count) : GV_OK);
    return check_values(work, context, arena, group);
}

static gv_status run_task(gv_context *context, void *state, size_t index) {
    survey *work = state;
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status = work->check_group(work, context, &arena, (uint32_t)index);
    gv_arena_free(&arena);
    return status;
}

static gv_status check_nodes(gv_graph *graph, gv_context *context, const gv_table *table) {
    survey work = {graph, table, .check_group = check_node_group};
    work.exceptions = gv_new_zeroed(context->memory, _Atomic uint32_t, table->labels.count);
    GV_NEED(work.exceptions);
    gv_status status;
    GV_TRY_DONE(gv_parallel_for(context, gv_group_count(table->node.row_limit), run_task, &work));
    GV_TRY_DONE(require(&work, context, work.count == table->node.count, "its count of nodes is wrong"));
    for (uint32_t i = 0; i < table->labels.count; i++) {
        GV_TRY_DONE(require(&work, context, work.exceptions[i] == table->labels.items[i].exceptions,
                            "its count of a label is wrong"));
    }
done:
    gv_free(work.exceptions);
    return status;
}

static gv_status check_rels(gv_graph *graph, gv_context *context, const gv_table *table) {
    survey sides[] = {{graph, table, GV_FORWARD, check_edge_group},
                      {graph, table, GV_BACKWARD, check_edge_group}};
    for (survey *work = sides; work < sides + GV_COUNT_OF(sides); work++) {
        uint32_t groups = gv_root_strip_groups(graph->root, table, table->columns.count + work->direction);
        GV_TRY(gv_parallel_for(context, groups, run_task, work));
        GV_TRY(
            require(work, context, work->count == table->rel.count, "its count of relationships is wrong"));
    }
    return require(sides, context, sides[GV_FORWARD].digest == sides[GV_BACKWARD].digest,
                   "its two directions differ");
}

gv_status gv_store_check(gv_store *store, gv_context *context) {
    gv_graph *graph;
    GV_TRY(gv_store_begin(store, context, false, &graph));
    gv_status status;
    GV_TRY_DONE(verify_all(&graph->version->generation->holdings, context));
    for (uint32_t i = 0; i < gv_root_table_count(graph->root); i++) {
        const gv_table *table = gv_root_table(graph->root, gv_root_table_id(graph->root, i));
        if (table && !gv_table_is_mounted(table)) {
            GV_TRY_DONE((table->of_rels ? check_rels : check_nodes)(graph, context, table));
        }
    }
done:
    gv_graph_rollback(graph);
    return status;
}
