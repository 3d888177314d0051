/* A file of immutable extents, appended from many threads and read through a read-only mapping; or, for a
 * database in memory, the same in budgeted blocks. An extent's checksum is verified before its first use, so
 * a damaged byte is never returned as data. All of this is thread-safe. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "io/folder.h"

typedef struct gv_data_file gv_data_file;

/* A run of bytes in a file. It does not keep the file alive, and may be copied freely. To store one, keep the
 * file's id and the three numbers; to restore it, leave `bytes` NULL. All zeros is no extent. */
typedef struct gv_extent {
    gv_data_file *file;
    uint64_t offset;
    uint64_t size;
    uint64_t checksum;
    _Atomic(const uint8_t *) bytes; /* Set once verified. */
} gv_extent;

/* A NULL `folder` is in memory; another must stay open until the file is sealed or released. The caller holds
 * one reference. */
gv_status gv_data_file_create(gv_context *context, gv_folder *folder, const char *name, uint64_t id,
                              gv_data_file **file);
/* One that has no name on the disk, and so goes with its last reference or with the process. It is never
 * sealed. A NULL `folder` is the system's temporary one. */
gv_status gv_data_file_create_scratch(gv_context *context, const char *folder, uint64_t id,
                                      gv_data_file **file);
/* Maps the file and reads nothing. It stays readable if the file is removed. */
gv_status gv_data_file_open(gv_context *context, gv_folder *folder, const char *name, uint64_t id,
                            gv_data_file **file);
void gv_data_file_retain(gv_data_file *file);
/* Never removes the file. `file` may be NULL. */
void gv_data_file_release(gv_data_file *file);

uint64_t gv_data_file_id(const gv_data_file *file);
/* With the padding between extents. */
uint64_t gv_data_file_size(const gv_data_file *file);

/* The extent can be read as soon as this returns. Writing to the disk starts in the background. */
gv_status gv_data_file_append(gv_data_file *file, gv_context *context, const void *data, size_t size,
                              gv_extent *extent);
/* Ends appending and makes the contents durable. The caller syncs the folder. */
gv_status gv_data_file_seal(gv_data_file *file, gv_context *context);

enum {
    GV_DERIVED_BUCKETS = 256
};

/* What lexicon.c has worked out from a file's bytes. It is freed with the file. */
typedef struct gv_derived {
    pthread_mutex_t lock;
    gv_arena arena;
    struct gv_lexicon *lexicons;
    struct gv_decoded_dictionary *dictionaries[GV_DERIVED_BUCKETS];
} gv_derived;

gv_derived *gv_data_file_derived(gv_data_file *file);

/* Fails with GV_CORRUPTION_ERROR, naming the place. */
gv_status gv_extent_damaged(const gv_extent *extent, gv_context *context, const char *reason);
gv_status gv_extent_verify(const gv_extent *extent, gv_context *context, const uint8_t **bytes);

/* The bytes are aligned to 8, followed by GV_PADDING readable ones, and valid as long as the file. Damage is
 * GV_CORRUPTION_ERROR. */
static inline gv_status gv_extent_read(const gv_extent *extent, gv_context *context, const uint8_t **bytes) {
    *bytes = atomic_load_explicit(&((gv_extent *)extent)->bytes, memory_order_acquire);
    return GV_LIKELY(*bytes != NULL) ? GV_OK : gv_extent_verify(extent, context, bytes);
}

/* Appends the same bytes to `file`. Segments and edge segments may be moved so. `copy` may be `extent`. */
gv_status gv_extent_copy(const gv_extent *extent, gv_context *context, gv_data_file *file, gv_extent *copy);
