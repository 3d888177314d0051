/* Creating, changing and deleting relationships. Both directions change in the same write, each in a pass of
 * its own, a chunk at a time so that the memory which a chunk needs can be fetched together. */
#include "storage/change/rels.h"

#include "storage/change/constraints.h"
#include "storage/change/nodes.h"
#include "storage/change/parts.h"
#include "storage/change/properties.h"
#include "storage/change/rel_rules.h"
#include "storage/durable/journal.h"
#include "storage/native/edges.h"

enum {
    CHUNK = 32,
    REL_WORDS = sizeof(gv_rel) / sizeof(uint32_t),
};

static const uint32_t *end_of(const gv_rel *rel, gv_direction direction) {
    return direction == GV_FORWARD ? &rel->source : &rel->target;
}

static gv_direction opposite(gv_direction direction) {
    return direction == GV_FORWARD ? GV_BACKWARD : GV_FORWARD;
}

static gv_status prefetch_chunk(gv_edge_editor *editor, gv_context *context, const gv_rel *rels,
                                uint32_t index, uint32_t count) {
    if (index % CHUNK != 0 || count == 1) {
        return GV_OK;
    }
    const uint32_t *rows = end_of(&rels[index], editor->adjacency.direction);
    return gv_edge_editor_prefetch(editor, context, rows, REL_WORDS, GV_MIN(count - index, CHUNK));
}

/* The slot, among those of the statement's deleted relationships, for the endpoints of `rel`. */
static uint32_t *deleted_slot(const gv_statement_state *state, const gv_rel *rel) {
    uint64_t hash =
        gv_hash_combine(gv_hash_word((uint64_t)rel->source << 32 | rel->target), rel->table) >> 32;
    for (;; hash++) {
        uint32_t *slot = &state->deleted_slots[hash & (state->deleted_capacity - 1)];
        if (*slot == 0 || memcmp(&state->deleted.items[*slot - 1], rel, offsetof(gv_rel, ordinal)) == 0) {
            return slot;
        }
    }
}

/* Raises ordinals above those of parallels that this statement deleted, which a query may still hold. */
static gv_status avoid_deleted(gv_writer *writer, gv_rel *rels, uint32_t count) {
    gv_statement_state *state = &writer->statement;
    if (state->deleted.count > state->deleted_capacity / 2) {
        state->deleted_capacity = gv_power_of_two((uint64_t)state->deleted.count * 3);
        state->deleted_slots = gv_arena_zeros(&writer->statement_arena, uint32_t, state->deleted_capacity);
        state->deleted_hashed = 0;
        GV_NEED(state->deleted_slots);
    }
    while (state->deleted_hashed < state->deleted.count) {
        const gv_rel *deleted = &state->deleted.items[state->deleted_hashed++];
        uint32_t *slot = deleted_slot(state, deleted);
        if (*slot == 0 || state->deleted.items[*slot - 1].ordinal < deleted->ordinal) {
            *slot = state->deleted_hashed;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = state->deleted.count > 0 ? *deleted_slot(state, &rels[i]) : 0;
        rels[i].ordinal =
            GV_MAX(slot == 0 ? 0 : state->deleted.items[slot - 1].ordinal + 1, state->least_ordinal);
    }
    return GV_OK;
}

static gv_status remember_deleted(gv_writer *writer, const gv_rel *rels, uint32_t count) {
    gv_statement_state *state = &writer->statement;
    bool is_full = state->deleted.count >= gv_writer_list_limit(writer);
    for (uint32_t i = 0; i < count && !writer->replaying; i++) {
        if (is_full) {
            state->least_ordinal = GV_MAX(state->least_ordinal, rels[i].ordinal + 1);
        } else {
            GV_TRY(gv_push(&writer->statement_arena, &state->deleted, rels[i]));
        }
    }
    return GV_OK;
}

/* Forward, this settles the ordinals and gives the places of the properties. */
static gv_status insert_side(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                             gv_rel *rels, uint32_t count, bool choose_ordinals, gv_place *places) {
    gv_edge_editor editor;
    GV_TRY(gv_edge_editor_open(graph, context, table, direction, &editor));
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(prefetch_chunk(&editor, context, rels, i, count));
        uint32_t row = *end_of(&rels[i], direction);
        gv_edge edge = {*end_of(&rels[i], opposite(direction)), rels[i].ordinal};
        GV_TRY(gv_edge_editor_insert(&editor, context, row, choose_ordinals, &edge));
        if (places) {
            rels[i].ordinal = edge.ordinal;
            places[i] = gv_place_make(row >> GV_GROUP_SHIFT, edge.slot);
        }
    }
    return GV_OK;
}

