/* Rows on disk, for operators that have used up their share of memory. A run has one scratch file, made when
 * first needed. */
#pragma once

#include "exec/barrier/pile.h"
#include "exec/run.h"

/* One batch. */
typedef struct gv_spilled {
    uint64_t offset;
    size_t size;
    uint32_t count;
} gv_spilled;

typedef GV_ARRAY(gv_spilled) gv_spill;

/* Writes the given rows, or those from `first` on if `order` is NULL, and appends their batches to a list
 * kept in `arena`. */
gv_status gv_spill_write(gv_run *run, gv_context *context, gv_arena *arena, gv_spill *spill,
                         const gv_batch *rows, const uint32_t *order, uint32_t first, uint32_t count);

gv_status gv_spill_read(gv_run *run, gv_context *context, gv_arena *arena, const gv_spilled *spilled,
                        gv_batch *batch);

/* Emits each batch in turn, reading it into the worker's scratch. */
gv_status gv_spill_replay(gv_worker *worker, const gv_spill *spill, gv_emit emit, void *state);
