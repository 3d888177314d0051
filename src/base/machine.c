/* The machine's size, from the kernel and from the control group that confines this process. */
#include "base/machine.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Reads the one or two numbers of a control group's file. "max" and a missing file give zeros. */
static void read_limit(const char *path, uint64_t numbers[2]) {
    char line[64] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
    char *rest;
    numbers[0] = strtoull(line, &rest, 10);
    numbers[1] = strtoull(rest, NULL, 10);
}

size_t gv_machine_memory(void) {
    static const char *const limits[] = {"/sys/fs/cgroup/memory.max",
                                         "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < GV_COUNT_OF(limits); i++) {
        uint64_t limit[2];
        read_limit(limits[i], limit);
        if (limit[0] > 0 && limit[0] < bytes) {
            bytes = limit[0];
        }
    }
    return bytes;
}

unsigned gv_machine_processors(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t processors = (uint64_t)GV_MAX(count, 1);
    uint64_t quota_and_period[2];
    read_limit("/sys/fs/cgroup/cpu.max", quota_and_period);
    if (quota_and_period[0] > 0 && quota_and_period[1] > 0) {
        processors = GV_MIN(processors, gv_divide_up(quota_and_period[0], quota_and_period[1]));
    }
    return (unsigned)processors;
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
