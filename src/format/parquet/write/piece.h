/* A piece is a batch that waits for its row group. It is already taken apart into leaves, with levels and
 * plain values, so that it is compact and little is left to do but compress it. */
#pragma once

#include "format/parquet/write/layout.h"
#include "format/scalar.h"

/* One leaf of a piece. */
typedef struct gv_strand {
    uint32_t entry_count;
    uint32_t value_count;
    uint8_t *definitions; /* NULL if every entry has a value. */
    uint8_t *repetitions; /* NULL unless the leaf repeats. */
    char *values;         /* Plain, but a byte for each boolean; or 32-bit codes, if there is a dictionary. */
    size_t size;
    gv_dictionary dictionary; /* A copy of the vector's, if that is small; else its id is 0. */
} gv_strand;

typedef struct gv_piece {
    struct gv_piece *next;
    gv_arena arena;
    uint32_t rows;
    size_t size; /* As plain values. */
    gv_strand strands[];
} gv_piece;

/* NULL if refused memory. */
gv_piece *gv_piece_create(gv_memory *memory, const gv_file_layout *layout);
/* Replaces what the piece held, reusing its memory. */
gv_status gv_piece_fill(gv_piece *piece, gv_context *context, const gv_file_layout *layout,
                        const gv_batch *batch);
/* Moves the first `rows` of a longer piece into a new one. After a failure the piece is fit only to free. */
gv_status gv_piece_split(const gv_file_layout *layout, gv_piece *piece, uint32_t rows, gv_piece **front);
/* With those that follow it. */
void gv_pieces_free(gv_piece *first);

/* Takes a value from the plain ones of a leaf of bytes, which are `width` bytes each or, if that is 0, have
 * their lengths before them. */
static inline gv_string gv_plain_next(const char **next, uint32_t width) {
    uint32_t length = width;
    if (width == 0) {
        memcpy(&length, *next, sizeof length);
        *next += sizeof length;
    }
    *next += length;
    return gv_string_view_padded(*next - length, length);
}

/* Appends one such value to where there is room for it and for padding. */
static inline char *gv_plain_put(char *next, const gv_string *string, uint32_t width) {
    if (width == 0) {
        memcpy(next, &string->length, sizeof string->length);
        next += sizeof string->length;
    }
    gv_string_copy_padded(next, string);
    return next + string->length;
}
