/* Loops that run on the pool when they have it and are otherwise plain loops. */
#pragma once

#include "base/pool.h"

/* gv_parallel_for, except that inside a task the worker keeps its number, and so its pins and its buffers. */
static inline gv_status gv_spread(gv_context *context, size_t count, gv_task task, void *state) {
    if (context->pool) {
        return gv_parallel_for(context, count, task, state);
    }
    for (size_t index = 0; index < count; index++) {
        GV_TRY(gv_check_interrupt(context));
        gv_status status = task(context, state, index);
        if (status != GV_OK) {
            return status == GV_STOP ? GV_OK : status;
        }
    }
    return GV_OK;
}
