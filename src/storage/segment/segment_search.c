/* Testing a segment's rows as they are stored. A comparison with a constant becomes a range of the packed
 * numbers, whether those stand for words or for the entries of a sorted dictionary. */
#include "storage/segment/selection.h"
#include "storage/segment/sieve.h"

enum {
    MOST_SEARCHED_ENTRIES = 64
};

_Static_assert((int)MOST_SEARCHED_ENTRIES <= GV_MOST_SORTED_ENTRIES, "the entries must be in order");

/* Where a constant falls among the stored values: the least word that is not below it, and whether that
 * equals it. */
typedef struct position {
    int64_t word;
    bool equal;
} position;

static gv_status find_entry(const gv_segment *segment, gv_context *context, const uint8_t *extent,
                            const gv_string *string, position *found) {
    const gv_texts *texts = gv_segment_texts(&segment->summary, extent);
    const gv_decoded_dictionary *decoded =
        texts->count <= MOST_SEARCHED_ENTRIES ? gv_segment_dictionary(segment, context, texts, 1) : NULL;
    if (!decoded) {
        return GV_STOP;
    }
    *found = (position){0};
    for (uint32_t code = 0; code < texts->count; code++) {
        int order = gv_string_compare(&decoded->dictionary.entries[gv_decoded_code(decoded, code)], string);
        found->word += order < 0;
        found->equal |= order == 0;
    }
    return GV_OK;
}

static gv_status find_position(const gv_segment *segment, gv_context *context, const gv_type *type,
                               const uint8_t *extent, const gv_value *value, position *found) {
    const gv_segment_summary *summary = &segment->summary;
    if (summary->encoding == GV_ENCODING_DICTIONARY && summary->type_id == GV_TYPE_STRING &&
        value->kind == GV_STRING) {
        return find_entry(segment, context, extent, &value->string, found);
    }
    found->equal = true;
    bool has_words = gv_type_layout(type) == GV_LAYOUT_INTEGER && type->id != GV_TYPE_UINT64 &&
                     gv_segment_reads_as(summary, type);
    return has_words && value->kind != GV_NULL && gv_type_encode(type, value, &found->word) ? GV_OK : GV_STOP;
}

/* The least residual that stands for `word` or more, as a number that fits even if there is none. */
static uint64_t first_residual(const gv_integers *integers, gv_int128 word) {
    gv_int128 distance = GV_MAX(word - (int64_t)integers->base, 0);
    return (uint64_t)GV_MIN((distance + integers->divisor - 1) / integers->divisor, INT64_MAX);
}

static gv_bits_range range_for(const gv_integers *integers, gv_comparison comparison, position at) {
    uint64_t below = first_residual(integers, at.word);
    uint64_t through = first_residual(integers, (gv_int128)at.word + at.equal);
    if (comparison == GV_EQUAL || comparison == GV_NOT_EQUAL) {
        return (gv_bits_range){below, through, comparison == GV_NOT_EQUAL};
    }
    bool splits_below = comparison == GV_LESS || comparison == GV_GREATER_EQUAL;
    return (gv_bits_range){0, splits_below ? below : through,
                           comparison == GV_GREATER || comparison == GV_GREATER_EQUAL};
}

gv_status gv_segment_test(const gv_segment *segment, gv_context *context, const gv_type *type,
                          const gv_bound *bound, uint32_t first, uint32_t count, uint8_t *flags) {
    if (gv_segment_is_empty(segment) || first >= segment->summary.rows || count > GV_BATCH_ROWS) {
        return GV_STOP;
    }
    const uint8_t *extent;
    position at;
    GV_TRY(gv_extent_read(&segment->extent, context, &extent));
    GV_TRY(find_position(segment, context, type, extent, &bound->value, &at));
    const gv_integers *integers = (const void *)(extent + gv_presence_size(&segment->summary));
    if (!gv_integers_are_level(integers) || !gv_bits_can_test(integers->width)) {
        return GV_STOP;
    }
    uint8_t nulls[GV_BATCH_ROWS];
    gv_selection wanted = gv_select_run(&segment->summary, extent, first, count, nulls);
    gv_bits_test(gv_integers_residuals(integers), wanted.first, wanted.count, integers->width,
                 range_for(integers, bound->comparison, at), flags);
    gv_spread_items(flags, 1, nulls, wanted.count, count);
    return GV_OK;
}

gv_status gv_segment_sieve(const gv_segment *segment, gv_context *context, gv_text_pattern *pattern,
                           uint32_t first, uint32_t count, uint8_t *flags) {
    const gv_segment_summary summary = segment->summary;
    if (gv_segment_is_empty(segment) || first >= summary.rows || summary.encoding != GV_ENCODING_TEXTS ||
        summary.type_id != GV_TYPE_STRING || count > GV_BATCH_ROWS) {
        return GV_STOP;
    }
    const uint8_t *extent;
    GV_TRY(gv_extent_read(&segment->extent, context, &extent));
    const gv_texts *texts = gv_segment_texts(&summary, extent);
    if (!texts->compression) {
        return GV_STOP;
    }
    uint8_t nulls[GV_BATCH_ROWS];
    gv_selection wanted = gv_select_run(&summary, extent, first, count, nulls);
    GV_TRY(gv_texts_sieve(texts, pattern, wanted.first, wanted.count, flags));
    gv_spread_items(flags, 1, nulls, wanted.count, count);
    return GV_OK;
}
