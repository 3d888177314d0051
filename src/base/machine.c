/* The machine's size, from the kernel and from the control group that confines this process. */
#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/control_group.h"

size_t gv_machine_memory(void) {
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = gv_control_group_memory("");
    return GV_MIN(bytes, limit);
}

unsigned gv_machine_processors(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t limit = gv_control_group_processors("");
    return count > 1 ? (unsigned)GV_MIN((uint64_t)count, limit) : 1;
}

static unsigned forks;

static void count_fork(void) {
    forks++;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

unsigned gv_fork_count(void) {
    return forks;
}
