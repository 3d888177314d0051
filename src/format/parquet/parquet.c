/* The format's entry in the registry. */
#include "format/parquet/parquet.h"

const gv_format gv_parquet_format = {
    .name = "parquet",
    .suffixes = (const char *const[]){".parquet", ".parq", ".pq", NULL},
    .open_source = gv_parquet_source_open,
    .open_sink = gv_parquet_sink_open,
    .needs_types = true,
};
