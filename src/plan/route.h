/* From labels and types to tables. The planner resolves them once; the executor does so again, by the same
 * functions, if the statement itself has changed the catalog. */
#pragma once

#include "cypher/statement.h"

/* The node tables that a variable may be in. */
typedef struct gv_selector {
    gv_names labels;
    const uint64_t *tables; /* A bit for each that the pattern allows; NULL to go by the labels alone. */
} gv_selector;

bool gv_selector_allows(const gv_selector *selector, const gv_node_table *table);

/* One way to follow a relationship pattern: a table, entered from one of its ends. */
typedef struct gv_route {
    uint32_t table;
    gv_direction direction;
    uint32_t from;
    uint32_t to;
    bool skips_loops; /* An undirected pattern matches a loop once, so its backward route leaves them out. */
} gv_route;

/* Sorted by `from`. */
typedef GV_ARRAY(gv_route) gv_routes;

/* A relationship pattern, as seen from a node that is bound. */
typedef struct gv_leg {
    gv_slot from;
    gv_names types;
    gv_arrow arrow; /* RIGHT points away from `from`. */
    gv_selector near;
    gv_selector far;
    bool negated; /* In an intersection: the node must not be at its far end. */
    gv_routes routes;
} gv_leg;

gv_status gv_leg_resolve(gv_arena *arena, const gv_catalog *catalog, const gv_leg *leg, gv_routes *routes);

/* The same pattern from its other end, without routes. */
gv_leg gv_leg_reverse(const gv_leg *leg, gv_slot from);

bool gv_names_contain(const gv_names *names, const char *name);
