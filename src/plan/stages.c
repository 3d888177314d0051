/* Only a barrier looks at more than one row, so only a barrier can need an exchange. What it can do on a part
 * of the rows is done before the exchange too, so that few rows travel. The plan has been trimmed, and the
 * steps made here say for themselves what they carry. */
#include "plan/stages.h"

#include "plan/planner.h"
#include "value/number.h"

enum {
    WORD_DIGITS = 18 /* Those of a decimal that is held in a word. */
};

typedef struct cutter {
    gv_planner planner;
    gv_stages *stages;
    gv_stage stage;      /* The one that is growing. */
    gv_slots partitions; /* Rows that agree on all of these are in one task. */
} cutter;

gv_status gv_fail_split(gv_context *context, const char *reason) {
    return gv_fail(context, GV_SEMANTIC_ERROR, "CannotSplit",
                   "The query cannot be split into tasks, because %s", reason);
}

static gv_status check_steps(gv_context *context, const gv_plan *plan) {
    GV_EACH (entry, plan->steps) {
        const gv_step *step = *entry;
        if (step->kind == GV_STEP_PROCEDURE) {
            return gv_fail_split(context, "it calls a procedure, which needs the whole graph in one process");
        }
        if (step->kind == GV_STEP_LOAD) {
            return gv_fail_split(context, "it reads a file or a table with LOAD FROM");
        }
        if (step->kind == GV_STEP_UNION && plan->is_outermost) {
            return gv_fail_split(context, "it is a UNION. Run its branches apart and join their results");
        }
        GV_EACH (child, step->children) {
            GV_TRY(check_steps(context, *child));
        }
    }
    return GV_OK;
}

/* Whether every task gets the same one row from the step, given the same one row. */
static bool is_prelude(const gv_step *step) {
    GV_EACH (expression, step->expressions) {
        if (gv_expression_is_volatile(*expression)) {
            return false;
        }
    }
    return step->kind == GV_STEP_COMPUTE || step->kind == GV_STEP_TOTAL ||
           (step->kind == GV_STEP_BUFFER && !step->skip && !step->limit);
}

/* The scan that tasks share. It is NULL for a query that starts from keys or counts, which one task runs. */
static gv_status find_scan(gv_context *context, const gv_plan *plan, const gv_step **scan) {
    *scan = NULL;
    GV_EACH (entry, plan->steps) {
        const gv_step *step = *entry;
        if (step->kind == GV_STEP_SCAN || step->kind == GV_STEP_AGGREGATE) {
            *scan = gv_step_is_scan(step) ? step : NULL;
            return GV_OK;
        }
        if (!is_prelude(step)) {
            return gv_fail_split(context, "it does not start with a scan of nodes. Put a MATCH first");
        }
    }
    return GV_OK;
}

static gv_status begin_stage(cutter *self, double rows, bool is_one_task) {
    gv_plan *plan = gv_plan_create(&self->planner, 1);
    GV_NEED(plan);
    plan->rows = rows;
    plan->is_root = true;
    plan->is_outermost = true;
    self->stage = (gv_stage){plan, .is_one_task = is_one_task};
    return GV_OK;
}

static gv_status add_copy(cutter *self, const gv_step *step, gv_step **added) {
    gv_plan *plan = self->stage.plan;
    GV_TRY(gv_plan_add(&self->planner, plan, step->kind, 1, 0, added));
    uint32_t id = (*added)->id;
    **added = *step;
    (*added)->id = id;
    plan->rows = step->rows;
    /* A task sees few of the nodes, and may have no room for a table of all. */
    if (step->kind == GV_STEP_AGGREGATE) {
        (*added)->group.dense = false;
    }
    return GV_OK;
}

/* Ends the stage with these columns, and begins one that is given them. */
static gv_status exchange(cutter *self, gv_slots columns, uint32_t key_count) {
    double rows = self->stage.plan->rows;
    self->stage.plan->columns = columns;
    self->stage.key_count = key_count;
    self->partitions = (gv_slots){columns.items, key_count};
    GV_TRY(gv_push(self->planner.arena, self->stages, self->stage));
    GV_TRY(begin_stage(self, rows, key_count == 0));
    GV_TRY(gv_plan_add(&self->planner, self->stage.plan, GV_STEP_LOAD, 1, 2, &self->stage.entry));
    self->stage.entry->binds = columns;
    return GV_OK;
}

/* Under a limit, no task need send more rows than reach to the window's end. */
static gv_status cut_window(cutter *self, const gv_step *step) {
    gv_step *added;
    if (step->limit) {
        GV_TRY(add_copy(self, step, &added));
        added->carried = step->reads;
        added->skip = NULL;
        added->limit = step->skip ? gv_make_call(&self->planner, "+", (gv_expression *)step->limit,
                                                 (gv_expression *)step->skip)
                                  : step->limit;
        GV_NEED(added->limit);
    }
    GV_TRY(exchange(self, step->reads, 0));
    return add_copy(self, step, &added);
}

