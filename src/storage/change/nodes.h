/* The steps that writes of nodes share with a bulk load. The table is writable. */
#pragma once

#include "storage/change/schema.h"

/* Appends rows that have just these labels and no properties. */
gv_status gv_nodes_append(gv_graph *graph, gv_context *context, gv_table *table, uint32_t count,
                          const char *const *labels, uint32_t label_count);
/* Fails if any of the nodes, which are of the table, has been deleted. */
gv_status gv_nodes_require(gv_graph *graph, gv_context *context, const gv_table *table, const gv_node *nodes,
                           uint32_t count);
