/* Parquet as a sink. Workers turn batches into pieces; the pieces of the earliest open part, and of those
 * that ended after it, join one ordered lane that is cut into row groups; and every worker, after each batch,
 * encodes or writes whatever groups are ready. Nobody waits. A later part that grows too large cuts groups of
 * its own, and encoded groups that cannot be written yet go to a scratch file once memory is short. */
#include <pthread.h>

#include "base/pool.h"
#include "format/parquet/parquet.h"
#include "format/parquet/write/file.h"
#include "io/scratch.h"

enum {
    DEFAULT_GROUP_ROWS = 1 << 17,
    DEFAULT_PAGE_ROWS = 1 << 15,
    GROUP_SIZE_LIMIT = 128 * GV_MIB,
    PIECE_SIZE_LIMIT = 256 * GV_MIB, /* So that a page of whole pieces is never too large. */
    SPARE_SIZE_LIMIT = GV_MIB,
    PARALLEL_GROUP_SIZE = 256 * GV_KIB,
    /* By default a file's first groups are small, so that a small file too is shared among threads, and goes
     * to the disk while the rest is encoded. They have about this size, or this share of the rows before
     * them. */
    FIRST_GROUP_SIZE = 2 * GV_MIB,
    GROWING_SHARE = 8,
    /* Shares of the memory budget: for one group's pieces, for all that wait, and for encoded groups. */
    GROUP_SHARE = 16,
    WAITING_SHARE = 8,
    ENCODED_SHARE = 8,
};

typedef struct group {
    struct group *next;         /* In its lane. */
    struct group *next_waiting; /* Among those that nobody has begun to encode. */
    struct parquet_sink *sink;
    gv_piece *pieces;
    uint64_t rows;
    size_t size; /* Of the pieces, and then of the encoded bytes that are in memory. */
    bool is_encoded;
    uint64_t *spilled; /* Where each chunk's bytes are in the scratch file, if they are there. */
    gv_encoded_chunk chunks[];
} group;

/* Rows in order: those in groups, and then those still in pieces. */
typedef struct lane {
    group *first_group;
    group *last_group;
    gv_piece *first_piece;
    gv_piece *last_piece;
    uint64_t rows; /* Of the pieces. */
    size_t size;
    bool has_ended;
} lane;

typedef struct parquet_sink {
    gv_sink base;
    gv_chunk_options options;
    uint64_t group_rows;
    size_t group_size;
    bool groups_grow;
    gv_file_layout layout;
    gv_file_writer writer; /* Belongs to whoever set `is_writing`. */

    pthread_mutex_t lock; /* Over everything below. */
    gv_arena arena;
    lane main;
    size_t head;          /* The part whose pieces go straight to `main`. */
    GV_ARRAY(lane) later; /* By part; those up to the head are empty. */
    size_t later_size;
    uint64_t rows_cut;
    size_t encoded_size;
    group *first_waiting;
    group *last_waiting;
    gv_piece *spare_pieces; /* Reused, since the system takes back and clears memory that is freed in bulk. */
    bool is_writing;
    bool has_failed; /* Whoever met the failure reports it, and nothing more is done. */
    gv_scratch *scratch;
} parquet_sink;

static void free_group(group *self) {
    gv_pieces_free(self->pieces);
    for (uint32_t i = 0; i < self->sink->layout.leaves.count; i++) {
        gv_encoded_chunk_free(&self->chunks[i]);
    }
    gv_free(self->spilled);
    gv_free(self);
}

static void free_lane(lane *self) {
    while (self->first_group) {
        group *next = self->first_group->next;
        free_group(self->first_group);
        self->first_group = next;
    }
    gv_pieces_free(self->first_piece);
}

/* The memory that a piece stands for: its own, or its plain values if they will take more. */
static size_t weight_of(const gv_piece *piece) {
    return GV_MAX(piece->size, piece->arena.size);
}

/* Moves all of one lane to the end of another. If `from` has groups, `into` has no pieces. */
static void append_lane(lane *into, lane *from) {
    if (from->first_group) {
        *(into->first_group ? &into->last_group->next : &into->first_group) = from->first_group;
        into->last_group = from->last_group;
    }
    if (from->first_piece) {
        *(into->first_piece ? &into->last_piece->next : &into->first_piece) = from->first_piece;
        into->last_piece = from->last_piece;
    }
    into->rows += from->rows;
    into->size += from->size;
    *from = (lane){.has_ended = from->has_ended};
}

static uint64_t rows_in_next_group(const parquet_sink *sink, const lane *from) {
    if (!sink->groups_grow || from != &sink->main) {
        return sink->group_rows;
    }
    uint64_t rows = (uint64_t)FIRST_GROUP_SIZE * from->first_piece->rows / (from->first_piece->size + 1);
    rows = GV_MAX(rows, sink->rows_cut / GROWING_SHARE);
    return GV_MIN(sink->group_rows, (rows / GV_BATCH_ROWS + 1) * GV_BATCH_ROWS);
}

