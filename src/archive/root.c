/* A path from a descriptor is resolved by its text alone, and then, on the local file system, checked not to
 * pass through a link that leads out. */
#include "archive/root.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "archive/tar.h"
#include "format/names.h"
#include "io/local.h"
#include "io/scheme.h"

#define SMALL_FILE_LIMIT (16 * GV_MIB)

enum {
    /* How many files one look for changes covers, beside the first. */
    LOCAL_LOOKS = 256,
    REMOTE_LOOKS = 4,
    /* Looks are spaced so that they take a small part of the time: by this many nanoseconds for each local
     * file, or by this many times what the last remote look took. The first remote one waits a while. */
    LOCAL_PAUSE = 25000,
    REMOTE_PAUSE = 20,
    FIRST_REMOTE_PAUSE = 250000000,
};

struct gv_archive_root {
    gv_plugins plugins;
    gv_file_system *outer; /* Has the folder, or the tar file. */
    gv_file_system *tar;
    const char *name;
    const char *descriptor;
    const char *folder;      /* What goes before a path: empty, or ending in a slash. */
    const char *query;       /* What goes after it. */
    const char *real_folder; /* If it is local, without links. */
    bool is_web;             /* Its paths are parts of URLs. */
    _Atomic int64_t quiet_until;

    pthread_mutex_t lock; /* Guards the rest. */
    gv_arena arena;
    gv_name_table seen; /* Whole paths in `outer`. */
    GV_ARRAY(uint64_t) versions;
    uint32_t next_look;
};

static bool is_local(const char *location) {
    return gv_scheme_length(location) == 0 || strncasecmp(location, "file://", strlen("file://")) == 0;
}

/* Rewrites a path without `.`, `..` and doubled or final slashes. False if it climbs above its start. */
static bool normalize(char *path) {
    char *start = path + (*path == '/');
    char *end = start;
    bool stays = true;
    for (const char *next = start; *next;) {
        size_t length = strcspn(next, "/");
        if (length == 2 && memcmp(next, "..", 2) == 0) {
            stays = stays && end > start;
            while (end > start && *--end != '/') {
            }
        } else if (length > 1 || (length == 1 && *next != '.')) {
            if (end > start) {
                *end++ = '/';
            }
            memmove(end, next, length);
            end += length;
        }
        next += length + (next[length] == '/');
    }
    *end = '\0';
    return stays;
}

static char *absolute_path(gv_arena *arena, const char *location) {
    char room[PATH_MAX];
    char current[PATH_MAX] = "";
    const char *path = gv_local_path(location, room);
    bool is_relative = *path != '/' && getcwd(current, sizeof current);
    char *whole = gv_arena_printf(arena, "%s%s%s", is_relative ? current : "", is_relative ? "/" : "", path);
    if (whole) {
        normalize(whole);
    }
    return whole;
}

gv_status gv_archive_location_name(gv_arena *arena, const char *location, const char **name) {
    if (is_local(location)) {
        *name = absolute_path(arena, location);
    } else {
        size_t scheme = gv_scheme_length(location) + strlen("://");
        const char *host = location + scheme;
        const char *user_end = memrchr(host, '@', strcspn(host, "/?"));
        host = user_end ? user_end + 1 : host;
        size_t length = strcspn(host, "?");
        while (length > 0 && host[length - 1] == '/') {
            length--;
        }
        *name = gv_arena_printf(arena, "%.*s%.*s", (int)scheme, location, (int)length, host);
    }
    return *name ? GV_OK : GV_NO_MEMORY;
}

void gv_archive_blame(const gv_archive_root *root, gv_context *context, const char *path, const char *format,
                      ...) {
    char fault[GV_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    gv_error_set(context, GV_NO_POSITION, GV_DATA_ERROR, "InvalidArchive",
                 "The archive '%s' is not valid: %s%s%s", root->name, path ? path : "", path ? ": " : "",
                 fault);
}

static gv_status note_version(gv_archive_root *root, gv_context *context, const char *whole,
                              const gv_file *file) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&root->lock);
    uint32_t index = gv_name_table_find(&root->seen, whole, strlen(whole));
    if (index == GV_NO_COLUMN) {
        root->versions.count = root->seen.schema.count;
        GV_TRY_DONE(gv_push(&root->arena, &root->versions, file->version));
        status = gv_name_table_add(&root->seen, &root->arena, whole, strlen(whole), NULL);
    } else if (root->versions.items[index] != file->version) {
        status = gv_fail(context, GV_IO_ERROR, "ArchiveChanged",
                         "%s changed while it was being read. Run the statement again", file->name);
    }
