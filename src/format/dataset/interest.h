/* What a reader can say before a source is opened, so that most files of a large lake need not be. */
#pragma once

#include "format/source.h"

/* `column <comparison> value`. */
typedef struct gv_column_test {
    const char *column;
    gv_comparison comparison;
    gv_value value;
} gv_column_test;

typedef struct gv_interest {
    GV_ARRAY(const char *) columns; /* Those that it names, in the tests too. */
    bool takes_any_column;          /* It also lists the others, and is warned if some may be missing. */
    GV_ARRAY(gv_column_test) tests; /* It wants only rows that pass them all. */
    uint64_t rows;                  /* If not 0, there are no tests, and it wants only the first so many. */
} gv_interest;

/* As gv_source_open, but the source may lack unwanted rows, and the columns that only their files have.
 * `interest` may be NULL. */
gv_status gv_source_open_for(gv_context *context, const gv_plugins *plugins, const char *const *locations,
                             size_t location_count, gv_options *options, const gv_schema *expected,
                             const gv_interest *interest, gv_source **source);
