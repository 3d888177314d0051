/* Rows sorted into partitions and set aside in a scratch file, so that a folder export needs little memory
 * and few open files however many partitions there are. */
#pragma once

#include "format/export/export.h"

/* Some consecutive rows of one partition. */
typedef struct gv_piece {
    uint32_t partition;
    uint32_t row_count;
    uint64_t part;
    uint64_t offset;
    size_t size;
} gv_piece;

typedef struct gv_stash gv_stash;

/* `export` outlives it. */
gv_status gv_stash_create(const gv_export *export, gv_context *context, gv_stash **stash);
void gv_stash_destroy(gv_stash *stash);

/* As a sink's `write` and `end_part`. */
gv_status gv_stash_write(gv_stash *stash, gv_context *context, size_t part, const gv_batch *batch);
gv_status gv_stash_end_part(gv_stash *stash, gv_context *context);

/* Once all is written: the pieces by partition, and within each in the rows' order. */
const gv_piece *gv_stash_sort(gv_stash *stash, size_t *count);
/* Such as "day=1/", or empty without partitions. */
const char *gv_stash_folder(const gv_stash *stash, uint32_t partition);
/* The files' schema, with its types settled if the format needs that. */
gv_status gv_stash_schema(gv_stash *stash, const gv_schema **schema);

/* Emits `count` rows in that schema, after skipping `skipped`, from `piece` and those after it. */
gv_status gv_stash_replay(gv_stash *stash, gv_context *context, const gv_piece *piece, uint64_t skipped,
                          uint64_t count, gv_emit emit, void *state);
