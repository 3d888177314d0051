/* Writing properties, which is the same for nodes and relationships: a declared column casts or refuses, and
 * any other appears on first use and widens to hold what it is given. */
#pragma once

#include "storage/change/schema.h"
#include "storage/native/column.h"

/* Gives new entities their properties, and the defaults of those that they were not given. */
gv_status gv_properties_create(gv_graph *graph, gv_context *context, gv_table *table, const gv_place *places,
                               const gv_properties *properties, uint32_t count);
/* Says which column was written: GV_NO_COLUMN if there was nothing to do. */
gv_status gv_properties_set(gv_graph *graph, gv_context *context, gv_table *table, const gv_place *places,
                            uint32_t count, const char *name, const gv_vector *values, uint32_t *column);
/* Gives a column that was just added its default in every row that there is. */
gv_status gv_properties_fill(gv_graph *graph, gv_context *context, gv_table *table, uint32_t column);
