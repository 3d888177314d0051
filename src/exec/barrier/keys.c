/* An open-addressed table of keys that are kept in columns. */
#include "exec/barrier/keys.h"

#include "exec/expression/rows.h"

/* A table this small stays in the cache and needs no prefetching. */
enum {
    CACHED_SLOTS = 1 << 14,
    LEAST_SLOTS = 64
};

void gv_keys_hash(const gv_vector *keys, uint32_t key_count, uint32_t first, uint32_t count,
                  uint64_t *hashes) {
    if (key_count == 0) {
        memset(hashes, 0, count * sizeof *hashes);
    }
    for (uint32_t key = 0; key < key_count; key++) {
        gv_vector column = gv_vector_from(&keys[key], first);
        /* All rows have one type, so the words themselves will do, whatever they stand for. */
        if (gv_type_layout(column.type) == GV_LAYOUT_INTEGER) {
            column = (gv_vector){gv_type_plain(GV_TYPE_INT64), .integers = column.integers};
        }
        gv_vector_hash(&column, count, key > 0, hashes);
    }
}

static void find_partitions(const uint64_t *words, uint32_t count, uint8_t *restrict partitions) {
    for (size_t i = 0; i < count; i++) {
        partitions[i] = (uint8_t)gv_partition_of(words[i]);
    }
}

static gv_status list_by_partition(gv_arena *arena, const uint8_t *partitions, uint32_t count,
                                   gv_deal *deal) {
    deal->rows = gv_arena_array(arena, uint32_t, count);
    GV_NEED(deal->rows);
    gv_rows_by_class(partitions, count, GV_PARTITIONS, deal->starts, deal->rows);
    return GV_OK;
}

gv_status gv_words_deal(gv_arena *arena, const uint64_t *words, uint32_t count, gv_deal *deal) {
    uint8_t *partitions = gv_arena_array(arena, uint8_t, count);
    GV_NEED(partitions);
    find_partitions(words, count, partitions);
    return list_by_partition(arena, partitions, count, deal);
}

gv_status gv_keys_deal(gv_arena *arena, const gv_vector *keys, uint32_t key_count, bool dense, uint32_t count,
                       gv_deal *deal) {
    if (dense) {
        return gv_words_deal(arena, count > 0 ? (const uint64_t *)keys->integers : NULL, count, deal);
    }
    uint8_t *partitions = gv_arena_array(arena, uint8_t, count);
    GV_NEED(partitions);
    for (uint32_t first = 0; first < count; first += GV_BATCH_ROWS) {
        uint64_t hashes[GV_BATCH_ROWS];
        uint32_t span = GV_MIN(count - first, GV_BATCH_ROWS);
        gv_keys_hash(keys, key_count, first, span, hashes);
        find_partitions(hashes, span, partitions + first);
    }
    return list_by_partition(arena, partitions, count, deal);
}

gv_key_table gv_key_table_make(gv_memory *memory, const gv_type *const *types, uint32_t key_count,
                               bool dense) {
    return (gv_key_table){gv_pile_make(memory, types, key_count), .dense = dense};
}

void gv_key_table_free(gv_key_table *table) {
    gv_pile_free(&table->keys);
    gv_free(table->slots);
    *table = (gv_key_table){table->keys, .dense = table->dense};
}

size_t gv_key_table_size(const gv_key_table *table) {
    return gv_pile_size(&table->keys) + table->mask * sizeof *table->slots;
}

/* Keeps the table at most half full, even if all of `extra` keys are new. */
static gv_status reserve_slots(gv_key_table *table, uint64_t extra) {
    uint64_t needed = 2 * (table->keys.rows.count + extra);
    if (table->slots && needed <= table->mask + 1) {
        return GV_OK;
    }
    uint64_t mask = gv_power_of_two(GV_MAX(needed, LEAST_SLOTS)) - 1;
    uint64_t *slots = gv_new_zeroed(table->keys.bytes.memory, uint64_t, mask + 1);
    GV_NEED(slots);
    for (uint64_t i = 0; table->slots && i <= table->mask; i++) {
        uint64_t slot = table->slots[i];
        uint64_t place = gv_hash_home(slot, mask);
        while (slot != 0 && slots[place] != 0) {
            place = (place + 1) & mask;
        }
        slots[place] |= slot;
    }
    gv_free(table->slots);
    table->slots = slots;
    table->mask = mask;
    return GV_OK;
}

