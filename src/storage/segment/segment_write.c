/* Choosing a segment's encoding, writing it and summarising it. */
#include <math.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "storage/segment/encoding.h"
#include "value/serial.h"

enum {
    DICTIONARY_TRIAL_ROWS = 1024,
    DICTIONARY_TRIAL_LIMIT = 990, /* More distinct strings than this in the trial, and there is no hope. */
    DECIMAL_BLOCK = 256,
    DISTINCT_SAMPLES = 1024,
};

const double gv_decimal_factors[GV_MOST_DECIMAL_PLACES + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

typedef struct writer {
    gv_arena *arena;
    gv_buffer bytes;
    gv_segment_summary summary;
    const gv_texts *like;
} writer;

static void set_bounds(writer *out, const void *least, const void *greatest, size_t size) {
    memcpy(out->summary.least, least, size);
    memcpy(out->summary.greatest, greatest, size);
    out->summary.flags |= GV_SEGMENT_HAS_LEAST | GV_SEGMENT_HAS_GREATEST;
}

/* From how many values occur once and how many twice in a sample, by Chao's estimator (1984). Values are told
 * apart by their hashes alone. */
static uint32_t estimate_distinct(const int64_t *values, uint32_t count) {
    enum {
        SLOTS = 4 * DISTINCT_SAMPLES
    };
    uint32_t tags[SLOTS] = {0};
    uint8_t times[SLOTS] = {0};
    uint32_t reached[4] = {0}; /* How many values occurred at least once, twice and three times. */
    uint32_t stride = (uint32_t)gv_divide_up(count, DISTINCT_SAMPLES);
    for (uint32_t i = 0; i < count; i += stride) {
        uint64_t hash = gv_hash_word((uint64_t)values[i]);
        uint32_t tag = (uint32_t)(hash >> 32) | 1;
        uint32_t slot = (tag >> 1) % SLOTS;
        while (tags[slot] != tag && tags[slot] != 0) {
            slot = (slot + 1) % SLOTS;
        }
        tags[slot] = tag;
        reached[times[slot]]++;
        times[slot] += times[slot] < 3;
    }
    double once = reached[0] - reached[1];
    double twice = reached[1] - reached[2];
    double population = reached[0] + once * (once - 1) / (2 * (twice + 1));
    return stride == 1 ? reached[0]
           : twice < 2 && once > reached[1]
               ? count
               : (uint32_t)GV_MAX(population * (1 - exp(-(double)count / population)), reached[0]);
}

static gv_status write_packed(writer *out, const int64_t *values, uint32_t count, gv_integer_range *range) {
    GV_TRY(gv_integers_write(&out->bytes, out->arena, values, count, range));
    uint32_t estimate = range->steps < DISTINCT_SAMPLES ? count : estimate_distinct(values, count);
    out->summary.distinct = (uint32_t)GV_MIN(range->steps, estimate - 1) + 1;
    return GV_OK;
}

static gv_status write_integers(writer *out, const int64_t *values, uint32_t count) {
    gv_integer_range range;
    GV_TRY(write_packed(out, values, count, &range));
    if (out->summary.type_id != GV_TYPE_UINT64 || range.least >= 0) {
        set_bounds(out, &range.least, &range.greatest, sizeof(int64_t));
    }
    return GV_OK;
}

static gv_status write_booleans(writer *out, const uint8_t *booleans, uint32_t count) {
    int64_t *values = gv_arena_array(out->arena, int64_t, count);
    GV_NEED(values);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = booleans[i];
    }
    return write_integers(out, values, count);
}

