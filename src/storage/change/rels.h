/* The writes of relationships that the rest of the store needs, beside those of write.h. */
#pragma once

#include "storage/change/schema.h"

/* gv_graph_create_rels. With `ordinals`, as when the log is replayed, they are given and not chosen. */
gv_status gv_rels_create(gv_graph *graph, gv_context *context, const char *type, const gv_node *sources,
                         const gv_node *targets, const uint32_t *ordinals, const gv_properties *properties,
                         uint32_t count, gv_rel *created);

/* Deletes the relationships of distinct nodes of one table; or, unless `allowed`, fails if there are any. */
gv_status gv_rels_detach(gv_graph *graph, gv_context *context, const gv_table *table, const gv_node *nodes,
                         uint32_t count, bool allowed);
