/* Parallel edges are numbered in the order of the forward side's files, and every property is read through
 * that side, so the orderings of an archive need not agree on the order of parallel edges. */
#include "archive/mount/rels.h"

#include "archive/mount/adjacency.h"
#include "base/pool.h"
#include "storage/native/edges.h"

/* One that is aligned with the side, a sorted one by choice; or else the first. */
static gv_open_ordering *best_for(const gv_mounted_rels *rels, gv_direction direction) {
    gv_open_ordering *best = rels->orderings;
    for (uint32_t i = 1; i < rels->description->orderings.count; i++) {
        const gv_ordering *other = rels->orderings[i].description;
        if (other->direction == direction && (best->description->direction != direction || other->ordered)) {
            best = &rels->orderings[i];
        }
    }
    return best;
}

gv_status gv_mounted_rels_init(gv_mounted_rels *rels, gv_archive_cache *cache,
                               const gv_archive_rels *description, const gv_mounted_nodes *nodes) {
    GV_NEED(rels->orderings =
                gv_archive_cache_allocate(cache, description->orderings.count, sizeof *rels->orderings));
    rels->description = description;
    for (uint32_t i = 0; i < description->orderings.count; i++) {
        const gv_ordering *ordering = &description->orderings.items[i];
        const gv_mounted_nodes *neighbours = &nodes[description->ends[!ordering->direction]];
        GV_TRY(gv_open_ordering_init(&rels->orderings[i], cache, ordering,
                                     gv_mounted_nodes_numbered(neighbours)));
    }
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        gv_mounted_side *side = &rels->sides[direction];
        *side = (gv_mounted_side){direction, best_for(rels, direction),
                                  (uint32_t)nodes[description->ends[direction]].description->count};
        GV_TRY(
            gv_lazy_init(&side->groups, cache, &gv_adjacency_slots, side, gv_group_count(side->node_count)));
    }
    return GV_OK;
}

void gv_mounted_rels_close(gv_mounted_rels *rels) {
    for (uint32_t i = 0; rels->description && i < rels->description->orderings.count; i++) {
        gv_open_ordering_close(&rels->orderings[i]);
    }
}

gv_status gv_mounted_side_group(gv_mounted_side *side, gv_context *context, uint32_t group,
                                const gv_mounted_group **found) {
    static const gv_mounted_group beyond;
    if (group >= side->groups.count) {
        *found = &beyond;
        return GV_OK;
    }
    GV_TRY(gv_lazy_need(&side->groups, context, group));
    *found = gv_lazy_peek(&side->groups, group);
    return GV_OK;
}

static gv_status load_group(gv_context *context, void *state, size_t group) {
    return gv_lazy_need(state, context, (uint32_t)group);
}

bool gv_mounted_rels_refine(const gv_mounted_rels *rels, gv_rel_table *table) {
    bool is_tighter = false;
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        const gv_side_facts *facts = &rels->sides[direction].facts;
        if (rels->sides[direction].has_facts) {
            bool has_loops = facts->has_loops && table->ends[GV_FORWARD] == table->ends[GV_BACKWARD];
            is_tighter = is_tighter || facts->degrees.greatest < table->degrees[direction].greatest ||
                         facts->has_parallels < table->may_have_parallels ||
                         has_loops < table->may_have_loops;
            table->degrees[direction] = facts->degrees;
            table->may_have_parallels = facts->has_parallels;
            table->may_have_loops = has_loops;
        }
    }
    return is_tighter;
}

gv_status gv_mounted_rels_survey(gv_mounted_rels *rels, gv_context *context, gv_rel_table *table) {
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        gv_lazy_slots *groups = &rels->sides[direction].groups;
        /* The first goes alone, so that a direction that is built whole has the pool to itself. */
        GV_TRY(groups->count > 0 ? load_group(context, groups, 0) : GV_OK);
        GV_TRY(gv_parallel_for(context, groups->count, load_group, groups));
    }
    gv_mounted_rels_refine(rels, table);
    return GV_OK;
}

/* For the edges whose places were left as they were, because their groups list their rows. */
static gv_status look_up_rows(const gv_lazy_slots *groups, gv_context *context, gv_arena *arena,
                              const gv_rel *ids, uint32_t count, uint64_t *rows) {
    const gv_segment **segments = gv_arena_array(arena, const gv_segment *, count);
    uint32_t *places = gv_arena_array(arena, uint32_t, count);
    GV_NEED(segments && places);
    for (uint32_t i = 0; i < count; i++) {
        const gv_mounted_group *group = gv_lazy_peek(groups, ids[i].source >> GV_GROUP_SHIFT);
        segments[i] = group->rows ? &group->rows[rows[i] >> GV_GROUP_SHIFT] : NULL;
        places[i] = rows[i] % GV_GROUP_ROWS;
    }
    gv_vector listed;
    GV_TRY(
        gv_segments_gather(segments, context, arena, gv_type_plain(GV_TYPE_INT64), places, count, &listed));
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = segments[i] ? (uint64_t)listed.integers[i] : rows[i];
    }
    return GV_OK;
}

gv_status gv_mounted_rels_read(gv_mounted_rels *rels, const gv_adjacency *forward, gv_context *context,
                               gv_arena *arena, uint32_t column, const gv_rel *ids, uint32_t count,
                               gv_vector *result) {
    const gv_lazy_slots *groups = &rels->sides[GV_FORWARD].groups;
    uint64_t *rows = gv_arena_array(arena, uint64_t, count);
    GV_NEED(rows);
    GV_TRY(gv_edges_locate(forward, context, ids, count, rows));
    bool any_listed = false;
    for (uint32_t i = 0; i < count; i++) {
        if (GV_UNLIKELY(rows[i] == GV_NO_PLACE)) {
            return gv_archive_invalid(groups->cache->root, context, rels->description->type,
                                      "its orderings do not hold the same edges");
        }
        const gv_mounted_group *group = gv_lazy_peek(groups, ids[i].source >> GV_GROUP_SHIFT);
        rows[i] = (uint32_t)rows[i] + (group->rows ? 0 : group->first_row);
        any_listed |= group->rows != NULL;
    }
    GV_TRY(any_listed ? look_up_rows(groups, context, arena, ids, count, rows) : GV_OK);
    return gv_lazy_column_gather(&gv_mounted_rels_columns(rels)->items[column], context, arena, rows,
                                 UINT64_MAX, count, result);
}
