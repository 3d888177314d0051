/* A bucket that speaks S3's protocol: on Amazon, on Alibaba's OSS, on Google Cloud Storage or anywhere else.
 */
#pragma once

#include "io/remote/call.h"

/* The names under which a provider's users know their settings, as options and as environment variables. */
typedef struct gv_s3_names {
    const char *key;
    const char *secret;
    const char *token;
    const char *endpoint;
    const char *regions[3]; /* Ended by NULL. */
} gv_s3_names;

typedef enum gv_s3_provider {
    GV_S3_AMAZON,
    GV_S3_ALIBABA,
    GV_S3_GOOGLE,
} gv_s3_provider;

/* Where requests go. */
typedef struct gv_s3_address {
    const char *base; /* The bucket's URL, with no slash at its end. */
    const char *region;
} gv_s3_address;

typedef struct gv_s3_service {
    gv_service service;
    gv_s3_provider provider;
    const gv_s3_names *const *names; /* Ended by NULL; the provider's own come first. */
    const char *bucket;
    const char *profile;
    bool names_profile;   /* By an option, which puts the profile before the environment. */
    const char *endpoint; /* NULL for Amazon's, which depends on the region. */
    bool has_given_region;
    bool has_given_style;
    bool has_path_style;
    _Atomic(const gv_s3_address *) address;
} gv_s3_service;

/* Takes the options, and sets the address and the credentials. */
gv_status gv_s3_configure(gv_s3_service *self, gv_context *context, gv_options *options);
/* As gv_service_class's. */
gv_status gv_s3_find_credentials(gv_service *service, gv_context *context, gv_arena *arena,
                                 gv_credentials *found);
/* Makes `region`, which it borrows, the one that requests go to. Needs the lock once the service is open. */
gv_status gv_s3_set_region(gv_s3_service *self, const char *region);

extern const gv_store_class gv_s3_store;
