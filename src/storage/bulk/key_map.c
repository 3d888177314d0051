/* A hash table's bucket is a cache line of words, filled from its start and searched without a branch. A free
 * word is 0. Integer keys within a span of up to about 2^53 are scrambled one to one, and a word holds all of
 * the result that its bucket does not imply, above the row: a look-up misses the cache once. For other keys a
 * word holds a tag from the hash above the place of an entry that has the key's bytes. Look-ups go a batch at
 * a time, and prefetch. */
#include "storage/bulk/key_map.h"

#include "base/cpu.h"
#include "base/pool.h"
#include "storage/bulk/load.h"
#include "storage/install.h"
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
    BUCKET_WORDS = 8,
    KEYS_PER_BUCKET = 5,
    AHEAD = 48,
    /* No word lies further from its own bucket, so the bits that differ only between buckets more than twice
     * this far apart need not be stored. */
    PROBE_BITS = 6,
    MOST_PROBES = 1 << PROBE_BITS,
    CHUNK = 128,
    /* A word of MAP_ENTRIES is a tag, then the group, then the entry's offset in that group's block. */
    OFFSET_BITS = 32,
    TAG_SHIFT = OFFSET_BITS + 32 - GV_GROUP_SHIFT,
    ENTRY_ALIGNMENT = 4,
    USUAL_ENTRY_SIZE = 32,
    SHELVED_SHARE = 32, /* Of the memory budget, for each shelved map. */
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

typedef struct bucket {
    _Alignas(BUCKET_WORDS * sizeof(uint64_t)) uint64_t words[BUCKET_WORDS];
} bucket;

struct gv_key_map {
    gv_graph *graph;
    const gv_node_table *table;
    map_kind kind;
    uint32_t table_id; /* `graph` and `table` are stale while the map is shelved. */
    uint64_t revision;
    uint64_t least;
    uint64_t span; /* From the least key to the greatest. */
    unsigned row_bits;
    unsigned key_bits;
    unsigned implied_bits;
    uint32_t *cells; /* A row plus one. */
    bucket *buckets;
    uint64_t bucket_count;
    void *block; /* Holds the cells or the buckets. */
    size_t block_size;
    size_t room; /* Bytes that entries may take. */
    atomic_size_t entries_size;
    size_t group_count;
    group_facts groups[];
};

static const gv_type *key_type(const gv_key_map *map) {
    return map->table->columns.items[map->table->key_column].type;
}

static bucket *home_of(const gv_key_map *map, uint64_t hash) {
    return &map->buckets[((gv_uint128)hash * map->bucket_count) >> 64];
}

/* Where a full bucket overflows. */
static bucket *next_bucket(const gv_key_map *map, const bucket *full) {
    size_t next = (size_t)(full - map->buckets) + 1;
    return &map->buckets[next == map->bucket_count ? 0 : next];
}

static bool is_full(const bucket *searched) {
    return searched->words[BUCKET_WORDS - 1] != 0;
}

/* The least of the words, each xor-ed with `wanted`. Its high bits are clear if some word's are those wanted.
 */
GV_INLINE uint64_t closest_word(const bucket *searched, uint64_t wanted) {
    uint64_t closest = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t i = 0; i < BUCKET_WORDS; i++) {
        closest = GV_MIN(closest, searched->words[i] ^ wanted);
    }
    return closest;
}

/* A hash that differs for all the keys within the span, in its highest `key_bits`. */
GV_INLINE void scramble(const gv_key_map *map, const int64_t *keys, size_t count, uint64_t *restrict hashes) {
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    unsigned spare_bits = 64 - map->key_bits;
    for (size_t i = 0; i < count; i++) {
        uint64_t mixed = (((uint64_t)keys[i] - map->least) * odd << spare_bits) >> spare_bits;
        hashes[i] = (mixed ^ mixed >> (map->key_bits + 1) / 2) * odd << spare_bits;
    }
}

GV_INLINE uint64_t word_of(const gv_key_map *map, uint64_t scrambled, uint32_t row) {
    return scrambled << map->implied_bits | (uint64_t)1 << map->row_bits | row;
}

/* A key and the bucket that it will try next. */
typedef struct visit {
    uint32_t bucket;
    uint32_t key;
} visit;

