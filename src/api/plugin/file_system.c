/* A file system that a program registers, behind the engine's interface. */
#include "api/database.h"
#include "api/error.h"
#include "io/ranges.h"

#define JOINED_SIZE (4 * GV_MIB)

typedef struct plugin_system {
    gv_file_system system;
    gv_scheme scheme;
    gravel_file_system given;
} plugin_system;

/* Open for reading or for writing. */
typedef struct plugin_file {
    union {
        gv_file file;
        gv_output output;
    };
    const gravel_file_system *given;
    void *handle;
    char name[];
} plugin_file;

struct gravel_listing {
    gv_arena *arena;
    gv_entries *entries;
    bool failed;
};

_Static_assert((int)GRAVEL_PATH_FOLDER == (int)GV_PATH_FOLDER, "kinds of path are cast");

static const gravel_file_system *given_of(const gv_file_system *system) {
    return &((const plugin_system *)system)->given;
}

static gv_status outcome(gv_context *context, const char *path, gravel_error *error) {
    return gv_error_import(context, error, GV_IO_ERROR, path);
}

static plugin_file *new_file(gv_file_system *system, gv_context *context, const char *path) {
    size_t name_size = strlen(path) + 1;
    plugin_file *file = gv_allocate_zeroed(context->memory, sizeof *file + name_size);
    if (file) {
        file->given = given_of(system);
        memcpy(file->name, path, name_size);
    }
    return file;
}

static gv_status read_run(const plugin_file *self, gv_context *context, const gv_range *ranges, size_t count,
                          uint64_t end) {
    GV_TRY(gv_check_interrupt(context));
    uint64_t start = ranges[0].offset;
    char *joined = NULL;
    if (count > 1) {
        GV_NEED(joined = gv_allocate(context->memory, end - start));
    }
    gv_status status =
        outcome(context, self->name,
                self->given->read(self->handle, start, end - start, joined ? joined : ranges[0].into));
    for (size_t i = 0; joined && status == GV_OK && i < count; i++) {
        memcpy(ranges[i].into, joined + (ranges[i].offset - start), ranges[i].size);
    }
    gv_free(joined);
    return status;
}

/* Each call may be a request, so neighbours are read in one. */
static gv_status read_file(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    gv_range *sorted = gv_ranges_sort(context->memory, ranges, count);
    GV_NEED(sorted);
    gv_status status = GV_OK;
    for (size_t first = 0; status == GV_OK && first < count;) {
        uint64_t end;
        size_t joined = gv_ranges_join(sorted + first, count - first, JOINED_SIZE, &end);
        status = read_run((plugin_file *)file, context, sorted + first, joined, end);
        first += joined;
    }
    gv_free(sorted);
    return status;
}

static void close_file(gv_file *file) {
    plugin_file *self = (plugin_file *)file;
    self->given->close_file(self->handle);
    gv_free(self);
}

static gv_status inspect(gv_file_system *system, gv_context *context, const char *path, gv_path_kind *kind) {
    const gravel_file_system *given = given_of(system);
    gravel_path_kind found = GRAVEL_PATH_MISSING;
    GV_TRY(outcome(context, path, given->inspect(given->state, path, &found)));
    *kind = (gv_path_kind)found;
    return GV_OK;
}

static gv_status open_file(gv_file_system *system, gv_context *context, const char *path, gv_file **file) {
    static const gv_file_class class = {.read = read_file, .close = close_file};
    plugin_file *self = new_file(system, context, path);
    GV_NEED(self);
    self->file = (gv_file){.class = &class, .name = self->name, .remote = true};
    gravel_error *error =
        self->given->open(self->given->state, path, &self->handle, &self->file.size, &self->file.version);
    if (!error) {
        *file = &self->file;
        return GV_OK;
    }
    gv_free(self);
    gv_path_kind kind;
    if (inspect(system, context, path, &kind) == GV_OK && kind == GV_PATH_MISSING) {
        gravel_error_free(error);
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "Cannot open '%s': there is no such file", path);
    }
    return outcome(context, path, error);
}

