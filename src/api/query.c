/* Compiling a statement's query, with the plan cache's help, and running it. */
#include "api/execution.h"
#include "api/procedure/procedure.h"

static gv_status open_source(void *state, gv_context *context, const gv_location *location,
                             gv_source **source) {
    (void)context;
    gv_options *options;
    GV_TRY(gv_location_options(state, location, &options));
    GV_TRY(gv_location_add_hints(state, location, options));
    return gv_location_open_source(state, location, options,
                                   location->expected.count > 0 ? &location->expected : NULL, source);
}

static const gv_procedure *procedure_at(void *state, size_t index) {
    const gv_execution *execution = state;
    return gv_procedure_at(execution->connection->database, index);
}

static gv_plan_basis basis_of(const gv_execution *execution) {
    const gravel_connection *connection = execution->connection;
    return (gv_plan_basis){gv_graph_catalog(connection->graph), execution->parameters,
                           connection->database->extensions};
}

static gv_status compile_afresh(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    gv_compiled *compiled = execution->compiled;
    gv_statement *statement = compiled->statement;
    gv_plan_basis basis = basis_of(execution);
    gv_binding binding = {open_source, procedure_at, execution};
    GV_TRY(gv_bind(execution->context, &compiled->arena, &binding, statement));
    GV_TRY(gv_execution_gather_parameters(execution));
    bool copies = statement->kind == GV_STATEMENT_COPY_FROM;
    GV_TRY(gv_execution_check_streams(execution, copies ? statement->location.where : NULL));
    if (!statement->query) {
        return GV_OK;
    }
    GV_TRY(gv_query_prepare(execution->context, &compiled->arena, connection->graph, statement,
                            execution->parameters, &connection->settings, &compiled->program));
    if (statement->kind == GV_STATEMENT_QUERY && execution->sources.count == 0) {
        basis.parameters = execution->parameters;
        execution->cached = gv_plan_cache_add(&connection->plans, &execution->key, &basis, compiled);
    }
    return GV_OK;
}

gv_status gv_execution_compile(gv_execution *execution) {
    if (execution->cached) {
        GV_TRY(gv_execution_gather_parameters(execution));
        gv_plan_basis basis = basis_of(execution);
        if (gv_compiled_suits(execution->compiled, &basis)) {
            return gv_execution_check_streams(execution, NULL);
        }
        gv_plan_cache_remove(&execution->connection->plans, execution->compiled);
        execution->cached = false;
        execution->compiled = NULL;
        GV_TRY(gv_compiled_parse(execution->context, &execution->key, &execution->compiled));
    }
    return compile_afresh(execution);
}

static gv_status run(gv_execution *execution, gv_sink *sink, gv_buffer *profile) {
    gravel_connection *connection = execution->connection;
    execution->running = true;
    GV_TRY(gv_query_run(execution->context, execution->arena, connection->graph,
                        &execution->compiled->program, execution->parameters, &connection->settings, sink,
                        profile));
    return sink->class->finish(sink, execution->context);
}

gv_status gv_execution_run_query(gv_execution *execution, gv_sink *sink) {
    gv_statement_mode mode = execution->compiled->statement->mode;
    if (mode == GV_RUN) {
        return run(execution, sink, NULL);
    }
    gv_status status = GV_OK;
    gv_buffer plan = gv_buffer_make(execution->context->memory);
    if (mode == GV_EXPLAIN) {
        gv_query_explain(&plan, &execution->compiled->program);
    } else {
        GV_TRY_DONE(run(execution, sink, &plan));
    }
    GV_TRY_DONE(gv_buffer_status(&plan));
    status = gv_result_set_lines(execution->result, "plan", gv_buffer_text(&plan));
done:
    gv_buffer_free(&plan);
    return status;
}
