/* An open Parquet file: its footer, and reads by range. With format/parquet/reader.h, this is the way to take
 * chosen rows of chosen columns. It is thread-safe once open. */
#pragma once

#include "format/parquet/schema.h"
#include "io/file.h"

#define GV_PARQUET_FOOTER_LIMIT (256 * GV_MIB)

typedef struct gv_parquet_span {
    uint64_t offset;
    uint64_t size; /* 0 if absent. */
} gv_parquet_span;

/* Plain values, either of which may be absent. */
typedef struct gv_parquet_bounds {
    gv_thrift_bytes least;
    gv_thrift_bytes greatest;
    bool all_null;
} gv_parquet_bounds;

/* One leaf's values in one row group. */
typedef struct gv_parquet_chunk {
    gv_parquet_span pages; /* Checked to lie before the footer, as the indexes are. */
    gv_parquet_span offset_index;
    gv_parquet_span column_index;
    uint64_t bloom_filter; /* 0 if absent. */
    uint64_t values;
    uint64_t plain_size; /* Before compression. */
    gv_codec codec;
    const char *obstacle; /* Why it cannot be read, if it cannot. */
    gv_parquet_bounds bounds;
    gv_parquet_bounds signed_bounds;                /* From old writers, who compared everything as signed. */
    struct gv_parquet_directory *_Atomic directory; /* Made when first needed. */
} gv_parquet_chunk;

typedef struct gv_parquet_group {
    uint64_t first_row;
    uint64_t rows;
    GV_ARRAY(gv_parquet_chunk) chunks; /* One for each leaf. */
} gv_parquet_group;

typedef struct gv_parquet_pair {
    gv_thrift_bytes key;
    gv_thrift_bytes value;
} gv_parquet_pair;

typedef struct gv_parquet_file {
    gv_file *file;
    gv_arena arena;
    gv_parquet_schema schema;
    GV_ARRAY(gv_parquet_group) groups;
    GV_ARRAY(gv_parquet_pair) properties;
    uint64_t rows;
    uint64_t footer_offset;
    uint8_t *tail; /* The bytes from `tail_offset` to the end, which were read with the footer. */
    uint64_t tail_offset;
} gv_parquet_file;

/* Borrows `file`. Errors name it. */
gv_status gv_parquet_open(gv_context *context, gv_file *file, gv_parquet_file **parquet);
void gv_parquet_close(gv_parquet_file *parquet);

/* A value of the footer's key-value metadata. */
gv_thrift_bytes gv_parquet_property(const gv_parquet_file *parquet, const char *key);

static inline const gv_parquet_node *gv_parquet_column(const gv_parquet_file *parquet, uint32_t column) {
    return &parquet->schema.root.children.items[column];
}

/* Reads ranges of the file in one call, so that a remote one can fetch them together. Overwrites `ranges`. */
gv_status gv_parquet_fetch(const gv_parquet_file *parquet, gv_context *context, gv_range *ranges,
                           size_t count);
/* The bytes of a span, in the arena. */
gv_status gv_parquet_load(const gv_parquet_file *parquet, gv_context *context, gv_arena *arena,
                          gv_parquet_span span, gv_thrift *thrift);
/* Says that a span will be read soon. */
void gv_parquet_prefetch(const gv_parquet_file *parquet, gv_parquet_span span);

/* Fills in a file's schema, groups and rows from its footer, which outlives it. */
gv_status gv_parquet_footer_read(gv_parquet_file *parquet, gv_context *context, gv_thrift *thrift);
