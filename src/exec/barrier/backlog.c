/* Cutting rows into chunks that are ordered by partition. */
#include "exec/barrier/backlog.h"

enum {
    CHUNK_ROWS = 1 << 15,
    PREFETCHED_BYTES = 1024,
};

gv_backlog gv_backlog_make(gv_memory *memory, const gv_type *const *types, uint32_t column_count,
                           uint32_t key_count, bool dense) {
    bool keeps_hashes = false;
    for (uint32_t i = 0; i < key_count; i++) {
        keeps_hashes |= gv_type_layout(types[i]) != GV_LAYOUT_INTEGER;
    }
    return (gv_backlog){gv_pile_make(memory, types, column_count + keeps_hashes), key_count, dense,
                        keeps_hashes, .arena = gv_arena_make(memory)};
}

void gv_backlog_free(gv_backlog *backlog) {
    gv_pile_free(&backlog->recent);
    gv_arena_free(&backlog->arena);
    memset(&backlog->chunks, 0, sizeof backlog->chunks);
}

size_t gv_backlog_size(const gv_backlog *backlog) {
    return gv_pile_size(&backlog->recent) + backlog->arena.size;
}

gv_status gv_backlog_seal(gv_backlog *backlog, gv_arena *scratch) {
    const gv_batch *recent = &backlog->recent.rows;
    if (recent->count == 0) {
        return GV_OK;
    }
    gv_deal deal;
    if (backlog->keeps_hashes) {
        const gv_vector *hashes = &recent->columns[recent->column_count - 1];
        GV_TRY(gv_words_deal(scratch, (const uint64_t *)hashes->integers, recent->count, &deal));
    } else {
        GV_TRY(
            gv_keys_deal(scratch, recent->columns, backlog->key_count, backlog->dense, recent->count, &deal));
    }
    gv_backlog_chunk *chunk = gv_arena_new(&backlog->arena, gv_backlog_chunk);
    gv_vector *columns = gv_arena_array(&backlog->arena, gv_vector, recent->column_count);
    GV_NEED(chunk && columns);
    chunk->rows = (gv_batch){columns, recent->column_count, recent->count};
    memcpy(chunk->starts, deal.starts, sizeof deal.starts);
    for (uint32_t i = 0; i < recent->column_count; i++) {
        GV_TRY(gv_vector_gather(&backlog->arena, &recent->columns[i], deal.rows, recent->count, &columns[i]));
    }
    /* The bytes of long strings stay where they are, in an arena that outlives the pile's rows. */
    backlog->recent.rows.count = 0;
    return gv_push(&backlog->arena, &backlog->chunks, chunk);
}

gv_status gv_backlog_add(gv_backlog *backlog, gv_context *context, gv_arena *scratch, const gv_batch *batch) {
    gv_vector *columns = gv_arena_array(scratch, gv_vector, batch->column_count + 1);
    uint64_t *hashes = gv_arena_array(scratch, uint64_t, batch->count);
    GV_NEED(columns && hashes);
    memcpy(columns, batch->columns, batch->column_count * sizeof *columns);
    columns[batch->column_count] = (gv_vector){gv_type_plain(GV_TYPE_INT64), .data = hashes};
    if (backlog->keeps_hashes) {
        gv_keys_hash(columns, backlog->key_count, 0, batch->count, hashes);
    }
    GV_TRY(gv_pile_append(&backlog->recent, context, columns, NULL, batch->count));
    return backlog->recent.rows.count + GV_BATCH_ROWS > CHUNK_ROWS ? gv_backlog_seal(backlog, scratch)
                                                                   : GV_OK;
}

/* A slice is too short for the processor to see it coming. */
static void prefetch_slice(const gv_backlog_chunk *chunk, uint32_t partition) {
    for (uint32_t i = 0; i < chunk->rows.column_count; i++) {
        const gv_vector *column = &chunk->rows.columns[i];
        size_t width = gv_layout_width(gv_type_layout(column->type));
        size_t start = chunk->starts[partition] * width;
        size_t end = GV_MIN(chunk->starts[partition + 1] * width, start + PREFETCHED_BYTES);
        for (size_t offset = start; offset < end; offset += GV_CACHE_LINE) {
            __builtin_prefetch(column->bytes + offset);
        }
    }
}

gv_status gv_backlog_replay(const gv_backlog *backlog, gv_context *context, gv_arena *scratch,
                            uint32_t partition, gv_emit emit, void *state) {
    gv_arena_mark mark = gv_arena_position(scratch);
    for (uint32_t i = 0; i < backlog->chunks.count; i++) {
        const gv_backlog_chunk *chunk = backlog->chunks.items[i];
        if (i + 1 < backlog->chunks.count) {
            prefetch_slice(backlog->chunks.items[i + 1], partition);
        }
        uint32_t end = chunk->starts[partition + 1];
        for (uint32_t first = chunk->starts[partition]; first < end; first += GV_BATCH_ROWS) {
            gv_batch rows;
            GV_TRY(gv_columns_from(scratch, &chunk->rows, first, GV_MIN(end - first, GV_BATCH_ROWS), &rows));
            GV_TRY(emit(context, state, &rows));
            gv_arena_rewind(scratch, mark);
        }
    }
    return GV_OK;
}
