/* Removals use a context of their own, which cannot be interrupted and whose errors are usually of no
 * interest. */
#include "io/destination.h"

#include "io/folder.h"
#include "io/local.h"

gv_status gv_destination_make(gv_context *context, gv_file_system *system, gv_arena *arena,
                              const char *location, bool overwrites, gv_destination *destination) {
    size_t length = strlen(location);
    if (length == 0) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "The folder to export to has no name");
    }
    *destination = (gv_destination){
        system, arena, gv_arena_printf(arena, location[length - 1] == '/' ? "%s" : "%s/", location),
        overwrites};
    return destination->root ? GV_OK : GV_NO_MEMORY;
}

/* A database's folder has these two files side by side. */
static bool holds_database(const gv_entries *files) {
    GV_EACH (lock, *files) {
        const char *name = strrchr(lock->path, '/') + 1;
        size_t folder_length = (size_t)(name - lock->path);
        if (strcmp(name, GV_LOCK_NAME) != 0) {
            continue;
        }
        GV_EACH (other, *files) {
            if (strncmp(other->path, lock->path, folder_length) == 0 &&
                strcmp(other->path + folder_length, GV_MANIFEST_NAME) == 0) {
                return true;
            }
        }
    }
    return false;
}

gv_status gv_destination_inspect(gv_destination *destination, gv_context *context) {
    gv_file_system *system = destination->system;
    const char *root = destination->root;
    const char *location = gv_arena_text(destination->arena, root, GV_MAX(strlen(root) - 1, 1));
    gv_path_kind kind;
    GV_NEED(location);
    GV_TRY(system->class->inspect(system, context, location, &kind));
    destination->existed = kind != GV_PATH_MISSING;
    destination->old_files.count = 0;
    if (kind == GV_PATH_FILE) {
        return gv_fail(context, GV_IO_ERROR, "TargetExists",
                       "This export writes a folder, but its target is a file");
    }
    GV_TRY(system->class->list(system, context, root, true, destination->arena, &destination->old_files));
    if (holds_database(&destination->old_files)) {
        return gv_fail(context, GV_IO_ERROR, "TargetExists",
                       "The target folder holds a database, which no export replaces. Choose another");
    }
    if (destination->old_files.count > 0 && !destination->overwrites) {
        return gv_fail(context, GV_IO_ERROR, "TargetExists",
                       "The target folder is not empty. Choose another, or set overwrite=true to replace all "
                       "that is in it");
    }
    return GV_OK;
}

gv_status gv_destination_create(const gv_destination *destination, gv_context *context, const char *path,
                                gv_output **output) {
    gv_file_system *system = destination->system;
    char *folder = gv_duplicate_text(context->memory, path);
    GV_NEED(folder);
    *strrchr(folder, '/') = '\0';
    gv_status status = system->class->make_folder(system, context, folder);
    gv_free(folder);
    GV_TRY(status);
    return system->class->create(system, context, path, output);
}

enum {
    PATH_ROOM = 4096
};

static bool remove_prefix(const gv_destination *destination, gv_memory *memory, const char *path,
                          size_t length) {
    char prefix[PATH_ROOM] = {0};
    gv_context quiet = {.memory = memory};
    memcpy(prefix, path, length < PATH_ROOM ? length : 0);
    return prefix[0] && destination->system->class->remove(destination->system, &quiet, prefix) == GV_OK;
}

/* Those around `path` whose names are longer than `kept`. */
static void remove_empty_folders(const gv_destination *destination, gv_memory *memory, const char *path,
                                 size_t kept) {
    for (size_t length = strlen(path); length > kept; length--) {
        if (path[length] == '/' && !gv_local_is_link(path, length)) {
            remove_prefix(destination, memory, path, length);
        }
    }
}

void gv_destination_undo(const gv_destination *destination, gv_memory *memory, const char *path) {
    remove_prefix(destination, memory, path, strlen(path));
    remove_empty_folders(destination, memory, path, strlen(destination->root) - 1 - !destination->existed);
}

static bool leads_to_new_file(const gv_destination *destination, const char *folder, size_t length) {
    GV_EACH (file, destination->new_files) {
        if (strncmp(file->path, folder, length + 1) == 0) {
            return true;
        }
    }
    return false;
}

/* Removes the first link on the way to a file, so that what lies outside the folder stays. */
static void remove_link(const gv_destination *destination, gv_memory *memory, const char *path) {
    const char *slash = path + strlen(destination->root) - 1;
    while (destination->system == gv_local_file_system() && (slash = strchr(slash + 1, '/'))) {
        size_t length = (size_t)(slash - path);
        if (gv_local_is_link(path, length) && !leads_to_new_file(destination, path, length)) {
            remove_prefix(destination, memory, path, length);
            return;
        }
    }
}

static gv_status remove_old(const gv_destination *destination, gv_context *context, const char *path) {
    gv_context quiet = {.memory = context->memory};
    remove_link(destination, context->memory, path);
    gv_status status = destination->system->class->remove(destination->system, &quiet, path);
    if (status == GV_FAILED && strcmp(quiet.error.detail, "FileNotFound") == 0) {
        status = GV_OK;
    }
    if (status == GV_FAILED) {
        context->error = quiet.error;
    }
    remove_empty_folders(destination, context->memory, path, strlen(destination->root) - 1);
    return status;
}

gv_status gv_destination_clear(const gv_destination *destination, gv_context *context) {
    for (int nested = 0; nested < 2; nested++) {
        GV_EACH (old, destination->old_files) {
            bool is_nested = strchr(old->path + strlen(destination->root), '/');
            GV_TRY(old->is_folder || is_nested != nested ? GV_OK
                                                         : remove_old(destination, context, old->path));
        }
    }
    return GV_OK;
}
