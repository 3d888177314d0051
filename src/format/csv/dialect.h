/* How one file spells its rows and cells, and the options that say so. */
#pragma once

#include "base/options.h"
#include "format/text/spelling.h"
#include "value/string.h"

/* Those that are tried when none is given, before spaces. */
#define GV_CSV_SEPARATORS ",\t;|\x01"

typedef enum gv_csv_empty_rows {
    GV_CSV_SKIP_PADDING, /* Blank lines between rows of several columns, and all empty rows at the end. */
    GV_CSV_SKIP_ALL_EMPTY,
    GV_CSV_KEEP_EMPTY
} gv_csv_empty_rows;

/* A NUL for a character means that there is none. */
typedef struct gv_csv_dialect {
    char delimiter;
    char quote;
    char escape; /* Inside quotes, before a quote or itself. A doubled quote is always understood. */
    char comment;
    char decimal_point;     /* As the options give it; else each column shows its own. */
    bool merges_delimiters; /* A run of spaces is one separator. */
    bool skips_spaces;      /* Those after a separator. */
    bool trims;             /* Those on both sides of any cell without quotes. */
    bool quotes_all;        /* Then quotes do not mark a cell as text: see format/csv/quoting.h. */
    gv_csv_empty_rows empty_rows;
    const gv_string *null_texts; /* NULL for the default: an empty cell without quotes. */
    uint32_t null_text_count;
    const char *date_formats[2]; /* For strptime: of dates, and of timestamps. */
    uint32_t width;
    uint32_t least_width; /* Shorter rows are bad; those in between are filled with nulls. */
    uint64_t row_limit;
} gv_csv_dialect;

/* What the options left open, for the sniffer to settle. */
typedef struct gv_csv_unknowns {
    bool delimiter;
    bool quote;
    bool escape;
    bool comment;
    bool header;
    bool skip;
} gv_csv_unknowns;

typedef struct gv_csv_settings {
    gv_csv_dialect dialect;
    gv_csv_unknowns unknown;
    bool has_header;
    bool typed_header;
    bool all_text;
    bool pads_rows;
    char array_delimiter;
    uint64_t skipped_lines;
    const gv_option *inferred_columns; /* If set, the others stay text. Valid only while opening. */
    const gv_option *names;            /* If set, stands in for the header. The same. */
    uint64_t preview_rows;             /* If not 0, no more rows than this are needed. */
} gv_csv_settings;

/* The options of both reading and writing. The texts are copied to `arena`. */
gv_status gv_csv_take_options(gv_context *context, gv_arena *arena, gv_options *options, char delimiter,
                              gv_csv_settings *settings);
/* Then those of reading only. */
gv_status gv_csv_take_reading_options(gv_context *context, gv_arena *arena, gv_options *options,
                                      gv_csv_settings *settings);

typedef struct gv_csv_cell {
    const char *text;
    size_t length;
    bool is_quoted;
    bool is_null;
} gv_csv_cell;

/* The text that a field stands for. It borrows from the field, or from `arena` if it had escapes. */
gv_status gv_csv_read_cell(const gv_csv_dialect *dialect, gv_arena *arena, const char *field, size_t length,
                           gv_csv_cell *cell);
/* False if a field's quotes are left open, or have text after them. */
bool gv_csv_quotes_are_sound(const gv_csv_dialect *dialect, const char *field, size_t length);
/* For a cell that is not to be text: without spaces around it, and with the options' date formats
 * turned into the standard ones. An empty one becomes null. */
gv_status gv_csv_standardize(const gv_csv_dialect *dialect, gv_arena *arena, gv_csv_cell *cell);

/* What a standardized cell that is not null looks like. If that takes a local spelling, read in `way` where
 * there are two, the cell becomes the standard one, which borrows from `room`. */
gv_guess gv_csv_respell(const gv_csv_dialect *dialect, gv_guess way, gv_respelled *room, gv_csv_cell *cell);

static inline bool gv_csv_has_date_formats(const gv_csv_dialect *dialect) {
    return dialect->date_formats[0] || dialect->date_formats[1];
}

/* Whether no option changes what a field without quotes or spaces means. */
static inline bool gv_csv_is_standard(const gv_csv_dialect *dialect) {
    return !dialect->null_texts && !gv_csv_has_date_formats(dialect);
}

/* The way of reading numbers that the options ask for, or 0. */
static inline gv_guess gv_csv_given_way(const gv_csv_dialect *dialect) {
    return !dialect->decimal_point         ? 0
           : dialect->decimal_point == '.' ? GV_GUESS_FIRST_WAY
                                           : GV_GUESS_SECOND_WAY;
}

static inline void gv_csv_trim(gv_csv_cell *cell) {
    for (; cell->length > 0 && cell->text[0] == ' '; cell->length--) {
        cell->text++;
    }
    while (cell->length > 0 && cell->text[cell->length - 1] == ' ') {
        cell->length--;
    }
}
