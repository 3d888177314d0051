/* What the readers of a segment share: going from rows to the values that are stored for them, and back. */
#pragma once

#include "storage/segment/encoding.h"
#include "storage/segment/lexicon.h"

enum {
    GV_ENTRIES_PER_ROW = 64, /* A dictionary is decoded for a read that has a row for this many entries. */
    GV_FEW_ENTRIES = 1024,   /* Or for any read, if it has no more. */
};

/* Some of a segment's values: those at `indexes` or, without them, those from `first` on. */
typedef struct gv_selection {
    const uint32_t *indexes;
    uint32_t first;
    uint32_t count;
} gv_selection;

static inline bool gv_segment_is_empty(const gv_segment *segment) {
    return !segment || segment->summary.nulls == segment->summary.rows;
}

GV_INLINE bool gv_row_has_value(const gv_segment_summary *summary, const uint8_t *extent, uint32_t row) {
    return row < summary->rows && (summary->nulls == 0 || gv_bit_test((const uint64_t *)extent, row));
}

/* How many of the rows before one of the segment's have a value. */
GV_INLINE uint32_t gv_row_rank(const gv_segment_summary *summary, const uint8_t *extent, uint32_t row) {
    if (summary->nulls == 0) {
        return row;
    }
    const uint64_t *present = (const uint64_t *)extent;
    const uint16_t *ranks = (const uint16_t *)(present + gv_presence_words(summary));
    return ranks[row / 64] + (uint32_t)__builtin_popcountll(present[row / 64] & gv_bits_mask(row % 64));
}

/* Whether the stored values are also the column's, with no conversion. */
static inline bool gv_segment_reads_as(const gv_segment_summary *summary, const gv_type *type) {
    const gv_type *stored = gv_type_plain((gv_type_id)summary->type_id);
    gv_layout layout = gv_type_layout(type);
    if (gv_type_layout(stored) != layout) {
        return false;
    }
    return layout != GV_LAYOUT_INTEGER || (gv_type_is_integer(stored) && gv_type_is_integer(type)) ||
           (stored->id == type->id && (summary->scale == type->scale || type->id == GV_TYPE_LOCAL_TIME));
}

/* The values of some consecutive rows. `nulls` is set only if they are fewer than the rows. */
static inline gv_selection gv_select_run(const gv_segment_summary *summary, const uint8_t *extent,
                                         uint32_t first, uint32_t count, uint8_t *restrict nulls) {
    gv_selection wanted = {NULL, gv_row_rank(summary, extent, first), count};
    if (summary->nulls > 0 || count > summary->rows - first) {
        for (uint32_t i = 0; i < count; i++) {
            nulls[i] = !gv_row_has_value(summary, extent, first + i);
            wanted.count -= nulls[i];
        }
    }
    return wanted;
}

/* Moves the first `values` items to the rows that are not null, and clears the others. */
GV_INLINE void gv_spread_items(void *data, size_t width, const uint8_t *nulls, size_t values, size_t count) {
    static const gv_value zeros;
    char *items = data;
    for (size_t row = count; row > values;) {
        row--;
        values -= !nulls[row];
        const void *sources[] = {items + values * width, &zeros};
        memmove(items + row * width, sources[nulls[row]], width);
    }
}

/* NULL if the strings of these `rows` must be read one by one. */
static inline const gv_decoded_dictionary *
gv_segment_dictionary(const gv_segment *segment, gv_context *context, const gv_texts *texts, uint32_t rows) {
    _Atomic(const gv_decoded_dictionary *) *cache = &((gv_segment *)segment)->dictionary;
    const gv_decoded_dictionary *decoded = atomic_load_explicit(cache, memory_order_acquire);
    if (!decoded && (texts->count <= GV_FEW_ENTRIES || texts->count / GV_ENTRIES_PER_ROW <= rows)) {
        decoded = gv_lexicon_decode(&segment->extent, context->memory, texts);
        atomic_store_explicit(cache, decoded, memory_order_release);
    }
    return decoded && decoded->dictionary.entries ? decoded : NULL;
}

/* The same for a vector of `count` rows, which gets the nulls if there are any. */
void gv_spread_rows(gv_vector *vector, uint8_t *nulls, uint32_t values, uint32_t count);

/* The strings stay in the arena, since values may borrow from the inline ones. */
gv_status gv_stored_values_parse(gv_context *context, gv_arena *arena, const gv_string *strings,
                                 uint32_t count, gv_value *values);
