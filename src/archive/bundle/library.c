/* The build names the library: the system's own or, in a wheel, one that depends on the bundled copy. */
#include "archive/bundle/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>

#include "io/scheme.h"

gv_libarchive_functions gv_libarchive;

static char failure[GV_MESSAGE_SIZE / 2];

static void *noting_failure(void *found) {
    if (!found) {
        snprintf(failure, sizeof failure, "%s", dlerror());
    }
    return found;
}

static void load(void) {
    void *handle = noting_failure(dlopen(GV_BUNDLE_LIBRARY, RTLD_LAZY | RTLD_LOCAL));
    if (handle) {
#define FIND(name) gv_libarchive.name = noting_failure(dlsym(handle, #name));
        GV_LIBARCHIVE_FUNCTIONS(FIND)
        gv_libarchive.locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    }
}

gv_status gv_bundle_load(gv_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (failure[0]) {
        return gv_fail(context, GV_IO_ERROR, "MissingLibrary",
                       "Zip and tar files need libarchive 3 to be installed: %s", failure);
    }
    return GV_OK;
}

gv_bundle_kind gv_bundle_kind_of(const char *location) {
    static const struct {
        const char *suffix;
        gv_bundle_kind kind;
    } kinds[] = {{".zip", GV_BUNDLE_ZIP},
                 {".tar", GV_BUNDLE_TAR},
                 {".tar.gz", GV_BUNDLE_TAR_GZIP},
                 {".tgz", GV_BUNDLE_TAR_GZIP}};
    size_t end = gv_scheme_length(location) > 0 ? strcspn(location, "?") : strlen(location);
    for (size_t i = 0; i < GV_COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].suffix);
        if (end > length && strncasecmp(location + end - length, kinds[i].suffix, length) == 0) {
            return kinds[i].kind;
        }
    }
    return GV_NO_BUNDLE;
}
