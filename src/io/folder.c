/* A database's folder on the local file system. Files are opened relative to the folder itself, so a change
 * of working directory does not matter. The writer's lock belongs to an open file description: closing
 * another handle on the folder does not release it, and the kernel does when the process dies. */
#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/system.h"

typedef struct mapping {
    struct mapping *next;
    void *bytes;
    size_t size;
} mapping;

typedef struct local_file {
    gv_folder_file file;
    int descriptor;
    mapping *mappings;
    char path[];
} local_file;

typedef struct local_folder {
    gv_folder folder;
    int descriptor;
    int lock; /* Negative until joined. */
    gv_folder_board *board;
    struct local_folder *next_locked;
    char path[];
} local_folder;

static const gv_folder_class local_class;

/* A child would keep its parent's locks alive after the parent had gone, so it closes them at once. */
static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static local_folder *locked_folders;

static void lock_registry(void) {
    pthread_mutex_lock(&registry);
}

static void unlock_registry(void) {
    pthread_mutex_unlock(&registry);
}

static void become_child(void) {
    for (local_folder *folder = locked_folders; folder; folder = folder->next_locked) {
        close(folder->lock);
        folder->lock = -1;
    }
    locked_folders = NULL;
    unlock_registry();
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock_registry, unlock_registry, become_child);
}

static int descriptor_of(const gv_folder *folder) {
    return ((const local_folder *)folder)->descriptor;
}

static gv_status fail_on(const gv_folder *folder, gv_context *context, const char *action, const char *name) {
    int cause = errno;
    char path[GV_MESSAGE_SIZE];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    errno = cause;
    return gv_system_fail(context, action, path);
}

static gv_status open_file(gv_folder *folder, gv_context *context, const char *name, gv_folder_access access,
                           gv_folder_file **file) {
    static const int flags[] = {O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_EXCL};
    size_t path_size = strlen(folder->path) + strlen(name) + sizeof "/";
    local_file *opened = gv_allocate_zeroed(context->memory, sizeof *opened + path_size);
    GV_NEED(opened);
    snprintf(opened->path, path_size, "%s/%s", folder->path, name);
    opened->file = (gv_folder_file){&local_class, opened->path};
    if (access == GV_FOLDER_CREATE) {
        /* Truncating would pull the pages from under whoever still maps the old file. */
        unlinkat(descriptor_of(folder), name, 0);
    }
    opened->descriptor = openat(descriptor_of(folder), name, flags[access] | O_CLOEXEC, DEFFILEMODE);
    if (opened->descriptor < 0) {
        gv_status status =
            gv_system_fail(context, access == GV_FOLDER_CREATE ? "create" : "open", opened->path);
        gv_free(opened);
        return status;
    }
    *file = &opened->file;
    return GV_OK;
}

static gv_status rename_file(gv_folder *folder, gv_context *context, const char *from, const char *to) {
    return renameat(descriptor_of(folder), from, descriptor_of(folder), to) == 0
               ? GV_OK
               : fail_on(folder, context, "replace", to);
}

static gv_status remove_file(gv_folder *folder, gv_context *context, const char *name) {
    return unlinkat(descriptor_of(folder), name, 0) == 0 ? GV_OK : fail_on(folder, context, "remove", name);
}

static gv_status list(gv_folder *folder, gv_context *context, gv_arena *arena, gv_folder_names *names) {
    int descriptor = openat(descriptor_of(folder), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!stream) {
        gv_status status = gv_system_fail(context, "list", folder->path);
        close(descriptor);
        return status;
    }
    gv_status status = GV_OK;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(stream)); errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            const char *name = gv_arena_text(arena, entry->d_name, strlen(entry->d_name));
            GV_NEED_DONE(name);
            GV_TRY_DONE(gv_push(arena, names, name));
        }
    }
    status = errno == 0 ? GV_OK : gv_system_fail(context, "list", folder->path);
done:
    closedir(stream);
    return status;
}

static gv_status sync_names(gv_folder *folder, gv_context *context) {
    /* Some file systems have no way to sync a folder, and say EINVAL. */
    bool synced = fsync(descriptor_of(folder)) == 0 || errno == EINVAL;
    return synced ? GV_OK : gv_system_fail(context, "sync the folder", folder->path);
}

static gv_status take_lock(local_folder *local, gv_context *context) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(local->lock, F_OFD_SETLK, &lock) != 0) {
        return errno == EAGAIN || errno == EACCES ? gv_fail(context, GV_TRANSACTION_ERROR, "DatabaseLocked",
                                                            "The database '%s' is already open for writing, "
                                                            "in this process or another. Share or "
                                                            "close that handle, or open this one read-only.",
                                                            local->path)
                                                  : fail_on(&local->folder, context, "lock", GV_LOCK_NAME);
    }
    /* Its blocks are claimed now, because a store through a mapping has no way to report a full disk. */
    errno = posix_fallocate(local->lock, 0, sizeof(gv_folder_board));
    return errno == 0 ? GV_OK : fail_on(&local->folder, context, "write", GV_LOCK_NAME);
}

