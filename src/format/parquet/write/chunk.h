/* Encoding one leaf of a row group. The result does not depend on where in the file it will go. */
#pragma once

#include "format/parquet/write/piece.h"

typedef struct gv_chunk_options {
    gv_codec codec;
    bool allows_dictionary;
    uint64_t page_rows; /* A page ends with the piece that reaches this many. */
} gv_chunk_options;

typedef struct gv_written_page {
    uint64_t offset; /* In the chunk. */
    uint64_t first_row;
} gv_written_page;

typedef struct gv_chunk_summary {
    uint64_t entries;
    uint64_t size;
    uint64_t plain_size;
    uint64_t dictionary_size; /* Of its page, which comes first; 0 if there is none. */
    uint32_t encodings;       /* A bit for each that is used. */
} gv_chunk_summary;

typedef struct gv_encoded_chunk {
    gv_chunk_summary summary;
    gv_buffer bytes;
    gv_buffer pages;        /* A gv_written_page for each data page. */
    gv_buffer statistics;   /* Thrift structs. */
    gv_buffer column_index; /* Empty if some page has no bounds. */
} gv_encoded_chunk;

/* `chunk` starts as zeros, and is freed whatever the result. */
gv_status gv_chunk_encode(gv_context *context, const gv_chunk_options *options, const gv_leaf_layout *layout,
                          const gv_piece *pieces, uint32_t strand, gv_encoded_chunk *chunk);
void gv_encoded_chunk_free(gv_encoded_chunk *chunk);
