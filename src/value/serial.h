/* Values and batches as bytes, for the log, for mixed-type segments and for spilling. The encoding is part of
 * the stored format. Reading checks its bounds, so damaged bytes are an error and never a crash. */
#pragma once

#include "value/vector.h"

/* Bytes being read. What is read from them borrows from them and from the arena. */
typedef struct gv_cursor {
    const uint8_t *next;
    const uint8_t *end;
} gv_cursor;

/* The next `size` bytes, or NULL if there are fewer. */
static inline const uint8_t *gv_cursor_take(gv_cursor *cursor, uint64_t size) {
    if (size > (uint64_t)(cursor->end - cursor->next)) {
        return NULL;
    }
    cursor->next += size;
    return cursor->next - size;
}

/* Seven bits to a byte, lowest first. */
void gv_write_varint(gv_buffer *bytes, uint64_t number);
bool gv_cursor_varint(gv_cursor *cursor, uint64_t *number);

/* Signed numbers as unsigned ones that are small if they are near zero. */
static inline uint64_t gv_zigzag(int64_t number) {
    return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

static inline int64_t gv_unzigzag(uint64_t number) {
    return (int64_t)(number >> 1 ^ -(number & 1));
}

void gv_value_write(gv_buffer *bytes, const gv_value *value);
gv_status gv_value_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, gv_value *value);

void gv_type_write(gv_buffer *bytes, const gv_type *type);
gv_status gv_type_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, const gv_type **type);

/* With its count and its types. Columns without a type stay so. */
void gv_batch_write(gv_buffer *bytes, const gv_batch *batch);
gv_status gv_batch_read(gv_context *context, gv_arena *arena, gv_cursor *cursor, gv_batch *batch);
