/* Opening and closing a store, and starting and abandoning its transactions. */
#include "storage/durable/state.h"
#include "storage/mount.h"

static bool is_inherited(const gv_store *store) {
    return store->forks != gv_fork_count();
}

gv_status gv_store_require_own_process(const gv_store *store, gv_context *context) {
    if (is_inherited(store)) {
        return gv_fail(
            context, GV_USAGE_ERROR, "ForkedProcess",
            "This database was opened before the process forked, and belongs to the parent. Open it again in "
            "the child, read-only if the parent writes.");
    }
    return GV_OK;
}

static void free_store(gv_store *store) {
    gv_store_drop_latest(store);
    gv_writer_free(&store->writer);
    gv_log_close(&store->log);
    gv_edge_cache_destroy(store->commons.cache);
    gv_arena_free(&store->commons.symbols.arena);
    if (store->folder) {
        store->folder->class->close(store->folder);
    }
    pthread_cond_destroy(&store->turn_ended);
    pthread_mutex_destroy(&store->lock);
    gv_free(store);
}

gv_status gv_store_open_in(gv_context *context, gv_folder *folder, bool read_only, gv_store **store) {
    gv_memory *memory = context->memory;
    gv_store *opened = gv_new(memory, gv_store);
    if (!opened) {
        if (folder) {
            folder->class->close(folder);
        }
        return GV_NO_MEMORY;
    }
    opened->commons.memory = memory;
    opened->commons.symbols.arena = gv_arena_make(memory);
    opened->commons.scratch_folder = folder && !read_only ? folder->path : NULL;
    opened->commons.cache = gv_edge_cache_create(memory, opened->commons.scratch_folder);
    opened->folder = folder;
    opened->files.folder = read_only ? NULL : folder;
    opened->read_only = read_only;
    opened->forks = gv_fork_count();
    pthread_mutex_init(&opened->lock, NULL);
    pthread_cond_init(&opened->turn_ended, NULL);
    gv_writer_init(&opened->writer, memory, &opened->files);
    gv_status status = opened->commons.cache ? gv_store_recover(opened, context) : GV_NO_MEMORY;
    if (status != GV_OK) {
        free_store(opened);
        return status;
    }
    *store = opened;
    return GV_OK;
}

gv_status gv_store_open(gv_context *context, const char *folder, bool read_only, gv_store **store) {
    gv_folder *opened = NULL;
    GV_TRY(folder ? gv_folder_open_local(context, folder, !read_only, &opened) : GV_OK);
    return gv_store_open_in(context, opened, read_only, store);
}

void gv_store_close(gv_store *store) {
    if (!store || is_inherited(store)) {
        return;
    }
    if (store->folder && !store->read_only) {
        gv_context context = {.memory = store->commons.memory};
        gv_status ignored = gv_store_checkpoint(store, &context);
        (void)ignored;
    }
    free_store(store);
}

void gv_store_set_mount_provider(gv_store *store, const gv_provider *provider, void *state) {
    store->commons.mount_provider = provider;
    store->commons.mount_state = state;
}

const char *gv_store_scratch_folder(const gv_store *store) {
    return store->commons.scratch_folder;
}

gv_status gv_store_take_turn_to_write(gv_store *store, gv_context *context) {
    GV_TRY(gv_store_require_own_process(store, context));
    if (store->read_only) {
        return gv_fail(context, GV_TRANSACTION_ERROR, "ReadOnly",
                       "The database is open read-only. Open it for writing to change it.");
    }
    return gv_store_take_turn(store, context);
}

static gv_status start_journal(gv_store *store) {
    if (store->folder) {
        store->writer.journal_limit = gv_store_log_limit(store);
        GV_NEED(gv_buffer_reserve(&store->writer.journal, GV_FRAME_HEADER_SIZE));
        store->writer.journal.size = GV_FRAME_HEADER_SIZE;
    }
    return GV_OK;
}

static gv_status prepare_to_read(gv_store *store, gv_context *context) {
    GV_TRY(gv_store_require_own_process(store, context));
    bool is_behind = store->read_only && store->board && store->board->changes != store->changes_seen;
    return is_behind ? gv_store_catch_up(store, context) : GV_OK;
}

gv_status gv_store_begin(gv_store *store, gv_context *context, bool write, gv_graph **graph) {
    gv_graph *begun = gv_allocate(store->commons.memory, sizeof *begun);
    GV_NEED(begun);
    gv_status status = write ? gv_store_take_turn_to_write(store, context) : prepare_to_read(store, context);
    if (status != GV_OK) {
        gv_free(begun);
        return status;
    }
    gv_store_start(store, write, begun);
    status = write ? start_journal(store) : GV_OK;
    if (status != GV_OK) {
        gv_graph_rollback(begun);
        return status;
    }
    *graph = begun;
    return GV_OK;
}

void gv_graph_rollback(gv_graph *graph) {
    if (!graph || is_inherited(graph->store)) {
        return;
    }
    gv_store_finish(graph);
    if (graph->writer) {
        graph->commons->node_revision++;
        gv_store_end_turn(graph->store);
    }
    gv_free(graph);
}
