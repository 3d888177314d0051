/* Version 2 of the protocol: a session token, then the role's name, then its keys. No proxy is used. */
#include "io/remote/service/instance.h"

#include <stdlib.h>
#include <strings.h>

#include "io/remote/http/json.h"

#define DEFAULT_ENDPOINT "http://169.254.169.254"
#define ROLES "/latest/meta-data/iam/security-credentials/"

static gv_status ask(gv_context *context, gv_arena *arena, const char *method, const char *url,
                     gv_pair header, char **answer) {
    static const gv_link link = {
        .verifies = true, .avoids_proxy = true, .connect_seconds = 2, .silence_seconds = 5};
    GV_NEED(url);
    gv_status status = GV_OK;
    gv_transfer transfer;
    gv_transfer_init(&transfer, context->memory);
    transfer.method = method;
    transfer.url = url;
    transfer.body = strcmp(method, "PUT") == 0 ? "" : NULL;
    GV_TRY_DONE(gv_transfer_add_header(&transfer, context, arena, header.name, header.value));
    GV_TRY_DONE(gv_transfer_start(&transfer, context, &link));
    GV_TRY_DONE(gv_transfer_wait(&transfer, context));
    if (transfer.result != CURLE_OK) {
        GV_TRY_DONE(
            gv_fail(context, GV_IO_ERROR, "NoCredentials",
                    "The instance metadata service cannot be reached: %s. Outside EC2, choose another "
                    "CREDENTIALS_KIND",
                    gv_network.curl_easy_strerror(transfer.result)));
    }
    if (transfer.status != 200) {
        GV_TRY_DONE(
            gv_fail(context, GV_IO_ERROR, "NoCredentials",
                    "The instance metadata service answered HTTP %ld. Check that the instance has a role",
                    transfer.status));
    }
    GV_NEED_DONE(*answer = gv_text_from_buffer(arena, &transfer.response));
done:
    gv_transfer_release(&transfer);
    gv_buffer_free(&transfer.response);
    return status;
}

static gv_status take_field(gv_context *context, gv_arena *arena, const char *json, const char *name,
                            const char **value) {
    char *text = gv_arena_allocate(arena, strlen(json) + 1);
    GV_NEED(*value = text);
    if (!gv_json_text_field(json, name, text)) {
        return gv_fail(context, GV_IO_ERROR, "NoCredentials", "The instance metadata service gave no %s",
                       name);
    }
    return GV_OK;
}

gv_status gv_instance_credentials(gv_context *context, gv_arena *arena, gv_credentials *found) {
    const char *disabled = getenv("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0) {
        return gv_fail(context, GV_IO_ERROR, "NoCredentials",
                       "CREDENTIALS_KIND is 'InstanceMetadata', but AWS_EC2_METADATA_DISABLED forbids that");
    }
    const char *endpoint = NULL;
    GV_TRY(gv_setting_inherit(arena, GV_NAMES("AWS_EC2_METADATA_SERVICE_ENDPOINT"), &endpoint));
    endpoint = endpoint ? endpoint : DEFAULT_ENDPOINT;
    GV_TRY(gv_endpoint_normalise(context, arena, &endpoint));

    char *token;
    char *role;
    char *json;
    GV_TRY(ask(context, arena, "PUT", gv_arena_printf(arena, "%s/latest/api/token", endpoint),
               (gv_pair){"X-aws-ec2-metadata-token-ttl-seconds", "60"}, &token));
    gv_pair session = {"X-aws-ec2-metadata-token", token};
    GV_TRY(ask(context, arena, "GET", gv_arena_printf(arena, "%s" ROLES, endpoint), session, &role));
    role[strcspn(role, "\r\n")] = '\0';
    GV_TRY(
        ask(context, arena, "GET", gv_arena_printf(arena, "%s" ROLES "%s", endpoint, role), session, &json));
    GV_TRY(take_field(context, arena, json, "AccessKeyId", &found->key));
    GV_TRY(take_field(context, arena, json, "SecretAccessKey", &found->secret));
    return take_field(context, arena, json, "Token", &found->token);
}
