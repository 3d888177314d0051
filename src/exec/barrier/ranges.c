/* The ranges are split at rows drawn from a sample. Most rows find theirs by the code of the first key alone;
 * those that tie with a splitter there are compared in full, so few values or a long common prefix still
 * divide evenly. */
#include "exec/barrier/ranges.h"

#include "base/pool.h"
#include "exec/barrier/ordering.h"
#include "exec/expression/rows.h"

enum {
    RANGE_ROWS = 1 << 14,
    SAMPLES_PER_RANGE = 16,
    SPAN_ROWS = 1 << 16,
    GUIDES = 4096,
};

typedef struct splitters {
    gv_ranges *ranges;
    gv_pile sample;
    gv_ordering ordering; /* Of the sample. */
    /* For each range but the last, the row of the sample that the next one starts with, and its code. */
    uint32_t rows[GV_MOST_RANGES];
    uint64_t codes[GV_MOST_RANGES];
    /* The codes between the splitters' are cut into equal cells. This is the number of splitters before each.
     */
    uint8_t guides[GUIDES + 1];
    unsigned shift;
} splitters;

static gv_status cut_spans(gv_ranges *ranges, gv_arena *arena, const gv_row_store *store) {
    GV_EACH (stretch, store->ordered) {
        for (uint32_t done = 0; done < stretch->count; done += SPAN_ROWS) {
            gv_batch rows;
            GV_TRY(gv_columns_from(arena, &stretch->pile->rows, stretch->first + done,
                                   GV_MIN(stretch->count - done, SPAN_ROWS), &rows));
            GV_TRY(gv_push(arena, &ranges->spans, (gv_range_span){rows}));
        }
    }
    return GV_OK;
}

static gv_status draw_sample(splitters *self, gv_context *context, uint64_t total) {
    uint32_t count = self->ranges->count * SAMPLES_PER_RANGE;
    uint64_t stride = total / count;
    const gv_range_span *span = self->ranges->spans.items;
    uint64_t passed = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t position = i * stride + (gv_hash_word(i) >> 32) % stride;
        for (; position >= passed + span->rows.count; span++) {
            passed += span->rows.count;
        }
        uint32_t row = (uint32_t)(position - passed);
        GV_TRY(gv_pile_append(&self->sample, context, span->rows.columns, &row, 1));
    }
    self->ordering.keys = self->sample.rows.columns;
    return GV_OK;
}

/* All the same for a key that has none. */
static void find_codes(const splitters *self, const gv_vector *key, uint32_t first, uint32_t count,
                       uint64_t *codes) {
    if (gv_has_codes(key->type)) {
        gv_order_codes(key, self->ordering.descending[0], first, count, codes);
    } else {
        memset(codes, 0, count * sizeof *codes);
    }
}

static size_t cell_of(const splitters *self, uint64_t code) {
    return GV_MIN((GV_MAX(code, self->codes[0]) - self->codes[0]) >> self->shift, GUIDES - 1);
}

static gv_status choose_splitters(splitters *self, gv_arena *arena) {
    uint32_t *ordered;
    GV_TRY(gv_order_batch(arena, &self->sample.rows, self->ordering.count, self->ordering.descending, false,
                          &ordered));
    uint32_t count = self->ranges->count - 1;
    for (uint32_t i = 0; i < count; i++) {
        self->rows[i] = ordered[(i + 1) * SAMPLES_PER_RANGE];
        find_codes(self, self->ordering.keys, self->rows[i], 1, &self->codes[i]);
    }
    while ((self->codes[count - 1] - self->codes[0]) >> self->shift >= GUIDES) {
        self->shift++;
    }
    for (uint32_t i = 0; i < count; i++) {
        self->guides[cell_of(self, self->codes[i]) + 1]++;
    }
    for (size_t cell = 1; cell <= GUIDES; cell++) {
        self->guides[cell] += self->guides[cell - 1];
    }
    return GV_OK;
}

