/* An index of relationships leads from a value to the sources of those that may have it. A write whose value
 * no index of its type knows is unique, whatever its source's degree. Otherwise both sources are suspects,
 * and the statement's end looks for a repeat among all the relationships of the suspects. */
#include "storage/change/rel_rules.h"

#include "storage/bulk/sort.h"
#include "storage/change/constraints.h"
#include "storage/change/schema.h"
#include "storage/change/touched.h"
#include "storage/native/index.h"

enum {
    BYTES_PER_HASH = 64 /* Of the budget: a growing buffer, its sorted copy, and room for all else. */
};

static gv_status suspect(gv_graph *graph, const gv_table *table, uint32_t first, uint32_t count) {
    return first < gv_index_rows(graph, table)->node.row_limit
               ? gv_touched_add(graph->writer, &graph->writer->statement.suspects,
                                (gv_touched_rows){table->rel.id, first, count})
               : GV_OK;
}

static gv_status sort_hashes(gv_context *context, uint64_t *hashes, size_t count) {
    GV_TRY(gv_sort_by_bits(context, hashes, count, 0, GV_PAIR_SHIFT));
    return gv_sort_by_bits(context, hashes, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT);
}

static gv_status suspect_within(gv_graph *graph, gv_context *context, const gv_rel_batch *written,
                                const gv_vector *keys) {
    uint64_t *hashes = gv_arena_array(written->arena, uint64_t, written->count);
    GV_NEED(hashes);
    gv_vector_hash(keys, written->count, false, hashes);
    uint32_t count = 0;
    for (uint32_t i = 0; i < written->count; i++) {
        hashes[count] = gv_pair(gv_pair_high(hashes[i]), written->rels[i].source);
        count += !gv_vector_is_null(keys, i);
    }
    GV_TRY(gv_sort_by_bits(context, hashes, count, GV_PAIR_SHIFT, GV_PAIR_SHIFT));
    for (uint32_t i = 1; i < count; i++) {
        if (gv_pair_high(hashes[i]) == gv_pair_high(hashes[i - 1])) {
            GV_TRY(suspect(graph, written->table, gv_pair_low(hashes[i - 1]), 1));
            GV_TRY(suspect(graph, written->table, gv_pair_low(hashes[i]), 1));
        }
    }
    return GV_OK;
}

static gv_status suspect_holders(gv_graph *graph, gv_context *context, const gv_rel_batch *written,
                                 const gv_vector *keys, const gv_index_rule *rule) {
    for (uint32_t id = 0; id < graph->root->catalog.rels.count; id++) {
        const gv_table *other = gv_graph_rels(graph, id);
        const gv_index *index = gv_schema_rule_index(other, rule);
        gv_candidates holders = {0};
        GV_TRY(index ? gv_index_candidates(index, context, written->arena, keys, written->count, &holders)
                     : GV_OK);
        GV_EACH (holder, holders) {
            GV_TRY(suspect(graph, other, holder->row, 1));
            GV_TRY(suspect(graph, written->table, written->rels[holder->key].source, 1));
        }
    }
    return suspect_within(graph, context, written, keys);
}

gv_status gv_rel_rules_note_write(gv_graph *graph, gv_context *context, const gv_rel_batch *written,
                                  uint32_t column) {
    const gv_table *table = written->table;
    GV_EACH (index, table->indexes) {
        if (column != GV_NO_COLUMN && !gv_index_covers(index, column)) {
            continue;
        }
        gv_vector keys;
        GV_TRY(gv_index_read_keys_at(table, index, context, written->arena, written->places, written->count,
                                     &keys));
        GV_EACH (rule, graph->root->rules) {
            if (rule->unique && !graph->writer->replaying && gv_schema_rule_index(table, rule) == index) {
                GV_TRY(suspect_holders(graph, context, written, &keys, rule));
            }
        }
        GV_TRY(gv_index_add_rels(graph, context, table, index, &keys, written->rels, written->count));
    }
    return GV_OK;
}

