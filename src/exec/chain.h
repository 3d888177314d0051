/* One worker's operators for one pipeline, between an inlet that spreads columns over slots and an outlet
 * that gathers them for a sink. */
#pragma once

#include "exec/operator/operator.h"
#include "format/sink.h"

typedef struct gv_pipeline {
    gv_step *const *steps;
    uint32_t step_count;
    const gv_step *feeder;  /* The barrier before it, or NULL. */
    const gv_step *barrier; /* The one after it, or NULL. */
    gv_slots outputs;
    double cost;
    bool serial;
    struct gv_chain **chains; /* By worker. */
} gv_pipeline;

typedef struct gv_chain {
    gv_operator outlet; /* First, so that it finds the chain. */
    gv_operator *head;
    const gv_pipeline *pipeline;
    gv_batch frame;
    gv_sink *sink;
    size_t part;
} gv_chain;

/* `argument` is where the plan's argument will be while the chain runs. */
gv_status gv_chain_create(gv_worker *worker, const gv_pipeline *pipeline, const gv_batch *argument,
                          gv_chain **created);

/* A gv_emit whose state is a chain. It takes the feeder's columns. */
gv_status gv_chain_take(gv_context *context, void *state, const gv_batch *columns);
/* Takes a plan's argument. */
gv_status gv_chain_start(gv_chain *chain, const gv_plan *plan, const gv_batch *argument);
