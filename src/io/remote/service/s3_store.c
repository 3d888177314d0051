/* S3's listings (ListObjectsV2) and multipart uploads. */
#include <stdlib.h>

#include "io/remote/service/s3.h"

enum {
    ABORT_SECONDS = 5
};

static void ask_page(gv_remote_call *call, const gv_page *page) {
    gv_call_add_parameter(call, "list-type", "2");
    /* A key may hold characters that XML cannot. */
    gv_call_add_parameter(call, "encoding-type", "url");
    gv_call_add_parameter(call, "prefix", page->prefix);
    gv_call_add_parameter(call, "max-keys", page->is_probe ? "1" : "1000");
    if (!page->is_recursive) {
        gv_call_add_parameter(call, "delimiter", "/");
    }
    if (page->token) {
        gv_call_add_parameter(call, "continuation-token", page->token);
    }
}

static gv_status read_page(gv_remote_call *call, gv_context *context, gv_page *page) {
    const char *truncated = gv_xml_find(&call->xml, "ListBucketResult", "IsTruncated");
    bool has_more = truncated && strcmp(truncated, "true") == 0;
    page->token = has_more ? gv_xml_find(&call->xml, "ListBucketResult", "NextContinuationToken") : NULL;
    if (!gv_xml_find(&call->xml, "", "ListBucketResult") || (has_more && !page->token)) {
        return gv_call_fail(
            call, context, "RequestFailed",
            "the answer is not a listing of S3's version 2. Check the endpoint and PATH_STYLE");
    }
    bool is_encoded = gv_xml_find(&call->xml, "ListBucketResult", "EncodingType");
    gv_entry entry = {0};
    GV_EACH (element, call->xml) {
        if (gv_xml_is(element, "Contents", "Key") || gv_xml_is(element, "CommonPrefixes", "Prefix")) {
            if (is_encoded) {
                gv_url_decode(element->text);
            }
            entry.path = element->text;
            entry.is_folder = strcmp(element->name, "Prefix") == 0;
        } else if (gv_xml_is(element, "Contents", "Size")) {
            entry.size = strtoull(element->text, NULL, 10);
        } else if (entry.path && strcmp(element->parent, "ListBucketResult") == 0) {
            GV_TRY(gv_push(&call->arena, &page->entries, entry));
            entry = (gv_entry){0};
        }
    }
    return GV_OK;
}

static gv_status begin_upload(gv_service *service, gv_context *context, gv_multipart *upload) {
    gv_status status = GV_OK;
    gv_remote_call call;
    gv_call_init(&call, service, "POST", "write", upload->path);
    gv_call_add_parameter(&call, "uploads", "");
    GV_TRY_DONE(gv_call_run(&call, context));
    const char *id = gv_xml_find(&call.xml, "InitiateMultipartUploadResult", "UploadId");
    if (!id) {
        status =
            gv_call_fail(&call, context, "RequestFailed", "the server began no upload. Check the endpoint");
        goto done;
    }
    GV_NEED_DONE(upload->id = gv_arena_text(&upload->arena, id, strlen(id)));
done:
    gv_call_free(&call);
    return status;
}

static gv_status address_part(gv_remote_call *call, const gv_multipart *upload, uint32_t number) {
    const char *text = gv_arena_printf(&call->arena, "%u", number);
    GV_NEED(text);
    gv_call_add_parameter(call, "partNumber", text);
    gv_call_add_parameter(call, "uploadId", upload->id);
    return GV_OK;
}

static gv_status finish_upload(gv_service *service, gv_context *context, const gv_multipart *upload) {
    gv_status status = GV_OK;
    gv_remote_call call;
    gv_call_init(&call, service, "POST", "write", upload->path);
    gv_call_add_parameter(&call, "uploadId", upload->id);
    gv_buffer document = gv_buffer_make(service->memory);
    gv_buffer_append_text(&document, "<CompleteMultipartUpload>");
    for (uint32_t i = 0; i < upload->parts.count; i++) {
        gv_buffer_printf(&document, "<Part><PartNumber>%u</PartNumber><ETag>", i + 1);
        gv_xml_append_escaped(&document, upload->parts.items[i]);
        gv_buffer_append_text(&document, "</ETag></Part>");
    }
    gv_buffer_append_text(&document, "</CompleteMultipartUpload>");
    GV_TRY_DONE(gv_call_send(&call, context, &document));
    if (!gv_xml_find(&call.xml, "", "CompleteMultipartUploadResult")) {
        status = gv_call_fail(&call, context, "RequestFailed",
                              "the server did not confirm the upload. Run the statement again");
    }
done:
    gv_call_free(&call);
    gv_buffer_free(&document);
    return status;
}

/* It runs even if the statement was interrupted, but not for long. */
static void abort_upload(gv_service *service, const gv_multipart *upload) {
    gv_control control = {.deadline = gv_clock_now() + ABORT_SECONDS * GV_SECOND};
    gv_context quiet = {.memory = service->memory, .control = &control};
    gv_remote_call call;
    gv_call_init(&call, service, "DELETE", "write", upload->path);
    gv_call_add_parameter(&call, "uploadId", upload->id);
    gv_status ignored = gv_call_run(&call, &quiet);
    (void)ignored;
    gv_call_free(&call);
}

const gv_store_class gv_s3_store = {ask_page,     read_page,     begin_upload,
                                    address_part, finish_upload, abort_upload};
