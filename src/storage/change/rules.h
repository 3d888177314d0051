/* The DDL of indexes and uniqueness constraints. */
#pragma once

#include "storage/change/schema.h"

gv_status gv_rules_create(gv_graph *graph, gv_context *context, const gv_definition *definition);
gv_status gv_rules_drop(gv_graph *graph, gv_context *context, const gv_definition *definition);
/* Fails if a rule names the table's label or, unless it is NULL, that column of it. `action` is for the
 * message. */
gv_status gv_rules_require_none(const gv_graph *graph, gv_context *context, const gv_table *table,
                                const char *column, const char *action);
