/* An operator runs one step for one worker. It is pushed batches, whose columns are indexed by slot, and
 * pushes its own to the next. The operators of a chain share one array of columns: each may add those that it
 * binds, since a slot is bound in one place only, and one that changes the rows puts the others back once the
 * next returns. No batch is empty. */
#pragma once

#include "exec/run.h"

/* The share of a scan that a worker is to do. */
typedef struct gv_morsel {
    size_t part;
    uint64_t span; /* Rows to a part; 0 for the whole scan. */
    uint64_t run;  /* How often the plan has been begun. */
} gv_morsel;

typedef struct gv_operator {
    gv_status (*push)(struct gv_operator *self, gv_batch *batch);
    struct gv_operator *next;
    const gv_step *step;
    gv_worker *worker;
    gv_evaluator **evaluators; /* One for each of the step's expressions, unless the class makes its own. */
    gv_batch output;
    const gv_batch *argument; /* The plan's. */
    gv_morsel morsel;
} gv_operator;

typedef struct gv_operator_class {
    size_t size; /* Of a struct that starts with a gv_operator, and is otherwise zeros. */
    gv_status (*push)(gv_operator *self, gv_batch *batch);
    gv_status (*open)(gv_operator *self); /* Optional. */
    bool own_evaluators;
} gv_operator_class;

extern const gv_operator_class gv_scan_class, gv_total_class, gv_expand_class, gv_connect_class,
    gv_intersect_class, gv_count_class, gv_paths_class, gv_fold_class, gv_join_class, gv_filter_class,
    gv_compute_class, gv_unwind_class, gv_restore_class, gv_window_class, gv_remember_class, gv_load_class,
    gv_procedure_class, gv_apply_class, gv_union_class, gv_create_class, gv_change_class, gv_delete_class,
    gv_merge_class;

gv_status gv_operator_create(gv_worker *worker, const gv_step *step, gv_operator *next, const gv_batch *frame,
                             const gv_batch *argument, gv_operator **created);

/* A batch with a column for every slot, none of them bound. */
gv_status gv_frame_create(gv_worker *worker, gv_batch *frame);
gv_status gv_worker_evaluator(gv_worker *worker, const gv_expression *expression, gv_evaluator **evaluator);
/* The value of an expression that uses no variable. It lasts as long as the run. */
gv_status gv_worker_constant(gv_worker *worker, const gv_expression *expression, gv_value *value);

/* Sets those of the two that the step has. */
gv_status gv_worker_window(gv_worker *worker, const gv_step *step, uint64_t *skip, uint64_t *limit);

static inline gv_status gv_operator_push(gv_operator *target, gv_batch *batch) {
    gv_arena *scratch = target->worker->scratch;
    gv_arena_mark mark = gv_arena_position(scratch);
    gv_status status = target->push(target, batch);
    gv_arena_rewind(scratch, mark);
    return status;
}

static inline gv_status gv_operator_evaluate(gv_operator *self, uint32_t index, const gv_batch *batch,
                                             gv_vector *result) {
    return gv_evaluate(self->evaluators[index], self->worker->context, self->worker->scratch, batch, result);
}

/* Sets the column of the step's `index`th binding in the operator's own batch, if anything needs it. */
static inline void gv_operator_bind(gv_operator *self, uint32_t index, gv_vector vector) {
    gv_slot slot = self->step->binds.items[index];
    if (slot != GV_NO_SLOT) {
        self->output.columns[slot] = vector;
    }
}

static inline gv_vector gv_node_vector(gv_node *nodes) {
    return (gv_vector){gv_type_plain(GV_TYPE_NODE), .integers = nodes};
}

static inline gv_vector gv_rel_vector(gv_rel *rels) {
    return (gv_vector){gv_type_plain(GV_TYPE_RELATIONSHIP), .rels = rels};
}

/* Pushes on `count` rows, which may be none: what the operator has bound, and for row i the carried columns
 * of the input's row parents[i]. NULL parents means the same rows. */
gv_status gv_operator_emit(gv_operator *self, const gv_batch *input, const uint32_t *parents, uint32_t count);

/* The same for the columns in `slots`, which are replaced in `target` until the next operator returns. */
gv_status gv_operator_push_gathered(gv_operator *self, const gv_batch *source, const gv_slots *slots,
                                    const uint32_t *rows, uint32_t count, gv_batch *target);
/* Pushes on the rows whose count is not 0, with their weights multiplied by it. Overwrites `counts`. */
gv_status gv_operator_emit_counted(gv_operator *self, const gv_batch *input, int64_t *counts);
gv_status gv_fail_count(gv_context *context);

/* Copies the columns in `slots` for some rows into `target`. */
gv_status gv_gather_slots(gv_arena *arena, const gv_batch *batch, const gv_slots *slots, const uint32_t *rows,
                          uint32_t count, gv_batch *target);

/* A column that must hold nodes, as such. */
gv_status gv_worker_nodes(gv_worker *worker, const gv_batch *batch, gv_slot slot, const gv_node **nodes);

/* 0, 1, 2 and so on, for a whole batch. Not to be written to. */
int64_t *gv_row_numbers(void);

/* The operators that the runner knows more of. */

gv_status gv_scan_divide(gv_worker *worker, const gv_step *step, size_t wanted, gv_morsel *morsel,
                         size_t *part_count);
gv_status gv_load_divide(gv_worker *worker, const gv_step *step, uint64_t row_limit, gv_morsel *morsel,
                         size_t *part_count);
gv_status gv_join_prepare(gv_worker *worker, const gv_step *step);
/* After a pipeline's last part: how many parts of rows a join has put aside, and pushing on the matches of
 * one. */
gv_status gv_join_backlog(gv_worker *worker, const gv_step *step, size_t *part_count);
gv_status gv_join_catch_up(gv_operator *self, size_t part);

/* Rows to a part, so that there are about as many parts as wanted and none is very large. */
static inline uint64_t gv_part_span(uint64_t rows, size_t wanted) {
    return GV_MIN(gv_power_of_two(gv_divide_up(rows, wanted)), 8 * GV_GROUP_ROWS);
}
