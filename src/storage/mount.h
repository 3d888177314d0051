/* Putting the tables of an archive in the catalog: as mounted tables, which are only described here and are
 * read through a provider, or as empty native ones that an import then fills. These are writes, and commit
 * through the manifest. */
#pragma once

#include "storage/install.h"
#include "storage/provider.h"
#include "storage/store.h"

/* Serves every mounted table of the store. Called once, before any transaction. */
void gv_store_set_mount_provider(gv_store *store, const gv_provider *provider, void *state);

/* The tables to add, as a catalog of their own: `ends` are indexes in it, and ids are ignored. */
typedef struct gv_table_set {
    gv_catalog catalog;
    const bool (*at_most_one)[2]; /* For each relationship table, by direction. */
} gv_table_set;

/* With a `location` the tables are mounted; without, they are native and empty, and have only their own names
 * as labels. They get consecutive ids, from first[0] for nodes and from first[1] for relationships. A name
 * that the database already has is GV_SCHEMA_ERROR. */
gv_status gv_graph_add_tables(gv_graph *graph, gv_context *context, const gv_table_set *tables,
                              const char *location, uint32_t first[2]);

/* For a column of a native table that was just added. The value is of the column's type, and is copied. */
gv_status gv_graph_set_default(gv_graph *graph, gv_context *context, gv_table_id table, uint32_t column,
                               gv_value value);

/* These two tell a reading transaction that has not read yet, and it alone, more of a mounted table. */

/* The estimates of each column for which `closer` has an entry. They last as long as the transaction. */
gv_status gv_graph_refine_columns(gv_graph *graph, gv_table_id table, const gv_column *_Atomic const *closer);
/* The degrees and flags of `closer`, for the table with its id. */
gv_status gv_graph_refine_rels(gv_graph *graph, const gv_rel_table *closer);

/* Takes away the tables that are mounted from a location, if there are any. */
gv_status gv_graph_remove_mounted(gv_graph *graph, gv_context *context, const char *location);
