/* Open addressing with linear probing, at most half full. */
#include "cypher/lookup.h"

#include "base/hash.h"

enum {
    FIRST_CAPACITY = 8
};

typedef struct gv_lookup_entry {
    const void *key;
    uint32_t hash;
    uint32_t number;
} entry;

/* The key's entry, or the empty one that it would get. */
static entry *probe(const gv_lookup *lookup, const void *key, uint32_t hash, gv_lookup_equal equal) {
    for (uint32_t at = hash;; at++) {
        entry *found = &lookup->entries[at & (lookup->capacity - 1)];
        if (!found->key || (found->hash == hash && equal(found->key, key))) {
            return found;
        }
    }
}

static bool grow(gv_arena *arena, gv_lookup *lookup, gv_lookup_equal equal) {
    gv_lookup grown = {.count = lookup->count, .capacity = GV_MAX(FIRST_CAPACITY, lookup->capacity * 2)};
    grown.entries = gv_arena_zeros(arena, entry, grown.capacity);
    if (!grown.entries) {
        return false;
    }
    for (uint32_t i = 0; i < lookup->capacity; i++) {
        const entry *old = &lookup->entries[i];
        if (old->key) {
            *probe(&grown, old->key, old->hash, equal) = *old;
        }
    }
    *lookup = grown;
    return true;
}

uint32_t gv_lookup_find(const gv_lookup *lookup, const void *key, uint32_t hash, gv_lookup_equal equal) {
    const entry *found = lookup->count > 0 ? probe(lookup, key, hash, equal) : NULL;
    return found && found->key ? found->number : GV_ABSENT;
}

uint32_t *gv_lookup_place(gv_arena *arena, gv_lookup *lookup, const void *key, uint32_t hash,
                          gv_lookup_equal equal) {
    if (lookup->count * 2 >= lookup->capacity && !grow(arena, lookup, equal)) {
        return NULL;
    }
    entry *found = probe(lookup, key, hash, equal);
    if (!found->key) {
        *found = (entry){key, hash, GV_ABSENT};
        lookup->count++;
    }
    return &found->number;
}

static bool same_name(const void *a, const void *b) {
    return strcmp(a, b) == 0;
}

uint32_t gv_lookup_find_name(const gv_lookup *lookup, const char *name) {
    return gv_lookup_find(lookup, name, (uint32_t)gv_hash_bytes(name, strlen(name)), same_name);
}

uint32_t *gv_lookup_place_name(gv_arena *arena, gv_lookup *lookup, const char *name) {
    return gv_lookup_place(arena, lookup, name, (uint32_t)gv_hash_bytes(name, strlen(name)), same_name);
}
