/* Growing bytes or text. A refused allocation is remembered, so that a run of appends needs one check. */
#pragma once

#include <stdarg.h>

#include "base/memory.h"

typedef struct gv_buffer {
    gv_memory *memory;
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} gv_buffer;

static inline gv_buffer gv_buffer_make(gv_memory *memory) {
    return (gv_buffer){.memory = memory};
}

void gv_buffer_free(gv_buffer *buffer);
char *gv_buffer_grow(gv_buffer *buffer, size_t extra);

/* Room for `extra` bytes after the contents, or NULL. The caller adds what it wrote to `size`. */
static inline char *gv_buffer_reserve(gv_buffer *buffer, size_t extra) {
    return extra < buffer->capacity - buffer->size ? buffer->data + buffer->size
                                                   : gv_buffer_grow(buffer, extra);
}

static inline void gv_buffer_append(gv_buffer *buffer, const void *data, size_t size) {
    char *room = gv_buffer_reserve(buffer, size);
    if (room && size > 0) {
        memcpy(room, data, size);
        buffer->size += size;
    }
}

static inline void gv_buffer_append_byte(gv_buffer *buffer, uint8_t byte) {
    gv_buffer_append(buffer, &byte, 1);
}

static inline void gv_buffer_append_text(gv_buffer *buffer, const char *text) {
    gv_buffer_append(buffer, text, strlen(text));
}

void gv_buffer_printf(gv_buffer *buffer, const char *format, ...) GV_PRINTF(2);
void gv_buffer_vprintf(gv_buffer *buffer, const char *format, va_list arguments);

/* The contents, ended with a NUL that `size` does not count. Empty text after a failure. */
const char *gv_buffer_text(gv_buffer *buffer);

static inline gv_status gv_buffer_status(const gv_buffer *buffer) {
    return buffer->failed ? GV_NO_MEMORY : GV_OK;
}
