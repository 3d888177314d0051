/* An export into a folder of files. The rows are stashed first, and the finish writes the files in parallel.
 * What the folder held is removed only once all of them are in place; after a failure they are removed
 * instead. */
#include "base/pool.h"
#include "format/export/stash.h"

#define MOST_SAMPLE (16 * GV_MIB)
/* Sizes are estimated, so files aim a little below the limit. */
#define SIZE_MARGIN 0.9

typedef struct planned_file {
    const char *path;
    const gv_piece *piece;
    uint64_t skipped;
    uint64_t row_count;
    bool is_written;
} planned_file;

typedef struct folder_sink {
    gv_sink sink;
    const gv_export *export;
    gv_arena arena;
    gv_stash *stash;
    const gv_schema *schema;
    const char *root; /* Ends with a slash. */
    bool root_existed;
    gv_entries old_files;
    const char *tag; /* In the new files' names, to tell them from the old. */
    GV_ARRAY(planned_file) files;
} folder_sink;

static gv_status inspect_target(folder_sink *self, gv_context *context) {
    gv_file_system *system = self->export->system;
    const char *location = self->export->location;
    gv_path_kind kind;
    GV_TRY(system->class->inspect(system, context, location, &kind));
    self->root_existed = kind != GV_PATH_MISSING;
    self->old_files.count = 0;
    if (kind == GV_PATH_FILE) {
        return gv_fail(context, GV_IO_ERROR, "TargetExists",
                       "This export writes a folder, but its target is a file");
    }
    GV_TRY(system->class->list(system, context, self->root, true, &self->arena, &self->old_files));
    if (self->old_files.count > 0 && !self->export->overwrites) {
        return gv_fail(context, GV_IO_ERROR, "TargetExists",
                       "The folder '%s' is not empty. Choose another, or set overwrite=true to replace all "
                       "that is in it",
                       location);
    }
    return GV_OK;
}

static gv_status choose_tag(folder_sink *self) {
    self->tag = "";
    for (unsigned generation = 1; self->old_files.count > 0; generation++) {
        GV_NEED(self->tag = gv_arena_printf(&self->arena, "-%u", generation));
        const char *ending = gv_arena_printf(&self->arena, "%s%s", self->tag, self->export->suffix);
        GV_NEED(ending);
        bool is_taken = false;
        GV_EACH (old, self->old_files) {
            is_taken = is_taken || strstr(old->path, ending);
        }
        if (!is_taken) {
            break;
        }
    }
    return GV_OK;
}

static gv_status pass_to_sink(gv_context *context, void *state, const gv_batch *batch) {
    gv_sink *sink = state;
    return sink->class->write(sink, context, 0, batch);
}

/* A file is one thread's work, so its sink sees that thread as the only one. */
static gv_status encode(const folder_sink *self, gv_context *context, const planned_file *file,
                        gv_output *output) {
    gv_status status = GV_OK;
    gv_context alone = {
        .memory = context->memory, .control = context->control, .is_helper = context->is_helper};
    gv_sink *sink = NULL;
    GV_TRY_DONE(gv_export_open_format(self->export, &alone, output, self->schema, &sink));
    GV_TRY_DONE(gv_stash_replay(self->stash, &alone, file->piece, file->skipped, file->row_count,
                                pass_to_sink, sink));
    GV_TRY_DONE(sink->class->end_part(sink, &alone, 0));
    status = sink->class->finish(sink, &alone);
done:
    gv_sink_close(sink);
    if (status == GV_FAILED) {
        context->error = alone.error;
    }
    return status;
}

/* How many stashed bytes make a file of the wanted size, judged by encoding about one file's worth. */
static gv_status measure_file(const folder_sink *self, gv_context *context, const gv_piece *pieces,
                              size_t count, double *stashed_size) {
    double wanted = (double)self->export->file_size * SIZE_MARGIN;
    *stashed_size = wanted;
    for (int round = 0; round < 2; round++) {
        planned_file sample = {.piece = pieces};
        double sampled = 0;
        double limit = GV_MIN(*stashed_size, (double)MOST_SAMPLE);
        for (size_t i = 0; i < count && sampled < limit; i++) {
            double row_size = (double)pieces[i].size / pieces[i].row_count;
            uint64_t rows = GV_MIN(pieces[i].row_count, (uint64_t)((limit - sampled) / row_size) + 1);
            sample.row_count += rows;
            sampled += (double)rows * row_size;
        }
        gv_output counter = gv_counting_output(self->export->suffix);
        GV_TRY(encode(self, context, &sample, &counter));
        *stashed_size = wanted * sampled / (double)GV_MAX(counter.size, 1);
        if (limit == (double)MOST_SAMPLE) {
            break;
        }
    }
    return GV_OK;
}

static gv_status begin_file(folder_sink *self, const gv_piece *piece, uint64_t skipped, unsigned number) {
    const char *folder = piece ? gv_stash_folder(self->stash, piece->partition) : "";
    const char *path = gv_arena_printf(&self->arena, "%s%spart-%06u%s%s", self->root, folder, number,
                                       self->tag, self->export->suffix);
    GV_NEED(path);
    return gv_push(&self->arena, &self->files,
                   (planned_file){.path = path, .piece = piece, .skipped = skipped});
}

