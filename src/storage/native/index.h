/* An index of a table: a few immutable runs, and a hash table of the keys written since. Nothing is ever
 * taken out of either. They give candidates, which are compared with the rows as the reader's version has
 * them. The key of an index of several columns is a hash of their values. An index of relationships
 * leads to the rows of their sources. */
#pragma once

#include "storage/native/column.h"
#include "storage/version/transaction.h"

/* NULL if the table has no index of just these columns, in this order. */
gv_index *gv_index_on(const gv_table *table, const uint32_t *columns, uint32_t count);
bool gv_index_covers(const gv_index *index, uint32_t column);

/* Null where any of the columns is. */
gv_status gv_index_read_keys(const gv_table *table, const gv_index *index, gv_context *context,
                             gv_arena *arena, const gv_node *nodes, uint32_t count, gv_vector *keys);
gv_status gv_index_read_keys_at(const gv_table *table, const gv_index *index, gv_context *context,
                                gv_arena *arena, const gv_place *places, uint32_t count, gv_vector *keys);

/* The node table to whose rows a table's indexes lead. */
static inline const gv_table *gv_index_rows(const gv_graph *graph, const gv_table *table) {
    return table->of_rels ? gv_graph_nodes(graph, table->rel.ends[GV_FORWARD]) : table;
}

/* Every row that was entered under one of the keys, and some others, in the order of the keys and the rows.
 */
gv_status gv_index_candidates(const gv_index *index, gv_context *context, gv_arena *arena,
                              const gv_vector *keys, uint32_t count, gv_candidates *candidates);
/* For a node table. */
gv_status gv_index_find(const gv_table *table, const gv_index *index, gv_context *context, gv_arena *arena,
                        const gv_vector *keys, uint32_t count, gv_found *found);

/* The rest are for the writer, on a writable table. */

/* Enters nodes under the keys that they have now. */
gv_status gv_index_add(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index,
                       const gv_node *nodes, uint32_t count);
gv_status gv_index_add_rels(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index,
                            const gv_vector *keys, const gv_rel *rels, uint32_t count);
/* Says that some nodes have lost the keys under which they were entered. */
void gv_index_note_stale(gv_index *index, uint32_t count);
/* Replaces the contents by the present keys of all rows: in a run, if there are many. */
gv_status gv_index_build(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index);
/* For a checkpoint: moves the recent keys to a run, and merges runs of like size. */
gv_status gv_index_fold(gv_graph *graph, gv_context *context, const gv_table *table, gv_index *index);
/* Puts a copy in the transaction's file in place of one run. */
gv_status gv_index_move_run(gv_graph *graph, gv_context *context, gv_index *index, uint32_t run);