gv_status gv_key_table_reserve(gv_key_table *table, gv_context *context, uint32_t count) {
    uint32_t extra = count - GV_MIN(count, table->keys.rows.count);
    GV_TRY(gv_pile_reserve(&table->keys, context, extra));
    /* A sparser table has fewer collisions, each of which is a branch that cannot be predicted. */
    return table->dense ? GV_OK : reserve_slots(table, extra + (uint64_t)extra / 2);
}

typedef enum key_form {
    ANY_KEYS,
    ONE_WORD,
    TWO_WORDS,
    ONE_STRING
} key_form;

GV_INLINE bool equal_in_form(key_form form, const gv_vector *a, uint32_t a_row, const gv_vector *b,
                             uint32_t b_row, uint32_t key_count) {
    switch (form) {
    case ONE_WORD:
        return a[0].integers[a_row] == b[0].integers[b_row];
    case TWO_WORDS:
        return a[0].integers[a_row] == b[0].integers[b_row] && a[1].integers[a_row] == b[1].integers[b_row];
    case ONE_STRING:
        return gv_string_equal(&a->strings[a_row], &b->strings[b_row]);
    default:
        return gv_keys_equal(a, a_row, b, b_row, key_count);
    }
}

/* A new key gets its number at once but is copied afterwards, so until then it is compared where it lies.
 * Lists the rows that are new, and says how many. */
GV_INLINE uint32_t probe(gv_key_table *table, key_form form, const gv_vector *keys, const uint64_t *hashes,
                         uint32_t count, uint32_t *restrict numbers, uint32_t *restrict fresh) {
    const gv_vector *kept = table->keys.rows.columns;
    uint32_t key_count = table->keys.rows.column_count;
    uint32_t known = table->keys.rows.count;
    uint64_t *slots = table->slots;
    uint64_t mask = table->mask;
    uint32_t added = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (mask > CACHED_SLOTS && row + GV_PREFETCH_AHEAD < count) {
            __builtin_prefetch(&slots[gv_hash_home(hashes[row + GV_PREFETCH_AHEAD], mask)]);
        }
        for (uint64_t place = gv_hash_home(hashes[row], mask);; place = (place + 1) & mask) {
            uint64_t slot = slots[place];
            uint32_t number = (uint32_t)slot - 1;
            if (slot == 0) {
                numbers[row] = known + added;
                fresh[added++] = row;
                slots[place] = (hashes[row] & GV_TAG_MASK) | (known + added);
                break;
            }
            if (((slot ^ hashes[row]) & GV_TAG_MASK) == 0 &&
                (number < known ? equal_in_form(form, keys, row, kept, number, key_count)
                                : equal_in_form(form, keys, row, keys, fresh[number - known], key_count))) {
                numbers[row] = number;
                break;
            }
        }
    }
    return added;
}

static key_form form_of(const gv_key_table *table, const gv_vector *keys) {
    uint32_t key_count = table->keys.rows.column_count;
    bool all_words = true;
    for (uint32_t i = 0; i < key_count; i++) {
        if (keys[i].nulls || table->keys.rows.columns[i].nulls) {
            return ANY_KEYS;
        }
        all_words &= gv_type_layout(keys[i].type) == GV_LAYOUT_INTEGER;
    }
    if (key_count == 1 && gv_type_layout(keys->type) == GV_LAYOUT_STRING) {
        return ONE_STRING;
    }
    return all_words && key_count == 1 ? ONE_WORD : all_words && key_count == 2 ? TWO_WORDS : ANY_KEYS;
}

