/* The thread pool. A job lives on its caller's stack and is listed while helpers may join it. A helper joins
 * under the lock, and the caller returns only after unlisting the job and seeing the last helper leave. A job
 * inside a task is listed only once the outermost one has no tasks left to start, so it costs nothing while
 * all threads are busy. */
#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "base/machine.h"

#define STACK_SIZE (8 * GV_MIB)

enum {
    NANOSECONDS = 1000 * 1000 * 1000,
    SPIN_TIME = 60 * 1000,        /* About what it costs to wake a sleeping thread. */
    WAIT_TIME = NANOSECONDS / 50, /* How often a waiting caller looks for an interrupt. */
};

typedef struct gv_job {
    struct gv_job *next;
    struct gv_job *root; /* The outermost job; perhaps itself. */
    gv_pool *pool;
    gv_memory *memory;
    gv_control *control;
    gv_task task;
    void *state;
    size_t count;
    _Atomic size_t next_index;
    unsigned helpers;
    atomic_bool failing;
    size_t ended_at; /* The lowest index that did not return GV_OK. */
    gv_status status;
    gv_error error;
} job;

typedef struct helper {
    gv_pool *pool;
    pthread_t thread;
} helper;

struct gv_pool {
    pthread_mutex_t lock;
    pthread_cond_t job_listed;
    pthread_cond_t news_came;
    job *jobs;
    _Atomic unsigned listings; /* Changes whenever helpers have something new to look at. */
    _Atomic unsigned news; /* Likewise for callers that wait: a helper has left, or an inner job is listed. */
    _Atomic unsigned forks; /* gv_fork_count when the lock and the threads were made. */
    unsigned size;
    unsigned started;
    bool closing;
    helper helpers[];
};

static pthread_mutex_t restart_lock = PTHREAD_MUTEX_INITIALIZER;

static void reset_restart_lock(void) {
    pthread_mutex_init(&restart_lock, NULL);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, reset_restart_lock);
}

static void start_afresh(gv_pool *pool) {
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->job_listed, NULL);
    pthread_cond_init(&pool->news_came, NULL);
    pool->jobs = NULL;
    pool->started = 0;
    pool->forks = gv_fork_count();
}

/* A forked child has none of its parent's threads, and one of them may have held the lock. */
static void lock_in_this_process(gv_pool *pool) {
    if (pool->forks != gv_fork_count()) {
        pthread_mutex_lock(&restart_lock);
        if (pool->forks != gv_fork_count()) {
            start_afresh(pool);
        }
        pthread_mutex_unlock(&restart_lock);
    }
    pthread_mutex_lock(&pool->lock);
}

gv_pool *gv_pool_create(gv_memory *memory, unsigned threads) {
    unsigned size = threads > 0 ? threads : gv_machine_processors();
    gv_pool *pool = gv_allocate_zeroed(memory, sizeof *pool + size * sizeof(helper));
    if (pool) {
        pool->size = size;
        start_afresh(pool);
    }
    return pool;
}

void gv_pool_destroy(gv_pool *pool) {
    if (!pool) {
        return;
    }
    lock_in_this_process(pool);
    pool->closing = true;
    pool->listings++;
    pthread_cond_broadcast(&pool->job_listed);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++) {
        pthread_join(pool->helpers[i].thread, NULL);
    }
    gv_free(pool);
}

unsigned gv_pool_size(const gv_pool *pool) {
    return pool ? pool->size : 1;
}

/* Waits a moment, without sleeping, for `word` to be other than `value`. */
static void spin_while_equal(const _Atomic unsigned *word, unsigned value) {
    int64_t deadline = gv_clock_now() + SPIN_TIME;
    while (atomic_load_explicit(word, memory_order_relaxed) == value && gv_clock_now() < deadline) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}

static void end_job(gv_pool *pool, job *ended, size_t index, gv_status status, const gv_error *error) {
    ended->next_index = ended->count;
    if (status != GV_STOP) {
        ended->failing = true;
    }
    pthread_mutex_lock(&pool->lock);
    if (index < ended->ended_at) {
        ended->ended_at = index;
        ended->status = status;
        ended->error = *error;
    }
    pthread_mutex_unlock(&pool->lock);
}

static void run_tasks(job *running, gv_context *context) {
    job *outer = context->job;
    const atomic_bool *outer_failing = context->failing;
    context->job = running;
    context->failing = &running->failing;
    for (size_t index; (index = running->next_index++) < running->count;) {
        gv_status status = gv_check_interrupt(context);
        if (status == GV_OK) {
            status = running->task(context, running->state, index);
        }
        if (status != GV_OK) {
            end_job(running->pool, running, index, status, &context->error);
        }
    }
    context->job = outer;
    context->failing = outer_failing;
}

/* Any, if `root` is NULL. */
static job *find_open_job(const gv_pool *pool, const job *root) {
    job *open = pool->jobs;
    while (open && (open->next_index >= open->count || (root && open->root != root))) {
        open = open->next;
    }
    return open;
}

static void tell_callers(gv_pool *pool) {
    pool->news++;
    pthread_cond_broadcast(&pool->news_came);
}

/* Called and returns with the lock held, as is the next. */
static void join_job(gv_pool *pool, job *open, gv_context *context) {
    open->helpers++;
    pthread_mutex_unlock(&pool->lock);
    run_tasks(open, context);
    pthread_mutex_lock(&pool->lock);
    if (--open->helpers == 0) {
        tell_callers(pool);
    }
}

