/* What cannot be removed is passed over, so that as little as possible remains. */
#include "io/removal.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

enum {
    OPEN_FOLDER_LIMIT = 16
};

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk) {
    (void)found;
    (void)kind;
    return remove(path) != 0 && walk->level == 0 ? -1 : 0;
}

bool gv_remove_folder(const char *folder) {
    return nftw(folder, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}