static gv_status number_by_hash(gv_key_table *table, gv_arena *scratch, const gv_vector *keys,
                                const uint64_t *hashes, uint32_t count, uint32_t *numbers, uint32_t *fresh,
                                uint32_t *added) {
    if (!hashes) {
        uint64_t *worked_out = gv_arena_array(scratch, uint64_t, count);
        GV_NEED(worked_out);
        gv_keys_hash(keys, table->keys.rows.column_count, 0, count, worked_out);
        hashes = worked_out;
    }
    GV_TRY(reserve_slots(table, count));
    switch (form_of(table, keys)) {
    case ONE_WORD:
        *added = probe(table, ONE_WORD, keys, hashes, count, numbers, fresh);
        break;
    case TWO_WORDS:
        *added = probe(table, TWO_WORDS, keys, hashes, count, numbers, fresh);
        break;
    case ONE_STRING:
        *added = probe(table, ONE_STRING, keys, hashes, count, numbers, fresh);
        break;
    case ANY_KEYS:
        *added = probe(table, ANY_KEYS, keys, hashes, count, numbers, fresh);
        break;
    }
    return GV_OK;
}

static gv_status number_nodes(gv_key_table *table, const gv_vector *key, uint32_t count,
                              uint32_t *restrict numbers, uint32_t *restrict fresh, uint32_t *added) {
    uint32_t known = table->keys.rows.count;
    uint32_t next = known;
    table->nodes.arena = &table->keys.bytes;
    for (uint32_t row = 0; row < count; row++) {
        uint32_t *entry = gv_vector_is_null(key, row) ? &table->null_number
                                                      : gv_node_map_entry(&table->nodes, key->integers[row]);
        GV_NEED(entry);
        bool is_new = *entry == 0;
        fresh[next - known] = row;
        next += is_new;
        *entry = is_new ? next : *entry;
        numbers[row] = *entry - 1;
    }
    *added = next - known;
    return GV_OK;
}

/* Whether the one key is the very same list in every row, as the labels of a table's nodes are. */
static bool is_one_list(const gv_key_table *table, const gv_vector *key, uint32_t count) {
    bool is_same =
        count > 1 && table->keys.rows.column_count == 1 && gv_type_layout(key->type) == GV_LAYOUT_VALUE;
    for (uint32_t i = 0; is_same && i < count; i++) {
        const gv_value *value = &key->values[i];
        is_same = value->kind == GV_LIST && value->list.items == key->values->list.items &&
                  value->list.count == key->values->list.count;
    }
    return is_same;
}

gv_status gv_key_table_number_hashed(gv_key_table *table, gv_context *context, gv_arena *scratch,
                                     const gv_vector *keys, const uint64_t *hashes, uint32_t count,
                                     uint32_t *numbers) {
    if (is_one_list(table, keys, count)) {
        GV_TRY(gv_key_table_number_hashed(table, context, scratch, keys, hashes, 1, numbers));
        for (uint32_t i = 1; i < count; i++) {
            numbers[i] = numbers[0];
        }
        return GV_OK;
    }
    uint32_t *fresh = gv_arena_array(scratch, uint32_t, count);
    GV_NEED(fresh);
    GV_TRY(gv_pile_reserve(&table->keys, context, 0));
    uint32_t added = 0;
    GV_TRY(table->dense ? number_nodes(table, keys, count, numbers, fresh, &added)
                        : number_by_hash(table, scratch, keys, hashes, count, numbers, fresh, &added));
    return gv_pile_append(&table->keys, context, keys, added == count ? NULL : fresh, added);
}

gv_status gv_key_table_number(gv_key_table *table, gv_context *context, gv_arena *scratch,
                              const gv_vector *keys, uint32_t count, uint32_t *numbers) {
    return gv_key_table_number_hashed(table, context, scratch, keys, NULL, count, numbers);
}