static gv_status write_output(gv_output *output, gv_context *context, const void *data, size_t size) {
    const plugin_file *self = (plugin_file *)output;
    output->size += size;
    return outcome(context, self->name, self->given->write(self->handle, data, size));
}

static gv_status commit_output(gv_output *output, gv_context *context) {
    const plugin_file *self = (plugin_file *)output;
    return outcome(context, self->name, self->given->commit(self->handle));
}

static void close_output(gv_output *output) {
    plugin_file *self = (plugin_file *)output;
    self->given->close_output(self->handle);
    gv_free(self);
}

static gv_status check_writable(gv_file_system *system, gv_context *context, const char *path) {
    if (!given_of(system)->create) {
        return gv_fail(context, GV_IO_ERROR, "ReadOnly", "Cannot write '%s': its file system is only read",
                       path);
    }
    return GV_OK;
}

static gv_status create_file(gv_file_system *system, gv_context *context, const char *path,
                             gv_output **output) {
    static const gv_output_class class = {write_output, commit_output, close_output};
    GV_TRY(check_writable(system, context, path));
    plugin_file *self = new_file(system, context, path);
    GV_NEED(self);
    self->output = (gv_output){.class = &class, .name = self->name};
    gravel_error *error = self->given->create(self->given->state, path, &self->handle);
    if (error) {
        gv_free(self);
        return outcome(context, path, error);
    }
    *output = &self->output;
    return GV_OK;
}

bool gravel_listing_add(gravel_listing *listing, const char *path, uint64_t size, bool is_folder) {
    gv_entry entry = {gv_arena_text(listing->arena, path, strlen(path)), size, is_folder};
    listing->failed |= !entry.path || gv_push(listing->arena, listing->entries, entry) != GV_OK;
    return !listing->failed;
}

static gv_status list(gv_file_system *system, gv_context *context, const char *folder, bool recursive,
                      gv_arena *arena, gv_entries *entries) {
    const gravel_file_system *given = given_of(system);
    gravel_listing listing = {arena, entries, false};
    GV_TRY(outcome(context, folder, given->list(given->state, folder, recursive, &listing)));
    return listing.failed ? GV_NO_MEMORY : GV_OK;
}

static gv_status make_folder(gv_file_system *system, gv_context *context, const char *path) {
    GV_TRY(check_writable(system, context, path));
    return outcome(context, path, given_of(system)->make_folder(given_of(system)->state, path));
}

static gv_status remove_path(gv_file_system *system, gv_context *context, const char *path) {
    GV_TRY(check_writable(system, context, path));
    return outcome(context, path, given_of(system)->remove(given_of(system)->state, path));
}

static gv_status open_system(const gv_scheme *scheme, gv_context *context, const char *location,
                             gv_options *options, gv_file_system **system) {
    (void)context;
    (void)location;
    (void)options;
    *system = (gv_file_system *)((char *)scheme - offsetof(plugin_system, scheme));
    return GV_OK;
}

static gv_status install(gv_context *context, gravel_database *database, gv_extension *extension,
                         const void *description) {
    static const gv_file_system_class class = {open_file, create_file, inspect,
                                               list,      make_folder, remove_path};
    const gravel_file_system *given = description;
    plugin_system *self = gv_arena_new(&extension->arena, plugin_system);
    char *name = gv_arena_printf(&extension->arena, "%s://", given->scheme);
    GV_NEED(self && name);
    size_t length = gv_scheme_length(name);
    if (length == 0 || length != strlen(given->scheme)) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidScheme",
                       "'%s' is not a scheme. Give just the part before '://'", given->scheme);
    }
    name[length] = '\0';
    *self = (plugin_system){{&class}, {name, open_system}, *given};
    gv_schemes_add(&database->schemes, &self->scheme);
    return GV_OK;
}

gravel_error *gravel_register_file_system(gravel_database *database, const gravel_file_system *system) {
    return gv_database_extend(database, install, system, system->release, system->state);
}
