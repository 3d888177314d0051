/* The size of each thread's stack, measured once. */
#include "base/stack.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#define FULL_STACK (4 * GV_MIB)

static size_t measure(void) {
    size_t size = FULL_STACK;
    struct rlimit limit;
    pthread_attr_t attributes;
    /* For the first thread, pthread_getattr_np would read the list of all the process's mappings. */
    if (gettid() == getpid()) {
        size = getrlimit(RLIMIT_STACK, &limit) == 0 ? limit.rlim_cur : size;
    } else if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
    return GV_MIN(size, FULL_STACK);
}

uint32_t gv_stack_limit(uint32_t limit) {
    static _Thread_local size_t size;
    if (GV_UNLIKELY(size == 0)) {
        size = measure();
    }
    return (uint32_t)(limit * size / FULL_STACK);
}

const char *gv_stack_advice(void) {
    return gv_stack_limit(FULL_STACK) < FULL_STACK ? ", or run it on a thread with a stack of 4 MiB" : "";
}
