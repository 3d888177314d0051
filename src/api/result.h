/* A finished result. It borrows nothing from the store, so that it may outlive it. */
#pragma once

#include "api/database.h"
#include "format/arrow/export.h"
#include "storage/write.h"

typedef struct gv_piece {
    gv_batch batch;
    size_t part;
    uint64_t first_row;         /* While rows are being collected, among those of one worker. */
    const gv_arrow_text *texts; /* For each column, or NULL. */
} gv_piece;

typedef GV_ARRAY(gv_piece) gv_pieces;

struct gravel_result {
    gv_arena arena; /* Holds this too. */
    _Atomic size_t references;
    gravel_database *database;
    gv_schema schema;
    gv_pieces pieces; /* In order, and none empty. */
    uint64_t row_count;
    _Atomic uint32_t last_piece; /* Where the last read was, and so probably the next. */
    gv_names warnings;
    gv_counters counters;
};

/* One with no columns. NULL if refused memory. */
gravel_result *gv_result_create(gravel_database *database);

/* These copy what they are given. */
gv_status gv_schema_keep(gv_arena *arena, const gv_schema *schema, gv_schema *kept);
gv_status gv_result_add_warnings(gravel_result *result, const char *const *warnings, uint32_t count);
/* A result of one row of numbers. */
gv_status gv_result_set_row(gravel_result *result, const char *const *names, const gv_value *values,
                            uint32_t count);
/* A result of one column, with a row for each line. */
gv_status gv_result_set_lines(gravel_result *result, const char *name, const char *text);
/* Adds the counters of the graph's current statement. */
void gv_result_count_changes(gravel_result *result, gv_graph *graph);
