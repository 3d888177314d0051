/* A backup is a checkpoint of one snapshot into another folder, with every segment moved there. It works in a
 * heap of its own, so the writer goes on meanwhile. The copy is compact, and every byte of it was verified.
 */
#include "storage/durable/checkpoint.h"
#include "storage/durable/state.h"

/* No commit has it, so every block that the backup changes is copied first. */
#define PRIVATE_STAMP UINT32_MAX

static gv_status require_empty(gv_folder *folder, gv_context *context) {
    gv_arena arena = gv_arena_make(context->memory);
    const char *obstacle;
    gv_status status = gv_store_find_obstacle(folder, context, &arena, &obstacle);
    if (status == GV_OK && obstacle) {
        status = gv_fail(context, GV_IO_ERROR, "TargetNotEmpty",
                         "Cannot back up to '%s', which holds '%s'. Choose a new or empty folder.",
                         folder->path, obstacle);
    }
    gv_arena_free(&arena);
    return status;
}

static gv_status write_copy(const gv_graph *snapshot, gv_context *context, gv_folder *folder) {
    gv_heap heap = {gv_arena_make(context->memory), PRIVATE_STAMP};
    gv_file_maker files = {folder, GV_FIRST_FILE};
    gv_writer writer;
    gv_writer_init(&writer, context->memory, &files);
    writer.heap = &heap;
    gv_graph graph = {.root = snapshot->root, .commons = snapshot->commons, .writer = &writer};
    gv_buffer manifest = gv_buffer_make(context->memory);
    gv_holdings holdings;
    gv_status status;
    GV_TRY_DONE(gv_checkpoint_write(&graph, context, GV_FIRST_GENERATION, true, &holdings, &manifest));
    status = gv_store_start_folder(folder, context, &manifest);
done:
    gv_graph_dismiss_workers(&graph);
    gv_buffer_free(&manifest);
    gv_writer_free(&writer);
    gv_heap_free(&heap);
    return status;
}

/* Under a budget of its own, since the database's may be what ran out. */
static void remove_copy(gv_folder *folder) {
    gv_memory *memory = gv_memory_create(GV_MIB);
    if (memory) {
        gv_store_remove_unused(folder, memory, NULL);
        gv_memory_release(memory);
    }
}

gv_status gv_store_backup(gv_store *store, gv_context *context, const char *folder) {
    gv_graph *snapshot = NULL;
    gv_folder *target = NULL;
    gv_folder_board *board;
    gv_status status;
    GV_TRY_DONE(gv_store_begin(store, context, false, &snapshot));
    GV_TRY_DONE(gv_folder_open_local(context, folder, true, &target));
    /* Before the lock, so as to leave nothing in a folder that is refused; and after, in case of a race. */
    GV_TRY_DONE(require_empty(target, context));
    GV_TRY_DONE(target->class->join(target, context, true, &board));
    GV_TRY_DONE(require_empty(target, context));
    status = write_copy(snapshot, context, target);
    if (status != GV_OK) {
        remove_copy(target);
    }
done:
    if (target) {
        target->class->close(target);
    }
    gv_graph_rollback(snapshot);
    return status;
}
