/* IN. Rows that ask the same list share a hash set of it: for the whole statement if the list is constant,
 * and otherwise for their run in the batch. */
#include <math.h>

#include "value/function/family.h"

enum {
    /* Up to this many items, a pass of `=` for each is quicker than hashing. */
    SHORT_LIST = 6,
    /* Fewer rows than this do not repay building a set. */
    SHORT_RUN = 8,
    SLOTS_PER_ITEM = 4
};

typedef struct set_slot {
    uint32_t tag;  /* The low half of the hash. */
    uint32_t item; /* Its index plus one; 0 if the slot is empty. */
} set_slot;

typedef struct value_set {
    const gv_value *items;
    set_slot *slots;
    uint64_t mask;
    bool has_null;
} value_set;

static gv_truth list_has(const gv_list *list, const gv_value *value) {
    gv_truth found = GV_FALSE;
    for (uint32_t i = 0; i < list->count && found != GV_TRUE; i++) {
        gv_truth truth = gv_value_compare(GV_EQUAL, value, &list->items[i]);
        found = truth == GV_FALSE ? found : truth;
    }
    return found;
}

static gv_status is_in(const gv_call *call, const gv_value *arguments, gv_value *result) {
    const gv_value *list = &arguments[call->function->variant];
    *result = list->kind == GV_NULL
                  ? gv_null()
                  : gv_truth_value(list_has(&list->list, &arguments[!call->function->variant]));
    return GV_OK;
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)hash;
}

static uint64_t home_of(const value_set *set, uint64_t hash) {
    return (hash >> 32 | hash << 32) & set->mask;
}

/* The slot that holds the vector's row, or the empty one where it would be. */
GV_INLINE set_slot *find_slot(const value_set *set, uint64_t hash, const gv_vector *vector, uint32_t row) {
    for (uint64_t index = home_of(set, hash);; index = (index + 1) & set->mask) {
        set_slot *slot = &set->slots[index];
        if (slot->item == 0) {
            return slot;
        }
        if (slot->tag == tag_of(hash)) {
            const gv_value *item = &set->items[slot->item - 1];
            gv_value value = gv_vector_get(vector, row);
            bool words = value.kind == item->kind && (value.kind == GV_INTEGER || value.kind == GV_NODE);
            if (words ? value.integer == item->integer : gv_value_equivalent(&value, item)) {
                return slot;
            }
        }
    }
}

static gv_status build_set(gv_arena *arena, const gv_list *list, value_set *set) {
    *set = (value_set){.items = list->items,
                       .mask = gv_power_of_two((uint64_t)list->count * SLOTS_PER_ITEM) - 1};
    GV_NEED(set->slots = gv_arena_zeros(arena, set_slot, set->mask + 1));
    const gv_vector items = {.type = gv_type_plain(GV_TYPE_ANY), .values = (gv_value *)list->items};
    for (uint32_t i = 0; i < list->count; i++) {
        const gv_value *item = &list->items[i];
        set->has_null |= item->kind == GV_NULL;
        if (item->kind != GV_FLOAT || !isnan(item->real)) {
            uint64_t hash = gv_value_hash(item);
            *find_slot(set, hash, &items, i) = (set_slot){tag_of(hash), i + 1};
        }
    }
    return GV_OK;
}

/* Rows from `first` up to `end`, which all ask one list. */
typedef struct run {
    uint32_t first;
    uint32_t end;
    uint32_t batch_count;
} run;

static gv_status mark_misses_unknown(const gv_call *call, run rows, gv_vector *result) {
    GV_TRY(gv_vector_allow_nulls(call->arena, result, rows.batch_count));
    for (uint32_t row = rows.first; row < rows.end; row++) {
        result->nulls[row] |= !result->bytes[row];
    }
    return GV_OK;
}

static gv_status probe_set(const gv_call *call, const value_set *set, const gv_vector *values, run rows,
                           gv_vector *result) {
    uint32_t count = rows.end - rows.first;
    uint64_t *hashes = gv_arena_array(call->arena, uint64_t, count);
    GV_NEED(hashes);
    gv_vector view = gv_vector_from(values, rows.first);
    gv_vector_hash(&view, count, false, hashes);
    for (uint32_t i = 0; i < count; i++) {
        result->bytes[rows.first + i] = find_slot(set, hashes[i], &view, i)->item != 0;
    }
    return set->has_null ? mark_misses_unknown(call, rows, result) : GV_OK;
}

