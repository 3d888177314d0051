/* Reading all the columns of a source on the pool, converting them, and dealing with bad rows: an error that
 * names the place or, if they are tolerated, a count and a reject. */
#pragma once

#include "exec/copy/rejects.h"

/* One batch on its way in. */
typedef struct gv_arrival {
    const gv_batch *batch;
    gv_place place; /* Of its first row. */
    gv_arena *arena;
    uint8_t *left_out; /* 1 for each row that has been dealt with. */
    uint32_t left_out_count;
} gv_arrival;

typedef struct gv_intake {
    gv_source *source;
    bool is_replay; /* Its rows were counted as progress when they were first read. */
    bool tolerant;
    gv_rejects *rejects; /* May be NULL. */
    /* Both are called on any worker. `end_part` may be NULL. */
    gv_status (*take)(gv_context *context, void *state, gv_arrival *arrival);
    gv_status (*end_part)(void *state, size_t part);
    void *state;
    _Atomic uint64_t refused;
    atomic_bool exhausted;
    size_t next_part;
    size_t *worker_parts;
} gv_intake;

/* What it takes from `arena` must last as long as the source is used. */
gv_status gv_intake_start(gv_intake *intake, gv_context *context, gv_arena *arena);
/* Reads up to `parts` more. */
gv_status gv_intake_read(gv_intake *intake, gv_context *context, size_t parts);

/* Deals with a bad row, for the reason in the context's error. `values` holds it, at `row`. */
gv_status gv_intake_refuse_at(gv_intake *intake, gv_context *context, gv_place place, const gv_batch *values,
                              uint32_t row);
/* The same for a row of an arrival, which is then left out. */
gv_status gv_intake_refuse(gv_intake *intake, gv_context *context, gv_arrival *arrival, uint32_t row);

static inline void gv_arrival_leave_out(gv_arrival *arrival, uint32_t row) {
    arrival->left_out_count += !arrival->left_out[row];
    arrival->left_out[row] = 1;
}

/* Lists the rows that are not left out, and returns how many there are. */
uint32_t gv_arrival_rows(const gv_arrival *arrival, uint32_t *rows);

/* Casts a column, refusing the rows that do not convert. Under ANY, it stays as it is. */
gv_status gv_intake_convert(gv_intake *intake, gv_context *context, gv_arrival *arrival, uint32_t column,
                            const gv_type *type, gv_vector *result);

/* Refuses the rows whose key, in that column of the source, is null. */
gv_status gv_intake_require_keys(gv_intake *intake, gv_context *context, gv_arrival *arrival,
                                 uint32_t column);
