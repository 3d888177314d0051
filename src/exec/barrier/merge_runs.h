/* Merges sorted runs that are on disk. */
#pragma once

#include "exec/barrier/ordering.h"
#include "exec/barrier/spill.h"

typedef struct gv_runs {
    const gv_spill *runs;
    uint32_t count;
    const gv_type *const *types;
    uint32_t column_count;
    /* The first columns are the keys. Rows that tie go by the last column, an integer, and then by their run.
     */
    uint32_t key_count;
    const bool *descending;
} gv_runs;

/* Emits the rows from `first` up to `end`. */
gv_status gv_merge_runs(gv_worker *worker, const gv_runs *runs, uint64_t first, uint64_t end, gv_emit emit,
                        void *state);
