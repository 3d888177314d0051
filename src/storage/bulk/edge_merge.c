/* The old edges are read as a query would, so whatever the log has added to them is merged too. New edges are
 * placed one by one, and the rest is then dealt out without a branch. */
#include "storage/bulk/edge_merge.h"

#include "storage/native/edges.h"
#include "storage/provider.h"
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

/* A group's edges as plain arrays. */
typedef struct old_edges {
    gv_edge_group edges;
    const uint32_t *slots; /* NULL if they are the edges' indexes. */
} old_edges;

static gv_status flatten(gv_arena *arena, const gv_edge_group *group, uint32_t span, size_t count,
                         bool wants_slots, old_edges *old) {
    if (group->offsets && !group->patched) {
        *old = (old_edges){*group};
        return GV_OK;
    }
    uint32_t *offsets = gv_arena_zeros(arena, uint32_t, GV_GROUP_ROWS + 1);
    uint32_t *neighbours = gv_arena_array(arena, uint32_t, count);
    uint32_t *ordinals = gv_arena_zeros(arena, uint32_t, count);
    uint32_t *slots = gv_arena_array(arena, uint32_t, wants_slots ? count : 0);
    GV_NEED(offsets && neighbours && ordinals && slots);
    for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
        gv_edges edges = row < span ? gv_edge_group_edges(group, row) : (gv_edges){0};
        for (uint32_t i = 0; i < edges.count; i++) {
            neighbours[offsets[row] + i] = edges.neighbours[i];
            ordinals[offsets[row] + i] = edges.ordinals ? edges.ordinals[i] : 0;
        }
        gv_edge_group_slots(group, row, wants_slots ? edges.count : 0,
                            slots + (wants_slots ? offsets[row] : 0));
        offsets[row + 1] = offsets[row] + edges.count;
    }
    *old = (old_edges){{offsets, neighbours, ordinals}, wants_slots ? slots : NULL};
    return GV_OK;
}

/* Gives each new edge its position, after the old ones with the same neighbour. */
static void place_new(const gv_edge_group *old, const gv_edge_group *added, uint32_t *offsets,
                      uint8_t *existed) {
    for (uint32_t row = 0; row <= GV_GROUP_ROWS; row++) {
        offsets[row] = old->offsets[row] + added->offsets[row];
    }
    memset(existed, true, offsets[GV_GROUP_ROWS]);
    for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
        uint32_t start = old->offsets[row];
        uint32_t count = old->offsets[row + 1] - start;
        for (uint32_t i = added->offsets[row]; i < added->offsets[row + 1]; i++) {
            existed[start + gv_lower_bound(old->neighbours + start, count, added->neighbours[i] + 1) + i] =
                false;
        }
    }
}

/* Deals the numbers of the old edges and of the new to their positions. */
typedef struct hand {
    const uint32_t *numbers; /* If NULL, they are `first`, and each is `step` more than the last. */
    uint32_t first;
    uint32_t step;
} hand;

GV_INLINE uint32_t *interleave(gv_arena *arena, const gv_merged_group *merged, hand old, hand added) {
    uint32_t *restrict numbers = gv_arena_array(arena, uint32_t, merged->count);
    const uint8_t *existed = merged->existed;
    for (size_t at = 0, taken = 0, count = numbers ? merged->count : 0; at < count; taken += existed[at++]) {
        uint32_t of_old = old.numbers ? old.numbers[taken] : old.first + old.step * (uint32_t)taken;
        uint32_t of_new = added.numbers ? added.numbers[at - taken] : added.first;
        numbers[at] = of_new ^ ((of_old ^ of_new) & -(uint32_t)existed[at]);
    }
    return numbers;
}

static gv_status number_new_parallels(gv_arena *arena, const uint32_t *old_ordinals,
                                      gv_merged_group *merged) {
    uint32_t *ordinals = interleave(arena, merged, (hand){old_ordinals}, (hand){0});
    GV_NEED(ordinals);
    const uint32_t *offsets = merged->edges.offsets;
    const uint32_t *neighbours = merged->edges.neighbours;
    for (uint32_t at = 1, row = 0; at < merged->count; at++) {
        if (GV_UNLIKELY(neighbours[at] == neighbours[at - 1]) && !merged->existed[at]) {
            while (offsets[row + 1] <= at) {
                row++;
            }
            ordinals[at] = at > offsets[row] ? ordinals[at - 1] + 1 : 0;
        }
    }
    merged->edges.ordinals = ordinals;
    return GV_OK;
}

