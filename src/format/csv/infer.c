/* What a column's fields show of its type and its spelling. Once a column is known to hold some kind of
 * value, a quick test passes over the fields that can tell nothing new. */
#include "format/csv/lanes.h"
#include "format/csv/quoting.h"
#include "format/csv/source.h"
#include "format/text/dates.h"

enum {
    MICROSECOND_DIGITS = 6
};

/* Options that describe numbers or dates say that a cell with the separator in it may be one. */
static bool is_quoted_text(const gv_csv_dialect *dialect, gv_csv_cell cell, gv_csv_quotes quotes) {
    if (!cell.is_quoted || cell.length == 0 || quotes == GV_CSV_NO_QUOTES_COUNT || dialect->quotes_all ||
        dialect->decimal_point == dialect->delimiter) {
        return false;
    }
    bool is_described = dialect->decimal_point || gv_csv_has_date_formats(dialect);
    return (quotes == GV_CSV_ALL_QUOTES_COUNT && !is_described) ||
           !gv_csv_has_separating_comma(dialect, cell.text, cell.length);
}

gv_status gv_csv_guess_field(const gv_csv_dialect *dialect, gv_arena *arena, gv_csv_field field,
                             gv_csv_quotes quotes, gv_guess *guess) {
    gv_csv_cell cell;
    gv_respelled room;
    GV_TRY(gv_csv_read_cell(dialect, arena, field.text, field.length, &cell));
    if (is_quoted_text(dialect, cell, quotes)) {
        *guess = GV_GUESS_TEXT;
        return GV_OK;
    }
    GV_TRY(gv_csv_standardize(dialect, arena, &cell));
    *guess =
        cell.is_null ? GV_GUESS_NOTHING : gv_csv_respell(dialect, gv_csv_given_way(dialect), &room, &cell);
    return GV_OK;
}

typedef bool (*recognizer)(gv_csv_field field);

GV_INLINE bool has_no_leading_zero(gv_csv_field field) {
    const char *digits = field.text + (field.text[0] == '-');
    return (digits[0] != '0') | (field.length == 1) | (digits[1] == '.');
}

GV_INLINE bool is_integer(gv_csv_field field) {
    int64_t integer;
    return gv_csv_read_integer(field, &integer) && has_no_leading_zero(field);
}

GV_INLINE bool is_float(gv_csv_field field) {
    double real;
    return gv_csv_read_float(field, &real) && has_no_leading_zero(field);
}

GV_INLINE bool is_date(gv_csv_field field) {
    int64_t days;
    return field.length == GV_PLAIN_DATE_LENGTH && gv_read_plain_date(field.text, &days);
}

/* In microseconds, and in a century that nanoseconds reach too. */
GV_INLINE bool is_timestamp(gv_csv_field field, bool utc) {
    gv_plain_timestamp found;
    return gv_read_plain_timestamp(field.text, field.length, &found) && found.utc == utc &&
           found.places <= MICROSECOND_DIGITS &&
           ((field.text[0] == '2') & (field.text[1] == '0')) |
               ((field.text[0] == '1') & (field.text[1] == '9'));
}

GV_INLINE bool is_local_timestamp(gv_csv_field field) {
    return is_timestamp(field, false);
}

GV_INLINE bool is_utc_timestamp(gv_csv_field field) {
    return is_timestamp(field, true);
}

GV_INLINE bool is_nothing(gv_csv_field field) {
    (void)field;
    return false;
}

GV_INLINE bool is_float_either_way(gv_csv_field field) {
    return gv_point_may_group(field.text, field.length) ? is_float(field) : is_integer(field);
}

GV_INLINE bool is_whole(gv_csv_field field) {
    int64_t integer;
    return gv_csv_read_integer(field, &integer) || gv_count_digits(field.text, field.length) == field.length;
}

GV_INLINE bool starts_with_year(gv_csv_field field) {
    return field.text[strlen("2024")] == '-';
}

typedef struct inference {
    const gv_csv_cursor *cursor;
    gv_arena *arena;
    const gv_csv_column *column;
    gv_guess *guess;
} inference;

/* A declared column only has to show its way of spelling. Its bad values are left for the read to report. */
static bool is_decided(gv_guess guess) {
    return guess & (guess & GV_GUESS_DECLARED ? GV_GUESS_BOTH_WAYS : GV_GUESS_TEXT);
}

