/* Reading segments. Every read finds which of the wanted rows have a value, decodes those values side by side
 * at the start of the result, and then spreads them out to their rows. */
#include "base/cpu.h"
#include "storage/segment/selection.h"
#include "value/serial.h"

enum {
    CHUNK = 256,
};

static const gv_type *type_to_read(const gv_segment_summary *summary, gv_arena *arena, const gv_type *type) {
    if (gv_segment_reads_as(summary, type)) {
        return type;
    }
    gv_type stored = gv_segment_type(summary);
    const gv_type *plain = gv_type_plain(stored.id);
    return gv_type_equal(&stored, plain) ? plain : gv_arena_copy(arena, &stored, sizeof stored);
}

static void select_integers(const gv_integers *integers, const gv_selection *wanted, int64_t *values) {
    if (wanted->indexes) {
        gv_integers_gather(integers, wanted->indexes, wanted->count, values);
    } else {
        gv_integers_read(integers, wanted->first, wanted->count, values);
    }
}

static gv_selection chunk_of(const gv_selection *wanted, uint32_t done) {
    return (gv_selection){wanted->indexes ? wanted->indexes + done : NULL, wanted->first + done,
                          GV_MIN(wanted->count - done, CHUNK)};
}

static void select_codes(const gv_integers *integers, const gv_selection *wanted, uint32_t *codes) {
    if (!wanted->indexes && gv_integers_read_narrow(integers, wanted->first, wanted->count, codes)) {
        return;
    }
    for (size_t done = 0; done < wanted->count; done += CHUNK) {
        int64_t values[CHUNK];
        gv_selection chunk = chunk_of(wanted, (uint32_t)done);
        select_integers(integers, &chunk, values);
        for (size_t i = 0; i < chunk.count; i++) {
            codes[done + i] = (uint32_t)values[i];
        }
    }
}

GV_INLINE void select_booleans_loop(const gv_integers *integers, const gv_selection *wanted,
                                    uint8_t *restrict bytes) {
    for (size_t done = 0; done < wanted->count; done += CHUNK) {
        uint32_t codes[CHUNK];
        gv_selection chunk = chunk_of(wanted, (uint32_t)done);
        select_codes(integers, &chunk, codes);
        for (size_t i = 0, count = chunk.count; i < count; i++) {
            bytes[done + i] = (uint8_t)codes[i];
        }
    }
}
GV_VECTORIZED(void, select_booleans,
              (const gv_integers *integers, const gv_selection *wanted, uint8_t *bytes),
              (integers, wanted, bytes), select_booleans_loop)

GV_INLINE void decimals_to_floats_loop(int64_t *values, size_t count, double factor) {
    for (size_t i = 0; i < count; i++) {
        values[i] = gv_float_bits(gv_decimal_to_float(values[i], factor));
    }
}
GV_VECTORIZED(void, decimals_to_floats, (int64_t * values, size_t count, double factor),
              (values, count, factor), decimals_to_floats_loop)

/* Turns the segment's codes into the dictionary's, and gives their strings. */
static void look_up_codes(const gv_decoded_dictionary *decoded, uint32_t *restrict codes, size_t count,
                          gv_string *restrict strings) {
    const gv_string *entries = decoded->dictionary.entries;
    const uint16_t *translation = decoded->translation;
#pragma GCC unroll 4
    for (size_t i = 0; translation && i < count; i++) {
        codes[i] = translation[codes[i]];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        strings[i] = entries[codes[i]];
    }
}

