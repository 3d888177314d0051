/* Most lines need one comparison to pass as rows. The rest are examined one by one. */
#include "format/csv/cursor.h"

#include "value/text.h"

gv_csv_cursor *gv_csv_cursor_create(gv_memory *memory, const gv_csv_dialect *dialect, gv_window window,
                                    uint64_t line) {
    gv_csv_cursor *cursor = gv_new(memory, gv_csv_cursor);
    if (cursor) {
        cursor->dialect = dialect;
        cursor->window = window;
        cursor->line = line;
    }
    return cursor;
}

void gv_csv_cursor_destroy(gv_csv_cursor *cursor) {
    if (cursor) {
        gv_window_free(&cursor->window);
        gv_csv_index_free(&cursor->index);
        gv_free(cursor);
    }
}

uint64_t gv_csv_cursor_line(gv_csv_cursor *cursor, const char *place) {
    size_t position = (size_t)(place - cursor->window.text);
    if (position < cursor->counted) {
        cursor->counted = 0;
        cursor->counted_line = 0;
    }
    cursor->counted_line += gv_count_lines(cursor->window.text + cursor->counted, position - cursor->counted);
    cursor->counted = position;
    return cursor->line + cursor->counted_line;
}

/* Rows that were filled with nulls are copied to here in the index, each followed by its true end. */
static uint32_t padding_start(const gv_csv_cursor *cursor) {
    return cursor->index.capacity + 2 * GV_CSV_BLOCK;
}

gv_csv_field gv_csv_cursor_row(const gv_csv_cursor *cursor, uint32_t row) {
    const uint32_t *ends = cursor->index.ends + cursor->rows[row];
    uint32_t last = cursor->dialect->width + (cursor->rows[row] >= padding_start(cursor));
    return gv_csv_field_after(cursor->window.text, (const uint32_t[]){ends[0], ends[last]});
}

static void leave_scanned(gv_csv_cursor *cursor) {
    cursor->line = cursor->index.has_quoted_line_ends
                       ? gv_csv_cursor_line(cursor, cursor->window.text + cursor->scanned)
                       : cursor->line + cursor->index.line_count;
    gv_window_consume(&cursor->window, cursor->scanned);
    cursor->scanned = 0;
    cursor->counted = 0;
    cursor->counted_line = 0;
    cursor->next_line = 0;
    cursor->index.line_count = 0;
}

/* Scans until there is a whole line. A quote that stays open for too long is taken to be a stray one. */
static gv_status scan_lines(gv_csv_cursor *cursor, gv_context *context) {
    gv_window *window = &cursor->window;
    gv_csv_index *index = &cursor->index;
    for (bool is_last = gv_window_at_end(window);;) {
        if (window->size > 0) {
            GV_TRY(gv_csv_scan(context->memory, cursor->dialect, window->text, window->size, is_last, index));
            if (index->line_count > 0) {
                return GV_OK;
            }
        }
        if (window->size <= cursor->dialect->row_limit) {
            GV_TRY(gv_window_extend(window, context));
            is_last = gv_window_at_end(window);
        } else if (index->ends_in_quotes && gv_line_length(window->text, window->size) + 1 < window->size) {
            is_last = true;
        } else {
            return gv_fail_long_row(context, cursor->dialect->row_limit);
        }
    }
}

static gv_status scan_more(gv_csv_cursor *cursor, gv_context *context) {
    gv_window *window = &cursor->window;
    gv_csv_index *index = &cursor->index;
    if (cursor->scanned > 0) {
        leave_scanned(cursor);
    }
    if (window->offset >= window->goal) {
        return GV_STOP;
    }
    GV_TRY(scan_lines(cursor, context));
    while (window->offset + gv_csv_line_start(index, index->line_count - 1) >= window->goal) {
        index->line_count--;
    }
    cursor->scanned = GV_MIN(gv_csv_line_start(index, index->line_count), window->size);
    cursor->checks_text =
        index->has_non_ascii && !cursor->trusts_text && !gv_is_utf8(window->text, cursor->scanned);
    return GV_OK;
}

static bool are_blank(const char *text, const uint32_t *ends, uint32_t first, uint32_t after) {
    for (uint32_t i = first; i < after; i++) {
        gv_csv_field field = gv_csv_field_after(text, ends + i);
        if (strspn(field.text, " \t") < field.length) {
            return false;
        }
    }
    return true;
}

static bool is_skipped(const gv_csv_dialect *dialect, const char *text, const uint32_t *ends,
                       uint32_t width) {
    if (dialect->comment && text[(uint32_t)(ends[0] + 1)] == dialect->comment) {
        return true;
    }
    return (dialect->empty_rows == GV_CSV_SKIP_ALL_EMPTY || width < dialect->width) &&
           are_blank(text, ends, 0, width);
}