/* Whether every float comes back, bit for bit, from its digits. */
GV_INLINE bool to_decimals_loop(const double *reals, size_t count, double factor, int64_t *digits) {
    int64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        double scaled = reals[i] * factor;
        digits[i] = (int64_t)((uint64_t)gv_float_bits(scaled + GV_ROUNDING_BIAS) -
                              (uint64_t)gv_float_bits(GV_ROUNDING_BIAS));
        differences |= gv_float_bits(gv_decimal_to_float(digits[i], factor)) ^ gv_float_bits(reals[i]);
        differences |= (int64_t)(((uint64_t)digits[i] + ((uint64_t)1 << 50)) >> 51);
    }
    return differences == 0;
}
GV_VECTORIZED(bool, to_decimals, (const double *reals, size_t count, double factor, int64_t *digits),
              (reals, count, factor, digits), to_decimals_loop)

/* The fewest decimal places that hold all the floats, or a negative number. */
static int find_decimals(const double *reals, uint32_t count, int64_t *digits) {
    for (int places = 0; places <= GV_MOST_DECIMAL_PLACES; places++) {
        uint32_t done = 0;
        while (done < count && to_decimals(reals + done, GV_MIN(count - done, DECIMAL_BLOCK),
                                           gv_decimal_factors[places], digits + done)) {
            done += DECIMAL_BLOCK;
        }
        if (done >= count) {
            return places;
        }
    }
    return -1;
}

static gv_status write_floats(writer *out, const double *reals, uint32_t count) {
    int64_t *digits = gv_arena_array(out->arena, int64_t, count);
    GV_NEED(digits);
    gv_integer_range range;
    int places = find_decimals(reals, count, digits);
    if (places >= 0) {
        out->summary.encoding = GV_ENCODING_DECIMALS;
        out->summary.scale = (uint8_t)places;
        GV_TRY(write_packed(out, digits, count, &range));
        double least = gv_decimal_to_float(range.least, gv_decimal_factors[places]);
        double greatest = gv_decimal_to_float(range.greatest, gv_decimal_factors[places]);
        set_bounds(out, &least, &greatest, sizeof(double));
        return GV_OK;
    }
    double least = INFINITY;
    double greatest = -INFINITY;
    bool ordered = true;
    for (uint32_t i = 0; i < count; i++) {
        digits[i] = gv_float_bits(reals[i]);
        least = GV_MIN(least, reals[i]);
        greatest = GV_MAX(greatest, reals[i]);
        ordered &= !isnan(reals[i]);
    }
    if (ordered) {
        set_bounds(out, &least, &greatest, sizeof(double));
    }
    return write_packed(out, digits, count, &range);
}

/* The bounds must be inline, so long ones are cut; the greatest then grows to stay above what it was. */
static void bound_strings(writer *out, const gv_string *strings, uint32_t count) {
    const gv_string *least = strings;
    const gv_string *greatest = strings;
    for (const gv_string *string = strings + 1; string < strings + count; string++) {
        if (gv_string_compare(string, greatest) > 0) {
            greatest = string;
        } else if (gv_string_compare(string, least) < 0) {
            least = string;
        }
    }
    gv_string low = gv_string_view(gv_string_data(least), GV_MIN(least->length, GV_STRING_INLINE));
    gv_string high = gv_string_view(gv_string_data(greatest), GV_MIN(greatest->length, GV_STRING_INLINE));
    uint8_t *last = (uint8_t *)&high.bytes[GV_STRING_INLINE - 1];
    bool overflows = greatest->length > GV_STRING_INLINE && ++*last == 0;
    set_bounds(out, &low, &high, sizeof(gv_string));
    if (overflows) {
        out->summary.flags &= ~GV_SEGMENT_HAS_GREATEST;
    }
}

typedef struct dictionary {
    gv_string *entries;
    uint32_t count; /* 0 if the strings repeat too little. */
    int64_t *codes;
} dictionary;

