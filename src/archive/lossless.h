/* The lossless format: Parquet files in CSR form, and a descriptor in JSON that lists them and keeps all of
 * the schema. docs/export.md has its layout. */
#pragma once

#define GV_LOSSLESS_DESCRIPTOR "gravel.json"
#define GV_LOSSLESS_FORMAT "gravel-archive"

enum {
    GV_LOSSLESS_VERSION = 1
};
