/* EXPORT DATABASE, from the snapshot of the connection's transaction or from one of its own. */
#include "archive/write/export.h"

#include "api/export_steps.h"
#include "api/transaction.h"
#include "archive/bundle/bundle.h"
#include "archive/root.h"

static gv_status export_snapshot(gv_execution *execution) {
    gv_context *context = execution->context;
    const gv_location *location = &execution->compiled->statement->location;
    const char *name;
    gv_options *options;
    gv_blueprint blueprint;
    gv_target *target;
    gv_status status;
    GV_TRY(gv_execution_compile(execution));
    GV_TRY(gv_location_target(execution, location, &name));
    GV_TRY(gv_location_options(execution, location, &options));
    GV_TRY(gv_blueprint_start(context, execution->arena, execution->plugins.formats, options, &blueprint));
    if (!blueprint.settings.storage && gv_bundle_kind_of(name) == GV_NO_BUNDLE) {
        GV_TRY(gv_archive_location_name(execution->arena, name, &blueprint.settings.storage));
    }
    bool has_step;
    GV_TRY(gv_execution_export_step(execution, name, options, &blueprint, &has_step));
    if (has_step) {
        return GV_OK;
    }
    GV_TRY(gv_target_open(context, &execution->plugins, name, options,
                          execution->connection->settings.scratch_folder, &target));
    GV_TRY_DONE(gv_options_check_all_taken(context, options));
    GV_TRY_DONE(gv_archive_export(context, execution->connection->graph, &blueprint, target));
    GV_TRY_DONE(
        gv_result_add_warnings(execution->result, blueprint.warnings.items, blueprint.warnings.count));
    status = gv_target_finish(target, context);
done:
    gv_target_close(target);
    return status;
}

gv_status gv_execution_export(gv_execution *execution) {
    GV_TRY(gv_transaction_enter(execution->connection, false));
    return gv_transaction_leave(execution->connection, export_snapshot(execution), false);
}
