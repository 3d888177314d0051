/* The values of a strip: segments, under small pages of what was written since. A group with no patch is read
 * straight from its segments. Labels and deletions are strips of flags: a row is true or null. */
#pragma once

#include "storage/version/table.h"

/* A group in the high half and a position there in the low: a node's row in its group, or an edge's slot. */
typedef uint64_t gv_place;
#define GV_NO_PLACE UINT64_MAX

static inline gv_place gv_place_make(uint32_t group, uint32_t position) {
    return (gv_place)group << 32 | position;
}

static inline gv_place gv_place_of_row(uint32_t row) {
    return gv_place_make(row >> GV_GROUP_SHIFT, row & (GV_GROUP_ROWS - 1));
}

/* These return NULL if refused memory. */
gv_place *gv_places_of_nodes(gv_arena *arena, const gv_node *nodes, uint32_t count);
gv_place *gv_places_from(gv_arena *arena, gv_place first, uint32_t count);
/* The nodes of `rows` or, if that is NULL, of those from `first_row`. */
gv_node *gv_nodes_of_rows(gv_arena *arena, uint32_t table, const uint32_t *rows, uint32_t first_row,
                          uint32_t count);

typedef struct gv_column_patch {
    gv_shelf base;
    gv_tree pages;
    uint32_t first_page; /* If there are any. Where rows were only appended, it rules out the rest at once. */
} gv_column_patch;

static inline const gv_column_patch *gv_column_patch_of(const gv_strip *strip, uint32_t group) {
    return gv_tree_get(&strip->patches, group);
}

static inline bool gv_strip_is_empty(const gv_strip *strip) {
    return !strip->directory && gv_tree_is_empty(&strip->patches);
}

/* Whether the group has values that are in no segment. */
bool gv_column_has_pages(const gv_strip *strip, uint32_t group);
/* The group's segments, without what was written over them. */
gv_status gv_column_shelf(const gv_strip *strip, gv_context *context, uint32_t group, gv_shelf *shelf);

/* `type` is the column's, from the catalog. GV_NO_PLACE reads as null. */
gv_status gv_column_read(const gv_strip *strip, gv_context *context, gv_arena *arena, const gv_type *type,
                         const gv_place *places, uint32_t count, gv_vector *result);
/* Consecutive places within one segment. */
gv_status gv_column_read_run(const gv_strip *strip, gv_context *context, gv_arena *arena, const gv_type *type,
                             gv_place first, uint32_t count, gv_vector *result);
gv_status gv_column_read_nodes(const gv_strip *strip, gv_context *context, gv_arena *arena,
                               const gv_type *type, const gv_node *nodes, uint32_t count, gv_vector *result);

static inline gv_status gv_table_read(const gv_table *table, gv_context *context, gv_arena *arena,
                                      uint32_t column, const gv_place *places, uint32_t count,
                                      gv_vector *result) {
    return gv_column_read(&table->columns.items[column].strip, context, arena,
                          gv_table_columns(table)->items[column].type, places, count, result);
}

/* In both, `values->type` is the column's, from the catalog. */

/* Writes places that have no value yet. */
gv_status gv_column_append(gv_strip *strip, gv_context *context, gv_heap *heap, const gv_place *places,
                           const gv_vector *values, uint32_t count);
/* Counts the values that it writes, and the nulls that remove one. */
gv_status gv_column_overwrite(gv_strip *strip, gv_context *context, gv_heap *heap, gv_arena *arena,
                              const gv_place *places, const gv_vector *values, uint32_t count,
                              uint32_t *changes);
/* Puts copies of the descriptors in place of everything that the group had. */
gv_status gv_column_replace(gv_strip *strip, gv_heap *heap, uint32_t group, const gv_segment *segments,
                            uint32_t count);

gv_status gv_flags_read(const gv_strip *strip, gv_context *context, const gv_node *nodes, uint32_t count,
                        uint8_t *flags);
/* Lists in `changed` each node, once, whose flag was not yet `flag`. `changed` may be `nodes`. */
gv_status gv_flags_write(gv_strip *strip, gv_context *context, gv_heap *heap, gv_arena *arena,
                         const gv_node *nodes, uint32_t count, bool flag, gv_node *changed,
                         uint32_t *changed_count);

/* Leaves in `nodes` those that are below the table's row limit and not deleted. */
gv_status gv_table_keep_existing(const gv_table *table, gv_context *context, gv_node *nodes, uint32_t *count);
