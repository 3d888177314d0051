/* The old edges are read through the table interface, so whatever the log has added to them is merged too. */
#include "storage/bulk/edge_merge.h"

#include "value/text.h"

/* The rows that a table has in a group at one end. */
static uint32_t group_span(const gv_load *load, gv_direction direction, uint32_t group) {
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    uint32_t limit = catalog->nodes.items[catalog->rels.items[load->table.id]->ends[direction]]->row_limit;
    return GV_MIN(limit - (group << GV_GROUP_SHIFT), GV_GROUP_ROWS);
}

static gv_status read_old_group(const gv_load *load, gv_context *context, uint32_t table,
                                gv_direction direction, uint32_t group, const gv_edge_group **old) {
    gv_adjacency adjacency;
    GV_TRY(gv_graph_adjacency(load->graph, context, table, direction, &adjacency));
    return gv_adjacency_group(&adjacency, context, group << GV_GROUP_SHIFT, old);
}

/* The new edges alone, with offsets that start at 0. */
static gv_status lay_out_new(gv_arena *arena, const gv_merged_group *merged, gv_edge_group *added) {
    uint32_t *offsets = gv_arena_zeros(arena, uint32_t, GV_GROUP_ROWS + 1);
    GV_NEED(offsets);
    const uint32_t *given = merged->added.offsets;
    if (given) {
        for (size_t row = 0; row <= GV_GROUP_ROWS; row++) {
            offsets[row] = given[row] - given[0];
        }
        *added = (gv_edge_group){offsets, merged->added.neighbours + given[0]};
        return GV_OK;
    }
    const uint64_t *pairs = merged->changes.pairs;
    uint32_t *neighbours = gv_arena_array(arena, uint32_t, merged->changes.count);
    GV_NEED(neighbours);
    for (uint32_t i = 0, count = merged->changes.count; i < count; i++) {
        offsets[gv_pair_high(pairs[i]) % GV_GROUP_ROWS + 1] = i + 1;
        neighbours[i] = gv_pair_low(pairs[i]);
    }
    for (uint32_t row = 1, end = 0; row <= GV_GROUP_ROWS; row++) {
        end = GV_MAX(end, offsets[row]);
        offsets[row] = end;
    }
    *added = (gv_edge_group){offsets, neighbours};
    return GV_OK;
}

typedef struct merger {
    const gv_edge_changes *changes;
    gv_edge_group added;
    uint32_t *neighbours;
    uint32_t *ordinals;
    uint32_t *origins;
    uint8_t *existed;
    uint32_t written;
    uint32_t next_new;
    uint32_t next_update;
} merger;

/* Takes the new edges before `end` whose neighbours are below `limit`, into the list that begins at `start`.
 */
GV_INLINE void take_new(merger *out, uint32_t start, uint32_t end, uint32_t limit) {
    const gv_edge_changes *changes = out->changes;
    for (; out->next_new < end && out->added.neighbours[out->next_new] < limit; out->next_new++) {
        uint32_t at = out->written++;
        out->neighbours[at] = out->added.neighbours[out->next_new];
        bool parallel = at > start && out->neighbours[at - 1] == out->neighbours[at];
        out->ordinals[at] = parallel ? out->ordinals[at - 1] + 1 : 0;
        out->origins[at] = changes->origins ? changes->origins[out->next_new] : 0;
        out->existed[at] = false;
    }
}

GV_INLINE void merge_row(merger *out, uint32_t row, gv_edges old) {
    const gv_edge_changes *changes = out->changes;
    uint32_t start = out->written;
    uint32_t end = out->added.offsets[row % GV_GROUP_ROWS + 1];
    for (uint32_t i = 0; i < old.count; i++) {
        take_new(out, start, end, old.neighbours[i]);
        uint32_t at = out->written++;
        out->neighbours[at] = old.neighbours[i];
        out->ordinals[at] = old.ordinals ? old.ordinals[i] : 0;
        out->origins[at] = GV_NO_ROW;
        out->existed[at] = true;
        if (out->next_update < changes->updates.count) {
            const gv_edge_update *update = &changes->updates.items[out->next_update];
            if (update->rel.source == row && update->rel.target == old.neighbours[i] &&
                update->rel.ordinal == out->ordinals[at]) {
                out->origins[at] = update->origin;
                out->next_update++;
            }
        }
    }
    take_new(out, start, end, GV_NO_ROW);
}

