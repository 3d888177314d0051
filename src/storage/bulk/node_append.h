/* Adding a spool's rows to a node table, in their order. Groups can be encoded while rows still arrive. */
#pragma once

#include "storage/bulk/load.h"
#include "storage/bulk/spool.h"
#include "value/text.h"

typedef struct gv_node_append gv_node_append;

/* The spool has the load's given columns, and its rows are released as they are written. None of their keys
 * is in the table. */
gv_status gv_node_append_create(gv_load *load, gv_context *context, gv_spool *spool, gv_node_append **append);
/* `append` may be NULL. */
void gv_node_append_free(gv_node_append *append);

/* Encodes the groups whose rows are all ready. Any workers may call it at once. */
gv_status gv_node_append_work(gv_node_append *append, gv_context *context);

/* For a spool whose parts are placed: says how many rows there will be. Instead of gv_node_append_work,
 * workers then report the rows that they add, and each encodes the groups that it completes. */
gv_status gv_node_append_expect(gv_node_append *append, gv_context *context, uint64_t count);
gv_status gv_node_append_report(gv_node_append *append, gv_context *context, uint64_t ordinal,
                                uint32_t count);

/* The first row whose key an earlier one has. */
typedef struct gv_duplicate {
    bool found;
    uint64_t ordinal;
    gv_excerpt key;
} gv_duplicate;

/* Encodes the rest and indexes the keys, using the pool. Unless a key repeats, then installs it all. */
gv_status gv_node_append_finish(gv_node_append *append, gv_context *context, gv_duplicate *duplicate);

/* Adds all of a spool's rows, whose keys are distinct, through the log instead. */
gv_status gv_node_append_to_log(gv_load *load, gv_context *context, gv_spool *spool);
