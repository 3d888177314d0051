/* Each part is a queue of finished blocks. Whichever worker finds the output free writes out all that is next
 * in order, so nobody waits for anybody. */
#include "format/text/sink.h"

#include <pthread.h>

#include "format/registry.h"
#include "io/scratch.h"

#define BLOCK_SIZE (512 * GV_KIB)

enum {
    /* Blocks that wait their turn may hold this fraction of the budget. */
    HELD_SHARE = 8
};

typedef struct block {
    struct block *next;
    gv_buffer bytes; /* Empty if they are in the scratch file. */
    size_t skipped;  /* Leading bytes that are not written. */
    uint64_t scratch_offset;
    size_t size;
    bool omits_footer;
} block;

typedef struct text_part {
    gv_buffer text;
    gv_coder coder;
    block *first;
    block *last;
    bool ended;
} text_part;

typedef struct text_sink {
    gv_sink sink;
    gv_output *output;
    gv_text_encoder encoder;
    gv_codec codec;
    gv_buffer separator; /* Compressed like the blocks between which it goes. */
    bool has_begun;
    bool has_rows;
    bool omits_footer;

    pthread_mutex_t lock; /* Guards what follows, and the parts' queues. */
    gv_buffer header;
    size_t header_part; /* The earliest that has had rows. Once a block is written, none comes before it. */
    GV_ARRAY(text_part *) parts;
    size_t next_part;
    bool is_writing;
    size_t held;
    gv_scratch *scratch;
} text_sink;

static void free_block(block *freed) {
    gv_buffer_free(&freed->bytes);
    gv_free(freed);
}

static void free_part(text_part *part) {
    while (part && part->first) {
        block *next = part->first->next;
        free_block(part->first);
        part->first = next;
    }
    if (part) {
        gv_buffer_free(&part->text);
        gv_coder_free(&part->coder);
        gv_free(part);
    }
}

static gv_status write_bytes(text_sink *self, gv_context *context, const char *data, size_t size) {
    return size == 0 ? GV_OK : self->output->class->write(self->output, context, data, size);
}

static gv_status pack(const text_sink *self, gv_context *context, const char *text, size_t size,
                      gv_buffer *packed) {
    if (self->codec == GV_CODEC_NONE) {
        gv_buffer_append(packed, text, size);
        return gv_buffer_status(packed);
    }
    gv_coder coder = {0};
    gv_status status = gv_compress(context, &coder, self->codec, text, size, packed);
    gv_coder_free(&coder);
    return status;
}

static gv_status write_text(text_sink *self, gv_context *context, const char *text, size_t size) {
    gv_buffer packed = gv_buffer_make(context->memory);
    gv_status status = pack(self, context, text, size, &packed);
    if (status == GV_OK) {
        status = write_bytes(self, context, packed.data, packed.size);
    }
    gv_buffer_free(&packed);
    return status;
}

static gv_status begin(text_sink *self, gv_context *context) {
    if (self->has_begun) {
        return GV_OK;
    }
    self->has_begun = true;
    return write_text(self, context, gv_buffer_text(&self->header), self->header.size);
}

static gv_status write_block(text_sink *self, gv_context *context, block *next) {
    GV_TRY(begin(self, context));
    if (self->has_rows) {
        GV_TRY(write_bytes(self, context, self->separator.data, self->separator.size));
    }
    self->has_rows = true;
    self->omits_footer = next->omits_footer;
    if (next->bytes.size == 0) {
        next->bytes = gv_buffer_make(context->memory);
        GV_NEED(gv_buffer_reserve(&next->bytes, next->size));
        GV_TRY(gv_scratch_read(self->scratch, context, next->scratch_offset, next->size, next->bytes.data));
    }
    return write_bytes(self, context, next->bytes.data + next->skipped, next->size - next->skipped);
}