/* Makes a group of the lane's first pieces. */
static gv_status cut_group(parquet_sink *sink, lane *from) {
    uint64_t rows = rows_in_next_group(sink, from);
    group *cut =
        gv_allocate_zeroed(sink->arena.memory, sizeof *cut + sink->layout.leaves.count * sizeof *cut->chunks);
    GV_NEED(cut);
    cut->sink = sink;
    append_lane(from, &(lane){cut, cut});
    for (gv_piece **link = &cut->pieces;
         from->first_piece && cut->rows < rows && cut->size < sink->group_size;) {
        gv_piece *piece = from->first_piece;
        from->size -= weight_of(piece);
        if (piece->rows > rows - cut->rows) {
            GV_TRY(gv_piece_split(&sink->layout, from->first_piece, (uint32_t)(rows - cut->rows), &piece));
            from->size += weight_of(from->first_piece);
        } else {
            from->first_piece = piece->next;
            piece->next = NULL;
        }
        from->rows -= piece->rows;
        cut->rows += piece->rows;
        cut->size += weight_of(piece);
        *link = piece;
        link = &piece->next;
    }
    *(sink->first_waiting ? &sink->last_waiting->next_waiting : &sink->first_waiting) = cut;
    sink->last_waiting = cut;
    sink->rows_cut += cut->rows;
    return GV_OK;
}

/* Cuts the full groups or, with `to_the_end`, all. */
static gv_status cut_groups(parquet_sink *sink, lane *from, bool to_the_end) {
    while (from->first_piece &&
           (to_the_end || from->rows >= rows_in_next_group(sink, from) || from->size >= sink->group_size)) {
        GV_TRY(cut_group(sink, from));
    }
    return GV_OK;
}

static gv_status advance_head(parquet_sink *sink) {
    while (sink->head < sink->later.count && sink->later.items[sink->head].has_ended) {
        if (++sink->head < sink->later.count) {
            lane *next = &sink->later.items[sink->head];
            GV_TRY(cut_groups(sink, &sink->main, next->first_group));
            sink->later_size -= next->size;
            append_lane(&sink->main, next);
        }
    }
    return cut_groups(sink, &sink->main, false);
}

/* Takes the pieces of `arrivals` into a part, and ends the part if that lane has ended. */
static gv_status admit(parquet_sink *sink, size_t part, lane *arrivals) {
    while (sink->later.count <= part) {
        GV_TRY(gv_push(&sink->arena, &sink->later, (lane){0}));
    }
    lane *own = &sink->later.items[part];
    own->has_ended = arrivals->has_ended;
    if (part == sink->head) {
        append_lane(&sink->main, arrivals);
        return advance_head(sink);
    }
    sink->later_size -= own->size;
    append_lane(own, arrivals);
    bool is_crowded = sink->later_size + own->size > gv_memory_limit(sink->arena.memory) / WAITING_SHARE;
    if (is_crowded || own->first_group || own->size >= sink->group_size) {
        GV_TRY(cut_groups(sink, own, is_crowded && own->has_ended));
    }
    sink->later_size += own->size;
    return GV_OK;
}

static gv_status encode_chunk(gv_context *context, void *state, size_t leaf) {
    group *self = state;
    const parquet_sink *sink = self->sink;
    return gv_chunk_encode(context, &sink->options, &sink->layout.leaves.items[leaf], self->pieces,
                           (uint32_t)leaf, &self->chunks[leaf]);
}

static gv_status spill_group(parquet_sink *sink, gv_context *context, group *self) {
    self->spilled = gv_new_array(context->memory, uint64_t, sink->layout.leaves.count);
    GV_NEED(self->spilled);
    for (uint32_t i = 0; i < sink->layout.leaves.count; i++) {
        gv_buffer *bytes = &self->chunks[i].bytes;
        GV_TRY(gv_scratch_write(sink->scratch, context, bytes->data, bytes->size, &self->spilled[i]));
        gv_buffer_free(bytes);
    }
    self->size = 0;
    return GV_OK;
}

/* Only pieces of ordinary, full batches are reused, so that none holds far more memory than its rows need. */
static void keep_spares(parquet_sink *sink, group *encoded) {
    while (encoded->pieces) {
        gv_piece *piece = encoded->pieces;
        encoded->pieces = piece->next;
        piece->next = NULL;
        if (piece->rows < GV_BATCH_ROWS / 2 || piece->arena.size > SPARE_SIZE_LIMIT) {
            gv_pieces_free(piece);
        } else {
            piece->next = sink->spare_pieces;
            sink->spare_pieces = piece;
        }
    }
}

