/* Works out, from the first lines of a file, whatever the options left open: the separator, the quoting,
 * comments, title rows and whether there is a header. When in doubt a line is kept, so that the worst outcome
 * is an error that names it. */
#include <strings.h>

#include "format/csv/source.h"
#include "format/names.h"

#define FENCE "```"

enum {
    WANTED_LINES = 32,
    EXAMINED_LINES = 256,
    MOST_TITLE_LINES = 24,
    TAIL_STEP = 4096,
    END_OF_FILE_MARK = 0x1a
};

typedef struct sniffer {
    gv_context *context;
    gv_csv_settings *settings;
    gv_csv_dialect *dialect;
    gv_arena arena;
    gv_window window;
    uint64_t line; /* Of the window's start. */
    bool has_fence;
    gv_csv_index index;
    uint32_t rows[EXAMINED_LINES]; /* The index's lines that are neither comments nor empty. */
    uint32_t row_count;
} sniffer;

/* How well a dialect explains the lines. */
typedef struct fit {
    uint32_t width; /* The commonest. */
    uint32_t regular_rows;
    uint32_t rows;
    uint32_t bad_quotes;
    bool splits_first_row;
} fit;

static uint32_t width_of(const sniffer *self, uint32_t line) {
    return gv_csv_line_width(&self->index, self->window.text, line);
}

static gv_csv_field field_of(const sniffer *self, uint32_t line, uint32_t field) {
    return gv_csv_field_after(self->window.text, self->index.ends + self->index.lines[line] + field);
}

static bool is_blank(gv_csv_field field) {
    return strspn(field.text, " \t") >= field.length ||
           (field.length == 2 && memcmp(field.text, "\"\"", 2) == 0);
}

static uint32_t filled_count(const sniffer *self, uint32_t line) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < width_of(self, line); i++) {
        count += !is_blank(field_of(self, line, i));
    }
    return count;
}

