/* An export into a folder of files. The rows are stashed first, and the finish writes the files in parallel.
 * What the folder held is removed only once all of them are in place; after a failure they are removed
 * instead. */
#include "base/pool.h"
#include "format/export/stash.h"
#include "io/destination.h"

#define MOST_SAMPLE (16 * GV_MIB)
/* Sizes are estimated, so files aim a little below the limit. */
#define SIZE_MARGIN 0.9

typedef struct planned_file {
    const char *path;
    const gv_piece *piece;
    uint64_t skipped;
    uint64_t row_count;
} planned_file;

typedef struct folder_sink {
    gv_sink sink;
    const gv_export *export;
    gv_arena arena;
    gv_stash *stash;
    const gv_schema *schema;
    gv_destination folder;
    const char *tag; /* In the new files' names, to tell them from the old. */
    GV_ARRAY(planned_file) files;
} folder_sink;

static gv_status choose_tag(folder_sink *self) {
    self->tag = "";
    for (unsigned generation = 1; self->folder.old_files.count > 0; generation++) {
        GV_NEED(self->tag = gv_arena_printf(&self->arena, "-%u", generation));
        const char *ending = gv_arena_printf(&self->arena, "%s%s", self->tag, self->export->suffix);
        GV_NEED(ending);
        bool is_taken = false;
        GV_EACH (old, self->folder.old_files) {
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
    const char *path = gv_arena_printf(&self->arena, "%s%spart-%06u%s%s", self->folder.root, folder, number,
                                       self->tag, self->export->suffix);
    GV_NEED(path);
    GV_TRY(gv_push(&self->arena, &self->folder.new_files, (gv_entry){path}));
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
    const planned_file *file = &self->files.items[index];
    gv_status status;
    gv_output *output = NULL;
    GV_TRY_DONE(gv_destination_create(&self->folder, context, file->path, &output));
    GV_TRY_DONE(encode(self, context, file, output));
    status = output->class->commit(output, context);
done:
    gv_output_close(output);
    return status;
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    folder_sink *self = (folder_sink *)sink;
    GV_TRY(gv_destination_inspect(&self->folder, context));
    GV_TRY(choose_tag(self));
    GV_TRY(gv_stash_schema(self->stash, &self->schema));
    GV_TRY(plan_files(self, context));
    gv_status status = gv_parallel_for(context, self->files.count, write_file, self);
    if (status != GV_OK) {
        GV_EACH (file, self->files) {
            gv_destination_undo(&self->folder, context->memory, file->path);
        }
        return status;
    }
    status = gv_destination_clear(&self->folder, context);
    if (status == GV_FAILED) {
        gv_error_prefix(context, "The new files are written, but some old ones remain beside them: ");
    }
    return status;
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
    gv_status status = GV_OK;
    folder_sink *self = gv_new(context->memory, folder_sink);
    GV_NEED(self);
    *self = (folder_sink){.sink = {&class}, .export = export, .arena = gv_arena_make(context->memory)};
    GV_TRY_DONE(gv_destination_make(context, export->system, &self->arena, export->location,
                                    export->overwrites, &self->folder));

    GV_TRY_DONE(gv_destination_inspect(&self->folder, context));
    GV_TRY_DONE(gv_stash_create(export, context, &self->stash));
    *sink = &self->sink;
done:
    if (status != GV_OK) {
        close_sink(&self->sink);
    }
    return status;
}
