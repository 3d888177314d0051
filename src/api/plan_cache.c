/* A set-associative cache that evicts the least recently used plan of a set. */
#include "api/plan_cache.h"

#define LONGEST_TEXT (64 * GV_KIB)
#define LARGEST_CACHE (16 * GV_MIB)

enum {
    BUDGET_SHARE = 64, /* A cache takes at most this fraction of the memory limit. */
};

gv_status gv_compiled_parse(gv_context *context, const gv_plan_key *key, gv_compiled **compiled) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_compiled *parsed = gv_arena_new(&arena, gv_compiled);
    GV_NEED(parsed);
    parsed->arena = arena;
    gv_status status = gv_parse(context, &parsed->arena, key->text, key->length, &parsed->statement);
    if (status != GV_OK) {
        gv_compiled_free(parsed);
        return status;
    }
    *compiled = parsed;
    return GV_OK;
}

void gv_compiled_free(gv_compiled *compiled) {
    if (compiled) {
        gv_arena_free(&compiled->arena);
    }
}

bool gv_compiled_suits(const gv_compiled *compiled, const gv_plan_basis *basis) {
    if (compiled->catalog_version != basis->catalog->version || compiled->extensions != basis->extensions) {
        return false;
    }
    for (uint32_t i = 0; i < compiled->statement->parameters.count; i++) {
        if (compiled->parameter_kinds[i] != basis->parameters[i].kind) {
            return false;
        }
    }
    return !gv_program_is_stale(&compiled->program, basis->catalog);
}

gv_compiled *gv_plan_cache_find(gv_plan_cache *cache, const gv_plan_key *key) {
    gv_compiled **set = cache->sets[key->hash % GV_PLAN_SETS];
    for (size_t way = 0; way < GV_PLAN_WAYS; way++) {
        gv_compiled *found = set[way];
        if (found && found->hash == key->hash && found->length == key->length &&
            memcmp(found->text, key->text, key->length) == 0) {
            found->last_use = ++cache->clock;
            return found;
        }
    }
    return NULL;
}

static void evict(gv_plan_cache *cache, gv_compiled **place) {
    if (*place) {
        cache->size -= (*place)->arena.size;
        gv_compiled_free(*place);
        *place = NULL;
    }
}

static gv_compiled **oldest_place(gv_compiled **set) {
    gv_compiled **oldest = set;
    for (size_t way = 1; way < GV_PLAN_WAYS && *oldest; way++) {
        if (!set[way] || set[way]->last_use < (*oldest)->last_use) {
            oldest = &set[way];
        }
    }
    return oldest;
}

static bool record_basis(gv_compiled *compiled, const gv_plan_key *key, const gv_plan_basis *basis) {
    uint32_t parameter_count = compiled->statement->parameters.count;
    uint8_t *kinds = gv_arena_array(&compiled->arena, uint8_t, parameter_count);
    compiled->text = gv_arena_copy(&compiled->arena, key->text, key->length);
    if (!kinds || !compiled->text) {
        return false;
    }
    for (uint32_t i = 0; i < parameter_count; i++) {
        kinds[i] = basis->parameters[i].kind;
    }
    compiled->length = key->length;
    compiled->hash = key->hash;
    compiled->parameter_kinds = kinds;
    compiled->catalog_version = basis->catalog->version;
    compiled->extensions = basis->extensions;
    return true;
}

bool gv_plan_cache_add(gv_plan_cache *cache, const gv_plan_key *key, const gv_plan_basis *basis,
                       gv_compiled *compiled) {
    size_t capacity = GV_MIN(gv_memory_limit(compiled->arena.memory) / BUDGET_SHARE, LARGEST_CACHE);
    if (key->length > LONGEST_TEXT || !record_basis(compiled, key, basis) ||
        compiled->arena.size > capacity / 4) {
        return false;
    }
    if (cache->size + compiled->arena.size > capacity) {
        gv_plan_cache_clear(cache);
    }
    gv_compiled **place = oldest_place(cache->sets[key->hash % GV_PLAN_SETS]);
    evict(cache, place);
    *place = compiled;
    compiled->last_use = ++cache->clock;
    cache->size += compiled->arena.size;
    return true;
}

void gv_plan_cache_remove(gv_plan_cache *cache, gv_compiled *compiled) {
    gv_compiled **place = cache->sets[compiled->hash % GV_PLAN_SETS];
    while (*place != compiled) {
        place++;
    }
    evict(cache, place);
}

void gv_plan_cache_clear(gv_plan_cache *cache) {
    for (size_t set = 0; set < GV_PLAN_SETS; set++) {
        for (size_t way = 0; way < GV_PLAN_WAYS; way++) {
            evict(cache, &cache->sets[set][way]);
        }
    }
}
