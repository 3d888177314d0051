/* Local files are read in steps that stay in the processor's cache; remote ones in as few requests as may be.
 */
#include "format/text/window.h"

#define LOCAL_STEP (256 * GV_KIB)
#define LEAST_STEP (16 * GV_KIB)
#define FIRST_STEP (64 * GV_KIB)
#define READ_AHEAD (32 * GV_MIB)
#define GREATEST_ROW_LIMIT GV_GIB

static size_t step_size(const gv_window *window) {
    uint64_t position = window->offset + window->size;
    uint64_t wanted = window->goal > position ? window->goal - position : 0;
    wanted = GV_MIN(wanted, window->file->remote ? 2 * GV_TEXT_PART_SIZE : LOCAL_STEP);
    wanted = GV_MAX(wanted, GV_MAX(LEAST_STEP, window->size));
    return GV_MIN(wanted, window->end - position);
}

/* A large step is part of a pass over the whole file, which this or another window will carry on. */
static void read_ahead(const gv_window *window, size_t step) {
    gv_file *file = window->file;
    uint64_t position = window->offset + window->size;
    if (file->remote && file->class->prefetch && step >= GV_TEXT_PART_SIZE / 2) {
        file->class->prefetch(file, &(gv_range){position, GV_MIN(READ_AHEAD, file->size - position)}, 1);
    }
}

gv_status gv_window_extend(gv_window *window, gv_context *context) {
    GV_TRY(gv_check_interrupt(context));
    size_t step = step_size(window);
    if (window->size > 0) {
        window->text = memmove(window->buffer + GV_PADDING, window->text, window->size);
    }
    if (!window->buffer || window->size + step > window->capacity) {
        size_t capacity = window->size + step + LEAST_STEP;
        char *buffer = gv_reallocate(context->memory, window->buffer, capacity + 2 * GV_PADDING);
        GV_NEED(buffer);
        window->buffer = memset(buffer, 0, GV_PADDING);
        window->capacity = capacity;
    }
    window->text = window->buffer + GV_PADDING;
    if (step > 0) {
        read_ahead(window, step);
        GV_TRY(gv_file_read(window->file, context, window->offset + window->size, step,
                            window->text + window->size));
    }
    window->size += step;
    memset(window->text + window->size, 0, GV_PADDING);
    return GV_OK;
}

gv_status gv_window_open_start(gv_window *window, gv_context *context, gv_file *file) {
    static const char mark[] = "\xef\xbb\xbf";
    *window = gv_window_make(file, 0, FIRST_STEP, file->size);
    GV_TRY(gv_window_extend(window, context));
    if (memcmp(window->text, mark, strlen(mark)) == 0) {
        gv_window_consume(window, strlen(mark));
    }
    return GV_OK;
}

size_t gv_line_length(const char *text, size_t size) {
    /* In stretches, so that a file with one kind of line end is not searched to its end for the other. */
    const size_t stretch = 512;
    for (size_t start = 0; start < size; start += stretch) {
        size_t length = GV_MIN(stretch, size - start);
        const char *feed = memchr(text + start, '\n', length);
        const char *carriage = memchr(text + start, '\r', feed ? (size_t)(feed - text) - start : length);
        if (feed || carriage) {
            return (size_t)((carriage ? carriage : feed) - text);
        }
    }
    return size;
}

size_t gv_whole_line_length(const char *text, size_t size) {
    size_t length = gv_line_length(text, size);
    length += length < size && text[length] == '\r';
    return length + (length < size && text[length] == '\n');
}

uint64_t gv_count_lines(const char *text, size_t size) {
    uint64_t count = 0;
    for (size_t start = 0; start < size; start += INT8_MAX + 1) {
        uint8_t in_stretch = 0;
        for (size_t i = start; i < GV_MIN(size, start + INT8_MAX + 1); i++) {
            in_stretch += (text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n'));
        }
        count += in_stretch;
    }
    return count;
}

gv_status gv_options_row_limit(gv_context *context, gv_options *options, uint64_t *limit) {
    *limit = GV_DEFAULT_ROW_LIMIT;
    GV_TRY(gv_options_size(context, options, "max_row_size", limit));
    if (*limit < GV_MIB || *limit > GREATEST_ROW_LIMIT) {
        return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption", "max_row_size must be from 1MiB to 1GiB");
    }
    return GV_OK;
}

gv_status gv_fail_long_row(gv_context *context, uint64_t limit) {
    return gv_fail(context, GV_LIMIT_ERROR, "RowTooLong",
                   "The row is longer than %llu bytes. If that is right, raise the option max_row_size",
                   (unsigned long long)limit);
}