gv_status gv_edges_merge(const gv_load *load, gv_context *context, gv_arena *arena, gv_direction direction,
                         gv_merged_group *merged) {
    const gv_edge_group *old = NULL;
    if (gv_graph_catalog(load->graph)->rels.items[load->table.id]->count > 0) {
        GV_TRY(read_old_group(load, context, load->table.id, direction, merged->group, &old));
    }
    uint32_t span = group_span(load, direction, merged->group);
    GV_TRY(lay_out_new(arena, merged, &merged->edges));
    merged->count = merged->edges.offsets[GV_GROUP_ROWS];
    merged->origins = merged->changes.origins;
    uint64_t count = merged->count;
    for (uint32_t row = 0; old && row < span; row++) {
        count += gv_edge_group_edges(old, row).count;
    }
    if (count > INT32_MAX) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRows",
                       "%d neighbouring nodes cannot have more than %d relationships of type %s",
                       GV_GROUP_ROWS, INT32_MAX, load->labels[0]);
    }
    if (count == merged->count) {
        return GV_OK;
    }
    uint32_t *offsets = gv_arena_zeros(arena, uint32_t, GV_GROUP_ROWS + 1);
    merger out = {.changes = &merged->changes,
                  .added = merged->edges,
                  .neighbours = gv_arena_array(arena, uint32_t, count),
                  .ordinals = gv_arena_array(arena, uint32_t, count),
                  .origins = gv_arena_array(arena, uint32_t, count),
                  .existed = gv_arena_array(arena, uint8_t, count)};
    GV_NEED(offsets && out.neighbours && out.ordinals && out.origins && out.existed);
    for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
        if (row < span) {
            merge_row(&out, (merged->group << GV_GROUP_SHIFT) + row, gv_edge_group_edges(old, row));
        }
        offsets[row + 1] = out.written;
    }
    merged->count = (uint32_t)count;
    merged->edges = (gv_edge_group){offsets, out.neighbours, out.ordinals};
    merged->origins = out.origins;
    merged->existed = out.existed;
    return GV_OK;
}

static gv_status refuse_second_edge(const gv_load *load, gv_context *context, gv_arena *arena,
                                    const gv_node_table *nodes, gv_direction direction, uint32_t row) {
    gv_node node = gv_node_make(nodes->id, row);
    gv_vector keys;
    GV_TRY(gv_graph_read_nodes(load->graph, context, arena, nodes->id, nodes->key_column, &node, 1, &keys));
    gv_value key = gv_vector_get(&keys, 0);
    return gv_fail(
        context, GV_CONSTRAINT_VALIDATION_FAILED, "MultiplicityViolation",
        "The %s with key %s would have more than one %s %s relationship, which the table's multiplicity "
        "forbids. Remove the extra rows, or declare the table MANY_TO_MANY",
        nodes->name, gv_value_excerpt(context->memory, &key).text,
        direction == GV_FORWARD ? "outgoing" : "incoming", load->labels[0]);
}