/* `capacity` is the length of the result. */
static gv_status select_strings(const gv_segment *segment, gv_context *context, gv_arena *arena,
                                const uint8_t *extent, const gv_selection *wanted, uint32_t capacity,
                                gv_vector *result) {
    const gv_texts *texts = gv_segment_texts(&segment->summary, extent);
    bool is_coded = segment->summary.encoding == GV_ENCODING_DICTIONARY;
    /* Strings that are asked for again and again, as those of a small table are, serve as their own
     * dictionary. */
    if (!is_coded && (!wanted->indexes || wanted->count < GV_MAX(texts->count, CHUNK))) {
        return wanted->indexes
                   ? gv_texts_gather(texts, arena, wanted->indexes, wanted->count, result->strings)
                   : gv_texts_read(texts, arena, wanted->first, wanted->count, result->strings);
    }
    uint32_t *codes = gv_arena_array(arena, uint32_t, capacity);
    GV_NEED(codes);
    if (is_coded) {
        select_codes((const void *)(extent + gv_presence_size(&segment->summary)), wanted, codes);
    } else {
        memcpy(codes, wanted->indexes, wanted->count * sizeof *codes);
    }
    const gv_decoded_dictionary *decoded = gv_segment_dictionary(segment, context, texts, wanted->count);
    if (decoded) {
        result->dictionary = &decoded->dictionary;
        result->codes = codes;
        look_up_codes(decoded, codes, wanted->count, result->strings);
        return GV_OK;
    }
    if (wanted->count < texts->count / 2) {
        return gv_texts_gather(texts, arena, codes, wanted->count, result->strings);
    }
    gv_string *entries = gv_arena_array(arena, gv_string, texts->count);
    GV_NEED(entries);
    GV_TRY(gv_texts_read(texts, arena, 0, texts->count, entries));
    look_up_codes(&(gv_decoded_dictionary){.dictionary.entries = entries}, codes, wanted->count,
                  result->strings);
    return GV_OK;
}

static gv_status select_values(const gv_segment *segment, gv_context *context, gv_arena *arena,
                               const uint8_t *extent, const gv_selection *wanted, uint32_t capacity,
                               gv_vector *result) {
    const gv_segment_summary *summary = &segment->summary;
    const gv_integers *integers = (const void *)(extent + gv_presence_size(summary));
    switch (gv_type_layout(result->type)) {
    case GV_LAYOUT_BYTE:
        select_booleans(integers, wanted, result->bytes);
        return GV_OK;
    case GV_LAYOUT_INTEGER:
    case GV_LAYOUT_FLOAT:
        select_integers(integers, wanted, result->integers);
        if (summary->encoding == GV_ENCODING_DECIMALS) {
            decimals_to_floats(result->integers, wanted->count, gv_decimal_factors[summary->scale]);
        }
        return GV_OK;
    case GV_LAYOUT_STRING:
        return select_strings(segment, context, arena, extent, wanted, capacity, result);
    default: {
        gv_vector serial;
        GV_TRY(gv_vector_allocate(arena, gv_type_plain(GV_TYPE_BYTES), wanted->count, &serial));
        GV_TRY(select_strings(segment, context, arena, extent, wanted, wanted->count, &serial));
        return gv_stored_values_parse(context, arena, serial.strings, wanted->count, result->values);
    }
    }
}

static gv_status read_selection(const gv_segment *segment, gv_context *context, gv_arena *arena,
                                const gv_type *type, const uint8_t *extent, const gv_selection *wanted,
                                uint8_t *nulls, uint32_t count, gv_vector *result) {
    const gv_type *stored = type_to_read(&segment->summary, arena, type);
    GV_NEED(stored);
    GV_TRY(gv_vector_allocate(arena, stored, count, result));
    if (wanted->count > 0) {
        GV_TRY(select_values(segment, context, arena, extent, wanted, count, result));
    }
    gv_spread_rows(result, nulls, wanted->count, count);
    if (stored == type || type->id == GV_TYPE_ANY) {
        return GV_OK;
    }
    return gv_vector_widen(context, arena, result, count, type, result);
}

