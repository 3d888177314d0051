/* Azure's listings and block uploads. Blocks that no list commits are never seen, and Azure discards them
 * itself: it has no way to abort an upload. */
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/remote/service/azure.h"

/* An upload's id and a part's number. Any 24 hexadecimal digits are Base64, as a block's id must be. */
#define BLOCK_ID "%s%08x"

static void ask_page(gv_remote_call *call, const gv_page *page) {
    gv_call_add_parameter(call, "restype", "container");
    gv_call_add_parameter(call, "comp", "list");
    gv_call_add_parameter(call, "maxresults", page->is_probe ? "1" : "5000");
    if (*page->prefix) {
        gv_call_add_parameter(call, "prefix", page->prefix);
    }
    if (!page->is_recursive) {
        gv_call_add_parameter(call, "delimiter", "/");
    }
    if (page->token) {
        gv_call_add_parameter(call, "marker", page->token);
    }
}

static gv_status read_page(gv_remote_call *call, gv_context *context, gv_page *page) {
    if (!gv_xml_find(&call->xml, "", "EnumerationResults")) {
        return gv_call_fail(call, context, "RequestFailed",
                            "the answer is not a listing. Check the endpoint");
    }
    const char *marker = gv_xml_find(&call->xml, "EnumerationResults", "NextMarker");
    page->token = marker && *marker ? marker : NULL;
    gv_entry entry = {0};
    GV_EACH (element, call->xml) {
        if (gv_xml_is(element, "Blob", "Name") || gv_xml_is(element, "BlobPrefix", "Name")) {
            entry.path = element->text;
            entry.is_folder |= strcmp(element->parent, "BlobPrefix") == 0;
        } else if (gv_xml_is(element, "Properties", "Content-Length")) {
            entry.size = strtoull(element->text, NULL, 10);
        } else if (gv_xml_is(element, "Properties", "ResourceType")) {
            entry.is_folder |= strcmp(element->text, "directory") == 0;
        } else if (entry.path && strcmp(element->parent, "Blobs") == 0) {
            GV_TRY(gv_push(&call->arena, &page->entries, entry));
            entry = (gv_entry){0};
        }
    }
    return GV_OK;
}

/* The id keeps apart the blocks of two writers of one blob. */
static gv_status begin_upload(gv_service *service, gv_context *context, gv_multipart *upload) {
    (void)service;
    (void)context;
    uint64_t unique = gv_hash_combine((uint64_t)gv_clock_now(), (uintptr_t)upload ^ (uint64_t)getpid());
    GV_NEED(upload->id = gv_arena_printf(&upload->arena, "%016llx", (unsigned long long)unique));
    return GV_OK;
}

static gv_status address_part(gv_remote_call *call, const gv_multipart *upload, uint32_t number) {
    const char *id = gv_arena_printf(&call->arena, BLOCK_ID, upload->id, number);
    GV_NEED(id);
    gv_call_add_parameter(call, "comp", "block");
    gv_call_add_parameter(call, "blockid", id);
    return GV_OK;
}

static gv_status finish_upload(gv_service *service, gv_context *context, const gv_multipart *upload) {
    gv_buffer document = gv_buffer_make(service->memory);
    gv_buffer_append_text(&document, "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (uint32_t number = 1; number <= upload->parts.count; number++) {
        gv_buffer_printf(&document, "<Latest>" BLOCK_ID "</Latest>", upload->id, number);
    }
    gv_buffer_append_text(&document, "</BlockList>");
    gv_remote_call call;
    gv_call_init(&call, service, "PUT", "write", upload->path);
    gv_call_add_parameter(&call, "comp", "blocklist");
    gv_status status = gv_call_send(&call, context, &document);
    gv_call_free(&call);
    gv_buffer_free(&document);
    return status;
}

const gv_store_class gv_azure_store = {ask_page, read_page, begin_upload, address_part, finish_upload};
