/* The system calls that local files have in common. */
#include "io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

gv_status gv_system_fail(gv_context *context, const char *action, const char *path) {
    const char *detail = errno == ENOENT                     ? "FileNotFound"
                         : errno == EACCES || errno == EPERM ? "PermissionDenied"
                         : errno == ENOSPC                   ? "DiskFull"
                                                             : "SystemError";
    return gv_fail(context, GV_IO_ERROR, detail, "Cannot %s '%s': %s", action, path, strerror(errno));
}

gv_status gv_system_read(gv_context *context, int descriptor, const char *path, uint64_t offset, size_t size,
                         void *into) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = pread(descriptor, (char *)into + done, size - done, (off_t)(offset + done));
        if (moved == 0) {
            return gv_fail(context, GV_IO_ERROR, "Truncated",
                           "Cannot read %zu bytes at offset %llu of '%s': the file is shorter than that",
                           size, (unsigned long long)offset, path);
        }
        if (moved < 0 && errno != EINTR) {
            return gv_system_fail(context, "read", path);
        }
        done += (size_t)GV_MAX(moved, 0);
    }
    return GV_OK;
}

gv_status gv_system_write(gv_context *context, int descriptor, const char *path, uint64_t offset,
                          const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const char *rest = (const char *)data + done;
        ssize_t moved = pwrite(descriptor, rest, size - done, (off_t)(offset + done));
        if (moved < 0 && errno == ESPIPE) {
            moved = write(descriptor, rest, size - done);
        }
        if (moved < 0 && errno != EINTR) {
            return gv_system_fail(context, "write", path);
        }
        done += (size_t)GV_MAX(moved, 0);
    }
    return GV_OK;
}

static const char *parent_of(const char *path, char room[PATH_MAX]) {
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

gv_status gv_system_sync_parent(gv_context *context, const char *path) {
    char room[PATH_MAX];
    const char *parent = parent_of(path, room);
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return gv_system_fail(context, "open the folder", parent);
    }
    /* Some file systems have no way to sync a folder, and say EINVAL. */
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    gv_status status = synced ? GV_OK : gv_system_fail(context, "sync the folder", parent);
    close(descriptor);
    return status;
}

gv_status gv_system_make_folders(gv_context *context, const char *path) {
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode)) {
        return GV_OK;
    }
    char room[PATH_MAX];
    const char *parent = parent_of(path, room);
    if (access(parent, F_OK) != 0 && errno == ENOENT && strlen(parent) < strlen(path)) {
        GV_TRY(gv_system_make_folders(context, parent));
    }
    if (mkdir(path, ACCESSPERMS) == 0) {
        gv_status status = gv_system_sync_parent(context, path);
        if (status != GV_OK) {
            rmdir(path);
        }
        return status;
    }
    bool made_meanwhile = errno == EEXIST && stat(path, &found) == 0 && S_ISDIR(found.st_mode);
    return made_meanwhile ? GV_OK : gv_system_fail(context, "make the folder", path);
}
