/* A node table of an archive. A node's row in the table is the number by which edges refer to it, which under
 * a mapping is not its row in the files. Thread-safe. */
#pragma once

#include "archive/mount/keys.h"

typedef struct gv_mounted_nodes {
    const gv_archive_nodes *description;
    gv_lazy_columns properties;
    gv_lazy_columns flags;
    gv_lazy_columns mapping;
    uint32_t key_column; /* Or GV_NO_COLUMN. */
    gv_lazy_keys keys;
    gv_lazy_slots numbering;
} gv_mounted_nodes;

/* `nodes` starts as all zeros, and is closed even after a failure. */
gv_status gv_mounted_nodes_init(gv_mounted_nodes *nodes, gv_archive_cache *cache,
                                const gv_archive_nodes *description);
void gv_mounted_nodes_close(gv_mounted_nodes *nodes);

/* `column` is one of the table's properties or flags. Only the rows of `ids` matter, not their table. */
gv_status gv_mounted_nodes_read(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena,
                                gv_lazy_column *column, const gv_node *ids, uint32_t count,
                                gv_vector *result);
/* The same for consecutive rows that are needed only once. */
gv_status gv_mounted_nodes_fetch(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena,
                                 gv_lazy_column *column, uint32_t first, uint32_t count, gv_vector *result);

/* These are as in storage/graph.h. */
gv_status gv_mounted_nodes_may_match(gv_mounted_nodes *nodes, gv_context *context, uint32_t group,
                                     const gv_bound *bound, bool *may_match);
gv_status gv_mounted_nodes_segment(gv_mounted_nodes *nodes, gv_context *context, uint32_t column,
                                   uint32_t group, const gv_segment **segment);
gv_status gv_mounted_nodes_find(gv_mounted_nodes *nodes, gv_context *context, gv_arena *arena, uint32_t table,
                                const gv_vector *keys, uint32_t count, gv_found *found);

/* How many rows edges can refer to: all, or those that a mapping numbers. */
static inline uint64_t gv_mounted_nodes_numbered(const gv_mounted_nodes *nodes) {
    return nodes->mapping.count > 0 ? nodes->mapping.items[0].rows : nodes->description->count;
}
