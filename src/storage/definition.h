/* Changes to the schema, as DDL asks for them, inside a write transaction. */
#pragma once

#include "storage/graph.h"

typedef struct gv_column_definition {
    const char *name;
    const gv_type *type;
    gv_value default_value; /* For a row created without it; null for none. */
} gv_column_definition;

typedef struct gv_endpoint_pair {
    const char *from;
    const char *to;
} gv_endpoint_pair;

typedef enum gv_definition_kind {
    GV_CREATE_NODE_TABLE,
    GV_CREATE_REL_TABLE,
    GV_DROP_TABLE,
    GV_RENAME_TABLE,
    GV_ADD_COLUMN,
    GV_DROP_COLUMN,
    GV_RENAME_COLUMN,
    GV_ADD_ENDPOINTS,
    GV_CREATE_INDEX,
    GV_DROP_INDEX,
    GV_CREATE_CONSTRAINT, /* Uniqueness. */
    GV_DROP_CONSTRAINT,
} gv_definition_kind;

typedef struct gv_definition {
    gv_definition_kind kind;
    const char *table; /* A table's name, a relationship type, or the label of an index or a constraint. */
    const char
        *name; /* Of the index or constraint (NULL to have one made up), or the new name in a renaming. */
    GV_ARRAY(gv_column_definition)
    columns; /* Those created, or just the names of those altered or indexed. */
    const char *key;
    GV_ARRAY(gv_endpoint_pair) endpoints;
    bool at_most_one[2];   /* By direction: MANY_TO_ONE sets [GV_FORWARD]. */
    bool on_relationships; /* An index or a constraint. */
    bool conditional;      /* IF EXISTS or IF NOT EXISTS. */
} gv_definition;

gv_status gv_graph_define(gv_graph *graph, gv_context *context, const gv_definition *definition);

/* An index or a uniqueness constraint on the nodes that have a label, or the relationships of a type, in
 * whatever table. Tables' keys are not among these: they are in the catalog. */
typedef struct gv_index_rule {
    const char *name;
    const char *label;
    const char *const *properties;
    uint32_t property_count;
    bool unique;
    bool on_relationships;
} gv_index_rule;

/* In the order of their creation. Valid until the next write. */
const gv_index_rule *gv_graph_index_rules(const gv_graph *graph, uint32_t *count);
