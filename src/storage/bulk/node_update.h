/* Giving new values to nodes that exist. */
#pragma once

#include "storage/bulk/load.h"
#include "storage/bulk/shuffle.h"

/* `changes` is flushed. Its pairs have a row as their high number, and its columns are the load's given ones.
 * Of one node's changes the last wins. They go to the log if `to_log` is set; otherwise the columns that they
 * overwrite are rewritten in the groups that they touch, using the pool. */
gv_status gv_node_update(gv_load *load, gv_context *context, gv_shuffle *changes, bool to_log);