static gv_status probe_run(const gv_call *call, const gv_list *list, const gv_vector *values, run rows,
                           gv_vector *result) {
    if (rows.end - rows.first >= SHORT_RUN && list->count > 0) {
        value_set set;
        GV_TRY(build_set(call->arena, list, &set));
        return probe_set(call, &set, values, rows, result);
    }
    for (uint32_t row = rows.first; row < rows.end; row++) {
        gv_value value = gv_vector_get(values, row);
        gv_truth truth = list_has(list, &value);
        result->bytes[row] = truth == GV_TRUE;
        if (truth == GV_UNKNOWN) {
            GV_TRY(mark_misses_unknown(call, (run){row, row + 1, rows.batch_count}, result));
        } else if (value.kind == GV_NULL && list->count == 0) {
            result->nulls[row] = false;
        }
    }
    return GV_OK;
}

static gv_status probe_each_list(const gv_call *call, const gv_vector *lists, const gv_vector *values,
                                 uint32_t count, gv_vector *result) {
    for (run rows = {0, 0, count}; rows.end < count; rows.first = rows.end) {
        const gv_value *list = &lists->values[rows.end++];
        while (rows.end < count && lists->values[rows.end].kind == list->kind &&
               lists->values[rows.end].list.items == list->list.items &&
               lists->values[rows.end].list.count == list->list.count) {
            rows.end++;
        }
        if (list->kind == GV_LIST) {
            GV_TRY(probe_run(call, &list->list, values, rows, result));
        }
    }
    return GV_OK;
}

static bool suits_equality(const gv_list *list, const gv_type *type) {
    bool suits = list->count <= SHORT_LIST && gv_type_layout(type) != GV_LAYOUT_VALUE;
    for (uint32_t i = 0; suits && i < list->count; i++) {
        suits = list->items[i].kind != GV_NULL && gv_type_holds(type, &list->items[i]);
    }
    return suits;
}

static gv_status probe_by_equality(const gv_call *call, const gv_list *list, const gv_operand *values,
                                   uint32_t count, uint8_t *restrict found) {
    gv_call equality = {call->context, call->arena, gv_comparison_function(GV_EQUAL), 2};
    memset(found, 0, count);
    for (uint32_t i = 0; i < list->count; i++) {
        gv_operand operands[] = {*values, {.constant = true}};
        gv_vector equal;
        GV_TRY(gv_vector_repeat(call->arena, &list->items[i], 1, &operands[1].vector));
        GV_TRY(gv_function_apply(&equality, operands, count, &equal));
        const uint8_t *restrict matches = equal.bytes;
        size_t known = equal.type->id == GV_TYPE_BOOLEAN ? count : 0;
        for (size_t row = 0; row < known; row++) {
            found[row] |= matches[row];
        }
    }
    return GV_OK;
}

static gv_status in_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                           gv_vector *result) {
    const gv_operand *lists = &arguments[call->function->variant];
    const gv_operand *values = &arguments[!call->function->variant];
    /* Only where lists or maps are compared can `=` be unknown without either side being null. */
    if (values->constant || lists->vector.type->id != GV_TYPE_LIST ||
        (gv_type_kinds(values->vector.type) & (LISTS | GV_KINDS(GV_MAP)))) {
        return GV_STOP;
    }
    GV_TRY(gv_kernel_result(call, gv_type_plain(GV_TYPE_BOOLEAN), count, result));
    if (!lists->constant) {
        return probe_each_list(call, &lists->vector, &values->vector, count, result);
    }
    const gv_list *list = &lists->vector.values[0].list;
    if (list->count == 0 || !call->cache) {
        return probe_run(call, list, &values->vector, (run){0, count, count}, result);
    }
    if (suits_equality(list, values->vector.type)) {
        return probe_by_equality(call, list, values, count, result->bytes);
    }
    if (!*call->cache) {
        value_set *set = gv_arena_new(call->cache_arena, value_set);
        GV_NEED(set);
        GV_TRY(build_set(call->cache_arena, list, set));
        *call->cache = set;
    }
    return probe_set(call, *call->cache, &values->vector, (run){0, count, count}, result);
}

/* The variant is the argument that is the list. */
static const gv_function functions[] = {
    {"IN", 2, 2, {ANYTHING, LISTS}, BOOLEANS, is_in, in_kernel, .sees_nulls = true, .variant = 1},
    {"list_contains", 2, 2, {LISTS, ANYTHING}, BOOLEANS, is_in, in_kernel, .sees_nulls = true, .variant = 0},
};

const gv_family gv_membership_family = {functions, GV_COUNT_OF(functions)};
