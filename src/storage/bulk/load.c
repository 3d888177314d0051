/* The steps that loads of nodes and of relationships share. */
#include "storage/bulk/load.h"

#include "base/pool.h"
#include "format/scalar.h"

enum {
    ALWAYS_SMALL = 1000,
    /* New nodes are cheap in segments whatever the table holds. Relationships are not, so for them only
     * memory sets a higher limit, at this much of the budget for each. */
    MOST_SMALL_NODES = 100000,
    BUDGET_PER_SMALL_REL = 4096,
    /* A row costs about this many times more in the log than in a segment. Scattered rows touch every group,
     * so beyond that share of a table it is cheaper to rewrite the groups. */
    LOG_COST = 50,
    SEGMENTS_PER_EXAMPLE = 64,
};

bool gv_load_is_small(const gv_load *load, const gv_context *context, uint64_t rows) {
    const gv_catalog *catalog = gv_graph_catalog(load->graph);
    uint64_t present = load->table.of_rels ? catalog->rels.items[load->table.id]->count
                                           : catalog->nodes.items[load->table.id]->count;
    uint64_t most =
        load->table.of_rels ? gv_memory_limit(context->memory) / BUDGET_PER_SMALL_REL : MOST_SMALL_NODES;
    return rows <= ALWAYS_SMALL || rows <= GV_MIN(present / LOG_COST, most);
}

void gv_load_count_conflicts(gv_load *load, uint64_t rows) {
    bool updates = load->conflict == GV_CONFLICT_UPDATE || load->conflict == GV_CONFLICT_REPLACE;
    *(updates ? &load->updated : &load->skipped) += rows;
}

void gv_load_count_properties(gv_load *load, const gv_vector *values, uint32_t count) {
    load->properties_set += count - (values->nulls ? gv_count_nulls(values->nulls, count) : 0);
}

bool gv_load_overwrites(const gv_load *load, uint32_t column) {
    return column != load->key && (column < load->given_count || load->conflict == GV_CONFLICT_REPLACE);
}

gv_status gv_load_defaults(const gv_load *load, gv_context *context, gv_arena *arena, uint32_t column,
                           uint32_t count, gv_vector *values) {
    gv_value value = gv_graph_column_default(load->graph, load->table, load->columns[column]);
    GV_TRY(gv_vector_repeat(arena, &value, count, values));
    return gv_vector_widen(context, arena, values, count, load->types[column], values);
}

gv_status gv_vector_overlay(gv_context *context, gv_arena *arena, const gv_vector *values,
                            const uint32_t *rows, uint32_t count, gv_vector *target) {
    gv_vector widened;
    GV_TRY(gv_vector_widen(context, arena, values, count, target->type, &widened));
    gv_vector_scatter(&widened, rows, count, target);
    return GV_OK;
}

gv_status gv_group_nodes_scan(gv_graph *graph, gv_context *context, gv_arena *arena, uint32_t table,
                              uint32_t group, gv_group_nodes *found) {
    uint32_t first = group << GV_GROUP_SHIFT;
    uint32_t limit = gv_graph_catalog(graph)->nodes.items[table]->row_limit;
    *found = (gv_group_nodes){.span = first < limit ? GV_MIN(limit - first, GV_GROUP_ROWS) : 0};
    GV_NEED(found->nodes = gv_arena_array(arena, gv_node, found->span));
    return found->span == 0
               ? GV_OK
               : gv_graph_scan_nodes(graph, context, table, first, found->span, found->nodes, &found->count);
}

gv_status gv_load_read_group(const gv_load *load, gv_context *context, gv_arena *arena,
                             const gv_group_nodes *nodes, uint32_t column, uint32_t count,
                             gv_vector *values) {
    GV_TRY(gv_vector_of_nulls(arena, load->types[column], count, values));
    if (nodes->count == 0) {
        return GV_OK;
    }
    gv_vector present;
    GV_TRY(gv_graph_read_nodes(load->graph, context, arena, load->table.id, load->columns[column],
                               nodes->nodes, nodes->count, &present));
    uint32_t *rows = gv_arena_array(arena, uint32_t, nodes->count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < nodes->count; i++) {
        rows[i] = gv_node_row(nodes->nodes[i]) % GV_GROUP_ROWS;
    }
    return gv_vector_overlay(context, arena, &present, rows, nodes->count, values);
}

/* An example is forgotten in time, in case the text has come to compress better. */
typedef struct gv_column_memory {
    gv_segment example;
    uint32_t uses_left;
} column_memory;

gv_status gv_load_writer_open(const gv_load *load, gv_context *context, gv_arena *arena,
                              gv_load_writer *writer) {
    writer->column_count = load->column_count;
    writer->memories =
        gv_arena_zeros(arena, column_memory, (size_t)gv_pool_size(context->pool) * load->column_count);
    GV_NEED(writer->memories);
    return gv_install_file(load->graph, context, &writer->file);
}

gv_status gv_load_write(const gv_load_writer *writer, gv_context *context, gv_arena *arena, uint32_t column,
                        const gv_vector *values, uint32_t count, gv_segment *segment) {
    column_memory *memory = &writer->memories[(size_t)context->worker * writer->column_count + column];
    GV_TRY(gv_segment_write_like(context, arena, writer->file, values, count, &memory->example, segment));
    if (gv_segment_is_example(segment)) {
        *memory = (column_memory){*segment, SEGMENTS_PER_EXAMPLE};
    } else if (memory->uses_left > 0 && --memory->uses_left == 0) {
        memory->example = (gv_segment){0};
    }
    return GV_OK;
}
