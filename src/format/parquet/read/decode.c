/* The encodings of values. */
#include "base/cpu.h"
#include "format/parquet/read/values.h"
#include "format/scalar.h"
#include "value/text.h"

enum {
    LENGTH_SIZE = sizeof(uint32_t),
    CODE_WIDTH_LIMIT = 32,
};

static gv_status bad_values(gv_context *context) {
    return gv_parquet_damaged(context, "a page's values do not match its header");
}

static bool suits(const gv_parquet_leaf *leaf, gv_parquet_encoding encoding) {
    gv_parquet_physical physical = leaf->physical;
    switch (encoding) {
    case GV_PARQUET_RLE:
        return physical == GV_PARQUET_BOOLEAN;
    case GV_PARQUET_DELTA:
        return physical == GV_PARQUET_INT32 || physical == GV_PARQUET_INT64;
    case GV_PARQUET_DELTA_LENGTHS:
    case GV_PARQUET_DELTA_STRINGS:
        return physical == GV_PARQUET_BYTE_ARRAY || physical == GV_PARQUET_FIXED;
    case GV_PARQUET_STREAM_SPLIT:
        return physical != GV_PARQUET_BOOLEAN && physical != GV_PARQUET_BYTE_ARRAY;
    default:
        return encoding == GV_PARQUET_PLAIN || gv_parquet_is_dictionary(encoding);
    }
}

/* A page of nothing but nulls may have no bytes at all. */
static bool begin_encoding(gv_value_decoder *decoder) {
    gv_cursor *bytes = &decoder->bytes;
    switch (decoder->encoding) {
    case GV_PARQUET_RLE:
        bytes->next = gv_cursor_take(bytes, LENGTH_SIZE) ? bytes->next : bytes->end;
        decoder->runs = (gv_run_decoder){*bytes, 1};
        return true;
    case GV_PARQUET_PLAIN_DICTIONARY:
    case GV_PARQUET_RLE_DICTIONARY: {
        const uint8_t *width = gv_cursor_take(bytes, 1);
        decoder->runs = (gv_run_decoder){*bytes, width ? *width : 0};
        return decoder->runs.width <= CODE_WIDTH_LIMIT;
    }
    case GV_PARQUET_DELTA:
        return gv_deltas_begin(&decoder->deltas, *bytes);
    case GV_PARQUET_DELTA_STRINGS:
        if (!gv_deltas_begin(&decoder->prefixes, *bytes) || !gv_deltas_rest(decoder->prefixes, bytes)) {
            return false;
        }
        /* fall through */
    case GV_PARQUET_DELTA_LENGTHS:
        return gv_deltas_begin(&decoder->deltas, *bytes) && gv_deltas_rest(decoder->deltas, bytes);
    case GV_PARQUET_STREAM_SPLIT:
        return (size_t)(bytes->end - bytes->next) % decoder->leaf->width == 0;
    default:
        return true;
    }
}

gv_status gv_values_begin(gv_value_decoder *decoder, gv_context *context, gv_parquet_encoding encoding,
                          gv_cursor bytes) {
    if (!suits(decoder->leaf, encoding)) {
        return gv_fail(context, GV_DATA_ERROR, "UnsupportedEncoding",
                       "A page has encoding %d, which is unknown or does not suit the column's type",
                       encoding);
    }
    decoder->encoding = encoding;
    decoder->bytes = bytes;
    decoder->index = 0;
    return begin_encoding(decoder) ? GV_OK : bad_values(context);
}

GV_INLINE bool widen_loop(const uint8_t *restrict plain, size_t count, bool is_float, void *restrict raw) {
    for (size_t i = 0; !is_float && i < count; i++) {
        int32_t integer;
        memcpy(&integer, plain + i * sizeof integer, sizeof integer);
        ((int64_t *)raw)[i] = integer;
    }
    for (size_t i = 0; is_float && i < count; i++) {
        float real;
        memcpy(&real, plain + i * sizeof real, sizeof real);
        ((double *)raw)[i] = real;
    }
    return true;
}

GV_VECTORIZED(bool, widen, (const uint8_t *plain, size_t count, bool is_float, void *raw),
              (plain, count, is_float, raw), widen_loop)

