/* Into an empty folder, files are written directly. Otherwise they are staged in a scratch file, so that what
 * was there before stays whole, and readable by the export itself, until all of them are made. It is then
 * set aside until they are in place. */
#include "archive/write/target.h"

#include "archive/bundle/bundle.h"
#include "archive/write/aside.h"
#include "base/pool.h"
#include "io/scratch.h"

typedef struct extent {
    uint64_t offset;
    size_t size;
} extent;

typedef struct made_file {
    gv_output output; /* If it is staged. */
    gv_target *target;
    const char *path; /* With the root. */
    GV_ARRAY(extent) extents;
    bool may_exist; /* In the folder. */
} made_file;

struct gv_target {
    gv_destination folder;
    gv_file_system *system;
    gv_output *bundle; /* The zip or tar file, if that is what is written. */
    gv_bundle_kind bundle_kind;
    gv_scratch *stage; /* NULL if files are written directly. */
    bool keeps_files;
    pthread_mutex_t lock; /* Over the arena and the arrays in it. */
    gv_arena arena;
    GV_ARRAY(made_file *) files;
};

static gv_status prepare(gv_target *self, gv_context *context, const char *location, gv_options *options,
                         const char *scratch_folder) {
    bool overwrites = false;
    GV_TRY(gv_options_boolean(context, options, "overwrite", &overwrites));
    self->bundle_kind = gv_bundle_kind_of(location);
    if (self->bundle_kind != GV_NO_BUNDLE) {
        self->folder.root = "";
        GV_TRY(gv_bundle_load(context));
        GV_TRY(self->system->class->create(self->system, context, location, &self->bundle));
    } else {
        GV_TRY(gv_destination_make(context, self->system, &self->arena, location, overwrites, &self->folder));
        GV_TRY(gv_destination_inspect(&self->folder, context));
    }
    return self->bundle || self->folder.old_files.count > 0
               ? gv_scratch_create(context, scratch_folder, &self->stage)
               : GV_OK;
}

static gv_status open_target(gv_context *context, const gv_plugins *plugins, const char *location,
                             gv_options *options, const char *scratch_folder, bool joins,
                             gv_target **target) {
    gv_target *self = gv_new(context->memory, gv_target);
    GV_NEED(self);
    *self = (gv_target){
        .keeps_files = joins, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = gv_arena_make(context->memory)};
    gv_status status;
    GV_TRY_DONE(
        gv_file_system_for(context, plugins ? plugins->schemes : NULL, location, options, &self->system));
    GV_TRY_DONE(joins
                    ? gv_destination_make(context, self->system, &self->arena, location, false, &self->folder)
                    : prepare(self, context, location, options, scratch_folder));
    *target = self;
done:
    if (status != GV_OK) {
        gv_target_close(self);
    }
    return status;
}

gv_status gv_target_open(gv_context *context, const gv_plugins *plugins, const char *location,
                         gv_options *options, const char *scratch_folder, gv_target **target) {
    return open_target(context, plugins, location, options, scratch_folder, false, target);
}

gv_status gv_target_join(gv_context *context, const gv_plugins *plugins, const char *location,
                         gv_options *options, gv_target **target) {
    return open_target(context, plugins, location, options, NULL, true, target);
}

static void take_back_files(gv_target *self) {
    for (uint32_t i = self->files.count; i-- > 0;) {
        made_file *file = self->files.items[i];
        if (file->may_exist) {
            gv_destination_undo(&self->folder, self->arena.memory, file->path);
            file->may_exist = false;
        }
    }
}

void gv_target_close(gv_target *target) {
    if (!target) {
        return;
    }
    if (!target->keeps_files) {
        take_back_files(target);
    }
    if (target->stage) {
        gv_scratch_close(target->stage);
    }
    gv_output_close(target->bundle);
    gv_file_system_close(target->system);
    gv_arena_free(&target->arena);
    pthread_mutex_destroy(&target->lock);
    gv_free(target);
}

static gv_status stage_bytes(gv_output *output, gv_context *context, const void *data, size_t size) {
    made_file *file = (made_file *)output;
    gv_target *target = file->target;
    extent staged = {.size = size};
    GV_TRY(gv_scratch_write(target->stage, context, data, size, &staged.offset));
    output->size += size;
    pthread_mutex_lock(&target->lock);
    gv_status status = gv_push(&target->arena, &file->extents, staged);
    pthread_mutex_unlock(&target->lock);
    return status;
}

static gv_status commit_staged(gv_output *output, gv_context *context) {
    (void)output;
    (void)context;
    return GV_OK;
}

