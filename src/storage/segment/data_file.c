/* Data files. Appends reserve their place with one atomic addition and never overlap. A file that is still
 * growing is mapped past its end, and mapped again when it outgrows that; no mapping goes before the file. */
#include "storage/segment/data_file.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/hash.h"
#include "io/scratch.h"

enum {
    EXTENT_ALIGNMENT = 8,

    MOST_MAPPINGS = 24, /* Each but the last is at least four times the one before. */
};
#define FIRST_MAPPING_SIZE (256 * GV_MIB)
#define WRITE_BACK_STEP (2 * GV_MIB)

typedef struct mapping {
    gv_folder_file *handle;
    const uint8_t *bytes;
    uint64_t size;
} mapping;

struct gv_data_file {
    atomic_size_t references;
    uint64_t id;
    const char *name; /* NULL in memory. */
    const char *path;
    gv_folder *folder;
    gv_folder_file *appending; /* NULL once sealed. */
    gv_scratch *scratch;       /* Stands in for the folder and its file. */
    _Atomic uint64_t size;
    gv_derived derived;
    pthread_mutex_t lock; /* Guards all that follows. */
    mapping mappings[MOST_MAPPINGS];
    unsigned mapping_count;
    gv_arena arena;
    GV_ARRAY(uint8_t *) blocks; /* In memory, where an extent's offset is its index here. */
};

static gv_data_file *new_file(gv_context *context, gv_folder *folder, const char *name, uint64_t id) {
    gv_data_file *file = gv_new(context->memory, gv_data_file);
    if (!file) {
        return NULL;
    }
    file->references = 1;
    file->id = id;
    file->folder = folder;
    file->arena = gv_arena_make(context->memory);
    pthread_mutex_init(&file->lock, NULL);
    file->derived = (gv_derived){PTHREAD_MUTEX_INITIALIZER, gv_arena_make(context->memory)};
    if (folder) {
        file->name = gv_arena_text(&file->arena, name, strlen(name));
        file->path = gv_arena_printf(&file->arena, "%s/%s", folder->path, name);
        if (!file->name || !file->path) {
            gv_data_file_release(file);
            return NULL;
        }
    }
    return file;
}

/* Maps `size` bytes or, if that is 0, the file as it is found. */
static gv_status add_mapping(gv_data_file *file, gv_context *context, uint64_t size) {
    gv_status status = GV_OK;
    mapping added = {.size = size};
    if (file->scratch) {
        GV_TRY(gv_scratch_map(file->scratch, context, size, &added.bytes));
        file->mappings[file->mapping_count++] = added;
        return GV_OK;
    }
    const gv_folder_class *class = file->folder->class;
    GV_TRY(class->open(file->folder, context, file->name, GV_FOLDER_READ, &added.handle));
    if (size == 0) {
        GV_TRY_DONE(class->size(added.handle, context, &added.size));
        file->size = added.size;
    }
    if (added.size > 0) {
        GV_TRY_DONE(class->map(added.handle, context, added.size, &added.bytes));
        file->mappings[file->mapping_count++] = added;
        added.handle = NULL;
    }
done:
    gv_folder_file_close(added.handle);
    return status;
}

static uint64_t mapped_size(const gv_data_file *file) {
    return file->mapping_count > 0 ? file->mappings[file->mapping_count - 1].size : 0;
}

static gv_status hand_over(gv_status status, gv_data_file *made, gv_data_file **file) {
    if (status == GV_OK) {
        *file = made;
    } else {
        gv_data_file_release(made);
    }
    return status;
}

gv_status gv_data_file_create(gv_context *context, gv_folder *folder, const char *name, uint64_t id,
                              gv_data_file **file) {
    gv_data_file *created = new_file(context, folder, name, id);
    GV_NEED(created);
    gv_status status =
        folder ? folder->class->open(folder, context, name, GV_FOLDER_CREATE, &created->appending) : GV_OK;
    return hand_over(status, created, file);
}

gv_status gv_data_file_create_scratch(gv_context *context, const char *folder, uint64_t id,
                                      gv_data_file **file) {
    gv_data_file *created = new_file(context, NULL, NULL, id);
    GV_NEED(created);
    created->name = created->path = "A scratch file";
    return hand_over(gv_scratch_create(context, folder, &created->scratch), created, file);
}

gv_status gv_data_file_open(gv_context *context, gv_folder *folder, const char *name, uint64_t id,
                            gv_data_file **file) {
    gv_data_file *opened = new_file(context, folder, name, id);
    GV_NEED(opened);
    return hand_over(add_mapping(opened, context, 0), opened, file);
}

void gv_data_file_retain(gv_data_file *file) {
    atomic_fetch_add_explicit(&file->references, 1, memory_order_relaxed);
}

void gv_data_file_release(gv_data_file *file) {
    if (!file || atomic_fetch_sub_explicit(&file->references, 1, memory_order_acq_rel) != 1) {
        return;
    }
    gv_folder_file_close(file->appending);
    for (unsigned i = 0; i < file->mapping_count; i++) {
        if (file->scratch) {
            gv_scratch_unmap(file->mappings[i].bytes, file->mappings[i].size);
        }
        gv_folder_file_close(file->mappings[i].handle);
    }
    gv_scratch_close(file->scratch);
    GV_EACH (block, file->blocks) {
        gv_free(*block);
    }
    gv_arena_free(&file->derived.arena);
    gv_arena_free(&file->arena);
    pthread_mutex_destroy(&file->lock);
    gv_free(file);
}

uint64_t gv_data_file_id(const gv_data_file *file) {
    return file->id;
}

