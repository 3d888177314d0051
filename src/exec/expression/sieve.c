/* Conditions that the storage can help with: those between a constant and a property of the nodes that a scan
 * gives. It may test a comparison on the values as they are stored, and rule rows out of a search for text.
 */
#include "exec/expression/entity.h"
#include "exec/expression/rows.h"

enum {
    LEAST_ROWS = 256,
    LEAST_REDUCTION = 3, /* Reading chosen strings costs about this many times as much as reading them all. */
    PAUSE_BATCHES = 32,
};

/* Whether the term can be true only if its first argument holds its second. */
static bool is_search(const gv_expression *expression, bool *at_start) {
    const char *name = expression->kind == GV_EXPRESSION_CALL ? expression->function->name : "";
    *at_start = strcmp(name, "STARTS WITH") == 0 || strcmp(name, "starts_with") == 0 ||
                (expression->kind == GV_EXPRESSION_COMPARE && expression->comparison == GV_EQUAL);
    return *at_start || strcmp(name, "CONTAINS") == 0 || strcmp(name, "ENDS WITH") == 0 ||
           strcmp(name, "ends_with") == 0;
}

/* The nodes and the column that a term reads. GV_STOP unless it is a property of a run of nodes. */
static gv_status find_stored(const gv_term *term, const gv_view *view, gv_node_run *run, uint32_t *column) {
    const gv_expression *property = term->expression;
    if (view->parent || view->count < LEAST_ROWS || property->kind != GV_EXPRESSION_PROPERTY ||
        property->arguments.items[0]->kind != GV_EXPRESSION_VARIABLE) {
        return GV_STOP;
    }
    gv_graph *graph = term->environment->graph;
    gv_vector nodes;
    GV_TRY(gv_view_variable(view, property->arguments.items[0]->slot, &nodes));
    if (!gv_is_node_run(&nodes) || gv_graph_has_deletions(graph)) {
        return GV_STOP;
    }
    *run = (gv_node_run){nodes.integers, view->count};
    *column = gv_columns_find(&gv_graph_catalog(graph)->nodes.items[gv_node_table_id(run->nodes[0])]->columns,
                              property->name);
    return *column == GV_NO_COLUMN ? GV_STOP : GV_OK;
}

gv_status gv_term_test_stored(gv_term *term, gv_view *view, uint8_t **flags) {
    if (term->expression->kind != GV_EXPRESSION_COMPARE ||
        term->arguments[0].constant == term->arguments[1].constant) {
        return GV_STOP;
    }
    bool mirrored = term->arguments[0].constant;
    gv_comparison comparison = term->expression->comparison;
    gv_bound bound = {.comparison = mirrored ? gv_comparison_mirror(comparison) : comparison};
    gv_node_run run;
    gv_operand constant;
    GV_TRY(find_stored(&term->arguments[mirrored], view, &run, &bound.column));
    GV_TRY(gv_term_operand(&term->arguments[!mirrored], view, &constant));
    bound.value = gv_operand_get(&constant, 0);
    GV_NEED(*flags = gv_arena_allocate(view->arena, view->count));
    return gv_graph_test_run(term->environment->graph, view->context, &bound, run, *flags);
}

/* GV_STOP if the term is no such search, or the storage cannot help. */
static gv_status flag_candidates(gv_term *term, gv_view *view, uint8_t **flags) {
    bool at_start;
    if (!is_search(term->expression, &at_start) || !term->arguments[1].constant) {
        return GV_STOP;
    }
    gv_node_run run;
    uint32_t column;
    gv_operand text;
    GV_TRY(find_stored(&term->arguments[0], view, &run, &column));
    GV_TRY(gv_term_operand(&term->arguments[1], view, &text));
    if (text.vector.type->id != GV_TYPE_STRING || text.vector.strings[0].length == 0) {
        return GV_STOP;
    }
    if (!term->pattern) {
        GV_NEED(term->pattern = gv_arena_new(term->arena, gv_text_pattern));
        *term->pattern = (gv_text_pattern){text.vector.strings[0], at_start, term->arena};
    }
    GV_NEED(*flags = gv_arena_allocate(view->arena, view->count));
    return gv_graph_sieve_run(term->environment->graph, view->context, column, term->pattern, run, *flags);
}

gv_status gv_term_sieve(gv_term *term, gv_view *view, uint32_t **rows, uint32_t *count) {
    if (view->count < LEAST_ROWS || term->sieve_pause > 0) {
        term->sieve_pause -= term->sieve_pause > 0;
        return GV_STOP;
    }
    uint8_t *flags;
    term->sieve_pause = PAUSE_BATCHES;
    GV_TRY(flag_candidates(term, view, &flags));
    GV_NEED(*rows = gv_arena_array(view->arena, uint32_t, view->count));
    *count = gv_rows_flagged(flags, true, view->count, *rows);
    if (*count > view->count / LEAST_REDUCTION) {
        return GV_STOP;
    }
    term->sieve_pause = 0;
    return GV_OK;
}
