/* The start and the end of a statement. Touched nodes are checked in batches, by looking their keys up. */
#include "storage/change/constraints.h"

#include "storage/change/rel_rules.h"
#include "storage/change/schema.h"
#include "storage/change/touched.h"
#include "storage/native/edges.h"
#include "storage/native/index.h"
#include "value/text.h"

gv_status gv_constraints_watch_rows(gv_writer *writer, const gv_table *table, uint32_t first, uint32_t count,
                                    bool keys_are_sound) {
    return writer->replaying || table->indexes.count == 0
               ? GV_OK
               : gv_touched_add(writer, &writer->statement.touched,
                                (gv_touched_rows){table->node.id, first, count, keys_are_sound});
}

gv_status gv_constraints_watch_nodes(gv_writer *writer, const gv_table *table, const gv_node *nodes,
                                     uint32_t count, bool keys_are_sound) {
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_constraints_watch_rows(writer, table, gv_node_row(nodes[i]), 1, keys_are_sound));
    }
    return GV_OK;
}

gv_status gv_constraints_watch_table(gv_graph *graph, const gv_table *table, bool keys_are_sound) {
    return table->of_rels
               ? gv_rel_rules_suspect_all(graph, table)
               : gv_constraints_watch_rows(graph->writer, table, 0, table->node.row_limit, keys_are_sound);
}

/* One key or constraint, in one table. */
typedef struct uniqueness {
    gv_graph *graph;
    gv_arena *arena;
    const gv_index_rule *rule; /* NULL for the key. */
    const gv_table *table;
    const gv_index *index;
} uniqueness;

static gv_status read_part(const uniqueness *check, gv_context *context, gv_node node, uint32_t part,
                           gv_value *value) {
    const gv_node_table *table = &gv_graph_nodes(check->graph, gv_node_table_id(node))->node;
    const char *name = check->table->node.columns.items[check->index->columns[part]].name;
    gv_vector vector;
    GV_TRY(gv_graph_read_nodes(check->graph, context, check->arena, table->id,
                               gv_columns_find(&table->columns, name), &node, 1, &vector));
    *value = gv_vector_get(&vector, 0);
    return GV_OK;
}

gv_status gv_constraints_report_repeat(gv_context *context, const gv_index_rule *rule,
                                       const gv_value *values) {
    gv_buffer text = gv_buffer_make(context->memory);
    for (uint32_t i = 0; i < rule->property_count; i++) {
        gv_buffer_printf(&text, "%s%s = %s", i > 0 ? " and " : "", rule->properties[i],
                         gv_value_excerpt(context->memory, &values[i]).text);
    }
    gv_error_set(context, GV_NO_POSITION, GV_CONSTRAINT_VALIDATION_FAILED, "DuplicateValue",
                 "Two :%s %s have %s, which constraint '%s' forbids.", rule->label,
                 rule->on_relationships ? "relationships" : "nodes", gv_buffer_text(&text), rule->name);
    gv_buffer_free(&text);
    return GV_FAILED;
}

static gv_status report_duplicate(const uniqueness *check, gv_context *context, const gv_value *values) {
    const gv_node_table *table = &check->table->node;
    if (check->rule) {
        return gv_constraints_report_repeat(context, check->rule, values);
    }
    return gv_fail(context, GV_CONSTRAINT_VALIDATION_FAILED, "DuplicateKey",
                   "%s already has a node with the key %s = %s. To update a node that may exist, use MERGE.",
                   table->name, table->columns.items[table->key_column].name,
                   gv_value_excerpt(context->memory, values).text);
}

/* Fails if `other` is another node under the same rule with the same values. */
static gv_status check_pair(const uniqueness *check, gv_context *context, gv_node node, gv_node other) {
    uint8_t same = node != other;
    if (same && check->rule) {
        GV_TRY(gv_graph_test_label(check->graph, context, gv_node_table_id(other), check->rule->label, &other,
                                   1, &same));
    }
    gv_value values[GV_INDEX_COLUMN_LIMIT];
    for (uint32_t i = 0; same && i < check->index->column_count; i++) {
        gv_value value;
        GV_TRY(read_part(check, context, node, i, &values[i]));
        GV_TRY(read_part(check, context, other, i, &value));
        same = gv_value_compare(GV_EQUAL, &values[i], &value) == GV_TRUE;
    }
    return same ? report_duplicate(check, context, values) : GV_OK;
}

