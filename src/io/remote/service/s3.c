/* Addressing and signing S3's requests, and understanding its refusals. */
#include "io/remote/service/s3.h"

#include <time.h>

#include "io/remote/service/digest.h"
#include "io/remote/service/signature.h"

static gv_status sign(gv_remote_call *call, gv_context *context, const gv_s3_address *address) {
    const gv_credentials *credentials = call->credentials;
    gv_transfer *transfer = &call->transfer;
    gv_url parts = gv_url_split(transfer->url);
    const char *host = gv_arena_text(&call->arena, parts.host, (size_t)(parts.path - parts.host));
    const char *path = gv_arena_text(&call->arena, parts.path, (size_t)(parts.query - parts.path));
    GV_NEED(host && path);
    gv_digest body;
    GV_TRY(gv_digest_hash(transfer->body, transfer->body_size, &body));
    gv_digest_text body_hash = gv_digest_hexadecimal(&body);
    char now[sizeof "20130524T000000Z"];
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));

    gv_pair headers[] = {{"host", host},
                         {"x-amz-content-sha256", body_hash.text},
                         {"x-amz-date", now},
                         {credentials->token ? "x-amz-security-token" : NULL, credentials->token},
                         {0},
                         {0}};
    for (const gv_pair *header = headers; header->name; header++) {
        GV_TRY(gv_call_add_header(call, context, header->name, header->value));
    }
    if (transfer->body) {
        headers[gv_pairs_sort(headers)] = (gv_pair){"content-type", GV_CONTENT_TYPE};
    }
    gv_signed_request request = {transfer->method, path, call->parameters, headers};
    const char *authorization;
    GV_TRY(gv_sign_s3(&call->arena, &request, address->region, credentials->key, credentials->secret,
                      &authorization));
    return gv_call_add_header(call, context, "Authorization", authorization);
}

static gv_status prepare(gv_service *service, gv_context *context, gv_remote_call *call) {
    const gv_s3_address *address = ((gv_s3_service *)service)->address;
    call->address = address;
    const char *key = gv_url_encode(&call->arena, call->is_for_bucket ? "" : gv_object_key(call->path), "/");
    const char *query = gv_url_query(&call->arena, call->parameters);
    GV_NEED(key && query);
    GV_NEED(call->transfer.url =
                gv_arena_printf(&call->arena, "%s/%s%s%s", address->base, key, *query ? "?" : "", query));
    if (call->credentials->key) {
        return sign(call, context, address);
    }
    return call->credentials->bearer ? gv_call_add_bearer(call, context, call->credentials->bearer) : GV_OK;
}

static bool has_code(const gv_remote_call *call, const char *const *codes) {
    for (; *codes; codes++) {
        if (strcmp(call->code, *codes) == 0) {
            return true;
        }
    }
    return false;
}

/* What a refusal names as the right region or endpoint, if that is fit to be used and shown. */
static const char *checked_label(gv_remote_call *call, const char *text) {
    gv_context quiet = {.memory = call->service->memory};
    const char *label = NULL;
    return text && gv_label_copy(&quiet, &call->arena, "", text, strlen(text), &label) == GV_OK ? label
                                                                                                : NULL;
}

/* The bucket's region, if the refusal says that it is another than the one tried. */
static const char *other_region(gv_remote_call *call) {
    const char *region = gv_transfer_header(&call->transfer, "x-amz-bucket-region");
    region = checked_label(call, region ? region : gv_xml_find(&call->xml, "Error", "Region"));
    const gv_s3_address *tried = call->address;
    return region && call->transfer.status != 404 && strcmp(region, tried->region) != 0 ? region : NULL;
}

/* A region that the statement did not name was only a guess. */
static bool adapt(gv_service *service, gv_remote_call *call) {
    gv_s3_service *self = (gv_s3_service *)service;
    const char *region = other_region(call);
    if (!region || self->has_given_region) {
        return false;
    }
    pthread_mutex_lock(&service->lock);
    region = gv_arena_text(&service->arena, region, strlen(region));
    bool has_moved = region && gv_s3_set_region(self, region) == GV_OK;
    pthread_mutex_unlock(&service->lock);
    return has_moved;
}

