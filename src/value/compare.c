/* Equality, comparison, order, equivalence and hashing. Equivalent values are those that the order ties. */
#include "value/compare.h"

#include <math.h>

#include "value/number.h"
#include "value/temporal/temporal.h"

/* Where each kind stands in ORDER BY. Kinds of one rank can be compared with each other. */
static const uint8_t ranks[GV_KIND_COUNT] = {
    [GV_MAP] = 0,       [GV_NODE] = 1,           [GV_RELATIONSHIP] = 2, [GV_LIST] = 3,    [GV_PATH] = 4,
    [GV_DATETIME] = 5,  [GV_LOCAL_DATETIME] = 6, [GV_DATE] = 7,         [GV_TIME] = 8,    [GV_LOCAL_TIME] = 9,
    [GV_DURATION] = 10, [GV_BYTES] = 11,         [GV_UUID] = 12,        [GV_STRING] = 13, [GV_BOOLEAN] = 14,
    [GV_INTEGER] = 15,  [GV_FLOAT] = 15,         [GV_DECIMAL] = 15,     [GV_NULL] = 16,
};

static bool is_nan(const gv_value *value) {
    return value->kind == GV_FLOAT && isnan(value->real);
}

/* What `other` has for the key of an entry of `map`. Maps that are compared mostly list their keys alike. */
static const gv_value *counterpart(const gv_map *map, uint32_t index, const gv_map *other) {
    const gv_string *key = &map->entries[index].key;
    if (index < other->count && gv_string_equal(key, &other->entries[index].key)) {
        return &other->entries[index].value;
    }
    return gv_map_find(other, key);
}

static int order_lists(const gv_list *a, const gv_list *b) {
    for (uint32_t i = 0; i < a->count && i < b->count; i++) {
        int order = gv_value_order(&a->items[i], &b->items[i]);
        if (order != 0) {
            return order;
        }
    }
    return GV_ORDER(a->count, b->count);
}

/* By size, and then by the least key at which they differ. The map that has that key comes first. */
static int order_maps(const gv_map *a, const gv_map *b) {
    if (a->count != b->count) {
        return GV_ORDER(a->count, b->count);
    }
    const gv_string *deciding = NULL;
    int order = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        if (!deciding || gv_string_compare(&a->entries[i].key, deciding) < 0) {
            const gv_value *other = counterpart(a, i, b);
            int here = other ? gv_value_order(&a->entries[i].value, other) : -1;
            if (here != 0) {
                deciding = &a->entries[i].key;
                order = here;
            }
        }
    }
    for (uint32_t i = 0; deciding && i < b->count; i++) {
        if (gv_string_compare(&b->entries[i].key, deciding) < 0 && !counterpart(b, i, a)) {
            return 1;
        }
    }
    return order;
}

static int order_rels(const gv_rel *a, const gv_rel *b) {
    return a->table != b->table     ? GV_ORDER(a->table, b->table)
           : a->source != b->source ? GV_ORDER(a->source, b->source)
           : a->target != b->target ? GV_ORDER(a->target, b->target)
                                    : GV_ORDER(a->ordinal, b->ordinal);
}

int gv_value_order(const gv_value *a, const gv_value *b) {
    if (ranks[a->kind] != ranks[b->kind]) {
        return ranks[a->kind] - ranks[b->kind];
    }
    switch (a->kind) {
    case GV_NULL:
        return 0;
    case GV_BOOLEAN:
        return a->boolean - b->boolean;
    case GV_INTEGER:
    case GV_FLOAT:
    case GV_DECIMAL:
        return gv_number_order(a, b);
    case GV_STRING:
    case GV_BYTES:
        return gv_string_compare(&a->string, &b->string);
    case GV_UUID:
        return memcmp(a->uuid, b->uuid, sizeof a->uuid);
    case GV_LIST:
    case GV_PATH:
        return order_lists(&a->list, &b->list);
    case GV_MAP:
        return order_maps(&a->map, &b->map);
    case GV_NODE:
        return GV_ORDER(a->node, b->node);
    case GV_RELATIONSHIP:
        return order_rels(&a->rel, &b->rel);
    default:
        return gv_temporal_order(a, b);
    }
}

bool gv_value_equivalent(const gv_value *a, const gv_value *b) {
    if (a->kind == GV_STRING && b->kind == GV_STRING) {
        return gv_string_equal(&a->string, &b->string);
    }
    return gv_value_order(a, b) == 0;
}

static gv_truth equal(const gv_value *a, const gv_value *b);

/* Two lists or two maps. One difference settles it, whatever else is unknown. */
static gv_truth equal_contents(const gv_value *a, const gv_value *b) {
    bool lists = a->kind == GV_LIST;
    uint32_t count = lists ? a->list.count : a->map.count;
    gv_truth all = count == (lists ? b->list.count : b->map.count) ? GV_TRUE : GV_FALSE;
    for (uint32_t i = 0; i < count && all != GV_FALSE; i++) {
        const gv_value *other = lists ? &b->list.items[i] : counterpart(&a->map, i, &b->map);
        gv_truth truth =
            other ? equal(lists ? &a->list.items[i] : &a->map.entries[i].value, other) : GV_FALSE;
        all = truth == GV_TRUE ? all : truth;
    }
    return all;
}