static const gv_type *argument_type(const cutter *self, const gv_step *step, const gv_aggregate *function) {
    return function->argument == GV_NO_COLUMN
               ? NULL
               : gv_facts(&self->planner, step->reads.items[function->argument])->type;
}

/* The sum of no durations is the integer 0, which cannot be added to the sum of some. */
static bool is_decomposable(const cutter *self, const gv_step *step) {
    GV_EACH (function, step->group.functions) {
        gv_aggregate_kind kind = function->kind;
        bool adds_numbers = (kind == GV_AGGREGATE_SUM || kind == GV_AGGREGATE_AVG) &&
                            !(gv_type_kinds(argument_type(self, step, function)) & GV_KINDS(GV_DURATION));
        if (kind != GV_AGGREGATE_MIN && kind != GV_AGGREGATE_MAX &&
            (function->distinct || !(adds_numbers || kind == GV_AGGREGATE_COUNT))) {
            return false;
        }
    }
    return true;
}

/* The two halves of an aggregation, and the divisions that make averages of what the second gives. */
typedef struct halves {
    gv_step first;
    gv_step second;
    gv_step divisions;
} halves;

static gv_status new_slot(cutter *self, const gv_type *type, gv_slot *slot) {
    GV_NEED(type);
    GV_TRY(gv_planner_slot(&self->planner, "partial", slot));
    gv_facts(&self->planner, *slot)->type = type;
    return GV_OK;
}

/* Adds a function to the first half, and to the second the one that merges its results into `*result`, which
 * is made if it is GV_NO_SLOT. */
static gv_status add_halves(cutter *self, halves *made, gv_aggregate function, gv_slot *result) {
    gv_arena *arena = self->planner.arena;
    const gv_type *type =
        gv_aggregate_type(arena, function.kind, argument_type(self, &made->first, &function));
    gv_slot partial;
    GV_TRY(new_slot(self, type, &partial));
    GV_TRY(*result == GV_NO_SLOT ? new_slot(self, type, result) : GV_OK);
    GV_TRY(gv_push(arena, &made->first.group.functions, function));
    GV_TRY(gv_push(arena, &made->first.binds, partial));
    GV_TRY(gv_push(arena, &made->first.carried, partial));
    gv_aggregate merge = {function.kind == GV_AGGREGATE_COUNT ? GV_AGGREGATE_SUM : function.kind, false,
                          made->first.carried.count - 1, GV_NO_COLUMN};
    GV_TRY(gv_push(arena, &made->second.group.functions, merge));
    GV_TRY(gv_push(arena, &made->second.binds, *result));
    return gv_push(arena, &made->second.carried, *result);
}

/* An average of integers cannot overflow, so their sum is taken as a decimal. */
static gv_status widen_argument(cutter *self, halves *made, gv_aggregate *function) {
    gv_planner *planner = &self->planner;
    const gv_type *type = argument_type(self, &made->first, function);
    if (!gv_type_is_integer(type)) {
        return GV_OK;
    }
    bool is_long = type->id == GV_TYPE_INT64 || type->id == GV_TYPE_UINT64;
    gv_expression *cast = gv_make_unary(
        planner, GV_EXPRESSION_CAST, gv_make_variable(planner, made->first.reads.items[function->argument]));
    GV_NEED(cast);
    cast->type = gv_type_decimal(planner->arena, is_long ? GV_DECIMAL_DIGITS : WORD_DIGITS, 0);
    gv_slot slot;
    gv_step *step;
    GV_TRY(new_slot(self, cast->type, &slot));
    GV_TRY(gv_plan_add(planner, self->stage.plan, GV_STEP_COMPUTE, 1, 1, &step));
    GV_TRY(gv_push(planner->arena, &step->expressions, cast));
    GV_TRY(gv_push(planner->arena, &step->binds, slot));
    function->argument = made->first.reads.count;
    return gv_push(planner->arena, &made->first.reads, slot);
}

static gv_status add_average(cutter *self, halves *made, gv_aggregate function, gv_slot result) {
    gv_planner *planner = &self->planner;
    gv_slot sum = GV_NO_SLOT;
    gv_slot count = GV_NO_SLOT;
    function.kind = GV_AGGREGATE_COUNT;
    GV_TRY(add_halves(self, made, function, &count));
    function.kind = GV_AGGREGATE_SUM;
    GV_TRY(widen_argument(self, made, &function));
    GV_TRY(add_halves(self, made, function, &sum));
    gv_expression *real = gv_make_unary(planner, GV_EXPRESSION_CALL, gv_make_variable(planner, sum));
    gv_expression *divisor = gv_make_call(planner, "nullIf", gv_make_variable(planner, count),
                                          gv_make_literal(planner, gv_integer(0)));
    gv_expression *quotient = gv_make_call(planner, "/", real, divisor);
    GV_NEED(quotient);
    real->function = gv_function_find("toFloat");
    GV_TRY(gv_push(planner->arena, &made->divisions.expressions, quotient));
    return gv_push(planner->arena, &made->divisions.binds, result);
}

