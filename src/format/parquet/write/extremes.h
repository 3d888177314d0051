/* The least and greatest of some plain values, for statistics and page indexes. */
#pragma once

#include "format/parquet/write/piece.h"

enum {
    GV_BOUND_SIZE_LIMIT = 64
};

/* All zeros has seen nothing. It borrows from what it has seen. */
typedef struct gv_extremes {
    bool has_values;
    int64_t least_key; /* For numbers: signed integers in the same order. */
    int64_t greatest_key;
    gv_string least; /* For bytes. */
    gv_string greatest;
} gv_extremes;

void gv_extremes_see_strand(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_strand *strand);
/* For a leaf of bytes. */
void gv_extremes_see_string(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_string *string);
void gv_extremes_merge(gv_extremes *extremes, const gv_parquet_leaf *leaf, const gv_extremes *other);

typedef struct gv_plain_bound {
    char bytes[GV_BOUND_SIZE_LIMIT];
    size_t size;
    bool is_exact; /* A long string is cut short, and then only bounds the values. */
} gv_plain_bound;

/* False if there are none that every reader would understand alike: with no values, or with a NaN. */
bool gv_extremes_bounds(const gv_extremes *extremes, const gv_parquet_leaf *leaf, gv_plain_bound *least,
                        gv_plain_bound *greatest);
