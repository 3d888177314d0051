/* Unpacking a bundle into a new folder that only its owner can enter. Nothing but plain files and their
 * folders is ever made there, so a path without `..` in it cannot lead outside. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "archive/bundle/library.h"
#include "io/removal.h"
#include "io/system.h"

enum {
    BLOCK_SIZE = GV_MIB
};

typedef struct unpacker {
    gv_context *context;
    gv_arena *arena;
    gv_file *file;
    uint64_t position;
    gv_status read_status;
    struct archive *handle;
    char *packed; /* A block of each. */
    char *plain;
    const char *folder;
    const char
        *common; /* The folder that all the files so far are in, with a slash; NULL before the first. */
} unpacker;

static la_ssize_t read_block(struct archive *handle, void *state, const void **data) {
    (void)handle;
    unpacker *self = state;
    size_t size = GV_MIN(self->file->size - self->position, BLOCK_SIZE);
    if (size > 0 && self->read_status == GV_OK) {
        self->read_status = gv_file_read(self->file, self->context, self->position, size, self->packed);
    }
    self->position += size;
    *data = self->packed;
    return self->read_status == GV_OK ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static la_int64_t seek(struct archive *handle, void *state, la_int64_t offset, int whence) {
    (void)handle;
    unpacker *self = state;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->position : self->file->size;
    if (base + (uint64_t)offset > self->file->size) {
        return ARCHIVE_FATAL;
    }
    self->position = base + (uint64_t)offset;
    return (la_int64_t)self->position;
}

static gv_status outcome(const unpacker *self, bool succeeded) {
    GV_TRY(self->read_status);
    return succeeded ? GV_OK
                     : gv_fail(self->context, GV_DATA_ERROR, "InvalidArchive", "Cannot unpack '%s': %s",
                               self->file->name, gv_libarchive_reason(self->handle));
}

static gv_status refuse(const unpacker *self, const char *name, const char *reason) {
    return gv_fail(self->context, GV_DATA_ERROR, "InvalidArchive", "Cannot unpack '%s': its member '%s' %s",
                   self->file->name, name, reason);
}

static bool leads_outside(const char *name) {
    for (const char *step = name; (step = strstr(step, "..")); step += 2) {
        if ((step == name || step[-1] == '/') && (step[2] == '/' || step[2] == '\0')) {
            return true;
        }
    }
    return name[0] == '/';
}

/* What macOS adds to the bundles that it makes. */
static bool is_clutter(const char *name) {
    static const char folder[] = "__MACOSX/";
    const char *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    return strncmp(name, folder, strlen(folder)) == 0 || strncmp(last, "._", 2) == 0 ||
           strcmp(last, ".DS_Store") == 0;
}

static gv_status note_folder(unpacker *self, const char *path) {
    const char *other = self->common ? self->common : path;
    size_t length = 0;
    for (size_t i = 0; path[i] && path[i] == other[i]; i++) {
        length = path[i] == '/' ? i + 1 : length;
    }
    if (other[length]) {
        GV_NEED(self->common = gv_arena_text(self->arena, path, length));
    }
    return GV_OK;
}

static gv_status make_folders(const unpacker *self, char *path) {
    for (char *slash = path + strlen(self->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST) {
            return gv_system_fail(self->context, "create", path);
        }
        *slash = '/';
    }
    return GV_OK;
}

static gv_status extract(unpacker *self, const char *name) {
    char *path = gv_arena_printf(self->arena, "%s/%s", self->folder, name);
    GV_NEED(path);
    GV_TRY(note_folder(self, path));
    GV_TRY(make_folders(self, path));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return gv_system_fail(self->context, "create", path);
    }
    gv_status status;
    la_ssize_t size;
    for (uint64_t offset = 0;
         (size = gv_libarchive.archive_read_data(self->handle, self->plain, BLOCK_SIZE)) > 0;
         offset += size) {
        GV_TRY_DONE(gv_check_interrupt(self->context));
        GV_TRY_DONE(gv_system_write(self->context, descriptor, path, offset, self->plain, (size_t)size));
    }
    status = outcome(self, size == 0);
done:
    close(descriptor);
    return status;
}

