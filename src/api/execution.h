/* One statement on its way from text to result, while its connection's turn is held. */
#pragma once

#include "api/connection.h"
#include "api/result.h"
#include "format/dataset/interest.h"

typedef struct gv_execution {
    gravel_connection *connection;
    gv_context *context;
    gv_arena *arena; /* Lasts for the statement. */
    gv_plan_key key;
    gv_plugins plugins;
    gravel_result *result;
    /* If set, a query's rows go to the sink that this opens, not to the result. */
    gv_status (*open_sink)(gv_context *context, void *state, const gv_schema *schema, gv_sink **sink);
    void *sink_state;
    gravel_stages *stages; /* If set, the query is only split. */

    gv_compiled *compiled;
    bool cached;  /* The plan cache owns `compiled`. */
    bool running; /* Past compile time, so a statement that writes may have done so. */
    gv_value *parameters;
    GV_ARRAY(gv_source *) sources;
} gv_execution;

/* gravel_execute, for an execution of which only `connection` and the sink's opener are set. */
gravel_error *gv_execute(gv_execution *execution, const char *query, const gravel_execute_options *options,
                         gravel_result **result);

/* gv_value_admit, with the name in the message. */
gv_status gv_parameter_admit(gv_context *context, const gravel_parameter *parameter);
/* Releases the streams among the parameters that nothing has taken over. */
void gv_release_streams(const gravel_execute_options *options);

/* Binds the statement, gathers its parameters and plans its query, if it has one. */
gv_status gv_execution_compile(gv_execution *execution);
/* Runs the query into `sink` and finishes that, or explains it if the statement only asks for that. */
gv_status gv_execution_run_query(gv_execution *execution, gv_sink *sink);
/* The sink that takes a query's rows for the caller. */
gv_status gv_execution_open_sink(gv_execution *execution, const gv_schema *schema, gv_sink **sink);
/* For a compiled query: sets `stages`, or runs the task that the caller's options describe. */
gv_status gv_execution_split(gv_execution *execution);
gv_status gv_execution_run_task(gv_execution *execution);
/* The parameter GRAVEL_INPUT, which the execution closes. NULL if the caller gave no such stream. */
gv_status gv_execution_open_input(gv_execution *execution, gv_source **source);

/* Sets `parameters` in the statement's order. A stream's is null. */
gv_status gv_execution_gather_parameters(gv_execution *execution);
/* NULL if the caller gave none of that name. */
const gravel_parameter *gv_execution_parameter(const gv_execution *execution, const char *name);
/* Fails if the statement uses a stream as anything but a source. `pending` is a source yet to be opened. */
gv_status gv_execution_check_streams(gv_execution *execution, const gv_expression *pending);

/* The parts of a location, evaluated. They last for the statement. */
gv_status gv_location_options(gv_execution *execution, const gv_location *location, gv_options **options);
gv_status gv_location_target(gv_execution *execution, const gv_location *location, const char **target);
/* Compiles a statement that is not in a transaction yet, and gives those two for its own location. */
gv_status gv_execution_locate(gv_execution *execution, const char **target, gv_options **options);
/* Adds the options that tell the source of a LOAD FROM what the query cannot need. */
gv_status gv_location_add_hints(gv_execution *execution, const gv_location *location, gv_options *options);
/* Says which rows and columns of its source such a query wants, or gives NULL if that is not plain. */
gv_status gv_location_interest(gv_execution *execution, const gv_location *location,
                               const gv_interest **interest);
/* Evaluates a bound constant, a literal or a parameter. */
gv_status gv_execution_evaluate(gv_execution *execution, const gv_expression *expression, gv_value *value);
/* Checks that all the options are then taken. The execution closes the source. */
gv_status gv_location_open_source(gv_execution *execution, const gv_location *location, gv_options *options,
                                  const gv_schema *expected, gv_source **source);

gv_status gv_execution_copy_from(gv_execution *execution);
gv_status gv_execution_copy_to(gv_execution *execution);
gv_status gv_execution_export(gv_execution *execution);
