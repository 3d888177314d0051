/* The sort itself. */
#include "exec/barrier/ordering.h"

#include "value/number.h"

enum {
    FEW = 24, /* So few are sorted by insertion. */
    RADIX_BITS = 8,
    FEW_ENTRIES = 256,
    CODE_BYTES = 7, /* Of a string; the last byte says how many there were, or that there are more. */
    LONGEST_BY_CODES = 32 * CODE_BYTES,
};

#define SIGN_BIT ((uint64_t)1 << 63)

typedef struct sort_entry {
    uint64_t code;
    uint32_t row;
} sort_entry;

static uint64_t float_code(double real) {
    uint64_t bits;
    real += 0.0; /* Makes -0 equal to 0. */
    memcpy(&bits, &real, sizeof bits);
    return real != real ? UINT64_MAX - 1 : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static uint64_t string_code(const gv_string *string, uint32_t offset) {
    uint32_t left = string->length - offset;
    uint64_t word = 0;
    if (left > CODE_BYTES) {
        memcpy(&word, gv_string_data(string) + offset, sizeof word);
    } else {
        memcpy(&word, gv_string_data(string) + offset, left);
    }
    return (__builtin_bswap64(word) & ~(uint64_t)UINT8_MAX) | GV_MIN(left, CODE_BYTES + 1);
}

GV_INLINE uint64_t code_of(const gv_vector *key, gv_layout layout, uint32_t row, uint32_t offset) {
    switch (layout) {
    case GV_LAYOUT_BYTE:
        return key->bytes[row];
    case GV_LAYOUT_INTEGER:
        return (uint64_t)key->integers[row] ^ (key->type->id == GV_TYPE_UINT64 ? 0 : SIGN_BIT);
    case GV_LAYOUT_FLOAT:
        return float_code(key->reals[row]);
    default:
        return string_code(&key->strings[row], offset);
    }
}

void gv_order_codes(const gv_vector *key, bool descending, uint32_t first, uint32_t count, uint64_t *codes) {
    gv_vector rows = gv_vector_from(key, first);
    gv_layout layout = gv_type_layout(key->type);
    uint64_t flip = descending ? UINT64_MAX : 0;
    if (layout == GV_LAYOUT_INTEGER) {
        flip = gv_order_flip(key->type, descending);
        for (uint32_t i = 0; i < count; i++) {
            codes[i] = (uint64_t)rows.integers[i] ^ flip;
        }
    } else if (rows.dictionary && rows.dictionary->count <= GV_MIN(count, FEW_ENTRIES)) {
        uint64_t of_entries[FEW_ENTRIES] = {0};
        for (uint32_t i = 0; i < rows.dictionary->count; i++) {
            of_entries[i] = string_code(&rows.dictionary->entries[i], 0) ^ flip;
        }
        for (uint32_t i = 0; i < count; i++) {
            codes[i] = of_entries[rows.codes[i]];
        }
    } else {
        for (uint32_t i = 0; i < count; i++) {
            codes[i] = code_of(&rows, layout, i, 0) ^ flip;
        }
    }
    for (uint32_t i = 0; rows.nulls && i < count; i++) {
        codes[i] = !rows.nulls[i] ? codes[i] : descending ? 0 : UINT64_MAX;
    }
}

bool gv_order_code_is_whole(const gv_type *type, bool descending, uint64_t code) {
    uint64_t ascending = descending ? ~code : code;
    if (ascending == UINT64_MAX) {
        /* Null shares its code with the greatest word. */
        return gv_type_layout(type) != GV_LAYOUT_INTEGER;
    }
    return gv_type_layout(type) != GV_LAYOUT_STRING || (uint8_t)ascending <= CODE_BYTES;
}

int gv_order_key(const gv_vector *a, uint32_t a_row, const gv_vector *b, uint32_t b_row) {
    if (gv_vector_is_null(a, a_row) || gv_vector_is_null(b, b_row)) {
        return gv_vector_is_null(a, a_row) - gv_vector_is_null(b, b_row);
    }
    gv_layout layout = gv_type_layout(a->type);
    if (layout == GV_LAYOUT_STRING) {
        return gv_string_compare(&a->strings[a_row], &b->strings[b_row]);
    }
    if (layout < GV_LAYOUT_STRING) {
        return GV_ORDER(code_of(a, layout, a_row, 0), code_of(b, layout, b_row, 0));
    }
    gv_value left = gv_vector_get(a, a_row);
    gv_value right = gv_vector_get(b, b_row);
    return gv_value_order(&left, &right);
}

static int order_from(const gv_ordering *ordering, uint32_t first_key, const gv_vector *keys, uint32_t row,
                      uint32_t own_row) {
    for (uint32_t key = first_key; key < ordering->count; key++) {
        int order = gv_order_key(&keys[key], row, &ordering->keys[key], own_row);
        if (order != 0) {
            return (order > 0) != ordering->descending[key] ? 1 : -1;
        }
    }
    return 0;
}

int gv_order_against(const gv_ordering *ordering, const gv_vector *keys, uint32_t row, uint32_t own_row) {
    return order_from(ordering, 0, keys, row, own_row);
}

static void merge_sort(const gv_ordering *ordering, uint32_t key, sort_entry *entries, sort_entry *spare,
                       size_t count) {
    if (count < 2) {
        return;
    }
    size_t half = count / 2;
    merge_sort(ordering, key, entries, spare, half);
    merge_sort(ordering, key, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *entries);
    for (size_t left = 0, right = half; left < half;) {
        bool takes_right = right < count &&
                           order_from(ordering, key, ordering->keys, entries[right].row, spare[left].row) < 0;
        sort_entry *next = &entries[left + right - half];
        *next = takes_right ? entries[right++] : spare[left++];
    }
}

static void insertion_sort(sort_entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        sort_entry entry = entries[i];
        size_t place = i;
        for (; place > 0 && entries[place - 1].code > entry.code; place--) {
            entries[place] = entries[place - 1];
        }
        entries[place] = entry;
    }
}

