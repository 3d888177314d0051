/* Procedures that a program registers. */
#include "api/connection.h"
#include "api/error.h"
#include "api/procedure/procedure.h"
#include "api/procedure/rows.h"
#include "exec/algorithm/procedures.h"
#include "exec/expression/evaluate.h"
#include "value/cast.h"

typedef struct registered {
    gv_procedure procedure;
    const gv_kinds *input_kinds;
    gravel_procedure given;
} registered;

const gv_procedure *gv_procedure_at(const gravel_database *database, size_t index) {
    for (const gv_extension *extension = database->extensions; extension; extension = extension->next) {
        if (extension->procedure && index-- == 0) {
            return extension->procedure;
        }
    }
    return index < gv_algorithm_count() ? gv_algorithm_at(index)
                                        : gv_catalog_procedure_at(index - gv_algorithm_count());
}

/* Turns the entities in a value into maps, as for a result. */
static gv_status record_entities(gv_context *context, gv_arena *arena, gv_graph *graph, gv_value *value) {
    gv_expression *literal = gv_expression_make(arena, GV_EXPRESSION_LITERAL, GV_NO_POSITION, 0, NULL);
    gv_expression *record = gv_expression_graph_call(arena, GV_GRAPH_RECORD, literal);
    GV_NEED(record);
    literal->value = *value;
    return gv_evaluate_constant(&(gv_environment){.graph = graph}, context, arena, record, 0, value);
}

static gv_status prepare_argument(const registered *self, gravel_rows *rows, gv_graph *graph, uint32_t index,
                                  gv_value *argument) {
    gv_context *context = rows->context;
    const gv_field *input = &self->procedure.inputs.items[index];
    gv_kinds accepted = self->input_kinds[index] & gv_type_kinds(input->type);
    accepted |= accepted == GV_KINDS(GV_FLOAT) ? GV_NUMBER_KINDS : 0;
    if (argument->kind != GV_NULL && !(accepted & GV_KINDS(argument->kind))) {
        return gv_fail(context, GV_TYPE_ERROR, "InvalidArgumentType", "Argument '%s' of %s cannot be a %s",
                       input->name, self->procedure.name, gv_kind_name(argument->kind));
    }
    gv_value given = *argument;
    GV_TRY(gv_value_cast(context, &rows->arena, &given, input->type, argument));
    return argument->kind >= GV_LIST ? record_entities(context, &rows->arena, graph, argument) : GV_OK;
}

static gv_status call_with_rows(const registered *self, gravel_rows *rows, gv_graph *graph,
                                const gv_value *arguments) {
    uint32_t count = self->procedure.inputs.count;
    gv_value *prepared = gv_arena_copy(&rows->arena, arguments, count * sizeof *arguments);
    GV_NEED(prepared);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(prepare_argument(self, rows, graph, i, &prepared[i]));
    }
    const gv_control *previous = gv_connection_mark_callback(rows->context->control);
    gravel_error *error = self->given.call(self->given.state, (const gravel_value *)prepared, count, rows);
    gv_connection_mark_callback(previous);
    GV_TRY(gv_error_import(rows->context, error, GV_PROCEDURE_ERROR, self->procedure.name));
    return rows->status;
}

static gv_status call(const gv_procedure *procedure, gv_context *context, gv_graph *graph,
                      const gv_value *arguments, gv_emit emit, void *emit_state) {
    gravel_rows rows = gv_rows_make(procedure, context, emit, emit_state);
    return gv_rows_finish(&rows, call_with_rows((const registered *)procedure, &rows, graph, arguments));
}

static gv_status install(gv_context *context, gravel_database *database, gv_extension *extension,
                         const void *description) {
    (void)database;
    registered *self = gv_arena_new(&extension->arena, registered);
    GV_NEED(self);
    self->given = *(const gravel_procedure *)description;
    self->procedure.call = call;
    extension->procedure = &self->procedure;
    return gv_signature_parse(context, &extension->arena, self->given.signature, &self->procedure,
                              &self->input_kinds);
}

gravel_error *gravel_register_procedure(gravel_database *database, const gravel_procedure *procedure) {
    return gv_database_extend(database, install, procedure, procedure->release, procedure->state);
}
