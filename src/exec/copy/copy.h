/* COPY FROM: loading a source, or a query's rows, into a table. The steps are open, then gv_copy_from_source
 * or gv_copy_sink, then close. All of it happens inside the caller's write transaction and statement; after a
 * failure the caller rolls back. */
#pragma once

#include "format/sink.h"
#include "storage/bulk/key_map.h"

typedef struct gv_copy gv_copy;

typedef struct gv_copy_counts {
    uint64_t inserted;
    uint64_t updated;
    uint64_t skipped;
} gv_copy_counts;

typedef struct gv_copy_settings {
    const char *table;
    const gv_plugins *plugins;  /* For `rejects=`. */
    const char *scratch_folder; /* gv_store_scratch_folder's. */
    /* For `commit_every=`: ends the statement, commits, begins a new write transaction and statement, and
     * gives its graph. The last rows are left for the caller to commit as usual. NULL inside an explicit
     * transaction, where the option is then refused. */
    gv_status (*commit)(gv_context *context, void *state, gv_graph **graph);
    void *commit_state;
    gv_key_map_shelf *key_maps; /* Spares a series of loads from building the same maps again. */
} gv_copy_settings;

/* Takes COPY's own options, and changes nothing yet. `options` and what `settings` points to outlive the
 * copy. The caller then opens the source, and checks that all options were taken. */
gv_status gv_copy_open(gv_context *context, gv_graph *graph, const gv_copy_settings *settings,
                       gv_options *options, gv_copy **copy);
/* `copy` may be NULL. */
void gv_copy_close(gv_copy *copy);

/* For gv_source_open: the columns that the table expects, a relationship's two keys first. None for a new
 * one. */
const gv_schema *gv_copy_expected(const gv_copy *copy);

/* Starts the source and loads all of it. The caller closes it. */
gv_status gv_copy_from_source(gv_copy *copy, gv_context *context, gv_source *source);

/* A sink for a query's rows. It only collects them, so the query may read the same graph; its finish loads
 * them. The copy owns it, and closing it does nothing. `schema` outlives the copy. */
gv_status gv_copy_sink(gv_copy *copy, gv_context *context, const gv_schema *schema, gv_sink **sink);

/* COPY's result. The graph's counters are kept up as well. */
gv_copy_counts gv_copy_result(const gv_copy *copy);