/* `plain` is NULL if the page has run out. */
static bool read_fixed(const gv_parquet_leaf *leaf, const uint8_t *plain, uint32_t count, void *raw) {
    if (!plain) {
        return false;
    }
    if (gv_parquet_raw_layout(leaf) == GV_LAYOUT_STRING) {
        for (size_t i = 0; i < count; i++) {
            ((gv_string *)raw)[i] = gv_string_view_padded((const char *)plain + i * leaf->width, leaf->width);
        }
        return true;
    }
    if (leaf->width == sizeof(int32_t)) {
        return widen(plain, count, leaf->physical == GV_PARQUET_FLOAT, raw);
    }
    memcpy(raw, plain, count * sizeof(int64_t));
    return true;
}

/* A length under 128 is ASCII itself, so the strings up to the next longer one are checked as one text. */
static bool are_utf8(const char *start, const char *end, const gv_string *strings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length > INT8_MAX) {
            if (!gv_is_utf8(start, (size_t)(strings[i].pointer - LENGTH_SIZE - start))) {
                return false;
            }
            start = strings[i].pointer;
        }
    }
    return gv_is_utf8(start, (size_t)(end - start));
}

static bool read_byte_arrays(gv_value_decoder *decoder, uint32_t count, gv_string *restrict strings,
                             bool *is_text) {
    const uint8_t *start = decoder->bytes.next;
    size_t size = (size_t)(decoder->bytes.end - start);
    size_t used = 0;
    uint32_t all_lengths = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t length;
        memcpy(&length, start + used, sizeof length);
        strings[i] = gv_string_view_padded((const char *)start + used + LENGTH_SIZE, length);
        all_lengths |= length;
        used += LENGTH_SIZE + (size_t)length;
        if (GV_UNLIKELY(used > size)) {
            return false;
        }
    }
    decoder->bytes.next += used;
    *is_text =
        decoder->leaf->type->id == GV_TYPE_STRING && are_utf8((const char *)start, (const char *)start + used,
                                                              strings, all_lengths > INT8_MAX ? count : 0);
    return true;
}

static bool read_plain(gv_value_decoder *decoder, uint32_t count, void *raw, bool *is_text) {
    const gv_parquet_leaf *leaf = decoder->leaf;
    if (leaf->physical == GV_PARQUET_BYTE_ARRAY) {
        return read_byte_arrays(decoder, count, raw, is_text);
    }
    if (leaf->physical != GV_PARQUET_BOOLEAN) {
        return read_fixed(leaf, gv_cursor_take(&decoder->bytes, (uint64_t)count * leaf->width), count, raw);
    }
    if (gv_divide_up(decoder->index + count, 8) > (uint64_t)(decoder->bytes.end - decoder->bytes.next)) {
        return false;
    }
    gv_bytes_of_bits(decoder->bytes.next, decoder->index, count, false, raw);
    decoder->index += count;
    return true;
}

GV_INLINE void interleave(const uint8_t *restrict streams, size_t stride, size_t width, size_t count,
                          uint8_t *restrict plain) {
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++) {
            plain[i * width + byte] = streams[byte * stride + i];
        }
    }
}

static gv_status read_split(gv_value_decoder *decoder, gv_context *context, gv_arena *arena, uint32_t count,
                            void *raw) {
    size_t width = decoder->leaf->width;
    size_t stride = (size_t)(decoder->bytes.end - decoder->bytes.next) / width;
    if (count > stride - decoder->index) {
        return bad_values(context);
    }
    uint8_t *plain = gv_arena_allocate(arena, count * width);
    GV_NEED(plain);
    const uint8_t *streams = decoder->bytes.next + decoder->index;
    if (width == sizeof(int64_t)) {
        interleave(streams, stride, sizeof(int64_t), count, plain);
    } else if (width == sizeof(int32_t)) {
        interleave(streams, stride, sizeof(int32_t), count, plain);
    } else {
        interleave(streams, stride, width, count, plain);
    }
    decoder->index += count;
    read_fixed(decoder->leaf, plain, count, raw);
    return GV_OK;
}

static bool read_deltas(gv_value_decoder *decoder, uint32_t count, int64_t *integers) {
    if (!gv_deltas_read(&decoder->deltas, count, integers)) {
        return false;
    }
    for (size_t i = 0; decoder->leaf->physical == GV_PARQUET_INT32 && i < count; i++) {
        integers[i] = (int32_t)integers[i];
    }
    return true;
}

