/* Walks the rows in a stretch of a file. It leaves out comments and empty rows, and reports bad rows one at a
 * time, in their place among the good ones. What it finds depends only on where it starts. */
#pragma once

#include "format/csv/scan.h"
#include "format/text/window.h"

typedef enum gv_csv_flaw {
    GV_CSV_SOUND,
    GV_CSV_WRONG_WIDTH,
    GV_CSV_BAD_QUOTES,
    GV_CSV_NOT_UTF8
} gv_csv_flaw;

typedef struct gv_csv_cursor {
    const gv_csv_dialect *dialect;
    gv_window window;
    gv_csv_index index;
    uint32_t next_line;    /* In the index. */
    size_t scanned;        /* Bytes of the window that the index stands for. */
    bool checks_text;      /* The window may not be UTF-8. */
    bool trusts_text;      /* The caller needs no such check. */
    uint64_t line;         /* The number in the file of the window's first line. */
    size_t counted;        /* A place in the window, */
    uint64_t counted_line; /* and how many lines end before it. */

    /* The good rows: for each, the index in `index.ends` of the entry before its first field. */
    uint32_t rows[GV_BATCH_ROWS];
    uint32_t row_count;
    /* The bad row that comes after them, if any. */
    gv_csv_flaw flaw;
    gv_csv_field bad_row;
    uint32_t bad_field; /* Which one, or how many if the width is wrong. */
} gv_csv_cursor;

/* Takes the rows that start before the window's goal. NULL if refused memory. */
gv_csv_cursor *gv_csv_cursor_create(gv_memory *memory, const gv_csv_dialect *dialect, gv_window window,
                                    uint64_t line);
void gv_csv_cursor_destroy(gv_csv_cursor *cursor);

/* GV_STOP at the end, with the window's offset and `line` those of the next row. */
gv_status gv_csv_cursor_next(gv_csv_cursor *cursor, gv_context *context);

static inline gv_csv_field gv_csv_cursor_field(const gv_csv_cursor *cursor, uint32_t row, uint32_t field) {
    return gv_csv_field_after(cursor->window.text, cursor->index.ends + cursor->rows[row] + field);
}

gv_csv_field gv_csv_cursor_row(const gv_csv_cursor *cursor, uint32_t row);
/* The line on which a place in the window lies. */
uint64_t gv_csv_cursor_line(gv_csv_cursor *cursor, const char *place);
