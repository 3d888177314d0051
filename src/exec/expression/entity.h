/* Reading the nodes and relationships in a vector. The graph is read a table at a time, so the rows are first
 * grouped by table. */
#pragma once

#include "exec/expression/term.h"

/* The entities of one table among the rows of a vector. */
typedef struct gv_entity_group {
    const gv_node_table *node_table; /* One of these two is set. */
    const gv_rel_table *rel_table;
    const gv_node *nodes;
    const gv_rel *rels;
    const uint32_t *rows; /* NULL if it has them all. */
    uint32_t count;
    bool is_run; /* Its entities are consecutive, as gv_vector's `run` says. */
} gv_entity_group;

static inline bool gv_is_run(const gv_vector *vector) {
    return vector->run && vector->run == vector->data && !vector->nulls;
}

static inline bool gv_is_node_run(const gv_vector *vector) {
    return gv_is_run(vector) && vector->type->id == GV_TYPE_NODE;
}

typedef GV_ARRAY(gv_entity_group) gv_entity_groups;

static inline uint32_t gv_entity_group_row(const gv_entity_group *group, uint32_t index) {
    return group->rows ? group->rows[index] : index;
}

static inline const gv_columns *gv_entity_group_columns(const gv_entity_group *group) {
    return group->node_table ? &group->node_table->columns : &group->rel_table->columns;
}

/* The node from which `direction` leaves: the source for GV_FORWARD. */
static inline gv_node gv_rel_end(const gv_catalog *catalog, const gv_rel *rel, gv_direction direction) {
    return gv_node_make(catalog->rels.items[rel->table]->ends[direction],
                        direction == GV_FORWARD ? rel->source : rel->target);
}

/* Rows that hold no entity are in no group. Nor is a deleted entity, which is an error if `must_exist`. */
gv_status gv_entities_group(gv_graph *graph, const gv_view *view, const gv_vector *vector, bool must_exist,
                            gv_entity_groups *groups);
gv_status gv_entity_group_read(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                               uint32_t column, gv_vector *result);

/* These two set the group's rows of `values`: to maps of properties, and to lists of labels. */
gv_status gv_entity_group_properties(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                                     gv_value *values);
gv_status gv_entity_group_labels(gv_graph *graph, const gv_view *view, const gv_entity_group *group,
                                 gv_value *values);

/* The same values, with the map of its properties in place of each entity. `result` may be `vector`. */
gv_status gv_entities_to_maps(gv_graph *graph, const gv_view *view, const gv_vector *vector,
                              gv_vector *result);

/* The same values, with maps in roles in place of the entities and paths at any depth. */
gv_status gv_entities_to_records(gv_graph *graph, const gv_view *view, const gv_vector *vector,
                                 gv_vector *result);

gv_status gv_entity_element_id(gv_arena *arena, const gv_value *entity, gv_value *id);
/* The node that a value is, or would name as an id or an element id. False if it has none of these forms. */
bool gv_node_of_id(const gv_value *id, gv_node *node);
