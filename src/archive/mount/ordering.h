/* Reading the edges of one ordering, for a range of the nodes at its aligned end. Whatever is read is
 * checked: offsets against each other and the counts, and endpoints against the offsets and their tables.
 * Thread-safe. */
#pragma once

#include "archive/mount/column.h"

typedef struct gv_open_ordering {
    const gv_ordering *description;
    uint64_t neighbour_limit; /* The nodes at the other end. */
    gv_lazy_columns offsets;
    gv_lazy_columns ends;
    gv_lazy_columns properties;
} gv_open_ordering;

/* `ordering` starts as all zeros, and is closed even after a failure. */
gv_status gv_open_ordering_init(gv_open_ordering *ordering, gv_archive_cache *cache,
                                const gv_ordering *description, uint64_t neighbour_limit);
void gv_open_ordering_close(gv_open_ordering *ordering);

/* Consecutive edges of an ordering. */
typedef struct gv_edge_run {
    gv_open_ordering *ordering;
    size_t piece;    /* From gv_ordering_read_all; runs of lower pieces come earlier in the ordering. */
    uint64_t first;  /* The row of the first, and so of its properties. */
    uint64_t *pairs; /* Each is the aligned end above the neighbour. The taker may change them. */
    uint32_t count;
    gv_arena *arena; /* Is emptied after the call. */
} gv_edge_run;

typedef gv_status (*gv_edge_taker)(gv_context *context, void *state, const gv_edge_run *run);

/* Gives, in order, the edges of `nodes`; and, if the ordering is not sorted, the others of their parts. */
gv_status gv_ordering_read(gv_open_ordering *ordering, gv_context *context, gv_row_range nodes,
                           gv_edge_taker take, void *state);
/* Gives all the edges, on the pool's workers. */
gv_status gv_ordering_read_all(gv_open_ordering *ordering, gv_context *context, gv_edge_taker take,
                               void *state);

/* Puts each neighbour above its aligned end. */
void gv_edge_run_reverse(const gv_edge_run *run);
