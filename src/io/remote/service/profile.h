/* A profile in the AWS tools' `credentials` and `config` files. */
#pragma once

#include "io/remote/service.h"

/* What the files do not give is NULL. */
typedef struct gv_profile {
    bool exists;
    gv_credentials credentials;
    const char *region;
    const char *endpoint;
    const char *indirection; /* A setting by which the profile gets its keys from elsewhere. */
} gv_profile;

/* Missing files hold no profiles. */
gv_status gv_profile_read(gv_context *context, gv_arena *arena, const char *name, gv_profile *profile);
