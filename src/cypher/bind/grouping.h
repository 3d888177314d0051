/* Grouping and DISTINCT keep only some slots. This splits a projection's items into keys and aggregates, and
 * rewrites whatever comes after them to use the slots that survive. */
#pragma once

#include "cypher/bind/binder.h"

typedef struct gv_grouping {
    gv_binder *binder;
    gv_projection *projection;
    gv_slot first_slot; /* The first that the projection made. */
    gv_lookup slots;    /* From an expression to the surviving slot that holds its value. */
    /* Of the expression being rewritten. */
    bool is_item;
    bool has_aggregate;
} gv_grouping;

/* Takes the projection's bound items, with their slots. `aggregates` says which of them have one. */
gv_status gv_grouping_split(gv_grouping *grouping, const bool *aggregates);
/* For a bound sort key or WHERE. */
gv_status gv_grouping_rewrite(gv_grouping *grouping, bool has_aggregate, gv_expression **expression);
