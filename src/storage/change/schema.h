/* Changing the shape of the native tables: making them, and their columns, labels and indexes. Whatever a
 * plan could depend on gives the catalog a new version. A `gv_table *` here is writable. */
#pragma once

#include "storage/version/transaction.h"

enum {
    GV_COLUMN_LIMIT = 16384
};
#define GV_ROW_LIMIT (UINT32_MAX - GV_GROUP_ROWS + 1)

/* Every write starts with this. It takes back the scratch arena, and pins if memory is short. */
gv_status gv_schema_start_write(gv_graph *graph, gv_context *context);
void gv_schema_note_change(gv_graph *graph);

/* The table stays where it is for the rest of the transaction. One that was dropped is an error. */
gv_status gv_schema_own(gv_graph *graph, gv_context *context, gv_table_id id, gv_table **table);
/* The same for a caller that changes no node, so that what was built from the table's keys stays true. */
gv_status gv_schema_own_keeping_rows(gv_graph *graph, gv_context *context, gv_table_id id, gv_table **table);
/* The catalog's descriptions of the columns, writable. */
gv_status gv_schema_own_columns(gv_graph *graph, gv_table *table, gv_columns **columns);

gv_status gv_schema_add_node_table(gv_graph *graph, const char *name, bool declared, gv_table **table);
gv_status gv_schema_add_rel_table(gv_graph *graph, const char *type, uint32_t source, uint32_t target,
                                  bool declared, gv_table **table);
/* Finds or makes it. A new pair of a declared type is an error. */
gv_status gv_schema_rel_table_for(gv_graph *graph, gv_context *context, const char *type, uint32_t source,
                                  uint32_t target, gv_table **table);
void gv_schema_set_shapes(gv_graph *graph, gv_rel_table *table, bool may_have_parallels, bool may_have_loops);
gv_status gv_schema_drop_table(gv_graph *graph, gv_table_id id);

/* It becomes the last. `default_value` may be NULL. */
gv_status gv_schema_add_column(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                               const gv_type *type, const gv_value *default_value);
gv_status gv_schema_set_type(gv_graph *graph, gv_table *table, uint32_t column, const gv_type *type);
gv_status gv_schema_no_such_column(gv_context *context, const gv_table *table, const char *name);

/* Finds or adds the table's record of a label. It is valid until another is added. */
gv_status gv_schema_label(gv_graph *graph, gv_context *context, gv_table *table, const char *name,
                          gv_stored_label **label);
/* Brings the catalog's list of a table's labels up to date, after its rows or their labels have changed. */
gv_status gv_schema_list_labels(gv_graph *graph, gv_table *table);

/* Whether the rule is about the table's type, or a label that its rows may have. */
bool gv_schema_rule_concerns(const gv_table *table, const gv_index_rule *rule);
/* The index that serves a rule in a table; NULL if that was dropped, or the rule has nothing to do there. */
gv_index *gv_schema_rule_index(const gv_table *table, const gv_index_rule *rule);
/* Builds and drops a table's indexes to agree with its key and with the rules. */
gv_status gv_schema_apply_rules(gv_graph *graph, gv_context *context, gv_table *table);
/* For a root that is being read from a manifest: derives what the catalog says of labels and indexes. */
gv_status gv_schema_describe(const gv_root *root, gv_heap *heap, gv_table *table, bool *changed);
