/* A name that the graph lacks matches nothing, which is legal but usually a slip, so the result says so. */
#include "base/suggest.h"
#include "plan/planner.h"

/* Each of these offers a candidate, and says whether it is the name itself. */
static bool offer(gv_suggestion *suggestion, const char *candidate) {
    gv_suggestion_offer(suggestion, candidate);
    return strcmp(candidate, suggestion->wanted) == 0;
}

static bool offer_columns(gv_suggestion *suggestion, const gv_columns *columns) {
    GV_EACH (column, *columns) {
        if (offer(suggestion, column->name)) {
            return true;
        }
    }
    return false;
}

static bool offer_node_table(gv_suggestion *suggestion, gv_name_kind kind, const gv_node_table *table) {
    GV_EACH (label, table->labels) {
        if (kind == GV_NAME_LABEL && offer(suggestion, label->name)) {
            return true;
        }
    }
    return kind == GV_NAME_PROPERTY && offer_columns(suggestion, &table->columns);
}

static bool offer_rel_table(gv_suggestion *suggestion, gv_name_kind kind, const gv_rel_table *table) {
    return kind == GV_NAME_TYPE ? offer(suggestion, table->type)
                                : kind == GV_NAME_PROPERTY && offer_columns(suggestion, &table->columns);
}

gv_status gv_plan_check_name(gv_planner *planner, gv_name_kind kind, const char *name) {
    static const char *const words[] = {"label", "relationship type", "property"};
    if (planner->changing) {
        return GV_OK;
    }
    gv_suggestion suggestion = {.wanted = name};
    GV_EACH (table, planner->catalog->nodes) {
        if (*table && offer_node_table(&suggestion, kind, *table)) {
            return GV_OK;
        }
    }
    GV_EACH (table, planner->catalog->rels) {
        if (*table && offer_rel_table(&suggestion, kind, *table)) {
            return GV_OK;
        }
    }
    const char *warning =
        suggestion.best ? gv_arena_printf(planner->arena, "the %s `%s` does not exist; did you mean `%s`?",
                                          words[kind], name, suggestion.best)
                        : gv_arena_printf(planner->arena, "the %s `%s` does not exist", words[kind], name);
    GV_NEED(warning);
    return gv_names_contain(planner->warnings, warning) ? GV_OK
                                                        : gv_push(planner->arena, planner->warnings, warning);
}
