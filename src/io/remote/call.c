/* Servers echo requests, secrets and all, so a message repeats nothing of a response but its status and its
 * one-word code. */
#include "io/remote/call.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/hash.h"

#define FIRST_PAUSE (GV_SECOND / 10)
#define LONGEST_PAUSE (20 * GV_SECOND)
#define PAUSE_STEP (GV_SECOND / 100)

enum {
    MOST_REDIRECTS = 10,
    MOST_ADAPTATIONS = 3,
    LONGEST_CODE = 48,
    MOST_DOUBLINGS = 16,
};

void gv_call_init(gv_remote_call *call, gv_service *service, const char *method, const char *action,
                  const char *path) {
    *call = (gv_remote_call){.service = service,
                             .action = action,
                             .path = path,
                             .arena = gv_arena_make(service->memory),
                             .code = ""};
    gv_transfer_init(&call->transfer, service->memory);
    call->transfer.method = method;
    if (strcmp(method, "PUT") == 0 || strcmp(method, "POST") == 0) {
        call->transfer.body = "";
    }
}

void gv_call_free(gv_remote_call *call) {
    gv_transfer_release(&call->transfer);
    gv_buffer_free(&call->transfer.response);
    gv_arena_free(&call->arena);
}

void gv_call_add_parameter(gv_remote_call *call, const char *name, const char *value) {
    size_t count = gv_pairs_sort(call->parameters);
    assert(count < GV_MOST_PARAMETERS);
    call->parameters[count] = (gv_pair){name, value};
}

gv_status gv_call_add_header(gv_remote_call *call, gv_context *context, const char *name, const char *value) {
    return gv_transfer_add_header(&call->transfer, context, &call->arena, name, value);
}

gv_status gv_call_add_bearer(gv_remote_call *call, gv_context *context, const char *token) {
    const char *value = gv_arena_printf(&call->arena, "Bearer %s", token);
    GV_NEED(value);
    return gv_call_add_header(call, context, "Authorization", value);
}

gv_status gv_call_fail(gv_remote_call *call, gv_context *context, const char *detail, const char *format,
                       ...) {
    char reason[GV_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const char *name = gv_service_name(call->service, &call->arena, call->path);
    GV_NEED(name);
    return gv_fail(context, GV_IO_ERROR, detail, "Cannot %s '%s': %s", call->action, name, reason);
}

gv_status gv_call_start(gv_remote_call *call, gv_context *context) {
    gv_service *service = call->service;
    gv_transfer *transfer = &call->transfer;
    transfer->headers = NULL;
    call->credentials = service->credentials;
    /* A store's credentials follow no redirect. A web server sees to it that its own stay at its origin. */
    if (!call->redirect || !service->class->store) {
        GV_TRY(service->class->prepare(service, context, call));
    }
    if (call->redirect) {
        transfer->url = call->redirect;
    }
    if (call->range[0]) {
        GV_TRY(gv_call_add_header(call, context, "Range", call->range));
    }
    if (transfer->body) {
        GV_TRY(gv_call_add_header(call, context, "Content-Type", GV_CONTENT_TYPE));
        /* Saves the round trip that libcurl would spend on asking whether to send. */
        GV_TRY(gv_call_add_header(call, context, "Expect", ""));
    }
    return gv_transfer_start(transfer, context, &service->link);
}

bool gv_call_ended_with(const gv_remote_call *call, long status) {
    return call->transfer.status == status && call->transfer.result == CURLE_OK;
}

static bool is_word(const char *text) {
    size_t length = 0;
    while (isalpha((uint8_t)text[length])) {
        length++;
    }
    return text[length] == '\0' && length <= LONGEST_CODE;
}

static bool has_good_status(const gv_remote_call *call) {
    return call->transfer.result == CURLE_OK && call->transfer.status / 100 == 2;
}

static gv_status read_answer(gv_remote_call *call) {
    bool is_contents = strcmp(call->transfer.method, "GET") == 0 && !call->is_for_bucket;
    call->code = "";
    if (!call->service->class->store || call->transfer.result != CURLE_OK ||
        (is_contents && has_good_status(call))) {
        return GV_OK;
    }
    GV_TRY(gv_xml_parse(&call->arena, &call->transfer.response, &call->xml));
    const char *code = gv_xml_find(&call->xml, "Error", "Code");
    if (code) {
        call->code = *code && is_word(code) ? code : "Error";
    }
    return GV_OK;
}

static bool is_about_certificates(CURLcode result) {
    return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
}

static bool is_passing(const gv_remote_call *call) {
    CURLcode result = call->transfer.result;
    long status = call->transfer.status;
    if (result != CURLE_OK) {
        return !is_about_certificates(result) && result != CURLE_URL_MALFORMAT &&
               result != CURLE_UNSUPPORTED_PROTOCOL;
    }
    /* S3 may find that it cannot complete an upload after it has sent a status of 200. */
    return status == 408 || status == 429 || (status >= 500 && status != 501) || status == 200 ||
           strcmp(call->code, "RequestTimeout") == 0;
}

/* Doubles each time, with jitter so that requests which failed together do not return together. */
static gv_status back_off(const gv_remote_call *call, gv_context *context) {
    int64_t now = gv_clock_now();
    int64_t pause = FIRST_PAUSE << GV_MIN(call->retry_count, MOST_DOUBLINGS);
    pause = GV_MIN(pause, LONGEST_PAUSE);
    pause -= (int64_t)(gv_hash_word((uint64_t)now) % (uint64_t)(pause / 2));
    const char *asked = gv_transfer_header(&call->transfer, "Retry-After");
    int64_t seconds = asked ? strtol(asked, NULL, 10) : 0;
    if (seconds > 0) {
        pause = GV_MAX(pause, GV_MIN(seconds, LONGEST_PAUSE / GV_SECOND) * GV_SECOND);
    }
    while (gv_clock_now() < now + pause) {
        GV_TRY(gv_check_interrupt(context));
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_STEP}, NULL);
    }
    return GV_OK;
}

