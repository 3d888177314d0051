/* The two ways to commit. A small transaction appends its journal to the log. A bulk load, or a transaction
 * too large for the log, becomes a checkpoint: its data file is synced and a new manifest is put in place.
 * Whatever can fail comes before the step that makes the commit durable. */
#include "storage/durable/checkpoint.h"
#include "storage/durable/state.h"

#define LOG_LIMIT (32 * GV_MIB)
#define HEAP_LIMIT (512 * GV_MIB)

enum {
    /* Scattered writes make a checkpoint encode a whole table again. So that each pays a bounded part of
     * that, both limits grow by these many bytes for each relationship of the largest table. */
    LOG_BYTES_PER_REL = 2,
    HEAP_BYTES_PER_REL = 32,
    LOG_SHARE = 16, /* Nor may they take more than these fractions of the memory budget. */
    HEAP_SHARE = 8,
    STAMP_LIMIT = 1 << 30,
    RETRY_COMMITS = 256,
};

size_t gv_store_log_limit(const gv_store *store) {
    return GV_MIN(GV_MAX(LOG_LIMIT, store->latest->generation->most_rels * LOG_BYTES_PER_REL),
                  gv_memory_limit(store->commons.memory) / LOG_SHARE);
}

static size_t heap_limit(const gv_store *store) {
    return GV_MIN(GV_MAX(HEAP_LIMIT, store->latest->generation->most_rels * HEAP_BYTES_PER_REL),
                  gv_memory_limit(store->commons.memory) / HEAP_SHARE);
}

/* A reader that finds the same log before and after it reads the end has not read a later log's. */
void gv_store_announce(gv_store *store) {
    if (store->board) {
        store->board->log = store->log.generation;
        store->board->log_end = store->log.end;
        store->board->changes++;
    }
}

/* For putting things right after a failure, without replacing its error. */
static gv_context spare_context(const gv_store *store) {
    return (gv_context){.memory = store->commons.memory};
}

static gv_status commit_to_log(gv_graph *graph, gv_context *context) {
    gv_store *store = graph->store;
    gv_version *version = gv_new(store->commons.memory, gv_version);
    GV_NEED(version);
    gv_status status = store->folder ? gv_log_append(&store->log, context, &graph->writer->journal) : GV_OK;
    if (status != GV_OK) {
        gv_context spare = spare_context(store);
        store->in_doubt = gv_log_trim(&store->log, &spare) != GV_OK;
        gv_free(version);
        return status;
    }
    gv_store_publish_writes(graph, version);
    gv_store_announce(store);
    return GV_OK;
}

/* Makes the generation's log, and its manifest the folder's. */
static gv_status save_generation(gv_store *store, gv_context *context, const gv_generation *generation,
                                 gv_log *log) {
    GV_TRY(gv_log_open(store->folder, context, generation->number, GV_FOLDER_CREATE, log));
    bool in_doubt;
    gv_status status = gv_manifest_save(store->folder, context, &generation->manifest, &in_doubt);
    if (status == GV_OK) {
        store->in_doubt = false;
        return GV_OK;
    }
    gv_log_close(log);
    const gv_generation *current = store->latest->generation;
    if (in_doubt) {
        gv_context spare = spare_context(store);
        store->in_doubt |= gv_manifest_save(store->folder, &spare, &current->manifest, &in_doubt) != GV_OK;
    }
    if (!store->in_doubt) {
        gv_store_remove_unused(store->folder, store->commons.memory, current);
    }
    return status;
}

gv_status gv_store_make_generation(gv_graph *graph, gv_context *context, uint64_t number,
                                   gv_generation **generation) {
    gv_buffer manifest = gv_buffer_make(graph->commons->memory);
    gv_holdings holdings;
    gv_status status;
    GV_TRY_DONE(gv_checkpoint_write(graph, context, number, false, &holdings, &manifest));
    GV_TRY_DONE(
        gv_manifest_read(graph->commons, context, graph->store->folder, &manifest, &holdings, generation));
    (*generation)->root->catalog.version = graph->root->catalog.version;
done:
    gv_buffer_free(&manifest);
    return status;
}

gv_status gv_store_commit_checkpoint(gv_graph *graph, gv_context *context) {
    gv_store *store = graph->store;
    gv_generation *generation;
    GV_TRY(gv_store_make_generation(graph, context, store->next_generation++, &generation));
    gv_log log = {0};
    gv_status status = store->folder ? save_generation(store, context, generation, &log) : GV_OK;
    if (status != GV_OK) {
        gv_generation_free(generation);
        return status;
    }
    gv_store_publish_generation(store, generation, &log);
    gv_store_announce(store);
    if (store->folder) {
        gv_store_remove_unused(store->folder, store->commons.memory, generation);
    }
    return GV_OK;
}

static gv_status checkpoint_in_turn(gv_store *store, gv_context *context) {
    gv_graph graph;
    gv_store_start(store, true, &graph);
    gv_status status = gv_store_commit_checkpoint(&graph, context);
    gv_store_finish(&graph);
    return status;
}

static bool is_checkpoint_due(const gv_store *store) {
    const gv_version *latest = store->latest;
    bool is_full = store->log.end >= gv_store_log_limit(store) ||
                   latest->generation->heap.arena.size >= heap_limit(store) || latest->stamp >= STAMP_LIMIT;
    return is_full && latest->stamp > GV_MAX(store->retry_stamp, GV_FIRST_STAMP);
}

static gv_status commit_writes(gv_graph *graph, gv_context *context) {
    const gv_store *store = graph->store;
    const gv_writer *writer = graph->writer;
    GV_TRY(gv_graph_end_statement(graph, context));
    bool wrote =
        store->folder ? writer->journal.size > GV_FRAME_HEADER_SIZE : graph->root != graph->version->root;
    if (writer->through_manifest || (wrote && store->in_doubt)) {
        return gv_store_commit_checkpoint(graph, context);
    }
    return wrote ? commit_to_log(graph, context) : GV_OK;
}

gv_status gv_graph_commit(gv_graph *graph, gv_context *context) {
    gv_store *store = graph->store;
    if (!graph->writer) {
        gv_graph_rollback(graph);
        return GV_OK;
    }
    GV_TRY(gv_store_require_own_process(store, context));
    gv_status status = commit_writes(graph, context);
    store->commons.node_revision += status != GV_OK;
    if (status == GV_FAILED && store->in_doubt && context->error.kind == GV_IO_ERROR) {
        context->error.detail = "CommitInDoubt";
        gv_error_prefix(context,
                        "The commit failed, and could not be taken off the disk. It may reappear if the "
                        "database is reopened before another commit or a CHECKPOINT succeeds. ");
    }
    gv_store_finish(graph);
    gv_free(graph);
    /* The commit stands whatever becomes of this. */
    if (status == GV_OK && is_checkpoint_due(store) && checkpoint_in_turn(store, context) != GV_OK) {
        store->retry_stamp = store->latest->stamp + RETRY_COMMITS;
    }
    gv_store_end_turn(store);
    return status;
}

gv_status gv_store_checkpoint(gv_store *store, gv_context *context) {
    GV_TRY(gv_store_take_turn_to_write(store, context));
    bool has_changed = store->latest->stamp > GV_FIRST_STAMP || store->in_doubt;
    gv_status status = has_changed ? checkpoint_in_turn(store, context) : GV_OK;
    gv_store_end_turn(store);
    return status;
}
