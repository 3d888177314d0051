/* Local files and folders are renamed. Other file systems cannot rename, so all the files are copied before
 * any is removed. Putting back and discarding use a context that cannot be interrupted. */
#include "archive/write/aside.h"

#include <stdio.h>

#include "base/pool.h"
#include "io/local.h"
#include "io/removal.h"
#include "io/system.h"

#define COPY_BLOCK (4 * GV_MIB)

typedef struct gv_aside_move {
    const char *home;
    const char *away;
    bool is_nested;
} move;

static bool is_local(const gv_aside *self) {
    return self->folder->system == gv_local_file_system();
}

/* A process that was killed may have left an earlier one. */
static gv_status name_keeper(gv_aside *self, const gv_entries *entries) {
    bool is_taken = true;
    for (unsigned number = 1; is_taken; number++) {
        const char *root = gv_arena_printf(self->folder->arena, "%sreplaced-%u/", self->folder->root, number);
        GV_NEED(self->keeper.root = root);
        is_taken = false;
        GV_EACH (entry, *entries) {
            is_taken = is_taken || strncmp(entry->path, root, strlen(root) - 1) == 0;
        }
    }
    return GV_OK;
}

static gv_status list_moves(gv_aside *self, gv_context *context) {
    const gv_destination *folder = self->folder;
    gv_entries entries = is_local(self) ? (gv_entries){0} : folder->old_files;
    if (is_local(self)) {
        GV_TRY(folder->system->class->list(folder->system, context, folder->root, false, folder->arena,
                                           &entries));
    }
    GV_TRY(name_keeper(self, &entries));
    GV_EACH (entry, entries) {
        const char *name = entry->path + strlen(folder->root);
        move planned = {entry->path, gv_arena_printf(folder->arena, "%s%s", self->keeper.root, name),
                        strchr(name, '/') != NULL};
        GV_NEED(planned.away);
        if (is_local(self) || !entry->is_folder) {
            GV_TRY(gv_push(folder->arena, &self->moves, planned));
            GV_TRY(gv_push(folder->arena, &self->keeper.old_files, (gv_entry){planned.away}));
        }
    }
    return GV_OK;
}

static gv_status rename_path(gv_context *context, const char *from, const char *to) {
    char rooms[2][PATH_MAX];
    return rename(gv_local_path(from, rooms[0]), gv_local_path(to, rooms[1])) == 0
               ? GV_OK
               : gv_system_fail(context, "move", from);
}

static gv_status copy_file(const gv_destination *folder, gv_context *context, const char *from,
                           const char *to) {
    gv_file *file;
    GV_TRY(folder->system->class->open(folder->system, context, from, &file));
    gv_output *output = NULL;
    gv_status status;
    void *block = gv_allocate(context->memory, GV_MIN(file->size, COPY_BLOCK));
    GV_NEED_DONE(block);
    GV_TRY_DONE(gv_destination_create(folder, context, to, &output));
    for (uint64_t offset = 0; offset < file->size; offset += COPY_BLOCK) {
        size_t size = GV_MIN(file->size - offset, COPY_BLOCK);
        GV_TRY_DONE(gv_check_interrupt(context));
        GV_TRY_DONE(gv_file_read(file, context, offset, size, block));
        GV_TRY_DONE(output->class->write(output, context, block, size));
    }
    status = output->class->commit(output, context);
done:
    gv_output_close(output);
    gv_free(block);
    gv_file_close(file);
    return status;
}

static gv_status copy_away(gv_context *context, void *state, size_t index) {
    const gv_aside *self = state;
    return copy_file(self->folder, context, self->moves.items[index].home, self->moves.items[index].away);
}

static gv_status rename_away(gv_aside *self, gv_context *context) {
    gv_file_system *system = self->folder->system;
    GV_TRY(system->class->make_folder(system, context, self->keeper.root));
    for (; self->moved < self->moves.count; self->moved++) {
        GV_TRY(
            rename_path(context, self->moves.items[self->moved].home, self->moves.items[self->moved].away));
    }
    return GV_OK;
}

gv_status gv_aside_take(gv_aside *aside, gv_context *context, gv_destination *folder) {
    *aside = (gv_aside){folder, {folder->system, folder->arena}};
    gv_status status = list_moves(aside, context);
    if (status != GV_OK) {
        aside->keeper.root = NULL;
        return status;
    }
    if (is_local(aside)) {
        return rename_away(aside, context);
    }
    GV_TRY(gv_parallel_for(context, aside->moves.count, copy_away, aside));
    aside->has_cleared = true;
    return gv_destination_clear(folder, context);
}

/* Descriptors lie directly in the folder, and come last. */
static gv_status bring_home(gv_aside *self, gv_context *context) {
    for (; self->moved > 0; self->moved--) {
        const move *last = &self->moves.items[self->moved - 1];
        GV_TRY(rename_path(context, last->away, last->home));
    }
    for (int nested = self->has_cleared ? 1 : -1; nested >= 0; nested--) {
        GV_EACH (each, self->moves) {
            GV_TRY(each->is_nested == nested ? copy_file(self->folder, context, each->away, each->home)
                                             : GV_OK);
        }
    }
    return GV_OK;
}

static gv_status remove_keeper(const gv_aside *self, gv_context *context) {
    if (is_local(self)) {
        char room[PATH_MAX];
        return gv_remove_folder(gv_local_path(self->keeper.root, room))
                   ? GV_OK
                   : gv_system_fail(context, "remove", self->keeper.root);
    }
    GV_TRY(gv_destination_clear(&self->keeper, context));
    gv_destination_undo(self->folder, context->memory, self->keeper.root);
    return GV_OK;
}

static const char *keeper_name(const gv_aside *self) {
    return self->keeper.root + strlen(self->folder->root);
}

gv_status gv_aside_put_back(gv_aside *aside, gv_context *context, gv_status failure) {
    gv_context quiet = {.memory = context->memory};
    if (!aside->keeper.root) {
        return failure;
    }
    if (bring_home(aside, &quiet) == GV_OK) {
        gv_status ignored = remove_keeper(aside, &quiet);
        (void)ignored;
        return failure;
    }
    if (failure != GV_FAILED) {
        gv_error_set(context, GV_NO_POSITION, GV_IO_ERROR, "WriteFailed", "memory ran out");
    }
    gv_error_prefix(context,
                    "The export failed, and the old files could not be put back. They are in '%s' inside the "
                    "target folder. The cause: ",
                    keeper_name(aside));
    return GV_FAILED;
}

gv_status gv_aside_discard(gv_aside *aside, gv_context *context) {
    gv_status status = remove_keeper(aside, context);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "The new archive is written, but old files remain in '%s' inside it: ",
                        keeper_name(aside));
    }
    return status;
}