static gv_status follow(gv_remote_call *call, gv_context *context, const char *target) {
    if (++call->redirect_count > MOST_REDIRECTS) {
        return gv_call_fail(call, context, "RequestFailed", "it was redirected more than %d times",
                            MOST_REDIRECTS);
    }
    if (!gv_url_has_scheme(target, "https") &&
        !(gv_url_has_scheme(target, "http") && gv_url_has_scheme(call->transfer.url, "http"))) {
        return gv_call_fail(call, context, "RequestFailed",
                            "it is redirected to a URL that is not HTTPS. If you trust that URL, name it");
    }
    GV_NEED(call->redirect = gv_arena_text(&call->arena, target, strlen(target)));
    return GV_OK;
}

static bool adapt(gv_remote_call *call, const gv_context *context) {
    gv_service *service = call->service;
    long status = call->transfer.status;
    if (call->transfer.result != CURLE_OK || call->adaptation_count++ >= MOST_ADAPTATIONS) {
        return false;
    }
    /* The target of an earlier call's redirect may have been a signed URL that has since expired. */
    if (call->redirect && call->redirect_count == 0) {
        call->redirect = NULL;
        return true;
    }
    if (service->class->adapt && service->class->adapt(service, call)) {
        return true;
    }
    return (status == 400 || status == 401 || status == 403) &&
           gv_service_renew(service, context, call->credentials);
}

static gv_status explain_silence(gv_remote_call *call, gv_context *context, const char *attempts) {
    const gv_transfer *transfer = &call->transfer;
    const char *advice = "Check the host's name, the endpoint and the network";
    if (is_about_certificates(transfer->result)) {
        advice = "Check the host's name, or set CA_CERT_FILE to a file with the authority that signed its "
                 "certificate";
    } else if (transfer->result == CURLE_OPERATION_TIMEDOUT) {
        advice = "If the server is just slow, raise CONNECT_TIMEOUT or REQUEST_TIMEOUT";
    } else if (transfer->result == CURLE_SSL_CONNECT_ERROR) {
        advice = "If the server has no TLS, write http:// before its name";
    }
    const char *cause =
        transfer->failure[0] ? transfer->failure : gv_network.curl_easy_strerror(transfer->result);
    return gv_call_fail(call, context, "RequestFailed", "%s%s. %s", cause, attempts, advice);
}

static gv_status explain(gv_remote_call *call, gv_context *context) {
    const char *attempts = call->retry_count == 0
                               ? ""
                               : gv_arena_printf(&call->arena, " after %llu attempts",
                                                 (unsigned long long)call->retry_count + 1);
    GV_NEED(attempts);
    if (call->transfer.result != CURLE_OK) {
        return explain_silence(call, context, attempts);
    }
    long status = call->transfer.status;
    const char *advice = call->service->class->advise(call->service, call);
    if (!advice) {
        advice = is_passing(call) ? "Try again later, or raise MAX_RETRIES" : "Check the URL and the options";
    }
    const char *detail = status == 401 || status == 403 ? "AccessDenied" : "RequestFailed";
    return gv_call_fail(call, context, status == 404 ? "FileNotFound" : detail, "HTTP %ld%s%s%s. %s", status,
                        call->code[0] ? " " : "", call->code, attempts, advice);
}

gv_status gv_call_wait(gv_remote_call *call, gv_context *context) {
    gv_transfer *transfer = &call->transfer;
    for (;;) {
        GV_TRY(gv_transfer_wait(transfer, context));
        GV_TRY(read_answer(call));
        if (has_good_status(call) && !call->code[0]) {
            return GV_OK;
        }
        const char *target = gv_transfer_redirect(transfer);
        /* A store that explains its redirect wants a new signature, which following cannot give. */
        if (target && strcmp(transfer->method, "GET") == 0 && !call->code[0]) {
            GV_TRY(follow(call, context, target));
        } else if (is_passing(call) && call->retry_count < call->service->retries) {
            GV_TRY(back_off(call, context));
            call->retry_count++;
        } else if (is_passing(call) || !adapt(call, context)) {
            return explain(call, context);
        }
        GV_TRY(gv_call_start(call, context));
    }
}

gv_status gv_call_run(gv_remote_call *call, gv_context *context) {
    GV_TRY(gv_call_start(call, context));
    return gv_call_wait(call, context);
}

gv_status gv_call_send(gv_remote_call *call, gv_context *context, gv_buffer *body) {
    GV_TRY(gv_buffer_status(body));
    call->transfer.body = gv_buffer_text(body);
    call->transfer.body_size = body->size;
    return gv_call_run(call, context);
}