/* Needs the lock. NULL if the next block is not ready. */
static block *take_next_block(text_sink *self) {
    for (; self->next_part < self->parts.count; self->next_part++) {
        text_part *part = self->parts.items[self->next_part];
        if (part && part->first) {
            block *next = part->first;
            part->first = next->next;
            self->held -= next->bytes.size;
            return next;
        }
        if (!part || !part->ended) {
            break;
        }
        free_part(part);
        self->parts.items[self->next_part] = NULL;
    }
    return NULL;
}

static gv_status write_ready_blocks(text_sink *self, gv_context *context) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&self->lock);
    for (block *next; status == GV_OK && !self->is_writing && (next = take_next_block(self));) {
        self->is_writing = true;
        pthread_mutex_unlock(&self->lock);
        status = write_block(self, context, next);
        free_block(next);
        pthread_mutex_lock(&self->lock);
        /* After a failure the output stays taken, so that nothing more is written. */
        self->is_writing = status != GV_OK;
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static gv_status spill_if_short(text_sink *self, gv_context *context, block *sealed) {
    pthread_mutex_lock(&self->lock);
    bool is_short = self->held > GV_MIN(gv_memory_limit(context->memory) / HELD_SHARE, GV_GIB);
    gv_status status = is_short && !self->scratch ? gv_scratch_create(context, NULL, &self->scratch) : GV_OK;
    pthread_mutex_unlock(&self->lock);
    if (status == GV_OK && is_short) {
        status = gv_scratch_write(self->scratch, context, sealed->bytes.data, sealed->size,
                                  &sealed->scratch_offset);
        gv_buffer_free(&sealed->bytes);
        sealed->bytes = gv_buffer_make(context->memory);
    }
    return status;
}

/* Moves the part's text to its queue. The separator before its first row is left for write_block to add. */
static gv_status seal(text_sink *self, gv_context *context, text_part *part) {
    gv_status status = GV_OK;
    size_t skipped = strlen(self->encoder.separator);
    block *sealed = gv_new(context->memory, block);
    GV_NEED(sealed);
    sealed->omits_footer = self->encoder.omits_footer &&
                           self->encoder.omits_footer(self->encoder.state, part->text.data, part->text.size);
    sealed->bytes = gv_buffer_make(context->memory);
    if (self->codec == GV_CODEC_NONE) {
        sealed->bytes = part->text;
        sealed->skipped = skipped;
        part->text = gv_buffer_make(context->memory);
    } else {
        GV_TRY_DONE(gv_compress(context, &part->coder, self->codec, part->text.data + skipped,
                                part->text.size - skipped, &sealed->bytes));
        part->text.size = 0;
    }
    sealed->size = sealed->bytes.size;
    GV_TRY_DONE(spill_if_short(self, context, sealed));
    pthread_mutex_lock(&self->lock);
    *(part->first ? &part->last->next : &part->first) = sealed;
    part->last = sealed;
    self->held += sealed->bytes.size;
    pthread_mutex_unlock(&self->lock);
    sealed = NULL;
done:
    if (sealed) {
        free_block(sealed);
    }
    return status;
}

/* NULL if refused memory. */
static text_part *find_part(text_sink *self, gv_context *context, size_t number) {
    text_part *part = NULL;
    pthread_mutex_lock(&self->lock);
    while (self->parts.count <= number && gv_push(&self->encoder.arena, &self->parts, NULL) == GV_OK) {
    }
    if (number < self->parts.count) {
        part = self->parts.items[number];
        if (!part && (part = gv_new(context->memory, text_part))) {
            part->text = gv_buffer_make(context->memory);
            self->parts.items[number] = part;
        }
    }
    pthread_mutex_unlock(&self->lock);
    return part;
}

static gv_status encode_header(text_sink *self, gv_context *context, const gv_batch *first) {
    self->header.size = 0;
    GV_TRY(self->encoder.encode_header
               ? self->encoder.encode_header(self->encoder.state, context, first, &self->header)
               : GV_OK);
    return gv_buffer_status(&self->header);
}

static gv_status renew_header(text_sink *self, gv_context *context, size_t number, const gv_batch *batch) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&self->lock);
    if (number < self->header_part && batch->count > 0) {
        self->header_part = number;
        status = encode_header(self, context, batch);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t number, const gv_batch *batch) {
    text_sink *self = (text_sink *)sink;
    text_part *part = find_part(self, context, number);
    GV_NEED(part);
    GV_TRY(renew_header(self, context, number, batch));
    GV_TRY(self->encoder.encode(self->encoder.state, context, batch, &part->text));
    GV_TRY(gv_buffer_status(&part->text));
    if (part->text.size < BLOCK_SIZE) {
        return GV_OK;
    }
    size_t capacity = part->text.capacity;
    GV_TRY(seal(self, context, part));
    GV_TRY(write_ready_blocks(self, context));
    return gv_buffer_reserve(&part->text, GV_MIN(capacity, 2 * BLOCK_SIZE) - 1) ? GV_OK : GV_NO_MEMORY;
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t number) {
    text_sink *self = (text_sink *)sink;
    text_part *part = find_part(self, context, number);
    GV_NEED(part);
    if (part->text.size > 0) {
        GV_TRY(seal(self, context, part));
    }
    gv_buffer_free(&part->text);
    gv_coder_free(&part->coder);
    part->text = gv_buffer_make(context->memory);
    part->coder = (gv_coder){0};
    pthread_mutex_lock(&self->lock);
    part->ended = true;
    pthread_mutex_unlock(&self->lock);
    return write_ready_blocks(self, context);
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    text_sink *self = (text_sink *)sink;
    GV_TRY(begin(self, context));
    const char *footer = self->has_rows ? self->encoder.footer : self->encoder.empty_footer;
    return *footer && !self->omits_footer ? write_text(self, context, footer, strlen(footer)) : GV_OK;
}