static gv_status place_properties(gv_arena *arena, const uint32_t *old_slots, gv_merged_group *merged) {
    uint32_t *origins =
        interleave(arena, merged, (hand){.first = GV_NO_ROW}, (hand){merged->changes.origins});
    merged->slots = interleave(arena, merged, (hand){old_slots, .step = 1}, (hand){0});
    GV_NEED(origins && merged->slots);
    GV_EACH (update, merged->changes.updates) {
        gv_edges list = gv_edge_group_edges(&merged->edges, update->rel.source);
        uint32_t start = (uint32_t)(list.neighbours - merged->edges.neighbours);
        origins[start + gv_edges_search(&list, update->rel.target, update->rel.ordinal)] = update->origin;
    }
    merged->origins = origins;
    return GV_OK;
}

/* `merged` has the new edges, and the count of all. */
static gv_status add_old(gv_arena *arena, const old_edges *old, bool has_properties,
                         gv_merged_group *merged) {
    gv_edge_group added = merged->edges;
    uint32_t *offsets = gv_arena_array(arena, uint32_t, GV_GROUP_ROWS + 1);
    uint8_t *existed = gv_arena_array(arena, uint8_t, merged->count);
    GV_NEED(offsets && existed);
    place_new(&old->edges, &added, offsets, existed);
    merged->existed = existed;
    merged->edges = (gv_edge_group){
        offsets, interleave(arena, merged, (hand){old->edges.neighbours}, (hand){added.neighbours})};
    GV_NEED(merged->edges.neighbours);
    GV_TRY(old->edges.ordinals ? number_new_parallels(arena, old->edges.ordinals, merged) : GV_OK);
    return has_properties ? place_properties(arena, old->slots, merged) : GV_OK;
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
    bool has_properties = direction == GV_FORWARD && load->column_count > 0;
    old_edges flat;
    GV_TRY(flatten(arena, old, span, count - merged->count, has_properties, &flat));
    merged->count = (uint32_t)count;
    return add_old(arena, &flat, has_properties, merged);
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

/* Old edges are mostly stored in a row, in at most two segments, and reading from one at a time is quicker.
 */
static gv_status overlay_old(const gv_load *load, gv_context *context, gv_arena *arena, uint32_t column,
                             const gv_place *places, const uint32_t *rows, uint32_t count,
                             gv_vector *values) {
    uint32_t middle = 0;
    while (middle < count && (places[middle] ^ places[0]) < GV_GROUP_ROWS) {
        middle++;
    }
    for (uint32_t first = 0, end = middle; first < count; first = end, end = count) {
        gv_vector some;
        GV_TRY(gv_table_read(gv_graph_rels(load->graph, load->table.id), context, arena,
                             load->columns[column], places + first, end - first, &some));
        GV_TRY(gv_vector_overlay(context, arena, &some, rows + first, end - first, values));
    }
    return GV_OK;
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
    gv_place *places = gv_arena_array(arena, gv_place, count);
    uint32_t *old_rows = gv_arena_array(arena, uint32_t, 3 * (size_t)count);
    GV_NEED(places && old_rows);
    uint32_t *new_rows = old_rows + count;
    uint32_t *origins = new_rows + count;
    uint32_t old_count = 0;
    uint32_t new_count = 0;
    bool overwrites = gv_load_overwrites(load, column);
    for (uint32_t i = 0, at = first; i < count; i++, at++) {
        bool is_old = merged->existed[at] & ((merged->origins[at] == GV_NO_ROW) | !overwrites);
        places[old_count] = gv_place_make(merged->group, merged->slots[at]);
        old_rows[old_count] = new_rows[new_count] = i;
        origins[new_count] = merged->origins[at];
        old_count += merged->existed[at];
        new_count += !is_old;
    }
    gv_vector some;
    GV_TRY(gv_vector_of_nulls(arena, load->types[column], count, values));
    GV_TRY(overlay_old(load, context, arena, column, places, old_rows, old_count, values));
    GV_TRY(new_values(load, context, arena, column, given, origins, new_count, &some));
    uint32_t changes = 0;
    for (uint32_t i = 0; i < new_count; i++) {
        changes += gv_vector_is_null(&some, i) ? !values->nulls[new_rows[i]]
                                               : given || merged->existed[first + new_rows[i]];
    }
    load->properties_set += changes;
    return gv_vector_overlay(context, arena, &some, new_rows, new_count, values);
}
