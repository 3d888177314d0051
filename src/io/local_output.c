/* Writing a local file whole or not at all. The bytes go to a hidden file in the same folder, and on to the
 * disk while more are being made, so that the commit has little left to wait for. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/local.h"
#include "io/system.h"

#define WRITEBACK_STEP (2 * GV_MIB)

typedef struct local_output {
    gv_output output;
    int descriptor;
    bool replaces;
    uint64_t written_back;
    char *name;
    char *target;    /* With links resolved, so that a link stays one. */
    char *temporary; /* NULL after the commit, and for a device or a pipe, which is written directly. */
} local_output;

static gv_status write_output(gv_output *output, gv_context *context, const void *data, size_t size) {
    local_output *self = (local_output *)output;
    GV_TRY(gv_system_write(context, self->descriptor, output->name, output->size, data, size));
    output->size += size;
    /* Stopping at a step leaves alone the last page, which the next write changes. */
    uint64_t settled = output->size - output->size % WRITEBACK_STEP;
    if (settled > self->written_back) {
        sync_file_range(self->descriptor, (off_t)self->written_back, (off_t)(settled - self->written_back),
                        SYNC_FILE_RANGE_WRITE);
        self->written_back = settled;
    }
    return GV_OK;
}

static gv_status commit_output(gv_output *output, gv_context *context) {
    local_output *self = (local_output *)output;
    if (!self->temporary) {
        return GV_OK;
    }
    if (fdatasync(self->descriptor) != 0 || rename(self->temporary, self->target) != 0) {
        return gv_system_fail(context, "write", output->name);
    }
    gv_free(self->temporary);
    self->temporary = NULL;
    gv_status status = gv_system_sync_parent(context, self->target);
    if (status != GV_OK && self->replaces) {
        gv_error_prefix(context, "'%s' has been replaced, but a power cut may undo that. ", output->name);
    } else if (status != GV_OK) {
        unlink(self->target);
    }
    return status;
}

static void close_output(gv_output *output) {
    local_output *self = (local_output *)output;
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    if (self->temporary) {
        unlink(self->temporary);
    }
    gv_free(self->temporary);
    gv_free(self->target);
    gv_free(self->name);
    gv_free(self);
}

static gv_status open_temporary(local_output *self, gv_context *context, const char *path) {
    static _Atomic unsigned serial;
    char room[PATH_MAX];
    self->target = gv_duplicate_text(context->memory, realpath(path, room) ? room : path);
    GV_NEED(self->target);
    const char *slash = strrchr(self->target, '/');
    int folder_length = slash ? (int)(slash + 1 - self->target) : 0;
    do {
        snprintf(room, sizeof room, "%.*s.gravel-%d-%u.tmp", folder_length, self->target, getpid(), serial++);
        self->descriptor = open(room, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    } while (self->descriptor < 0 && errno == EEXIST);
    if (self->descriptor < 0) {
        return gv_system_fail(context, "create", self->name);
    }
    self->temporary = gv_duplicate_text(context->memory, room);
    if (!self->temporary) {
        unlink(room);
        return GV_NO_MEMORY;
    }
    return GV_OK;
}

static gv_status open_output(local_output *self, gv_context *context, const char *path) {
    struct stat old;
    self->replaces = stat(path, &old) == 0;
    if (self->replaces && !S_ISREG(old.st_mode)) {
        self->descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return self->descriptor >= 0 ? GV_OK : gv_system_fail(context, "write", self->name);
    }
    GV_TRY(open_temporary(self, context, path));
    if (self->replaces) {
        /* A file system without permissions refuses this, and then there are none to keep. */
        fchmod(self->descriptor, old.st_mode & ACCESSPERMS);
    }
    return GV_OK;
}

gv_status gv_local_output_create(gv_context *context, const char *path, const char *name,
                                 gv_output **output) {
    static const gv_output_class class = {write_output, commit_output, close_output};
    local_output *self = gv_new(context->memory, local_output);
    GV_NEED(self);
    self->descriptor = -1;
    self->name = gv_duplicate_text(context->memory, name);
    self->output = (gv_output){.class = &class, .name = self->name};
    gv_status status = self->name ? open_output(self, context, path) : GV_NO_MEMORY;
    if (status != GV_OK) {
        close_output(&self->output);
        return status;
    }
    *output = &self->output;
    return GV_OK;
}
