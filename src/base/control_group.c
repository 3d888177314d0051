/* A container usually sees its own group as the top one. A service or a batch job sees all of them, and finds
 * its place in /proc/self/cgroup. */
#include "base/control_group.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LINE_SIZE = 1024
};

/* The process's group in one hierarchy, or "". That of version 2 has an empty list of controllers. */
static void find_group(const char *root, const char *controller, char group[LINE_SIZE]) {
    char path[PATH_MAX];
    char line[LINE_SIZE];
    char marker[LINE_SIZE];
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    snprintf(marker, sizeof marker, ":%s:", controller);
    FILE *file = fopen(path, "re");
    group[0] = '\0';
    while (file && fgets(line, sizeof line, file)) {
        const char *found = strstr(line, marker);
        if (found) {
            found += strlen(marker);
            snprintf(group, LINE_SIZE, "%.*s", (int)strcspn(found, "\n"), found);
        }
    }
    if (file) {
        fclose(file);
    }
}

/* A file holds a number, a quota and its period, or "max". */
static uint64_t read_limit(const char *path) {
    char line[LINE_SIZE] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
    char *rest;
    uint64_t amount = strtoull(line, &rest, 10);
    uint64_t period = strtoull(rest, NULL, 10);
    return amount == 0 ? UINT64_MAX : gv_divide_up(amount, GV_MAX(period, 1));
}

static uint64_t least_limit(const char *root, const char *controller, const char *name) {
    char group[LINE_SIZE];
    find_group(root, controller, group);
    uint64_t least = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s/sys/fs/cgroup/%s%s/%s", root, controller, group, name);
        uint64_t limit = read_limit(path);
        least = GV_MIN(least, limit);
    }
    return least;
}

uint64_t gv_control_group_memory(const char *root) {
    uint64_t limit = least_limit(root, "", "memory.max");
    return limit < UINT64_MAX ? limit : least_limit(root, "memory", "memory.limit_in_bytes");
}

uint64_t gv_control_group_processors(const char *root) {
    return least_limit(root, "", "cpu.max");
}