static void note_shapes(gv_graph *graph, gv_rel_table *table, const gv_rel *rels, uint32_t count) {
    bool parallels = table->may_have_parallels;
    bool loops = table->may_have_loops;
    for (uint32_t i = 0; i < count; i++) {
        parallels |= rels[i].ordinal > 0;
        loops |= rels[i].source == rels[i].target && table->ends[GV_FORWARD] == table->ends[GV_BACKWARD];
    }
    gv_schema_set_shapes(graph, table, parallels, loops);
}

static gv_status insert(gv_graph *graph, gv_context *context, gv_table *table, gv_rel *rels, uint32_t count,
                        bool choose_ordinals, const gv_properties *properties) {
    gv_writer *writer = graph->writer;
    gv_place *places = gv_arena_array(&writer->scratch, gv_place, count);
    GV_NEED(places);
    GV_TRY(choose_ordinals ? avoid_deleted(writer, rels, count) : GV_OK);
    GV_TRY(insert_side(graph, context, table, GV_FORWARD, rels, count, choose_ordinals, places));
    GV_TRY(insert_side(graph, context, table, GV_BACKWARD, rels, count, false, NULL));
    table->rel.count += count;
    writer->counters.relationships_created += count;
    note_shapes(graph, &table->rel, rels, count);
    GV_TRY(gv_constraints_watch_rels(graph, context, table, rels, count));
    GV_TRY(gv_properties_create(graph, context, table, places, properties, count));
    return gv_rel_rules_note_write(
        graph, context, &(gv_rel_batch){table, rels, places, count, &writer->scratch}, GV_NO_COLUMN);
}

static gv_status part_of_properties(const gv_parts *parts, gv_arena *arena, const gv_properties *all,
                                    gv_properties *part) {
    *part = all ? *all : (gv_properties){0};
    gv_vector *vectors = gv_arena_array(arena, gv_vector, part->count);
    GV_NEED(vectors);
    for (uint32_t i = 0; i < part->count; i++) {
        GV_TRY(gv_parts_vector(parts, arena, &part->vectors[i], &vectors[i]));
    }
    part->vectors = vectors;
    return GV_OK;
}

static gv_status require_end(gv_graph *graph, gv_context *context, const gv_parts *parts, uint32_t table,
                             const gv_node *all) {
    const gv_node *nodes = gv_parts_items(parts, &graph->writer->scratch, all, sizeof *all);
    GV_NEED(nodes);
    return gv_nodes_require(graph, context, gv_graph_nodes(graph, table), nodes, parts->count);
}

gv_status gv_rels_create(gv_graph *graph, gv_context *context, const char *type, const gv_node *sources,
                         const gv_node *targets, const uint32_t *ordinals, const gv_properties *properties,
                         uint32_t count, gv_rel *created) {
    GV_TRY(gv_schema_start_write(graph, context));
    gv_arena *arena = &graph->writer->scratch;
    gv_parts parts;
    GV_TRY(gv_parts_open(arena, count, &parts));
    for (uint32_t i = 0; i < count; i++) {
        parts.keys[i] = (uint64_t)gv_node_table_id(sources[i]) << 32 | gv_node_table_id(targets[i]);
    }
    while (gv_parts_next(&parts)) {
        gv_table *table;
        GV_TRY(gv_schema_rel_table_for(graph, context, type, parts.key >> 32, (uint32_t)parts.key, &table));
        GV_TRY(require_end(graph, context, &parts, table->rel.ends[GV_FORWARD], sources));
        GV_TRY(require_end(graph, context, &parts, table->rel.ends[GV_BACKWARD], targets));
        gv_rel *rels = gv_arena_array(arena, gv_rel, parts.count);
        GV_NEED(rels);
        for (uint32_t i = 0; i < parts.count; i++) {
            uint32_t row = gv_parts_row(&parts, i);
            rels[i] = (gv_rel){table->rel.id, gv_node_row(sources[row]), gv_node_row(targets[row]),
                               ordinals ? ordinals[row] : 0};
        }
        gv_properties part;
        GV_TRY(part_of_properties(&parts, arena, properties, &part));
        GV_TRY(insert(graph, context, table, rels, parts.count, !ordinals, &part));
        for (uint32_t i = 0; i < parts.count; i++) {
            created[gv_parts_row(&parts, i)] = rels[i];
        }
    }
    return gv_journal_create_rels(graph->writer, type, sources, targets, created, properties, count);
}

