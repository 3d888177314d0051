/* Rows set aside during a load. Columns are packed into parcels that borrow nothing, and a depot keeps those
 * in memory up to its share of the budget and in a scratch file beyond it. */
#pragma once

#include <pthread.h>

#include "io/scratch.h"
#include "value/vector.h"

/* The bytes that gv_column_pack will add or, for layout VALUE, a guess. */
size_t gv_column_packed_size(const gv_type *type, const gv_vector *vector, const uint32_t *rows,
                             uint32_t count);

/* Appends `rows` of a vector or, if that is NULL, its first rows. It has the layout of `type`, unless that is
 * VALUE. */
void gv_column_pack(gv_buffer *bytes, const gv_type *type, const gv_vector *vector, const uint32_t *rows,
                    uint32_t count);

/* Fills `count` rows from `first` on of a vector of `capacity` rows, and moves `*bytes` past the column. The
 * rows borrow from the bytes if `borrow` is set, and otherwise only from the arena. A NULL `vector` skips. */
gv_status gv_column_unpack(gv_context *context, gv_arena *arena, const char **bytes, uint32_t count,
                           bool borrow, gv_vector *vector, uint32_t first, uint32_t capacity);

/* Thread-safe. */
typedef struct gv_depot {
    const char *scratch_folder;
    size_t allowance;
    atomic_size_t held;
    pthread_mutex_t lock;
    gv_scratch *scratch;
} gv_depot;

typedef struct gv_parcel {
    char *bytes; /* NULL if they are in the scratch file. */
    uint64_t offset;
    size_t size;
} gv_parcel;

void gv_depot_open(gv_depot *depot, gv_memory *memory, const char *scratch_folder);
/* After its parcels have been dropped. */
void gv_depot_close(gv_depot *depot);

/* An empty buffer with room for just `size` bytes. */
gv_buffer gv_parcel_buffer(gv_memory *memory, size_t size);
/* Takes the buffer's memory, even on failure. */
gv_status gv_depot_put(gv_depot *depot, gv_context *context, gv_buffer *bytes, gv_parcel *parcel);
void gv_depot_drop(gv_depot *depot, gv_parcel *parcel);

/* Gives some of a parcel's bytes: in place, or read into `spare`, which is emptied first. */
gv_status gv_depot_get(gv_depot *depot, gv_context *context, const gv_parcel *parcel, size_t offset,
                       size_t size, gv_buffer *spare, const char **bytes);
gv_status gv_depot_copy(gv_depot *depot, gv_context *context, const gv_parcel *parcel, size_t offset,
                        size_t size, void *into);
