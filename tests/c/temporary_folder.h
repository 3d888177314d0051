/* A folder for a group of tests, as cmocka's set-up and tear-down. The state is its path. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 8
};

static inline int make_temporary_folder(void **state) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gravel-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    *state = mkdtemp(path);
    return *state ? 0 : -1;
}

static inline int remove_inside(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static inline int empty_folder(const char *path) {
    return nftw(path, remove_inside, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static inline int remove_temporary_folder(void **state) {
    return empty_folder(*state) == 0 ? rmdir(*state) : -1;
}

static inline char *folder_before(void) {
    static char path[PATH_MAX];
    return path;
}

/* As the pair above, and the folder is the working directory meanwhile. */
static inline int enter_temporary_folder(void **state) {
    return getcwd(folder_before(), PATH_MAX) && make_temporary_folder(state) == 0 ? chdir(*state) : -1;
}

static inline int leave_temporary_folder(void **state) {
    return chdir(folder_before()) == 0 ? remove_temporary_folder(state) : -1;
}