gv_status gv_graph_create_rels(gv_graph *graph, gv_context *context, const char *type, const gv_node *sources,
                               const gv_node *targets, const gv_properties *properties, uint32_t count,
                               gv_rel *created) {
    return gv_rels_create(graph, context, type, sources, targets, NULL, properties, count, created);
}

static gv_status split_by_table(gv_graph *graph, gv_context *context, const gv_rel *rels, uint32_t count,
                                gv_parts *parts) {
    GV_TRY(gv_schema_start_write(graph, context));
    GV_TRY(gv_parts_open(&graph->writer->scratch, count, parts));
    for (uint32_t i = 0; i < count; i++) {
        parts->keys[i] = rels[i].table;
    }
    return GV_OK;
}

static gv_status no_such_rel(gv_context *context) {
    return gv_fail(context, GV_ENTITY_NOT_FOUND, "DeletedEntityAccess",
                   "A relationship that has been deleted cannot be changed.");
}

static gv_status open_part(gv_graph *graph, gv_context *context, const gv_parts *parts, const gv_rel *all,
                           gv_table **table, const gv_rel **rels) {
    *rels = gv_parts_items(parts, &graph->writer->scratch, all, sizeof *all);
    GV_NEED(*rels);
    GV_TRY(gv_schema_own(graph, context, (gv_table_id){(uint32_t)parts->key, true}, table));
    uint32_t row_limit = gv_graph_nodes(graph, (*table)->rel.ends[GV_FORWARD])->node.row_limit;
    for (uint32_t i = 0; i < parts->count; i++) {
        if ((*rels)[i].source >= row_limit) {
            return no_such_rel(context);
        }
    }
    return GV_OK;
}

static gv_status set_property(gv_graph *graph, gv_context *context, gv_table *table, const gv_rel *rels,
                              uint32_t count, const char *name, const gv_vector *values) {
    gv_place *places = gv_arena_array(&graph->writer->scratch, gv_place, count);
    GV_NEED(places);
    gv_adjacency forward;
    GV_TRY(gv_graph_adjacency(graph, context, table->rel.id, GV_FORWARD, &forward));
    GV_TRY(gv_edges_locate(&forward, context, rels, count, places));
    for (uint32_t i = 0; i < count; i++) {
        if (places[i] == GV_NO_PLACE) {
            return no_such_rel(context);
        }
    }
    uint32_t column;
    GV_TRY(gv_properties_set(graph, context, table, places, count, name, values, &column));
    gv_rel_batch written = {table, rels, places, count, &graph->writer->scratch};
    return column == GV_NO_COLUMN ? GV_OK : gv_rel_rules_note_write(graph, context, &written, column);
}

gv_status gv_graph_set_rel_property(gv_graph *graph, gv_context *context, const gv_rel *rels, uint32_t count,
                                    const char *name, const gv_vector *values) {
    gv_parts parts;
    GV_TRY(split_by_table(graph, context, rels, count, &parts));
    while (gv_parts_next(&parts)) {
        gv_table *table;
        const gv_rel *part;
        gv_vector part_values;
        GV_TRY(open_part(graph, context, &parts, rels, &table, &part));
        GV_TRY(gv_parts_vector(&parts, &graph->writer->scratch, values, &part_values));
        GV_TRY(set_property(graph, context, table, part, parts.count, name, &part_values));
    }
    return gv_journal_set_rel_property(graph->writer, rels, count, name, values);
}

/* With `removed`, which may be `rels`, lists there those that existed. */
static gv_status remove_side(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                             const gv_rel *rels, uint32_t *count, gv_rel *removed) {
    gv_edge_editor editor;
    GV_TRY(gv_edge_editor_open(graph, context, table, direction, &editor));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++) {
        GV_TRY(prefetch_chunk(&editor, context, rels, i, *count));
        bool found;
        GV_TRY(gv_edge_editor_remove(&editor, context, *end_of(&rels[i], direction),
                                     *end_of(&rels[i], opposite(direction)), rels[i].ordinal, &found));
        if (found && removed) {
            removed[kept] = rels[i];
        }
        kept += found;
    }
    *count = kept;
    return GV_OK;
}

