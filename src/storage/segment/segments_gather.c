/* Reading scattered rows of many segments, a chunk at a time: each step starts fetching what the next one
 * reads.
 */
#include "storage/segment/selection.h"

enum {
    CHUNK = 256,
};

/* One value of one segment, on its way to being read. */
typedef struct pick {
    const gv_segment *segment;
    const void *values; /* The segment's gv_integers, or its gv_texts. */
    uint32_t index;
} pick;

/* Finds the rows that have a value and starts fetching them. Gives GV_STOP if one is not in the layout of
 * `type`. */
static gv_status find_picks(const gv_segment *const *segments, gv_context *context, const gv_type *type,
                            const uint32_t *rows, uint32_t count, uint8_t *nulls, pick *picks,
                            uint32_t *pick_count) {
    uint32_t found = 0;
    const gv_segment_summary *checked = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const gv_segment *segment = segments[i];
        nulls[i] = 1;
        if (gv_segment_is_empty(segment)) {
            continue;
        }
        const gv_segment_summary *summary = &segment->summary;
        if (!checked || summary->type_id != checked->type_id || summary->scale != checked->scale) {
            GV_TRY(gv_segment_reads_as(summary, type) ? GV_OK : GV_STOP);
            checked = summary;
        }
        const uint8_t *extent;
        GV_TRY(gv_extent_read(&segment->extent, context, &extent));
        if (gv_row_has_value(summary, extent, rows[i])) {
            pick next = {segment, extent + gv_presence_size(summary), gv_row_rank(summary, extent, rows[i])};
            gv_integers_prefetch(summary->encoding == GV_ENCODING_TEXTS ? gv_texts_offsets(next.values)
                                                                        : next.values,
                                 next.index);
            picks[found++] = next;
            nulls[i] = 0;
        }
    }
    *pick_count = found;
    return GV_OK;
}

/* The codes of the strings so far, as long as all are of one lineage. */
typedef struct coding {
    uint32_t *next; /* NULL once they are not. */
    const gv_dictionary *longest;
} coding;

static inline void add_code(coding *codes, const gv_decoded_dictionary *decoded, uint32_t code) {
    const gv_dictionary *dictionary = &decoded->dictionary;
    const gv_dictionary *longest = codes->longest ? codes->longest : dictionary;
    if (codes->next && dictionary->lineage == longest->lineage) {
        *codes->next++ = code;
        codes->longest = dictionary->count > longest->count ? dictionary : longest;
    } else {
        codes->next = NULL;
    }
}

static gv_status pick_strings(gv_context *context, gv_arena *arena, pick *picks, uint32_t count,
                              gv_string *strings, coding *codes) {
    gv_stored_text stored[CHUNK];
    size_t needed = 0;
    for (uint32_t i = 0; i < count; i++) {
        pick *next = &picks[i];
        if (next->segment->summary.encoding == GV_ENCODING_DICTIONARY) {
            next->index = (uint32_t)gv_integers_get(next->values, next->index);
            next->values = gv_integers_end(next->values);
            const gv_decoded_dictionary *decoded =
                gv_segment_dictionary(next->segment, context, next->values, 1);
            if (decoded) {
                uint32_t code = gv_decoded_code(decoded, next->index);
                strings[i] = decoded->dictionary.entries[code];
                add_code(codes, decoded, code);
                next->values = NULL;
                continue;
            }
        }
        codes->next = NULL;
        stored[i] = gv_texts_find(next->values, next->index);
        __builtin_prefetch(stored[i].bytes);
        needed += gv_texts_room(next->values, stored[i]);
    }
    char *room = gv_arena_allocate(arena, needed);
    GV_NEED(room);
    for (uint32_t i = 0; i < count; i++) {
        if (picks[i].values) {
            strings[i] = gv_texts_open(picks[i].values, stored[i], &room);
        }
    }
    return GV_OK;
}

