/* Signing requests: AWS Signature Version 4, which OSS and Google Cloud Storage accept too, and Azure's
 * Shared Key. Both functions give the value of the Authorization header, and depend on nothing but their
 * arguments. */
#pragma once

#include "base/context.h"
#include "io/remote/http/url.h"

typedef struct gv_signed_request {
    const char *method;
    const char *path;    /* Encoded, as it is sent. */
    gv_pair *parameters; /* Not encoded. These two get sorted. */
    gv_pair *headers;    /* With names in lower case. */
} gv_signed_request;

/* Signs all of the headers, among which are "x-amz-date" and "x-amz-content-sha256". */
gv_status gv_sign_s3(gv_arena *arena, const gv_signed_request *request, const char *region, const char *key,
                     const char *secret, const char **authorization);

/* `key` is in Base64. */
gv_status gv_sign_azure(gv_context *context, gv_arena *arena, const gv_signed_request *request,
                        const char *account, const char *key, const char **authorization);
