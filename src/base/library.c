/* Nothing is ever unloaded. After a failure the next use tries again. */
#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static gv_status fail_missing(const gv_library *library, gv_context *context, const char *reason,
                              const char *name) {
    return gv_fail(context, GV_IO_ERROR, "MissingLibrary", "%s: %s%s", library->need, reason, name);
}

static gv_status find(const gv_library *library, gv_context *context, const gv_symbol *symbol) {
    for (const char *const *file = library->files; *file; file++) {
        void *handle = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
        if (!handle) {
            return fail_missing(library, context, dlerror(), "");
        }
        void *address = dlsym(handle, symbol->name);
        if (address) {
            memcpy(symbol->pointer, &address, sizeof address);
            return GV_OK;
        }
    }
    return fail_missing(library, context, "there is no function ", symbol->name);
}

static gv_status load(gv_library *library, gv_context *context) {
    for (const gv_symbol *symbol = library->symbols; symbol->name; symbol++) {
        GV_TRY(find(library, context, symbol));
    }
    library->is_loaded = library->start();
    return library->is_loaded ? GV_OK : fail_missing(library, context, "cannot start ", library->files[0]);
}

gv_status gv_library_load(gv_library *library, gv_context *context) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (library->is_loaded) {
        return GV_OK;
    }
    pthread_mutex_lock(&lock);
    gv_status status = library->is_loaded ? GV_OK : load(library, context);
    pthread_mutex_unlock(&lock);
    return status;
}
