/* Sorting a partition's edges, and matching them with each other and with the relationships that exist. */
#include "storage/bulk/edge_changes.h"

#include "storage/bulk/repeats.h"

/* Each pass carries an edge's origin in place of the half that it does not sort by. */
static gv_status sort_with_origins(gv_context *context, gv_arena *arena, gv_edge_changes *changes) {
    size_t count = changes->count;
    uint64_t *words = changes->pairs;
    uint32_t *origins = changes->origins = gv_arena_array(arena, uint32_t, count);
    gv_arena_mark mark = gv_arena_position(arena);
    uint32_t *halves = gv_arena_array(arena, uint32_t, count);
    GV_NEED(origins && halves);
    for (size_t i = 0; i < count; i++) {
        halves[i] = gv_pair_high(words[i]);
        origins[i] = gv_pair_low(words[i]);
        words[i] = gv_pair(origins[i], (uint32_t)i);
    }
    GV_TRY(gv_sort_by_bits(context, words, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT));
    for (size_t i = 0; i < count; i++) {
        words[i] = gv_pair(halves[gv_pair_low(words[i])], gv_pair_low(words[i]));
    }
    memcpy(halves, origins, count * sizeof(uint32_t));
    GV_TRY(gv_sort_by_bits(context, words, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT));
    for (size_t i = 0; i < count; i++) {
        origins[i] = gv_pair_low(words[i]);
        words[i] = gv_pair(gv_pair_high(words[i]), halves[origins[i]]);
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

/* Where most nodes have one edge, only the few lists need sorting by neighbour. */
static gv_status sort_sparse(gv_context *context, uint64_t *pairs, uint32_t count) {
    GV_TRY(gv_sort_by_bits(context, pairs, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT));
    for (uint32_t next = 1; next < count; next++) {
        if (pairs[next - 1] > pairs[next]) {
            uint32_t first = next - 1;
            while (first > 0 && gv_pair_high(pairs[first - 1]) == gv_pair_high(pairs[next])) {
                first--;
            }
            while (next < count && gv_pair_high(pairs[next]) == gv_pair_high(pairs[first])) {
                next++;
            }
            GV_TRY(gv_sort_by_bits(context, pairs + first, next - first, 0, GV_PAIR_SHIFT));
        }
    }
    return GV_OK;
}

static gv_status sort_forward(gv_context *context, gv_arena *arena, bool with_origins, uint64_t nodes,
                              gv_edge_changes *changes) {
    uint32_t sorted = 1;
    while (sorted < changes->count && changes->pairs[sorted - 1] <= changes->pairs[sorted]) {
        sorted++;
    }
    if (sorted < changes->count) {
        if (with_origins) {
            return sort_with_origins(context, arena, changes);
        }
        if (changes->count <= nodes) {
            return sort_sparse(context, changes->pairs, changes->count);
        }
        GV_TRY(gv_sort_by_bits(context, changes->pairs, changes->count, 0, GV_PAIR_SHIFT));
        return gv_sort_by_bits(context, changes->pairs, changes->count, GV_PAIR_SHIFT, GV_PAIR_SHIFT);
    }
    if (with_origins) {
        GV_NEED(changes->origins = gv_arena_array(arena, uint32_t, changes->count));
        for (uint32_t i = 0; i < changes->count; i++) {
            changes->origins[i] = i;
        }
    }
    return GV_OK;
}

typedef struct matching {
    gv_load *load;
    gv_edge_changes *changes;
    gv_arena *arena;
    gv_arena scratch;
    gv_vector keys;
    uint32_t kept; /* Edges to insert, which are moved to the front. */
} matching;

/* The members of one pair of nodes are its old relationships and then its rows. leaders[i] is the first
 * member that member i matches. */
static gv_status lead_members(matching *job, gv_context *context, const gv_rel *old, uint32_t old_count,
                              uint32_t first, uint32_t count, uint32_t **leaders) {
    const gv_load *load = job->load;
    gv_arena *arena = &job->scratch;
    GV_NEED(*leaders = gv_arena_zeros(arena, uint32_t, (size_t)old_count + count));
    if (load->key == GV_NO_COLUMN) {
        return GV_OK;
    }
    uint32_t *members = *leaders;
    for (uint32_t i = 0; i < old_count + count; i++) {
        members[i] = i;
    }
    gv_vector keys;
    gv_vector some;
    GV_TRY(gv_vector_of_nulls(arena, load->types[load->key], old_count + count, &keys));
    if (old_count > 0) {
        GV_TRY(gv_graph_read_rels(load->graph, context, arena, load->table.id, load->columns[load->key], old,
                                  old_count, &some));
        GV_TRY(gv_vector_overlay(context, arena, &some, members, old_count, &keys));
    }
    GV_TRY(gv_vector_gather(arena, &job->keys, job->changes->origins + first, count, &some));
    gv_vector_scatter(&some, members + old_count, count, &keys);
    return gv_find_leaders(arena, &keys, old_count + count, leaders);
}

static void keep_edge(matching *job, uint64_t pair, uint32_t origin) {
    job->changes->pairs[job->kept] = pair;
    if (job->changes->origins) {
        job->changes->origins[job->kept] = origin;
    }
    job->kept++;
}

static uint32_t origin_of(const gv_edge_changes *changes, uint32_t index) {
    return changes->origins ? changes->origins[index] : 0;
}

/* Matches `count` rows that have the same endpoints. */
static gv_status match_pair(matching *job, gv_context *context, uint32_t first, uint32_t count) {
    const gv_load *load = job->load;
    gv_edge_changes *changes = job->changes;
    uint64_t pair = changes->pairs[first];
    gv_edges old;
    GV_TRY(gv_graph_find_rels(load->graph, context, &job->scratch, load->table.id, gv_pair_high(pair),
                              gv_pair_low(pair), &old));
    if (old.count == 0 && count == 1) {
        keep_edge(job, pair, origin_of(changes, first));
        return GV_OK;
    }
    gv_rel *rels = gv_arena_array(&job->scratch, gv_rel, old.count);
    uint32_t *winners = gv_arena_array(&job->scratch, uint32_t, (size_t)old.count + count); /* By leader. */
    GV_NEED(rels && winners);
    for (uint32_t i = 0; i < old.count; i++) {
        rels[i] = (gv_rel){load->table.id, gv_pair_high(pair), gv_pair_low(pair),
                           old.ordinals ? old.ordinals[i] : 0};
        winners[i] = GV_NO_ROW;
    }
    uint32_t *leaders;
    GV_TRY(lead_members(job, context, rels, old.count, first, count, &leaders));
    for (uint32_t member = old.count; member < old.count + count; member++) {
        if (leaders[member] == member || load->conflict != GV_CONFLICT_SKIP) {
            winners[leaders[member]] = origin_of(changes, first + member - old.count);
        }
    }
    for (uint32_t member = 0; member < old.count + count; member++) {
        uint32_t winner = winners[leaders[member]];
        if (member < old.count && winner != GV_NO_ROW) {
            GV_TRY(gv_push(job->arena, &changes->updates, (gv_edge_update){rels[member], winner}));
        } else if (member >= old.count && leaders[member] == member) {
            keep_edge(job, pair, winner);
        }
    }
    return GV_OK;
}

static gv_status match(gv_load *load, gv_context *context, gv_arena *arena, gv_shuffle *shuffle,
                       uint32_t partition, gv_edge_changes *changes) {
    gv_status status = GV_OK;
    matching job = {load, changes, arena, gv_arena_make(context->memory)};
    if (load->key != GV_NO_COLUMN) {
        GV_TRY(gv_shuffle_read_columns(shuffle, context, arena, partition, load->key, 1, &job.keys));
    }
    for (uint32_t first = 0, end; first < changes->count; first = end) {
        for (end = first + 1; end < changes->count && changes->pairs[end] == changes->pairs[first];) {
            end++;
        }
        gv_arena_reset(&job.scratch);
        GV_TRY_DONE(match_pair(&job, context, first, end - first));
    }
    gv_load_count_conflicts(load, changes->count - job.kept);
    changes->count = job.kept;
done:
    gv_graph_unpin(load->graph, context);
    gv_arena_free(&job.scratch);
    return status;
}

gv_status gv_edge_changes_read(gv_load *load, gv_context *context, gv_arena *arena, gv_shuffle *shuffle,
                               uint32_t partition, gv_edge_changes *changes) {
    *changes = (gv_edge_changes){0};
    GV_TRY(gv_shuffle_read_pairs(shuffle, context, arena, partition, 1, &changes->pairs, &changes->count));
    uint64_t nodes = (uint64_t)1 << gv_shuffle_shape_of(shuffle)->shift;
    GV_TRY(sort_forward(context, arena, load->given_count > 0, nodes, changes));
    if (load->conflict != GV_CONFLICT_NONE) {
        GV_TRY(match(load, context, arena, shuffle, partition, changes));
    }
    load->inserted += changes->count;
    return GV_OK;
}
