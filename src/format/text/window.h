/* A sliding view of a text file, so that a file of any size is read in little memory. */
#pragma once

#include "io/file.h"

#define GV_TEXT_PART_SIZE (4 * GV_MIB)
#define GV_DEFAULT_ROW_LIMIT (64 * GV_MIB)

enum {
    GV_TEXT_COLUMN_LIMIT = 65536
};

typedef struct gv_window {
    gv_file *file;
    char *text; /* Once read, it has GV_PADDING readable bytes before it and as many zeros after. */
    size_t size;
    uint64_t offset; /* Of `text` in the file. */
    uint64_t goal;   /* Reads past here are small, since they only finish a row. */
    uint64_t end;    /* Nothing is read past here. */
    char *buffer;
    size_t capacity;
} gv_window;

static inline gv_window gv_window_make(gv_file *file, uint64_t start, uint64_t goal, uint64_t end) {
    return (gv_window){.file = file, .offset = start, .goal = goal, .end = end};
}

static inline void gv_window_free(gv_window *window) {
    gv_free(window->buffer);
}

static inline bool gv_window_at_end(const gv_window *window) {
    return window->offset + window->size >= window->end;
}

static inline void gv_window_consume(gv_window *window, size_t size) {
    window->text += size;
    window->size -= size;
    window->offset += size;
}

/* Reads more, at least doubling what is held unless the end comes first. The text moves. */
gv_status gv_window_extend(gv_window *window, gv_context *context);
/* Reads the first bytes of a file, without any byte order mark. */
gv_status gv_window_open_start(gv_window *window, gv_context *context, gv_file *file);

static inline bool gv_is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* The length of the first line, without its end; `size` if it has none. */
size_t gv_line_length(const char *text, size_t size);
/* The same with its end: LF, CR or both. */
size_t gv_whole_line_length(const char *text, size_t size);
/* How many lines end in the text. The byte after it is readable. */
uint64_t gv_count_lines(const char *text, size_t size);

/* Takes `max_row_size`. */
gv_status gv_options_row_limit(gv_context *context, gv_options *options, uint64_t *limit);
gv_status gv_fail_long_row(gv_context *context, uint64_t limit);
