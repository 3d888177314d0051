/* Finding equivalent keys: among some rows in memory, and among all those of a spool. */
#pragma once

#include "storage/bulk/spool.h"

/* leaders[i] is the first row whose key is equivalent to row i's. Takes linear time. */
gv_status gv_find_leaders(gv_arena *arena, const gv_vector *keys, uint32_t count, uint32_t **leaders);

typedef struct gv_repeats {
    uint64_t *dropped; /* A bit for each ordinal. */
    uint64_t count;
} gv_repeats;

/* Drops all the rows of each key but the first or, with `keep_last`, the last. Uses the pool, and spills. */
gv_status gv_find_repeats(gv_context *context, gv_arena *arena, const char *scratch_folder, gv_spool *spool,
                          uint32_t column, const gv_type *type, bool keep_last, gv_repeats *repeats);
