/* The statements and calls that read graph archives. */
#pragma once

#include "api/execution.h"
#include "archive/mount/registry.h"

/* These two begin what transactions they need. */
gv_status gv_execution_mount(gv_execution *execution);
gv_status gv_execution_unmount(gv_execution *execution);
/* Inside the statement's write transaction, once it is compiled. */
gv_status gv_execution_import(gv_execution *execution);

/* Mounts an archive in a database that is being opened. */
gv_status gv_database_mount(gravel_database *database, gv_context *context, const char *location);
/* Verifies the store, and every archive that it has mounted. */
gv_status gv_database_check(gravel_database *database, gv_context *context);