static void close_sink(gv_sink *sink) {
    text_sink *self = (text_sink *)sink;
    GV_EACH (part, self->parts) {
        free_part(*part);
    }
    if (self->scratch) {
        gv_scratch_close(self->scratch);
    }
    gv_buffer_free(&self->separator);
    gv_buffer_free(&self->header);
    gv_arena_free(&self->encoder.arena);
    pthread_mutex_destroy(&self->lock);
    gv_free(self);
}

gv_status gv_options_text_codec(gv_context *context, gv_options *options, const char *path, gv_codec *codec) {
    static const char *const names[] = {"none", "uncompressed", "gzip", "zstd", NULL};
    static const gv_codec codecs[] = {GV_CODEC_NONE, GV_CODEC_NONE, GV_CODEC_GZIP, GV_CODEC_ZSTD};
    int choice = -1;
    GV_TRY(gv_options_choice(context, options, "compression", names, &choice));
    *codec = choice < 0 ? gv_codec_for_path(path) : codecs[choice];
    return GV_OK;
}

gv_status gv_text_sink_open(gv_context *context, gv_output *output, gv_options *options,
                            gv_text_encoder *encoder, gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    gv_codec codec;
    GV_TRY(gv_options_text_codec(context, options, output->name, &codec));

    text_sink *self = gv_new(context->memory, text_sink);
    GV_NEED(self);
    *self = (text_sink){.sink = {&class},
                        .output = output,
                        .encoder = *encoder,
                        .codec = codec,
                        .separator = gv_buffer_make(context->memory),
                        .header = gv_buffer_make(context->memory),
                        .header_part = SIZE_MAX};
    encoder->arena = gv_arena_make(context->memory);
    pthread_mutex_init(&self->lock, NULL);
    const char *separator = self->encoder.separator;
    gv_status status =
        *separator ? pack(self, context, separator, strlen(separator), &self->separator) : GV_OK;
    status = status == GV_OK ? encode_header(self, context, &(gv_batch){0}) : status;
    if (status != GV_OK) {
        close_sink(&self->sink);
        return status;
    }
    *sink = &self->sink;
    return GV_OK;
}