static gv_status find_entries(gv_arena *arena, const gv_string *strings, uint32_t count, dictionary *found) {
    uint32_t limit = count - count / 3;
    size_t mask = gv_power_of_two(2 * (uint64_t)count) - 1;
    uint16_t *slots = gv_arena_zeros(arena, uint16_t, mask + 1); /* A code plus one. */
    gv_string *entries = gv_arena_array(arena, gv_string, limit);
    int64_t *codes = gv_arena_array(arena, int64_t, count);
    GV_NEED(slots && entries && codes);
    *found = (dictionary){entries, 0, codes};
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t slot = (gv_string_hash(&strings[i]) >> 32) & mask;
        while (slots[slot] != 0 && !gv_string_equal(&entries[slots[slot] - 1], &strings[i])) {
            slot = (slot + 1) & mask;
        }
        if (slots[slot] == 0) {
            if (distinct == limit || (distinct == DICTIONARY_TRIAL_LIMIT && i < DICTIONARY_TRIAL_ROWS)) {
                return GV_OK;
            }
            entries[distinct++] = strings[i];
            slots[slot] = (uint16_t)distinct;
        }
        codes[i] = slots[slot] - 1;
    }
    found->count = distinct;
    return GV_OK;
}

typedef struct ranked_entry {
    gv_string string;
    uint32_t code;
} ranked_entry;

static int by_string(const void *a, const void *b) {
    return gv_string_compare(a, b);
}

/* So that segments with the same few strings have the same dictionary, which readers then share. */
static void sort_entries(dictionary *found, uint32_t count) {
    ranked_entry ranked[GV_MOST_SORTED_ENTRIES];
    uint8_t new_codes[GV_MOST_SORTED_ENTRIES];
    for (uint32_t code = 0; code < found->count; code++) {
        ranked[code] = (ranked_entry){found->entries[code], code};
    }
    qsort(ranked, found->count, sizeof ranked[0], by_string);
    for (uint32_t code = 0; code < found->count; code++) {
        found->entries[code] = ranked[code].string;
        new_codes[ranked[code].code] = (uint8_t)code;
    }
    for (uint32_t i = 0; i < count; i++) {
        found->codes[i] = new_codes[found->codes[i]];
    }
}

static gv_status write_strings(writer *out, const gv_string *strings, uint32_t count, bool bounded) {
    dictionary found;
    GV_TRY(find_entries(out->arena, strings, count, &found));
    out->summary.encoding = GV_ENCODING_TEXTS;
    if (found.count > 0) {
        if (found.count <= GV_MOST_SORTED_ENTRIES) {
            sort_entries(&found, count);
        }
        out->summary.encoding = GV_ENCODING_DICTIONARY;
        GV_TRY(gv_integers_write(&out->bytes, out->arena, found.codes, count, NULL));
        strings = found.entries;
        count = found.count;
    }
    out->summary.distinct = count;
    if (bounded) {
        bound_strings(out, strings, count);
    }
    size_t start = out->bytes.size;
    GV_TRY(gv_texts_write(&out->bytes, out->arena, strings, count, out->like));
    out->summary.flags |= ((const gv_texts *)(out->bytes.data + start))->trained ? GV_SEGMENT_TRAINED : 0;
    return GV_OK;
}

static gv_status write_values(writer *out, const gv_vector *vector, uint32_t count) {
    gv_status status = GV_OK;
    gv_buffer serial = gv_buffer_make(out->arena->memory);
    size_t *ends = gv_arena_array(out->arena, size_t, count);
    gv_string *strings = gv_arena_array(out->arena, gv_string, count);
    GV_NEED(ends && strings);
    for (uint32_t i = 0; i < count; i++) {
        gv_value value = gv_vector_get(vector, i);
        gv_value_write(&serial, &value);
        ends[i] = serial.size;
    }
    GV_TRY_DONE(gv_buffer_status(&serial));
    for (size_t i = 0, start = 0; i < count; start = ends[i++]) {
        GV_NEED_DONE(ends[i] - start <= GV_STRING_LIMIT);
        strings[i] = gv_string_view_padded(serial.data + start, ends[i] - start);
    }
    out->summary.type_id = GV_TYPE_ANY;
    status = write_strings(out, strings, count, false);
done:
    gv_buffer_free(&serial);
    return status;
}

