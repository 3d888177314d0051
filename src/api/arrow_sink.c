/* Workers gather and convert their parts at the same time, and then wait for all earlier parts to be handed
 * on. So each holds at most one array's worth of rows. */
#include "api/arrow_sink.h"

#include "api/collector.h"
#include "format/arrow/export.h"

#define LARGEST_ARRAY (8 * GV_MIB)

enum {
    ARRAY_ROWS = 64 * 1024,
    BUDGET_SHARE = 64,
};

/* A part that has begun and is not yet behind `current`. */
typedef struct open_part {
    struct open_part *next;
    size_t number;
    bool ended;
    gv_arena arena;
    GV_ARRAY(gv_batch) batches;
    size_t rows;
} open_part;

typedef struct arrow_sink {
    gv_sink sink;
    const gv_schema *schema;
    gv_arrow_consumer consumer;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    open_part *parts;
    size_t current; /* The first part that has not ended. */
    bool lost_rows; /* A worker gave up waiting, because another had failed. */
} arrow_sink;

static open_part **link_to(arrow_sink *self, size_t number) {
    open_part **link = &self->parts;
    while (*link && (*link)->number != number) {
        link = &(*link)->next;
    }
    return link;
}

static open_part *find_or_begin(arrow_sink *self, gv_context *context, size_t number) {
    pthread_mutex_lock(&self->lock);
    open_part **link = link_to(self, number);
    if (!*link && (*link = gv_new(context->memory, open_part))) {
        **link = (open_part){.number = number, .arena = gv_arena_make(context->memory)};
    }
    open_part *part = *link;
    pthread_mutex_unlock(&self->lock);
    return part;
}

static void drop_part(open_part **link) {
    open_part *dropped = *link;
    *link = dropped->next;
    gv_arena_free(&dropped->arena);
    gv_free(dropped);
}

static gv_status wait_for_turn(arrow_sink *self, gv_context *context, size_t number, bool *has_turn) {
    for (bool waiting = true; waiting;) {
        GV_TRY(gv_check_interrupt(context));
        pthread_mutex_lock(&self->lock);
        if (self->current != number && !self->lost_rows) {
            gv_condition_wait_briefly(&self->advanced, &self->lock);
        }
        self->lost_rows |= self->current != number && context->failing && *context->failing;
        *has_turn = self->current == number && !self->lost_rows;
        waiting = !*has_turn && !self->lost_rows;
        pthread_mutex_unlock(&self->lock);
    }
    return GV_OK;
}

static gv_status flush(arrow_sink *self, gv_context *context, open_part *part) {
    if (part->rows == 0) {
        return GV_OK;
    }
    struct ArrowArray array;
    GV_TRY(
        gv_arrow_export_array(context, self->schema, part->batches.items, part->batches.count, NULL, &array));
    gv_arena_free(&part->arena);
    memset(&part->batches, 0, sizeof part->batches);
    part->rows = 0;
    bool has_turn = false;
    gv_status status = wait_for_turn(self, context, part->number, &has_turn);
    if (status == GV_OK && has_turn) {
        status = self->consumer.take(self->consumer.state, context, &array);
    }
    if (array.release) {
        array.release(&array);
    }
    return status;
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t number, const gv_batch *batch) {
    arrow_sink *self = (arrow_sink *)sink;
    open_part *part = find_or_begin(self, context, number);
    GV_NEED(part);
    gv_batch kept;
    GV_TRY(gv_batch_keep(&part->arena, batch, &kept));
    GV_TRY(gv_push(&part->arena, &part->batches, kept));
    part->rows += batch->count;
    size_t room = GV_MIN(LARGEST_ARRAY, gv_memory_limit(context->memory) / BUDGET_SHARE);
    return part->rows >= ARRAY_ROWS || part->arena.size >= room ? flush(self, context, part) : GV_OK;
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t number) {
    arrow_sink *self = (arrow_sink *)sink;
    open_part *part = find_or_begin(self, context, number);
    GV_NEED(part);
    GV_TRY(flush(self, context, part));
    pthread_mutex_lock(&self->lock);
    part->ended = true;
    for (open_part **link; *(link = link_to(self, self->current)) && (*link)->ended; self->current++) {
        drop_part(link);
    }
    pthread_cond_broadcast(&self->advanced);
    pthread_mutex_unlock(&self->lock);
    return GV_OK;
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    arrow_sink *self = (arrow_sink *)sink;
    if (self->lost_rows) {
        return gv_fail(context, GV_INTERRUPTED, "Interrupted", "Rows were given up after a worker failed");
    }
    return self->consumer.finish ? self->consumer.finish(self->consumer.state, context) : GV_OK;
}

static void close_consumer(const gv_arrow_consumer *consumer) {
    if (consumer->close) {
        consumer->close(consumer->state);
    }
}

static void close_sink(gv_sink *sink) {
    arrow_sink *self = (arrow_sink *)sink;
    while (self->parts) {
        drop_part(&self->parts);
    }
    close_consumer(&self->consumer);
    gv_free(self);
}

gv_status gv_arrow_sink_open(gv_context *context, const gv_schema *schema, gv_arrow_consumer consumer,
                             gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    arrow_sink *self = gv_new(context->memory, arrow_sink);
    if (!self) {
        close_consumer(&consumer);
        return GV_NO_MEMORY;
    }
    *self = (arrow_sink){{&class}, schema, consumer, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    *sink = &self->sink;
    return GV_OK;
}
