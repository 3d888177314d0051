/* Each worker copies its batches into an arena of its own, with no lock. The finish puts them in order.
 * Once a worker has many rows, each column's numbers or text go end to end, where Arrow arrays can share
 * them. */
#include "api/collector.h"

#include <stdlib.h>

#include "format/scalar.h"

#define LARGEST_STRIP (8 * GV_MIB)

/* The room that is left for one column. Each strip is as long as all before it, up to a bound. */
typedef struct strip {
    char *next;
    size_t room;
    size_t used; /* Of this and all before. */
} strip;

typedef struct lane {
    strip *strips; /* For each column, or NULL while the rows are few. */
    gv_arena arena;
    gv_pieces pieces;
    uint64_t row_count;
} lane;

/* Worker 0 writes straight into the result, so a small query touches no lane. */
typedef struct collector {
    gv_sink sink;
    gravel_result *result;
    strip *strips; /* Those of worker 0. */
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

/* GV_PADDING more bytes may be written. NULL if refused memory. */
static char *take_room(gv_arena *arena, strip *from, size_t size) {
    if (!from->next || from->room < size) {
        from->room = GV_MAX(size, GV_MIN(from->used, LARGEST_STRIP - GV_KIB));
        from->next = gv_arena_allocate(arena, from->room + GV_PADDING);
    }
    char *start = from->next;
    if (start) {
        *from = (strip){start + size, from->room - size, from->used + size};
    }
    return start;
}

static gv_status join_text(gv_arena *arena, strip *into, gv_vector *vector, uint32_t count,
                           gv_arrow_text *text) {
    const gv_string *strings = vector->strings;
    size_t size = gv_strings_size(strings, count);
    char *next = take_room(arena, into, size);
    gv_string *kept = gv_arena_array(arena, gv_string, count);
    GV_NEED(next && kept);
    *text = (gv_arrow_text){next, size};
    for (uint32_t row = 0; row < count; row++) {
        gv_string_copy_padded(next, &strings[row]);
        kept[row].words[0] = strings[row].words[0];
        kept[row].words[1] = strings[row].length > GV_STRING_INLINE ? (uintptr_t)next : strings[row].words[1];
        next += strings[row].length;
    }
    vector->strings = kept;
    return GV_OK;
}

static gv_status join_column(gv_arena *arena, strip *into, const gv_vector *vector, uint32_t count,
                             gv_vector *kept, gv_arrow_text *text) {
    gv_layout layout = gv_type_layout(vector->type);
    if (layout != GV_LAYOUT_INTEGER && layout != GV_LAYOUT_FLOAT && vector->type->id != GV_TYPE_STRING) {
        return gv_vector_copy(arena, vector, count, kept);
    }
    *kept = (gv_vector){.type = vector->type, .data = vector->data};
    if (vector->nulls) {
        GV_NEED(kept->nulls = gv_arena_copy(arena, vector->nulls, count));
    }
    if (layout == GV_LAYOUT_STRING) {
        return join_text(arena, into, kept, count, text);
    }
    GV_NEED(kept->data = take_room(arena, into, count * sizeof(int64_t)));
    memcpy(kept->data, vector->data, count * sizeof(int64_t));
    return GV_OK;
}

static gv_status join_batch(gv_arena *arena, strip **strips, const gv_batch *batch, gv_piece *piece) {
    *strips = *strips ? *strips : gv_arena_zeros(arena, strip, batch->column_count);
    gv_vector *columns = gv_arena_array(arena, gv_vector, batch->column_count);
    gv_arrow_text *texts = gv_arena_zeros(arena, gv_arrow_text, batch->column_count);
    GV_NEED(*strips && columns && texts);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        GV_TRY(join_column(arena, &(*strips)[i], &batch->columns[i], batch->count, &columns[i], &texts[i]));
        GV_NEED(columns[i].type = gv_type_keep(arena, columns[i].type));
    }
    piece->batch = (gv_batch){columns, batch->column_count, batch->count};
    piece->texts = texts;
    return GV_OK;
}

static gv_status add_piece(gv_arena *arena, strip **strips, gv_pieces *pieces, uint64_t *row_count,
                           size_t part, const gv_batch *batch) {
    gv_piece piece = {.part = part, .first_row = *row_count};
    *row_count += batch->count;
    GV_TRY(*row_count < GV_BATCH_ROWS ? gv_batch_keep(arena, batch, &piece.batch)
                                      : join_batch(arena, strips, batch, &piece));
    return gv_push(arena, pieces, piece);
}

static gv_status collect(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    collector *self = (collector *)sink;
    gravel_result *result = self->result;
    if (batch->count == 0 || result->schema.count == 0) {
        return GV_OK;
    }
    if (context->worker == 0) {
        return add_piece(&result->arena, &self->strips, &result->pieces, &result->row_count, part, batch);
    }
    lane **own = &self->lanes[context->worker];
    if (!*own) {
        *own = gv_new(context->memory, lane);
        GV_NEED(*own);
        (*own)->arena = gv_arena_make(context->memory);
    }
    return add_piece(&(*own)->arena, &(*own)->strips, &(*own)->pieces, &(*own)->row_count, part, batch);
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