done:
    pthread_mutex_unlock(&root->lock);
    return status;
}

static gv_status open_noted(gv_archive_root *root, gv_context *context, const char *whole, gv_file **file) {
    GV_TRY(root->outer->class->open(root->outer, context, whole, file));
    gv_status status = note_version(root, context, whole, *file);
    if (status != GV_OK) {
        gv_file_close(*file);
        *file = NULL;
    }
    return status;
}

static gv_status enter_tar(gv_archive_root *root, gv_context *context, const char *path, size_t length) {
    const char *whole = gv_arena_printf(&root->arena, "%.*s%s", (int)length, path, root->query);
    GV_NEED(whole);
    gv_file *file;
    GV_TRY(open_noted(root, context, whole, &file));
    root->descriptor = path[length] ? path + length + 1 : NULL;
    root->folder = "";
    root->query = "";
    root->is_web = false;
    return gv_tar_open(context, file, &root->tar);
}

static bool has_descriptor_suffix(const char *path) {
    static const char *const suffixes[] = {".yml", ".yaml", ".cypher", ".json", "metadata.parquet"};
    for (size_t i = 0; i < GV_COUNT_OF(suffixes); i++) {
        if (gv_has_suffix(path, suffixes[i])) {
            return true;
        }
    }
    return false;
}

/* A server cannot be trusted to tell a folder from a file, so a remote path is judged by its name. */
static gv_status find_kind(const gv_archive_root *root, gv_context *context, const char *path,
                           gv_path_kind *kind) {
    if (is_local(path)) {
        return root->outer->class->inspect(root->outer, context, path, kind);
    }
    *kind = has_descriptor_suffix(path) || gv_has_suffix(path, ".tar") ? GV_PATH_FILE : GV_PATH_FOLDER;
    return GV_OK;
}

static gv_status enter(gv_archive_root *root, gv_context *context, char *path) {
    gv_path_kind kind = GV_PATH_MISSING;
    char *in_tar = strstr(path, ".tar/");
    if (in_tar && has_descriptor_suffix(path)) {
        size_t length = (size_t)(in_tar - path) + strlen(".tar");
        const char *tar_path = gv_arena_text(&root->arena, path, length);
        GV_NEED(tar_path);
        GV_TRY(find_kind(root, context, tar_path, &kind));
        if (kind == GV_PATH_FILE) {
            return enter_tar(root, context, path, length);
        }
    }
    GV_TRY(find_kind(root, context, path, &kind));
    if (kind == GV_PATH_MISSING) {
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "There is no archive at '%s'", root->name);
    }
    if (kind == GV_PATH_FILE && !has_descriptor_suffix(path)) {
        return enter_tar(root, context, path, strlen(path));
    }
    char *slash = strrchr(path, '/');
    if (kind == GV_PATH_FILE && slash) {
        *slash = '\0';
        root->descriptor = slash + 1;
    }
    GV_NEED(root->folder = gv_arena_printf(&root->arena, "%s/", path));
    char real[PATH_MAX];
    if (is_local(root->folder) && realpath(root->folder, real)) {
        GV_NEED(root->real_folder = gv_arena_printf(&root->arena, "%s%s", real, real[1] ? "/" : ""));
    }
    return GV_OK;
}

static gv_status locate(gv_archive_root *root, gv_context *context, const char *location,
                        gv_options *options) {
    GV_TRY(gv_archive_location_name(&root->arena, location, &root->name));
    GV_TRY(gv_file_system_for(context, root->plugins.schemes, location, options, &root->outer));
    root->is_web = strncasecmp(location, "http", strlen("http")) == 0 && !is_local(location);
    root->quiet_until = is_local(location) ? 0 : gv_clock_now() + FIRST_REMOTE_PAUSE;
    const char *given = is_local(location) ? root->name : location;
    size_t length = is_local(location) ? strlen(given) : strcspn(given, "?");
    GV_NEED(root->query = gv_arena_printf(&root->arena, "%s", given + length));
    while (length > 1 && given[length - 1] == '/') {
        length--;
    }
    char *path = gv_arena_text(&root->arena, given, length);
    GV_NEED(path);
    return enter(root, context, path);
}

