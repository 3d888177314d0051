/* The format's tables. */
#include "format/parquet/spec.h"

#include "format/scalar.h"

const gv_parquet_annotation gv_parquet_converted_types[GV_PARQUET_CONVERTED_TYPES] = {
    {GV_LOGICAL_STRING},
    {GV_LOGICAL_MAP},
    {GV_LOGICAL_MAP}, /* MAP_KEY_VALUE, which old writers put on the map itself. */
    {GV_LOGICAL_LIST},
    {GV_LOGICAL_ENUM},
    {GV_LOGICAL_DECIMAL},
    {GV_LOGICAL_DATE},
    {GV_LOGICAL_TIME, 0, GV_MILLISECONDS, true},
    {GV_LOGICAL_TIME, 0, GV_MICROSECONDS, true},
    {GV_LOGICAL_TIMESTAMP, 0, GV_MILLISECONDS, true},
    {GV_LOGICAL_TIMESTAMP, 0, GV_MICROSECONDS, true},
    {GV_LOGICAL_INTEGER, 8},
    {GV_LOGICAL_INTEGER, 16},
    {GV_LOGICAL_INTEGER, 32},
    {GV_LOGICAL_INTEGER, 64},
    {GV_LOGICAL_INTEGER, 8, 0, true},
    {GV_LOGICAL_INTEGER, 16, 0, true},
    {GV_LOGICAL_INTEGER, 32, 0, true},
    {GV_LOGICAL_INTEGER, 64, 0, true},
    {GV_LOGICAL_JSON},
    {GV_LOGICAL_BSON},
    {GV_LOGICAL_INTERVAL},
};

const uint8_t gv_parquet_codec_numbers[] = {
    [GV_CODEC_NONE] = 0,       [GV_CODEC_SNAPPY] = 1, [GV_CODEC_GZIP] = 2, [GV_CODEC_BROTLI] = 4,
    [GV_CODEC_LZ4_HADOOP] = 5, [GV_CODEC_ZSTD] = 6,   [GV_CODEC_LZ4] = 7,
};
