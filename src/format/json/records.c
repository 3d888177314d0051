/* A record ends at a line end or, in other layouts, where its brackets balance. Commas between records are
 * skipped like spaces. Lines can be split anywhere at once; the other layouts take a pass on one thread. */
#include "format/json/records.h"

#include "base/pool.h"
#include "value/text.h"

#define SPACES " \t\r\n"
#define GAPS SPACES ","

enum {
    TAIL_STEP = 256
};

static bool is_gap(char byte) {
    return byte == ',' || gv_is_ascii_space(byte);
}

/* The position after a string's closing quote, or `size`. */
static size_t skip_string(const char *text, size_t size, size_t position) {
    const char *end = text + size;
    const char *next = gv_json_find_special(text + position + 1, end);
    while (next < end && *next != '"') {
        next = gv_json_find_special(next + 1 + (*next == '\\'), end);
    }
    return next < end ? (size_t)(next + 1 - text) : size;
}

/* `size` if the value does not end before that. */
static size_t value_length(const char *text, size_t size) {
    size_t depth = 0;
    for (size_t position = 0; position < size;) {
        char byte = text[position];
        position = byte == '"' ? skip_string(text, size, position) : position + 1;
        depth += byte == '[' || byte == '{';
        if (byte == ']' || byte == '}') {
            if (depth <= 1) {
                return position;
            }
            depth--;
        } else if (depth == 0 && is_gap(text[position])) {
            return position;
        }
    }
    return size;
}

static void consume(gv_json_records *self, size_t size) {
    if (size > 0) {
        self->line += gv_count_lines(self->window.text, size);
        gv_window_consume(&self->window, size);
    }
}

void gv_json_records_blame(const gv_json_records *records, gv_context *context) {
    gv_error_prefix(context, "%s, line %llu: ", records->layout->file->name,
                    (unsigned long long)records->line);
}

/* The window's last byte stays until the next is known, since it may be the first half of a line end. */
static gv_status skip_gaps(gv_json_records *self, gv_context *context, const char *gaps) {
    gv_window *window = &self->window;
    for (;;) {
        size_t gap = window->size > 0 ? strspn(window->text, gaps) : 0;
        if (gap < window->size || gv_window_at_end(window)) {
            consume(self, gap);
            return window->size > 0 ? GV_OK : GV_STOP;
        }
        consume(self, gap - (gap > 0));
        GV_TRY(gv_window_extend(window, context));
    }
}

/* Moves to the next record's first byte. The commonest gap, a bare line feed, takes a short cut. */
static gv_status pass_record(gv_json_records *records, gv_context *context) {
    gv_window *window = &records->window;
    size_t length = records->length;
    records->length = 0;
    if (!records->is_one_line || length == 0) {
        consume(records, length);
    } else if (window->text[length] == '\n' && window->text[length + 1] == '{') {
        gv_window_consume(window, length + 1);
        records->line++;
        return GV_OK;
    } else {
        gv_window_consume(window, length);
    }
    return skip_gaps(records, context, GAPS);
}

/* Sets the length, without parsing. */
static gv_status measure_record(gv_json_records *records, gv_context *context) {
    records->is_one_line = records->layout->by_lines;
    gv_window *window = &records->window;
    for (;;) {
        size_t length =
            (records->layout->by_lines ? gv_line_length : value_length)(window->text, window->size);
        if (length < window->size || gv_window_at_end(window)) {
            while (length > 1 && is_gap(window->text[length - 1])) {
                length--;
            }
            records->length = length;
            return GV_OK;
        }
        if (window->size > records->layout->row_limit) {
            return gv_fail_long_row(context, records->layout->row_limit);
        }
        GV_TRY(gv_window_extend(window, context));
    }
}

static bool is_known_utf8(gv_json_records *records, size_t length) {
    const gv_window *window = &records->window;
    if (window->offset + length > records->checked) {
        size_t size = window->size;
        while (size > length && (int8_t)window->text[size - 1] < 0) {
            size--;
        }
        records->checked = window->offset + size;
        records->is_utf8 = gv_is_utf8(window->text, size);
    }
    return records->is_utf8;
}

/* An object shows where it ends by being parsed. Only one that fails, perhaps because the window ends first,
 * is measured and parsed again. */
gv_status gv_json_records_next(gv_json_records *records, gv_json_parser *parser, gv_value *value) {
    const gv_window *window = &records->window;
    GV_TRY(pass_record(records, parser->context));
    parser->is_one_line = records->layout->by_lines;
    parser->has_line_end = false;
    parser->next = window->text;
    parser->end = window->text + window->size;
    gv_status status = window->text[0] == '{' ? gv_json_parse_start(parser, value) : GV_FAILED;
    GV_NEED(status != GV_NO_MEMORY);
    if (status == GV_OK && (!parser->is_one_line || gv_is_line_end(*parser->next)) &&
        is_known_utf8(records, (size_t)(parser->next - window->text))) {
        records->length = (size_t)(parser->next - window->text);
        records->is_one_line = !parser->has_line_end;
        return GV_OK;
    }
    GV_TRY(measure_record(records, parser->context));
    return gv_json_parse_whole(parser, window->text, records->length, value);
}