/* Puts before each suffix the part that it shares with the string before it. */
static gv_status add_prefixes(gv_value_decoder *decoder, gv_context *context, gv_arena *arena, uint32_t count,
                              int64_t *prefixes, gv_string *strings) {
    if (!gv_deltas_read(&decoder->prefixes, count, prefixes)) {
        return bad_values(context);
    }
    size_t total = 0;
    size_t length = decoder->last.size;
    for (uint32_t i = 0; i < count; i++) {
        if ((uint32_t)prefixes[i] > length ||
            (uint32_t)prefixes[i] + (size_t)strings[i].length > GV_STRING_LIMIT) {
            return bad_values(context);
        }
        length = (uint32_t)prefixes[i] + (size_t)strings[i].length;
        total += length;
    }
    char *text = gv_arena_allocate(arena, total);
    GV_NEED(text);
    const char *last = decoder->last.data ? decoder->last.data : "";
    for (uint32_t i = 0; i < count; i++) {
        uint32_t prefix = (uint32_t)prefixes[i];
        memcpy(text, last, prefix);
        memcpy(text + prefix, gv_string_data(&strings[i]), strings[i].length);
        strings[i] = gv_string_view_padded(text, prefix + strings[i].length);
        last = text;
        text += strings[i].length;
    }
    decoder->last.size = 0;
    gv_buffer_append(&decoder->last, last, length);
    return gv_buffer_status(&decoder->last);
}

static gv_status read_delta_strings(gv_value_decoder *decoder, gv_context *context, gv_arena *arena,
                                    uint32_t count, gv_string *strings) {
    int64_t *lengths = gv_arena_array(arena, int64_t, count);
    GV_NEED(lengths);
    if (!gv_deltas_read(&decoder->deltas, count, lengths)) {
        return bad_values(context);
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *text = gv_cursor_take(&decoder->bytes, (uint32_t)lengths[i]);
        if (!text) {
            return bad_values(context);
        }
        strings[i] = gv_string_view_padded((const char *)text, (uint32_t)lengths[i]);
    }
    if (decoder->encoding == GV_PARQUET_DELTA_STRINGS) {
        GV_TRY(add_prefixes(decoder, context, arena, count, lengths, strings));
    }
    for (uint32_t i = 0; decoder->leaf->width > 0 && i < count; i++) {
        if (strings[i].length != decoder->leaf->width) {
            return bad_values(context);
        }
    }
    return GV_OK;
}

/* Sets `*is_text` if it happens to learn that the strings are UTF-8. */
static gv_status read_raw(gv_value_decoder *decoder, gv_context *context, gv_arena *arena, uint32_t count,
                          void *raw, bool *is_text) {
    switch (decoder->encoding) {
    case GV_PARQUET_PLAIN:
        return read_plain(decoder, count, raw, is_text) ? GV_OK : bad_values(context);
    case GV_PARQUET_RLE:
        return gv_runs_read_bytes(&decoder->runs, count, raw) ? GV_OK : bad_values(context);
    case GV_PARQUET_DELTA:
        return read_deltas(decoder, count, raw) ? GV_OK : bad_values(context);
    case GV_PARQUET_STREAM_SPLIT:
        return read_split(decoder, context, arena, count, raw);
    default:
        return read_delta_strings(decoder, context, arena, count, raw);
    }
}

gv_status gv_values_read(gv_value_decoder *decoder, gv_context *context, gv_arena *arena, uint32_t count,
                         void *values, uint32_t *bad) {
    const gv_parquet_leaf *leaf = decoder->leaf;
    *bad = count;
    if (count == 0) {
        return GV_OK;
    }
    gv_layout raw_layout = gv_parquet_raw_layout(leaf);
    void *raw = raw_layout == gv_type_layout(leaf->type)
                    ? values
                    : gv_arena_allocate(arena, count * gv_layout_width(raw_layout));
    GV_NEED(raw);
    bool is_text = false;
    GV_TRY(read_raw(decoder, context, arena, count, raw, &is_text));
    if (leaf->type->id == GV_TYPE_STRING) {
        *bad = is_text ? count : gv_first_not_utf8(raw, count);
        return *bad == count ? GV_OK : gv_fail_not_utf8(context);
    }
    return gv_parquet_convert(context, arena, leaf, raw, count, values, bad);
}