gv_status gv_rel_rules_suspect_all(gv_graph *graph, const gv_table *table) {
    for (uint32_t id = 0; id < graph->root->catalog.rels.count && !graph->writer->replaying; id++) {
        const gv_table *other = gv_graph_rels(graph, id);
        if (other && other->rel.type == table->rel.type && other->indexes.count > 0) {
            GV_TRY(suspect(graph, other, 0, gv_index_rows(graph, other)->node.row_limit));
        }
    }
    return GV_OK;
}

gv_status gv_rel_rules_note_load(gv_writer *writer, const gv_table *table) {
    gv_statement_state *state = &writer->statement;
    bool is_noted =
        state->reloaded.count > 0 && state->reloaded.items[state->reloaded.count - 1] == table->rel.id;
    return is_noted || table->indexes.count == 0
               ? GV_OK
               : gv_push(&writer->statement_arena, &state->reloaded, table->rel.id);
}

/* The search for a repeat under one rule. Where memory is short, it takes a share of the hashes at a time. */
typedef struct inquiry {
    gv_graph *graph;
    const gv_index_rule *rule;
    uint64_t share_count;
    uint64_t share;
    gv_buffer hashes;
    uint64_t repeated;       /* A hash that several have, */
    GV_ARRAY(gv_value) seen; /* and the values, a property at a time, of those that had it so far. */
} inquiry;

static gv_status walk_suspects(inquiry *self, gv_context *context,
                               gv_status (*visit)(gv_context *, void *, const gv_rel_batch *)) {
    gv_node sources[GV_BATCH_ROWS];
    uint32_t count = 0;
    const gv_touched_ranges *suspects = &self->graph->writer->statement.suspects;
    GV_EACH (range, *suspects) {
        gv_rel_walk walk = {self->graph, gv_graph_rels(self->graph, range->table), visit, self, true};
        bool is_last = range + 1 == suspects->items + suspects->count || range[1].table != range->table;
        uint32_t rows = gv_schema_rule_index(walk.table, self->rule) ? range->count : 0;
        for (uint32_t i = 0; i < rows; i++) {
            sources[count++] = gv_node_make(walk.table->rel.ends[GV_FORWARD], range->first + i);
            if (count == GV_BATCH_ROWS || (is_last && i + 1 == rows)) {
                GV_TRY(gv_rel_walk_from(&walk, context, sources, count));
                count = 0;
            }
        }
    }
    return GV_OK;
}

/* The values of a batch under the rule. One that is null, or like NaN equals nothing, makes its row exempt.
 */
typedef struct hashed_batch {
    gv_vector parts[GV_INDEX_COLUMN_LIMIT];
    uint64_t *hashes;
    uint8_t *exempt;
} hashed_batch;

static gv_status hash_batch(const inquiry *self, gv_context *context, const gv_rel_batch *batch,
                            hashed_batch *hashed) {
    const gv_index *index = gv_schema_rule_index(batch->table, self->rule);
    hashed->hashes = gv_arena_array(batch->arena, uint64_t, batch->count);
    hashed->exempt = gv_arena_zeroed(batch->arena, batch->count);
    GV_NEED(hashed->hashes && hashed->exempt);
    for (uint32_t i = 0; i < index->column_count; i++) {
        gv_vector *part = &hashed->parts[i];
        GV_TRY(gv_table_read(batch->table, context, batch->arena, index->columns[i], batch->places,
                             batch->count, part));
        gv_vector_hash(part, batch->count, i > 0, hashed->hashes);
        for (uint32_t row = 0; row < batch->count; row++) {
            hashed->exempt[row] |= !gv_keys_are_equal(part, row, part, row);
        }
    }
    return GV_OK;
}

/* GV_STOP once the share has more than memory should hold. */
static gv_status gather_hashes(gv_context *context, void *state, const gv_rel_batch *batch) {
    inquiry *self = state;
    hashed_batch hashed;
    GV_TRY(hash_batch(self, context, batch, &hashed));
    uint64_t *hashes = hashed.hashes;
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        hashes[count] = hashes[i];
        count += !hashed.exempt[i] && gv_pair_high(hashes[i]) % self->share_count == self->share;
    }
    gv_buffer_append(&self->hashes, hashes, count * sizeof *hashes);
    GV_TRY(gv_buffer_status(&self->hashes));
    size_t most = gv_memory_limit(context->memory) / BYTES_PER_HASH;
    return self->hashes.size / sizeof *hashes > most ? GV_STOP : GV_OK;
}

