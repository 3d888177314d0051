/* Giving each column a type that the format has. */
#pragma once

#include "archive/write/blueprint.h"

/* Emits all the values of one of a table's properties, in a column of the given type. */
typedef gv_status (*gv_column_scan)(void *source, gv_context *context, const gv_drawn_table *table,
                                    const gv_drawn_column *column, gv_emit emit, void *state);

/* A column keeps its type or takes one that holds all its values unchanged. Failing that it is refused, or
 * under `converts` becomes text. Values are scanned only where the types leave that open. Without `scan`, it
 * is for whoever writes the chunks to refuse a value that does not fit. */
gv_status gv_blueprint_fit(gv_blueprint *blueprint, gv_context *context, gv_column_scan scan, void *source);