static void close_staged(gv_output *output) {
    (void)output;
}

static gv_status add_file(gv_target *target, const char *path, made_file **added) {
    static const gv_output_class staged = {stage_bytes, commit_staged, close_staged};
    made_file *file = gv_arena_new(&target->arena, made_file);
    GV_NEED(file && (file->path = gv_arena_printf(&target->arena, "%s%s", target->folder.root, path)));
    file->output = (gv_output){&staged, file->path + strlen(target->folder.root)};
    file->target = target;
    *added = file;
    return gv_push(&target->arena, &target->files, file);
}

static gv_status create_in_folder(made_file *file, gv_context *context, gv_output **output) {
    file->may_exist = true;
    return gv_destination_create(&file->target->folder, context, file->path, output);
}

gv_status gv_target_create(gv_target *target, gv_context *context, const char *path, gv_output **output) {
    made_file *file;
    pthread_mutex_lock(&target->lock);
    gv_status status = add_file(target, path, &file);
    pthread_mutex_unlock(&target->lock);
    GV_TRY(status);
    if (!target->stage) {
        return create_in_folder(file, context, output);
    }
    *output = &file->output;
    return GV_OK;
}

gv_status gv_target_put(gv_target *target, gv_context *context, const char *path, const void *data,
                        size_t size) {
    gv_output *output = NULL;
    gv_status status;
    GV_NEED(path);
    GV_TRY_DONE(gv_target_create(target, context, path, &output));
    GV_TRY_DONE(output->class->write(output, context, data, size));
    status = output->class->commit(output, context);
done:
    gv_output_close(output);
    return status;
}

gv_status gv_target_put_text(gv_target *target, gv_context *context, const char *path, gv_buffer *text) {
    const char *bytes = gv_buffer_text(text);
    gv_status status = text->failed ? GV_NO_MEMORY : gv_target_put(target, context, path, bytes, text->size);
    gv_buffer_free(text);
    return status;
}

static gv_status copy_staged(const made_file *file, gv_context *context, gv_output *output) {
    gv_status status = GV_OK;
    void *block = gv_allocate(context->memory, GV_MIB);
    GV_NEED(block);
    GV_EACH (staged, file->extents) {
        for (size_t copied = 0; copied < staged->size; copied += GV_MIB) {
            size_t size = GV_MIN(staged->size - copied, GV_MIB);
            GV_TRY_DONE(gv_check_interrupt(context));
            GV_TRY_DONE(gv_scratch_read(file->target->stage, context, staged->offset + copied, size, block));
            GV_TRY_DONE(output->class->write(output, context, block, size));
        }
    }
done:
    gv_free(block);
    return status;
}

static gv_status publish_file(gv_context *context, void *state, size_t index) {
    made_file *file = ((gv_target *)state)->files.items[index];
    gv_output *output = NULL;
    gv_status status;
    GV_TRY_DONE(create_in_folder(file, context, &output));
    GV_TRY_DONE(copy_staged(file, context, output));
    status = output->class->commit(output, context);
done:
    gv_output_close(output);
    return status;
}

static gv_status replace_folder(gv_target *self, gv_context *context) {
    GV_TRY(gv_destination_inspect(&self->folder, context));
    gv_aside old;
    gv_status status;
    GV_TRY_DONE(gv_aside_take(&old, context, &self->folder));
    GV_TRY_DONE(gv_parallel_for(context, self->files.count - 1, publish_file, self));
    status = publish_file(context, self, self->files.count - 1);
done:
    if (status != GV_OK) {
        take_back_files(self);
        return gv_aside_put_back(&old, context, status);
    }
    self->keeps_files = true;
    return gv_aside_discard(&old, context);
}

static gv_status write_bundle(gv_target *self, gv_context *context) {
    gv_packer *packer;
    gv_status status = GV_OK;
    GV_TRY(gv_packer_open(context, self->bundle_kind, self->bundle, &packer));
    GV_EACH (file, self->files) {
        gv_output *member;
        GV_TRY_DONE(gv_packer_add(packer, (*file)->path, (*file)->output.size, &member));
        GV_TRY_DONE(copy_staged(*file, context, member));
    }
    GV_TRY_DONE(gv_packer_finish(packer));
    status = self->bundle->class->commit(self->bundle, context);
done:
    gv_packer_close(packer);
    return status;
}

gv_status gv_target_finish(gv_target *target, gv_context *context) {
    if (target->stage) {
        GV_TRY(target->bundle ? write_bundle(target, context) : replace_folder(target, context));
    }
    target->keeps_files = true;
    return GV_OK;
}
