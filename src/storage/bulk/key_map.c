/* A hash table's slot is one word, 0 when free. Where it can, the word holds a whole integer key above its
 * row, so that a look-up misses the cache once. Otherwise it holds some bits of the hash and the place of an
 * entry that has the key's bytes. Look-ups go a batch at a time, each step prefetching for the next. */
#include "storage/bulk/key_map.h"

#include "storage/bulk/load.h"
#include "storage/bulk/spread.h"
#include "storage/segment/bits.h"

typedef enum map_kind {
    MAP_EMPTY,
    MAP_INDEX,
    MAP_CONSECUTIVE,
    MAP_ARRAY,
    MAP_WORDS,
    MAP_ENTRIES,
} map_kind;

enum {
    ROWS_PER_LOOKUP = 4, /* Up to this many, building a map costs less than it saves. */
    DENSE_SPAN = 4,      /* An array may have this many cells for each key. */
    SLOTS_PER_KEY = 2,
    AHEAD = 24,
    CHUNK = 128,
    /* A slot of MAP_ENTRIES is a tag, then the group, then the entry's offset in that group's block. */
    OFFSET_BITS = 32,
    TAG_SHIFT = OFFSET_BITS + 32 - GV_GROUP_SHIFT,
    ENTRY_ALIGNMENT = 4,
};

typedef struct entry {
    uint32_t row;
    uint32_t length;
    char bytes[];
} entry;

typedef struct group_facts {
    int64_t least;
    int64_t greatest;
    uint64_t shift; /* A key less its row, if that is the same for all. */
    bool consecutive;
    char *entries;
} group_facts;

struct gv_key_map {
    gv_graph *graph;
    const gv_node_table *table;
    map_kind kind;
    uint64_t least;
    uint64_t span; /* From the least key to the greatest. */
    unsigned row_bits;
    uint32_t *cells; /* A row plus one. */
    uint64_t *slots;
    uint64_t slot_count;
    size_t room; /* Bytes that entries may take. */
    atomic_size_t entries_size;
    size_t group_count;
    group_facts groups[];
};

static const gv_type *key_type(const gv_key_map *map) {
    return map->table->columns.items[map->table->key_column].type;
}

static size_t home_slot(const gv_key_map *map, uint64_t hash) {
    return (size_t)(((gv_uint128)hash * map->slot_count) >> 64);
}

static size_t next_slot(const gv_key_map *map, size_t slot) {
    return slot + 1 == map->slot_count ? 0 : slot + 1;
}

/* Never 0. The highest bits of the hash choose the slot, so these are from further down. */
static uint64_t tag_of(uint64_t hash) {
    return ((hash >> 16) | 1) << TAG_SHIFT;
}

/* Equal for equal keys of one type. */
GV_INLINE gv_string bytes_of(const gv_vector *keys, gv_layout layout, uint32_t row) {
    if (layout == GV_LAYOUT_STRING) {
        return keys->strings[row];
    }
    return layout == GV_LAYOUT_INTEGER
               ? gv_string_view((const char *)&keys->integers[row], sizeof(int64_t))
               : gv_string_view((const char *)keys->values[row].uuid, sizeof keys->values->uuid);
}

static void insert(const gv_key_map *map, const uint64_t *hashes, const uint64_t *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&map->slots[home_slot(map, hashes[GV_MIN(i + AHEAD, count - 1)])], 1);
        for (size_t slot = home_slot(map, hashes[i]);; slot = next_slot(map, slot)) {
            uint64_t seen = __atomic_load_n(&map->slots[slot], __ATOMIC_RELAXED);
            if (seen == 0 && __atomic_compare_exchange_n(&map->slots[slot], &seen, words[i], false,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
                break;
            }
        }
    }
}

