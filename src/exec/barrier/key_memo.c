/* The axes grow to take in what they have seen. Setting them forgets every answer, so that is done only when
 * enough rows have gone by to pay for it. */
#include "exec/barrier/key_memo.h"

#include "base/cpu.h"

enum {
    MOST_CELLS = 1 << 18,
    CELLS_PER_ROW = 8, /* Clearing so many cells costs less than hashing one row. */
    LEAST_ROWS = 256,
    RETRIAL_ROWS = 16 * GV_BATCH_ROWS,
    MARGIN_SHARE = 8,
};

#define UNKNOWN UINT32_MAX

static bool has_digits(const gv_vector *key) {
    return key->dictionary || gv_type_layout(key->type) <= GV_LAYOUT_INTEGER;
}

GV_INLINE uint64_t digit_of(gv_layout layout, const gv_vector *key, uint64_t least, size_t row) {
    return layout == GV_LAYOUT_STRING ? key->codes[row]
           : layout == GV_LAYOUT_BYTE ? key->bytes[row]
                                      : (uint64_t)key->integers[row] - least;
}

GV_INLINE bool append_digits_as(gv_layout layout, gv_vector key, gv_memo_axis axis, size_t count,
                                uint32_t *restrict indexes) {
    uint64_t greatest = 0;
    for (size_t row = 0; row < count && !key.nulls; row++) {
        uint64_t digit = digit_of(layout, &key, (uint64_t)axis.least, row);
        greatest = layout == GV_LAYOUT_INTEGER ? GV_MAX(greatest, digit) : 0;
        indexes[row] = indexes[row] * (axis.digits + 1) + (uint32_t)digit;
    }
    for (size_t row = 0; row < count && key.nulls; row++) {
        uint64_t digit = digit_of(layout, &key, (uint64_t)axis.least, row) & ((uint64_t)key.nulls[row] - 1);
        greatest = GV_MAX(greatest, digit);
        indexes[row] = indexes[row] * (axis.digits + 1) + (uint32_t)digit + key.nulls[row] * axis.digits;
    }
    return greatest < axis.digits;
}

/* False if some key is off the axis. */
GV_INLINE bool append_digits_loop(const gv_vector *key, const gv_memo_axis *axis, size_t count,
                                  uint32_t *indexes) {
    if (key->dictionary) {
        return gv_dictionary_lineage(key->dictionary) == axis->lineage &&
               key->dictionary->count <= axis->digits &&
               append_digits_as(GV_LAYOUT_STRING, *key, *axis, count, indexes);
    }
    return gv_type_layout(key->type) == GV_LAYOUT_BYTE
               ? append_digits_as(GV_LAYOUT_BYTE, *key, *axis, count, indexes)
               : append_digits_as(GV_LAYOUT_INTEGER, *key, *axis, count, indexes);
}
GV_VECTORIZED(bool, append_digits,
              (const gv_vector *key, const gv_memo_axis *axis, size_t count, uint32_t *indexes),
              (key, axis, count, indexes), append_digits_loop)

static bool find_indexes(const gv_key_memo *memo, const gv_vector *keys, uint32_t key_count, uint32_t count,
                         uint32_t *indexes) {
    memset(indexes, 0, count * sizeof *indexes);
    for (uint32_t i = 0; i < key_count; i++) {
        if (!append_digits(&keys[i], &memo->axes[i], count, indexes)) {
            return false;
        }
    }
    return true;
}

/* An axis for these words and those on the old one, with a margin. It has MOST_CELLS digits if they are too
 * far apart. */
static gv_memo_axis axis_of_words(const gv_memo_axis *old, const gv_vector *key, uint32_t count) {
    int64_t old_greatest = (int64_t)((uint64_t)old->least + old->digits - 1);
    int64_t least = old->digits > 0 ? old->least : INT64_MAX;
    int64_t greatest = old->digits > 0 ? old_greatest : INT64_MIN;
    for (uint32_t row = 0; row < count; row++) {
        if (!gv_vector_is_null(key, row)) {
            least = GV_MIN(least, key->integers[row]);
            greatest = GV_MAX(greatest, key->integers[row]);
        }
    }
    if (least > greatest) {
        return (gv_memo_axis){.digits = 1};
    }
    if (old->digits > 0 && least == old->least && greatest == old_greatest) {
        return *old;
    }
    uint64_t span = GV_MIN((uint64_t)greatest - (uint64_t)least, MOST_CELLS);
    int64_t margin = (int64_t)(span / MARGIN_SHARE);
    int64_t first = least < INT64_MIN + margin ? INT64_MIN : least - margin;
    int64_t last = greatest > INT64_MAX - margin ? INT64_MAX : greatest + margin;
    return (gv_memo_axis){0, first, (uint32_t)GV_MIN((uint64_t)last - (uint64_t)first, MOST_CELLS - 1) + 1};
}

