/* Going through the relationships that leave some nodes, in batches. */
#pragma once

#include "storage/native/column.h"
#include "storage/version/transaction.h"

typedef struct gv_rel_batch {
    const gv_table *table;
    const gv_rel *rels;
    const gv_place *places; /* Of their properties. */
    uint32_t count;
    gv_arena *arena; /* Is emptied after the call. */
} gv_rel_batch;

typedef struct gv_rel_walk {
    gv_graph *graph;
    const gv_table *table;
    gv_status (*visit)(gv_context *context, void *state, const gv_rel_batch *batch);
    void *state;
    bool unpins; /* The worker holds nothing else that it has read. */
} gv_rel_walk;

/* The sources are rows of the table's source table. */
gv_status gv_rel_walk_from(const gv_rel_walk *walk, gv_context *context, const gv_node *sources,
                           uint32_t count);
