/* Rows that arrive in numbered parts, from many workers, put in the order of those parts. A row gets its
 * ordinal as soon as all earlier parts have ended, and can then be read while others still arrive. What does
 * not fit in memory is spilled, so nobody waits. Thread-safe. */
#pragma once

#include "value/vector.h"

typedef struct gv_spool gv_spool;

/* Where a row came from. */
typedef struct gv_place {
    size_t part;
    uint64_t row; /* In the part. */
} gv_place;

/* The types outlive the spool. */
gv_status gv_spool_create(gv_context *context, const char *scratch_folder, const gv_type *const *types,
                          uint32_t column_count, gv_spool **spool);
/* `spool` may be NULL. */
void gv_spool_free(gv_spool *spool);

/* Says, before any is added, where each part starts and where the last ends. Rows then get their ordinals at
 * once, in any order, and gv_spool_ready only counts them. */
gv_status gv_spool_place_parts(gv_spool *spool, const uint64_t *starts, size_t part_count);

/* Adds the ascending `rows` of a batch or, if that is NULL, its first rows. `place` is that of its row 0. */
gv_status gv_spool_add(gv_spool *spool, gv_context *context, gv_place place, const gv_vector *columns,
                       const uint32_t *rows, uint32_t count);
gv_status gv_spool_end_part(gv_spool *spool, size_t part);
/* Ends all the parts so far. Those that follow are numbered from 0 again. */
gv_status gv_spool_end_all(gv_spool *spool);

/* How many rows have an ordinal. */
uint64_t gv_spool_ready(const gv_spool *spool);

/* One column of `count` rows, which is not 0, from ordinal `first` on. It borrows from the arena and, until
 * the rows are released, from the spool. */
gv_status gv_spool_read(gv_spool *spool, gv_context *context, gv_arena *arena, uint64_t first, uint32_t count,
                        uint32_t column, gv_vector *values);
/* All the columns. */
gv_status gv_spool_read_batch(gv_spool *spool, gv_context *context, gv_arena *arena, uint64_t first,
                              uint32_t count, gv_batch *batch);
/* Says, once for a row, that it will not be read again. */
void gv_spool_release(gv_spool *spool, uint64_t first, uint64_t count);

/* Works for released rows too. */
gv_place gv_spool_place(gv_spool *spool, uint64_t ordinal);
