/* Writing a transaction's version down whole: as data files and the bytes of a manifest. */
#pragma once

#include "storage/version/transaction.h"

/* Folds the patches, moves what is left of mostly dead or very small files into the transaction's own (or,
 * with `move_all`, everything), and seals that. Gives the manifest of generation `number`, and what it refers
 * to, which the transaction keeps alive. */
gv_status gv_checkpoint_write(gv_graph *graph, gv_context *context, uint64_t number, bool move_all,
                              gv_holdings *holdings, gv_buffer *manifest);
