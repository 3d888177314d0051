/* Works out, from the ends of a file, whatever the options left open about its dialect: the separator, the
 * quoting, comments, and what comes before and after the table. */
#include <strings.h>

#include "format/csv/sample.h"

#define FENCE "```"

enum {
    WANTED_LINES = 32,
    TAIL_STEP = 4096,
    END_OF_FILE_MARK = 0x1a
};

static gv_status hold_line(gv_csv_sample *self, size_t *length) {
    gv_window *window = &self->window;
    while ((*length = gv_whole_line_length(window->text, window->size)) == window->size &&
           !gv_window_at_end(window)) {
        if (window->size > self->dialect->row_limit) {
            return gv_fail_long_row(self->context, self->dialect->row_limit);
        }
        GV_TRY(gv_window_extend(window, self->context));
    }
    return GV_OK;
}

static gv_status skip_line(gv_csv_sample *self) {
    size_t length;
    GV_TRY(hold_line(self, &length));
    gv_window_consume(&self->window, length);
    self->line++;
    return hold_line(self, &length);
}

/* Spaces separate only where they set off numbers, as in an edge list, and not the words of a name. */
static gv_status has_spaced_numbers(gv_csv_sample *self, const gv_csv_dialect *dialect, bool *found) {
    *found = self->row_count > 0;
    for (uint32_t i = self->row_count > 1; i < self->row_count && *found; i++) {
        for (uint32_t field = 0; field < 2 && *found; field++) {
            gv_guess guess = GV_GUESS_TEXT;
            if (field < gv_csv_sample_width(self, self->rows[i])) {
                GV_TRY(gv_csv_guess_field(dialect, &self->arena,
                                          gv_csv_sample_field(self, self->rows[i], field),
                                          GV_CSV_ALL_QUOTES_COUNT, &guess));
            }
            *found = (guess & GV_GUESS_NUMBER) && !(guess & GV_GUESS_LOCAL);
        }
    }
    return GV_OK;
}

static bool fits_better(const gv_csv_fit *a, const gv_csv_fit *b) {
    if ((a->width > 1) != (b->width > 1)) {
        return a->width > 1;
    }
    if (a->splits_first_row != b->splits_first_row) {
        return a->splits_first_row && a->regular_rows * 2 > b->regular_rows;
    }
    if ((a->bad_quotes == 0) != (b->bad_quotes == 0) &&
        a->regular_rows * b->rows == b->regular_rows * a->rows) {
        return a->bad_quotes == 0;
    }
    uint32_t a_share = a->regular_rows * b->rows;
    uint32_t b_share = b->regular_rows * a->rows;
    return a_share != b_share ? a_share > b_share : a->width > b->width;
}

/* The dialect's own delimiter wins a tie. */
static gv_status choose_delimiter(gv_csv_sample *self) {
    gv_csv_fit best;
    GV_TRY(gv_csv_sample_measure(self, self->dialect, &best));
    bool is_sure = self->dialect->delimiter == '\t' && best.width > 1 && best.regular_rows == best.rows;
    for (const char *next = GV_CSV_SEPARATORS " "; *next && !is_sure; next++) {
        gv_csv_dialect candidate = *self->dialect;
        candidate.delimiter = *next;
        if (*next == ' ') {
            candidate.merges_delimiters = true;
            candidate.skips_spaces = true;
            candidate.trims = true;
        }
        gv_csv_fit measured;
        bool is_plausible =
            *next != candidate.quote && *next != candidate.escape && (*next != ' ' || best.width <= 1);
        if (is_plausible) {
            GV_TRY(gv_csv_sample_measure(self, &candidate, &measured));
        }
        if (is_plausible && *next == ' ') {
            GV_TRY(has_spaced_numbers(self, &candidate, &is_plausible));
        }
        if (is_plausible && measured.width > 1 && fits_better(&measured, &best)) {
            best = measured;
            *self->dialect = candidate;
        }
    }
    return GV_OK;
}