static gv_piece *piece_for(parquet_sink *sink, const gv_batch *batch) {
    pthread_mutex_lock(&sink->lock);
    gv_piece *piece = batch->count < GV_BATCH_ROWS / 2 ? NULL : sink->spare_pieces;
    sink->spare_pieces = piece ? piece->next : sink->spare_pieces;
    pthread_mutex_unlock(&sink->lock);
    return piece ? piece : gv_piece_create(sink->arena.memory, &sink->layout);
}

/* This and the next are called with the lock, and let go of it while they work. */
static gv_status encode_group(parquet_sink *sink, gv_context *context, group *self) {
    pthread_mutex_unlock(&sink->lock);
    gv_status status = gv_parallel_for_if(self->size >= PARALLEL_GROUP_SIZE, context,
                                          sink->layout.leaves.count, encode_chunk, self);
    self->size = 0;
    for (uint32_t i = 0; i < sink->layout.leaves.count; i++) {
        self->size += self->chunks[i].bytes.capacity;
    }
    pthread_mutex_lock(&sink->lock);
    keep_spares(sink, self);
    GV_TRY(status);
    if (self != sink->main.first_group &&
        sink->encoded_size > gv_memory_limit(context->memory) / ENCODED_SHARE) {
        GV_TRY(sink->scratch ? GV_OK : gv_scratch_create(context, NULL, &sink->scratch));
        pthread_mutex_unlock(&sink->lock);
        status = spill_group(sink, context, self);
        pthread_mutex_lock(&sink->lock);
        GV_TRY(status);
    }
    sink->encoded_size += self->size;
    self->is_encoded = true;
    return GV_OK;
}

static gv_status write_group(parquet_sink *sink, gv_context *context, group *self) {
    sink->main.first_group = self->next;
    sink->encoded_size -= self->size;
    sink->is_writing = true;
    pthread_mutex_unlock(&sink->lock);
    gv_status status;
    GV_TRY_DONE(gv_file_writer_begin_group(&sink->writer, self->rows));
    for (uint32_t i = 0; i < sink->layout.leaves.count; i++) {
        gv_encoded_chunk *chunk = &self->chunks[i];
        if (self->spilled) {
            GV_NEED_DONE(gv_buffer_reserve(&chunk->bytes, chunk->summary.size));
            chunk->bytes.size = chunk->summary.size;
            GV_TRY_DONE(gv_scratch_read(sink->scratch, context, self->spilled[i], chunk->bytes.size,
                                        chunk->bytes.data));
        }
        GV_TRY_DONE(gv_file_writer_add_chunk(&sink->writer, context, chunk));
        gv_buffer_free(&chunk->bytes);
    }
done:
    free_group(self);
    pthread_mutex_lock(&sink->lock);
    sink->is_writing = false;
    return status;
}

/* Does all that is ready, and then lets go of the lock. `status` is that of the caller's own step. */
static gv_status work_and_unlock(parquet_sink *sink, gv_context *context, gv_status status) {
    while (status == GV_OK && !sink->has_failed) {
        group *first = sink->main.first_group;
        group *waiting = sink->first_waiting;
        if (first && first->is_encoded && !sink->is_writing) {
            status = write_group(sink, context, first);
        } else if (waiting) {
            sink->first_waiting = waiting->next_waiting;
            status = encode_group(sink, context, waiting);
        } else {
            break;
        }
    }
    sink->has_failed |= status != GV_OK;
    pthread_mutex_unlock(&sink->lock);
    return status;
}

/* After the last open part, the other workers may be gone. So what is ready then waits for the next batch or
 * for the finish, which has the pool. Not so for a caller that sizes the groups, and may watch the file grow.
 */
static gv_status hand_in(parquet_sink *sink, gv_context *context, size_t part, lane arrivals) {
    pthread_mutex_lock(&sink->lock);
    gv_status status = sink->has_failed ? GV_OK : admit(sink, part, &arrivals);
    if (status == GV_OK && sink->groups_grow && sink->head == sink->later.count) {
        pthread_mutex_unlock(&sink->lock);
    } else {
        status = work_and_unlock(sink, context, status);
    }
    free_lane(&arrivals);
    return status;
}

static gv_status write_batch(gv_sink *base, gv_context *context, size_t part, const gv_batch *batch);

static gv_status write_rows_singly(gv_sink *base, gv_context *context, size_t part, const gv_batch *batch) {
    gv_batch one = {gv_new_array(context->memory, gv_vector, batch->column_count), batch->column_count, 1};
    GV_NEED(one.columns);
    gv_status status = GV_OK;
    for (uint32_t row = 0; status == GV_OK && row < batch->count; row++) {
        for (uint32_t i = 0; i < batch->column_count; i++) {
            one.columns[i] = gv_vector_from(&batch->columns[i], row);
        }
        status = write_batch(base, context, part, &one);
    }
    gv_free(one.columns);
    return status;
}

