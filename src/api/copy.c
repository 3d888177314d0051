/* COPY in both directions: joining a source or a query to a table, and a query to a file. */
#include "exec/copy/copy.h"

#include "api/execution.h"
#include "api/transaction.h"

static gv_status commit_so_far(gv_context *context, void *state, gv_graph **graph) {
    (void)context;
    gv_execution *execution = state;
    gravel_connection *connection = execution->connection;
    gv_result_count_changes(execution->result, connection->graph);
    GV_TRY(gv_transaction_leave(connection, GV_OK, true));
    GV_TRY(gv_transaction_enter(connection, true));
    *graph = connection->graph;
    return GV_OK;
}

static bool returns_source_unchanged(const gv_clause *load, const gv_clause *project) {
    const gv_projection *projection = &project->projection;
    bool same = !load->where && !project->where && !projection->distinct && projection->order.count == 0 &&
                projection->aggregates.count == 0 && !projection->skip && !projection->limit &&
                projection->items.count == load->columns.count;
    for (uint32_t i = 0; same && i < load->columns.count; i++) {
        const gv_item *item = &projection->items.items[i];
        same = item->slot == load->columns.items[i] &&
               strcmp(item->name, load->source->schema.items[i].name) == 0;
    }
    return same;
}

/* The source of a query that is just `LOAD FROM source RETURN *`. Copying from it directly is quicker, and
 * lets errors name the file and the row. */
static gv_source *plain_source(const gv_query *query) {
    const gv_clauses *clauses = &query->branches.items[0].clauses;
    bool plain = query->branches.count == 1 && clauses->count == 2 &&
                 clauses->items[0]->kind == GV_CLAUSE_LOAD && clauses->items[1]->kind == GV_CLAUSE_PROJECT &&
                 returns_source_unchanged(clauses->items[0], clauses->items[1]);
    return plain ? clauses->items[0]->source : NULL;
}

static gv_status load(gv_execution *execution, gv_copy *copy, gv_options *options) {
    const gv_statement *statement = execution->compiled->statement;
    gv_source *source;
    if (statement->query) {
        GV_TRY(gv_options_check_all_taken(execution->context, options));
        source = statement->mode == GV_RUN ? plain_source(statement->query) : NULL;
    } else {
        GV_TRY(gv_location_open_source(execution, &statement->location, options, gv_copy_expected(copy),
                                       &source));
        GV_TRY(gv_result_add_warnings(execution->result, source->warnings.items, source->warnings.count));
    }
    execution->running = true;
    if (source) {
        return gv_copy_from_source(copy, execution->context, source);
    }
    gv_sink *sink;
    GV_TRY(gv_copy_sink(copy, execution->context, &execution->compiled->program.schema, &sink));
    return gv_execution_run_query(execution, sink);
}

static gv_status report(gv_execution *execution, gv_copy_counts counts) {
    static const char *const names[] = {"inserted", "updated", "skipped"};
    gv_value values[] = {gv_integer((int64_t)counts.inserted), gv_integer((int64_t)counts.updated),
                         gv_integer((int64_t)counts.skipped)};
    return gv_result_set_row(execution->result, names, values, GV_COUNT_OF(names));
}

gv_status gv_execution_copy_from(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    const gv_statement *statement = execution->compiled->statement;
    gv_copy_settings settings = {.table = statement->table,
                                 .plugins = &execution->plugins,
                                 .scratch_folder = connection->settings.scratch_folder,
                                 .commit = connection->state == GV_AUTOCOMMIT ? commit_so_far : NULL,
                                 .commit_state = execution,
                                 .key_maps = &connection->key_maps};
    gv_options *options;
    GV_TRY(gv_location_options(execution, &statement->location, &options));
    gv_copy *copy;
    GV_TRY(gv_copy_open(execution->context, connection->graph, &settings, options, &copy));
    gv_status status = load(execution, copy, options);
    if (status == GV_OK && statement->mode == GV_RUN) {
        status = report(execution, gv_copy_result(copy));
    }
    gv_copy_close(copy);
    return status;
}

gv_status gv_execution_copy_to(gv_execution *execution) {
    const gv_location *location = &execution->compiled->statement->location;
    const char *target;
    gv_options *options;
    gv_sink *sink;
    GV_TRY(gv_location_target(execution, location, &target));
    GV_TRY(gv_location_options(execution, location, &options));
    GV_TRY(gv_sink_open(execution->context, &execution->plugins, target, options,
                        &execution->compiled->program.schema, &sink));
    gv_status status = gv_options_check_all_taken(execution->context, options);
    if (status == GV_OK) {
        status = gv_execution_run_query(execution, sink);
    }
    gv_sink_close(sink);
    return status;
}
