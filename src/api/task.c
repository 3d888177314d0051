/* Splitting a query into stages, and running one task of one. */
#include "exec/task/task.h"

#include "api/execution.h"
#include "format/arrow/export.h"
#include "format/settle.h"

gv_status gv_execution_split(gv_execution *execution) {
    const gv_program *program = &execution->compiled->program;
    gravel_stages *stages = execution->stages;
    gv_split split;
    GV_TRY(
        gv_query_split(execution->context, execution->arena, execution->connection->graph, program, &split));
    *stages = (gravel_stages){split.stage_count, split.ends_in_one_task, split.fingerprint};
    return gv_schema_is_settled(&program->schema)
               ? gv_arrow_export_schema(execution->context, &program->schema, &stages->schema)
               : GV_OK;
}

gv_status gv_execution_run_task(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    gv_context *context = execution->context;
    const gravel_task *given = connection->options->task;
    gv_stage_task task = {given->stage,
                          given->fingerprint,
                          {given->first, given->end, given->whole},
                          .bucket_count = given->bucket_count};
    gv_sink *output;
    gv_sink *sink;
    gv_status status;
    GV_TRY(gv_execution_open_input(execution, &task.parcels));
    GV_TRY(
        gv_task_prepare(context, execution->arena, connection->graph, &execution->compiled->program, &task));
    GV_TRY(gv_execution_open_sink(execution, &task.program.schema, &output));
    execution->running = true;
    GV_TRY_DONE(gv_task_sink(execution->arena, &task, output, &sink));
    GV_TRY_DONE(gv_query_run(context, execution->arena, connection->graph, &task.program,
                             execution->parameters, &connection->settings, sink, NULL));
    status = sink->class->finish(sink, context);
done:
    gv_sink_close(output);
    return status;
}

gravel_error *gravel_split(gravel_connection *connection, const char *query,
                           const gravel_execute_options *options, gravel_stages *stages) {
    static const gravel_execute_options defaults;
    gravel_stages found = {0};
    gravel_error *error = gv_execute(&(gv_execution){.connection = connection, .stages = &found}, query,
                                     options ? options : &defaults, NULL);
    if (!error) {
        *stages = found;
    }
    return error;
}