GV_INLINE uint32_t plan_visits(const gv_key_map *map, const uint64_t *hashes, uint32_t count, visit *visits) {
    for (uint32_t i = 0; i < count; i++) {
        visits[i] = (visit){(uint32_t)(home_of(map, hashes[i]) - map->buckets), i};
    }
    return count;
}

GV_INLINE void start_round(const gv_key_map *map, visit *visits, uint32_t count) {
    memset(visits + count, 0, AHEAD * sizeof(visit));
    for (uint32_t i = 0; i < AHEAD; i++) {
        __builtin_prefetch(&map->buckets[visits[i].bucket]);
    }
}

/* Never 0. The highest bits of the hash choose the bucket, so these are from further down. */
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

/* False if the bucket is full. */
GV_INLINE bool put_word(bucket *into, uint64_t word) {
    for (;;) {
        size_t used = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < BUCKET_WORDS; i++) {
            used += __atomic_load_n(&into->words[i], __ATOMIC_RELAXED) != 0;
        }
        if (used == BUCKET_WORDS) {
            return false;
        }
        if (__atomic_compare_exchange_n(&into->words[used], &(uint64_t){0}, word, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            return true;
        }
    }
}

/* Here and in look-ups, a key that finds its bucket full waits for the next round rather than stall this one.
 */
static bool insert(const gv_key_map *map, const uint64_t *hashes, const uint64_t *words, uint32_t count) {
    visit visits[GV_BATCH_ROWS + AHEAD];
    uint32_t left = plan_visits(map, hashes, count, visits);
    for (uint32_t probes = 0, again; left > 0 && probes < MOST_PROBES; left = again, probes++) {
        again = 0;
        start_round(map, visits, left);
        for (uint32_t i = 0; i < left; i++) {
            visit next = visits[i];
            __builtin_prefetch(&map->buckets[visits[i + AHEAD].bucket], 1);
            visits[again] = (visit){next.bucket + 1 == map->bucket_count ? 0 : next.bucket + 1, next.key};
            again += !put_word(&map->buckets[next.bucket], words[next.key]);
        }
    }
    return left == 0;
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
    GV_NEED(size <= UINT32_MAX && atomic_fetch_add(&map->entries_size, size) + size <= map->room);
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
    if (map->kind == MAP_ENTRIES) {
        gv_vector_hash(keys, nodes->count, false, hashes);
        GV_TRY(make_entries(map, context, group, nodes, keys, hashes, words));
    } else {
        scramble(map, keys->integers, nodes->count, hashes);
        for (uint32_t i = 0; i < nodes->count; i++) {
            words[i] = word_of(map, hashes[i], gv_node_row(nodes->nodes[i]));
        }
    }
    for (uint32_t first = 0; first < nodes->count; first += GV_BATCH_ROWS) {
        /* Keys that crowd together are left to the index, as if there were no room. */
        GV_NEED(insert(map, hashes + first, words + first, GV_MIN(nodes->count - first, GV_BATCH_ROWS)));
    }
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
    map->key_bits = gv_bits_width(map->span);
    map->implied_bits = gv_bits_width(map->bucket_count >> (PROBE_BITS + 2));
    return map->key_bits + map->row_bits < 64 + map->implied_bits ? MAP_WORDS : MAP_ENTRIES;
}

static gv_status build(gv_key_map *map, gv_context *context) {
    const gv_type *type = key_type(map);
    map_kind kind = MAP_ENTRIES;
    map->bucket_count = map->table->count / KEYS_PER_BUCKET + 1;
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
    size_t size =
        kind == MAP_ARRAY ? (map->span + 2) * sizeof(uint32_t) : (map->bucket_count + 1) * sizeof(bucket);
    size_t room = gv_memory_available(context->memory) / 2;
    GV_NEED(size + (kind == MAP_ENTRIES ? map->table->count * entry_size(1) : 0) <= room);
    map->room = room - size;
    map->block_size = size;
    GV_NEED(map->block = gv_allocate_zeroed(context->memory, size));
    map->cells = map->block;
    map->buckets = (bucket *)((char *)map->block + -(uintptr_t)map->block % sizeof(bucket));
    return gv_spread(context, map->group_count, visit_group, map);
}

