/* One HTTP request and its response, moved in the background. Nothing here retries or follows a redirect. */
#pragma once

#include <pthread.h>

#include "io/remote/http/url.h"
#include "io/remote/libraries.h"

/* How to connect. */
typedef struct gv_link {
    const char *certificates; /* A file of authorities, or NULL for libcurl's own choice. */
    bool verifies;
    bool avoids_proxy;
    uint64_t connect_seconds;
    uint64_t silence_seconds; /* How long a request may go without moving a byte. */
} gv_link;

typedef enum gv_transfer_state {
    GV_TRANSFER_IDLE,
    GV_TRANSFER_QUEUED,
    GV_TRANSFER_ACTIVE,
} gv_transfer_state;

typedef struct gv_transfer {
    /* The request, borrowed until the transfer has ended. */
    const char *method;
    const char *url;
    struct curl_slist *headers;
    const void *body;
    size_t body_size;
    /* If not 0, a longer whole file is not received from a server which says that it serves ranges. */
    size_t whole_limit;

    /* The outcome. */
    CURLcode result;
    long status;
    bool is_declined; /* Because of `whole_limit`; the headers are there. */
    gv_buffer response;
    gv_buffer response_headers; /* Lines, each ended by a NUL. */
    char failure[CURL_ERROR_SIZE];

    CURL *handle;
    /* The rest is under the lock of http/loop.c. */
    gv_transfer_state state;
    bool is_awaited;
    bool is_cancelled;
    unsigned era;
    pthread_cond_t ended;
    struct gv_transfer *next;
} gv_transfer;

void gv_transfer_init(gv_transfer *transfer, gv_memory *memory);
/* Stops it if need be. The response's body stays, for the caller to take or to free. */
void gv_transfer_release(gv_transfer *transfer);

/* Adds a header to the next request. */
gv_status gv_transfer_add_header(gv_transfer *transfer, gv_context *context, gv_arena *arena,
                                 const char *name, const char *value);

/* Returns at once. A transfer that has ended may be started again. */
gv_status gv_transfer_start(gv_transfer *transfer, gv_context *context, const gv_link *link);
/* Fails only if the statement is interrupted or out of memory: `result` and `status` tell the rest. */
gv_status gv_transfer_wait(gv_transfer *transfer, gv_context *context);

/* A header of the response, or NULL. */
const char *gv_transfer_header(const gv_transfer *transfer, const char *name);
/* The absolute URL that the response redirects to, or NULL. Valid until the next start. */
const char *gv_transfer_redirect(const gv_transfer *transfer);
