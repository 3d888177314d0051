/* An archive whose rows come from many processes, each of which has only the tables' definitions.
 *
 * A stack is the series of one table that are written from the same rows: its nodes, its edges in one
 * direction, or the offsets of those. A row starts with its node's number, its source's and its target's, or
 * its offset. Its properties follow, and are found by name. */
#pragma once

#include "archive/write/blueprint.h"

/* A table has room for this many, and the stacks of all tables are numbered in turn. */
enum {
    GV_STACKS_IN_TABLE = 4
};

/* The first series of a stack; NULL if there is no such stack. */
const gv_series *gv_stack_series(const gv_blueprint *blueprint, uint64_t stack);

/* Writes one chunk of each of the stack's series, in place of any that an earlier attempt left. */
gv_status gv_stack_write(gv_context *context, const gv_blueprint *blueprint, gv_target *target,
                         uint64_t stack, const gv_written_chunk *chunk, gv_source *rows);

/* Tells the blueprint of all chunks, and so of the tables' sizes. They come in order, as the integers stack,
 * part, number and rows. */
gv_status gv_stacks_gather(gv_context *context, gv_blueprint *blueprint, gv_source *chunks);
