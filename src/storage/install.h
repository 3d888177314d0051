/* How a bulk load puts what it has encoded into a write transaction. These are writes like those of write.h:
 * called from one thread, seen by reads at once, and free to mix with others. A transaction that has used any
 * commits through the manifest and not the log. The caller keeps the statement's counters. */
#pragma once

#include "storage/segment/edge_segment.h"
#include "storage/segment/key_run.h"
#include "storage/segment/segment.h"

/* The transaction's data file, which it owns, seals and, on a rollback, removes. */
gv_status gv_install_file(gv_graph *graph, gv_context *context, gv_data_file **file);

/* Makes an inferred table whose first column is its key, or gives that key to an empty table of the name that
 * has none: read `key_column` afterwards. Any other table of the name is GV_SCHEMA_ERROR. A NULL `key` makes
 * a table without one. */
gv_status gv_install_node_table(gv_graph *graph, gv_context *context, const char *name, const char *key,
                                const gv_type *key_type, uint32_t *table);
/* Finds or makes the table. A new pair of a declared type is GV_SCHEMA_ERROR. */
gv_status gv_install_rel_table(gv_graph *graph, gv_context *context, const char *type, uint32_t source,
                               uint32_t target, uint32_t *table);

typedef struct gv_table_id {
    uint32_t id;
    bool of_rels;
} gv_table_id;

/* Finds the column. An inferred table gains it, or has its type widened to hold `type` too. A declared one is
 * left as it is, and a column that it lacks is GV_SCHEMA_ERROR. */
gv_status gv_install_column(gv_graph *graph, gv_context *context, gv_table_id table, const char *name,
                            const gv_type *type, uint32_t *column);

/* Of the column's type, or null. Valid until the transaction ends. */
gv_value gv_graph_column_default(const gv_graph *graph, gv_table_id table, uint32_t column);
/* The declared multiplicity. It holds across all the tables of the type; a bulk load checks it itself. */
bool gv_graph_at_most_one(const gv_graph *graph, uint32_t rel_table, gv_direction direction);

/* Appends rows that have no properties yet, labelled with the table's name and with `labels`. */
gv_status gv_install_rows(gv_graph *graph, gv_context *context, uint32_t table, uint32_t count,
                          const char *const *labels, uint32_t label_count);
/* Replaces all the values of one column in one group. The descriptor is copied. */
gv_status gv_install_node_group(gv_graph *graph, gv_context *context, uint32_t table, uint32_t column,
                                uint32_t group, const gv_segment *segment);
/* Adds to the key's index a run of appended rows, whose keys the caller knows to be unique. Retains it. */
gv_status gv_install_key_run(gv_graph *graph, gv_context *context, uint32_t table, gv_key_run *run);
/* Called last, for rows that were appended or given new values: `rows` or, if that is NULL, those from
 * `first_row`. They join the table's other indexes, and the statement's end checks its constraints. */
gv_status gv_install_changed_rows(gv_graph *graph, gv_context *context, uint32_t table, const uint32_t *rows,
                                  uint32_t first_row, uint32_t count);

/* Replaces the edges of one group in one direction; the statistics follow. Forward, `columns` has an entry
 * for each of the table's columns: NULL if all are null, or the segments of GV_GROUP_ROWS positions each that
 * cover the edges. Backward it is NULL. Descriptors are copied. Both directions must agree before the next
 * ordinary write, and relationships that existed keep their ordinals. */
gv_status gv_install_edges(gv_graph *graph, gv_context *context, uint32_t table, gv_direction direction,
                           uint32_t group, const gv_edge_segment *edges, const gv_segment *const *columns);

/* Small named notes that commit with the transaction, such as how far a load has come. NULL `data` removes
 * one. Unlike the above, this may commit through the log. */
gv_status gv_graph_set_note(gv_graph *graph, gv_context *context, const char *name, const void *data,
                            size_t size);
/* NULL if there is none. Valid until the transaction ends. */
const void *gv_graph_note(const gv_graph *graph, const char *name, size_t *size);

/* For the writer: a number that changes whenever any node table may have, by a write or by a rollback. */
uint64_t gv_graph_node_revision(const gv_graph *graph);
