/* The operators whose rows come from outside the graph: LOAD FROM and procedure calls. */
#include "exec/operator/operator.h"
#include "value/cast.h"

/* Rows from outside, being joined to one row of a batch. */
typedef struct arrival {
    gv_operator *self;
    const gv_batch *input;
    uint32_t row;
    bool has_all_columns; /* Otherwise it has only those that the step binds. */
} arrival;

static gv_status take_rows(gv_context *context, void *opaque, const gv_batch *rows) {
    const arrival *state = opaque;
    gv_operator *self = state->self;
    gv_arena *scratch = self->worker->scratch;
    uint32_t room = self->worker->run->batch_rows;
    gv_arena_mark mark = gv_arena_position(scratch);
    uint32_t *parents = gv_arena_array(scratch, uint32_t, room);
    GV_NEED(parents);
    for (uint32_t i = 0; i < GV_MIN(rows->count, room); i++) {
        parents[i] = state->row;
    }
    if (context->control) {
        context->control->rows_done += rows->count;
    }
    for (uint32_t first = 0; first < rows->count; first += room) {
        for (uint32_t i = 0, column = 0; i < self->step->binds.count; i++) {
            if (state->has_all_columns || self->step->binds.items[i] != GV_NO_SLOT) {
                gv_operator_bind(self, i, gv_vector_from(&rows->columns[column++], first));
            }
        }
        GV_TRY(gv_operator_emit(self, state->input, parents, GV_MIN(rows->count - first, room)));
    }
    gv_arena_rewind(scratch, mark);
    return GV_OK;
}

static gv_status list_bounds(gv_worker *worker, const gv_step *step, gv_request *request) {
    const gv_schema *schema = &step->scan.source->schema;
    gv_bound *bounds = gv_arena_array(&worker->state, gv_bound, step->scan.hints.count);
    GV_NEED(bounds);
    request->bounds = bounds;
    GV_EACH (hint, step->scan.hints) {
        for (uint32_t column = 0; column < schema->count; column++) {
            if (strcmp(schema->items[column].name, hint->name) == 0) {
                gv_bound *bound = &bounds[request->bound_count++];
                *bound = (gv_bound){column, hint->comparison};
                GV_TRY(gv_worker_constant(worker, hint->value, &bound->value));
                break;
            }
        }
    }
    return GV_OK;
}

gv_status gv_load_divide(gv_worker *worker, const gv_step *step, uint64_t row_limit, gv_morsel *morsel,
                         size_t *part_count) {
    gv_source *source = step->scan.source;
    gv_request *request = gv_arena_new(&worker->state, gv_request);
    uint32_t *columns = gv_arena_array(&worker->state, uint32_t, step->binds.count);
    GV_NEED(request && columns);
    *request = (gv_request){columns, .row_limit = row_limit};
    for (uint32_t i = 0; i < step->binds.count; i++) {
        if (step->binds.items[i] != GV_NO_SLOT) {
            columns[request->column_count++] = i;
        }
    }
    GV_TRY(list_bounds(worker, step, request));
    GV_TRY(source->class->start(source, worker->context, request));
    if (worker->context->control) {
        worker->context->control->rows_total += source->rows;
    }
    morsel->span = 1;
    *part_count = source->part_count;
    return GV_OK;
}

/* The planner gives a load one row, at the start of a pipeline, so it is always divided. */
static gv_status load_push(gv_operator *self, gv_batch *batch) {
    gv_source *source = self->step->scan.source;
    return source->class->read(source, self->worker->context, self->morsel.part, take_rows,
                               &(arrival){self, batch});
}

const gv_operator_class gv_load_class = {sizeof(gv_operator), load_push};

/* An integer passes for a float; nothing else is converted. */
static gv_status check_argument(gv_worker *worker, const gv_procedure *procedure, uint32_t index,
                                gv_value *argument) {
    const gv_field *input = &procedure->inputs.items[index];
    gv_kinds kinds = gv_type_kinds(input->type) | GV_KINDS(GV_NULL);
    if (kinds & GV_KINDS(argument->kind)) {
        return GV_OK;
    }
    if (argument->kind == GV_INTEGER && (kinds & GV_KINDS(GV_FLOAT))) {
        gv_value integer = *argument;
        return gv_value_cast(worker->context, worker->scratch, &integer, input->type, argument);
    }
    return gv_fail(worker->context, GV_TYPE_ERROR, "InvalidArgumentType",
                   "The argument `%s` of %s cannot be %s", input->name, procedure->name,
                   gv_kind_name(argument->kind));
}

static gv_status procedure_push(gv_operator *self, gv_batch *batch) {
    gv_worker *worker = self->worker;
    const gv_procedure *procedure = self->step->procedure;
    uint32_t given = self->step->expressions.count;
    gv_vector *columns = gv_arena_array(worker->scratch, gv_vector, given);
    gv_value *arguments = gv_arena_zeros(worker->scratch, gv_value, procedure->inputs.count);
    GV_NEED(columns && arguments);
    for (uint32_t i = 0; i < given; i++) {
        GV_TRY(gv_operator_evaluate(self, i, batch, &columns[i]));
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        for (uint32_t i = 0; i < given; i++) {
            arguments[i] = gv_vector_get(&columns[i], row);
            GV_TRY(check_argument(worker, procedure, i, &arguments[i]));
        }
        GV_TRY(procedure->call(procedure, worker->context, worker->run->graph, arguments, take_rows,
                               &(arrival){self, batch, row, true}));
        /* A procedure without outputs is called for its effect, and leaves the row as it is. */
        GV_TRY(gv_operator_emit(self, batch, &row, procedure->outputs.count == 0));
    }
    return GV_OK;
}

const gv_operator_class gv_procedure_class = {sizeof(gv_operator), procedure_push};
