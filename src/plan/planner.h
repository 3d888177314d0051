/* The planner's state, and what its files offer each other. Planning appends steps to a plan, clause by
 * clause. */
#pragma once

#include "plan/plan.h"
#include "plan/uses.h"

typedef struct gv_planner {
    gv_context *context;
    gv_arena *arena;
    const gv_catalog *catalog;
    const gv_value *parameters;
    gv_blueprint *blueprint;
    gv_names *warnings;
    bool optimize;
    /* The steps being planned may run after a write of this statement, so the catalog tells only what is
     * likely. */
    bool changing;
    uint32_t distortion;
    const gv_index_rule *index_rules;
    uint32_t index_rule_count;
    gv_graph *graph;     /* To take samples from. */
    gv_slot_set scratch; /* Empty between uses. */
} gv_planner;

/* What later clauses can tell about the rows that a clause gives. */
typedef enum gv_usage {
    GV_USE_ROWS,   /* Everything. */
    GV_USE_COUNTS, /* How many there are of each: weights will do. */
    GV_USE_SET,    /* Only which there are. */
} gv_usage;

typedef struct gv_demand {
    gv_slot_set slots;
    gv_usage usage;
} gv_demand;

static inline gv_slot_facts *gv_facts(const gv_planner *planner, gv_slot slot) {
    return &planner->blueprint->slots.items[slot];
}

/* planner.c: building blocks. Those that return a pointer give NULL if memory is refused or they are given
 * NULL. */

gv_status gv_planner_slot(gv_planner *planner, const char *name, gv_slot *slot);
/* An empty set, with room for the slots made so far. */
gv_status gv_planner_set(gv_planner *planner, gv_slot_set *set);
/* The slots that an expression uses. */
gv_status gv_planner_uses(gv_planner *planner, const gv_expression *expression, gv_slots *slots);

gv_expression *gv_make_variable(gv_planner *planner, gv_slot slot);
gv_expression *gv_make_literal(gv_planner *planner, gv_value value);
gv_expression *gv_make_unary(gv_planner *planner, gv_expression_kind kind, gv_expression *argument);
gv_expression *gv_make_binary(gv_planner *planner, gv_expression_kind kind, gv_expression *left,
                              gv_expression *right);
gv_expression *gv_make_comparison(gv_planner *planner, gv_comparison comparison, gv_expression *left,
                                  gv_expression *right);
gv_expression *gv_make_call(gv_planner *planner, const char *function, gv_expression *left,
                            gv_expression *right);
/* Of one or more. */
gv_expression *gv_make_conjunction(gv_planner *planner, const gv_expressions *parts);
/* A copy with `replacement` for each part that equals `part`, outside subqueries. */
gv_expression *gv_expression_replace(gv_planner *planner, gv_expression *expression,
                                     const gv_expression *part, gv_expression *replacement);

gv_plan *gv_plan_create(gv_planner *planner, double input_rows);
/* Refuses a statement that is sure to need this many steps, if that is too many. */
gv_status gv_planner_check_steps(gv_planner *planner, uint32_t count);
/* Appends a step that gives `growth` rows, and does `work`, for each that it takes. */
gv_status gv_plan_add(gv_planner *planner, gv_plan *plan, gv_step_kind kind, double growth, double work,
                      gv_step **step);
/* Notes, before it binds anything, that the step just added gives at most one row in a run. */
void gv_plan_note_single(gv_plan *plan, gv_step *step);
gv_status gv_plan_insert(gv_planner *planner, gv_plan *plan, uint32_t index, gv_step *step);
/* `slot` may be GV_NO_SLOT, to keep the place. */
gv_status gv_step_bind(gv_planner *planner, gv_step *step, gv_slot slot, const gv_type *type);
/* Makes the step bind the plan's next weight. */
gv_status gv_step_bind_weight(gv_planner *planner, gv_plan *plan, gv_step *step);
/* Adds an expression to the step and plans its subqueries. `type` may be NULL. */
gv_status gv_step_evaluate(gv_planner *planner, gv_step *step, double rows, gv_expression *expression,
                           const gv_type **type);
