/* Each worker serialises its rows into one buffer a partition, and moves them all to the scratch file when
 * they have grown or its part ends. A partition is known by its folder's name. */
#include "format/export/stash.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/pool.h"
#include "format/dataset/hive.h"
#include "format/names.h"
#include "format/settle.h"
#include "io/scratch.h"
#include "value/serial.h"

#define PIECE_SIZE GV_MIB
#define MOST_HELD (16 * GV_MIB)

enum {
    PARTITION_LIMIT = 100000,
    /* The workers' buffers together may hold this fraction of the budget. */
    HELD_SHARE = 16,
    GROUP_SLOTS = 2 * GV_BATCH_ROWS
};

typedef struct pending {
    gv_buffer bytes;
    uint32_t row_count;
} pending;

typedef struct worker {
    gv_arena arena; /* For one batch. */
    gv_arena lasting;
    gv_buffer folder;
    gv_survey *survey;
    GV_ARRAY(pending) pending; /* By partition. */
    GV_ARRAY(uint32_t) touched;
    size_t held;
    size_t part;
} worker;

struct gv_stash {
    const gv_export *export;
    gv_scratch *scratch;
    worker *workers;
    unsigned worker_count;
    gv_schema settled;

    pthread_mutex_t lock; /* Guards what follows. */
    gv_arena arena;
    gv_name_table folders;
    gv_buffer pieces;
};

gv_status gv_stash_create(const gv_export *export, gv_context *context, gv_stash **stash) {
    gv_stash *self = gv_new(context->memory, gv_stash);
    GV_NEED(*stash = self);
    self->export = export;
    self->arena = gv_arena_make(context->memory);
    self->pieces = gv_buffer_make(context->memory);
    pthread_mutex_init(&self->lock, NULL);
    GV_NEED(self->workers = gv_arena_zeros(&self->arena, worker, gv_pool_size(context->pool)));
    bool surveys = export->format->needs_types && !gv_schema_is_settled(&export->file_schema);
    while (self->worker_count < gv_pool_size(context->pool)) {
        worker *own = &self->workers[self->worker_count++];
        own->arena = gv_arena_make(context->memory);
        own->lasting = gv_arena_make(context->memory);
        own->folder = gv_buffer_make(context->memory);
        GV_NEED(!surveys || (own->survey = gv_survey_create(context->memory, &export->file_schema)));
    }
    return gv_scratch_create(context, NULL, &self->scratch);
}

void gv_stash_destroy(gv_stash *stash) {
    if (!stash) {
        return;
    }
    for (worker *own = stash->workers; own && own != stash->workers + stash->worker_count; own++) {
        GV_EACH (rows, own->pending) {
            gv_buffer_free(&rows->bytes);
        }
        if (own->survey) {
            gv_survey_destroy(own->survey);
        }
        gv_buffer_free(&own->folder);
        gv_arena_free(&own->arena);
        gv_arena_free(&own->lasting);
    }
    if (stash->scratch) {
        gv_scratch_close(stash->scratch);
    }
    gv_buffer_free(&stash->pieces);
    gv_arena_free(&stash->arena);
    pthread_mutex_destroy(&stash->lock);
    gv_free(stash);
}

static gv_status flush_partition(gv_stash *self, gv_context *context, worker *own, uint32_t partition) {
    pending *rows = &own->pending.items[partition];
    gv_piece piece = {
        .partition = partition, .row_count = rows->row_count, .part = own->part, .size = rows->bytes.size};
    if (piece.row_count == 0) {
        return GV_OK;
    }
    GV_TRY(gv_scratch_write(self->scratch, context, rows->bytes.data, piece.size, &piece.offset));
    own->held -= piece.size;
    gv_buffer_free(&rows->bytes);
    *rows = (pending){.bytes = gv_buffer_make(context->memory)};
    pthread_mutex_lock(&self->lock);
    gv_buffer_append(&self->pieces, &piece, sizeof piece);
    gv_status status = gv_buffer_status(&self->pieces);
    pthread_mutex_unlock(&self->lock);
    return status;
}

gv_status gv_stash_end_part(gv_stash *stash, gv_context *context) {
    worker *own = &stash->workers[context->worker];
    GV_EACH (partition, own->touched) {
        GV_TRY(flush_partition(stash, context, own, *partition));
    }
    own->touched.count = 0;
    return GV_OK;
}

