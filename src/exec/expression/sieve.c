/* A search for constant text in a stored property first asks the storage which rows it can rule out, and so
 * reads only the strings of the others. */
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

/* GV_STOP if the term is no such search, or the storage cannot help. */
static gv_status flag_candidates(gv_term *term, gv_view *view, uint8_t **flags) {
    gv_text_pattern pattern;
    if (!is_search(term->expression, &pattern.at_start) || !term->arguments[1].constant ||
        term->arguments[0].expression->kind != GV_EXPRESSION_PROPERTY ||
        term->arguments[0].arguments[0].expression->kind != GV_EXPRESSION_VARIABLE) {
        return GV_STOP;
    }
    gv_operand text;
    GV_TRY(gv_term_operand(&term->arguments[1], view, &text));
    if (text.vector.type->id != GV_TYPE_STRING || text.vector.strings[0].length == 0) {
        return GV_STOP;
    }
    pattern.text = text.vector.strings[0];
    gv_graph *graph = term->environment->graph;
    gv_vector subject;
    gv_entity_groups groups;
    GV_TRY(gv_term_evaluate(&term->arguments[0].arguments[0], view, &subject));
    GV_TRY(gv_entities_group(graph, view, &subject, true, &groups));
    const gv_entity_group *group = groups.items;
    uint32_t column = groups.count == 1 && !group->rows && group->node_table
                          ? gv_columns_find(&group->node_table->columns, term->arguments[0].expression->name)
                          : GV_NO_COLUMN;
    GV_NEED(*flags = gv_arena_allocate(view->arena, view->count));
    return column == GV_NO_COLUMN ? GV_STOP
                                  : gv_graph_sieve_nodes(graph, view->context, group->node_table->id, column,
                                                         &pattern, group->nodes, group->count, *flags);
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
