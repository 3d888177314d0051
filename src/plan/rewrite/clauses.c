/* Runs the rewrites, and joins clauses that can be planned as one. */
#include "plan/rewrite/rewrite.h"

gv_status gv_clause_add_condition(gv_planner *planner, gv_clause *clause, gv_expression *condition) {
    gv_expression *where = clause->where;
    if (where && where->kind == GV_EXPRESSION_AND) {
        return gv_push(planner->arena, &where->arguments, condition);
    }
    clause->where = where ? gv_make_binary(planner, GV_EXPRESSION_AND, where, condition) : condition;
    GV_NEED(clause->where);
    return GV_OK;
}

static bool path_binds(const gv_path_pattern *path, gv_slot slot) {
    bool binds = path->slot == slot;
    GV_EACH (node, path->nodes) {
        binds |= node->is_new && node->slot == slot;
    }
    GV_EACH (rel, path->rels) {
        binds |= (rel->is_new && rel->slot == slot) || (rel->repetition && rel->repetition->cost == slot);
    }
    return binds;
}

bool gv_clause_binds(const gv_clause *clause, gv_slot slot) {
    bool binds = clause->slot == slot || gv_slots_contain(&clause->columns, slot) ||
                 (clause->query && gv_slots_contain(&clause->query->columns, slot));
    GV_EACH (path, clause->pattern) {
        binds |= path_binds(path, slot);
    }
    return binds && slot != GV_NO_SLOT;
}

gv_status gv_clause_feeds(gv_planner *planner, const gv_clause *clause, const gv_expression *expression,
                          bool *feeds) {
    gv_slots uses;
    GV_TRY(gv_planner_uses(planner, expression, &uses));
    *feeds = false;
    GV_EACH (slot, uses) {
        *feeds |= gv_clause_binds(clause, *slot);
    }
    return GV_OK;
}

/* CREATE clauses that follow each other are one pattern, so that a script of thousands is one step. */
static bool continues_creation(const gv_clause *last, const gv_clause *clause) {
    bool continues = last->kind == GV_CLAUSE_CREATE && clause->kind == GV_CLAUSE_CREATE;
    GV_EACH (path, clause->pattern) {
        continues = continues && !gv_path_pattern_has_subquery(path);
    }
    return continues;
}

/* A WITH that only passes variables on does nothing but end their scopes, which the binder has seen to. */
static bool only_passes_on(const gv_clause *clause) {
    const gv_projection *projection = &clause->projection;
    GV_EACH (item, projection->items) {
        if (gv_expression_variable(item->expression) != item->slot) {
            return false;
        }
    }
    return clause->kind == GV_CLAUSE_PROJECT && projection->aggregates.count == 0 && !projection->distinct &&
           projection->order.count == 0 && !projection->skip && !projection->limit;
}

/* A shortest path would be searched for under a condition of its own clause, rather than filtered by it. */
static bool takes_conditions(const gv_clause *clause) {
    GV_EACH (path, clause->pattern) {
        GV_EACH (rel, path->rels) {
            if (gv_repetition_is_shortest(rel->repetition)) {
                return false;
            }
        }
    }
    return !clause->optional && (clause->kind == GV_CLAUSE_MATCH || clause->kind == GV_CLAUSE_LOAD ||
                                 (clause->kind == GV_CLAUSE_SUBQUERY && !clause->query->writes));
}

/* Says whether `clause` has become part of the one before it. */
static gv_status absorb(gv_planner *planner, gv_clause *last, const gv_clause *clause, bool *absorbed) {
    *absorbed = continues_creation(last, clause);
    for (uint32_t i = 0; *absorbed && i < clause->pattern.count; i++) {
        GV_TRY(gv_push(planner->arena, &last->pattern, clause->pattern.items[i]));
    }
    if (!planner->optimize || !only_passes_on(clause) || (clause->where && !takes_conditions(last))) {
        return GV_OK;
    }
    *absorbed = true;
    return clause->where ? gv_clause_add_condition(planner, last, clause->where) : GV_OK;
}

static gv_status join_clauses(gv_planner *planner, gv_clauses *clauses) {
    uint32_t count = 0;
    GV_EACH (clause, *clauses) {
        bool absorbed = false;
        GV_TRY(count > 0 ? absorb(planner, clauses->items[count - 1], *clause, &absorbed) : GV_OK);
        clauses->items[count] = *clause;
        count += !absorbed;
    }
    clauses->count = count;
    return GV_OK;
}

static gv_status rewrite_matches(gv_planner *planner, const gv_clauses *clauses) {
    for (uint32_t i = 0; i < clauses->count; i++) {
        gv_clause *clause = clauses->items[i];
        if (clause->kind == GV_CLAUSE_MATCH && clause->optional && i + 1 < clauses->count) {
            GV_TRY(gv_rewrite_optional_count(planner, clause, clauses->items[i + 1]));
        }
        if (clause->kind == GV_CLAUSE_MATCH) {
            GV_TRY(gv_rewrite_conditions(planner, clause));
            GV_TRY(gv_rewrite_fixed_lengths(planner, clause));
        }
    }
    return GV_OK;
}

gv_status gv_rewrite_clauses(gv_planner *planner, const gv_plan *plan, gv_clauses *clauses) {
    if (!planner->optimize) {
        return join_clauses(planner, clauses);
    }
    GV_TRY(gv_rewrite_measures(planner, clauses));
    GV_TRY(gv_rewrite_push_conditions(planner, clauses));
    GV_TRY(join_clauses(planner, clauses));
    GV_TRY(plan->is_single ? gv_rewrite_leading_exists(planner, clauses) : GV_OK);
    GV_TRY(gv_rewrite_optional_products(planner, clauses));
    return rewrite_matches(planner, clauses);
}
