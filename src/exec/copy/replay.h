/* Spooled rows as a source, for a COPY that must count them first, read them twice or cut them into commits.
 */
#pragma once

#include "exec/copy/intake.h"

typedef struct gv_replay {
    gv_source source;
    gv_spool *spool;
    gv_source *origin; /* Says where rows came from; NULL for a query's. */
    uint64_t first;    /* The ordinal of the source's first row. */
} gv_replay;

/* An empty replay of rows of this schema. The caller may then make `source.schema`'s types closer. */
gv_status gv_replay_open(gv_context *context, gv_arena *arena, const char *scratch_folder,
                         const gv_schema *schema, gv_replay *replay);

/* The same for the rows of an intake's source, which then go to the spool as they are read. */
gv_status gv_replay_record(gv_context *context, gv_arena *arena, const char *scratch_folder,
                           gv_intake *intake, gv_replay *replay);

/* Makes the source these rows. It may be started and read any number of times. */
void gv_replay_select(gv_replay *replay, uint64_t first, uint64_t count);

bool gv_source_is_replay(const gv_source *source);
