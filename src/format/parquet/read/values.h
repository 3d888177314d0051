/* The values of one page: first decoded to raw values, then converted to their leaf's type. Raw values are
 * bytes for booleans, 64-bit integers, doubles, and gv_strings for the other physical types. */
#pragma once

#include "format/parquet/packing.h"
#include "format/parquet/schema.h"

typedef struct gv_value_decoder {
    const gv_parquet_leaf *leaf;
    gv_parquet_encoding encoding;
    gv_cursor bytes;
    uint64_t index;            /* Of the next value, where the bytes are not taken in order. */
    gv_run_decoder runs;       /* Dictionary codes or booleans. */
    gv_delta_decoder deltas;   /* Integers or lengths. */
    gv_delta_decoder prefixes; /* How much of each string is the last one's. */
    gv_buffer last;            /* That string. It is kept between pages, and its owner frees it. */
} gv_value_decoder;

static inline bool gv_parquet_is_dictionary(gv_parquet_encoding encoding) {
    return encoding == GV_PARQUET_RLE_DICTIONARY || encoding == GV_PARQUET_PLAIN_DICTIONARY;
}

/* `decoder->leaf` is set already. */
gv_status gv_values_begin(gv_value_decoder *decoder, gv_context *context, gv_parquet_encoding encoding,
                          gv_cursor bytes);

/* For any encoding but a dictionary's, whose codes are in `runs`. `values` is in the layout of the leaf's
 * type, and borrows from the page and the arena. After a failure `*bad` is the index of the value at fault,
 * or `count` if the page is. */
gv_status gv_values_read(gv_value_decoder *decoder, gv_context *context, gv_arena *arena, uint32_t count,
                         void *values, uint32_t *bad);

/* `raw` may be `values` if the two layouts are the same. Strings are not checked here. */
gv_status gv_parquet_convert(gv_context *context, gv_arena *arena, const gv_parquet_leaf *leaf,
                             const void *raw, uint32_t count, void *values, uint32_t *bad);
