/* Opening, extending and closing databases. */
#include "api/database.h"

#include "api/connection.h"
#include "api/error.h"
#include "api/mount.h"
#include "archive/read/read.h"
#include "base/machine.h"
#include "format/registry.h"

#define LEAST_MEMORY GV_MIB

enum {
    MOST_THREADS = 1024
};

const char *gravel_version(void) {
    return GRAVEL_VERSION;
}

bool gravel_parse_size(const char *text, uint64_t *bytes) {
    return gv_parse_size(text, bytes);
}

void gv_database_retain(gravel_database *database) {
    atomic_fetch_add_explicit(&database->references, 1, memory_order_relaxed);
}

void gv_database_release(gravel_database *database) {
    if (atomic_fetch_sub_explicit(&database->references, 1, memory_order_acq_rel) == 1) {
        gv_formats_destroy(database->formats);
        gv_pool_destroy(database->pool);
        gv_memory_release(database->memory);
        gv_free(database);
    }
}

bool gv_database_is_inherited(const gravel_database *database) {
    return database->fork_count != gv_fork_count();
}

gravel_error *gv_error_inherited(void) {
    return gv_error_usage("ForkedProcess",
                          "This database was opened before the process forked. Open it again "
                          "in the child; read-only, if the parent keeps it open for writing");
}

gravel_error *gv_database_lock(gravel_database *database) {
    if (gv_database_is_inherited(database)) {
        return gv_error_inherited();
    }
    pthread_mutex_lock(&database->lock);
    if (database->closed) {
        pthread_mutex_unlock(&database->lock);
        return gv_error_usage("DatabaseClosed", "The database is closed");
    }
    return NULL;
}

static gv_status start(gravel_database *database, gv_context *context, const char *path, unsigned threads) {
    database->pool = gv_pool_create(database->memory, threads);
    GV_NEED(database->pool);
    database->formats = gv_formats_create(database->memory);
    GV_NEED(database->formats);
    context->pool = database->pool;
    database->is_archive = path && gv_location_is_archive(context, path);
    if (database->is_archive && !database->read_only) {
        return gv_fail(
            context, GV_USAGE_ERROR, "ArchiveIsReadOnly",
            "A URL or a graph archive can only be opened read-only. To change its data, load it into a "
            "database with IMPORT DATABASE");
    }
    const char *folder = database->is_archive ? NULL : path;
    GV_TRY(gv_store_open(context, folder, database->read_only && !database->is_archive, &database->store));
    GV_NEED(database->mounts =
                gv_mounts_create(database->memory, database->store, gv_database_plugins(database)));
    return database->is_archive ? gv_database_mount(database, context, path) : GV_OK;
}

static void close_store(gravel_database *database) {
    gv_store_close(database->store);
    gv_mounts_destroy(database->mounts);
}

bool gravel_is_archive(const char *location) {
    gv_context context = {.memory = gv_memory_create(0)};
    bool is_archive = context.memory && gv_location_is_archive(&context, location);
    gv_memory_release(context.memory);
    return is_archive;
}

gravel_error *gravel_database_open(const char *path, const gravel_database_options *options,
                                   gravel_database **database) {
    gravel_database_options chosen = options ? *options : (gravel_database_options){0};
    if (chosen.threads > MOST_THREADS) {
        return gv_error_usage("InvalidOption", "A database can have at most %d threads", MOST_THREADS);
    }
    if (chosen.memory_limit > 0 && chosen.memory_limit < LEAST_MEMORY) {
        return gv_error_usage("InvalidOption", "The memory limit must be at least 1 MiB");
    }
    gv_context context = {.memory = gv_memory_create(chosen.memory_limit)};
    gravel_database *opened = context.memory ? gv_new(context.memory, gravel_database) : NULL;
    if (!opened) {
        gv_memory_release(context.memory);
        return gv_error_no_memory();
    }
    *opened = (gravel_database){.references = 1,
                                .memory = context.memory,
                                .read_only = chosen.read_only,
                                .fork_count = gv_fork_count(),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    gravel_error *error =
        gv_error_export(&context, start(opened, &context, path, chosen.threads), NULL, false);
    if (error) {
        close_store(opened);
        gv_database_release(opened);
        return error;
    }
    *database = opened;
    return NULL;
}

static void free_extension(gv_extension *extension) {
    if (extension->release) {
        extension->release(extension->state);
    }
    gv_arena_free(&extension->arena);
    gv_free(extension);
}

/* Called with the lock, which is let go while each connection's statement winds down. */
static void close_connections(gravel_database *database) {
    for (gravel_connection *open = database->connections; open; open = open->next) {
        gv_connection_condemn(open);
    }
    while (database->connections) {
        gravel_connection *open = database->connections;
        gv_connection_retain(open);
        pthread_mutex_unlock(&database->lock);
        gravel_error_free(gravel_connection_close(open));
        gv_connection_release(open);
        pthread_mutex_lock(&database->lock);
    }
}

gravel_error *gravel_database_close(gravel_database *database) {
    gravel_error *unusable = gv_database_lock(database);
    if (unusable) {
        gravel_error_free(unusable);
        return NULL;
    }
    for (gravel_connection *open = database->connections; open; open = open->next) {
        if (gv_connection_is_calling_back(open)) {
            pthread_mutex_unlock(&database->lock);
            return gv_error_reentered();
        }
    }
    database->closed = true;
    close_connections(database);
    pthread_mutex_unlock(&database->lock);
    close_store(database);
    while (database->extensions) {
        gv_extension *extension = database->extensions;
        database->extensions = extension->next;
        free_extension(extension);
    }
    return NULL;
}

void gravel_database_free(gravel_database *database) {
    if (database) {
        gravel_error_free(gravel_database_close(database));
        gv_database_release(database);
    }
}

uint64_t gravel_database_memory_used(const gravel_database *database) {
    return gv_memory_used(database->memory);
}

gravel_error *gv_database_extend(gravel_database *database, gv_installer install, const void *description,
                                 void (*release)(void *state), void *state) {
    gv_extension *extension = gv_new(database->memory, gv_extension);
    if (!extension) {
        if (release) {
            release(state);
        }
        return gv_error_no_memory();
    }
    *extension = (gv_extension){gv_arena_make(database->memory), release, state};
    gravel_error *error = gv_database_lock(database);
    if (!error) {
        gv_context context = {.memory = database->memory};
        error = gv_error_export(&context, install(&context, database, extension, description), NULL, false);
        if (!error) {
            extension->next = database->extensions;
            database->extensions = extension;
        }
        pthread_mutex_unlock(&database->lock);
    }
    if (error) {
        free_extension(extension);
    }
    return error;
}
