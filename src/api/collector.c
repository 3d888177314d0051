/* Each worker copies its batches into an arena of its own, with no lock. The finish puts them in order. */
#include "api/collector.h"

#include <stdlib.h>

typedef struct lane {
    gv_arena arena;
    gv_pieces pieces;
    uint64_t row_count;
} lane;

/* Worker 0 writes straight into the result, so a small query touches no lane. */
typedef struct collector {
    gv_sink sink;
    gravel_result *result;
    unsigned lane_count;
    lane *lanes[];
} collector;

gv_status gv_batch_keep(gv_arena *arena, const gv_batch *batch, gv_batch *kept) {
    GV_TRY(gv_batch_copy(arena, batch, kept));
    for (uint32_t i = 0; i < kept->column_count; i++) {
        kept->columns[i].type = gv_type_keep(arena, kept->columns[i].type);
        GV_NEED(kept->columns[i].type);
    }
    return GV_OK;
}

static gv_status add_piece(gv_arena *arena, gv_pieces *pieces, uint64_t *row_count, size_t part,
                           const gv_batch *batch) {
    gv_piece piece = {.part = part, .first_row = *row_count};
    GV_TRY(gv_batch_keep(arena, batch, &piece.batch));
    *row_count += batch->count;
    return gv_push(arena, pieces, piece);
}

static gv_status collect(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    collector *self = (collector *)sink;
    gravel_result *result = self->result;
    if (batch->count == 0 || result->schema.count == 0) {
        return GV_OK;
    }
    if (context->worker == 0) {
        return add_piece(&result->arena, &result->pieces, &result->row_count, part, batch);
    }
    lane **own = &self->lanes[context->worker];
    if (!*own) {
        *own = gv_new(context->memory, lane);
        GV_NEED(*own);
        (*own)->arena = gv_arena_make(context->memory);
    }
    return add_piece(&(*own)->arena, &(*own)->pieces, &(*own)->row_count, part, batch);
}

static int compare_pieces(const void *first, const void *second) {
    const gv_piece *a = first;
    const gv_piece *b = second;
    return a->part != b->part ? (a->part > b->part) - (a->part < b->part)
                              : (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

static gv_status put_in_order(gv_sink *sink, gv_context *context) {
    (void)context;
    collector *self = (collector *)sink;
    gravel_result *result = self->result;
    uint32_t own_count = result->pieces.count;
    for (unsigned i = 1; i < self->lane_count; i++) {
        if (self->lanes[i]) {
            gv_arena_adopt(&result->arena, &self->lanes[i]->arena);
            GV_EACH (piece, self->lanes[i]->pieces) {
                GV_TRY(gv_push(&result->arena, &result->pieces, *piece));
            }
        }
    }
    if (result->pieces.count > own_count) {
        qsort(result->pieces.items, result->pieces.count, sizeof(gv_piece), compare_pieces);
        result->row_count = 0;
        GV_EACH (piece, result->pieces) {
            piece->first_row = result->row_count;
            result->row_count += piece->batch.count;
        }
    }
    return GV_OK;
}

static void close_collector(gv_sink *sink) {
    collector *self = (collector *)sink;
    for (unsigned i = 1; i < self->lane_count; i++) {
        if (self->lanes[i]) {
            gv_arena_free(&self->lanes[i]->arena);
            gv_free(self->lanes[i]);
        }
    }
}

gv_status gv_collector_open(gv_context *context, gv_arena *arena, const gv_schema *schema,
                            gravel_result *result, gv_sink **sink) {
    static const gv_sink_class class = {collect, gv_sink_ignore_end, put_in_order, close_collector};
    unsigned lane_count = gv_pool_size(context->pool);
    collector *self = gv_arena_zeroed(arena, sizeof *self + lane_count * sizeof(lane *));
    GV_NEED(self);
    self->sink.class = &class;
    self->result = result;
    self->lane_count = lane_count;
    *sink = &self->sink;
    return gv_schema_keep(&result->arena, schema, &result->schema);
}

static gv_status discard(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    (void)batch;
    return gv_sink_ignore_end(sink, context, part);
}

static gv_status finish_nothing(gv_sink *sink, gv_context *context) {
    return gv_sink_ignore_end(sink, context, 0);
}

gv_sink *gv_discarding_sink(void) {
    static const gv_sink_class class = {discard, gv_sink_ignore_end, finish_nothing};
    static gv_sink sink = {&class};
    return &sink;
}
