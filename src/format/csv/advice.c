/* Warnings about columns that stay text although most of their cells look like numbers or dates, so that
 * nobody is surprised by the type. Each names a value and the option that would read it. */
#include "format/csv/quoting.h"
#include "format/csv/source.h"
#include "value/text.h"

#define SAMPLE_SIZE (8 * GV_KIB)

typedef struct tally {
    uint32_t filled;
    uint32_t typed;
    const char *warning;
} tally;

static bool stays_text(gv_guess guess) {
    return guess && !(guess & GV_GUESS_DECLARED) && gv_guess_type(guess)->id == GV_TYPE_STRING;
}

static gv_status word_warning(gv_csv_source *self, uint32_t column, uint64_t line, gv_csv_cell cell,
                              bool is_spelled, const char **warning) {
    gv_memory *memory = self->arena.memory;
    gv_buffer text = gv_buffer_make(memory);
    gv_value example = gv_text(gv_string_view(cell.text, cell.length));
    gv_buffer_printf(&text, "%s, line %llu: column '%s' is read as text because of %s. ", self->file->name,
                     (unsigned long long)line, self->source.schema.items[column].name,
                     gv_value_excerpt(memory, &example).text);
    if (is_spelled) {
        gv_spelling_advise(&text, cell.text, cell.length);
    } else {
        gv_buffer_append_text(
            &text, "Correct it in the file or, if it stands for no value, list it in null_strings");
    }
    *warning = text.failed ? NULL : gv_arena_text(&self->arena, text.data, text.size);
    gv_buffer_free(&text);
    return *warning ? GV_OK : GV_NO_MEMORY;
}

/* Ids such as 00815 and 123 456 789, and cells in quotes that nothing forced, are meant as text. */
static gv_status count_cell(gv_csv_source *self, gv_csv_cursor *cursor, gv_arena *arena, uint32_t column,
                            gv_csv_field field, tally *counts) {
    const gv_csv_dialect *dialect = cursor->dialect;
    gv_guess guess;
    gv_guess unquoted;
    gv_csv_cell cell;
    GV_TRY(gv_csv_guess_field(dialect, arena, field, self->columns[column].quotes, &guess));
    GV_TRY(gv_csv_guess_field(dialect, arena, field, GV_CSV_NO_QUOTES_COUNT, &unquoted));
    GV_TRY(gv_csv_read_cell(dialect, arena, field.text, field.length, &cell));
    gv_csv_trim(&cell);
    counts->filled += guess != GV_GUESS_NOTHING;
    bool is_id =
        gv_count_digits(cell.text, cell.length) == cell.length
            ? guess & GV_GUESS_TEXT
            : (unquoted & GV_GUESS_INTEGER) && (unquoted & GV_GUESS_LOCAL) && !(unquoted & GV_GUESS_ANY_WAY);
    if (guess == GV_GUESS_NOTHING || is_id ||
        (guess != unquoted && !gv_csv_has_separating_comma(dialect, cell.text, cell.length))) {
        return GV_OK;
    }
    counts->typed += unquoted != GV_GUESS_TEXT;
    if (counts->warning || !(guess & gv_guess_obstacle(self->guesses[column])) ||
        !gv_is_utf8(cell.text, cell.length)) {
        return GV_OK;
    }
    return word_warning(self, column, gv_csv_cursor_line(cursor, field.text), cell,
                        unquoted & (GV_GUESS_LOCAL | GV_GUESS_EITHER_WAY), &counts->warning);
}

/* Counts the cells of the columns from `first` to before `after` in a stretch of the file. */
static gv_status count_cells(gv_csv_source *self, gv_context *context, const gv_csv_part *stretch,
                             uint32_t first, uint32_t after, tally *tallies) {
    gv_status status = GV_OK;
    gv_arena arena = gv_arena_make(context->memory);
    gv_window window = gv_window_make(self->file, stretch->start, stretch->end, self->rows.end);
    gv_csv_cursor *cursor =
        gv_csv_cursor_create(context->memory, &self->settings.dialect, window, stretch->line);
    GV_NEED_DONE(cursor);
    while ((status = gv_csv_cursor_next(cursor, context)) == GV_OK) {
        for (uint32_t i = first; i < after; i++) {
            uint32_t row_count = stays_text(self->guesses[i]) ? cursor->row_count : 0;
            for (uint32_t row = 0; row < row_count; row++) {
                gv_csv_field field = gv_csv_cursor_field(cursor, row, self->columns[i].field);
                GV_TRY_DONE(count_cell(self, cursor, &arena, i, field, &tallies[i]));
            }
        }
        gv_arena_reset(&arena);
    }
done:
    gv_csv_cursor_destroy(cursor);
    gv_arena_free(&arena);
    return status == GV_STOP ? GV_OK : status;
}

static gv_status explain_text_columns(gv_csv_source *self, gv_context *context, tally *tallies) {
    uint32_t count = self->source.schema.count;
    const char **warnings = gv_arena_zeros(&self->arena, const char *, count);
    GV_NEED(self->source.text_warnings = warnings);
    gv_csv_part sample = self->rows;
    sample.end = GV_MIN(sample.end, sample.start + SAMPLE_SIZE);
    GV_TRY(count_cells(self, context, &sample, 0, count, tallies));
    for (uint32_t i = 0, searches = 0; i < count; i++) {
        const tally *counts = &tallies[i];
        if (counts->typed * 2 <= counts->filled) {
            continue;
        }
        if (!counts->warning && counts->typed == counts->filled && searches++ < GV_SOURCE_WARNING_LIMIT) {
            GV_TRY(count_cells(self, context, &self->columns[i].first_obstacle, i, i + 1, tallies));
        }
        warnings[i] = counts->warning;
    }
    return GV_OK;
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
    bool has_text = false;
    for (uint32_t i = 0; i < self->source.schema.count; i++) {
        has_text |= stays_text(self->guesses[i]);
        GV_TRY(warn_if_nameless(self, i));
    }
    if (!has_text) {
        return GV_OK;
    }
    tally *tallies = gv_new_zeroed(context->memory, tally, self->source.schema.count);
    GV_NEED(tallies);
    gv_status status = explain_text_columns(self, context, tallies);
    gv_free(tallies);
    return status;
}
