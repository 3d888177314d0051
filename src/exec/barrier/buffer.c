/* Holds rows and gives them back in order, less those outside its window. Under a LIMIT it stops the pipeline
 * as soon as the parts that come first have given enough. */
#include "exec/barrier/barrier.h"
#include "exec/barrier/row_store.h"

typedef struct buffer {
    gv_barrier base;
    gv_row_store store;
    uint64_t span;

    /* Under a limit: the rows of each part that has ended, plus one. */
    pthread_mutex_t lock;
    GV_ARRAY(uint64_t) ended;
    gv_arena arena;
    size_t next_part;             /* All before it have ended. */
    _Atomic uint64_t rows_before; /* It. */
} buffer;

static gv_status buffer_open(gv_barrier *base) {
    buffer *self = (buffer *)base;
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->arena = gv_arena_make(base->memory);
    base->enough = base->limit == UINT64_MAX ? 0 : GV_MAX(gv_barrier_window_end(base), 1);
    return gv_row_store_init(&self->store, base->memory, base->types, base->step->reads.count, base->lanes);
}

static const gv_row_lane *lane_of(const buffer *self, const gv_context *context) {
    return &self->store.lanes[gv_lane_of(context, self->base.lanes)];
}

static uint64_t rows_of_part(const buffer *self, const gv_context *context, size_t part) {
    return lane_of(self, context)->part == part ? lane_of(self, context)->part_rows : 0;
}

static gv_status buffer_write(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    buffer *self = (buffer *)sink;
    uint64_t enough = self->base.enough > 0 ? self->base.enough : UINT64_MAX;
    uint64_t wanted = enough - GV_MIN(self->rows_before + rows_of_part(self, context, part), enough);
    GV_TRY(gv_row_store_add(&self->store, context, part, batch, (uint32_t)GV_MIN(batch->count, wanted)));
    if (gv_pile_size(&lane_of(self, context)->pile) > self->base.run->quota / self->base.lanes) {
        GV_TRY(gv_row_store_spill(&self->store, self->base.run, context));
    }
    return wanted <= batch->count ? GV_STOP : GV_OK;
}

static gv_status buffer_end_part(gv_sink *sink, gv_context *context, size_t part) {
    buffer *self = (buffer *)sink;
    if (self->base.enough == 0) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    pthread_mutex_lock(&self->lock);
    while (self->ended.count <= part) {
        GV_TRY_DONE(gv_push(&self->arena, &self->ended, 0));
    }
    self->ended.items[part] = rows_of_part(self, context, part) + 1;
    for (; self->next_part < self->ended.count && self->ended.items[self->next_part] > 0; self->next_part++) {
        self->rows_before += self->ended.items[self->next_part] - 1;
    }
    status = self->rows_before >= self->base.enough ? GV_STOP : GV_OK;
done:
    pthread_mutex_unlock(&self->lock);
    return status;
}

static gv_status buffer_finish(gv_sink *sink, gv_context *context) {
    (void)context;
    buffer *self = (buffer *)sink;
    GV_TRY(gv_row_store_order(&self->store));
    self->base.rows = gv_barrier_window_rows(&self->base, self->store.count);
    return GV_OK;
}

static void buffer_close(gv_sink *sink) {
    buffer *self = (buffer *)sink;
    gv_row_store_free(&self->store);
    gv_arena_free(&self->arena);
    gv_free(self);
}

static size_t buffer_divide(gv_barrier *base, size_t wanted) {
    buffer *self = (buffer *)base;
    self->span = gv_part_span(base->rows, wanted);
    return gv_divide_up(base->rows, self->span);
}

static const gv_stretch *stretch_at(const gv_stretches *stretches, uint64_t position) {
    uint32_t first = 0;
    for (uint32_t count = stretches->count; count > 1; count -= count / 2) {
        first += stretches->items[first + count / 2].position <= position ? count / 2 : 0;
    }
    return &stretches->items[first];
}

static gv_status buffer_read(gv_barrier *base, gv_worker *worker, size_t part, gv_emit emit, void *state) {
    buffer *self = (buffer *)base;
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    uint64_t end = base->skip + GV_MIN((part + 1) * self->span, base->rows);
    for (uint64_t position = base->skip + part * self->span; position < end;) {
        const gv_stretch *stretch = stretch_at(&self->store.ordered, position);
        uint32_t offset = (uint32_t)(position - stretch->position);
        uint32_t count =
            (uint32_t)GV_MIN(GV_MIN(stretch->count - offset, end - position), base->run->batch_rows);
        gv_batch rows = stretch->pile ? stretch->pile->rows : (gv_batch){0};
        GV_TRY(stretch->pile
                   ? GV_OK
                   : gv_spill_read(base->run, worker->context, worker->scratch, &stretch->spilled, &rows));
        gv_batch view;
        GV_TRY(gv_columns_from(worker->scratch, &rows, stretch->first + offset, count, &view));
        GV_TRY(emit(worker->context, state, &view));
        gv_arena_rewind(worker->scratch, mark);
        position += count;
    }
    return GV_OK;
}

const gv_barrier_class gv_buffer_class = {sizeof(buffer),
                                          {buffer_write, buffer_end_part, buffer_finish, buffer_close},
                                          buffer_open,
                                          buffer_divide,
                                          buffer_read};
