/* Warnings about columns that stay text although most of their cells look like numbers or dates, so that
 * nobody is surprised by the type. Each names a value and the option that would read it. */
#include "format/csv/source.h"
#include "value/text.h"

#define SAMPLE_SIZE (8 * GV_KIB)

enum {
    LONGEST_LOCAL_FORM = 32
};

typedef struct tally {
    uint32_t filled;
    uint32_t typed;
    uint32_t local; /* Numbers and dates in some country's own form. */
    gv_excerpt example;
    uint64_t line;
    const char *fix;
} tally;

/* The option that reads a number or date such as 12,5 or 31/01/2024; NULL if it is neither. */
static const char *fix_for_local_form(const gv_csv_cell *cell) {
    size_t digits = 0;
    size_t commas = 0;
    size_t date_marks = 0;
    for (size_t i = 0; i < cell->length && cell->length <= LONGEST_LOCAL_FORM; i++) {
        digits += (unsigned)(cell->text[i] - '0') <= 9;
        commas += cell->text[i] == ',';
        date_marks += cell->text[i] == '/' || cell->text[i] == '.' || (i > 0 && cell->text[i] == '-');
    }
    size_t others = cell->length - digits - commas - date_marks - (cell->text[0] == '-');
    if (others == 0 && commas == 1 && date_marks == 0 && digits > 1) {
        return "If the comma is its decimal point, set decimal_separator=','";
    }
    bool has_year = digits >= strlen("112024") && digits <= strlen("31012024");
    if ((others == 0 && commas == 0 && date_marks == 2 && has_year) ||
        (digits >= strlen("12024") && digits <= strlen("312024") && others == strlen(" Jan ") &&
         commas + date_marks == 0 && memchr(cell->text, ' ', strlen("31 ")))) {
        return "If it is a date, give its form, as in date_format='%d/%m/%Y'";
    }
    return NULL;
}

static const char *fix_for_local_time(const gv_csv_cell *cell) {
    const char *space = memrchr(cell->text, ' ', cell->length);
    gv_csv_cell date = {cell->text, space ? (size_t)(space - cell->text) : 0};
    bool is_time =
        date.length > 0 && memchr(space, ':', cell->length - date.length) && fix_for_local_form(&date);
    return is_time ? "If it is a time, give its form, as in timestamp_format='%d/%m/%Y %H:%M:%S'" : NULL;
}

/* Ids such as 00815, and cells in quotes, are meant as text. */
static gv_status count_cell(gv_csv_cursor *cursor, gv_arena *arena, gv_csv_field field, tally *counts) {
    gv_guess guess;
    gv_csv_cell cell;
    GV_TRY(gv_csv_guess_field(cursor->dialect, arena, field, &guess));
    GV_TRY(gv_csv_read_cell(cursor->dialect, arena, field.text, field.length, &cell));
    counts->filled += guess != GV_GUESS_NOTHING;
    counts->typed += guess != GV_GUESS_NOTHING && guess != GV_GUESS_TEXT;
    if (guess != GV_GUESS_TEXT || gv_count_digits(cell.text, cell.length) == cell.length) {
        return GV_OK;
    }
    const char *fix = fix_for_local_form(&cell);
    fix = fix ? fix : fix_for_local_time(&cell);
    counts->local += fix != NULL;
    if (counts->line == 0 && gv_is_utf8(cell.text, cell.length) &&
        gv_guess_text(cell.text, cell.length) == GV_GUESS_TEXT) {
        gv_value text = gv_text(gv_string_view(cell.text, cell.length));
        counts->example = gv_value_excerpt(arena->memory, &text);
        counts->line = gv_csv_cursor_line(cursor, field.text);
        counts->fix =
            fix ? fix : "Correct it in the file or, if it stands for no value, list it in null_strings";
    }
    return GV_OK;
}

/* Counts the cells of the columns from `first` to before `after` in a stretch of the file. */
static gv_status count_cells(const gv_csv_source *self, gv_context *context, const gv_csv_part *stretch,
                             uint32_t first, uint32_t after, tally *tallies) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_window window = gv_window_make(self->file, stretch->start, stretch->end, self->rows.end);
    gv_csv_cursor *cursor =
        gv_csv_cursor_create(context->memory, &self->settings.dialect, window, stretch->line);
    GV_NEED_DONE(cursor);
    while ((status = gv_csv_cursor_next(cursor, context)) == GV_OK) {
        for (uint32_t row = 0; row < cursor->row_count; row++) {
            for (uint32_t i = first; i < after; i++) {
                gv_csv_field field = gv_csv_cursor_field(cursor, row, self->columns[i].field);
                GV_TRY_DONE(self->guesses[i] & GV_GUESS_TEXT ? count_cell(cursor, &arena, field, &tallies[i])
                                                             : GV_OK);
            }
        }
        gv_arena_reset(&arena);
    }
done:
    gv_csv_cursor_destroy(cursor);
    gv_arena_free(&arena);
    return status == GV_STOP ? GV_OK : status;
}

static gv_status warn_if_odd(gv_csv_source *self, gv_context *context, uint32_t column, tally *tallies) {
    tally *counts = &tallies[column];
    if ((counts->typed + counts->local) * 2 <= counts->filled) {
        return GV_OK;
    }
    if (counts->line == 0 && counts->typed == counts->filled) {
        GV_TRY(count_cells(self, context, &self->columns[column].first_text, column, column + 1, tallies));
    }
    if (counts->line == 0) {
        return GV_OK;
    }
    const char *warning =
        gv_arena_printf(&self->arena, "%s, line %llu: column '%s' is read as text because of %s. %s",
                        self->file->name, (unsigned long long)counts->line,
                        self->source.schema.items[column].name, counts->example.text, counts->fix);
    return gv_source_warn(&self->source, &self->arena, warning);
}

/* A first column without a name is usual: data frames write their index so. */
static gv_status warn_if_nameless(gv_csv_source *self, uint32_t column) {
    if (!self->columns[column].is_nameless || self->columns[column].field == 0 || !self->guesses[column]) {
        return GV_OK;
    }
    return gv_source_warn(&self->source, &self->arena,
                          gv_arena_printf(&self->arena,
                                          "%s: the header gives column '%s' no name. If the real header is "
                                          "further down, set the option skip",
                                          self->file->name, self->source.schema.items[column].name));
}

gv_status gv_csv_advise(gv_csv_source *self, gv_context *context) {
    uint32_t count = self->source.schema.count;
    gv_guess all = 0;
    for (uint32_t i = 0; i < count; i++) {
        all |= self->guesses[i];
        GV_TRY(warn_if_nameless(self, i));
    }
    if (!(all & GV_GUESS_TEXT)) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    gv_csv_part sample = self->rows;
    sample.end = GV_MIN(sample.end, sample.start + SAMPLE_SIZE);
    tally *tallies = gv_new_zeroed(context->memory, tally, count);
    GV_NEED_DONE(tallies);
    GV_TRY_DONE(count_cells(self, context, &sample, 0, count, tallies));
    for (uint32_t i = 0; i < count && self->source.warnings.count < GV_SOURCE_WARNING_LIMIT; i++) {
        GV_TRY_DONE(warn_if_odd(self, context, i, tallies));
    }
done:
    gv_free(tallies);
    return status;
}
