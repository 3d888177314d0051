/* A barrier is the sink of one pipeline and the feed of the next. Its columns have their slots' static types.
 */
#pragma once

#include "exec/operator/operator.h"
#include "format/sink.h"

#define GV_UNKNOWN_ROWS UINT64_MAX

typedef struct gv_barrier {
    gv_sink sink;
    const struct gv_barrier_class *class;
    const gv_step *step;
    gv_run *run;
    gv_memory *memory;
    const gv_type **types; /* Of the columns that it takes, and then INT64 for one that it may add. */
    uint32_t lanes;        /* The workers that may write to it: 1, or the whole pool. */
    uint64_t skip;
    uint64_t limit;  /* UINT64_MAX for none. */
    uint64_t enough; /* If not 0, it will stop the pipeline after this many rows. */
    uint64_t rows;   /* That it will give, once it is finished. */
} gv_barrier;

typedef struct gv_barrier_class {
    size_t size; /* Of a struct that starts with a gv_barrier, and is otherwise zeros. */
    gv_sink_class sink;
    gv_status (*open)(gv_barrier *self);
    /* Cuts its rows into about as many parts as wanted, and says how many. */
    size_t (*divide)(gv_barrier *self, size_t wanted);
    /* Each part is read once at most, in the manner of a source's. */
    gv_status (*read)(gv_barrier *self, gv_worker *worker, size_t part, gv_emit emit, void *state);
} gv_barrier_class;

extern const gv_barrier_class gv_buffer_class, gv_sort_class, gv_aggregate_class, gv_distinct_class;

/* Whether an aggregation is one for gv_distinct_class. */
bool gv_distinct_suits(const gv_step *step);

/* Whether or not this succeeds, a barrier that it gives is closed as a sink. */
gv_status gv_barrier_create(gv_worker *worker, const gv_step *step, uint32_t lanes, gv_barrier **created);

/* An aggregation that does part of another barrier's work, on columns of the given types. It is closed
 * likewise. */
gv_status gv_barrier_nest(const gv_barrier *outer, const gv_step *step, const gv_type *const *types,
                          gv_barrier **created);

/* The end of the rows that SKIP and LIMIT let through. */
static inline uint64_t gv_barrier_window_end(const gv_barrier *self) {
    return self->limit > UINT64_MAX - self->skip ? UINT64_MAX : self->skip + self->limit;
}

static inline uint64_t gv_barrier_window_rows(const gv_barrier *self, uint64_t rows) {
    return GV_MIN(rows - GV_MIN(rows, self->skip), self->limit);
}

/* Which of `lanes` the calling worker writes to. */
static inline uint32_t gv_lane_of(const gv_context *context, uint32_t lanes) {
    return lanes > 1 ? context->worker : 0;
}

static inline gv_arena *gv_barrier_scratch(const gv_barrier *self, const gv_context *context) {
    return self->run->workers[context->worker]->scratch;
}
