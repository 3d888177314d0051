/* The source is given a stand-in for its file, which opens the real one, and decodes it, whenever it is
 * needed. */
#include "format/dataset/member.h"

#include "format/registry.h"
#include "format/text/decode.h"
#include "format/text/window.h"

static gv_status decode(gv_member *self, gv_context *context, gv_file **file) {
    bool may_be_text = !self->format || self->format->is_text;
    /* Text is read twice, but a compressed file that stays open is then read from its decoded copy. */
    if ((*file)->remote && may_be_text &&
        !(self->settings->keeps_files_open && gv_codec_for_path(self->path) != GV_CODEC_NONE)) {
        GV_TRY(gv_mirror_wrap(self->settings->mirror, &self->mirrored, file));
    }
    if (may_be_text || self->is_compressed || gv_codec_for_path(self->path) != GV_CODEC_NONE) {
        const gv_file *stored = *file;
        GV_TRY(gv_file_inflate(context, file));
        self->is_compressed = *file != stored;
    }
    return may_be_text ? gv_file_transcode(context, self->settings->encoding, file) : GV_OK;
}

/* Needs the lock. */
static gv_status open_file(gv_member *self, gv_context *context) {
    gv_status status = GV_OK;
    gv_file *file = NULL;
    GV_TRY_DONE(self->system->class->open(self->system, context, self->path, &file));
    if (self->file.name && file->version != self->file.version) {
        GV_TRY_DONE(gv_fail(context, GV_IO_ERROR, "FileChanged",
                            "%s changed while it was being read. Run the statement again", file->name));
    }
    GV_TRY_DONE(decode(self, context, &file));
    self->opened = file;
    file = NULL;
done:
    gv_file_close(file);
    return status;
}

void gv_member_reserve(gv_member *member, size_t count) {
    pthread_mutex_lock(&member->lock);
    member->users += count;
    pthread_mutex_unlock(&member->lock);
}

void gv_member_release(gv_member *member, size_t count) {
    pthread_mutex_lock(&member->lock);
    member->users -= count;
    if (member->users == 0 && !member->settings->keeps_files_open) {
        gv_file_close(member->opened);
        member->opened = NULL;
    }
    pthread_mutex_unlock(&member->lock);
}

/* To be released even if it fails. */
static gv_status acquire(gv_member *self, gv_context *context) {
    pthread_mutex_lock(&self->lock);
    self->users++;
    gv_status status = self->opened ? GV_OK : open_file(self, context);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static gv_status read_ranges(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    gv_member *self = (gv_member *)file;
    gv_status status = acquire(self, context);
    if (status == GV_OK) {
        status = self->opened->class->read(self->opened, context, ranges, count);
    }
    gv_member_release(self, 1);
    return status;
}

static void prefetch(gv_file *file, const gv_range *ranges, size_t count) {
    gv_member *self = (gv_member *)file;
    pthread_mutex_lock(&self->lock);
    if (self->opened && self->opened->class->prefetch) {
        self->opened->class->prefetch(self->opened, ranges, count);
    }
    pthread_mutex_unlock(&self->lock);
}

static const gv_file_class stand_in_class = {.read = read_ranges, .prefetch = prefetch};

uint64_t gv_member_prefetch(gv_member *member, const gv_context *context) {
    if (!member->file.remote || member->is_compressed) {
        return 0;
    }
    gv_context quiet = *context; /* A failure will recur, and be reported, when the file is read. */
    uint64_t size = 0;
    if (acquire(member, &quiet) == GV_OK) {
        if (member->source->class->prefetch) {
            size = member->source->class->prefetch(member->source);
        } else if (member->format->is_text) {
            size = GV_MIN(member->file.size, GV_TEXT_PART_SIZE);
            prefetch(&member->file, &(gv_range){0, size}, 1);
        }
    }
    gv_member_release(member, 1);
    return size;
}

static gv_status open_source(gv_member *self, gv_context *context, gv_options *options,
                             const gv_schema *expected) {
    const gv_member_settings *settings = self->settings;
    gv_file *opened = self->opened;
    self->file = *opened;
    self->file.class = &stand_in_class;
    GV_NEED(self->file.name = gv_duplicate_text(context->memory, opened->name));
    if (!self->format) {
        GV_TRY(gv_format_for_content(context, settings->formats, opened, &self->format));
    }
    if (!self->format->open_source) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "UnknownFormat", "The format %s cannot be read",
                       self->format->name);
    }
    gv_file *file = settings->keeps_files_open ? opened : &self->file;
    gv_source *source = NULL;
    GV_TRY(self->format->open_source(self->format, context, file, options, expected, &source));
    self->source = source;
    return GV_OK;
}

gv_status gv_member_open(gv_member *member, gv_context *context, gv_options *options,
                         const gv_schema *expected) {
    pthread_mutex_init(&member->lock, NULL);
    member->format = member->settings->format;
    if (!member->format) {
        GV_TRY(gv_format_for_path(context, member->settings->formats, member->path, &member->format));
    }
    gv_status status = acquire(member, context);
    if (status == GV_OK) {
        status = open_source(member, context, options, expected);
    }
    gv_member_release(member, 1);
    return status;
}

void gv_member_close(gv_member *member) {
    gv_source_close(member->source);
    gv_file_close(member->opened);
    gv_free((char *)member->file.name);
}
