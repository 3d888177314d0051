/* The build names the libraries: the system's own or, in a wheel, one that depends on the bundled copies. */
#include "io/remote/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

gv_network_functions gv_network;

static const char *const names[] = {GV_NETWORK_LIBRARIES};
static void *handles[GV_COUNT_OF(names)];
static char failure[GV_MESSAGE_SIZE / 2];

static void *find(const char *function) {
    for (size_t i = 0; i < GV_COUNT_OF(handles); i++) {
        void *address = dlsym(handles[i], function);
        if (address) {
            return address;
        }
    }
    snprintf(failure, sizeof failure, "the function %s is missing", function);
    return NULL;
}

static void load(void) {
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        handles[i] = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
        if (!handles[i]) {
            snprintf(failure, sizeof failure, "%s", dlerror());
            return;
        }
    }
#define FIND(name) gv_network.name = find(#name);
    GV_NETWORK_FUNCTIONS(FIND)
    if (!failure[0] && gv_network.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        snprintf(failure, sizeof failure, "libcurl did not start");
    }
}

gv_status gv_network_load(gv_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (failure[0]) {
        return gv_fail(context, GV_IO_ERROR, "MissingLibrary",
                       "URLs need libcurl 7.68 or later, OpenSSL and expat to be installed: %s", failure);
    }
    return GV_OK;
}