static void fall_back_on_index(gv_key_map *map) {
    for (size_t i = 0; i < map->group_count; i++) {
        gv_free(map->groups[i].entries);
    }
    gv_free(map->block);
    *map = (gv_key_map){map->graph, map->table, MAP_INDEX};
}

gv_status gv_key_map_create(gv_graph *graph, gv_context *context, uint32_t table, uint64_t expected_lookups,
                            gv_key_map **map) {
    const gv_node_table *nodes = gv_graph_catalog(graph)->nodes.items[table];
    bool worthwhile = nodes->count > 0 && expected_lookups >= nodes->row_limit / ROWS_PER_LOOKUP;
    size_t groups = worthwhile ? gv_divide_up(nodes->row_limit, GV_GROUP_ROWS) : 0;
    gv_key_map *created = gv_allocate_zeroed(context->memory, sizeof *created + groups * sizeof(group_facts));
    GV_NEED(created);
    *created = (gv_key_map){graph,
                            nodes,
                            nodes->count > 0 ? MAP_INDEX : MAP_EMPTY,
                            table,
                            gv_graph_node_revision(graph),
                            .group_count = groups};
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

gv_status gv_key_map_take(gv_key_map_shelf *shelf, gv_graph *graph, gv_context *context, uint32_t table,
                          uint64_t expected_lookups, gv_key_map **map) {
    gv_key_map_shelf old = *shelf;
    *shelf = (gv_key_map_shelf){0};
    *map = NULL;
    for (size_t i = 0, kept = 0; i < GV_SHELVED_KEY_MAPS && old.maps[i]; i++) {
        if (old.maps[i]->revision != gv_graph_node_revision(graph)) {
            gv_key_map_free(old.maps[i]);
        } else {
            *(old.maps[i]->table_id == table ? map : &shelf->maps[kept++]) = old.maps[i];
        }
    }
    if (!*map) {
        return gv_key_map_create(graph, context, table, expected_lookups, map);
    }
    (*map)->graph = graph;
    (*map)->table = gv_graph_catalog(graph)->nodes.items[table];
    return GV_OK;
}

void gv_key_map_shelve(gv_key_map_shelf *shelf, gv_memory *memory, gv_key_map *map) {
    if (map && map->kind > MAP_INDEX &&
        map->block_size + map->entries_size <= gv_memory_limit(memory) / SHELVED_SHARE) {
        gv_key_map *oldest = shelf->maps[GV_SHELVED_KEY_MAPS - 1];
        memmove(&shelf->maps[1], &shelf->maps[0], (GV_SHELVED_KEY_MAPS - 1) * sizeof(gv_key_map *));
        shelf->maps[0] = map;
        map = oldest;
    }
    gv_key_map_free(map);
}

void gv_key_map_shelf_clear(gv_key_map_shelf *shelf) {
    for (size_t i = 0; i < GV_SHELVED_KEY_MAPS && shelf->maps[i]; i++) {
        gv_key_map_free(shelf->maps[i]);
        shelf->maps[i] = NULL;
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

GV_INLINE void find_words_loop(const gv_key_map *shared, const int64_t *keys, uint32_t count,
                               uint32_t *restrict rows) {
    const gv_key_map map = *shared;
    uint64_t hashes[GV_BATCH_ROWS];
    visit visits[GV_BATCH_ROWS + AHEAD];
    scramble(&map, keys, count, hashes);
    uint32_t left = plan_visits(&map, hashes, count, visits);
    for (uint32_t probes = 0, again; left > 0 && probes < MOST_PROBES; left = again, probes++) {
        again = 0;
        start_round(&map, visits, left);
        for (uint32_t i = 0; i < left; i++) {
            visit next = visits[i];
            __builtin_prefetch(&map.buckets[visits[i + AHEAD].bucket]);
            uint64_t closest = closest_word(&map.buckets[next.bucket], word_of(&map, hashes[next.key], 0));
            uint32_t absent = closest >> map.row_bits != 0;
            rows[next.key] = (uint32_t)closest | -absent;
            visits[again] = (visit){next.bucket + 1, next.key};
            again += absent & is_full(&map.buckets[next.bucket]);
        }
        for (uint32_t i = 0; i < again; i++) {
            visits[i].bucket = visits[i].bucket == map.bucket_count ? 0 : visits[i].bucket;
        }
    }
    for (size_t i = 0; i < count; i++) {
        rows[i] |= -(uint32_t)((uint64_t)keys[i] - map.least > map.span);
    }
}
GV_VECTORIZED(void, find_words,
              (const gv_key_map *map, const int64_t *keys, uint32_t count, uint32_t *restrict rows),
              (map, keys, count, rows), find_words_loop)

/* For a word xor-ed with a tag: its entry, or NULL if it has another tag. */
GV_INLINE const entry *entry_at(const gv_key_map *map, uint64_t word) {
    return word >> TAG_SHIFT == 0 ? (const entry *)(map->groups[word >> OFFSET_BITS].entries + (uint32_t)word)
                                  : NULL;
}

GV_INLINE bool has_key(const entry *stored, const gv_string *key) {
    size_t length = key->length;
    if (!stored || stored->length != length) {
        return false;
    }
    if (length <= GV_STRING_INLINE) {
        gv_string view = gv_string_view_padded(stored->bytes, length);
        return view.words[0] == key->words[0] && view.words[1] == key->words[1];
    }
    size_t last = length - sizeof(uint64_t);
    uint64_t differences = gv_bits_word(stored->bytes + last) ^ gv_bits_word(key->pointer + last);
    for (size_t at = 0; at < last; at += sizeof(uint64_t)) {
        differences |= gv_bits_word(stored->bytes + at) ^ gv_bits_word(key->pointer + at);
    }
    return differences == 0;
}

/* For a key that is not the first of its tag in its own bucket. */
static uint32_t search_entries(const gv_key_map *map, const gv_string *key, uint64_t hash) {
    for (const bucket *searched = home_of(map, hash);; searched = next_bucket(map, searched)) {
        for (size_t i = 0; i < BUCKET_WORDS; i++) {
            const entry *stored = entry_at(map, searched->words[i] ^ tag_of(hash));
            if (has_key(stored, key)) {
                return stored->row;
            }
        }
        if (!is_full(searched)) {
            return GV_NO_ROW;
        }
    }
}

static void find_entries(const gv_key_map *map, const gv_vector *keys, uint32_t count,
                         uint32_t *restrict rows) {
    uint64_t hashes[GV_BATCH_ROWS];
    gv_vector_hash(keys, count, false, hashes);
    for (uint32_t i = 0; i < GV_MIN(count, AHEAD); i++) {
        __builtin_prefetch(home_of(map, hashes[i]));
    }
    gv_layout layout = gv_type_layout(keys->type);
    for (uint32_t first = 0; first < count; first += CHUNK) {
        uint32_t end = GV_MIN(count, first + CHUNK);
        const entry *likely[CHUNK];
        for (uint32_t i = first; i < end; i++) {
            __builtin_prefetch(home_of(map, hashes[GV_MIN(i + AHEAD, count - 1)]));
            const bucket *searched = home_of(map, hashes[i]);
            const entry *stored = entry_at(map, closest_word(searched, tag_of(hashes[i])));
            if (GV_UNLIKELY(!stored) && is_full(searched)) {
                stored = entry_at(map, closest_word(next_bucket(map, searched), tag_of(hashes[i])));
            }
            __builtin_prefetch(stored);
            __builtin_prefetch((const void *)((uintptr_t)stored + USUAL_ENTRY_SIZE - 1));
            likely[i - first] = stored;
        }
        for (uint32_t i = first; i < end; i++) {
            gv_string key = bytes_of(keys, layout, i);
            const entry *stored = likely[i - first];
            rows[i] = has_key(stored, &key) ? stored->row : search_entries(map, &key, hashes[i]);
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
    } else if (map->kind == MAP_WORDS) {
        find_words(map, keys->integers, count, rows);
    } else {
        find_entries(map, keys, count, rows);
    }
    for (uint32_t i = 0; keys->nulls && i < count; i++) {
        rows[i] = keys->nulls[i] ? GV_NO_ROW : rows[i];
    }
    return GV_OK;
}