gv_status gv_archive_root_open(gv_context *context, const gv_plugins *plugins, const char *location,
                               gv_options *options, gv_archive_root **root) {
    gv_archive_root *opened = gv_new(context->memory, gv_archive_root);
    GV_NEED(opened);
    opened->plugins = *plugins;
    opened->arena = gv_arena_make(context->memory);
    pthread_mutex_init(&opened->lock, NULL);
    gv_status status = locate(opened, context, location, options);
    if (status != GV_OK) {
        gv_archive_root_close(opened);
        return status;
    }
    *root = opened;
    return GV_OK;
}

void gv_archive_root_close(gv_archive_root *root) {
    if (root) {
        gv_file_system_close(root->tar);
        gv_file_system_close(root->outer);
        pthread_mutex_destroy(&root->lock);
        gv_arena_free(&root->arena);
        gv_free(root);
    }
}

const char *gv_archive_root_name(const gv_archive_root *root) {
    return root->name;
}

const char *gv_archive_root_descriptor(const gv_archive_root *root) {
    return root->descriptor;
}

const gv_plugins *gv_archive_root_plugins(const gv_archive_root *root) {
    return &root->plugins;
}

static gv_file_system *system_of(const gv_archive_root *root) {
    return root->tar ? root->tar : root->outer;
}

static bool is_linked_outside(const gv_archive_root *root, const char *whole) {
    char real[PATH_MAX];
    return root->real_folder && realpath(whole, real) &&
           strncmp(real, root->real_folder, strlen(root->real_folder)) != 0;
}

/* Writes the path that the file system takes. */
static gv_status resolve(const gv_archive_root *root, gv_context *context, const char *path,
                         gv_buffer *whole) {
    char inner[PATH_MAX];
    if (snprintf(inner, sizeof inner, "%s", path) >= (int)sizeof inner) {
        return gv_archive_invalid(root, context, NULL, "a path in it has more than %d bytes", PATH_MAX);
    }
    bool stays = *path != '/' && gv_scheme_length(path) == 0 && normalize(inner);
    gv_buffer_append_text(whole, root->folder);
    for (const char *next = inner; *next; next++) {
        bool is_special = root->is_web && ((uint8_t)*next <= ' ' || strchr("%?#\\", *next));
        gv_buffer_printf(whole, is_special ? "%%%02X" : "%c", (uint8_t)*next);
    }
    gv_buffer_append_text(whole, root->query);
    if (!stays || is_linked_outside(root, gv_buffer_text(whole))) {
        return gv_fail(context, GV_DATA_ERROR, "PathOutsideArchive",
                       "The archive '%s' refers to '%s', which leads outside its folder. Copy that into it",
                       root->name, path);
    }
    return gv_buffer_status(whole);
}

static int by_path(const void *left, const void *right) {
    return strcmp(((const gv_entry *)left)->path, ((const gv_entry *)right)->path);
}

gv_status gv_archive_root_list(gv_archive_root *root, gv_context *context, gv_arena *arena,
                               gv_entries *files) {
    gv_file_system *system = system_of(root);
    gv_entries all = {0};
    GV_TRY(root->is_web ? GV_OK : system->class->list(system, context, root->folder, false, arena, &all));
    GV_EACH (entry, all) {
        const char *slash = strrchr(entry->path, '/');
        const char *name = slash ? slash + 1 : entry->path;
        GV_TRY(entry->is_folder || *name == '.' ? GV_OK
                                                : gv_push(arena, files, (gv_entry){name, entry->size}));
    }
    if (files->count > 1) {
        qsort(files->items, files->count, sizeof(gv_entry), by_path);
    }
    return GV_OK;
}

gv_status gv_archive_root_has(gv_archive_root *root, gv_context *context, const char *path, bool *has) {
    gv_file_system *system = system_of(root);
    gv_buffer whole = gv_buffer_make(context->memory);
    gv_path_kind kind = GV_PATH_MISSING;
    gv_status status = resolve(root, context, path, &whole);
    if (status == GV_OK) {
        status = system->class->inspect(system, context, whole.data, &kind);
    }
    *has = status == GV_OK && kind == GV_PATH_FILE;
    gv_buffer_free(&whole);
    return gv_failed_with(context, status, "FileNotFound") ? GV_OK : status;
}

