/* Running a statement: finding or parsing it, giving it a transaction, and handing it to whatever does its
 * kind. */
#include <strings.h>

#include "api/collector.h"
#include "api/error.h"
#include "api/execution.h"
#include "api/mount.h"
#include "api/transaction.h"
#include "api/value.h"
#include "base/stack.h"
#include "exec/task/task.h"

enum {
    LIST_CLASS_RATIO = 16
};

gv_status gv_execution_open_sink(gv_execution *execution, const gv_schema *schema, gv_sink **sink) {
    return execution->open_sink
               ? execution->open_sink(execution->context, execution->sink_state, schema, sink)
               : gv_collector_open(execution->context, execution->arena, schema, execution->result, sink);
}

static bool is_in_stages(const gv_execution *execution) {
    return execution->stages || execution->connection->options->task;
}

static gv_status run_into_result(gv_execution *execution) {
    gv_sink *sink;
    if (execution->compiled->statement->mode != GV_RUN) {
        return gv_execution_run_query(execution, gv_discarding_sink());
    }
    if (is_in_stages(execution)) {
        return execution->stages ? gv_execution_split(execution) : gv_execution_run_task(execution);
    }
    GV_TRY(gv_execution_open_sink(execution, &execution->compiled->program.schema, &sink));
    gv_status status = gv_execution_run_query(execution, sink);
    gv_sink_close(sink);
    return status;
}

static gv_status run_on_graph(gv_execution *execution) {
    GV_TRY(gv_execution_compile(execution));
    const gv_statement *statement = execution->compiled->statement;
    const gv_names *warnings = &execution->compiled->program.warnings;
    GV_TRY(gv_result_add_warnings(execution->result, warnings->items, warnings->count));
    if (statement->kind == GV_STATEMENT_QUERY || statement->mode == GV_EXPLAIN) {
        return run_into_result(execution);
    }
    if (statement->kind == GV_STATEMENT_COPY_FROM) {
        return gv_execution_copy_from(execution);
    }
    if (statement->kind == GV_STATEMENT_COPY_TO) {
        return gv_execution_copy_to(execution);
    }
    if (statement->kind == GV_STATEMENT_IMPORT) {
        return gv_execution_import(execution);
    }
    execution->running = true;
    return gv_graph_define(execution->connection->graph, execution->context, &statement->definition);
}

static gv_status run_in_transaction(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    const gv_statement *statement = execution->compiled->statement;
    bool writes = statement->writes && statement->mode != GV_EXPLAIN;
    gv_status status = gv_transaction_enter(connection, writes);
    if (status != GV_OK) {
        execution->running = true;
        return status;
    }
    status = run_on_graph(execution);
    if (status == GV_OK && writes) {
        gv_result_count_changes(execution->result, connection->graph);
    }
    return gv_transaction_leave(connection, status, writes && execution->running);
}

static gv_status accept_extension(gv_context *context, const char *name) {
    static const char *const built_in[] = {"httpfs", "parquet", "json", "csv", "arrow"};
    for (size_t i = 0; i < GV_COUNT_OF(built_in); i++) {
        if (strcasecmp(name, built_in[i]) == 0) {
            return GV_OK;
        }
    }
    return gv_fail(
        context, GV_ARGUMENT_ERROR, "UnknownExtension",
        "There is no extension '%s'. Nothing is downloaded: httpfs, parquet, json, csv and arrow are "
        "built in",
        name);
}

static gv_status checkpoint(gv_execution *execution) {
    if (execution->connection->state != GV_AUTOCOMMIT) {
        return gv_fail(execution->context, GV_TRANSACTION_ERROR, "TransactionOpen",
                       "CHECKPOINT cannot run inside a transaction. End it with COMMIT or ROLLBACK");
    }
    return gv_store_checkpoint(execution->connection->database->store, execution->context);
}

static gv_status back_up(gv_execution *execution) {
    const char *folder;
    gv_options *options;
    GV_TRY(gv_execution_locate(execution, &folder, &options));
    GV_TRY(gv_options_check_all_taken(execution->context, options));
    return gv_store_backup(execution->connection->database->store, execution->context, folder);
}

