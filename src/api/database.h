/* A database handle. Closing it gives up the store; the rest lasts while a connection or a result refers to
 * it, so that handles may be freed in any order. */
#pragma once

#include "base/pool.h"
#include "cypher/statement.h"
#include "gravel.h"
#include "io/scheme.h"
#include "storage/store.h"

/* Something that the program registered. It lives in its own arena until the database closes. */
typedef struct gv_extension {
    gv_arena arena;
    void (*release)(void *state);
    void *state;
    const gv_procedure *procedure; /* If it is one. */
    struct gv_extension *next;     /* An older one. */
} gv_extension;

struct gravel_database {
    _Atomic size_t references;
    gv_memory *memory;
    gv_pool *pool;
    gv_store *store; /* Valid while any connection is open. */
    struct gv_mounts *mounts;
    bool read_only;
    bool is_archive; /* Its store is in memory, and has just that mounted. */
    unsigned fork_count;

    pthread_mutex_t lock; /* Guards the next two, and additions to the three after. */
    bool closed;
    gravel_connection *connections;
    _Atomic(gv_extension *) extensions;
    gv_schemes schemes;
    gv_formats *formats;

    /* The thread that last used the open explicit write transaction; 0 if there is none. */
    _Atomic(pthread_t) writing_thread;
};

void gv_database_retain(gravel_database *database);
void gv_database_release(gravel_database *database);

/* Whether the database was opened by an ancestor of this process. */
bool gv_database_is_inherited(const gravel_database *database);
gravel_error *gv_error_inherited(void);

/* Takes the lock, unless the database can no longer be used. */
gravel_error *gv_database_lock(gravel_database *database);

static inline gv_plugins gv_database_plugins(const gravel_database *database) {
    return (gv_plugins){&database->schemes, database->formats};
}

/* Builds what `description` describes in the extension's arena, and puts it to use. Runs under the lock. */
typedef gv_status (*gv_installer)(gv_context *context, gravel_database *database, gv_extension *extension,
                                  const void *description);

/* On failure, calls `release`. */
gravel_error *gv_database_extend(gravel_database *database, gv_installer install, const void *description,
                                 void (*release)(void *state), void *state);