static gv_csv_flaw find_flaw(gv_csv_cursor *cursor, const uint32_t *ends, uint32_t width) {
    const gv_csv_dialect *dialect = cursor->dialect;
    for (uint32_t i = 0; i < width && cursor->index.has_bad_quotes; i++) {
        gv_csv_field field = gv_csv_field_after(cursor->window.text, ends + i);
        cursor->bad_field = i;
        if (!gv_csv_quotes_are_sound(dialect, field.text, field.length)) {
            return GV_CSV_BAD_QUOTES;
        }
    }
    for (uint32_t i = 0; i < width && cursor->checks_text; i++) {
        gv_csv_field field = gv_csv_field_after(cursor->window.text, ends + i);
        cursor->bad_field = i;
        if (!gv_is_utf8(field.text, field.length)) {
            return GV_CSV_NOT_UTF8;
        }
    }
    cursor->bad_field = width;
    bool fits = width >= dialect->least_width && are_blank(cursor->window.text, ends, dialect->width, width);
    return fits ? GV_CSV_SOUND : GV_CSV_WRONG_WIDTH;
}

/* A stray quote swallows the lines after it. Only its own line is given up, and the scan starts again after
 * it. */
static void give_up_first_line(gv_csv_cursor *cursor) {
    size_t start = (size_t)(cursor->bad_row.text - cursor->window.text);
    size_t length = gv_line_length(cursor->bad_row.text, cursor->bad_row.length);
    if (length < cursor->bad_row.length) {
        cursor->bad_row.length = length;
        cursor->scanned = start + gv_whole_line_length(cursor->bad_row.text, cursor->window.size - start);
        cursor->index.line_count = cursor->next_line;
        cursor->index.has_quoted_line_ends = true;
    }
}

static void pad_row(const uint32_t *ends, uint32_t width, uint32_t full_width, uint32_t *padded) {
    memcpy(padded, ends, (width + 1) * sizeof(uint32_t));
    for (uint32_t i = width; i < full_width; i++) {
        padded[i + 1] = padded[i] + 1;
    }
    padded[full_width + 1] = ends[width];
}

/* Takes the next line as a row, as a bad one or as nothing. False if the batch must end. */
static bool examine_line(gv_csv_cursor *cursor, uint32_t *next_padding) {
    const gv_csv_dialect *dialect = cursor->dialect;
    gv_csv_index *index = &cursor->index;
    uint32_t first = index->lines[cursor->next_line];
    uint32_t width = gv_csv_line_width(index, cursor->window.text, cursor->next_line++);
    const uint32_t *ends = index->ends + first;
    if (is_skipped(dialect, cursor->window.text, ends, width)) {
        return true;
    }
    cursor->flaw = find_flaw(cursor, ends, width);
    if (cursor->flaw != GV_CSV_SOUND) {
        cursor->bad_row = gv_csv_field_after(cursor->window.text, (const uint32_t[]){ends[0], ends[width]});
        if (cursor->flaw == GV_CSV_BAD_QUOTES) {
            give_up_first_line(cursor);
        }
        return false;
    }
    if (width < dialect->width) {
        first = *next_padding;
        pad_row(ends, width, dialect->width, index->ends + first);
        *next_padding += dialect->width + 2;
    }
    cursor->rows[cursor->row_count++] = first;
    return *next_padding + dialect->width + 2 <= 2 * padding_start(cursor);
}

static bool may_be_skipped(const gv_csv_dialect *dialect, char first) {
    return first == dialect->comment || (dialect->empty_rows == GV_CSV_SKIP_ALL_EMPTY &&
                                         (first == dialect->delimiter || (uint8_t)first <= ' '));
}

/* Takes lines for as long as they have the right width and are surely rows. */
static void take_regular_lines(gv_csv_cursor *cursor) {
    const gv_csv_index *index = &cursor->index;
    const char *text = cursor->window.text;
    const uint32_t width = cursor->dialect->width;
    const bool skips_any = cursor->dialect->comment || cursor->dialect->empty_rows == GV_CSV_SKIP_ALL_EMPTY;
    const uint32_t line_count = index->line_count;
    uint32_t line = cursor->next_line;
    while (line < line_count && gv_csv_line_width(index, text, line) == width &&
           !(skips_any && may_be_skipped(cursor->dialect, text[gv_csv_line_start(index, line)]))) {
        line++;
    }
    memcpy(cursor->rows + cursor->row_count, index->lines + cursor->next_line,
           (line - cursor->next_line) * sizeof(uint32_t));
    cursor->row_count += line - cursor->next_line;
    cursor->next_line = line;
}

gv_status gv_csv_cursor_next(gv_csv_cursor *cursor, gv_context *context) {
    cursor->row_count = 0;
    cursor->flaw = GV_CSV_SOUND;
    if (cursor->next_line == cursor->index.line_count) {
        GV_TRY(scan_more(cursor, context));
    }
    bool examines_all = cursor->index.has_bad_quotes || cursor->checks_text;
    uint32_t next_padding = padding_start(cursor);
    do {
        if (!examines_all) {
            take_regular_lines(cursor);
        }
    } while (cursor->next_line < cursor->index.line_count && examine_line(cursor, &next_padding));
    return GV_OK;
}