static uint8_t range_of(const splitters *self, const gv_vector *keys, uint32_t row, uint64_t code) {
    size_t cell = cell_of(self, code);
    uint32_t low = self->guides[cell];
    for (uint32_t high = self->guides[cell + 1]; GV_UNLIKELY(low < high);) {
        uint32_t middle = (low + high) / 2;
        bool is_before = code != self->codes[middle]
                             ? code < self->codes[middle]
                             : gv_order_against(&self->ordering, keys, row, self->rows[middle]) < 0;
        low = is_before ? low : middle + 1;
        high = is_before ? middle : high;
    }
    return (uint8_t)low;
}

static gv_status rearrange(gv_arena *scratch, const gv_batch *rows, const uint32_t *order) {
    gv_arena_mark mark = gv_arena_position(scratch);
    for (const gv_vector *column = rows->columns; column < rows->columns + rows->column_count; column++) {
        gv_vector moved;
        GV_TRY(gv_vector_gather(scratch, column, order, rows->count, &moved));
        memcpy(column->data, moved.data, rows->count * gv_layout_width(gv_type_layout(column->type)));
        if (column->nulls) {
            memcpy(column->nulls, moved.nulls, rows->count);
        }
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}

static gv_status deal_span_in(const splitters *self, gv_arena *scratch, gv_range_span *span) {
    uint32_t total = span->rows.count;
    uint8_t *restrict found = gv_arena_array(scratch, uint8_t, total);
    uint32_t *order = gv_arena_array(scratch, uint32_t, total);
    GV_NEED(found && order);
    for (uint32_t first = 0; first < total; first += GV_BATCH_ROWS) {
        uint64_t codes[GV_BATCH_ROWS];
        uint32_t count = GV_MIN(total - first, GV_BATCH_ROWS);
        find_codes(self, span->rows.columns, first, count, codes);
        for (uint32_t i = 0; i < count; i++) {
            found[first + i] = range_of(self, span->rows.columns, first + i, codes[i]);
        }
    }
    gv_rows_by_class(found, total, self->ranges->count, span->starts, order);
    return rearrange(scratch, &span->rows, order);
}

static gv_status deal_span(gv_context *context, void *state, size_t index) {
    const splitters *self = state;
    gv_arena scratch = gv_arena_make(context->memory);
    gv_status status = deal_span_in(self, &scratch, &self->ranges->spans.items[index]);
    gv_arena_free(&scratch);
    return status;
}

static gv_status deal_spans(splitters *self, gv_context *context, gv_arena *arena, uint64_t total) {
    GV_TRY(draw_sample(self, context, total));
    GV_TRY(choose_splitters(self, arena));
    return gv_parallel_for(context, self->ranges->spans.count, deal_span, self);
}

uint32_t gv_ranges_for(uint64_t rows) {
    return (uint32_t)GV_MIN(gv_power_of_two(rows / RANGE_ROWS), GV_MOST_RANGES);
}

gv_status gv_ranges_create(gv_context *context, gv_arena *arena, const gv_row_store *store,
                           uint32_t key_count, const bool *descending, gv_ranges **created) {
    gv_ranges *ranges = *created = gv_arena_new(arena, gv_ranges);
    GV_NEED(ranges);
    ranges->count = gv_ranges_for(store->count);
    GV_TRY(cut_spans(ranges, arena, store));
    splitters self = {
        ranges, gv_pile_make(context->memory, store->types, key_count), {NULL, descending, key_count}};
    self.sample.borrows = true;
    gv_status status = deal_spans(&self, context, arena, store->count);
    gv_pile_free(&self.sample);
    GV_EACH (span, ranges->spans) {
        for (uint32_t range = 1; range <= ranges->count; range++) {
            ranges->starts[range] += span->starts[range];
        }
    }
    return status;
}

gv_status gv_ranges_read(const gv_ranges *ranges, gv_context *context, gv_arena *scratch, uint32_t range,
                         gv_pile *pile) {

    gv_arena_mark mark = gv_arena_position(scratch);
    GV_EACH (span, ranges->spans) {
        gv_batch slice;
        GV_TRY(gv_columns_from(scratch, &span->rows, span->starts[range],
                               span->starts[range + 1] - span->starts[range], &slice));
        GV_TRY(gv_pile_append(pile, context, slice.columns, NULL, slice.count));
        gv_arena_rewind(scratch, mark);
    }
    return GV_OK;
}