/* Repeats are caught here first, or a look-up of each would list all the others. */
static gv_status check_within(const uniqueness *check, gv_context *context, const gv_vector *keys,
                              const gv_node *nodes, uint32_t count) {
    size_t capacity = gv_power_of_two((uint64_t)count * 2);
    uint64_t *hashes = gv_arena_array(check->arena, uint64_t, count);
    uint32_t *slots = gv_arena_zeros(check->arena, uint32_t, capacity);
    GV_NEED(hashes && slots);
    gv_vector_hash(keys, count, false, hashes);
    for (uint32_t i = 0; i < count; i++) {
        size_t slot = (hashes[i] >> 32) & (capacity - 1);
        while (slots[slot] != 0 && hashes[slots[slot] - 1] != hashes[i]) {
            slot = (slot + 1) & (capacity - 1);
        }
        if (slots[slot] != 0 && !gv_vector_is_null(keys, i)) {
            GV_TRY(check_pair(check, context, nodes[i], nodes[slots[slot] - 1]));
        }
        slots[slot] = i + 1;
    }
    return GV_OK;
}

static gv_status check_against(const uniqueness *check, gv_context *context, const gv_table *table,
                               const gv_index *index, const gv_vector *keys, const gv_node *nodes,
                               uint32_t count) {
    gv_found found;
    GV_TRY(gv_index_find(table, index, context, check->arena, keys, count, &found));
    for (uint32_t i = 0; i < found.count; i++) {
        GV_TRY(check_pair(check, context, nodes[found.keys[i]], found.nodes[i]));
    }
    return GV_OK;
}

static gv_status check_unique(const uniqueness *check, gv_context *context, const gv_node *nodes,
                              uint32_t count) {
    const gv_node_table *table = &check->table->node;
    gv_vector keys;
    GV_TRY(gv_index_read_keys(check->table, check->index, context, check->arena, nodes, count, &keys));
    if (!check->rule && keys.nulls && memchr(keys.nulls, 1, count)) {
        return gv_fail(context, GV_CONSTRAINT_VALIDATION_FAILED, "NullKey",
                       "A node of %s needs a value for its key, '%s'.", table->name,
                       table->columns.items[table->key_column].name);
    }
    if (count > 1) {
        GV_TRY(check_within(check, context, &keys, nodes, count));
    }
    if (!check->rule) {
        return check_against(check, context, check->table, check->index, &keys, nodes, count);
    }
    for (uint32_t id = 0; id < check->graph->root->catalog.nodes.count; id++) {
        const gv_table *other = gv_graph_nodes(check->graph, id);
        const gv_index *index = gv_schema_rule_index(other, check->rule);
        if (index) {
            GV_TRY(check_against(check, context, other, index, &keys, nodes, count));
        }
    }
    return GV_OK;
}

static gv_status check_rule(const uniqueness *check, gv_context *context, const gv_node *nodes,
                            uint32_t count) {
    uint8_t *has = gv_arena_allocate(check->arena, count);
    gv_node *labelled = gv_arena_array(check->arena, gv_node, count);
    GV_NEED(has && labelled);
    GV_TRY(gv_graph_test_label(check->graph, context, check->table->node.id, check->rule->label, nodes, count,
                               has));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        labelled[kept] = nodes[i];
        kept += has[i];
    }
    return kept > 0 ? check_unique(check, context, labelled, kept) : GV_OK;
}

static gv_status check_nodes(gv_graph *graph, gv_context *context, const gv_touched_rows *kind,
                             gv_node *nodes, uint32_t count) {
    const gv_table *table = gv_graph_nodes(graph, kind->table);
    uniqueness check = {graph, &graph->writer->scratch, NULL, table};
    gv_arena_reset(check.arena);
    GV_TRY(gv_table_keep_existing(table, context, nodes, &count));
    check.index = gv_index_on(table, &table->node.key_column, 1);
    if (check.index && !kind->keys_are_sound && count > 0) {
        GV_TRY(check_unique(&check, context, nodes, count));
    }
    GV_EACH (rule, graph->root->rules) {
        check.rule = rule;
        check.index = rule->unique ? gv_schema_rule_index(table, rule) : NULL;
        if (check.index) {
            GV_TRY(check_rule(&check, context, nodes, count));
        }
    }
    return gv_check_interrupt(context);
}

