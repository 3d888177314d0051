/* A name that the graph lacks matches nothing, and so does a comparison of text with another kind. That is
 * legal but usually a slip, so the result says so. */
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

static gv_status warn(gv_planner *planner, const char *warning) {
    GV_NEED(warning);
    return gv_names_contain(planner->warnings, warning) ? GV_OK
                                                        : gv_push(planner->arena, planner->warnings, warning);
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
    return warn(planner, warning);
}

gv_status gv_plan_check_comparison(gv_planner *planner, const gv_type *left, const gv_type *right) {
    bool is_left_text = left->id == GV_TYPE_STRING;
    gv_kinds other = gv_type_kinds(is_left_text ? right : left);
    if (is_left_text == (right->id == GV_TYPE_STRING) || other == 0 || (other & GV_KINDS(GV_STRING))) {
        return GV_OK;
    }
    return warn(planner,
                gv_arena_printf(planner->arena,
                                "STRING and %s values are compared, but are never equal or in any order; "
                                "convert one of them, as in date('2024-01-31') or toInteger('7')",
                                gv_kind_name((gv_kind)__builtin_ctz(other))));
}