GV_INLINE gv_status guess_rows(const inference *job, recognizer is_known) {
    const gv_csv_cursor *cursor = job->cursor;
    const gv_csv_dialect *dialect = cursor->dialect;
    const bool strips_quotes = (dialect->quotes_all || job->column->quotes == GV_CSV_NO_QUOTES_COUNT) &&
                               !cursor->index.has_bad_quotes;
    const bool is_standard = gv_csv_is_standard(dialect) && dialect->decimal_point != ',';
    const char *text = cursor->window.text;
    const uint32_t *ends = cursor->index.ends + job->column->field;
    const uint32_t *rows_end = cursor->rows + cursor->row_count;
    for (const uint32_t *row = cursor->rows; row != rows_end; row++) {
        gv_csv_field field = gv_csv_field_after(text, ends + *row);
        if (field.length == 0 || GV_LIKELY(is_known(field)) ||
            (strips_quotes && field.length > 2 && field.text[0] == dialect->quote &&
             is_known((gv_csv_field){field.text + 1, field.length - 2}))) {
            continue;
        }
        gv_guess guess = is_standard ? gv_guess_text(field.text, field.length) : GV_GUESS_TEXT;
        if (guess == GV_GUESS_TEXT) {
            GV_TRY(gv_csv_guess_field(dialect, job->arena, field, job->column->quotes, &guess));
        }
        *job->guess |= guess;
        if (is_decided(*job->guess)) {
            break;
        }
    }
    return GV_OK;
}

gv_status gv_csv_guess_column(const gv_csv_source *self, const gv_csv_cursor *cursor, gv_arena *arena,
                              uint32_t column, gv_guess *guess) {
    const inference job = {cursor, arena, &self->columns[column], guess};
    if (is_decided(*guess)) {
        return GV_OK;
    }
    if (*guess & GV_GUESS_DECLARED) {
        return gv_type_kinds(self->source.schema.items[column].type) & GV_NUMBER_KINDS
                   ? guess_rows(&job, is_whole)
                   : guess_rows(&job, starts_with_year);
    }
    gv_guess known = gv_csv_is_standard(cursor->dialect) ? *guess : 0;
    bool has_floats = (known & GV_GUESS_FLOAT) && cursor->dialect->decimal_point != ',';
    return has_floats && (known & GV_GUESS_FIRST_WAY) && (known & GV_GUESS_SURE) ? guess_rows(&job, is_float)
           : has_floats && (known & GV_GUESS_EITHER_WAY) ? guess_rows(&job, is_float_either_way)
           : known & GV_GUESS_INTEGER                    ? guess_rows(&job, is_integer)
           : known & GV_GUESS_DATE                       ? guess_rows(&job, is_date)
           : known & GV_GUESS_LOCAL_DATETIME             ? guess_rows(&job, is_local_timestamp)
           : known & GV_GUESS_UTC_DATETIME               ? guess_rows(&job, is_utc_timestamp)
                                                         : guess_rows(&job, is_nothing);
}

/* The way that a column's numbers must be read in, whatever they show; 0 if that is left to them. */
static gv_guess imposed_way(const gv_csv_source *self, uint32_t column) {
    const gv_csv_dialect *dialect = &self->settings.dialect;
    gv_guess guess = self->guesses[column];
    bool has_thousands = (guess & GV_GUESS_DECLARED) && dialect->delimiter == ',' &&
                         !(guess & (GV_GUESS_FLOAT | GV_GUESS_BOTH_WAYS)) &&
                         gv_type_is_integer(self->source.schema.items[column].type);
    return dialect->decimal_point ? gv_csv_given_way(dialect) : has_thousands ? GV_GUESS_FIRST_WAY : 0;
}

void gv_csv_finish_guesses(gv_csv_source *self) {
    bool has_decimal_commas = false;
    for (uint32_t i = 0; i < self->source.schema.count; i++) {
        gv_guess *guess = &self->guesses[i];
        gv_guess way = imposed_way(self, i);
        if (way && (*guess & GV_GUESS_ANY_WAY) && !(*guess & GV_GUESS_CALENDAR)) {
            if (*guess & GV_GUESS_DECLARED) {
                *guess &= ~GV_GUESS_BOTH_WAYS;
            }
            *guess |= way | GV_GUESS_SURE | (way == GV_GUESS_SECOND_WAY ? GV_GUESS_LOCAL : 0);
        }
        has_decimal_commas |= (*guess & GV_GUESS_FLOAT) && gv_guess_way(*guess) == GV_GUESS_SECOND_WAY &&
                              ((*guess & GV_GUESS_DECLARED) || !gv_guess_obstacle(*guess));
    }
    /* Beside decimal commas, 1.234 can no longer be taken to be in the standard spelling. */
    for (uint32_t i = 0; i < self->source.schema.count && has_decimal_commas; i++) {
        self->guesses[i] |= (self->guesses[i] & GV_GUESS_ANY_WAY) == GV_GUESS_EITHER_WAY ? GV_GUESS_LOCAL : 0;
    }
}