gv_status gv_archive_root_file(gv_archive_root *root, gv_context *context, const char *path, gv_file **file) {
    gv_buffer whole = gv_buffer_make(context->memory);
    gv_status status = resolve(root, context, path, &whole);
    if (status == GV_OK) {
        status = root->tar ? root->tar->class->open(root->tar, context, whole.data, file)
                           : open_noted(root, context, whole.data, file);
    }
    if (gv_failed_with(context, status, "FileNotFound")) {
        status = gv_fail(context, GV_IO_ERROR, "FileNotFound",
                         "The archive '%s' lacks its file '%s'. It is incomplete, or has been changed",
                         root->name, path);
    }
    gv_buffer_free(&whole);
    return status;
}

gv_status gv_archive_root_load(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *path,
                               const char **bytes, size_t *size) {
    gv_file *file;
    GV_TRY(gv_archive_root_file(root, context, path, &file));
    gv_status status;
    if (file->size > SMALL_FILE_LIMIT) {
        GV_TRY_DONE(gv_fail(context, GV_LIMIT_ERROR, "DescriptorTooLarge",
                            "%s is over the limit of %zu MiB for a descriptor", file->name,
                            SMALL_FILE_LIMIT / GV_MIB));
    }
    char *room = gv_arena_zeroed(arena, file->size + 1);
    GV_NEED_DONE(room);
    *bytes = room;
    *size = file->size;
    status = file->size > 0 ? gv_file_read(file, context, 0, file->size, room) : GV_OK;
done:
    gv_file_close(file);
    return status;
}

void gv_archive_root_expect(gv_archive_root *root, gv_context *context, const gv_chunk *chunks,
                            size_t count) {
    gv_file_system *system = system_of(root);
    gv_context quiet = {.memory = context->memory};
    gv_arena arena = gv_arena_make(context->memory);
    gv_entry *entries =
        system->class->will_open && count > 1 ? gv_arena_zeros(&arena, gv_entry, count) : NULL;
    for (size_t i = 0; entries && i < count; i++) {
        gv_buffer whole = gv_buffer_make(context->memory);
        bool is_resolved = resolve(root, &quiet, chunks[i].path, &whole) == GV_OK;
        entries[i].path = is_resolved ? gv_arena_text(&arena, whole.data, whole.size) : NULL;
        entries = entries[i].path ? entries : NULL;
        gv_buffer_free(&whole);
    }
    if (entries) {
        system->class->will_open(system, entries, count);
    }
    gv_arena_free(&arena);
}

static gv_status look_again(gv_archive_root *root, gv_file_system *system, gv_context *context,
                            uint32_t index, bool *changed) {
    pthread_mutex_lock(&root->lock);
    const char *whole = root->seen.schema.items[index].name;
    uint64_t version = root->versions.items[index];
    pthread_mutex_unlock(&root->lock);
    gv_file *file = NULL;
    gv_status status = system->class->open(system, context, whole, &file);
    bool is_gone = gv_failed_with(context, status, "FileNotFound");
    *changed = is_gone || (status == GV_OK && file->version != version);
    gv_file_close(status == GV_OK ? file : NULL);
    return is_gone ? GV_OK : status;
}

/* A remote file system keeps to the version in which it first saw a file, so each look has its own. */
gv_status gv_archive_root_has_changed(gv_archive_root *root, gv_context *context, gv_options *options,
                                      bool *changed) {
    int64_t now = gv_clock_now();
    *changed = false;
    if (now < root->quiet_until) {
        return GV_OK;
    }
    pthread_mutex_lock(&root->lock);
    const char *first = root->seen.schema.items[0].name;
    uint32_t others = root->seen.schema.count - 1;
    uint32_t looks = GV_MIN(others, is_local(first) ? LOCAL_LOOKS : REMOTE_LOOKS);
    uint32_t start = root->next_look;
    root->next_look += looks;
    pthread_mutex_unlock(&root->lock);
    gv_file_system *system;
    GV_TRY(gv_file_system_for(context, root->plugins.schemes, first, options, &system));
    gv_status status = look_again(root, system, context, 0, changed);
    for (uint32_t i = 0; status == GV_OK && i < looks && !*changed; i++) {
        status = look_again(root, system, context, 1 + (start + i) % others, changed);
    }
    gv_file_system_close(system);
    int64_t pause =
        is_local(first) ? (int64_t)(looks + 1) * LOCAL_PAUSE : (gv_clock_now() - now) * REMOTE_PAUSE;
    root->quiet_until = status != GV_OK || *changed ? 0 : now + pause;
    return status;
}
