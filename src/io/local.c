/* Reading and listing local files. */
#include "io/local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/system.h"

typedef struct local_file {
    gv_file file;
    int descriptor;
    _Atomic(void *) mapping;
    char name[];
} local_file;

const char *gv_local_path(const char *path, char room[PATH_MAX]) {
    static const char scheme[] = "file://";
    if (strncasecmp(path, scheme, strlen(scheme)) == 0) {
        return path + strlen(scheme);
    }
    const char *home = strncmp(path, "~/", 2) == 0 ? getenv("HOME") : NULL;
    if (home && snprintf(room, PATH_MAX, "%s%s", home, path + 1) < PATH_MAX) {
        return room;
    }
    return path;
}

bool gv_local_is_link(const char *path, size_t length) {
    char start[PATH_MAX];
    char room[PATH_MAX];
    struct stat found;
    snprintf(start, sizeof start, "%.*s", (int)length, path);
    return lstat(gv_local_path(start, room), &found) == 0 && S_ISLNK(found.st_mode);
}

static gv_status read_file(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    int descriptor = ((local_file *)file)->descriptor;
    for (size_t i = 0; i < count; i++) {
        GV_TRY(gv_system_read(context, descriptor, file->name, ranges[i].offset, ranges[i].size,
                              ranges[i].into));
    }
    return GV_OK;
}

static gv_status map_file(gv_file *file, gv_context *context, const uint8_t **bytes) {
    static const uint8_t nothing[GV_PADDING];
    local_file *self = (local_file *)file;
    if (file->size > 0 && !self->mapping) {
        void *mapping = mmap(NULL, file->size, PROT_READ, MAP_SHARED, self->descriptor, 0);
        if (mapping == MAP_FAILED) {
            return gv_system_fail(context, "map", file->name);
        }
        void *none = NULL;
        if (!atomic_compare_exchange_strong(&self->mapping, &none, mapping)) {
            munmap(mapping, file->size);
        }
    }
    *bytes = file->size > 0 ? self->mapping : nothing;
    return GV_OK;
}

static void close_file(gv_file *file) {
    local_file *self = (local_file *)file;
    if (self->mapping) {
        munmap(self->mapping, file->size);
    }
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    gv_free(self);
}

static gv_status describe_file(local_file *self, gv_context *context) {
    struct stat found;
    if (self->descriptor < 0 || fstat(self->descriptor, &found) != 0) {
        return gv_system_fail(context, "open", self->name);
    }
    if (!S_ISREG(found.st_mode)) {
        return gv_fail(context, GV_IO_ERROR, "NotAFile", "Cannot read '%s': it is %s", self->name,
                       S_ISDIR(found.st_mode) ? "a folder" : "a pipe or a device. Save it to a file first");
    }
    uint64_t identity[] = {found.st_ino, found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec};
    self->file.size = (uint64_t)found.st_size;
    self->file.version = gv_hash_bytes(identity, sizeof identity);
    return GV_OK;
}

