/* The thread pool. The caller always works too, so nothing waits for a free thread, and small jobs never wake
 * one. */
#pragma once

#include <pthread.h>

#include "base/context.h"

typedef struct gv_pool gv_pool;

/* `threads` counts the caller; 0 means the processors that this process may use. Threads start when first
 * needed, and again in a forked child. NULL if out of memory. */
gv_pool *gv_pool_create(gv_memory *memory, unsigned threads);
void gv_pool_destroy(gv_pool *pool);
/* 1 for a NULL pool. */
unsigned gv_pool_size(const gv_pool *pool);

/* `context->worker` is the same for all the tasks that one thread runs in one call, and no other thread's. */
typedef gv_status (*gv_task)(gv_context *context, void *state, size_t index);

/* Runs `task` for each index below `count`, starting them in ascending order, and returns when all that
 * started have ended. After a task returns anything but GV_OK no more start; the status and error are then
 * those of the lowest such index, with GV_STOP becoming GV_OK. Inside a task `context->pool` is NULL, so
 * nested calls run serially as worker 0, unless `count` is 1. Any number of threads may call this on one pool
 * at once. Checks for interruption between tasks. */
gv_status gv_parallel_for(gv_context *context, size_t count, gv_task task, void *state);

/* The same, but on this thread alone unless the work is `worth_sharing`. */
static inline gv_status gv_parallel_for_if(bool worth_sharing, gv_context *context, size_t count,
                                           gv_task task, void *state) {
    gv_pool *pool = context->pool;
    context->pool = worth_sharing ? pool : NULL;
    gv_status status = gv_parallel_for(context, count, task, state);
    context->pool = pool;
    return status;
}

/* The same for a loop that may be inside a task. There the worker keeps its number, and so its pins and
 * buffers, and threads that have run out of the outer loop's tasks help with this one's. */
gv_status gv_spread(gv_context *context, size_t count, gv_task task, void *state);
/* How many threads may take part in that. */
unsigned gv_spread_width(const gv_context *context);

/* Starts a thread outside any pool, with a large stack and with signals left to the program's own threads. */
bool gv_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);
/* Waits for a signal, but not for so long that the caller would be late to notice an interrupt. */
void gv_condition_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);
