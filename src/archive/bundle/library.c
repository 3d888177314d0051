/* The build names the library: the system's own or, in a wheel, one that depends on the bundled copy. */
#include "archive/bundle/library.h"

#include <strings.h>

#include "base/library.h"
#include "io/scheme.h"

gv_libarchive_functions gv_libarchive;

#define SYMBOL(name) {#name, &gv_libarchive.name},

static const char *const files[] = {GV_BUNDLE_LIBRARY, NULL};
static const gv_symbol symbols[] = {GV_LIBARCHIVE_FUNCTIONS(SYMBOL){NULL}};

static bool start(void) {
    gv_libarchive.locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return true;
}

gv_status gv_bundle_load(gv_context *context) {
    static gv_library library = {files, symbols, start,
                                 "Zip and tar files need libarchive 3 to be installed"};
    return gv_library_load(&library, context);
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
