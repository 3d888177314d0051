/* Rewrites a list of clauses into a shorter one with the same meaning. */
#include "plan/planner.h"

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
    return (clause->kind == GV_CLAUSE_MATCH && !clause->optional) || clause->kind == GV_CLAUSE_LOAD;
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
    if (clause->where) {
        gv_expressions conditions = {0};
        GV_TRY(gv_expression_conjuncts(planner->arena, last->where, &conditions));
        GV_TRY(gv_expression_conjuncts(planner->arena, clause->where, &conditions));
        last->where = gv_make_conjunction(planner, &conditions);
        GV_NEED(last->where);
    }
    return GV_OK;
}

gv_status gv_simplify_clauses(gv_planner *planner, gv_clauses *clauses) {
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
