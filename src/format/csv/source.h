/* A CSV file as a source. Opening it sniffs the dialect from its start, then surveys all of it in parallel:
 * that finds where each part's rows begin and what every column holds, so no late value can surprise the
 * reader. */
#pragma once

#include "format/csv/cursor.h"
#include "format/source.h"
#include "format/text/guess.h"

typedef struct gv_csv_part {
    uint64_t start;
    uint64_t end;
    uint64_t line;
    uint64_t row_count;
    bool has_flaws;
} gv_csv_part;

/* Which quotes make a cell text: see format/csv/quoting.h. */
typedef enum gv_csv_quotes {
    GV_CSV_ALL_QUOTES_COUNT,
    GV_CSV_UNFORCED_QUOTES_COUNT,
    GV_CSV_NO_QUOTES_COUNT
} gv_csv_quotes;

typedef struct gv_csv_column {
    uint32_t field;       /* Its place in a row. */
    bool is_nameless;     /* Dropped if the survey finds it empty. */
    char array_delimiter; /* Between the items of a list that a typed header declares. */
    gv_csv_quotes quotes;
    gv_csv_part first_obstacle; /* The first part with a value that keeps it text. */
} gv_csv_column;

typedef struct gv_csv_source {
    gv_source source;
    gv_arena arena;
    gv_file *file;
    gv_csv_settings settings;
    gv_csv_column *columns; /* These two go with the schema. */
    gv_guess *guesses;
    gv_csv_part rows; /* Where the file's rows are, after any header and before any padding. */
    GV_ARRAY(gv_csv_part) parts;
    const gv_request *request;
} gv_csv_source;

/* Settles the dialect, and sets `rows` and the schema. Types that are left to the survey have a guess. */
gv_status gv_csv_sniff(gv_csv_source *self, gv_context *context, const gv_schema *expected);
/* Sets the schema from the header's cells, which are NULL if there is none. */
gv_status gv_csv_define_columns(gv_csv_source *self, gv_context *context, const gv_csv_cell *header,
                                const gv_schema *expected);
/* Sets `parts`, and the guessed types. */
gv_status gv_csv_survey(gv_csv_source *self, gv_context *context);

/* Sets the warnings about columns. */
gv_status gv_csv_advise(gv_csv_source *self, gv_context *context);

/* What a field looks like; GV_GUESS_NOTHING if it is null. */
gv_status gv_csv_guess_field(const gv_csv_dialect *dialect, gv_arena *arena, gv_csv_field field,
                             gv_csv_quotes quotes, gv_guess *guess);
/* Adds what the cursor's rows show of a column to its guess. */
gv_status gv_csv_guess_column(const gv_csv_source *self, const gv_csv_cursor *cursor, gv_arena *arena,
                              uint32_t column, gv_guess *guess);
/* Once all rows are seen, adds what the options and the other columns say about each column's numbers. */
void gv_csv_finish_guesses(gv_csv_source *self);

/* One column of the cursor's rows. Marks in `bad` the rows that do not convert, and leaves them null. */
gv_status gv_csv_convert(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                         const gv_csv_cursor *cursor, uint32_t column, uint8_t *bad, gv_vector *vector);
/* The value of one field, or an error that says why it has none. */
gv_status gv_csv_convert_field(const gv_csv_source *self, gv_context *context, gv_arena *arena,
                               uint32_t column, gv_csv_field field, gv_value *value);