static gv_status pick_values(gv_context *context, gv_arena *arena, pick *picks, uint32_t count,
                             const gv_vector *into, coding *codes) {
    switch (gv_type_layout(into->type)) {
    case GV_LAYOUT_BYTE:
        for (uint32_t i = 0; i < count; i++) {
            into->bytes[i] = (uint8_t)gv_integers_get(picks[i].values, picks[i].index);
        }
        return GV_OK;
    case GV_LAYOUT_INTEGER:
    case GV_LAYOUT_FLOAT:
        for (uint32_t i = 0; i < count; i++) {
            const gv_segment_summary *summary = &picks[i].segment->summary;
            int64_t value = gv_integers_get(picks[i].values, picks[i].index);
            into->integers[i] =
                summary->encoding == GV_ENCODING_DECIMALS
                    ? gv_float_bits(gv_decimal_to_float(value, gv_decimal_factors[summary->scale]))
                    : value;
        }
        return GV_OK;
    case GV_LAYOUT_STRING:
        return pick_strings(context, arena, picks, count, into->strings, codes);
    default: {
        gv_string *strings = gv_arena_array(arena, gv_string, count);
        GV_NEED(strings);
        GV_TRY(pick_strings(context, arena, picks, count, strings, codes));
        return gv_stored_values_parse(context, arena, strings, count, into->values);
    }
    }
}

static gv_status gather_alike(const gv_segment *const *segments, gv_context *context, gv_arena *arena,
                              const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result) {
    uint8_t *nulls = gv_arena_array(arena, uint8_t, count);
    bool has_strings = gv_type_layout(type) == GV_LAYOUT_STRING;
    uint32_t *all_codes = gv_arena_array(arena, uint32_t, has_strings ? count : 0);
    GV_NEED(nulls && all_codes);
    GV_TRY(gv_vector_allocate(arena, type, count, result));
    coding codes = {has_strings ? all_codes : NULL};
    uint32_t values = 0;
    for (uint32_t done = 0; done < count; done += CHUNK) {
        pick picks[CHUNK];
        uint32_t found = 0;
        GV_TRY(find_picks(segments + done, context, type, rows + done, GV_MIN(count - done, CHUNK),
                          nulls + done, picks, &found));
        gv_vector into = gv_vector_from(result, values);
        GV_TRY(pick_values(context, arena, picks, found, &into, &codes));
        values += found;
    }
    if (codes.next && codes.longest) {
        result->dictionary = codes.longest;
        result->codes = all_codes;
    }
    gv_spread_rows(result, nulls, values, count);
    return GV_OK;
}

/* For segments of different types: each run of rows in one segment is read and widened by itself. */
static gv_status gather_runs(const gv_segment *const *segments, gv_context *context, gv_arena *arena,
                             const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result) {
    GV_TRY(gv_vector_of_nulls(arena, type, count, result));
    size_t width = gv_layout_width(gv_type_layout(type));
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && segments[end] == segments[first];) {
            end++;
        }
        gv_vector run;
        GV_TRY(gv_segment_gather(segments[first], context, arena, type, rows + first, end - first, &run));
        GV_TRY(gv_vector_widen(context, arena, &run, end - first, type, &run));
        memcpy(result->bytes + first * width, run.data, (end - first) * width);
        for (uint32_t i = first; i < end; i++) {
            result->nulls[i] = gv_vector_is_null(&run, i - first);
        }
    }
    if (!memchr(result->nulls, 1, count)) {
        result->nulls = NULL;
    }
    return GV_OK;
}

gv_status gv_segments_gather(const gv_segment *const *segments, gv_context *context, gv_arena *arena,
                             const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result) {
    uint32_t same = 1;
    while (same < count && segments[same] == segments[0]) {
        same++;
    }
    if (same == count) {
        return gv_segment_gather(segments[0], context, arena, type, rows, count, result);
    }
    const gv_type *closer = type;
    if (type->id == GV_TYPE_ANY && count > 0 && !gv_segment_is_empty(segments[0])) {
        const gv_type *plain = gv_type_plain((gv_type_id)segments[0]->summary.type_id);
        closer = plain->id == GV_TYPE_INT64 || plain->id == GV_TYPE_FLOAT64 ? plain : type;
    }
    gv_status status = gather_alike(segments, context, arena, closer, rows, count, result);
    return status == GV_STOP ? gather_runs(segments, context, arena, type, rows, count, result) : status;
}
