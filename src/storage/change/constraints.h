/* What must hold when a statement ends, though not in the middle of it: keys are present and unique,
 * constrained properties are unique, and multiplicities are kept. Writes only say what they touched. */
#pragma once

#include "storage/version/transaction.h"

gv_status gv_constraints_watch_rows(gv_writer *writer, const gv_table *table, uint32_t first, uint32_t count,
                                    bool keys_are_sound);
gv_status gv_constraints_watch_nodes(gv_writer *writer, const gv_table *table, const gv_node *nodes,
                                     uint32_t count, bool keys_are_sound);
gv_status gv_constraints_watch_rels(gv_writer *writer, const gv_table *table, const gv_rel *rels,
                                    uint32_t count);
