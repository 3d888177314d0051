/* Parquet as a file format. */
#pragma once

#include "format/format.h"

/* Its sink touches its output only once it is written to or finished, so opening one on a NULL output and
 * closing it is a way to check the options. */
extern const gv_format gv_parquet_format;

/* Its two functions. */
gv_status gv_parquet_source_open(const gv_format *format, gv_context *context, gv_file *file,
                                 gv_options *options, const gv_schema *expected, gv_source **source);
gv_status gv_parquet_sink_open(const gv_format *format, gv_context *context, gv_output *output,
                               gv_options *options, const gv_schema *schema, gv_sink **sink);
