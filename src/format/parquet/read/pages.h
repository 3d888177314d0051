/* The pages of one chunk, read through a window that slides over the file. */
#pragma once

#include "format/parquet/file.h"
#include "format/parquet/packing.h"

typedef struct gv_page_header {
    gv_parquet_page_type type;
    uint64_t offset;
    uint64_t body_offset;
    uint32_t stored_size;
    uint32_t plain_size;
    bool has_checksum;
    uint32_t checksum;
    uint32_t values; /* With nulls. */
    gv_parquet_encoding encoding;
    gv_parquet_encoding repetition_encoding; /* In version 1. */
    gv_parquet_encoding definition_encoding;
    uint32_t repetition_size; /* In version 2. */
    uint32_t definition_size;
    bool is_compressed;
} gv_page_header;

typedef struct gv_page_reader {
    const gv_parquet_file *file;
    const gv_parquet_chunk *chunk;
    gv_coder *coder;
    uint64_t next;    /* The offset of the next page. */
    uint64_t stop;    /* Nothing past here is read ahead. */
    size_t read_size; /* It doubles with each read, up to `read_limit`. */
    size_t read_limit;
    gv_buffer window;
    uint64_t window_offset;
    gv_buffer plain;
    gv_buffer levels;
} gv_page_reader;

/* A data page, valid until the next header is read. */
typedef struct gv_page {
    gv_run_decoder repetitions;
    gv_run_decoder definitions;
    gv_cursor values;
} gv_page;

gv_page_reader gv_pages_make(gv_memory *memory, const gv_parquet_file *file, const gv_parquet_chunk *chunk,
                             gv_coder *coder, size_t read_size, size_t read_limit);
void gv_pages_free(gv_page_reader *pages);

static inline bool gv_pages_remain(const gv_page_reader *pages) {
    return pages->next < pages->chunk->pages.offset + pages->chunk->pages.size;
}

/* The next read on the way to holding a whole data page, or one of size 0. The caller does it before anything
 * else, and so may do those of many readers together. */
gv_status gv_pages_plan_read(gv_page_reader *pages, gv_range *range);

/* Reads the next header, and moves past its page. */
gv_status gv_pages_next(gv_page_reader *pages, gv_context *context, gv_page_header *header);
/* Checks and decompresses the page of the last header. A dictionary page has only `values`. */
gv_status gv_pages_load(gv_page_reader *pages, gv_context *context, const gv_parquet_leaf *leaf,
                        const gv_page_header *header, gv_page *page);

static inline bool gv_page_has_data(const gv_page_header *header) {
    return header->type == GV_PARQUET_DATA_PAGE || header->type == GV_PARQUET_DATA_PAGE_V2;
}

typedef struct gv_page_location {
    uint64_t offset;
    uint64_t first_row;
} gv_page_location;

/* The data pages of a chunk that begin with a row, in order. The first begins with row 0. */
typedef struct gv_parquet_directory {
    size_t count;
    gv_page_location pages[];
} gv_parquet_directory;

/* From the offset index or, without one, from a pass over the pages. It lasts as long as the file. */
gv_status gv_parquet_directory_of(const gv_parquet_file *file, gv_context *context,
                                  const gv_parquet_group *group, uint32_t leaf,
                                  const gv_parquet_directory **directory);
/* The index of the last page that starts at or before the row. */
size_t gv_parquet_directory_find(const gv_parquet_directory *directory, uint64_t row);
