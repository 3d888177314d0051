/* Reading chosen rows of chosen columns of one row group. A reader serves one thread, holds about a page and
 * a dictionary for each leaf, and after a failure can only be closed. Its errors name the file, the column
 * and the rows. */
#pragma once

#include "format/parquet/file.h"

typedef struct gv_parquet_reader gv_parquet_reader;

/* `columns` outlives it. `sparing` is for a caller that will probably stop after a few rows: little is read
 * ahead at first. */
gv_status gv_parquet_reader_open(gv_context *context, const gv_parquet_file *file, uint32_t group,
                                 const uint32_t *columns, uint32_t column_count, bool sparing,
                                 gv_parquet_reader **reader);
void gv_parquet_reader_close(gv_parquet_reader *reader);

/* Chooses the group's rows from `start` up to `end`, which is later. Ranges may come in any order. Pages
 * before the range are not decoded, nor, if the file has an offset index, are those around it fetched. */
gv_status gv_parquet_reader_seek(gv_parquet_reader *reader, gv_context *context, uint64_t start,
                                 uint64_t end);

/* The next rows of the range, valid until the next call; GV_STOP after the last. */
gv_status gv_parquet_reader_next(gv_parquet_reader *reader, gv_context *context, gv_batch *batch);