static gv_status unpack_member(unpacker *self, struct archive_entry *entry) {
    const char *name = gv_libarchive.archive_entry_pathname(entry);
    mode_t type = gv_libarchive.archive_entry_filetype(entry);
    GV_TRY(outcome(self, name != NULL));
    if (leads_outside(name)) {
        return refuse(self, name, "would lie outside the archive");
    }
    if (type == AE_IFDIR || is_clutter(name)) {
        return GV_OK;
    }
    if (type != AE_IFREG || gv_libarchive.archive_entry_hardlink(entry)) {
        return refuse(self, name, "is a link or a device. Pack plain files only");
    }
    return extract(self, name);
}

static gv_status unpack_all(unpacker *self) {
    const gv_libarchive_functions *library = &gv_libarchive;
    struct archive *handle = self->handle;
    GV_TRY(outcome(self, library->archive_read_support_filter_gzip(handle) == ARCHIVE_OK &&
                             library->archive_read_support_format_tar(handle) == ARCHIVE_OK &&
                             library->archive_read_support_format_zip(handle) == ARCHIVE_OK &&
                             library->archive_read_set_seek_callback(handle, seek) == ARCHIVE_OK &&
                             library->archive_read_open(handle, self, NULL, read_block, NULL) == ARCHIVE_OK));
    struct archive_entry *entry;
    int result;
    while ((result = library->archive_read_next_header(handle, &entry)) == ARCHIVE_OK) {
        GV_TRY(gv_check_interrupt(self->context));
        GV_TRY(unpack_member(self, entry));
    }
    return outcome(self, result == ARCHIVE_EOF);
}

static gv_status make_folder(gv_context *context, gv_arena *arena, const char *parent, char **folder) {
    parent = parent ? parent : getenv("TMPDIR");
    char *pattern =
        gv_arena_printf(arena, "%s/gravel-unpacked-XXXXXX", parent && *parent ? parent : P_tmpdir);
    GV_NEED(pattern);
    *folder = mkdtemp(pattern);
    return *folder ? GV_OK : gv_system_fail(context, "create", pattern);
}

gv_status gv_bundle_unpack(gv_context *context, gv_arena *arena, const gv_plugins *plugins,
                           const char *location, gv_options *options, const char *scratch_folder,
                           gv_unpacked *unpacked) {
    GV_TRY(gv_bundle_load(context));
    unpacker self = {context, arena, .handle = gv_libarchive.archive_read_new(),
                     .packed = gv_allocate(context->memory, BLOCK_SIZE),
                     .plain = gv_allocate(context->memory, BLOCK_SIZE)};
    gv_file_system *system = NULL;
    gv_status status;
    locale_t before = uselocale(gv_libarchive.locale);
    GV_NEED_DONE(self.handle && self.packed && self.plain);
    GV_TRY_DONE(gv_file_system_for(context, plugins ? plugins->schemes : NULL, location, options, &system));
    GV_TRY_DONE(gv_options_check_all_taken(context, options));
    GV_TRY_DONE(system->class->open(system, context, location, &self.file));
    GV_TRY_DONE(make_folder(context, arena, scratch_folder, &unpacked->folder));
    self.folder = unpacked->folder;
    GV_TRY_DONE(unpack_all(&self));
    unpacked->root = self.common ? self.common : self.folder;
done:
    gv_libarchive.archive_read_free(self.handle);
    uselocale(before);
    gv_file_close(self.file);
    gv_file_system_close(system);
    gv_free(self.packed);
    gv_free(self.plain);
    return status;
}

void gv_unpacked_remove(gv_unpacked *unpacked) {
    if (unpacked->folder) {
        gv_remove_folder(unpacked->folder);
    }
}
