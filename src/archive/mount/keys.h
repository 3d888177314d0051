/* Finding the rows of a column that hold given keys. The first few look-ups in a large column go by the
 * files' own statistics and read a block or so each; once they have cost about as much as reading the whole
 * column would, that is done, and it is indexed. Thread-safe. */
#pragma once

#include "archive/mount/column.h"
#include "storage/segment/key_run.h"

typedef struct gv_lazy_keys {
    gv_lazy_column *column;
    gv_lazy_slots run;
    _Atomic uint64_t rows_searched;
} gv_lazy_keys;

gv_status gv_lazy_keys_init(gv_lazy_keys *keys, gv_lazy_column *column);
/* It may be all zeros. */
void gv_lazy_keys_close(gv_lazy_keys *keys);

/* The matches, in the order of the keys. */
gv_status gv_lazy_keys_find(gv_lazy_keys *keys, gv_context *context, gv_arena *arena, const gv_vector *wanted,
                            uint32_t count, gv_candidates *matches);

/* Fails if a key is null or repeats. */
gv_status gv_lazy_keys_check(gv_lazy_keys *keys, gv_context *context);