/* Most significant digit first, over just the range that the codes span. Small buckets are left to one last
 * insertion sort. */
static void radix_sort(sort_entry *entries, sort_entry *spare, size_t count) {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = GV_MIN(least, entries[i].code);
        greatest = GV_MAX(greatest, entries[i].code);
    }
    if (least == greatest) {
        return;
    }
    int shift = GV_MAX(64 - __builtin_clzll(greatest - least) - RADIX_BITS, 0);
    uint32_t ends[(1 << RADIX_BITS) + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        ends[((entries[i].code - least) >> shift) + 1]++;
    }
    for (size_t digit = 1; digit < GV_COUNT_OF(ends); digit++) {
        ends[digit] += ends[digit - 1];
    }
    for (size_t i = 0; i < count; i++) {
        spare[ends[(entries[i].code - least) >> shift]++] = entries[i];
    }
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t digit = 0, first = 0; digit < 1 << RADIX_BITS && shift > 0; first = ends[digit++]) {
        if (ends[digit] - first > FEW) {
            radix_sort(entries + first, spare, ends[digit] - first);
        }
    }
}

static void sort_from(const gv_ordering *ordering, uint32_t key, sort_entry *entries, sort_entry *spare,
                      size_t count);

/* Sorts rows, none of them null, that agree in the keys before this one and in its first `offset` bytes. */
static void sort_by_codes(const gv_ordering *ordering, uint32_t key, uint32_t offset, sort_entry *entries,
                          sort_entry *spare, size_t count) {
    const gv_vector *column = &ordering->keys[key];
    gv_layout layout = gv_type_layout(column->type);
    uint64_t flip = ordering->descending[key] ? UINT64_MAX : 0;
    if (layout == GV_LAYOUT_INTEGER) {
        const uint64_t *words = column->data;
        flip = gv_order_flip(column->type, ordering->descending[key]);
        for (size_t i = 0; i < count; i++) {
            entries[i].code = words[entries[i].row] ^ flip;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            entries[i].code = code_of(column, layout, entries[i].row, offset) ^ flip;
        }
    }
    if (count > FEW) {
        radix_sort(entries, spare, count);
    }
    insertion_sort(entries, count);
    for (size_t first = 0, end; first < count && (layout == GV_LAYOUT_STRING || key + 1 < ordering->count);
         first = end) {
        for (end = first + 1; end < count && entries[end].code == entries[first].code;) {
            end++;
        }
        if (end - first == 1) {
            continue;
        }
        bool has_more = layout == GV_LAYOUT_STRING && (uint8_t)(entries[first].code ^ flip) > CODE_BYTES;
        if (!has_more) {
            sort_from(ordering, key + 1, entries + first, spare, end - first);
        } else if (offset < LONGEST_BY_CODES && end - first > 2) {
            sort_by_codes(ordering, key, offset + CODE_BYTES, entries + first, spare, end - first);
        } else {
            merge_sort(ordering, key, entries + first, spare, end - first);
        }
    }
}

/* Moves the rows that are null, or those that are not, to the front, and says how many they are. */
static size_t part_nulls(const uint8_t *nulls, bool nulls_first, sort_entry *entries, sort_entry *spare,
                         size_t count) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        sort_entry entry = entries[i];
        entries[front] = entry;
        spare[i - front] = entry;
        front += nulls[entry.row] == nulls_first;
    }
    memcpy(entries + front, spare, (count - front) * sizeof *entries);
    return front;
}

static void sort_from(const gv_ordering *ordering, uint32_t key, sort_entry *entries, sort_entry *spare,
                      size_t count) {
    if (count < 2 || key == ordering->count) {
        return;
    }
    const gv_vector *column = &ordering->keys[key];
    if (!gv_has_codes(column->type)) {
        merge_sort(ordering, key, entries, spare, count);
        return;
    }
    bool nulls_first = ordering->descending[key];
    size_t front = column->nulls ? part_nulls(column->nulls, nulls_first, entries, spare, count)
                   : nulls_first ? 0
                                 : count;
    sort_from(ordering, key + 1, nulls_first ? entries : entries + front, spare,
              nulls_first ? front : count - front);
    sort_by_codes(ordering, key, 0, nulls_first ? entries + front : entries, spare,
                  nulls_first ? count - front : front);
}

gv_status gv_order_batch(gv_arena *arena, const gv_batch *rows, uint32_t key_count, const bool *descending,
                         bool by_last, uint32_t **ordered) {
    uint32_t count = rows->count;
    gv_vector *keys = gv_arena_array(arena, gv_vector, key_count + 1);
    bool *directions = gv_arena_zeros(arena, bool, key_count + 1);
    sort_entry *entries = gv_arena_array(arena, sort_entry, 2 * (size_t)count);
    GV_NEED(keys && directions && entries);
    for (uint32_t i = 0; i < key_count; i++) {
        keys[i] = rows->columns[i];
        directions[i] = descending[i];
        GV_TRY(gv_vector_narrow(arena, &keys[i], count));
    }
    keys[key_count] = rows->columns[rows->column_count - 1];
    for (uint32_t i = 0; i < count; i++) {
        entries[i].row = i;
    }
    sort_from(&(gv_ordering){keys, directions, key_count + by_last}, 0, entries, entries + count, count);
    *ordered = (uint32_t *)(entries + count);
    for (uint32_t i = 0; i < count; i++) {
        (*ordered)[i] = entries[i].row;
    }
    return GV_OK;
}