/* Another way of quoting is taken only if the usual one fails and it leaves no row out of shape. */
static gv_status choose_quoting(gv_csv_sample *self) {
    const gv_csv_unknowns *unknown = &self->settings->unknown;
    gv_csv_fit usual;
    GV_TRY(gv_csv_sample_measure(self, self->dialect, &usual));
    gv_csv_dialect candidates[] = {*self->dialect, *self->dialect};
    candidates[0].escape = unknown->escape ? '\\' : candidates[0].escape;
    candidates[1].quote = unknown->quote && self->dialect->delimiter == '\t' ? '\0' : candidates[1].quote;
    for (size_t i = 0; i < GV_COUNT_OF(candidates) && usual.bad_quotes > 0; i++) {
        gv_csv_fit measured;
        GV_TRY(gv_csv_sample_measure(self, &candidates[i], &measured));
        if (measured.bad_quotes == 0 &&
            measured.rows - measured.regular_rows <= usual.rows - usual.regular_rows) {
            *self->dialect = candidates[i];
            break;
        }
    }
    return GV_OK;
}

static bool has_width(const gv_csv_dialect *dialect, const char *line, size_t size, uint32_t width) {
    for (size_t i = gv_line_length(line, size); i-- > 0;) {
        width -= line[i] == dialect->delimiter;
    }
    return width == 1;
}

/* Whether a line that starts with the comment mark reads as a row of the table, and not as a remark. */
static bool is_marked_row(const gv_csv_dialect *dialect, const char *line, size_t size,
                          uint32_t table_width) {
    bool is_spaced = line[1] == ' ' || line[1] == line[0] || gv_is_line_end(line[1]);
    return !is_spaced && (table_width == 0 || has_width(dialect, line, size, table_width));
}

/* Lines at the top that start with # or % are comments, unless the last of them is a header such as
 * "#id,name", or the rows themselves start so. */
static gv_status choose_comment(gv_csv_sample *self) {
    const gv_window *window = &self->window;
    char mark = window->text[0];
    if (mark != '#' && mark != '%') {
        return GV_OK;
    }
    size_t last = 0;
    for (size_t next = 0; next < window->size && window->text[next] == mark;) {
        last = next;
        next += gv_whole_line_length(window->text + next, window->size - next);
    }
    gv_csv_dialect given = *self->dialect;
    gv_csv_fit rows;
    self->dialect->comment = mark;
    GV_TRY(self->settings->unknown.delimiter ? choose_delimiter(self) : GV_OK);
    GV_TRY(gv_csv_sample_measure(self, self->dialect, &rows));
    const char *line = window->text + last;
    bool is_name = last == 0 && rows.width > 1 && self->dialect->delimiter == ',' &&
                   has_width(self->dialect, line, window->size, rows.width);
    given.comment =
        is_name || is_marked_row(self->dialect, line, window->size - last, rows.width) ? '\0' : mark;
    for (uint64_t end = window->offset + last;
         window->offset < end && !is_marked_row(self->dialect, window->text, window->size, rows.width);) {
        GV_TRY(skip_line(self));
    }
    *self->dialect = given;
    return GV_OK;
}

/* Skips what the option asks for, a Markdown fence, Excel's "sep=;" and the comments at the top. */
static gv_status skip_preamble(gv_csv_sample *self) {
    const gv_window *window = &self->window;
    size_t length;
    GV_TRY(hold_line(self, &length));
    for (uint64_t i = 0; i < self->settings->skipped_lines && window->size > 0; i++) {
        GV_TRY(skip_line(self));
    }
    if (self->settings->unknown.skip && strncmp(window->text, FENCE, strlen(FENCE)) == 0) {
        self->has_fence = true;
        GV_TRY(skip_line(self));
    }
    const size_t prefix = strlen("sep=");
    if (strncasecmp(window->text, "sep=", prefix) == 0 &&
        gv_line_length(window->text, window->size) == prefix + 1) {
        self->dialect->delimiter =
            self->settings->unknown.delimiter ? window->text[prefix] : self->dialect->delimiter;
        self->settings->unknown.delimiter = false;
        GV_TRY(skip_line(self));
    }
    if (self->settings->unknown.comment) {
        GV_TRY(choose_comment(self));
    }
    while (self->dialect->comment && window->size > 0 &&
           (window->text[0] == self->dialect->comment || gv_is_line_end(window->text[0]))) {
        GV_TRY(skip_line(self));
    }
    return GV_OK;
}

