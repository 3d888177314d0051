/* A store has only keys. A folder is a prefix that ends in a slash, and exists while some key has it. */
#include "io/remote/remote.h"

#include "io/remote/read/object.h"
#include "io/remote/upload.h"

typedef struct remote_system {
    gv_file_system system;
    gv_service *service;
    gv_cache cache;
} remote_system;

/* A key that is empty would address the bucket, and a path in another bucket would be looked for in this. */
static gv_status check_path(const remote_system *self, gv_context *context, const char *path,
                            bool needs_key) {
    const gv_service *service = self->service;
    size_t length = (size_t)(gv_url_split(path).path - path);
    if (!service->class->store) {
        return GV_OK;
    }
    if (length != strlen(service->root) || strncmp(path, service->root, length) != 0 ||
        (path[length] && path[length] != '/')) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "The path must be of the form '%s/key'. A bucket's name cannot hold a wildcard",
                       service->root);
    }
    if (needs_key && !*gv_object_key(path)) {
        return gv_fail(context, GV_IO_ERROR, "FileNotFound", "'%s' is not a file. Add a key to it", path);
    }
    return GV_OK;
}

static gv_status check_store(const remote_system *self, gv_context *context, const char *action) {
    if (!self->service->class->store) {
        return gv_fail(context, GV_IO_ERROR, "Unsupported",
                       "It is not possible to %s over HTTP. Use an s3://, oss://, gs:// or az:// URL",
                       action);
    }
    return GV_OK;
}

static gv_status open_file(gv_file_system *system, gv_context *context, const char *path, gv_file **file) {
    remote_system *self = (remote_system *)system;
    GV_TRY(check_path(self, context, path, true));
    return gv_object_open(&self->cache, context, path, file);
}

static void will_open(gv_file_system *system, const gv_entry *entries, size_t count) {
    remote_system *self = (remote_system *)system;
    gv_context quiet = {.memory = self->service->memory};
    for (size_t i = 0; i < count; i++) {
        if (check_path(self, &quiet, entries[i].path, true) != GV_OK) {
            return;
        }
    }
    gv_objects_expect(&self->cache, entries, count);
}

static gv_status prepare_change(remote_system *self, gv_context *context, const char *path) {
    GV_TRY(check_store(self, context, "write"));
    GV_TRY(check_path(self, context, path, true));
    pthread_mutex_lock(&self->cache.lock);
    gv_cache_forget(&self->cache, path);
    pthread_mutex_unlock(&self->cache.lock);
    return GV_OK;
}

static gv_status create_file(gv_file_system *system, gv_context *context, const char *path,
                             gv_output **output) {
    remote_system *self = (remote_system *)system;
    GV_TRY(prepare_change(self, context, path));
    return gv_upload_create(self->service, context, path, output);
}

static gv_status remove_file(gv_file_system *system, gv_context *context, const char *path) {
    remote_system *self = (remote_system *)system;
    GV_TRY(prepare_change(self, context, path));
    gv_remote_call call;
    gv_call_init(&call, self->service, "DELETE", "remove", path);
    gv_status status = gv_call_run(&call, context);
    bool is_gone = gv_call_ended_with(&call, 404);
    gv_call_free(&call);
    return is_gone ? GV_OK : status;
}

static gv_status make_folder(gv_file_system *system, gv_context *context, const char *path) {
    (void)path;
    return check_store((remote_system *)system, context, "write");
}

typedef struct listing {
    const char *folder;
    gv_page page;
    gv_arena *arena;
    gv_entries *entries;
} listing;

static gv_status keep_entry(const remote_system *self, const listing *list, gv_entry entry) {
    size_t length = strlen(entry.path);
    bool has_slash = length > 0 && entry.path[length - 1] == '/';
    /* Some tools mark a folder with an empty object. It is no file, but it shows that the folder exists. */
    bool is_mark = entry.is_folder ? list->page.is_recursive : has_slash;
    if (is_mark && !list->page.is_probe) {
        return GV_OK;
    }
    GV_NEED(entry.path = gv_arena_printf(list->arena, "%s/%.*s", self->service->root,
                                         (int)(length - has_slash), entry.path));
    return gv_push(list->arena, list->entries, entry);
}

static gv_status list_page(const remote_system *self, gv_context *context, listing *list) {
    const gv_store_class *store = self->service->class->store;
    gv_page *page = &list->page;
    const char *asked_token = page->token;
    gv_status status = GV_OK;
    gv_remote_call call;
    gv_call_init(&call, self->service, "GET", "list", list->folder);
    call.is_for_bucket = true;
    page->entries = (gv_entries){0};
    store->ask_page(&call, page);
    GV_TRY_DONE(gv_call_run(&call, context));
    GV_TRY_DONE(store->read_page(&call, context, page));
    if (page->token && asked_token && strcmp(page->token, asked_token) == 0) {
        GV_TRY_DONE(gv_call_fail(&call, context, "RequestFailed", "the server gives the same page again"));
    }
    if (page->token) {
        GV_NEED_DONE(page->token = gv_arena_text(list->arena, page->token, strlen(page->token)));
    }
    GV_EACH (entry, page->entries) {
        GV_TRY_DONE(keep_entry(self, list, *entry));
    }
done:
    gv_call_free(&call);
    return status;
}

