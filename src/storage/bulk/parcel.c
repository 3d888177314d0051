/* A packed column is its size and whether it has nulls, a byte for each row if it has, and then the rows: as
 * they are in memory, followed by the text of long strings, or serialised if they are values. */
#include "storage/bulk/parcel.h"

#include "value/serial.h"

/* Writing to the page cache and reading back costs little more than touching fresh memory does, so a depot
 * stays small even under a large budget. */
#define MOST_HELD (64 * GV_MIB)
#define MOST_HELD_WITHOUT_FOLDER GV_GIB

enum {
    BUDGET_SHARE = 8
};

typedef struct column_head {
    uint64_t size : 63;
    uint64_t has_nulls : 1;
} column_head;

static size_t long_text_size(const gv_string *strings, const uint32_t *rows, uint32_t count) {
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t length = strings[rows ? rows[i] : i].length;
        size += length > GV_STRING_INLINE ? length : 0;
    }
    return size;
}

size_t gv_column_packed_size(const gv_type *type, const gv_vector *vector, const uint32_t *rows,
                             uint32_t count) {
    gv_layout layout = gv_type_layout(type);
    return sizeof(column_head) + count * (gv_layout_width(layout) + (vector->nulls != NULL)) +
           (layout == GV_LAYOUT_STRING ? long_text_size(vector->strings, rows, count) : 0);
}

GV_INLINE void pack_items(gv_buffer *bytes, const void *items, size_t width, const uint32_t *rows,
                          size_t count) {
    char *room = gv_buffer_reserve(bytes, count * width);
    if (!room) {
        return;
    }
    if (rows) {
        for (size_t i = 0; i < count; i++) {
            memcpy(room + i * width, (const char *)items + rows[i] * width, width);
        }
    } else {
        memcpy(room, items, count * width);
    }
    bytes->size += count * width;
}

/* Readers often hand over strings that lie end to end, and those are copied at one go. */
static void pack_long_text(gv_buffer *bytes, const gv_string *strings, const uint32_t *rows, uint32_t count) {
    const char *start = NULL;
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const gv_string *string = &strings[rows ? rows[i] : i];
        if (string->length <= GV_STRING_INLINE) {
            continue;
        }
        if ((uintptr_t)string->pointer != (uintptr_t)start + size) {
            gv_buffer_append(bytes, start, size);
            start = string->pointer;
            size = 0;
        }
        size += string->length;
    }
    gv_buffer_append(bytes, start, size);
}

void gv_column_pack(gv_buffer *bytes, const gv_type *type, const gv_vector *vector, const uint32_t *rows,
                    uint32_t count) {
    size_t start = bytes->size;
    column_head head = {.has_nulls = vector->nulls != NULL};
    gv_buffer_append(bytes, &head, sizeof head);
    if (vector->nulls) {
        pack_items(bytes, vector->nulls, 1, rows, count);
    }
    switch (gv_type_layout(type)) {
    case GV_LAYOUT_BYTE:
        pack_items(bytes, vector->data, 1, rows, count);
        break;
    case GV_LAYOUT_INTEGER:
    case GV_LAYOUT_FLOAT:
        pack_items(bytes, vector->data, sizeof(int64_t), rows, count);
        break;
    case GV_LAYOUT_STRING:
        pack_items(bytes, vector->data, sizeof(gv_string), rows, count);
        pack_long_text(bytes, vector->strings, rows, count);
        break;
    default:
        for (uint32_t i = 0; i < count; i++) {
            gv_value value = gv_vector_get(vector, rows ? rows[i] : i);
            gv_value_write(bytes, &value);
        }
    }
    if (!bytes->failed) {
        head.size = bytes->size - start - sizeof head;
        memcpy(bytes->data + start, &head, sizeof head);
    }
}

