/* The first lines of a file, from which its dialect and its header are worked out. */
#pragma once

#include "format/csv/source.h"

enum {
    GV_CSV_SAMPLE_ROWS = 256
};

typedef struct gv_csv_sample {
    gv_context *context;
    gv_csv_settings *settings;
    gv_csv_dialect *dialect;
    gv_arena arena;
    gv_window window;
    uint64_t line; /* Of the window's start. */
    bool has_fence;
    gv_csv_dialect unsniffed; /* As it was before a separator was chosen. */
    gv_csv_index index;
    uint32_t rows[GV_CSV_SAMPLE_ROWS]; /* The index's lines that are neither comments nor empty. */
    uint32_t row_count;
} gv_csv_sample;

/* How well a dialect explains the lines. */
typedef struct gv_csv_fit {
    uint32_t width; /* The commonest. */
    uint32_t regular_rows;
    uint32_t rows;
    uint32_t bad_quotes;
    bool splits_first_row;
} gv_csv_fit;

static inline uint32_t gv_csv_sample_width(const gv_csv_sample *self, uint32_t line) {
    return gv_csv_line_width(&self->index, self->window.text, line);
}

static inline gv_csv_field gv_csv_sample_field(const gv_csv_sample *self, uint32_t line, uint32_t field) {
    return gv_csv_field_after(self->window.text, self->index.ends + self->index.lines[line] + field);
}

/* Sets `index` and `rows` for a dialect. */
gv_status gv_csv_sample_scan(gv_csv_sample *self, const gv_csv_dialect *dialect);
/* Scans, and says how well the dialect fits. */
gv_status gv_csv_sample_measure(gv_csv_sample *self, const gv_csv_dialect *dialect, gv_csv_fit *result);

/* Once the dialect is known: passes any title, settles the header, and sets the source's schema and first
 * row. */
gv_status gv_csv_find_table(gv_csv_sample *self, gv_csv_source *source, const gv_schema *expected);
