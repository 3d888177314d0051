/* Reading a folder: the manifest, then the log's commits made again in memory. A read-only store does the
 * same whenever the board says that the writing process has gone on. It opens all of a generation's files at
 * once, and they stay readable to it after the writer has removed their names, so the two never wait for each
 * other. */
#include <stdlib.h>

#include "storage/durable/journal.h"
#include "storage/durable/state.h"

enum {
    QUIET_ATTEMPTS =
        3, /* A failure that no commit explains may still be a race with a writer that is opening. */
};

/* The number in a name such as "data-12", or 0. */
static uint64_t number_in(const char *name, const char *prefix) {
    uint64_t number =
        strncmp(name, prefix, strlen(prefix)) == 0 ? strtoull(name + strlen(prefix), NULL, 10) : 0;
    return strcmp(gv_file_name_make(prefix, number).text, name) == 0 ? number : 0;
}

static bool is_unused(const char *name, const gv_generation *generation) {
    uint64_t file = number_in(name, GV_DATA_PREFIX);
    uint64_t log = number_in(name, GV_LOG_PREFIX);
    if (!generation) {
        return file > 0 || log > 0 || strcmp(name, GV_NEW_MANIFEST_NAME) == 0 ||
               strcmp(name, GV_MANIFEST_NAME) == 0 || strcmp(name, GV_LOCK_NAME) == 0;
    }
    return (file > 0 && gv_generation_lacks_file(generation, file)) ||
           (log > 0 && log != generation->number) || strcmp(name, GV_NEW_MANIFEST_NAME) == 0;
}

/* What a failure leaves here, the next checkpoint or opening removes. */
void gv_store_remove_unused(gv_folder *folder, gv_memory *memory, const gv_generation *generation) {
    gv_context context = {.memory = memory};
    gv_arena arena = gv_arena_make(memory);
    gv_folder_names names = {0};
    gv_status status = folder->class->list(folder, &context, &arena, &names);
    for (uint32_t i = 0; i < names.count && status == GV_OK; i++) {
        status = is_unused(names.items[i], generation)
                     ? folder->class->remove(folder, &context, names.items[i])
                     : GV_OK;
    }
    gv_arena_free(&arena);
}

static gv_status is_leftover(gv_folder *folder, gv_context *context, const char *name, bool *leftover) {
    *leftover = name[0] == '.' || strcmp(name, "lost+found") == 0 || strcmp(name, GV_LOCK_NAME) == 0 ||
                strcmp(name, GV_NEW_MANIFEST_NAME) == 0;
    if (number_in(name, GV_LOG_PREFIX) != GV_FIRST_GENERATION) {
        return GV_OK;
    }
    gv_folder_file *file;
    GV_TRY(folder->class->open(folder, context, name, GV_FOLDER_READ, &file));
    uint64_t size = 0;
    gv_status status = file->class->size(file, context, &size);
    gv_folder_file_close(file);
    *leftover = size == 0;
    return status;
}

gv_status gv_store_find_obstacle(gv_folder *folder, gv_context *context, gv_arena *arena, const char **name) {
    gv_folder_names names = {0};
    GV_TRY(folder->class->list(folder, context, arena, &names));
    *name = NULL;
    GV_EACH (entry, names) {
        if (strcmp(*entry, GV_MANIFEST_NAME) == 0) {
            *name = *entry;
            return GV_OK;
        }
    }
    GV_EACH (entry, names) {
        bool leftover;
        GV_TRY(is_leftover(folder, context, *entry, &leftover));
        *name = leftover ? *name : *entry;
    }
    return GV_OK;
}

static gv_status holds_database(gv_store *store, gv_context *context, bool *exists) {
    gv_arena arena = gv_arena_make(context->memory);
    const char *name;
    gv_status status;
    GV_TRY_DONE(gv_store_find_obstacle(store->folder, context, &arena, &name));
    *exists = name && strcmp(name, GV_MANIFEST_NAME) == 0;
    if (name && !*exists) {
        status = gv_fail(context, GV_IO_ERROR, "NotADatabase",
                         "'%s' is not a database: it holds '%s' but no manifest. A new database needs a new "
                         "or empty folder.",
                         store->folder->path, name);
    } else if (!name && store->read_only) {
        status = gv_fail(context, GV_IO_ERROR, "NotADatabase",
                         "'%s' holds no database yet. Open it for writing to make one.", store->folder->path);
    }
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status write_empty(gv_store *store, gv_context *context, gv_buffer *manifest) {
    GV_TRY(gv_manifest_write(&(gv_root){0}, &(gv_holdings){0}, GV_FIRST_GENERATION, GV_FIRST_FILE, manifest));
    return store->folder ? gv_store_start_folder(store->folder, context, manifest) : GV_OK;
}

gv_status gv_store_start_folder(gv_folder *folder, gv_context *context, const gv_buffer *manifest) {
    gv_log log;
    GV_TRY(gv_log_open(folder, context, GV_FIRST_GENERATION, GV_FOLDER_CREATE, &log));
    gv_log_close(&log);
    bool in_doubt;
    return gv_manifest_save(folder, context, manifest, &in_doubt);
}

static bool is_latest(const gv_store *store, const gv_buffer *manifest) {
    const gv_buffer *latest = store->latest ? &store->latest->generation->manifest : NULL;
    return latest && latest->size == manifest->size &&
           memcmp(latest->data, manifest->data, latest->size) == 0;
}

/* Makes the folder's manifest, or else an empty one, the latest generation. */
static gv_status load_generation(gv_store *store, gv_context *context, bool exists) {
    gv_buffer manifest = gv_buffer_make(store->commons.memory);
    gv_generation *generation = NULL;
    gv_log log = {0};
    gv_status status;
    GV_TRY_DONE(exists ? gv_manifest_load(store->folder, context, &manifest)
                       : write_empty(store, context, &manifest));
    if (is_latest(store, &manifest)) {
        goto done;
    }
    GV_TRY_DONE(gv_manifest_read(&store->commons, context, store->folder, &manifest, NULL, &generation));
    gv_folder_access access = store->read_only ? GV_FOLDER_READ : GV_FOLDER_UPDATE;
    GV_TRY_DONE(store->folder ? gv_log_open(store->folder, context, generation->number, access, &log)
                              : GV_OK);

    store->files.next_id = generation->next_file;
    store->next_generation = generation->number + 1;
    generation->root->catalog.version = ++store->commons.catalog_versions;
    gv_store_publish_generation(store, generation, &log);
    generation = NULL;
done:
    gv_generation_free(generation);
    gv_buffer_free(&manifest);
    return status;
}

static gv_status replay_commit(void *state, gv_context *context, const uint8_t *bytes, size_t size) {
    gv_graph *graph = state;
    gv_status status = gv_journal_replay(graph, context, bytes, size);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "Cannot replay '%s': ", graph->store->log.file->path);
    }
    return status;
}