/* Gives the step a child whose columns are set, and numbers its input rows if it can take many at once. */
gv_status gv_step_adopt(gv_planner *planner, gv_step *step, gv_plan *child);
/* Of all its steps. */
double gv_plan_cost(const gv_plan *plan);

gv_status gv_plan_filter(gv_planner *planner, gv_plan *plan, gv_expression *condition);
gv_status gv_plan_compute(gv_planner *planner, gv_plan *plan, gv_expression *expression, gv_slot slot);
/* The slot that holds the expression's value, which is computed unless it is a variable. */
gv_status gv_plan_value(gv_planner *planner, gv_plan *plan, gv_expression *expression, gv_slot *slot);
/* `factor` may be GV_NO_SLOT. */
gv_status gv_plan_multiply_weight(gv_planner *planner, gv_plan *plan, gv_slot factor);
gv_status gv_plan_unwind(gv_planner *planner, gv_plan *plan, gv_expression *list, gv_slot slot);
/* Makes sure that all earlier steps have finished before the next begins. */
gv_status gv_plan_barrier(gv_planner *planner, gv_plan *plan);

/* query.c */
gv_status gv_plan_query(gv_planner *planner, gv_plan *plan, gv_query *query, const gv_demand *demand);
gv_status gv_plan_subquery(gv_planner *planner, gv_subquery *subquery, double rows);
/* Joins to each row what a child gives for it. */
gv_status gv_plan_apply(gv_planner *planner, gv_plan *plan, gv_plan *child, const gv_slots *columns,
                        bool optional);
/* After a step that drops the slots which the plan was given. */
gv_status gv_plan_restore(gv_planner *planner, gv_plan *plan);

/* rewrite/clauses.c: makes the clauses that are to follow the plan's steps into some that plan better. */
gv_status gv_rewrite_clauses(gv_planner *planner, const gv_plan *plan, gv_clauses *clauses);

/* rewrite/conditions.c: in a filter, `x IN [a, b]` becomes `x = a OR x = b` and so builds no list for each
 * row. */
gv_status gv_rewrite_short_lists(gv_planner *planner, gv_expression *condition);

/* demand.c: what is wanted after each of a branch's clauses, given what is wanted after the last. Only a
 * MATCH is told the slots. */
gv_status gv_plan_demands(gv_planner *planner, const gv_branch *branch, const gv_demand *last,
                          gv_demand **demands);

/* pattern/match.c: MATCH clauses that follow each other, as one pattern. `*count` becomes how many it took.
 */
gv_status gv_plan_match(gv_planner *planner, gv_plan *plan, gv_clause *const *clauses,
                        const gv_demand *demands, uint32_t *count);

/* join.c: joins a child that uses no outer slot, on those conditions that equate a value of each side. It
 * returns the others in `conditions`. `shared` is a node that both sides bind, or GV_NO_SLOT. */
gv_status gv_plan_join(gv_planner *planner, gv_plan *plan, gv_plan *child, gv_slot shared,
                       gv_expressions *conditions);
/* Appends the hint that a condition gives about `subject`'s properties or, for GV_NO_SLOT, about variables.
 */
gv_status gv_plan_hint(gv_planner *planner, const gv_expression *condition, gv_slot subject, gv_hints *hints);

/* projection.c and grouping.c */
gv_status gv_plan_projection(gv_planner *planner, gv_plan *plan, const gv_projection *projection);
gv_status gv_plan_grouping(gv_planner *planner, gv_plan *plan, const gv_items *keys,
                           const gv_items *aggregates);