/* Writes which rows have a value, and leaves only those in the vector. */
static gv_status write_presence(writer *out, gv_vector *vector) {
    size_t size = gv_presence_size(&out->summary);
    uint64_t *present = gv_arena_zeroed(out->arena, size);
    uint32_t *rows = gv_arena_array(out->arena, uint32_t, out->summary.rows);
    GV_NEED(present && rows);
    uint16_t *ranks = (uint16_t *)(present + gv_presence_words(&out->summary));
    uint32_t count = 0;
    for (uint32_t first = 0; first < out->summary.rows; first += 64) {
        ranks[first / 64] = (uint16_t)count;
        uint64_t word = 0;
        for (uint32_t row = first; row < GV_MIN(first + 64, out->summary.rows); row++) {
            word |= (uint64_t)!vector->nulls[row] << (row % 64);
            rows[count] = row;
            count += !vector->nulls[row];
        }
        present[first / 64] = word;
    }
    gv_buffer_append(&out->bytes, present, size);
    gv_vector whole = {.type = vector->type, .data = vector->data};
    return gv_vector_gather(out->arena, &whole, rows, count, vector);
}

static gv_status encode(writer *out, gv_vector vector) {
    uint32_t count = out->summary.rows - out->summary.nulls;
    if (out->summary.nulls > 0) {
        GV_TRY(write_presence(out, &vector));
    }
    if (vector.type->id == GV_TYPE_ANY) {
        GV_TRY(gv_vector_of_values(out->arena, vector.values, count, &vector));
    }
    out->summary.type_id = (uint8_t)vector.type->id;
    switch (gv_type_layout(vector.type)) {
    case GV_LAYOUT_BYTE:
        return write_booleans(out, vector.bytes, count);
    case GV_LAYOUT_INTEGER:
        out->summary.scale = vector.type->scale;
        out->summary.flags = vector.type->utc ? GV_SEGMENT_UTC : 0;
        return write_integers(out, vector.integers, count);
    case GV_LAYOUT_FLOAT:
        return write_floats(out, vector.reals, count);
    case GV_LAYOUT_STRING:
        return write_strings(out, vector.strings, count, true);
    default:
        return write_values(out, &vector, count);
    }
}

gv_status gv_segment_write_like(gv_context *context, gv_arena *arena, gv_data_file *file,
                                const gv_vector *vector, uint32_t count, const gv_segment *like,
                                gv_segment *segment) {
    gv_status status = GV_OK;
    gv_arena_mark mark = gv_arena_position(arena);
    writer out = {arena, gv_buffer_make(context->memory), {.rows = count}};
    gv_extent extent = {0};
    uint32_t nulls = 0;
    for (uint32_t i = 0; vector->nulls && i < count; i++) {
        nulls += vector->nulls[i];
    }
    out.summary.nulls = nulls;
    if (like && like->summary.encoding >= GV_ENCODING_TEXTS) {
        const uint8_t *bytes;
        GV_TRY(gv_extent_read(&like->extent, context, &bytes));
        out.like = gv_segment_texts(&like->summary, bytes);
    }
    if (nulls < count) {
        GV_TRY_DONE(encode(&out, *vector));
        GV_TRY_DONE(gv_buffer_status(&out.bytes));
        GV_TRY_DONE(gv_data_file_append(file, context, out.bytes.data, out.bytes.size, &extent));
    }
    *segment = (gv_segment){extent, out.summary};
done:
    gv_buffer_free(&out.bytes);
    gv_arena_rewind(arena, mark);
    return status;
}

gv_status gv_segment_write(gv_context *context, gv_arena *arena, gv_data_file *file, const gv_vector *vector,
                           uint32_t count, gv_segment *segment) {
    return gv_segment_write_like(context, arena, file, vector, count, NULL, segment);
}