/* Through a description of its own, because a mapping would keep the lock's alive in a forked child. */
static gv_status map_board(local_folder *local, gv_context *context, bool writer) {
    int descriptor = openat(local->descriptor, GV_LOCK_NAME, (writer ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    struct stat facts;
    void *board = MAP_FAILED;
    if (descriptor >= 0 && fstat(descriptor, &facts) == 0) {
        board = (size_t)facts.st_size < sizeof(gv_folder_board)
                    ? NULL
                    : mmap(NULL, sizeof(gv_folder_board), PROT_READ | (writer ? PROT_WRITE : 0), MAP_SHARED,
                           descriptor, 0);
    }
    gv_status status = board == MAP_FAILED ? fail_on(&local->folder, context, "map", GV_LOCK_NAME) : GV_OK;
    local->board = board == MAP_FAILED ? NULL : board;
    close(descriptor);
    return status;
}

static gv_status join(gv_folder *folder, gv_context *context, bool writer, gv_folder_board **board) {
    local_folder *local = (local_folder *)folder;
    *board = NULL;
    lock_registry();
    local->lock = openat(local->descriptor, GV_LOCK_NAME, (writer ? O_RDWR | O_CREAT : O_RDONLY) | O_CLOEXEC,
                         DEFFILEMODE);
    if (local->lock >= 0) {
        local->next_locked = locked_folders;
        locked_folders = local;
    }
    unlock_registry();
    if (local->lock < 0) {
        return !writer && errno == ENOENT ? GV_OK : fail_on(folder, context, "open", GV_LOCK_NAME);
    }
    GV_TRY(writer ? take_lock(local, context) : GV_OK);
    GV_TRY(map_board(local, context, writer));
    *board = local->board;
    return GV_OK;
}

static bool has_writer(gv_folder *folder) {
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(((local_folder *)folder)->lock, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void close_folder(gv_folder *folder) {
    local_folder *local = (local_folder *)folder;
    if (local->board) {
        munmap(local->board, sizeof *local->board);
    }
    lock_registry();
    if (local->lock >= 0) {
        local_folder **link = &locked_folders;
        while (*link != local) {
            link = &(*link)->next_locked;
        }
        *link = local->next_locked;
        /* A child that is being spawned shares the description until it has started its program. */
        fcntl(local->lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
        close(local->lock);
    }
    unlock_registry();
    close(local->descriptor);
    gv_free(local);
}

static int file_descriptor(const gv_folder_file *file) {
    return ((const local_file *)file)->descriptor;
}

static gv_status file_size(gv_folder_file *file, gv_context *context, uint64_t *size) {
    struct stat facts;
    if (fstat(file_descriptor(file), &facts) != 0) {
        return gv_system_fail(context, "inspect", file->path);
    }
    *size = (uint64_t)facts.st_size;
    return GV_OK;
}

static gv_status read_file(gv_folder_file *file, gv_context *context, uint64_t offset, size_t size,
                           void *into) {
    return gv_system_read(context, file_descriptor(file), file->path, offset, size, into);
}

static gv_status write_file(gv_folder_file *file, gv_context *context, uint64_t offset, const void *data,
                            size_t size) {
    return gv_system_write(context, file_descriptor(file), file->path, offset, data, size);
}

static void start_sync(gv_folder_file *file, uint64_t offset, uint64_t size) {
    sync_file_range(file_descriptor(file), (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

static gv_status sync_file(gv_folder_file *file, gv_context *context) {
    return fdatasync(file_descriptor(file)) == 0 ? GV_OK : gv_system_fail(context, "sync", file->path);
}

static gv_status truncate_file(gv_folder_file *file, gv_context *context, uint64_t size) {
    return ftruncate(file_descriptor(file), (off_t)size) == 0
               ? GV_OK
               : gv_system_fail(context, "shorten", file->path);
}

static gv_status map_file(gv_folder_file *file, gv_context *context, uint64_t size, const uint8_t **bytes) {
    local_file *local = (local_file *)file;
    mapping *added = gv_new(context->memory, mapping);
    GV_NEED(added);
    *added = (mapping){local->mappings, mmap(NULL, size, PROT_READ, MAP_SHARED, local->descriptor, 0), size};
    if (added->bytes == MAP_FAILED) {
        gv_status status = gv_system_fail(context, "map", file->path);
        gv_free(added);
        return status;
    }
    local->mappings = added;
    *bytes = added->bytes;
    return GV_OK;
}

static void close_file(gv_folder_file *file) {
    local_file *local = (local_file *)file;
    while (local->mappings) {
        mapping *last = local->mappings;
        local->mappings = last->next;
        munmap(last->bytes, last->size);
        gv_free(last);
    }
    close(local->descriptor);
    gv_free(local);
}

static const gv_folder_class local_class = {
    .open = open_file,
    .rename = rename_file,
    .remove = remove_file,
    .list = list,
    .sync_names = sync_names,
    .join = join,
    .has_writer = has_writer,
    .close = close_folder,
    .size = file_size,
    .read = read_file,
    .write = write_file,
    .start_sync = start_sync,
    .sync = sync_file,
    .truncate = truncate_file,
    .map = map_file,
    .close_file = close_file,
};

gv_status gv_folder_open_local(gv_context *context, const char *path, bool create, gv_folder **folder) {
    GV_TRY(create && access(path, F_OK) != 0 ? gv_system_make_folders(context, path) : GV_OK);
    /* Scratch files are made by this path, perhaps after a change of working directory. */
    char absolute[PATH_MAX];
    path = realpath(path, absolute) ? absolute : path;
    size_t path_size = strlen(path) + 1;
    local_folder *local = gv_allocate_zeroed(context->memory, sizeof *local + path_size);
    GV_NEED(local);
    local->folder = (gv_folder){&local_class, memcpy(local->path, path, path_size)};
    local->lock = -1;
    local->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (local->descriptor < 0) {
        gv_status status = gv_system_fail(context, "open the database folder", path);
        gv_free(local);
        return status;
    }
    *folder = &local->folder;
    return GV_OK;
}
