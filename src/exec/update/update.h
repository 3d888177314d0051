/* What the writing operators share. They run on one thread, and what they were given was read before any of
 * them wrote. */
#pragma once

#include "exec/operator/operator.h"
#include "storage/write.h"

/* Counts a write, whether or not it succeeded. */
static inline gv_status gv_wrote(gv_worker *worker, gv_status status) {
    worker->run->writes++;
    return status;
}

/* Comes before a batch's writes, where nothing that was read from the graph is held. */
static inline gv_status gv_make_room(gv_worker *worker) {
    bool spilled;
    gv_status status = gv_graph_spill_if_due(worker->run->graph, worker->context, &spilled);
    return spilled ? gv_wrote(worker, status) : status;
}

/* properties.c */

/* The values that a column of maps has for one key. */
typedef struct gv_property_column {
    const char *name;
    GV_ARRAY(uint32_t) rows;
    GV_ARRAY(gv_value) values;
} gv_property_column;

typedef GV_ARRAY(gv_property_column) gv_property_columns;

/* Adds a row's map, or null. The columns copy nothing but the names. */
gv_status gv_property_columns_add(gv_worker *worker, gv_property_columns *columns, uint32_t row,
                                  const gv_value *map);
gv_status gv_property_columns_put(gv_worker *worker, gv_property_columns *columns, uint32_t row,
                                  const gv_string *key, uint32_t likely, gv_value value);

/* The property map of a node or a relationship in a pattern. */
typedef struct gv_property_map {
    const gv_expression *expression; /* May be NULL. */
    gv_evaluator **evaluators;
} gv_property_map;

gv_status gv_property_map_open(gv_worker *worker, const gv_expression *expression, gv_property_map *map);
gv_status gv_property_map_evaluate(gv_worker *worker, const gv_property_map *map, const gv_batch *batch,
                                   gv_properties *properties);

/* create.c */

typedef struct gv_creator {
    const gv_pattern *pattern;
    gv_property_map *maps; /* For each path, its nodes' and then its relationships'. */
    gv_evaluator **paths;
    bool refuses_nulls; /* As MERGE does, which could never find what it made. */
} gv_creator;

gv_status gv_creator_open(gv_worker *worker, const gv_pattern *pattern, gv_creator *creator);
/* Creates the pattern for each row, and adds the columns of what is new to the batch. */
gv_status gv_creator_run(gv_worker *worker, const gv_creator *creator, gv_batch *batch);

/* change.c */

typedef struct gv_changer {
    const gv_change_list *list;
    struct gv_change_evaluators *evaluators;
    gv_slots uses;
    gv_batch frame;
} gv_changer;

gv_status gv_changer_open(gv_worker *worker, const gv_change_list *list, gv_changer *changer);
/* Makes the changes for some rows of a batch, or for its first `count` if `rows` is NULL. */
gv_status gv_changer_run(gv_worker *worker, gv_changer *changer, const gv_batch *batch, const uint32_t *rows,
                         uint32_t count);
