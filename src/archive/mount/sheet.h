/* Reading ranges of a sheet's rows from its files. Of Parquet only the pages needed are fetched; a file in
 * another format is read whole. Every file is checked against what the descriptor says of it. Thread-safe. */
#pragma once

#include "archive/archive.h"
#include "archive/mount/cache.h"
#include "format/parquet/read/prune.h"

typedef struct gv_open_sheet {
    gv_archive_cache *cache;
    const gv_sheet *sheet;
    bool is_parquet;
    gv_lazy_slots files; /* For Parquet, by chunk. */
} gv_open_sheet;

/* Opens no file yet. */
gv_status gv_open_sheet_init(gv_open_sheet *open, gv_archive_cache *cache, const gv_sheet *sheet);
/* It may be all zeros. */
void gv_open_sheet_close(gv_open_sheet *open);

/* The chunk that has a row. */
const gv_chunk *gv_sheet_chunk_at(const gv_sheet *sheet, uint64_t row);

/* Takes the next rows, which have the column's type and are valid only during the call. */
typedef gv_status (*gv_rows_taker)(gv_context *context, void *state, const gv_vector *values, uint32_t count);

gv_status gv_sheet_read(gv_open_sheet *open, gv_context *context, uint32_t column, gv_row_range rows,
                        gv_rows_taker take, void *state);

/* Appends the parts of `rows` in which a value may pass the bound: as far as footers tell or, if `finely`,
 * page indexes and bloom filters. Other formats than Parquet rule nothing out. */
gv_status gv_sheet_narrow(gv_open_sheet *open, gv_context *context, gv_arena *arena, const gv_bound *bound,
                          gv_row_range rows, bool finely, gv_row_ranges *ranges);