static void count_deleted(gv_writer *writer, gv_table *table, uint32_t count) {
    table->rel.count -= count;
    writer->counters.relationships_deleted += count;
    writer->has_deletions = true;
}

gv_status gv_graph_delete_rels(gv_graph *graph, gv_context *context, const gv_rel *rels, uint32_t count) {
    gv_parts parts;
    GV_TRY(split_by_table(graph, context, rels, count, &parts));
    gv_writer *writer = graph->writer;
    while (gv_parts_next(&parts)) {
        gv_table *table;
        const gv_rel *part;
        GV_TRY(open_part(graph, context, &parts, rels, &table, &part));
        uint32_t removed_count = parts.count;
        gv_rel *removed = gv_arena_array(&writer->scratch, gv_rel, removed_count);
        GV_NEED(removed);
        GV_TRY(remove_side(graph, context, table, GV_FORWARD, part, &removed_count, removed));
        GV_TRY(remove_side(graph, context, table, GV_BACKWARD, removed, &removed_count, NULL));
        count_deleted(writer, table, removed_count);
        GV_TRY(remember_deleted(writer, removed, removed_count));
    }
    return gv_journal_delete_rels(writer, rels, count);
}

/* Relationships that have left one side, and are gathered to leave the other together. */
typedef struct detachment {
    gv_graph *graph;
    gv_table *table; /* NULL until a node is found to have any. */
    gv_direction direction;
    gv_edge_editor editor;
    uint32_t count;
    gv_rel rels[GV_BATCH_ROWS / 4];
} detachment;

static gv_status finish_gathered(detachment *work, gv_context *context) {
    GV_TRY(remove_side(work->graph, context, work->table, opposite(work->direction), work->rels, &work->count,
                       NULL));
    count_deleted(work->graph->writer, work->table, work->count);
    work->count = 0;
    return GV_OK;
}

static gv_status detach_row(detachment *work, gv_context *context, uint32_t row, const gv_edges *edges) {
    for (uint32_t i = 0; i < edges->count; i++) {
        bool forward = work->direction == GV_FORWARD;
        work->rels[work->count++] =
            (gv_rel){work->table->rel.id, forward ? row : edges->neighbours[i],
                     forward ? edges->neighbours[i] : row, edges->ordinals ? edges->ordinals[i] : 0};
        if (work->count == GV_COUNT_OF(work->rels)) {
            GV_TRY(finish_gathered(work, context));
        }
    }
    return gv_edge_editor_clear(&work->editor, context, row, edges->count);
}

static gv_status detach_side(gv_graph *graph, gv_context *context, uint32_t table, gv_direction direction,
                             const gv_node *nodes, uint32_t count, bool allowed) {
    detachment work;
    work.graph = graph;
    work.table = NULL;
    work.direction = direction;
    work.count = 0;
    gv_adjacency adjacency;
    GV_TRY(gv_graph_adjacency(graph, context, table, direction, &adjacency));
    for (uint32_t i = 0; i < count; i++) {
        gv_edges edges;
        GV_TRY(gv_adjacency_edges(&adjacency, context, gv_node_row(nodes[i]), &edges));
        if (edges.count == 0) {
            continue;
        }
        if (!allowed) {
            return gv_fail(
                context, GV_CONSTRAINT_VERIFICATION_FAILED, "DeleteConnectedNode",
                "Cannot delete a node that still has a relationship of type %s. Delete that first, or use "
                "DETACH DELETE.",
                gv_graph_rels(graph, table)->rel.type);
        }
        if (!work.table) {
            GV_TRY(gv_schema_own(graph, context, (gv_table_id){table, true}, &work.table));
            GV_TRY(gv_edge_editor_open(graph, context, work.table, direction, &work.editor));
        }
        GV_TRY(detach_row(&work, context, gv_node_row(nodes[i]), &edges));
    }
    return work.table ? finish_gathered(&work, context) : GV_OK;
}

gv_status gv_rels_detach(gv_graph *graph, gv_context *context, const gv_table *table, const gv_node *nodes,
                         uint32_t count, bool allowed) {
    for (uint32_t id = 0; id < graph->root->catalog.rels.count; id++) {
        for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
            const gv_table *rels = gv_graph_rels(graph, id);
            if (rels && rels->rel.count > 0 && rels->rel.ends[direction] == table->node.id) {
                GV_TRY(detach_side(graph, context, id, direction, nodes, count, allowed));
                gv_graph_unpin(graph, context);
            }
        }
    }
    return GV_OK;
}
