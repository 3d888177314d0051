/* The inner side of a hash join: its child's rows, gathered once and indexed by their keys. With
 * no keys the join is a product. If the rows outgrow their share of memory, both sides are dealt into
 * partitions on disk, and each pair of partitions is joined when the pipeline has no more input. */
#pragma once

#include "exec/barrier/row_store.h"
#include "exec/join/index.h"
#include "format/sink.h"

/* What one worker has put aside. */
typedef struct gv_join_lane {
    gv_spill inner[GV_PARTITIONS];
    gv_spill outer[GV_PARTITIONS];
    gv_pile waiting; /* Outer rows: the keys, then what the step carries. */
    gv_arena arena;
} gv_join_lane;

typedef struct gv_join_table {
    gv_sink sink;
    gv_run *run;
    const gv_step *step;
    gv_row_store store;
    gv_join_index index;
    gv_join_lane *lanes; /* NULL if it may not spill. */
    atomic_bool has_spilled;
    uint64_t writes;
} gv_join_table;

/* Builds the table unless it is built. */
gv_status gv_join_table_find(gv_worker *worker, const gv_step *step, gv_join_table **found);

/* Moves a pile's rows to their partitions. */
gv_status gv_join_spill(gv_join_table *table, gv_context *context, gv_join_lane *lane, gv_pile *pile,
                        gv_spill *partitions);
