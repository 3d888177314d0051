/* The tokenizer: finds where fields and lines end, 64 bytes at a time. A quote opens a field only at its
 * start, so a stray one is plain text, and a scan that starts inside a field soon falls into step. */
#pragma once

#include "format/csv/dialect.h"
#include "value/vector.h"

enum {
    GV_CSV_BLOCK = 64
};

typedef struct gv_csv_index {
    /* The position of each separator and line end, after a first entry of -1. A field lies between two
     * neighbours. CRLF has two entries, so its line seems to have one more field, an empty one. There is room
     * for twice `capacity`; the second half is the caller's. */
    uint32_t *ends;
    uint32_t capacity;
    /* For each line, the index in `ends` of the entry before its first field; then one more. */
    uint32_t lines[GV_BATCH_ROWS + 2 * GV_CSV_BLOCK];
    uint32_t line_count;
    bool is_full; /* It stopped before the end of the text. */
    bool ends_in_quotes;
    /* These are true if they might be so. */
    bool has_returns;
    bool has_non_ascii;
    bool has_quoted_line_ends;
    bool has_escapes;
    bool has_bad_quotes;
} gv_csv_index;

/* Indexes whole lines from the start of the text, up to about a batch of them. If the text `is_last`, its
 * last line needs no end. It is followed by GV_PADDING readable bytes. A zeroed index is ready for use. */
gv_status gv_csv_scan(gv_memory *memory, const gv_csv_dialect *dialect, const char *text, size_t size,
                      bool is_last, gv_csv_index *index);

static inline void gv_csv_index_free(gv_csv_index *index) {
    gv_free(index->ends);
}

/* Where a line starts or, for `line_count`, where the next would: one past the text, if the last had no end.
 */
static inline uint32_t gv_csv_line_start(const gv_csv_index *index, uint32_t line) {
    return index->ends[index->lines[line]] + 1;
}

static inline uint32_t gv_csv_line_width(const gv_csv_index *index, const char *text, uint32_t line) {
    uint32_t last = index->lines[line + 1];
    uint32_t width = last - index->lines[line];
    return width - (index->has_returns && width > 1 && text[index->ends[last - 1]] == '\r');
}

typedef struct gv_csv_field {
    const char *text;
    size_t length;
} gv_csv_field;

/* The field after the entry that `end` points to. */
static inline gv_csv_field gv_csv_field_after(const char *text, const uint32_t *end) {
    uint32_t start = end[0] + 1;
    return (gv_csv_field){text + start, end[1] - start};
}