static gv_status open_file(gv_file_system *system, gv_context *context, const char *path, gv_file **file) {
    static const gv_file_class class = {.read = read_file, .map = map_file, .close = close_file};
    (void)system;
    size_t name_size = strlen(path) + 1;
    local_file *self = gv_allocate_zeroed(context->memory, sizeof *self + name_size);
    GV_NEED(self);
    self->file = (gv_file){.class = &class, .name = memcpy(self->name, path, name_size)};
    char room[PATH_MAX];
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    self->descriptor = open(gv_local_path(path, room), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    gv_status status = describe_file(self, context);
    if (status != GV_OK) {
        close_file(&self->file);
        return status;
    }
    *file = &self->file;
    return GV_OK;
}

static gv_status create_file(gv_file_system *system, gv_context *context, const char *path,
                             gv_output **output) {
    (void)system;
    char room[PATH_MAX];
    return gv_local_output_create(context, gv_local_path(path, room), path, output);
}

static bool is_missing(void) {
    return errno == ENOENT || errno == ENOTDIR;
}

static gv_status inspect_path(gv_file_system *system, gv_context *context, const char *path,
                              gv_path_kind *kind) {
    (void)system;
    char room[PATH_MAX];
    struct stat found;
    if (stat(gv_local_path(path, room), &found) != 0) {
        *kind = GV_PATH_MISSING;
        return is_missing() ? GV_OK : gv_system_fail(context, "look at", path);
    }
    *kind = S_ISDIR(found.st_mode) ? GV_PATH_FOLDER : GV_PATH_FILE;
    return GV_OK;
}

typedef struct listing {
    gv_context *context;
    gv_arena *arena;
    gv_entries *entries;
    bool recursive;
} listing;

/* A folder being listed. Links may lead back to one of these, which is then not listed again. */
typedef struct ancestor {
    const struct ancestor *parent;
    const char *path;
    struct stat identity;
} ancestor;

static gv_status list_into(const listing *list, const ancestor *parent, const char *path);

static gv_status list_entry(const listing *list, const ancestor *folder, int descriptor, const char *name) {
    size_t length = strlen(folder->path);
    const char *separator = length == 0 || folder->path[length - 1] == '/' ? "" : "/";
    const char *path = gv_arena_printf(list->arena, "%s%s%s", folder->path, separator, name);
    GV_NEED(path);
    struct stat found;
    /* A link that leads nowhere is listed as a file, so that reading it fails rather than skips it. */
    if (fstatat(descriptor, name, &found, 0) != 0 &&
        fstatat(descriptor, name, &found, AT_SYMLINK_NOFOLLOW) != 0) {
        return is_missing() ? GV_OK : gv_system_fail(list->context, "look at", path);
    }
    bool is_folder = S_ISDIR(found.st_mode);
    if (is_folder && list->recursive) {
        return list_into(list, folder, path);
    }
    return gv_push(list->arena, list->entries, (gv_entry){path, is_folder ? 0 : found.st_size, is_folder});
}

static bool is_own_ancestor(const ancestor *folder) {
    for (const ancestor *above = folder->parent; above; above = above->parent) {
        if (above->identity.st_ino == folder->identity.st_ino &&
            above->identity.st_dev == folder->identity.st_dev) {
            return true;
        }
    }
    return false;
}

static gv_status list_open_folder(const listing *list, ancestor *folder, DIR *stream) {
    if (fstat(dirfd(stream), &folder->identity) != 0) {
        return gv_system_fail(list->context, "list", folder->path);
    }
    if (is_own_ancestor(folder)) {
        return GV_OK;
    }
    GV_TRY(gv_check_interrupt(list->context));
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry) {
            return errno == 0 ? GV_OK : gv_system_fail(list->context, "list", folder->path);
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            GV_TRY(list_entry(list, folder, dirfd(stream), entry->d_name));
        }
    }
}

static gv_status list_into(const listing *list, const ancestor *parent, const char *path) {
    char room[PATH_MAX];
    DIR *stream = opendir(*path ? gv_local_path(path, room) : ".");
    if (!stream) {
        return is_missing() ? GV_OK : gv_system_fail(list->context, "list", path);
    }
    gv_status status = list_open_folder(list, &(ancestor){parent, path}, stream);
    closedir(stream);
    return status;
}

static gv_status list_folder(gv_file_system *system, gv_context *context, const char *folder, bool recursive,
                             gv_arena *arena, gv_entries *entries) {
    (void)system;
    return list_into(&(listing){context, arena, entries, recursive}, NULL, folder);
}

static gv_status make_folder(gv_file_system *system, gv_context *context, const char *path) {
    (void)system;
    char room[PATH_MAX];
    return gv_system_make_folders(context, gv_local_path(path, room));
}

static gv_status remove_path(gv_file_system *system, gv_context *context, const char *path) {
    (void)system;
    char room[PATH_MAX];
    return remove(gv_local_path(path, room)) == 0 ? GV_OK : gv_system_fail(context, "remove", path);
}

gv_file_system *gv_local_file_system(void) {
    static const gv_file_system_class class = {open_file,   create_file, inspect_path,
                                               list_folder, make_folder, remove_path};
    static gv_file_system local = {&class};
    return &local;
}