gv_status gv_segment_read(const gv_segment *segment, gv_context *context, gv_arena *arena,
                          const gv_type *type, uint32_t first, uint32_t count, gv_vector *result) {
    if (gv_segment_is_empty(segment) || first >= segment->summary.rows) {
        return gv_vector_of_nulls(arena, type, count, result);
    }
    const gv_segment_summary summary = segment->summary;
    const uint8_t *extent;
    GV_TRY(gv_extent_read(&segment->extent, context, &extent));
    uint8_t *nulls = gv_arena_array(arena, uint8_t, count);
    GV_NEED(nulls);
    gv_selection wanted = gv_select_run(&summary, extent, first, count, nulls);
    return read_selection(segment, context, arena, type, extent, &wanted, nulls, count, result);
}

GV_INLINE uint32_t greatest_row_loop(const uint32_t *rows, size_t count) {
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = GV_MAX(greatest, rows[i]);
    }
    return greatest;
}
GV_VECTORIZED(uint32_t, greatest_row, (const uint32_t *rows, size_t count), (rows, count), greatest_row_loop)

/* Returns how many of the rows have a value. */
GV_INLINE uint32_t rank_rows_loop(const gv_segment_summary summary, const uint8_t *extent,
                                  const uint32_t *rows, uint32_t count, uint32_t *indexes, uint8_t *nulls) {
    uint32_t values = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool present = gv_row_has_value(&summary, extent, rows[i]);
        indexes[values] = gv_row_rank(&summary, extent, GV_MIN(rows[i], summary.rows - 1));
        nulls[i] = !present;
        values += present;
    }
    return values;
}
GV_VECTORIZED(uint32_t, rank_rows,
              (const gv_segment_summary summary, const uint8_t *extent, const uint32_t *rows, uint32_t count,
               uint32_t *indexes, uint8_t *nulls),
              (summary, extent, rows, count, indexes, nulls), rank_rows_loop)

gv_status gv_segment_gather(const gv_segment *segment, gv_context *context, gv_arena *arena,
                            const gv_type *type, const uint32_t *rows, uint32_t count, gv_vector *result) {
    if (gv_segment_is_empty(segment)) {
        return gv_vector_of_nulls(arena, type, count, result);
    }
    const uint8_t *extent;
    GV_TRY(gv_extent_read(&segment->extent, context, &extent));
    gv_selection wanted = {rows, 0, count};
    uint8_t *nulls = NULL;
    if (segment->summary.nulls > 0 || greatest_row(rows, count) >= segment->summary.rows) {
        uint32_t *indexes = gv_arena_array(arena, uint32_t, count);
        nulls = gv_arena_array(arena, uint8_t, count);
        GV_NEED(indexes && nulls);
        wanted = (gv_selection){indexes, 0, rank_rows(segment->summary, extent, rows, count, indexes, nulls)};
    }
    return read_selection(segment, context, arena, type, extent, &wanted, nulls, count, result);
}

gv_status gv_stored_values_parse(gv_context *context, gv_arena *arena, const gv_string *strings,
                                 uint32_t count, gv_value *values) {
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *bytes = (const uint8_t *)gv_string_data(&strings[i]);
        GV_TRY(gv_value_read(context, arena, &(gv_cursor){bytes, bytes + strings[i].length}, &values[i]));
    }
    return GV_OK;
}

void gv_spread_rows(gv_vector *vector, uint8_t *nulls, uint32_t values, uint32_t count) {
    if (values == count) {
        return;
    }
    vector->nulls = nulls;
    size_t width = gv_layout_width(gv_type_layout(vector->type));
    if (width == sizeof(int64_t)) {
        gv_spread_items(vector->data, sizeof(int64_t), nulls, values, count);
    } else if (width == sizeof(gv_string)) {
        gv_spread_items(vector->data, sizeof(gv_string), nulls, values, count);
    } else {
        gv_spread_items(vector->data, width, nulls, values, count);
    }
    if (vector->codes) {
        gv_spread_items((void *)vector->codes, sizeof(uint32_t), nulls, values, count);
    }
}
