/* Cuts a JSON file into parts, and those into rows, so that only a few need be in memory. */
#pragma once

#include "format/json/parser.h"
#include "format/text/window.h"

typedef struct gv_json_part {
    uint64_t start;
    uint64_t end;
    uint64_t line;
    uint64_t row_count; /* These two are set by the survey. */
    bool has_flaws;
} gv_json_part;

typedef struct gv_json_layout {
    gv_file *file;
    bool by_lines;
    uint64_t row_limit;
    GV_ARRAY(gv_json_part) parts; /* Only the first one's line is known at first. */
} gv_json_layout;

/* Sets `by_lines` and `parts`. */
gv_status gv_json_lay_out(gv_json_layout *layout, gv_context *context, gv_arena *arena, bool prefers_lines);

typedef struct gv_json_records {
    const gv_json_layout *layout;
    gv_window window; /* Starts with the record. */
    size_t length;
    bool is_one_line; /* Then there are no lines to count in it. */
    uint64_t line;
    uint64_t checked; /* The file's text up to here has been tested for UTF-8, */
    bool is_utf8;     /* with this result for the last stretch. */
} gv_json_records;

static inline gv_json_records gv_json_records_make(const gv_json_layout *layout, const gv_json_part *part) {
    return (gv_json_records){.layout = layout,
                             .window = gv_window_make(layout->file, part->start, part->end, part->end),
                             .line = part->line};
}

/* Parses the next record, as gv_json_parse_start does. GV_STOP at the end. A record that is malformed fails
 * with a `length`, and can be passed over; any other failure leaves that 0. */
gv_status gv_json_records_next(gv_json_records *records, gv_json_parser *parser, gv_value *value);
/* Puts the file and the record's line before the context's error. */
void gv_json_records_blame(const gv_json_records *records, gv_context *context);