gv_status gv_column_unpack(gv_context *context, gv_arena *arena, const char **bytes, uint32_t count,
                           bool borrow, gv_vector *vector, uint32_t first, uint32_t capacity) {
    column_head head;
    memcpy(&head, *bytes, sizeof head);
    const char *next = *bytes + sizeof head;
    *bytes = next + head.size;
    if (!vector) {
        return GV_OK;
    }
    if (head.has_nulls) {
        GV_TRY(gv_vector_allow_nulls(arena, vector, capacity));
        memcpy(vector->nulls + first, next, count);
        next += count;
    }
    gv_layout layout = gv_type_layout(vector->type);
    size_t width = gv_layout_width(layout);
    if (layout != GV_LAYOUT_VALUE) {
        memcpy(vector->bytes + first * width, next, count * width);
        next += count * width;
    }
    size_t left = (size_t)(*bytes - next);
    if (left == 0) {
        return GV_OK;
    }
    GV_NEED(next = borrow ? next : gv_arena_copy(arena, next, left));
    if (layout == GV_LAYOUT_STRING) {
        for (gv_string *string = vector->strings + first; string < vector->strings + first + count;
             string++) {
            uint64_t is_long = -(uint64_t)(string->length > GV_STRING_INLINE);
            string->words[1] ^= (string->words[1] ^ (uintptr_t)next) & is_long;
            next += string->length & is_long;
        }
        return GV_OK;
    }
    gv_cursor cursor = {(const uint8_t *)next, (const uint8_t *)next + left};
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_value_read(context, arena, &cursor, &vector->values[first + i]));
    }
    return GV_OK;
}

void gv_depot_open(gv_depot *depot, gv_memory *memory, const char *scratch_folder) {
    size_t most = scratch_folder ? MOST_HELD : MOST_HELD_WITHOUT_FOLDER;
    *depot = (gv_depot){scratch_folder, GV_MIN(gv_memory_available(memory) / BUDGET_SHARE, most)};
    pthread_mutex_init(&depot->lock, NULL);
}

void gv_depot_close(gv_depot *depot) {
    if (depot->scratch) {
        gv_scratch_close(depot->scratch);
    }
    pthread_mutex_destroy(&depot->lock);
}

gv_buffer gv_parcel_buffer(gv_memory *memory, size_t size) {
    char *data = gv_allocate(memory, size + 1);
    return (gv_buffer){.memory = memory, .data = data, .capacity = data ? size + 1 : 0, .failed = !data};
}

static gv_status spill(gv_depot *depot, gv_context *context, const gv_buffer *bytes, gv_parcel *parcel) {
    pthread_mutex_lock(&depot->lock);
    gv_status status =
        depot->scratch ? GV_OK : gv_scratch_create(context, depot->scratch_folder, &depot->scratch);
    pthread_mutex_unlock(&depot->lock);
    GV_TRY(status);
    return gv_scratch_write(depot->scratch, context, bytes->data, bytes->size, &parcel->offset);
}

gv_status gv_depot_put(gv_depot *depot, gv_context *context, gv_buffer *bytes, gv_parcel *parcel) {
    gv_status status = GV_OK;
    *parcel = (gv_parcel){.size = bytes->size};
    GV_TRY_DONE(gv_buffer_status(bytes));
    if (depot->held + bytes->size > depot->allowance) {
        GV_TRY_DONE(spill(depot, context, bytes, parcel));
    } else {
        depot->held += bytes->size;
        parcel->bytes = bytes->data;
        *bytes = gv_buffer_make(bytes->memory);
    }
done:
    gv_buffer_free(bytes);
    return status;
}

void gv_depot_drop(gv_depot *depot, gv_parcel *parcel) {
    if (parcel->bytes) {
        depot->held -= parcel->size;
        gv_free(parcel->bytes);
        parcel->bytes = NULL;
    }
}

gv_status gv_depot_get(gv_depot *depot, gv_context *context, const gv_parcel *parcel, size_t offset,
                       size_t size, gv_buffer *spare, const char **bytes) {
    if (parcel->bytes) {
        *bytes = parcel->bytes + offset;
        return GV_OK;
    }
    spare->size = 0;
    char *room = gv_buffer_reserve(spare, size);
    GV_NEED(room);
    *bytes = room;
    return gv_depot_copy(depot, context, parcel, offset, size, room);
}

gv_status gv_depot_copy(gv_depot *depot, gv_context *context, const gv_parcel *parcel, size_t offset,
                        size_t size, void *into) {
    if (parcel->bytes) {
        memcpy(into, parcel->bytes + offset, size);
        return GV_OK;
    }
    return size == 0 ? GV_OK : gv_scratch_read(depot->scratch, context, parcel->offset + offset, size, into);
}