static void survey_keys(group_facts *facts, const gv_group_nodes *nodes, const int64_t *keys) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint64_t shift = nodes->count > 0 ? (uint64_t)keys[0] - gv_node_row(nodes->nodes[0]) : 0;
    uint64_t differences = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        least = GV_MIN(least, keys[i]);
        greatest = GV_MAX(greatest, keys[i]);
        differences |= ((uint64_t)keys[i] - gv_node_row(nodes->nodes[i])) ^ shift;
    }
    *facts = (group_facts){least, greatest, shift, differences == 0 && nodes->count == nodes->span};
}

static size_t entry_size(uint32_t length) {
    return sizeof(entry) + gv_divide_up(length, ENTRY_ALIGNMENT) * ENTRY_ALIGNMENT;
}

/* Gives GV_NO_MEMORY once the entries outgrow their room. */
static gv_status make_entries(gv_key_map *map, gv_context *context, size_t group, const gv_group_nodes *nodes,
                              const gv_vector *keys, const uint64_t *hashes, uint64_t *words) {
    gv_layout layout = gv_type_layout(keys->type);
    size_t size = 0;
    for (uint32_t i = 0; i < nodes->count; i++) {
        size += entry_size(bytes_of(keys, layout, i).length);
    }
    GV_NEED(size <= UINT32_MAX && (map->entries_size += size) <= map->room);
    char *entries = map->groups[group].entries = gv_allocate(context->memory, size);
    GV_NEED(entries);
    for (size_t i = 0, offset = 0; i < nodes->count; i++) {
        gv_string key = bytes_of(keys, layout, (uint32_t)i);
        entry *made = (entry *)(entries + offset);
        *made = (entry){gv_node_row(nodes->nodes[i]), key.length};
        memcpy(made->bytes, gv_string_data(&key), GV_MAX(key.length, GV_STRING_INLINE));
        words[i] = tag_of(hashes[i]) | group << OFFSET_BITS | offset;
        offset += entry_size(key.length);
    }
    return GV_OK;
}

static gv_status hash_group(gv_key_map *map, gv_context *context, gv_arena *arena, size_t group,
                            const gv_group_nodes *nodes, const gv_vector *keys) {
    uint64_t *hashes = gv_arena_array(arena, uint64_t, 2 * (size_t)nodes->count);
    GV_NEED(hashes);
    uint64_t *words = hashes + nodes->count;
    gv_vector_hash(keys, nodes->count, false, hashes);
    if (map->kind == MAP_ENTRIES) {
        GV_TRY(make_entries(map, context, group, nodes, keys, hashes, words));
    }
    for (uint32_t i = 0; map->kind == MAP_WORDS && i < nodes->count; i++) {
        words[i] =
            ((uint64_t)keys->integers[i] - map->least) << map->row_bits | (gv_node_row(nodes->nodes[i]) + 1);
    }
    insert(map, hashes, words, nodes->count);
    return GV_OK;
}

/* Surveys a group while the map is still the index, and afterwards enters it. */
static gv_status visit_group(gv_context *context, void *state, size_t group) {
    gv_key_map *map = state;
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_group_nodes nodes;
    gv_vector keys = {.type = key_type(map)};
    GV_TRY_DONE(gv_group_nodes_scan(map->graph, context, &arena, map->table->id, (uint32_t)group, &nodes));
    if (nodes.count > 0) {
        GV_TRY_DONE(gv_graph_read_nodes(map->graph, context, &arena, map->table->id, map->table->key_column,
                                        nodes.nodes, nodes.count, &keys));
    }
    if (map->kind == MAP_INDEX) {
        survey_keys(&map->groups[group], &nodes, keys.integers);
    } else if (map->kind == MAP_ARRAY) {
        for (uint32_t i = 0; i < nodes.count; i++) {
            map->cells[(uint64_t)keys.integers[i] - map->least] = gv_node_row(nodes.nodes[i]) + 1;
        }
    } else {
        status = hash_group(map, context, &arena, group, &nodes, &keys);
    }
done:
    gv_graph_unpin(map->graph, context);
    gv_arena_free(&arena);
    return status;
}