static gv_status hold_line(sniffer *self, size_t *length) {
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

static gv_status skip_line(sniffer *self) {
    size_t length;
    GV_TRY(hold_line(self, &length));
    gv_window_consume(&self->window, length);
    self->line++;
    return hold_line(self, &length);
}

static gv_status scan_sample(sniffer *self, const gv_csv_dialect *dialect) {
    gv_window *window = &self->window;
    GV_TRY(gv_csv_scan(self->context->memory, dialect, window->text, window->size, gv_window_at_end(window),
                       &self->index));
    self->row_count = 0;
    for (uint32_t line = 0; line < self->index.line_count && self->row_count < EXAMINED_LINES; line++) {
        bool is_comment = dialect->comment && field_of(self, line, 0).text[0] == dialect->comment;
        if (!is_comment && (width_of(self, line) > 1 || field_of(self, line, 0).length > 0)) {
            self->rows[self->row_count++] = line;
        }
    }
    return GV_OK;
}

static gv_status measure(sniffer *self, const gv_csv_dialect *dialect, fit *result) {
    GV_TRY(scan_sample(self, dialect));
    *result = (fit){.rows = self->row_count};
    uint32_t widths[EXAMINED_LINES];
    for (uint32_t i = 0; i < self->row_count; i++) {
        widths[i] = width_of(self, self->rows[i]);
        uint32_t alike = 0;
        for (uint32_t j = 0; j <= i; j++) {
            alike += widths[j] == widths[i];
        }
        if (alike > result->regular_rows || (alike == result->regular_rows && result->width == 1)) {
            result->regular_rows = alike;
            result->width = widths[i];
        }
    }
    result->splits_first_row = self->row_count > 0 && widths[0] > 1;
    for (uint32_t line = 0; line < self->index.line_count && self->index.has_bad_quotes; line++) {
        bool is_comment = dialect->comment && field_of(self, line, 0).text[0] == dialect->comment;
        for (uint32_t i = 0; i < width_of(self, line) && !is_comment; i++) {
            gv_csv_field field = field_of(self, line, i);
            result->bad_quotes += !gv_csv_quotes_are_sound(dialect, field.text, field.length);
        }
    }
    return GV_OK;
}

static bool is_typed(gv_guess guess) {
    return !(guess & (GV_GUESS_TEXT | GV_GUESS_NOT_FINITE)) && guess != GV_GUESS_NOTHING;
}

/* Spaces separate only where they set off numbers, as in an edge list, and not the words of a name. */
static gv_status has_spaced_numbers(sniffer *self, const gv_csv_dialect *dialect, bool *found) {
    *found = self->row_count > 0;
    for (uint32_t i = self->row_count > 1; i < self->row_count && *found; i++) {
        for (uint32_t field = 0; field < 2 && *found; field++) {
            gv_guess guess = GV_GUESS_TEXT;
            if (field < width_of(self, self->rows[i])) {
                GV_TRY(
                    gv_csv_guess_field(dialect, &self->arena, field_of(self, self->rows[i], field), &guess));
            }
            *found = guess & (GV_GUESS_INTEGER | GV_GUESS_WIDE_INTEGER | GV_GUESS_FLOAT);
        }
    }
    return GV_OK;
}

static bool fits_better(const fit *a, const fit *b) {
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
static gv_status choose_delimiter(sniffer *self) {
    fit best;
    GV_TRY(measure(self, self->dialect, &best));
    bool is_sure = self->dialect->delimiter == '\t' && best.width > 1 && best.regular_rows == best.rows;
    for (const char *next = ",\t;|\x01 "; *next && !is_sure; next++) {
        gv_csv_dialect candidate = *self->dialect;
        candidate.delimiter = *next;
        if (*next == ' ') {
            candidate.merges_delimiters = true;
            candidate.skips_spaces = true;
            candidate.trims = true;
        }
        fit measured;
        bool is_plausible =
            *next != candidate.quote && *next != candidate.escape && (*next != ' ' || best.width <= 1);
        if (is_plausible) {
            GV_TRY(measure(self, &candidate, &measured));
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
static gv_status choose_quoting(sniffer *self) {
    const gv_csv_unknowns *unknown = &self->settings->unknown;
    fit usual;
    GV_TRY(measure(self, self->dialect, &usual));
    gv_csv_dialect candidates[] = {*self->dialect, *self->dialect};
    candidates[0].escape = unknown->escape ? '\\' : candidates[0].escape;
    candidates[1].quote = unknown->quote && self->dialect->delimiter == '\t' ? '\0' : candidates[1].quote;
    for (size_t i = 0; i < GV_COUNT_OF(candidates) && usual.bad_quotes > 0; i++) {
        fit measured;
        GV_TRY(measure(self, &candidates[i], &measured));
        if (measured.bad_quotes == 0 &&
            measured.rows - measured.regular_rows <= usual.rows - usual.regular_rows) {
            *self->dialect = candidates[i];
            break;
        }
    }
    return GV_OK;
}

/* Lines at the top that start with # or % are comments, unless the last is a header such as "#id,name" or the
 * rows themselves start so. */
static gv_status choose_comment(sniffer *self) {
    const gv_window *window = &self->window;
    char mark = window->text[0];
    if (mark != '#' && mark != '%') {
        return GV_OK;
    }
    size_t last = 0;
    size_t next = 0;
    while (next < window->size && window->text[next] == mark) {
        last = next;
        next += gv_whole_line_length(window->text + next, window->size - next);
    }
    gv_csv_dialect given = *self->dialect;
    self->dialect->comment = mark;
    if (self->settings->unknown.delimiter) {
        GV_TRY(choose_delimiter(self));
    }
    fit rows;
    GV_TRY(measure(self, self->dialect, &rows));
    uint32_t width = 1;
    for (size_t i = last; i < next; i++) {
        width += window->text[i] == self->dialect->delimiter;
    }
    bool is_spaced = window->text[last + 1] == ' ' || window->text[last + 1] == mark;
    bool all_alike = rows.rows == 0 && !is_spaced;
    bool is_row =
        width == rows.width && (!is_spaced || (last == 0 && width > 1 && self->dialect->delimiter == ','));
    given.comment = all_alike || is_row ? '\0' : mark;
    *self->dialect = given;
    while (is_row && self->window.text[0] == mark &&
           (self->window.text[1] == ' ' || self->window.text[1] == mark) && last > 0) {
        last -= gv_whole_line_length(window->text, window->size);
        GV_TRY(skip_line(self));
    }
    return GV_OK;
}

/* Skips what the option asks for, a Markdown fence, Excel's "sep=;" and the comments at the top. */
static gv_status skip_preamble(sniffer *self) {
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

static gv_status hold_enough_lines(sniffer *self) {
    for (;;) {
        GV_TRY(scan_sample(self, self->dialect));
        if (self->row_count >= WANTED_LINES || self->index.is_full || gv_window_at_end(&self->window) ||
            self->window.size > (self->row_count > 1 ? GV_TEXT_PART_SIZE : self->dialect->row_limit)) {
            return GV_OK;
        }
        GV_TRY(gv_window_extend(&self->window, self->context));
    }
}

/* "a, b, c" is a style of separator if the first row has it throughout. */
static void choose_spacing(sniffer *self) {
    uint32_t line = self->rows[0];
    bool is_spaced = width_of(self, line) > 1;
    for (uint32_t i = 1; i < width_of(self, line); i++) {
        gv_csv_field field = field_of(self, line, i);
        is_spaced = is_spaced && field.length > 1 && field.text[0] == ' ';
    }
    self->dialect->skips_spaces |= is_spaced;
}

static bool quotes_everything(const sniffer *self) {
    for (uint32_t i = 0; i < self->row_count; i++) {
        for (uint32_t j = 0; j < width_of(self, self->rows[i]); j++) {
            gv_csv_field field = field_of(self, self->rows[i], j);
            if (!is_blank(field) && field.text[strspn(field.text, " ")] != self->dialect->quote) {
                return false;
            }
        }
    }
    return true;
}

/* What speaks for and against a row's being the header of those after it. */
typedef struct evidence {
    bool names_typed_column;
    bool has_typed_cell;
    bool recurs;
} evidence;

static bool same_field(gv_csv_field a, gv_csv_field b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static gv_status weigh_header(sniffer *self, uint32_t row, evidence *found) {
    *found = (evidence){0};
    uint32_t width = width_of(self, self->rows[row]);
    for (uint32_t column = 0; column < width; column++) {
        gv_csv_field name = field_of(self, self->rows[row], column);
        gv_guess head;
        gv_guess body = GV_GUESS_NOTHING;
        GV_TRY(gv_csv_guess_field(self->dialect, &self->arena, name, &head));
        for (uint32_t i = row + 1; i < self->row_count; i++) {
            gv_guess guess = GV_GUESS_NOTHING;
            if (width_of(self, self->rows[i]) >= width) {
                GV_TRY(gv_csv_guess_field(self->dialect, &self->arena, field_of(self, self->rows[i], column),
                                          &guess));
                found->recurs |= width == 2 && name.length > 0 &&
                                 same_field(name, field_of(self, self->rows[i], 1 - column));
            }
            body |= guess;
        }
        /* Ids such as 00815 stay text, but they are no names. */
        bool is_digits = name.length > 0 && gv_count_digits(name.text, name.length) == name.length;
        found->has_typed_cell |= is_typed(head) || is_digits;
        found->names_typed_column |= head == GV_GUESS_TEXT && !is_digits && is_typed(body);
    }
    return GV_OK;
}

/* Title rows are much emptier than the header below them, and are set off from it by an empty row or by its
 * clearly being a header. Gives the first row that is not one. */
static gv_status count_titles(sniffer *self, uint32_t width, uint32_t *first) {
    uint32_t fullest = 0;
    for (uint32_t row = 0; row < GV_MIN(self->row_count, MOST_TITLE_LINES); row++) {
        uint32_t line = self->rows[row];
        uint32_t filled = filled_count(self, line);
        if (filled > fullest && width_of(self, line) >= width && filled * 2 > width) {
            evidence found;
            GV_TRY(weigh_header(self, row, &found));
            bool is_set_off =
                row > 0 && (self->rows[row - 1] + 1 < line || filled_count(self, self->rows[row - 1]) == 0);
            bool is_header = !found.has_typed_cell && (is_set_off || found.names_typed_column);
            *first = row > 0 && (fullest == 0 || is_header) && self->settings->has_header ? row : 0;
            return GV_OK;
        }
        fullest = GV_MAX(fullest, filled);
    }
    return GV_OK;
}

static gv_status read_header_cells(sniffer *self, uint32_t line, gv_csv_cell **cells) {
    GV_NEED(*cells = gv_arena_array(&self->arena, gv_csv_cell, self->dialect->width));
    for (uint32_t i = 0; i < self->dialect->width; i++) {
        gv_csv_field field = field_of(self, line, i);
        GV_TRY(gv_csv_read_cell(self->dialect, &self->arena, field.text, field.length, &(*cells)[i]));
    }
    return GV_OK;
}

static gv_status choose_header(sniffer *self, const gv_csv_cell *cells, const gv_schema *expected) {
    for (uint32_t i = 0; i < self->dialect->width; i++) {
        const char *name = gv_arena_text(&self->arena, cells[i].text, cells[i].length);
        GV_NEED(name);
        if (*name && gv_schema_match(expected, name) != GV_NO_COLUMN) {
            return GV_OK;
        }
    }
    evidence found;
    GV_TRY(weigh_header(self, 0, &found));
    self->settings->has_header = found.names_typed_column || !(found.has_typed_cell || found.recurs);
    return GV_OK;
}

static gv_status check_first_row(sniffer *self, uint32_t line) {
    if (self->dialect->width > GV_TEXT_COLUMN_LIMIT) {
        return gv_fail(self->context, GV_LIMIT_ERROR, "TooManyColumns",
                       "The row has %u fields; the limit is %d", self->dialect->width, GV_TEXT_COLUMN_LIMIT);
    }
    for (uint32_t i = 0; i < self->dialect->width && self->settings->has_header; i++) {
        gv_csv_field field = field_of(self, line, i);
        if (!gv_csv_quotes_are_sound(self->dialect, field.text, field.length)) {
            return gv_fail(self->context, GV_DATA_ERROR, "BadQuotes",
                           "The header's field %u has a quote that is not closed, or text after its quotes",
                           i + 1);
        }
    }
    return GV_OK;
}

/* Moves the window to the table's first row. */
static gv_status pass_titles(sniffer *self, gv_csv_source *source) {
    fit shape;
    uint32_t first = 0;
    GV_TRY(measure(self, self->dialect, &shape));
    self->dialect->quotes_all = quotes_everything(self);
    GV_TRY(self->settings->unknown.skip ? count_titles(self, shape.width, &first) : GV_OK);
    if (first == 0 && !self->settings->has_header) {
        return GV_OK;
    }
    bool has_title = false;
    for (uint32_t row = 0; row < first; row++) {
        has_title = has_title || filled_count(self, self->rows[row]) > 0;
    }
    size_t size = gv_csv_line_start(&self->index, self->rows[first]);
    self->line += gv_count_lines(self->window.text, size);
    gv_window_consume(&self->window, size);
    if (has_title) {
        const char *warning = gv_arena_printf(
            &source->arena,
            "%s: what is above the header on line %llu is taken for a title. Set skip=0 to read it",
            source->file->name, (unsigned long long)self->line);
        GV_TRY(gv_source_warn(&source->source, &source->arena, warning));
    }
    return scan_sample(self, self->dialect);
}

static gv_status find_table(sniffer *self, gv_csv_source *source, const gv_schema *expected) {
    GV_TRY(pass_titles(self, source));
    if (self->settings->unknown.delimiter) {
        choose_spacing(self);
        GV_TRY(scan_sample(self, self->dialect));
    }
    if (self->row_count == 0) {
        return gv_fail_long_row(self->context, self->dialect->row_limit);
    }
    uint32_t line = self->rows[0];
    gv_csv_cell *cells;
    self->dialect->width = width_of(self, line);
    self->dialect->quotes_all = quotes_everything(self);
    GV_TRY(read_header_cells(self, line, &cells));
    if (self->settings->unknown.header) {
        GV_TRY(choose_header(self, cells, expected));
    }
    GV_TRY(check_first_row(self, line));
    GV_TRY(gv_csv_define_columns(source, self->context, self->settings->has_header ? cells : NULL, expected));
    size_t start =
        self->settings->has_header ? GV_MIN(gv_csv_line_start(&self->index, line + 1), self->window.size) : 0;
    source->rows.start = self->window.offset + start;
    source->rows.line = self->line + gv_count_lines(self->window.text, start);
    return GV_OK;
}

static bool is_padding(const sniffer *self, char byte) {
    return byte == self->dialect->delimiter || byte == ' ' || gv_is_line_end(byte) ||
           byte == END_OF_FILE_MARK || (byte == FENCE[0] && self->has_fence);
}

/* Spreadsheets and editors leave empty rows at the end of a file. Without a last line end they are meant. */
static gv_status drop_padding(sniffer *self, gv_csv_source *source) {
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

static gv_status sniff(sniffer *self, gv_csv_source *source, const gv_schema *expected) {
    GV_TRY(gv_window_open_start(&self->window, self->context, source->file));
    GV_TRY(skip_preamble(self));
    GV_TRY(hold_enough_lines(self));
    if (self->settings->unknown.delimiter) {
        GV_TRY(choose_delimiter(self));
    }
    GV_TRY(choose_quoting(self));
    GV_TRY(hold_enough_lines(self));
    if (self->row_count == 0) {
        return gv_window_at_end(&self->window) ? GV_OK
                                               : gv_fail_long_row(self->context, self->dialect->row_limit);
    }
    GV_TRY(find_table(self, source, expected));
    source->rows.end = source->file->size;
    /* In a lone column a blank line is the only way to write null, unless that column is a table's key. */
    bool blanks_are_nulls = self->dialect->width == 1 && !expected && !self->has_fence;
    return self->dialect->empty_rows == GV_CSV_KEEP_EMPTY || blanks_are_nulls ? GV_OK
                                                                              : drop_padding(self, source);
}

gv_status gv_csv_sniff(gv_csv_source *self, gv_context *context, const gv_schema *expected) {
    sniffer state = {.context = context,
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