static gv_truth equal(const gv_value *a, const gv_value *b) {
    if (a->kind == GV_NULL || b->kind == GV_NULL) {
        return GV_UNKNOWN;
    }
    if (a->kind == b->kind && (a->kind == GV_LIST || a->kind == GV_MAP)) {
        return equal_contents(a, b);
    }
    return gv_value_equivalent(a, b) && !is_nan(a) ? GV_TRUE : GV_FALSE;
}

/* The first pair of items that are not plainly equal decides. */
static gv_truth compare_lists(gv_comparison comparison, const gv_list *a, const gv_list *b) {
    for (uint32_t i = 0; i < a->count && i < b->count; i++) {
        if (equal(&a->items[i], &b->items[i]) != GV_TRUE) {
            return gv_value_compare(comparison, &a->items[i], &b->items[i]);
        }
    }
    return (gv_truth)gv_comparison_holds(comparison, GV_ORDER(a->count, b->count));
}

gv_truth gv_value_compare(gv_comparison comparison, const gv_value *a, const gv_value *b) {
    const gv_kinds unordered =
        GV_KINDS(GV_NULL) | GV_KINDS(GV_MAP) | GV_KINDS(GV_PATH) | GV_KINDS(GV_DURATION);
    if (comparison == GV_EQUAL || comparison == GV_NOT_EQUAL) {
        gv_truth truth = equal(a, b);
        return comparison == GV_EQUAL || truth == GV_UNKNOWN ? truth : (gv_truth)(truth == GV_FALSE);
    }
    if (ranks[a->kind] != ranks[b->kind] || (GV_KINDS(a->kind) & unordered)) {
        return GV_UNKNOWN;
    }
    if (a->kind == GV_LIST) {
        return compare_lists(comparison, &a->list, &b->list);
    }
    return (gv_truth)(!is_nan(a) && !is_nan(b) && gv_comparison_holds(comparison, gv_value_order(a, b)));
}

static uint64_t hash_pair(uint64_t first, uint64_t second) {
    return gv_hash_combine(gv_hash_word(first), second);
}

static uint64_t hash_contents(const gv_value *value) {
    uint64_t hash = value->kind;
    if (value->kind != GV_MAP) {
        for (uint32_t i = 0; i < value->list.count; i++) {
            hash = gv_hash_combine(hash, gv_value_hash(&value->list.items[i]));
        }
        return hash;
    }
    /* A sum, so that the order of the keys does not matter. */
    for (uint32_t i = 0; i < value->map.count; i++) {
        const gv_map_entry *entry = &value->map.entries[i];
        hash += gv_hash_combine(gv_string_hash(&entry->key), gv_value_hash(&entry->value));
    }
    return hash;
}

uint64_t gv_value_hash(const gv_value *value) {
    switch (value->kind) {
    case GV_NULL:
    case GV_BOOLEAN:
        return hash_pair(value->kind, value->kind == GV_BOOLEAN && value->boolean);
    case GV_INTEGER:
    case GV_NODE:
    case GV_DATE:
        return gv_hash_word((uint64_t)value->integer);
    case GV_FLOAT:
    case GV_DECIMAL:
        return gv_number_hash(value);
    case GV_STRING:
    case GV_BYTES:
        return gv_string_hash(&value->string);
    case GV_UUID:
    case GV_RELATIONSHIP:
        return hash_pair(value->string.words[0], value->string.words[1]);
    case GV_LOCAL_TIME:
    case GV_TIME:
        return gv_hash_word((uint64_t)value->time.nanos);
    case GV_LOCAL_DATETIME:
    case GV_DATETIME:
        return hash_pair((uint64_t)value->datetime.seconds, (uint64_t)value->datetime.nanos);
    case GV_DURATION:
        return gv_hash_combine(
            hash_pair((uint64_t)value->duration->months, (uint64_t)value->duration->days),
            hash_pair((uint64_t)value->duration->seconds, (uint64_t)value->duration->nanos));
    default:
        return hash_contents(value);
    }
}

bool gv_bound_may_hold(const gv_bound *bound, const gv_value *least, const gv_value *greatest) {
    const gv_value *value = &bound->value;
    if (value->kind == GV_NULL) {
        return false;
    }
    switch (bound->comparison) {
    case GV_EQUAL:
        return gv_value_compare(GV_LESS, value, least) != GV_TRUE &&
               gv_value_compare(GV_GREATER, value, greatest) != GV_TRUE;
    case GV_NOT_EQUAL:
        /* The bounds of floats may leave out NaN. */
        return least->kind == GV_FLOAT || equal(value, least) != GV_TRUE || equal(value, greatest) != GV_TRUE;
    case GV_LESS:
        return gv_value_compare(GV_GREATER_EQUAL, least, value) != GV_TRUE;
    case GV_LESS_EQUAL:
        return gv_value_compare(GV_GREATER, least, value) != GV_TRUE;
    case GV_GREATER:
        return gv_value_compare(GV_LESS_EQUAL, greatest, value) != GV_TRUE;
    default:
        return gv_value_compare(GV_LESS, greatest, value) != GV_TRUE;
    }
}