static map_kind kind_for_integers(gv_key_map *map) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    bool consecutive = true;
    for (const group_facts *facts = map->groups; facts < map->groups + map->group_count; facts++) {
        least = GV_MIN(least, facts->least);
        greatest = GV_MAX(greatest, facts->greatest);
        consecutive &= facts->consecutive && facts->shift == map->groups[0].shift;
    }
    map->least = (uint64_t)least;
    map->span = (uint64_t)greatest - (uint64_t)least;
    map->row_bits = gv_bits_width(map->table->row_limit);
    if (map->span / DENSE_SPAN < map->table->count) {
        return consecutive ? MAP_CONSECUTIVE : MAP_ARRAY;
    }
    return map->span >> (64 - map->row_bits) == 0 ? MAP_WORDS : MAP_ENTRIES;
}

static gv_status build(gv_key_map *map, gv_context *context) {
    const gv_type *type = key_type(map);
    map_kind kind = MAP_ENTRIES;
    if (gv_type_layout(type) == GV_LAYOUT_INTEGER) {
        GV_TRY(gv_spread(context, map->group_count, visit_group, map));
        kind = kind_for_integers(map);
    } else if (gv_type_layout(type) != GV_LAYOUT_STRING && type->id != GV_TYPE_UUID) {
        return GV_OK;
    }
    map->kind = kind;
    if (kind == MAP_CONSECUTIVE) {
        return GV_OK;
    }
    map->slot_count = (uint64_t)map->table->count * SLOTS_PER_KEY;
    size_t size = kind == MAP_ARRAY ? (map->span + 2) * sizeof(uint32_t) : map->slot_count * sizeof(uint64_t);
    size_t room = gv_memory_available(context->memory) / 2;
    GV_NEED(size + (kind == MAP_ENTRIES ? map->table->count * entry_size(1) : 0) <= room);
    map->room = room - size;
    GV_NEED(map->slots = gv_allocate_zeroed(context->memory, size));
    map->cells = (uint32_t *)map->slots;
    return gv_spread(context, map->group_count, visit_group, map);
}

static void fall_back_on_index(gv_key_map *map) {
    for (size_t i = 0; i < map->group_count; i++) {
        gv_free(map->groups[i].entries);
    }
    gv_free(map->slots);
    *map = (gv_key_map){map->graph, map->table, MAP_INDEX};
}

gv_status gv_key_map_create(gv_graph *graph, gv_context *context, uint32_t table, uint64_t expected_lookups,
                            gv_key_map **map) {
    const gv_node_table *nodes = gv_graph_catalog(graph)->nodes.items[table];
    bool worthwhile = nodes->count > 0 && expected_lookups >= nodes->row_limit / ROWS_PER_LOOKUP;
    size_t groups = worthwhile ? gv_divide_up(nodes->row_limit, GV_GROUP_ROWS) : 0;
    gv_key_map *created = gv_allocate_zeroed(context->memory, sizeof *created + groups * sizeof(group_facts));
    GV_NEED(created);
    *created = (gv_key_map){graph, nodes, nodes->count > 0 ? MAP_INDEX : MAP_EMPTY, .group_count = groups};
    gv_status status = worthwhile ? build(created, context) : GV_OK;
    if (status == GV_NO_MEMORY) {
        fall_back_on_index(created);
    } else if (status != GV_OK) {
        gv_key_map_free(created);
        return status;
    }
    *map = created;
    return GV_OK;
}

void gv_key_map_free(gv_key_map *map) {
    if (map) {
        fall_back_on_index(map);
        gv_free(map);
    }
}

static gv_status find_in_index(const gv_key_map *map, gv_context *context, gv_arena *arena,
                               const gv_vector *keys, uint32_t count, uint32_t *rows) {
    gv_found found = {0};
    if (map->kind == MAP_INDEX) {
        GV_TRY(gv_graph_find_nodes(map->graph, context, arena, map->table->id, map->table->key_column, keys,
                                   count, &found));
    }
    memset(rows, 0xff, count * sizeof(uint32_t));
    for (uint32_t i = 0; i < found.count; i++) {
        rows[found.keys[i]] = gv_node_row(found.nodes[i]);
    }
    return GV_OK;
}

