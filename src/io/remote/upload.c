/* A part's bytes are kept until it has arrived, so that it can be sent again. */
#include "io/remote/upload.h"

#include "io/remote/call.h"

#define FIRST_PART_SIZE (8 * GV_MIB)

enum {
    MOST_IN_FLIGHT = 8,
    /* Parts double in size this often, so that S3's 10,000 of them hold its largest object. */
    PARTS_PER_DOUBLING = 1000,
    MEMORY_SHARE = 4, /* Another part is begun only if it takes no more than this fraction of what is free. */
};

typedef struct part {
    gv_buffer bytes;
    gv_remote_call call;
} part;

typedef struct upload {
    gv_output output;
    gv_service *service;
    gv_multipart multipart;
    gv_buffer pending;
    uint32_t sent_count;
    part parts[MOST_IN_FLIGHT]; /* A ring of those sent and not yet arrived. */
    bool is_committed;
} upload;

static size_t part_size(const upload *self) {
    return FIRST_PART_SIZE << (self->sent_count / PARTS_PER_DOUBLING);
}

static uint32_t count_in_flight(const upload *self) {
    return self->sent_count - self->multipart.parts.count;
}

static void free_part(part *sent) {
    gv_call_free(&sent->call);
    gv_buffer_free(&sent->bytes);
}

static gv_status await_oldest(upload *self, gv_context *context) {
    gv_multipart *multipart = &self->multipart;
    part *oldest = &self->parts[multipart->parts.count % MOST_IN_FLIGHT];
    GV_TRY(gv_call_wait(&oldest->call, context));
    const char *tag = gv_transfer_header(&oldest->call.transfer, "ETag");
    GV_NEED(tag = gv_arena_printf(&multipart->arena, "%s", tag ? tag : ""));
    GV_TRY(gv_push(&multipart->arena, &multipart->parts, tag));
    free_part(oldest);
    return GV_OK;
}

static gv_status send_pending(upload *self, gv_context *context) {
    const gv_store_class *store = self->service->class->store;
    GV_TRY(gv_buffer_status(&self->pending));
    if (!self->multipart.id) {
        GV_TRY(store->begin_upload(self->service, context, &self->multipart));
    }
    part *next = &self->parts[self->sent_count++ % MOST_IN_FLIGHT];
    next->bytes = self->pending;
    self->pending = gv_buffer_make(self->service->memory);
    gv_call_init(&next->call, self->service, "PUT", "write", self->multipart.path);
    next->call.transfer.body = next->bytes.data;
    next->call.transfer.body_size = next->bytes.size;
    GV_TRY(store->address_part(&next->call, &self->multipart, self->sent_count));
    GV_TRY(gv_call_start(&next->call, context));
    while (count_in_flight(self) == MOST_IN_FLIGHT ||
           (count_in_flight(self) > 0 &&
            part_size(self) > gv_memory_available(context->memory) / MEMORY_SHARE)) {
        GV_TRY(await_oldest(self, context));
    }
    return GV_OK;
}

static gv_status write_bytes(gv_output *output, gv_context *context, const void *data, size_t size) {
    upload *self = (upload *)output;
    for (const char *next = data; size > 0;) {
        if (self->pending.size == part_size(self)) {
            GV_TRY(send_pending(self, context));
        }
        size_t room = part_size(self) - self->pending.size;
        size_t step = GV_MIN(size, room);
        /* Past a small object's size, a whole part is reserved at once rather than by doubling. */
        if (output->size + step > GV_MIB) {
            GV_NEED(gv_buffer_reserve(&self->pending, room));
        }
        gv_buffer_append(&self->pending, next, step);
        GV_TRY(gv_buffer_status(&self->pending));
        output->size += step;
        next += step;
        size -= step;
    }
    return GV_OK;
}

static gv_status put_whole(upload *self, gv_context *context) {
    gv_remote_call call;
    gv_call_init(&call, self->service, "PUT", "write", self->multipart.path);
    gv_status status = gv_call_send(&call, context, &self->pending);
    gv_call_free(&call);
    return status;
}

static gv_status commit(gv_output *output, gv_context *context) {
    upload *self = (upload *)output;
    GV_TRY(gv_check_interrupt(context));
    if (!self->multipart.id) {
        return put_whole(self, context);
    }
    GV_TRY(send_pending(self, context));
    while (count_in_flight(self) > 0) {
        GV_TRY(await_oldest(self, context));
    }
    GV_TRY(self->service->class->store->finish_upload(self->service, context, &self->multipart));
    self->is_committed = true;
    return GV_OK;
}

static void close_upload(gv_output *output) {
    upload *self = (upload *)output;
    const gv_store_class *store = self->service->class->store;
    for (uint32_t i = self->multipart.parts.count; i < self->sent_count; i++) {
        free_part(&self->parts[i % MOST_IN_FLIGHT]);
    }
    gv_buffer_free(&self->pending);
    if (self->multipart.id && !self->is_committed && store->abort_upload) {
        store->abort_upload(self->service, &self->multipart);
    }
    gv_arena_free(&self->multipart.arena);
    gv_free(self);
}

gv_status gv_upload_create(gv_service *service, gv_context *context, const char *path, gv_output **output) {
    static const gv_output_class class = {write_bytes, commit, close_upload};
    upload *self = gv_new(context->memory, upload);
    GV_NEED(self);
    self->service = service;
    self->pending = gv_buffer_make(context->memory);
    self->multipart.arena = gv_arena_make(context->memory);
    self->multipart.path = gv_arena_text(&self->multipart.arena, path, strlen(path));
    self->output = (gv_output){.class = &class, .name = self->multipart.path};
    if (!self->multipart.path) {
        close_upload(&self->output);
        return GV_NO_MEMORY;
    }
    *output = &self->output;
    return GV_OK;
}