static gv_status find_closing_bracket(gv_file *file, gv_context *context, gv_json_part *rows) {
    char tail[TAIL_STEP];
    while (rows->end > rows->start) {
        size_t size = GV_MIN(sizeof tail, rows->end - rows->start);
        GV_TRY(gv_file_read(file, context, rows->end - size, size, tail));
        for (; size > 0 && gv_is_ascii_space(tail[size - 1]); size--) {
            rows->end--;
        }
        if (size > 0) {
            rows->end--;
            if (tail[size - 1] == ']') {
                return GV_OK;
            }
            break;
        }
    }
    return gv_fail(context, GV_DATA_ERROR, "InvalidJson",
                   "%s: the file starts an array but does not end with ']'. It may have been cut short",
                   file->name);
}

static gv_status choose_layout(gv_json_layout *layout, gv_context *context, gv_json_records *start,
                               bool prefers_lines, gv_json_part *rows) {
    const gv_window *window = &start->window;
    GV_TRY(gv_window_open_start(&start->window, context, layout->file));
    GV_TRY(skip_gaps(start, context, SPACES));
    *rows = (gv_json_part){window->offset, layout->file->size, start->line};
    if (!prefers_lines && (window->text[0] == '`' || window->text[0] == '/' || window->text[0] == '#')) {
        return gv_fail(context, GV_DATA_ERROR, "InvalidJson", "%s, line %llu: JSON has no %s. Remove it",
                       layout->file->name, (unsigned long long)start->line,
                       window->text[0] == '`' ? "code fence" : "comment");
    }
    size_t line = gv_line_length(window->text, window->size);
    size_t value = value_length(window->text, window->size);
    size_t next = value + strspn(window->text + value, GAPS);
    bool fills_line = value < window->size && value <= line && next >= line;
    if (window->text[0] != '[') {
        bool is_indented = value > line && line + 2 < window->size &&
                           gv_is_ascii_space(window->text[line + 2]) && value < window->size;
        bool shares_line = window->text[0] == '{' && next < line;
        layout->by_lines = fills_line || (prefers_lines && !is_indented && !shares_line);
        return GV_OK;
    }
    layout->by_lines = fills_line && next < window->size;
    rows->start += !layout->by_lines;
    return layout->by_lines ? GV_OK : find_closing_bracket(layout->file, context, rows);
}

static gv_status move_to_next_line(gv_context *context, void *state, size_t index) {
    gv_json_layout *layout = state;
    gv_json_part *part = &layout->parts.items[index + 1];
    gv_status status = GV_OK;
    gv_window window = gv_window_make(layout->file, part->start, part->start, layout->file->size);
    for (bool found = false; !found;) {
        GV_TRY_DONE(gv_window_extend(&window, context));
        size_t length = gv_whole_line_length(window.text, window.size);
        found = length < window.size || gv_window_at_end(&window);
        gv_window_consume(&window, found ? length : length - 1);
    }
    part->start = window.offset;
    part[-1].end = window.offset;
done:
    gv_window_free(&window);
    return status;
}

static gv_status split_lines(gv_json_layout *layout, gv_context *context, gv_arena *arena,
                             gv_json_part rows) {
    for (; rows.start < rows.end; rows.start += GV_TEXT_PART_SIZE) {
        GV_TRY(gv_push(arena, &layout->parts, rows));
    }
    return layout->parts.count > 1
               ? gv_parallel_for(context, layout->parts.count - 1, move_to_next_line, layout)
               : GV_OK;
}

static gv_status split_values(gv_json_layout *layout, gv_context *context, gv_arena *arena,
                              gv_json_part rows) {
    gv_status status = GV_OK;
    gv_json_records records = gv_json_records_make(layout, &rows);
    while (rows.end - rows.start > GV_TEXT_PART_SIZE && (status = pass_record(&records, context)) == GV_OK &&
           (status = measure_record(&records, context)) == GV_OK) {
        if (records.window.offset - rows.start >= GV_TEXT_PART_SIZE) {
            GV_TRY_DONE(
                gv_push(arena, &layout->parts, (gv_json_part){rows.start, records.window.offset, rows.line}));
            rows.start = records.window.offset;
        }
    }
    if (status == GV_OK || status == GV_STOP) {
        status = gv_push(arena, &layout->parts, rows);
    } else if (status == GV_FAILED && context->error.kind == GV_LIMIT_ERROR) {
        gv_json_records_blame(&records, context);
    }
done:
    gv_window_free(&records.window);
    return status;
}

gv_status gv_json_lay_out(gv_json_layout *layout, gv_context *context, gv_arena *arena, bool prefers_lines) {
    gv_json_records start = {.layout = layout, .line = 1};
    gv_json_part rows;
    gv_status status = choose_layout(layout, context, &start, prefers_lines, &rows);
    gv_window_free(&start.window);
    if (status != GV_OK) {
        return status == GV_STOP ? GV_OK : status;
    }
    return (layout->by_lines ? split_lines : split_values)(layout, context, arena, rows);
}
