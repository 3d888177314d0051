/* Setting up libcurl's handle, and collecting what it receives. The callbacks run on the loop's thread. */
#include "io/remote/http/transfer.h"

#include <stdlib.h>
#include <strings.h>

#include "io/remote/http/loop.h"

#define SOCKET_BUFFER (256 * GV_KIB)
#define MOST_SECONDS 1000000

void gv_transfer_init(gv_transfer *transfer, gv_memory *memory) {
    *transfer = (gv_transfer){.response = gv_buffer_make(memory),
                              .response_headers = gv_buffer_make(memory),
                              .ended = PTHREAD_COND_INITIALIZER};
}

void gv_transfer_release(gv_transfer *transfer) {
    if (transfer->handle && gv_loop_cancel(transfer)) {
        gv_network.curl_easy_cleanup(transfer->handle);
    }
    transfer->handle = NULL;
    gv_buffer_free(&transfer->response_headers);
}

gv_status gv_transfer_add_header(gv_transfer *transfer, gv_context *context, gv_arena *arena,
                                 const char *name, const char *value) {
    if (strpbrk(name, ": \r\n") || strpbrk(value, "\r\n")) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption",
                       "A credential or an HTTP header holds a line break, or a header's name is malformed");
    }
    struct curl_slist *header = gv_arena_new(arena, struct curl_slist);
    GV_NEED(header);
    GV_NEED(header->data = gv_arena_printf(arena, "%s: %s", name, value));
    header->next = transfer->headers;
    transfer->headers = header;
    return GV_OK;
}

const char *gv_transfer_header(const gv_transfer *transfer, const char *name) {
    const gv_buffer *lines = &transfer->response_headers;
    size_t length = strlen(name);
    for (size_t at = 0; !lines->failed && at < lines->size; at += strlen(lines->data + at) + 1) {
        const char *line = lines->data + at;
        if (strncasecmp(line, name, length) == 0 && line[length] == ':') {
            return line + length + 1 + strspn(line + length + 1, " \t");
        }
    }
    return NULL;
}

const char *gv_transfer_redirect(const gv_transfer *transfer) {
    char *url = NULL;
    gv_network.curl_easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &url);
    return url;
}

static size_t receive_header(const char *line, size_t one, size_t size, void *state) {
    (void)one;
    gv_buffer *lines = &((gv_transfer *)state)->response_headers;
    size_t length = size;
    while (length > 0 && strchr("\r\n \t", line[length - 1])) {
        length--;
    }
    /* An interim response, or a proxy's, may have come before. */
    if (length > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0) {
        lines->size = 0;
    }
    gv_buffer_append(lines, line, length);
    gv_buffer_append_byte(lines, '\0');
    return lines->failed ? 0 : size;
}

static void begin_body(gv_transfer *self) {
    long status = 0;
    curl_off_t length = 0;
    gv_network.curl_easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &status);
    gv_network.curl_easy_getinfo(self->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    const char *ranges = gv_transfer_header(self, "Accept-Ranges");
    self->is_declined = status == 200 && self->whole_limit > 0 && length > (curl_off_t)self->whole_limit &&
                        ranges && strcasecmp(ranges, "bytes") == 0;
    if (!self->is_declined && length > 0) {
        gv_buffer_reserve(&self->response, (size_t)length);
    }
}

static size_t receive_body(const char *data, size_t one, size_t size, void *state) {
    (void)one;
    gv_transfer *self = state;
    if (self->response.size == 0) {
        begin_body(self);
    }
    if (self->is_declined || self->response.failed) {
        return 0;
    }
    gv_buffer_append(&self->response, data, size);
    return self->response.failed ? 0 : size;
}

#define SET(option, value) (accepted &= gv_network.curl_easy_setopt(self->handle, option, value) == CURLE_OK)

static bool set_link(gv_transfer *self, const gv_link *link) {
    bool accepted = true;
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_TCP_KEEPALIVE, 1L);
    /* Many connections move more than one multiplexed connection does. */
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_BUFFERSIZE, (long)SOCKET_BUFFER);
    SET(CURLOPT_CONNECTTIMEOUT, (long)GV_MIN(link->connect_seconds, MOST_SECONDS));
    SET(CURLOPT_LOW_SPEED_LIMIT, 1L);
    SET(CURLOPT_LOW_SPEED_TIME, (long)GV_MIN(link->silence_seconds, MOST_SECONDS));
    SET(CURLOPT_SSL_VERIFYPEER, link->verifies ? 1L : 0L);
    SET(CURLOPT_SSL_VERIFYHOST, link->verifies ? 2L : 0L);
    if (link->certificates) {
        SET(CURLOPT_CAINFO, link->certificates);
        /* With a folder as well, libcurl would parse the file anew for each connection. */
        SET(CURLOPT_CAPATH, NULL);
    }
    if (link->avoids_proxy) {
        SET(CURLOPT_NOPROXY, "*");
    }
    return accepted;
}

static bool set_request(gv_transfer *self) {
    bool accepted = true;
    SET(CURLOPT_URL, self->url);
    SET(CURLOPT_PATH_AS_IS, 1L);
    SET(CURLOPT_USERAGENT, "gravel");
    SET(CURLOPT_CUSTOMREQUEST, self->method);
    SET(CURLOPT_HTTPHEADER, self->headers);
    if (self->body) {
        SET(CURLOPT_POSTFIELDS, self->body);
        SET(CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)self->body_size);
        SET(CURLOPT_UPLOAD_BUFFERSIZE, (long)SOCKET_BUFFER);
    }
    SET(CURLOPT_PRIVATE, self);
    SET(CURLOPT_ERRORBUFFER, self->failure);
    SET(CURLOPT_HEADERFUNCTION, receive_header);
    SET(CURLOPT_HEADERDATA, self);
    SET(CURLOPT_WRITEFUNCTION, receive_body);
    SET(CURLOPT_WRITEDATA, self);
    return accepted;
}

gv_status gv_transfer_start(gv_transfer *transfer, gv_context *context, const gv_link *link) {
    gv_transfer_release(transfer);
    transfer->response.size = 0;
    transfer->status = 0;
    transfer->is_declined = false;
    transfer->failure[0] = '\0';
    GV_NEED(transfer->handle = gv_network.curl_easy_init());
    if (!set_link(transfer, link) || !set_request(transfer)) {
        return gv_fail(context, GV_IO_ERROR, "RequestFailed", "libcurl refused to set up a request");
    }
    return gv_loop_submit(transfer, context);
}

gv_status gv_transfer_wait(gv_transfer *transfer, gv_context *context) {
    GV_TRY(gv_loop_wait(transfer, context));
    GV_TRY(gv_buffer_status(&transfer->response));
    GV_TRY(gv_buffer_status(&transfer->response_headers));
    gv_network.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
    if (transfer->is_declined) {
        transfer->result = CURLE_OK;
    }
    return GV_OK;
}
