/* The tables of one version of a graph, as readers see them. An id is an index here and lasts for the life of
 * the database. Each table is backed by a provider: the native store or a mounted archive. */
#pragma once

#include "value/type.h"

#define GV_NO_COLUMN UINT32_MAX
#define GV_NO_TABLE UINT32_MAX

typedef enum gv_direction {
    GV_FORWARD,
    GV_BACKWARD
} gv_direction;

typedef struct gv_column {
    const char *name;
    const gv_type *type; /* Holds every value of the column. A read may give a closer type if this is ANY. */
    uint64_t distinct;   /* An estimate; 0 if there is none. */
    gv_value least;      /* Bounds for estimates only; null if unknown. */
    gv_value greatest;
    bool indexed; /* gv_graph_find_nodes, or gv_graph_search_rels, works on it. */
    bool unique;
} gv_column;

typedef GV_ARRAY(gv_column) gv_columns;

typedef struct gv_label {
    const char *name;
    bool on_all_rows; /* Otherwise gv_graph_test_label says which rows have it. */
} gv_label;

/* Where a table that is not the database's own comes from. */
typedef struct gv_origin {
    const char *location; /* Of a mounted archive, interned; NULL for a native table. */
    uint32_t index;       /* Among the archive's tables of its kind. */
} gv_origin;

typedef struct gv_node_table {
    uint32_t id;
    const char *name;
    GV_ARRAY(gv_label) labels;
    gv_columns columns;
    uint32_t key_column; /* Or GV_NO_COLUMN. */
    uint32_t row_limit;  /* Every row is below this; deleted rows leave gaps. */
    uint32_t count;      /* Exact. */
    bool declared;       /* By DDL: its columns and types are enforced. */
    gv_origin origin;
} gv_node_table;

/* How the relationships of a table spread over the nodes at one end. */
typedef struct gv_degrees {
    uint32_t greatest;     /* No degree is above it. */
    uint64_t nodes;        /* About how many have any. */
    double sum_of_squares; /* An estimate, which shows skew. */
} gv_degrees;

/* The relationships of one type from one node table to another. */
typedef struct gv_rel_table {
    uint32_t id;
    const char *type;
    uint32_t ends[2]; /* Node tables, by the direction that leaves them: ends[GV_FORWARD] is the source. */
    gv_columns columns;
    uint64_t count; /* Exact. */
    gv_degrees degrees[2];
    bool may_have_parallels; /* If not, no two have the same source and target, and every ordinal is 0. */
    bool may_have_loops;
    bool declared;
    gv_origin origin;
} gv_rel_table;

typedef struct gv_catalog {
    /* Two catalogs of one database with equal versions have the same tables, labels, columns, types, indexes
     * and flags (on_all_rows, may_have_parallels, may_have_loops), so a plan for one is right for the other.
     */
    uint64_t version;
    GV_ARRAY(const gv_node_table *) nodes; /* A dropped table leaves NULL. */
    GV_ARRAY(const gv_rel_table *) rels;
} gv_catalog;

/* GV_NO_COLUMN if there is none. */
uint32_t gv_columns_find(const gv_columns *columns, const char *name);
/* NULL if no row has it. */
const gv_label *gv_node_table_label(const gv_node_table *table, const char *name);
/* The node table of that name, or NULL. */
const gv_node_table *gv_catalog_node_table(const gv_catalog *catalog, const char *name);
/* The table of a type between two node tables, or NULL. GV_NO_TABLE stands for any. */
const gv_rel_table *gv_catalog_rel_table(const gv_catalog *catalog, const char *type, uint32_t source,
                                         uint32_t target);
