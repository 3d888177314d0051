/* Choosing a file system by a location's scheme. */
#include "io/scheme.h"

#include <ctype.h>
#include <strings.h>

#include "io/local.h"
#include "io/remote/remote.h"

static gv_status open_local(const gv_scheme *scheme, gv_context *context, const char *location,
                            gv_options *options, gv_file_system **system) {
    (void)scheme;
    (void)context;
    (void)location;
    (void)options;
    *system = gv_local_file_system();
    return GV_OK;
}

static const gv_scheme built_in[] = {
    {"file", open_local},           {"http", gv_remote_open_web},
    {"https", gv_remote_open_web},  {"s3", gv_remote_open_s3},
    {"s3a", gv_remote_open_s3},     {"oss", gv_remote_open_s3},
    {"gs", gv_remote_open_s3},      {"gcs", gv_remote_open_s3},
    {"az", gv_remote_open_azure},   {"azure", gv_remote_open_azure},
    {"abfs", gv_remote_open_azure}, {"abfss", gv_remote_open_azure},
};

void gv_schemes_add(gv_schemes *schemes, gv_scheme *scheme) {
    scheme->next = schemes->first;
    while (!atomic_compare_exchange_weak(&schemes->first, &scheme->next, scheme)) {
    }
}

size_t gv_scheme_length(const char *location) {
    size_t length = 0;
    while (isalnum((uint8_t)location[length]) || (location[length] && strchr("+-._", location[length]))) {
        length++;
    }
    return strncmp(location + length, "://", strlen("://")) == 0 ? length : 0;
}

static bool serves(const gv_scheme *scheme, const char *location, size_t length) {
    return strlen(scheme->name) == length && strncasecmp(scheme->name, location, length) == 0;
}

gv_status gv_file_system_for(gv_context *context, const gv_schemes *schemes, const char *location,
                             gv_options *options, gv_file_system **system) {
    size_t length = gv_scheme_length(location);
    if (length == 0) {
        *system = gv_local_file_system();
        return GV_OK;
    }
    for (const gv_scheme *scheme = schemes ? schemes->first : NULL; scheme; scheme = scheme->next) {
        if (serves(scheme, location, length)) {
            return scheme->open(scheme, context, location, options, system);
        }
    }
    for (size_t i = 0; i < GV_COUNT_OF(built_in); i++) {
        if (serves(&built_in[i], location, length)) {
            return built_in[i].open(&built_in[i], context, location, options, system);
        }
    }
    return gv_fail(context, GV_IO_ERROR, "UnknownScheme",
                   "No file system serves '%.*s://'. Check the spelling, or register one for that scheme",
                   (int)length, location);
}
