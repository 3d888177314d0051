/* Each file has a stretch of one sparse scratch file, and a list of the spans that are filled. */
#include "io/mirror.h"

#include <pthread.h>

#include "io/scratch.h"

enum {
    /* Copies may take this fraction of the temporary folder's free space. */
    ROOM_SHARE = 4
};

typedef struct span {
    uint64_t start;
    uint64_t end;
} span;

struct gv_mirrored {
    uint64_t base;
    GV_ARRAY(span) spans; /* In order, and apart. */
};

struct gv_mirror {
    pthread_mutex_t lock; /* Guards all of this, and the spans. */
    gv_arena arena;
    gv_scratch *scratch;
    uint64_t room;
    uint64_t size;
};

typedef struct mirrored_file {
    gv_file file;
    gv_file *remote;
    gv_mirror *mirror;
    gv_mirrored *mirrored;
} mirrored_file;

gv_mirror *gv_mirror_create(gv_memory *memory) {
    gv_mirror *mirror = gv_new(memory, gv_mirror);
    if (mirror) {
        *mirror = (gv_mirror){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = gv_arena_make(memory)};
    }
    return mirror;
}

void gv_mirror_destroy(gv_mirror *mirror) {
    if (mirror) {
        gv_scratch_close(mirror->scratch);
        gv_arena_free(&mirror->arena);
        pthread_mutex_destroy(&mirror->lock);
        gv_free(mirror);
    }
}

/* The index of the first span that ends at or after `offset`, or their count. */
static uint32_t seek(const gv_mirrored *mirrored, uint64_t offset) {
    uint32_t low = 0;
    for (uint32_t high = mirrored->spans.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (mirrored->spans.items[middle].end < offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Takes from the start of a range what is held, and gives that part. */
static gv_range take_held(const mirrored_file *self, gv_range *range) {
    pthread_mutex_lock(&self->mirror->lock);
    uint32_t index = seek(self->mirrored, range->offset);
    span found =
        index < self->mirrored->spans.count ? self->mirrored->spans.items[index] : (span){UINT64_MAX};
    pthread_mutex_unlock(&self->mirror->lock);
    gv_range held = *range;
    held.size = found.start <= range->offset ? GV_MIN(range->size, found.end - range->offset) : 0;
    *range = (gv_range){held.offset + held.size, range->size - held.size,
                        held.into ? (char *)held.into + held.size : NULL};
    return held;
}

static gv_status add_span(gv_mirror *mirror, gv_mirrored *mirrored, span added) {
    GV_NEED(gv_reserve(&mirror->arena, &mirrored->spans, 1));
    span *spans = mirrored->spans.items;
    uint32_t first = seek(mirrored, added.start);
    uint32_t after = first;
    for (; after < mirrored->spans.count && spans[after].start <= added.end; after++) {
        added = (span){GV_MIN(added.start, spans[after].start), GV_MAX(added.end, spans[after].end)};
    }
    memmove(spans + first + 1, spans + after, (mirrored->spans.count - after) * sizeof *spans);
    spans[first] = added;
    mirrored->spans.count += 1 - (after - first);
    return GV_OK;
}

static gv_status read_range(const mirrored_file *self, gv_context *context, gv_range range) {
    gv_mirror *mirror = self->mirror;
    uint64_t base = self->mirrored->base;
    gv_range held = take_held(self, &range);
    GV_TRY(held.size > 0 ? gv_scratch_read(mirror->scratch, context, base + held.offset, held.size, held.into)
                         : GV_OK);
    if (range.size == 0) {
        return GV_OK;
    }
    GV_TRY(self->remote->class->read(self->remote, context, &range, 1));
    if (gv_scratch_write_at(mirror->scratch, context, base + range.offset, range.into, range.size) != GV_OK) {
        return GV_OK;
    }
    pthread_mutex_lock(&mirror->lock);
    gv_status status = add_span(mirror, self->mirrored, (span){range.offset, range.offset + range.size});
    pthread_mutex_unlock(&mirror->lock);
    return status;
}

/* Whoever asks for many ranges at once is no text reader, and wants them fetched together. */
static gv_status read_ranges(gv_file *file, gv_context *context, const gv_range *ranges, size_t count) {
    const mirrored_file *self = (mirrored_file *)file;
    return count == 1 ? read_range(self, context, ranges[0])
                      : self->remote->class->read(self->remote, context, ranges, count);
}

static void prefetch(gv_file *file, const gv_range *ranges, size_t count) {
    const mirrored_file *self = (mirrored_file *)file;
    for (size_t i = 0; i < count && self->remote->class->prefetch; i++) {
        gv_range rest = ranges[i];
        take_held(self, &rest);
        if (rest.size > 0) {
            self->remote->class->prefetch(self->remote, &rest, 1);
        }
    }
}

static void close_file(gv_file *file) {
    gv_file_close(((mirrored_file *)file)->remote);
    gv_free(file);
}

static gv_status make_place(gv_mirror *mirror, uint64_t size, gv_mirrored **mirrored) {
    if (!mirror->scratch) {
        gv_status status =
            gv_scratch_create(&(gv_context){.memory = mirror->arena.memory}, NULL, &mirror->scratch);
        GV_NEED(status != GV_NO_MEMORY);
        mirror->room = status == GV_OK ? gv_scratch_room(mirror->scratch) / ROOM_SHARE : 0;
    }
    if (size == 0 || size > mirror->room - mirror->size) {
        return GV_OK;
    }
    GV_NEED(*mirrored = gv_arena_new(&mirror->arena, gv_mirrored));
    (*mirrored)->base = mirror->size;
    mirror->size += size;
    return GV_OK;
}

gv_status gv_mirror_wrap(gv_mirror *mirror, gv_mirrored **mirrored, gv_file **file) {
    static const gv_file_class class = {.read = read_ranges, .prefetch = prefetch, .close = close_file};
    pthread_mutex_lock(&mirror->lock);
    gv_status status = *mirrored ? GV_OK : make_place(mirror, (*file)->size, mirrored);
    pthread_mutex_unlock(&mirror->lock);
    if (!*mirrored) {
        return status;
    }
    mirrored_file *self = gv_new(mirror->arena.memory, mirrored_file);
    GV_NEED(self);
    *self = (mirrored_file){**file, *file, mirror, *mirrored};
    self->file.class = &class;
    *file = &self->file;
    return GV_OK;
}