gv_status gv_edges_check_multiplicity(const gv_load *load, gv_context *context, gv_arena *arena,
                                      gv_direction direction, const gv_merged_group *merged) {
    if (!gv_graph_at_most_one(load->graph, load->table.id, direction)) {
        return GV_OK;
    }
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    const gv_rel_table *table = catalog->rels.items[load->table.id];
    uint32_t span = group_span(load, direction, merged->group);
    const uint32_t *offsets = merged->edges.offsets;
    GV_EACH (each, catalog->rels) {
        const gv_rel_table *other = *each;
        if (!other || other->ends[direction] != table->ends[direction] ||
            strcmp(other->type, table->type) != 0) {
            continue;
        }
        const gv_edge_group *elsewhere = NULL;
        if (other != table && other->count > 0) {
            GV_TRY(read_old_group(load, context, other->id, direction, merged->group, &elsewhere));
        }
        for (uint32_t row = 0; row < span; row++) {
            if (offsets[row + 1] - offsets[row] +
                    (elsewhere ? gv_edge_group_edges(elsewhere, row).count : 0) >
                1) {
                return refuse_second_edge(load, context, arena, catalog->nodes.items[table->ends[direction]],
                                          direction, (merged->group << GV_GROUP_SHIFT) + row);
            }
        }
    }
    return GV_OK;
}

static gv_status new_values(const gv_load *load, gv_context *context, gv_arena *arena, uint32_t column,
                            const gv_vector *given, const uint32_t *origins, uint32_t count,
                            gv_vector *values) {
    return given ? gv_vector_gather(arena, given, origins, count, values)
                 : gv_load_defaults(load, context, arena, column, count, values);
}

static uint32_t row_at(const uint32_t *offsets, uint32_t position) {
    uint32_t row = 0;
    for (uint32_t step = GV_GROUP_ROWS / 2; step > 0; step /= 2) {
        row += offsets[row + step] <= position ? step : 0;
    }
    return row;
}

gv_status gv_edges_merge_column(gv_load *load, gv_context *context, gv_arena *arena,
                                const gv_merged_group *merged, uint32_t column, const gv_vector *given,
                                uint32_t first, uint32_t count, gv_vector *values) {
    if (!merged->existed) {
        GV_TRY(new_values(load, context, arena, column, given, given ? merged->origins + first : NULL, count,
                          values));
        gv_load_count_properties(load, values, given ? count : 0);
        return GV_OK;
    }
    gv_rel *old_rels = gv_arena_array(arena, gv_rel, count);
    uint32_t *old_rows = gv_arena_array(arena, uint32_t, 3 * (size_t)count);
    GV_NEED(old_rels && old_rows);
    uint32_t *new_rows = old_rows + count;
    uint32_t *origins = new_rows + count;
    uint32_t old_count = 0;
    uint32_t new_count = 0;
    bool overwrites = gv_load_overwrites(load, column);
    const gv_edge_group *edges = &merged->edges;
    for (uint32_t i = 0, row = row_at(edges->offsets, first); i < count; i++) {
        uint32_t at = first + i;
        while (edges->offsets[row + 1] <= at) {
            row++;
        }
        bool is_old = merged->existed[at] & ((merged->origins[at] == GV_NO_ROW) | !overwrites);
        old_rels[old_count] = (gv_rel){load->table.id, (merged->group << GV_GROUP_SHIFT) + row,
                                       edges->neighbours[at], edges->ordinals[at]};
        old_rows[old_count] = new_rows[new_count] = i;
        origins[new_count] = merged->origins[at];
        old_count += merged->existed[at];
        new_count += !is_old;
    }
    gv_vector some;
    GV_TRY(gv_vector_of_nulls(arena, load->types[column], count, values));
    if (old_count > 0) {
        GV_TRY(gv_graph_read_rels(load->graph, context, arena, load->table.id, load->columns[column],
                                  old_rels, old_count, &some));
        GV_TRY(gv_vector_overlay(context, arena, &some, old_rows, old_count, values));
    }
    GV_TRY(new_values(load, context, arena, column, given, origins, new_count, &some));
    uint32_t changes = 0;
    for (uint32_t i = 0; i < new_count; i++) {
        changes += gv_vector_is_null(&some, i) ? !values->nulls[new_rows[i]]
                                               : given || merged->existed[first + new_rows[i]];
    }
    load->properties_set += changes;
    return gv_vector_overlay(context, arena, &some, new_rows, new_count, values);
}
