/* Rewrites of a branch's bound clauses into others that mean the same and plan better. They run before any
 * step is made, so they know the clauses and not the catalog. */
#pragma once

#include "plan/planner.h"

/* clauses.c */

/* Appends a condition to the clause's WHERE. */
gv_status gv_clause_add_condition(gv_planner *planner, gv_clause *clause, gv_expression *condition);
/* Whether a clause other than a projection is where the slot is bound. */
bool gv_clause_binds(const gv_clause *clause, gv_slot slot);
/* Says whether the expression uses a slot that the clause binds. */
gv_status gv_clause_feeds(gv_planner *planner, const gv_clause *clause, const gv_expression *expression,
                          bool *feeds);

/* measures.c: asks of paths, lists and subqueries only what is used: a length, a count, or existence. */
gv_status gv_rewrite_measures(gv_planner *planner, const gv_clauses *clauses);

/* conditions.c */

/* Moves conditions back to the first MATCH that can test them. */
gv_status gv_rewrite_push_conditions(gv_planner *planner, const gv_clauses *clauses);
/* Draws from the conditions of a MATCH, and from each OR among them, what can choose its nodes and types. */
gv_status gv_rewrite_conditions(gv_planner *planner, gv_clause *match);

/* patterns.c */

/* Spells out short repetitions of a fixed length, which can then be ordered and counted hop by hop. */
gv_status gv_rewrite_fixed_lengths(gv_planner *planner, gv_clause *match);
/* Turns an OPTIONAL MATCH into COUNT {} if the clause after it only counts its matches. */
gv_status gv_rewrite_optional_count(gv_planner *planner, gv_clause *optional, const gv_clause *next);
/* Where a grouping wants only the distinct values of some OPTIONAL MATCH clauses, has them take turns, so
 * that their rows add up rather than multiply. */
gv_status gv_rewrite_optional_products(gv_planner *planner, gv_clauses *clauses);
/* Starts from the pattern of an EXISTS {} if that names its nodes and the first MATCH does not. */
gv_status gv_rewrite_leading_exists(gv_planner *planner, gv_clauses *clauses);
