/* Choosing the tables and the rows of a subgraph. */
#include "cypher/hint.h"
#include "exec/algorithm/reader.h"

static bool is_chosen(const gv_choice *choice, const char *name) {
    for (uint32_t i = 0; i < choice->count; i++) {
        if (strcmp(choice->items[i], name) == 0) {
            return true;
        }
    }
    return !choice->items;
}

static gv_status check_label(gv_context *context, const gv_catalog *catalog, const char *name) {
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (table, catalog->nodes) {
        if (*table && gv_node_table_label(*table, name)) {
            return GV_OK;
        }
        for (uint32_t i = 0; *table && i < (*table)->labels.count; i++) {
            gv_suggestion_offer(&suggestion, (*table)->labels.items[i].name);
        }
    }
    gv_error_set(context, GV_NO_POSITION, GV_SCHEMA_ERROR, "UnknownLabel", "There is no label `%s`", name);
    return gv_fail_suggesting(context, &suggestion);
}

static gv_status check_type(gv_context *context, const gv_catalog *catalog, const char *name) {
    if (gv_catalog_rel_table(catalog, name, GV_NO_TABLE, GV_NO_TABLE)) {
        return GV_OK;
    }
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (table, catalog->rels) {
        if (*table) {
            gv_suggestion_offer(&suggestion, (*table)->type);
        }
    }
    gv_error_set(context, GV_NO_POSITION, GV_SCHEMA_ERROR, "UnknownType",
                 "There is no relationship type `%s`", name);
    return gv_fail_suggesting(context, &suggestion);
}

typedef enum coverage {
    NO_ROWS,
    SOME_ROWS,
    ALL_ROWS
} coverage;

static coverage coverage_of(const gv_node_table *table, const gv_choice *labels) {
    coverage covered = labels->items ? NO_ROWS : ALL_ROWS;
    for (uint32_t i = 0; i < labels->count && covered != ALL_ROWS; i++) {
        const gv_label *label = gv_node_table_label(table, labels->items[i]);
        if (label) {
            covered = label->on_all_rows ? ALL_ROWS : SOME_ROWS;
        }
    }
    return covered;
}

static gv_status add_blocks(gv_subgraph *subgraph, const gv_catalog *catalog, const gv_choice *labels) {
    GV_NEED(subgraph->block_of_table = gv_arena_array(subgraph->arena, uint32_t, catalog->nodes.count));
    uint64_t limit = 0;
    for (uint32_t id = 0; id < catalog->nodes.count; id++) {
        const gv_node_table *table = catalog->nodes.items[id];
        coverage covered = table && table->count > 0 ? coverage_of(table, labels) : NO_ROWS;
        subgraph->block_of_table[id] = covered == NO_ROWS ? GV_NO_TABLE : subgraph->blocks.count;
        if (covered != NO_ROWS) {
            /* Until its statement ends, a deleted node may still have relationships. */
            bool is_partial = covered == SOME_ROWS || gv_graph_has_deletions(subgraph->graph);
            GV_TRY(gv_push(subgraph->arena, &subgraph->blocks,
                           (gv_block){table, id, (uint32_t)limit, is_partial}));
            limit += gv_divide_up(table->row_limit, GV_WORD_BITS) * GV_WORD_BITS;
        }
    }
    if (limit > UINT32_MAX - GV_GROUP_ROWS) {
        return gv_fail(subgraph->context, GV_LIMIT_ERROR, "TooManyNodes",
                       "An algorithm takes at most %u nodes; choose fewer with `labels`",
                       UINT32_MAX - GV_GROUP_ROWS);
    }
    subgraph->limit = (uint32_t)limit;
    return GV_OK;
}

static gv_status mark_rows(gv_subgraph *subgraph, const gv_block *block, const gv_choice *labels,
                           uint32_t first) {
    const gv_node_table *table = block->table;
    gv_node nodes[GV_BATCH_ROWS];
    uint8_t has[GV_BATCH_ROWS];
    uint32_t count;
    GV_TRY(gv_graph_scan_nodes(subgraph->graph, subgraph->context, table->id, first, GV_BATCH_ROWS, nodes,
                               &count));
    bool takes_all = coverage_of(table, labels) == ALL_ROWS;
    for (uint32_t label = 0; label < (takes_all ? 1 : labels->count); label++) {
        if (takes_all || !gv_node_table_label(table, labels->items[label])) {
            memset(has, takes_all, count);
        } else {
            GV_TRY(gv_graph_test_label(subgraph->graph, subgraph->context, table->id, labels->items[label],
                                       nodes, count, has));
        }
        for (uint32_t i = 0; i < count; i++) {
            if (has[i]) {
                gv_bit_set(subgraph->present, block->base + gv_node_row(nodes[i]));
            }
        }
    }
    return gv_check_interrupt(subgraph->context);
}

static gv_status mark_block(gv_subgraph *subgraph, const gv_block *block, const gv_choice *labels) {
    uint32_t rows = block->table->row_limit;
    uint32_t first_word = block->base / GV_WORD_BITS;
    for (uint32_t word = 0; word < gv_divide_up(rows, GV_WORD_BITS); word++) {
        subgraph->block_of_word[first_word + word] = (uint32_t)(block - subgraph->blocks.items);
    }
    if (block->is_partial || block->table->count < rows) {
        for (uint32_t first = 0; first < rows; first += GV_BATCH_ROWS) {
            GV_TRY(mark_rows(subgraph, block, labels, first));
        }
        return GV_OK;
    }
    GV_TRY(gv_graph_confirm(subgraph->graph, subgraph->context, &block->table->origin));
    memset(&subgraph->present[first_word], UINT8_MAX, rows / GV_WORD_BITS * sizeof(uint64_t));
    for (uint32_t row = rows - rows % GV_WORD_BITS; row < rows; row++) {
        gv_bit_set(subgraph->present, block->base + row);
    }
    return GV_OK;
}