static gv_status write_batch(gv_sink *base, gv_context *context, size_t part, const gv_batch *batch) {
    parquet_sink *sink = (parquet_sink *)base;
    if (batch->count == 0) {
        return GV_OK;
    }
    if (sink->layout.leaves.count == 0) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "A Parquet file needs at least one column");
    }
    gv_piece *piece = piece_for(sink, batch);
    GV_NEED(piece);
    gv_status status = gv_piece_fill(piece, context, &sink->layout, batch);
    if (status != GV_OK || (piece->size > PIECE_SIZE_LIMIT && piece->rows > 1)) {
        gv_pieces_free(piece);
        return status == GV_OK ? write_rows_singly(base, context, part, batch) : status;
    }
    return hand_in(
        sink, context, part,
        (lane){.first_piece = piece, .last_piece = piece, .rows = piece->rows, .size = weight_of(piece)});
}

static gv_status end_part(gv_sink *base, gv_context *context, size_t part) {
    return hand_in((parquet_sink *)base, context, part, (lane){.has_ended = true});
}

static gv_status work(gv_context *context, void *state, size_t index) {
    (void)index;
    parquet_sink *sink = state;
    pthread_mutex_lock(&sink->lock);
    return work_and_unlock(sink, context, GV_OK);
}

static gv_status finish(gv_sink *base, gv_context *context) {
    parquet_sink *sink = (parquet_sink *)base;
    GV_TRY(cut_groups(sink, &sink->main, true));
    bool is_shared = sink->first_waiting && sink->first_waiting->next_waiting;
    GV_TRY(gv_parallel_for(context, is_shared ? gv_pool_size(context->pool) : 1, work, sink));
    return gv_file_writer_finish(&sink->writer, context);
}

static void close_sink(gv_sink *base) {
    parquet_sink *sink = (parquet_sink *)base;
    free_lane(&sink->main);
    gv_pieces_free(sink->spare_pieces);
    GV_EACH (later, sink->later) {
        free_lane(later);
    }
    if (sink->scratch) {
        gv_scratch_close(sink->scratch);
    }
    gv_file_writer_free(&sink->writer);
    gv_arena_free(&sink->arena);
    pthread_mutex_destroy(&sink->lock);
    gv_free(sink);
}

static gv_status take_options(parquet_sink *sink, gv_context *context, gv_options *options) {
    static const char *const names[] = {"snappy",  "zstd", "gzip",         "brotli", "lz4",
                                        "lz4_raw", "none", "uncompressed", NULL};
    static const gv_codec codecs[] = {GV_CODEC_SNAPPY, GV_CODEC_ZSTD, GV_CODEC_GZIP, GV_CODEC_BROTLI,
                                      GV_CODEC_LZ4,    GV_CODEC_LZ4,  GV_CODEC_NONE, GV_CODEC_NONE};
    int choice = 0;
    GV_TRY(gv_options_choice(context, options, "compression", names, &choice));
    sink->options = (gv_chunk_options){codecs[choice], true, DEFAULT_PAGE_ROWS};
    sink->group_rows = DEFAULT_GROUP_ROWS;
    sink->groups_grow = !gv_options_take(options, "row_group_size");
    sink->group_size = GV_MIN(GROUP_SIZE_LIMIT, gv_memory_limit(context->memory) / GROUP_SHARE);
    GV_TRY(gv_options_boolean(context, options, "dictionary_encoding", &sink->options.allows_dictionary));
    GV_TRY(gv_options_count(context, options, "row_group_size", &sink->group_rows));
    GV_TRY(gv_options_count(context, options, "page_rows", &sink->options.page_rows));
    if (sink->group_rows == 0 || sink->options.page_rows == 0) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption", "The option %s must be at least 1",
                       sink->group_rows == 0 ? "row_group_size" : "page_rows");
    }
    return GV_OK;
}

gv_status gv_parquet_sink_open(const gv_format *format, gv_context *context, gv_output *output,
                               gv_options *options, const gv_schema *schema, gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    (void)format;
    parquet_sink *made = gv_new(context->memory, parquet_sink);
    GV_NEED(made);
    *made = (parquet_sink){
        .base = {&class}, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = gv_arena_make(context->memory)};
    gv_status status;
    GV_TRY_DONE(take_options(made, context, options));
    GV_TRY_DONE(gv_file_layout_make(context, &made->arena, schema, &made->layout));
    made->writer = gv_file_writer_make(context->memory, output, &made->layout, made->options.codec);
    GV_TRY_DONE(gv_file_writer_set_metadata(&made->writer, context, gv_options_take(options, "metadata")));
    *sink = &made->base;
done:
    if (status != GV_OK) {
        close_sink(&made->base);
    }
    return status;
}