static gv_memo_axis axis_for(const gv_memo_axis *old, const gv_vector *key, uint32_t count) {
    if (key->dictionary) {
        uint64_t lineage = gv_dictionary_lineage(key->dictionary);
        uint32_t entries = GV_MIN(key->dictionary->count, MOST_CELLS);
        bool still_fits = lineage == old->lineage && entries <= old->digits;
        return still_fits ? *old : (gv_memo_axis){lineage, 0, entries + entries / MARGIN_SHARE + 1};
    }
    return gv_type_layout(key->type) == GV_LAYOUT_BYTE ? (gv_memo_axis){.digits = 2}
                                                       : axis_of_words(old, key, count);
}

/* GV_STOP if the keys have too many values, or too many for the rows seen so far. */
static gv_status set_axes(gv_key_memo *memo, const gv_vector *keys, uint32_t key_count, uint32_t count) {
    if (memo->rows_seen < GV_MAX(memo->next_trial, LEAST_ROWS)) {
        return GV_STOP;
    }
    gv_memo_axis axes[GV_MEMO_KEYS];
    uint64_t cells = 1;
    for (uint32_t i = 0; i < key_count && cells <= MOST_CELLS; i++) {
        axes[i] = axis_for(&memo->axes[i], &keys[i], count);
        cells *= axes[i].digits + 1;
    }
    if (cells > MOST_CELLS || cells / CELLS_PER_ROW > memo->rows_seen) {
        memo->next_trial = cells > MOST_CELLS ? memo->rows_seen + RETRIAL_ROWS : cells / CELLS_PER_ROW;
        return GV_STOP;
    }
    if (cells > memo->capacity) {
        uint32_t *larger = gv_arena_array(memo->arena, uint32_t, gv_power_of_two(cells));
        GV_NEED(larger);
        memo->cells = larger;
        memo->capacity = (uint32_t)gv_power_of_two(cells);
    }
    memset(memo->cells, UINT8_MAX, cells * sizeof *memo->cells);
    memcpy(memo->axes, axes, key_count * sizeof *axes);
    memo->rows_seen = 0;
    memo->next_trial = 0;
    return GV_OK;
}

/* Says whether any answer is unknown. */
GV_INLINE bool recall_loop(const uint32_t *cells, const uint32_t *indexes, size_t count,
                           uint32_t *restrict answers) {
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        answers[row] = cells[indexes[row]];
    }
    uint32_t greatest = 0;
    for (size_t row = 0; row < count; row++) {
        greatest = GV_MAX(greatest, answers[row]);
    }
    return greatest == UNKNOWN;
}
GV_VECTORIZED(bool, recall, (const uint32_t *cells, const uint32_t *indexes, size_t count, uint32_t *answers),
              (cells, indexes, count, answers), recall_loop)

static gv_status learn(gv_key_memo *memo, gv_arena *scratch, const gv_vector *keys, uint32_t key_count,
                       uint32_t count, const uint32_t *indexes, gv_key_oracle *oracle, void *state,
                       uint32_t *answers) {
    uint32_t *rows = gv_arena_array(scratch, uint32_t, count);
    uint32_t *learnt = gv_arena_array(scratch, uint32_t, count);
    GV_NEED(rows && learnt);
    uint32_t missing = 0;
    for (uint32_t row = 0; row < count; row++) {
        rows[missing] = row;
        missing += answers[row] == UNKNOWN;
    }
    gv_vector asked[GV_MEMO_KEYS];
    for (uint32_t i = 0; i < key_count; i++) {
        GV_TRY(gv_vector_gather(scratch, &keys[i], rows, missing, &asked[i]));
    }
    GV_TRY(oracle(state, asked, missing, learnt));
    for (uint32_t i = 0; i < missing; i++) {
        answers[rows[i]] = learnt[i];
        memo->cells[indexes[rows[i]]] = learnt[i];
    }
    return GV_OK;
}

gv_status gv_key_memo_answer(gv_key_memo *memo, gv_arena *scratch, const gv_vector *keys, uint32_t key_count,
                             uint32_t count, gv_key_oracle *oracle, void *state, uint32_t *answers) {
    bool suits = key_count > 0 && key_count <= GV_MEMO_KEYS;
    for (uint32_t i = 0; i < key_count; i++) {
        suits &= has_digits(&keys[i]);
    }
    memo->rows_seen += count;
    uint32_t indexes[GV_BATCH_ROWS];
    if (suits && (!memo->cells || !find_indexes(memo, keys, key_count, count, indexes))) {
        gv_status status = set_axes(memo, keys, key_count, count);
        GV_TRY(status == GV_STOP ? GV_OK : status);
        suits = status == GV_OK && find_indexes(memo, keys, key_count, count, indexes);
    }
    if (!suits) {
        return oracle(state, keys, count, answers);
    }
    return recall(memo->cells, indexes, count, answers)
               ? learn(memo, scratch, keys, key_count, count, indexes, oracle, state, answers)
               : GV_OK;
}
