/* What the files of COPY FROM share: the statement's options, and its stages. */
#pragma once

#include "exec/copy/copy.h"
#include "exec/copy/replay.h"
#include "storage/bulk/load.h"

typedef enum gv_missing_nodes {
    GV_MISSING_ERROR,
    GV_MISSING_CREATE,
    GV_MISSING_SKIP,
} gv_missing_nodes;

struct gv_copy {
    gv_graph *graph;
    gv_copy_settings settings;
    gv_arena arena;
    bool of_rels;
    const char *ends[2]; /* The names of a relationship's node tables. */
    GV_ARRAY(const char *) labels;
    const char *key;
    bool keyless; /* key='' */
    gv_conflict conflict;
    gv_missing_nodes missing_nodes;
    bool ignore_errors;
    const char *rejects_location;
    uint64_t commit_every;
    bool resume;
    gv_schema expected;
    gv_rejects *rejects;
    gv_copy_counts counts;
    struct gv_collector *collector;
};

/* Takes the options, and settles which table is meant and what it expects. */
gv_status gv_copy_take_options(gv_copy *copy, gv_context *context, gv_options *options);

/* Checks that the source has columns enough, and opens the rejects. */
gv_status gv_copy_begin(gv_copy *copy, gv_context *context, const gv_schema *schema);

/* A load, and the source's column for each of its given ones. */
typedef struct gv_target {
    gv_load load;
    uint32_t *sources;
} gv_target;

/* Creates the table and the columns that are missing, and matches the source's columns with the table's. */
gv_status gv_copy_target(const gv_copy *copy, gv_context *context, gv_arena *arena, const gv_source *source,
                         gv_target *target);
/* The same for the nodes at one end of the relationships, of which the source gives only the keys. */
gv_status gv_copy_endpoint_target(const gv_copy *copy, gv_context *context, gv_arena *arena,
                                  const gv_source *source, gv_direction end, gv_target *target);

/* The given columns of an arrival, in their types. */
gv_status gv_target_convert(const gv_target *target, gv_context *context, gv_intake *intake,
                            gv_arrival *arrival, gv_vector **columns);

/* These start the intake and load all that it reads. */
gv_status gv_copy_nodes(gv_target *target, gv_context *context, gv_arena *arena, gv_intake *intake);
gv_status gv_copy_rels(const gv_copy *copy, gv_target *target, gv_context *context, gv_arena *arena,
                       gv_intake *intake);

/* Loads a whole source, with no commit. */
gv_status gv_copy_once(gv_copy *copy, gv_context *context, gv_source *source);

/* Loads the replay's rows `commit_every` at a time. The intake, if there is one, records them as needed. */
gv_status gv_copy_in_steps(gv_copy *copy, gv_context *context, gv_replay *replay, gv_intake *intake);

/* Loads all that the replay holds or that the intake will record, and then writes the rejects. */
gv_status gv_copy_replay(gv_copy *copy, gv_context *context, gv_replay *replay, gv_intake *intake);

void gv_collector_free(struct gv_collector *self);