static void find_dense(const gv_key_map *map, const int64_t *keys, size_t count, uint32_t *restrict rows) {
    uint64_t least = map->least;
    uint64_t span = map->span;
    if (map->kind == MAP_CONSECUTIVE) {
        for (size_t i = 0; i < count; i++) {
            rows[i] = (uint64_t)keys[i] - least <= span ? (uint32_t)((uint64_t)keys[i] - least) : GV_NO_ROW;
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        rows[i] = map->cells[GV_MIN((uint64_t)keys[i] - least, span + 1)] - 1;
    }
}

static void find_words(const gv_key_map *map, const int64_t *keys, const uint64_t *hashes, uint32_t count,
                       uint32_t *restrict rows) {
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&map->slots[home_slot(map, hashes[GV_MIN(i + AHEAD, count - 1)])]);
        uint64_t key = (uint64_t)keys[i] - map->least;
        size_t slot = home_slot(map, hashes[i]);
        while (map->slots[slot] >> map->row_bits != key && map->slots[slot] != 0) {
            slot = next_slot(map, slot);
        }
        rows[i] = (uint32_t)(map->slots[slot] & gv_bits_mask(map->row_bits)) - 1;
    }
}

/* The entry of the first slot from `*slot` on that has the tag, or NULL. */
GV_INLINE const entry *next_entry(const gv_key_map *map, uint64_t tag, size_t *slot) {
    for (uint64_t word; (word = map->slots[*slot]) != 0; *slot = next_slot(map, *slot)) {
        if ((word ^ tag) >> TAG_SHIFT == 0) {
            return (const entry *)(map->groups[(word ^ tag) >> OFFSET_BITS].entries + (uint32_t)word);
        }
    }
    return NULL;
}

static void find_entries(const gv_key_map *map, const gv_vector *keys, const uint64_t *hashes, uint32_t count,
                         uint32_t *restrict rows) {
    gv_layout layout = gv_type_layout(keys->type);
    for (uint32_t first = 0; first < count; first += CHUNK) {
        uint32_t size = GV_MIN(count - first, CHUNK);
        size_t slots[CHUNK];
        const entry *entries[CHUNK];
        for (uint32_t i = 0; i < size; i++) {
            __builtin_prefetch(&map->slots[home_slot(map, hashes[GV_MIN(first + i + AHEAD, count - 1)])]);
            slots[i] = home_slot(map, hashes[first + i]);
            entries[i] = next_entry(map, tag_of(hashes[first + i]), &slots[i]);
            __builtin_prefetch(entries[i]);
        }
        for (uint32_t i = 0; i < size; i++) {
            gv_string key = bytes_of(keys, layout, first + i);
            const entry *found = entries[i];
            while (found) {
                gv_string stored = gv_string_view_padded(found->bytes, found->length);
                if (gv_string_equal(&stored, &key)) {
                    break;
                }
                slots[i] = next_slot(map, slots[i]);
                found = next_entry(map, tag_of(hashes[first + i]), &slots[i]);
            }
            rows[first + i] = found ? found->row : GV_NO_ROW;
        }
    }
}

gv_status gv_key_map_find(const gv_key_map *map, gv_context *context, gv_arena *arena, const gv_vector *keys,
                          uint32_t count, uint32_t *rows) {
    if (map->kind <= MAP_INDEX) {
        return find_in_index(map, context, arena, keys, count, rows);
    }
    if (map->kind <= MAP_ARRAY) {
        find_dense(map, keys->integers, count, rows);
    } else {
        uint64_t hashes[GV_BATCH_ROWS];
        gv_vector_hash(keys, count, false, hashes);
        if (map->kind == MAP_WORDS) {
            find_words(map, keys->integers, hashes, count, rows);
        } else {
            find_entries(map, keys, hashes, count, rows);
        }
    }
    for (uint32_t i = 0; keys->nulls && i < count; i++) {
        rows[i] = keys->nulls[i] ? GV_NO_ROW : rows[i];
    }
    return GV_OK;
}