/* False if the board is about another log than the store's. */
static bool read_board(const gv_store *store, uint64_t *end) {
    uint64_t log = store->board->log;
    *end = store->board->log_end;
    return store->latest && log == store->log.generation && log == store->board->log;
}

/* All the commits become one version, or none does. */
static gv_status replay(gv_store *store, gv_context *context, uint64_t limit) {
    gv_version *version = gv_new(store->commons.memory, gv_version);
    GV_NEED(version);
    uint64_t start = store->log.end;
    uint64_t announced;
    /* The board outlives a writer that was killed. After a power cut it may be behind, but never ahead. */
    store->log.promised = store->board && read_board(store, &announced) ? announced : 0;
    gv_graph graph;
    gv_store_start(store, true, &graph);
    graph.writer->replaying = true;
    gv_status status = gv_log_read(&store->log, context, limit, replay_commit, &graph);
    if (status == GV_OK && graph.writer->spilled) {
        status = gv_store_commit_checkpoint(&graph, context);
    } else if (status == GV_OK && store->log.end > start) {
        gv_store_publish_writes(&graph, version);
        version = NULL;
    }
    store->log.end = status == GV_OK ? store->log.end : start;
    gv_free(version);
    gv_store_finish(&graph);
    return status;
}

/* A living writer may have written a commit that is not durable yet, so only what it has announced is read.
 */
static gv_status follow(gv_store *store, gv_context *context) {
    uint64_t end = UINT64_MAX;
    if (store->board && read_board(store, &end)) {
        return replay(store, context, end);
    }
    GV_TRY(load_generation(store, context, true));
    bool is_announced =
        store->board && store->folder->class->has_writer(store->folder) && read_board(store, &end);
    return replay(store, context, is_announced ? end : UINT64_MAX);
}

static uint64_t changes_of(const gv_store *store) {
    return store->board ? store->board->changes : 0;
}

/* A checkpoint may remove a manifest's files before they have all been opened. */
static gv_status follow_persistently(gv_store *store, gv_context *context) {
    for (unsigned attempts = 1;;) {
        uint64_t changes = changes_of(store);
        gv_status status = follow(store, context);
        if (status == GV_OK) {
            store->changes_seen = changes;
        }
        if (status != GV_FAILED || (changes == changes_of(store) && attempts++ == QUIET_ATTEMPTS)) {
            return status;
        }
        GV_TRY(gv_check_interrupt(context));
    }
}

gv_status gv_store_catch_up(gv_store *store, gv_context *context) {
    GV_TRY(gv_store_take_turn(store, context));
    gv_status status = changes_of(store) == store->changes_seen ? GV_OK : follow_persistently(store, context);
    gv_store_end_turn(store);
    return status;
}

gv_status gv_store_recover(gv_store *store, gv_context *context) {
    gv_folder *folder = store->folder;
    if (!folder) {
        return load_generation(store, context, false);
    }
    bool exists;
    GV_TRY(holds_database(store, context, &exists));
    GV_TRY(folder->class->join(folder, context, !store->read_only, &store->board));
    if (store->read_only) {
        return follow_persistently(store, context);
    }
    /* Another process may have made it before this one had the lock. */
    GV_TRY(exists ? GV_OK : holds_database(store, context, &exists));
    GV_TRY(load_generation(store, context, exists));
    GV_TRY(replay(store, context, UINT64_MAX));
    GV_TRY(gv_log_trim(&store->log, context));
    /* The last writer may have died between putting this manifest in place and making that durable. */
    GV_TRY(exists ? folder->class->sync_names(folder, context) : GV_OK);
    gv_store_announce(store);
    gv_store_remove_unused(folder, store->commons.memory, store->latest->generation);
    return GV_OK;
}