static gv_status hold_enough_lines(gv_csv_sample *self) {
    for (;;) {
        GV_TRY(gv_csv_sample_scan(self, self->dialect));
        if (self->row_count >= WANTED_LINES || self->index.is_full || gv_window_at_end(&self->window) ||
            self->window.size > (self->row_count > 1 ? GV_TEXT_PART_SIZE : self->dialect->row_limit)) {
            return GV_OK;
        }
        GV_TRY(gv_window_extend(&self->window, self->context));
    }
}

static bool is_padding(const gv_csv_sample *self, char byte) {
    return byte == self->dialect->delimiter || byte == ' ' || gv_is_line_end(byte) ||
           byte == END_OF_FILE_MARK || (byte == FENCE[0] && self->has_fence);
}

/* Spreadsheets and editors leave empty rows at the end of a file. Without a last line end they are meant. */
static gv_status drop_padding(gv_csv_sample *self, gv_csv_source *source) {
    char tail[TAIL_STEP];
    for (uint64_t end = source->rows.end; end > source->rows.start;) {
        size_t size = GV_MIN(sizeof tail, end - source->rows.start);
        end -= size;
        GV_TRY(gv_file_read(source->file, self->context, end, size, tail));
        for (size_t i = size; i-- > 0;) {
            bool is_last = end + i + 1 == source->file->size;
            if (!is_padding(self, tail[i]) || (is_last && tail[i] == self->dialect->delimiter)) {
                return GV_OK;
            }
            source->rows.end = gv_is_line_end(tail[i]) ? end + i + 1 : source->rows.end;
        }
    }
    source->rows.end = source->rows.start;
    return GV_OK;
}

static gv_status sniff(gv_csv_sample *self, gv_csv_source *source, const gv_schema *expected) {
    GV_TRY(gv_window_open_start(&self->window, self->context, source->file));
    GV_TRY(skip_preamble(self));
    GV_TRY(hold_enough_lines(self));
    self->unsniffed = *self->dialect;
    if (self->settings->unknown.delimiter) {
        GV_TRY(choose_delimiter(self));
    }
    GV_TRY(choose_quoting(self));
    GV_TRY(hold_enough_lines(self));
    if (self->row_count == 0) {
        return gv_window_at_end(&self->window) ? GV_OK
                                               : gv_fail_long_row(self->context, self->dialect->row_limit);
    }
    GV_TRY(gv_csv_find_table(self, source, expected));
    source->rows.end = source->file->size;
    /* In a lone column a blank line is the only way to write null, unless that column is a table's key. */
    if (self->dialect->width == 1 && self->dialect->empty_rows == GV_CSV_SKIP_PADDING) {
        self->dialect->empty_rows = expected || self->has_fence ? GV_CSV_SKIP_ALL_EMPTY : GV_CSV_KEEP_EMPTY;
    }
    return self->dialect->empty_rows == GV_CSV_KEEP_EMPTY ? GV_OK : drop_padding(self, source);
}

gv_status gv_csv_sniff(gv_csv_source *self, gv_context *context, const gv_schema *expected) {
    gv_csv_sample state = {.context = context,
                           .settings = &self->settings,
                           .dialect = &self->settings.dialect,
                           .arena = gv_arena_make(context->memory),
                           .line = 1};
    gv_status status = sniff(&state, self, expected);
    if (status == GV_FAILED &&
        (context->error.kind == GV_DATA_ERROR || context->error.kind == GV_LIMIT_ERROR)) {
        gv_error_prefix(context, "%s, line %llu: ", self->file->name, (unsigned long long)state.line);
    }
    gv_csv_index_free(&state.index);
    gv_window_free(&state.window);
    gv_arena_free(&state.arena);
    return status;
}
