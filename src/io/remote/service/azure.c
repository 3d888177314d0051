/* Addressing and authorising Azure's requests, and understanding its refusals. */
#include "io/remote/service/azure.h"

#include <time.h>

#include "io/remote/service/signature.h"

#define API_VERSION "2020-10-02"

/* HTTP's format, which strftime would write in the program's locale. */
static const char *format_now(gv_arena *arena) {
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    return gv_arena_printf(arena, "%.3s, %02d %.3s %d %02d:%02d:%02d GMT",
                           &"SunMonTueWedThuFriSat"[3 * now.tm_wday], now.tm_mday,
                           &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * now.tm_mon], 1900 + now.tm_year,
                           now.tm_hour, now.tm_min, now.tm_sec);
}

/* `headers` has room for three more. */
static gv_status sign(const gv_azure_service *self, gv_context *context, gv_remote_call *call,
                      gv_pair *headers) {
    const gv_transfer *transfer = &call->transfer;
    gv_url parts = gv_url_split(transfer->url);
    const char *path = gv_arena_text(&call->arena, parts.path, (size_t)(parts.query - parts.path));
    const char *length =
        transfer->body_size > 0 ? gv_arena_printf(&call->arena, "%zu", transfer->body_size) : "";
    GV_NEED(path && length);
    gv_pair *end = headers + gv_pairs_sort(headers);
    end[0] = (gv_pair){"content-length", length};
    end[1] = (gv_pair){"content-type", transfer->body ? GV_CONTENT_TYPE : ""};
    end[2] = (gv_pair){"range", call->range};
    gv_signed_request request = {transfer->method, path, call->parameters, headers};
    const char *authorization;
    GV_TRY(gv_sign_azure(context, &call->arena, &request, self->account, call->credentials->secret,
                         &authorization));
    return gv_call_add_header(call, context, "Authorization", authorization);
}

static gv_status set_url(const gv_azure_service *self, gv_remote_call *call) {
    const gv_credentials *credentials = call->credentials;
    const char *signature = credentials->token && !credentials->secret ? credentials->token : "";
    signature += *signature == '?';
    const char *key = gv_url_encode(&call->arena, call->is_for_bucket ? "" : gv_object_key(call->path), "/");
    const char *query = gv_url_query(&call->arena, call->parameters);
    GV_NEED(key && query);
    GV_NEED(call->transfer.url = gv_arena_printf(
                &call->arena, "%s/%s%s%s%s%s%s%s", self->endpoint, self->container, *key ? "/" : "", key,
                *query || *signature ? "?" : "", query, *query && *signature ? "&" : "", signature));
    return GV_OK;
}

static gv_status prepare(gv_service *service, gv_context *context, gv_remote_call *call) {
    const gv_azure_service *self = (gv_azure_service *)service;
    GV_TRY(set_url(self, call));
    const char *now = format_now(&call->arena);
    GV_NEED(now);
    bool puts_whole_blob = call->transfer.body && !call->parameters[0].name;
    gv_pair headers[] = {{"x-ms-date", now},
                         {"x-ms-version", API_VERSION},
                         {puts_whole_blob ? "x-ms-blob-type" : NULL, "BlockBlob"},
                         {0},
                         {0},
                         {0},
                         {0}};
    for (const gv_pair *header = headers; header->name; header++) {
        GV_TRY(gv_call_add_header(call, context, header->name, header->value));
    }
    if (call->credentials->secret) {
        return sign(self, context, call, headers);
    }
    return call->credentials->bearer && !call->credentials->token
               ? gv_call_add_bearer(call, context, call->credentials->bearer)
               : GV_OK;
}

static const char *advise(gv_service *service, gv_remote_call *call) {
    long status = call->transfer.status;
    if (service->kind == GV_CREDENTIALS_ANONYMOUS && status / 100 == 4) {
        return "It is missing or private. Check the spelling, or set AZURE_STORAGE_KEY or "
               "AZURE_STORAGE_SAS_TOKEN in place of CREDENTIALS_KIND='Anonymous'";
    }
    if (status == 404) {
        return strcmp(call->code, "ContainerNotFound") == 0
                   ? "The container does not exist. Check its name and AZURE_STORAGE_ACCOUNT"
                   : "It does not exist. Check the spelling: names are case-sensitive and not "
                     "percent-encoded";
    }
    if (status != 401 && status != 403) {
        return NULL;
    }
    if (call->credentials->secret) {
        return "Check AZURE_STORAGE_ACCOUNT, AZURE_STORAGE_KEY and this machine's clock";
    }
    return call->credentials->token
               ? "Check that AZURE_STORAGE_SAS_TOKEN is whole, is current and permits this"
               : "Check that the bearer token is current and its role permits this";
}

gv_status gv_azure_service_open(gv_context *context, const char *location, gv_options *options,
                                gv_service **service) {
    static const gv_service_class class = {.prepare = prepare,
                                           .find_credentials = gv_azure_find_credentials,
                                           .advise = advise,
                                           .store = &gv_azure_store};
    GV_TRY(gv_service_create(context, &class, sizeof(gv_azure_service), location, options, service));
    return gv_azure_configure((gv_azure_service *)*service, context, options);
}
