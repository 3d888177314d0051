/* Finds the table in a file's first lines: past any title rows, with a header or without. When in doubt a
 * line is kept, so that the worst outcome is an error that names it. */
#include <ctype.h>

#include "format/csv/quoting.h"
#include "format/csv/sample.h"
#include "format/names.h"

enum {
    MOST_TITLE_LINES = 24,
    CODE_DIGITS = 3
};

static bool is_blank(gv_csv_field field) {
    return strspn(field.text, " \t") >= field.length ||
           (field.length == 2 && memcmp(field.text, "\"\"", 2) == 0);
}

static uint32_t filled_count(const gv_csv_sample *self, uint32_t line) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < gv_csv_sample_width(self, line); i++) {
        count += !is_blank(gv_csv_sample_field(self, line, i));
    }
    return count;
}

static bool is_typed(gv_guess guess) {
    return !(guess & (GV_GUESS_TEXT | GV_GUESS_NOT_FINITE)) && guess != GV_GUESS_NOTHING;
}

/* "a, b, c" is a style of separator if the first row has it throughout. */
static void choose_spacing(gv_csv_sample *self) {
    uint32_t line = self->rows[0];
    bool is_spaced = gv_csv_sample_width(self, line) > 1;
    for (uint32_t i = 1; i < gv_csv_sample_width(self, line); i++) {
        gv_csv_field field = gv_csv_sample_field(self, line, i);
        is_spaced = is_spaced && field.length > 1 && field.text[0] == ' ';
    }
    self->dialect->skips_spaces |= is_spaced;
}

static bool quotes_everything(const gv_csv_sample *self) {
    for (uint32_t i = 0; i < self->row_count; i++) {
        for (uint32_t j = 0; j < gv_csv_sample_width(self, self->rows[i]); j++) {
            gv_csv_field field = gv_csv_sample_field(self, self->rows[i], j);
            if (!is_blank(field) && field.text[strspn(field.text, " ")] != self->dialect->quote) {
                return false;
            }
        }
    }
    return true;
}

static bool needs_quotes(const gv_csv_dialect *dialect, gv_csv_cell cell, bool is_name) {
    for (size_t i = 0; i < cell.length; i++) {
        char byte = cell.text[i];
        if (byte == dialect->delimiter || byte == dialect->quote || byte == dialect->escape ||
            gv_is_line_end(byte) || (is_name && strchr(GV_CSV_SEPARATORS, byte))) {
            return true;
        }
    }
    return gv_csv_could_be_misread(dialect, cell.text, cell.length);
}

static gv_status read_cell(gv_csv_sample *self, uint32_t line, uint32_t column, gv_csv_cell *cell) {
    bool exists = line < self->index.line_count && column < gv_csv_sample_width(self, line);
    gv_csv_field field = exists ? gv_csv_sample_field(self, line, column) : (gv_csv_field){self->window.text};
    return gv_csv_read_cell(self->dialect, &self->arena, field.text, field.length, cell);
}

/* Whether some field has quotes that an export would not have given it. */
static gv_status find_needless_quotes(gv_csv_sample *self, bool *found) {
    *found = false;
    for (uint32_t row = 0; row < self->row_count && !*found; row++) {
        bool is_name = row == 0 && self->settings->has_header;
        for (uint32_t i = 0; i < gv_csv_sample_width(self, self->rows[row]) && !*found; i++) {
            gv_csv_cell cell;
            gv_csv_cell below;
            GV_TRY(read_cell(self, self->rows[row], i, &cell));
            GV_TRY(read_cell(self, self->rows[row] + 1, i, &below));
            *found = !needs_quotes(self->dialect, cell, is_name) &&
                     !(is_name &&
                       (below.length == 0 || gv_csv_forces_quotes(self->dialect, below.text, below.length)));
        }
    }
    return GV_OK;
}

