/* Finding relationships by an indexed property. The index leads to sources, and the relationships of each of
 * those are read once, however many of the keys led to it. */
#include "storage/bulk/sort.h"
#include "storage/native/index.h"
#include "storage/native/rel_walk.h"

typedef struct search {
    uint32_t column;
    const gv_vector *keys;
    uint32_t *chains; /* By hash, a key's index plus one; and in `next`, the one before it. */
    uint32_t *next;
    uint64_t mask;
    gv_arena *arena;
    gv_rel_matches *matches;
} search;

static gv_status chain_keys(search *self, uint32_t count) {
    uint64_t *hashes = gv_arena_array(self->arena, uint64_t, count);
    self->mask = gv_power_of_two((uint64_t)count * 2) - 1;
    self->chains = gv_arena_zeros(self->arena, uint32_t, self->mask + 1);
    self->next = gv_arena_array(self->arena, uint32_t, count);
    GV_NEED(hashes && self->chains && self->next);
    gv_vector_hash(self->keys, count, false, hashes);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *chain = &self->chains[gv_pair_high(hashes[i]) & self->mask];
        if (!gv_vector_is_null(self->keys, i)) {
            self->next[i] = *chain;
            *chain = i + 1;
        }
    }
    return GV_OK;
}

static gv_status match_batch(gv_context *context, void *state, const gv_rel_batch *batch) {
    const search *self = state;
    gv_vector values;
    uint64_t *hashes = gv_arena_array(batch->arena, uint64_t, batch->count);
    GV_NEED(hashes);
    GV_TRY(gv_table_read(batch->table, context, batch->arena, self->column, batch->places, batch->count,
                         &values));
    gv_vector_hash(&values, batch->count, false, hashes);
    for (uint32_t i = 0; i < batch->count; i++) {
        for (uint32_t key = self->chains[gv_pair_high(hashes[i]) & self->mask]; key > 0;
             key = self->next[key - 1]) {
            if (gv_keys_are_equal(self->keys, key - 1, &values, i)) {
                GV_TRY(gv_push(self->arena, self->matches, (gv_rel_match){key - 1, batch->rels[i]}));
            }
        }
    }
    return GV_OK;
}

/* Each once. Entries of later or abandoned transactions may be past the table's end. */
static gv_status list_sources(const gv_node_table *table, gv_context *context, gv_arena *arena,
                              const gv_candidates *candidates, gv_node **sources, uint32_t *count) {
    uint64_t *rows = gv_arena_array(arena, uint64_t, candidates->count);
    GV_NEED(rows && (*sources = gv_arena_array(arena, gv_node, candidates->count)));
    for (uint32_t i = 0; i < candidates->count; i++) {
        rows[i] = candidates->items[i].row;
    }
    GV_TRY(gv_sort_by_bits(context, rows, candidates->count, 0, GV_PAIR_SHIFT));
    *count = 0;
    for (uint32_t i = 0; i < candidates->count && rows[i] < table->row_limit; i++) {
        if (i == 0 || rows[i] != rows[i - 1]) {
            (*sources)[(*count)++] = gv_node_make(table->id, (uint32_t)rows[i]);
        }
    }
    return GV_OK;
}

gv_status gv_graph_search_rels(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                               uint32_t column, const gv_vector *keys, uint32_t count,
                               gv_rel_matches *matches) {
    const gv_table *searched = gv_graph_rels(graph, table);
    search self = {column, keys, .arena = arena, .matches = matches};
    gv_candidates candidates;
    gv_node *sources;
    uint32_t source_count;
    GV_TRY(gv_index_candidates(gv_index_on(searched, &column, 1), context, arena, keys, count, &candidates));
    GV_TRY(list_sources(&gv_index_rows(graph, searched)->node, context, arena, &candidates, &sources,
                        &source_count));
    GV_TRY(chain_keys(&self, count));
    return gv_rel_walk_from(&(gv_rel_walk){graph, searched, match_batch, &self}, context, sources,
                            source_count);
}
