/* Versions are compared here rather than by If-Match, which many servers ignore. */
#include "io/remote/read/fetch.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"

enum {
    PARTIAL_CONTENT = 206,
    RANGE_NOT_SATISFIABLE = 416,
};

static void ask_range(gv_remote_call *call, uint64_t offset, size_t size) {
    snprintf(call->range, sizeof call->range, "bytes=%" PRIu64 "-%" PRIu64, offset, offset + size - 1);
}

static uint64_t version_of(const gv_transfer *transfer, uint64_t size) {
    const char *tag = gv_transfer_header(transfer, "ETag");
    tag = tag ? tag : gv_transfer_header(transfer, "Last-Modified");
    return gv_hash_combine(tag ? gv_hash_bytes(tag, strlen(tag)) : 0, size);
}

/* False if the answer is partial and does not say rightly which part it is. */
static bool read_stamp(gv_fetch *fetch, gv_stamp *stamp) {
    const gv_transfer *transfer = &fetch->call.transfer;
    *stamp = (gv_stamp){.size = transfer->response.size,
                        .redirect = fetch->call.redirect,
                        .is_whole = transfer->status != PARTIAL_CONTENT};
    fetch->offset = 0;
    if (!stamp->is_whole && transfer->response.size > 0) {
        const char *range = gv_transfer_header(transfer, "Content-Range");
        uint64_t last;
        if (!range ||
            sscanf(range, "bytes %" SCNu64 "-%" SCNu64 "/%" SCNu64, &fetch->offset, &last, &stamp->size) !=
                3 ||
            last >= stamp->size || last < fetch->offset ||
            last - fetch->offset != transfer->response.size - 1) {
            return false;
        }
    }
    stamp->version = version_of(transfer, stamp->size);
    return true;
}

static gv_status fail_range(gv_remote_call *call, gv_context *context) {
    return gv_call_fail(call, context, "RequestFailed",
                        "the server answered with another range of bytes than it was asked for");
}

gv_status gv_fetch_start_first(gv_fetch *fetch, gv_context *context, uint64_t listed_size, size_t size) {
    gv_remote_call *call = &fetch->call;
    call->transfer.whole_limit = size;
    if (call->service->class->has_suffix_ranges) {
        snprintf(call->range, sizeof call->range, "bytes=-%zu", size);
    } else {
        ask_range(call, listed_size - GV_MIN(listed_size, size), size);
    }
    return gv_call_start(call, context);
}

/* Azure keeps a folder as an empty blob with a mark. */
static bool is_folder_mark(const gv_transfer *transfer) {
    const char *mark = gv_transfer_header(transfer, "x-ms-meta-hdi_isfolder");
    return mark && strcmp(mark, "true") == 0;
}

/* Servers that know only plain ranges ignore or refuse one from the end, and an empty object satisfies no
 * range at all. So each attempt asks for something simpler: the tail, the head, everything. */
gv_status gv_fetch_finish_first(gv_fetch *fetch, gv_context *context, gv_stamp *stamp) {
    gv_remote_call *call = &fetch->call;
    for (;;) {
        gv_status status = gv_call_wait(call, context);
        if (status == GV_OK && !call->transfer.is_declined && read_stamp(fetch, stamp)) {
            return is_folder_mark(&call->transfer)
                       ? gv_call_fail(call, context, "FileNotFound", "it is a folder")
                       : GV_OK;
        }
        bool dislikes_range = status == GV_OK || gv_call_ended_with(call, RANGE_NOT_SATISFIABLE) ||
                              (!call->service->class->store &&
                               (gv_call_ended_with(call, 400) || gv_call_ended_with(call, 501)));
        if (!dislikes_range || !call->range[0]) {
            return status == GV_OK ? fail_range(call, context) : status;
        }
        if (call->transfer.whole_limit > 0) {
            ask_range(call, 0, call->transfer.whole_limit);
        } else {
            call->range[0] = '\0';
        }
        call->transfer.whole_limit = 0;
        GV_TRY(gv_call_start(call, context));
    }
}

gv_status gv_fetch_start(gv_fetch *fetch, gv_context *context, const gv_stamp *stamp, uint64_t offset,
                         size_t size) {
    gv_remote_call *call = &fetch->call;
    fetch->offset = offset;
    call->redirect = stamp->redirect;
    if (!stamp->is_whole) {
        ask_range(call, offset, size);
    }
    GV_NEED(gv_buffer_reserve(&call->transfer.response, size));
    return gv_call_start(call, context);
}

gv_status gv_fetch_finish(gv_fetch *fetch, gv_context *context, const gv_stamp *stamp, size_t size) {
    gv_remote_call *call = &fetch->call;
    gv_buffer *bytes = &call->transfer.response;
    uint64_t wanted = fetch->offset;
    gv_stamp now = {0};
    gv_status status = gv_call_wait(call, context);
    if (status != GV_OK && !gv_call_ended_with(call, RANGE_NOT_SATISFIABLE) &&
        !gv_call_ended_with(call, 404)) {
        return status;
    }
    if (status == GV_OK && !read_stamp(fetch, &now)) {
        return fail_range(call, context);
    }
    if (status != GV_OK || now.version != stamp->version) {
        return gv_call_fail(call, context, "FileChanged",
                            "it changed while it was being read. Run the statement again");
    }
    if (wanted < fetch->offset || wanted - fetch->offset >= bytes->size) {
        return fail_range(call, context);
    }
    /* A cache on the way may answer with more than it was asked for. */
    size_t skipped = wanted - fetch->offset;
    bytes->size = GV_MIN(bytes->size - skipped, size);
    if (skipped > 0) {
        memmove(bytes->data, bytes->data + skipped, bytes->size);
    }
    fetch->offset = wanted;
    return GV_OK;
}
