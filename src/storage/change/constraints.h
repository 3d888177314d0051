/* What must hold when a statement ends, though not in the middle of it: keys are present and unique,
 * constrained properties are unique, and multiplicities are kept. Writes only say what they touched. */
#pragma once

#include "storage/version/transaction.h"

gv_status gv_constraints_watch_rows(gv_writer *writer, const gv_table *table, uint32_t first, uint32_t count,
                                    bool keys_are_sound);
gv_status gv_constraints_watch_nodes(gv_writer *writer, const gv_table *table, const gv_node *nodes,
                                     uint32_t count, bool keys_are_sound);
/* All of a table of either kind, after a change to its rules or to one whole column. */
gv_status gv_constraints_watch_table(gv_graph *graph, const gv_table *table, bool keys_are_sound);
gv_status gv_constraints_watch_rels(gv_graph *graph, gv_context *context, const gv_table *table,
                                    const gv_rel *rels, uint32_t count);

/* Fails, naming the values that two entities have of a rule's properties. */
gv_status gv_constraints_report_repeat(gv_context *context, const gv_index_rule *rule,
                                       const gv_value *values);