static bool are_equal(const gv_value *first, const gv_value *second, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (gv_value_compare(GV_EQUAL, &first[i], &second[i]) != GV_TRUE) {
            return false;
        }
    }
    return true;
}

static gv_status compare_row(inquiry *self, gv_context *context, const hashed_batch *hashed, uint32_t row) {
    uint32_t count = self->rule->property_count;
    gv_arena *kept = &self->graph->writer->scratch;
    for (uint32_t i = 0; i < count; i++) {
        gv_value value = gv_vector_get(&hashed->parts[i], row);
        GV_TRY(gv_value_keep(kept, &value));
        GV_TRY(gv_push(kept, &self->seen, value));
    }
    const gv_value *values = self->seen.items + self->seen.count - count;
    for (const gv_value *earlier = self->seen.items; earlier < values; earlier += count) {
        if (are_equal(values, earlier, count)) {
            return gv_constraints_report_repeat(context, self->rule, values);
        }
    }
    return GV_OK;
}

static gv_status compare_batch(gv_context *context, void *state, const gv_rel_batch *batch) {
    inquiry *self = state;
    hashed_batch hashed;
    GV_TRY(hash_batch(self, context, batch, &hashed));
    for (uint32_t i = 0; i < batch->count; i++) {
        if (!hashed.exempt[i] && hashed.hashes[i] == self->repeated) {
            GV_TRY(compare_row(self, context, &hashed, i));
        }
    }
    return GV_OK;
}

/* GV_STOP if the share was too large, and the part of it that was gathered has no repeat. */
static gv_status check_share(inquiry *self, gv_context *context) {
    self->hashes.size = 0;
    gv_status gathered = walk_suspects(self, context, gather_hashes);
    GV_TRY(gathered == GV_STOP ? GV_OK : gathered);
    uint64_t *hashes = (uint64_t *)self->hashes.data;
    size_t count = self->hashes.size / sizeof *hashes;
    GV_TRY(sort_hashes(context, hashes, count));
    for (size_t i = 1; i < count; i++) {
        if (hashes[i] == hashes[i - 1] && (i == 1 || hashes[i] != hashes[i - 2])) {
            self->repeated = hashes[i];
            self->seen.count = 0;
            GV_TRY(walk_suspects(self, context, compare_batch));
        }
    }
    return gathered;
}

static gv_status check_rule(gv_graph *graph, gv_context *context, const gv_index_rule *rule) {
    inquiry self = {graph, rule, .share_count = 1, .hashes = gv_buffer_make(context->memory)};
    gv_status status = GV_OK;
    while (self.share < self.share_count && status == GV_OK) {
        status = check_share(&self, context);
        self.share++;
        if (status == GV_STOP) {
            self.share_count *= 2;
            self.share = 0;
            status = GV_OK;
        }
    }
    gv_buffer_free(&self.hashes);
    return status;
}

static gv_status rebuild_indexes(gv_graph *graph, gv_context *context, uint32_t id) {
    gv_table *table;
    GV_TRY(gv_schema_start_write(graph, context));
    GV_TRY(gv_schema_own(graph, context, (gv_table_id){id, true}, &table));
    GV_EACH (index, table->indexes) {
        GV_TRY(gv_index_build(graph, context, table, index));
    }
    return gv_rel_rules_suspect_all(graph, table);
}

gv_status gv_rel_rules_check(gv_graph *graph, gv_context *context) {
    gv_statement_state *state = &graph->writer->statement;
    GV_EACH (id, state->reloaded) {
        GV_TRY(rebuild_indexes(graph, context, *id));
    }
    if (state->suspects.count == 0) {
        return GV_OK;
    }
    gv_touched_sort(&state->suspects);
    GV_EACH (rule, graph->root->rules) {
        GV_TRY(rule->unique && rule->on_relationships ? check_rule(graph, context, rule) : GV_OK);
    }
    return GV_OK;
}
