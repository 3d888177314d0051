/* Versions and the transactions on them. A reader only counts itself on the latest version. A generation is
 * freed with its last version, and a block that a version replaced is reused once all older ones have gone.
 */
#include "base/pool.h"
#include "storage/durable/state.h"
#include "storage/native/edge_list.h"

#define KEPT_MEMORY GV_MIB

gv_status gv_store_take_turn(gv_store *store, gv_context *context) {
    for (;;) {
        pthread_mutex_lock(&store->lock);
        if (store->turn_taken) {
            gv_condition_wait_briefly(&store->turn_ended, &store->lock);
        }
        bool is_mine = !store->turn_taken;
        store->turn_taken = true;
        pthread_mutex_unlock(&store->lock);
        if (is_mine) {
            return GV_OK;
        }
        GV_TRY(gv_check_interrupt(context));
    }
}

void gv_store_end_turn(gv_store *store) {
    pthread_mutex_lock(&store->lock);
    store->turn_taken = false;
    pthread_cond_signal(&store->turn_ended);
    pthread_mutex_unlock(&store->lock);
}

static void release(gv_store *store, gv_version *version) {
    gv_generation *generation = version->generation;
    pthread_mutex_lock(&store->lock);
    bool is_unused = --version->references == 0;
    if (is_unused) {
        *(version->older ? &version->older->newer : &generation->oldest) = version->newer;
        *(version->newer ? &version->newer->older : &generation->newest) = version->older;
    }
    bool is_allocated = is_unused && version != &generation->first;
    bool was_last = generation->oldest == NULL;
    pthread_mutex_unlock(&store->lock);
    if (is_allocated) {
        gv_free(version);
    }
    if (was_last) {
        gv_generation_free(generation);
    }
}

/* `version` may be NULL. */
static void set_latest(gv_store *store, gv_version *version) {
    pthread_mutex_lock(&store->lock);
    if (version) {
        gv_generation *generation = version->generation;
        version->references = 1;
        version->older = generation->newest;
        *(version->older ? &version->older->newer : &generation->oldest) = version;
        generation->newest = version;
    }
    gv_version *previous = store->latest;
    store->latest = version;
    pthread_mutex_unlock(&store->lock);
    if (previous) {
        release(store, previous);
    }
}

void gv_store_publish_writes(gv_graph *graph, gv_version *version) {
    gv_heap *heap = graph->writer->heap;
    gv_edge_lists_settle(graph->writer);
    *version = (gv_version){graph->version->generation, graph->root, heap->stamp};
    graph->writer->heap = NULL;
    set_latest(graph->store, version);
}

void gv_store_publish_generation(gv_store *store, gv_generation *generation, const gv_log *log) {
    gv_log_close(&store->log);
    store->log = *log;
    store->retry_stamp = 0;
    generation->first = (gv_version){generation, generation->root, GV_FIRST_STAMP};
    set_latest(store, &generation->first);
    gv_edge_cache_forget(store->commons.cache, gv_generation_lacks_file, generation);
}

void gv_store_drop_latest(gv_store *store) {
    set_latest(store, NULL);
}

void gv_writer_init(gv_writer *writer, gv_memory *memory, gv_file_maker *files) {
    *writer = (gv_writer){.files = files,
                          .arena = gv_arena_make(memory),
                          .statement_arena = gv_arena_make(memory),
                          .scratch = gv_arena_make(memory),
                          .journal = gv_buffer_make(memory)};
}

static void empty_arena(gv_arena *arena) {
    (arena->size > KEPT_MEMORY ? gv_arena_free : gv_arena_reset)(arena);
}

void gv_writer_let_go(gv_writer *writer) {
    gv_holdings_release(&writer->holdings);
    gv_data_file_release(writer->file);
    writer->file = NULL;
    memset(&writer->unsettled, 0, sizeof writer->unsettled);
    empty_arena(&writer->arena);
    empty_arena(&writer->scratch);
}

void gv_writer_clear(gv_writer *writer) {
    gv_writer_let_go(writer);
    empty_arena(&writer->statement_arena);
    if (writer->journal.capacity > KEPT_MEMORY || writer->journal.failed) {
        gv_buffer_free(&writer->journal);
    }
    writer->journal.size = 0;
    *writer = (gv_writer){.files = writer->files,
                          .arena = writer->arena,
                          .statement_arena = writer->statement_arena,
                          .scratch = writer->scratch,
                          .journal = writer->journal};
}

void gv_writer_free(gv_writer *writer) {
    gv_writer_clear(writer);
    gv_arena_free(&writer->arena);
    gv_arena_free(&writer->statement_arena);
    gv_arena_free(&writer->scratch);
    gv_buffer_free(&writer->journal);
}

void gv_store_start(gv_store *store, bool write, gv_graph *graph) {
    pthread_mutex_lock(&store->lock);
    gv_version *version = store->latest;
    version->references++;
    uint32_t oldest_stamp = version->generation->oldest->stamp;
    pthread_mutex_unlock(&store->lock);
    *graph =
        (gv_graph){.root = version->root, .commons = &store->commons, .store = store, .version = version};
    if (write) {
        graph->writer = &store->writer;
        graph->writer->heap = &version->generation->heap;
        gv_heap_begin(graph->writer->heap, version->stamp + 1, oldest_stamp);
    }
}

void gv_store_finish(gv_graph *graph) {
    gv_writer *writer = graph->writer;
    gv_graph_dismiss_workers(graph);
    gv_graph_release_provided(graph);
    if (writer) {
        bool made_files = writer->file || writer->spilled;
        gv_store_drop_private(graph, NULL);
        if (made_files) {
            gv_edge_cache_forget(graph->commons->cache, gv_generation_lacks_file,
                                 graph->store->latest->generation);
        }
        gv_writer_clear(writer);
    }
    release(graph->store, graph->version);
}
