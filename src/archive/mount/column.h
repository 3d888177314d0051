/* One column of an archive. It is cut into blocks of GV_GROUP_ROWS rows, each of which becomes a segment in
 * the cache when it is first needed. Thread-safe. */
#pragma once

#include "archive/mount/sheet.h"
#include "storage/segment/segment.h"

typedef struct gv_lazy_column {
    gv_open_sheet *sheet;
    uint32_t index; /* In the sheet. */
    const char *name;
    const gv_type *type;
    uint64_t rows;
    gv_lazy_slots blocks;
    _Atomic uint32_t blocks_made;
    gv_column estimates;
    const gv_column *_Atomic *published; /* Points to those once all the blocks are made. */
} gv_lazy_column;

/* The columns of some sheets, one after another. All zeros is none. */
typedef struct gv_lazy_columns {
    gv_open_sheet *sheets;
    uint32_t sheet_count;
    gv_lazy_column *items;
    const gv_column *_Atomic *estimates; /* For each, what it showed when it was read whole; or NULL. */
    uint32_t count;
} gv_lazy_columns;

/* A sheet without a file type has `rows` rows, whose values are their own numbers. Close it even after a
 * failure. */
gv_status gv_lazy_columns_init(gv_lazy_columns *columns, gv_archive_cache *cache, const gv_sheet *sheets,
                               uint32_t sheet_count, uint64_t rows);
void gv_lazy_columns_close(gv_lazy_columns *columns);

/* result[i] is row `rows[i] & mask`. It borrows from the arena and from the cache. */
gv_status gv_lazy_column_gather(gv_lazy_column *column, gv_context *context, gv_arena *arena,
                                const uint64_t *rows, uint64_t mask, uint32_t count, gv_vector *result);

/* Consecutive rows, through the cache. */
gv_status gv_lazy_column_read(gv_lazy_column *column, gv_context *context, gv_arena *arena, uint64_t first,
                              uint32_t count, gv_vector *result);
/* The same for rows that are needed only once, which pass the cache by where their files allow it. */
gv_status gv_lazy_column_fetch(gv_lazy_column *column, gv_context *context, gv_arena *arena, uint64_t first,
                               uint32_t count, gv_vector *result);

/* False only if no row of the block passes. Reads no more than footers. The bound's column is ignored. */
gv_status gv_lazy_column_may_match(gv_lazy_column *column, gv_context *context, uint32_t block,
                                   const gv_bound *bound, bool *may_match);

/* Fails, naming the file and the row, for a value that breaks the archive's structure. */
void gv_lazy_column_blame(const gv_lazy_column *column, gv_context *context, uint64_t row, const char *fault);
#define gv_lazy_column_invalid(...) (gv_lazy_column_blame(__VA_ARGS__), GV_FAILED)

/* How many rows of so many columns to hold at once: whole groups, and fewer where memory is short. */
uint32_t gv_stride_for(const gv_context *context, uint32_t columns);
