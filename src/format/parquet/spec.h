/* The numbers that the Parquet format assigns: its enumerations, and the ids of the Thrift fields that Gravel
 * reads or writes. */
#pragma once

#include "format/compression.h"

#define GV_PARQUET_MAGIC "PAR1"
#define GV_PARQUET_ENCRYPTED_MAGIC "PARE"

enum {
    GV_PARQUET_MAGIC_SIZE = 4,
    GV_PARQUET_INT96_SIZE = 12,
    GV_PARQUET_INTERVAL_SIZE = 12,
    GV_PARQUET_UUID_SIZE = 16,
};

typedef enum gv_parquet_physical {
    GV_PARQUET_BOOLEAN,
    GV_PARQUET_INT32,
    GV_PARQUET_INT64,
    GV_PARQUET_INT96,
    GV_PARQUET_FLOAT,
    GV_PARQUET_DOUBLE,
    GV_PARQUET_BYTE_ARRAY,
    GV_PARQUET_FIXED,
    GV_PARQUET_GROUP, /* Not the format's: an element with no type. */
} gv_parquet_physical;

/* The bytes of a plain value, counting a boolean as one; 0 for a byte array. */
static inline uint32_t gv_parquet_width(gv_parquet_physical physical, uint32_t fixed_length) {
    static const uint8_t widths[] = {1, 4, 8, GV_PARQUET_INT96_SIZE, 4, 8, 0};
    return physical == GV_PARQUET_FIXED ? fixed_length : widths[physical];
}

typedef enum gv_parquet_repetition {
    GV_PARQUET_REQUIRED,
    GV_PARQUET_OPTIONAL,
    GV_PARQUET_REPEATED
} gv_parquet_repetition;

/* The fields of the LogicalType union. */
typedef enum gv_parquet_logical {
    GV_LOGICAL_NONE,
    GV_LOGICAL_STRING,
    GV_LOGICAL_MAP,
    GV_LOGICAL_LIST,
    GV_LOGICAL_ENUM,
    GV_LOGICAL_DECIMAL,
    GV_LOGICAL_DATE,
    GV_LOGICAL_TIME,
    GV_LOGICAL_TIMESTAMP,
    GV_LOGICAL_INTERVAL, /* Reserved: only the converted type exists. */
    GV_LOGICAL_INTEGER,
    GV_LOGICAL_NULL,
    GV_LOGICAL_JSON,
    GV_LOGICAL_BSON,
    GV_LOGICAL_UUID,
    GV_LOGICAL_FLOAT16,
} gv_parquet_logical;

/* What a logical type, or the converted type that older writers give instead, says. */
typedef struct gv_parquet_annotation {
    gv_parquet_logical logical;
    int32_t precision; /* A decimal's digits or an integer's bits. */
    int32_t scale;     /* A decimal's, or the digits of a second. */
    bool flag;         /* A time is in UTC; an integer is signed. */
} gv_parquet_annotation;

enum {
    GV_PARQUET_CONVERTED_TYPES = 22
};

extern const gv_parquet_annotation gv_parquet_converted_types[GV_PARQUET_CONVERTED_TYPES];

typedef enum gv_parquet_encoding {
    GV_PARQUET_PLAIN,
    GV_PARQUET_PLAIN_DICTIONARY = 2,
    GV_PARQUET_RLE,
    GV_PARQUET_BIT_PACKED,
    GV_PARQUET_DELTA,
    GV_PARQUET_DELTA_LENGTHS,
    GV_PARQUET_DELTA_STRINGS,
    GV_PARQUET_RLE_DICTIONARY,
    GV_PARQUET_STREAM_SPLIT,
} gv_parquet_encoding;

typedef enum gv_parquet_page_type {
    GV_PARQUET_DATA_PAGE,
    GV_PARQUET_INDEX_PAGE,
    GV_PARQUET_DICTIONARY_PAGE,
    GV_PARQUET_DATA_PAGE_V2
} gv_parquet_page_type;

/* The format's number for each gv_codec. */
extern const uint8_t gv_parquet_codec_numbers[GV_CODEC_LZ4_HADOOP + 1];

enum gv_file_metadata_field {
    GV_FOOTER_VERSION = 1,
    GV_FOOTER_SCHEMA,
    GV_FOOTER_ROWS,
    GV_FOOTER_ROW_GROUPS,
    GV_FOOTER_KEY_VALUES,
    GV_FOOTER_CREATED_BY,
    GV_FOOTER_COLUMN_ORDERS,
};

enum gv_key_value_field {
    GV_PAIR_KEY = 1,
    GV_PAIR_VALUE,
};

