/* What a folder held, kept in a folder inside it until a new archive has taken its place. At every moment the
 * old files are all in the folder or all in that one, but for the few renames that move local ones. */
#pragma once

#include "io/destination.h"

typedef struct gv_aside {
    gv_destination *folder;
    gv_destination keeper;
    GV_ARRAY(struct gv_aside_move) moves;
    uint32_t moved;
    bool has_cleared; /* The folder may lack some of what was copied. */
} gv_aside;

/* Empties a folder that has just been inspected. Whatever the result, one of the two below follows. */
gv_status gv_aside_take(gv_aside *aside, gv_context *context, gv_destination *folder);
/* After a failure, once the new files are gone. If the old ones cannot be put back, the error comes to say
 * where they are. */
gv_status gv_aside_put_back(gv_aside *aside, gv_context *context, gv_status failure);
gv_status gv_aside_discard(gv_aside *aside, gv_context *context);
