/* A transaction that outgrows its share of memory makes a checkpoint that only it sees: its changes go to a
 * data file, and it goes on in the heap of a private generation. Nothing durable refers to the file until the
 * commit, which is then through the manifest. */
#include "storage/durable/state.h"

enum {
    SPILL_SHARE = 4,    /* A transaction's changes may take this fraction of the budget, */
    PRESSED_SHARE = 16, /* or this one when no more than that is left. */
};

static bool is_due(const gv_graph *graph) {
    const gv_heap *heap = graph->writer->heap;
    size_t limit = gv_memory_limit(graph->commons->memory);
    size_t grown = heap->arena.size - GV_MIN(heap->arena.size, heap->size_at_start);
    return grown > limit / PRESSED_SHARE && !graph->store->read_only &&
           (grown > limit / SPILL_SHARE ||
            gv_memory_available(graph->commons->memory) < limit / PRESSED_SHARE);
}

/* The latest manifest may refer to it, unless that is known not to be so. */
static void remove_if_unused(gv_store *store, const gv_data_file *file, const gv_generation *kept) {
    uint64_t id = gv_data_file_id(file);
    if (store->folder && !store->in_doubt && gv_generation_lacks_file(store->latest->generation, id) &&
        (!kept || gv_generation_lacks_file(kept, id))) {
        gv_context context = {.memory = store->commons.memory};
        gv_status ignored =
            store->folder->class->remove(store->folder, &context, gv_file_name_make(GV_DATA_PREFIX, id).text);
        (void)ignored;
    }
}

void gv_store_drop_private(gv_graph *graph, const gv_generation *kept) {
    gv_writer *writer = graph->writer;
    if (writer->file) {
        remove_if_unused(graph->store, writer->file, kept);
    }
    if (writer->spilled) {
        GV_EACH (file, writer->spilled->holdings.files) {
            remove_if_unused(graph->store, *file, kept);
        }
        gv_generation_free(writer->spilled);
        writer->spilled = NULL;
    } else if (writer->heap) {
        gv_heap_rollback(writer->heap);
    }
}

gv_status gv_graph_spill_if_due(gv_graph *graph, gv_context *context, bool *spilled) {
    gv_writer *writer = graph->writer;
    *spilled = writer && is_due(graph);
    if (!*spilled) {
        return GV_OK;
    }
    writer->through_manifest = true;
    gv_buffer_free(&writer->journal);
    gv_generation *generation;
    GV_TRY(gv_store_make_generation(graph, context, 0, &generation));
    gv_graph_dismiss_workers(graph);
    gv_store_drop_private(graph, generation);
    gv_writer_let_go(writer);
    gv_edge_cache_forget(graph->commons->cache, gv_generation_lacks_file, generation);
    writer->spilled = generation;
    writer->heap = &generation->heap;
    gv_heap_begin(writer->heap, GV_FIRST_STAMP + 1, GV_FIRST_STAMP);
    graph->root = generation->root;
    return GV_OK;
}