static gv_status list_pages(const remote_system *self, gv_context *context, const char *start,
                            listing *list) {
    GV_TRY(check_store(self, context, "list a folder"));
    GV_TRY(check_path(self, context, list->folder, false));
    const char *key = gv_object_key(list->folder);
    bool needs_slash = *key && key[strlen(key) - 1] != '/';
    GV_NEED(list->page.prefix = gv_arena_printf(list->arena, "%s%s%s", key, needs_slash ? "/" : "", start));
    do {
        GV_TRY(list_page(self, context, list));
    } while (list->page.token && !(list->page.is_probe && list->entries->count > 0));
    return GV_OK;
}

static gv_status list_prefixed(gv_file_system *system, gv_context *context, const char *folder,
                               const char *start, bool recursive, gv_arena *arena, gv_entries *entries) {
    listing list = {folder, {.is_recursive = recursive}, arena, entries};
    return list_pages((remote_system *)system, context, start, &list);
}

static gv_status list_folder(gv_file_system *system, gv_context *context, const char *folder, bool recursive,
                             gv_arena *arena, gv_entries *entries) {
    return list_prefixed(system, context, folder, "", recursive, arena, entries);
}

static gv_status probe_folder(const remote_system *self, gv_context *context, const char *path,
                              gv_path_kind *kind) {
    gv_arena arena = gv_arena_make(context->memory);
    gv_entries entries = {0};
    listing list = {path, {.is_recursive = true, .is_probe = true}, &arena, &entries};
    gv_status status = list_pages(self, context, "", &list);
    *kind = entries.count > 0 ? GV_PATH_FOLDER : GV_PATH_MISSING;
    gv_arena_free(&arena);
    return status;
}

static gv_status probe_file(remote_system *self, gv_context *context, const char *path, gv_path_kind *kind) {
    gv_file *file = NULL;
    gv_status status = open_file(&self->system, context, path, &file);
    *kind = status == GV_OK ? GV_PATH_FILE : GV_PATH_MISSING;
    gv_file_close(file);
    return status;
}

/* Permission to read and permission to list are apart, so a refusal of one does not decide. */
static gv_status inspect_key(remote_system *self, gv_context *context, const char *path, gv_path_kind *kind) {
    gv_status status = probe_file(self, context, path, kind);
    bool is_denied = gv_failed_with(context, status, "AccessDenied");
    if (!is_denied && !gv_failed_with(context, status, "FileNotFound")) {
        return status;
    }
    gv_error refusal = context->error;
    status = probe_folder(self, context, path, kind);
    if (status != GV_OK && !gv_failed_with(context, status, "AccessDenied")) {
        return status;
    }
    context->error = refusal;
    return is_denied && *kind == GV_PATH_MISSING ? GV_FAILED : GV_OK;
}

static gv_status inspect(gv_file_system *system, gv_context *context, const char *path, gv_path_kind *kind) {
    remote_system *self = (remote_system *)system;
    if (!self->service->class->store) {
        gv_status status = probe_file(self, context, path, kind);
        return gv_failed_with(context, status, "FileNotFound") && !strpbrk(path, GV_WILDCARDS) ? GV_OK
                                                                                               : status;
    }
    const char *key = gv_object_key(path);
    return *key && key[strlen(key) - 1] != '/' ? inspect_key(self, context, path, kind)
                                               : probe_folder(self, context, path, kind);
}

static void close_system(gv_file_system *system) {
    remote_system *self = (remote_system *)system;
    gv_cache_free(&self->cache);
    gv_service_close(self->service);
    gv_free(self);
}

static gv_status open_system(__typeof__(gv_web_service_open) *open_service, gv_context *context,
                             const char *location, gv_options *options, gv_file_system **system) {
    static const gv_file_system_class web_class = {open_file,    create_file, inspect,
                                                   list_folder,  make_folder, remove_file,
                                                   close_system, NULL,        will_open};
    static const gv_file_system_class store_class = {open_file,    create_file,   inspect,
                                                     list_folder,  make_folder,   remove_file,
                                                     close_system, list_prefixed, will_open};
    gv_status status = GV_OK;
    gv_service *service = NULL;
    GV_TRY_DONE(open_service(context, location, options, &service));
    remote_system *self = gv_new(context->memory, remote_system);
    GV_NEED_DONE(self);
    self->system.class = service->class->store ? &store_class : &web_class;
    self->service = service;
    gv_cache_init(&self->cache, service);
    *system = &self->system;
    service = NULL;
done:
    gv_service_close(service);
    return status;
}

gv_status gv_remote_open_web(const gv_scheme *scheme, gv_context *context, const char *location,
                             gv_options *options, gv_file_system **system) {
    (void)scheme;
    return open_system(gv_web_service_open, context, location, options, system);
}

gv_status gv_remote_open_s3(const gv_scheme *scheme, gv_context *context, const char *location,
                            gv_options *options, gv_file_system **system) {
    (void)scheme;
    return open_system(gv_s3_service_open, context, location, options, system);
}

gv_status gv_remote_open_azure(const gv_scheme *scheme, gv_context *context, const char *location,
                               gv_options *options, gv_file_system **system) {
    (void)scheme;
    return open_system(gv_azure_service_open, context, location, options, system);
}
