/* Putting encoded row groups into a file, one after another, and then the indexes and the footer. One thread
 * at a time. */
#pragma once

#include "format/parquet/file.h"
#include "format/parquet/write/chunk.h"

typedef struct gv_placed_chunk {
    gv_chunk_summary summary;
    uint64_t offset;
    gv_thrift_bytes statistics;
    gv_parquet_span column_index; /* In `indexes`. */
    gv_parquet_span offset_index;
} gv_placed_chunk;

typedef struct gv_file_writer {
    gv_output *output;
    const gv_file_layout *layout;
    gv_codec codec;
    uint64_t size;
    gv_arena arena;
    gv_buffer indexes;
    GV_ARRAY(const char *) metadata; /* Keys and values in turn. */
    GV_ARRAY(uint64_t) group_rows;
    GV_ARRAY(gv_placed_chunk) chunks;
} gv_file_writer;

gv_file_writer gv_file_writer_make(gv_memory *memory, gv_output *output, const gv_file_layout *layout,
                                   gv_codec codec);
void gv_file_writer_free(gv_file_writer *writer);

/* Copies the keys and values of an option, which may be NULL, for the footer. */
gv_status gv_file_writer_set_metadata(gv_file_writer *writer, gv_context *context, const gv_option *option);

/* A group is begun, and then given a chunk for each leaf. */
gv_status gv_file_writer_begin_group(gv_file_writer *writer, uint64_t rows);
gv_status gv_file_writer_add_chunk(gv_file_writer *writer, gv_context *context,
                                   const gv_encoded_chunk *chunk);
gv_status gv_file_writer_finish(gv_file_writer *writer, gv_context *context);