static gv_status run_command(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    const gv_statement *statement = execution->compiled->statement;
    execution->running = true;
    switch (statement->kind) {
    case GV_STATEMENT_EXTENSION:
        return accept_extension(execution->context, statement->table);
    case GV_STATEMENT_BEGIN:
        return gv_transaction_begin(connection, statement->read_only || connection->options->read_only);
    case GV_STATEMENT_COMMIT:
        return gv_transaction_commit(connection);
    case GV_STATEMENT_ROLLBACK:
        return gv_transaction_rollback(connection);
    case GV_STATEMENT_CHECKPOINT:
        return checkpoint(execution);
    case GV_STATEMENT_BACKUP:
        return back_up(execution);
    case GV_STATEMENT_MOUNT:
        return gv_execution_mount(execution);
    case GV_STATEMENT_UNMOUNT:
        return gv_execution_unmount(execution);
    default:
        return gv_execution_export(execution);
    }
}

/* A plan for a short list may be far too slow for a long one, so each power of 16 has its own. */
static uint64_t parameter_class(const gv_value *value) {
    uint64_t magnitude = 0;
    for (uint32_t count = value->kind == GV_LIST ? value->list.count : 0; count >= LIST_CLASS_RATIO;
         count /= LIST_CLASS_RATIO) {
        magnitude++;
    }
    return magnitude * GV_KIND_COUNT + value->kind;
}

static gv_plan_key key_of(const char *query, const gravel_execute_options *options) {
    gv_plan_key key = {query, strlen(query)};
    /* A plan that one thread made may be too deep for the stack of another. */
    key.hash = gv_hash_bytes(query, key.length) + gv_stack_limit(GV_QUERY_NESTING_LIMIT);
    for (size_t i = 0; i < options->parameter_count; i++) {
        key.hash = gv_hash_combine(key.hash, parameter_class(gv_value_inside(&options->parameters[i].value)));
    }
    return key;
}

static gv_status run_statement(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    execution->result = gv_result_create(connection->database);
    GV_NEED(execution->result);
    execution->compiled = gv_plan_cache_find(&connection->plans, &execution->key);
    execution->cached = execution->compiled != NULL;
    if (!execution->cached) {
        GV_TRY(gv_compiled_parse(execution->context, &execution->key, &execution->compiled));
    }
    const gv_statement *statement = execution->compiled->statement;
    GV_TRY(is_in_stages(execution) ? gv_statement_check_split(execution->context, statement) : GV_OK);
    if (statement->mode != GV_RUN && !statement->query) {
        return gv_fail(execution->context, GV_SEMANTIC_ERROR, "UnsupportedStatement",
                       "EXPLAIN and PROFILE need a query, alone or inside a COPY");
    }
    if (statement->kind != GV_STATEMENT_COPY_FROM && statement->kind != GV_STATEMENT_DEFINE) {
        gv_key_map_shelf_clear(&connection->key_maps);
    }
    bool is_on_graph = statement->kind <= GV_STATEMENT_DEFINE || statement->kind == GV_STATEMENT_IMPORT;
    return is_on_graph ? run_in_transaction(execution) : run_command(execution);
}

static gravel_error *run_in_turn(gv_execution *execution, const char *query) {
    gravel_connection *connection = execution->connection;
    execution->context = &connection->context;
    execution->arena = &connection->scratch;
    execution->key = key_of(query, connection->options);
    execution->plugins = gv_database_plugins(connection->database);
    gv_status status = run_statement(execution);
    gravel_error *error = gv_error_export(execution->context, status, query, !execution->running);
    GV_EACH (source, execution->sources) {
        gv_source_close(*source);
    }
    if (!execution->cached) {
        gv_compiled_free(execution->compiled);
    }
    return error;
}

gravel_error *gv_execute(gv_execution *execution, const char *query, const gravel_execute_options *options,
                         gravel_result **result) {
    gravel_error *error = gv_connection_take_turn(execution->connection, options);
    if (!error) {
        error = run_in_turn(execution, query);
        gv_connection_end_turn(execution->connection);
    }
    gv_release_streams(options);
    if (error || !result) {
        gravel_result_free(execution->result);
    } else {
        *result = execution->result;
    }
    return error;
}

gravel_error *gravel_execute(gravel_connection *connection, const char *query,
                             const gravel_execute_options *options, gravel_result **result) {
    static const gravel_execute_options defaults;
    return gv_execute(&(gv_execution){.connection = connection}, query, options ? options : &defaults,
                      result);
}
