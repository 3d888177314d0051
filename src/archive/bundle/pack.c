/* Writing a bundle in one pass, to an output of any file system. */
#include <time.h>

#include "archive/bundle/library.h"

enum {
    BLOCK_SIZE = 256 * GV_KIB,
    FILE_MODE = AE_IFREG | 0644,
};

struct gv_packer {
    gv_output member;
    gv_context *context;
    gv_output *output;
    struct archive *handle;
    struct archive_entry *entry;
    gv_status output_status; /* Once it is not GV_OK, nothing more is written. */
};

static la_ssize_t write_block(struct archive *handle, void *state, const void *data, size_t size) {
    (void)handle;
    gv_packer *self = state;
    if (self->output_status == GV_OK) {
        self->output_status = self->output->class->write(self->output, self->context, data, size);
    }
    /* A failure is kept from libarchive, which leaks its buffers when it cannot flush them. */
    return (la_ssize_t)size;
}

static gv_status outcome(const gv_packer *self, bool succeeded) {
    GV_TRY(self->output_status);
    return succeeded ? GV_OK
                     : gv_fail(self->context, GV_IO_ERROR, "WriteFailed", "Cannot write '%s': %s",
                               self->output->name, gv_libarchive_reason(self->handle));
}

static gv_status write_member(gv_output *member, gv_context *context, const void *data, size_t size) {
    (void)context;
    gv_packer *self = (gv_packer *)member;
    return outcome(self, gv_libarchive.archive_write_data(self->handle, data, size) == (la_ssize_t)size);
}

/* Most members are compressed already, so the quickest level costs little. */
static bool start(gv_packer *self, gv_bundle_kind kind) {
    const gv_libarchive_functions *library = &gv_libarchive;
    struct archive *handle = self->handle;
    return (kind == GV_BUNDLE_ZIP ? library->archive_write_set_format_zip(handle)
                                  : library->archive_write_set_format_pax_restricted(handle)) == ARCHIVE_OK &&
           (kind != GV_BUNDLE_TAR_GZIP || library->archive_write_add_filter_gzip(handle) == ARCHIVE_OK) &&
           (kind == GV_BUNDLE_TAR ||
            library->archive_write_set_options(handle, "compression-level=1") == ARCHIVE_OK) &&
           library->archive_write_set_bytes_per_block(handle, BLOCK_SIZE) == ARCHIVE_OK &&
           library->archive_write_set_bytes_in_last_block(handle, 1) == ARCHIVE_OK &&
           library->archive_write_open(handle, self, NULL, write_block, NULL) == ARCHIVE_OK;
}

gv_status gv_packer_open(gv_context *context, gv_bundle_kind kind, gv_output *output, gv_packer **packer) {
    static const gv_output_class class = {.write = write_member};
    GV_TRY(gv_bundle_load(context));
    gv_packer *self = gv_new(context->memory, gv_packer);
    GV_NEED(self);
    *self = (gv_packer){{&class, output->name},
                        context,
                        output,
                        gv_libarchive.archive_write_new(),
                        gv_libarchive.archive_entry_new()};
    gv_status status = self->handle && self->entry ? outcome(self, start(self, kind)) : GV_NO_MEMORY;
    if (status != GV_OK) {
        gv_packer_close(self);
        return status;
    }
    *packer = self;
    return GV_OK;
}

gv_status gv_packer_add(gv_packer *packer, const char *path, uint64_t size, gv_output **member) {
    locale_t before = uselocale(gv_libarchive.locale);
    gv_libarchive.archive_entry_set_pathname(packer->entry, path);
    gv_libarchive.archive_entry_set_mode(packer->entry, FILE_MODE);
    gv_libarchive.archive_entry_set_size(packer->entry, (la_int64_t)size);
    gv_libarchive.archive_entry_set_mtime(packer->entry, time(NULL), 0);
    int result = gv_libarchive.archive_write_header(packer->handle, packer->entry);
    uselocale(before);
    *member = &packer->member;
    return outcome(packer, result == ARCHIVE_OK);
}

gv_status gv_packer_finish(gv_packer *packer) {
    return outcome(packer, gv_libarchive.archive_write_close(packer->handle) == ARCHIVE_OK);
}

void gv_packer_close(gv_packer *packer) {
    packer->output_status = GV_STOP;
    gv_libarchive.archive_write_free(packer->handle);
    gv_libarchive.archive_entry_free(packer->entry);
    gv_free(packer);
}
