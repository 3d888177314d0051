/* The build names the libraries: the system's own or, in a wheel, one that depends on the bundled copies. */
#include "io/remote/libraries.h"

#include "base/library.h"

gv_network_functions gv_network;

#define SYMBOL(name) {#name, &gv_network.name},

static const char *const files[] = {GV_NETWORK_LIBRARIES, NULL};
static const gv_symbol symbols[] = {GV_NETWORK_FUNCTIONS(SYMBOL){NULL}};

static bool start(void) {
    return gv_network.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

gv_status gv_network_load(gv_context *context) {
    static gv_library library = {files, symbols, start,
                                 "URLs need libcurl 7.68 or later, OpenSSL and expat to be installed"};
    return gv_library_load(&library, context);
}