static const char *advise_on_place(const gv_s3_service *self, gv_remote_call *call) {
    const char *option = self->names[0]->regions[0];
    const char *region = other_region(call);
    const char *endpoint = checked_label(call, gv_xml_find(&call->xml, "Error", "Endpoint"));
    if (region) {
        return gv_arena_printf(&call->arena, "The bucket is in another region. Set %s='%s'%s", option, region,
                               self->endpoint ? ", and check that the endpoint serves it" : "");
    }
    if (endpoint) {
        size_t length = strlen(self->bucket);
        endpoint += strncmp(endpoint, self->bucket, length) == 0 && endpoint[length] == '.' ? length + 1 : 0;
        return gv_arena_printf(&call->arena, "The bucket is in another region. Set ENDPOINT_OVERRIDE='%s'",
                               endpoint);
    }
    if (call->transfer.status / 100 == 3 ||
        has_code(call, GV_NAMES("AuthorizationHeaderMalformed", "IllegalLocationConstraintException"))) {
        return gv_arena_printf(&call->arena, "The bucket may be in another region. Check %s and the endpoint",
                               option);
    }
    return NULL;
}

static const char *advise_on_access(const gv_s3_service *self, gv_remote_call *call) {
    const gv_s3_names *names = self->names[0];
    gv_arena *arena = &call->arena;
    if (!call->credentials->key && !call->credentials->bearer) {
        return gv_arena_printf(arena, "The request was anonymous. For private data, set %s and %s",
                               names->key, names->secret);
    }
    if (has_code(call, GV_NAMES("InvalidAccessKeyId"))) {
        return gv_arena_printf(arena,
                               "The key is not known there. Check %s and the endpoint; a temporary key "
                               "needs %s too",
                               names->key, names->token);
    }
    if (has_code(call, GV_NAMES("SignatureDoesNotMatch"))) {
        return gv_arena_printf(arena, "The secret does not belong to the key. Check %s", names->secret);
    }
    if (has_code(call, GV_NAMES("RequestTimeTooSkewed"))) {
        return "This machine's clock is wrong. Set it";
    }
    return "Check that the credentials are current and have permission for this bucket and key. Without "
           "permission to list, a missing object is refused like this too";
}

static const char *advise(gv_service *service, gv_remote_call *call) {
    const gv_s3_service *self = (gv_s3_service *)service;
    long status = call->transfer.status;
    const char *place = advise_on_place(self, call);
    if (place) {
        return place;
    }
    if (has_code(call, GV_NAMES("ExpiredToken", "SecurityTokenExpired", "InvalidToken", "InvalidTokenId",
                                "InvalidSecurityToken", "TokenRefreshRequired"))) {
        return gv_arena_printf(&call->arena, "The session token has expired or is not valid. Renew %s",
                               self->names[0]->token);
    }
    if (has_code(call, GV_NAMES("NoSuchBucket"))) {
        return "The bucket does not exist. Check its name and the endpoint";
    }
    if (status == 404) {
        return "It does not exist. Check the spelling: keys are case-sensitive and not percent-encoded";
    }
    return status == 401 || status == 403 ? advise_on_access(self, call) : NULL;
}

gv_status gv_s3_service_open(gv_context *context, const char *location, gv_options *options,
                             gv_service **service) {
    static const gv_service_class class = {.prepare = prepare,
                                           .find_credentials = gv_s3_find_credentials,
                                           .adapt = adapt,
                                           .advise = advise,
                                           .store = &gv_s3_store,
                                           .has_suffix_ranges = true};
    GV_TRY(gv_service_create(context, &class, sizeof(gv_s3_service), location, options, service));
    return gv_s3_configure((gv_s3_service *)*service, context, options);
}