static void wait_for_listing(gv_pool *pool) {
    unsigned seen = pool->listings;
    pthread_mutex_unlock(&pool->lock);
    spin_while_equal(&pool->listings, seen);
    pthread_mutex_lock(&pool->lock);
    while (pool->listings == seen) {
        pthread_cond_wait(&pool->job_listed, &pool->lock);
    }
}

static void *help(void *argument) {
    helper *self = argument;
    gv_pool *pool = self->pool;
    gv_context context = {.worker = (unsigned)(self - pool->helpers) + 1, .is_helper = true};
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        job *open = find_open_job(pool, NULL);
        if (!open) {
            wait_for_listing(pool);
            continue;
        }
        context.memory = open->memory;
        context.control = open->control;
        join_job(pool, open, &context);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

bool gv_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

/* If the system refuses a thread, the job gets done by those there are. */
static void list_job(gv_pool *pool, job *listed) {
    size_t wanted = GV_MIN(listed->count, pool->size) - 1;
    lock_in_this_process(pool);
    listed->next = pool->jobs;
    pool->jobs = listed;
    for (; pool->started < wanted; pool->started++) {
        helper *added = &pool->helpers[pool->started];
        added->pool = pool;
        if (!gv_thread_start(&added->thread, help, added)) {
            break;
        }
    }
    pool->listings++;
    if (listed->root != listed) {
        tell_callers(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < wanted; i++) {
        pthread_cond_signal(&pool->job_listed);
    }
}

void gv_condition_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    int64_t until = gv_clock_now() + WAIT_TIME;
    struct timespec deadline = {until / NANOSECONDS, until % NANOSECONDS};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}

/* Called and returns with the lock held. */
static void wait_for_news(gv_pool *pool, job *waiting, gv_context *context) {
    unsigned seen = pool->news;
    pthread_mutex_unlock(&pool->lock);
    spin_while_equal(&pool->news, seen);
    /* Only the caller's thread may poll; the helpers see the flag that polling raises. */
    if (pool->news == seen && gv_check_interrupt(context) != GV_OK) {
        end_job(pool, waiting, waiting->count, GV_FAILED, &context->error);
    }
    pthread_mutex_lock(&pool->lock);
    if (pool->news == seen) {
        gv_condition_wait_briefly(&pool->news_came, &pool->lock);
    }
}

/* The caller of an inner job is in the middle of a task, and so takes on no other. */
static void finish_job(gv_pool *pool, job *finished, gv_context *context) {
    pthread_mutex_lock(&pool->lock);
    job **link = &pool->jobs;
    while (*link != finished) {
        link = &(*link)->next;
    }
    *link = finished->next;
    while (finished->helpers > 0) {
        job *inner = find_open_job(pool, finished);
        if (inner) {
            join_job(pool, inner, context);
        } else {
            wait_for_news(pool, finished, context);
        }
    }
    pthread_mutex_unlock(&pool->lock);
}

/* Runs the tasks from `first` on. `root` is NULL outside any job. */
static gv_status run_together(gv_pool *pool, job *root, gv_context *context, size_t first, size_t count,
                              gv_task task, void *state) {
    job shared = {.pool = pool,
                  .memory = context->memory,
                  .control = context->control,
                  .task = task,
                  .state = state,
                  .count = GV_MIN(count, SIZE_MAX / 2), /* So that next_index cannot wrap. */
                  .next_index = first,
                  .ended_at = SIZE_MAX};
    shared.root = root ? root : &shared;
    list_job(pool, &shared);
    run_tasks(&shared, context);
    finish_job(pool, &shared, context);
    if (shared.status == GV_FAILED) {
        context->error = shared.error;
    }
    return shared.status;
}

static gv_status run_alone(gv_context *context, size_t count, gv_task task, void *state) {
    for (size_t index = 0; index < count; index++) {
        if (index > 0) {
            GV_TRY(gv_check_interrupt(context));
        }
        GV_TRY(task(context, state, index));
    }
    return GV_OK;
}

gv_status gv_parallel_for(gv_context *context, size_t count, gv_task task, void *state) {
    gv_pool *pool = context->pool;
    unsigned worker = context->worker;
    job *outer = context->job;
    /* Under a new number this thread cannot work beside those of an outer job. */
    context->job = NULL;
    context->worker = 0;
    context->pool = count == 1 ? pool : NULL;
    gv_status status = count > 1 && gv_pool_size(pool) > 1
                           ? run_together(pool, NULL, context, 0, count, task, state)
                           : run_alone(context, count, task, state);
    context->pool = pool;
    context->worker = worker;
    context->job = outer;
    return status == GV_STOP ? GV_OK : status;
}

/* The outermost job that the context's task belongs to, if threads may be left idle by it. */
static job *drained_root(const gv_context *context) {
    job *root = context->job ? context->job->root : NULL;
    return root && root->next_index >= root->count ? root : NULL;
}

gv_status gv_spread(gv_context *context, size_t count, gv_task task, void *state) {
    if (context->pool) {
        return gv_parallel_for(context, count, task, state);
    }
    gv_status status = GV_OK;
    for (size_t index = 0; index < count && status == GV_OK; index++) {
        job *root = index + 1 < count ? drained_root(context) : NULL;
        if (root) {
            status = run_together(root->pool, root, context, index, count, task, state);
            break;
        }
        GV_TRY(gv_check_interrupt(context));
        status = task(context, state, index);
    }
    return status == GV_STOP ? GV_OK : status;
}

unsigned gv_spread_width(const gv_context *context) {
    return gv_pool_size(context->job && !context->pool ? context->job->pool : context->pool);
}