static gv_status find_partition(gv_stash *self, gv_context *context, worker *own, const gv_batch *batch,
                                uint32_t row, uint32_t *partition) {
    own->folder.size = 0;
    GV_EACH (column, self->export->partition_columns) {
        gv_value value = gv_vector_get(&batch->columns[*column], row);
        gv_hive_format(&own->folder, self->export->schema->items[*column].name, &value);
    }
    const char *folder = gv_buffer_text(&own->folder);
    GV_TRY(gv_buffer_status(&own->folder));
    gv_status status = GV_OK;
    pthread_mutex_lock(&self->lock);
    *partition = gv_name_table_find(&self->folders, folder, own->folder.size);
    if (*partition == GV_NO_COLUMN) {
        *partition = self->folders.schema.count;
        status = *partition < PARTITION_LIMIT
                     ? gv_name_table_add(&self->folders, &self->arena, folder, own->folder.size, NULL)
                     : gv_fail(context, GV_LIMIT_ERROR, "TooManyPartitions",
                               "partition_by gives more than %d folders. Partition by something coarser",
                               PARTITION_LIMIT);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* `rows` is NULL for all of them. */
static gv_status set_aside(gv_stash *self, gv_context *context, worker *own, const gv_batch *batch,
                           const uint32_t *rows, uint32_t count) {
    uint32_t partition;
    GV_TRY(find_partition(self, context, own, batch, rows ? rows[0] : 0, &partition));
    while (own->pending.count <= partition) {
        GV_TRY(gv_push(&own->lasting, &own->pending, (pending){.bytes = gv_buffer_make(context->memory)}));
    }
    gv_batch kept = {.column_count = self->export->file_schema.count, .count = count};
    GV_NEED(kept.columns = gv_arena_array(&own->arena, gv_vector, kept.column_count));
    for (uint32_t i = 0; i < kept.column_count; i++) {
        const gv_vector *column = &batch->columns[self->export->file_columns[i]];
        kept.columns[i] = *column;
        GV_TRY(rows ? gv_vector_gather(&own->arena, column, rows, count, &kept.columns[i]) : GV_OK);
    }
    GV_TRY(own->survey ? gv_survey_add(own->survey, context, own->part, &kept) : GV_OK);
    pending *into = &own->pending.items[partition];
    GV_TRY(into->row_count == 0 ? gv_push(&own->lasting, &own->touched, partition) : GV_OK);
    own->held -= into->bytes.size;
    gv_batch_write(&into->bytes, &kept);
    GV_TRY(gv_buffer_status(&into->bytes));
    own->held += into->bytes.size;
    into->row_count += count;
    return into->bytes.size >= PIECE_SIZE ? flush_partition(self, context, own, partition) : GV_OK;
}

static bool same_keys(const gv_export *export, const gv_batch *batch, uint32_t a, uint32_t b) {
    GV_EACH (column, export->partition_columns) {
        gv_value first = gv_vector_get(&batch->columns[*column], a);
        gv_value second = gv_vector_get(&batch->columns[*column], b);
        if (first.kind != second.kind || !gv_value_equivalent(&first, &second)) {
            return false;
        }
    }
    return true;
}

/* Chains the rows that have the same keys: `first` has each chain's first row, and `next` the rest. */
static void chain_rows(const gv_export *export, const gv_batch *batch, uint32_t *first, uint32_t *next) {
    uint64_t hashes[GV_BATCH_ROWS];
    GV_EACH (column, export->partition_columns) {
        gv_vector_hash(&batch->columns[*column], batch->count, column != export->partition_columns.items,
                       hashes);
    }
    memset(first, UINT8_MAX, GROUP_SLOTS * sizeof(uint32_t));
    for (uint32_t row = batch->count; row-- > 0;) {
        size_t slot = (hashes[row] >> 32) % GROUP_SLOTS;
        while (first[slot] != GV_NO_ROW && !same_keys(export, batch, first[slot], row)) {
            slot = (slot + 1) % GROUP_SLOTS;
        }
        next[row] = first[slot];
        first[slot] = row;
    }
}

static gv_status split_batch(gv_stash *self, gv_context *context, worker *own, const gv_batch *batch) {
    uint32_t *first = gv_arena_array(&own->arena, uint32_t, GROUP_SLOTS);
    uint32_t *next = gv_arena_array(&own->arena, uint32_t, batch->count);
    uint32_t *rows = gv_arena_array(&own->arena, uint32_t, batch->count);
    GV_NEED(first && next && rows);
    chain_rows(self->export, batch, first, next);
    for (size_t slot = 0; slot < GROUP_SLOTS; slot++) {
        uint32_t count = 0;
        for (uint32_t row = first[slot]; row != GV_NO_ROW; row = next[row]) {
            rows[count++] = row;
        }
        GV_TRY(count > 0 ? set_aside(self, context, own, batch, rows, count) : GV_OK);
    }
    return GV_OK;
}

gv_status gv_stash_write(gv_stash *stash, gv_context *context, size_t part, const gv_batch *batch) {
    worker *own = &stash->workers[context->worker];
    if (batch->count == 0) {
        return GV_OK;
    }
    own->part = part;
    gv_arena_reset(&own->arena);
    GV_TRY(stash->export->partition_columns.count > 0
               ? split_batch(stash, context, own, batch)
               : set_aside(stash, context, own, batch, NULL, batch->count));
    size_t share = gv_memory_limit(context->memory) / HELD_SHARE / stash->worker_count;
    return own->held > GV_MIN(share, MOST_HELD) ? gv_stash_end_part(stash, context) : GV_OK;
}

static int compare_pieces(const void *first, const void *second) {
    const gv_piece *a = first;
    const gv_piece *b = second;
    if (a->partition != b->partition) {
        return a->partition < b->partition ? -1 : 1;
    }
    return a->part != b->part ? (a->part < b->part ? -1 : 1)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

const gv_piece *gv_stash_sort(gv_stash *stash, size_t *count) {
    *count = stash->pieces.size / sizeof(gv_piece);
    if (*count > 0) {
        qsort(stash->pieces.data, *count, sizeof(gv_piece), compare_pieces);
    }
    return (const gv_piece *)stash->pieces.data;
}

const char *gv_stash_folder(const gv_stash *stash, uint32_t partition) {
    return stash->folders.schema.items[partition].name;
}

gv_status gv_stash_schema(gv_stash *stash, const gv_schema **schema) {
    gv_survey *survey = stash->workers[0].survey;
    *schema = survey ? &stash->settled : &stash->export->file_schema;
    for (unsigned i = 1; survey && i < stash->worker_count; i++) {
        GV_TRY(gv_survey_merge(survey, stash->workers[i].survey));
    }
    return survey ? gv_survey_settle(survey, &stash->arena, false, &stash->settled) : GV_OK;
}

typedef struct replay {
    const gv_stash *stash;
    uint64_t skipped;
    uint64_t left;
    gv_emit emit;
    void *state;
} replay;

static gv_status replay_batch(replay *self, gv_context *context, gv_arena *arena, gv_batch *batch) {
    uint32_t skipped = (uint32_t)GV_MIN(self->skipped, batch->count);
    batch->count = (uint32_t)GV_MIN(self->left, batch->count - skipped);
    self->skipped -= skipped;
    self->left -= batch->count;
    for (uint32_t i = 0; i < batch->column_count && batch->count > 0; i++) {
        gv_vector rows = gv_vector_from(&batch->columns[i], skipped);
        batch->columns[i] = rows;
        if (self->stash->workers[0].survey) {
            GV_TRY(gv_vector_settle(context, arena, &rows, batch->count, self->stash->settled.items[i].type,
                                    &batch->columns[i]));
        }
    }
    return batch->count > 0 ? self->emit(context, self->state, batch) : GV_OK;
}

gv_status gv_stash_replay(gv_stash *stash, gv_context *context, const gv_piece *piece, uint64_t skipped,
                          uint64_t count, gv_emit emit, void *state) {
    gv_status status = GV_OK;
    replay self = {stash, skipped, count, emit, state};
    gv_arena arena = gv_arena_make(context->memory);
    gv_buffer bytes = gv_buffer_make(context->memory);
    for (; self.left > 0; piece++) {
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_NEED_DONE(gv_buffer_reserve(&bytes, piece->size));
        GV_TRY_DONE(gv_scratch_read(stash->scratch, context, piece->offset, piece->size, bytes.data));
        gv_cursor cursor = {(uint8_t *)bytes.data, (uint8_t *)bytes.data + piece->size};
        while (cursor.next < cursor.end && self.left > 0) {
            gv_batch batch;
            gv_arena_reset(&arena);
            GV_TRY_DONE(gv_batch_read(context, &arena, &cursor, &batch));
            GV_TRY_DONE(replay_batch(&self, context, &arena, &batch));
        }
    }
done:
    gv_buffer_free(&bytes);
    gv_arena_free(&arena);
    return status;
}