enum gv_schema_element_field {
    GV_ELEMENT_TYPE = 1,
    GV_ELEMENT_LENGTH,
    GV_ELEMENT_REPETITION,
    GV_ELEMENT_NAME,
    GV_ELEMENT_CHILDREN,
    GV_ELEMENT_CONVERTED,
    GV_ELEMENT_SCALE,
    GV_ELEMENT_PRECISION,
    GV_ELEMENT_LOGICAL = 10,
};

/* Of the structs that describe a decimal, a time and an integer. */
enum gv_logical_type_field {
    GV_DECIMAL_SCALE = 1,
    GV_DECIMAL_PRECISION = 2,
    GV_TIME_IS_UTC = 1,
    GV_TIME_UNIT = 2, /* A union whose field n means 3n digits. */
    GV_INTEGER_BITS = 1,
    GV_INTEGER_IS_SIGNED = 2,
};

enum gv_column_order_field {
    GV_ORDER_BY_TYPE = 1,
    GV_ORDER_IEEE_754,
};

enum gv_row_group_field {
    GV_GROUP_COLUMNS = 1,
    GV_GROUP_BYTES,
    GV_GROUP_ROW_COUNT,
    GV_GROUP_OFFSET = 5,
    GV_GROUP_COMPRESSED_BYTES,
};

enum gv_column_chunk_field {
    GV_CHUNK_FILE_PATH = 1,
    GV_CHUNK_FILE_OFFSET,
    GV_CHUNK_METADATA,
    GV_CHUNK_OFFSET_INDEX,
    GV_CHUNK_OFFSET_INDEX_SIZE,
    GV_CHUNK_COLUMN_INDEX,
    GV_CHUNK_COLUMN_INDEX_SIZE,
    GV_CHUNK_ENCRYPTION,
};

enum gv_column_metadata_field {
    GV_COLUMN_TYPE = 1,
    GV_COLUMN_ENCODINGS,
    GV_COLUMN_PATH,
    GV_COLUMN_CODEC,
    GV_COLUMN_VALUES,
    GV_COLUMN_BYTES,
    GV_COLUMN_COMPRESSED_BYTES,
    GV_COLUMN_DATA_PAGE = 9,
    GV_COLUMN_DICTIONARY_PAGE = 11,
    GV_COLUMN_STATISTICS,
    GV_COLUMN_BLOOM_FILTER = 14,
};

enum gv_statistics_field {
    GV_STATISTICS_SIGNED_GREATEST = 1,
    GV_STATISTICS_SIGNED_LEAST,
    GV_STATISTICS_NULLS,
    GV_STATISTICS_GREATEST = 5,
    GV_STATISTICS_LEAST,
    GV_STATISTICS_GREATEST_IS_EXACT,
    GV_STATISTICS_LEAST_IS_EXACT,
};

enum gv_page_header_field {
    GV_PAGE_TYPE = 1,
    GV_PAGE_BYTES,
    GV_PAGE_COMPRESSED_BYTES,
    GV_PAGE_CHECKSUM,
    GV_PAGE_DATA,
    GV_PAGE_DICTIONARY = 7,
    GV_PAGE_DATA_V2,
};

/* The first two are a dictionary page's too. */
enum gv_data_page_field {
    GV_DATA_VALUES = 1,
    GV_DATA_ENCODING,
    GV_DATA_DEFINITION_ENCODING,
    GV_DATA_REPETITION_ENCODING,
};

enum gv_data_page_v2_field {
    GV_DATA_V2_VALUES = 1,
    GV_DATA_V2_ENCODING = 4,
    GV_DATA_V2_DEFINITION_BYTES,
    GV_DATA_V2_REPETITION_BYTES,
    GV_DATA_V2_IS_COMPRESSED,
};

enum gv_offset_index_field {
    GV_OFFSETS_PAGES = 1,
    GV_LOCATION_OFFSET = 1,
    GV_LOCATION_BYTES,
    GV_LOCATION_FIRST_ROW,
};

enum gv_column_index_field {
    GV_INDEX_NULL_PAGES = 1,
    GV_INDEX_LEAST,
    GV_INDEX_GREATEST,
    GV_INDEX_ORDER,
    GV_INDEX_NULLS,
};

/* The last three are unions, of which only the first field is defined. */
enum gv_bloom_filter_field {
    GV_BLOOM_BYTES = 1,
    GV_BLOOM_ALGORITHM,
    GV_BLOOM_HASH,
    GV_BLOOM_COMPRESSION,
};