/* Whether another type's edges join the same tables. The sides of one block and direction are together. */
static bool has_twin(const gv_subgraph *subgraph, uint32_t first_side, const gv_block *far) {
    for (uint32_t i = first_side; i < subgraph->sides.count; i++) {
        if (subgraph->sides.items[i].far_base == far->base) {
            return true;
        }
    }
    return false;
}

static gv_status add_sides(gv_subgraph *subgraph, const gv_block *block, gv_direction direction,
                           const gv_choice *types) {
    uint32_t first_side = subgraph->sides.count;
    GV_EACH (entry, gv_graph_catalog(subgraph->graph)->rels) {
        const gv_rel_table *table = *entry;
        if (!table || table->count == 0 || table->ends[direction] != block->table->id ||
            subgraph->block_of_table[table->ends[!direction]] == GV_NO_TABLE ||
            !is_chosen(types, table->type)) {
            continue;
        }
        const gv_block *far = &subgraph->blocks.items[subgraph->block_of_table[table->ends[!direction]]];
        const uint64_t *far_present = far->is_partial ? &subgraph->present[far->base / GV_WORD_BITS] : NULL;
        subgraph->may_have_surplus = subgraph->may_have_surplus || far->is_partial || table->may_have_loops ||
                                     table->may_have_parallels || has_twin(subgraph, first_side, far);
        GV_TRY(gv_push(subgraph->arena, &subgraph->sides,
                       (gv_side){table, direction, block->base, far->base, far_present}));
        subgraph->edge_limit += direction == GV_FORWARD ? table->count : 0;
        subgraph->degree_limit += table->degrees[direction].greatest;
    }
    return GV_OK;
}

static gv_status connect_block(gv_subgraph *subgraph, gv_block *block, const gv_choice *types) {
    block->first_side[GV_OUTWARD] = block->first_side[GV_EITHER_WAY] = subgraph->sides.count;
    GV_TRY(add_sides(subgraph, block, GV_FORWARD, types));
    block->end_side[GV_OUTWARD] = block->first_side[GV_INWARD] = subgraph->sides.count;
    GV_TRY(add_sides(subgraph, block, GV_BACKWARD, types));
    block->end_side[GV_INWARD] = block->end_side[GV_EITHER_WAY] = subgraph->sides.count;
    return GV_OK;
}

gv_status gv_subgraph_open(gv_subgraph *subgraph, const gv_choice *labels, const gv_choice *types) {
    const gv_catalog *catalog = gv_graph_catalog(subgraph->graph);
    for (uint32_t i = 0; i < labels->count; i++) {
        GV_TRY(check_label(subgraph->context, catalog, labels->items[i]));
    }
    for (uint32_t i = 0; i < types->count; i++) {
        GV_TRY(check_type(subgraph->context, catalog, types->items[i]));
    }
    GV_TRY(add_blocks(subgraph, catalog, labels));
    uint32_t words = gv_subgraph_words(subgraph);
    GV_NEED(subgraph->present = gv_arena_zeros(subgraph->arena, uint64_t, words));
    GV_NEED(subgraph->block_of_word = gv_arena_array(subgraph->arena, uint32_t, words));
    GV_EACH (block, subgraph->blocks) {
        GV_TRY(mark_block(subgraph, block, labels));
        GV_TRY(connect_block(subgraph, block, types));
    }
    for (uint32_t word = 0; word < words; word++) {
        subgraph->vertex_count += (uint32_t)__builtin_popcountll(subgraph->present[word]);
    }
    unsigned threads = gv_pool_size(subgraph->context->pool);
    GV_NEED(subgraph->readers = gv_arena_zeros(subgraph->arena, gv_reader, threads));
    subgraph->reader_count = threads;
    return GV_OK;
}

void gv_subgraph_close(gv_subgraph *subgraph) {
    for (unsigned i = 0; i < subgraph->reader_count; i++) {
        gv_arena_free(&subgraph->readers[i].arena);
    }
    subgraph->reader_count = 0;
}

uint32_t gv_subgraph_vertex(const gv_subgraph *subgraph, gv_node node) {
    uint32_t index = subgraph->block_of_table[gv_node_table_id(node)];
    if (index == GV_NO_TABLE) {
        return GV_NO_VERTEX;
    }
    uint32_t vertex = subgraph->blocks.items[index].base + gv_node_row(node);
    return gv_bit_test(subgraph->present, vertex) ? vertex : GV_NO_VERTEX;
}

uint64_t *gv_subgraph_copy_present(const gv_subgraph *subgraph) {
    return gv_arena_copy(subgraph->arena, subgraph->present, gv_subgraph_words(subgraph) * sizeof(uint64_t));
}

gv_status gv_subgraph_renumber(const gv_subgraph *subgraph, uint32_t *groups) {
    uint32_t *numbers_from_one = gv_new_zeroed(subgraph->context->memory, uint32_t, subgraph->limit);
    GV_NEED(numbers_from_one);
    uint32_t count = 0;
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        uint32_t *number = &numbers_from_one[groups[vertex]];
        if (*number == 0) {
            *number = ++count;
        }
        groups[vertex] = *number - 1;
    }
    gv_free(numbers_from_one);
    return GV_OK;
}
