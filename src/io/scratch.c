/* A scratch file is removed as soon as it is made, and lives on through its descriptor. */
#include "io/scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "io/system.h"

struct gv_scratch {
    int descriptor;
    _Atomic uint64_t size;
    char path[PATH_MAX];
};

gv_status gv_scratch_create(gv_context *context, const char *folder, gv_scratch **scratch) {
    if (!folder) {
        const char *chosen = getenv("TMPDIR");
        folder = chosen && *chosen ? chosen : P_tmpdir;
    }
    gv_scratch *created = gv_new(context->memory, gv_scratch);
    GV_NEED(created);
    snprintf(created->path, sizeof created->path, "%s/.gravel-scratch-XXXXXX", folder);
    created->descriptor = mkostemp(created->path, O_CLOEXEC);
    if (created->descriptor < 0) {
        gv_status status = gv_system_fail(context, "make a scratch file in", folder);
        gv_free(created);
        return status;
    }
    unlink(created->path);
    *scratch = created;
    return GV_OK;
}

void gv_scratch_close(gv_scratch *scratch) {
    if (scratch) {
        close(scratch->descriptor);
        gv_free(scratch);
    }
}

uint64_t gv_scratch_room(const gv_scratch *scratch) {
    struct statvfs disk;
    return fstatvfs(scratch->descriptor, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

gv_status gv_scratch_write(gv_scratch *scratch, gv_context *context, const void *data, size_t size,
                           uint64_t *offset) {
    *offset = atomic_fetch_add(&scratch->size, size);
    return gv_scratch_write_at(scratch, context, *offset, data, size);
}

gv_status gv_scratch_write_at(gv_scratch *scratch, gv_context *context, uint64_t offset, const void *data,
                              size_t size) {
    return gv_system_write(context, scratch->descriptor, scratch->path, offset, data, size);
}

gv_status gv_scratch_map(gv_scratch *scratch, gv_context *context, uint64_t size, const uint8_t **bytes) {
    *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, scratch->descriptor, 0);
    return *bytes == MAP_FAILED ? gv_system_fail(context, "map", scratch->path) : GV_OK;
}

void gv_scratch_unmap(const uint8_t *bytes, uint64_t size) {
    munmap((void *)bytes, size);
}

gv_status gv_scratch_read(gv_scratch *scratch, gv_context *context, uint64_t offset, size_t size,
                          void *into) {
    return gv_system_read(context, scratch->descriptor, scratch->path, offset, size, into);
}