uint64_t gv_data_file_size(const gv_data_file *file) {
    return file->size;
}

static gv_status append_in_memory(gv_data_file *file, gv_context *context, const void *data, size_t size,
                                  gv_extent *extent) {
    uint8_t *block = gv_allocate(context->memory, size);
    GV_NEED(block);
    memcpy(block, data, size);
    pthread_mutex_lock(&file->lock);
    uint64_t index = file->blocks.count;
    gv_status status = gv_push(&file->arena, &file->blocks, block);
    pthread_mutex_unlock(&file->lock);
    if (status != GV_OK) {
        gv_free(block);
        return status;
    }
    file->size += size;
    *extent = (gv_extent){file, index, size, gv_hash_bytes(block, size), block};
    return GV_OK;
}

/* Has the disk begin on the steps that an append has left behind, so that the seal finds little to wait for.
 * It stays a step back, where other appends are unlikely to be still writing. */
static void start_write_back(const gv_data_file *file, uint64_t start, uint64_t end) {
    uint64_t first = GV_MAX(start / WRITE_BACK_STEP, 1) - 1;
    uint64_t last = GV_MAX(end / WRITE_BACK_STEP, 1) - 1;
    if (last > first) {
        file->appending->class->start_sync(file->appending, first * WRITE_BACK_STEP,
                                           (last - first) * WRITE_BACK_STEP);
    }
}

static gv_status write_at(const gv_data_file *file, gv_context *context, uint64_t offset, const void *data,
                          size_t size) {
    return file->scratch ? gv_scratch_write_at(file->scratch, context, offset, data, size)
                         : file->appending->class->write(file->appending, context, offset, data, size);
}

gv_status gv_data_file_append(gv_data_file *file, gv_context *context, const void *data, size_t size,
                              gv_extent *extent) {
    static const uint8_t zeros[GV_PADDING + EXTENT_ALIGNMENT];
    if (!file->name) {
        return append_in_memory(file, context, data, size, extent);
    }
    size_t padded = gv_divide_up(size, EXTENT_ALIGNMENT) * EXTENT_ALIGNMENT + GV_PADDING;
    uint64_t offset = atomic_fetch_add(&file->size, padded);
    GV_TRY(write_at(file, context, offset, data, size));
    GV_TRY(write_at(file, context, offset + size, zeros, padded - size));
    if (!file->scratch) {
        start_write_back(file, offset, offset + padded);
    }
    *extent = (gv_extent){file, offset, size, gv_hash_bytes(data, size), NULL};
    return GV_OK;
}

gv_status gv_data_file_seal(gv_data_file *file, gv_context *context) {
    if (!file->appending) {
        return GV_OK;
    }
    GV_TRY(file->appending->class->sync(file->appending, context));
    pthread_mutex_lock(&file->lock);
    gv_status status = mapped_size(file) < file->size ? add_mapping(file, context, file->size) : GV_OK;
    pthread_mutex_unlock(&file->lock);
    GV_TRY(status);
    gv_folder_file_close(file->appending);
    file->appending = NULL;
    return GV_OK;
}

gv_derived *gv_data_file_derived(gv_data_file *file) {
    return &file->derived;
}

gv_status gv_extent_damaged(const gv_extent *extent, gv_context *context, const char *reason) {
    const gv_data_file *file = extent->file;
    return gv_fail(context, GV_CORRUPTION_ERROR, "DamagedFile",
                   "%s is damaged at byte %" PRIu64 ": %s. Restore the database from a backup",
                   file && file->path ? file->path : "The database", extent->offset, reason);
}

/* The caller holds the lock. */
static gv_status locate(const gv_extent *extent, gv_context *context, const uint8_t **bytes) {
    gv_data_file *file = extent->file;
    if (!file->name) {
        *bytes = file->blocks.items[extent->offset];
        return GV_OK;
    }
    uint64_t size = file->size;
    if (extent->offset % EXTENT_ALIGNMENT != 0 || extent->offset > size || extent->size > size ||
        extent->offset + extent->size + GV_PADDING > size) {
        return gv_extent_damaged(extent, context, "the file is cut short");
    }
    if (extent->offset + extent->size + GV_PADDING > mapped_size(file)) {
        GV_TRY(add_mapping(file, context, GV_MAX(4 * size, FIRST_MAPPING_SIZE)));
    }
    *bytes = file->mappings[file->mapping_count - 1].bytes + extent->offset;
    return GV_OK;
}

gv_status gv_extent_verify(const gv_extent *extent, gv_context *context, const uint8_t **bytes) {
    if (!extent->file) {
        return gv_extent_damaged(extent, context, "an extent is missing");
    }
    const uint8_t *found = NULL;
    pthread_mutex_lock(&extent->file->lock);
    gv_status status = locate(extent, context, &found);
    pthread_mutex_unlock(&extent->file->lock);
    GV_TRY(status);
    if (gv_hash_bytes(found, extent->size) != extent->checksum) {
        return gv_extent_damaged(extent, context, "a checksum does not match");
    }
    atomic_store_explicit(&((gv_extent *)extent)->bytes, found, memory_order_release);
    *bytes = found;
    return GV_OK;
}

gv_status gv_extent_copy(const gv_extent *extent, gv_context *context, gv_data_file *file, gv_extent *copy) {
    if (!extent->file) {
        *copy = (gv_extent){0};
        return GV_OK;
    }
    const uint8_t *bytes;
    GV_TRY(gv_extent_read(extent, context, &bytes));
    return gv_data_file_append(file, context, bytes, extent->size, copy);
}
