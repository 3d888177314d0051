/* Calling an algorithm. It runs to its end before the first row is emitted, so the rest of the query may
 * write to the graph. Rows come in the order of tables and of their rows. */
#include "exec/algorithm/procedures.h"

#include "exec/algorithm/request.h"

typedef struct algorithm {
    gv_procedure procedure;
    gv_algorithm *run;
    unsigned options; /* Of gv_algorithm_option. */
    gv_algorithm_settings defaults;
} algorithm;

static void gather(const gv_vertex_column *column, const uint32_t *vertices, uint32_t count,
                   gv_vector *vector) {
    for (uint32_t i = 0; i < count; i++) {
        if (column->reals) {
            vector->reals[i] = column->reals[vertices[i]];
        } else {
            vector->integers[i] =
                column->numbers ? column->numbers[vertices[i]] : (int64_t)column->counts[vertices[i]];
        }
    }
}

/* The catalog may change under it, so it uses only what the subgraph has copied. */
static gv_status emit_rows(const gv_subgraph *subgraph, const gv_schema *outputs,
                           const gv_algorithm_result *result, gv_emit emit, void *emit_state) {
    gv_vector columns[1 + GV_COUNT_OF(result->columns)];
    uint32_t *vertices = gv_arena_array(subgraph->arena, uint32_t, GV_BATCH_ROWS);
    GV_NEED(vertices);
    for (uint32_t i = 0; i < outputs->count; i++) {
        GV_TRY(gv_vector_allocate(subgraph->arena, outputs->items[i].type, GV_BATCH_ROWS, &columns[i]));
    }
    for (uint32_t first = 0; first < subgraph->limit;) {
        gv_batch batch = {columns, outputs->count};
        for (; first < subgraph->limit && batch.count + GV_WORD_BITS <= GV_BATCH_ROWS;
             first += GV_WORD_BITS) {
            const gv_block *block = gv_subgraph_block(subgraph, first);
            gv_node origin = gv_node_make(block->table_id, 0) - block->base;
            GV_EACH_BIT (vertex, result->yielded, first, first + GV_WORD_BITS) {
                vertices[batch.count] = vertex;
                columns[0].integers[batch.count++] = origin + vertex;
            }
        }
        for (uint32_t i = 1; i < outputs->count; i++) {
            gather(&result->columns[i - 1], vertices, batch.count, &columns[i]);
        }
        GV_TRY(emit(subgraph->context, emit_state, &batch));
        GV_TRY(gv_check_interrupt(subgraph->context));
    }
    return GV_OK;
}

static gv_status compute(const algorithm *self, gv_subgraph *subgraph, const gv_value *options,
                         gv_algorithm_result *result) {
    gv_algorithm_settings settings = self->defaults;
    GV_TRY(gv_algorithm_prepare(subgraph, options, self->options, &settings));
    result->yielded = subgraph->present;
    return subgraph->vertex_count > 0 ? self->run(subgraph, &settings, result) : GV_OK;
}

static gv_status call(const gv_procedure *procedure, gv_context *context, gv_graph *graph,
                      const gv_value *arguments, gv_emit emit, void *emit_state) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_subgraph subgraph = {graph, context, &arena};
    gv_algorithm_result result = {0};
    gv_graph_hold_pins(graph, context);
    gv_status status = compute((const algorithm *)procedure, &subgraph, &arguments[0], &result);
    gv_subgraph_close(&subgraph);
    gv_graph_restore_pins(graph, context);
    if (status == GV_OK) {
        status = emit_rows(&subgraph, &procedure->outputs, &result, emit, emit_state);
    } else if (status == GV_FAILED && context->error.kind != GV_INTERRUPTED) {
        gv_error_prefix(context, "%s: ", procedure->name);
    }
    gv_arena_free(&arena);
    return status;
}

#define PROCEDURE(name, ...)                                                                                 \
    {                                                                                                        \
        name, GV_SCHEMA(GV_FIELD("options", MAP)),                                                           \
            .outputs = GV_SCHEMA(GV_FIELD("node", NODE), __VA_ARGS__), .call = call,                         \
            .yields_every_node = true                                                                        \
    }

static const algorithm algorithms[] = {
    {PROCEDURE("page_rank", GV_FIELD("rank", FLOAT64)),
     gv_page_rank,
     GV_TAKES_DIRECTED | GV_TAKES_WEIGHT | GV_TAKES_ITERATIONS | GV_TAKES_DAMPING | GV_READS_BOTH_WAYS,
     {.max_iterations = 100, .damping_factor = 0.85, .tolerance = 1e-7}},
    {PROCEDURE("wcc", GV_FIELD("component", INT64)), gv_weak_components, GV_IGNORES_DIRECTION},
    {PROCEDURE("scc", GV_FIELD("component", INT64)), gv_strong_components},
    {PROCEDURE("bfs", GV_FIELD("distance", INT64)), gv_hop_distances, GV_TAKES_DIRECTED | GV_TAKES_SOURCE},
    {PROCEDURE("sssp", GV_FIELD("distance", FLOAT64)), gv_weighted_distances,
     GV_TAKES_DIRECTED | GV_TAKES_SOURCE | GV_TAKES_WEIGHT},
    {PROCEDURE("lcc", GV_FIELD("triangles", INT64), GV_FIELD("lcc", FLOAT64)), gv_clustering,
     GV_TAKES_DIRECTED},
    {PROCEDURE("kcore", GV_FIELD("core", INT64)), gv_cores, GV_TAKES_DIRECTED | GV_TAKES_K},
    {PROCEDURE("cdlp", GV_FIELD("community", INT64)),
     gv_label_propagation,
     GV_TAKES_DIRECTED | GV_TAKES_ITERATIONS,
     {.max_iterations = 10}},
    {PROCEDURE("louvain", GV_FIELD("community", INT64)),
     gv_louvain,
     GV_READS_BOTH_WAYS | GV_TAKES_DIRECTED | GV_TAKES_WEIGHT | GV_TAKES_ITERATIONS | GV_TAKES_RESOLUTION,
     {.max_iterations = 20, .resolution = 1, .threshold = 1e-7}},
};

size_t gv_algorithm_count(void) {
    return GV_COUNT_OF(algorithms);
}

const gv_procedure *gv_algorithm_at(size_t index) {
    return &algorithms[index].procedure;
}
