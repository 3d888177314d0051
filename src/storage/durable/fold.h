/* The first half of a checkpoint: turning a version's patches into segments. Only the groups that changed are
 * encoded again, and only the directories of the strips that changed are written. */
#pragma once

#include "storage/version/transaction.h"

/* Leaves the transaction's root with no patches and no recent keys, and with fresh statistics. Its new
 * directories are not stored yet. */
gv_status gv_fold(gv_graph *graph, gv_context *context);
