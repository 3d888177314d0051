/* A request that is seen through: signed, redirected, retried and, if it fails, explained. The first attempt
 * runs in the background; any others are made by the thread that waits. A call must not move once it is
 * started, and belongs to one thread at a time. */
#pragma once

#include "io/remote/service.h"

#define GV_CONTENT_TYPE "application/octet-stream"
#define GV_SECOND INT64_C(1000000000)

enum {
    GV_MOST_PARAMETERS = 6,
    GV_RANGE_TEXT_SIZE = 48,
};

struct gv_remote_call {
    gv_service *service;
    const char *action; /* For messages: "read", "list", "write". */
    const char *path;
    bool is_for_bucket; /* The path only names it in messages. */
    gv_pair parameters[GV_MOST_PARAMETERS + 1];
    char range[GV_RANGE_TEXT_SIZE]; /* The header's value, or empty. */
    /* Where to go instead of the path. Set by a redirect, or beforehand from an earlier call's. */
    const char *redirect;
    gv_transfer transfer; /* The caller may set its body and its `whole_limit`. */
    gv_arena arena;

    const gv_credentials *credentials; /* Of the last attempt. */
    const void *address;               /* The service's own note of where that went. */
    gv_xml xml;                        /* The response, unless it is a file's contents. */
    const char *code;                  /* The service's word for a refusal, or empty. */
    uint64_t retry_count;
    unsigned redirect_count;
    unsigned adaptation_count;
};

void gv_call_init(gv_remote_call *call, gv_service *service, const char *method, const char *action,
                  const char *path);
void gv_call_free(gv_remote_call *call);

/* Both texts are borrowed. */
void gv_call_add_parameter(gv_remote_call *call, const char *name, const char *value);
gv_status gv_call_add_header(gv_remote_call *call, gv_context *context, const char *name, const char *value);
gv_status gv_call_add_bearer(gv_remote_call *call, gv_context *context, const char *token);

gv_status gv_call_start(gv_remote_call *call, gv_context *context);
/* Succeeds on a status of 2xx. Details of failures are "FileNotFound", "AccessDenied" and "RequestFailed". */
gv_status gv_call_wait(gv_remote_call *call, gv_context *context);
gv_status gv_call_run(gv_remote_call *call, gv_context *context);
/* Runs it with a body, which must outlive the call. */
gv_status gv_call_send(gv_remote_call *call, gv_context *context, gv_buffer *body);

/* Whether the server's last word was `status`. */
bool gv_call_ended_with(const gv_remote_call *call, long status);
/* Fails with "Cannot <action> '<name>': " and the rest. */
gv_status gv_call_fail(gv_remote_call *call, gv_context *context, const char *detail, const char *format, ...)
    GV_PRINTF(4);
