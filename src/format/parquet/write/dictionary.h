/* Finding whether a chunk's values repeat enough to be written as a dictionary and codes. */
#pragma once

#include "format/parquet/write/piece.h"

typedef struct gv_chunk_dictionary {
    /* Views of the pieces' plain values. Those of numbers are short, and so are held inline. */
    gv_string *entries;
    uint32_t count;
    size_t size;     /* As plain values. */
    uint32_t *codes; /* One for each value. */
} gv_chunk_dictionary;

/* Leaves `dictionary->codes` NULL if it would not pay. Allocates in the arena. */
gv_status gv_chunk_dictionary_build(gv_arena *arena, const gv_parquet_leaf *leaf, const gv_piece *pieces,
                                    uint32_t strand, gv_chunk_dictionary *dictionary);
