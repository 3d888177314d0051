/* The rows of a sort that outgrew its memory, as sorted runs on disk. They are not merged: every run is cut
 * at the same sampled rows, and the slices between two cuts are a range that one worker can sort in memory.
 */
#pragma once

#include "exec/barrier/spill.h"

typedef struct gv_sorted_runs gv_sorted_runs;

/* The columns are the sort's and then the part that a row came in. All that is given outlives the runs. */
gv_status gv_sorted_runs_create(gv_run *run, gv_memory *memory, const gv_step *sort,
                                const gv_type *const *types, gv_sorted_runs **created);
/* `runs` may be NULL. */
void gv_sorted_runs_free(gv_sorted_runs *runs);

/* Writes some rows, given their order by keys and part, as a run. Thread-safe. */
gv_status gv_sorted_runs_add(gv_sorted_runs *runs, gv_context *context, const gv_batch *rows,
                             const uint32_t *ordered);

/* After the last addition. `starts` has the position among all rows of each range, and then of their end. */
gv_status gv_sorted_runs_cut(gv_sorted_runs *runs, gv_context *context, uint32_t *range_count,
                             const uint64_t **starts);

/* Appends a range's rows to a pile. Those that tie in keys and part are in the order in which they came. */
gv_status gv_sorted_runs_read(const gv_sorted_runs *runs, gv_context *context, gv_arena *scratch,
                              uint32_t range, gv_pile *pile);
