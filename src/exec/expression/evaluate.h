/* Evaluating a bound expression over a batch whose columns are indexed by slot. A column that is not bound,
 * or no longer needed, has no type. Kernels are chosen by the types that the vectors have, batch by batch. */
#pragma once

#include "cypher/expression.h"
#include "storage/graph.h"

/* What all the expressions of one statement share. */
typedef struct gv_environment {
    gv_graph *graph;
    const gv_value *parameters;
    int64_t now;
    /* Gives a subquery's value for each row. `*cache` is the evaluator's to keep for it, and starts as NULL;
     * what it points to is allocated from `cache_arena`. */
    gv_status (*run_subquery)(const struct gv_environment *environment, gv_context *context, gv_arena *arena,
                              const gv_subquery *subquery, void **cache, gv_arena *cache_arena,
                              const gv_batch *batch, gv_vector *result);
    gv_value *remembered; /* By slot. */
} gv_environment;

/* An expression with one worker's caches. It notices when the catalog changes. */
typedef struct gv_evaluator gv_evaluator;

/* Cheap: a point query makes its evaluators anew each time. It lives in `arena` and needs no closing. */
gv_status gv_evaluator_create(gv_arena *arena, const gv_environment *environment,
                              const gv_expression *expression, gv_evaluator **evaluator);

/* The result borrows from `arena`, the batch, the evaluator and the graph. */
gv_status gv_evaluate(gv_evaluator *evaluator, gv_context *context, gv_arena *arena, const gv_batch *batch,
                      gv_vector *result);

/* Lists, in ascending order, the rows for which a condition is true. `rows` has room for the whole batch. */
gv_status gv_evaluate_condition(gv_evaluator *evaluator, gv_context *context, gv_arena *arena,
                                const gv_batch *batch, uint32_t *rows, uint32_t *count);

/* The value of an expression that uses no variable from outside itself. `slot_count` is the statement's. */
gv_status gv_evaluate_constant(const gv_environment *environment, gv_context *context, gv_arena *arena,
                               const gv_expression *expression, uint32_t slot_count, gv_value *result);