/* With no rows there is still one file, which has the columns. */
static gv_status plan_files(folder_sink *self, gv_context *context) {
    size_t count;
    const gv_piece *pieces = gv_stash_sort(self->stash, &count);
    double capacity = (double)UINT64_MAX / 2;
    GV_TRY(count == 0 ? begin_file(self, NULL, 0, 0) : GV_OK);
    GV_TRY(count > 0 && self->export->file_size > 0 ? measure_file(self, context, pieces, count, &capacity)
                                                    : GV_OK);
    double room = 0;
    unsigned number = 0;
    for (size_t i = 0; i < count; i++) {
        double row_size = (double)pieces[i].size / pieces[i].row_count;
        number = i > 0 && pieces[i].partition == pieces[i - 1].partition ? number : 0;
        for (uint64_t taken = 0; taken < pieces[i].row_count;) {
            if (number == 0 || room < row_size) {
                GV_TRY(begin_file(self, &pieces[i], taken, number++));
                room = capacity;
            }
            uint64_t rows = GV_MIN(pieces[i].row_count - taken, GV_MAX(1, (uint64_t)(room / row_size)));
            self->files.items[self->files.count - 1].row_count += rows;
            room -= (double)rows * row_size;
            taken += rows;
        }
    }
    return GV_OK;
}

static gv_status write_file(gv_context *context, void *state, size_t index) {
    const folder_sink *self = state;
    gv_file_system *system = self->export->system;
    planned_file *file = &self->files.items[index];
    gv_status status = GV_OK;
    gv_output *output = NULL;
    char *folder = gv_duplicate_text(context->memory, file->path);
    GV_NEED_DONE(folder);
    *strrchr(folder, '/') = '\0';
    GV_TRY_DONE(system->class->make_folder(system, context, folder));
    GV_TRY_DONE(system->class->create(system, context, file->path, &output));
    GV_TRY_DONE(encode(self, context, file, output));
    GV_TRY_DONE(output->class->commit(output, context));
    file->is_written = true;
done:
    gv_output_close(output);
    gv_free(folder);
    return status;
}

/* Removes the folders around a file that is gone, for as long as they are empty and their names are longer
 * than `kept`. The path is the arena's, and is cut short on the way. */
static void remove_empty_folders(const folder_sink *self, gv_context *quiet, const char *path, size_t kept) {
    gv_file_system *system = self->export->system;
    for (char *slash; (slash = strrchr(path, '/')) && (size_t)(slash - path) > kept;) {
        *slash = '\0';
        if (system->class->remove(system, quiet, path) != GV_OK) {
            break;
        }
    }
}

/* It runs to the end even if the statement was interrupted. */
static void undo(const folder_sink *self, const gv_context *context) {
    gv_file_system *system = self->export->system;
    gv_context quiet = {.memory = context->memory};
    size_t root_length = strlen(self->root) - 1;
    GV_EACH (file, self->files) {
        if (!file->is_written || system->class->remove(system, &quiet, file->path) == GV_OK) {
            remove_empty_folders(self, &quiet, file->path, root_length - !self->root_existed);
        }
    }
}

static gv_status remove_old_files(const folder_sink *self, gv_context *context) {
    gv_file_system *system = self->export->system;
    gv_context quiet = {.memory = context->memory};
    GV_EACH (old, self->old_files) {
        gv_status status = old->is_folder ? GV_OK : system->class->remove(system, &quiet, old->path);
        if (status != GV_OK) {
            context->error = quiet.error;
            gv_error_prefix(context, "The new files are written, but some old ones remain beside them: ");
            return status;
        }
        remove_empty_folders(self, &quiet, old->path, strlen(self->root) - 1);
    }
    return GV_OK;
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    folder_sink *self = (folder_sink *)sink;
    GV_TRY(inspect_target(self, context));
    GV_TRY(choose_tag(self));
    GV_TRY(gv_stash_schema(self->stash, &self->schema));
    GV_TRY(plan_files(self, context));
    gv_status status = gv_parallel_for(context, self->files.count, write_file, self);
    if (status != GV_OK) {
        undo(self, context);
        return status;
    }
    return remove_old_files(self, context);
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    return gv_stash_write(((folder_sink *)sink)->stash, context, part, batch);
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t part) {
    (void)part;
    return gv_stash_end_part(((folder_sink *)sink)->stash, context);
}

static void close_sink(gv_sink *sink) {
    folder_sink *self = (folder_sink *)sink;
    gv_stash_destroy(self->stash);
    gv_arena_free(&self->arena);
    gv_free(self);
}

gv_status gv_folder_sink_open(const gv_export *export, gv_context *context, gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, close_sink};
    size_t length = strlen(export->location);
    if (length == 0) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidArgumentValue",
                       "The folder to export to has no name");
    }
    gv_status status = GV_OK;
    folder_sink *self = gv_new(context->memory, folder_sink);
    GV_NEED(self);
    *self = (folder_sink){.sink = {&class}, .export = export, .arena = gv_arena_make(context->memory)};
    self->root =
        gv_arena_printf(&self->arena, export->location[length - 1] == '/' ? "%s" : "%s/", export->location);
    GV_NEED_DONE(self->root);
    GV_TRY_DONE(inspect_target(self, context));
    GV_TRY_DONE(gv_stash_create(export, context, &self->stash));
    *sink = &self->sink;
done:
    if (status != GV_OK) {
        close_sink(&self->sink);
    }
    return status;
}
