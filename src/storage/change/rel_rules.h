/* Keeping the indexes of relationships up to date, and their constraints true. */
#pragma once

#include "storage/native/rel_walk.h"

/* After `column` of some relationships, or with GV_NO_COLUMN all of them, has been written. */
gv_status gv_rel_rules_note_write(gv_graph *graph, gv_context *context, const gv_rel_batch *written,
                                  uint32_t column);
/* Has the statement's end compare all the relationships of the table's type. */
gv_status gv_rel_rules_suspect_all(gv_graph *graph, const gv_table *table);
/* Has it build the table's indexes anew first. */
gv_status gv_rel_rules_note_load(gv_writer *writer, const gv_table *table);

/* At the statement's end. */
gv_status gv_rel_rules_check(gv_graph *graph, gv_context *context);
