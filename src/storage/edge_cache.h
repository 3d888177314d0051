/* Decoded edge groups, shared by all the snapshots of a database. The cache keeps to a share of the memory
 * budget and gives way to any other use of it, but never frees a group that is pinned. What is in use and
 * does not fit overflows into a mapped scratch file, which the system keeps in memory as it can. Thread-safe.
 */
#pragma once

#include "storage/graph.h"

typedef struct gv_edge_cache gv_edge_cache;
typedef struct gv_cached_edges gv_cached_edges;

/* Which group is wanted, and how to decode it if it is not there. */
typedef struct gv_edge_recipe {
    uint64_t file; /* With `offset`, names the same immutable bytes for as long as the cache lives. */
    uint64_t offset;
    size_t size; /* Of the space that `decode` needs. */
    gv_status (*decode)(const struct gv_edge_recipe *recipe, gv_context *context, void *space,
                        gv_edge_group *group);
    const void *source;
} gv_edge_recipe;

/* Becomes the budget's reclaimer. `scratch_folder` outlives it, and may be NULL. NULL if refused. */
gv_edge_cache *gv_edge_cache_create(gv_memory *memory, const char *scratch_folder);
void gv_edge_cache_destroy(gv_edge_cache *cache);

gv_status gv_edge_cache_pin(gv_edge_cache *cache, gv_context *context, const gv_edge_recipe *recipe,
                            gv_cached_edges **pinned);
void gv_cached_edges_unpin(gv_cached_edges *pinned);
const gv_edge_group *gv_cached_edges_group(const gv_cached_edges *pinned);

/* Whether memory is short enough that workers should give up their pins when they can. */
bool gv_edge_cache_is_pressed(const gv_edge_cache *cache);
/* Frees the groups, pinned ones aside, of the files for which `is_gone` holds. */
void gv_edge_cache_forget(gv_edge_cache *cache, bool (*is_gone)(const void *state, uint64_t file),
                          const void *state);
