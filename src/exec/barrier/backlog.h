/* Rows that one worker has put by for later, by the partition of their keys. They are kept in chunks, each
 * dealt while it is still in the cache, so that no row is copied as the backlog grows and a partition is read
 * in long slices. */
#pragma once

#include "exec/barrier/keys.h"
#include "format/sink.h"

typedef struct gv_backlog_chunk {
    gv_batch rows;
    uint32_t starts[GV_PARTITIONS + 1];
} gv_backlog_chunk;

/* Start with gv_backlog_make. */
typedef struct gv_backlog {
    gv_pile recent;
    uint32_t key_count;
    bool dense;
    bool keeps_hashes; /* In one more column, if they are costly to work out again. */
    GV_ARRAY(gv_backlog_chunk *) chunks;
    gv_arena arena;
} gv_backlog;

/* `types` has one more than the rows' columns, which is INT64. */
gv_backlog gv_backlog_make(gv_memory *memory, const gv_type *const *types, uint32_t column_count,
                           uint32_t key_count, bool dense);
/* It may be used again. */
void gv_backlog_free(gv_backlog *backlog);
size_t gv_backlog_size(const gv_backlog *backlog);

gv_status gv_backlog_add(gv_backlog *backlog, gv_context *context, gv_arena *scratch, const gv_batch *batch);
/* Must follow the last addition. */
gv_status gv_backlog_seal(gv_backlog *backlog, gv_arena *scratch);

/* Emits a partition's rows in the order in which they came. They last as long as the backlog. */
gv_status gv_backlog_replay(const gv_backlog *backlog, gv_context *context, gv_arena *scratch,
                            uint32_t partition, gv_emit emit, void *state);