/* Groups by whatever later steps turn out to need, and counts each group into a weight if asked. */
gv_status gv_plan_collapse(gv_planner *planner, gv_plan *plan, double growth, bool counts);
/* Once the step's keys are known. */
void gv_choose_group_table(const gv_planner *planner, gv_step *step, double rows);

/* batching.c: lets a finished child plan take many rows at once, if it can. */
gv_status gv_plan_number_rows(gv_planner *planner, gv_plan *plan);
/* Whether it pays to ask a finished child plan about one row at a time, and stop at the first match of each.
 */
bool gv_plan_prefers_first_match(const gv_plan *plan);

/* updates.c */
gv_status gv_plan_update(gv_planner *planner, gv_plan *plan, gv_clause *clause);

/* typing.c: plans the expression's subqueries, notes the names that the graph lacks, and finds its type. */
gv_status gv_plan_expression(gv_planner *planner, gv_expression *expression, double rows,
                             const gv_type **type);
/* Whether all its variables are fixed, and so is it. */
bool gv_expression_is_fixed(const gv_planner *planner, const gv_expression *expression);
/* The constant that a variable stands for; otherwise the expression itself. */
const gv_expression *gv_expression_resolve(const gv_planner *planner, const gv_expression *expression);
/* The tables that the items of a list may be in; NULL for any. */
const uint64_t *gv_item_tables(const gv_planner *planner, const gv_expression *list);
const gv_type *gv_aggregate_type(gv_arena *arena, gv_aggregate_kind kind, const gv_type *argument);
/* For `n.key`, where n is in one table and that is its key: the table. Otherwise GV_NO_TABLE. */
uint32_t gv_key_table_of(const gv_planner *planner, const gv_expression *expression);
const gv_type *gv_item_type(const gv_type *list);
bool gv_type_may_hold_entities(const gv_type *type);

/* estimate.c */

/* The work for a row on each side of a hash join. */
#define GV_BUILD_WORK 12.0
#define GV_PROBE_WORK 8.0

/* The columns of this name in the tables that a slot may be in. */
typedef struct gv_column_walk {
    const gv_planner *planner;
    gv_slot slot;
    const char *name;
    uint32_t next;
    const gv_column *column;    /* NULL if this table lacks it. */
    const gv_node_table *nodes; /* NULL for a table of relationships. */
    double rows;
} gv_column_walk;

bool gv_column_walk_next(gv_column_walk *walk);
/* How many entities a slot may stand for. */
double gv_estimate_domain(const gv_planner *planner, gv_slot slot);
double gv_estimate_distinct(const gv_planner *planner, const gv_expression *expression, double rows);
double gv_estimate_selectivity(gv_planner *planner, const gv_expression *condition);
double gv_estimate_work(const gv_expression *expression);
double gv_estimate_length(gv_planner *planner, const gv_expression *list);
/* The value of an integer that is known now, or `otherwise`. */
double gv_estimate_number(gv_planner *planner, const gv_expression *expression, double otherwise);
double gv_graph_size(const gv_catalog *catalog);
double gv_node_total(const gv_catalog *catalog);

/* warnings.c */
typedef enum gv_name_kind {
    GV_NAME_LABEL,
    GV_NAME_TYPE,
    GV_NAME_PROPERTY
} gv_name_kind;
gv_status gv_plan_check_name(gv_planner *planner, gv_name_kind kind, const char *name);
/* Warns of text that is compared with what cannot be text. */
gv_status gv_plan_check_comparison(gv_planner *planner, const gv_type *left, const gv_type *right);

/* Passes over a finished plan. */

/* hoist.c: reads each property where there are the fewest rows. */
gv_status gv_plan_hoist(gv_planner *planner, gv_plan *plan);
/* spread.c: adds buffers where they let more threads work. */
gv_status gv_plan_spread(gv_planner *planner, gv_plan *plan);
/* liveness.c: drops what no step needs, and sets `carried` and `inputs`. */
gv_status gv_plan_trim(gv_planner *planner, gv_plan *plan);
