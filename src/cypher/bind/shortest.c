/* `MATCH p = shortestPath(...) WHERE all(r IN relationships(p) WHERE ...)` asks for the shortest of the paths
 * that pass, and not for the shortest path if it passes. So such conditions are copied into the search. They
 * also stay in WHERE, which tests the path's two ends. */
#include "cypher/bind/binder.h"

typedef struct substitution {
    gv_binder *binder;
    gv_slot first_slot; /* Of the MATCH, whose variables the search cannot see. */
    gv_slot from;
    gv_slot to;
} substitution;

/* GV_STOP if the condition cannot be part of the search. */
static gv_status copy_condition(const substitution *change, gv_expression **expression) {
    gv_expression *original = *expression;
    if (original->kind == GV_EXPRESSION_VARIABLE) {
        if (original->slot == change->from) {
            GV_NEED(*expression = gv_bound_variable(change->binder, original->position, change->to));
            return GV_OK;
        }
        return original->slot < change->first_slot ? GV_OK : GV_STOP;
    }
    if (gv_expression_iterates(original) || original->kind == GV_EXPRESSION_SUBQUERY ||
        (original->kind == GV_EXPRESSION_CALL && original->function->is_volatile)) {
        return GV_STOP;
    }
    GV_NEED(*expression = gv_expression_copy(change->binder->arena, original));
    GV_EACH (argument, (*expression)->arguments) {
        GV_TRY(copy_condition(change, argument));
    }
    return GV_OK;
}

static bool is_variable(const gv_expression *expression, gv_slot slot) {
    return expression->kind == GV_EXPRESSION_VARIABLE && expression->slot == slot;
}

static bool is_call_on(const gv_expression *expression, const char *name, gv_slot slot) {
    return expression->kind == GV_EXPRESSION_CALL && strcmp(expression->function->name, name) == 0 &&
           is_variable(expression->arguments.items[0], slot);
}

/* The slot that the search has for the items of `list`, or GV_NO_SLOT. */
static gv_slot step_slot(const gv_path_pattern *path, const gv_rel_pattern *rel, const gv_expression *list) {
    if (is_variable(list, rel->slot) || is_call_on(list, "relationships", path->slot)) {
        return rel->repetition->rel;
    }
    return is_call_on(list, "nodes", path->slot) ? rel->repetition->node : GV_NO_SLOT;
}

static gv_status guide(gv_binder *binder, const gv_path_pattern *path, const gv_rel_pattern *rel,
                       const gv_expression *quantifier, gv_slot first_slot) {
    substitution change = {binder, first_slot, quantifier->slot,
                           step_slot(path, rel, quantifier->arguments.items[0])};
    gv_expression *condition = quantifier->arguments.items[1];
    gv_status status = change.to == GV_NO_SLOT ? GV_STOP : copy_condition(&change, &condition);
    if (status != GV_OK) {
        return status == GV_STOP ? GV_OK : status;
    }
    if (quantifier->quantifier == GV_QUANTIFIER_NONE) {
        condition = gv_bound_test(binder, GV_EXPRESSION_NOT, condition);
    }
    gv_expressions terms = {0};
    if (rel->repetition->condition) {
        GV_TRY(gv_add_term(binder, GV_EXPRESSION_AND, &terms, rel->repetition->condition));
    }
    GV_TRY(gv_add_term(binder, GV_EXPRESSION_AND, &terms, condition));
    GV_NEED(rel->repetition->condition = gv_bound_junction(binder, GV_EXPRESSION_AND, &terms));
    return GV_OK;
}

static bool holds_for_every_item(const gv_expression *condition) {
    return condition->kind == GV_EXPRESSION_QUANTIFIER &&
           (condition->quantifier == GV_QUANTIFIER_ALL || condition->quantifier == GV_QUANTIFIER_NONE);
}

gv_status gv_guide_shortest_paths(gv_binder *binder, gv_clause *match, const gv_expressions *conditions,
                                  gv_slot first_slot) {
    GV_EACH (path, match->pattern) {
        GV_EACH (rel, path->rels) {
            if (!rel->repetition || rel->repetition->mode < GV_PATH_SHORTEST) {
                continue;
            }
            GV_EACH (condition, *conditions) {
                GV_TRY(holds_for_every_item(*condition) ? guide(binder, path, rel, *condition, first_slot)
                                                        : GV_OK);
            }
        }
    }
    return GV_OK;
}
