/* Reading one leaf of one row group, some whole rows at a time. */
#pragma once

#include "format/parquet/read/pages.h"
#include "format/parquet/read/values.h"

enum {
    GV_LEAF_LOOK_AHEAD = 1024
};

typedef struct gv_leaf_reader {
    const gv_parquet_leaf *leaf;
    const gv_parquet_group *group;
    uint32_t leaf_index;
    uint64_t row;     /* The next one, in the group. */
    uint64_t bad_row; /* After a failure, the row at fault, or UINT64_MAX if that is not known. */

    gv_page_reader pages;
    gv_page page;
    gv_value_decoder decoder;
    uint32_t page_left; /* Entries whose definition levels have not been read. */
    uint8_t
        ahead[GV_LEAF_LOOK_AHEAD]; /* Their repetition levels, which must be seen to know where a row ends. */
    uint32_t ahead_start;
    uint32_t ahead_end;

    gv_arena dictionary_arena;
    const void *entries;      /* In the layout of the leaf's type; NULL until the dictionary is read. */
    gv_dictionary dictionary; /* Its id is 0 unless it is to be handed on. */

    /* What the last read gave. There are levels for each entry, and a value for each that is not null. */
    uint32_t entry_count;
    uint32_t value_count;
    bool all_defined;     /* Then `definitions` is not filled. */
    bool all_coded;       /* Then `codes` is. */
    uint32_t values_kept; /* So many no longer borrow from the page. */
    gv_buffer definitions;
    gv_buffer repetitions;
    gv_buffer values;
    gv_buffer codes;
} gv_leaf_reader;

/* Takes over `pages`. */
void gv_leaf_init(gv_leaf_reader *reader, gv_page_reader pages, const gv_parquet_group *group, uint32_t leaf);
void gv_leaf_free(gv_leaf_reader *reader);

/* Moves to the best page from which to reach `start`, and limits reading ahead to the rows before `end`. */
gv_status gv_leaf_aim(gv_leaf_reader *reader, gv_context *context, uint64_t start, uint64_t end);

/* The values borrow from the reader, until its next call, and from the arena. */
gv_status gv_leaf_read(gv_leaf_reader *reader, gv_context *context, gv_arena *arena, uint32_t rows);
/* Spreads the values that were read over `count` slots. `nulls`, which is NULL if there are none, leaves a
 * slot for each value. */
gv_status gv_leaf_vector(gv_leaf_reader *reader, uint8_t *nulls, uint32_t count, gv_vector *vector);
