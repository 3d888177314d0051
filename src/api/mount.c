/* MOUNT, UNMOUNT and IMPORT DATABASE, and opening an archive as a database. */
#include "api/mount.h"

#include "api/transaction.h"
#include "archive/bundle/bundle.h"

/* Takes MOUNT's own option out, and leaves those of the file system. */
static gv_status take_analyze(gv_context *context, gv_options *options, bool *analyze) {
    GV_TRY(gv_options_boolean(context, options, "analyze", analyze));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < options->count; i++) {
        options->items[kept] = options->items[i];
        kept += !options->items[i].taken;
    }
    options->count = kept;
    return GV_OK;
}

static gv_status open_archive(gv_execution *execution, const char *location, gv_options *options,
                              gv_mount **mount) {
    GV_TRY(gv_mount_open(execution->context, &execution->plugins,
                         execution->connection->settings.scratch_folder, location, options, mount));
    return gv_result_add_warnings(execution->result, (*mount)->archive.warnings.items,
                                  (*mount)->archive.warnings.count);
}

static gv_status import_from(gv_execution *execution, const char *location, gv_options *options) {
    gv_mount *mount = NULL;
    gv_status status;
    GV_TRY_DONE(open_archive(execution, location, options, &mount));
    execution->running = true;
    status = gv_mount_import(mount, execution->context, execution->connection->graph);
done:
    gv_mount_release(mount);
    return status;
}

static gv_status import_packed(gv_execution *execution, const char *location, gv_options *options) {
    gv_unpacked unpacked = {0};
    const char *name;
    gv_status status;
    GV_TRY(gv_archive_location_name(execution->arena, location, &name));
    GV_TRY_DONE(gv_bundle_unpack(execution->context, execution->arena, &execution->plugins, location, options,
                                 execution->connection->settings.scratch_folder, &unpacked));
    status = import_from(execution, unpacked.root, &(gv_options){0});
    if (status == GV_FAILED) {
        gv_error_prefix(execution->context, "In what was unpacked from '%s': ", name);
    }
done:
    gv_unpacked_remove(&unpacked);
    return status;
}

/* A plain tar is read where it is. */
gv_status gv_execution_import(gv_execution *execution) {
    const gv_location *source = &execution->compiled->statement->location;
    const char *location;
    gv_options *options;
    GV_TRY(gv_location_target(execution, source, &location));
    GV_TRY(gv_location_options(execution, source, &options));
    gv_bundle_kind kind = gv_bundle_kind_of(location);
    return (kind == GV_BUNDLE_ZIP || kind == GV_BUNDLE_TAR_GZIP ? import_packed
                                                                : import_from)(execution, location, options);
}

static gv_status record_alone(gv_store *store, gv_context *context, const gv_mount *mount,
                              const gv_options *options) {
    gv_graph *graph;
    GV_TRY(gv_store_begin(store, context, true, &graph));
    gv_status status = gv_mounts_record(graph, context, mount, options);
    if (status != GV_OK) {
        gv_graph_rollback(graph);
        return status;
    }
    return gv_graph_commit(graph, context);
}

/* The catalog of a database that is itself an archive is only in memory, so it may change. */
static gv_status record(gravel_connection *connection, const gv_mount *mount, const gv_options *options) {
    gravel_database *database = connection->database;
    if (database->is_archive && connection->state == GV_AUTOCOMMIT) {
        return record_alone(database->store, &connection->context, mount, options);
    }
    GV_TRY(gv_transaction_enter(connection, true));
    return gv_transaction_leave(
        connection, gv_mounts_record(connection->graph, &connection->context, mount, options), true);
}

/* A read-only database can mount again what it has, which is how it is given credentials. */
gv_status gv_execution_mount(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    gravel_database *database = connection->database;
    gv_context *context = execution->context;
    const char *location;
    gv_options *options;
    bool analyze = false;
    gv_mount *mount = NULL;
    gv_status status;
    GV_TRY(gv_execution_locate(execution, &location, &options));
    GV_TRY(take_analyze(context, options, &analyze));
    GV_TRY_DONE(open_archive(execution, location, options, &mount));
    GV_TRY_DONE(analyze ? gv_mount_analyze(mount, context) : GV_OK);
    GV_TRY_DONE(gv_transaction_enter(connection, false));
    bool is_settled = database->read_only && !database->is_archive && !analyze &&
                      gv_mounts_is_recorded(connection->graph, context, mount);
    GV_TRY_DONE(gv_transaction_leave(connection, GV_OK, false));
    GV_TRY_DONE(gv_mounts_adopt(database->mounts, context, mount, location, options));
    status = is_settled ? GV_OK : record(connection, mount, options);
    if (status != GV_OK) {
        gv_mounts_close(database->mounts, mount);
    }
done:
    gv_mount_release(mount);
    return status;
}

gv_status gv_execution_unmount(gv_execution *execution) {
    gravel_connection *connection = execution->connection;
    const char *location;
    gv_options *options;
    GV_TRY(gv_execution_locate(execution, &location, &options));
    GV_TRY(gv_options_check_all_taken(execution->context, options));
    GV_TRY(gv_archive_location_name(execution->arena, location, &location));
    GV_TRY(gv_transaction_enter(connection, true));
    connection->has_unmounted = true;
    gv_status status = gv_mounts_remove(connection->database->mounts, connection->graph, execution->context,
                                        location, connection);
    return gv_transaction_leave(connection, status, true);
}

gv_status gv_database_mount(gravel_database *database, gv_context *context, const char *location) {
    gv_plugins plugins = gv_database_plugins(database);
    gv_options none = {0};
    gv_mount *mount;
    gv_status status;
    GV_TRY(gv_mount_open(context, &plugins, NULL, location, &none, &mount));
    GV_TRY_DONE(record_alone(database->store, context, mount, &none));
    status = gv_mounts_adopt(database->mounts, context, mount, location, &none);
done:
    gv_mount_release(mount);
    return status;
}

gv_status gv_database_check(gravel_database *database, gv_context *context) {
    GV_TRY(gv_store_check(database->store, context));
    gv_graph *graph;
    GV_TRY(gv_store_begin(database->store, context, false, &graph));
    gv_status status = gv_mounts_check(graph, context);
    gv_graph_rollback(graph);
    return status;
}