static gv_status check_touched(gv_graph *graph, gv_context *context) {
    gv_node nodes[GV_BATCH_ROWS];
    uint32_t count = 0;
    const gv_statement_state *state = &graph->writer->statement;
    GV_EACH (range, state->touched) {
        const gv_touched_rows *next =
            range + 1 < state->touched.items + state->touched.count ? range + 1 : NULL;
        bool ends_batch =
            !next || next->table != range->table || next->keys_are_sound != range->keys_are_sound;
        for (uint32_t i = 0; i < range->count && gv_graph_nodes(graph, range->table); i++) {
            nodes[count++] = gv_node_make(range->table, range->first + i);
            if (count == GV_BATCH_ROWS) {
                GV_TRY(check_nodes(graph, context, range, nodes, count));
                count = 0;
            }
        }
        if (ends_batch && count > 0) {
            GV_TRY(check_nodes(graph, context, range, nodes, count));
            count = 0;
        }
    }
    return GV_OK;
}

/* Whether the relationship's node at one end has more of its type than is declared. */
static gv_status is_over_limit(gv_graph *graph, gv_context *context, const gv_rel *rel,
                               gv_direction direction, bool *is_over) {
    const gv_table *stored = gv_graph_rels(graph, rel->table);
    *is_over = false;
    if (!stored || !stored->at_most_one[direction]) {
        return GV_OK;
    }
    const gv_rel_table *table = &stored->rel;
    uint32_t row = direction == GV_FORWARD ? rel->source : rel->target;
    uint64_t degree = 0;
    GV_EACH (entry, graph->root->catalog.rels) {
        const gv_rel_table *sibling = *entry;
        if (sibling && sibling->type == table->type && sibling->ends[direction] == table->ends[direction]) {
            gv_adjacency adjacency;
            const gv_edge_group *group;
            GV_TRY(gv_graph_adjacency(graph, context, sibling->id, direction, &adjacency));
            GV_TRY(gv_adjacency_group(&adjacency, context, row, &group));
            degree += gv_edge_group_degree(group, row);
        }
    }
    *is_over = degree > 1;
    return GV_OK;
}

/* One that keeps the limit now can only be made to break it by a later one, which is then watched. */
gv_status gv_constraints_watch_rels(gv_graph *graph, gv_context *context, const gv_table *table,
                                    const gv_rel *rels, uint32_t count) {
    gv_writer *writer = graph->writer;
    bool limited = !writer->replaying && (table->at_most_one[GV_FORWARD] || table->at_most_one[GV_BACKWARD]);
    for (uint32_t i = 0; limited && i < count; i++) {
        bool is_over[2];
        GV_TRY(is_over_limit(graph, context, &rels[i], GV_FORWARD, &is_over[GV_FORWARD]));
        GV_TRY(is_over_limit(graph, context, &rels[i], GV_BACKWARD, &is_over[GV_BACKWARD]));
        if (is_over[GV_FORWARD] || is_over[GV_BACKWARD]) {
            GV_TRY(gv_push(&writer->statement_arena, &writer->statement.limited, rels[i]));
        }
    }
    return GV_OK;
}

static gv_status check_multiplicity(gv_graph *graph, gv_context *context, const gv_rel *rel,
                                    gv_direction direction) {
    bool is_over;
    GV_TRY(is_over_limit(graph, context, rel, direction, &is_over));
    if (!is_over) {
        return GV_OK;
    }
    const gv_rel_table *table = &gv_graph_rels(graph, rel->table)->rel;
    return gv_fail(
        context, GV_CONSTRAINT_VALIDATION_FAILED, "MultiplicityViolated",
        "%s is declared to have at most one relationship %s each node of %s, but one would have more.",
        table->type, direction == GV_FORWARD ? "from" : "to",
        gv_graph_nodes(graph, table->ends[direction])->node.name);
}

static gv_status check_limited(gv_graph *graph, gv_context *context) {
    GV_EACH (rel, graph->writer->statement.limited) {
        GV_TRY(check_multiplicity(graph, context, rel, GV_FORWARD));
        GV_TRY(check_multiplicity(graph, context, rel, GV_BACKWARD));
    }
    return GV_OK;
}

gv_counters *gv_graph_counters(gv_graph *graph) {
    static gv_counters of_a_reader;
    return graph->writer ? &graph->writer->counters : &of_a_reader;
}

void gv_graph_start_statement(gv_graph *graph) {
    if (graph->writer) {
        graph->writer->counters = (gv_counters){0};
    }
}

gv_status gv_graph_end_statement(gv_graph *graph, gv_context *context) {
    gv_writer *writer = graph->writer;
    if (writer) {
        GV_TRY(check_touched(graph, context));
        GV_TRY(check_limited(graph, context));
        GV_TRY(gv_rel_rules_check(graph, context));
        writer->statement = (gv_statement_state){0};
        gv_arena_reset(&writer->statement_arena);
    }
    return GV_OK;
}
