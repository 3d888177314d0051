/* A sink that hands its rows on as Arrow arrays, in order and in bounded memory. */
#pragma once

#include "format/sink.h"
#include "gravel.h"

typedef struct gv_arrow_consumer {
    /* Called by one thread at a time, and may wait. It may move the array. */
    gv_status (*take)(void *state, gv_context *context, struct ArrowArray *array);
    /* These two are optional. `close` is called even if the sink fails to open. */
    gv_status (*finish)(void *state, gv_context *context);
    void (*close)(void *state);
    void *state;
} gv_arrow_consumer;

/* `schema` is settled, and outlives the sink. */
gv_status gv_arrow_sink_open(gv_context *context, const gv_schema *schema, gv_arrow_consumer consumer,
                             gv_sink **sink);