static gv_status weigh_quotes(gv_csv_sample *self, gv_csv_source *source) {
    GV_TRY(find_needless_quotes(self, &self->dialect->quotes_all));
    if (self->dialect->quotes_all || self->settings->has_header) {
        return GV_OK;
    }
    return gv_source_warn(
        &source->source, &source->arena,
        gv_arena_printf(&source->arena,
                        "%s has no header and only values in quotes, so they are read as text. Declare the "
                        "columns, or use CAST. If the first row has names, set header=true",
                        source->file->name));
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

/* Codes such as DE89370400 have digits in the same places as others of their kind, which a name does not. */
static bool same_pattern(gv_csv_field a, gv_csv_field b) {
    size_t shared_digits = 0;
    for (size_t i = 0; i < a.length && a.length == b.length; i++) {
        shared_digits += isdigit((unsigned char)a.text[i]) && isdigit((unsigned char)b.text[i]);
    }
    return shared_digits >= CODE_DIGITS;
}

/* A name may be a date or a number in a local spelling, if the column's values are of another kind. */
static gv_guess as_name(gv_guess head, gv_guess body) {
    gv_guess kind = head & GV_GUESS_NUMBER ? GV_GUESS_NUMBER : GV_GUESS_CALENDAR;
    return (head & GV_GUESS_TEXT) || ((head & GV_GUESS_LOCAL) && !(body & kind)) ? GV_GUESS_TEXT : head;
}

static gv_status weigh_header(gv_csv_sample *self, uint32_t row, evidence *found) {
    *found = (evidence){0};
    uint32_t width = gv_csv_sample_width(self, self->rows[row]);
    for (uint32_t column = 0; column < width; column++) {
        gv_csv_field name = gv_csv_sample_field(self, self->rows[row], column);
        gv_guess head;
        gv_guess body = GV_GUESS_NOTHING;
        GV_TRY(gv_csv_guess_field(self->dialect, &self->arena, name, GV_CSV_ALL_QUOTES_COUNT, &head));
        for (uint32_t i = row + 1; i < self->row_count; i++) {
            gv_guess guess = GV_GUESS_NOTHING;
            if (gv_csv_sample_width(self, self->rows[i]) >= width) {
                GV_TRY(gv_csv_guess_field(self->dialect, &self->arena,
                                          gv_csv_sample_field(self, self->rows[i], column),
                                          GV_CSV_ALL_QUOTES_COUNT, &guess));
                found->recurs |= width == 2 && name.length > 0 &&
                                 same_field(name, gv_csv_sample_field(self, self->rows[i], 1 - column));
            }
            body |= guess;
        }
        head = as_name(head, body);
        /* Ids such as 00815 stay text, but they are no names. */
        bool is_digits = name.length > 0 && gv_count_digits(name.text, name.length) == name.length;
        bool is_code = row + 1 < self->row_count && gv_csv_sample_width(self, self->rows[row + 1]) >= width &&
                       same_pattern(name, gv_csv_sample_field(self, self->rows[row + 1], column));
        found->has_typed_cell |= is_typed(head) || is_digits || is_code;
        found->names_typed_column |= head == GV_GUESS_TEXT && !is_digits && is_typed(body);
    }
    return GV_OK;
}

/* Title rows are much emptier than the header below them, and are set off from it by an empty row or by its
 * clearly being a header. Gives the first row that is not one. */
static gv_status count_titles(gv_csv_sample *self, uint32_t width, uint32_t *first) {
    uint32_t fullest = 0;
    for (uint32_t row = 0; row < GV_MIN(self->row_count, MOST_TITLE_LINES); row++) {
        uint32_t line = self->rows[row];
        uint32_t filled = filled_count(self, line);
        if (filled > fullest && gv_csv_sample_width(self, line) >= width && filled * 2 > width) {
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

static gv_status read_header_cells(gv_csv_sample *self, uint32_t line, gv_csv_cell **cells) {
    GV_NEED(*cells = gv_arena_array(&self->arena, gv_csv_cell, self->dialect->width));
    for (uint32_t i = 0; i < self->dialect->width; i++) {
        GV_TRY(read_cell(self, line, i, &(*cells)[i]));
    }
    return GV_OK;
}

static gv_status choose_header(gv_csv_sample *self, const gv_csv_cell *cells, const gv_schema *expected) {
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

static gv_status check_first_row(gv_csv_sample *self, uint32_t line) {
    if (self->dialect->width > GV_TEXT_COLUMN_LIMIT) {
        return gv_fail(self->context, GV_LIMIT_ERROR, "TooManyColumns",
                       "The row has %u fields; the limit is %d", self->dialect->width, GV_TEXT_COLUMN_LIMIT);
    }
    for (uint32_t i = 0; i < self->dialect->width && self->settings->has_header; i++) {
        gv_csv_field field = gv_csv_sample_field(self, line, i);
        if (!gv_csv_quotes_are_sound(self->dialect, field.text, field.length)) {
            return gv_fail(self->context, GV_DATA_ERROR, "BadQuotes",
                           "The header's field %u has a quote that is not closed, or text after its quotes",
                           i + 1);
        }
    }
    return GV_OK;
}

static gv_status take_names(gv_csv_sample *self, gv_csv_cell *cells) {
    const gv_option *names = self->settings->names;
    if (names->value_count != self->dialect->width) {
        return gv_fail(self->context, GV_DATA_ERROR, "WrongFieldCount",
                       "The option names lists %u columns, but the first row has %u", names->value_count,
                       self->dialect->width);
    }
    for (uint32_t i = 0; i < names->value_count; i++) {
        cells[i] = (gv_csv_cell){names->values[i], strlen(names->values[i])};
    }
    return GV_OK;
}

/* Moves the window to the table's first row. */
static gv_status pass_titles(gv_csv_sample *self, gv_csv_source *source) {
    gv_csv_fit shape;
    uint32_t first = 0;
    GV_TRY(gv_csv_sample_measure(self, self->dialect, &shape));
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
    return gv_csv_sample_scan(self, self->dialect);
}

gv_status gv_csv_find_table(gv_csv_sample *self, gv_csv_source *source, const gv_schema *expected) {
    GV_TRY(pass_titles(self, source));
    if (self->settings->unknown.delimiter && self->row_count > 0) {
        /* A separator that the first row lacks is just text in a lone column. */
        if (gv_csv_sample_width(self, self->rows[0]) == 1 &&
            self->dialect->delimiter != self->unsniffed.delimiter) {
            *self->dialect = self->unsniffed;
        }
        choose_spacing(self);
        GV_TRY(gv_csv_sample_scan(self, self->dialect));
    }
    if (self->row_count == 0) {
        return gv_fail_long_row(self->context, self->dialect->row_limit);
    }
    uint32_t line = self->rows[0];
    gv_csv_cell *cells;
    self->dialect->width = gv_csv_sample_width(self, line);
    self->dialect->quotes_all = quotes_everything(self);
    GV_TRY(read_header_cells(self, line, &cells));
    if (self->settings->unknown.header) {
        GV_TRY(choose_header(self, cells, expected));
    }
    GV_TRY(check_first_row(self, line));
    GV_TRY(self->dialect->quotes_all ? weigh_quotes(self, source) : GV_OK);
    GV_TRY(self->settings->names ? take_names(self, cells) : GV_OK);
    bool has_names = self->settings->has_header || self->settings->names;
    GV_TRY(gv_csv_define_columns(source, self->context, has_names ? cells : NULL, expected));
    size_t start =
        self->settings->has_header ? GV_MIN(gv_csv_line_start(&self->index, line + 1), self->window.size) : 0;
    source->rows.start = self->window.offset + start;
    source->rows.line = self->line + gv_count_lines(self->window.text, start);
    return GV_OK;
}
