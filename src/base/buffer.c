/* Growing bytes or text. There is always room for a NUL after the contents. */
#include "base/buffer.h"

#include <stdio.h>

enum {
    FIRST_CAPACITY = 128
};

void gv_buffer_free(gv_buffer *buffer) {
    gv_free(buffer->data);
    *buffer = gv_buffer_make(buffer->memory);
}

char *gv_buffer_grow(gv_buffer *buffer, size_t extra) {
    if (buffer->failed || extra > SIZE_MAX / 2) {
        buffer->failed = true;
        return NULL;
    }
    size_t capacity = GV_MAX(buffer->size + extra + 1, GV_MAX(buffer->capacity * 2, FIRST_CAPACITY));
    char *data = gv_reallocate(buffer->memory, buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void gv_buffer_vprintf(gv_buffer *buffer, const char *format, va_list arguments) {
    size_t wanted = 0;
    for (char *room; (room = gv_buffer_reserve(buffer, wanted));) {
        size_t available = buffer->capacity - buffer->size;
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf(room, available, format, copy);
        va_end(copy);
        wanted = length < 0 ? SIZE_MAX : (size_t)length;
        if (wanted < available) {
            buffer->size += wanted;
            return;
        }
    }
}

void gv_buffer_printf(gv_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gv_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *gv_buffer_text(gv_buffer *buffer) {
    if (buffer->failed || !buffer->data) {
        return "";
    }
    buffer->data[buffer->size] = '\0';
    return buffer->data;
}
