/* Compiled queries that a connection has run lately, by text and parameter kinds. Results are never cached.
 */
#pragma once

#include "exec/query.h"

/* A statement at some stage between parsed and planned. It lives in its own arena. */
typedef struct gv_compiled {
    gv_arena arena;
    gv_statement *statement;
    gv_program program;
    /* The rest is set once it is cached. */
    const char *text;
    size_t length;
    uint64_t hash;
    uint64_t last_use;
    const uint8_t *parameter_kinds;
    uint64_t catalog_version;
    const void *extensions;
} gv_compiled;

enum {
    GV_PLAN_SETS = 64,
    GV_PLAN_WAYS = 4
};

/* All zeros is an empty one. */
typedef struct gv_plan_cache {
    gv_compiled *sets[GV_PLAN_SETS][GV_PLAN_WAYS];
    uint64_t clock;
    size_t size; /* Bytes. */
} gv_plan_cache;

/* What a plan is found by. The hash covers the text, the kinds of the parameters and roughly how long their
 * lists are. */
typedef struct gv_plan_key {
    const char *text;
    size_t length;
    uint64_t hash;
} gv_plan_key;

/* What, beside its text, a plan was made from. */
typedef struct gv_plan_basis {
    const gv_catalog *catalog;
    const gv_value *parameters;
    const void *extensions; /* Differs once a procedure has been registered. */
} gv_plan_basis;

gv_status gv_compiled_parse(gv_context *context, const gv_plan_key *key, gv_compiled **compiled);
void gv_compiled_free(gv_compiled *compiled);
/* False if the plan would be wrong, or if the graph has grown or shrunk so much that it may be slow. */
bool gv_compiled_suits(const gv_compiled *compiled, const gv_plan_basis *basis);

/* NULL if there is none. */
gv_compiled *gv_plan_cache_find(gv_plan_cache *cache, const gv_plan_key *key);
/* Says whether the cache took it over. */
bool gv_plan_cache_add(gv_plan_cache *cache, const gv_plan_key *key, const gv_plan_basis *basis,
                       gv_compiled *compiled);
void gv_plan_cache_remove(gv_plan_cache *cache, gv_compiled *compiled);
void gv_plan_cache_clear(gv_plan_cache *cache);