static gv_status halve(cutter *self, const gv_step *step, halves *made) {
    gv_arena *arena = self->planner.arena;
    gv_step half = {
        GV_STEP_AGGREGATE,
        .rows = step->rows,
        .cost = step->cost,
        .weight = GV_NO_SLOT,
        .to = GV_NO_SLOT,
        .group = {step->group.key_count, .weight = GV_NO_COLUMN, .rows_taken = step->group.rows_taken}};
    /* The window of a DISTINCT only lets it stop early. */
    if (step->group.functions.count == 0) {
        half.skip = step->skip;
        half.limit = step->limit;
    }
    *made =
        (halves){half, half, {GV_STEP_COMPUTE, .rows = step->rows, .weight = GV_NO_SLOT, .to = GV_NO_SLOT}};
    made->first.group.weight = step->group.weight;
    GV_EACH (slot, step->reads) {
        GV_TRY(gv_push(arena, &made->first.reads, *slot));
    }
    for (uint32_t i = 0; i < step->group.key_count; i++) {
        GV_TRY(gv_push(arena, &made->first.carried, step->reads.items[i]));
        GV_TRY(gv_push(arena, &made->second.carried, step->carried.items[i]));
    }
    for (uint32_t i = 0; i < step->group.functions.count; i++) {
        gv_aggregate function = step->group.functions.items[i];
        gv_slot result = step->binds.items[i];
        function.distinct = false;
        GV_TRY(function.kind == GV_AGGREGATE_AVG ? add_average(self, made, function, result)
                                                 : add_halves(self, made, function, &result));
    }
    made->second.reads = made->first.carried;
    return GV_OK;
}

static gv_status cut_aggregation(cutter *self, const gv_step *step) {
    gv_step *added;
    /* One task runs all that follows a single group, and so has what is remembered of it. */
    uint32_t key_count = step->is_single ? 0 : step->group.key_count;
    if (!is_decomposable(self, step)) {
        GV_TRY(exchange(self, step->reads, key_count));
        return add_copy(self, step, &added);
    }
    halves made;
    GV_TRY(halve(self, step, &made));
    GV_TRY(add_copy(self, &made.first, &added));
    GV_TRY(exchange(self, made.first.carried, key_count));
    GV_TRY(add_copy(self, &made.second, &added));
    return made.divisions.binds.count > 0 ? add_copy(self, &made.divisions, &added) : GV_OK;
}

static bool groups_lie_in_one_task(const cutter *self, const gv_step *step) {
    GV_EACH (slot, self->partitions) {
        if (gv_slots_find(&step->reads, *slot) >= step->group.key_count) {
            return false;
        }
    }
    return self->partitions.count > 0;
}

/* A collapse only saves work, so it may leave equal rows in different tasks. */
static gv_status add_step(cutter *self, const gv_step *step, const gv_step *scan) {
    if (!self->stage.is_one_task && step->kind == GV_STEP_AGGREGATE) {
        if (!step->group.collapses && !groups_lie_in_one_task(self, step)) {
            return cut_aggregation(self, step);
        }
    } else if (!self->stage.is_one_task && (step->kind == GV_STEP_SORT || step->skip || step->limit)) {
        return cut_window(self, step);
    }
    gv_step *added;
    GV_TRY(add_copy(self, step, &added));
    if (step == scan) {
        self->stage.entry = added;
        self->partitions = (gv_slots){step->binds.items, step->binds.items[0] != GV_NO_SLOT};
    }
    return GV_OK;
}

gv_status gv_plan_stages(gv_context *context, gv_arena *arena, const gv_plan *plan, gv_stages *stages) {
    const gv_step *scan;
    GV_TRY(check_steps(context, plan));
    GV_TRY(find_scan(context, plan, &scan));
    gv_blueprint *blueprint = gv_arena_copy(arena, plan->blueprint, sizeof *blueprint);
    GV_NEED(blueprint);
    blueprint->slots.items =
        gv_arena_copy(arena, blueprint->slots.items, blueprint->slots.count * sizeof(gv_slot_facts));
    blueprint->slots.capacity = blueprint->slots.count;
    GV_NEED(blueprint->slots.items || blueprint->slots.count == 0);
    *stages = (gv_stages){0};
    cutter self = {{context, arena, .blueprint = blueprint}, stages};
    GV_TRY(begin_stage(&self, 1, !scan));
    GV_EACH (step, plan->steps) {
        GV_TRY(add_step(&self, *step, scan));
    }
    self.stage.plan->columns = plan->columns;
    return gv_push(arena, stages, self.stage);
}
